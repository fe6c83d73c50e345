"""Lets a fit's documents so far count for less than those that follow."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, membership
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import TopicCounts
from gensim_ot.core.inference.typicality import Profiles

_LEAST_WEIGHT = 1e-4  # at which nothing underflows


def faded(fit: Fit, sample: Block, half_lives: float) -> Fit:
    """Let some half-lives pass, which an update with this sample of documents brings.

    The topics' shares fade alike. A topic's words fade only as fast as it gets new documents: an
    idle one would otherwise be rewritten by a few strays, under its old name. The counts of
    documents, and so idf, stay as they are.
    """
    by_topic = np.maximum(0.5 ** (half_lives * _pace(fit, sample)), _LEAST_WEIGHT)
    weight = max(0.5**half_lives, _LEAST_WEIGHT)
    return replace(
        fit,
        solver=replace(fit.solver, mass=by_topic * fit.solver.mass),
        tokens=weight * fit.tokens,
        removed=weight * fit.removed,
        counts=fit.counts and _counts(fit.counts, by_topic),
        embedding_head=fit.embedding_head and _faded_head(fit.embedding_head, by_topic, weight),
        typicality=fit.typicality and fit.typicality.changed(lambda r: _profiles(r, by_topic)),
    )


def _pace(fit: Fit, sample: Block) -> Floats:
    """Return each topic's documents in the sample as a share of its usual number, up to one."""
    if fit.typicality is None or fit.documents is None:
        return np.ones(len(fit.tokens))
    topics, ranks = fit.typicality.by_words(sample.within(len(fit.vocabulary)))
    # An ordinary document has a rank of a half on average, and a stray has one near zero.
    arriving = membership(topics, len(fit.tokens)) @ (2 * ranks)
    usual = fit.documents / fit.documents.sum() * np.count_nonzero(sample.sizes)
    return np.minimum(arriving / np.maximum(usual, 1e-9), 1)


def _counts(counts: TopicCounts, by_topic: Floats) -> TopicCounts:
    before = np.ravel(counts.counts.sum(axis=0))
    by_word = (by_topic @ counts.counts) / np.maximum(before, 1e-30)
    word_totals = np.maximum(by_word, by_topic.min()) * counts.word_totals
    return replace(counts.renumbered(np.diag(by_topic)), word_totals=word_totals)


def _faded_head(embedding_head: EmbeddingHead, by_topic: Floats, weight: float) -> EmbeddingHead:
    prototypes, regression = embedding_head.prototypes, embedding_head.regression
    return replace(
        embedding_head,
        prototypes=replace(prototypes, sizes=by_topic[prototypes.groups] * prototypes.sizes),
        regression=replace(regression, precision=np.float32(weight) * regression.precision),
    )


def _profiles(rows: Profiles, by_topic: Floats) -> Profiles:
    by_row = np.append(by_topic, 1)[rows.topics]  # a dropped topic's row stays
    sums = sparse.diags(by_row.astype(np.float32)) @ rows.sums
    return replace(rows, sums=sums, documents=by_row * rows.documents)
