"""Turns tokens into words. In a large corpus, a sample of its contexts tags each distinct token."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.messages import Progress
from gensim_ot.text.memo import MOST_RESULTS, memoized
from gensim_ot.text.preprocessing.reading import Reader
from gensim_ot.text.preprocessing.sequences import GAP, GLUE, Sequences
from gensim_ot.text.preprocessing.tokenizer import Token, fields
from gensim_ot.text.preprocessing.words import WordRules

_SAMPLED_SHARE, _LEAST_SAMPLE = 0.03, 40_000  # of the tokens
_WINDOW, _ROUNDS = 12, 8  # an even size, which holds whole pairs
_BATCH = 256
_NO_SPACE_AFTER, _NO_SPACE_BEFORE = "([-/'\n", ".,;:!?)]>-/'’\n"
_LEAST_COUNT = 3  # of a word that may reach the dictionary


class Lexicon:
    """Applies the rules once to each distinct token. `tags` has those that a sample has tagged."""

    def __init__(self, reader: Reader, rules: WordRules, tags: Mapping[Token, Token]) -> None:
        self.reader, self.rules, self.tags = reader, rules, tags
        self.word = memoized(lambda token: rules.judge(token)[0])
        self._tagged_alone: dict[Token, Token] = {}

    def words(self, tokens: Sequences) -> Sequences:
        """Return the texts with a word, a `GAP` or `GLUE` in the place of each token."""
        words = tokens.renamed(map(self.word, self.tagged(tokens.strings)))
        self.rules.settle_negators(words, tokens)
        return words

    def tagged(self, tokens: Sequence[Token]) -> Sequence[Token]:
        """Return tokens with their tags. One that is new is tagged by itself, so always alike."""
        if self.reader.settings.in_context:
            return tokens
        if len(alone := self._tagged_alone) > MOST_RESULTS:
            alone = self._tagged_alone = {}
        new = {t for t in tokens if t not in self.tags and t not in alone and self._needs_tags(t)}
        alone |= self._tag_alone(sorted(new))
        return [self.tags.get(t) or alone.get(t, t) for t in tokens]

    def with_tags_for(self, tokens: Sequences, progress: Progress) -> Lexicon:
        """Return a lexicon that also has the tags of some texts' new tokens.

        A rare token that is no form of a commoner word stays untagged. It is listed all the same,
        so that it goes on being read as it is now.
        """
        if self.reader.settings.in_context:
            return self
        progress.announce("tagging a sample")
        strings = tokens.strings
        wanted = np.array([self.tags.get(t, t) == t and self._needs_tags(t) for t in strings])
        counts = np.bincount(tokens.entries, minlength=len(strings)) * wanted
        tags = _tag_sample(tokens, counts, self, progress)
        least = min(self.rules.options.no_below or _LEAST_COUNT, _LEAST_COUNT)
        frequent = [strings[i].lower() for i in np.flatnonzero(counts >= least).tolist()]
        stems = {*frequent, *(word[:-1] for word in frequent)}
        rest = {i: strings[i] for i in np.flatnonzero(wanted).tolist() if strings[i] not in tags}
        worthwhile = [i for i, token in rest.items() if _has_stem(token.lower(), stems)]
        tags |= {t: t for t in rest.values()} | _tag_briefly(worthwhile, tokens, self.reader)
        return Lexicon(self.reader, self.rules, {**self.tags, **tags})

    def tags_of(self, words: Container[str]) -> dict[Token, Token]:
        """Return the tags that decide whether a token is read as one of some words."""
        tags, word = self.tags, self.word
        kept = {t for t, form in tags.items() if word(t) in words or word(form) in words}
        # A rare word is left out even if it would pass for another, since it may be a name.
        others = [t for t, form in tags.items() if t not in kept and word(form) == GAP]
        kept.update(t for t, form in self._tag_alone(others).items() if word(form) in words)
        return {token: tags[token] for token in sorted(kept)}

    def _needs_tags(self, token: Token) -> bool:
        return (word := self.word(token)) not in (GAP, GLUE) and word not in self.rules.negators

    def _tag_alone(self, tokens: list[Token]) -> dict[Token, Token]:
        forms = _tag(([token] for token in tokens), self.reader) if tokens else ()
        return {token: form for token, (form,) in zip(tokens, forms, strict=True)}

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.reader, self.rules, self.tags)


def _tag_sample(
    tokens: Sequences, counts: Ints, lexicon: Lexicon, progress: Progress
) -> dict[Token, Token]:
    """Tag short windows of the texts in rounds, and give each token the word that it mostly was."""
    strings, entries = tokens.strings, tokens.entries
    windows = np.pad(entries, (0, -len(entries) % _WINDOW)).reshape(-1, _WINDOW)
    distinct = np.sort(windows, axis=1)
    distinct[:, 1:] *= np.diff(distinct, axis=1) > 0
    each_round = int(max(_SAMPLED_SHARE * len(entries), _LEAST_SAMPLE) / _WINDOW / _ROUNDS)
    readings = defaultdict[int, defaultdict[str, list[Token]]](lambda: defaultdict(list))
    seen, minority = np.zeros((2, len(strings)))
    for _ in range(_ROUNDS):
        chosen = _best_windows(distinct, counts, seen, minority, each_round)
        sample = windows[chosen].tolist()
        distinct[chosen] = 0
        tagged = _tag(([strings[i] for i in window] for window in sample), lexicon.reader)
        for i, form in zip(chain(*sample), chain.from_iterable(tagged), strict=True):
            if counts[i]:
                (by_word := readings[i])[lexicon.word(form)].append(form)
                seen[i] += 1
                minority[i] = seen[i] - max(map(len, by_word.values()))
        progress.tick()
    usual = {strings[i]: max(by_word.values(), key=len) for i, by_word in readings.items()}
    return {token: Counter(forms).most_common(1)[0][0] for token, forms in usual.items()}


def _best_windows(distinct: Ints, counts: Ints, seen: Floats, minority: Floats, size: int) -> Ints:
    """Choose windows with frequent words that were seldom tagged, or tagged in several ways."""
    # A word that occurs once seldom reaches the dictionary.
    at_stake = np.maximum(counts - seen - 0.8 * (seen == 0), 0)
    gains = (at_stake * (minority + 0.3) / (seen + 1) ** 2).astype(np.float32)
    scores = gains[distinct].sum(axis=1)
    chosen: list[int] = []
    for i in np.argsort(-scores, kind="stable")[: 8 * size].tolist():
        if len(chosen) == size or not scores[i]:
            break
        if 2 * gains[distinct[i]].sum() > scores[i]:  # else those already chosen have its words
            chosen.append(i)
            gains[distinct[i]] /= 4
    return np.array(chosen, np.intp)


def _has_stem(word: str, stems: Container[str]) -> bool:
    sizes = range(max(len(word) - 3, 3), len(word))
    return word in stems or any(word[:size] in stems for size in sizes)


def _tag_briefly(chosen: list[int], tokens: Sequences, reader: Reader) -> dict[Token, Token]:
    """Tag each token once, after one that it followed: the least context that helps."""
    before = np.zeros(len(tokens.strings), np.int32)
    before[tokens.entries[1:]] = tokens.entries[:-1]
    pairs = [tokens.strings[i] for token in chosen for i in (before[token], token)]
    runs = (pairs[start : start + _WINDOW] for start in range(0, len(pairs), _WINDOW))
    forms = list(chain.from_iterable(_tag(runs, reader)))
    return dict(zip(pairs[1::2], forms[1::2], strict=True))


def _tag(runs: Iterable[Sequence[Token]], reader: Reader) -> Iterator[list[Token]]:
    return reader.annotate((reader.tokenizer.doc_of(run, _spaces(run)) for run in runs), _BATCH)


def _spaces(tokens: Sequence[Token]) -> list[bool]:
    """Guess the spaces after tokens, which do not record them. Taggers look at them."""
    pairs = pairwise(fields(token)[0] or "\n" for token in tokens)
    return [a[-1] not in _NO_SPACE_AFTER and b[0] not in _NO_SPACE_BEFORE for a, b in pairs] + [
        True
    ]
