"""The OTLDA supplement, with the paper's own algorithm: its figure 1, and its two tables."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from contenders import etm_epochs, fit_etm
from corpora import Corpus, load, load_vectors
from gensim.models import KeyedVectors
from report import Report, parser
from scipy.spatial.distance import cdist
from scores import diversity, top_words, uci_by_topic

from gensim_ot import OTLdaModel

STARTS = {"random": "random", "ours": None}
# Euclidean distances between these vectors are about nine times their cosine distances.
LAMBDAS = {"cosine": (5, 10, 20, 30, 50), "euclidean": (1, 2, 3, 5, 10)}
TOO_SLOW = {("20ng-short", "euclidean", 10)}  # short texts need many sweeps under a sharp kernel
SWEEP_TOPICS, SWEEP_PASSES, TABLE_TOPICS = 10, 10, 50
SHORT = 20  # the most tokens in a short post


def with_vectors(name: str, rows: list, vectors: KeyedVectors, words: int | None) -> Corpus:
    """Keep the commonest words that have a vector."""
    return Corpus(name, [(*row[:2], [w for w in row[2] if w in vectors]) for row in rows], words)


def sample(data: Corpus, posts: int) -> list:
    bags = [bag for bag in data.train.bags if bag]
    return [bags[d] for d in np.random.default_rng(0).permutation(len(bags))[:posts]]


def fit(data: Corpus, bags: list, topics: int, **options: Any) -> np.ndarray:
    return OTLdaModel(bags, topics, data.dictionary, random_state=0, **options).get_topics()


def quality(data: Corpus, topics: np.ndarray) -> dict[str, float]:
    top = top_words(topics)
    return {"UCI": uci_by_topic(data, top).mean(), "diversity": diversity(top)}


def figure_1(report: Report, data: Corpus, vectors: KeyedVectors, posts: int) -> list[dict]:
    """Set all three regularisers alike, as the paper does."""
    bags, rows = sample(data, posts), []
    for metric, start in product(LAMBDAS, STARTS):
        costs = cdist(vectors[data.words], vectors[data.words], metric).clip(0)
        for sharpness in LAMBDAS[metric]:
            if (data.name, metric, sharpness) in TOO_SLOW:
                continue
            equal = {f"{s}_regularizer": 1 / sharpness for s in ("cost", "proportion", "topic")}
            options = {"cost_matrix": costs, "init": STARTS[start], "passes": SWEEP_PASSES, **equal}
            run = partial(fit, data, bags, SWEEP_TOPICS, **options)
            topics = report.remembered((data.name, metric, start, sharpness), run)
            rows.append({"cost": metric, "start": start, "λ": sharpness} | quality(data, topics))
    defaults = []
    for start, init in STARTS.items():
        run = partial(fit, data, bags, SWEEP_TOPICS, exact=True, word_vectors=vectors, init=init)
        found = quality(data, report.remembered((data.name, "defaults", start), run))
        defaults.append({"cost": "our defaults", "start": start, "λ": ""} | found)
    title = f"Figure 1, {data.name}: {len(bags):,} posts, {len(data.words):,} words"
    report.table(title, rows + defaults)
    return [panel(rows, measure, data.name) for measure in ("UCI", "diversity")]


def panel(rows: list[dict], measure: str, name: str) -> dict:
    lines = {}
    for row in rows:
        label = f"{row['cost']}, start: {row['start']}"
        lines.setdefault(label, []).append((row["λ"], row[measure]))
    return {"lines": lines, "xscale": "log", "xlabel": "λ", "title": f"{name}: {measure}"}


def best_topics(report: Report, data: Corpus, vectors: KeyedVectors, count: int) -> None:
    exact = partial(fit, data, data.train.bags, TABLE_TOPICS, exact=True, word_vectors=vectors)
    runs = {f"OTLDA, start: {start}": partial(exact, init=init) for start, init in STARTS.items()}
    runs["ETM"] = lambda: fit_etm(data, TABLE_TOPICS, 0, etm_epochs(data), vectors).topics
    rows, means = [], []
    for number, (name, run) in enumerate(runs.items()):
        topics = report.remembered((data.name, "table", number), run)
        scores = uci_by_topic(data, top := top_words(topics))
        best = np.argsort(-scores)[:count]
        means.append(
            {"model": name, "UCI of the best": scores[best].mean()} | quality(data, topics)
        )
        for k in best:
            words = " ".join(data.words[i] for i in top[k])
            rows.append({"model": name, "UCI": scores[k], "words": words})
    report.table(f"{data.name}: {len(data.train.bags):,} texts, {len(data.words):,} words", means)
    report.table(f"The {count} most coherent topics of {data.name}", rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--posts", type=int, default=250, help="in figure 1")
    arguments.add_argument("--words", type=int, default=1000, help="in figure 1")
    arguments.add_argument("--table-posts", type=int, default=2000)
    arguments.add_argument("--table-words", type=int, default=3000)
    args = arguments.parse_args()
    report, vectors = Report(args.out, "otlda"), load_vectors(args.corpora)
    news, tweets = (load(args.corpora / f"{name}.tsv.gz").rows for name in ("20ng", "tweets"))

    best_topics(report, with_vectors("tweets", tweets, vectors, None), vectors, 5)
    train = [row for row in news if row[0] == "train"]
    some = [train[d] for d in np.random.default_rng(0).permutation(len(train))[: args.table_posts]]
    some += [row for row in news if row[0] == "test"][:10]  # which ETM's wrapper reads
    best_topics(report, with_vectors("20ng-part", some, vectors, args.table_words), vectors, 10)

    short, panels = [row for row in news if 0 < len(row[2]) <= SHORT], []
    for name, rows in ("20ng", news), ("20ng-short", short):
        panels += figure_1(
            report, with_vectors(name, rows, vectors, args.words), vectors, args.posts
        )
    report.plot("otlda-1", panels, 2)


if __name__ == "__main__":
    main()
