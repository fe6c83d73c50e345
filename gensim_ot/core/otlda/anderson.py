"""Anderson's acceleration of a fixed-point iteration, for many problems side by side."""

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask

_MEMORY = 8  # the steps that are mixed
_RIDGE = 1e-10  # of the least squares' scale, since successive steps are nearly parallel
_LEAST_RIDGE = 1e-300  # for a problem that has no steps to mix


class Anderson:
    """Speeds up the iteration ``x ← g(x)``, by mixing its latest steps.

    Call ``g(x)`` the *image* of a point, and ``g(x) - x`` its *residual*. From the latest changes
    ``ΔG`` in the images and ``ΔF`` in the residuals, the next point is::

        g(x) - ΔG c       where c minimises  ‖g(x) - x - ΔF c‖

    The plain iteration must raise some objective. A proposal that lowers it is given up, for the
    plain step from the point before.

    Parameters
    ----------
    sizes : array of int
        The problems lie end to end in every vector, with so many entries each.
    weights : array of float
        Each entry's weight in the norm.
    slack : float
        By how much an objective may fall before a proposal is given up.
    """

    def __init__(self, sizes: Ints, weights: Floats, slack: float) -> None:
        self._sizes = sizes
        self._root_weights = np.sqrt(weights)
        self._slack = slack
        # At the last point. An objective of -inf marks a problem that starts afresh.
        self._objectives = np.full(len(sizes), -np.inf)
        self._image: Floats = np.zeros(len(weights))
        self._residual: Floats = np.zeros(len(weights))
        # ΔG, ΔF and each problem's ΔFᵀΔF, as ring buffers.
        self._image_steps: Floats = np.zeros((_MEMORY, len(weights)))
        self._residual_steps: Floats = np.zeros((_MEMORY, len(weights)))
        self._gram = np.zeros((len(sizes), _MEMORY, _MEMORY))
        self._newest = 0

    def propose(self, point: Floats, image: Floats, objectives: Floats) -> Floats:
        """Take a point, its image and its problems' objectives, and return the next point."""
        has_failed = ~(objectives >= self._objectives - self._slack)  # as NaN does too
        is_first = np.isneginf(self._objectives)
        image = np.where(has_failed.repeat(self._sizes), self._image, image)
        residual = (image - point) * self._root_weights
        self._remember(image - self._image, residual - self._residual)
        self._forget(has_failed | is_first)
        self._image = image
        self._residual = residual
        self._objectives = np.where(has_failed, -np.inf, objectives)

        coefficients = self._least_squares(residual)
        by_entry = coefficients.T.repeat(self._sizes, axis=1)
        return image - np.einsum("me,me->e", by_entry, self._image_steps)

    def keep(self, problems: Mask) -> None:
        """Go on with some of the problems, and drop the others."""
        entries = problems.repeat(self._sizes)
        self._sizes = self._sizes[problems]
        self._objectives = self._objectives[problems]
        self._gram = self._gram[problems]
        self._root_weights = self._root_weights[entries]
        self._image = self._image[entries]
        self._residual = self._residual[entries]
        self._image_steps = self._image_steps.compress(entries, axis=1)
        self._residual_steps = self._residual_steps.compress(entries, axis=1)

    def _remember(self, image_step: Floats, residual_step: Floats) -> None:
        """Overwrite the oldest step."""
        self._newest = (self._newest + 1) % _MEMORY
        self._image_steps[self._newest] = image_step
        self._residual_steps[self._newest] = residual_step
        products = self._products(residual_step)
        self._gram[:, self._newest, :] = products
        self._gram[:, :, self._newest] = products

    def _forget(self, problems: Mask) -> None:
        """Clear some problems' steps, so that their next point is their image."""
        entries = np.flatnonzero(problems.repeat(self._sizes))
        self._image_steps[:, entries] = 0
        self._residual_steps[:, entries] = 0
        self._gram[problems] = 0

    def _least_squares(self, residual: Floats) -> Floats:
        """Return ``c``, problems by remembered steps, from the normal equations."""
        scales = np.trace(self._gram, axis1=1, axis2=2)[:, None, None]
        gram = self._gram + (_RIDGE * scales + _LEAST_RIDGE) * np.eye(_MEMORY)
        return np.linalg.solve(gram, self._products(residual)[..., None])[..., 0]

    def _products(self, vector: Floats) -> Floats:
        """Return ``ΔFᵀ vector``, problems by remembered steps."""
        starts = self._sizes.cumsum() - self._sizes
        return np.add.reduceat(self._residual_steps * vector, starts, axis=1).T
