"""The limits on which terms enter the dictionary: by their frequency, and for privacy."""

from collections.abc import Container, Mapping

from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.text.preprocessing.options import PreprocessorOptions
from gensim_ot.text.preprocessing.sequences import Sequences


def default_no_below(num_documents: int, num_words: int) -> int:
    """Return how many documents must hold a term, unless the user has said.

    It is 2 from 20 documents on, so that one text's words stay private, and 5 for 10,000 long
    documents. A corpus of under 600,000 words has few to spare, and gets at most 3.
    """
    by_documents = round(num_documents**0.25 / 2)
    by_words = max(3, round(num_words**0.25 / 8))
    for_privacy = 2 if num_documents >= FEW_TEXTS else 1
    return max(for_privacy, min(by_documents, by_words))


def private_frequencies(
    terms: Sequences,
    frequencies: Mapping[str, int],
    sources: Ints | None,
    is_copy: Mask,
    stop_words: Container[str],
) -> dict[str, int]:
    """Return the frequencies of the terms that at most one distinct text holds.

    Such a term may be a name. It must not seem common because several passages or copies of its
    text repeat it. Its frequency is 0 if it is only in copies of texts that were counted before.

    `frequencies` are those among the passages, `sources` has each passage's text, and `is_copy`
    is by text.
    """
    texts = terms.joined(sources)
    if sources is not None:
        frequencies = texts.document_frequencies(without=stop_words)
    private = {term: 1 for term, frequency in frequencies.items() if frequency == 1}
    if is_copy.any():
        in_copies = texts.keep_texts(is_copy).document_frequencies(without=stop_words)
        for term, copies in in_copies.items():
            distinct_texts = frequencies[term] - copies
            if distinct_texts <= 1:
                private[term] = distinct_texts
    return private


def terms_within(
    frequencies: Mapping[str, int], no_below: int, no_above: float | None, num_documents: int
) -> list[str]:
    """Return the terms that are neither too rare nor too common, the commonest first."""
    largest_share = no_above or 1
    terms = [
        term
        for term, frequency in frequencies.items()
        if frequency >= no_below and frequency / num_documents <= largest_share
    ]
    return sorted(terms, key=lambda term: (-frequencies[term], term))


def why_no_term(options: PreprocessorOptions, num_texts: int, had_terms: bool) -> str:
    """Return the message for a fit whose dictionary would be empty."""
    if had_terms:
        return (
            f"No word is in at least {options.no_below or 1} of the {num_texts} texts and in at "
            f"most {options.no_above or 1:.0%} of them. Lower no_below or raise no_above, or leave "
            "them out."
        )
    return (
        f"None of the {num_texts} texts has a word left. Numbers, symbols and stop words are "
        "dropped: check the texts, their language, and parts_of_speech."
    )
