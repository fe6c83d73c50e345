"""Measure a pass's time and traffic on two Dask workers: python benchmarks/cluster.py DOCUMENTS.

The corpus is `scale.py`'s, made on the workers as a bag. Traffic is all that crosses Linux's
loopback interface, so run nothing else.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import dask
import dask.bag
import numpy as np
from distributed import Client
from gensim.models.callbacks import Metric
from scale import TOPICS, bags, planted_topics, sample

from gensim_ot import ConvergenceWarning, OTLdaModel, StcModel

PARTITION = 20_000


class Meter(Metric):
    """Notes the time and the bytes so far, as each pass ends."""

    logger, title = None, "meter"

    def get_value(self, **given: Any) -> tuple[float, int]:
        """Read both."""
        line = next(row for row in Path("/proc/net/dev").read_text().splitlines() if "lo:" in row)
        return time.perf_counter(), int(line.split(":")[1].split()[0])


def partition(first: int) -> list:
    return list(bags(sample(planted_topics(), PARTITION, first)))


def main(documents: int) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)  # two passes, on purpose
    parts = [dask.delayed(partition)(first) for first in range(0, documents, PARTITION)]
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        for cls in OTLdaModel, StcModel:
            options = {"passes": 2, "tolerance": 0, "callbacks": [Meter()], "random_state": 0}
            start = Meter().get_value()
            model = cls(dask.bag.from_delayed(parts), TOPICS, client=client, **options)
            first, second = np.diff([start, *model.metrics["meter"]], axis=0) / [1, 1e6]
            print(f"{cls.__name__}: {first[0]:.0f} s and {first[1]:,.0f} MB to the end of pass 1;")
            print(f"  {second[0]:.1f} s and {second[1]:,.0f} MB for pass 2")


if __name__ == "__main__":
    main(int(sys.argv[1]))
