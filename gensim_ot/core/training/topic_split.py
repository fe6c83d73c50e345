"""Splitting one topic of a fit, with no further training.

The topic's documents are clustered by themselves, and each cluster becomes a *part*. All that the
fit has counted for the topic is then shared out among the parts, as those documents share it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, membership, shares, whole_parts
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.resampling import corpus_in_memory
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.geometry.word_space import sample_space
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.core.inference.regression import ridge
from gensim_ot.core.initialization.document_clusters import find_clusters
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.solver import as_topics
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.training.edits import with_topic_mapping
from gensim_ot.core.workers import Workers, serial_blas

_PSEUDO_DOCUMENTS = 0.1  # added to each word, to decide for one that the clustered documents lack
_SMALLEST_PART = 1e-3  # of the largest part's tokens
_LEAST_WEIGHT = 1e-3  # the training documents that a clustered document stands for, at least


@dataclass(frozen=True, eq=False)
class _TopicParts:
    """The parts of a topic, the largest first, and their shares of its documents and words."""

    numbers: Ints  # by part: its number as a topic; the first is that of the split topic
    members: Mask  # by document of the sample: whether it was clustered
    assignments: Ints  # by member: its part
    token_shares: Floats  # by part: its share of the members' tokens
    word_shares: Floats  # parts by words: each part's share of the members that hold the word

    @classmethod
    def of(cls, sample: Block, members: Mask, assignments: Ints, numbers: Ints) -> _TopicParts:
        """Count the tokens and words of each part's documents."""
        documents = sample.select(members)
        tokens = np.bincount(assignments, documents.lengths)
        tokens = np.maximum(tokens, _SMALLEST_PART * tokens.max())
        token_shares = tokens / tokens.sum()

        by_word = (membership(assignments, len(numbers)) @ documents.presence()).toarray()
        smoothed = by_word + _PSEUDO_DOCUMENTS * token_shares[:, None]
        return cls(
            numbers=numbers,
            members=members,
            assignments=assignments,
            token_shares=token_shares,
            word_shares=shares(smoothed.T).T,
        )

    @property
    def topic(self) -> int:
        """The number of the topic that is split."""
        return int(self.numbers[0])

    @property
    def sizes(self) -> Ints:
        """By part: the number of its members."""
        return np.bincount(self.assignments)

    @property
    def member_topics(self) -> Ints:
        """By member: its part's number as a topic."""
        return self.numbers[self.assignments]


def split(
    fit: Fit, topic: int, count: int, documents: Documents, seed: int, workers: Workers
) -> tuple[Fit, Floats]:
    """Split a topic into `count` parts. The largest keeps its number, and the others come last.

    Also return the transfer matrix, which has new topics by old.
    """
    with serial_blas():
        data = _sample(fit, documents, (seed, topic), workers)
        whole_documents = data.embedded_sample
        is_main_topic = data.placed & (fit.main_topics(data) == topic)
        members = is_main_topic
        if fit.solver.mixed:  # then the topic's words are clustered, in whichever document
            data = replace(data, raw_sample=_words_of_topic(fit, topic, data))
            members = is_main_topic | (data.sample.sizes > 0)
        parts = _find_parts(data, members, topic, count, num_topics=len(fit.tokens))

        # Two parts would win more than their whole did of any share that is divided among topics.
        # If the topic gets such a share, the fit must go on reading with its present topics.
        if fit.before_edits is None or not fit.before_edits.has_whole_shares(topic):
            fit = with_topic_mapping(fit)
        fit, transfer = _shared_out(fit, parts, data)

        if fit.ranking is not None:
            ranked = whole_documents.select(is_main_topic)
            ranked_topics = parts.member_topics[is_main_topic[members]]
            typicality = fit.ranking.replacing(topic, ranked, ranked_topics)
            fit = replace(fit, typicality=typicality)
    return fit, transfer


def _sample(fit: Fit, documents: Documents, seed: tuple[int, int], workers: Workers) -> TrainingSet:
    """Draw a bounded sample, in the form in which the fit reads documents."""
    data = TrainingSet.sampling(documents.corpus, fit.vocabulary, workers, seed)
    data = replace(data, raw_sample=fit.boilerplate.strip(data.raw_sample))
    embeddings = embedding_stages.without_blanks(documents, fit, workers).embeddings
    return embedding_stages.with_later_projected(data, embeddings, fit)


def _words_of_topic(fit: Fit, topic: int, data: TrainingSet) -> Block:
    """Keep the words that a topic takes, in the documents that give it an even share or more."""

    def is_taken(block: Block) -> Mask:
        proportions = fit.inferencer.proportions(block)
        word_topics = fit.inferencer.responsibilities(proportions, block).argmax(axis=1)
        has_even_share = proportions[block.rows, topic] * len(fit.tokens) >= 1
        return (word_topics == topic) & has_even_share

    masks = list(data.workers.map(is_taken, data.sample.split()))
    return data.sample.where(np.concatenate(masks))


def _find_parts(
    data: TrainingSet, members: Mask, topic: int, count: int, num_topics: int
) -> _TopicParts:
    """Cluster the `members` of a sample into `count` parts, or refuse if they make fewer."""
    assignments = _cluster(data, members, count)
    num_parts = assignments.max(initial=-1) + 1
    if num_parts < count:
        raise ValueError(
            f"Topic {topic} has {np.count_nonzero(members)} of these documents, which make only "
            f"{num_parts} distinct groups with words, and not {count}. "
            "Pass more documents, or lower into."
        )
    further_numbers = np.arange(num_topics, num_topics + num_parts - 1)
    numbers = np.append(topic, further_numbers)
    return _TopicParts.of(data.sample, members, assignments, numbers)


def _cluster(data: TrainingSet, members: Mask, count: int) -> Ints:
    """Cluster some of a sample as a first fit would. The clusters are numbered from the largest."""
    documents = data.sample.select(members)
    if not len(documents.words):
        return np.empty(0, np.int64)
    with corpus_in_memory(documents) as corpus:
        vocabulary = VocabularyIndex(corpus.id_counts.ids)
        subset = TrainingSet.sampling(corpus, vocabulary, data.workers, data.seed)
        subset = replace(subset, raw_sample=vocabulary.translate(documents))
        if data.projected is not None:
            subset = replace(subset, projected=data.projected[members])
        clusters = find_clusters(subset, sample_space(subset), count, None)
    largest_first = np.argsort(-np.bincount(clusters), kind="stable")
    ranks = largest_first.argsort()
    return ranks[clusters]


def _shared_out(whole: Fit, parts: _TopicParts, data: TrainingSet) -> tuple[Fit, Floats]:
    """Divide all that a fit has learned of a topic among its parts. Also return the transfer."""
    topic = parts.topic
    topics = whole.solver.topics
    part_topics = as_topics(topics[topic] * parts.word_shares, topics.dtype.type)
    renumbering = Renumbering(
        targets=np.arange(len(topics)),
        fresh=part_topics[1:],
        split_topic=topic,
        split_shares=parts.token_shares,
    )
    # The renumbered fit has new arrays, which nothing has read yet. So they are changed in place.
    fit = whole.renumbered(renumbering)
    fit.solver.topics[topic] = part_topics[0]
    if fit.documents is not None and whole.documents is not None:
        member_shares = parts.sizes / parts.sizes.sum()
        fit.documents[parts.numbers] = whole_parts(member_shares * whole.documents[topic])

    if fit.before_edits is not None:
        fit = replace(fit, before_edits=fit.before_edits.with_split(parts.numbers))
    if fit.embedding_head is not None:
        fit = replace(fit, embedding_head=_split_head(fit, fit.embedding_head, parts, data))
    if fit.counts is not None and whole.counts is not None and whole.mixture is not None:
        counts = _split_counts(whole.counts, fit.counts, parts)
        mixture = MixtureModel.estimate(counts, fit.solver)
        untouched = np.setdiff1d(np.arange(len(topics)), topic)
        mixture.topics[untouched] = whole.mixture.topics[untouched]
        fit = replace(fit, counts=counts, mixture=mixture)
    return fit, renumbering.transfer


def _split_counts(whole: TopicCounts, renumbered: TopicCounts, parts: _TopicParts) -> TopicCounts:
    """Divide a topic's counts word by word, where renumbering has divided them all alike."""
    topic = parts.topic
    part_counts = whole.counts[topic].toarray() * parts.word_shares
    part_rows = sparse.csr_matrix(part_counts, dtype=np.float32)
    rows = [whole.counts[:topic], part_rows[0], whole.counts[topic + 1 :], part_rows[1:]]

    documents = renumbered.documents.copy()
    documents[parts.numbers] = whole.documents[topic] * parts.sizes / parts.sizes.sum()
    return replace(renumbered, counts=sparse.vstack(rows).tocsr(), documents=documents)


def _split_head(
    fit: Fit, head: EmbeddingHead, parts: _TopicParts, data: TrainingSet
) -> EmbeddingHead:
    """Teach a renumbered head's regression what tells the parts apart, and give them prototypes."""
    # Renumbering gave each part its share of the topic's weights. What is left to learn is each
    # member's departure from those shares.
    residuals = np.zeros((len(parts.members), len(parts.numbers)), np.float32)
    residuals[parts.members] = np.eye(len(parts.numbers))[parts.assignments] - parts.token_shares
    tfidf = fit.solver.frequencies.tfidf(data.sample, head.regression.unit).to_csr()
    penalties = np.ones(tfidf.shape[1], np.float32)
    head.regression.weights[:, parts.numbers] += ridge(tfidf, residuals, penalties, data.workers)

    prototypes = head.prototypes
    is_of_topic = prototypes.groups == parts.topic
    if data.projected is None:  # the parts share the topic's prototypes, and the words decide
        prototypes = prototypes.shared(is_of_topic, parts.numbers, parts.token_shares)
        return replace(head, prototypes=prototypes)

    # The members' embeddings replace the topic's prototypes, and stand for as many documents.
    weight = max(prototypes.sizes[is_of_topic].sum() / len(parts.assignments), _LEAST_WEIGHT)
    of_other_topics = prototypes.regrouped(np.where(is_of_topic, -1, prototypes.groups))
    embeddings = data.projected[parts.members]
    prototypes = of_other_topics.including(embeddings, parts.member_topics, weight)
    return replace(head, prototypes=prototypes)
