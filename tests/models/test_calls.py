"""LdaModel's calls, for every model."""

import inspect
import pickle

import numpy as np
import pytest
from gensim.interfaces import TransformedCorpus
from gensim.models import LdaModel
from planted import Planted, dense, themes_of

from gensim_ot.models.arguments import SharedArguments
from gensim_ot.models.topic_model import TopicModel

INHERITED = {"add_lifecycle_event", "print_topic", "print_topics", "show_topic"}
REFUSED = {"do_estep", "do_mstep", "init_dir_prior", "update_alpha", "update_eta"}
REWRITTEN = {
    "bound",
    "clear",
    "diff",
    "get_document_topics",
    "get_term_topics",
    "get_topic_terms",
    "get_topics",
    "inference",
    "load",
    "log_perplexity",
    "save",
    "show_topics",
    "sync_state",
    "top_topics",
    "update",
}


@pytest.fixture(scope="module")
def lda(planted):
    return LdaModel(planted.corpus, 4, planted.dictionary, random_state=0)


def test_every_public_name_of_ldamodel_is_accounted_for(fitted, lda):
    assert {name for name in dir(LdaModel) if name[0] != "_"} == INHERITED | REFUSED | REWRITTEN
    for name in REWRITTEN:
        assert getattr(type(fitted), name).__module__.startswith("gensim_ot")
    for name in REFUSED:
        with pytest.raises(NotImplementedError, match="update"):
            getattr(fitted, name)(None, None)
    assert [name for name in vars(lda) if not hasattr(fitted, name)] == []
    assert isinstance(fitted, LdaModel)
    assert type(type(fitted)) is type
    assert not hasattr(fitted, "__len__")


def test_editors_are_shown_every_keyword_that_the_models_share():
    keywords = inspect.signature(TopicModel).parameters.keys() - {"corpus", "num_topics", "id2word"}
    assert SharedArguments.__annotations__.keys() == keywords


def test_a_document_gets_gensims_types(fitted, lda, planted):
    def types(answer):
        topic, share = answer[0]
        return type(answer), type(answer[0]), type(topic), type(share)

    ours = fitted[planted.corpus[0]]
    assert types(ours) == types(lda[planted.corpus[0]])
    assert min(share for _, share in ours) >= 0.01


def test_zero_minimum_gives_every_topic(fitted, planted):
    for bow in planted.corpus[0], []:
        topics, shares = zip(*fitted.get_document_topics(bow, minimum_probability=0), strict=True)
        assert topics == (0, 1, 2, 3)
        assert sum(shares) == pytest.approx(1, abs=1e-5)


def test_two_halves_show_both_topics(fitted, planted):
    bow = planted.dictionary.doc2bow(planted.texts[0] + planted.texts[1])
    shares = {themes_of(fitted)[k]: share for k, share in fitted[bow]}
    assert min(shares[0], shares[1]) > 0.3


def test_the_answer_is_the_same_alone_or_in_a_batch(fitted, planted):
    alone = [fitted.get_document_topics(bow, 0) for bow in planted.corpus]
    assert list(fitted.get_document_topics(planted.corpus, 0)) == alone
    np.testing.assert_array_equal(fitted.transform(planted.corpus), [dense(a, 4) for a in alone])
    assert fitted.transform([]).shape == (0, 4)


def test_a_corpus_is_answered_lazily(fitted, planted):
    answers = fitted[planted.corpus]
    assert isinstance(answers, TransformedCorpus)
    assert len(answers) == len(planted.corpus)
    assert answers[5] == fitted[planted.corpus[5]]
    assert list(answers[2:4]) == list(answers)[2:4]

    def endless():
        while True:
            yield planted.corpus[0]

    assert next(iter(fitted[endless()])) == answers[0]
    assert list(fitted[iter(planted.corpus)]) == list(answers)
    assert fitted[iter(planted.corpus[0])] == fitted[dict(planted.corpus[0]).items()] == answers[0]


def test_asking_never_changes_the_model(model, planted):
    before = pickle.dumps(model)
    list(model.get_document_topics(planted.corpus, 0.3, 0.3, per_word_topics=True))
    model.inference(planted.corpus, collect_sstats=True)
    model.show_topics(2)
    model.get_topics()[:] = 0
    model.clear()
    assert pickle.dumps(model) == before


def test_per_word_topics_split_each_words_count(fitted, planted):
    bow = planted.dictionary.doc2bow(planted.texts[0] + planted.texts[1])
    topics, word_topics, phis = fitted.get_document_topics(bow, None, 0, per_word_topics=True)
    assert topics == fitted[bow]
    for (word, count), (same, ranked), (also, phi) in zip(bow, word_topics, phis, strict=True):
        assert word == same == also
        assert sum(weight for _, weight in phi) == pytest.approx(count, rel=1e-5)
        assert ranked[0] == max(phi, key=lambda pair: pair[1])[0]
        if planted.dictionary[word][0] == "t":
            assert planted.dictionary[word].startswith(f"t{themes_of(fitted)[ranked[0]]}")
    _, word_topics, _ = fitted.get_document_topics(bow, None, 1e9, per_word_topics=True)
    assert all(len(ranked) == 1 for _, ranked in word_topics)


def test_the_models_own_options_govern_indexing(model, planted):
    model.per_word_topics = True
    model.minimum_probability = 0
    topics, _, _ = model[planted.corpus[0]]
    assert len(topics) == 4
    assert next(iter(model[planted.corpus])) == model[planted.corpus[0]]


def test_the_views_of_a_topic_agree(fitted, planted):
    topics = fitted.get_topics()
    assert (topics.shape, topics.dtype) == ((4, len(planted.dictionary)), np.float32)
    np.testing.assert_allclose(topics.sum(axis=1), 1, atol=1e-5)
    terms = fitted.get_topic_terms(2, 5)
    assert [p for _, p in terms] == sorted(topics[2], reverse=True)[:5]
    assert all(topics[2, i] == p for i, p in terms)
    words = [(planted.dictionary[i], p) for i, p in terms]
    assert fitted.show_topic(2, 5) == words
    assert fitted.show_topics(-1, 5, formatted=False)[2] == (2, words)
    assert fitted.print_topics(num_words=1)[2] == (2, f'{words[0][1]:.3f}*"{words[0][0]}"')
    assert len(fitted.show_topics(3)) == 3
    assert (2, terms[0][1]) in fitted.get_term_topics(words[0][0])
    assert fitted.get_term_topics(terms[0][0]) == fitted.get_term_topics(words[0][0])
    scores = [score for _, score in fitted.top_topics(planted.corpus)]
    assert scores == sorted(scores, reverse=True)
    assert np.isfinite(scores).all()


def test_an_unknown_topic_or_word_is_named(fitted):
    with pytest.raises(IndexError, match="no topic 4"):
        fitted.show_topic(4)
    with pytest.raises(KeyError, match="zebra"):
        fitted.get_term_topics("zebra")
    with pytest.raises(IndexError, match="no word id -1"):
        fitted.get_term_topics(-1)


def test_inference_gives_gensims_pair(fitted, planted):
    corpus = [*planted.corpus, []]
    gamma, nothing = fitted.inference(corpus)
    same, sstats = fitted.inference(iter(corpus), collect_sstats=True)
    assert nothing is None
    assert (gamma > 0).all()
    np.testing.assert_array_equal(gamma, same)
    shares = gamma / gamma.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(shares, fitted.transform(corpus), atol=1e-5)
    counts = [planted.dictionary.cfs[i] for i in range(len(planted.dictionary))]
    np.testing.assert_allclose(sstats.sum(axis=0), counts, rtol=1e-5)


def test_the_bound_is_a_document_completion_likelihood(fitted, planted):
    bow = planted.corpus[0]
    topics = fitted.get_topics()
    expected = 0
    background = np.atleast_2d(fitted.eta).sum(axis=0) / fitted.state.get_lambda().sum()
    share = background.sum()
    for scored, seen in (bow[::2], bow[1::2]), (bow[1::2], bow[::2]):
        mixture = (1 - share) * fitted.transform([seen])[0] @ topics + background
        chances = 0.999 * mixture + 0.001 / topics.shape[1]
        expected += sum(count * np.log(chances[word]) for word, count in scored)
    assert fitted.bound([bow]) == pytest.approx(expected, rel=1e-5)
    assert fitted.bound([bow], subsample_ratio=3) == pytest.approx(3 * expected, rel=1e-5)


def test_perplexity_favours_the_better_model_at_any_test_size(kind, fitted, planted):
    held_out = [planted.dictionary.doc2bow(text) for text in Planted(seed=1).texts]
    worse = kind(planted.corpus, 1, planted.dictionary)
    assert worse.log_perplexity(held_out) < fitted.log_perplexity(held_out) < 0
    assert fitted.log_perplexity(held_out * 3) == pytest.approx(fitted.log_perplexity(held_out))
    with pytest.raises(ValueError, match="no words"):
        fitted.log_perplexity([[]])


@pytest.mark.parametrize("distance", ["kullback_leibler", "hellinger", "jaccard", "jensen_shannon"])
def test_diff_works_in_both_directions(fitted, lda, distance):
    there, notes = fitted.diff(lda, distance, num_words=10)
    back, _ = lda.diff(fitted, distance, num_words=10)
    assert there.shape == back.shape == notes.shape == (4, 4)
    assert np.isfinite([there, back]).all()
    if distance != "kullback_leibler":
        np.testing.assert_allclose(there, back.T, atol=1e-5)
    assert not fitted.diff(fitted, distance, diagonal=True)[0].any()


def test_sync_state_adopts_written_topics(model, fitted, planted):
    np.testing.assert_array_equal(model.state.get_lambda(), model.state.sstats + model.eta)
    model.state.sstats = model.state.sstats[::-1].copy()
    model.sync_state()
    np.testing.assert_allclose(model.get_topics(), fitted.get_topics()[::-1], atol=1e-6)
    main_topic = fitted.transform(planted.corpus[:1]).argmax()
    assert model.transform(planted.corpus[:1]).argmax() == 3 - main_topic
    model.state.sstats[0, 0] = np.nan
    with pytest.raises(ValueError, match="finite"):
        model.sync_state()
