"""One fit or update, from a parsed corpus to a `Fit`."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.corpus.boilerplate import Boilerplate
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.frequencies import typical_weight
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.training_set import Documents, TrainingSet, sample_share
from gensim_ot.geometry.projection import Projection
from gensim_ot.inference.counts import TopicCounts
from gensim_ot.initialization.seeds import Seeds
from gensim_ot.initialization.start import find_start
from gensim_ot.initialization.topic_count import MOST_TOPICS, choose_count, count_for_mixtures
from gensim_ot.solvers.stc.supervised import Labels
from gensim_ot.support.alerts import ConvergenceWarning, warn
from gensim_ot.support.arrays import Floats, Ints, reuse_freed_memory
from gensim_ot.support.checks import require_memory
from gensim_ot.support.progress import Progress, progress_line
from gensim_ot.support.workers import Workers, serial_blas
from gensim_ot.training import edits, guidance, restart
from gensim_ot.training.description import described
from gensim_ot.training.fit import Fit
from gensim_ot.training.loop import train, with_seeds
from gensim_ot.training.method import Method
from gensim_ot.training.new_themes import make_room
from gensim_ot.training.record import Change, Lineage
from gensim_ot.training.surges import Holders, find_surges

logger = logging.getLogger(__name__)
reuse_freed_memory()

_THEME_WORDS = 6


@dataclass(frozen=True)
class Trainer:
    """The policy that all models share. It changes nothing that it is given."""

    name: str
    method: Method
    num_topics: int | None  # None chooses it
    new_topics: str  # what an update does about a new theme: "report", or as users say it
    may_restart: bool
    passes: int | None
    tolerance: float | None
    seed: int
    workers: int
    watch: Callable[[Fit], object] | None  # is shown the start, and the fit after each pass

    def learn(
        self,
        documents: Documents,
        columns: Columns,
        num_terms: int,
        seeds: Seeds | None,
        earlier: Fit | None,
    ) -> Fit:
        """Start or resume a solver, and train it."""
        with serial_blas(), progress_line(self.name) as progress:
            run = _Run(self, columns, num_terms, seeds, progress)
            fit = run.learn(documents, earlier)
        seen = len(documents.corpus) + (earlier.num_documents if earlier else 0)
        fit = replace(fit, num_documents=seen)
        if fit.history and not fit.converged:
            warn(
                f"{self.name} had not converged when it stopped at passes={len(fit.history)}. "
                "Allow more passes; without passes=, training stops by itself, after at most "
                f"{fit.solver.most_passes}.",
                ConvergenceWarning,
            )
        return fit

    def require_memory(self, corpus: ParsedCorpus, known_words: int, num_terms: int) -> None:
        """Refuse a fit that this machine cannot hold, before anything large is allocated."""
        topics, words = (
            self.num_topics or MOST_TOPICS,
            min(num_terms, known_words + len(corpus.id_counts.ids)),
        )
        documents, entries = (sample_share(corpus) * count for count in corpus.size[:2])
        tables = topics * (words * (12 + 4 * self.workers) + 2 * num_terms + 3 * documents)
        geometry = 1500 * (words + documents) + 8 * min(4 * topics, documents) ** 2
        require_memory(
            4 * (tables + geometry + 4 * num_terms + 16 * entries),
            f"Training {topics:,} topics on {len(corpus):,} documents and {num_terms:,} ids",
            "Use fewer topics, or shrink the dictionary with filter_extremes.",
        )


@dataclass(frozen=True)
class _Run:
    trainer: Trainer
    columns: Columns
    num_terms: int
    seeds: Seeds | None
    progress: Progress

    def learn(self, documents: Documents, earlier: Fit | None) -> Fit:
        """Train from nothing, from an earlier fit's counts, or on from that fit."""
        guide = earlier.guide if earlier else None
        documents, blanks = guidance.without_blanks(documents, guide, self._workers)
        if earlier is None:
            return self._start(documents, blanks, None)
        may_restart = self.trainer.may_restart and not self.trainer.method.is_literal
        if not (may_restart and restart.is_due(earlier, documents)):
            guide = guide and replace(guide, blanks=blanks)
            return self._resume(documents, replace(earlier, guide=guide))
        run = replace(self, columns=self.columns.with_spare_ids())
        joined = restart.with_stand_ins(earlier, documents, run.columns, self.trainer.seed)
        fit, names = run._start(joined, blanks, earlier), earlier.lineage.names
        names += (None,) * (len(fit.tokens) - len(names))
        changes = (Change(topic, "restarted") for topic, name in enumerate(names) if not name)
        lineage = replace(fit.lineage, names=names)
        return replace(fit, columns=self.columns, lineage=lineage, changes=tuple(changes))

    def _start(self, documents: Documents, blanks: Floats, replaced: Fit | None) -> Fit:
        """Train from nothing. Topics take the numbers of any fit that they replace."""
        (corpus, embeddings), method = documents, self.trainer.method
        data = self._sample(corpus, 0, replaced.boilerplate if replaced else Boilerplate())
        count, guide = self.trainer.num_topics, None
        if embeddings is not None:
            projection = Projection.fit(embeddings, data.raw_sample.positions, data.workers)
            data = guidance.with_points(data, embeddings, projection)
            guidance.check(data, embeddings, replaced)
        space = method.word_space(data)
        if count is None:
            seeded = 0 if self.seeds is None else int(self.seeds.topics.max()) + 1
            classes = int(corpus.metadata["labels"].max()) + 1 if "labels" in corpus.metadata else 0
            least = max(
                seeded + 1 if seeded else 0, classes, len(replaced.tokens) if replaced else 0
            )
            count = max(choose_count(data, space), least)
        start = find_start(data, space, count, self.seeds)
        is_open = start.mixed and self.trainer.num_topics is None
        if is_open and (count := count_for_mixtures(data, count)) > start.num_topics:
            start = find_start(data, space, count, self.seeds)
        if replaced is not None:
            start = start.renumbered(restart.matching_numbers(data.sample, start, self.seeds))
        solver = method.start(data, space, start)
        solver = replace(solver, mass=solver.mass * data.scale)  # it saw only the sample
        unit = typical_weight(data.sample)
        if embeddings is not None:
            guide = guidance.first_guide(data, projection, start, blanks)
            data = guidance.with_votes(data, embeddings, guide)
        shows_own_topics = method.is_literal or method.shows_own_topics
        fit = Fit(
            solver=solver,
            columns=self.columns,
            num_terms=self.num_terms,
            num_documents=len(corpus),
            first_documents=len(corpus),
            tokens=np.zeros(count),
            removed=np.zeros(0),
            boilerplate=data.cleaning.boilerplate,
            counts=None if shows_own_topics else TopicCounts.none(count, unit),
            lineage=Lineage.of_new(count),
            documents=np.zeros(count, np.int64),
            guide=guide,
        )
        return self._train(fit, replace(data), count)[0]  # without what the start has cached

    @property
    def _workers(self) -> Workers:
        return Workers(self.trainer.workers, self.progress.tick)

    def _sample(self, corpus: ParsedCorpus, seen: int, known: Boilerplate) -> TrainingSet:
        self.progress.announce("placing words and starting topics")
        data = TrainingSet.sampling(corpus, self.columns, self._workers, (self.trainer.seed, seen))
        for name in "labels", "pinned":  # they may be too rare for a random sample
            if name in corpus.metadata:
                data = data.including(Labels((), corpus.metadata[name]).sample)
        return data if self.trainer.method.is_literal else data.cleaned(known)

    def _resume(self, documents: Documents, earlier: Fit) -> Fit:
        (corpus, embeddings), guide = documents, earlier.guide
        data = self._sample(corpus, earlier.num_documents, earlier.boilerplate)
        if guide and embeddings is not None:
            data = guidance.with_points(data, embeddings, guide.projection)
            guidance.check(data, embeddings, earlier)
        fit = replace(
            earlier,
            solver=self.trainer.method.resume(data, earlier.solver),
            columns=self.columns,
            num_terms=self.num_terms,
            num_documents=earlier.num_documents + len(corpus),
            boilerplate=data.cleaning.boilerplate or earlier.boilerplate,
            mixture=None,
            guide=guide and replace(guide, regression=guide.regression.widened(len(self.columns))),
            unedited=None,
            history=(),
            converged=False,
            changes=(),
        )
        themes, policy = np.full(len(data.sample), -1), self.trainer.new_topics
        fixed = earlier.lineage.named + ([] if self.seeds is None else self.seeds.topics.tolist())
        if policy != "never" and (room := make_room(data, fit.solver, fixed, policy != "replace")):
            fit, themes = fit.renumbered(room.renumbering), room.topics
            # A dropped topic may be back, and must not claim its documents.
            kept = fit.typicality and fit.typicality.changed(lambda p: p.select(p.topics >= 0))
            fit = replace(fit, changes=room.changes, typicality=kept)
        if fit.guide:
            topics = np.where(themes >= 0, themes, guidance.leading_topics(fit, data))
            guide = guidance.taught(fit.guide, data, fit.solver.frequencies, topics)
            fit = replace(fit, guide=guide)
            data = data if embeddings is None else guidance.with_votes(data, embeddings, guide)
        count = len(earlier.tokens)
        fit, leading = self._train(fit, data, count if policy == "report" else len(fit.tokens))
        if earlier.typicality is None:
            return fit
        leading[np.isin(leading, np.unique(themes))] = -1
        new = Holders.of(earlier.boilerplate.strip(data.raw_sample), leading, count)
        surges, recent = find_surges(earlier.holders(), earlier.recent, new)
        is_same = all(change.topic is None for change in fit.changes)
        return replace(fit, changes=(*fit.changes, *surges), recent=recent if is_same else None)

    def _train(self, fit: Fit, data: TrainingSet, count: int) -> tuple[Fit, Ints]:
        """Also return the sample's largest topics. Only the first `count` topics are kept."""
        trainer, seeds = self.trainer, self.seeds
        passes = fit.solver.most_passes if trainer.passes is None else trainer.passes
        tolerance = fit.solver.tolerance if trainer.tolerance is None else trainer.tolerance
        fit = replace(fit, solver=with_seeds(fit.solver, seeds))

        def shown(fit: Fit) -> tuple[Fit, Ints]:
            whole, leading = described(fit, data, seeds)
            return _without_later_topics(whole, count, data, leading), leading

        if trainer.watch:
            trainer.watch(shown(fit)[0])
        self.progress.announce("pass 1")
        for done in train(fit.solver, data, seeds, passes, tolerance):
            history = (*fit.history, done.objective)
            fit = replace(fit, solver=done.solver, history=history, converged=done.converged)
            news = f"pass {len(history)}: topics moved {done.change:.2%}"
            self.progress.announce(f"{news}, stopping below {tolerance:.2%}")
            logger.info("%s, objective %.6g", news, done.objective)
            if trainer.watch:
                trainer.watch(shown(fit)[0])
        fit, leading = shown(fit)
        return replace(fit, solver=fit.solver.finished(data)), leading


def _without_later_topics(fit: Fit, count: int, data: TrainingSet, leading: Ints) -> Fit:
    """Drop the topics that have kept new themes out of the old ones, and report their words."""
    if len(fit.tokens) == count:
        return fit
    changes = tuple(
        Change(None, "new theme", None, tuple(words.tolist()), change.documents)
        for topic, change in enumerate(fit.changes, count)
        if len(words := fit.top_columns(topic, _THEME_WORDS))
    )
    numbers = np.arange(len(fit.tokens))
    fit = edits.merged(fit, np.where(numbers < count, numbers, -1))
    # Their words stay new, so that a later update can still give them a topic.
    frequencies = fit.solver.frequencies.without(data.sample.select(leading >= count), data.scale)
    return replace(fit, solver=replace(fit.solver, frequencies=frequencies), changes=changes)
