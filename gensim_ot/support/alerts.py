"""Warnings that point at the user's own line, and messages in the user's own terms."""

import contextlib
import inspect
import warnings
from collections.abc import Iterator
from contextvars import ContextVar

IN_COMMAND = ContextVar("IN_COMMAND", default=False)
_FLAGS = {"num_topics": "topics", "seed_topics": "seed_words", "nlp": "language"}
DEPRECATIONS = DeprecationWarning, PendingDeprecationWarning, FutureWarning


class GensimOtWarning(UserWarning):
    """The category of every warning that gensim-ot gives, for use in warning filters."""


class ConvergenceWarning(GensimOtWarning):
    """Training reached its limit of passes while the topics were still changing."""


def warn(message: str, category: type[Warning] = GensimOtWarning) -> None:
    """Warn from the first frame outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("gensim_ot."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextlib.contextmanager
def harmless_deprecations() -> Iterator[None]:
    """Let another library finish its work, even where a filter makes its deprecations errors.

    They are passed on afterwards, so filters that only show them, as pytest's do, still can.
    """
    with warnings.catch_warnings(record=True) as caught:
        for category in DEPRECATIONS:
            warnings.simplefilter("always", category)
        yield
    for warning in caught:
        with contextlib.suppress(*DEPRECATIONS):
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno
            )


def either(python: str, command: str) -> str:
    """Choose a cure's wording by who will read it."""
    return command if IN_COMMAND.get() else python


def argument(name: str, value: object = None) -> str:
    """Name an argument, with any value, as Python or the command line writes it."""
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if value is None:
        return either(name, flag)
    return either(f"{name}={value!r}", f"{flag} {value}")


def counted(count: int, noun: str) -> str:
    """Return such as "1 text" or "2,000 texts"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
