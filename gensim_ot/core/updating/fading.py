"""Exponential forgetting: lets a fit's documents so far count for less than those that follow."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, membership
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import TopicCounts
from gensim_ot.core.inference.typicality import Profiles

_LEAST_DECAY = 1e-4  # the smallest factor of one update, so that nothing underflows


def faded(fit: Fit, sample: Block, half_lives: float) -> Fit:
    """Scale down what a fit has learned, before an update that lasts some half-lives.

    `sample` is of the update's documents. All topics' shares of the tokens fade alike. But a
    topic's words fade only as fast as it gets new documents, or a few strays would rewrite an idle
    topic. The counts of documents, and so idf, stay as they are.
    """
    decay = max(0.5**half_lives, _LEAST_DECAY)
    half_lives_by_topic = half_lives * _activity(fit, sample)
    decay_by_topic = np.maximum(0.5**half_lives_by_topic, _LEAST_DECAY)

    fit = replace(
        fit,
        solver=replace(fit.solver, mass=decay_by_topic * fit.solver.mass),
        tokens=decay * fit.tokens,
        removed=decay * fit.removed,
    )
    if fit.counts is not None:
        fit = replace(fit, counts=_faded_counts(fit.counts, decay_by_topic))
    if fit.embedding_head is not None:
        fit = replace(fit, embedding_head=_faded_head(fit.embedding_head, decay_by_topic, decay))
    if fit.typicality is not None:
        typicality = fit.typicality.changed(lambda rows: _faded_profiles(rows, decay_by_topic))
        fit = replace(fit, typicality=typicality)
    return fit


def _activity(fit: Fit, sample: Block) -> Floats:
    """Return each topic's documents in the sample, as a share of its usual number, up to one."""
    num_topics = len(fit.tokens)
    if fit.typicality is None or fit.documents is None:
        return np.ones(num_topics)
    topics, ranks = fit.typicality.by_words(sample.within(len(fit.vocabulary)))
    # An ordinary document has a rank of a half on average, and a stray has one near zero.
    arriving = membership(topics, num_topics) @ (2 * ranks)
    usual = fit.documents / fit.documents.sum() * np.count_nonzero(sample.sizes)
    return np.minimum(arriving / np.maximum(usual, 1e-9), 1)


def _faded_counts(counts: TopicCounts, decay_by_topic: Floats) -> TopicCounts:
    """Fade each topic's counts. A word's total fades as the topics that have it do, on average."""
    totals_before = np.ravel(counts.counts.sum(axis=0))
    totals_after = decay_by_topic @ counts.counts
    decay_by_word = totals_after / np.maximum(totals_before, 1e-30)
    decay_by_word = np.maximum(decay_by_word, decay_by_topic.min())  # for a word in no topic

    scaled = counts.renumbered(np.diag(decay_by_topic))
    return replace(scaled, word_totals=decay_by_word * counts.word_totals)


def _faded_head(head: EmbeddingHead, decay_by_topic: Floats, decay: float) -> EmbeddingHead:
    """Let the prototypes stand for fewer documents, and the regression be less sure."""
    sizes = decay_by_topic[head.prototypes.groups] * head.prototypes.sizes
    precision = np.float32(decay) * head.regression.precision
    return replace(
        head,
        prototypes=replace(head.prototypes, sizes=sizes),
        regression=replace(head.regression, precision=precision),
    )


def _faded_profiles(profiles: Profiles, decay_by_topic: Floats) -> Profiles:
    """Fade the sums that typicality ranks documents by."""
    # The row of a dropped topic has the number -1, and so does not fade.
    decay_by_row = np.append(decay_by_topic, 1)[profiles.topics]
    sums = sparse.diags(decay_by_row.astype(np.float32)) @ profiles.sums
    return replace(profiles, sums=sums, documents=decay_by_row * profiles.documents)
