"""The tables of `OTLdaModel.transport_plan`."""

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.inference.transported import TransportedMixture
from gensim_ot.models.snapshot import Snapshot


def of_answer(
    snapshot: Snapshot, reader: TransportedMixture, document: Block, topic: int, size: int
) -> Table:
    """List the words that give a topic the most of its share, and where each goes."""
    moves = reader.moves(document, snapshot.fit.inferencer.proportions(document), topic)
    words = snapshot.words_of(document.words)
    words += [", ".join(rare.spellings) for rare in document.rare_words if rare]
    targets = snapshot.words_of(moves.targets)
    heaviest = np.argsort(-moves.masses, kind="stable")[:size]
    return Table(
        {
            "word": words[i],
            "topic_word": targets[i],
            "mass": float(moves.masses[i] / moves.masses[heaviest].sum()),
            "cost": float(moves.costs[i]),
            "share": float(moves.masses[i]),
        }
        for i in heaviest
    )


def cheapest(snapshot: Snapshot, document: Block, topic: int, size: int) -> Table:
    """List the moves of the unregularised plan between a document's and a topic's words."""
    plan = snapshot.solver.exact_plan(document, topic, size)
    words, topic_words = snapshot.words_of(plan.words), snapshot.words_of(plan.topic_words)
    cells = sorted(np.argwhere(plan.masses > 0).tolist(), key=lambda at: -plan.masses[tuple(at)])
    return Table(
        {
            "word": words[i],
            "topic_word": topic_words[j],
            "mass": float(plan.masses[i, j]),
            "cost": float(plan.costs[i, j]),
        }
        for i, j in cells
    )
