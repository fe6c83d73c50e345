"""`Encoded`: texts as a model reads them, with their passages, bags of words and embeddings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.passages import Passages
from gensim_ot.analysis.spans import Spans
from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.models.pretrained.encoder import Encoder
from gensim_ot.text.cutting import cut
from gensim_ot.text.non_answers.rule import NonAnswerRule
from gensim_ot.text.preprocessor import Preprocessor, language_of


class Origin(NamedTuple):
    """What some texts were encoded with."""

    word_ids: Mapping[str, int]
    encoder: Mapping[str, Any] | None  # the encoder's record
    unit: str
    vectors: bytes | None  # what tells one model's word vectors from another's
    non_answer_rule: NonAnswerRule = NonAnswerRule()

    def suits(self, present: Origin) -> bool:
        """Say whether the texts' numbers mean the same to a model that has the `present` origin.

        They do after an update, which only adds words.
        """
        if self.encoder != present.encoder or self.unit != present.unit:
            return False
        if self.vectors != present.vectors or self.non_answer_rule != present.non_answer_rule:
            return False
        word_ids = self.word_ids
        return word_ids is present.word_ids or word_ids.items() <= present.word_ids.items()


class Encoded(NamedTuple):
    """Texts, with their passages' words and embeddings. Every call takes it in place of texts.

    Attributes
    ----------
    texts : list of str
        The raw texts.
    spans : Spans
        Where each passage is. A text that is not cut is one passage.
    corpus : gensim corpus
        A bag of words per passage. It remembers the model's answers, which later calls reuse.
    embeddings : array or None
        A row per passage, if the model has an encoder.
    origin : Origin or None
        What made them, so that a model can refuse the work of another.
    non_answers : sequence of int
        The positions of the texts that only decline to answer. Their passages have no words, and
        zeros for embeddings.
    """

    texts: list[str]
    spans: Spans
    corpus: Any
    embeddings: Floats | None
    origin: Origin | None = None
    non_answers: Sequence[int] = ()

    @property
    def is_non_answer(self) -> Mask:
        """By text: whether it is one of the `non_answers`."""
        return np.isin(np.arange(len(self.texts)), self.non_answers)

    @property
    def has_answer(self) -> Mask:
        """By text: whether it is neither blank nor a non-answer."""
        has_text = np.array([bool(text.strip()) for text in self.texts], bool)
        return has_text & ~self.is_non_answer

    @property
    def passages(self) -> list[str]:
        """The passages of all the texts."""
        return self.spans.pieces(self.texts)

    @property
    def passages_to_read(self) -> list[str]:
        """The `passages`, with those of non-answers blank."""
        is_blank = self.is_non_answer[self.spans.texts].tolist()
        pairs = zip(self.passages, is_blank, strict=True)
        return ["" if blank else passage for passage, blank in pairs]

    @property
    def by_text(self) -> Any:
        """The corpus, in a form for which the model answers about whole texts."""
        return Passages(self.corpus, self.spans) if self.spans.are_cut else self.corpus


def unread(texts: list[str], unit: str, preprocessor: Preprocessor, rule: NonAnswerRule) -> Encoded:
    """Cut texts, and find the non-answers by their words. Nothing is counted or embedded yet."""
    abbreviations = language_of(preprocessor).abbreviations
    spans = Spans.of(cut(text, unit, abbreviations) for text in texts)
    non_answers = rule.by_words(texts, preprocessor)
    return Encoded(texts, spans, corpus=None, embeddings=None, non_answers=non_answers)


def with_embeddings(
    encoded: Encoded, embeddings: Floats, encoder: Encoder, rule: NonAnswerRule
) -> Encoded:
    """Add the embeddings of the `passages_to_read`, and the further non-answers that they show."""
    further = rule.by_meaning(encoded.passages_to_read, encoded.spans, embeddings, encoder)
    embeddings[np.isin(encoded.spans.texts, further)] = 0
    non_answers = sorted([*encoded.non_answers, *further])
    return encoded._replace(embeddings=embeddings, non_answers=non_answers)


def source_texts(spans: Spans) -> Ints | None:
    """Return the number of each passage's text, or None if no text is cut."""
    return spans.texts if spans.are_cut else None
