"""The documents that show each topic best: typical of it, short, and unlike each other."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.model_tables import with_texts
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats

QUOTABLE_CHARACTERS, _QUOTABLE_WORDS = 300, 30
_TRUSTED_WORDS = 10
_SAME = 0.6  # the share of their words that two documents have in common


class _Candidate(NamedTuple):
    rating: float
    position: int
    share: float
    words: frozenset[int]
    text: str | None
    offsets: dict[str, int]  # of a passage

    def repeats(self, other: "_Candidate") -> bool:
        """Say whether the two have much the same words or, if they have none, the same text."""
        if not (every := self.words | other.words):
            return self.text == other.text and (self.text is not None or self.share == other.share)
        return len(self.words & other.words) > _SAME * len(every)


def representative_table(
    batches: Iterable[Mixtures], names: Sequence[str], topn: int, texts: Any
) -> Table:
    """Keep each topic's best documents, or passages, while the corpus goes by."""
    best: list[list[_Candidate]] = [[] for _ in names]
    first = 0
    for documents, whole in with_texts(batches, texts):
        batch, spans, own = documents.passages(whole)
        ratings, words = _ratings(batch, own), batch.counts
        for topic, kept in enumerate(best):
            column = ratings[:, topic]
            contenders = np.flatnonzero(column > (kept[-1].rating if len(kept) == topn else 0))
            for d in contenders[np.argsort(-column[contenders], kind="stable")].tolist():
                if len(kept) == topn and column[d] <= kept[-1].rating:
                    break
                held = frozenset(words.indices[words.indptr[d] : words.indptr[d + 1]].tolist())
                position, start, stop = (int(column[d]) for column in spans)
                offsets = {"start": start, "stop": stop} if documents.cut else {}
                found = float(batch.shares[d, topic]), held, own[d] if own else None, offsets
                _offer(kept, _Candidate(float(column[d]), first + position, *found), topn)
        first += len(documents.shares)
    return Table(
        {"topic": topic, "name": names[topic], "document": c.position, "share": c.share}
        | c.offsets
        | ({} if c.text is None else {"quote": quote(c.text), "text": c.text})
        for topic, kept in enumerate(best)
        for c in kept
    )


def quote(text: str) -> str:
    """Put a text on one line, and cut a long one short at a word."""
    line = " ".join(text.split())
    if len(line) <= QUOTABLE_CHARACTERS:
        return line
    start = line[: QUOTABLE_CHARACTERS - 1]
    return (start.rpartition(" ")[0] if " " in start[-30:] else start) + "…"


def _ratings(batch: Mixtures, texts: list[str] | None) -> Floats:
    """Discount a topic's share for a document that is untypical, very short, or long."""
    sizes = np.maximum(batch.counts.getnnz(axis=1), 1)
    lengths = sizes / _QUOTABLE_WORDS
    if texts is not None:
        lengths = np.array(list(map(len, texts))) / QUOTABLE_CHARACTERS
    weights = batch.has_content * np.sqrt(np.minimum(sizes / _TRUSTED_WORDS, 1))
    weights /= np.square(np.maximum(lengths, 1))
    if batch.typicality is not None:
        weights *= 0.1 + batch.typicality
    is_main = batch.shares == batch.shares.max(axis=1, keepdims=True)
    # Another topic's document is shown only if a topic has too few of its own, and is part of it.
    is_part = batch.shares > 1 / batch.shares.shape[1]
    return np.square(batch.shares) * np.where(is_main, 1, 1e-6 * is_part) * weights[:, None]


def _offer(kept: list[_Candidate], new: _Candidate, topn: int) -> None:
    if not any(other.rating >= new.rating and other.repeats(new) for other in kept):
        kept[:] = [other for other in kept if not other.repeats(new)] + [new]
        kept.sort(key=lambda candidate: -candidate.rating)
        del kept[topn:]
