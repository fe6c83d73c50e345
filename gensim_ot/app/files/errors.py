"""The error that refuses a file, the limits on a file's size, and help with wording a refusal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gensim_ot.core.messages import harmless_deprecations

MAX_BYTES = 500_000_000  # of a file or a folder, uncompressed
MAX_ROWS = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELLS = 50_000_000

MOST_LISTED = 15  # names or numbers in one message
_LONGEST_EXCERPT = 50  # characters of a file's value that a message quotes
_LONGEST_CAUSE = 200  # characters of another library's message that ours repeats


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
        self.problem = problem
        self.option = option
        self.examples = examples

    def __str__(self) -> str:
        return self._with_examples(prefix=f"{self.option}=")

    def for_command_line(self) -> str:
        """Return the message with its option spelled as a flag, such as ``--date-format``."""
        flag = f"--{self.option}".replace("_", "-")
        return self._with_examples(prefix=f"{flag} ")

    def _with_examples(self, prefix: str) -> str:
        if not self.examples:
            return self.problem
        settings = [prefix + _as_typed(example) for example in self.examples]
        return f"{self.problem} Try {' or '.join(settings)}."


def _as_typed(value: object) -> str:
    """Spell a value so that both Python and a shell take it."""
    if isinstance(value, str) and value.isprintable():
        return f'"{value}"'
    return repr(value)


def restated(error: ReadError, problem: str) -> ReadError:
    """Return an error that states another problem, with the same option and examples."""
    return ReadError(problem, error.option, *error.examples)


def check_limits(*, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    """Refuse a size in bytes, or a shape, that is too large. Readers call this as they go."""
    if size > MAX_BYTES:
        raise _over_limit(MAX_BYTES, "bytes, uncompressed")
    if rows > MAX_ROWS:
        raise _over_limit(MAX_ROWS, "rows")
    if columns > MAX_COLUMNS:
        raise _over_limit(MAX_COLUMNS, "columns")
    if rows * columns > MAX_CELLS:
        raise _over_limit(MAX_CELLS, "cells")


def _over_limit(limit: int, unit: str) -> ReadError:
    return ReadError(f"It is over the limit of {limit:,} {unit}. Split it.")


@contextmanager
def parsing(kind: str, extra: str | None = None) -> Iterator[None]:
    """Turn the failure of a library that parses some `kind` of file into a `ReadError`.

    If the library is optional, `extra` names the package's extra that installs it.
    """
    try:
        with harmless_deprecations():
            yield
    except (ReadError, MemoryError, Warning):  # none of them means that the file is damaged
        raise
    except Exception as error:  # archives, XML and each library raise their own kinds
        if extra and isinstance(error, ImportError):
            problem = f"To read this {kind}, run: pip install 'gensim-ot[{extra}]'"
        else:
            cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
            problem = f"It is not a whole {kind}, or has a password ({cause}). Save it again."
        raise ReadError(problem) from error


def excerpt(value: str) -> str:
    """Quote a value from a file, on one line and cut short."""
    if len(value) > _LONGEST_EXCERPT:
        value = value[: _LONGEST_EXCERPT - len("...")] + "..."
    return repr(value)


def listing(names: Iterable[str]) -> str:
    """Quote the first few of some names, and count the rest."""
    quoted = [excerpt(name) for name in names]
    listed = ", ".join(quoted[:MOST_LISTED])
    if len(quoted) > MOST_LISTED:
        return f"{listed} and {len(quoted) - MOST_LISTED} more"
    return listed
