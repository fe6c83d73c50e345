"""Migrates a model of format 3 to format 4."""

from typing import Any

from gensim_ot.inference.coder import FEWEST_CALIBRATING

State = dict[str, Any]


def migrate_model(state: State) -> State:
    """Return a model's state in format 4."""
    fit = state["fit"]
    if fit is not None:
        fit = fit | {
            "coder": fit["coder"] and _coder(fit["coder"]),
            "unedited": fit["unedited"] and _unedited(fit["unedited"]),
            "has_themes": True,
        }
    return state | {"format": 4, "fit": fit}


def _coder(coder: State) -> State:
    """Keep the labels' digests, which last until the model is saved again."""
    count = len(coder["labelled"]["keys"])
    labelled = coder["labelled"] | {"count": count, "is_only_copy": True}
    return coder | {"labelled": labelled, "is_calibrated": count >= FEWEST_CALIBRATING}


def _unedited(unedited: State) -> State:
    """List no splits, so that every document keeps the main topic that it had."""
    return unedited | {"splits": unedited["heirs"][:0], "earlier": None}
