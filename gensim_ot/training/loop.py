"""The one training loop."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.solvers.base import Cache, Solver, Step
from gensim_ot.support.workers import Workers


class Pass(NamedTuple):
    """Where training stands after one pass."""

    solver: Solver
    objective: float
    change: float  # the share of its probability that a topic moved, on average
    converged: bool


def train(
    solver: Solver, blocks: Sequence[Block], workers: Workers, passes: int, tolerance: float
) -> Iterator[Pass]:
    """Yield each pass, until the topics change by less than `tolerance` or `passes` are done."""
    caches: list[Cache] = [{} for _ in blocks]

    def sweep(solver: Solver) -> Step:
        jobs = zip(blocks, caches, strict=True)
        return solver.global_step(workers.total(lambda job: solver.local_step(*job), jobs))

    for _ in range(passes):
        step = sweep(solver)
        while not step.ends_pass:
            step = sweep(step.solver)
        change = float(np.abs(step.solver.topics - solver.topics).sum(axis=1).mean() / 2)
        solver, converged = step.solver, change < tolerance and step.inner_converged
        yield Pass(solver, float(step.objective), change, bool(converged))
        if converged:
            return
