"""The tables of `OTLdaModel.transport_plan`."""

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.explore.table import Table
from gensim_ot.inference.transported import TransportedMixture
from gensim_ot.models.query import Query


def of_answer(
    query: Query, reader: TransportedMixture, document: Block, topic: int, size: int
) -> Table:
    """List the words that give a topic the most of its share, and where each goes."""
    moves = reader.moves(document, query.fit.inferencer.proportions(document), topic)
    words = query.words_of(document.words)
    words += [", ".join(rare.spellings) for rare in document.rare_words if rare]
    targets = query.words_of(moves.targets)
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


def cheapest(query: Query, document: Block, topic: int, size: int) -> Table:
    """List the moves of the unregularised plan between a document's and a topic's words."""
    plan = query.solver.exact_plan(document, topic, size)
    words, topic_words = query.words_of(plan.words), query.words_of(plan.topic_words)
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
