"""Finds the forms of each word in a small corpus, for a pipeline that has no lemmas.

A few hundred texts cannot show that "bag" and "bags" go together, and each could get a topic.
Snowball's stems say which words are one. No stem is shown: the commonest form stands for the rest.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from gensim_ot.text.preprocessing.sequences import Sequences
from gensim_ot.text.preprocessing.tokens import Token

# More text has enough of each form to place it, and so many words that stemming them is slow.
_MOST_TOKENS = 50_000


def find_forms(
    tokens: Sequences, word_of: Callable[[Token], str | None], language: str
) -> dict[str, str]:
    """Map each rarer form of a word to its commonest. `word_of` gives None to leave a token out."""
    if len(tokens.entries) > _MOST_TOKENS:
        return {}
    stem = _stemmer(language)
    if stem is None:
        return {}

    counts: Counter[str] = Counter()
    for token, count in zip(tokens.strings, np.bincount(tokens.entries).tolist(), strict=False):
        word = word_of(token)
        if word is not None:
            counts[word] += count

    commonest: dict[str, str] = {}  # by stem
    forms = {}
    for word in sorted(counts, key=lambda word: (-counts[word], len(word), word)):
        usual = commonest.setdefault(stem(word), word)
        if usual != word:
            forms[word] = usual
    return forms


def _stemmer(language: str) -> Callable[[str], str] | None:
    """Return the stemmer for one of spaCy's language codes, if Snowball has one."""
    import snowballstemmer
    from babel import Locale

    english_name = Locale("en").languages.get(language, "")
    algorithm = english_name.partition(" ")[0].lower()  # as for "Norwegian Bokmål"
    if algorithm not in snowballstemmer.algorithms():
        return None
    return snowballstemmer.stemmer(algorithm).stemWord
