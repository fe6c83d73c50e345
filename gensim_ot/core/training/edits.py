"""Merging, dropping and reordering a fit's topics, with no further training.

`topic_split` has the remaining edit, which needs documents.
"""

from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import shares
from gensim_ot.core.inference.edited import TopicMapping
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.renumbering import Renumbering


def edited(fit: Fit, renumbering: Renumbering) -> Fit:
    """Merge or drop topics, so that a document's new shares add up to its shares before."""
    if fit.before_edits is None:
        fit = with_topic_mapping(fit)
    return renumbered_with_mixture(fit, renumbering)


def with_topic_mapping(fit: Fit) -> Fit:
    """Keep what reads documents at present, so that it can go on reading them after edits."""
    num_topics = len(fit.tokens)
    earlier = fit.before_edits
    mapping = TopicMapping(
        mixture=fit.mixture,
        solver=fit.solver if fit.mixture is None else None,
        embedding_head=fit.embedding_head,
        mapping=np.eye(num_topics, dtype=np.float32),
        splits=np.zeros((0, num_topics), np.float32) if earlier is None else earlier.splits,
        earlier=earlier,
    )
    return replace(fit, before_edits=mapping)


def renumbered_with_mixture(fit: Fit, renumbering: Renumbering) -> Fit:
    """Renumber a fit, and also its mixture model, which `Fit.renumbered` leaves out.

    Merged topics are averaged by their tokens. Unless the fit has a `TopicMapping`, the topics
    that are left compete anew for each document.
    """
    renumbered = fit.renumbered(renumbering)
    mixture = fit.mixture
    if mixture is None:
        return renumbered
    positive_tokens = np.maximum(mixture.tokens, 1e-9 * mixture.tokens.max())
    weights = shares(renumbering.transfer * positive_tokens).astype(np.float32)
    mixture = replace(
        mixture,
        topics=weights @ mixture.topics,
        tokens=renumbering.transfer @ mixture.tokens,
    )
    return replace(renumbered, mixture=mixture)
