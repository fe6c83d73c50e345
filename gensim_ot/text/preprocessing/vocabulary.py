"""Learns the phrases and the dictionary of a corpus, and turns texts into bags of words."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gensim.corpora import Dictionary

from gensim_ot.core.arrays import Ints, Mask, first_copies
from gensim_ot.core.messages import Progress, progress_line
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.text.preprocessing.bags import CountedTexts
from gensim_ot.text.preprocessing.cleaning import clean
from gensim_ot.text.preprocessing.monitoring import ReadingMonitor, warn_of_unused_tags
from gensim_ot.text.preprocessing.options import PreprocessorOptions
from gensim_ot.text.preprocessing.phrase_matching import Phrases
from gensim_ot.text.preprocessing.phrases import learn_phrases
from gensim_ot.text.preprocessing.reading import TokenReader, choose_settings
from gensim_ot.text.preprocessing.sequences import GAP_ENTRY, Sequences
from gensim_ot.text.preprocessing.tagging import Lexicon
from gensim_ot.text.preprocessing.term_limits import (
    default_no_below,
    private_frequencies,
    terms_within,
    why_no_term,
)
from gensim_ot.text.preprocessing.words import WordRules

if TYPE_CHECKING:
    from spacy.language import Language

_MANY_TEXTS = 1000  # fewer short texts have so few phrases that none need be held back
_RARE_OUTCOMES = ("too rare", "not in the dictionary")


class _Lesson(NamedTuple):
    """All that some texts teach a vocabulary. It is worked out before anything is changed."""

    lexicon: Lexicon
    phrases: Phrases
    terms: Sequences  # the texts, with those phrases joined
    frequencies: dict[str, int]  # by term: the documents among these that hold it
    candidates: dict[str, int]  # by term outside the dictionary: the distinct texts so far
    new_terms: list[str]  # the candidates that enter the dictionary
    num_documents: int  # so far
    new_hashes: Ints  # of the texts that are no copies


class _PhrasesInUse(NamedTuple):
    """The learned phrases that a dictionary has, and what they were worked out from."""

    phrases: Phrases
    learned: Phrases
    word_ids: Mapping[str, int]
    num_words: int


@dataclass(eq=False)
class Vocabulary:
    """Everything that decides a text's bag of words: the fitted state of a `Preprocessor`.

    An update changes it in place, for all who share its dictionary. A call that fails changes
    nothing.

    Attributes
    ----------
    common : set
        The `digest` of each term that was above the fit's `no_above`. No update adds them.
    rare : mapping
        How many documents have held each term that is still too rare for the dictionary. It is
        never saved, since names and numbers are such terms.
    seen : array
        The hashes of the texts so far, so that one that comes again counts once. Never saved.
    """

    lexicon: Lexicon
    learned_phrases: Phrases = field(default_factory=Phrases)
    dictionary: Dictionary = field(default_factory=Dictionary)
    common: frozenset[str] = frozenset()
    rare: Mapping[str, int] = field(default_factory=dict)
    seen: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    _in_use: _PhrasesInUse | None = field(default=None, init=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of release 0.3 has no `seen`, and another form of the cache.
        vars(self).update({"seen": np.empty(0, np.int64)} | state | {"_in_use": None})

    @classmethod
    def fit(
        cls,
        nlp: Language,
        options: PreprocessorOptions,
        texts: Iterable[str],
        sources: Ints | None = None,
        keep_rare_words: bool = False,
    ) -> tuple[Vocabulary, CountedTexts]:
        """Choose how to read some texts, and learn their terms.

        If they are passages, `sources` has the number of the text that each was cut from.
        """
        settings, texts = choose_settings(nlp, options, iter(texts))
        reader = TokenReader(nlp, settings)
        monitor = ReadingMonitor(reader.language)
        with progress_line("Preprocessor") as progress:
            tokens = _read_to_learn(reader, monitor.watch(texts), options.workers, progress)
            rules = WordRules.choose(nlp, options, tokens)
            vocabulary = cls(Lexicon(reader, rules, tags={}))
            lesson = vocabulary._study(tokens, sources, progress, is_first=True)
            if not lesson.new_terms:
                raise ValueError(why_no_term(options, len(tokens), bool(lesson.frequencies)))
            vocabulary.common = _too_common(lesson, options.no_above)
            counted = vocabulary._learn(lesson, monitor, keep_rare_words)
        warn_of_unused_tags(nlp, options, tokens.strings)
        return vocabulary, counted

    def update(
        self, texts: Iterable[str], sources: Ints | None = None, keep_rare_words: bool = False
    ) -> CountedTexts:
        """Learn the terms of more texts. The arguments are those of `fit`."""
        reader = self.lexicon.reader
        monitor = ReadingMonitor(reader.language)
        with progress_line("Preprocessor") as progress:
            tokens = _read_to_learn(reader, monitor.watch(texts), self.options.workers, progress)
            lesson = self._study(tokens, sources, progress, is_first=False)
            return self._learn(lesson, monitor, keep_rare_words)

    def transform(self, texts: Iterable[str], keep_rare_words: bool = False) -> CountedTexts:
        """Count the terms of some texts, and learn nothing from them."""
        reader = self.lexicon.reader
        monitor = ReadingMonitor(reader.language)
        with progress_line("Preprocessor") as progress:
            tokens = reader.read_all(monitor.watch(texts), self.options.workers, progress)
            counted = self._count(tokens, monitor, keep_rare_words)
        monitor.warn()
        return counted

    def transform_in_batches(self, texts: Iterable[str]) -> Iterator[CountedTexts]:
        """Do as `transform` does, holding only a few texts at a time."""
        reader = self.lexicon.reader
        monitor = ReadingMonitor(reader.language)
        with progress_line("Preprocessor") as progress:
            batches = reader.read_in_batches(monitor.watch(texts), self.options.workers, progress)
            for tokens in batches:
                yield self._count(tokens, monitor, keep_rare_words=False)
        monitor.warn()

    @property
    def options(self) -> PreprocessorOptions:
        """The options of the fit."""
        return self.lexicon.rules.options

    @property
    def phrases(self) -> Phrases:
        """The learned phrases, less those that the user has filtered out of the dictionary.

        A phrase that is a stop word stays, so that its words are dropped together.
        """
        word_ids = self.dictionary.token2id
        in_use = self._in_use
        if (
            in_use is None
            or in_use.learned is not self.learned_phrases
            or in_use.word_ids is not word_ids
            or in_use.num_words != len(word_ids)
        ):
            in_use = _PhrasesInUse(
                phrases=self.learned_phrases.among(word_ids, self.lexicon.rules.stop_words),
                learned=self.learned_phrases,
                word_ids=word_ids,
                num_words=len(word_ids),
            )
            self._in_use = in_use
        return in_use.phrases

    def lemma(self, spelling: str) -> str:
        """Return the word that a spelling is read as, when it stands alone."""
        reader = self.lexicon.reader
        if not reader.settings.components:
            return self.lexicon.rules.usual_form(spelling)
        (words_and_gaps,) = self.lexicon.words(reader.read_batch([spelling])).compact().tolist()
        is_one_word = len(words_and_gaps) == 2  # a break follows it
        return words_and_gaps[0] if is_one_word else spelling

    def outcome(self, term: str) -> str:
        """Say whether a term is kept, or why not."""
        if term in self.dictionary.token2id:
            return "kept"
        if term in self.lexicon.rules.stop_words:
            return "stop word"
        if self._is_too_common(term):
            return "too common"
        if term in self.rare:
            return "too rare"
        return "not in the dictionary"

    def without_speakers(self, texts: list[str]) -> list[str]:
        """Return only what was said, if the fit's texts were conversations.

        An encoder would group the turns of a chat by their speakers.
        """
        if "speakers" not in self.lexicon.reader.settings.cleaning:
            return texts
        return [" ".join(clean(text, ["html", "speakers", "noise"]).split()) for text in texts]

    def _count(
        self, tokens: Sequences, monitor: ReadingMonitor, keep_rare_words: bool
    ) -> CountedTexts:
        terms = self.phrases.join(self.lexicon.words(tokens).compact())
        known_terms, counts = terms.counted(self.dictionary.token2id)
        monitor.record(terms.lengths() if keep_rare_words else counts.getnnz(axis=1))
        rare_words = self._rare_words(terms) if keep_rare_words else None
        return CountedTexts(known_terms, counts, self.dictionary, rare_words)

    def _study(
        self, tokens: Sequences, sources: Ints | None, progress: Progress, is_first: bool
    ) -> _Lesson:
        """Work out the tags, phrases and terms that some texts add. Nothing is changed."""
        dictionary = self.dictionary
        rules = self.lexicon.rules
        lexicon = self.lexicon.with_tags_for(tokens, progress)
        words = lexicon.words(tokens).compact()

        lengths = words.lengths()
        num_documents = dictionary.num_docs + int(np.count_nonzero(lengths))
        num_words = dictionary.num_pos + lengths.sum()
        no_below = self.options.no_below or default_no_below(num_documents, num_words)

        progress.announce("finding phrases")
        phrases, terms = learn_phrases(
            words,
            known=self.phrases,
            old_words=set() if is_first else self._old_words(words.strings),
            rules=rules,
            no_below=no_below,
            strict=tokens.are_short() and dictionary.num_docs + len(tokens) >= _MANY_TEXTS,
        )

        progress.announce("building the dictionary")
        hashes = words.joined(sources).hashes()
        is_copy = ~first_copies(hashes) | np.isin(hashes, self.seen)
        while True:
            frequencies = terms.document_frequencies(without=rules.stop_words)
            candidates = self._candidates(terms, frequencies, sources, is_copy, is_first)
            new_terms = self._admitted(candidates, no_below, num_documents, is_first)
            # A phrase that the dictionary does not take would take its words out with it. So it
            # gives them back, and the terms are counted again.
            admitted_phrases = phrases.among(dictionary.token2id, set(new_terms), rules.stop_words)
            if admitted_phrases is phrases:
                break
            phrases = admitted_phrases
            terms = phrases.join(words)

        return _Lesson(
            lexicon=lexicon,
            phrases=phrases,
            terms=terms,
            frequencies=frequencies,
            candidates=candidates,
            new_terms=new_terms,
            num_documents=num_documents,
            new_hashes=hashes[~is_copy],
        )

    def _candidates(
        self,
        terms: Sequences,
        frequencies: dict[str, int],
        sources: Ints | None,
        is_copy: Mask,
        is_first: bool,
    ) -> dict[str, int]:
        """Return each term that the dictionary may yet take, and its frequency so far."""
        is_tiny_corpus = is_first and np.count_nonzero(~is_copy) < FEW_TEXTS
        if not is_tiny_corpus:
            stop_words = self.lexicon.rules.stop_words
            private = private_frequencies(terms, frequencies, sources, is_copy, stop_words)
            frequencies = frequencies | private
        word_ids = self.dictionary.token2id
        return {
            term: frequency + self.rare.get(term, 0)
            for term, frequency in frequencies.items()
            if term not in word_ids and not self._is_too_common(term)
        }

    def _admitted(
        self, candidates: dict[str, int], no_below: int, num_documents: int, is_first: bool
    ) -> list[str]:
        """Return the candidates that are within the limits, the commonest first."""
        options = self.options
        terms = terms_within(candidates, no_below, options.no_above, num_documents)
        if is_first and not terms:  # the default of no_below gives way, but the user's does not
            terms = terms_within(candidates, options.no_below or 1, options.no_above, num_documents)
        if options.keep_n is None:
            return terms
        room = max(options.keep_n - len(self.dictionary.token2id), 0)
        return terms[:room]

    def _learn(
        self, lesson: _Lesson, monitor: ReadingMonitor, keep_rare_words: bool
    ) -> CountedTexts:
        """Count a lesson's texts, and then take over what it teaches."""
        old_ids = self.dictionary.token2id
        first_new_id = max(old_ids.values(), default=-1) + 1
        new_ids = {term: number for number, term in enumerate(lesson.new_terms, first_new_id)}
        word_ids = old_ids | new_ids
        known_terms, counts = lesson.terms.counted(word_ids)
        monitor.record(lesson.terms.lengths() if keep_rare_words else counts.getnnz(axis=1))
        monitor.warn()  # the last step that can fail: the user may have made warnings errors

        outside = {**self.rare, **lesson.candidates}
        self.rare = {term: frequency for term, frequency in outside.items() if term not in word_ids}
        self.lexicon = lesson.lexicon
        self.learned_phrases = lesson.phrases
        self.seen = np.append(self.seen, lesson.new_hashes)

        # What Dictionary.add_documents would leave, had it known which terms to take.
        dictionary = self.dictionary
        _add_frequencies(dictionary, word_ids, lesson)
        dictionary.num_docs += len(known_terms)
        dictionary.num_pos += len(known_terms.entries)
        dictionary.num_nnz += counts.nnz
        dictionary.token2id.update(new_ids)

        rare_words = self._rare_words(lesson.terms) if keep_rare_words else None
        return CountedTexts(known_terms, counts, dictionary, rare_words)

    def _is_too_common(self, term: str) -> bool:
        return bool(self.common) and digest(term) in self.common

    def _old_words(self, words: list[str]) -> set[str]:
        """Return the words that earlier texts have had often, alone or in a phrase."""
        old_words = {word for word in words if self.outcome(word) not in _RARE_OUTCOMES}
        old_words |= self.lexicon.rules.negators
        for phrase in self.phrases.all:
            old_words.update(phrase)
        return old_words

    def _rare_words(self, terms: Sequences) -> list[list[str]]:
        """Return each text's terms that are too rare for the dictionary."""
        is_rare = np.array([self.outcome(term) in _RARE_OUTCOMES for term in terms.strings])
        is_rare[GAP_ENTRY] = False
        return terms.keep_entries(is_rare[terms.entries]).tolist()


def digest(term: str) -> str:
    """Return a hash by which a term can be recognised, without being spelled out."""
    return hashlib.blake2s(term.encode(errors="replace"), digest_size=8).hexdigest()


def _read_to_learn(
    reader: TokenReader, texts: Iterator[str], workers: int, progress: Progress
) -> Sequences:
    tokens = reader.read_uncached(texts, workers, progress)
    if not len(tokens):
        raise ValueError("texts is empty. If it is a generator, it may have been used up.")
    return tokens


def _too_common(lesson: _Lesson, no_above: float | None) -> frozenset[str]:
    """Return the digests of the terms that too large a share of the documents hold."""
    if no_above is None:
        return frozenset()
    return frozenset(
        digest(term)
        for term, frequency in lesson.candidates.items()
        if frequency / lesson.num_documents > no_above
    )


def _add_frequencies(dictionary: Dictionary, word_ids: Mapping[str, int], lesson: _Lesson) -> None:
    """Add a lesson's document frequencies and collection frequencies to the dictionary's."""
    counts = np.bincount(lesson.terms.entries).tolist()
    occurrences = dict(zip(lesson.terms.strings, counts, strict=False))
    for term, word_id in word_ids.items():
        if term in lesson.frequencies:
            dictionary.dfs[word_id] = dictionary.dfs.get(word_id, 0) + lesson.frequencies[term]
            dictionary.cfs[word_id] = dictionary.cfs.get(word_id, 0) + occurrences[term]
