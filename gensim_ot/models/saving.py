"""Takes a model apart into the state that is saved, pickled or copied, and puts it together again.

These functions are the bodies of `TopicModel`'s methods for that, so they use its private parts.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gensim_ot.analysis.names import TopicNames
from gensim_ot.models.learned import Learned
from gensim_ot.models.redaction import redacted, warn_of_what_is_left_out
from gensim_ot.models.store import Store
from gensim_ot.storage import model_state
from gensim_ot.storage.values import State

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel

Model = TypeVar("Model", bound="TopicModel")

# Every attribute is saved as it is, except those that have keys of their own in the state,
_SAVED_APART = {"_store", "_options", "_seed", "_seeds", "_workers"}
# and those that are left out.
_NOT_SAVED = {"callbacks", "client", "random_state", "_refit_table", "_vector_source"}


def saved_state(model: TopicModel, are_labels_ignored: bool) -> tuple[str, State]:
    """Return the name of a model's class and its state, and warn of any labels that this lacks."""
    learned = model._store.learned
    if learned and learned.classifier:
        warn_of_what_is_left_out(learned.classifier, are_labels_ignored)
    return model._saved_as, state_of(model)


def state_of(model: TopicModel) -> State:
    """Return a model as plain values and arrays, without anything that would give a text away."""
    if model._unread is not None:
        return model._unread
    attributes = vars(model).copy()  # in one step, since another thread may add to them
    for name in _SAVED_APART | _NOT_SAVED:
        attributes.pop(name, None)
    parts = model_state.ModelParts(
        attributes=attributes,
        seed=model._seed,
        workers=model._workers,
        seed_words=model._seeds,
        options=model._options,
        learned=model._learned if model._store.learned else None,
    )
    return model_state.dump(model._saved_as, redacted(parts))


def restore(model: TopicModel, state: State) -> None:
    """Fill an empty model from a state of any format.

    A saved file starts with a pickle that holds only a part of the state: a stub or, in format 1,
    all but the arrays. That part is put aside until the rest of the file is read.
    """
    is_partial = "seed" not in state or "arrays" in state
    if is_partial:
        model._store = Store()
        model._unread = state
        return

    parts = model_state.load(model._saved_as, state)
    learned = None
    if parts.learned is not None:
        names = TopicNames(**parts.learned["names"])
        learned = Learned(**parts.learned | {"names": names})
    vars(model).update(parts.attributes)
    vars(model).pop("_unread", None)
    model._seed = parts.seed
    model._workers = parts.workers
    model._seeds = parts.seed_words
    model._options = parts.options
    model._store = Store(learned)
    model.callbacks = None
    model.random_state = np.random.RandomState(parts.seed)


def copy_of(model: Model, state: State) -> Model:
    """Return a copy of a model, from its state.

    The copy stays in memory, so it keeps the labels and the source of word vectors too.
    """
    twin = object.__new__(type(model))
    restore(twin, state)
    twin._vector_source = model._vector_source
    if model._store.learned and twin._store.learned:
        classifier = model._store.learned.classifier
        twin._store.learned = replace(twin._store.learned, classifier=classifier)
    return twin
