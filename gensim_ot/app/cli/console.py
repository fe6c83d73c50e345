"""What a command says on standard error, and how it ends."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from gensim_ot.app.cli.wording import for_command
from gensim_ot.app.files.errors import ReadError
from gensim_ot.core.messages import DEPRECATIONS, harmless_deprecations

INTERRUPTED = 130
_LONGEST_LINE = 800
_JOINERS = "\u200c\u200d"  # invisible, but part of how Persian, Hindi and emoji are spelled
_RARELY = 10**6  # new objects between two collections


def say(message: object) -> None:
    """Write one line, without the control characters that a terminal would obey."""
    print(_printable(" ".join(str(message).split())[:_LONGEST_LINE]), file=sys.stderr)


def show(result: object) -> None:
    """Write to standard output, whose console may lack some letters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    print("\n".join(map(_printable, str(result).split("\n"))), flush=True)


def _printable(line: str) -> str:
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in line)


def run(command: Callable[[], int | None]) -> int:
    """Turn warnings and errors into plain lines, and return the exit code."""
    # Being told to end is then an interrupt, which clears away unfinished files.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Millions of small objects live to the end, and the collector would keep visiting them all.
    thresholds = gc.get_threshold()
    gc.set_threshold(_RARELY)
    atexit.register(gc.freeze)  # also as the process ends, for most of a second
    try:
        with harmless_deprecations(), _saying_warnings(), _speaking():
            code = command() or 0
    except typer.TyperException as error:
        say(f"error: {error.format_message()} (See --help.)")
        return error.exit_code
    except Exception as error:
        if os.environ.get("GENSIM_OT_TRACEBACK"):
            raise
        say(f"error: {_explained(error)}")
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
        gc.set_threshold(*thresholds)
    if code == INTERRUPTED:
        say("error: Interrupted.")
    return code


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(for_command(record.getMessage()))


@contextmanager
def _speaking() -> Iterator[None]:
    """Show the library's progress."""
    logger, handler = logging.getLogger("gensim_ot.text"), _Saying()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _explained(error: Exception) -> str:
    if isinstance(error, ReadError):
        return error.for_command_line()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try fewer texts, or fewer topics."
    if isinstance(error, (ValueError, IndexError, OSError, ImportError)):
        return for_command(error)
    return f"{type(error).__name__}: {error} (Set GENSIM_OT_TRACEBACK=1 to see where.)"


@contextmanager
def _saying_warnings() -> Iterator[None]:
    """Make each warning a plain line, apart from deprecations, which are for programmers."""
    show_as_usual = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if issubclass(category, DEPRECATIONS):
            show_as_usual(message, category, *place)
        else:
            say(f"warning: {for_command(message)}")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning  # type: ignore[assignment]
        warnings.simplefilter("default", UserWarning)
        yield
