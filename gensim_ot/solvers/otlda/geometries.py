"""Builds each solver's geometry from a training set, and extends it to an update's new words."""

from dataclasses import replace

from gensim_ot.corpus.frequencies import DocumentFrequencies
from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry import word_space
from gensim_ot.geometry.cost import derive_cost_offset, mean_word_cost
from gensim_ot.geometry.dense import LARGEST_EXPONENT, DenseGeometry
from gensim_ot.geometry.near_far import NearFarGeometry, build_kernels, count_groups
from gensim_ot.solvers.otlda.base import TRANSPORT_RATIO, Regularizers
from gensim_ot.support.arrays import Floats, unit_rows
from gensim_ot.support.checks import require_memory


def near_far(
    data: TrainingSet, embedding: Floats, chosen: Regularizers, num_topics: int
) -> NearFarGeometry:
    """Build the default path's geometry."""
    scale, offset = mean_word_cost(embedding), _cost_offset(data, embedding)
    gammas = chosen.cost or TRANSPORT_RATIO * scale, chosen.topic or TRANSPORT_RATIO * scale
    groups, rng = count_groups(len(embedding), num_topics), data.rng("kernels")
    cost_kernel, topic_kernel = data.shared(
        (word_space.fingerprint(embedding), groups, *gammas),
        lambda: build_kernels(embedding, offset, gammas, data.workers, rng, groups),
    )
    return NearFarGeometry(embedding, offset, cost_kernel, topic_kernel)


def dense(
    data: TrainingSet,
    embedding: Floats,
    chosen: Regularizers,
    own_costs: Floats | None,
    is_double: bool,
) -> DenseGeometry:
    """Build the exact method's geometry."""
    offset = _cost_offset(data, embedding)
    if own_costs is None:
        mean, largest = mean_word_cost(embedding), 2 + offset
    else:
        mean, largest = own_costs.mean(), own_costs.max()
    # Proposition 1 needs steps 1 and 3 to share their regulariser.
    usual = max(TRANSPORT_RATIO * mean, largest / LARGEST_EXPONENT) or 1.0
    gammas = float(chosen.cost or usual), float(chosen.topic or usual)
    directions = embedding if own_costs is None else None
    return DenseGeometry(own_costs, directions, offset, *gammas, is_double).checked()


def extended(
    geometry: NearFarGeometry | DenseGeometry,
    data: TrainingSet,
    frequencies: DocumentFrequencies,
    pretrained: Floats | None,
    own_costs: Floats | None,
) -> NearFarGeometry | DenseGeometry:
    """Give an update's new words a place."""
    if isinstance(geometry, DenseGeometry) and own_costs is not None:
        return replace(geometry, cost_matrix=own_costs).checked()
    if geometry.embedding is None:
        raise ValueError("The model has lost its cost_matrix. Train a new one.")
    if len(geometry.embedding) == len(data.columns):
        return geometry
    embedding = word_space.extended_embedding(
        data, unit_rows(geometry.embedding[:]), frequencies, pretrained
    )
    if isinstance(geometry, DenseGeometry):
        return geometry.extended(embedding)
    return geometry.extended(embedding, data.workers, data.rng("kernels"))


def require_dense_memory(data: TrainingSet, num_topics: int) -> None:
    """Refuse a corpus that is too large for the exact method."""
    require_memory(
        8 * (2 * len(data.columns) ** 2 + 3 * data.corpus.size.entries * num_topics),
        f"The exact method on {len(data.columns):,} words and {len(data.corpus):,} documents",
        "Leave out exact=True and cost_matrix, or use fewer words and documents.",
    )


def _cost_offset(data: TrainingSet, embedding: Floats) -> float:
    regularizer = TRANSPORT_RATIO * mean_word_cost(embedding)
    return derive_cost_offset(embedding, data.frequencies.by_word, regularizer)
