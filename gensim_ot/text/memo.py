"""A function's results, for less time and memory than `functools.lru_cache` takes."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

MOST_RESULTS = 2**19  # an endless stream has endless new words


def memoized(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Remember results until there are too many, and then start again."""

    class Memo(dict[str, Result]):
        def __missing__(self, key: str) -> Result:
            if len(self) >= MOST_RESULTS:
                self.clear()
            self[key] = result = function(key)
            return result

    return Memo().__getitem__
