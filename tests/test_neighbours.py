"""The libraries around LdaModel, for real, for every model."""

import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from gensim.corpora import MmCorpus
from gensim.matutils import Sparse2Corpus, corpus2csc
from gensim.models import CoherenceModel, EnsembleLda, LdaModel, TfidfModel, callbacks
from gensim.similarities import MatrixSimilarity
from planted import themes_of
from threadpoolctl import threadpool_info


@pytest.mark.parametrize("measure", ["u_mass", "c_v", "c_uci", "c_npmi"])
def test_coherence_model(fitted, planted, measure):
    untrained = LdaModel(None, 4, planted.dictionary, random_state=0)
    options = {"texts": planted.texts, "coherence": measure, "processes": 1, "topn": 10}
    ours = CoherenceModel(model=fitted, **options).get_coherence()
    both = CoherenceModel.for_models([fitted, untrained], planted.dictionary, **options)
    (_, again), (_, random) = both.compare_models([fitted, untrained])
    assert min(ours, again) > random


@pytest.mark.parametrize("documents", [120, 3])
@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
def test_pyldavis(kind, planted, documents):
    gensim_models = pytest.importorskip("pyLDAvis.gensim_models")
    corpus = [*planted.corpus[:documents], []]
    model = kind(corpus, 5, planted.dictionary)
    page = gensim_models.prepare(model, corpus, planted.dictionary, n_jobs=1).to_json()
    circles = json.loads(page, parse_constant=pytest.fail)["mdsDat"]
    assert len(circles["x"]) == 5
    assert sum(circles["Freq"]) == pytest.approx(100)


def test_ensemble_lda(kind, planted, tmp_path):
    ensemble = EnsembleLda(
        topic_model_class=kind.cls,
        num_models=4,
        corpus=planted.corpus,
        id2word=planted.dictionary,
        num_topics=4,
        random_state=0,
        **kind.extras(planted.corpus),
    )
    model = ensemble.generate_gensim_representation()
    np.testing.assert_allclose(model.get_topics(), ensemble.get_topics(), atol=1e-5)
    assert themes_of(model)[max(ensemble[planted.corpus[1]], key=lambda p: p[1])[0]] == 1
    ensemble.save(path := str(tmp_path / "ensemble"))
    assert EnsembleLda.load(path)[planted.corpus[1]] == ensemble[planted.corpus[1]]


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
def test_callbacks_fill_metrics_after_each_pass(kind, planted):
    metrics = [
        callbacks.CoherenceMetric(planted.corpus, coherence="u_mass"),
        callbacks.PerplexityMetric(planted.corpus),
        callbacks.ConvergenceMetric("hellinger", normed=False),
        callbacks.DiffMetric(),
    ]
    options = {"passes": 3, "tolerance": 0}
    model = kind(planted.corpus, 4, planted.dictionary, callbacks=metrics, **options)
    assert list(model.metrics) == ["Coherence", "Perplexity", "Convergence", "Diff"]
    assert all(len(values) == 3 and np.isfinite(values).all() for values in model.metrics.values())
    assert model.metrics["Perplexity"][-1] == pytest.approx(
        2 ** -model.log_perplexity(planted.corpus)
    )
    assert model.metrics["Convergence"][0] > 0
    unwatched = kind(planted.corpus, 4, planted.dictionary, **options)
    np.testing.assert_array_equal(model.get_topics(), unwatched.get_topics())


def test_a_similarity_index_finds_the_same_theme(fitted, planted):
    index = MatrixSimilarity(fitted[planted.corpus], num_features=4)
    closest = np.argsort(-index[fitted[planted.corpus[2]]])[:30]
    assert {planted.labels[d] for d in closest} == {2}


def test_gensims_corpora_go_in_and_come_out(kind, fitted, planted, tmp_path):
    MmCorpus.serialize(path := str(tmp_path / "bow.mm"), planted.corpus)
    for corpus in MmCorpus(path), Sparse2Corpus(corpus2csc(planted.corpus)):
        model = kind(corpus, 4, planted.dictionary)
        np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())
        assert model[corpus][7] == fitted[planted.corpus[7]]
    weighted = TfidfModel(planted.corpus)[planted.corpus]
    assert set(themes_of(kind(weighted, 4, planted.dictionary))) == {0, 1, 2, 3}
    MmCorpus.serialize(path, fitted[planted.corpus])
    np.testing.assert_allclose(MmCorpus(path)[7], fitted[planted.corpus[7]], rtol=1e-6)


def test_threads_ask_and_fit_at_once(kind, model, fitted, planted):
    blas = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        fits = [pool.submit(kind, planted.corpus, 4, planted.dictionary) for _ in range(3)]
        assert list(pool.map(model.__getitem__, planted.corpus)) == list(fitted[planted.corpus])
    for fit in fits:
        np.testing.assert_array_equal(fit.result().get_topics(), fitted.get_topics())
    assert threadpool_info() == blas


@pytest.mark.parametrize("method", ["fork", "spawn"] if os.name == "posix" else ["spawn"])
def test_a_child_process_answers_and_fits(kind, fitted, planted, method):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        shares = pool.submit(fitted.transform, planted.corpus).result(120)
        model = pool.submit(kind, planted.corpus, 4, planted.dictionary).result(120)
    np.testing.assert_array_equal(shares, fitted.transform(planted.corpus))
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


def test_joblib_workers_answer_from_read_only_memory(fitted, planted):
    ask = joblib.delayed(fitted.get_document_topics)
    answers = joblib.Parallel(2, max_nbytes=100)(ask(bow) for bow in planted.corpus[:2])
    assert answers == list(fitted[planted.corpus[:2]])
