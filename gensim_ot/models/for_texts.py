"""What the layers above need of a model beyond its public calls."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gensim_ot.analysis.report import shaky_warning
from gensim_ot.core.corpus.block import RareWords
from gensim_ot.models.label_merging import knowing_texts
from gensim_ot.models.pretrained.dictionary_vectors import pool_rare_words
from gensim_ot.models.redaction import known_seeds
from gensim_ot.models.seed_words import SeedWords

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel


def suggest_names(model: TopicModel, names: Mapping[int, str]) -> None:
    """Set what some topics are called until the user names them."""
    with model._store.changing():
        learned = model._learned
        model._store.learned = replace(learned, names=learned.names.suggesting(names))


def remember_labels(model: TopicModel, texts: list[str], labels: Any) -> None:
    """Know labelled documents by their texts too, which outlast a change of the dictionary."""
    with model._store.changing():
        learned = model._learned
        if labels is not None and learned.classifier:
            classifier = knowing_texts(learned.classifier, texts, labels)
            model._store.learned = replace(learned, classifier=classifier)


def forget_labels(model: TopicModel) -> None:
    """Keep the classifier, and forget which documents were labelled, as saving does."""
    with model._store.changing():
        learned = model._learned
        if learned.classifier:
            classifier = learned.classifier.without_labels()
            model._store.learned = replace(learned, classifier=classifier)


def known_seed_words(model: TopicModel) -> SeedWords:
    """Return each topic's seed words, as far as the dictionary has them."""
    return known_seeds(model._seeds, model.id2word)


def reads_rare_words(model: TopicModel) -> bool:
    """Say whether a model reads through word vectors, and can look up more of them."""
    return model._vector_source is not None and not model._options.exact


def pooled_rare_words(model: Any, words: list[list[str]]) -> list[RareWords | None]:
    """Average the vectors of each text's words, which are too rare for the dictionary."""
    return pool_rare_words(words, model._vector_source, model._pretrained)


def unused_remedies(model: TopicModel) -> list[str]:
    """Return what helps against shaky topics, as far as the model can use it and does not."""
    learned = model.snapshot().learned
    remedies = []
    if hasattr(model, "word_vectors") and vectors_fingerprint(model) is None:
        remedies.append(shaky_warning.WORD_VECTORS)
    if learned.fit.embedding_head is None:
        remedies.append(shaky_warning.ENCODER)
    if learned.classifier is None:
        remedies.append(shaky_warning.LABELS)
    return remedies


def vectors_fingerprint(model: TopicModel) -> bytes | None:
    """Tell one model's word vectors from another's, by their centre."""
    pretrained = getattr(model._options, "pretrained", None)
    return None if pretrained is None else pretrained.centre.tobytes()
