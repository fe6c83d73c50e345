"""Migrates a model of format 2 to format 3, and drops what it held of single documents."""

from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus import blanks
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.inference.prototypes import Prototypes
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.stc.max_margin import MeanCodes
from gensim_ot.storage.values import State

_SENTENCE_DIMENSIONS = 64  # at most so many of a word's first coordinates come from embeddings
_LEAST_BACKGROUND = 1e-6  # as a share of a word's tokens
_LEAST_SPREAD = 0.01  # of the cosines that typicality is measured against


def migrate_model(state: State) -> State:
    """Return a model's state in format 3."""
    attributes = dict(state["attributes"])
    if attributes.get("new_topics") == "replace":  # format 2's default, and so seldom a choice
        attributes["new_topics"] = None
    fit = None if state["fit"] is None else _fit(state["fit"])
    return state | {"format": 3, "attributes": attributes, "fit": fit}


def _fit(fit: State) -> State:
    """Migrate each part. Format 2 calls the mixture "language", and the embedding head "guide"."""
    early_documents = fit["early_documents"] or {}
    no_suggestions = (None,) * len(fit["lineage"]["names"])
    return fit | {
        "solver": _solver(fit["solver"], fit["guide"]),
        "mixture": _mixture(fit["language"]) if fit["language"] else None,
        "guide": _embedding_head(fit["guide"]) if fit["guide"] else None,
        "typicality": _typicality(fit) if fit["typicality"] else None,
        "first_documents": early_documents.get("at_start", fit["num_documents"]),
        "lineage": fit["lineage"] | {"suggested": no_suggestions},
        "coder": None,
        "unedited": None,
        "recent": None,
    }


def _solver(solver: State, embedding_head: State | None) -> State:
    solver = solver | solver.get("weighting", {}) | {"mixed": False}
    if "kept_codes" in solver:  # MedSTC's, one to a document
        mean_codes = MeanCodes.of(solver["kept_codes"], solver["kept_labels"])
        return solver | {"kept": vars(mean_codes)}

    word_embedding = solver.get("geometry", {}).get("embedding")
    if embedding_head is None or word_embedding is None:
        return solver
    # A word's first coordinates are the mean embedding of its documents, however few those are.
    is_rare = solver["frequencies"]["by_word"] < FEWEST_DOCUMENTS
    dimensions = min(_SENTENCE_DIMENSIONS, embedding_head["projection"]["axes"].shape[1])
    word_embedding = _zeroed(word_embedding, is_rare, dimensions)
    return solver | {"geometry": solver["geometry"] | {"embedding": word_embedding}}


def _zeroed(table: Any, rows: Any, num_columns: int) -> Any:
    """Return a table, which may be quantised, with zeros in the first columns of some rows."""
    if isinstance(table, dict):
        codes = table["codes"].copy()
        codes[rows, :num_columns] = np.abs(table["levels"]).argmin()
        return table | {"codes": codes}
    table = table.copy()
    table[rows, :num_columns] = 0
    return table


def _mixture(mixture: State) -> State:
    """Spell out the background. In format 2 the topics supply half of all tokens, it the rest."""
    tokens = mixture["tokens"] / 2
    word_totals = mixture["word_totals"]
    unexplained = word_totals - tokens @ mixture["topics"]
    background = np.maximum(unexplained, _LEAST_BACKGROUND * word_totals)
    return mixture | {"tokens": tokens, "background": background}


def _embedding_head(head: State) -> State:
    """Mark the prototypes as ones that may be single documents, which saving then drops."""
    marked = {"has_singles": True}
    return head | {
        "prototypes": head["prototypes"] | marked,
        "classes": head["classes"] | marked if head["classes"] else None,
        "blanks": np.empty((0, blanks.FINGERPRINT_SIZE), np.float32),
    }


def _typicality(fit: State) -> State:
    return {
        "frequencies": fit["solver"]["frequencies"],
        "unit": fit["typicality"]["unit"],
        "words": _word_profiles(fit),
        "embeddings": _embedding_profiles(fit),
    }


def _word_profiles(fit: State) -> State:
    """Give each profile the counts of documents by word that its vector stands for."""
    typicality = fit["typicality"]
    frequencies = fit["solver"]["frequencies"]
    topics = typicality["topics"]  # by profile
    idf = DocumentFrequencies(**frequencies).idf

    vectors = typicality["vectors"]
    arrays = (vectors["data"], vectors["indices"], vectors["indptr"])
    counts = sparse.csr_matrix(arrays, shape=(len(topics), len(idf)), copy=True)
    counts.check_format(full_check=True)  # SciPy's own loops check no bounds
    counts.data = (counts.data / idf[counts.indices]) ** 3  # a vector has cube roots, times idf

    # The vectors have no scale. Each gets the entries of its share of the training documents.
    documents_by_topic = fit["tokens"] / fit["tokens"].sum() * frequencies["documents"]
    documents = documents_by_topic[topics] / np.bincount(topics)[topics]
    entries = documents * frequencies["by_word"].sum() / frequencies["documents"]
    totals = np.maximum(np.ravel(counts.sum(axis=1)), 1e-30)
    counts = sparse.diags(entries / totals) @ counts
    return _profiles(vars(counts.astype(np.float32)), topics, documents, typicality["by_words"])


def _embedding_profiles(fit: State) -> State | None:
    """Make a profile of each prototype that is a mean of several documents, if there are any."""
    cosines = fit["typicality"]["by_embeddings"]
    if not len(cosines):
        return None
    saved = fit["guide"]["prototypes"]
    prototypes = Prototypes(
        means=saved["means"],
        sizes=saved["sizes"],
        groups=saved["groups"],
        metric=saved["metric"],
        has_small=True,
    ).without_small()
    if not len(prototypes.means):
        return None
    sums = prototypes.means * prototypes.sizes[:, None].astype(np.float32)
    return _profiles(sums, prototypes.groups, prototypes.sizes, cosines)


def _profiles(sums: Any, topics: Ints, documents: Floats, cosines: Floats) -> State:
    """Hold all profiles to one standard: the cosines of all training documents."""
    mean = cosines.mean()
    spread = max(cosines.std(), _LEAST_SPREAD)
    return {
        "sums": sums,
        "topics": topics,
        "documents": documents,
        "means": np.full(len(topics), mean),
        "spreads": np.full(len(topics), spread),
        "quantiles": (cosines - mean) / spread,
    }
