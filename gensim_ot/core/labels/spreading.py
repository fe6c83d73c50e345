"""Learns the user's codes from a few labels, a codebook, and all the documents without either.

A logistic regression on each document and its neighbourhood spreads the labels over the corpus. It
needs the corpus to answer, so a `LabelClassifier` is then fitted to what it says.
"""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import log_softmax

from gensim_ot.core.arrays import Floats, Ints, Mask, first_copies, one_hot, shares, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import document_hashes
from gensim_ot.core.geometry import clustering, neighbours, word_space
from gensim_ot.core.labels.classifier import FEWEST_CALIBRATING, LabelClassifier, RidgeHead
from gensim_ot.core.workers import Workers

_DIMENSIONS, _NEIGHBOURS, _SMOOTHING_STEPS, _STRENGTH = 128, 20, 4, 10.0
_SENTENCE_WORTH = 10  # labelled documents
_FOLDS, _ENOUGH_HELD_OUT = 5, 400
_SHARPNESS = 0.5, 100.0


@dataclass(frozen=True, eq=False)
class LabelSample:
    """Documents with content, whose metadata has ``topics``, ``labels`` and any ``projected``."""

    documents: Block
    num_topics: int
    workers: Workers
    seed: int

    @cached_property
    def blank_classifier(self) -> LabelClassifier:
        """A classifier that knows their words, and no code."""
        return LabelClassifier.none(self.documents, self.num_topics)

    @cached_property
    def plain(self) -> Floats:
        """A unit vector per document."""
        return self.placed(self.documents)

    @cached_property
    def points(self) -> Floats:
        """Each document's vector, and beside it that of its neighbourhood."""
        links = int(np.clip(len(self.plain) / _NEIGHBOURS, 1, _NEIGHBOURS))
        nearest = neighbours.nearest_points(self.plain, links + 1, self.workers, self.rng())
        graph = neighbours.neighbour_graph(nearest)
        around = neighbours.smoothed(self.plain, graph, _SMOOTHING_STEPS, self.workers)
        return np.hstack((self.plain, around))

    def without_copies(self) -> LabelSample:
        """Keep one copy of a document for each label that it has.

        A held-out label would otherwise be answered by its own copy, and seem easy.
        """
        hashes = document_hashes(self.documents)
        hashes += self.documents.metadata["labels"].astype(np.uint64)
        return replace(self, documents=self.documents.select(first_copies(hashes)))

    def placed(self, block: Block) -> Floats:
        """Join the direction of some documents' words with that of any embeddings."""
        vectors, common = self._word_space
        words = unit_rows(
            word_space.multiply(self.blank_classifier.tfidf(block), vectors, self.workers)
        )
        words = unit_rows(words - common) * (block.sizes > 0)[:, None]
        if "projected" not in block.metadata:
            return words
        return unit_rows(np.hstack((unit_rows(block.metadata["projected"]), words)))

    def rng(self) -> np.random.Generator:
        """Return the same random numbers each time."""
        return np.random.default_rng(self.seed)

    @cached_property
    def _word_space(self) -> tuple[Floats, Floats]:
        tfidf = self.blank_classifier.tfidf(self.documents)
        latent = word_space.latent_semantics(tfidf, _DIMENSIONS, self.workers, self.rng())
        vectors = word_space.embed(tfidf, latent, None, self.workers, self.rng()).weighted
        documents = unit_rows(word_space.multiply(tfidf, vectors, self.workers))
        return vectors, clustering.common_direction(documents[documents.any(axis=1)])


def fit_label_classifier(
    sample: LabelSample, codes: tuple[Hashable, ...], cosines: Floats | None = None
) -> LabelClassifier:
    """Learn from labels (places in `codes`, or -1), and any cosines with the first codes."""
    topics = sample.documents.metadata["topics"]
    labels = sample.documents.metadata["labels"]
    covered = np.bincount(topics[labels >= 0], minlength=sample.num_topics) > 0
    if cosines is not None:
        guesses, is_near = _by_codebook(cosines, one_hot(topics, sample.num_topics))
        covered |= is_near

    def trained(labels: Ints, hidden: Mask | bool = False) -> tuple[LabelClassifier, Floats]:
        """Hidden documents join the unlabelled ones, if there are any."""
        known = np.where(hidden, -1, labels)
        targets = one_hot(known, len(codes))
        if (labels < 0).any():
            own = None if cosines is None else _upheld(guesses, cosines, topics, known)
            targets[known < 0] = spread(sample.points, known, own, len(codes))[known < 0]
        documents = _without_own_points(sample.documents, known >= 0)
        return sample.blank_classifier.including(codes, documents, targets, sample.workers), targets

    classifier, targets = trained(labels)
    folds = _folds(labels, document_hashes(sample.documents))
    trials = [(trained(labels, hidden)[0], hidden) for hidden in folds]
    classifier = _calibrated(
        classifier, trials or [(classifier, np.ones(len(labels), bool))], sample, targets
    )
    return replace(
        classifier, covered=covered, abstains=cosines is not None, is_calibrated=bool(trials)
    )


def imitating(
    sample: LabelSample, codes: tuple[Hashable, ...], probabilities: Floats
) -> LabelClassifier:
    """Learn to give a sample's documents the probabilities that another classifier gave them."""
    targets = probabilities.astype(np.float32)
    documents = _without_own_points(sample.documents, sample.documents.metadata["labels"] >= 0)
    classifier = sample.blank_classifier.including(codes, documents, targets, sample.workers)
    return _calibrated(classifier, [(classifier, np.ones(len(targets), bool))], sample, targets)


def _without_own_points(documents: Block, is_labelled: Mask) -> Block:
    """Keep a few labelled documents' embeddings out of the weights, where guesses would find them.

    The unlabelled ones, to which the labels have spread, teach the same.
    """
    if "projected" not in documents.metadata or is_labelled.mean() > 0.5:
        return documents
    return documents.with_metadata(
        projected=documents.metadata["projected"] * ~is_labelled[:, None]
    )


def updated_classifier(
    classifier: LabelClassifier, sample: LabelSample, codes: tuple[Hashable, ...], labels: Ints
) -> LabelClassifier:
    """Learn from more labels, without the earlier documents."""
    documents, targets = (
        sample.documents.select(labels >= 0),
        one_hot(labels[labels >= 0], len(codes)),
    )
    has_label = np.bincount(documents.metadata["topics"], minlength=sample.num_topics) > 0
    return replace(
        classifier.including(codes, documents, targets, sample.workers),
        covered=classifier.covered | has_label,
    )


def spread(points: Floats, labels: Ints, guesses: Ints | None, count: int) -> Floats:
    """Return every document's probabilities. All of a code's guesses weigh as a few labels."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    guesses = np.full(len(labels), -1) if guesses is None else guesses
    known = np.where(labels >= 0, labels, guesses)
    rows, found = np.flatnonzero(known >= 0), np.zeros((len(labels), count), np.float32)
    if len(present := np.unique(known[rows])) < 2:
        found[:, present] = 1
        return found
    guessed = np.maximum(np.bincount(guesses[guesses >= 0], minlength=count), _SENTENCE_WORTH)
    weights = np.where(labels >= 0, 1, _SENTENCE_WORTH / guessed[known])[rows]
    weights *= weights.sum() / len(present) / np.bincount(known[rows], weights)[known[rows]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        model = LogisticRegression(C=_STRENGTH, tol=1e-3).fit(points[rows], known[rows], weights)
    found[:, present] = model.predict_proba(points)
    return found


def _by_codebook(cosines: Floats, members: Floats) -> tuple[Ints, Mask]:
    """Guess the surer half of each code's nearest documents, and find the topics that are covered.

    One is not if it has under half the usual share of guesses, and stands out for no code half as
    much as a code's best topic usually does.
    """
    nearest, best = cosines.argmax(axis=1), cosines.max(axis=1)
    guesses = np.full(len(best), -1)
    for code in np.unique(nearest[best > 0]):
        own = (nearest == code) & (best > 0)
        guesses[own & (best >= np.median(best[own]))] = code
    means = shares(members.T)
    leads = means @ cosines - cosines.mean(axis=0)
    is_near = leads.max(axis=1) >= np.median(leads.max(axis=0)) / 2
    return guesses, is_near | (means @ (guesses >= 0) >= (guesses >= 0).mean() / 2)


def _upheld(guesses: Ints, cosines: Floats, topics: Ints, labels: Ints) -> Ints:
    """Drop a code's guesses in a topic where the labels mostly contradict them."""
    nearest = cosines.argmax(axis=1)
    cells, votes = topics * cosines.shape[1] + nearest, np.where(labels == nearest, 1, -1)
    return np.where(np.bincount(cells, votes * (labels >= 0))[cells] < 0, -1, guesses)


def _folds(labels: Ints, hashes: Ints) -> list[Mask]:
    """Hold out each fifth of the labels in turn, until enough have been.

    The documents' hashes order them, so that one more label leaves the folds much as they were.
    """
    rows = np.flatnonzero(labels >= 0)
    if len(rows) < FEWEST_CALIBRATING:
        return []
    folds = np.full(len(labels), -1)
    folds[rows[np.lexsort((hashes[rows], labels[rows]))]] = np.arange(len(rows)) % _FOLDS
    count = min(-(-_ENOUGH_HELD_OUT * _FOLDS // len(rows)), _FOLDS)
    return [folds == fold for fold in range(count)]


def _calibrated(
    classifier: LabelClassifier,
    trials: list[tuple[LabelClassifier, Mask]],
    sample: LabelSample,
    targets: Floats,
) -> LabelClassifier:
    """Give each head the sharpness under which held-out labels are likeliest."""
    from scipy.optimize import minimize_scalar

    wanted = np.vstack([targets[rows] for _, rows in trials])
    wanted += 1 / wanted.size  # one imagined error, in case there is none
    heads: dict[str, RidgeHead] = {}
    for name, with_points in ("by_words", False), ("by_embeddings", True):
        if head := getattr(classifier, name):
            features = classifier.features(sample.documents, with_points)
            scores = np.vstack([getattr(own, name).scores(features[rows]) for own, rows in trials])

            def loss(sharpness: float, scores: Floats = scores) -> float:
                return -float((wanted * log_softmax(sharpness * scores, axis=1)).sum())

            heads[name] = replace(head, sharpness=float(minimize_scalar(loss, bounds=_SHARPNESS).x))
    return replace(classifier, **heads)  # type: ignore[arg-type]
