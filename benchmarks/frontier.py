"""Plot agreement with 20 Newsgroups' labels against seconds, with each peer at several budgets.

Every model gets its input in the form that it takes, and both cores if it can use them. The time
runs until each post has its main topic.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from corpora import load
from report import Report, parser
from rivals import Task, gensim, gibbs
from sklearn.cluster import KMeans
from sklearn.decomposition import MiniBatchNMF, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize
from timing import timed

from gensim_ot import OTLdaModel, StcModel

TOPICS = 50
WORKERS = 2
SEEDS = 3  # for a run of up to SLOW seconds; a slower one has one seed
SLOW = 4

Run = tuple[np.ndarray, float]  # each post's main topic, and the seconds


def ours(cls: type, task: Task, passes: int | None) -> Run:
    bags = task.bags

    def main_topics() -> np.ndarray:
        model = cls(bags, task.topics, task.dictionary, passes=passes, random_state=task.seed)
        return model.transform(bags).argmax(axis=1)

    return timed(main_topics)


def lsa_k_means(task: Task, effort: tuple[int, int]) -> Run:
    dimensions, starts = effort

    def main_topics() -> np.ndarray:
        weights = TfidfTransformer(sublinear_tf=True).fit_transform(task.counts)
        points = normalize(TruncatedSVD(dimensions, random_state=task.seed).fit_transform(weights))
        return KMeans(task.topics, n_init=starts, random_state=task.seed).fit_predict(points)

    return timed(main_topics)


def minibatch_nmf(task: Task, passes: int) -> Run:
    def main_topics() -> np.ndarray:
        model = MiniBatchNMF(task.topics, init="nndsvda", max_iter=passes, random_state=task.seed)
        codes = model.fit_transform(TfidfTransformer().fit_transform(task.counts))
        return (codes * model.components_.sum(axis=1)).argmax(axis=1)

    return timed(main_topics)


def topica_lda(task: Task, sweeps: int) -> Run:
    import topica

    texts = list(filter(None, task.texts))
    model = topica.LDA(task.topics, seed=task.seed, num_threads=WORKERS)
    _, seconds = timed(lambda: model.fit(texts, iters=sweeps, num_samples=1, sample_interval=1))
    main_topics = np.zeros(task.counts.shape[0], int)
    main_topics[task.counts.getnnz(axis=1) > 0] = np.argmax(model.doc_topic, axis=1)
    return main_topics, seconds


def tomotopy_lda(task: Task, sweeps: int) -> Run:
    fitted = gibbs(task, sweeps, WORKERS)
    return fitted.trained().argmax(axis=1), fitted.seconds


def gensim_lda(task: Task, passes: int) -> Run:
    fitted = gensim(task, passes)
    shares, seconds = timed(fitted.trained)
    return shares.argmax(axis=1), fitted.seconds + seconds


# Each model's budgets: passes, sweeps, or LSA's dimensions and the starts of k-means.
FIELD: dict[str, tuple[Callable[[Task, Any], Run], list[Any]]] = {
    "OTLdaModel": (partial(ours, OTLdaModel), [0, None]),
    "StcModel": (partial(ours, StcModel), [0, None]),
    "LSA, k-means": (lsa_k_means, [(25, 1), (50, 1), (100, 1), (100, 3), (200, 10)]),
    "MiniBatchNMF": (minibatch_nmf, [1, 5, 25]),
    "tomotopy": (tomotopy_lda, [20, 100, 300, 1000]),
    "topica": (topica_lda, [20, 100, 300, 1000]),
    "gensim's LdaModel": (gensim_lda, [1, 3, 10]),
}


def main() -> None:
    args = parser(__doc__).parse_args()
    report = Report(args.out, "frontier")
    data = load(args.corpora / "20ng.tsv.gz")
    warnings.simplefilter("ignore", ConvergenceWarning)  # peers are stopped early on purpose

    def measure(name: str, effort: Any) -> dict[str, Any]:
        fit, _ = FIELD[name]
        scores = []
        times = []
        for seed in range(SEEDS):
            task = Task(data.train.counts, data.dictionary, TOPICS, seed)
            main_topics, seconds = fit(task, effort)
            scores.append(adjusted_mutual_info_score(data.train.labels, main_topics))
            times.append(seconds)
            if seconds > SLOW:
                break
        return {"model": name, "budget": effort, "seconds": min(times), "ami": np.mean(scores)}

    for cls in OTLdaModel, StcModel:  # so that no kernel is compiled on the clock
        cls(data.train.bags, TOPICS, data.dictionary).transform(data.train.bags)
    rows = [measure(name, effort) for name, (_, efforts) in FIELD.items() for effort in efforts]
    report.table("Agreement against seconds", rows)

    lines = {
        name: [(row["seconds"], row["ami"]) for row in rows if row["model"] == name]
        for name in FIELD
    }
    axes = {"xscale": "log", "xlabel": "seconds", "ylabel": "agreement with the labels (ami)"}
    report.plot("frontier", [{"lines": lines} | axes], across=1, size=(5.5, 4))


if __name__ == "__main__":
    main()
