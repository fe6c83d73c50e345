"""Our models beside their peers on six raw corpora, from words and with sentence embeddings."""

import warnings
from functools import cache, partial
from typing import Any

import numpy as np
from contenders import train_ours
from corpora import RAW, Corpus, load_raw
from gensim.matutils import Sparse2Corpus
from raw_scores import Outcome, score
from report import Report, parser
from rivals import Task, gensim, gibbs, nmf
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from timing import timed

from gensim_ot import EntropicLdaModel, OTLdaModel, StcModel


def bags(counts: Any) -> Sparse2Corpus:
    return Sparse2Corpus(counts, documents_columns=False)


def ours(
    cls: type, data: Corpus, topics: int, seed: int, embedded: str = "", **options: Any
) -> Outcome:
    """`embedded` says where embeddings are given: in "training", or "always"."""
    options |= {"embeddings": data.train.embeddings} if embedded else {}
    model, seconds = train_ours(cls, data, topics, seed, **options)
    given = data.test.embeddings if embedded == "always" else None
    leading = model.transform(data.test.bags, embeddings=given).argmax(axis=1)
    return Outcome(
        seconds, model.get_topics(), leading, lambda counts: model.transform(bags(counts))
    )


def peer(rival: Any, data: Corpus, topics: int, seed: int) -> Outcome:
    seconds, found, _, mixing = rival(Task(data.train.counts, data.dictionary, topics, seed))
    return Outcome(seconds, found, mixing(data.test.counts).argmax(axis=1), mixing)


@cache
def umap_maker() -> Any:
    """Return BERTopic's usual reduction, compiled for small corpora and for large."""
    from umap import UMAP

    make = partial(UMAP, n_components=5, min_dist=0.0, metric="cosine")
    for size in 300, 4200:
        make(random_state=0).fit(np.random.default_rng(0).random((size, 9), np.float32))
    return make


def bertopic(data: Corpus, topics: int, seed: int, k_means: bool) -> Outcome:
    """Reduce HDBSCAN's topics to the number asked for and place its outliers, or use k-means."""
    from bertopic import BERTopic

    model = BERTopic(
        "multilingual",
        umap_model=umap_maker()(random_state=seed),
        hdbscan_model=KMeans(topics, n_init=3, random_state=seed) if k_means else None,
        vectorizer_model=CountVectorizer(vocabulary=data.words, token_pattern=r"\S+"),
        nr_topics=None if k_means else topics + 1,
    )
    train, test = (list(map(" ".join, split.texts)) for split in (data.train, data.test))
    _, seconds = timed(lambda: model.fit(train, data.train.embeddings))
    leading, real = (
        np.array(model.transform(test, data.test.embeddings)[0]),
        slice(model._outliers, None),
    )
    nearest = (data.test.embeddings @ normalize(model.topic_embeddings_[real]).T).argmax(axis=1)
    return Outcome(
        seconds, model.c_tf_idf_[real].toarray(), np.where(leading < 0, nearest, leading)
    )


OURS = {
    **{cls.__name__: partial(ours, cls) for cls in (OTLdaModel, StcModel, EntropicLdaModel)},
    "OTLdaModel, embeddings": partial(ours, OTLdaModel, embedded="always"),
    "StcModel, embeddings": partial(ours, StcModel, embedded="always"),
    "OTLdaModel, distilled": partial(ours, OTLdaModel, embedded="training"),
}
PEERS = {
    "LdaModel": partial(peer, gensim),
    "tomotopy": partial(peer, gibbs),
    "NMF, tf-idf": partial(peer, nmf),
    "BERTopic": partial(bertopic, k_means=False),
    "BERTopic, k-means": partial(bertopic, k_means=True),
}


def run(fit: Any, data: Corpus, seed: int) -> dict[str, float]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the peers' own
        return score(data, fit(data, len(set(data.train.labels)), seed))


def mean(rows: list[dict[str, float]]) -> dict[str, float]:
    return {column: np.mean([row[column] for row in rows]) for column in rows[0]}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--peer-seeds", type=int, default=1)
    args = arguments.parse_args()
    models = OURS | PEERS if args.peer_seeds else OURS
    report, results = Report(args.out, "raw"), {name: {} for name in models}
    for data in (load_raw(args.corpora, name) for name in RAW):
        for name, fit in models.items():
            seeds = range(args.seeds if name in OURS else args.peer_seeds)
            keys = [("raw", data.name, name, seed) for seed in seeds]
            runs = [report.remembered(key, partial(run, fit, data, key[-1])) for key in keys]
            results[name][data.name] = mean(runs)
    report.table("Means", [{"model": m} | mean(list(own.values())) for m, own in results.items()])
    by_corpus = [{"model": m} | {c: own[c]["nmi"] for c in RAW} for m, own in results.items()]
    report.table("nmi", by_corpus)


if __name__ == "__main__":
    main()
