"""The last step of training: from a solver to what users are shown."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.frequencies import typical_weight
from gensim_ot.corpus.parsed import Cache
from gensim_ot.corpus.training_set import Cleaning, TrainingSet
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.mixture import CountingStep, MixtureModel
from gensim_ot.inference.typicality import Profiles, Typicality
from gensim_ot.initialization.seeds import Seeds
from gensim_ot.solvers import posteriors
from gensim_ot.solvers.base import Inferencer
from gensim_ot.support.arrays import Floats, Ints


def described(fit: Fit, data: TrainingSet, seeds: Seeds | None) -> Fit:
    """Add the training set's words and tokens to those that a fit has from earlier documents."""
    solver, removed = fit.solver, np.pad(fit.removed, (0, len(data.columns) - len(fit.removed)))
    if fit.counts is not None:
        counts = fit.counts.plus(data.total(CountingStep(solver, fit.counts.unit)))
        mixture = MixtureModel.estimate(counts, solver)
        if seeds is not None:
            mixture = replace(mixture, topics=seeds.enforce(mixture.topics))
        fit = replace(fit, counts=counts, mixture=mixture)
    step = _TokenStep(fit.inferencer, data.cleaning, data.raw_sample.positions)
    new = data.corpus.total(step, data.columns, data.workers)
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
    if data.points is not None:
        sample = sample.with_metadata(points=data.points)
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
