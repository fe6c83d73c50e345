"""Migrates a model of format 3 to format 4."""

import numpy as np

from gensim_ot.core.labels.classifier import FEWEST_CALIBRATING
from gensim_ot.storage.values import State


def migrate_model(state: State) -> State:
    """Return a model's state in format 4."""
    return state | {
        "format": 4,
        "learned": _learned(state["fit"]) if state["fit"] else None,
        "options": _options(state["options"]),
    }


def _learned(fit: State) -> State:
    """Take the names and the label classifier, which is called "coder", out of the fit."""
    lineage = fit["lineage"]
    return {
        "fit": _fit(fit),
        "names": {
            "given": _names_by_topic(lineage["names"]),
            "suggested": _names_by_topic(lineage["suggested"]),
        },
        "origins": lineage["origins"],
        "classifier": _label_classifier(fit["coder"]) if fit["coder"] else None,
        "recent": None,  # format 3 has only the last few hundred documents' words
        "refit_advised": False,
    }


def _fit(fit: State) -> State:
    return fit | {
        "solver": _solver(fit["solver"]),
        "unedited": _topic_mapping(fit["unedited"]) if fit["unedited"] else None,
        "has_themes": True,
        "pretrained": None,  # so it goes on reading documents by their counts alone
    }


def _names_by_topic(names: tuple[str | None, ...]) -> dict[int, str]:
    return {topic: name for topic, name in enumerate(names) if name}


def _options(options: State) -> State:
    """Move the spellings of any word vectors into their record. Format 3 lacks their centre."""
    pretrained = options.get("pretrained")
    if not pretrained:
        return options
    ids = pretrained["ids"]
    vectors = pretrained["vectors"]
    vocabulary = options["vocabulary"]
    words: tuple[str, ...] = ()
    if vocabulary and vocabulary["words"]:
        spellings = dict(zip(vocabulary["ids"].tolist(), vocabulary["words"], strict=True))
        words = tuple(spellings.get(word_id, str(word_id)) for word_id in ids.tolist())
    word_vectors = {
        "words": {"ids": ids, "words": words},
        "vectors": vectors,
        "centre": np.zeros(vectors.shape[1]),
    }
    return options | {"pretrained": word_vectors, "vocabulary": None}


def _solver(solver: State) -> State:
    """Keep exact OTLDA in double precision, and its costs only if no embedding gives them."""
    if solver["kind"] != "exact_otlda":
        return solver
    geometry = solver["geometry"] | {"is_double": True}
    embedding = geometry["embedding"]
    places_every_word = embedding is not None and embedding.any(axis=1).all()
    if places_every_word:
        geometry["cost_matrix"] = None
    return solver | {"geometry": geometry}


def _label_classifier(classifier: State) -> State:
    """Keep the digests of the labelled texts, which last until the model is saved again."""
    count = len(classifier["labelled"]["keys"])
    by_embeddings = classifier["by_embeddings"]
    return classifier | {
        "scheme": {"classes": classifier["codes"], "is_multilabel": False},
        "by_words": classifier["by_words"] | {"offsets": None},
        "by_embeddings": by_embeddings and by_embeddings | {"offsets": None},
        "labelled": classifier["labelled"] | {"count": count, "is_only_copy": True},
        "is_calibrated": count >= FEWEST_CALIBRATING,
    }


def _topic_mapping(mapping: State) -> State:
    """List no splits, so that every document keeps the main topic that it had."""
    return mapping | {
        "solver": _solver(mapping["solver"]) if mapping["solver"] else None,
        "splits": mapping["heirs"][:0],
        "earlier": None,
    }
