"""Scores for choosing between models."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.quality import coherence
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.geometry.word_space import sample_space
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.initialization.topic_count import document_graph, modularity
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.workers import Workers, serial_blas


def diversity(top_words: Ints) -> float:
    """Return the share of distinct words among all topics' top words."""
    return len(np.unique(top_words)) / top_words.size


def coherence_in_texts(models: Sequence[Ints], texts: Any, dictionary: Any) -> list[float]:
    """Return each model's c_v from gensim, which reads the texts once for all of them."""
    from gensim.models import CoherenceModel

    topics = [[dictionary[i] for i in topic] for topic in np.concatenate(models).tolist()]
    scorer = CoherenceModel(topics=topics, texts=texts, dictionary=dictionary, processes=1)
    return _means(np.array(scorer.get_coherence_per_topic()), models)


def coherence_in_corpus(
    models: Sequence[Ints], corpus: ParsedCorpus, workers: Workers
) -> list[float]:
    """Return each model's c_v with whole documents in place of gensim's sliding windows."""
    return _means(coherence(np.concatenate(models), corpus, workers), models)


class Modularity:
    """Scores fits of one corpus by how well their topics keep neighbouring documents together."""

    def __init__(self, documents: Documents, fit: Fit, seed: int, workers: Workers) -> None:
        corpus, self._embeddings, _ = documents
        with serial_blas():
            data = TrainingSet.sampling(corpus, fit.vocabulary, workers, (seed, 0))
            self._data = self._with_points(data.cleaned(fit.boilerplate), fit)
            _, self._graph, self._linked = document_graph(self._data, sample_space(self._data))

    def __call__(self, fit: Fit) -> float:
        """Return the modularity of the documents' largest topics."""
        topics = fit.main_topics(self._with_points(self._data, fit))
        return modularity(self._graph, topics[self._linked])

    def _with_points(self, data: TrainingSet, fit: Fit) -> TrainingSet:
        if fit.embedding_head is None or self._embeddings is None:
            return data
        return embedding_stages.with_points(data, self._embeddings, fit.embedding_head.projection)


def stratified_folds(labels: Ints, count: int, seed: int) -> Ints:
    """Deal each class's documents out to the folds; one without a label gets -1."""
    from sklearn.model_selection import StratifiedKFold

    known, folds = np.flatnonzero(labels >= 0), np.full(len(labels), -1)
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # it is in fewer folds
        for fold, (_, held_out) in enumerate(splitter.split(known, labels[known])):
            folds[known[held_out]] = fold
    return folds


def svm_accuracies(features: Floats, labels: Ints, folds: Ints) -> list[float]:
    """Return a linear SVM's accuracy on each fold, when it is trained on the others."""
    from sklearn.model_selection import PredefinedSplit, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    svm, known = make_pipeline(StandardScaler(), LinearSVC(dual=False, tol=1e-2)), folds >= 0
    split = PredefinedSplit(folds[known])
    scores = cross_val_score(svm, features[known], labels[known], cv=split, error_score="raise")
    return scores.tolist()


def _means(by_topic: Floats, models: Sequence[Ints]) -> list[float]:
    cuts = np.cumsum([len(topics) for topics in models])[:-1]
    return [float(part.mean()) for part in np.split(by_topic, cuts)]
