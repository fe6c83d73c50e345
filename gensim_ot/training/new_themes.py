"""Finds what is new in the updates, from one piece of evidence: words that have become commoner.

1. The *surplus* is what the recent documents hold beyond their words' earlier rates.
2. A document that is nearer to the surplus than to any topic goes into a candidate cluster.
3. A candidate is a new theme once it is large, is like no topic, and its own words have risen.

Words that have surged, and that no theme accounts for, are reported as they are.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.frequencies import DocumentFrequencies, damped, typical_weight
from gensim_ot.geometry import clustering
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.inference.recent import Candidates, Recent, Window
from gensim_ot.kernels.product import product
from gensim_ot.support.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.support.surges import have_surged, rise_p_values

_MOST_CANDIDATES = 20
_CLUSTER_SIZE = 20  # the documents that a new candidate starts from
_MOST_CLUSTERED = 500  # documents of one update; the others join the nearest cluster
_NOISE = 0.5  # standard errors, which the surplus leaves out
_SAME_THEME = 0.3  # the similarity at which two candidates are joined
_FAMILIAR = 0.5  # the similarity to a topic, at which a candidate is nothing new
_LEADING_WORDS = 10
_ALWAYS = 0.9  # of the documents with either of two words of a signature, that have both
_SIGNIFICANT = 0.01  # the geometric mean of the leading words' p-values
_LEAST_P_VALUE = 1e-5  # of one word, so that a name or two make no theme
_LEAST_RISE = 1.5  # times a word's earlier rate; among millions, any drift would be significant
_LEAST_LIFT = 10  # times as common as elsewhere. Those of a new style of writing have about 7.
_FEWEST_SURGING = 10  # documents with a word
_OWN_WORD = 0.6  # of all the documents that ever held it. Texts that come again have a half.


@dataclass(frozen=True, eq=False)
class Theme:
    """Documents that could have a topic of their own."""

    documents: Candidates  # one cluster, of this update's documents and earlier ones
    earlier: Candidates  # those of them that the old topics have learned
    members: Mask  # by document of this update's sample
    is_class: bool = False  # they have a label that MedSTC did not know

    @property
    def size(self) -> int:
        """The number of documents."""
        return round(self.documents.sizes[0])


@dataclass(frozen=True, eq=False)
class Evidence:
    """A model's word counts at the start of an update, and what they say about clusters."""

    recent: Recent  # with the update's documents
    frequencies: DocumentFrequencies  # of all documents, the update's too
    learned: DocumentFrequencies  # of those before the update
    topics: Floats  # topics by words: the counts of those

    @classmethod
    def of(cls, resumed: Fit, before: Fit) -> Evidence:
        """Take a fit that has counted an update's words, and the same from before that."""
        assert resumed.recent is not None
        frequencies = resumed.solver.frequencies
        num_words = len(frequencies.by_word)
        topics = before.word_counts().toarray()
        topics = np.pad(topics, ((0, 0), (0, num_words - topics.shape[1])))
        learned = before.solver.frequencies.widened(num_words)
        return cls(resumed.recent, frequencies, learned, topics)

    @cached_property
    def idf(self) -> Floats:
        """Inverse document frequency, which is zero for a word that all documents hold."""
        return self.frequencies.idf - 1

    @cached_property
    def surplus(self) -> Floats:
        """By word: its recent documents beyond those expected, and beyond one."""
        latest = self.recent.latest
        odds = latest.odds(self.frequencies)
        expected = odds * latest.outside(self.frequencies)
        noise = _NOISE * np.sqrt(odds * self.frequencies.by_word)
        # Less one, or a document's own rare words would speak for it.
        return np.maximum(latest.by_word - 1 - expected - noise, 0)

    def topics_without(self, clusters: Candidates) -> Floats:
        """Return the topics' counts, less what they have learned from some clusters."""
        return self.topics * (1 - self.learned.shares(np.ravel(clusters.by_word.sum(axis=0))))

    def directions(self, counts: Floats) -> Floats:
        """Return a unit row for each row of counts, to compare documents with."""
        return unit_rows(np.sqrt(counts) * self.idf)

    def contrasts(self, counts: Floats) -> Floats:
        """Return what sets each row of counts apart from the whole corpus."""
        usual = (self.frequencies.by_word / self.frequencies.by_word.sum()).astype(np.float32)
        return (counts - counts.sum(axis=1, keepdims=True) * usual) * self.idf

    def profiles(self, clusters: Candidates) -> Floats:
        """Return the clusters' contrasts, scaled so that their products are unbiased cosines.

        Each document's product with itself is left out of a cluster's length. It would make a
        small cluster look unlike everything.
        """
        contrasts = self.contrasts(clusters.by_word.toarray())
        squares = np.square(contrasts).sum(axis=1) - clusters.by_word @ np.square(self.idf)
        is_coherent = (squares > 0) & (clusters.sizes >= FEWEST_DOCUMENTS)
        return contrasts / np.sqrt(np.where(is_coherent, squares, np.inf))[:, None]

    def familiarity(self, theme: Theme) -> float:
        """Return a theme's similarity to the nearest topic."""
        topics = unit_rows(self.contrasts(self.topics_without(theme.earlier)))
        return float((topics @ self.profiles(theme.documents)[0]).max())

    def leading_words(self, cluster: Candidates) -> Ints:
        """Return the words that most set a cluster apart, the best first."""
        scores = self.contrasts(cluster.by_word.toarray())[0]
        best = np.argpartition(-scores, min(_LEADING_WORDS, len(scores)) - 1)[:_LEADING_WORDS]
        return best[np.argsort(-scores[best], kind="stable")]

    def p_value(self, cluster: Candidates) -> float:
        """Return how likely its leading words' rise is by chance, in the window that shows it."""
        words = self.leading_words(cluster)
        return min(self._p_value(words, w) for w in (self.recent.latest, self.recent.since_fit))

    def _p_value(self, words: Ints, window: Window) -> float:
        """Return the geometric mean of the words' own p-values."""
        inside, outside = window.by_word[words], window.outside(self.frequencies)[words]
        odds = window.odds(self.frequencies)
        has_risen = inside > _LEAST_RISE * odds * outside
        p_values = np.where(has_risen, rise_p_values(inside, outside, odds), 1)
        return float(np.exp(np.log(np.maximum(p_values, _LEAST_P_VALUE)).mean()))


def find_themes(
    evidence: Evidence, sample: Block, is_free: Mask, scale: float, rng: np.random.Generator
) -> tuple[list[Theme], Candidates]:
    """Gather the free documents, each of which stands for `scale`.

    Return the themes, the largest first, and the likeliest of the other candidates.
    """
    clusters = _gathered(evidence, sample, is_free, rng)
    count = max(len(evidence.recent.candidates), int(clusters.max()) + 1)
    earlier = evidence.recent.candidates.padded(count)
    candidates = earlier.plus(Candidates.of(sample, clusters, count, scale))

    targets = _joined(evidence, candidates)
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


def _has_risen(evidence: Evidence, cluster: Candidates) -> bool:
    """Say whether a cluster is large, is of several texts, and has brought its leading words."""
    fewest = np.sqrt(evidence.frequencies.documents)  # chance gives a surplus of about so many
    if cluster.sizes[0] < fewest or cluster.num_texts[0] < FEWEST_DOCUMENTS:
        return False
    shares = evidence.frequencies.shares(cluster.by_word.toarray()[0])
    has_own_word = shares[evidence.leading_words(cluster)].max() > _OWN_WORD
    return bool(has_own_word and evidence.p_value(cluster) < _SIGNIFICANT)


def _is_wording(evidence: Evidence, cluster: Candidates) -> bool:
    """Recognise a new way of writing: most documents share it, and its words are everyday ones.

    A topic for it would take those documents from the topics of what they are about.
    """
    words = evidence.leading_words(cluster)
    size, counts = cluster.sizes[0], cluster.by_word.toarray()[0, words]
    others = evidence.frequencies.documents - size
    rates_elsewhere = (evidence.frequencies.by_word[words] - counts + 1) / max(others, 1)
    is_everyday = np.median(counts / size - _LEAST_LIFT * rates_elsewhere) < 0
    return bool(is_everyday and cluster.shares[0] > 0.5)


def _is_signature(evidence: Evidence, theme: Theme, sample: Block) -> bool:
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
    signature = words[(are_tied.sum(axis=1) > 1) & ~is_repeated]
    return bool(np.square(evidence.profiles(theme.documents)[0, signature]).sum() > 0.5)


def surged_words(evidence: Evidence, topics: sparse.csr_matrix) -> Mask:
    """Mark the words that are new, or far commoner than before. Take the topics' counts."""
    latest, frequencies = evidence.recent.latest, evidence.frequencies
    inside, outside = latest.by_word, latest.outside(frequencies)

    # Where a whole topic grows, each of its words is expected to.
    weights = topics @ sparse.diags(1 / np.maximum(frequencies.by_word, 1))
    growth = (weights @ inside) / np.maximum(weights @ outside, 1e-9)
    odds = np.maximum(growth, latest.odds(frequencies))[topics.toarray().argmax(axis=0)]

    is_own = inside >= np.maximum(_OWN_WORD * frequencies.by_word, _FEWEST_SURGING)
    return is_own & have_surged(inside, outside, odds)


def _gathered(evidence: Evidence, sample: Block, is_free: Mask, rng: np.random.Generator) -> Ints:
    """Return each document's candidate, or -1. New candidates are numbered after the old."""
    old = evidence.recent.candidates
    counts = damped(sample, typical_weight(sample))
    documents = counts.reweighted(counts.weights * evidence.idf[counts.words])

    def similarities(directions: Floats) -> Floats:
        return product(documents.arrays, directions.T)

    to_topics = similarities(evidence.directions(evidence.topics_without(old))).max(axis=1)
    to_topics[~is_free] = np.inf

    def nearest(candidates: Candidates) -> Ints:
        to_candidates = similarities(evidence.directions(candidates.by_word.toarray()))
        return np.column_stack((to_topics, to_candidates)).argmax(axis=1) - 1

    clusters = nearest(old)
    to_surplus = similarities(unit_rows(evidence.surplus[None] * evidence.idf))[:, 0]
    loose = np.flatnonzero((clusters < 0) & (to_surplus > to_topics))
    if len(loose) <= _CLUSTER_SIZE:  # a text is less like one other text than like a topic
        rows = documents.take(loose).to_csr().toarray()
        clusters[loose] = _one_by_one(evidence, rows, to_topics[loose] / 2)
        return clusters

    seeds = np.sort(rng.permutation(loose)[:_MOST_CLUSTERED])
    count = -(-len(seeds) // _CLUSTER_SIZE)
    clusters[seeds] = len(old) + _clustered(documents.take(seeds).to_csr(), count)
    count += len(old)
    grown = old.padded(count).plus(Candidates.of(sample, clusters, count, 1))
    return np.where(clusters >= 0, clusters, nearest(grown))


def _one_by_one(evidence: Evidence, documents: Floats, needed: Floats) -> Ints:
    """Let each of a few documents join a small candidate, if it is similar enough, or start one."""
    old = evidence.recent.candidates
    candidates = old.padded(len(old) + len(documents))
    counts, sizes = candidates.by_word.toarray(), candidates.sizes.copy()
    clusters = np.empty(len(documents), np.int64)
    for row, document in enumerate(documents):
        is_small = (sizes > 0) & (sizes < _CLUSTER_SIZE / 2)
        similarities = np.zeros(len(sizes))
        similarities[is_small] = evidence.directions(counts[is_small]) @ document
        cluster = similarities.argmax() if similarities.max() > needed[row] else sizes.argmin()
        counts[cluster] += document > 0
        sizes[cluster] += 1
        clusters[row] = cluster
    return clusters


def _clustered(documents: sparse.csr_matrix, count: int) -> Ints:
    products = (documents @ documents.T).toarray().astype(np.float64)
    lengths = np.sqrt(products.diagonal())
    return clustering.merge_by_cosines(products / np.outer(lengths, lengths)).cut(count)


def _joined(evidence: Evidence, candidates: Candidates) -> Ints:
    """Return each candidate's number once those of one theme are joined, the most alike first."""
    targets = np.arange(len(candidates))
    while len(candidates) > 1:
        profiles = evidence.profiles(candidates)
        similarities = np.triu(profiles @ profiles.T, 1)
        if similarities.max() < _SAME_THEME:
            break
        first, second = np.unravel_index(similarities.argmax(), similarities.shape)
        numbers = np.arange(len(candidates))
        numbers[second] = first
        numbers[second + 1 :] -= 1
        targets = numbers[targets]
        candidates = candidates.regrouped(numbers, len(candidates) - 1)
    return targets
