"""From a parsed corpus to a `Fit`. `first_fit` names every stage, in order."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import Block, has_content
from gensim_ot.core.corpus.parsed import Cache, ParsedCorpus
from gensim_ot.core.corpus.repeated_text import Boilerplate
from gensim_ot.core.corpus.themes import has_themes
from gensim_ot.core.corpus.training_set import (
    Cleaning,
    Documents,
    TrainingSet,
    labelled_sample,
    sample_share,
)
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.corpus.weighting import typical_weight
from gensim_ot.core.geometry.word_space import WordSpace
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import CountingStep, MixtureModel, TopicCounts
from gensim_ot.core.inference.typicality import Profiles, Typicality
from gensim_ot.core.initialization.first_topics import find_first_topics
from gensim_ot.core.initialization.given import given_topics, random_topics
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.initialization.topic_count import GRAINS, MOST_TOPICS, find_count_and_topics
from gensim_ot.core.messages import Progress
from gensim_ot.core.solver import Inferencer, Initialization, Method, Solver
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.training.loop import take_passes, with_seeds
from gensim_ot.core.workers import Workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FitSettings:
    """All that one fit or update is told: the kind of model, and the user's choices."""

    method: Method
    vocabulary: VocabularyIndex
    num_terms: int  # one more than the dictionary's largest id
    num_topics: int | str  # or one of `GRAINS`, for the corpus to choose
    seed: int
    workers: Workers
    seed_words: Seeds | None = None
    passes: int | None = None  # at most; None takes the solver's own limit
    tolerance: float | None = None
    init: str | Floats | None = None  # "random" or topics by columns, in place of our own
    kept_topics: int = 0  # the fewest that a corpus may choose, in a refit
    half_life: float | None = None  # in documents, after which earlier ones count for half
    progress: Progress = field(default_factory=Progress)
    watch: Callable[[Fit], object] | None = None  # is shown the fit before and after each pass


def first_fit(documents: Documents, settings: FitSettings) -> Fit:
    """Learn topics from nothing."""
    # 1. Draw a sample, and find the boilerplate and the copies to leave out.
    data = training_set(documents.corpus, settings, earlier=None)
    projection = None
    if documents.embeddings is not None:
        data, projection = embedding_stages.with_first_projected(data, documents.embeddings)

    # 2. Find the first topics in the sample. Meanwhile, test whether it has any themes at all.
    # `together` runs its functions side by side, and returns their results in order.
    (initial, solver), is_themed = data.workers.together(
        partial(first_solver, data, settings), partial(look_for_themes, data)
    )
    head = None  # what reads topics from a sentence embedding, if the user gave any
    if projection is not None:
        head = embedding_stages.first_head(data, documents, projection, initial)
        data = embedding_stages.with_posteriors(data, documents.embeddings, head)
    del initial  # whose parts are as large as the sample
    data.corpus.forget()  # frees the word vectors and transport kernels that it kept for reuse
    fit = untrained(solver, data, settings)
    fit = replace(fit, embedding_head=head, has_themes=is_themed is not False)

    # 3. Improve them by the model's own method, in passes over the whole corpus.
    describe = partial(described, data=data, seeds=settings.seed_words)
    fit = train(fit, data, settings, describe)

    # 4. Count each topic's words and documents, which gives what users see.
    fit = describe(fit)
    return replace(fit, solver=fit.solver.finished(data))


def require_memory(
    corpus: ParsedCorpus, num_topics: int | str, known_words: int, num_terms: int, threads: int
) -> None:
    """Refuse a fit that this machine cannot hold, before anything large is allocated."""
    topics = num_topics if isinstance(num_topics, int) else round(MOST_TOPICS * GRAINS[num_topics])
    words = min(num_terms, known_words + len(corpus.id_counts.ids))
    documents = sample_share(corpus) * corpus.size.documents
    entries = sample_share(corpus) * corpus.size.entries
    # In floats. The factors are about the numbers of such tables that a fit holds at once.
    by_topic = topics * (words * (12 + 4 * threads) + 2 * num_terms + 3 * documents)
    geometry = 1500 * (words + documents) + 8 * min(4 * topics, documents) ** 2
    checks.require_memory(
        4 * (by_topic + geometry + 4 * num_terms + 16 * entries),
        f"Training {topics:,} topics on {len(corpus):,} documents and {num_terms:,} ids",
        "Use fewer topics, or shrink the dictionary with filter_extremes.",
    )


# 1. The training set


def training_set(corpus: ParsedCorpus, settings: FitSettings, earlier: Fit | None) -> TrainingSet:
    """Draw a bounded sample, and find the boilerplate and the copies to leave out."""
    settings.progress.announce("placing words and starting topics")
    seed = settings.seed, earlier.num_documents if earlier else 0
    data = TrainingSet.sampling(corpus, settings.vocabulary, settings.workers, seed)
    if "labels" in corpus.metadata:  # they may be too rare for a random sample
        data = data.including(labelled_sample(corpus.metadata["labels"]))
    if not settings.method.cleans:
        return data
    return data.cleaned(earlier.boilerplate if earlier else Boilerplate())


# 2. The first topics


def first_solver(data: TrainingSet, settings: FitSettings) -> tuple[Initialization, Solver]:
    """Place the words, and then find the first topics while the method's geometry is built."""
    method = settings.method
    space = method.word_space(data)
    expected_topics = settings.num_topics if isinstance(settings.num_topics, int) else 1
    initial, geometry = data.workers.together(
        partial(initialize, data, space, settings),
        partial(method.geometry, data, space, expected_topics),
    )
    if initial.num_topics != expected_topics:  # it is built again only if it must be larger
        geometry = method.geometry(data, space, initial.num_topics)
    return initial, method.first_solver(data, geometry, initial)


def initialize(data: TrainingSet, space: WordSpace, settings: FitSettings) -> Initialization:
    """Give the sample's words their first topics, and choose how many those are if need be."""
    seeds = settings.seed_words
    if isinstance(settings.init, np.ndarray):
        return given_topics(data, settings.init)
    if settings.init == "random":
        return random_topics(data, int(settings.num_topics))
    if isinstance(settings.num_topics, int):
        return find_first_topics(data, space, settings.num_topics, seeds)

    fewest = 0
    if seeds is not None:  # the seeded topics, and one for everything else
        fewest = int(seeds.topics.max()) + 2
    if "labels" in data.corpus.metadata:
        fewest = max(fewest, int(data.corpus.metadata["labels"].max()) + 1)
    grain = GRAINS[settings.num_topics]
    return find_count_and_topics(data, space, grain, fewest, seeds, settings.kept_topics)


def look_for_themes(data: TrainingSet) -> bool | None:
    """Say whether the sample has themes, or ``None`` if that is unclear."""
    if data.projected is not None:  # embeddings can show themes that the words do not
        return None
    return has_themes(data.sample, data.rng("themes"))


def untrained(solver: Solver, data: TrainingSet, settings: FitSettings) -> Fit:
    """Return a fit that has a solver's first topics, and has counted no document yet."""
    num_topics = len(solver.topics)
    num_words = len(settings.vocabulary)
    counts = None
    if settings.method.has_background:
        counts = TopicCounts.none(num_topics, num_words, typical_weight(data.sample))
    return Fit(
        solver=replace(solver, mass=solver.mass * data.scale),  # it saw only the sample
        vocabulary=settings.vocabulary,
        num_terms=settings.num_terms,
        num_documents=len(data.corpus),
        first_documents=len(data.corpus),
        tokens=np.zeros(num_topics),
        documents=np.zeros(num_topics, np.int64),
        removed=np.zeros(num_words),
        counts=counts,
        boilerplate=data.cleaning.boilerplate,
        pretrained=settings.method.reading_vectors,
    )


# 3. The passes


def train(
    fit: Fit, data: TrainingSet, settings: FitSettings, describe: Callable[[Fit], Fit]
) -> Fit:
    """Improve the solver until its topics settle. Whoever watches is shown each pass, described."""
    passes = fit.solver.most_passes if settings.passes is None else settings.passes
    tolerance = fit.solver.tolerance if settings.tolerance is None else settings.tolerance
    fit = replace(fit, solver=with_seeds(fit.solver, settings.seed_words))
    if settings.watch:
        settings.watch(describe(fit))
    settings.progress.announce("pass 1")
    for done in take_passes(fit.solver, data, settings.seed_words, passes, tolerance):
        history = (*fit.history, done.objective)
        fit = replace(fit, solver=done.solver, history=history, converged=done.converged)
        news = f"pass {len(history)}: {done.news(tolerance)}"
        settings.progress.announce(news)
        logger.info("%s, objective %.6g", news, done.objective)
        if settings.watch:
            settings.watch(describe(fit))
    return fit


# 4. What users see


def described(fit: Fit, data: TrainingSet, seeds: Seeds | None) -> Fit:
    """Return the fit with what users see: its printed topics, their sizes, and typicality.

    The training set's words and documents are added to those that the fit has counted so far.
    """
    if fit.counts is not None:
        counts = fit.counts.plus(data.total(CountingStep(fit.solver, fit.counts.unit)))
        mixture = MixtureModel.estimate(counts, fit.solver)
        if seeds is not None:
            mixture = replace(mixture, topics=seeds.enforce(mixture.topics))
        fit = replace(fit, counts=counts, mixture=mixture)

    # The topics' sizes are as a user would find them, so this pass reads the uncleaned corpus.
    step = _SizingStep(fit.inferencer, data.cleaning, data.raw_sample.positions)
    sizes = data.corpus.total(step, data.vocabulary, data.workers)
    new_words = len(data.vocabulary) - len(fit.removed)
    return replace(
        fit,
        tokens=fit.tokens + sizes.tokens,
        documents=None if fit.documents is None else fit.documents + sizes.documents,
        removed=np.pad(fit.removed, (0, new_words)) + sizes.removed,
        typicality=_typicality(fit, data, main_topics=sizes.sample_topics - 1),
    )


def _typicality(fit: Fit, data: TrainingSet, main_topics: Ints) -> Typicality:
    """Add the sample to what the fit knows of each topic's usual documents."""
    frequencies = fit.solver.frequencies
    typicality = fit.typicality
    if typicality is None:
        no_profiles = Profiles.empty(sparse.csr_matrix((0, 0), dtype=np.float32))
        typicality = Typicality(frequencies, typical_weight(data.sample), no_profiles)
    typicality = replace(typicality, frequencies=frequencies, meanings=fit.meanings)
    sample = fit.boilerplate.strip(data.raw_sample)
    if data.projected is not None:
        sample = sample.with_metadata(projected=data.projected)
    return typicality.including(sample, main_topics, data.workers)


class _TopicSizes(NamedTuple):
    """Sums over documents."""

    tokens: Floats  # by topic: all of them, as their documents' mixtures share them out
    documents: Ints  # by topic: those whose main topic it is
    removed: Floats  # by word: the tokens of boilerplate and of surplus copies
    # By document of the sample: one more than its main topic. Other blocks add zeros.
    sample_topics: Ints


@dataclass(frozen=True, eq=False)
class _SizingStep:
    """The step that adds up `_TopicSizes`."""

    inferencer: Inferencer
    cleaning: Cleaning
    sample_positions: Ints

    def local_step(self, block: Block, cache: Cache) -> _TopicSizes:
        stripped = self.cleaning.boilerplate.strip(block)
        proportions = self.inferencer.proportions(stripped)
        main_topics = np.where(has_content(stripped), proportions.argmax(axis=1), -1)

        removed = np.zeros(block.num_words)
        if self.cleaning.removes_words:
            removed = np.maximum(block.word_totals - self.cleaning.clean(block).word_totals, 0)

        first = block.positions[0]
        start, stop = self.sample_positions.searchsorted([first, block.positions[-1] + 1])
        sample_topics = np.zeros(len(self.sample_positions), np.int32)
        sample_topics[start:stop] = main_topics[self.sample_positions[start:stop] - first] + 1
        return _TopicSizes(
            tokens=block.lengths @ proportions.astype(np.float64),
            documents=np.bincount(main_topics[main_topics >= 0], minlength=proportions.shape[1]),
            removed=removed,
            sample_topics=sample_topics,
        )
