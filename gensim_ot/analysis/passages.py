"""From what a model says of passages to what it says of their texts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from gensim_ot.analysis.spans import Spans
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.core.arrays import Floats

_CORRELATION = 0.3  # between the typicalities of one text's passages, as normal scores


@dataclass(frozen=True, eq=False)
class Passages:
    """A corpus of passages, whose tables, trends and report speak of their texts."""

    bags: Any
    spans: Spans


def bags_of(corpus: Any) -> Any:
    """Return the documents that a model reads."""
    return corpus.bags if isinstance(corpus, Passages) else corpus


def by_text(batches: Iterable[Mixtures], spans: Spans) -> Iterator[Mixtures]:
    """Yield batches of whole texts, each with its passages."""
    waiting, first, read = [], 0, 0
    for batch in batches:
        waiting.append(batch)
        read += len(batch.shares)
        # The last text may go on in the next batch.
        end = read if read == len(spans.texts) else int(spans.texts.searchsorted(spans.texts[read]))
        if end > first:
            passages = Mixtures.stacked(waiting)
            yield _texts(passages.select(slice(end - first)), spans.select(slice(first, end)))
            waiting, first = [passages.select(slice(end - first, None))], end


def _texts(passages: Mixtures, spans: Spans) -> Mixtures:
    """Weigh the passages by their length. One without content counts only if all are so."""
    cells, sizes = (spans.texts, np.arange(len(spans.texts))), spans.stops - spans.starts
    has_content = np.bincount(spans.texts, passages.has_content) > 0
    lengths = np.where(has_content[spans.texts], passages.has_content * sizes, 1)
    weights = (lengths / np.bincount(spans.texts, lengths)[spans.texts]).astype(np.float32)
    means = sparse.csr_matrix((weights, cells))
    counts = sparse.csr_matrix((np.ones_like(weights), cells)) @ passages.counts
    typicality = None if passages.typicality is None else _typicality(passages.typicality, means)
    shares, *refitted = (means @ own for own in (passages.shares, *passages.refitted))
    points = None if passages.points is None else means @ passages.points
    hashes = np.add.reduceat(passages.hashes, np.flatnonzero(np.diff(spans.texts, prepend=-1)))
    cut = passages, spans
    return Mixtures(shares, counts, has_content, hashes, typicality, tuple(refitted), cut, points)


def _typicality(ranks: Floats, means: sparse.csr_matrix) -> Floats:
    """Combine the ranks by Stouffer's method. Their plain mean would crowd around one half."""
    plain, squares = means @ ranks, np.ravel(means.power(2).sum(axis=1))
    scores = means @ ndtri(np.clip(ranks, 0.001, 0.999))
    combined = ndtr(scores / np.sqrt(_CORRELATION + (1 - _CORRELATION) * squares))
    return np.where((squares == 1) | (plain == 0), plain, combined)
