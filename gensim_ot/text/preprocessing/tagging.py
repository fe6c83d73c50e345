"""Turns tokens into words, by way of their lemmas and parts of speech.

Tagging every text of a large corpus would take most of a fit's time. So there, spaCy tags a sample
of short windows, and each distinct token gets the tags that it mostly had in them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.messages import Progress
from gensim_ot.text.memo import MOST_RESULTS, memoized
from gensim_ot.text.preprocessing.reading import TokenReader
from gensim_ot.text.preprocessing.sequences import GAP, GLUE, Sequences
from gensim_ot.text.preprocessing.tokens import Token, doc_of, spelling_of
from gensim_ot.text.preprocessing.words import WordRules

Tags = dict[Token, Token]  # by untagged token: the same token with its tags

_SAMPLED_SHARE = 0.03  # of the tokens
_LEAST_SAMPLE = 40_000  # tokens
_WINDOW = 12  # tokens; an even number, so that a window holds whole pairs
_ROUNDS = 8  # of sampling, each of which looks for what the earlier ones left in doubt
_BATCH_SIZE = 256  # windows
_FREQUENT = 3  # occurrences, from which a word may reach the dictionary
_LONGEST_ENDING = 3  # letters that an inflection adds to a stem
_SHORTEST_STEM = 3  # letters

# How windows are chosen.
_UNSEEN_DISCOUNT = 0.8  # occurrences; a word that occurs once seldom reaches the dictionary
_PRIOR_DISAGREEMENT = 0.3  # occurrences, so that a word whose tags agree so far is still in doubt
_CANDIDATES_PER_WINDOW = 8  # that are looked at for each window that is wanted
_COVERED_DISCOUNT = 4  # divides a token's gain, once a chosen window has it

_NO_SPACE_AFTER = "([-/'\n"
_NO_SPACE_BEFORE = ".,;:!?)]>-/'’\n"


class Lexicon:
    """Maps tokens to words. It applies the rules once to each distinct token.

    Attributes
    ----------
    tags : mapping
        The tags that samples have given. It is empty if the reader tags every text.
    word_of : function
        Returns a token's word, or else `GAP` or `GLUE`.
    """

    def __init__(self, reader: TokenReader, rules: WordRules, tags: Mapping[Token, Token]) -> None:
        self.reader = reader
        self.rules = rules
        self.tags = tags
        self.word_of = memoized(lambda token: rules.judge(token)[0])
        self._tags_without_context: Tags = {}  # a cache

    def words(self, tokens: Sequences) -> Sequences:
        """Return the texts with a word, a `GAP` or `GLUE` in the place of each token."""
        words = tokens.renamed(map(self.word_of, self.tagged(tokens.strings)))
        self.rules.attach_negators(words, tokens)
        return words

    def tagged(self, tokens: Sequence[Token]) -> Sequence[Token]:
        """Return some tokens with their tags.

        A token that no sample had is tagged by itself, so that it is read alike in every text.
        """
        if self.reader.settings.in_context:
            return tokens
        if len(self._tags_without_context) > MOST_RESULTS:
            self._tags_without_context = {}
        cached = self._tags_without_context  # another thread may replace the attribute
        new_tokens = {
            token
            for token in tokens
            if token not in self.tags and token not in cached and self._needs_tags(token)
        }
        cached.update(self._tag_without_context(sorted(new_tokens)))
        return [self.tags.get(token) or cached.get(token, token) for token in tokens]

    def with_tags_for(self, tokens: Sequences, progress: Progress) -> Lexicon:
        """Return a lexicon that also has the tags of some texts' new tokens.

        A rare token that is no form of a commoner word stays untagged. It is listed all the same,
        so that later texts read it in the same way.
        """
        if self.reader.settings.in_context:
            return self
        progress.announce("tagging a sample")
        strings = tokens.strings
        lacks_tags = np.array(
            [self.tags.get(token, token) == token and self._needs_tags(token) for token in strings]
        )
        counts = np.bincount(tokens.entries, minlength=len(strings))
        counts[~lacks_tags] = 0
        sampled_tags = _tag_sample(tokens, counts, self, progress)

        untagged = np.flatnonzero(lacks_tags).tolist()
        unsampled = [entry for entry in untagged if strings[entry] not in sampled_tags]
        stems = self._frequent_stems(strings, counts)
        inflected = [entry for entry in unsampled if _has_stem(strings[entry].lower(), stems)]

        tags = {**self.tags, **sampled_tags}
        tags.update((strings[entry], strings[entry]) for entry in unsampled)
        tags.update(_tag_in_pairs(inflected, tokens, self.reader))
        return Lexicon(self.reader, self.rules, tags)

    def tags_of(self, words: Container[str]) -> Tags:
        """Return the tags that decide whether a token is read as one of some words."""
        deciding = set()
        dropped = []
        for token, tagged in self.tags.items():
            if self.word_of(token) in words or self.word_of(tagged) in words:
                deciding.add(token)
            elif self.word_of(tagged) == GAP:
                dropped.append(token)
        # Without its entry, a token would be tagged by itself, and might pass for one of the words.
        # A dropped token keeps its entry then. A rare word does not, since it may be a name.
        for token, tagged in self._tag_without_context(dropped).items():
            if self.word_of(tagged) in words:
                deciding.add(token)
        return {token: self.tags[token] for token in sorted(deciding)}

    def _needs_tags(self, token: Token) -> bool:
        """Tell whether tags could change how a token is read."""
        word = self.word_of(token)
        return word not in (GAP, GLUE) and word not in self.rules.negators

    def _frequent_stems(self, strings: list[Token], counts: Ints) -> set[str]:
        """Return the frequent tokens in lower case, with and without their last letter."""
        fewest = min(self.rules.options.no_below or _FREQUENT, _FREQUENT)
        frequent = {strings[entry].lower() for entry in np.flatnonzero(counts >= fewest).tolist()}
        return frequent | {word[:-1] for word in frequent}

    def _tag_without_context(self, tokens: list[Token]) -> Tags:
        if not tokens:
            return {}
        windows = _tag_windows(([token] for token in tokens), self.reader)
        return {token: tagged for token, (tagged,) in zip(tokens, windows, strict=True)}

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.reader, self.rules, self.tags)  # without the caches


def _tag_sample(tokens: Sequences, counts: Ints, lexicon: Lexicon, progress: Progress) -> Tags:
    """Tag windows of the texts in rounds, and give each token the word that it mostly was.

    `counts` has the occurrences of each token that needs tags, and zero for the others.
    """
    strings = tokens.strings
    padding = -len(tokens.entries) % _WINDOW
    windows = np.pad(tokens.entries, (0, padding)).reshape(-1, _WINDOW)
    # Each window's distinct tokens. Zero, the break, takes the place of repeats.
    contents = np.sort(windows, axis=1)
    contents[:, 1:] *= np.diff(contents, axis=1) > 0
    sample_size = max(_SAMPLED_SHARE * len(tokens.entries), _LEAST_SAMPLE)
    windows_per_round = int(sample_size / _WINDOW / _ROUNDS)

    # By token, and then by the word that it was read as: its tagged occurrences.
    readings: defaultdict[int, dict[str, list[Token]]] = defaultdict(dict)
    times_tagged = np.zeros(len(strings))
    disagreements = np.zeros(len(strings))  # the times that it was not read as its usual word
    for _ in range(_ROUNDS):
        gains = _tagging_gains(counts, times_tagged, disagreements)
        chosen = _best_windows(contents, gains, windows_per_round)
        contents[chosen] = 0  # so that none is chosen again

        sample = windows[chosen]
        untagged = ([strings[entry] for entry in window] for window in sample.tolist())
        tagged_tokens = chain.from_iterable(_tag_windows(untagged, lexicon.reader))
        for entry, tagged in zip(sample.ravel().tolist(), tagged_tokens, strict=True):
            if counts[entry]:
                by_word = readings[entry]
                by_word.setdefault(lexicon.word_of(tagged), []).append(tagged)
                times_tagged[entry] += 1
                disagreements[entry] = times_tagged[entry] - max(map(len, by_word.values()))
        progress.tick()

    tags = {}
    for entry, by_word in readings.items():
        usual_reading = max(by_word.values(), key=len)
        tags[strings[entry]] = Counter(usual_reading).most_common(1)[0][0]
    return tags


def _tagging_gains(counts: Ints, times_tagged: Floats, disagreements: Floats) -> Floats:
    """Rate tagging each token again. It pays if it is frequent, seldom tagged, or ambiguous."""
    at_stake = np.maximum(counts - times_tagged - _UNSEEN_DISCOUNT * (times_tagged == 0), 0)
    gains = at_stake * (disagreements + _PRIOR_DISAGREEMENT) / (times_tagged + 1) ** 2
    return gains.astype(np.float32)


def _best_windows(contents: Ints, gains: Floats, count: int) -> Ints:
    """Choose up to `count` windows whose tokens gain most, and which overlap little."""
    scores = gains[contents].sum(axis=1)
    candidates = np.argsort(-scores, kind="stable")[: _CANDIDATES_PER_WINDOW * count]
    remaining_gains = gains.copy()
    chosen: list[int] = []
    for window in candidates.tolist():
        if len(chosen) == count or not scores[window]:
            break
        entries = contents[window]
        is_mostly_new = 2 * remaining_gains[entries].sum() > scores[window]
        if is_mostly_new:
            chosen.append(window)
            remaining_gains[entries] /= _COVERED_DISCOUNT
    return np.array(chosen, np.intp)


def _has_stem(word: str, stems: Container[str]) -> bool:
    """Tell whether a word is one of the stems, or one of them with a short ending."""
    shortest = max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM)
    return word in stems or any(word[:size] in stems for size in range(shortest, len(word)))


def _tag_in_pairs(entries: list[int], tokens: Sequences, reader: TokenReader) -> Tags:
    """Tag each of some tokens once, after one that it followed: the least context that helps."""
    predecessors = np.zeros(len(tokens.strings), np.int32)
    predecessors[tokens.entries[1:]] = tokens.entries[:-1]
    pairs = []
    for entry in entries:
        pairs += [tokens.strings[predecessors[entry]], tokens.strings[entry]]
    windows = (pairs[start : start + _WINDOW] for start in range(0, len(pairs), _WINDOW))
    tagged_pairs = list(chain.from_iterable(_tag_windows(windows, reader)))
    return dict(zip(pairs[1::2], tagged_pairs[1::2], strict=True))


def _tag_windows(windows: Iterable[Sequence[Token]], reader: TokenReader) -> Iterator[list[Token]]:
    """Run spaCy's components on each window, as a document of its own."""
    docs = (doc_of(reader.nlp.vocab, window, _guess_spaces(window)) for window in windows)
    return reader.annotate(docs, _BATCH_SIZE)


def _guess_spaces(tokens: Sequence[Token]) -> list[bool]:
    """Guess which tokens a space follows. Tokens do not record it, but taggers look at it."""
    spellings = [spelling_of(token) or "\n" for token in tokens]
    spaces = [
        left[-1] not in _NO_SPACE_AFTER and right[0] not in _NO_SPACE_BEFORE
        for left, right in pairwise(spellings)
    ]
    return [*spaces, True]
