"""Finds what is new in the updates, from one piece of evidence: words that have become commoner.

1. The *surplus* is what the recent documents hold beyond their words' earlier rates.
2. A document that is nearer to the surplus than to any topic goes into a candidate cluster.
3. A candidate is a new theme once it is large, is like no topic, and its own words have risen.

Words that have surged, and that no theme accounts for, are reported as they are.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Mask
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.core.updating.evidence import Theme, UpdateEvidence
from gensim_ot.core.updating.gathering import gathered, joined
from gensim_ot.core.updating.recent import Candidates
from gensim_ot.core.updating.surges import have_surged

_MOST_CANDIDATES = 20
_SMALLEST_THEME = 0.1  # of the average topic
_FAMILIAR = 0.5  # the similarity to a topic, at which a candidate is nothing new
_ALWAYS = 0.9  # of the documents with either of two words of a signature, that have both
_SIGNATURE_WEIGHT = 0.75  # of that of all the leading words
_SIGNIFICANT = 0.01  # the geometric mean of the leading words' p-values
_LEAST_LIFT = 15  # times as common as elsewhere; the words of a new style of writing have 6 to 12
_FEWEST_SURGING = 10  # documents with a word
_OWN_WORD = 0.6  # of all the documents that ever held it. Texts that come again have a half.


def find_themes(
    evidence: UpdateEvidence, sample: Block, is_free: Mask, scale: float, rng: np.random.Generator
) -> tuple[list[Theme], Candidates]:
    """Gather the free documents, each of which stands for `scale`.

    Return the themes, the largest first, and the likeliest of the other candidates.
    """
    clusters = gathered(evidence, sample, is_free, rng)
    count = max(len(evidence.recent.candidates), int(clusters.max()) + 1)
    earlier = evidence.recent.candidates.padded(count)
    candidates = earlier.plus(Candidates.of(sample, clusters, count, scale))

    targets = joined(evidence, candidates)
    count = int(targets.max(initial=-1)) + 1
    clusters = np.append(targets, -1)[clusters]
    earlier = earlier.regrouped(targets, count)
    # Counted again, since the passages of one text may have been in several clusters.
    candidates = earlier.plus(Candidates.of(sample, clusters, count, scale))

    themes, others = [], []
    for number in range(count):
        theme = Theme(candidates.select([number]), earlier.select([number]), clusters == number)
        if theme.documents.reports[0]:
            is_new = True
        elif not _has_risen(evidence, theme.documents):
            is_new = False
        elif _is_wording(evidence, theme.documents):
            continue  # the topics keep it, and then explain the next such documents
        else:
            is_new = not _is_signature(evidence, theme, sample)
        if is_new and evidence.familiarity(theme) < _FAMILIAR:
            themes.append(theme)
        else:
            others.append(number)
    themes.sort(key=lambda theme: -theme.size)
    others.sort(key=lambda number: evidence.p_value(candidates.select([number])))
    return themes, candidates.select(others[:_MOST_CANDIDATES])


def _has_risen(evidence: UpdateEvidence, cluster: Candidates) -> bool:
    """Say whether a cluster is large, is of several texts, and has brought its leading words."""
    documents, num_topics = evidence.frequencies.documents, evidence.topics.shape[0]
    by_chance = np.sqrt(documents)  # the surplus is about so large when nothing changes
    fewest = max(by_chance, _SMALLEST_THEME * documents / num_topics)
    if cluster.sizes[0] < fewest or cluster.num_texts[0] < FEWEST_DOCUMENTS:
        return False
    shares = evidence.frequencies.shares(cluster.by_word.toarray()[0])
    has_own_word = shares[evidence.leading_words(cluster)].max(initial=0) > _OWN_WORD
    return bool(has_own_word and evidence.p_value(cluster) < _SIGNIFICANT)


def _is_wording(evidence: UpdateEvidence, cluster: Candidates) -> bool:
    """Recognise a new way of writing: most documents share it, and its words are everyday ones.

    A topic for it would take those documents from the topics of what they are about.
    """
    words = evidence.leading_words(cluster)
    size, counts = cluster.sizes[0], cluster.by_word.toarray()[0, words]
    others = evidence.frequencies.documents - size
    rates_elsewhere = (evidence.frequencies.by_word[words] - counts + 1) / max(others, 1)
    is_everyday = np.median(counts / size - _LEAST_LIFT * rates_elsewhere) < 0
    return bool(is_everyday and cluster.shares[0] > 0.5)


def _is_signature(evidence: UpdateEvidence, theme: Theme, sample: Block) -> bool:
    """Recognise one sender: what sets the documents apart is words that come once, and together."""
    words = evidence.leading_words(theme.documents)
    counts = theme.documents.by_word.toarray()[0, words]
    members = sample.select(theme.members).to_csr()[:, words].toarray()
    holds = (members > 0).astype(np.float32)
    together = holds.T @ holds
    holders = together.diagonal()
    # This update's documents show which words go together, and the counts speak for the earlier.
    are_tied = together >= _ALWAYS * np.maximum.outer(holders, holders)
    are_tied &= np.minimum.outer(counts, counts) >= _ALWAYS * np.maximum.outer(counts, counts)
    is_repeated = 2 * (members > 1.5 * sample.weights.min()).sum(axis=0) > holders
    groups = are_tied & ~is_repeated
    weights = np.square(evidence.profiles(theme.documents)[0, words])
    is_all_there_is = groups @ weights > _SIGNATURE_WEIGHT * weights.sum()
    return bool((is_all_there_is & (groups.sum(axis=1) > 1)).any())


def surged_words(evidence: UpdateEvidence, topics: sparse.csr_matrix) -> Mask:
    """Mark the words that are new, or far commoner than before. Take the topics' counts."""
    latest, frequencies = evidence.recent.latest, evidence.frequencies
    inside, outside = latest.by_word, latest.outside(frequencies)

    is_own = inside >= np.maximum(_OWN_WORD * frequencies.by_word, _FEWEST_SURGING)
    odds = np.full(len(inside), latest.odds(frequencies))

    # Where a whole topic grows, each of its words is expected to.
    recent_shares = frequencies.shares(inside)
    growth = (topics @ recent_shares) / np.maximum(topics @ (1 - recent_shares), 1e-9)
    odds[is_own] = np.maximum(odds[is_own], growth[topics[:, is_own].toarray().argmax(axis=0)])
    return is_own & have_surged(inside, outside, odds)
