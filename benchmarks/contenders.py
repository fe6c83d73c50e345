"""Every model behind one call. `effort` is its passes, sweeps, iterations or epochs."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from corpora import Corpus, Split
from gensim.models import KeyedVectors, LdaModel
from gensim.test.utils import common_corpus
from scores import Result
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

import gensim_ot

# Models are stopped early on purpose.
warnings.simplefilter("ignore", ConvergenceWarning)
warnings.simplefilter("ignore", gensim_ot.ConvergenceWarning)


clock = time.perf_counter  # a benchmark of one thread may count the processor's time instead


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = clock()
    return work(), clock() - start


def train_ours(
    cls: type, data: Corpus, topics: int, seed: int, **options: Any
) -> tuple[Any, float]:
    """Return the model and its seconds, which leave out compilation."""
    supervised = cls is gensim_ot.MedStcModel
    cls(common_corpus, 2, **({"labels": [0] * 5 + [1] * 4} if supervised else {}))
    options |= {"labels": data.train.labels} if supervised else {}
    return timed(
        lambda: cls(data.train.bags, topics, data.dictionary, random_state=seed, **options)
    )


def fit_ours(
    cls: type, data: Corpus, topics: int, seed: int, effort: int | None, **options: Any
) -> Result:
    model, seconds = train_ours(cls, data, topics, seed, passes=effort, **options)
    splits, costs = (data.train.bags, data.test.bags), None
    if hasattr(model, "transport_costs") and effort is None:
        costs = tuple(map(model.transport_costs, splits))
    predicted = model.predict(data.test.bags) if cls is gensim_ot.MedStcModel else None
    return Result(seconds, model.get_topics(), *map(model.transform, splits), predicted, costs)


def fit_gensim(cls: type[LdaModel], data: Corpus, topics: int, seed: int, effort: int) -> Result:
    options = {"id2word": data.dictionary, "passes": effort, "eval_every": None}
    model, seconds = timed(lambda: cls(data.train.bags, topics, random_state=seed, **options))
    mixtures = (normalize(model.inference(s.bags)[0], "l1") for s in (data.train, data.test))
    return Result(seconds, model.get_topics(), *mixtures)


def fit_tomotopy(data: Corpus, topics: int, seed: int, effort: int) -> Result:
    import tomotopy

    model = tomotopy.LDAModel(k=topics, seed=seed + 1)

    def train() -> None:
        for text in data.train.texts:
            model.add_doc(text)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # its seed binds one worker only
            model.train(effort)

    _, seconds = timed(train)
    found = np.zeros((topics, len(data.words)))
    found[:, data.dictionary.doc2idx(list(model.used_vocabs))] = [
        model.get_topic_word_dist(k) for k in range(topics)
    ]

    def spread(split: Split, rows: list) -> np.ndarray:
        mixtures = np.full((len(split.texts), topics), 1 / topics)
        mixtures[[bool(text) for text in split.texts]] = rows  # it skips empty documents
        return mixtures

    test, _ = model.infer([model.make_doc(text) for text in data.test.texts if text])
    train_rows = [document.get_topic_dist() for document in model.docs]
    return Result(seconds, found, spread(data.train, train_rows), spread(data.test, test))


def fit_nmf(data: Corpus, topics: int, seed: int, effort: int, tfidf: bool) -> Result:
    """Fit least squares to tf-idf, or the Poisson loss to counts by multiplicative steps."""
    train, test, loss = data.train.counts, data.test.counts, {}
    if tfidf:
        train, test = map(TfidfTransformer().fit(train).transform, (train, test))
    else:
        loss = {"beta_loss": "kullback-leibler", "solver": "mu"}
    model = NMF(topics, init="nndsvda", max_iter=effort, random_state=seed, **loss)
    codes, seconds = timed(lambda: model.fit_transform(train))
    sizes = model.components_.sum(axis=1)
    mixtures = (normalize(part * sizes, "l1") for part in (codes, model.transform(test)))
    return Result(seconds, model.components_, *mixtures)


def etm_epochs(data: Corpus) -> int:
    """Return its default of 20, or more if a small corpus would get under 240 steps."""
    return max(20, 240 // -(-len(data.train.bags) // 1000))


def fit_etm(data: Corpus, topics: int, seed: int, effort: int, vectors: KeyedVectors) -> Result:
    from embedded_topic_model.models.etm import ETM

    def documents(split: Split) -> dict[str, list[np.ndarray]]:
        bags = [np.array(bag or [(0, 1)]) for bag in split.bags]  # an empty one would give NaN
        return {"tokens": [bag[:, 0] for bag in bags], "counts": [bag[:, 1] for bag in bags]}

    width, train = vectors.vector_size, documents(data.train)
    options = {"num_topics": topics, "rho_size": width, "emb_size": width, "seed": seed}
    # It runs one epoch fewer than it is asked for.
    model, seconds = timed(
        lambda: ETM(data.words, vectors, epochs=effort + 1, **options).fit(train)
    )
    mixtures = (model.transform(part).numpy() for part in (train, documents(data.test)))
    return Result(seconds, model.get_topic_word_dist().numpy(), *mixtures)
