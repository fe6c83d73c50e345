"""The topics' shares by group and period, and their regression on covariates."""

import datetime

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from by_hand import NEW_YEAR, topic_data
from planted import Planted, themes_of

from gensim_ot import OTLdaModel
from gensim_ot.analysis.effects import effect_table


@pytest.fixture(scope="module")
def ot(planted):
    corpus = [planted.dictionary.doc2bow(text) for text in Planted(documents=800).texts]
    return OTLdaModel(corpus, 4, planted.dictionary, random_state=0)


@pytest.fixture
def groups_of(ot, planted):
    """Returns the groups that `prevalence` makes of some values, as text."""

    def read(by, period=None):
        table = ot.prevalence([planted.corpus[0]] * len(by), by, period=period)
        return [str(row["by"]) for row in table if row["topic"] == 0]

    return read


def test_prevalence_is_the_mean_of_the_documents_that_have_words(fitted, planted):
    corpus = [*planted.corpus, []]
    by = ["b", "a", None] * 40 + ["a"]
    shares = pd.DataFrame(fitted.transform(planted.corpus)).groupby(by[:-1], dropna=True).mean()
    table = pd.DataFrame(fitted.prevalence(iter(corpus), by))
    assert table["by"].tolist() == ["a"] * 4 + ["b"] * 4
    assert set(table["documents"]) == {40}
    np.testing.assert_allclose(table["share"], shares.to_numpy().ravel(), rtol=1e-5)
    with pytest.raises(ValueError, match="by has 120 values for 121"):
        fitted.prevalence(corpus, by[:-1])


def test_a_topic_that_a_group_lacks_has_wilsons_upper_limit(ot, planted):
    highs = sorted(row["high"] for row in ot.prevalence(planted.of_themes(0), ["all"] * 30))
    assert highs[:3] == pytest.approx([2.045**2 / (30 + 2.045**2)] * 3, rel=0.01)


@pytest.mark.parametrize("is_clustered", [False, True])
def test_intervals_cover_the_true_shares(ot, planted, is_clustered):
    rng = np.random.default_rng(0)
    theme_shares = np.array([0.45, 0.3, 0.15, 0.1])
    sources = np.repeat(range(150 * 30), rng.integers(2, 9, 150 * 30))
    odds = rng.dirichlet(2 * theme_shares, 150 * 30)[sources] if is_clustered else theme_shares
    themes = (rng.random((len(sources), 1)) > np.cumsum(odds, axis=-1)).sum(axis=1).clip(max=3)
    corpus = [planted.corpus[theme] for theme in themes]
    truth = theme_shares[themes_of(ot)]

    def coverage(clusters):
        rows = ot.prevalence(corpus, sources // 30, clusters=clusters)
        return np.mean([row["low"] <= truth[row["topic"]] <= row["high"] for row in rows])

    assert 0.92 <= coverage(sources) <= 0.98
    if is_clustered:
        assert coverage(None) < 0.85
    else:
        assert 0.92 <= coverage(None) <= 0.98


def test_too_few_clusters_give_no_interval_and_a_reason(ot, planted):
    sources = np.arange(120) // 30
    for table in (
        ot.prevalence(planted.corpus, [0] * 120, clusters=sources),
        ot.effects(planted.corpus, "x", {"x": range(120)}, clusters=sources),
    ):
        assert {(row["low"], row["high"]) for row in table} == {(None, None)}
        assert "only 4 clusters, where an interval needs 5" in str(table)
    assert "only 1 document," in ot.prevalence(planted.corpus[:1], [0])[0]["reason"]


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
        (pd.date_range("2024-01-01", "2024-02-29"), None, ["2024-01-01", "2024-02-01"]),
        (
            [datetime.date(1600, 5, 1), datetime.date(1611, 1, 1)],
            None,
            ["1600-01-01", "1610-01-01"],
        ),
        (["1610-05-01", "1920-01-01"], None, ["1600-01-01", "1900-01-01"]),
    ],
)
def test_dates_fall_in_periods(groups_of, values, period, starts):
    assert groups_of(values, period) == starts


@pytest.mark.parametrize(("count", "strays"), [(400, 1), (400, 12), (150, 1)])
def test_a_few_stray_dates_do_not_choose_the_period(groups_of, count, strays):
    dates = NEW_YEAR + np.arange(count) * 365 // count
    dates[:strays] = np.datetime64("1970-01-01")
    assert groups_of(dates) == ["1970-01-01", *(f"2025-{month:02}-01" for month in range(1, 13))]


@pytest.mark.parametrize("missing", ["", " ", "N/A"])
def test_a_blank_among_dates_is_no_date(groups_of, missing):
    days = [missing, *(str(NEW_YEAR + day) for day in range(365))]
    assert len(groups_of(days)) == 12
    with pytest.raises(ValueError, match="Most values of by are dates, and by holds 'soon'"):
        groups_of([*days, "soon"])


@pytest.mark.parametrize(
    ("by", "period", "message"),
    [
        ("party", None, "a list"),
        (["03/04/2024"], "year", "needs dates"),
        ([2020], "eon", "must be"),
    ],
)
def test_bad_groups_are_refused(groups_of, by, period, message):
    with pytest.raises((ValueError, TypeError), match=message):
        groups_of(by, period)


def test_swapped_arguments_are_named(ot, planted):
    with pytest.raises(TypeError, match="by holds lists, as a corpus does"):
        ot.prevalence(["2024-01-01"] * 120, planted.corpus)


def effects_by_term(model, corpus, formula, data, topic=0):
    table = pd.DataFrame(model.effects(corpus, formula, data))
    return table[table["topic"] == topic].set_index("term")


def test_effects_are_those_of_statsmodels(ot, planted):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(size=120), "source": np.arange(120) // 6})
    frame["arm"] = np.where(np.equal(planted.labels, 0) | (rng.random(120) < 0.2), "b", "a')+(")
    frame.loc[5, "age"] = np.nan
    topic = themes_of(ot).index(0)
    corpus = [*planted.corpus[:-1], []]
    ours = effects_by_term(ot, corpus, "arm + age", frame.set_index(-frame.index), topic)

    used = frame.assign(y=ot.transform(corpus)[:, topic].astype(float))[:-1].dropna()
    expected = smf.ols("y ~ arm + age", used).fit("pinv", "HC2")
    np.testing.assert_allclose(ours["estimate"], expected.params, atol=1e-6)
    np.testing.assert_allclose(ours["high"] - ours["estimate"], 2 * expected.bse, rtol=0.03)
    assert ours.loc["arm[T.b]", "low"] > 0


@pytest.mark.parametrize(
    ("formula", "rows", "message"),
    [("b", 120, "columns 'a'"), ("a + I(2 * a)", 120, "follows from"), ("a", 9, "9 values")],
)
def test_bad_effects_are_refused(ot, planted, formula, rows, message):
    with pytest.raises(ValueError, match=message):
        ot.effects(planted.corpus, formula, {"a": range(rows)})


@pytest.mark.parametrize("alone", ["a", "z"])
def test_a_category_of_one_document_has_no_interval_and_harms_no_other(ot, planted, alone):
    arms = [alone, *["m", "n", "m"] * 40][:120]
    with_it = effects_by_term(ot, planted.corpus, "arm", {"arm": arms})
    without = effects_by_term(ot, planted.corpus[1:], "arm", {"arm": arms[1:]})
    assert with_it.loc[f"arm[T.{alone}]", ["low", "high", "p"]].isna().all()
    assert with_it.loc[f"arm[T.{alone}]", "reason"] == "it rests on one document"
    np.testing.assert_allclose(with_it.loc[without.index, "p"], without["p"], rtol=1e-6)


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
    spoiled = effects_by_term(ot, planted.corpus, formula, {"x": values, "unused": None})
    clean = effects_by_term(ot, planted.corpus[1:], formula, {"x": list(values[1:])})
    np.testing.assert_allclose(spoiled[["estimate", "p"]], clean[["estimate", "p"]], rtol=1e-6)


@pytest.mark.parametrize("convert", [pd.Series, lambda d: d.date, lambda d: d.astype(str)])
def test_a_date_has_a_slope_by_the_year(ot, planted, convert):
    dates = pd.date_range("2020-01-01", periods=120, freq="W")
    effects = effects_by_term(ot, planted.corpus, "day", {"day": convert(dates)})
    slope = np.polyfit(np.arange(120) * 7 / 365.2425, ot.transform(planted.corpus)[:, 0], 1)[0]
    assert effects["estimate"]["day"] == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("first", [1900, 2015])
def test_a_cubic_in_raw_years_is_the_centred_one(ot, planted, first):
    def cubic_term(years):
        effects = effects_by_term(ot, planted.corpus, "y + I(y**2) + I(y**3)", {"y": years})
        return effects[["estimate", "p"]].iloc[-1].tolist()

    years = np.linspace(first, 2021, 120).astype(np.int32)
    assert cubic_term(years) == pytest.approx(cubic_term(years - 2018), rel=1e-3)


@pytest.mark.parametrize(("mixed_years", "has_interval"), [(1, False), (3, False), (12, True)])
def test_a_term_that_few_levels_can_show_has_no_interval(mixed_years, has_interval):
    years = np.arange(600) // 20
    party = np.where(years < mixed_years, np.arange(600) // 10 % 2, years % 2)
    data = topic_data(np.random.default_rng(0).dirichlet([1, 1], 600))
    table = effect_table(
        data, "party + C(year)", {"party": np.array(["A", "B"])[party], "year": years}
    )
    row = next(row for row in table if "party" in row["term"])
    assert (row["p"] is not None, row["low"] is not None) == (has_interval, has_interval)
    assert ("of C(year)" in row["reason"]) != has_interval
