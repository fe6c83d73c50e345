"""Finds the new themes in a model's updates, from one piece of evidence: words that have risen.

1. The *surplus* is what the latest documents hold beyond their words' earlier rates.
2. A document that is nearer to the surplus than to any topic goes into a cluster: a *candidate*.
3. A candidate is a new theme once it is large, is like no topic, and its leading words have risen.

`evidence` computes the surplus, `gathering` takes the second step, and this file takes the third.
"""

from __future__ import annotations

from enum import Enum, auto

import numpy as np

from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.updating.evidence import Theme, UpdateEvidence
from gensim_ot.core.updating.gathering import gather
from gensim_ot.core.updating.recent import Candidates
from gensim_ot.core.updating.surges import DOMINANT_SHARE

_MOST_CANDIDATES = 20  # that are kept for the next update, beside the themes
_SMALLEST_THEME = 0.1  # of the average topic's documents
_SIGNIFICANT = 0.01  # the geometric mean of the leading words' p-values
_SAME_AS_TOPIC = 0.5  # the cosine to a topic, at which a candidate is nothing new
_LEAST_LIFT = 15  # times as common as elsewhere; the words of a new style of writing have 6 to 12
_ALWAYS_TOGETHER = 0.9  # of the documents with either of two words of a signature, that have both
_SIGNATURE_WEIGHT = 0.75  # of the leading words' weight, above which a signature is all there is
_REPEATED = 1.5  # times the weight of one token, above which a document repeats a word


class _Outcome(Enum):
    """What becomes of a candidate."""

    THEME = auto()
    KEEP = auto()  # later documents may yet make it a theme
    DROP = auto()


def find_themes(
    evidence: UpdateEvidence, sample: Block, is_free: Mask, scale: float, rng: np.random.Generator
) -> tuple[list[Theme], Candidates]:
    """Add a sample's free documents to the candidates, and test which of those are themes.

    Each document of the sample stands for `scale` documents of the update. Return the themes, the
    largest first, and the likeliest of the other candidates.
    """
    clusters, earlier = gather(evidence, sample, is_free, scale, rng)
    candidates = earlier.plus(Candidates.of(sample, clusters, len(earlier), scale))

    themes = []
    kept_p_values = {}
    for number in range(len(candidates)):
        documents = candidates[number]
        theme = Theme(
            documents=documents,
            earlier=earlier[number],
            members=clusters == number,
            leading_words=evidence.leading_words(documents),
        )
        p_value = evidence.p_value(theme.leading_words)
        outcome = _judge(evidence, theme, p_value, sample)
        if outcome is _Outcome.THEME:
            themes.append(theme)
        elif outcome is _Outcome.KEEP:
            kept_p_values[number] = p_value

    themes.sort(key=lambda theme: -theme.size)
    likeliest = sorted(kept_p_values, key=lambda number: kept_p_values[number])
    return themes, candidates.select(likeliest[:_MOST_CANDIDATES])


def themes_of_new_labels(
    evidence: UpdateEvidence, sample: Block, learned_labels: Ints, scale: float
) -> list[Theme]:
    """Return a theme for each label of a sample that a supervised solver has not met.

    Such a theme needs no test, and has no earlier documents.
    """
    if not len(learned_labels):
        return []
    labels = sample.metadata["labels"]
    dimensions = evidence.recent.candidates.dimensions
    no_documents = Candidates.empty(count=1, num_words=sample.num_words, dimensions=dimensions)[0]

    themes = []
    for label in np.setdiff1d(labels[labels >= 0], learned_labels):
        members = labels == label
        documents = Candidates.of(sample, np.where(members, 0, -1), count=1, scale=scale)[0]
        theme = Theme(
            documents=documents,
            earlier=no_documents,
            members=members,
            leading_words=evidence.leading_words(documents),
            is_new_label=True,
        )
        themes.append(theme)
    return themes


def _judge(evidence: UpdateEvidence, theme: Theme, p_value: float, sample: Block) -> _Outcome:
    """Test a candidate. One that has passed before need only stay unlike the topics."""
    if not theme.documents.is_theme:
        has_risen = p_value < _SIGNIFICANT and _has_brought_a_word(evidence, theme)
        if not (has_risen and _is_large(evidence, theme)):
            return _Outcome.KEEP
        if _is_writing_style(evidence, theme):
            # The topics keep what they have learned from it, and explain the next such documents.
            return _Outcome.DROP
        if _is_signature(evidence, theme, sample):
            return _Outcome.KEEP
    if evidence.similarity_to_topics(theme) < _SAME_AS_TOPIC:
        return _Outcome.THEME
    return _Outcome.KEEP


def _is_large(evidence: UpdateEvidence, theme: Theme) -> bool:
    """Say whether a candidate has enough documents, from several sources."""
    num_documents = evidence.frequencies.documents
    num_topics = evidence.topic_counts.shape[0]
    by_chance = np.sqrt(num_documents)  # the surplus is about so large when nothing changes
    fewest = max(by_chance, _SMALLEST_THEME * num_documents / num_topics)
    return bool(theme.documents.size >= fewest and theme.documents.num_sources >= FEWEST_DOCUMENTS)


def _has_brought_a_word(evidence: UpdateEvidence, theme: Theme) -> bool:
    """Say whether a candidate has most of all the documents with one of its leading words."""
    shares = evidence.frequencies.shares(theme.documents.by_word)
    return bool(shares[theme.leading_words].max(initial=0) > DOMINANT_SHARE)


def _is_writing_style(evidence: UpdateEvidence, theme: Theme) -> bool:
    """Recognise a new way of writing: most documents share it, and its words are everyday ones.

    A topic for it would take those documents from the topics of what they are about.
    """
    cluster = theme.documents
    inside = cluster.by_word[theme.leading_words]
    outside = evidence.frequencies.by_word[theme.leading_words] - inside
    rates_inside = inside / cluster.size
    rates_outside = (outside + 1) / max(evidence.frequencies.documents - cluster.size, 1)
    has_everyday_words = np.median(rates_inside - _LEAST_LIFT * rates_outside) < 0
    return bool(has_everyday_words and cluster.share_since_start > 0.5)


def _is_signature(evidence: UpdateEvidence, theme: Theme, sample: Block) -> bool:
    """Recognise one sender: what sets the documents apart is words that come once, and together."""
    words = theme.leading_words
    weights = sample.select(theme.members).to_csr()[:, words].toarray()
    presence = (weights > 0).astype(np.float32)
    with_both = presence.T @ presence
    with_word = presence.sum(axis=0)

    # This update's documents show which words come together. Of the earlier documents only the
    # counts are known, and two such words must have about the same.
    come_together = with_both >= _ALWAYS_TOGETHER * np.maximum.outer(with_word, with_word)
    counts = theme.documents.by_word[words]
    smaller_counts = np.minimum.outer(counts, counts)
    larger_counts = np.maximum.outer(counts, counts)
    have_like_counts = smaller_counts >= _ALWAYS_TOGETHER * larger_counts

    with_repeats = (weights > _REPEATED * sample.weights.min()).sum(axis=0)
    comes_once = with_repeats <= with_word / 2

    # Row i marks the words of a signature that has word i.
    signatures = come_together & have_like_counts & comes_once
    word_weights = np.square(evidence.scaled_contrast(theme.documents)[words])
    is_all_there_is = signatures @ word_weights > _SIGNATURE_WEIGHT * word_weights.sum()
    has_several_words = signatures.sum(axis=1) > 1
    return bool((is_all_there_is & has_several_words).any())
