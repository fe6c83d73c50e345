"""A fit, from a parsed corpus to a `Fit`. `first_fit` names every stage, in order."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gensim_ot.corpus.boilerplate import Boilerplate
from gensim_ot.corpus.frequencies import typical_weight
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.training_set import Documents, TrainingSet
from gensim_ot.geometry.embedding import WordSpace
from gensim_ot.inference.description import described
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.lineage import Lineage
from gensim_ot.inference.mixture import TopicCounts
from gensim_ot.inference.themes import has_themes
from gensim_ot.initialization.given import random_start, start_from
from gensim_ot.initialization.start import find_start
from gensim_ot.initialization.topic_count import GRAINS, counted_start
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.start import Start
from gensim_ot.solvers.stc.supervised import Labels
from gensim_ot.training import teaching
from gensim_ot.training.loop import take_passes, with_seeds
from gensim_ot.training.settings import Settings

logger = logging.getLogger(__name__)


def first_fit(documents: Documents, settings: Settings) -> Fit:
    """Learn topics from nothing."""
    data = training_set(documents.corpus, settings, None)
    data, projection = teaching.with_first_points(data, documents.embeddings)
    (start, solver), is_themed = data.workers.together(
        partial(first_solver, data, settings), partial(look_for_themes, data)
    )
    teacher = teaching.first_teacher(data, documents, projection, start)
    del start  # whose parts are as large as the sample
    data.corpus.forget()
    data = teaching.with_posteriors(data, documents.embeddings, teacher)
    fit = replace(untrained(solver, data, settings), teacher=teacher)
    fit = replace(fit, has_themes=is_themed is not False)

    def describe(fit: Fit) -> Fit:
        return described(fit, data, settings.seed_words)

    fit = describe(train(fit, data, settings, describe))
    return replace(fit, solver=fit.solver.finished(data))


def training_set(corpus: ParsedCorpus, settings: Settings, earlier: Fit | None) -> TrainingSet:
    """Draw a bounded sample, and find the boilerplate and the copies to leave out."""
    settings.progress.announce("placing words and starting topics")
    seen = earlier.num_documents if earlier else 0
    data = TrainingSet.sampling(corpus, settings.columns, settings.workers, (settings.seed, seen))
    if "labels" in corpus.metadata:  # they may be too rare for a random sample
        data = data.including(Labels((), corpus.metadata["labels"]).sample)
    known = earlier.boilerplate if earlier else Boilerplate()
    return data.cleaned(known) if settings.method.cleans else data


def look_for_themes(data: TrainingSet) -> bool | None:
    """Say whether there are any. Embeddings can show themes that the words do not."""
    return has_themes(data.sample, data.rng("themes")) if data.points is None else None


def first_solver(data: TrainingSet, settings: Settings) -> tuple[Start, Solver]:
    """Place the words, and then find the start while the method's geometry is built."""
    method, asked = settings.method, settings.num_topics
    space, expected = method.word_space(data), asked if isinstance(asked, int) else 1
    start, geometry = data.workers.together(
        partial(choose_start, data, space, settings),
        partial(method.geometry, data, space, expected),
    )
    if start.num_topics != expected:  # unless it needs more, this finds what was built
        geometry = method.geometry(data, space, start.num_topics)
    return start, method.start(data, geometry, start)


def choose_start(data: TrainingSet, space: WordSpace, settings: Settings) -> Start:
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


def untrained(solver: Solver, data: TrainingSet, settings: Settings) -> Fit:
    """Return a fit that has a solver's first topics, and has counted no document yet."""
    count = len(solver.topics)
    counts = TopicCounts.none(count, len(settings.columns), typical_weight(data.sample))
    return Fit(
        solver=replace(solver, mass=solver.mass * data.scale),  # it saw only the sample
        columns=settings.columns,
        num_terms=settings.num_terms,
        num_documents=len(data.corpus),
        first_documents=len(data.corpus),
        tokens=np.zeros(count),
        removed=np.zeros(len(settings.columns)),
        boilerplate=data.cleaning.boilerplate,
        counts=counts if settings.method.has_background else None,
        lineage=Lineage.of_new(count),
        documents=np.zeros(count, np.int64),
        pretrained=settings.method.pretrained,
    )


def train(fit: Fit, data: TrainingSet, settings: Settings, describe: Callable[[Fit], Fit]) -> Fit:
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
