"""The benchmarks' clock."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

clock = time.perf_counter  # a benchmark of one thread may count the processor's time instead


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = clock()
    return work(), clock() - start


def best_in_turns(*works: Callable[[], Any], runs: int) -> list[float]:
    """Return each one's best time. They take turns, so that a slow spell hits all alike."""
    return np.min([[timed(work)[1] for work in works] for _ in range(runs)], axis=0).tolist()
