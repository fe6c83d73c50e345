"""Learns the phrases and the dictionary. Nothing is changed until nothing more can fail."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.corpora import Dictionary

from gensim_ot.core.arrays import Ints, Mask, first_copies
from gensim_ot.core.messages import Progress, progress_line
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.text.preprocessing.cleaning import choose_steps
from gensim_ot.text.preprocessing.diagnostics import Monitor, warn_of_unused_tags
from gensim_ot.text.preprocessing.options import Options
from gensim_ot.text.preprocessing.phrases import Phrases, learn_phrases
from gensim_ot.text.preprocessing.pipelines import MIXED, needed_components, needs_context
from gensim_ot.text.preprocessing.reading import Reader, Settings
from gensim_ot.text.preprocessing.sequences import Bag, Sequences
from gensim_ot.text.preprocessing.tagging import Lexicon
from gensim_ot.text.preprocessing.tokenizer import are_segmented
from gensim_ot.text.preprocessing.words import WordRules

if TYPE_CHECKING:
    from spacy.language import Language

# So many characters take a few seconds to tag, which is no more than the smallest sample takes.
_SMALL_CORPUS = 250_000
# Far under spaCy's max_length: it bounds a batch's memory, and suits the Japanese tokenizer.
_LONGEST_PIECE = 10_000
_MANY_TEXTS = 1000  # fewer have so few phrases that none need be held back
_RARE_OUTCOMES = "too rare", "not in the dictionary"

Rows = tuple[list[list[str]], list[Bag]]  # each text's words, and its bag
Rare = list[list[str]] | None  # if given, it receives each text's words that are too rare


@dataclass(eq=False)
class Vocabulary:
    """All that decides a text's bag. An update changes it, for all who share its dictionary.

    Attributes
    ----------
    common : set
        The `digest` of each word that was above the fit's `no_above`. No update adds them.
    rare : mapping
        How many documents have held each word that is still too rare for the dictionary. It is
        never saved, since names and numbers are such words.
    seen : array
        The hashes of the texts so far, so that one that comes again counts once. Never saved.
    """

    lexicon: Lexicon
    learned_phrases: Phrases = field(default_factory=Phrases)
    dictionary: Dictionary = field(default_factory=Dictionary)
    common: frozenset[str] = frozenset()
    rare: Mapping[str, int] = field(default_factory=dict)
    seen: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    _in_use: tuple[Any, ...] = field(default=(None, 0, None, None), init=False)

    @classmethod
    def fit(
        cls, nlp: Language, options: Options, texts: Iterator[str], sources: Ints | None, rare: Rare
    ) -> tuple[Vocabulary, Rows]:
        """Choose how to read some texts, and learn their words. Passages have `sources`."""
        opening, size = [], 0
        for text in texts:
            opening.append(text)
            if (size := size + len(text)) > _SMALL_CORPUS:
                break
        reader = Reader(nlp, _settings(nlp, options, opening, size <= _SMALL_CORPUS))
        with progress_line("Preprocessor") as progress:
            tokens, monitor = _read(reader, chain(opening, texts), options, progress)
            vocabulary = cls(Lexicon(reader, WordRules.choose(nlp, options, tokens), {}))
            rows = vocabulary._learn(tokens, monitor, progress, sources, rare, is_first=True)
        warn_of_unused_tags(nlp, options, tokens.strings)
        return vocabulary, rows

    def update(self, texts: Iterator[str], sources: Ints | None, rare: Rare) -> Rows:
        """Learn the words of more texts."""
        reader, options = self.lexicon.reader, self.lexicon.rules.options
        with progress_line("Preprocessor") as progress:
            tokens, monitor = _read(reader, texts, options, progress)
            return self._learn(tokens, monitor, progress, sources, rare, is_first=False)

    def transform(self, texts: Iterator[str], rare: Rare = None) -> Iterator[tuple[list[str], Bag]]:
        """Yield each text's words and phrases that are in the dictionary, and its bag."""
        reader, workers = self.lexicon.reader, self.lexicon.rules.options.workers
        monitor = Monitor(reader.nlp)
        with progress_line("Preprocessor") as progress:
            for tokens in reader.read(monitor.reading(texts), workers, progress):
                terms = self.phrases.join(self.lexicon.words(tokens).compact())
                words, corpus = terms.bags(self.dictionary.token2id)
                monitor.count(corpus if rare is None else terms.lengths())
                self._note_rare_words(terms, rare)
                yield from zip(words, corpus, strict=True)
        monitor.warn()

    @property
    def phrases(self) -> Phrases:
        """Those that the user has not filtered out of the dictionary. Stop words name some too."""
        ids, learned = self.dictionary.token2id, self.learned_phrases
        known_ids, size, known, phrases = self._in_use
        if ids is not known_ids or len(ids) != size or learned is not known:
            phrases = learned.among(ids, self.lexicon.rules.stop_words)
            self._in_use = ids, len(ids), learned, phrases
        return phrases

    def lemma(self, spelling: str) -> str:
        """Return the word that a spelling is read as, when it stands alone."""
        if not (reader := self.lexicon.reader).settings.components:
            return spelling
        (words,) = self.lexicon.words(reader.read_batch([spelling])).compact().tolist()
        return words[0] if len(words) == 2 else spelling  # a break follows it

    def outcome(self, word: str) -> str:
        """Say whether a word is kept, or why not."""
        if word in self.dictionary.token2id:
            return "kept"
        if word in self.lexicon.rules.stop_words:
            return "stop word"
        if digest(word) in self.common:
            return "too common"
        return "too rare" if word in self.rare else "not in the dictionary"

    def _learn(
        self,
        tokens: Sequences,
        monitor: Monitor,
        progress: Progress,
        sources: Ints | None,
        rare: Rare,
        is_first: bool,
    ) -> Rows:
        rules, dictionary = self.lexicon.rules, self.dictionary
        options, old_ids = rules.options, dictionary.token2id
        lexicon = self.lexicon.with_tags_for(tokens, progress)
        words = lexicon.words(tokens).compact()
        documents = dictionary.num_docs + int(np.count_nonzero(words.lengths()))
        least = options.no_below or _no_below(documents, dictionary.num_pos + words.lengths().sum())

        progress.announce("finding phrases")
        strict = tokens.are_short() and dictionary.num_docs + len(tokens) >= _MANY_TEXTS
        old_words = set() if is_first else self._old_words(words.strings)
        phrases, terms = learn_phrases(words, self.phrases, old_words, rules, least, strict)

        progress.announce("building the dictionary")
        hashes = (words if sources is None else words.joined(sources)).hashes()
        is_copy = ~first_copies(hashes) | np.isin(hashes, self.seen)
        is_tiny = is_first and np.count_nonzero(~is_copy) < FEW_TEXTS
        while True:
            frequencies = terms.document_frequencies(without=rules.stop_words)
            private = {} if is_tiny else _private(terms, frequencies, sources, is_copy, rules)
            unknown = {
                word: n + self.rare.get(word, 0)
                for word, n in (frequencies | private).items()
                if word not in old_ids and not (self.common and digest(word) in self.common)
            }
            new = _within(unknown, least, options.no_above, documents)
            if is_first and not new:  # the default gives way
                new = _within(unknown, options.no_below or 1, options.no_above, documents)
            new = new[: options.keep_n and max(options.keep_n - len(old_ids), 0)]
            # A phrase that the dictionary does not take would take its words out with it.
            if (taken := phrases.among(old_ids, set(new), rules.stop_words)) is phrases:
                break
            phrases, terms = taken, taken.join(words)
        if is_first and not new:
            raise ValueError(_why_no_word(options, len(tokens), bool(frequencies)))

        del words  # before the bags take their memory
        ids = old_ids | dict(zip(new, count(max(old_ids.values(), default=-1) + 1), strict=False))
        texts, corpus = terms.bags(ids)
        monitor.count(corpus if rare is None else terms.lengths())
        monitor.warn()  # which raises, if the user has made warnings errors

        if is_first and (share := options.no_above):
            self.common = frozenset(digest(w) for w, n in unknown.items() if n / documents > share)
        self.rare = {word: n for word, n in {**self.rare, **unknown}.items() if word not in ids}
        self.lexicon, self.learned_phrases = lexicon, phrases
        self.seen = np.append(self.seen, hashes[~is_copy])
        # What Dictionary.add_documents would leave, had it known which words to take.
        counts = dict(zip(terms.strings, np.bincount(terms.entries).tolist(), strict=False))
        for word, i in ids.items():
            if word in frequencies:
                dictionary.dfs[i] = dictionary.dfs.get(i, 0) + frequencies[word]
                dictionary.cfs[i] = dictionary.cfs.get(i, 0) + counts[word]
        dictionary.num_docs += len(texts)
        dictionary.num_pos += sum(map(len, texts))
        dictionary.num_nnz += sum(map(len, corpus))
        dictionary.token2id.update(ids)
        self._note_rare_words(terms, rare)
        return texts, corpus

    def _old_words(self, words: list[str]) -> set[str]:
        """Return those that earlier texts have had often, alone or in a phrase."""
        frequent = {word for word in words if self.outcome(word) not in _RARE_OUTCOMES}
        return frequent.union(self.lexicon.rules.negators, *self.phrases.all)

    def _note_rare_words(self, terms: Sequences, rare: Rare) -> None:
        if rare is not None:
            is_rare = np.array([self.outcome(word) in _RARE_OUTCOMES for word in terms.strings])
            is_rare[0] = False  # the break
            rare += terms.only(is_rare[terms.entries]).tolist()


def digest(word: str) -> str:
    """Return what a word can be known by, without being spelled out."""
    return hashlib.blake2s(word.encode(errors="replace"), digest_size=8).hexdigest()


def _settings(nlp: Language, options: Options, opening: list[str], is_small: bool) -> Settings:
    components = needed_components(nlp, options)
    can_sample = bool(components) and not needs_context(nlp, components)
    if options.tagging == "sample" and components and not can_sample:
        raise ValueError(
            f"tagging='sample' cannot be used with this pipeline: its tokenizer, or one of "
            f"{list(components)}, needs each word's context. Leave tagging out."
        )
    samples = can_sample and {"auto": not is_small, "sample": True, "full": False}[options.tagging]
    longest = min(nlp.max_length, _LONGEST_PIECE)
    segmented = are_segmented(opening)
    cleaning = choose_steps(opening)
    return Settings(components, not samples, longest, nlp.lang == MIXED, segmented, cleaning)


def _read(
    reader: Reader, texts: Iterator[str], options: Options, progress: Progress
) -> tuple[Sequences, Monitor]:
    monitor = Monitor(reader.nlp)
    tokens = reader.read_all(monitor.reading(texts), options.workers, progress)
    if not len(tokens):
        raise ValueError("texts is empty. If it is a generator, it may have been used up.")
    return tokens, monitor


def _private(
    terms: Sequences,
    frequencies: Mapping[str, int],
    sources: Ints | None,
    is_copy: Mask,
    rules: WordRules,
) -> dict[str, int]:
    """Count once each word that one text alone has, however many passages or copies repeat it."""
    texts = terms
    if sources is not None:
        texts = terms.joined(sources)
        frequencies = texts.document_frequencies(rules.stop_words)
    counts = {word: 1 for word, holders in frequencies.items() if holders == 1}
    if is_copy.any():
        for word, copies in texts.select(is_copy).document_frequencies(rules.stop_words).items():
            if frequencies[word] - copies <= 1:
                counts[word] = frequencies[word] - copies
    return counts


def _no_below(documents: int, words: int) -> int:
    """Return 2 from 20 documents on, so that one text's words stay private; 5 at 10,000 long ones.

    A corpus of under 600,000 words has few to spare, and gets at most 3.
    """
    by_size = min(round(documents**0.25 / 2), max(3, round(words**0.25 / 8)))
    return max(2 if documents >= FEW_TEXTS else 1, by_size)


def _within(counts: Mapping[str, int], least: int, share: float | None, total: int) -> list[str]:
    words = (word for word, n in counts.items() if least <= n and n / total <= (share or 1))
    return sorted(words, key=lambda word: (-counts[word], word))


def _why_no_word(options: Options, texts: int, had_words: bool) -> str:
    if had_words:
        return (
            f"No word is in at least {options.no_below or 1} of the {texts} texts and in at most "
            f"{options.no_above or 1:.0%} of them. Lower no_below or raise no_above, or leave them "
            "out."
        )
    return (
        f"None of the {texts} texts has a word left. Numbers, symbols and stop words are dropped: "
        "check the texts, their language, and parts_of_speech."
    )
