"""Every model behind one call. `effort` is its passes, sweeps, iterations or epochs."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from corpora import Corpus, Split
from gensim.models import KeyedVectors
from gensim.test.utils import common_corpus
from rivals import Fitted, Task
from scores import Result
from sklearn.exceptions import ConvergenceWarning
from timing import timed

import gensim_ot

# Models are stopped early on purpose.
warnings.simplefilter("ignore", ConvergenceWarning)
warnings.simplefilter("ignore", gensim_ot.ConvergenceWarning)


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


def fit_rival(
    rival: Callable[..., Fitted], data: Corpus, topics: int, seed: int, effort: int, **options: Any
) -> Result:
    found = rival(Task(data.train.counts, data.dictionary, topics, seed), effort, **options)
    return Result(found.seconds, found.topics, found.trained(), found.mixing(data.test.counts))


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
