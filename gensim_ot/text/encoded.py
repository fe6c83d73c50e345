"""Texts as a model reads them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.passages import Passages
from gensim_ot.analysis.spans import Spans
from gensim_ot.core.arrays import Floats
from gensim_ot.text.cutting import cut
from gensim_ot.text.preprocessor import Preprocessor


class Origin(NamedTuple):
    """What some texts were encoded with."""

    word_ids: Mapping[str, int]
    encoder: Mapping[str, Any] | None
    unit: str
    vectors: bytes | None  # what tells one model's word vectors from another's

    def suits(self, present: Origin) -> bool:
        """Say whether the numbers still mean the same. An update only adds words."""
        if self[1:] != present[1:]:
            return False
        word_ids = self.word_ids
        return word_ids is present.word_ids or word_ids.items() <= present.word_ids.items()


class Encoded(NamedTuple):
    """Texts, and their passages' words and embeddings. Every call takes it in place of texts."""

    texts: list[str]
    spans: Spans
    corpus: Any  # a bag of words per passage
    embeddings: Floats | None
    origin: Origin | None = None

    @property
    def passages(self) -> list[str]:
        """The texts' passages. One that is not cut is its own."""
        return self.spans.pieces(self.texts)

    @property
    def by_text(self) -> Any:
        """The corpus, so that the model answers for whole texts."""
        return Passages(self.corpus, self.spans) if self.spans.are_cut else self.corpus

    @classmethod
    def joined(
        cls, parts: Sequence[Encoded], order: Sequence[int], bags_of: Callable[[list[str]], Any]
    ) -> Encoded:
        """Take texts from several parts, and count their words again, as the dictionary now is."""
        all_texts = [text for part in parts for text in part.texts]
        all_spans = reduce(Spans.followed_by, (part.spans for part in parts))
        texts = [all_texts[text] for text in order]
        spans, passages = all_spans.take(order)
        corpus = bags_of(spans.pieces(texts))
        embeddings = [part.embeddings for part in parts if part.embeddings is not None]
        return cls(texts, spans, corpus, np.vstack(embeddings)[passages] if embeddings else None)


def spans_of(texts: Sequence[str], unit: str, preprocessor: Preprocessor) -> Spans:
    """Cut texts. A full stop ends no sentence where the language's tokenizer keeps it."""
    exceptions = preprocessor.nlp.Defaults.tokenizer_exceptions or ()
    abbreviations = {word.lower() for word in exceptions if word.endswith(".")}
    return Spans.of(cut(text, unit, abbreviations) for text in texts)
