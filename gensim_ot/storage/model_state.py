"""Turns a model's parts into the state that is saved or pickled, and a state into those parts."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from gensim.utils import FakeDict

from gensim_ot.core.checks import float_type
from gensim_ot.storage import container, format1, format2, format3
from gensim_ot.storage.fields import SchemaError
from gensim_ot.storage.schema import MODELS, REQUIRED_ATTRIBUTES
from gensim_ot.storage.values import State


class ModelParts(NamedTuple):
    """All that is saved of a model."""

    attributes: dict[str, Any]  # the public ones, and any that the user added
    seed: int
    workers: int | None
    seed_words: list[Any]
    options: Any  # the arguments that only its class takes
    learned: Any  # the fit and what goes with it, or None; `load` gives it as a dict


def dump(class_name: str, parts: ModelParts) -> State:
    """Return the state of a model of the named class."""
    schema = MODELS[class_name]
    attributes = dict(parts.attributes)
    attributes["dtype"] = np.dtype(attributes["dtype"]).name
    attributes["metrics"] = dict(attributes["metrics"])
    return {
        "attributes": attributes,
        "seed": parts.seed,
        "workers": parts.workers,
        "seed_words": parts.seed_words,
        "options": schema.options.dump(parts.options),
        "learned": schema.learned.dump(parts.learned),
        "format": container.FORMAT,
    }


def load(class_name: str, state: State) -> ModelParts:
    """Check a state of any format, and return the parts of its model."""
    schema = MODELS[class_name]
    state = _migrated(class_name, state)
    attributes = dict(state["attributes"])
    missing = REQUIRED_ATTRIBUTES - attributes.keys()
    if missing:
        raise SchemaError(f"its settings lack {', '.join(sorted(missing))}")
    attributes["dtype"] = float_type("dtype", attributes["dtype"])
    attributes["metrics"] = defaultdict(list, attributes["metrics"])
    return ModelParts(
        attributes=attributes,
        seed=state["seed"],
        workers=state["workers"],
        seed_words=state["seed_words"],
        options=schema.options.load(state["options"], sizes={}),
        learned=schema.learned.load(state["learned"], sizes={}),
    )


def leave_out(state: State, names: Collection[str], num_terms: int) -> None:
    """Drop the named attributes from a state, unless the model needs them.

    ``"id2word"`` is replaced by a vocabulary that has `num_terms` ids and no words.
    """
    for name in set(names) - REQUIRED_ATTRIBUTES:
        state["attributes"].pop(name, None)
    if "id2word" in names:
        state["attributes"]["id2word"] = FakeDict(num_terms)
        _drop_spellings(state)


def _migrated(class_name: str, state: State) -> State:
    """Bring a state up to the present format, one format at a time."""
    container.check_format(state["format"], "This model")
    if state["format"] == 1:
        state = format1.migrate_model(state, class_name)
    if state["format"] == 2:
        state = format2.migrate_model(state)
    if state["format"] == 3:
        state = format3.migrate_model(state)
    return state


def _drop_spellings(state: State) -> None:
    """Drop the dictionary's words from the other places in which a state spells them."""
    options = state["options"]
    if options.get("vocabulary"):
        options["vocabulary"]["words"] = ()
    if options.get("pretrained"):
        options["pretrained"]["words"]["words"] = ()

    learned = state["learned"]
    if learned is None:
        return
    fit = learned["fit"]
    fit["columns"]["words"] = ()
    if fit["pretrained"]:
        fit["pretrained"]["words"]["words"] = ()
    learned["names"]["suggested"] = {}
