"""Reads the texts that a user gives beside a corpus, in step with its documents."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.missing import is_missing


def with_texts(
    batches: Iterable[Mixtures], texts: Any
) -> Iterator[tuple[Mixtures, list[str] | None]]:
    """Yield each batch with its documents' texts, if there are any, and refuse another number."""
    if texts is None:
        yield from ((batch, None) for batch in batches)
        return
    check_texts(texts)
    remaining = iter(texts)
    num_documents = 0
    num_texts = 0
    for batch in batches:
        batch_texts = [as_text(text) for text in islice(remaining, len(batch.shares))]
        num_documents += len(batch.shares)
        num_texts += len(batch_texts)
        if num_texts == num_documents:  # past the last text, read on only to count the documents
            yield batch, batch_texts
    num_texts += sum(1 for _ in remaining)
    if num_texts != num_documents:
        raise ValueError(
            f"There are {num_texts} texts for {num_documents} documents. Give one text per "
            "document, in the corpus's order."
        )


def check_texts(texts: Any) -> None:
    """Refuse what can be iterated over, but would not yield a text per document."""
    if isinstance(texts, (str, bytes, Mapping)) or hasattr(texts, "columns"):
        raise TypeError("texts must be a list or a column, with one text per document.")


def as_text(text: Any) -> str:
    """Take tokens, a missing value or anything else as a text."""
    if isinstance(text, (list, tuple)):
        return " ".join(map(str, text))
    if not isinstance(text, str) and is_missing(text):
        return ""
    return str(text)
