"""Measure a search, a series of updates, and two threads: python benchmarks/workflows.py CORPUS."""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from contenders import timed, train_ours
from corpora import Corpus, load
from gensim.models.callbacks import Metric
from scores import c_v, top_words
from sklearn.metrics import normalized_mutual_info_score

from gensim_ot import OTLdaModel, StcModel, search


class Clock(Metric):
    """Notes when each pass ends."""

    logger, title = None, "clock"

    def get_value(self, **given: Any) -> float:
        """Return the time."""
        return time.perf_counter()


def quality(data: Corpus, model: Any) -> np.ndarray:
    nmi = normalized_mutual_info_score(data.test.labels, model.transform(data.test.bags).argmax(1))
    return np.array([nmi, c_v(data, top_words(model.get_topics()))])


def in_tenths(cls: type, data: Corpus, seed: int) -> Any:
    model = cls(None, 50, data.dictionary, random_state=seed)
    for part in np.array_split(np.random.default_rng(seed).permutation(len(data.train.bags)), 10):
        model.update([data.train.bags[d] for d in part])
    return model


def seconds_per_pass(cls: type, data: Corpus, workers: int) -> float:
    options = {"passes": 8, "tolerance": 0, "callbacks": [Clock()], "workers": workers}
    return np.median(np.diff(train_ours(cls, data, 50, 0, **options)[0].metrics["clock"]))


def main(path: Path) -> None:
    data, grid = load(path), {"num_topics": [10, 20, 30, 50, 80]}
    for cls in OTLdaModel, StcModel:
        print(cls.__name__)
        runs = [[seconds_per_pass(cls, data, n) for n in (1, 2)] for _ in range(4)]
        one, two = np.median(runs, axis=0)
        print(f"  a pass: {one:.3f} s on one thread, {two:.3f} s on two: {one / two:.2f} times")
        _, seconds = timed(lambda cls=cls: search(cls, data.train.bags, data.dictionary, grid))
        print(f"  a search over {grid}, with its scoring and its last fit: {seconds:.1f} s")
        whole = np.mean([quality(data, train_ours(cls, data, 50, s)[0]) for s in range(3)], axis=0)
        parts = np.mean([quality(data, in_tenths(cls, data, s)) for s in range(3)], axis=0)
        print(f"  nmi and c_v: {whole.round(3)} from one fit, {parts.round(3)} from ten updates")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
