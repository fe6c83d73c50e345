"""Time the kernels: python benchmarks/kernel_rates.py CORPUS.tsv.gz.

Every call in real fits is timed, on one core. The limit is BLAS's float32 matrix product.
"""

import inspect
import sys
import time
import timeit
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from corpora import load
from threadpoolctl import threadpool_limits

from gensim_ot import OTLdaModel, StcModel

TOPICS = 50


def sinkhorn(indptr: Any, *rest: Any) -> float:
    far, near, weights, sweeps = rest[3], rest[4], rest[11], rest[12]
    entries = np.diff(indptr) @ np.count_nonzero(weights, axis=1)
    return (2 * sweeps - 1) * 2 * (far.shape[1] + near.shape[1]) * entries


# The operations of the inner loops, from a call's arguments, without the padding of the topics.
# Where the data decides how often a loop runs, this is the least.
FLOPS: dict[str, Callable[..., float]] = {
    "sinkhorn": sinkhorn,
    "multiply_rows": lambda starts, _, __, ___, out: (
        2 * (starts[len(out)] - starts[0]) * (TOPICS if out.shape[1] < 64 else out.shape[1])
    ),
    "sum_groups": lambda costs, *_: 20 * costs.size,
    "share_words": lambda _, words, *rest: 7 * TOPICS * len(words),
    "move_points": lambda points, _, shortlists, *rest: 2 * points.size * shortlists.shape[1],
    "em_steps": lambda indptr, *rest: 4 * TOPICS * (np.diff(indptr) @ rest[5]),
    "tied_steps": lambda _, words, *rest: (4 * rest[3] + 2) * TOPICS * len(words),
    "coding_rounds": lambda _, words, *rest: 41 * TOPICS * len(words),
    "add_codes": lambda _, words, *rest: 13 * TOPICS * len(words),
}


def main(path: Path) -> None:
    data, seconds, flops = load(path), Counter(), Counter()

    def fit_both() -> None:
        for cls in OTLdaModel, StcModel:
            cls(data.train.bags, TOPICS, data.dictionary, random_state=0, workers=1)

    def clocked(name: str, kernel: Any) -> Callable[..., Any]:
        def call(*by_place: Any, **by_name: Any) -> Any:
            arguments = inspect.signature(kernel.py_func).bind(*by_place, **by_name).args
            start = time.perf_counter()
            result = kernel(*arguments)
            seconds[name] += time.perf_counter() - start
            flops[name] += float(FLOPS[name](*arguments))
            return result

        return call

    fit_both()  # compiles
    for module in [m for name, m in sys.modules.items() if name.startswith("gensim_ot.")]:
        for name in FLOPS:
            if hasattr(kernel := vars(module).get(name), "py_func"):
                setattr(module, name, clocked(name, kernel))
    whole, square = timeit.timeit(fit_both, number=3), np.ones((1024, 1024), np.float32)
    with threadpool_limits(1):
        limit = 2 * len(square) ** 3 / min(timeit.repeat(lambda: square @ square, number=1))
    print(f"One core: {limit / 1e9:.0f} GFLOP/s\n\n| Kernel | Time | GFLOP/s | Of the limit |")
    for name, spent in seconds.most_common():
        rate = flops[name] / spent
        print(f"| `{name}` | {spent / whole:.0%} | {rate / 1e9:.1f} | {rate / limit:.0%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
