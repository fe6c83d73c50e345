"""Keeps filtered words, and traces of single documents, out of a saved model."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.analysis.names import TopicNames
from gensim_ot.core.arrays import Mask
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.inference.edited import TopicMapping
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.core.labels.classifier import LabelClassifier, private_codes
from gensim_ot.core.messages import counted, warn
from gensim_ot.core.otlda.exact_otlda import ExactTransportSolver
from gensim_ot.core.otlda.fast import FastTransportSolver
from gensim_ot.core.otlda.near_far import Quantised
from gensim_ot.core.solver import Solver
from gensim_ot.models.dictionaries import ids_by_word, relocated
from gensim_ot.models.pretrained.dictionary_vectors import followed_vectors
from gensim_ot.models.seed_words import SeedWords
from gensim_ot.storage.model_state import Parts

_REMOVED = "<removed>"
_AS_WORD = "(?<![a-z]){}[a-z]{{0,3}}(?![a-z])"


def redacted(parts: Parts) -> Parts:
    """Take out each such word's spelling, and its vectors, by which it could be looked up."""
    options, learned, id2word = parts.options, parts.learned, parts.attributes["id2word"]
    fit = learned and learned.fit
    if (vocabulary := getattr(options, "vocabulary", None)) is not None:
        present = relocated(vocabulary, id2word).present
        options = replace(options, vocabulary=_without_words(vocabulary, present))
    if (given := getattr(options, "pretrained", None)) is not None:
        given = (fit and fit.pretrained) or followed_vectors(given, id2word, None)
        options = replace(options, pretrained=given.select(given.words.present))
        if fit is not None and fit.pretrained is not None:
            fit = replace(fit, pretrained=options.pretrained)  # which a file then holds once
    if fit is not None:
        lost = {
            word for word, i in zip(fit.vocabulary.words, fit.vocabulary.ids, strict=False) if i < 0
        }
        # The exact method's answers rest on every word's place. One that is learned names no word.
        keeps_places = given is None and isinstance(fit.solver, ExactTransportSolver)
        placed = fit.vocabulary.present | keeps_places
        before = _without_traces(fit.before_edits, placed)
        fit = replace(fit, embedding_head=_without_singles(fit.embedding_head), before_edits=before)
        fit = _without_lost_words(fit, placed)
        if given is not None and lost and isinstance(solver := fit.solver, FastTransportSolver):
            geometry = solver.geometry.without(~fit.vocabulary.present)
            fit = replace(fit, solver=replace(solver, geometry=geometry))
        learned = replace(
            learned,
            fit=fit,
            names=without_lost_names(learned.names, lost),
            classifier=learned.classifier and learned.classifier.redacted(),
            recent=learned.recent and learned.recent.redacted(),
        )
    seeds = seeds_in(parts.seed_words, id2word)
    return parts._replace(options=options, learned=learned, seed_words=seeds)


def warn_of_what_is_left_out(classifier: LabelClassifier, are_labels_ignored: bool) -> None:
    """Say what a file will lack of the user's labels."""
    count = len(classifier.labelled.keys)
    if count and classifier.labelled.is_only_copy and not are_labels_ignored:
        warn(
            f"The saved model has the classifier, but not your {counted(count, 'label')}, by which "
            "texts could be guessed. Keep those with your texts: code_table lists them. To save "
            'without this warning, pass ignore=["labels"].'
        )
    is_lost = private_codes(classifier.sizes) & classifier.by_words.regression.weights.any(axis=0)
    if is_lost.any():
        codes = ", ".join(repr(classifier.codes[code]) for code in np.flatnonzero(is_lost)[:5])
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


def _without_traces(before: TopicMapping | None, present: Mask) -> TopicMapping | None:
    """Treat what read documents before any edits as the fit itself is treated."""
    if before is None:
        return None
    solver = before.solver
    if solver is not None and not present.all():
        solver = _unplaced(solver, present)
    earlier = _without_traces(before.earlier, present)
    return replace(
        before,
        solver=solver,
        embedding_head=_without_singles(before.embedding_head),
        earlier=earlier,
    )


def _without_singles(embedding_head: EmbeddingHead | None) -> EmbeddingHead | None:
    if embedding_head is None:
        return None
    classes = embedding_head.classes and embedding_head.classes.without_singles()
    return replace(
        embedding_head, prototypes=embedding_head.prototypes.without_singles(), classes=classes
    )


def without_lost_names(names: TopicNames, lost: set[str]) -> TopicNames:
    """Drop a suggested name that may spell a lost word. Its top words stand in."""
    if not lost:
        return names
    spellings = {word.replace("_", " ") for word in lost}

    def is_lost(name: str) -> bool:
        """Look for one with any short ending, or anywhere in a script without spaces."""
        name = name.lower().replace("-", " ")
        found = (word for word in spellings if word in name)
        return any(re.search(_AS_WORD.format(re.escape(word)), name) for word in found)

    gone = [topic for topic, name in names.suggested.items() if is_lost(name)]
    return names.suggesting(dict.fromkeys(gone))


def _without_lost_words(fit: Fit, placed: Mask) -> Fit:
    if (present := fit.vocabulary.present).all():
        return fit
    columns = _without_words(fit.vocabulary, present)
    return replace(fit, vocabulary=columns, solver=_unplaced(fit.solver, placed))


def _without_words(columns: VocabularyIndex, present: Mask) -> VocabularyIndex:
    pairs = zip(columns.words, present.tolist(), strict=False)
    return VocabularyIndex(
        columns.ids, tuple(word if is_kept else _REMOVED for word, is_kept in pairs)
    )


def _unplaced(solver: Any, present: Mask) -> Solver:
    geometry = getattr(solver, "geometry", None)
    if geometry is None or geometry.embedding is None:
        return solver
    embedding = geometry.embedding[:] * present[:, None]
    if isinstance(geometry.embedding, Quantised):
        embedding = Quantised.of(embedding)
    return replace(solver, geometry=replace(geometry, embedding=embedding))
