"""Warnings that point at the user's own line."""

import inspect
import warnings


class ConvergenceWarning(UserWarning):
    """Training reached its limit of passes while the topics were still changing."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the first frame outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("gensim_ot."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
