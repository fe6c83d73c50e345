"""The one training loop, in full batches or in minibatches."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import imul
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.solver import Solver, Step
from gensim_ot.core.workers import add

_MOST_MINIBATCHES = 8  # in a pass
_FEWEST_BLOCKS = 4  # in a minibatch
_TRUST = 0.25  # the weight of older statistics, where this pass has none yet


class Pass(NamedTuple):
    """Where training stands after one pass."""

    solver: Solver
    objective: float
    # The share of its probability that a topic moved, on average, or the objective's relative
    # change if the solver stops by that.
    change: float
    converged: bool

    def news(self, tolerance: float) -> str:
        """Say how far training is from stopping."""
        if self.solver.stops_by_objective:
            return f"objective changed by {self.change:.1e}, stopping below {tolerance:.1e}"
        return f"topics moved {self.change:.2%}, stopping below {tolerance:.2%}"


def take_passes(
    solver: Solver, data: TrainingSet, seeds: Seeds | None, passes: int, tolerance: float
) -> Iterator[Pass]:
    """Yield each pass, until its change is less than `tolerance` or `passes` are done."""
    is_in_full = data.is_whole or not solver.takes_minibatches
    batches = FullBatches(data) if is_in_full else Minibatches(data)
    step_size = 1.0
    last_move = np.inf
    last_objective = np.inf
    for _ in range(passes):
        step = batches.take_pass(solver)
        moved = with_seeds(step.solver, seeds)
        move = _distance(solver.topics, moved.topics)
        if solver.may_oscillate and move >= last_move:
            step_size /= 2
        if step_size < 1:
            topics = solver.topics * (1 - step_size) + moved.topics * step_size
            moved = replace(moved, topics=topics)

        change = step_size * move
        if solver.stops_by_objective:
            change = _relative_change(last_objective, step.objective)
        elif step.moved_from is not None:  # a large corpus settles within its first pass
            change = min(change, _distance(step.moved_from, step.solver.topics))
        converged = bool(change < tolerance and step.inner_converged)
        yield Pass(moved, float(step.objective), change, converged)
        if converged:
            return
        solver = moved
        last_move = move
        last_objective = step.objective


def with_seeds(solver: Solver, seeds: Seeds | None) -> Solver:
    """Return a solver whose seeded topics give their seed words their due."""
    return solver if seeds is None else replace(solver, topics=seeds.enforce(solver.topics))


def _distance(before: Floats, after: Floats) -> float:
    """Return the mean total variation distance between the topics."""
    return float(np.abs(after - before).sum(axis=1).mean() / 2)


def _relative_change(before: float, after: float) -> float:
    return float(abs(after - before) / abs(after)) if after else np.inf


class FullBatches:
    """For a corpus of bounded size, whose blocks may keep what they know about each document."""

    def __init__(self, data: TrainingSet) -> None:
        self._data = data
        self._caches: dict[int, Any] = {}

    def take_pass(self, solver: Solver) -> Step:
        """Take one global step, from all the blocks."""
        return solver.global_step(self._data.total(solver, caches=self._caches))


class Minibatches:
    """For a corpus of any size. Nothing is kept per document.

    Each global step sees statistics of the size of the whole corpus: those of this pass's
    minibatches so far, and for the rest those of the last pass, or at first of the sample. So
    there is no learning rate, and a corpus that is sorted by theme starves no topic.
    """

    def __init__(self, data: TrainingSet) -> None:
        self._data = data
        self._last: Any = None
        self._rng = data.rng("minibatches")

    def take_pass(self, solver: Solver) -> Step:
        """Take a global step after each of a few random groups of blocks."""
        data = self._data
        if self._last is None:
            of_sample = data.workers.total(partial(_uncached_step, solver), data.sample.split())
            self._last = _scaled(of_sample, data.scale)
            solver = solver.global_step(self._last).solver

        sizes = np.array([span.stop - span.start for span in data.corpus.spans])
        num_minibatches = min(max(len(sizes) // _FEWEST_BLOCKS, 1), _MOST_MINIBATCHES)
        seen = None
        seen_documents = 0
        for blocks in np.array_split(self._rng.permutation(len(sizes)), num_minibatches):
            statistics = data.total(solver, blocks.tolist())
            seen = statistics if seen is None else add(seen, statistics, in_place=True)
            del statistics  # which are as large as the topics
            seen_documents += sizes[blocks].sum()
            step = solver.global_step(self._estimate(seen, seen_documents / len(data.corpus)))
            step = step._replace(moved_from=solver.topics)
            solver = step.solver
        self._last = seen
        return step

    def _estimate(self, seen: Any, seen_share: float) -> Any:
        """Return the whole corpus's statistics, from those of a share of it and the last pass's."""
        older_weight = _TRUST * (1 - seen_share)
        estimate = add(_scaled(self._last, older_weight), seen, in_place=True)
        factor = 1 / float(seen_share + older_weight)
        return type(estimate)._make(imul(field, factor) for field in estimate)


def _uncached_step(solver: Solver, block: Block) -> Any:
    return solver.local_step(block, {})


def _scaled(statistics: Any, factor: float) -> Any:
    return type(statistics)._make(field * float(factor) for field in statistics)
