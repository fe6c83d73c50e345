"""A model as the state that is saved, pickled or copied, and back."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gensim_ot.analysis.names import TopicNames
from gensim_ot.models.learned import Learned
from gensim_ot.models.redaction import redacted, warn_of_what_is_left_out
from gensim_ot.models.store import Store
from gensim_ot.storage import model_state

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel

# Attributes that the state holds in its own way, and those that it leaves out.
_PARTS = {"_store", "_options", "_seed", "_seeds", "_vector_source", "_workers"}
_NOT_SAVED = {"callbacks", "client", "random_state", "_refit_table"}

Model = TypeVar("Model", bound="TopicModel")


def saved_state(model: TopicModel, are_labels_ignored: bool) -> tuple[str, dict[str, Any]]:
    """Return the name of a model's class and its state, and warn of what that lacks."""
    learned = model._store.learned
    if learned and learned.classifier:
        warn_of_what_is_left_out(learned.classifier, are_labels_ignored)
    return model._saved_as, state_of(model)


def state_of(model: TopicModel) -> dict[str, Any]:
    """Return plain values and arrays, without anything that would give a text away."""
    if model._unread is not None:
        return model._unread
    attributes = vars(model).copy()  # in one step, since another thread may add to them
    for name in _PARTS | _NOT_SAVED:
        attributes.pop(name, None)
    parts = model_state.Parts(
        attributes=attributes,
        seed=model._seed,
        workers=model._workers,
        seed_words=model._seeds,
        options=model._options,
        learned=model._learned if model._store.learned else None,
    )
    return model_state.dump(model._saved_as, redacted(parts))


def restore(model: TopicModel, state: dict[str, Any]) -> None:
    """Fill an empty model from a state of any format."""
    if "arrays" in state or "seed" not in state:  # the short pickle that a saved file starts with
        model._store = Store()
        model._unread = state
        return
    parts = model_state.load(model._saved_as, state)
    learned = None
    if parts.learned is not None:
        learned = Learned(**parts.learned | {"names": TopicNames(**parts.learned["names"])})
    vars(model).update(parts.attributes)
    vars(model).pop("_unread", None)
    model._seed = parts.seed
    model._workers = parts.workers
    model._seeds = parts.seed_words
    model._options = parts.options
    model._store = Store(learned)
    model.callbacks = None
    model.random_state = np.random.RandomState(parts.seed)


def twin_of(model: Model, state: dict[str, Any]) -> Model:
    """Return a copy that stays in memory, and so may keep the labels."""
    twin = object.__new__(type(model))
    restore(twin, state)
    twin._vector_source = model._vector_source
    if model._store.learned and twin._store.learned:
        classifier = model._store.learned.classifier
        twin._store.learned = replace(twin._store.learned, classifier=classifier)
    return twin
