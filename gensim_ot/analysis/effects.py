"""Regressions of the topics' shares on what is known about the documents."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis.groups import Groups, categories, check_length, with_days
from gensim_ot.analysis.intervals import FEWEST_CLUSTERS, Estimates, check_level, holm, regress
from gensim_ot.analysis.table import Table, none_for_nan
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Mask
from gensim_ot.core.messages import counted

if TYPE_CHECKING:
    import pandas as pd

# What can name a column in a formula: Q('a b'), or an identifier outside any other string.
_COLUMN_NAME = re.compile(r"""Q\((?:'(.*?)'|"(.*?)")\)|'.*?'|".*?"|(?<![\w.])([^\W\d]\w*)""")
_FIGURES = ("estimate", "low", "high", "p", "p_adjusted")
_NUMERIC_KINDS = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}  # and their widest
_DAYS_IN_A_YEAR = 365.2425
_SMALLEST_REFERENCE = 5  # documents, in the category that the others are compared with


def effect_table(
    data: TopicData, formula: str, covariates: Any, clusters: Any = None, level: float = 0.95
) -> Table:
    """Regress each topic's share on covariates, by least squares.

    `covariates` has a row per document, and is what the user calls ``data``. `formula` is in
    patsy's language. `clusters` has a value that the documents of one source share, or names such
    a column. If the data have refits, the estimates are pooled over them. There is a row per topic
    and term, with the columns that ``TopicModel.effects`` describes.
    """
    import pandas as pd

    level = check_level(level)
    if not isinstance(formula, str):
        raise TypeError(f'formula must be text, such as "treatment + age"; got {formula!r}.')
    frame = pd.DataFrame(covariates).reset_index(drop=True)
    sources = _read_clusters(clusters, frame)
    check_length("data", len(frame), data.num_documents)

    right_hand_side = formula.rpartition("~")[2]
    design = _design_matrix(right_hand_side, frame, data.has_content)
    _check_identified(design)
    estimates = _fit(data, design, sources)
    estimates = _without_unsupported(estimates, design).pooled(data.num_topics)

    low, high = estimates.interval(level)
    p_values = estimates.p_values()
    figures = np.stack((estimates.values, low, high, p_values, holm(p_values)), axis=2)
    table = Table(percentages=())
    for topic, name in enumerate(data.names):
        for place, term in enumerate(design.columns):
            row = {"topic": topic, "name": name, "term": term}
            row.update(zip(_FIGURES, none_for_nan(figures[place, topic]), strict=True))
            row["reason"] = estimates.reasons[place]
            table.append(row)
    return table


def _read_clusters(clusters: Any, frame: pd.DataFrame) -> Groups | None:
    """Read ``clusters``, which may also be the name of a column."""
    if clusters is None:
        return None
    if isinstance(clusters, str):
        if clusters not in frame.columns:
            raise ValueError(f"clusters names the column {clusters!r}, which data does not have.")
        clusters = frame[clusters]
    groups = categories("clusters", clusters)
    groups.check_length(len(frame))
    return groups


def _fit(data: TopicData, design: pd.DataFrame, clusters: Groups | None) -> Estimates:
    """Fit the documents that the design has rows for."""
    documents = design.index.to_numpy()
    if clusters is None:
        unit = "document"
        sources = documents
    else:
        unit = "cluster"
        sources = clusters.ids_with_singletons()[documents]
    _, cluster_ids = np.unique(sources, return_inverse=True)
    return regress(design.to_numpy(np.float64), data.shares[documents], cluster_ids, unit)


def _design_matrix(formula: str, frame: pd.DataFrame, has_content: Mask) -> pd.DataFrame:
    """Return the columns that a formula makes, without the rows that lack a value."""
    import pandas as pd
    import patsy

    mentioned = {"".join(spellings) for spellings in _COLUMN_NAME.findall(formula)}
    used = {name: _as_covariate(name, frame[name], formula) for name in frame if name in mentioned}
    complete = pd.DataFrame(used, frame.index)[has_content].dropna()
    if used:
        if complete.empty:
            raise ValueError(f"No document has words and a value for each of {', '.join(used)}.")
        complete = complete.apply(_as_numbers_or_levels)
    try:
        environment = patsy.EvalEnvironment([{"np": np}])
        return patsy.dmatrix(
            formula, complete, eval_env=environment, NA_action="drop", return_type="dataframe"
        )
    except Exception as error:  # a formula is code, and can raise anything
        raise ValueError(
            f"The formula {formula!r} cannot be read ({str(error).splitlines()[0]}). data has the "
            f"columns {', '.join(map(repr, frame.columns))}; quote one with spaces: Q('a b')."
        ) from error


def _as_covariate(name: str, column: pd.Series, formula: str) -> pd.Series | Floats:
    """Mark what is missing, and count dates in years from the first, unless ``C`` takes them."""
    if column.dtype.kind in _NUMERIC_KINDS:
        return column
    groups = categories(name, column)
    is_categorical = re.search(rf"C\((Q\(.)?{re.escape(name)}\W", formula)
    if not is_categorical:
        groups, days = with_days(groups, needs_dates=False)
        if days is not None:
            years = (days - days.min()).astype(np.float64) / _DAYS_IN_A_YEAR
            return np.append(years, np.nan)[groups.ids]
    return column.where(groups.ids >= 0)


def _as_numbers_or_levels(column: pd.Series) -> pd.Series:
    """Widen numbers, whose powers could overflow, and give categories a sound reference."""
    import pandas as pd

    column = column.infer_objects()
    if column.dtype.kind in _NUMERIC_KINDS:
        return column.astype(_NUMERIC_KINDS[column.dtype.kind])
    is_ordered = getattr(column.dtype, "ordered", False)
    groups = categories(column.name, column)
    sizes = np.bincount(groups.ids)
    levels = list(groups.values)
    if sizes[0] < _SMALLEST_REFERENCE and not is_ordered:  # it would spoil every comparison
        largest = levels.pop(sizes.argmax())
        levels.insert(0, largest)
    return pd.Series(pd.Categorical(column.astype(object), levels, is_ordered), column.index)


def _check_identified(design: pd.DataFrame) -> None:
    """Refuse a design that has too few rows, or a term that the others determine."""
    columns = design.to_numpy(np.float64)
    num_documents, num_terms = columns.shape
    if num_documents <= num_terms or not np.isfinite(columns).all():
        raise ValueError(
            f"The formula has {num_terms} terms, for {num_documents} documents with words "
            "and values, all of which must be finite. Use fewer terms, or more documents."
        )
    scaled = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    is_independent = np.abs(np.diagonal(np.linalg.qr(scaled, "r"))) > 1e-12
    if not is_independent.all():
        raise ValueError(
            f"The term {design.columns[is_independent.argmin()]} follows from those before it, so "
            "its effect cannot be told apart. Leave it out."
        )


def _without_unsupported(estimates: Estimates, design: pd.DataFrame) -> Estimates:
    """Give no interval to a term that varies within only a few of another factor's many levels.

    In ``party + C(year)``, parties are compared within a year. If one year has both, the estimate
    is the difference between two speeches, however many paragraphs those have.
    """
    columns = design.to_numpy(np.float64)
    term_slices = design.design_info.term_slices
    variances = estimates.variances.copy()
    reasons = list(estimates.reasons)
    for factor, factor_columns in term_slices.items():
        dummies = columns[:, factor_columns]
        if dummies.shape[1] < FEWEST_CLUSTERS or not np.isin(dummies, (0, 1)).all():
            continue
        levels, level_ids = np.unique(dummies, axis=0, return_inverse=True)
        by_level = design.groupby(level_ids.ravel())
        varying_levels = (by_level.max() > by_level.min()).sum().to_numpy()  # by column
        is_unsupported = varying_levels < min(FEWEST_CLUSTERS, len(levels) / 2)
        for term, term_columns in term_slices.items():
            is_intercept = not term.factors
            if is_intercept or set(term.factors) & set(factor.factors):
                continue
            for column in term_columns.start + np.flatnonzero(is_unsupported[term_columns]):
                variances[column] = np.nan
                few_levels = counted(int(varying_levels[column]), "level")
                reasons[column] = f"it varies within only {few_levels} of {factor.name()}"
    return estimates._replace(variances=variances, reasons=reasons)
