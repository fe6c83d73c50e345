"""The one training loop."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.job import Job
from gensim_ot.training.batches import FullBatches, Minibatches


class Pass(NamedTuple):
    """Where training stands after one pass."""

    solver: Solver
    objective: float
    change: float  # the share of its probability that a topic moved, on average
    converged: bool


def train(solver: Solver, job: Job, passes: int, tolerance: float) -> Iterator[Pass]:
    """Yield each pass, until the topics change by less than `tolerance` or `passes` are done."""
    in_full = job.is_whole or not solver.takes_minibatches
    batches = FullBatches(job) if in_full else Minibatches(job)
    for _ in range(passes):
        step = batches.take_pass(solver)
        moved = step.solver.holding(job.seeds)
        change = float(np.abs(moved.topics - solver.topics).sum(axis=1).mean() / 2)
        solver, converged = moved, change < tolerance and step.inner_converged
        yield Pass(solver, float(step.objective), change, bool(converged))
        if converged:
            return
