"""Which words are too rare or too common for the dictionary."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

# In fewer documents than this, a word that one or half of them hold may well be a topic's own.
_ENOUGH_TO_JUDGE = 20
# A large vocabulary has filler that no stop list names. A small one has no word to spare.
_FILLER_SHARE, _WORDS_PER_FILLER = 0.2, 1000


class Size(NamedTuple):
    """How many texts have a word, so that empty rows do not count, and how many words they have."""

    documents: int
    words: int


@dataclass(frozen=True)
class Limits:
    """The limits of ``Dictionary.filter_extremes``. None follows the corpus's size."""

    no_below: int | None
    no_above: float | None
    keep_n: int | None

    def least_documents(self, size: Size) -> int:
        """Return `no_below`, which by default is 2 from 20 documents on, and 5 at 10,000 long ones.

        A corpus of under 600,000 words has few to spare, and gets at most 3.
        """
        by_words = max(3, round(size.words**0.25 / 8))
        least = 2 if size.documents >= _ENOUGH_TO_JUDGE else 1  # one text's words stay private
        return self.no_below or max(least, min(round(size.documents**0.25 / 2), by_words))

    def choose(self, frequencies: Mapping[str, int], size: Size) -> tuple[list[str], set[str]]:
        """Return the words within the limits, commonest first, and those that are too common.

        A default gives way if it would leave no word.
        """
        documents = size.documents
        for least, share in (
            (self.least_documents(size), self._largest_share(documents)),
            (self.no_below or 1, self.no_above or 1.0),
        ):
            if words := _within(frequencies, least, share, documents):
                suspects = [] if self.no_above else words[: len(words) // _WORDS_PER_FILLER]
                filler = sum(frequencies[word] > _FILLER_SHARE * documents for word in suspects)
                common = {word for word, n in frequencies.items() if n / documents > share}
                return words[filler:][: self.keep_n], common.union(words[:filler])
        raise ValueError(
            f"No word is in at least {least} of the {documents} documents and in at most "
            f"{share:.0%} of them. Lower no_below or raise no_above, or leave them out."
        )

    def admit(self, frequencies: Mapping[str, int], size: Size, known: int) -> list[str]:
        """Return the words that an update adds to the `known` ones, given the size of all texts.

        A new theme's words may be in every new text, so only a user's `no_above` stops them.
        """
        words = _within(frequencies, self.least_documents(size), self.no_above or 1, size.documents)
        return words[: self.keep_n and max(self.keep_n - known, 0)]

    def _largest_share(self, documents: int) -> float:
        return self.no_above or (0.5 if documents >= _ENOUGH_TO_JUDGE else 1.0)


def _within(frequencies: Mapping[str, int], least: int, share: float, documents: int) -> list[str]:
    words = (word for word, n in frequencies.items() if least <= n and n / documents <= share)
    return sorted(words, key=lambda word: (-frequencies[word], word))
