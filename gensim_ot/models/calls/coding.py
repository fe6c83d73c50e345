"""Calls that learn the user's own categories from a few labels, and give them to documents."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis import checking
from gensim_ot.analysis.passages import Passages
from gensim_ot.analysis.table import Table
from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats, unit_rows
from gensim_ot.core.labels.choosing import choose, doubts_of
from gensim_ot.core.labels.spreading import fit_label_classifier, spread
from gensim_ot.core.messages import warn
from gensim_ot.core.workers import serial_blas
from gensim_ot.models import coded, labelling
from gensim_ot.models.given_labels import given_labels
from gensim_ot.models.snapshot import Snapshot

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel


def documents_to_label(
    self: TopicModel,
    corpus: Any,
    count: int,
    labels: Any = None,
    embeddings: Any = None,
    *,
    texts: Any = None,
) -> list[int]:
    """Return the positions of the documents most worth labelling, the best first.

    They are typical ones from every theme that has no label yet, and then doubtful ones.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    count : int
        How many. There are fewer if too few documents with content are left.
    labels, texts
        As for `label`. No document that is labelled, here or earlier, is chosen.

    Returns
    -------
    list of int
        They are no random sample, so never use them as `checked` ones.
    """
    snapshot, count = self.snapshot(embeddings), checks.whole_number("count", count, 1)
    texts = list(texts) if isinstance(texts, Iterator) else texts
    with rereadable(self, snapshot, corpus) as (corpus, size):
        given = given_labels("labels", labels, size)
        if (
            snapshot.learned.classifier
            and snapshot.learned.classifier.labelled.are_incomplete
            and not given
        ):
            warn(
                "A loaded model does not know which documents were labelled, and may choose "
                "them again. Pass labels=."
            )
        keys = coded.keys_of(snapshot, corpus, texts)
        known = labelling.all_labels(snapshot.learned.classifier, keys, given, ())
        sample, _ = coded.gather(
            snapshot, corpus, texts, known.by_document, self._seed, known.outside
        )
        sample_labels = sample.documents.metadata["labels"]
        is_labelled = sample_labels >= 0
        doubts = np.ones(len(sample_labels), np.float32)
        if is_labelled.any():
            doubts = doubts_of(spread(sample.points, sample_labels, None, len(known.codes)))
        chosen = choose(unit_rows(sample.points), is_labelled, doubts, count, sample.rng())
        return sample.documents.positions[chosen].tolist()


def label(
    self: TopicModel,
    corpus: Any,
    labels: Any = None,
    codebook: Mapping[Hashable, Any] | None = None,
    *,
    texts: Any = None,
    embeddings: Any = None,
    codebook_embeddings: Any = None,
    replace: bool = False,
) -> None:
    """Learn codes for a whole corpus from some labels, a codebook or both, in place.

    The topics stay as they are. A labelled document keeps its label in every answer, until
    the model is saved: a file has the classifier, and not which documents were labelled.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`. The unlabelled documents are learned from too, so give them all.
    labels : list or mapping, optional
        One per document, with ``None`` where there is none; or by position. They join the
        model's earlier labels, or replace them. In a mapping, ``None`` takes one away.
    codebook : mapping, optional
        For each code, the bag of words of its name and a sentence about it. Documents in a
        topic that no code covers then get none.
    texts : iterable of str, optional
        The documents as text. With them a labelled one is known by its text, else by its words.
    codebook_embeddings : array, optional
        A row per code of the codebook.
    replace : bool
        Start from these labels alone. Use it to give a loaded model its labels again.
    """
    with self._store.changing():
        snapshot, book = self.snapshot(embeddings), dict(codebook or {})
        if book and (embeddings is None) != (codebook_embeddings is None):
            raise ValueError("Pass both embeddings and codebook_embeddings, or neither.")
        earlier = None if replace else snapshot.learned.classifier
        texts = list(texts) if isinstance(texts, Iterator) else texts
        with rereadable(self, snapshot, corpus) as (corpus, size):
            given = given_labels("labels", labels, size)
            if earlier:
                labelling.check_earlier_labels(earlier.labelled, given, texts is not None)
            keys = coded.keys_of(snapshot, corpus, texts)
            known = labelling.all_labels(earlier, keys, given, book)
            if len(known.codes) < 2:
                raise ValueError(
                    f"Coding needs at least two codes, and got {len(known.codes)}. Label some "
                    "documents that have another, or give a codebook."
                )
            labelling.warn_of_unused_labels(known, keys)
            sample, _ = coded.gather(
                snapshot, corpus, texts, known.by_document, self._seed, known.outside
            )
            labelled = labelling.with_examples(known.labelled, sample.documents)
            sample = sample.without_copies()
            cosines = coded.cosines(snapshot, sample, book, codebook_embeddings) if book else None
            classifier = fit_label_classifier(sample, known.codes, cosines)
        classifier = dataclasses.replace(classifier, labelled=labelled)
        self._store.learned = dataclasses.replace(snapshot.learned, classifier=classifier)


def predict(
    self: TopicModel, corpus: Any, *, texts: Any = None, embeddings: Any = None
) -> list[Hashable]:
    """Return each document's code.

    Parameters
    ----------
    corpus, texts, embeddings
        As for `label`.

    Returns
    -------
    list
        Values of `classes`; an empty document gets the commonest. With a codebook, it and
        those in `uncovered_topics` get ``None``.
    """
    snapshot = self.snapshot(embeddings)
    return coded.names_of(coded.code(snapshot, corpus, texts).codes, coded.classifier_of(snapshot))


def predict_proba(
    self: TopicModel, corpus: Any, *, texts: Any = None, embeddings: Any = None
) -> Floats:
    """Return each document's probability of each code.

    Parameters
    ----------
    corpus, texts, embeddings
        As for `label`.

    Returns
    -------
    ndarray of shape (documents, classes)
        They are calibrated by cross-validation. That takes ten labels: with fewer, or with a
        codebook alone, an unlabelled document's are NaN.
    """
    return coded.probabilities(self.snapshot(embeddings), corpus, texts).astype(self.dtype)


def code_table(
    self: TopicModel, corpus: Any, checked: Any = None, *, texts: Any = None, embeddings: Any = None
) -> Table:
    """Return a row per document, in the corpus's order.

    Parameters
    ----------
    corpus, checked, texts, embeddings
        As for `code_accuracy`.

    Returns
    -------
    Table
        The ``document``'s position, its ``code``, that code's ``probability``, and whether you
        ``labelled`` or checked it. An empty document has no code. Under ten labels, the
        probability is ``None``.
    """
    return checking.document_table(coded.check(self.snapshot(embeddings), corpus, texts, checked))


def code_accuracy(
    self: TopicModel, corpus: Any, checked: Any, *, texts: Any = None, embeddings: Any = None
) -> Table:
    """Return each code's precision and recall.

    Parameters
    ----------
    corpus, texts, embeddings
        As for `label`.
    checked : list or mapping
        The true codes of a random sample, in either form that ``labels`` takes. Do not give
        them to `label`: a document that was labelled there is left out.

    Returns
    -------
    Table
        By ``code``: its ``precision`` and ``recall``, and the sample's documents that were
        ``checked`` as it and ``predicted`` as it. With none of those, a figure is ``None``.
    """
    return checking.accuracy_table(coded.check(self.snapshot(embeddings), corpus, texts, checked))


def code_shares(
    self: TopicModel,
    corpus: Any,
    checked: Any = None,
    by: Any = None,
    *,
    period: str | None = None,
    level: float = 0.95,
    texts: Any = None,
    embeddings: Any = None,
) -> Table:
    """Return each code's share of the documents, corrected for the classifier's errors.

    Parameters
    ----------
    corpus, checked, texts, embeddings
        As for `code_accuracy`. Empty documents are left out, if `texts` shows them.
    by, period : optional
        As for `prevalence`. By default a period has 20 checked documents or more, on average.
    level : float
        Of the intervals, for the true shares in these very documents.

    Returns
    -------
    Table
        By any group, and ``code``: the ``documents`` that got it, and their ``counted`` share,
        which is biased. ``share``, ``low`` and ``high`` are from the difference estimator, on
        the group's ``checked`` documents. They are ``None`` where ``reason`` says why.
    """
    level = checks.number("level", level, 0.01, 0.9999)
    found = coded.check(self.snapshot(embeddings), corpus, texts, checked)
    return checking.share_table(found, by, period, level)


@contextmanager
def rereadable(self: TopicModel, snapshot: Snapshot, corpus: Any) -> Iterator[tuple[Any, int]]:
    """Yield a corpus that can be read again, and its number of whole documents."""
    with self._documents(snapshot, corpus) as (parsed, *_), serial_blas():
        if isinstance(corpus, Passages):
            yield Passages(parsed, corpus.spans), corpus.spans.num_texts
        else:
            yield parsed, len(parsed)
