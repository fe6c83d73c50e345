"""Tells a non-answer by its embedding: it is close to a known one, and far from known answers.

Encoders differ in how far apart they put unrelated texts. So each limit is a ratio of distances.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gensim_ot.core.arrays import Floats, Mask
from gensim_ot.models.pretrained.encoder import Encoder
from gensim_ot.text.non_answers import examples

_LONGEST = 50  # characters of a passage that is looked at
_FEWEST_TRANSLATED = 0.75  # the share of the translations that a multilingual encoder matches
# The distance to the nearest non-answer is at most these shares of two others:
_OF_UNRELATED = 1 / 6  # that between unrelated texts
_OF_NEAREST_ANSWER = 2 / 3


class _Landmarks(NamedTuple):
    """Where one encoder puts the examples."""

    non_answers: Floats
    answers: Floats
    unrelated_distance: float

    def are_non_answers(self, embeddings: Floats) -> Mask:
        to_non_answer = _nearest_distance(embeddings, self.non_answers)
        to_answer = _nearest_distance(embeddings, self.answers)
        is_close = to_non_answer < _OF_UNRELATED * self.unrelated_distance
        return is_close & (to_non_answer < _OF_NEAREST_ANSWER * to_answer)


_landmarks_by_encoder: WeakKeyDictionary[Encoder, _Landmarks | None] = WeakKeyDictionary()


def declining_passages(passages: Sequence[str], embeddings: Floats, encoder: Encoder) -> Mask:
    """Say of each passage whether it declines. None does, unless the encoder is multilingual."""
    declines = np.zeros(len(passages), bool)
    short = [row for row, passage in enumerate(passages) if 0 < len(passage.strip()) <= _LONGEST]
    if not short:
        return declines
    if encoder not in _landmarks_by_encoder:
        _landmarks_by_encoder[encoder] = _find_landmarks(encoder)
    landmarks = _landmarks_by_encoder[encoder]
    if landmarks is not None:
        declines[short] = landmarks.are_non_answers(embeddings[short])
    return declines


def _nearest_distance(embeddings: Floats, others: Floats) -> Floats:
    return 1 - (embeddings @ others.T).max(axis=1)


def _find_landmarks(encoder: Encoder) -> _Landmarks | None:
    """Embed the examples, unless the encoder lacks them, or knows only one language.

    Such an encoder goes by spelling in the other languages, and would take answers for non-answers.
    """
    translations = encoder.if_known(list(chain.from_iterable(examples.TRANSLATIONS)))
    if translations is None:
        return None
    num_meanings = len(examples.TRANSLATIONS)
    by_meaning = translations.reshape(num_meanings, -1, translations.shape[1])
    originals = by_meaning[:, 0]
    distances = 1 - by_meaning[:, 1:] @ originals.T  # meanings by languages by English meanings
    is_matched = distances.argmin(axis=2) == np.arange(num_meanings)[:, None]
    if is_matched.mean() < _FEWEST_TRANSLATED:
        return None

    english = encoder.if_known(examples.ENGLISH_NON_ANSWERS)
    others = encoder.if_known(examples.OTHER_NON_ANSWERS)
    answers = encoder.if_known(examples.ANSWERS)
    if english is None or others is None or answers is None:
        return None
    # An encoder puts all the words that it does not know close together. An example among those
    # would draw in real answers.
    is_understood = _nearest_distance(others, english) < _nearest_distance(others, answers)
    return _Landmarks(
        non_answers=np.vstack([english, others[is_understood]]),
        answers=answers,
        unrelated_distance=float(np.median(distances)),  # most of the pairs differ in meaning
    )
