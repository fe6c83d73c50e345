"""Fits and updates a recipe. Nothing is changed until nothing more can fail."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain, count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gensim_ot.support.progress import Progress, progress_line
from gensim_ot.text.advice import Watch, warn_of_unused_tags
from gensim_ot.text.lexicon import Lexicon
from gensim_ot.text.limits import Size
from gensim_ot.text.options import Options
from gensim_ot.text.phrases import Phrases, learn_phrases
from gensim_ot.text.pipelines import needed_components, needs_context
from gensim_ot.text.reading import LONGEST_PIECE, Reader
from gensim_ot.text.recipe import Bag, Recipe, digest, words_and_bags
from gensim_ot.text.sequences import Sequences
from gensim_ot.text.stop_words import choose_stop_words
from gensim_ot.text.tagging import learn_tags
from gensim_ot.text.unspaced import Unspaced, are_segmented
from gensim_ot.text.words import GAP, MULTI_LANGUAGE, WordRules

if TYPE_CHECKING:
    from spacy.language import Language

# So many characters take a few seconds to tag, which is no more than the smallest sample takes.
_SMALL_CORPUS = 250_000
_MANY_TEXTS = 1000  # fewer have so few phrases that none need be held back


class _Lesson(NamedTuple):
    """What some texts teach, before the dictionary's limits."""

    lexicon: Lexicon
    words: Sequences
    size: Size  # of all texts so far
    phrases: Phrases
    readings: Sequences  # the words, with the phrases joined
    frequencies: dict[str, int]


def fit(
    nlp: Language, options: Options, texts: Iterator[str]
) -> tuple[Recipe, list[list[str]], list[Bag]]:
    """Return a new recipe, and the texts' words and bags."""
    opening, is_small = _opening(texts)
    reader = _new_reader(nlp, options, opening, is_small)
    watch = Watch(reader)
    with progress_line("Preprocessor") as progress:
        tokens = _read(reader, watch.reading(chain(opening, texts)), options, progress)
        stop_words = choose_stop_words(nlp, options, tokens)
        rules = WordRules.of(options, stop_words, nlp.lang or "")
        recipe = Recipe(Lexicon(reader, rules, {}))
        lesson = _study(recipe, tokens, options, progress)
        if not lesson.frequencies:
            raise ValueError(
                f"None of the {len(tokens)} texts has a word left. Numbers, symbols and stop "
                "words are dropped: check the texts, their language, and parts_of_speech."
            )
        limits = options.limits
        lesson = _settled(recipe, lesson, lambda own: limits.choose(own.frequencies, own.size)[0])
        new_words, common = limits.choose(lesson.frequencies, lesson.size)
        recipe.common = frozenset(map(digest, common))
    warn_of_unused_tags(lesson.lexicon, tokens.strings)
    del tokens  # before the bags take their memory
    return recipe, *_adopt(recipe, lesson, new_words, watch)


def update(
    recipe: Recipe, options: Options, texts: Iterator[str]
) -> tuple[list[list[str]], list[Bag]]:
    """Extend a recipe, and return the texts' words and bags."""
    watch, dictionary = Watch(recipe.reader), recipe.dictionary
    with progress_line("Preprocessor") as progress:
        tokens = _read(recipe.reader, watch.reading(texts), options, progress)
        lesson = _study(recipe, tokens, options, progress)

    def admitted(lesson: _Lesson) -> list[str]:
        return options.limits.admit(_unknown(recipe, lesson), lesson.size, len(dictionary))

    lesson = _settled(recipe, lesson, admitted)
    return _adopt(recipe, lesson, admitted(lesson), watch)


def _opening(texts: Iterator[str]) -> tuple[list[str], bool]:
    """Take the first texts, and tell whether they are all."""
    opening, size = [], 0
    for text in texts:
        opening.append(text)
        if (size := size + len(text)) > _SMALL_CORPUS:
            return opening, False
    return opening, True


def _new_reader(nlp: Language, options: Options, opening: list[str], is_small: bool) -> Reader:
    components = needed_components(nlp, options)
    can_sample = bool(components) and not needs_context(nlp, components)
    if options.tagging == "sample" and components and not can_sample:
        raise ValueError(
            f"tagging='sample' cannot be used with this pipeline: its tokenizer, or one of "
            f"{list(components)}, needs each word's context. Leave tagging out."
        )
    samples = can_sample and {"auto": not is_small, "sample": True, "full": False}[options.tagging]
    unspaced = Unspaced(pairs=nlp.lang in MULTI_LANGUAGE, segmented=are_segmented(opening))
    return Reader(nlp, components, not samples, min(nlp.max_length, LONGEST_PIECE), unspaced)


def _read(reader: Reader, texts: Iterator[str], options: Options, progress: Progress) -> Sequences:
    tokens = reader.read_all(texts, options.workers, progress)
    if not len(tokens):
        raise ValueError("texts is empty. If it is a generator, it may have been used up.")
    return tokens


def _study(recipe: Recipe, tokens: Sequences, options: Options, progress: Progress) -> _Lesson:
    reader, rules, tags = recipe.reader, recipe.lexicon.rules, recipe.lexicon.tags
    if not reader.in_context:
        progress.announce("tagging a sample")
        tags = {**tags, **learn_tags(tokens, reader, rules, tags, options.no_below, progress)}
    lexicon = Lexicon(reader, rules, tags)
    words, phrases, earlier = lexicon.words(tokens), recipe.phrases, recipe.dictionary
    documents, length = int(words.has_word().sum()), int(np.count_nonzero(words.entries))
    size, readings = Size(earlier.num_docs + documents, earlier.num_pos + length), words
    if options.phrases:
        progress.announce("finding phrases")
        least = options.limits.least_documents(size)
        strict = tokens.are_short() and earlier.num_docs + len(tokens) >= _MANY_TEXTS
        phrases, readings = learn_phrases(words, phrases, least, strict)
    progress.announce("building the dictionary")
    return _Lesson(lexicon, words, size, phrases, readings, _frequencies(readings, rules))


def _frequencies(readings: Sequences, rules: WordRules) -> dict[str, int]:
    frequencies = readings.document_frequencies()
    for word in GAP, *rules.stop_words:  # a stop word may name a phrase
        frequencies.pop(word, None)
    return frequencies


def _settled(recipe: Recipe, lesson: _Lesson, chosen: Callable[[_Lesson], list[str]]) -> _Lesson:
    """Give up each phrase that the dictionary does not take. It would take its words with it."""
    rules, ids = lesson.lexicon.rules, recipe.dictionary.token2id
    while True:
        phrases = lesson.phrases.among(ids, set(chosen(lesson)), rules.stop_words)
        if phrases is lesson.phrases:
            return lesson
        readings = phrases.joined(lesson.words, phrases.matches(lesson.words))
        counted = _frequencies(readings, rules)
        lesson = lesson._replace(phrases=phrases, readings=readings, frequencies=counted)


def _unknown(recipe: Recipe, lesson: _Lesson) -> dict[str, int]:
    """Count the documents, earlier ones too, of the words that the dictionary may yet take."""
    ids = recipe.dictionary.token2id
    return {
        word: n + recipe.rare.get(word, 0)
        for word, n in lesson.frequencies.items()
        if word not in ids and not (recipe.common and digest(word) in recipe.common)
    }


def _adopt(
    recipe: Recipe, lesson: _Lesson, new_words: list[str], watch: Watch
) -> tuple[list[list[str]], list[Bag]]:
    dictionary, readings = recipe.dictionary, lesson.readings
    free = count(max(dictionary.token2id.values(), default=-1) + 1)
    ids = dictionary.token2id | dict(zip(new_words, free, strict=False))
    texts, corpus = words_and_bags(readings, ids)
    watch.count_results(corpus)
    watch.warn()  # which raises, if the user has made warnings errors

    rare = {**recipe.rare, **_unknown(recipe, lesson)}
    for word in new_words:
        del rare[word]
    # What Dictionary.add_documents would leave, had it known which words to take.
    counts = dict(zip(readings.strings, np.bincount(readings.entries).tolist(), strict=False))
    for word, i in ids.items():
        if documents := lesson.frequencies.get(word):
            dictionary.dfs[i] = dictionary.dfs.get(i, 0) + documents
            dictionary.cfs[i] = dictionary.cfs.get(i, 0) + counts[word]
    dictionary.num_docs += len(texts)
    dictionary.num_pos += sum(map(len, texts))
    dictionary.num_nnz += sum(map(len, corpus))
    dictionary.token2id.update(ids)
    recipe.lexicon, recipe.learned_phrases, recipe.rare = lesson.lexicon, lesson.phrases, rare
    return texts, corpus
