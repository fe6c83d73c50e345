"""MedSTC, the supervised form of sparse topical coding."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from gensim.models import LdaModel

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import Floats, Ints, first_copies
from gensim_ot.core.checks import optional_number, whole_number
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.repeated_text import bag_hashes
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.labels.known_labels import labels_in
from gensim_ot.core.labels.scheme import Classes, LabelScheme
from gensim_ot.core.labels.spreading import fit_label_classifier, updated_classifier
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.core.solver import Method, Solver
from gensim_ot.core.stc.exact_stc import ExactMedStc, ExactMedStcSolver
from gensim_ot.core.stc.supervised import Labels, MedStc, MedStcSolver
from gensim_ot.core.workers import Workers
from gensim_ot.models import predicting
from gensim_ot.models.arguments import SharedArguments
from gensim_ot.models.classifier_input import sample_and_keys
from gensim_ot.models.label_arguments import decode_labels, encode_labels, labels_of_corpus
from gensim_ot.models.learned import Learned
from gensim_ot.models.snapshot import Snapshot
from gensim_ot.models.stc import StcModel, read_stc_options
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from typing_extensions import Unpack


_EMBEDDING_MARGINS = 2.0  # in margins ℓ: what an embedding that is sure adds to its class's score


class MedStcModel(StcModel):
    """Sparse topics and a max-margin classifier, trained together so that labels shape topics.

    This is MedSTC (Zhu and Xing, 2011). It has all of `StcModel`'s calls.

    The paper's classifier, η, shapes the topics. Predictions come from a second classifier, of
    words and any embeddings, which is the one that `label` fits. With ``exact=True``, η predicts.

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        It is read once. Left out, call `update` to train.
    num_topics : int, "auto", "broad" or "fine"
        The number of topics. With fewer than there are classes, some classes share a topic.
    id2word : Dictionary or mapping, optional
        Word ids to words.
    *args, **kwargs, word_penalty, document_penalty, coupling, word_norm, document_norm, \
smoothing, tfidf, exact
        As for `StcModel`.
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
        label_weight: float | None = None,
        margin: float | None = None,
        word_penalty: float | None = None,
        document_penalty: float | None = None,
        coupling: float | None = None,
        word_norm: str = "l1",
        document_norm: str = "l1",
        smoothing: float | None = None,
        tfidf: bool | None = None,
        exact: bool = False,
        **kwargs: Unpack[SharedArguments],
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        options = read_stc_options(
            word_penalty=word_penalty,
            document_penalty=document_penalty,
            coupling=coupling,
            word_norm=word_norm,
            document_norm=document_norm,
            smoothing=smoothing,
            tfidf=tfidf,
            exact=exact,
        )
        self._options = replace(
            options,
            label_weight=optional_number("label_weight", label_weight, 1e-9, 1e9),
            margin=optional_number("margin", margin, 1e-9, 1e9),
        )
        TopicModel.__init__(self, corpus, num_topics, id2word, *args, **kwargs)

    @property
    def classes(self) -> list[Hashable]:
        """The labels, in the order of `decision_function`'s and `predict_proba`'s columns."""
        if self._learned.classifier:
            return super().classes
        return list(self._solver.classes)

    @property
    def penalties(self) -> dict[str, float]:
        """The penalties in use, whether given or derived, by the names of their arguments."""
        solver = self._solver
        return super().penalties | {"label_weight": solver.label_weight, "margin": solver.margin}

    @property
    def class_weights(self) -> Floats:
        """The paper's η, of shape (classes, num_topics): each class's weights on a code θ.

        The rows follow `classes`. A class that only `label` has brought has zeros.
        """
        solver = self._solver
        by_class = dict(zip(solver.classes, solver.trained_classifier, strict=True))
        zeros = np.zeros(self.num_topics)
        return np.array([by_class.get(label, zeros) for label in self.classes], self.dtype)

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
            return predicting.predict(snapshot, corpus, texts).logits.astype(self.dtype)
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
        solver = self._solver
        by_class = {}
        for label, weights in zip(solver.classes, solver.trained_classifier, strict=True):
            best = np.argsort(-weights)[:topn].tolist()
            by_class[label] = [(topic, float(weights[topic])) for topic in best]
        return by_class

    def _predict_by_topics(self, corpus: Any, embeddings: Any) -> list[Hashable]:
        """Predict with the paper's classifier, η. A tie goes to the commonest class."""
        snapshot = self.snapshot(embeddings)
        solver = snapshot.solver
        scores = snapshot.rows(corpus, partial(_class_scores, snapshot.fit))
        sizes = np.bincount(solver.kept.labels, solver.kept.sizes, len(solver.classes))
        commonest_first = np.argsort(-sizes, kind="stable")
        best = commonest_first[scores[:, commonest_first].argmax(axis=1)]
        return decode_labels(best, solver.classes)

    def _method(self, vocabulary: VocabularyIndex, classes: Classes) -> Method:
        """Return the training method, which without classes is plain STC."""
        if not classes:  # as in `from_gensim`
            return super()._method(vocabulary, classes)
        method = ExactMedStc if self._options.exact else MedStc
        return method(self._options, classes)

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        """Make the solver of a converted `LdaModel` a supervised one that knows no class yet."""
        solver_class = ExactMedStcSolver if self._options.exact else MedStcSolver
        no_labels = Labels(classes=(), by_document=np.empty(0, np.int32))
        return solver_class.supervising(solver, self._options, no_labels)

    def _given_labels(self, labels: Any, corpus: ParsedCorpus) -> list[Any]:
        """Check the labels for a further fit of a corpus, and return them as a list."""
        if labels is None:
            raise ValueError("These topics were found with labels. Pass labels= here too.")
        encoded = labels_of_corpus(labels, corpus, Workers(self.workers), earlier=())
        return decode_labels(encoded.by_document, encoded.classes)

    def _with_labels(self, corpus: ParsedCorpus, labels: Any) -> tuple[ParsedCorpus, Classes]:
        """Attach encoded labels to a corpus, and return it with all the classes so far.

        Its ``labels`` shape the topics. If any may have been held back from that, the label
        classifier finds them in ``all_labels``.
        """
        earlier = self._solver if self._store.learned else None
        workers = Workers(self.workers)
        if labels is None:
            labels = repeat(None, len(corpus))
        encoded = labels_of_corpus(labels, corpus, workers, earlier.classes if earlier else ())

        present = set(np.unique(encoded.by_document)) - {-1}
        if earlier:
            present.update(earlier.learned_labels)
        if len(present) < 2:
            amount = "only one class" if present else "none"
            raise ValueError(
                f"MedStcModel needs labels of at least two classes, and got {amount}. "
                "Pass labels=, or use StcModel, which needs none."
            )

        if earlier or self._options.exact:
            return corpus.with_metadata(labels=encoded.by_document), encoded.classes
        shaping = _without_classes_of_one_text(encoded.by_document, corpus, workers)
        return corpus.with_metadata(labels=shaping, all_labels=encoded.by_document), encoded.classes

    def _with_classifier(self, learned: Learned, documents: Documents, workers: Workers) -> Learned:
        """Fit the label classifier to the first labels, or teach it those of an update.

        None is started for the exact method, or for a model that has learned labels without one.
        """
        metadata = documents.corpus.metadata
        labels = metadata.get("all_labels", metadata["labels"])
        if (labels < 0).all():
            return learned
        had_labels = self._store.learned is not None and len(self._solver.learned_labels) > 0
        if learned.classifier is None and (had_labels or self._options.exact):
            return learned
        snapshot = Snapshot(learned, self.id2word, self.dtype, workers.count, documents.embeddings)
        classifier = _taught_classifier(snapshot, documents.corpus, labels, self._seed)
        return replace(learned, classifier=classifier)


def _taught_classifier(
    snapshot: Snapshot, corpus: ParsedCorpus, labels: Ints, seed: int
) -> LabelClassifier:
    """Fit a label classifier, or update the snapshot's. `labels` are among the solver's classes."""
    earlier = snapshot.learned.classifier
    if earlier and earlier.scheme.is_multilabel:
        raise ValueError(
            "This model gives several codes to a document, and update takes only one. Leave the "
            "labels out here, and give them to label."
        )
    solver_classes = snapshot.solver.classes
    # A call of `label` may have given the classifier other classes, in another order.
    renumbered = encode_labels(
        solver_classes, earlier.classes if earlier else solver_classes, mixed_by_repr=True
    )
    labels = np.append(renumbered.by_document, -1)[labels]
    scheme = LabelScheme(renumbered.classes)

    sample, keys = sample_and_keys(snapshot, corpus, None, labels, seed)
    sample = sample.without_copies()
    if earlier is None:
        classifier = fit_label_classifier(sample, scheme)
    else:
        # A document that is labelled again is not learned twice.
        is_new = labels_in(sample.documents.metadata["keys"], earlier.labelled) < 0
        new_labels = np.where(is_new, sample.labels, -1)
        classifier = updated_classifier(earlier, sample, scheme, new_labels)
    return replace(classifier, labelled=classifier.labelled.with_documents(keys, labels))


def _without_classes_of_one_text(labels: Ints, corpus: ParsedCorpus, workers: Workers) -> Ints:
    """Take away the labels of a class that has one text, in a corpus that is mostly labelled.

    No other document would join it, so its topic would be that text's words. If that would leave
    fewer than two classes, all labels stay.
    """
    is_labelled = labels >= 0
    if len(labels) < FEW_TEXTS or is_labelled.mean() < 0.5:
        return labels
    # Only the documents of small classes are read, to see whether they are copies.
    small_classes = np.flatnonzero(np.bincount(labels[is_labelled]) < FEW_TEXTS)
    rows = np.flatnonzero(np.isin(labels, small_classes))
    if not len(rows):
        return labels
    hashes = bag_hashes(corpus.take(rows, workers)) + labels[rows].astype(np.uint64)
    num_distinct = np.bincount(labels[rows], first_copies(hashes))

    kept = labels.copy()
    kept[rows[num_distinct[labels[rows]] == 1]] = -1
    if len(np.unique(kept[kept >= 0])) < 2:
        return labels
    return kept


def _class_scores(fit: Fit, block: Block) -> Floats:
    """Return ``η · θ``, documents by classes, with what any embeddings add."""
    solver = cast(MedStcSolver, fit.solver)
    scores = solver.class_scores(block)
    head = fit.embedding_head
    if "projected" not in block.metadata or head is None or head.classes is None:
        return scores
    num_classes = len(solver.classes)
    packed = head.classes.posterior(block.metadata["projected"], num_classes)
    return scores + _EMBEDDING_MARGINS * solver.margin * posteriors.unpacked(packed, num_classes)
