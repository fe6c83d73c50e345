"""The ways in which people and libraries say that a value is missing."""

import numbers
import sys
from typing import Any

NO_DATE = {"", "-", "?", "#n/a", "n/a", "na", "nan", "nat", "none", "null", "unknown"}


def is_missing(value: Any) -> bool:
    """Say whether a value is ``None``, NaN, one of pandas' markers, or blank text."""
    if isinstance(value, str):
        return not value.strip()
    pandas = sys.modules.get("pandas")  # whoever holds its markers has imported it
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return True
    return isinstance(value, numbers.Real) and value != value
