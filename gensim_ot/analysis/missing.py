"""The ways in which people and libraries say that a value is missing."""

import numbers
import sys
from typing import Any

# What people write, in lower case, where a column of dates or numbers has none.
MISSING_WORDS = {"", "-", "?", "#n/a", "n/a", "na", "nan", "nat", "none", "null", "unknown"}


def is_missing(value: Any) -> bool:
    """Say whether a value is ``None``, NaN, one of pandas' markers, or blank text."""
    if value is None:
        return True
    if isinstance(value, str):
        return not value.strip()
    pandas = sys.modules.get("pandas")  # whoever holds its markers has imported it
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return True
    return isinstance(value, numbers.Real) and value != value  # only NaN differs from itself
