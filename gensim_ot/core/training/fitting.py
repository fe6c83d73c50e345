"""A fit, from a parsed corpus to a `Fit`. `first_fit` names every stage, in order.

All that training is told: the kind of model, and the user's choices.

The last step of training: from a solver to what users are shown.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core import checks, posteriors
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import Block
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
from gensim_ot.core.initialization.first_topics import find_start
from gensim_ot.core.initialization.given import random_start, start_from
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.initialization.topic_count import GRAINS, MOST_TOPICS, counted_start
from gensim_ot.core.messages import Progress
from gensim_ot.core.solver import Inferencer, Initialization, Method, Solver
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.training.loop import take_passes, with_seeds
from gensim_ot.core.workers import Workers

logger = logging.getLogger(__name__)


def first_fit(documents: Documents, settings: FitSettings) -> Fit:
    """Learn topics from nothing."""
    data = training_set(documents.corpus, settings, None)
    projection = None
    if documents.embeddings is not None:
        data, projection = embedding_stages.with_first_points(data, documents.embeddings)
    (start, solver), is_themed = data.workers.together(
        partial(first_solver, data, settings), partial(look_for_themes, data)
    )
    head = None
    if projection is not None:
        head = embedding_stages.first_head(data, documents, projection, start)
        data = embedding_stages.with_posteriors(data, documents.embeddings, head)
    del start  # whose parts are as large as the sample
    data.corpus.forget()
    fit = replace(untrained(solver, data, settings), embedding_head=head)
    fit = replace(fit, has_themes=is_themed is not False)

    def describe(fit: Fit) -> Fit:
        return described(fit, data, settings.seed_words)

    fit = describe(train(fit, data, settings, describe))
    return replace(fit, solver=fit.solver.finished(data))


def training_set(corpus: ParsedCorpus, settings: FitSettings, earlier: Fit | None) -> TrainingSet:
    """Draw a bounded sample, and find the boilerplate and the copies to leave out."""
    settings.progress.announce("placing words and starting topics")
    seen = earlier.num_documents if earlier else 0
    data = TrainingSet.sampling(
        corpus, settings.vocabulary, settings.workers, (settings.seed, seen)
    )
    if "labels" in corpus.metadata:  # they may be too rare for a random sample
        data = data.including(labelled_sample(corpus.metadata["labels"]))
    known = earlier.boilerplate if earlier else Boilerplate()
    return data.cleaned(known) if settings.method.cleans else data


def look_for_themes(data: TrainingSet) -> bool | None:
    """Say whether there are any. Embeddings can show themes that the words do not."""
    return has_themes(data.sample, data.rng("themes")) if data.projected is None else None


def first_solver(data: TrainingSet, settings: FitSettings) -> tuple[Initialization, Solver]:
    """Place the words, and then find the start while the method's geometry is built."""
    method, asked = settings.method, settings.num_topics
    space, expected = method.word_space(data), asked if isinstance(asked, int) else 1
    start, geometry = data.workers.together(
        partial(choose_start, data, space, settings),
        partial(method.geometry, data, space, expected),
    )
    if start.num_topics != expected:  # unless it needs more, this finds what was built
        geometry = method.geometry(data, space, start.num_topics)
    return start, method.first_solver(data, geometry, start)


def choose_start(data: TrainingSet, space: WordSpace, settings: FitSettings) -> Initialization:
    """Give the sample's words their first topics, and choose how many those are if need be."""
    seeds, asked = settings.seed_words, settings.num_topics
    if isinstance(settings.init, np.ndarray):
        return start_from(data, settings.init)
    if settings.init == "random":
        return random_start(data, int(asked))
    if isinstance(asked, int):
        return find_start(data, space, asked, seeds)
    labels = data.corpus.metadata.get("labels")
    fewest = max(
        0 if seeds is None else int(seeds.topics.max()) + 2,
        0 if labels is None else int(labels.max()) + 1,
    )
    return counted_start(data, space, GRAINS[asked], fewest, seeds, settings.kept_topics)


def untrained(solver: Solver, data: TrainingSet, settings: FitSettings) -> Fit:
    """Return a fit that has a solver's first topics, and has counted no document yet."""
    count = len(solver.topics)
    counts = TopicCounts.none(count, len(settings.vocabulary), typical_weight(data.sample))
    return Fit(
        solver=replace(solver, mass=solver.mass * data.scale),  # it saw only the sample
        vocabulary=settings.vocabulary,
        num_terms=settings.num_terms,
        num_documents=len(data.corpus),
        first_documents=len(data.corpus),
        tokens=np.zeros(count),
        removed=np.zeros(len(settings.vocabulary)),
        boilerplate=data.cleaning.boilerplate,
        counts=counts if settings.method.has_background else None,
        documents=np.zeros(count, np.int64),
        pretrained=settings.method.reading_vectors,
    )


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


@dataclass(frozen=True)
class FitSettings:
    """Of one fit or update."""

    method: Method
    vocabulary: VocabularyIndex
    num_terms: int
    num_topics: int | str  # or one of `GRAINS`
    seed: int
    workers: Workers
    seed_words: Seeds | None = None
    passes: int | None = None
    tolerance: float | None = None
    init: str | Floats | None = None  # "random" or topics by columns, in place of our start
    kept_topics: int = 0  # the fewest that a corpus may choose, in a refit
    half_life: float | None = None  # in documents, after which earlier ones count for half
    progress: Progress = field(default_factory=Progress)
    watch: Callable[[Fit], object] | None = None  # is shown the start, and the fit after each pass


def require_memory(
    corpus: ParsedCorpus, num_topics: int | str, known_words: int, num_terms: int, threads: int
) -> None:
    """Refuse a fit that this machine cannot hold, before anything large is allocated."""
    topics = num_topics if isinstance(num_topics, int) else round(MOST_TOPICS * GRAINS[num_topics])
    words = min(num_terms, known_words + len(corpus.id_counts.ids))
    documents, entries = (sample_share(corpus) * count for count in corpus.size[:2])
    tables = topics * (words * (12 + 4 * threads) + 2 * num_terms + 3 * documents)
    geometry = 1500 * (words + documents) + 8 * min(4 * topics, documents) ** 2
    checks.require_memory(
        4 * (tables + geometry + 4 * num_terms + 16 * entries),
        f"Training {topics:,} topics on {len(corpus):,} documents and {num_terms:,} ids",
        "Use fewer topics, or shrink the dictionary with filter_extremes.",
    )


def described(fit: Fit, data: TrainingSet, seeds: Seeds | None) -> Fit:
    """Add the training set's words and tokens to those that a fit has from earlier documents."""
    solver, removed = fit.solver, np.pad(fit.removed, (0, len(data.vocabulary) - len(fit.removed)))
    if fit.counts is not None:
        counts = fit.counts.plus(data.total(CountingStep(solver, fit.counts.unit)))
        mixture = MixtureModel.estimate(counts, solver)
        if seeds is not None:
            mixture = replace(mixture, topics=seeds.enforce(mixture.topics))
        fit = replace(fit, counts=counts, mixture=mixture)
    step = _TokenStep(fit.inferencer, data.cleaning, data.raw_sample.positions)
    new = data.corpus.total(step, data.vocabulary, data.workers)
    documents = None if fit.documents is None else fit.documents + new.documents
    fit = replace(fit, tokens=fit.tokens + new.by_topic, removed=removed + new.removed)
    main = new.sample - 1
    return replace(fit, documents=documents, typicality=_typicality(fit, data, main))


def _typicality(fit: Fit, data: TrainingSet, main: Ints) -> Typicality:
    frequencies, sample = fit.solver.frequencies, fit.boilerplate.strip(data.raw_sample)
    if fit.typicality is None:
        no_rows = Profiles.empty(sparse.csr_matrix((0, 0), dtype=np.float32))
        typicality = Typicality(frequencies, typical_weight(data.sample), no_rows)
    else:
        typicality = replace(fit.typicality, frequencies=frequencies)
    typicality = replace(typicality, meanings=fit.meanings)
    if data.projected is not None:
        sample = sample.with_metadata(projected=data.projected)
    return typicality.including(sample, main, data.rng("typicality"), data.workers)


class _Tokens(NamedTuple):
    by_topic: Floats  # all of them, as their documents' mixtures share them out
    removed: Floats  # by word: those of boilerplate and of surplus copies
    documents: Ints  # by topic: those whose main topic it is
    sample: Ints  # by document of the sample: one more than its largest topic


@dataclass(frozen=True, eq=False)
class _TokenStep:
    inferencer: Inferencer
    cleaning: Cleaning
    sample: Ints  # positions

    def local_step(self, block: Block, cache: Cache) -> _Tokens:
        stripped = self.cleaning.boilerplate.strip(block)
        proportions = self.inferencer.proportions(stripped)
        removed = np.zeros(block.num_words)
        if self.cleaning.removes_words:
            removed = np.maximum(block.word_totals - self.cleaning.clean(block).word_totals, 0)
        main = np.where(posteriors.has_content(stripped), proportions.argmax(axis=1) + 1, 0)
        documents = np.bincount(main, minlength=proportions.shape[1] + 1)[1:]
        sample = np.zeros(len(self.sample), np.int32)
        own = slice(*self.sample.searchsorted([block.positions[0], block.positions[-1] + 1]))
        sample[own] = main[self.sample[own] - block.positions[0]]
        return _Tokens(block.lengths @ proportions.astype(np.float64), removed, documents, sample)
