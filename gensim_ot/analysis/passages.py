"""Combines what a model says of passages into what it says of their whole texts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.spans import Spans
from gensim_ot.core.arrays import Floats, membership

_CORRELATION = 0.3  # between the typicalities of one text's passages, as normal scores


@dataclass(frozen=True, eq=False)
class Passages:
    """A corpus of passages, whose tables, trends and report speak of their whole texts."""

    bags: Any  # a bag of words per passage
    spans: Spans


def bags_of(corpus: Any) -> Any:
    """Return the documents that a model reads: the passages, if a corpus is cut into them."""
    return corpus.bags if isinstance(corpus, Passages) else corpus


def by_text(batches: Iterable[Mixtures], spans: Spans) -> Iterator[Mixtures]:
    """Turn batches of passages into batches of whole texts, each of which keeps its passages."""
    waiting = []
    num_read = 0
    start = 0  # the first passage that is still waiting
    for batch in batches:
        waiting.append(batch)
        num_read += len(batch.shares)
        stop = num_read
        if num_read < len(spans.texts):  # the last text may go on in the next batch
            stop = int(spans.texts.searchsorted(spans.texts[num_read]))
        if stop > start:
            passages = Mixtures.stacked(waiting)
            complete = passages.select(slice(stop - start))
            yield _whole_texts(complete, spans.select(slice(start, stop)))
            waiting = [passages.select(slice(stop - start, None))]
            start = stop


def _whole_texts(passages: Mixtures, spans: Spans) -> Mixtures:
    """Average each text's passages, by their lengths. An empty one counts only if all are so."""
    has_content = np.bincount(spans.texts, passages.has_content) > 0
    lengths = np.where(has_content[spans.texts], passages.has_content * spans.lengths, 1)
    weights = lengths / np.bincount(spans.texts, lengths)[spans.texts]
    places = (spans.texts, np.arange(len(weights)))
    averaging = sparse.csr_matrix((weights.astype(np.float32), places))  # texts by passages

    typicality = None
    if passages.typicality is not None:
        typicality = _combined_typicality(passages.typicality, averaging)
    first_passages = np.flatnonzero(np.diff(spans.texts, prepend=-1))
    return Mixtures(
        shares=averaging @ passages.shares,
        counts=membership(spans.texts, spans.num_texts) @ passages.counts,
        has_content=has_content,
        hashes=np.add.reduceat(passages.hashes, first_passages),
        typicality=typicality,
        refitted=tuple(averaging @ shares for shares in passages.refitted),
        cut=(passages, spans),
        projected=None if passages.projected is None else averaging @ passages.projected,
    )


def _combined_typicality(typicality: Floats, averaging: sparse.csr_matrix) -> Floats:
    """Combine the passages' ranks by Stouffer's method. Their mean would crowd around one half."""
    means = averaging @ typicality
    squared_weights = np.ravel(averaging.power(2).sum(axis=1))
    normal_scores = averaging @ ndtri(np.clip(typicality, 0.001, 0.999))
    deviations = np.sqrt(_CORRELATION + (1 - _CORRELATION) * squared_weights)
    has_one_passage = squared_weights == 1
    return np.where(has_one_passage | (means == 0), means, ndtr(normal_scores / deviations))
