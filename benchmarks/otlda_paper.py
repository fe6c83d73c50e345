"""The OTLDA supplement: coherence against the regulariser (figure 1), and its two tables."""

from functools import partial

import numpy as np
from contenders import etm_epochs, fit_etm, train_ours
from corpora import Corpus, load, load_vectors
from gensim.models import KeyedVectors
from report import Report, parser
from scores import diversity, top_words, uci_by_topic

from gensim_ot import OTLdaModel

TOPICS, LAMBDAS = 50, (5, 10, 20, 30, 50, 100)
SHORT = 20  # the most tokens in a short post
MOST_PASSES = 12


def etm_topics(report: Report, data: Corpus, vectors: KeyedVectors) -> np.ndarray:
    """Share the fit with the peer benchmark, if that used the same folder."""
    key = data.name, "ETM, vectors", 0, etm_epochs(data)
    return report.remembered(key, lambda: fit_etm(data, TOPICS, 0, key[-1], vectors)).topics


def default_topics(data: Corpus, vectors: KeyedVectors, **options: float) -> np.ndarray:
    return train_ours(OTLdaModel, data, TOPICS, 0, word_vectors=vectors, **options)[0].get_topics()


def equal_topics(data: Corpus, vectors: KeyedVectors, sharpness: int, most: int) -> np.ndarray:
    """Set all three regularisers alike. Every topic then competes for every document."""
    sample = np.random.default_rng(0).permutation(len(data.train.bags))[:most]
    equal = {f"{step}_regularizer": 1 / sharpness for step in ("cost", "proportion", "topic")}
    options = {"word_vectors": vectors, "passes": MOST_PASSES, "random_state": 0, **equal}
    bags = [data.train.bags[d] for d in sample]
    return OTLdaModel(bags, TOPICS, data.dictionary, **options).get_topics()


def figure_1(report: Report, data: Corpus, vectors: KeyedVectors, most: int) -> list[dict]:
    fits = {
        "equal regularisers": partial(equal_topics, data, vectors, most=most),
        "our defaults, but for step 3": lambda x: default_topics(
            data, vectors, topic_regularizer=1 / x
        ),
    }
    found = {
        (name, x): report.remembered((data.name, name, x, most), partial(fit, x))
        for name, fit in fits.items()
        for x in LAMBDAS
    }
    found["our defaults", ""] = default_topics(data, vectors)
    found["ETM", ""] = etm_topics(report, data, vectors)
    tops = {key: top_words(topics) for key, topics in found.items()}
    rows = [
        {"model": name, "λ": x, "UCI": uci_by_topic(data, top).mean(), "diversity": diversity(top)}
        for (name, x), top in tops.items()
    ]
    report.table(f"Figure 1, {data.name}: {len(data.train.bags):,} documents", rows)
    panels = []
    for measure in "UCI", "diversity":
        lines = {row["model"]: [] for row in rows}
        for row in rows:
            lines[row["model"]] += [
                (x, row[measure]) for x in ([row["λ"]] if row["λ"] else LAMBDAS)
            ]
        panels.append(
            {"lines": lines, "xscale": "log", "xlabel": "λ", "title": f"{data.name}: {measure}"}
        )
    return panels


def best_topics(report: Report, data: Corpus, vectors: KeyedVectors, count: int) -> None:
    rows = []
    found = {"ETM": etm_topics(report, data, vectors), "OTLDA": default_topics(data, vectors)}
    for name, topics in found.items():
        scores = uci_by_topic(data, top := top_words(topics))
        for k in np.argsort(-scores)[:count]:
            words = " ".join(data.words[i] for i in top[k])
            rows.append({"model": name, "UCI": scores[k], "words": words})
    report.table(f"The {count} most coherent topics of {data.name}", rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--documents", type=int, default=2000, help="for equal regularisers")
    args = arguments.parse_args()
    report, vectors = Report(args.out, "otlda"), load_vectors(args.corpora)
    news, tweets = (load(args.corpora / f"{name}.tsv.gz") for name in ("20ng", "tweets"))
    short = Corpus("20ng-short", [row for row in news.rows if 0 < len(row[2]) <= SHORT])
    panels = [p for data in (news, short) for p in figure_1(report, data, vectors, args.documents)]
    report.plot("otlda-1", panels, 2)
    best_topics(report, news, vectors, 10)
    best_topics(report, tweets, vectors, 5)


if __name__ == "__main__":
    main()
