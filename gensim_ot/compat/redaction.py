"""Keeps filtered words, and traces of single documents, out of a saved model."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.compat.seed_words import SeedWords
from gensim_ot.compat.vocabulary import ids_by_word, relocated
from gensim_ot.compat.word_vectors import followed_vectors
from gensim_ot.corpus.columns import Columns
from gensim_ot.geometry.near_far import Quantised
from gensim_ot.inference.coder import Coder, private_codes
from gensim_ot.inference.edited import Unedited
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.inference.teacher import Teacher
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.otlda.exact import ExactTransportSolver
from gensim_ot.solvers.otlda.fast import FastTransportSolver
from gensim_ot.storage.model_state import Parts
from gensim_ot.support.alerts import counted, warn
from gensim_ot.support.arrays import Mask

_REMOVED = "<removed>"
_AS_WORD = "(?<![a-z]){}[a-z]{{0,3}}(?![a-z])"


def redacted(parts: Parts) -> Parts:
    """Take out each such word's spelling, and its vectors, by which it could be looked up."""
    options, fit, id2word = parts.options, parts.fit, parts.attributes["id2word"]
    if (vocabulary := getattr(options, "vocabulary", None)) is not None:
        present = relocated(vocabulary, id2word).present
        options = replace(options, vocabulary=_without_words(vocabulary, present))
    if (given := getattr(options, "pretrained", None)) is not None:
        given = (fit and fit.pretrained) or followed_vectors(given, id2word, None)
        options = replace(options, pretrained=given.select(given.words.present))
        if fit is not None and fit.pretrained is not None:
            fit = replace(fit, pretrained=options.pretrained)  # which a file then holds once
    if fit is not None:
        lost = {word for word, i in zip(fit.columns.words, fit.columns.ids, strict=False) if i < 0}
        # The exact method's answers rest on every word's place. One that is learned names no word.
        keeps_places = given is None and isinstance(fit.solver, ExactTransportSolver)
        placed = fit.columns.present | keeps_places
        before = _without_traces(fit.unedited, placed)
        fit = replace(fit, teacher=_without_singles(fit.teacher), unedited=before)
        fit = replace(fit, recent=fit.recent and fit.recent.redacted())
        fit = replace(fit, coder=fit.coder and fit.coder.redacted())
        fit = _without_lost_words(without_lost_names(fit, lost), placed)
        if given is not None and lost and isinstance(solver := fit.solver, FastTransportSolver):
            geometry = solver.geometry.without(~fit.columns.present)
            fit = replace(fit, solver=replace(solver, geometry=geometry))
    seeds = seeds_in(parts.seed_words, id2word)
    return parts._replace(options=options, fit=fit, seed_words=seeds)


def warn_of_what_is_left_out(coder: Coder, are_labels_ignored: bool) -> None:
    """Say what a file will lack of the user's labels."""
    count = len(coder.labelled.keys)
    if count and coder.labelled.is_only_copy and not are_labels_ignored:
        warn(
            f"The saved model has the classifier, but not your {counted(count, 'label')}, by which "
            "texts could be guessed. Keep those with your texts: code_table lists them. To save "
            'without this warning, pass ignore=["labels"].'
        )
    is_lost = private_codes(coder.sizes) & coder.by_words.regression.weights.any(axis=0)
    if is_lost.any():
        codes = ", ".join(repr(coder.codes[code]) for code in np.flatnonzero(is_lost)[:5])
        warn(
            f"The saved model cannot give {counted(int(is_lost.sum()), 'code')} with under "
            f"{FEWEST_DOCUMENTS} texts, since it would hold those texts' words: {codes}"
            + (", ..." if is_lost.sum() > 5 else ".")
        )


def seeds_in(seeds: SeedWords, id2word: Any) -> SeedWords:
    """Keep the seed words that the dictionary has. Any other may be a name."""
    if not any(seeds):
        return seeds
    known = {} if id2word is None else ids_by_word(id2word)

    def is_known(word: str | int) -> bool:
        return not isinstance(word, str) or word in known or word.lower() in known

    return [{word: weight for word, weight in own.items() if is_known(word)} for own in seeds]


def _without_traces(before: Unedited | None, present: Mask) -> Unedited | None:
    """Treat what read documents before any edits as the fit itself is treated."""
    if before is None:
        return None
    solver = before.solver
    if solver is not None and not present.all():
        solver = _unplaced(solver, present)
    earlier = _without_traces(before.earlier, present)
    return replace(before, solver=solver, teacher=_without_singles(before.teacher), earlier=earlier)


def _without_singles(teacher: Teacher | None) -> Teacher | None:
    if teacher is None:
        return None
    classes = teacher.classes and teacher.classes.without_singles()
    return replace(teacher, prototypes=teacher.prototypes.without_singles(), classes=classes)


def without_lost_names(fit: Fit, lost: set[str]) -> Fit:
    """Drop a suggested name that may spell a lost word. Its top words stand in."""
    if not lost:
        return fit
    spellings = {word.replace("_", " ") for word in lost}

    def is_lost(name: str) -> bool:
        """Look for one with any short ending, or anywhere in a script without spaces."""
        name = name.lower().replace("-", " ")
        found = (word for word in spellings if word in name)
        return any(re.search(_AS_WORD.format(re.escape(word)), name) for word in found)

    names = enumerate(fit.lineage.suggested)
    gone = dict.fromkeys(topic for topic, name in names if name and is_lost(name))
    return replace(fit, lineage=fit.lineage.suggesting(gone))


def _without_lost_words(fit: Fit, placed: Mask) -> Fit:
    if (present := fit.columns.present).all():
        return fit
    columns = _without_words(fit.columns, present)
    return replace(fit, columns=columns, solver=_unplaced(fit.solver, placed))


def _without_words(columns: Columns, present: Mask) -> Columns:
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
