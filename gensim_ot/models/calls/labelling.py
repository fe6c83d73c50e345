"""The calls that learn the user's own categories from a few labels, and give them to documents.

Each public function here but `rereadable` is a method of `TopicModel`. As in qualitative research,
they call a category a "code".
"""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis import checking
from gensim_ot.analysis.label_pairs import pair_table
from gensim_ot.analysis.passages import Passages
from gensim_ot.analysis.table import Table
from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats, unit_rows
from gensim_ot.core.labels.choosing import choose, uncertainty_of
from gensim_ot.core.labels.label_sample import LabelSample
from gensim_ot.core.labels.scheme import LabelScheme
from gensim_ot.core.labels.spreading import fit_label_classifier, spread_labels
from gensim_ot.core.messages import counted, warn
from gensim_ot.core.workers import serial_blas
from gensim_ot.models import label_merging, predicting
from gensim_ot.models.classifier_input import codebook_cosines, draw_sample, keys_and_documents
from gensim_ot.models.label_arguments import labels_by_position, warn_of_lookalikes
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

    First come typical documents of every theme that has no label yet, and then those whose code
    is most in doubt.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    count : int
        How many to choose. You get fewer if too few unlabelled documents with content are left.
    labels, texts
        As for `label`. A document that is labelled, here or in an earlier call, is not chosen.

    Returns
    -------
    list of int
        They are not a random sample, so never use them as `checked` documents.
    """
    snapshot = self.snapshot(embeddings)
    count = checks.whole_number("count", count, 1)
    classifier = snapshot.learned.classifier
    with rereadable(self, snapshot, corpus) as (corpus, size):
        given = labels_by_position("labels", labels, size)
        if classifier and classifier.labelled.are_incomplete and not given:
            warn(
                "A loaded model does not know which documents were labelled, and may choose "
                "them again. Pass labels=."
            )
        keys, documents = keys_and_documents(snapshot, corpus, texts, size)
        merged = label_merging.merge_labels(classifier, keys, given)
        sample = draw_sample(snapshot, documents, merged.by_document, self._seed, merged.outside)
        chosen = choose(
            vectors=unit_rows(sample.vectors_in_context),
            is_labelled=sample.labels >= 0,
            uncertainty=_uncertainty(sample, merged.scheme),
            count=count,
            rng=sample.rng(),
        )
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
        A list has one per document, with ``None`` where there is none. A mapping has them by
        position, and its ``None`` takes a label away. They are added to the model's earlier
        labels, and a document's new label replaces its old one. A label is one code, or a list or
        set of codes, which may be empty. If any is a list or a set, the model gives each document
        as many codes as apply.
    codebook : mapping, optional
        For each code, the bag of words of its name and a sentence about it. Documents in a
        topic that no code covers then get none.
    texts : iterable of str, optional
        The documents as text. With them, a labelled document is recognised by its text. Without
        them, it is recognised by its words.
    codebook_embeddings : array, optional
        The embedding of each code's sentence, in the codebook's order.
    replace : bool
        Start from these labels alone. Use it to give a loaded model its labels again.
    """
    with self._store.changing():
        snapshot = self.snapshot(embeddings)
        codebook = dict(codebook or {})
        if codebook and (embeddings is None) != (codebook_embeddings is None):
            raise ValueError("Pass both embeddings and codebook_embeddings, or neither.")
        earlier = None if replace else snapshot.learned.classifier

        with rereadable(self, snapshot, corpus) as (corpus, size):
            given = labels_by_position("labels", labels, size)
            if earlier:
                label_merging.check_earlier_labels(
                    earlier.labelled, given, has_texts=texts is not None
                )
            keys, documents = keys_and_documents(snapshot, corpus, texts, size)
            merged = label_merging.merge_labels(earlier, keys, given, codebook)
            label_merging.check_enough_codes(merged.scheme, has_codebook=bool(codebook))
            label_merging.warn_of_unused_labels(merged, keys)
            warn_of_lookalikes(merged.scheme)

            sample = draw_sample(
                snapshot, documents, merged.by_document, self._seed, merged.outside
            )
            labelled = label_merging.with_examples(merged.labelled, sample.documents)
            sample = sample.without_copies()
            cosines = None
            if codebook:
                cosines = codebook_cosines(snapshot, sample, codebook, codebook_embeddings)
            classifier = fit_label_classifier(sample, merged.scheme, cosines)

        classifier = dataclasses.replace(classifier, labelled=labelled)
        self._store.learned = dataclasses.replace(snapshot.learned, classifier=classifier)


def predict(
    self: TopicModel, corpus: Any, *, texts: Any = None, embeddings: Any = None
) -> list[Any]:
    """Return each document's code, or the list of its codes.

    Parameters
    ----------
    corpus, texts, embeddings
        As for `label`.

    Returns
    -------
    list
        Values of `classes`. An empty document gets the commonest. If the model learned from a
        codebook, empty documents and those in `uncovered_topics` get ``None``.

        If it learned from lists of codes, each document gets a list: the codes whose probability
        is at least 0.3. That of an empty document is empty.
    """
    snapshot = self.snapshot(embeddings)
    predictions = predicting.predict(snapshot, corpus, texts)
    return checking.named_classes(predictions.has_class, predicting.classifier_of(snapshot).scheme)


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
        codebook alone, an unlabelled document's are NaN. Where a document can have several codes,
        each code has a probability of its own, and a row need not add up to one.
    """
    snapshot = self.snapshot(embeddings)
    return predicting.probabilities(snapshot, corpus, texts).astype(self.dtype)


def code_table(
    self: TopicModel, corpus: Any, checked: Any = None, *, texts: Any = None, embeddings: Any = None
) -> Table:
    """Return each document's code as a table, in the corpus's order.

    Parameters
    ----------
    corpus, checked, texts, embeddings
        As for `code_accuracy`.

    Returns
    -------
    Table
        The ``document``'s position, its ``code``, that code's ``probability``, and whether you
        ``labelled`` or checked it. An empty document has no code. Under ten labels, the
        probability is ``None``. Where a document can have several codes, ``code`` and
        ``probability`` are lists.
    """
    comparison = predicting.compare_with_checked(self.snapshot(embeddings), corpus, texts, checked)
    return checking.label_table(comparison)


def code_accuracy(
    self: TopicModel,
    corpus: Any,
    checked: Any,
    *,
    texts: Any = None,
    embeddings: Any = None,
    non_answers: Iterable[int] = (),
) -> Table:
    """Return each code's precision and recall.

    Parameters
    ----------
    corpus, texts, embeddings
        As for `label`.
    checked : list or mapping
        The true codes of a random sample, in either form that ``labels`` takes. Do not give
        them to `label`: a document that was labelled there is left out.
    non_answers : list of int
        The positions of documents that only decline to answer. They are left out too.

    Returns
    -------
    Table
        By ``code``: its ``precision`` and ``recall``, and the sample's documents that were
        ``checked`` as it, ``predicted`` as it, and both, so ``right``. With none of the first
        two, a figure is ``None``.
    """
    snapshot = self.snapshot(embeddings)
    comparison = predicting.compare_with_checked(snapshot, corpus, texts, checked, non_answers)
    return checking.accuracy_table(comparison)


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
    non_answers: Iterable[int] = (),
) -> Table:
    """Return each code's share of the documents, corrected for the classifier's errors.

    Parameters
    ----------
    corpus, checked, texts, embeddings, non_answers
        As for `code_accuracy`. Empty documents are left out, if `texts` shows them.
    by, period : optional
        As for `prevalence`. By default a period has 20 checked documents or more, on average.
    level : float
        The confidence level of the intervals, which are for the true shares in these documents.

    Returns
    -------
    Table
        By any group, and ``code``: the ``documents`` that got it out of ``all``, and their
        ``counted`` share, which is biased. ``share``, ``low`` and ``high`` are from the difference
        estimator, on the group's ``checked`` documents. They are ``None`` where ``reason`` says
        why.
    """
    level = checks.number("level", level, 0.01, 0.9999)
    snapshot = self.snapshot(embeddings)
    comparison = predicting.compare_with_checked(snapshot, corpus, texts, checked, non_answers)
    if comparison.scheme.is_multilabel and comparison.num_skipped:
        warn(
            f"{counted(comparison.num_skipped, 'document')} with None count as not checked. If no "
            "code applies to them, give an empty list, or the shares are too high."
        )
    return checking.share_table(comparison, by, period, level)


def code_pairs(
    self: TopicModel,
    corpus: Any,
    checked: Any = None,
    *,
    texts: Any = None,
    embeddings: Any = None,
    non_answers: Iterable[int] = (),
) -> Table:
    """Return the pairs of codes that go together, where a document can have several.

    A classifier gives similar codes together by mistake. So a pair is listed only if the documents
    that you labelled or checked show it, by Fisher's test at 5% for all pairs together.

    Parameters
    ----------
    corpus, checked, texts, embeddings, non_answers
        As for `code_accuracy`.

    Returns
    -------
    Table
        A ``code`` and a commoner ``other``, with the largest excess over chance first. Of ``all``
        the documents that got the code, so many ``documents`` got the other too, which is their
        ``share``; ``otherwise`` is its share of the rest. ``yours`` counts those to which you gave
        both.
    """
    snapshot = self.snapshot(embeddings)
    comparison = predicting.compare_with_checked(snapshot, corpus, texts, checked, non_answers)
    return pair_table(comparison)


@contextmanager
def rereadable(self: TopicModel, snapshot: Snapshot, corpus: Any) -> Iterator[tuple[Any, int]]:
    """Parse a corpus so that it can be read again, and yield it with its number of documents.

    A text that is cut into passages counts as one document.
    """
    with self._documents(snapshot, corpus) as documents, serial_blas():
        if isinstance(corpus, Passages):
            yield Passages(documents.corpus, corpus.spans), corpus.spans.num_texts
        else:
            yield documents.corpus, len(documents.corpus)


def _uncertainty(sample: LabelSample, scheme: LabelScheme) -> Floats:
    """Return how far each document's label is in doubt, given the labels so far."""
    if (sample.labels < 0).all():
        return np.ones(len(sample.labels), np.float32)
    return uncertainty_of(spread_labels(sample, scheme, sample.labels), scheme.is_multilabel)
