"""Merging, dropping and splitting a fit's topics, with no further training."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.local import LocalCorpus
from gensim_ot.corpus.training_set import Documents, TrainingSet
from gensim_ot.geometry import clustering
from gensim_ot.geometry.word_space import sample_space
from gensim_ot.inference.edited import Unedited
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.mixture import MixtureModel
from gensim_ot.inference.teacher import Teacher, ridge
from gensim_ot.initialization.start import find_clusters
from gensim_ot.solvers.base import as_topics
from gensim_ot.solvers.renumbering import Renumbering
from gensim_ot.support.alerts import either
from gensim_ot.support.arrays import Floats, Ints, Mask, shares, whole_parts
from gensim_ot.support.workers import Workers, serial_blas
from gensim_ot.training import teaching


def regrouped(fit: Fit, targets: Ints) -> Fit:
    """Give the topics new numbers: those that share one merge, and -1 drops one."""
    return merged(fit if fit.unedited else _editable(fit), targets)


def _editable(fit: Fit) -> Fit:
    """Keep what reads documents now, so that the edited topics' shares add up to these."""
    solver = None if fit.mixture else fit.solver
    heirs = np.eye(len(fit.tokens), dtype=np.float32)
    splits = fit.unedited.splits if fit.unedited else heirs[:0]
    unedited = Unedited(fit.mixture, solver, fit.teacher, heirs, splits, fit.unedited)
    return replace(fit, unedited=unedited)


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
) -> Fit:
    """Cluster a topic's documents, or its parts of them, and share its words out as they do."""
    with serial_blas():
        data = TrainingSet.sampling(documents.corpus, fit.columns, workers, (seed, topic))
        data = replace(data, raw_sample=fit.boilerplate.strip(data.raw_sample))
        embeddings = teaching.without_blanks(documents, fit, workers).embeddings
        data = teaching.with_later_points(data, embeddings, fit)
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
                + either(
                    "Pass more documents, or lower into.", "Choose a larger topic, or lower --into."
                )
            )
        # Two parts would win more than their whole did of any share that is divided among topics.
        is_settled = fit.unedited is not None and fit.unedited.is_settled(topic)
        edited = _shared_out(fit if is_settled else _editable(fit), topic, data, own, parts)
        edited = replace(edited, recent=None)  # a part may be the theme that was being gathered
        if (before := edited.ranking) is None:
            return edited
        numbers = np.array([topic, *range(len(fit.tokens), len(edited.tokens))])
        after = before.replacing(
            topic, sample.select(led), numbers[parts[led[own]]], data.rng("typicality")
        )
    return replace(edited, typicality=after)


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
        alone = TrainingSet.sampling(corpus, Columns(corpus.id_counts.ids), data.workers, data.seed)
        alone = replace(alone, raw_sample=alone.columns.translate(block))
        if data.points is not None:
            alone = replace(alone, points=data.points[own])
        parts = find_clusters(alone, sample_space(alone), count, None)
    return np.argsort(-np.bincount(parts), kind="stable").argsort()[parts]


def _shared_out(fit: Fit, topic: int, data: TrainingSet, own: Mask, parts: Ints) -> Fit:
    block, sizes, old = data.sample.select(own), np.bincount(parts), len(fit.tokens)
    numbers = np.array([topic, *range(old, old + len(sizes) - 1)])
    by_word, portions = _word_portions(block, parts)
    topics = as_topics(fit.solver.topics[topic] * by_word, fit.solver.topics.dtype.type)
    edited = fit.renumbered(Renumbering(np.arange(old), topics[1:], topic, portions))
    edited.solver.topics[topic] = topics[0]  # a new array, which nothing has read yet
    edited = replace(edited, unedited=edited.unedited and edited.unedited.with_split(numbers))
    if edited.documents is not None and fit.documents is not None:
        edited.documents[numbers] = whole_parts(sizes / sizes.sum() * fit.documents[topic])
    if fit.teacher and edited.teacher:
        teacher = _split_teacher(fit, edited.teacher, data, own, numbers, parts, portions)
        edited = replace(edited, teacher=teacher)
    if fit.counts is None or edited.counts is None or fit.mixture is None:
        return edited
    rows = sparse.csr_matrix(fit.counts.counts[topic].toarray() * by_word, dtype=np.float32)
    table = sparse.vstack(
        (fit.counts.counts[:topic], rows[0], fit.counts.counts[topic + 1 :], rows[1:])
    )
    counts = replace(edited.counts, counts=table.tocsr())
    counts.documents[numbers] = fit.counts.documents[topic] * sizes / sizes.sum()
    mixture = MixtureModel.estimate(counts, edited.solver)
    others = np.setdiff1d(np.arange(old), topic)
    mixture.topics[others] = fit.mixture.topics[others]
    return replace(edited, counts=counts, mixture=mixture)


def _word_portions(block: Block, parts: Ints) -> tuple[Floats, Floats]:
    """Return each part's share of each word, and of all tokens."""
    counts = clustering.sums(block.presence(), parts)
    tokens = np.bincount(parts, block.lengths)
    portions = shares(np.maximum(tokens, 1e-3 * tokens.max())[None])[0]
    imagined = 0.1 * portions[:, None]  # decides for a word that these documents lack
    return shares((counts.toarray() + imagined).T).T, portions  # type: ignore[attr-defined]


def _split_teacher(
    fit: Fit,
    teacher: Teacher,
    data: TrainingSet,
    own: Mask,
    numbers: Ints,
    parts: Ints,
    portions: Floats,
) -> Teacher:
    """Teach the regression what tells the parts apart, and give each part its prototypes."""
    regression, prototypes = teacher.regression, teacher.prototypes
    tfidf = fit.solver.frequencies.tfidf(data.sample, regression.unit).to_csr()
    contrasts = np.zeros((len(own), len(numbers)), np.float32)
    contrasts[own] = np.eye(len(numbers))[parts] - portions
    regression.weights[:, numbers] += ridge(
        tfidf, contrasts, np.ones(tfidf.shape[1], np.float32), data.workers
    )
    inside = prototypes.groups == numbers[0]
    if data.points is None:  # the parts share the topic's prototypes, and the words decide
        return replace(teacher, prototypes=prototypes.shared(inside, numbers, portions))
    weight = max(prototypes.sizes[inside].sum() / len(parts), 1e-3)
    others = prototypes.regrouped(np.where(inside, -1, prototypes.groups))
    rng = data.rng("prototypes")
    return replace(
        teacher, prototypes=others.including(data.points[own], numbers[parts], rng, weight)
    )
