"""A model's attributes as a state of plain values and arrays, which is pickled or saved."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from gensim.utils import FakeDict

from gensim_ot.core.checks import float_type
from gensim_ot.storage import container, format1, format2, format3
from gensim_ot.storage.fields import SchemaError
from gensim_ot.storage.schema import MODELS, SETTINGS


class Parts(NamedTuple):
    """All that lasts of a model."""

    attributes: dict[str, Any]  # the public ones, and any that the user added
    seed: int
    workers: int | None
    seed_words: list[Any]
    options: Any
    learned: Any  # the fit and what goes with it, or None; it is loaded as a dict


def dump(model: str, parts: Parts) -> dict[str, Any]:
    """Return the state of a model of the named class."""
    attributes, schema = parts.attributes, MODELS[model]
    plain = {"dtype": np.dtype(attributes["dtype"]).name, "metrics": dict(attributes["metrics"])}
    return parts._asdict() | {
        "format": container.FORMAT,
        "attributes": attributes | plain,
        "options": schema.options.dump(parts.options),
        "learned": schema.learned.dump(parts.learned),
    }


def load(model: str, state: dict[str, Any]) -> Parts:
    """Return the parts of a state of any format."""
    container.check_format(state["format"], "This model")
    if state["format"] == 1:
        state = format1.migrate_model(state, model)
    if state["format"] == 2:
        state = format2.migrate_model(state)
    if state["format"] == 3:
        state = format3.migrate_model(state)
    attributes, schema = dict(state["attributes"]), MODELS[model]
    if missing := {*SETTINGS, "id2word"} - attributes.keys():
        raise SchemaError(f"its settings lack {', '.join(sorted(missing))}")
    attributes["dtype"] = float_type("dtype", attributes["dtype"])
    attributes["metrics"] = defaultdict(list, attributes["metrics"])
    options = schema.options.load(state["options"], {})
    learned = schema.learned.load(state["learned"], {})
    return Parts(attributes, state["seed"], state["workers"], state["seed_words"], options, learned)


def leave_out(state: dict[str, Any], names: Collection[str], num_terms: int) -> None:
    """Drop attributes from a state, unless the model needs them."""
    for name in set(names) - {*SETTINGS, "id2word"}:
        state["attributes"].pop(name, None)
    if "id2word" in names:
        state["attributes"]["id2word"] = FakeDict(num_terms)
        learned, options = state["learned"], state["options"]
        fit = learned["fit"] if learned else {}
        vectors = (part["pretrained"]["words"] for part in (fit, options) if part.get("pretrained"))
        for columns in fit.get("columns"), options.get("vocabulary"), *vectors:
            if columns:
                columns["words"] = ()
        if learned:
            learned["names"]["suggested"] = {}
