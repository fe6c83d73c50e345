"""Seed words, for every model."""

import copy

import numpy as np
import pytest
from gensim.corpora import Dictionary
from planted import Planted, themes_of

from gensim_ot import OTLdaModel, StcModel


def seeds_of(*themes):
    return [[f"t{theme}w{i}" for i in (3, 5, 8)] for theme in themes]


@pytest.mark.parametrize("themes", [(2, 0), (3, 2, 1, 0), (1,)])
def test_seeded_topics_come_first_in_the_order_given(kind, planted, themes):
    model = kind(planted.corpus, 4, planted.dictionary, seed_topics=seeds_of(*themes))
    assert themes_of(model)[: len(themes)] == list(themes)
    assert set(themes_of(model)) == {0, 1, 2, 3}
    np.testing.assert_allclose(model.get_topics().sum(axis=1), 1, atol=1e-5)


def test_rare_seed_words_stay_among_the_top_words_through_a_copy_and_an_update(kind, planted):
    model = copy.deepcopy(kind(planted.corpus, 4, planted.dictionary, seed_topics=[["t2w19"]]))
    kind.update(model, planted.corpus)
    assert "t2w19" in dict(model.show_topic(0, 6))


@pytest.mark.parametrize("cls", [OTLdaModel, StcModel])
def test_seeds_win_a_topic_for_a_theme_too_small_to_get_one(cls):
    data = Planted(themes=5, documents=300)
    corpus = data.of_themes(0, 1, 2, 3) + data.of_themes(4)[:5]
    assert 4 not in themes_of(cls(corpus, 4, data.dictionary))
    assert themes_of(cls(corpus, 4, data.dictionary, seed_topics=seeds_of(4)))[0] == 4


def test_an_eta_matrix_seeds_the_rows_that_stand_out(kind, planted):
    eta = np.ones((4, len(planted.dictionary)))
    for topic, theme in (1, 3), (3, 0):
        eta[topic, planted.dictionary.doc2idx(seeds_of(theme)[0])] = 1e6
    model = kind(planted.corpus, 4, planted.dictionary, eta=eta / eta.sum(axis=0))
    listed = kind(
        planted.corpus, 4, planted.dictionary, seed_topics=[[], *seeds_of(3), [], *seeds_of(0)]
    )
    assert themes_of(model)[1::2] == [3, 0]
    np.testing.assert_array_equal(model.get_topics(), listed.get_topics())


def test_ids_seed_a_model_without_a_dictionary(kind, planted):
    ids = planted.dictionary.doc2idx(seeds_of(2)[0])
    assert (
        kind(planted.corpus, 4, seed_topics=[ids]).transform(planted.of_themes(2))[:, 0].min() > 0.5
    )


def test_seed_words_that_steer_nothing_are_named(kind, planted):
    dictionary = Dictionary([*planted.texts, ["unused"]])
    seeds = [["t0", "unused"], ["T3W1", "zebra", 10**12]]
    with pytest.warns(UserWarning, match=f"'t0', 'unused', 'zebra', {10**12}. Spell"):
        model = kind(planted.corpus, 4, dictionary, seed_topics=seeds)
    assert themes_of(model)[1] == 3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (
            {"seed_topics": ["t0w1", "t1w1"]},
            TypeError,
            r"seed_topics\[0\] is 't0w1'.*list of words",
        ),
        ({"seed_topics": "t0w1"}, TypeError, "list of words per topic"),
        ({"seed_topics": {"a": ["t0w1"]}}, TypeError, "list of words per topic"),
        ({"seed_topics": [["t0w1", None]]}, TypeError, r"seed_topics\[0\]"),
        ({"seed_topics": [["t0w1"]] * 5}, ValueError, "5 lists for 4 topics"),
        ({"eta": np.eye(3, 90)}, ValueError, r"shape \(4, 90\)"),
        ({"eta": np.eye(4, 90), "seed_topics": [["t0w1"]]}, ValueError, "Pass one of them"),
    ],
)
def test_malformed_seeds_are_refused(kind, planted, options, error, message):
    with pytest.raises(error, match=message):
        kind(planted.corpus, 4, planted.dictionary, **options)
