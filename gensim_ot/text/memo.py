"""A cache for functions of one string, which is quicker and smaller than `functools.lru_cache`."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

MOST_RESULTS = 2**19  # that one cache holds, since an endless stream has endless new words


def memoized(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Return `function` with a cache, which is emptied whenever it is full.

    A hit is a plain dictionary look-up, and runs no Python code.
    """

    class Memo(dict[str, Result]):
        def __missing__(self, key: str) -> Result:
            if len(self) >= MOST_RESULTS:
                self.clear()
            result = function(key)
            self[key] = result
            return result

    return Memo().__getitem__
