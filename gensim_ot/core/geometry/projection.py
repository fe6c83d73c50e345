"""Brings sentence embeddings, from any encoder, into a small centred space."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, unit_rows
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.geometry.clustering import common_direction
from gensim_ot.core.workers import Workers

_DIMENSIONS, _FITTED_ROWS, _FEWEST_ROWS = 128, 4096, 3


@dataclass(frozen=True, eq=False)
class Projection:
    """The embeddings' centre and their principal axes."""

    centre: Floats
    axes: Floats  # the encoder's dimensions by ours

    @classmethod
    def fit(cls, embeddings: Embeddings, positions: Ints, workers: Workers) -> Projection:
        """Find the axes of a bounded number of the rows at some positions."""
        rows = embeddings.take(positions[:: len(positions) // _FITTED_ROWS + 1], workers)
        if not len(rows := rows[rows.any(axis=1)]):
            raise ValueError("embeddings holds nothing but zeros. Pass what the encoder returned.")
        if distinct_points(rows).sum() < _FEWEST_ROWS:  # their mean would give them away
            width = rows.shape[1]
            return cls(0 * rows[0], np.eye(width, min(width, _DIMENSIONS), dtype=np.float32))
        centre = common_direction(rows)
        return cls(centre, _principal_axes(unit_rows(rows - centre)))

    def check_width(self, embeddings: Embeddings) -> None:
        """Refuse embeddings that cannot be from the same encoder."""
        if len(embeddings) and embeddings.width != len(self.centre):
            raise ValueError(
                f"embeddings has {embeddings.width} dimensions, and the model was trained with "
                f"{len(self.centre)}. Use the encoder that it was trained with."
            )

    def __call__(self, rows: Floats) -> Floats:
        """Return each row's centred direction along the axes, or zeros for a row of zeros."""
        return unit_rows(rows - self.centre) @ self.axes * rows.any(axis=1, keepdims=True)

    def restored(self, points: Floats) -> Floats:
        """Return embeddings that have about these points."""
        spread = np.sqrt(max(1 - float(self.centre @ self.centre), 0))
        return self.centre + np.float32(spread) * unit_rows(points) @ self.axes.T


def _principal_axes(rows: Floats) -> Floats:
    """Narrow wide rows first, by a power step, since a full eigensystem takes cubic time."""
    if rows.shape[1] <= 4 * _DIMENSIONS:
        return np.ascontiguousarray(np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :_DIMENSIONS])
    shape = rows.shape[1], 2 * _DIMENSIONS
    random = np.random.default_rng(0).standard_normal(shape, np.float32)
    # The faint random part supplies the axes that fewer rows than axes leave open.
    basis = np.linalg.qr(rows.T @ (rows @ random) + np.float32(1e-3) * random)[0]
    return basis @ _principal_axes(rows @ basis)
