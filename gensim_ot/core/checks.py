"""Checks of options and sizes, with errors that name the cause and the cure."""

import contextlib
import math
import numbers
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np


def whole_number(name: str, value: Any, minimum: int) -> int:
    """Return an option as an int; ``10.0`` counts as whole, as it does for gensim."""
    if not (_is_finite(value) and value == int(value) and value >= minimum):
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    """Return an option as a float between two inclusive limits."""
    if not (_is_finite(value) and low <= value <= high):
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}.")
    return float(value)


def optional_number(name: str, value: Any, low: float, high: float) -> float | None:
    """Check as `number` does, and let through the ``None`` that asks for the default."""
    return None if value is None else number(name, value, low, high)


def one_of(name: str, value: Any, allowed: Collection[str]) -> str:
    """Return an option that is one of a few words."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be {' or '.join(map(repr, allowed))}; got {value!r}.")
    return value


def float_type(name: str, value: Any) -> np.dtype[Any]:
    """Return an option as a floating-point dtype."""
    with contextlib.suppress(TypeError):
        if np.issubdtype(value, np.floating):
            return np.dtype(value)
    raise ValueError(f"{name} must be a float type, such as numpy.float32; got {value!r}.")


def require_memory(size: float, job: str, cure: str) -> None:
    """Refuse a job of `size` bytes that this machine cannot hold, before allocating."""
    limit = _memory_limit()
    if size > limit:
        raise MemoryError(
            f"{job} needs about {size / 1e9:,.1f} GB of memory, "
            f"and this machine has {limit / 1e9:,.1f} GB. {cure}"
        )


def _is_finite(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def _memory_limit() -> float:
    limits = [2.0**40]  # where the system does not say, still refuse the absurd
    with contextlib.suppress(AttributeError, ValueError, OSError):
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    with contextlib.suppress(ValueError, OSError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))  # a container's
    return min(limits)
