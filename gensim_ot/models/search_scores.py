"""The scores by which `search` compares models: coherence, diversity, modularity and accuracy.

Where a function takes `top_words`, that has an array for each model, of topics by word ids.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gensim.corpora import Dictionary

from gensim_ot.analysis.quality import coherence
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.geometry.word_space import sample_space
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.initialization.topic_count import document_graph, modularity
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.workers import Workers, serial_blas


def diversities(top_words: Sequence[Ints]) -> list[float]:
    """Return each model's share of distinct words among all its topics' top words."""
    return [len(np.unique(ids)) / ids.size for ids in top_words]


def coherence_in_texts(
    top_words: Sequence[Ints], texts: Any, dictionary: Dictionary
) -> list[float]:
    """Return each model's c_v from gensim, which reads the texts once for all of them."""
    from gensim.models import CoherenceModel

    all_topics = np.concatenate(top_words).tolist()
    spelled = [[dictionary[word_id] for word_id in topic] for topic in all_topics]
    scorer = CoherenceModel(topics=spelled, texts=texts, dictionary=dictionary, processes=1)
    return _mean_by_model(np.array(scorer.get_coherence_per_topic()), top_words)


def coherence_in_corpus(
    top_words: Sequence[Ints], corpus: ParsedCorpus, workers: Workers
) -> list[float]:
    """Return each model's c_v with whole documents in place of gensim's sliding windows."""
    by_topic = coherence(np.concatenate(top_words), corpus, workers)
    return _mean_by_model(by_topic, top_words)


def _mean_by_model(by_topic: Floats, top_words: Sequence[Ints]) -> list[float]:
    ends = np.cumsum([len(topics) for topics in top_words])
    return [float(scores.mean()) for scores in np.split(by_topic, ends[:-1])]


class Modularity:
    """Scores fits of one corpus by how well their topics keep neighbouring documents together.

    The graph of neighbours is built once, from a sample of the corpus as the first fit reads it.
    """

    def __init__(self, documents: Documents, fit: Fit, seed: int, workers: Workers) -> None:
        self._embeddings = documents.embeddings
        with serial_blas():
            data = TrainingSet.sampling(documents.corpus, fit.vocabulary, workers, (seed, 0))
            self._data = self._with_embeddings(data.cleaned(fit.boilerplate), fit)
            space = sample_space(self._data)
            _, self._graph, self._linked_documents = document_graph(self._data, space)

    def __call__(self, fit: Fit) -> float:
        """Return the graph's modularity when its documents are grouped by their main topics."""
        main_topics = fit.main_topics(self._with_embeddings(self._data, fit))
        return modularity(self._graph, main_topics[self._linked_documents])

    def _with_embeddings(self, data: TrainingSet, fit: Fit) -> TrainingSet:
        """Attach any embeddings, as this fit projects them."""
        if fit.embedding_head is None or self._embeddings is None:
            return data
        return embedding_stages.with_projected(
            data, self._embeddings, fit.embedding_head.projection
        )


def stratified_folds(labels: Ints, num_folds: int, seed: int) -> Ints:
    """Return each document's fold, with every class spread evenly. One without a label gets -1."""
    from sklearn.model_selection import StratifiedKFold

    if np.count_nonzero(np.bincount(labels[labels >= 0]) >= num_folds) < 2:
        raise ValueError(
            f"Cross-validation in {num_folds} folds needs two classes with {num_folds} labelled "
            "documents each. Label more documents, or lower folds."
        )
    labelled = np.flatnonzero(labels >= 0)
    folds = np.full(len(labels), -1)
    splitter = StratifiedKFold(num_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # it is in fewer folds
        for fold, (_, held_out) in enumerate(splitter.split(labelled, labels[labelled])):
            folds[labelled[held_out]] = fold
    return folds


def svm_accuracy(features: Floats, labels: Ints, folds: Ints) -> float:
    """Return a linear SVM's mean accuracy on each fold, when it is trained on the others."""
    from sklearn.model_selection import PredefinedSplit, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    svm = make_pipeline(StandardScaler(), LinearSVC(dual=False, tol=1e-2))
    is_labelled = folds >= 0
    accuracies = cross_val_score(
        svm,
        features[is_labelled],
        labels[is_labelled],
        cv=PredefinedSplit(folds[is_labelled]),
        error_score="raise",
    )
    return float(accuracies.mean())
