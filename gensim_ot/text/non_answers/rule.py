"""`NonAnswerRule`: which texts a fitted `TextModel` sets aside."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.spans import Spans
from gensim_ot.core.arrays import Floats
from gensim_ot.models.pretrained.encoder import Encoder
from gensim_ot.text.non_answers.by_meaning import declining_passages
from gensim_ot.text.non_answers.by_words import DecliningWords
from gensim_ot.text.preprocessor import Preprocessor, language_of


class NonAnswerRule(NamedTuple):
    """Whether non-answers are set aside, and the user's own. The default is that of release 0.3."""

    is_on: bool = False
    own_replies: tuple[str, ...] = ()

    @classmethod
    def of_arguments(cls, non_answers: Any, keep_non_answers: Any) -> NonAnswerRule:
        """Check the two arguments of a `TextModel`."""
        if not isinstance(keep_non_answers, (bool, np.bool_)):
            raise TypeError(f"keep_non_answers must be True or False; got {keep_non_answers!r}.")
        own_replies = _checked_replies(non_answers)
        if keep_non_answers and own_replies:
            raise ValueError(
                "non_answers lists replies to set aside, but keep_non_answers keeps them all. "
                "Leave one of the two out."
            )
        return cls(not keep_non_answers, own_replies)

    @classmethod
    def from_saved(cls, saved: list[str] | None) -> NonAnswerRule:
        """Return the rule that `saved` described. A file that has none keeps non-answers."""
        return cls() if saved is None else cls(True, _checked_replies(saved))

    def saved(self) -> list[str] | None:
        """Return the user's own replies, or None if non-answers are kept."""
        return list(self.own_replies) if self.is_on else None

    def by_words(self, texts: Sequence[str], preprocessor: Preprocessor | None) -> list[int]:
        """Return the positions of the non-answers that words tell.

        Without a preprocessor the language is not known yet, so they need not be English.
        """
        if not self.is_on:
            return []
        is_english = preprocessor is not None and language_of(preprocessor).code == "en"
        words = DecliningWords(self.own_replies, is_english)
        return [position for position, text in enumerate(texts) if words.declines(text)]

    def by_meaning(
        self, passages: Sequence[str], spans: Spans, embeddings: Floats, encoder: Encoder
    ) -> list[int]:
        """Return the positions of the texts all of whose passages decline, for the encoder."""
        if not self.is_on:
            return []
        answers = ~declining_passages(passages, embeddings, encoder)
        return np.flatnonzero(np.bincount(spans.texts, answers) == 0).tolist()


def _checked_replies(replies: Any) -> tuple[str, ...]:
    if replies is None:
        return ()
    is_list = isinstance(replies, Iterable) and not isinstance(replies, str)
    listed = tuple(replies) if is_list else ()
    if not is_list or not all(isinstance(reply, str) for reply in listed):
        raise TypeError(
            f"non_answers must be a list of replies, such as ['see above']; got {replies!r}. "
            "To keep non-answers, pass keep_non_answers=True."
        )
    return tuple(map(str, listed))
