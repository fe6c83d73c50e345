"""Takes out of a model whatever a saved file must not hold.

That is of two kinds:

- **Lost words**, which the user has filtered out of the dictionary since training. One may be a
  name. Its spelling goes, and so does any vector or place by which it could be looked up.
- **Traces of single documents:** a prototype that is one document's embedding, the labels, and
  sums over a few recent documents.

`redacted` visits each part of a model once. `docs/reference/storage.md` lists what a file holds.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.analysis.names import TopicNames
from gensim_ot.core.arrays import Floats, Mask
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.inference.edited import TopicMapping
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.messages import counted, warn
from gensim_ot.core.otlda.exact_otlda import ExactTransportSolver
from gensim_ot.core.otlda.fast import FastTransportSolver
from gensim_ot.core.otlda.near_far import Quantised
from gensim_ot.core.otlda.transport import OtldaOptions
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.solver import Solver
from gensim_ot.models.dictionaries import ids_by_word, relocated
from gensim_ot.models.learned import Learned
from gensim_ot.models.pretrained.dictionary_vectors import followed_vectors
from gensim_ot.models.seed_words import SeedWords
from gensim_ot.storage.model_state import ModelParts

_REMOVED = "<removed>"  # is saved in place of a lost word's spelling
_MOST_LISTED = 5  # labels that a warning names


def redacted(parts: ModelParts) -> ModelParts:
    """Return a model's parts without lost words, and without traces of single documents."""
    id2word = parts.attributes["id2word"]
    options = parts.options
    learned = parts.learned
    word_vectors = None
    if isinstance(options, OtldaOptions):
        word_vectors = _remaining_vectors(options, learned, id2word)
        options = _redacted_options(options, word_vectors, id2word)
    if learned is not None:
        learned = _redacted_learned(learned, word_vectors)
    seed_words = known_seeds(parts.seed_words, id2word)
    return parts._replace(options=options, learned=learned, seed_words=seed_words)


def _remaining_vectors(
    options: OtldaOptions, learned: Learned | None, id2word: Any
) -> WordVectors | None:
    """Return any pretrained vectors, for the words that the dictionary still has."""
    if learned is not None and learned.fit.pretrained is not None:
        word_vectors = learned.fit.pretrained  # these have followed the dictionary already
    elif options.pretrained is not None:
        word_vectors = followed_vectors(options.pretrained, id2word, source=None)
    else:
        return None
    return word_vectors.select(word_vectors.words.present)


def _redacted_options(
    options: OtldaOptions, word_vectors: WordVectors | None, id2word: Any
) -> OtldaOptions:
    vocabulary = options.vocabulary  # the words of the user's cost matrix
    if vocabulary is not None:
        is_lost = ~relocated(vocabulary, id2word).present
        vocabulary = _without_spellings(vocabulary, is_lost)
    pretrained = None if options.pretrained is None else word_vectors
    return replace(options, vocabulary=vocabulary, pretrained=pretrained)


def _redacted_learned(learned: Learned, word_vectors: WordVectors | None) -> Learned:
    vocabulary = learned.fit.vocabulary
    words_and_ids = zip(vocabulary.words, vocabulary.ids.tolist(), strict=False)
    lost_words = {word for word, word_id in words_and_ids if word_id < 0}
    return replace(
        learned,
        fit=_redacted_fit(learned.fit, word_vectors),
        names=without_lost_names(learned.names, lost_words),
        classifier=None if learned.classifier is None else learned.classifier.redacted(),
        recent=None if learned.recent is None else learned.recent.redacted(),
    )


def _redacted_fit(fit: Fit, word_vectors: WordVectors | None) -> Fit:
    is_lost = ~fit.vocabulary.present
    is_pretrained = word_vectors is not None
    return replace(
        fit,
        vocabulary=_without_spellings(fit.vocabulary, is_lost),
        solver=_without_places(fit.solver, is_lost, is_pretrained),
        embedding_head=_without_single_documents(fit.embedding_head),
        before_edits=_redacted_mapping(fit.before_edits, is_lost, is_pretrained),
        # The options hold the very same vectors, so a file has them only once.
        pretrained=None if fit.pretrained is None else word_vectors,
    )


def _redacted_mapping(
    mapping: TopicMapping | None, is_lost: Mask, is_pretrained: bool
) -> TopicMapping | None:
    """Treat what read documents before any edits as the fit itself is treated."""
    if mapping is None:
        return None
    solver = mapping.solver
    return replace(
        mapping,
        solver=None if solver is None else _without_places(solver, is_lost, is_pretrained),
        embedding_head=_without_single_documents(mapping.embedding_head),
        earlier=_redacted_mapping(mapping.earlier, is_lost, is_pretrained),
    )


def _without_spellings(vocabulary: VocabularyIndex, is_lost: Mask) -> VocabularyIndex:
    if not is_lost.any():
        return vocabulary
    pairs = zip(vocabulary.words, is_lost.tolist(), strict=False)  # there may be no spellings
    words = tuple(_REMOVED if lost else word for word, lost in pairs)
    return replace(vocabulary, words=words)


def _without_places(solver: Solver, is_lost: Mask, is_pretrained: bool) -> Solver:
    """Make an OTLDA solver forget where the lost words lie. The other solvers place no words.

    A place that came from pretrained vectors could be looked up in them, and so could a word's
    list of neighbours. A place that was learned from the corpus names no word. The exact method
    keeps such places, since its answers rest on all of them.
    """
    if not is_lost.any():
        return solver
    if isinstance(solver, FastTransportSolver):
        near_far = solver.geometry.without(is_lost) if is_pretrained else solver.geometry
        near_far = replace(near_far, embedding=_with_zero_rows(near_far.embedding, is_lost))
        return replace(solver, geometry=near_far)
    if isinstance(solver, ExactTransportSolver) and is_pretrained:
        dense = solver.geometry
        if dense.embedding is not None:
            dense = replace(dense, embedding=_with_zero_rows(dense.embedding, is_lost))
        return replace(solver, geometry=dense)
    return solver


def _with_zero_rows(table: Floats | Quantised, rows: Mask) -> Any:
    """Return a table of the same kind, with zeros in some rows."""
    values = table[:] * ~rows[:, None]
    return Quantised.of(values) if isinstance(table, Quantised) else values


def _without_single_documents(head: EmbeddingHead | None) -> EmbeddingHead | None:
    if head is None:
        return None
    return replace(
        head,
        prototypes=head.prototypes.without_small(),
        classes=None if head.classes is None else head.classes.without_small(),
    )


def without_lost_names(names: TopicNames, lost: set[str]) -> TopicNames:
    """Drop each suggested name that may spell a lost word. Top words then name that topic."""
    if not lost:
        return names
    lost_words = {word.replace("_", " ") for word in lost}
    dropped = [topic for topic, name in names.suggested.items() if _spells_any(name, lost_words)]
    return names.suggesting(dict.fromkeys(dropped))


def _spells_any(name: str, words: set[str]) -> bool:
    """Look for the words with any short ending, or anywhere in a script without spaces."""
    name = name.lower().replace("-", " ")
    return any(
        re.search(rf"(?<![a-z]){re.escape(word)}[a-z]{{0,3}}(?![a-z])", name)
        for word in words
        if word in name
    )


def known_seeds(seeds: SeedWords, id2word: Any) -> SeedWords:
    """Keep the seed words that the dictionary has. Any other may be a name."""
    if not any(seeds):
        return seeds
    ids = ids_by_word(id2word)

    def is_known(word: str | int) -> bool:
        return not isinstance(word, str) or word in ids or word.lower() in ids

    return [
        {word: weight for word, weight in topic_seeds.items() if is_known(word)}
        for topic_seeds in seeds
    ]


def warn_of_what_is_left_out(classifier: LabelClassifier, are_labels_ignored: bool) -> None:
    """Tell the user what a file will lack of their labels."""
    num_labels = len(classifier.labelled.keys)
    if num_labels and classifier.labelled.is_only_copy and not are_labels_ignored:
        warn(
            f"The saved model has the classifier, but not your {counted(num_labels, 'label')}, by "
            "which texts could be guessed. Keep those with your texts: code_table lists them. To "
            'save without this warning, pass ignore=["labels"].'
        )

    has_weights = classifier.by_words.regression.weights.any(axis=0)
    too_small = np.flatnonzero(classifier.is_private & has_weights)
    if len(too_small):
        listed = ", ".join(repr(classifier.classes[label]) for label in too_small[:_MOST_LISTED])
        ending = ", ..." if len(too_small) > _MOST_LISTED else "."
        warn(
            f"The saved model cannot give {counted(len(too_small), 'code')} with under "
            f"{FEWEST_DOCUMENTS} texts, since it would hold those texts' words: {listed}{ending}"
        )
