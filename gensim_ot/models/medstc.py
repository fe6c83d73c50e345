"""The supervised sparse topical coding model."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, cast

import numpy as np

from gensim_ot.models.labels import labels_of_corpus
from gensim_ot.models.stc import StcModel
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.max_margin import score
from gensim_ot.solvers.medstc import MedStcSolver, choose_witnesses
from gensim_ot.solvers.start import clustered_topics
from gensim_ot.solvers.stc import StcSolver
from gensim_ot.support.arrays import Floats
from gensim_ot.support.checks import optional_number, whole_number


class MedStcModel(StcModel):
    """Sparse topics and a max-margin classifier, trained together so that labels shape topics.

    This is MedSTC (Zhu and Xing, 2011). It has all of `StcModel`'s calls.

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        It is read once. Left out, call `update` to train.
    num_topics : int
        The number of topics. With fewer than there are classes, some classes share a topic.
    id2word : Dictionary or mapping, optional
        Word ids to words.
    *args, **kwargs
        The other arguments of `StcModel`.
    labels : iterable
        One hashable value per document. ``None`` marks a document without a label, which still
        shapes the topics.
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

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int = 100,
        id2word: Any = None,
        *args: Any,
        labels: Any = None,
        label_weight: float | None = None,
        margin: float | None = None,
        **kwargs: Any,
    ) -> None:
        if corpus is None and labels is not None:
            raise ValueError("labels need their corpus. Pass both here, or both to update.")
        self._margin_choices = (
            optional_number("label_weight", label_weight, 1e-9, 1e9),
            optional_number("margin", margin, 1e-9, 1e9),
        )
        with self._given(labels):
            super().__init__(corpus, num_topics, id2word, *args, **kwargs)

    def update(self, corpus: Any, *args: Any, labels: Any = None, **kwargs: Any) -> None:
        """Learn from more documents, as `StcModel.update` does.

        Parameters
        ----------
        corpus : iterable of bags of words
            The new documents.
        *args, **kwargs
            ``LdaModel.update``'s other arguments.
        labels : iterable, optional
            One per document; they may bring new classes. Left out, no document has one.
        """
        if args and np.ndim(args[0]) > 0:
            raise TypeError("Pass labels by name: update(corpus, labels=labels).")
        with self._given(labels):
            super().update(corpus, *args, **kwargs)

    @property
    def classes(self) -> list[Hashable]:
        """The labels, in the order of `decision_function`'s columns."""
        return list(self._solver.classes)

    @property
    def penalties(self) -> dict[str, float]:
        """The values in use, given or derived, by their arguments' names."""
        solver = self._solver
        return super().penalties | {"label_weight": solver.label_weight, "margin": solver.margin}

    def decision_function(self, corpus: Any) -> Floats:
        """Return each class's score ``η · θ`` for each document.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents.

        Returns
        -------
        ndarray of shape (documents, classes)
            Also for two classes. A document without a known word scores zero for all.
        """
        classifier, solver = self._classifier, self._solver
        return self._rows(corpus, lambda block: score(classifier, solver.document_codes(block)))

    def predict(self, corpus: Any) -> list[Hashable]:
        """Return each document's best-scoring label.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents.

        Returns
        -------
        list
            Labels from `classes`. A tie, as for an empty document, goes to the commonest.
        """
        scores, solver = self.decision_function(corpus), self._solver
        sizes = np.bincount(solver.kept_labels, minlength=len(solver.classes))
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
        topn = whole_number("topn", topn, 0)
        return {
            label: [(topic, float(row[topic])) for topic in np.argsort(-row)[:topn].tolist()]
            for label, row in zip(self.classes, self._classifier, strict=True)
        }

    @property
    def _solver(self) -> MedStcSolver:
        return cast(MedStcSolver, self._fitted.solver)

    @property
    def _solver_class(self) -> type[Solver]:
        return MedStcSolver

    @property
    def _classifier(self) -> Floats:
        if self._solver.classifier is None:
            raise RuntimeError(
                "These topics have no classifier, since they were set from outside. "
                "Call update(corpus, labels=labels)."
            )
        return self._solver.classifier

    @contextmanager
    def _given(self, labels: Any) -> Iterator[None]:
        """Hold the labels for `_begin`, during one fit or update."""
        self._labels = labels
        try:
            yield
        finally:
            del self._labels

    def _begin(self, job: Job) -> Solver:
        earlier, labels = self._solver if self._fit else None, self._labels
        classes, positions = labels_of_corpus(
            repeat(None, len(job.corpus)) if labels is None else labels,
            job.corpus,
            job.workers,
            earlier.classes if earlier else (),
        )
        present = {*np.unique(positions), *(earlier.kept_labels if earlier else ())} - {-1}
        if len(present) < 2:
            raise ValueError(
                f"MedStcModel needs labels of at least two classes, and got "
                f"{'only one class' if present else 'none'}. "
                "Pass labels=, or use StcModel, which needs none."
            )
        if earlier:
            return earlier.remembering_counts(job).relabelled(classes, positions)
        job = job.including(choose_witnesses(positions))  # labels may be too rare for the sample
        topics, mass = clustered_topics(job, self.num_topics, positions[job.sample.positions])
        start = StcSolver.start(job, topics, mass, self._options, supervised=True)
        return MedStcSolver.supervising(job, start, *self._margin_choices, classes, positions)
