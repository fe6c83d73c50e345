"""The libraries around LdaModel, for real, for every model."""

import copy
import inspect
import json
import multiprocessing
import os
import pydoc
import subprocess
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from gensim.corpora import HashDictionary, MmCorpus
from gensim.matutils import Sparse2Corpus, corpus2csc
from gensim.models import CoherenceModel, EnsembleLda, LdaModel, TfidfModel, callbacks
from gensim.similarities import MatrixSimilarity
from kinds import KINDS
from planted import themes_of
from threadpoolctl import threadpool_info

from gensim_ot import EntropicLdaModel, OTLdaModel, StcModel

# For what does not depend on the kind of model.
one_kind = pytest.mark.parametrize("kind", KINDS[:1], indirect=True, ids=lambda kind: kind.name)


@pytest.mark.parametrize("measure", ["u_mass", "c_v", "c_uci", "c_npmi"])
@one_kind
def test_coherence_model(fitted, planted, measure):
    untrained = LdaModel(None, 4, planted.dictionary, random_state=0)
    options = {"texts": planted.texts, "coherence": measure, "processes": 1, "topn": 10}
    ours = CoherenceModel(model=fitted, **options).get_coherence()
    both = CoherenceModel.for_models([fitted, untrained], planted.dictionary, **options)
    (_, again), (_, random) = both.compare_models([fitted, untrained])
    assert min(ours, again) > random


@pytest.mark.parametrize("documents", [pytest.param(120, marks=pytest.mark.slow), 3])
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
    path = str(tmp_path / "ensemble")
    ensemble.save(path)
    assert EnsembleLda.load(path)[planted.corpus[1]] == ensemble[planted.corpus[1]]


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
def test_callbacks_fill_metrics_after_each_pass(kind, planted, poor_initialization):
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


@one_kind
def test_gensims_corpora_go_in_and_come_out(kind, fitted, planted, tmp_path):
    path = str(tmp_path / "bow.mm")
    MmCorpus.serialize(path, planted.corpus)
    for corpus in MmCorpus(path), Sparse2Corpus(corpus2csc(planted.corpus)):
        model = kind(corpus, 4, planted.dictionary)
        np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())
        assert model[corpus][7] == fitted[planted.corpus[7]]
    weighted = TfidfModel(planted.corpus)[planted.corpus]
    assert set(themes_of(kind(weighted, 4, planted.dictionary))) == {0, 1, 2, 3}
    MmCorpus.serialize(path, fitted[planted.corpus])
    np.testing.assert_allclose(MmCorpus(path)[7], fitted[planted.corpus[7]], rtol=1e-6)


def test_threads_ask_and_fit_at_once(kind, model, fitted, planted):
    def blas_threads():  # threadpoolctl lists the libraries in no fixed order
        return {library["filepath"]: library["num_threads"] for library in threadpool_info()}

    before = blas_threads()
    with ThreadPoolExecutor(4) as pool:
        fits = [pool.submit(kind, planted.corpus, 4, planted.dictionary) for _ in range(3)]
        assert list(pool.map(model.__getitem__, planted.corpus)) == list(fitted[planted.corpus])
    for fit in fits:
        np.testing.assert_array_equal(fit.result().get_topics(), fitted.get_topics())
    assert before.items() <= blas_threads().items()


@pytest.mark.parametrize("method", ["fork", "spawn"] if os.name == "posix" else ["spawn"])
@pytest.mark.slow
def test_a_child_process_answers_and_fits(kind, fitted, planted, method):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        shares = pool.submit(fitted.transform, planted.corpus).result(120)
        model = pool.submit(kind, planted.corpus, 4, planted.dictionary).result(120)
    np.testing.assert_array_equal(shares, fitted.transform(planted.corpus))
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


@pytest.mark.slow
def test_joblib_workers_answer_from_read_only_memory(fitted, planted):
    ask = joblib.delayed(fitted.get_document_topics)
    answers = joblib.Parallel(2, max_nbytes=100)(ask(bow) for bow in planted.corpus[:2])
    assert answers == list(fitted[planted.corpus[:2]])


def test_a_rare_word_still_has_its_topic(fitted):
    word = f"t{themes_of(fitted)[0]}w19"
    fitted = copy.copy(fitted)
    fitted.minimum_probability = 0.5
    assert [topic for topic, _ in fitted.get_term_topics(word)] == [0]
    assert fitted.get_term_topics(word, 0.5) == []


@one_kind
def test_an_index_of_per_word_answers_names_the_option(model, planted):
    model.per_word_topics = True
    for options in {}, {"num_features": 4}:
        with pytest.raises(ValueError, match="per_word_topics"):
            MatrixSimilarity(model[planted.corpus], **options)


@one_kind
def test_top_topics_warns_of_texts_that_lack_a_top_word(fitted, planted):
    with pytest.warns(UserWarning, match="3 topics have no coherence"):
        scored = fitted.top_topics(texts=planted.texts[::4], coherence="c_v", topn=5, processes=1)
    assert np.isfinite([score for _, score in scored]).tolist() == [True, False, False, False]


def test_another_models_state_is_adopted(model, planted):
    lda = LdaModel(planted.corpus, 4, planted.dictionary, random_state=0)
    for other in lda, OTLdaModel(planted.corpus[::-1], 4, planted.dictionary):
        model.state = other.state
        model.sync_state()
        np.testing.assert_allclose(model.get_topics(), other.get_topics(), atol=1e-5)


def test_special_tokens_that_swap_known_words_are_followed(model):
    before = model.show_topic(0)
    first = model.id2word[0]
    word = next(word for word, _ in before if word != first)
    model.id2word.patch_with_special_tokens({word: 0})
    with pytest.warns(UserWarning, match="reassigned"):
        assert model.show_topic(0) == before


def test_a_hashed_word_is_found_without_its_spelling(planted):
    hashes = HashDictionary(id_range=5000, debug=False)
    model = OTLdaModel([hashes.doc2bow(text) for text in planted.texts], 4, hashes)
    assert model.get_term_topics("t0w0") == model.get_term_topics(hashes.restricted_hash("t0w0"))


def test_help_shows_our_arguments(kind):
    assert "chunksize : int" not in inspect.getdoc(kind.cls.__init__)
    assert "Number of documents to be used in each" not in pydoc.render_doc(kind.cls)


@pytest.mark.slow
def test_a_fit_can_outlive_the_main_thread(kind):
    script = f"""
import threading, gensim_ot
from gensim.test.utils import common_corpus
cls = gensim_ot.{kind.name}
def fit():
    threading.main_thread().join()
    print(cls(common_corpus, 2, workers=2, **{kind.extras([[(0, 1)]] * 9)}).num_updates)
threading.Thread(target=fit).start()"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "9", done.stderr


def test_workers_follow_joblibs_count_which_knows_quotas(model, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert model.workers == 1


# docs/reference/ldamodel.md gives the reasons.
NOT_FOR_US = {"alpha", "eta", "eta_auto", "transform", "get_document_topics"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cls", [OTLdaModel, StcModel, EntropicLdaModel])
@pytest.mark.slow
def test_gensims_own_tests_pass(cls):
    from gensim.test import test_ldamodel as theirs

    class Ours(theirs.TestLdaModel):
        def setUp(self):
            self.corpus = MmCorpus(theirs.datapath("testcorpus.mm"))
            self.class_ = cls
            self.model = cls(theirs.corpus, 2, theirs.dictionary, passes=100)

    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(Ours).run(result)
    failed = {case.id().split(".test_")[-1] for case, _ in result.failures + result.errors}
    assert result.testsRun > 20
    assert {name for name in failed if "compatibility" not in name} <= NOT_FOR_US
