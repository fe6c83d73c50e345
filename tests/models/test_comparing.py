"""Stability, alignment, and intervals that include the fit."""

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, LdaModel
from matplotlib import pyplot
from planted import Joined, Planted, themes_of
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests

from gensim_ot import MedStcModel, OTLdaModel, StcModel
from gensim_ot.analysis.intervals import Estimates
from gensim_ot.analysis.stability import Moments


def stc(data, count, corpus=None, **options):
    return StcModel(corpus or data.corpus, count, data.dictionary, random_state=0, **options)


@pytest.fixture(scope="session")
def spare(planted):
    """Six topics for four themes, and their stability."""
    model = stc(planted, 6)
    return model, model.stability(planted.corpus, 5)


def test_concordance_is_kappa_where_documents_have_one_topic():
    first, second = np.random.default_rng(0).integers(3, size=(2, 200))
    second[:120] = first[:120]
    moments = Moments.of(np.eye(3)[first], np.eye(3)[second][:, ::-1])
    expected = [cohen_kappa_score(first == topic, second == topic) for topic in range(3)]
    np.testing.assert_allclose(moments.concordance(moments.matching()).diagonal(), expected)


def test_planted_themes_come_back_and_the_model_is_left_alone(kind, planted, model):
    before = model.get_topics().copy()
    stability = model.stability(iter(planted.corpus), 2, **kind.extras(planted.corpus))
    assert stability.scores.min() > 0.95
    assert [(row["topic"], row["verdict"]) for row in stability] == [
        (k, "steady") for k in range(4)
    ]
    np.testing.assert_array_equal(model.get_topics(), before)


@pytest.mark.parametrize("mixed", [False, True])
def test_spare_topics_score_lowest(mixed):
    data = Joined(themes=6) if mixed else Planted(themes=6, words=60, documents=360)
    model = stc(data, 8)
    themes = themes_of(model)
    scores = model.stability(data.corpus, 5).scores
    is_whole = np.array([t is not None and themes.count(t) == 1 for t in themes])
    assert not is_whole[np.argsort(scores)[:2]].any()
    assert scores.min() + 0.15 < np.median(scores[is_whole])


def test_near_copies_of_one_theme_score_lower(spare):
    model, stability = spare
    themes = themes_of(model)
    is_copy = np.array([themes.count(theme) > 1 for theme in themes])
    scores = stability.scores
    assert scores[is_copy].mean() + 0.15 < scores[~is_copy].mean()
    assert scores[~is_copy].min() > 0.6
    assert [row["verdict"] == "shaky" for row in stability] == (scores < 0.6).tolist()


def test_it_does_not_depend_on_the_threads(planted, spare):
    stability = stc(planted, 6, workers=1).stability(planted.corpus, 5)
    np.testing.assert_array_equal(stability.scores, spare[1].scores)


def test_a_large_corpus_is_sampled_with_its_embeddings(many, small_sample):
    embeddings = many.embeddings()
    model = stc(many, 6, embeddings=embeddings)
    assert model.stability(many.corpus, 2, embeddings=embeddings).scores.min() > 0.9
    with pytest.raises(ValueError, match="Pass embeddings="):
        model.stability(many.corpus)


def test_a_merged_topic_comes_back_as_its_parts(planted):
    merged = stc(planted, 4).merge_topics([0, 2])
    assert merged.stability(planted.corpus, 2).scores.min() > 0.95


def test_bad_requests_are_refused(planted, spare):
    model, stability = spare
    corpus = planted.corpus
    supervised = MedStcModel(corpus, 4, planted.dictionary, labels=planted.labels)
    for error, message, call in [
        (ValueError, "runs must be", lambda: model.stability(corpus, 0)),
        (ValueError, "has no words", lambda: model.stability([[]])),
        (TypeError, "no labels", lambda: model.stability(corpus, labels=planted.labels)),
        (ValueError, "Pass labels=", lambda: supervised.stability(corpus)),
        (TypeError, "stability must be", lambda: model.prevalence(corpus, [0] * 120, stability=5)),
        (ValueError, "other topics", lambda: supervised.report(corpus, "-", stability=stability)),
        (TypeError, "or an LdaModel", lambda: model.align(corpus)),
        (ValueError, "no word in common", lambda: model.align(StcModel(corpus, 2))),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_pooling_follows_rubins_rules():
    values = np.array([[1.0, 5, 2, 5, 3, 5]])
    variances = np.array([[0.1, 1, 0.2, 1, 0.3, 1]])
    pooled = Estimates(values, variances, np.array([[1e12]]), [""]).pooled(2)
    np.testing.assert_allclose(pooled.values, [[2, 5]])
    np.testing.assert_allclose(pooled.variances, [[0.2 + 4 / 3, 1]])
    np.testing.assert_allclose(pooled.freedom, [[2 * (1 + 0.2 / (4 / 3)) ** 2, 1e12]])


def test_an_effect_that_only_one_fit_has_is_not_significant(planted, spare):
    model, stability = spare
    shaky = stability.scores.argmin()
    steady = stability.scores.argmax()
    main = model.assign(planted.corpus, 0)
    theme = np.bincount(np.array(planted.labels)[main == shaky]).argmax()
    # Within its theme, the covariate follows this one fit's arbitrary cut.
    data = {"cut": np.where(np.array(planted.labels) == theme, main == shaky, np.nan)}
    alone = model.effects(planted.corpus, "cut", data)
    pooled = model.effects(planted.corpus, "cut", data, stability=stability)
    assert alone[2 * shaky + 1]["p_adjusted"] < 0.001
    assert pooled[2 * shaky + 1]["p"] > 0.05
    real = model.effects(planted.corpus, "real", {"real": main == steady}, stability=stability)
    assert real[2 * steady + 1]["p_adjusted"] < 0.001


def test_a_shaky_topics_prevalence_gets_the_wider_interval(planted, spare):
    model, stability = spare

    def widths(**options):
        rows = model.prevalence(planted.corpus, [0] * 120, **options)
        return np.array([row["high"] - row["low"] for row in rows])

    ratios = widths(stability=stability) / widths()
    assert ratios[stability.scores.argmin()] > 1.3
    assert ratios[stability.scores.argmax()] == pytest.approx(1, abs=0.02)


def test_p_values_are_adjusted_as_statsmodels_does_and_drawn(planted, spare):
    data = {"$x": np.random.default_rng(0).normal(size=120) + planted.labels}
    rows = spare[0].effects(planted.corpus, "Q('$x')", data)[1::2]
    expected = multipletests([row["p"] for row in rows], method="holm")[1]
    np.testing.assert_allclose([row["p_adjusted"] for row in rows], expected)
    dots = spare[0].plot_effects(planted.corpus, "Q('$x')", data).collections[-1]
    estimates = sorted((100 * row["estimate"] for row in rows), reverse=True)
    np.testing.assert_allclose(dots.get_offsets()[:, 0], estimates)
    assert (dots.get_facecolors()[:, 0] < 1).sum() == (expected < 0.05).sum()
    with pytest.raises(ValueError, match="term must be"):
        spare[0].plot_effects(planted.corpus, "Q('$x')", data, "y")
    pyplot.close("all")


def test_alignment_names_each_kind_of_change_across_dictionaries():
    data = Planted(themes=7, documents=280)
    first = stc(data, 6, data.of_themes(0, 1, 2, 3, 4, 5))
    texts = [text for text, theme in zip(data.texts, data.labels, strict=True) if theme != 5][::-1]
    dictionary = Dictionary(texts)
    second = OTLdaModel([dictionary.doc2bow(t) for t in texts], 6, dictionary, random_state=0)
    first_themes = themes_of(first)
    second_themes = themes_of(second)
    first = first.merge_topics([first_themes.index(0), first_themes.index(1)])
    second = second.merge_topics([second_themes.index(2), second_themes.index(3)])

    def themes(model, topic, before_merge):
        if topic is None:
            return ""
        return "".join(sorted(str(before_merge[origin]) for origin in model.origins[topic]))

    changes = set()
    for row in first.align(second):
        themes_in_first = themes(first, row["topic"], first_themes)
        themes_in_second = themes(second, row["other_topic"], second_themes)
        changes.add((row["change"], themes_in_first, themes_in_second))
    assert changes == {
        ("split", "01", "0"),
        ("split", "01", "1"),
        ("merged", "2", "23"),
        ("merged", "3", "23"),
        ("same", "4", "4"),
        ("vanished", "5", ""),
        ("appeared", "", "6"),
    }
    ax = first.plot_alignment(second)
    assert (len(ax.lines), len(ax.texts)) == (5, 10)
    pyplot.close("all")


def test_a_converted_ldamodel_aligns_with_its_original(planted):
    lda = LdaModel(planted.corpus, 4, planted.dictionary, passes=10, random_state=1)
    rows = OTLdaModel.from_gensim(lda).align(lda)
    assert [(r["change"], r["other_topic"]) for r in rows] == [("same", k) for k in range(4)]


def test_the_table_gives_coherence_exclusivity_and_frex_words(planted, spare):
    model = spare[0]
    rows = sorted(model.table(5, iter(planted.corpus)), key=lambda row: row["topic"])
    scorer = CoherenceModel(model, texts=planted.texts, window_size=999, topn=10, processes=1)
    np.testing.assert_allclose(
        [r["coherence"] for r in rows], scorer.get_coherence_per_topic(), 1e-5
    )
    themes = themes_of(model)
    for row, theme in zip(rows, themes, strict=True):
        assert (row["exclusivity"] > 0.8) == (themes.count(theme) == 1)
        assert {word[:2] for word in row["frex"]} == {f"t{theme}"}
