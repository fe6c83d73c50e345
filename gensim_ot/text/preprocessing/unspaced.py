"""Cuts up the scripts that put no spaces between words, where no segmenter does it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from gensim_ot.text.preprocessing.tokens import Token, make_token, spelling_of

_PAIRED = r"\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # the scripts that are read in pairs
_KANA = r"\p{Hiragana}\p{Katakana}ー"
_UNSPACED = regex.compile(rf"[{_PAIRED}{_KANA}]+")
_CHARACTER = regex.compile(r"\X")  # with its marks
_SCRIPT_RUN = regex.compile(
    rf"(?P<paired>[{_PAIRED}]+)|[\p{{Katakana}}ー]+|\p{{Hiragana}}+|[^{_PAIRED}{_KANA}]+"
)
_SPACE_BETWEEN = regex.compile(rf"[{_PAIRED}{_KANA}] (?=[{_PAIRED}{_KANA}])")
_LONGEST_WORD = 8  # characters


def cut_unspaced(token: Token, pairs: bool, segmented: bool) -> Iterator[Token]:
    """Cut a token into characters or, as search engines do, into overlapping `pairs` of them.

    A token in any other script stays whole. So does a short one, if the user has `segmented` the
    texts. Between two pairs stands a token with no spelling, whose norm is their overlap.
    """
    if token.isascii():
        yield token
        return
    spelling = spelling_of(token)
    if not _UNSPACED.search(spelling):
        yield token
        return
    if segmented and len(_CHARACTER.findall(spelling)) <= _LONGEST_WORD:
        yield spelling
        return

    for run in _SCRIPT_RUN.finditer(spelling):
        characters = _CHARACTER.findall(run[0])
        if not pairs and _UNSPACED.match(run[0]):
            yield from characters
        elif run["paired"] and len(characters) > 2:
            yield characters[0] + characters[1]
            for overlap, following in pairwise(characters[1:]):
                yield make_token("", norm=overlap)
                yield overlap + following
        else:
            yield run[0]


def are_segmented(texts: Iterable[str]) -> bool:
    """Tell whether the user has put spaces between the words, in half of such texts or more."""
    unspaced_script_texts = 0
    segmented_texts = 0
    for text in texts:
        characters = sum(map(len, _UNSPACED.findall(text)))
        if characters <= 2:
            continue
        unspaced_script_texts += 1
        spaces = len(_SPACE_BETWEEN.findall(text))
        if spaces * _LONGEST_WORD >= characters:
            segmented_texts += 1
    return segmented_texts > 0 and 2 * segmented_texts >= unspaced_script_texts
