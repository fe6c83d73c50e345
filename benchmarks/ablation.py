"""What each stage adds, on texts of one theme and on documents that mix several."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from corpora import read_lines
from gensim.matutils import Sparse2Corpus, corpus2csc
from report import Report, parser
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize

from gensim_ot import EntropicLdaModel, OTLdaModel, Preprocessor, StcModel
from gensim_ot.corpus.block import Block
from gensim_ot.initialization.start import find_clusters
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.start import Start

SMALLEST_THEME, FEWEST_DOCUMENTS, JOINS = 10, 80, (2, 3, 8)


@dataclass(frozen=True, eq=False, kw_only=True)
class Unmoved(Solver):
    """Topics that are the means of the start's parts."""

    tolerance, most_passes = 0.0, 0

    clusters: np.ndarray

    def memberships(self, block: Block) -> np.ndarray:
        """Keep each document in its cluster."""
        return np.eye(len(self.topics), dtype=np.float32)[self.clusters[block.positions]]


class StartAlone(StcModel):
    """Counts each topic's words straight from the start."""

    def _start(self, data: Any, space: Any, start: Start) -> Solver:
        topics, mass = start.mean_topics(data.rng("spare topics"))
        given = {"frequencies": data.frequencies, "mixed": start.mixed, "clusters": start.topics}
        return Unmoved(topics=topics, mass=mass, **given)


def never_cut(*arguments: Any, **options: Any) -> OTLdaModel:
    def whole(data: Any, space: Any, count: int, seeds: None) -> Start:
        return Start(data.sample, find_clusters(data, space, count, seeds), count)

    with patch("gensim_ot.training.fitting.find_start", whole):
        return OTLdaModel(*arguments, **options)


MODELS = {
    "The start alone": StartAlone,
    "Its barycenters, passes=0": partial(OTLdaModel, passes=0),
    "OTLdaModel": OTLdaModel,
    "OTLdaModel, never cut into parts": never_cut,
    "StcModel": StcModel,
    "EntropicLdaModel": EntropicLdaModel,
}


class Labelled:
    """Texts with labels, which may be the parts of longer documents."""

    def __init__(self, path: Path) -> None:
        rows = read_lines(path)
        language = {"zh": "xx"}.get(code := rows[0].get("lang", "en"), code)
        _, self.dictionary, bags = Preprocessor(language).fit_transform([r["text"] for r in rows])
        self.counts = corpus2csc(bags, len(self.dictionary), np.float32, len(bags)).T.tocsr()
        self.known = np.array([row["label"] is not None for row in rows])
        self.labels = numbered([row["label"] for row in rows if row["label"] is not None])
        self.wholes = numbered([row["document"] for row in rows]) if "document" in rows[0] else None

    def tasks(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each way of joining the texts, with each text's document."""
        if self.wholes is not None:
            yield "natural", self.wholes
            return
        yield "single", np.arange(size := len(self.known))
        for joined in JOINS:
            if size // joined >= FEWEST_DOCUMENTS:
                yield str(joined), np.random.default_rng(0).permutation(size) % (size // joined)

    def score(self, fit: Callable[..., Any], documents: np.ndarray, seed: int) -> float:
        """Compare the labels with the texts' main topics or, if they are joined, likeliest ones."""
        entries = np.ones(len(documents), np.float32), (documents, np.arange(len(documents)))
        bags = list(map(list, Sparse2Corpus(sparse.csr_matrix(entries) @ self.counts, False)))
        topics = int((np.bincount(self.labels) >= SMALLEST_THEME).sum())
        model = fit(bags, topics, self.dictionary, random_state=seed)
        if len(bags) == len(documents):
            return adjusted_mutual_info_score(self.labels, model.transform(bags).argmax(axis=1))
        plain = normalize(np.asarray(self.counts.sum(axis=0)), "l1")
        scores = self.counts[self.known] @ np.log(0.7 * model.get_topics() + 0.3 * plain + 1e-12).T
        return adjusted_mutual_info_score(self.labels, scores.argmax(axis=1))


def numbered(values: list[Any]) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    args = arguments.parse_args()
    found = {
        name: {task: [] for task in ("single", *map(str, JOINS), "natural")} for name in MODELS
    }
    for data in map(Labelled, sorted((args.corpora / "wild").glob("*.jsonl.gz"))):
        for task, documents in data.tasks():
            for name, fit in MODELS.items():
                found[name][task] += [data.score(fit, documents, s) for s in range(args.seeds)]
    rows = [{"": name} | {t: np.mean(x) for t, x in own.items()} for name, own in found.items()]
    Report(args.out, "ablation").table("ami", rows)


if __name__ == "__main__":
    main()
