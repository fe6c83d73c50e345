"""What a command says, and how it ends. Results go to standard output, and all else to error."""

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
from typing import TextIO

import typer

from gensim_ot.app.cli.wording import for_command
from gensim_ot.app.files.errors import ReadError
from gensim_ot.core.messages import DEPRECATIONS, harmless_deprecations

_INTERRUPTED = 130  # the exit code after Ctrl-C
_LONGEST_LINE = 800  # characters of a message
_JOINERS = "\u200c\u200d"  # invisible, but part of how Persian, Hindi and emoji are spelled
_OBJECTS_BETWEEN_COLLECTIONS = 10**6  # of garbage; Python's default is 700
_PROGRESS_LOGGER = "gensim_ot.text"  # it logs the stages of a `TextModel`'s work


def say(message: str) -> None:
    """Write a message to standard error, as one line."""
    line = " ".join(message.split())[:_LONGEST_LINE]
    print(_printable(line), file=sys.stderr)


def show(result: object) -> None:
    """Write a result to standard output, even if its console lacks some of the letters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    lines = [_printable(line) for line in str(result).split("\n")]
    print("\n".join(lines), flush=True)


def _printable(line: str) -> str:
    """Escape the control characters, which a terminal would obey."""
    return "".join(
        char if char.isprintable() or char in _JOINERS else ascii(char).strip("'") for char in line
    )


def run(command: Callable[[], int | None]) -> int:
    """Run a command, with its warnings and errors as plain lines, and return its exit code."""
    try:
        with (
            _termination_as_interrupt(),
            _rare_garbage_collection(),
            harmless_deprecations(),
            _saying_warnings(),
            _saying_progress(),
        ):
            exit_code = command() or 0
    except typer.TyperException as error:
        say(f"error: {error.format_message()} (See --help.)")
        return error.exit_code
    except Exception as error:
        if os.environ.get("GENSIM_OT_TRACEBACK"):
            raise
        say(f"error: {_explanation(error)}")
        return 1
    if exit_code == _INTERRUPTED:
        say("error: Interrupted.")
    return exit_code


def _explanation(error: Exception) -> str:
    if isinstance(error, ReadError):
        return error.for_command_line()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try fewer texts, or fewer topics."
    if isinstance(error, (ValueError, IndexError, OSError, ImportError)):  # the kinds that we raise
        return for_command(str(error))
    return f"{type(error).__name__}: {error} (Set GENSIM_OT_TRACEBACK=1 to see where.)"


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that unfinished files are cleared away."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Save the time that the collector would spend on millions of objects that live to the end."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # its last visit, as the process ends, takes most of a second
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)


@contextmanager
def _saying_warnings() -> Iterator[None]:
    """Make each warning a plain line, apart from deprecations, which are for programmers."""
    show_as_usual = warnings.showwarning

    def show_warning(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: TextIO | None = None,
        line: str | None = None,
    ) -> None:
        if issubclass(category, DEPRECATIONS):
            show_as_usual(message, category, filename, lineno, file, line)
        else:
            say(f"warning: {for_command(str(message))}")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        warnings.simplefilter("default", UserWarning)
        yield


class _ProgressHandler(logging.Handler):
    """Says each line that the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        say(for_command(record.getMessage()))


@contextmanager
def _saying_progress() -> Iterator[None]:
    logger = logging.getLogger(_PROGRESS_LOGGER)
    previous_level = logger.level
    handler = _ProgressHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
