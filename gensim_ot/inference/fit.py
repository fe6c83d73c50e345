"""Everything that a model has learned, as one value that is swapped whole."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.boilerplate import Boilerplate
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry.pretrained import Meanings, Pretrained
from gensim_ot.inference import hierarchy
from gensim_ot.inference.coder import Coder
from gensim_ot.inference.edited import EditedInferencer, Unedited
from gensim_ot.inference.lineage import Change, Lineage
from gensim_ot.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.inference.recent import Recent
from gensim_ot.inference.teacher import BlendedInferencer, Teacher
from gensim_ot.inference.transported import TransportedMixture
from gensim_ot.inference.typicality import Typicality
from gensim_ot.solvers import posteriors
from gensim_ot.solvers.base import SMALLEST_PROBABILITY, Inferencer, Solver
from gensim_ot.solvers.renumbering import Renumbering
from gensim_ot.solvers.stc.supervised import MedStcSolver
from gensim_ot.support.arrays import Floats, Ints, Mask, shares

# Words that training never saw rank below all that it did. pyLDAvis cannot take an exact zero.
UNSEEN_PROBABILITY = SMALLEST_PROBABILITY / 1e4
_SMOOTHING = 0.001  # of a held-out likelihood: the share spread over all words
_NAMING_WORDS = 12
_EMBEDDING_MARGINS = 2.0  # what a sure embedding adds to its class


@dataclass(frozen=True, eq=False)
class Fit:
    """A solver, the words that its columns stand for, and the record of its training."""

    solver: Solver
    columns: Columns
    num_terms: int
    num_documents: int
    first_documents: int  # those from which the topics were laid out
    tokens: Floats  # by topic: its part of all training
    removed: Floats  # by word: the tokens that cleaning kept from training
    boilerplate: Boilerplate
    counts: TopicCounts | None  # None where the solver's own topics are what users see
    lineage: Lineage
    documents: Ints | None  # by topic: how many it leads; format 1 did not count them
    typicality: Typicality | None = None
    mixture: MixtureModel | None = None  # estimated from the counts
    teacher: Teacher | None = None  # if training had sentence embeddings
    pretrained: Pretrained | None = None  # if documents are read through word vectors
    coder: Coder | None = None  # if the user has given labels or a codebook
    unedited: Unedited | None = None  # from an edit until the next update
    recent: Recent | None = None  # the updates' evidence of new themes
    refit_advised: bool = False
    history: tuple[float, ...] = ()
    converged: bool = False
    has_themes: bool = True  # unless the documents' words went together only by chance
    changes: tuple[Change, ...] = ()  # by the latest update; not saved

    @cached_property
    def inferencer(self) -> Inferencer:
        """What answers users' questions."""
        return self._edited(self._blended(self.word_reader, self.teacher), self.unedited)

    @property
    def word_reader(self) -> Inferencer:
        """What reads words with the present topics."""
        return self._transported(self.mixture) or self.solver

    def _edited(self, present: Inferencer, before: Unedited | None) -> Inferencer:
        if before is None:
            return present
        words = self._transported(before.mixture) or before.solver or present
        trained = self._edited(self._blended(words, before.teacher), before.earlier)
        return EditedInferencer(trained, present, before.heirs, before.splits)

    def _transported(self, mixture: MixtureModel | None) -> MixtureModel | None:
        if mixture is None or self.meanings is None or self.counts is None:
            return mixture
        return TransportedMixture.of(mixture, self.meanings, self.counts.unit)

    @cached_property
    def meanings(self) -> Meanings | None:
        """The pretrained vectors, if some word of the topics has one for others to move to."""
        pretrained = self.pretrained
        if pretrained is None or (pretrained.rows_of(self.columns.ids) < 0).all():
            return None
        unseen = pretrained.words.ids[pretrained.has_vector]
        return Meanings(pretrained, self.columns.including(unseen))

    @property
    def vocabulary(self) -> Columns:
        """The words that count in a document: the columns, and then any that only have vectors."""
        return self.meanings.vocabulary if self.meanings else self.columns

    @cached_property
    def ranking(self) -> Typicality | None:
        """What says how typical a document is."""
        if self.typicality is None or self.meanings is None:
            return self.typicality
        return replace(self.typicality, meanings=self.meanings)

    def _blended(self, words: Inferencer, teacher: Teacher | None) -> Inferencer:
        solver = self.solver
        return (
            BlendedInferencer(teacher, words, solver.frequencies, solver.mixed)
            if teacher
            else words
        )

    def renumbered(self, renumbering: Renumbering) -> Fit:
        """Carry all that is counted by topic to new numbers. The mixture model is left out."""
        transfer = renumbering.transfer
        return replace(
            self,
            solver=renumbering.apply(self.solver),
            tokens=transfer @ self.tokens,
            counts=self.counts and self.counts.renumbered(transfer),
            mixture=None,
            teacher=self.teacher and self.teacher.renumbered(renumbering.targets, transfer),
            coder=self.coder and self.coder.renumbered(transfer),
            lineage=self.lineage.renumbered(transfer, self.mass),
            documents=None
            if self.documents is None
            else np.rint(transfer @ self.documents).astype(np.int64),
            typicality=self.typicality
            and self.typicality.changed(lambda rows: rows.renumbered(renumbering.targets)),
            unedited=self.unedited and self.unedited.renumbered(transfer),
        )

    def word_counts(self) -> sparse.csr_matrix:
        """Return topics by words: their damped counts, or those that the topics imply."""
        if self.counts is not None:
            return self.counts.counts
        unit = self.tokens.sum() / self.solver.frequencies.by_word.sum()
        return TopicCounts.of_topics(self.solver.topics, self.mass, unit).counts

    def typicality_of(self, block: Block) -> Floats:
        """Rank documents. One that a dropped topic would have led belongs nowhere."""
        assert self.ranking is not None
        (nearest, ranks), inferencer = self.ranking.read(block), self.inferencer
        if isinstance(inferencer, EditedInferencer) and inferencer.has_dropped:
            return ranks * ~inferencer.are_dropped(block)
        return ranks * (nearest >= 0)

    def main_topics(self, data: TrainingSet) -> Ints:
        """Return the largest topic of each of a sample's documents."""
        found = data.workers.map(self.inferencer.proportions, data.embedded_sample.split())
        return np.concatenate([proportions.argmax(axis=1) for proportions in found])

    def class_scores(self, block: Block) -> Floats:
        """Return MedSTC's documents by classes, with what any embeddings add."""
        solver = self.solver
        assert isinstance(solver, MedStcSolver)
        scores, count = solver.class_scores(block), len(solver.classes)
        if "points" not in block.metadata or self.teacher is None or self.teacher.classes is None:
            return scores
        found = posteriors.unpacked(
            self.teacher.classes.posterior(block.metadata["points"], count), count
        )
        return scores + _EMBEDDING_MARGINS * solver.margin * found

    def hierarchy(self) -> Floats:
        """Return the linkage matrix of the topics."""
        words = hierarchy.topic_vectors(self.word_counts(), self.solver.frequencies.idf)
        embeddings = self.teacher.prototypes.directions(len(self.tokens)) if self.teacher else None
        return hierarchy.linkage(words, embeddings)

    def translate(self, block: Block) -> Block:
        """Rewrite a block of word ids in the `vocabulary`, without boilerplate."""
        if "rare" in block.metadata and self.meanings is None:
            block = block.with_metadata(rare=np.full(len(block), None))
        return self.boilerplate.strip(self.vocabulary.translate(block))

    def seen(self, block: Block) -> Block:
        """Keep a translated block's words that training saw. Solvers read no others."""
        return block.within(len(self.columns))

    def kept(self, block: Block) -> Mask:
        """Say which of a block's entries `translate` keeps."""
        kept = self.vocabulary.find(block.words) >= 0
        kept[kept] = self.boilerplate.remaining(self.vocabulary.translate(block)) > 0
        return kept

    def word_shares(self, block: Block, proportions: Floats) -> Floats:
        """Return a block's entries by topics. A word that is not kept follows its document."""
        rows = proportions[block.rows]
        rows[self.kept(block)] = self.inferencer.word_shares(self.translate(block))
        return rows

    @cached_property
    def visible(self) -> Floats:
        """The topics over the columns, without the words that have left the vocabulary."""
        present = self.columns.present
        return self.inferencer.topics if present.all() else shares(self.inferencer.topics * present)

    @cached_property
    def topics(self) -> Floats:
        """The topics over all ids."""
        if np.array_equal(self.columns.ids, np.arange(self.num_terms)):
            topics = self.visible.view()  # so that a mapped file stays shared
        else:
            topics = self.columns.expand(self.visible, self.num_terms, UNSEEN_PROBABILITY)
        topics.flags.writeable = False
        return topics

    @property
    def digest(self) -> str:
        """What tells these topics from those after an edit, an update or a change of ids."""
        return hashlib.sha256(self.tokens.tobytes() + self.columns.ids.tobytes()).hexdigest()

    @property
    def mass(self) -> Floats:
        """Each topic's tokens, kept above zero."""
        return np.maximum(self.tokens, 1e-9 * self.tokens.max())

    @property
    def shares(self) -> Floats:
        """Each topic's share of the training words."""
        return self.mass / self.mass.sum()

    @property
    def largest(self) -> Ints:
        """The topics, by falling share."""
        return np.argsort(-self.shares, kind="stable")

    @cached_property
    def naming_columns(self) -> list[Ints]:
        """Each topic's first few words."""
        return [self.top_columns(topic, _NAMING_WORDS) for topic in range(len(self.tokens))]

    def top_columns(self, topic: int, count: int | None) -> Ints:
        """Return a topic's most probable columns, best first; ``None`` gives all."""
        row, known = self.visible[topic], int(np.count_nonzero(self.columns.present))
        count = known if count is None else min(count, known)
        best = np.argpartition(-row, count - 1)[:count]
        return best[np.lexsort((best, -row[best]))]

    def gamma_and_counts(self, block: Block) -> tuple[Floats, Floats]:
        """Return the pseudo-counts of a block of word ids, and its columns' counts by topic."""
        kept = self.translate(block)
        rows = self.word_shares(block, self.inferencer.proportions(kept))
        rows, block = rows[self.columns.find(block.words) >= 0], self.columns.translate(block)
        entries = block.weights, (block.words, np.arange(len(block.words)))
        by_word = sparse.csr_matrix(entries, (block.num_words, len(block.words)))
        return self.inferencer.pseudo_counts(kept), by_word @ rows

    def log_likelihood(self, block: Block) -> tuple[float, float]:
        """Score each half of a document's distinct words under the mixture of the other half.

        Also return the number of tokens scored, which leaves boilerplate out.
        """
        known, floor = self.seen(self.translate(block)), _SMOOTHING / self.num_terms
        odd = (np.arange(len(known.words)) - known.indptr[known.rows]) % 2 == 1
        unseen = block.weights[self.columns.find(block.words) < 0].sum(dtype=np.float64)
        total = unseen * np.log(floor)
        for half in (odd, ~odd):
            proportions, scored = self.inferencer.proportions(known.where(~half)), known.where(half)
            chances = self.inferencer.word_probabilities(proportions, scored)
            total += (scored.weights * np.log((1 - _SMOOTHING) * chances + floor)).sum()
        return float(total), float(unseen + known.lengths.sum())
