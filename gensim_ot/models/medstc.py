"""The supervised sparse topical coding model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any, cast

import numpy as np
from gensim.models import LdaModel

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import Floats
from gensim_ot.core.checks import optional_number, whole_number
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.labels.spreading import fit_label_classifier, updated_classifier
from gensim_ot.core.solver import Method, Solver
from gensim_ot.core.stc.exact_stc import ExactMedStc, ExactMedStcSolver
from gensim_ot.core.stc.supervised import Labels, MedStc, MedStcSolver
from gensim_ot.core.workers import Workers
from gensim_ot.models import coded
from gensim_ot.models.given_labels import Classes, joined, labels_of_corpus, without_tiny_classes
from gensim_ot.models.learned import Learned
from gensim_ot.models.snapshot import Snapshot
from gensim_ot.models.stc import StcModel

_EMBEDDING_MARGINS = 2.0  # what a sure embedding adds to its class


class MedStcModel(StcModel):
    """Sparse topics and a max-margin classifier, trained together so that labels shape topics.

    This is MedSTC (Zhu and Xing, 2011). It has all of `StcModel`'s calls.

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        It is read once. Left out, call `update` to train.
    num_topics : int, "auto", "broad" or "fine"
        The number of topics. With fewer than there are classes, some classes share a topic.
    id2word : Dictionary or mapping, optional
        Word ids to words.
    *args, **kwargs
        The other arguments of `StcModel`.
    labels : iterable
        One hashable value per document. ``None`` marks a document without a label, which still
        shapes the topics and the classifier.
    label_weight : float, optional
        C, the weight of the hinge loss.
    margin : float, optional
        ℓ, the lead that a document's class should have over every other.

    Examples
    --------
    >>> from gensim.test.utils import common_corpus, common_dictionary
    >>> labels = ["computers"] * 5 + ["graphs"] * 4
    >>> model = MedStcModel(common_corpus, 2, common_dictionary, labels=labels)
    >>> model.predict([common_dictionary.doc2bow(["trees", "minors"])])
    ['graphs']
    """

    _saved_as = "MedStcModel"
    _is_supervised = True

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int | str = 100,
        id2word: Any = None,
        *args: Any,
        labels: Any = None,
        label_weight: float | None = None,
        margin: float | None = None,
        **kwargs: Any,
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        kwargs |= {"label_weight": label_weight, "margin": margin}
        super().__init__(corpus, num_topics, id2word, *args, labels=labels, **kwargs)

    @property
    def classes(self) -> list[Hashable]:
        """The labels, in the order of `decision_function`'s and `predict_proba`'s columns."""
        return super().classes if self._learned.classifier else list(self._solver.classes)

    @property
    def penalties(self) -> dict[str, float]:
        """The values in use, given or derived, by their arguments' names."""
        solver = self._solver
        return super().penalties | {"label_weight": solver.label_weight, "margin": solver.margin}

    @property
    def class_weights(self) -> Floats:
        """The paper's η, of shape (classes, num_topics): each class's weights on a code θ.

        The rows follow `classes`. A class that only `label` has brought has zeros.
        """
        solver = self._solver
        rows = dict(zip(solver.classes, solver.trained_classifier, strict=True))
        zeros = np.zeros(self.num_topics)
        return np.array([rows.get(label, zeros) for label in self.classes], self.dtype)

    def decision_function(
        self, corpus: Any, *, texts: Any = None, embeddings: Any = None
    ) -> Floats:
        """Return each class's score for each document.

        Parameters
        ----------
        corpus, texts, embeddings
            As for `label`.

        Returns
        -------
        ndarray of shape (documents, classes)
            The logits of `predict_proba` or, with ``exact=True``, the paper's ``η · θ``. A
            document without content scores zero for all.
        """
        snapshot = self.snapshot(embeddings)
        if snapshot.learned.classifier:
            return coded.code(snapshot, corpus, texts).logits.astype(self.dtype)
        return snapshot.rows(corpus, partial(_class_scores, snapshot.fit))

    def predict(self, corpus: Any, *, texts: Any = None, embeddings: Any = None) -> list[Hashable]:
        """Return each document's best-scoring label.

        Parameters
        ----------
        corpus, texts, embeddings
            As for `label`.

        Returns
        -------
        list
            Labels from `classes`. A tie, as for an empty document, goes to the commonest.
        """
        if self._learned.classifier:
            return super().predict(corpus, texts=texts, embeddings=embeddings)
        return self._predict_by_topics(corpus, embeddings)

    def _predict_by_topics(self, corpus: Any, embeddings: Any) -> list[Hashable]:
        snapshot = self.snapshot(embeddings)
        scores, solver = (
            snapshot.rows(corpus, partial(_class_scores, snapshot.fit)),
            snapshot.solver,
        )
        sizes = np.bincount(solver.kept.labels, solver.kept.sizes, len(solver.classes))
        order = np.argsort(-sizes, kind="stable")
        return [solver.classes[best] for best in order[scores[:, order].argmax(axis=1)]]

    def class_topics(self, topn: int = 3) -> dict[Hashable, list[tuple[int, float]]]:
        """Return the topics that speak most for each class.

        Parameters
        ----------
        topn : int
            Topics per class.

        Returns
        -------
        dict
            For each label, topics and their weights in the classifier, largest first.
        """
        topn, solver = whole_number("topn", topn, 0), self._solver
        return {
            label: [(topic, float(row[topic])) for topic in np.argsort(-row)[:topn].tolist()]
            for label, row in zip(solver.classes, solver.trained_classifier, strict=True)
        }

    def _with_classifier(self, learned: Learned, documents: Documents, workers: Workers) -> Learned:
        """Fit the classifier, or teach it an update's labels. Without one, ``η`` decides."""
        solver = cast(MedStcSolver, learned.fit.solver)
        classifier = learned.classifier
        given = documents.corpus.metadata
        labels = given.get("all_labels", given["labels"])
        had_labels = self._store.learned is not None and len(self._solver.learned_labels) > 0
        starts_one = not had_labels and not self._options.exact
        if not (classifier or starts_one) or (labels < 0).all():
            return learned
        snapshot = Snapshot(learned, self.id2word, self.dtype, workers.count, documents.embeddings)
        codes = joined(classifier.codes, solver.classes) if classifier else solver.classes
        labels = np.array([*map(codes.index, solver.classes), -1])[labels]
        sample, keys = coded.gather(snapshot, documents.corpus, None, labels, self._seed)
        sample = sample.without_copies()
        if classifier:  # a document that is labelled again is not learned twice
            metadata = sample.documents.metadata
            is_new = coded.labels_in(metadata["keys"], classifier.labelled) < 0
            classifier = updated_classifier(
                classifier, sample, codes, np.where(is_new, metadata["labels"], -1)
            )
        else:
            classifier = fit_label_classifier(sample, codes)
        labelled = coded.with_labels(classifier.labelled, keys, labels)
        return replace(learned, classifier=replace(classifier, labelled=labelled))

    def _given_labels(self, labels: Any, corpus: ParsedCorpus) -> list[Any]:
        if labels is None:
            raise ValueError("These topics were found with labels. Pass labels= here too.")
        found = labels_of_corpus(labels, corpus, Workers(self.workers), ())
        return [None if own < 0 else found.classes[own] for own in found.by_document.tolist()]

    def _label_options(self, arguments: dict[str, Any]) -> dict[str, Any]:
        names = "label_weight", "margin"
        return {name: optional_number(name, arguments.pop(name), 1e-9, 1e9) for name in names}

    def _method(self, vocabulary: VocabularyIndex, classes: Classes) -> Method:
        if not classes:  # as in `from_gensim`
            return super()._method(vocabulary, classes)
        method = ExactMedStc if self._options.exact else MedStc
        return method(self._options, classes)

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        supervised = ExactMedStcSolver if self._options.exact else MedStcSolver
        return supervised.supervising(solver, self._options, Labels((), np.empty(0, np.int32)))

    def _with_labels(self, corpus: ParsedCorpus, labels: Any) -> tuple[ParsedCorpus, Classes]:
        earlier = self._solver if self._store.learned else None
        workers = Workers(self.workers)
        given = repeat(None, len(corpus)) if labels is None else labels
        found = labels_of_corpus(given, corpus, workers, earlier.classes if earlier else ())
        present = set(np.unique(found.by_document)) - {-1}
        if earlier:
            present.update(earlier.learned_labels)
        if len(present) < 2:
            raise ValueError(
                f"MedStcModel needs labels of at least two classes, and got "
                f"{'only one class' if present else 'none'}. "
                "Pass labels=, or use StcModel, which needs none."
            )
        if earlier or self._options.exact:
            return corpus.with_metadata(labels=found.by_document), found.classes
        shaping = without_tiny_classes(found.by_document, corpus, workers)
        return corpus.with_metadata(labels=shaping, all_labels=found.by_document), found.classes


def _class_scores(fit: Fit, block: Block) -> Floats:
    """Return ``η · θ``, documents by classes, with what any embeddings add."""
    solver = cast(MedStcSolver, fit.solver)
    scores = solver.class_scores(block)
    head = fit.embedding_head
    if "projected" not in block.metadata or head is None or head.classes is None:
        return scores
    count = len(solver.classes)
    likeliest = head.classes.posterior(block.metadata["projected"], count)
    return scores + _EMBEDDING_MARGINS * solver.margin * posteriors.unpacked(likeliest, count)
