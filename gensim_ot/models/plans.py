"""The two kinds of table that `OTLdaModel.transport_plan` returns."""

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.inference.transported import TransportedMixture
from gensim_ot.models.snapshot import Snapshot


def plan_behind_share(
    snapshot: Snapshot, mixture: TransportedMixture, document: Block, topic: int, num_words: int
) -> Table:
    """List the words that give a topic the most of its share, and the topic word each goes to."""
    proportions = snapshot.fit.inferencer.proportions(document)
    moves = mixture.moves(document, proportions, topic)
    words = snapshot.words_of(document.words)
    words += [", ".join(rare.spellings) for rare in document.rare_words if rare]  # read as one
    topic_words = snapshot.words_of(moves.targets)
    heaviest = np.argsort(-moves.masses, kind="stable")[:num_words]
    listed_mass = moves.masses[heaviest].sum()
    return Table(
        {
            "word": words[move],
            "topic_word": topic_words[move],
            "mass": float(moves.masses[move] / listed_mass),
            "cost": float(moves.costs[move]),
            "share": float(moves.masses[move]),
        }
        for move in heaviest
    )


def cheapest_plan(snapshot: Snapshot, document: Block, topic: int, num_words: int) -> Table:
    """List the moves of the unregularised plan between a document's and a topic's top words."""
    plan = snapshot.solver.exact_plan(document, topic, num_words)
    words = snapshot.words_of(plan.words)
    topic_words = snapshot.words_of(plan.topic_words)
    rows, columns = np.nonzero(plan.masses > 0)
    heaviest = np.argsort(-plan.masses[rows, columns], kind="stable")
    return Table(
        {
            "word": words[row],
            "topic_word": topic_words[column],
            "mass": float(plan.masses[row, column]),
            "cost": float(plan.costs[row, column]),
        }
        for row, column in zip(rows[heaviest], columns[heaviest], strict=True)
    )
