"""Migrates a model of format 2 to format 3, without the documents that it held."""

from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus import blanks
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS, Prototypes
from gensim_ot.core.stc.max_margin import MeanCodes

State = dict[str, Any]
_SENTENCE_DIMENSIONS = 64


def migrate_model(state: State) -> State:
    """Return a model's state in format 3."""
    attributes, fit = dict(state["attributes"]), state["fit"]
    if attributes.get("new_topics") == "replace":  # the default then, so seldom a choice
        attributes["new_topics"] = None
    if fit is not None:
        fit = fit | {
            "solver": _solver(fit["solver"], fit["guide"]) | {"mixed": False},
            "mixture": fit["language"] and _mixture(fit["language"]),
            "guide": fit["guide"] and _guide(fit["guide"]),
            "typicality": fit["typicality"] and _typicality(fit),
            "first_documents": (fit["early_documents"] or {}).get("at_start", fit["num_documents"]),
            "lineage": fit["lineage"] | {"suggested": (None,) * len(fit["lineage"]["names"])},
            "coder": None,
            "unedited": None,
            "recent": None,
        }
    return state | {"format": 3, "attributes": attributes, "fit": fit}


def _solver(solver: State, guide: State | None) -> State:
    solver = solver | solver.get("weighting", {})
    if "kept_codes" in solver:
        return solver | {"kept": vars(MeanCodes.of(solver["kept_codes"], solver["kept_labels"]))}
    if guide is None or (table := solver.get("geometry", {}).get("embedding")) is None:
        return solver
    # A word's place began with the mean embedding of its documents, however few they were.
    rare = solver["frequencies"]["by_word"] < FEWEST_DOCUMENTS
    cells = rare, slice(min(_SENTENCE_DIMENSIONS, guide["projection"]["axes"].shape[1]))
    if isinstance(table, dict):
        table = table | {"codes": table["codes"].copy()}
        table["codes"][cells] = np.abs(table["levels"]).argmin()
    else:
        (table := table.copy())[cells] = 0
    return solver | {"geometry": solver["geometry"] | {"embedding": table}}


def _mixture(old: State) -> State:
    """Its topics supplied half of all tokens, and the background was what they left."""
    tokens, totals = old["tokens"] / 2, old["word_totals"]
    background = np.maximum(totals - tokens @ old["topics"], 1e-6 * totals)
    return old | {"tokens": tokens, "background": background}


def _guide(guide: State) -> State:
    return guide | {
        "prototypes": guide["prototypes"] | {"has_singles": True},
        "classes": guide["classes"] and guide["classes"] | {"has_singles": True},
        "blanks": np.empty((0, blanks.FINGERPRINT_SIZE), np.float32),
    }


def _typicality(fit: State) -> State:
    """Give each topic the counts that its vector stands for, and all of them one standard."""
    old, frequencies = fit["typicality"], fit["solver"]["frequencies"]
    vectors, topics, idf = old["vectors"], old["topics"], DocumentFrequencies(**frequencies).idf
    parts = vectors["data"], vectors["indices"], vectors["indptr"]
    sums = sparse.csr_matrix(parts, (len(topics), len(idf)), copy=True)
    sums.check_format(full_check=True)  # SciPy's own loops check no bounds
    sums.data = (sums.data / idf[sums.indices]) ** 3
    documents = fit["tokens"] / fit["tokens"].sum() * frequencies["documents"]
    documents = documents[topics] / np.bincount(topics)[topics]
    entries = documents * frequencies["by_word"].sum() / frequencies["documents"]
    sums = sparse.diags(entries / np.maximum(np.ravel(sums.sum(axis=1)), 1e-30)) @ sums
    words = _profiles(vars(sums.astype(np.float32)), topics, documents, old["by_words"])
    embeddings = None
    prototypes = fit["guide"] and _as_prototypes(fit["guide"]["prototypes"])
    if len(old["by_embeddings"]) and len((own := vars(prototypes.without_singles()))["means"]):
        sums = own["means"] * own["sizes"][:, None].astype(np.float32)
        embeddings = _profiles(sums, own["groups"], own["sizes"], old["by_embeddings"])
    return {
        "frequencies": frequencies,
        "unit": old["unit"],
        "words": words,
        "embeddings": embeddings,
    }


def _as_prototypes(old: State) -> Prototypes:
    return Prototypes(old["means"], old["sizes"], old["groups"], old["metric"], has_singles=True)


def _profiles(sums: Any, topics: Any, documents: Floats, cosines: Floats) -> State:
    mean, spread = cosines.mean(), max(cosines.std(), 0.01)
    return {
        "sums": sums,
        "topics": topics,
        "documents": documents,
        "means": np.full(len(topics), mean),
        "spreads": np.full(len(topics), spread),
        "quantiles": (cosines - mean) / spread,
    }
