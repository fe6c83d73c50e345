"""`Fit`: the result of training, which reads documents and never changes."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, membership, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import Boilerplate
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.geometry.word_vectors import VocabularyVectors, WordVectors
from gensim_ot.core.inference import hierarchy
from gensim_ot.core.inference.edited import EditedInferencer, TopicMapping
from gensim_ot.core.inference.embedding_head import EmbeddingHead, EmbeddingInferencer
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.core.inference.transported import TransportedMixture
from gensim_ot.core.inference.typicality import Typicality
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.solver import SMALLEST_PROBABILITY, Inferencer, Solver

# Words that training never saw rank below all that it did. pyLDAvis cannot take an exact zero.
UNSEEN_PROBABILITY = SMALLEST_PROBABILITY / 1e4
_HELD_OUT_SMOOTHING = 0.001  # of a held-out likelihood: the share spread over all words


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained solver, and all that was counted from its documents."""

    solver: Solver
    vocabulary: VocabularyIndex
    num_terms: int  # one more than the dictionary's largest id
    num_documents: int
    first_documents: int  # those of the first fit, without the updates'

    # Counts over all training
    tokens: Floats  # by topic
    documents: Ints | None  # by topic: those whose main topic it is; format 1 did not count them
    removed: Floats  # by word: the tokens that cleaning kept from training
    counts: TopicCounts | None  # None where users see the solver's own topics

    # What reads a document
    boilerplate: Boilerplate
    mixture: MixtureModel | None = None  # estimated from the counts
    typicality: Typicality | None = None
    embedding_head: EmbeddingHead | None = None  # if training had sentence embeddings
    pretrained: WordVectors | None = None  # if documents are read through word vectors
    before_edits: TopicMapping | None = None  # from an edit until the next update

    # How the latest training went
    history: tuple[float, ...] = ()  # the objective at each pass
    converged: bool = False
    has_themes: bool = True  # unless the documents' words went together only by chance

    @cached_property
    def inferencer(self) -> Inferencer:
        """What gives documents their shares: from their words, any embeddings, and any edits."""
        return self._edited(self._blended(self.word_reader, self.embedding_head), self.before_edits)

    @property
    def word_reader(self) -> Inferencer:
        """What reads words with the present topics."""
        return self._transported(self.mixture) or self.solver

    def _edited(self, present: Inferencer, before: TopicMapping | None) -> Inferencer:
        if before is None:
            return present
        words = self._transported(before.mixture) or before.solver or present
        trained = self._edited(self._blended(words, before.embedding_head), before.earlier)
        return EditedInferencer(trained, present, before.mapping, before.splits)

    def _transported(self, mixture: MixtureModel | None) -> MixtureModel | None:
        if mixture is None or self.meanings is None or self.counts is None:
            return mixture
        return TransportedMixture.of(mixture, self.meanings, self.counts.unit)

    @cached_property
    def meanings(self) -> VocabularyVectors | None:
        """The pretrained vectors, if some word of the topics has one for others to move to."""
        pretrained = self.pretrained
        if pretrained is None or (pretrained.rows_of(self.vocabulary.ids) < 0).all():
            return None
        unseen = pretrained.words.ids[pretrained.has_vector]
        return VocabularyVectors(pretrained, self.vocabulary.including(unseen))

    @property
    def known_words(self) -> VocabularyIndex:
        """The words that count in a document: the columns, and then any that only have vectors."""
        return self.meanings.known_words if self.meanings else self.vocabulary

    @cached_property
    def ranking(self) -> Typicality | None:
        """The `typicality`, with any word vectors that it reads through."""
        if self.typicality is None or self.meanings is None:
            return self.typicality
        return replace(self.typicality, meanings=self.meanings)

    def _blended(self, words: Inferencer, embedding_head: EmbeddingHead | None) -> Inferencer:
        if embedding_head is None:
            return words
        solver = self.solver
        return EmbeddingInferencer(embedding_head, words, solver.frequencies, solver.mixed)

    def renumbered(self, renumbering: Renumbering) -> Fit:
        """Carry all that is counted by topic to new numbers. The mixture model is left out."""
        transfer = renumbering.transfer
        targets = renumbering.targets
        documents = None
        if self.documents is not None:
            documents = np.rint(transfer @ self.documents).astype(np.int64)
        head = self.embedding_head
        return replace(
            self,
            solver=renumbering.apply(self.solver),
            tokens=transfer @ self.tokens,
            documents=documents,
            counts=self.counts and self.counts.renumbered(transfer),
            mixture=None,
            typicality=self.typicality and self.typicality.renumbered(targets),
            embedding_head=head and head.renumbered(targets, transfer),
            before_edits=self.before_edits and self.before_edits.renumbered(transfer),
        )

    def word_counts(self) -> sparse.csr_matrix:
        """Return topics by words: their sublinear counts, or those that the topics imply."""
        if self.counts is not None:
            return self.counts.counts
        unit = self.tokens.sum() / self.solver.frequencies.by_word.sum()
        return TopicCounts.of_topics(self.solver.topics, self.mass, unit).counts

    def typicality_of(self, block: Block) -> Floats:
        """Rank documents. One that a dropped topic would have led belongs nowhere."""
        assert self.ranking is not None
        nearest, ranks = self.ranking.read(block)
        inferencer = self.inferencer
        if isinstance(inferencer, EditedInferencer) and inferencer.has_dropped:
            return ranks * ~inferencer.are_dropped(block)
        return ranks * (nearest >= 0)

    def main_topics(self, data: TrainingSet) -> Ints:
        """Return the largest topic of each of a sample's documents."""
        by_block = data.workers.map(self.inferencer.proportions, data.embedded_sample.split())
        return np.concatenate([proportions.argmax(axis=1) for proportions in by_block])

    def hierarchy(self) -> Floats:
        """Return the linkage matrix of the topics."""
        words = hierarchy.topic_vectors(self.word_counts(), self.solver.frequencies.idf)
        embeddings = (
            self.embedding_head.prototypes.directions(len(self.tokens))
            if self.embedding_head
            else None
        )
        return hierarchy.linkage(words, embeddings)

    def translate(self, block: Block) -> Block:
        """Rewrite a block of word ids in the `known_words`, without boilerplate."""
        if "rare" in block.metadata and self.meanings is None:
            block = block.with_metadata(rare=np.full(len(block), None))
        return self.boilerplate.strip(self.known_words.translate(block))

    def seen(self, block: Block) -> Block:
        """Keep a translated block's words that training saw. Solvers read no others."""
        return block.within(len(self.vocabulary))

    def kept(self, block: Block) -> Mask:
        """Say which of a block's entries `translate` keeps."""
        kept = self.known_words.find(block.words) >= 0
        kept[kept] = self.boilerplate.remaining(self.known_words.translate(block)) > 0
        return kept

    def word_shares(self, block: Block, proportions: Floats) -> Floats:
        """Return a block's entries by topics. A word that is not kept follows its document."""
        rows = proportions[block.rows]
        rows[self.kept(block)] = self.inferencer.word_shares(self.translate(block))
        return rows

    @cached_property
    def visible(self) -> Floats:
        """The topics over the columns, without the words that have left the dictionary."""
        present = self.vocabulary.present
        return self.inferencer.topics if present.all() else shares(self.inferencer.topics * present)

    @cached_property
    def topics(self) -> Floats:
        """The topics over all ids."""
        if np.array_equal(self.vocabulary.ids, np.arange(self.num_terms)):
            topics = self.visible.view()  # so that a mapped file stays shared
        else:
            topics = self.vocabulary.expand(self.visible, self.num_terms, UNSEEN_PROBABILITY)
        topics.flags.writeable = False
        return topics

    @property
    def digest(self) -> str:
        """What tells these topics from those after an edit, an update or a change of ids."""
        return hashlib.sha256(self.tokens.tobytes() + self.vocabulary.ids.tobytes()).hexdigest()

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

    def top_columns(self, topic: int, count: int | None) -> Ints:
        """Return a topic's most probable columns, best first; ``None`` gives all."""
        row = self.visible[topic]
        num_words = int(np.count_nonzero(self.vocabulary.present))
        count = num_words if count is None else min(count, num_words)
        best = np.argpartition(-row, count - 1)[:count]
        return best[np.lexsort((best, -row[best]))]

    def gamma_and_counts(self, block: Block) -> tuple[Floats, Floats]:
        """Return the pseudo-counts of a block of word ids, and its columns' counts by topic."""
        translated = self.translate(block)
        word_shares = self.word_shares(block, self.inferencer.proportions(translated))
        is_seen = self.vocabulary.find(block.words) >= 0
        seen = self.vocabulary.translate(block)
        weighted = seen.weights[:, None] * word_shares[is_seen]
        counts = membership(seen.words, seen.num_words) @ weighted
        return self.inferencer.pseudo_counts(translated), counts

    def log_likelihood(self, block: Block) -> tuple[float, float]:
        """Score each half of a document's distinct words under the mixture of the other half.

        Also return the number of tokens scored, which leaves boilerplate out.
        """
        floor = _HELD_OUT_SMOOTHING / self.num_terms
        is_unseen = self.vocabulary.find(block.words) < 0
        unseen_tokens = block.weights[is_unseen].sum(dtype=np.float64)
        total = unseen_tokens * np.log(floor)

        seen = self.seen(self.translate(block))
        places = np.arange(len(seen.words)) - seen.indptr[seen.rows]
        for is_scored in places % 2 == 1, places % 2 == 0:
            proportions = self.inferencer.proportions(seen.where(~is_scored))
            scored = seen.where(is_scored)
            chances = self.inferencer.word_probabilities(proportions, scored)
            total += (scored.weights * np.log((1 - _HELD_OUT_SMOOTHING) * chances + floor)).sum()
        return float(total), float(unseen_tokens + seen.lengths.sum())
