"""CSV that spreadsheets open as it was meant."""

import codecs
import csv
import io
import itertools
import numbers
import re
from collections.abc import Iterable, Sequence
from typing import Any

from gensim_ot.support.files import replacing
from gensim_ot.support.missing import is_missing

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?%?")  # a signed number runs nothing


def write_csv(target: Any, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write to a name, in one step, or to an open file of text or of bytes."""
    lines = (list(map(as_cell, row)) for row in itertools.chain([header], rows))
    if isinstance(target, io.TextIOBase):
        csv.writer(target).writerows(lines)
        return
    with replacing(target) as file:
        csv.writer(codecs.getwriter("utf-8-sig")(file, "replace")).writerows(lines)


def as_cell(value: Any) -> str:
    """Return a value as text that stays text."""
    if is_missing(value) and not isinstance(value, str):
        return ""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return f"{float(value):.7g}" if abs(float(value)) < 1e7 else repr(float(value))
    text = ", ".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)
    text = text.replace("\0", "")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
