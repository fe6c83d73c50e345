"""Typicality, tables to hand on, trends and groups."""

import csv
import datetime
import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from gensim.corpora import Dictionary
from matplotlib import pyplot
from matplotlib.text import Text
from planted import Planted, themes_of

from gensim_ot import OTLdaModel, StcModel
from gensim_ot.analysis.groups import read_groups
from gensim_ot.analysis.table import Table


@pytest.fixture(scope="module")
def ot(planted):
    data = Planted(documents=800)
    return OTLdaModel(bags(planted, data.texts), 4, planted.dictionary, random_state=0)


def bags(planted, texts):
    return [planted.dictionary.doc2bow(text) for text in texts]


def test_strays_have_no_typicality(fitted, planted):
    strays = bags(planted, [[], ["common1", "common2"], ["t0w19", "t1w19", "t2w19"]])
    assert fitted.typicality(strays).tolist() == [0, 0, 0]
    assert fitted.assign(strays).tolist() == [-1, -1, -1]
    assert (fitted.assign(strays, 0) >= 0).tolist() == [False, True, True]


@pytest.mark.parametrize("has_embeddings", [False, True])
@pytest.mark.parametrize("sizes", [[25] * 12, [1000, 40, 40, 40, 40]], ids=["small", "unequal"])
def test_a_threshold_rejects_its_share_of_new_documents(sizes, has_embeddings):
    rates = []
    for seed in range(6):
        data = Planted(themes=len(sizes), words=600, documents=4, length=12, seed=seed)
        labels, later = (np.arange(len(sizes)).repeat(n).tolist() for n in (sizes, 150))
        texts = [data.text(theme, 20) for theme in labels]
        (dictionary := Dictionary(texts)).filter_extremes(2, 1)
        given, asked = (
            {"embeddings": data.embeddings(own, seed + i, 1)} if has_embeddings else {}
            for i, own in ((0, labels), (9, later))
        )
        model = StcModel(list(map(dictionary.doc2bow, texts)), len(sizes), dictionary, **given)
        corpus = [dictionary.doc2bow(data.text(theme, 20)) for theme in later]
        rates.append((model.assign(corpus, **asked) == -1).reshape(len(sizes), -1).mean(axis=1))
    assert 0.03 <= np.mean(rates) <= 0.08
    assert np.mean(rates, axis=0)[1:].mean() == pytest.approx(np.mean(rates, axis=0)[0], abs=0.04)


def test_typicality_goes_by_embeddings(planted):
    model = OTLdaModel(planted.corpus, 4, embeddings=planted.embeddings())
    rows = planted.embeddings([0, 1, 9, 10] * 30, seed=1)
    scores = model.typicality(planted.corpus, embeddings=rows).reshape(30, 4)
    assert scores[:, 2:].max() == 0 < np.median(scores[:, :2])


def test_the_tables_count_and_list_documents(fitted, planted):
    assert [row["documents"] for row in fitted.table()] == [30] * 4
    table = fitted.document_table(iter([*planted.corpus, []]), iter([*planted.texts, pd.NA]))
    shares = fitted.transform(planted.corpus)
    assert [row["topic"] for row in table] == [*shares.argmax(axis=1), -1]
    assert [row["share"] for row in table] == [*shares.max(axis=1), 0]
    assert (table[0]["name"], table[-1]["text"]) == (fitted.names[table[0]["topic"]], "")
    with pytest.raises(ValueError, match="121 texts for 120"):
        fitted.document_table(planted.corpus, [*planted.texts, "more"])


def test_csv_keeps_text_as_text(tmp_path):
    texts = ["=1+1", " @SUM(A1)", "-2+3", "\tx", 'a,"b"\nc', "café \ud800", "-5"]
    rows = ({"=text": t, "words": ["+a", "b"], "share": np.float32(-0.1), "n": None} for t in texts)
    Table(rows).to_csv(path := tmp_path / "table.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf'=text,")
    _, *found = csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""))
    assert [row[0] for row in found] == [f"'{t}" for t in texts[:4]] + [texts[4], "café ?", "-5"]
    assert found[0][1:] == ["'+a, b", "-0.1", ""]


def test_representatives_are_distinct_and_quotable(ot, planted):
    texts = [planted.text(0, 400)] * 5 + [planted.text(0, 14)] * 600 + [planted.text(0, 9)]
    rows = ot.representative_documents(bags(planted, texts), 3, texts)
    own = [row for row in rows if row["topic"] == themes_of(ot).index(0)]
    assert sorted(row["document"] for row in own) == [0, 5, 605]
    assert own[0]["document"] != 0
    assert max(len(row["quote"]) for row in own) <= 300 < max(len(row["text"]) for row in own)


def test_prevalence_is_the_mean_of_the_documents_that_have_words(fitted, planted):
    corpus, by = [*planted.corpus, []], ["b", "a", None] * 40 + ["a"]
    shares = pd.DataFrame(fitted.transform(planted.corpus)).groupby(by[:-1], dropna=True).mean()
    table = pd.DataFrame(fitted.prevalence(iter(corpus), by))
    assert (table["by"].tolist(), set(table["documents"])) == (["a"] * 4 + ["b"] * 4, {40})
    np.testing.assert_allclose(table["share"], shares.to_numpy().ravel(), rtol=1e-5)
    with pytest.raises(ValueError, match="by has 120 values for 121"):
        fitted.prevalence(corpus, by[:-1])


def test_a_topic_that_a_group_lacks_has_wilsons_upper_limit(ot, planted):
    rows = ot.prevalence(planted.of_themes(0), ["all"] * 30)
    highs = sorted(row["high"] for row in rows)
    assert highs[:3] == pytest.approx([2.045**2 / (30 + 2.045**2)] * 3, rel=0.01)


@pytest.mark.parametrize("clustered", [False, True])
def test_intervals_cover_the_true_shares(ot, planted, clustered):
    rng, truth = np.random.default_rng(0), np.array([0.45, 0.3, 0.15, 0.1])
    sources = np.repeat(range(150 * 30), rng.integers(2, 9, 150 * 30))
    odds = rng.dirichlet(2 * truth, 150 * 30)[sources] if clustered else truth
    themes = (rng.random((len(sources), 1)) > np.cumsum(odds, axis=-1)).sum(axis=1).clip(max=3)
    corpus, truth = [planted.corpus[theme] for theme in themes], truth[themes_of(ot)]

    def coverage(**options):
        rows = ot.prevalence(corpus, sources // 30, **options)
        return np.mean([row["low"] <= truth[row["topic"]] <= row["high"] for row in rows])

    assert 0.92 <= coverage(clusters=sources) <= 0.98
    assert coverage() < 0.85 if clustered else 0.92 <= coverage() <= 0.98


@pytest.mark.parametrize(
    ("values", "period", "starts"),
    [
        (["2024-03-06", "2024-03-10", "2024-03-11"], "week", ["2024-03-04", "2024-03-11"]),
        (
            np.array(["1969-12-31", "NaT", "1970-02-01"], "M8[ns]"),
            "Quarter",
            ["1969-10-01", "1970-01-01"],
        ),
        ([1899, 1904, 1905], "5 years", ["1895-01-01", "1900-01-01", "1905-01-01"]),
        ([pd.Timestamp("2023-12-31 23:00", tz="US/Pacific")], "year", ["2023-01-01"]),
        (pd.date_range("2024-01-01", "2024-02-29").repeat(1), None, ["2024-01-01", "2024-02-01"]),
        (
            [datetime.date(1600, 5, 1), datetime.date(1611, 1, 1)],
            None,
            ["1600-01-01", "1610-01-01"],
        ),
    ],
)
def test_dates_fall_in_periods(values, period, starts):
    assert list(map(str, read_groups(values, period).values)) == starts


@pytest.mark.parametrize(
    ("by", "period", "message"),
    [
        ("party", None, "a list"),
        (["03/04/2024"], "year", "needs dates"),
        ([2020], "eon", "must be"),
    ],
)
def test_bad_groups_are_refused(by, period, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_groups(by, period)


def test_effects_are_those_of_statsmodels(ot, planted):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(size=120), "source": np.arange(120) // 6})
    frame["arm"] = np.where(np.equal(planted.labels, 0) | (rng.random(120) < 0.2), "b", "a')+(")
    frame.loc[5, "age"], topic = np.nan, themes_of(ot).index(0)
    corpus = [*planted.corpus[:-1], []]
    table = pd.DataFrame(ot.effects(corpus, "arm + age", frame.set_index(-frame.index)))
    used = frame.assign(y=ot.transform(corpus)[:, topic].astype(float))[:-1].dropna()
    expected = smf.ols("y ~ arm + age", used).fit("pinv", "HC2")
    found = table[table["topic"] == topic].set_index("term")
    np.testing.assert_allclose(found["estimate"], expected.params, atol=1e-6)
    np.testing.assert_allclose(found["high"] - found["estimate"], 2 * expected.bse, rtol=0.03)
    assert found.loc["arm[T.b]", "low"] > 0


@pytest.mark.parametrize(
    ("formula", "rows", "message"),
    [("b", 120, "columns 'a'"), ("a + I(2 * a)", 120, "follows from"), ("a", 9, "9 values")],
)
def test_bad_effects_are_refused(ot, planted, formula, rows, message):
    with pytest.raises(ValueError, match=message):
        ot.effects(planted.corpus, formula, {"a": range(rows)})


def effects_of_first(model, corpus, formula, data, **options):
    table = pd.DataFrame(model.effects(corpus, formula, data, **options))
    return table[table["topic"] == 0].set_index("term")


@pytest.mark.parametrize("alone", ["a", "z"])
def test_a_category_of_one_document_has_no_interval_and_harms_no_other(ot, planted, alone):
    arms = [alone, *["m", "n", "m"] * 40][:120]
    found = effects_of_first(ot, planted.corpus, "arm", {"arm": arms})
    others = effects_of_first(ot, planted.corpus[1:], "arm", {"arm": arms[1:]})
    assert found.loc[f"arm[T.{alone}]", ["low", "high", "p"]].isna().all()
    assert found.loc[f"arm[T.{alone}]", "reason"] == "it rests on one document"
    np.testing.assert_allclose(found.loc[others.index, "p"], others["p"], rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "spoil"),
    [
        ("x", lambda x: pd.array([pd.NA, *x[1:]], "Int64")),
        ("x", lambda x: [None, *x[1:]]),
        ("bs(x, df=4)", lambda x: [np.nan, *x[1:]]),
        ("C(x)", lambda x: pd.Categorical([None, *x[1:]], range(9))),
        ("x", lambda x: pd.array([pd.NA, *map(str, x[1:])], "string")),
        ("x", lambda x: [" ", *map(str, x[1:])]),
    ],
)
def test_effects_leave_out_rows_that_lack_a_value(ot, planted, formula, spoil):
    values = spoil(np.arange(120) % 7)
    found = effects_of_first(ot, planted.corpus, formula, {"x": values, "unused": None})
    clean = effects_of_first(ot, planted.corpus[1:], formula, {"x": list(values[1:])})
    np.testing.assert_allclose(found[["estimate", "p"]], clean[["estimate", "p"]], rtol=1e-6)


@pytest.mark.parametrize("convert", [pd.Series, lambda d: d.date, lambda d: d.astype(str)])
def test_a_date_has_a_slope_by_the_year(ot, planted, convert):
    dates = pd.date_range("2020-01-01", periods=120, freq="W")
    found = effects_of_first(ot, planted.corpus, "day", {"day": convert(dates)})
    slope = np.polyfit(np.arange(120) * 7 / 365.2425, ot.transform(planted.corpus)[:, 0], 1)[0]
    assert found["estimate"]["day"] == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("first", [1900, 2015])
def test_a_cubic_in_raw_years_is_the_centred_one(ot, planted, first):
    years = np.linspace(first, 2021, 120).astype(np.int32)
    raw, centred = (
        effects_of_first(ot, planted.corpus, "y + I(y**2) + I(y**3)", {"y": own}).iloc[-1]
        for own in (years, years - 2018)
    )
    assert (raw["estimate"], raw["p"]) == pytest.approx((centred["estimate"], centred["p"]), 1e-3)


@pytest.mark.parametrize("missing", ["", " ", "N/A"])
def test_a_blank_among_dates_is_no_date(missing):
    days = [missing, *(str(np.datetime64("2024-01-01") + day) for day in range(365))]
    assert len(read_groups(days, None).values) == 12
    with pytest.raises(ValueError, match="Most values of by are dates, and by holds 'soon'"):
        read_groups([*days, "soon"], None)


def test_swapped_arguments_are_named(ot, planted):
    with pytest.raises(TypeError, match="by holds lists, as a corpus does"):
        ot.prevalence(["2024-01-01"] * 120, planted.corpus)


def test_too_few_clusters_give_no_interval_and_a_reason(ot, planted):
    sources = np.arange(120) // 30
    for table in (
        ot.prevalence(planted.corpus, [0] * 120, clusters=sources),
        ot.effects(planted.corpus, "x", {"x": range(120)}, clusters=sources),
    ):
        assert {(row["low"], row["high"]) for row in table} == {(None, None)}
        assert "only 4 clusters, where an interval needs 5" in str(table)
    assert "only 1 document," in ot.prevalence(planted.corpus[:1], [0])[0]["reason"]


def test_plots_show_names_as_text(model, planted):
    model.rename_topics({2: r"$\bad{$"})
    dates = pd.date_range("2020-01-01", periods=120, freq="W")
    for ax in (
        model.plot_hierarchy(),
        model.plot_shares(),
        model.plot_topics(),
        model.plot_prevalence(planted.corpus, dates),
        model.plot_prevalence(planted.corpus, ["$a{$", "b"] * 60, [2]),
    ):
        ax.figure.savefig(io.BytesIO())
        assert any(r"$\bad{$" in text.get_text() for text in ax.figure.findobj(Text))
    pyplot.close("all")
