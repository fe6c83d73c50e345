"""Which documents the user has labelled. A model knows this in memory, and never saves it.

A linear classifier of words and embeddings, which gives documents the user's codes.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.weighting import DocumentFrequencies, typical_weight
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.inference.embedding_head import Regression
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.core.workers import Workers


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """The labelled documents' codes, by digests of their texts or of their words.

    Whoever has a digest can test guesses against it, so a file gets only the `count`.
    """

    keys: Ints  # the digests, ascending
    codes: Ints
    count: int = 0  # of the labels that were learned, which is more than the keys after loading
    is_only_copy: bool = False  # they were gathered by `label`, and did not come with a corpus
    examples: Block | None = None  # the documents themselves, for a later call that lacks them

    @classmethod
    def none(cls) -> KnownLabels:
        """Return those of no document."""
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    @property
    def are_incomplete(self) -> bool:
        """Whether saving has dropped some."""
        return self.count > len(self.keys)

    def including(self, keys: Ints, codes: Ints) -> KnownLabels:
        """Add labels. The latest for a key replaces the others."""
        distinct, latest = np.unique(np.append(self.keys, keys)[::-1], return_index=True)
        codes = np.append(self.codes, codes)[::-1][latest]
        count = self.count + len(distinct) - len(self.keys)
        return replace(self, keys=distinct, codes=codes, count=count)

    def forgotten(self) -> KnownLabels:
        """Keep only their number."""
        return replace(KnownLabels.none(), count=self.count)

    def find(self, keys: Ints) -> Ints:
        """Return each key's code, or -1."""
        places = self.keys.searchsorted(keys)
        is_known = np.append(self.keys, 0)[places] == keys
        return np.where(is_known, np.append(self.codes, -1)[places], -1)


FEWEST_CALIBRATING = 10  # labels
_INTERCEPT = 0.3  # a feature of every document, beside two of length one


@dataclass(frozen=True, eq=False)
class RidgeHead:
    """A ridge regression of the codes' probabilities. Its features are words, after any others."""

    regression: Regression
    means: sparse.csr_matrix  # by code: the features of its documents, who are not kept
    sharpness: float = 1.0  # turns its scores into calibrated logits

    @classmethod
    def none(cls, unit: float) -> RidgeHead:
        """Return the head before any document."""
        return cls(Regression.none(0, unit), sparse.csr_matrix((0, 0), dtype=np.float32))

    def scores(self, features: sparse.csr_matrix) -> Floats:
        """Return documents by codes. Later words have no weight."""
        weights = self.regression.weights
        return multiply(features[:, : len(weights)], weights, Workers())

    def including(
        self, features: sparse.csr_matrix, targets: Floats, sizes: Floats, workers: Workers
    ) -> RidgeHead:
        """Fit more documents. The means of `sizes` earlier ones keep their scores."""
        (means := self.means.copy()).resize(len(sizes), features.shape[1])
        regression = self.regression.widened(features.shape[1])
        weights = np.pad(regression.weights, ((0, 0), (0, len(sizes) - self.means.shape[0])))
        totals = sizes + targets.sum(axis=0)
        # A document counts by the root of its code's rarity, so that rare codes are found too.
        rarity = np.maximum(totals, 1) ** -0.5
        rarity *= totals.sum() / (rarity @ totals)
        roots = np.sqrt(np.append(targets @ rarity, sizes * rarity)).astype(np.float32)
        rows = sparse.diags(roots) @ sparse.vstack((features, means), "csr")
        wanted = roots[:, None] * np.vstack((targets, means @ weights))
        earlier = replace(regression, weights=weights)
        regression = earlier.including(rows, wanted, workers)
        is_private = private_codes(totals)
        if is_private.any() and not is_private.all():
            # The codes' weights add up to about zero, so the others' would give these texts away.
            is_public = np.append(targets @ is_private < 0.5, ~is_private)
            public = earlier.including(rows[is_public], wanted[is_public], workers)
            public.weights[:, is_private] = regression.weights[:, is_private]
            regression = public
        sums = sparse.diags(sizes) @ means + sparse.csr_matrix(targets.T) @ features
        means = (sparse.diags(1 / np.maximum(totals, 1e-9)) @ sums).astype(np.float32)
        return replace(self, regression=regression, means=means)

    def without(self, codes: Mask, width: int, stand_in: RidgeHead) -> RidgeHead:
        """Let some codes be known by their words alone. `width` features are not words."""
        weights, others = self.regression.weights.copy(), stand_in.regression.weights
        weights[:, codes] = np.pad(others, ((width, 0), (0, 0)))[:, codes]
        means = self.means.copy()
        means.data[codes.repeat(np.diff(means.indptr)) & (means.indices < width)] = 0
        means.eliminate_zeros()
        return replace(self, regression=replace(self.regression, weights=weights), means=means)

    def blanked(self, codes: Mask) -> RidgeHead:
        """Drop all that is known of some codes' documents."""
        weights = np.where(codes, np.float32(0), self.regression.weights)
        means = sparse.diags((~codes).astype(np.float32)) @ self.means
        means.eliminate_zeros()
        return replace(self, regression=replace(self.regression, weights=weights), means=means)


def private_codes(sizes: Floats) -> Mask:
    """Mark the codes whose weights and mean words would be those of one or two texts."""
    return (sizes > 0) & (sizes < FEWEST_DOCUMENTS) & (sizes.sum() >= FEW_TEXTS)


@dataclass(frozen=True, eq=False)
class LabelClassifier:
    """The classifier that gives documents the user's codes, and the labels that it learned from."""

    codes: tuple[Hashable, ...]
    sizes: Floats  # by code: the distinct documents that it was learned from
    frequencies: DocumentFrequencies
    by_words: RidgeHead
    by_embeddings: RidgeHead | None  # and words
    labelled: KnownLabels
    covered: Mask  # by topic: whether it has a labelled document, or a code's sentence is near
    abstains: bool  # in the other topics
    is_calibrated: bool = False  # on held-out labels; if not, its logits only rank the codes

    @classmethod
    def none(cls, documents: Block, num_topics: int) -> LabelClassifier:
        """Return a classifier that weighs words as suits some documents, and knows no code."""
        holders = np.bincount(documents.words, minlength=documents.num_words)
        head = RidgeHead.none(typical_weight(documents))
        heads = head, head if "projected" in documents.metadata else None
        frequencies = DocumentFrequencies(len(documents), holders)
        return cls(
            (),
            np.zeros(0),
            frequencies,
            *heads,
            KnownLabels.none(),
            np.zeros(num_topics, bool),
            False,
        )

    def logits(self, block: Block) -> Floats:
        """Return documents by codes. One with an embedding is read with it."""
        logits = self.by_words.sharpness * self.by_words.scores(self.features(block, False))
        if self.by_embeddings and "projected" in block.metadata:
            head, has_point = self.by_embeddings, block.metadata["projected"].any(axis=1)
            logits[has_point] = head.sharpness * head.scores(self.features(block, True))[has_point]
        return logits

    def including(
        self, codes: tuple[Hashable, ...], documents: Block, targets: Floats, workers: Workers
    ) -> LabelClassifier:
        """Learn from documents' probabilities of the codes, of which any new ones come last."""
        sizes = np.pad(self.sizes, (0, len(codes) - len(self.codes)))
        by_words = self.by_words.including(self.features(documents, False), targets, sizes, workers)
        totals, head = sizes + targets.sum(axis=0), self.by_embeddings
        if head:
            width = len(head.regression.weights) - len(self.by_words.regression.weights)
            points = documents.metadata.get("projected", np.zeros((len(documents), width), "f4"))
            features = self.features(documents.with_metadata(projected=points), True)
            head = head.including(features, targets, sizes, workers)
            # The weights of a code with one or two documents would give their embeddings away.
            head = head.without(totals < FEWEST_DOCUMENTS, points.shape[1], by_words)
        return replace(self, codes=codes, sizes=totals, by_words=by_words, by_embeddings=head)

    def redacted(self) -> LabelClassifier:
        """Return what may be saved: nothing by which one text could be known or guessed."""
        is_private = private_codes(self.sizes)
        return replace(
            self,
            by_words=self.by_words.blanked(is_private),
            by_embeddings=self.by_embeddings and self.by_embeddings.blanked(is_private),
            labelled=self.labelled.forgotten(),
        )

    def renumbered(self, transfer: Floats) -> LabelClassifier:
        """Follow an edit of the topics, given as new topics by old."""
        return replace(self, covered=transfer @ self.covered > 0)

    def tfidf(self, block: Block) -> sparse.csr_matrix:
        """Return unit rows, in which a word that came later is as rare as any."""
        later = self.frequencies.widened(block.num_words)
        return later.tfidf(block, self.by_words.regression.unit).to_csr()

    def features(self, block: Block, with_points: bool) -> sparse.csr_matrix:
        """Return what a head reads."""
        dense = np.full((len(block), 1), _INTERCEPT, np.float32)
        dense = np.hstack((unit_rows(block.metadata["projected"]), dense)) if with_points else dense
        return sparse.hstack((sparse.csr_matrix(dense), self.tfidf(block)), "csr")
