"""Texts as a model reads them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.explore.passages import Passages
from gensim_ot.support.arrays import Floats
from gensim_ot.support.spans import Spans
from gensim_ot.text.passages import cut
from gensim_ot.text.preprocessor import Preprocessor


class Encoded(NamedTuple):
    """Texts, and their passages' words and embeddings. Every call takes it in place of texts."""

    texts: list[str]
    spans: Spans
    corpus: Any  # a bag of words per passage
    embeddings: Floats | None

    @property
    def passages(self) -> list[str]:
        """The texts' passages. One that is not cut is its own."""
        return self.spans.pieces(self.texts)

    @property
    def by_text(self) -> Any:
        """The corpus, so that the model answers for whole texts."""
        return Passages(self.corpus, self.spans) if self.spans.are_cut else self.corpus

    def followed_by(self, later: Encoded, preprocessor: Preprocessor) -> Encoded:
        """Append texts, and count the words of all again, since the dictionary may have grown."""
        texts, spans = self.texts + later.texts, self.spans.followed_by(later.spans)
        parts = [own.embeddings for own in (self, later) if own.embeddings is not None]
        corpus = preprocessor.transform(spans.pieces(texts)).corpus
        return Encoded(texts, spans, corpus, np.vstack(parts) if len(parts) == 2 else None)


def spans_of(texts: Sequence[str], unit: str, preprocessor: Preprocessor) -> Spans:
    """Cut texts. A full stop ends no sentence where the language's tokenizer keeps it."""
    exceptions = preprocessor.nlp.Defaults.tokenizer_exceptions or ()
    abbreviations = {word.lower() for word in exceptions if word.endswith(".")}
    return Spans.of(cut(text, unit, abbreviations) for text in texts)
