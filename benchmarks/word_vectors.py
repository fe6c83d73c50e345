"""What pretrained word vectors buy, and which part of that is due to transport."""

import timeit
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from corpora import read_lines
from gensim.matutils import Sparse2Corpus, corpus2csc
from gensim.models import LdaModel
from labelled import numbered, read_all
from report import Report, parser
from rivals import Task
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

from gensim_ot import OTLdaModel, Preprocessor
from gensim_ot.models.learned import Learned
from gensim_ot.models.pretrained.vector_sources import VectorSource

SHORT = [
    *(f"wild/{name}" for name in ("airline_complaints", "counsel_chat", "dbpedia", "reuters")),
    *(f"raw/{name}" for name in ("agnews", "banking77", "clinc150", "stackoverflow")),
]
LONG = "raw/20ng", "raw/ohsumed", "wild/wiki_biographies"
# The corpora, and the most texts to fit, labels, characters and seeds.
SETTINGS = {
    "300 texts": (SHORT, 300, 10, 1200, 3),
    "3,000 texts": (SHORT, 3000, 30, 1200, 1),
    "Long texts": (LONG, 1500, 20, 30_000, 1),
}
NOT_ENGLISH = "de_gnad", "tr_ttc3600", "zh_shopping", "ru_avito"

Reader = Callable[[sparse.csr_matrix], np.ndarray]
"""From documents by words to documents by topics."""


class Vectors(dict):
    """Looks each word up once."""

    def __init__(self, name: str) -> None:
        self.source = VectorSource.open(name)

    def table(self, dictionary: Any) -> np.ndarray:
        """Return a row per word id."""
        words = [dictionary[i] for i in range(len(dictionary))]
        if new := [word for word in words if word not in self]:
            self.update(zip(new, self.source(new).astype(np.float32), strict=True))
        width = max(len(self[word]) for word in words)
        return np.array([np.resize(self[word], width) for word in words])


class Sample:
    """Texts to fit, and as many new ones. The dictionary has the words of both."""

    def __init__(self, path: Path, texts: int, labels: int, longest: int, seed: int) -> None:
        rows, rng = read_lines(path), np.random.default_rng(seed)
        given = np.array([str(row["label"]) for row in rows])
        names, sizes = np.unique(given, return_counts=True)
        names = rng.permutation(names[(sizes >= 60) & (names != "oos")])[:labels]
        drawn = rng.permutation(np.flatnonzero(np.isin(given, names)))[: 2 * texts]
        preprocessor = Preprocessor("en", no_below=1 if texts <= 300 else 2, phrases=False)
        _, self.dictionary, bags = preprocessor.fit_transform(
            rows[i]["text"][:longest] for i in drawn
        )
        self.counts = corpus2csc(bags, len(self.dictionary), np.float32, len(bags)).T.tocsr()
        self.labels, self.seed = numbered(given[drawn]), seed
        self.size = texts if len(drawn) > 1.5 * texts else len(drawn) // 2
        self.fitted, self.new = bags[: self.size], bags[self.size :]
        self.topics = int((np.bincount(self.labels[: self.size]) >= 8).sum())

    def fit(self, cls: type = OTLdaModel, **options: Any) -> Any:
        """Train a model on the first texts."""
        return cls(self.fitted, self.topics, self.dictionary, random_state=self.seed, **options)

    def scores(self, read: Reader) -> dict[str, float]:
        """Compare main topics and shares with the labels."""
        main, size = read(self.counts).argmax(axis=1), self.size
        return {
            "fitted": adjusted_mutual_info_score(self.labels[:size], main[:size]),
            "new": adjusted_mutual_info_score(self.labels[size:], main[size:]),
            "shares": self.overlap(read, main[:size]),
        }

    def overlap(self, read: Reader, main: np.ndarray) -> float:
        """Join three new texts, and see how much of their tokens goes to the right labels."""
        parts = np.random.default_rng(0).integers(self.size, len(self.labels), (300, 3))
        lengths, count = np.ravel(self.counts.sum(axis=1)), self.labels.max() + 1
        truth = normalize((np.eye(count)[self.labels[parts]] * lengths[parts, None]).sum(1), "l1")
        shares = read(sum(self.counts[column] for column in parts.T))
        table = contingency_matrix(main, self.labels[: self.size])
        label_of = np.zeros(shares.shape[1], int)
        label_of[np.unique(main)] = np.unique(self.labels[: self.size])[table.argmax(axis=1)]
        return np.minimum(truth, shares @ np.eye(count)[label_of]).sum(axis=1).mean()


def shares_by(model: Any) -> Reader:
    return lambda counts: model.transform(Sparse2Corpus(counts, documents_columns=False))


def readers(sample: Sample, vectors: np.ndarray) -> Iterator[tuple[str, Reader]]:
    """Yield each variant. One must be scored before the next is asked for."""
    yield "No vectors", shares_by(sample.fit())

    words = normalize(vectors - vectors.mean(axis=0))
    centre = normalize(sample.counts[: sample.size].log1p() @ words).mean(axis=0)

    def points(counts: sparse.csr_matrix) -> np.ndarray:
        return normalize(normalize(counts.log1p() @ words) - centre)

    k_means = KMeans(sample.topics, n_init=20, random_state=sample.seed)
    k_means.fit(points(sample.counts[: sample.size]))
    yield "k-means on mean vectors", lambda x: np.eye(sample.topics)[k_means.predict(points(x))]

    model = sample.fit(word_vectors=vectors)
    yield "Vectors, read by transport", shares_by(model)

    fit = model.snapshot().fit
    model._store.learned = Learned(replace(fit, pretrained=None))
    yield "Vectors, read by counts", shares_by(model)

    model._store.learned = Learned(replace(fit, pretrained=replace(fit.pretrained)))
    with patch(
        "gensim_ot.core.geometry.word_transport.column_scalings", lambda _, __, demands: demands
    ):
        yield "Vectors, read by similarity", shares_by(model)

    shuffled = np.random.default_rng(0).permutation(fit.pretrained.vectors)
    model._store.learned = Learned(
        replace(fit, pretrained=replace(fit.pretrained, vectors=shuffled))
    )
    yield "Read by transport, in shuffled vectors", shares_by(model)


def ablation(folder: Path, setting: str, vectors: Vectors) -> list[dict[str, Any]]:
    names, *limits, seeds = SETTINGS[setting]
    found = defaultdict(list)
    for name in names:
        for seed in range(seeds):
            sample = Sample(folder / f"{name}.jsonl.gz", *limits, seed)
            for variant, read in readers(sample, vectors.table(sample.dictionary)):
                found[variant].append(sample.scores(read))
    return [{"": variant} | means(rows) for variant, rows in found.items()]


def mixed(folder: Path, vectors: Vectors) -> list[dict[str, Any]]:
    """Fit documents that mix themes, as `agreement` does."""

    def fit(task: Task, **options: Any) -> tuple[None, np.ndarray]:
        model = OTLdaModel(task.bags, task.topics, task.dictionary, random_state=0, **options)
        return None, model.get_topics()

    found = defaultdict(list)
    for data in read_all(folder):
        if data.name not in NOT_ENGLISH:
            with_vectors = partial(fit, word_vectors=vectors.table(data.dictionary))
            for variant, own in ("No vectors", fit), ("Vectors", with_vectors):
                scores = {name: data.mixed_score(own, whole, 0) for name, whole in data.joinings()}
                found[variant].append(scores)
    return [{"": variant} | means(rows) for variant, rows in found.items()]


def speed(folder: Path, vectors: Vectors) -> list[dict[str, Any]]:
    """Time answers in microseconds a document. The models take turns, and keep their best."""
    rows = []
    for name in "raw/banking77", "raw/20ng":
        sample = Sample(folder / f"{name}.jsonl.gz", 3000, 20, 30_000, 0)
        lda = sample.fit(LdaModel, passes=10, eval_every=None)
        ours, new = sample.fit(word_vectors=vectors.table(sample.dictionary)), sample.new
        calls = {
            "lda[bow]": lambda lda=lda, new=new: [lda[bow] for bow in new],
            "model[bow]": lambda ours=ours, new=new: [ours[bow] for bow in new],
            "lda.inference": partial(lda.inference, new),
            "model.transform": partial(ours.transform, new),
        }
        times = [[timeit.timeit(call, number=1) for call in calls.values()] for _ in range(7)]
        rows.append({"": name} | dict(zip(calls, np.min(times, 0) / len(new) * 1e6, strict=True)))
    return rows


def means(rows: list[dict[str, float]]) -> dict[str, float]:
    columns = dict.fromkeys(column for row in rows for column in row)
    return {column: np.mean([row[column] for row in rows if column in row]) for column in columns}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--vectors", nargs="+", default=["all-MiniLM-L6-v2", "en_core_web_lg"])
    args = arguments.parse_args()
    report = Report(args.out, "word_vectors")
    warnings.simplefilter("ignore")  # of small samples
    for name in args.vectors:
        vectors = Vectors(name)
        runs = {setting: partial(ablation, args.corpora, setting, vectors) for setting in SETTINGS}
        runs["Mixed documents"] = partial(mixed, args.corpora, vectors)
        runs["Speed"] = partial(speed, args.corpora, vectors)
        for title, run in runs.items():
            report.table(f"{title}: {name}", report.remembered((Path(name).name, title), run))


if __name__ == "__main__":
    main()
