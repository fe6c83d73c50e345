"""The supervised sparse topical coding model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from itertools import repeat
from typing import Any, cast

import numpy as np
from gensim.models import LdaModel

from gensim_ot.compat.labels import joined, labels_of_corpus, without_tiny_classes
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.reading import Annotated
from gensim_ot.corpus.training_set import Documents, TrainingSet
from gensim_ot.explore.table import Table
from gensim_ot.inference.fit import Fit
from gensim_ot.models import coded
from gensim_ot.models.query import Query
from gensim_ot.models.stc import StcModel
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.stc.exact import ExactMedStcSolver
from gensim_ot.solvers.stc.supervised import Labels, MedStcSolver
from gensim_ot.solvers.stc.unsupervised import StcSolver
from gensim_ot.support.arrays import Floats
from gensim_ot.support.checks import optional_number, whole_number
from gensim_ot.support.workers import Workers
from gensim_ot.training.coding import fit_coder, updated_coder
from gensim_ot.training.settings import Method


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
        if corpus is None and labels is not None:
            raise ValueError("labels need their corpus. Pass both here, or both to update.")
        labelled = None if corpus is None else Annotated(corpus, {"labels": labels})
        kwargs |= {"label_weight": label_weight, "margin": margin}
        super().__init__(labelled, num_topics, id2word, *args, **kwargs)

    def update(self, corpus: Any, *args: Any, labels: Any = None, **kwargs: Any) -> Table:
        """Learn from more documents, as `StcModel.update` does.

        Parameters
        ----------
        corpus : iterable of bags of words
            The new documents.
        *args, **kwargs
            ``LdaModel.update``'s other arguments.
        labels : iterable, optional
            One per document; they may bring new classes. Left out, no document has one.

        Returns
        -------
        Table
            The topics whose meaning changed.
        """
        if args and np.ndim(args[0]) > 0:
            raise TypeError("Pass labels by name: update(corpus, labels=labels).")
        return super().update(Annotated(corpus, {"labels": labels}), *args, **kwargs)

    @property
    def classes(self) -> list[Hashable]:
        """The labels, in the order of `decision_function`'s and `predict_proba`'s columns."""
        return super().classes if self._fitted.coder else list(self._solver.classes)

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
        if (query := self._query(embeddings)).fit.coder:
            return coded.code(query, corpus, texts).logits.astype(self.dtype)
        return query.rows(corpus, query.fit.class_scores)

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
        if self._fitted.coder:
            return super().predict(corpus, texts=texts, embeddings=embeddings)
        return self._predict_by_topics(corpus, embeddings)

    def _predict_by_topics(self, corpus: Any, embeddings: Any) -> list[Hashable]:
        query = self._query(embeddings)
        scores, solver = query.rows(corpus, query.fit.class_scores), query.solver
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

    def _finished(
        self, fit: Fit, earlier: Fit | None, documents: Documents, workers: Workers
    ) -> Fit:
        """Fit the coder, or teach it an update's labels. Without one, ``η`` goes on deciding."""
        solver, before, coder = (
            cast(MedStcSolver, fit.solver),
            earlier and cast(MedStcSolver, earlier.solver),
            fit.coder,
        )
        labels = documents.corpus.metadata.get("all_labels", documents.corpus.metadata["labels"])
        is_first = not (before and len(before.kept.labels))
        if not (coder or (is_first and self._method.cleans)) or (labels < 0).all():
            return fit
        query = Query(fit, self.id2word, self.dtype, workers.count, documents.embeddings)
        codes = joined(coder.codes, solver.classes) if coder else solver.classes
        labels = np.array([*map(codes.index, solver.classes), -1])[labels]
        sample, keys = coded.gather(query, documents.corpus, None, labels, self._seed)
        sample = sample.without_copies()
        if coder:  # a document that is labelled again is not learned twice
            metadata = sample.documents.metadata
            is_new = coded.labels_in(metadata["keys"], coder.labelled) < 0
            coder = updated_coder(coder, sample, codes, np.where(is_new, metadata["labels"], -1))
        else:
            coder = fit_coder(sample, codes)
        labelled = coded.with_labels(coder.labelled, keys, labels)
        return replace(fit, coder=replace(coder, labelled=labelled))

    def _given_labels(self, labels: Any, corpus: ParsedCorpus) -> list[Any]:
        if labels is None:
            raise ValueError("These topics were found with labels. Pass labels= here too.")
        found = labels_of_corpus(labels, corpus, Workers(self.workers), ())
        return [None if own < 0 else found.classes[own] for own in found.by_document.tolist()]

    def _label_options(self, arguments: dict[str, Any]) -> dict[str, Any]:
        names = "label_weight", "margin"
        return {name: optional_number(name, arguments.pop(name), 1e-9, 1e9) for name in names}

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        return self._supervising(solver, Labels((), np.empty(0, np.int32)))

    def _supervising(self, start: StcSolver, labels: Labels) -> MedStcSolver:
        solver = ExactMedStcSolver if self._options.exact else MedStcSolver
        return solver.supervising(start, self._options, labels)

    def _prepare(
        self, corpus: ParsedCorpus, metadata: dict[str, Any]
    ) -> tuple[ParsedCorpus, Method]:
        earlier, given = self._solver if self._store.fit else None, metadata["labels"]
        labels = labels_of_corpus(
            repeat(None, len(corpus)) if given is None else given,
            corpus,
            Workers(self.workers),
            earlier.classes if earlier else (),
        )
        present = {*np.unique(labels.by_document), *(earlier.kept.labels if earlier else ())} - {-1}
        if len(present) < 2:
            raise ValueError(
                f"MedStcModel needs labels of at least two classes, and got "
                f"{'only one class' if present else 'none'}. "
                "Pass labels=, or use StcModel, which needs none."
            )

        def start(*arguments: Any) -> Solver:
            return self._supervising(self._start(*arguments), own(arguments[0]))

        def resume(data: TrainingSet, solver: MedStcSolver) -> Solver:
            return solver.resume(data).with_labels(own(data))

        def own(data: TrainingSet) -> Labels:
            return Labels(labels.classes, data.corpus.metadata["labels"])

        method = self._method._replace(start=start, resume=resume)
        corpus = corpus.with_metadata(labels=labels.by_document)
        if earlier or not method.cleans:
            return corpus, method
        shaping = without_tiny_classes(labels.by_document, corpus, Workers(self.workers))
        return corpus.with_metadata(labels=shaping, all_labels=labels.by_document), method
