"""Texts that people have labelled, and how well a model's topics agree with them."""

from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from corpora import read_lines
from gensim.matutils import corpus2csc
from rivals import Task
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

from gensim_ot import Preprocessor

SMALLEST_THEME, FEWEST_DOCUMENTS, JOINS = 10, 80, (2, 3, 8)


Fit = Callable[[Task], tuple[np.ndarray, Any]]
"""Returns each document's main topic, and the topics by words if it has any."""


class KnownLabels:
    """Texts with labels, which may be the parts of longer documents."""

    def __init__(self, path: Path) -> None:
        rows, self.name = read_lines(path), path.name.split(".")[0]
        language = {"zh": "xx"}.get(code := rows[0].get("lang", "en"), code)
        _, self.dictionary, bags = Preprocessor(language).fit_transform([r["text"] for r in rows])
        self.counts = corpus2csc(bags, len(self.dictionary), np.float32, len(bags)).T.tocsr()
        self.known = np.array([row["label"] is not None for row in rows])
        self.labels = numbered([row["label"] for row in rows if row["label"] is not None])
        self.topics = int((np.bincount(self.labels) >= SMALLEST_THEME).sum())
        self.wholes = numbered([row["document"] for row in rows]) if "document" in rows[0] else None
        if self.wholes is None:
            self.embeddings = normalize(np.load(path.with_name(f"{self.name}.npy")).astype("f4"))

    def main_topics(self, fit: Fit, seed: int, chooses: bool = False) -> np.ndarray:
        """Fit a random nine tenths of the texts. The others get -1."""
        found = np.full(size := len(self.labels), -1)
        rows = np.random.default_rng(seed).permutation(size)[: size * 9 // 10]
        count = None if chooses else self.topics
        task = Task(self.counts[rows], self.dictionary, count, seed, self.embeddings[rows])
        found[rows] = fit(task)[0]
        return found

    def single_scores(self, runs: list[np.ndarray]) -> dict[str, float]:
        """Compare several runs' main topics with the labels, and with each other."""
        amis, f1s, repeats, counts = [], [], [], [run.max() + 1 for run in runs]
        for run in runs:
            own, found = self.labels[run >= 0], run[run >= 0]
            large = np.unique(own, return_counts=True)[1] >= SMALLEST_THEME
            amis.append(adjusted_mutual_info_score(own, found))
            f1s.append(matched(f1_table(own, found)[large]) / large.sum())
        for first, second in combinations(runs, 2):
            both = (first >= 0) & (second >= 0)
            repeats.append(matched(contingency_matrix(first[both], second[both])) / both.sum())
        means = {"ami": np.mean(amis), "f1": np.mean(f1s), "repeat": np.mean(repeats)}
        return means | {"swing": max(counts) / min(counts)}

    def joinings(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each way of joining the texts, with each text's document."""
        if self.wholes is not None:
            yield "natural", self.wholes
            return
        for joined in JOINS:
            if (count := len(self.known) // joined) >= FEWEST_DOCUMENTS:
                yield str(joined), np.random.default_rng(0).permutation(len(self.known)) % count

    def mixed_score(self, fit: Fit, documents: np.ndarray, seed: int) -> float:
        """Fit whole documents, and compare their parts' labels with their likeliest topics."""
        task = Task(joined_rows(self.counts, documents), self.dictionary, self.topics, seed)
        topics, plain = normalize(fit(task)[1], "l1"), np.asarray(self.counts.sum(axis=0))
        logs = np.log(0.7 * topics + 0.3 * normalize(plain, "l1") + 1e-12)
        likeliest = (self.counts[self.known] @ logs.T).argmax(axis=1)
        return adjusted_mutual_info_score(self.labels, likeliest)


def read_all(folder: Path) -> Iterator[KnownLabels]:
    return map(KnownLabels, sorted((folder / "wild").glob("*.jsonl.gz")))


def joined_rows(counts: sparse.csr_matrix, documents: np.ndarray) -> sparse.csr_matrix:
    entries = np.ones(len(documents), np.float32), (documents, np.arange(len(documents)))
    return sparse.csr_matrix(entries) @ counts


def numbered(values: list[Any]) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def f1_table(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    table = contingency_matrix(first, second)
    return 2 * table / (table.sum(axis=1)[:, None] + table.sum(axis=0))


def matched(table: np.ndarray) -> float:
    return table[linear_sum_assignment(table, maximize=True)].sum()
