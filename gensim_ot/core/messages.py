"""What the library tells its user as it works: warnings, and a line of progress."""

from __future__ import annotations

import contextlib
import inspect
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

QUIET_SECONDS = 2.0  # a shorter fit shows no progress
DEPRECATIONS = DeprecationWarning, PendingDeprecationWarning, FutureWarning


class GensimOtWarning(UserWarning):
    """The category of every warning that gensim-ot gives, for use in warning filters."""


class ConvergenceWarning(GensimOtWarning):
    """Training reached its limit of passes while the topics were still changing."""


def warn(message: str, category: type[Warning] = GensimOtWarning) -> None:
    """Warn from the first frame outside this package."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("gensim_ot."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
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


def counted(count: int, noun: str) -> str:
    """Return such as "1 text" or "2,000 texts"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


class Progress:
    """Shows the stage that a fit is in, and the time that it has taken."""

    def __init__(self, bar: Any = None) -> None:
        self._bar = bar

    def announce(self, stage: str) -> None:
        """Name the present stage."""
        if self._bar is not None:
            self._bar.set_description_str(stage, refresh=False)
            self.tick()

    def tick(self) -> None:
        """Keep the clock moving."""
        if self._bar is not None:
            self._bar.update()


@contextmanager
def progress_line(title: str) -> Iterator[Progress]:
    """Show progress on a terminal or in a notebook, once a fit turns out to be long."""
    if not _is_watched():
        yield Progress()
        return
    from tqdm import tqdm

    line = title + " [{elapsed}] {desc}"
    with tqdm(bar_format=line, delay=QUIET_SECONDS, miniters=1, leave=False) as bar:
        yield Progress(bar)


def _is_watched() -> bool:
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or bool(getattr(sys.stderr, "isatty", bool)())
