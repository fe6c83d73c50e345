"""Regressions of the topics' shares on what is known about the documents."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.groups import Groups, categories, check_length, dated
from gensim_ot.analysis.intervals import FEWEST_CLUSTERS, Estimates, as_cells, holm, regress
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Mask
from gensim_ot.core.messages import counted

_NAME = re.compile(r"""Q\((?:'(.*?)'|"(.*?)")\)|'.*?'|".*?"|(?<![\w.])([^\W\d]\w*)""")
_NUMBERS = "estimate", "low", "high", "p", "p_adjusted"
_DAYS_IN_A_YEAR = 365.2425
_SMALLEST_REFERENCE = 5  # documents


def effect_table(
    batches: Iterable[Mixtures],
    names: Sequence[str],
    formula: str,
    data: Any,
    clusters: Any,
    level: float,
) -> Table:
    """Fit least squares for each topic, with errors that allow for clusters."""
    import pandas as pd

    if not isinstance(formula, str):
        raise TypeError(f'formula must be text, such as "treatment + age"; got {formula!r}.')
    frame, right = pd.DataFrame(data).reset_index(drop=True), formula.rpartition("~")[2]
    groups = _clusters(clusters, frame)
    parts = [(batch.all_shares, batch.has_content) for batch in batches]
    shares, has_content = (np.concatenate(side) for side in zip(*parts, strict=True))
    check_length("data", len(frame), len(shares))
    design = _design(right, frame, has_content)
    _check_identified(design)
    rows, unit = design.index.to_numpy(), "document" if groups is None else "cluster"
    codes = np.unique(rows if groups is None else groups.each_document()[rows], return_inverse=True)
    found = regress(design.to_numpy(np.float64), shares[rows].astype(np.float64), codes[1], unit)
    found = _without_unsupported(found, design).pooled(len(names))
    p_values = found.p_values()
    numbers = np.stack((found.values, *found.interval(level), p_values, holm(p_values)), axis=2)
    rows = (
        {"topic": topic, "name": name, "term": term}
        | dict(zip(_NUMBERS, as_cells(own[topic]), strict=True))
        | {"reason": reason}
        for topic, name in enumerate(names)
        for term, own, reason in zip(design.columns, numbers, found.reasons, strict=True)
    )
    return Table(rows, percentages=())


def _design(formula: str, frame: Any, has_content: Mask) -> Any:
    """Return the columns that a formula makes, without the rows that lack a value."""
    import pandas as pd
    import patsy

    words = {"".join(spellings) for spellings in _NAME.findall(formula)}
    used = {name: _as_covariate(name, frame[name], formula) for name in frame if name in words}
    known = pd.DataFrame(used, frame.index)[has_content].dropna()
    if known.empty and len(known.columns):
        raise ValueError(f"No document has words and a value for each of {', '.join(used)}.")
    known = known.apply(_as_numbers_or_levels) if used else known
    try:
        return patsy.dmatrix(
            formula, known, patsy.EvalEnvironment([{"np": np}]), "drop", "dataframe"
        )
    except Exception as error:  # a formula is code, and can raise anything
        raise ValueError(
            f"The formula {formula!r} cannot be read ({str(error).splitlines()[0]}). data has the "
            f"columns {', '.join(map(repr, frame.columns))}; quote one with spaces: Q('a b')."
        ) from error


def _as_covariate(name: str, column: Any, formula: str) -> Any:
    """Mark what is missing, and count dates in years from the first, unless ``C`` takes them."""
    if column.dtype.kind in "biuf":
        return column
    groups = categories(name, column)
    is_category = re.search(rf"C\((Q\(.)?{re.escape(name)}\W", formula)
    groups, days = (groups, None) if is_category else dated(groups, is_asked=False)
    if days is None:
        return column.where(groups.codes >= 0)
    years = (days - days.min()).astype(np.float64) / _DAYS_IN_A_YEAR
    return np.append(years, np.nan)[groups.codes]


def _as_numbers_or_levels(column: Any) -> Any:
    """Widen numbers, whose powers could overflow, and give categories a sound reference."""
    import pandas as pd

    column = column.infer_objects()
    if (kind := column.dtype.kind) in "biuf":
        return column.astype({"b": bool, "f": np.float64}.get(kind, np.int64))
    is_ordered = getattr(column.dtype, "ordered", False)
    levels = categories(column.name, column)
    sizes, values = np.bincount(levels.codes), levels.values
    if sizes[0] < _SMALLEST_REFERENCE and not is_ordered:  # it would spoil every comparison
        values = list(dict.fromkeys([values[sizes.argmax()], *values]))
    return pd.Series(pd.Categorical(column.astype(object), values, is_ordered), column.index)


def _clusters(clusters: Any, frame: Any) -> Groups | None:
    if clusters is None:
        return None
    if isinstance(clusters, str):
        if clusters not in frame.columns:
            raise ValueError(f"clusters names the column {clusters!r}, which data does not have.")
        clusters = frame[clusters]
    groups = categories("clusters", clusters)
    check_length("clusters", len(groups.codes), len(frame))
    return groups


def _without_unsupported(found: Estimates, design: Any) -> Estimates:
    """Give no interval to a term that varies within only a few of another factor's many levels.

    In ``party + C(year)``, parties are compared within a year. If one year has both, the estimate
    is the difference between two speeches, however many paragraphs those have.
    """
    columns, slices = design.to_numpy(np.float64), design.design_info.term_slices
    variances, reasons = found.variances.copy(), list(found.reasons)
    for factor, factor_columns in slices.items():
        dummies = columns[:, factor_columns]
        if dummies.shape[1] < FEWEST_CLUSTERS or not np.isin(dummies, (0, 1)).all():
            continue
        levels = np.unique(dummies, axis=0, return_inverse=True)[1].ravel()
        by_level = design.groupby(levels)
        informative = (by_level.max() > by_level.min()).sum().to_numpy()
        is_few = informative < min(FEWEST_CLUSTERS, (levels.max() + 1) / 2)
        for term, term_columns in slices.items():
            if not term.factors or set(term.factors) & set(factor.factors):
                continue
            for column in term_columns.start + np.flatnonzero(is_few[term_columns]):
                variances[column] = np.nan
                where = counted(int(informative[column]), "level")
                reasons[column] = f"it varies within only {where} of {factor.name()}"
    return found._replace(variances=variances, reasons=reasons)


def _check_identified(design: Any) -> None:
    columns = design.to_numpy(np.float64)
    if len(columns) <= columns.shape[1] or not np.isfinite(columns).all():
        raise ValueError(
            f"The formula has {columns.shape[1]} terms, for {len(columns)} documents with words "
            "and values, all of which must be finite. Use fewer terms, or more documents."
        )
    scaled = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    independent = np.abs(np.diagonal(np.linalg.qr(scaled, "r"))) > 1e-12
    if not independent.all():
        raise ValueError(
            f"The term {design.columns[independent.argmin()]} follows from those before it, so its "
            "effect cannot be told apart. Leave it out."
        )
