"""Checks the arguments of a `TextModel`, and makes of them what its fit needs."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from gensim_ot.core.checks import one_of
from gensim_ot.core.messages import counted, warn
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.otlda import OTLdaModel
from gensim_ot.models.pretrained.vector_sources import VectorSource
from gensim_ot.models.topic_model import TopicModel
from gensim_ot.text.cutting import UNITS
from gensim_ot.text.encoded import Encoded
from gensim_ot.text.languages import guess_language, language_name, pipeline_for
from gensim_ot.text.non_answers.rule import NonAnswerRule
from gensim_ot.text.preprocessing.options import as_texts
from gensim_ot.text.preprocessor import Preprocessor

logger = logging.getLogger(__name__)

_FEW_TEXTS = 50  # with fewer, topics are largely down to chance


def check_model_class(model_class: Any) -> None:
    """Refuse anything but one of our topic models' classes."""
    if not (isinstance(model_class, type) and issubclass(model_class, TopicModel)):
        raise TypeError("model_class must be one of gensim-ot's classes, such as StcModel.")


def listed_texts(texts: Any) -> list[str]:
    """Return raw texts, or those of an `Encoded`, as a list of strings."""
    return texts.texts if isinstance(texts, Encoded) else list(as_texts(texts))


def checked_unit(unit: str, model_class: type[TopicModel]) -> str:
    """Return the unit that a class of model learns from."""
    unit = one_of("unit", unit, UNITS)
    if not issubclass(model_class, MedStcModel):
        return unit
    if unit not in ("auto", "text"):
        raise ValueError(f"A label is a whole text's, so MedStcModel has no unit {unit!r}.")
    return "text"


def opened_vectors(word_vectors: Any, model_class: type[TopicModel]) -> VectorSource | None:
    """Open any word vectors, if the class of model can use them."""
    if word_vectors is None:
        return None
    if not issubclass(model_class, OTLdaModel):
        raise ValueError(
            f"{model_class.__name__} cannot use word_vectors. Leave them out, or use the default "
            "model."
        )
    return VectorSource.open(word_vectors)


def new_preprocessor(
    texts: list[str],
    language: Any,
    stop_words: Iterable[str],
    options: Mapping[str, Any] | None,
    rule: NonAnswerRule,
) -> Preprocessor:
    """Return an unfitted preprocessor for a language, or for the one that the texts seem in."""
    if language is None:
        non_answers = set(rule.by_words(texts, preprocessor=None))
        answers = [text for position, text in enumerate(texts) if position not in non_answers]
        language = guess_language(answers)
    arguments = {"extra_stop_words": stop_words, **(options or {})}
    try:
        preprocessor = Preprocessor(pipeline_for(language), **arguments)
    except ImportError as error:  # spaCy's Japanese, Korean and Thai need a segmenter
        raise ImportError(f"{error} Or give language='mixed', which needs no package.") from error
    logger.info("Counting words (language: %s)", language_name(preprocessor.nlp.lang or ""))
    return preprocessor


def has_only_non_answers(encoded: Encoded) -> bool:
    """Say whether some texts were set aside, and all the others are blank."""
    return bool(encoded.non_answers) and not any(map(str.strip, encoded.passages_to_read))


def check_some_answer(encoded: Encoded) -> None:
    """Refuse to fit texts that all decline to answer."""
    if has_only_non_answers(encoded):
        raise ValueError(
            'Every text is empty or only declines to answer, as "n/a" does. Check the texts, or '
            "pass keep_non_answers=True."
        )


def check_enough_texts(encoded: Encoded, has_encoder: bool, num_topics: int | str) -> None:
    """Refuse more topics than there are usable texts, and warn if those are few."""
    if has_encoder:  # which can place a passage that has no word of the dictionary
        num_usable = sum(1 for passage in encoded.passages_to_read if passage)
    else:
        num_usable = int(np.count_nonzero(encoded.corpus.counts.getnnz(axis=1)))
    usable = counted(num_usable, "usable passage" if encoded.spans.are_cut else "usable text")
    if isinstance(num_topics, int) and num_topics > num_usable:
        raise ValueError(f"{usable} cannot have {num_topics} topics. Lower num_topics.")
    if num_usable < _FEW_TEXTS:
        warn(f"With {usable}, the topics are largely down to chance.")


def respelled_seed_topics(seed_topics: Any, preprocessor: Preprocessor) -> Any:
    """Spell seed words as the dictionary does.

    Whatever is amiss is passed on as it is, for the model to refuse or warn of.
    """
    if not isinstance(seed_topics, (list, tuple)):
        return seed_topics
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [_respelled(words, preprocessor) for words in seed_topics]


def label_arguments(model: TopicModel, y: Any) -> dict[str, Any]:
    """Return the arguments by which a model's ``update`` takes `y`. Only MedSTC has any."""
    if not isinstance(model, MedStcModel):
        return {}
    return {"labels": list(y) if isinstance(y, Iterator) else y}


def _respelled(words: Any, preprocessor: Preprocessor) -> Any:
    if not isinstance(words, (list, tuple)):
        return words
    respelled = []
    for word, terms in zip(words, preprocessor.transform(words).texts, strict=True):
        respelled += terms or [word]
    return respelled
