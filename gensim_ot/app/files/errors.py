"""Refusals, worded for Python and for a command line, and the limits that cause some."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gensim_ot.core.messages import harmless_deprecations

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELLS = 50_000_000


class ReadError(ValueError):
    """A file cannot be read, or can be read in more than one way.

    Attributes
    ----------
    problem : str
        What is wrong, and where.
    option : str or None
        The argument of `read_texts` that settles it, if one does.
    examples : tuple
        Values to try for that argument.
    """

    def __init__(self, problem: str, option: str | None = None, *examples: object) -> None:
        super().__init__(problem, option, *examples)
        self.problem, self.option, self.examples = problem, option, examples

    def __str__(self) -> str:
        return self._with_cure(f"{self.option}=")

    def for_command_line(self) -> str:
        """Return the message with its option spelled as a flag, such as ``--date-format``."""
        return self._with_cure(f"--{self.option} ".replace("_", "-"))

    def _with_cure(self, prefix: str) -> str:
        if not self.examples:
            return self.problem
        settings = (prefix + _literal(example) for example in self.examples)
        return f"{self.problem} Try {' or '.join(settings)}."


def _literal(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) and value.isprintable() else repr(value)


def check_limits(*, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    """Refuse a size in bytes, or a shape, that is too large. Readers call this as they go."""
    for found, limit, unit in (
        (size, MAX_BYTES, "bytes, uncompressed"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if found > limit:
            raise ReadError(f"It is over the limit of {limit:,} {unit}. Split it.")


@contextmanager
def parsing(kind: str, extra: str | None = None) -> Iterator[None]:
    """Turn a library's failure, or its absence if it comes with an `extra`, into a refusal."""
    try:
        with harmless_deprecations():
            yield
    except (ReadError, MemoryError, Warning):  # none of them means that the file is damaged
        raise
    except Exception as error:  # archives, XML and each library raise their own kinds
        if extra and isinstance(error, ImportError):
            problem = f"To read this {kind}, run: pip install 'gensim-ot[{extra}]'"
        else:
            cause = " ".join(str(error).split())[:200]
            problem = f"It is not a whole {kind}, or has a password ({cause}). Save it again."
        raise ReadError(problem) from error


def excerpt(value: str) -> str:
    """Quote a value from a file, on one line and cut short."""
    return repr(value if len(value) <= 50 else value[:47] + "...")


def listing(names: Iterable[str]) -> str:
    """Quote the first of some names."""
    quoted = [excerpt(name) for name in names]
    return ", ".join(quoted[:15]) + (f" and {len(quoted) - 15} more" if quoted[15:] else "")
