"""Merging, dropping and splitting a fit's topics, with no further training."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, shares, whole_parts
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import LocalCorpus
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.geometry import clustering
from gensim_ot.core.geometry.word_space import sample_space
from gensim_ot.core.inference.edited import TopicMapping
from gensim_ot.core.inference.embedding_head import EmbeddingHead, ridge
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel
from gensim_ot.core.initialization.first_topics import find_clusters
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.solver import as_topics
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.workers import Workers, serial_blas


def regrouped(fit: Fit, targets: Ints) -> Fit:
    """Give the topics new numbers: those that share one merge, and -1 drops one."""
    return merged(fit if fit.before_edits else _editable(fit), targets)


def _editable(fit: Fit) -> Fit:
    """Keep what reads documents now, so that the edited topics' shares add up to these."""
    solver = None if fit.mixture else fit.solver
    heirs = np.eye(len(fit.tokens), dtype=np.float32)
    splits = fit.before_edits.splits if fit.before_edits else heirs[:0]
    before_edits = TopicMapping(
        fit.mixture, solver, fit.embedding_head, heirs, splits, fit.before_edits
    )
    return replace(fit, before_edits=before_edits)


def merged(fit: Fit, targets: Ints) -> Fit:
    """Do as `regrouped` does, and let the topics that are left compete anew."""
    renumbering = Renumbering(targets)
    edited = fit.renumbered(renumbering)
    if (mixture := fit.mixture) is None:
        return edited
    weights = renumbering.transfer * np.maximum(mixture.tokens, 1e-9 * mixture.tokens.max())
    topics = shares(weights).astype(np.float32) @ mixture.topics
    tokens = renumbering.transfer @ mixture.tokens
    return replace(edited, mixture=replace(mixture, topics=topics, tokens=tokens))


def split(
    fit: Fit, topic: int, count: int, documents: Documents, seed: int, workers: Workers
) -> tuple[Fit, Floats]:
    """Cluster a topic's documents, or its parts of them, and share its words out as they do.

    Also return the transfer: new topics by old.
    """
    with serial_blas():
        data = TrainingSet.sampling(documents.corpus, fit.vocabulary, workers, (seed, topic))
        data = replace(data, raw_sample=fit.boilerplate.strip(data.raw_sample))
        embeddings = embedding_stages.without_blanks(documents, fit, workers).embeddings
        data = embedding_stages.with_later_points(data, embeddings, fit)
        sample = data.embedded_sample
        own = led = data.placed & (fit.main_topics(data) == topic)
        if fit.solver.mixed:
            data = replace(data, raw_sample=_own_words(fit, topic, data))
            own = led | (data.sample.sizes > 0)
        parts = _parts(data, own, count)
        if (found := parts.max(initial=-1) + 1) < count:
            raise ValueError(
                f"Topic {topic} has {np.count_nonzero(own)} of these documents, which make only "
                f"{found} distinct groups with words, and not {count}. "
                "Pass more documents, or lower into."
            )
        # Two parts would win more than their whole did of any share that is divided among topics.
        is_settled = fit.before_edits is not None and fit.before_edits.is_settled(topic)
        edited, transfer = _shared_out(
            fit if is_settled else _editable(fit), topic, data, own, parts
        )
        if (before := edited.ranking) is None:
            return edited, transfer
        numbers = np.array([topic, *range(len(fit.tokens), len(edited.tokens))])
        after = before.replacing(
            topic, sample.select(led), numbers[parts[led[own]]], data.rng("typicality")
        )
    return replace(edited, typicality=after), transfer


def _own_words(fit: Fit, topic: int, data: TrainingSet) -> Block:
    """Keep the words that a topic takes, in the documents that give it more than an even share."""

    def taken(block: Block) -> Mask:
        proportions = fit.inferencer.proportions(block)
        is_own = fit.inferencer.responsibilities(proportions, block).argmax(axis=1) == topic
        return is_own & (proportions[block.rows, topic] * len(fit.tokens) >= 1)

    return data.sample.where(np.concatenate(list(data.workers.map(taken, data.sample.split()))))


def _parts(data: TrainingSet, own: Mask, count: int) -> Ints:
    """Cluster some of the sample by themselves, and number the clusters from the largest."""
    block = data.sample.select(own)
    if not len(block.words):
        return np.empty(0, np.int64)
    with LocalCorpus.open([replace(block, positions=np.arange(len(block)))], 2**62) as corpus:
        alone = TrainingSet.sampling(
            corpus, VocabularyIndex(corpus.id_counts.ids), data.workers, data.seed
        )
        alone = replace(alone, raw_sample=alone.vocabulary.translate(block))
        if data.projected is not None:
            alone = replace(alone, projected=data.projected[own])
        parts = find_clusters(alone, sample_space(alone), count, None)
    return np.argsort(-np.bincount(parts), kind="stable").argsort()[parts]


def _shared_out(
    fit: Fit, topic: int, data: TrainingSet, own: Mask, parts: Ints
) -> tuple[Fit, Floats]:
    block, sizes, old = data.sample.select(own), np.bincount(parts), len(fit.tokens)
    numbers = np.array([topic, *range(old, old + len(sizes) - 1)])
    by_word, portions = _word_portions(block, parts)
    topics = as_topics(fit.solver.topics[topic] * by_word, fit.solver.topics.dtype.type)
    renumbering = Renumbering(np.arange(old), topics[1:], topic, portions)
    edited = fit.renumbered(renumbering)
    edited.solver.topics[topic] = topics[0]  # a new array, which nothing has read yet
    edited = replace(
        edited, before_edits=edited.before_edits and edited.before_edits.with_split(numbers)
    )
    if edited.documents is not None and fit.documents is not None:
        edited.documents[numbers] = whole_parts(sizes / sizes.sum() * fit.documents[topic])
    if fit.embedding_head and edited.embedding_head:
        embedding_head = _split_head(
            fit, edited.embedding_head, data, own, numbers, parts, portions
        )
        edited = replace(edited, embedding_head=embedding_head)
    if fit.counts is None or edited.counts is None or fit.mixture is None:
        return edited, renumbering.transfer
    rows = sparse.csr_matrix(fit.counts.counts[topic].toarray() * by_word, dtype=np.float32)
    table = sparse.vstack(
        (fit.counts.counts[:topic], rows[0], fit.counts.counts[topic + 1 :], rows[1:])
    )
    counts = replace(edited.counts, counts=table.tocsr())
    counts.documents[numbers] = fit.counts.documents[topic] * sizes / sizes.sum()
    mixture = MixtureModel.estimate(counts, edited.solver)
    others = np.setdiff1d(np.arange(old), topic)
    mixture.topics[others] = fit.mixture.topics[others]
    return replace(edited, counts=counts, mixture=mixture), renumbering.transfer


def _word_portions(block: Block, parts: Ints) -> tuple[Floats, Floats]:
    """Return each part's share of each word, and of all tokens."""
    counts = clustering.sums(block.presence(), parts)
    tokens = np.bincount(parts, block.lengths)
    portions = shares(np.maximum(tokens, 1e-3 * tokens.max())[None])[0]
    imagined = 0.1 * portions[:, None]  # decides for a word that these documents lack
    return shares((counts.toarray() + imagined).T).T, portions  # type: ignore[attr-defined]


def _split_head(
    fit: Fit,
    embedding_head: EmbeddingHead,
    data: TrainingSet,
    own: Mask,
    numbers: Ints,
    parts: Ints,
    portions: Floats,
) -> EmbeddingHead:
    """Teach the regression what tells the parts apart, and give each part its prototypes."""
    regression, prototypes = embedding_head.regression, embedding_head.prototypes
    tfidf = fit.solver.frequencies.tfidf(data.sample, regression.unit).to_csr()
    contrasts = np.zeros((len(own), len(numbers)), np.float32)
    contrasts[own] = np.eye(len(numbers))[parts] - portions
    regression.weights[:, numbers] += ridge(
        tfidf, contrasts, np.ones(tfidf.shape[1], np.float32), data.workers
    )
    inside = prototypes.groups == numbers[0]
    if data.projected is None:  # the parts share the topic's prototypes, and the words decide
        return replace(embedding_head, prototypes=prototypes.shared(inside, numbers, portions))
    weight = max(prototypes.sizes[inside].sum() / len(parts), 1e-3)
    others = prototypes.regrouped(np.where(inside, -1, prototypes.groups))
    rng = data.rng("prototypes")
    return replace(
        embedding_head,
        prototypes=others.including(data.projected[own], numbers[parts], rng, weight),
    )
