"""Every model, behind one way of calling it, so that the contract is tested once."""

import io
import itertools
from collections.abc import Sized

import numba
import numpy as np
from gensim.models.callbacks import Metric

import gensim_ot
from gensim_ot.core.kernels import lanes


class Kind:
    def __init__(self, cls):
        self.cls, self.name = cls, cls.__name__

    def extras(self, corpus, labels=None):
        """The arguments that this model needs beside a corpus."""
        return {}

    def __call__(self, corpus=None, *args, like=None, labels=None, **options):
        """Fit; `like` is a plain list of the documents, where `corpus` is not one."""
        options.setdefault("random_state", 0)
        return self.cls(corpus, *args, **self.extras(like or corpus, labels), **options)

    def update(self, model, corpus, labels=None, **options):
        model.update(corpus, **self.extras(corpus, labels), **options)


class Supervised(Kind):
    def extras(self, corpus, labels=None):
        """Label the documents in turn, as `Planted` deals out its four themes."""
        if labels is not None:
            return {"labels": labels}
        if not isinstance(corpus, Sized):
            return {}
        turns = itertools.cycle(range(4))
        return {"labels": [next(turns) if len(bow) else None for bow in corpus]}


KINDS = [
    Kind(gensim_ot.OTLdaModel),
    Kind(gensim_ot.StcModel),
    Supervised(gensim_ot.MedStcModel),
    Kind(gensim_ot.EntropicLdaModel),
]


def assert_sound(model, corpus):
    topics, shares = model.get_topics(), model.transform(corpus)
    assert topics.min() > 0
    assert shares.min() >= 0
    np.testing.assert_allclose(topics.sum(axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-4)
    assert np.isfinite([*model.history, *model.alpha, model.bound(corpus)]).all()
    assert np.isfinite(model.inference(corpus, collect_sstats=True)[1]).all()


def reloaded(model, **options):
    model.save(file := io.BytesIO(), **options)
    return gensim_ot.load(io.BytesIO(file.getvalue()))


class Interrupt(Metric):
    logger = title = None

    def get_value(self, **_):
        raise KeyboardInterrupt


def by_lanes(function, values):
    """Apply a function of lanes in compiled code."""

    def apply(values):
        for at in range(0, len(values), lanes.LANES):
            lanes.store(values, at, function(lanes.load(values, at)))
        return values

    return numba.njit(apply)(values.copy())
