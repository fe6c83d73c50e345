"""Keeps filtered words, and traces of single documents, out of a saved model."""

from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.compat.id_changes import relocated
from gensim_ot.corpus.columns import Columns
from gensim_ot.geometry.pretrained import Pretrained
from gensim_ot.geometry.quantised import Quantised
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.guide.guide import Guide
from gensim_ot.storage.model_state import Parts
from gensim_ot.support.arrays import Mask
from gensim_ot.training.fit import Fit

_REMOVED = "<removed>"


def redacted(parts: Parts) -> Parts:
    """Take out each such word's spelling, and its vectors, by which it could be looked up."""
    options, fit, lost = parts.options, parts.fit, set[str]()
    if (vocabulary := getattr(options, "vocabulary", None)) is not None:
        present = relocated(vocabulary, parts.attributes["id2word"]).present
        options = replace(options, vocabulary=_unspelled(vocabulary, present))
        if (given := options.pretrained) is not None:
            kept = ~np.isin(given.ids, vocabulary.ids[~present])
            options = replace(options, pretrained=Pretrained(given.ids[kept], given.vectors[kept]))
    if fit is not None:
        lost = {word for word, i in zip(fit.columns.words, fit.columns.ids, strict=False) if i < 0}
        before = fit.unedited and replace(fit.unedited, guide=_without_singles(fit.unedited.guide))
        fit = replace(fit, guide=_without_singles(fit.guide), unedited=before)
        fit = _without_lost_words(replace(fit, recent=fit.recent and fit.recent.shared()))
    seeds = [{w: x for w, x in words.items() if w not in lost} for words in parts.seed_words]
    return parts._replace(options=options, fit=fit, seed_words=seeds)


def _without_singles(guide: Guide | None) -> Guide | None:
    if guide is None:
        return None
    classes = guide.classes and guide.classes.without_singles()
    return replace(guide, prototypes=guide.prototypes.without_singles(), classes=classes)


def _without_lost_words(fit: Fit) -> Fit:
    if (present := fit.columns.present).all():
        return fit
    if (before := fit.unedited) and before.solver:
        fit = replace(fit, unedited=replace(before, solver=_unplaced(before.solver, present)))
    columns = _unspelled(fit.columns, present)
    return replace(fit, columns=columns, solver=_unplaced(fit.solver, present))


def _unspelled(columns: Columns, present: Mask) -> Columns:
    pairs = zip(columns.words, present.tolist(), strict=False)
    return Columns(columns.ids, tuple(word if is_kept else _REMOVED for word, is_kept in pairs))


def _unplaced(solver: Any, present: Mask) -> Solver:
    geometry = getattr(solver, "geometry", None)
    if geometry is None or geometry.embedding is None:
        return solver
    embedding = geometry.embedding[:] * present[:, None]
    if isinstance(geometry.embedding, Quantised):
        embedding = Quantised.of(embedding)
    return replace(solver, geometry=replace(geometry, embedding=embedding))
