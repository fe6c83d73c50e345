"""Anderson's acceleration of a fixed-point iteration, for many problems side by side."""

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask

_MEMORY = 8  # steps
_RIDGE = 1e-10  # of the least squares' scale, since successive steps are nearly parallel


class Anderson:
    """Proposes the mixture of the latest steps whose residuals cancel best.

    Each problem owns a run of `sizes` entries. Its plain step must raise some objective. A proposal
    that lowers that is given up, for the plain step from the point before.
    """

    def __init__(self, sizes: Ints, weights: Floats, slack: float) -> None:
        self._sizes, self._roots, self._slack = sizes, np.sqrt(weights), slack
        self._objectives = np.full(len(sizes), -np.inf)
        self._image: Floats = np.zeros(len(weights))
        self._residual: Floats = np.zeros(len(weights))
        self._image_steps, self._residual_steps = np.zeros((2, _MEMORY, len(weights)))
        self._gram = np.zeros((len(sizes), _MEMORY, _MEMORY))
        self._turn = 0

    def propose(self, point: Floats, image: Floats, objectives: Floats) -> Floats:
        """Take a point, its plain step and its objectives, and return the next point."""
        has_failed = ~(objectives >= self._objectives - self._slack)
        is_first = np.isneginf(self._objectives)
        image = np.where(has_failed.repeat(self._sizes), self._image, image)
        residual = (image - point) * self._roots
        self._remember(image - self._image, residual - self._residual)
        self._forget(has_failed | is_first)
        self._image, self._residual = image, residual
        self._objectives = np.where(has_failed, -np.inf, objectives)

        scales = np.trace(self._gram, axis1=1, axis2=2)[:, None, None]
        gram = self._gram + (_RIDGE * scales + 1e-300) * np.eye(_MEMORY)
        mixture = np.linalg.solve(gram, self._products(residual)[..., None])[..., 0]
        return image - np.einsum("me,me->e", mixture.T.repeat(self._sizes, 1), self._image_steps)

    def keep(self, problems: Mask) -> None:
        """Go on with some of the problems."""
        entries = problems.repeat(self._sizes)
        self._sizes, self._objectives = self._sizes[problems], self._objectives[problems]
        self._gram, self._roots = self._gram[problems], self._roots[entries]
        self._image, self._residual = self._image[entries], self._residual[entries]
        self._image_steps = self._image_steps.compress(entries, axis=1)
        self._residual_steps = self._residual_steps.compress(entries, axis=1)

    def _remember(self, image_step: Floats, residual_step: Floats) -> None:
        """Overwrite the oldest step."""
        self._turn = turn = (self._turn + 1) % _MEMORY
        self._image_steps[turn], self._residual_steps[turn] = image_step, residual_step
        self._gram[:, turn] = self._gram[:, :, turn] = self._products(residual_step)

    def _forget(self, problems: Mask) -> None:
        entries = np.flatnonzero(problems.repeat(self._sizes))
        self._image_steps[:, entries] = self._residual_steps[:, entries] = 0
        self._gram[problems] = 0

    def _products(self, vector: Floats) -> Floats:
        """Return problems by remembered steps: their dot products with a vector."""
        starts = self._sizes.cumsum() - self._sizes
        return np.add.reduceat(self._residual_steps * vector, starts, axis=1).T
