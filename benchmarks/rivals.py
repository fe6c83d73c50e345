"""The peers that learn from counts of words. `effort` is their passes, sweeps or iterations."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gensim.corpora import Dictionary
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from timing import timed


class Task(NamedTuple):
    """All that a model is told."""

    counts: Any
    dictionary: Dictionary
    topics: int | None  # or it chooses
    seed: int
    embeddings: np.ndarray | None = None

    @property
    def bags(self) -> list[Any]:
        """The counts, as gensim takes them."""
        return list(map(list, Sparse2Corpus(self.counts, False)))

    @property
    def texts(self) -> list[list[str]]:
        """The counts, as lists of words."""
        words = np.array([self.dictionary[i] for i in range(len(self.dictionary))], object)
        return [words[row.indices].repeat(row.data.astype(int)).tolist() for row in self.counts]


class Fitted(NamedTuple):
    """A peer, after training."""

    seconds: float
    topics: np.ndarray
    trained: Callable[[], np.ndarray]  # the mixtures of its own documents
    mixing: Callable[[Any], np.ndarray]  # those of other counts


def gensim(task: Task, effort: int = 10, cls: type[LdaModel] = LdaModel) -> Fitted:
    bags, options = task.bags, {"passes": effort, "eval_every": None, "random_state": task.seed}
    model, seconds = timed(lambda: cls(bags, task.topics, task.dictionary, **options))

    def mixing(counts: Any) -> np.ndarray:
        return normalize(model.inference(task._replace(counts=counts).bags)[0], "l1")

    return Fitted(seconds, model.get_topics(), lambda: mixing(task.counts), mixing)


def gibbs(task: Task, effort: int = 1000, workers: int = 0) -> Fitted:
    import tomotopy

    model = tomotopy.LDAModel(k=task.topics, seed=task.seed + 1)
    for text in filter(None, task.texts):
        model.add_doc(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # its seed binds one worker only
        _, seconds = timed(lambda: model.train(effort, workers=workers))
    topics = np.zeros((model.k, len(task.dictionary)))
    columns = task.dictionary.doc2idx(list(model.used_vocabs))
    topics[:, columns] = list(map(model.get_topic_word_dist, range(model.k)))

    def with_empty(counts: Any, rows: list[Any]) -> np.ndarray:
        mixtures = np.full((counts.shape[0], model.k), 1 / model.k)
        mixtures[counts.getnnz(axis=1) > 0] = rows
        return mixtures

    def trained() -> np.ndarray:
        return with_empty(task.counts, [own.get_topic_dist() for own in model.docs])

    def mixing(counts: Any) -> np.ndarray:
        texts = filter(None, task._replace(counts=counts).texts)
        return with_empty(counts, model.infer(list(map(model.make_doc, texts)))[0])

    return Fitted(seconds, topics, trained, mixing)


def nmf(task: Task, effort: int = 100, tfidf: bool = True) -> Fitted:
    """Fit least squares to tf-idf, or the Poisson loss to counts by multiplicative steps."""
    weigh = TfidfTransformer().fit(task.counts).transform if tfidf else lambda counts: counts
    loss = {} if tfidf else {"beta_loss": "kullback-leibler", "solver": "mu"}
    model = NMF(task.topics, init="nndsvda", max_iter=effort, random_state=task.seed, **loss)
    codes, seconds = timed(lambda: model.fit_transform(weigh(task.counts)))

    def shares(codes: np.ndarray) -> np.ndarray:
        return normalize(codes * model.components_.sum(axis=1) + 1e-9, "l1")

    topics = normalize(model.components_, "l1")
    return Fitted(
        seconds, topics, lambda: shares(codes), lambda new: shares(model.transform(weigh(new)))
    )
