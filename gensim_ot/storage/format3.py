"""Migrates a model of format 3 to format 4."""

from typing import Any

import numpy as np

from gensim_ot.core.labels.classifier import FEWEST_CALIBRATING

State = dict[str, Any]


def migrate_model(state: State) -> State:
    """Return a model's state in format 4."""
    learned = state["fit"] and _learned(state["fit"])
    return state | {"format": 4, "learned": learned, "options": _options(state["options"])}


def _learned(fit: State) -> State:
    """Take the names and the classifier out of the fit."""
    lineage = fit["lineage"]
    changes = {
        "solver": _solver(fit["solver"]),
        "unedited": fit["unedited"] and _unedited(fit["unedited"]),
        "has_themes": True,
        "pretrained": None,  # it goes on reading by counts alone
    }
    return {
        "fit": fit | changes,
        "names": {
            "given": _by_topic(lineage["names"]),
            "suggested": _by_topic(lineage["suggested"]),
        },
        "origins": lineage["origins"],
        "classifier": fit["coder"] and _coder(fit["coder"]),
        "recent": None,  # it was only the last few hundred documents' words
        "refit_advised": False,
    }


def _by_topic(names: tuple[str | None, ...]) -> dict[int, str]:
    return {topic: name for topic, name in enumerate(names) if name}


def _options(options: State) -> State:
    """Keep the vectors' spellings with them. Their centre was not saved."""
    if not (pretrained := options.get("pretrained")):
        return options
    ids, vectors, vocabulary = pretrained["ids"], pretrained["vectors"], options["vocabulary"]
    words = ()
    if vocabulary and vocabulary["words"]:
        spelled = dict(zip(vocabulary["ids"].tolist(), vocabulary["words"], strict=True))
        words = tuple(spelled.get(i, str(i)) for i in ids.tolist())
    centre = np.zeros(vectors.shape[1])
    pretrained = {"words": {"ids": ids, "words": words}, "vectors": vectors, "centre": centre}
    return options | {"pretrained": pretrained, "vocabulary": None}


def _solver(solver: State) -> State:
    """Keep exact OTLDA in double precision, and its costs only if no embedding gives them."""
    if solver["kind"] != "exact_otlda":
        return solver
    geometry = solver["geometry"] | {"is_double": True}
    if geometry["embedding"] is not None and geometry["embedding"].any(axis=1).all():
        geometry["cost_matrix"] = None
    return solver | {"geometry": geometry}


def _coder(coder: State) -> State:
    """Keep the labels' digests, which last until the model is saved again."""
    count = len(coder["labelled"]["keys"])
    labelled = coder["labelled"] | {"count": count, "is_only_copy": True}
    return coder | {"labelled": labelled, "is_calibrated": count >= FEWEST_CALIBRATING}


def _unedited(unedited: State) -> State:
    """List no splits, so that every document keeps the main topic that it had."""
    solver = unedited["solver"] and _solver(unedited["solver"])
    return unedited | {"solver": solver, "splits": unedited["heirs"][:0], "earlier": None}
