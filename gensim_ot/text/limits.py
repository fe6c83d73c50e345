"""Which words are too rare or too common for the dictionary."""

from collections import Counter
from dataclasses import dataclass

from gensim_ot.text.phrases import JOINED
from gensim_ot.text.reading import Reading
from gensim_ot.text.words import GAP

# In fewer documents than this, a word that half of them hold may well be a topic's own.
_ENOUGH_TO_CALL_COMMON = 20
# A large vocabulary has filler that no stop list names. A small one has no word to spare.
_FILLER_SHARE, _WORDS_PER_FILLER = 0.2, 1000


@dataclass(frozen=True)
class Limits:
    """The limits of ``Dictionary.filter_extremes``. None follows the corpus's size."""

    no_below: int | None
    no_above: float | None
    keep_n: int | None

    def least_documents(self, documents: int) -> int:
        """Return `no_below`, which by default is 1 up to 80 documents, and 5 at 10,000."""
        return self.no_below or max(1, round(documents**0.25 / 2))

    def choose(self, readings: list[Reading], stop_words: frozenset[str]) -> dict[str, int]:
        """Return the words within the limits and their documents' number, commonest first.

        A default gives way if it would leave no word.
        """
        frequencies = Counter[str]()
        for reading in readings:
            frequencies.update(set(reading))
        for word in GAP, JOINED, *stop_words:  # a stop word may name a phrase
            del frequencies[word]
        if not frequencies:
            raise ValueError(
                f"None of the {len(readings)} texts has a word left. Numbers, symbols and stop "
                "words are dropped: check the texts, their language, and parts_of_speech."
            )
        documents = count_documents(readings)
        usual_share = 0.5 if documents >= _ENOUGH_TO_CALL_COMMON else 1.0
        for least, share in (
            (self.least_documents(documents), self.no_above or usual_share),
            (self.no_below or 1, self.no_above or 1.0),
        ):
            if words := [
                w for w, n in frequencies.items() if least <= n and n / documents <= share
            ]:
                words.sort(key=lambda word: (-frequencies[word], word))
                suspects = [] if self.no_above else words[: len(words) // _WORDS_PER_FILLER]
                filler = sum(frequencies[word] > _FILLER_SHARE * documents for word in suspects)
                return {word: frequencies[word] for word in words[filler:][: self.keep_n]}
        raise ValueError(
            f"No word is in at least {least} of the {documents} documents and in at most "
            f"{share:.0%} of them. Lower no_below or raise no_above, or leave them out."
        )


def count_documents(readings: list[Reading]) -> int:
    """Count the texts that have a word, so that empty rows do not move the limits."""
    return sum(any(word != GAP for word in reading) for reading in readings)
