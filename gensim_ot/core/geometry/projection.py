"""Brings sentence embeddings, from any encoder, into a small centred space."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, unit_rows
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.geometry.clustering import common_direction
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.workers import Workers

_DIMENSIONS = 128  # the most that a projected embedding has
_FITTED_ROWS = 4096  # the most embeddings from which the axes are found
_WIDEST_EXACT = 4 * _DIMENSIONS  # the most dimensions for a full eigensystem, of cubic cost
_NARROWED_WIDTH = 2 * _DIMENSIONS  # to which wider embeddings are cut first


@dataclass(frozen=True, eq=False)
class Projection:
    """Principal component analysis of embeddings: a centre to subtract, and axes to project on."""

    centre: Floats
    axes: Floats  # the encoder's dimensions by ours

    @classmethod
    def fit(cls, embeddings: Embeddings, positions: Ints, workers: Workers) -> Projection:
        """Find the centre and axes from a bounded number of the rows at some positions."""
        step = len(positions) // _FITTED_ROWS + 1
        rows = embeddings.take(positions[::step], workers)
        rows = rows[rows.any(axis=1)]
        if not len(rows):
            raise ValueError("embeddings holds nothing but zeros. Pass what the encoder returned.")
        if distinct_points(rows).sum() < FEWEST_DOCUMENTS:  # their mean would give them away
            width = embeddings.width
            first_axes = np.eye(width, min(width, _DIMENSIONS), dtype=np.float32)
            return cls(centre=np.zeros(width, np.float32), axes=first_axes)
        centre = common_direction(rows)
        return cls(centre=centre, axes=_principal_axes(unit_rows(rows - centre)))

    def check_width(self, embeddings: Embeddings) -> None:
        """Refuse embeddings that cannot be from the same encoder."""
        if len(embeddings) and embeddings.width != len(self.centre):
            raise ValueError(
                f"embeddings has {embeddings.width} dimensions, and the model was trained with "
                f"{len(self.centre)}. Use the encoder that it was trained with."
            )

    def __call__(self, rows: Floats) -> Floats:
        """Project each row's direction from the centre. A row of zeros gives zeros."""
        has_embedding = rows.any(axis=1, keepdims=True)
        return (unit_rows(rows - self.centre) @ self.axes) * has_embedding

    def restored(self, projected: Floats) -> Floats:
        """Undo the projection, as far as that can be done: return rows of about length one."""
        radius = np.sqrt(max(1 - float(self.centre @ self.centre), 0))
        return self.centre + np.float32(radius) * unit_rows(projected) @ self.axes.T


def _principal_axes(rows: Floats) -> Floats:
    """Return the leading principal axes of centred rows, as columns."""
    width = rows.shape[1]
    if width <= _WIDEST_EXACT:
        _, ascending_axes = np.linalg.eigh(rows.T @ rows)
        return np.ascontiguousarray(ascending_axes[:, ::-1][:, :_DIMENSIONS])

    # One step of the power method, from random axes, finds a narrower space to solve in. With
    # fewer rows than axes some are left open, and a faint trace of the random ones fills those.
    random_axes = np.random.default_rng(0).standard_normal((width, _NARROWED_WIDTH), np.float32)
    stretched = rows.T @ (rows @ random_axes)
    basis, _ = np.linalg.qr(stretched + np.float32(1e-3) * random_axes)
    return basis @ _principal_axes(rows @ basis)
