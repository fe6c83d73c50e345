"""Reads a value per document as groups: categories as they are, and dates in periods."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gensim_ot.analysis import periods
from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.missing import MISSING_WORDS, is_missing
from gensim_ot.analysis.periods import Days
from gensim_ot.core.arrays import Ints, Mask, first_copies

if TYPE_CHECKING:
    import pandas as pd

_MOST_PERIODS = 40  # where the user names no period
_DOCUMENTS_PER_PERIOD = 10  # at least, on average


class Groups(NamedTuple):
    """The groups that one argument, such as ``by`` or ``dates``, divides the documents into."""

    values: list[Any]  # the distinct ones, in order
    ids: Ints  # each document's place among the values, or -1 if it has none
    name: str  # of the argument, for messages

    @property
    def num_groups(self) -> int:
        """How many groups there are."""
        return len(self.values)

    def check_length(self, num_documents: int) -> None:
        """Refuse a corpus that has more or fewer documents than there were values."""
        check_length(self.name, len(self.ids), num_documents)

    def along(self, batches: Iterable[Mixtures]) -> Iterator[tuple[Mixtures, slice]]:
        """Yield each batch with its place in the corpus, and refuse a corpus of another length."""
        stop = 0
        for batch in batches:
            start = stop
            stop += len(batch.shares)
            if stop <= len(self.ids):  # past that, read on only to count the documents
                yield batch, slice(start, stop)
        self.check_length(stop)

    def ids_with_singletons(self) -> Ints:
        """Return the ids, with a new one for each document that is in no group."""
        new_ids = self.num_groups + np.arange(len(self.ids))
        return np.where(self.ids < 0, new_ids, self.ids)

    def first_copies(self, hashes: Ints) -> Mask:
        """Mark each document that repeats no earlier one of its group."""
        return first_copies(hashes + self.ids.astype(hashes.dtype))

    def regrouped(self, values: list[Any], new_ids: Ints) -> Groups:
        """Move the documents of each group to the one of `values` that `new_ids` gives, or -1."""
        return Groups(values, np.append(new_ids, -1)[self.ids], self.name)

    def without(self, is_dropped: list[bool] | Mask) -> Groups:
        """Take the documents of some groups as being in none."""
        is_kept = ~np.array(is_dropped, bool)
        values = list(itertools.compress(self.values, is_kept))
        return self.regrouped(values, np.where(is_kept, is_kept.cumsum() - 1, -1))


def check_length(name: str, num_values: int, num_documents: int) -> None:
    """Refuse an argument that has not one value per document."""
    if num_values != num_documents:
        raise ValueError(
            f"{name} has {num_values:,} values for {num_documents:,} documents. Give one per "
            "document, in the corpus's order."
        )


def categories(name: str, values: Any) -> Groups:
    """Take each distinct value as a group. A document whose value `is_missing` is in none."""
    import pandas as pd

    column = _as_column(name, values)
    try:
        ids, distinct = pd.factorize(column, sort=True)
    except TypeError:  # of types that have no common order
        ids, distinct = pd.factorize(column)
    groups = Groups(list(distinct.tolist()), ids, name)
    return groups.without([is_missing(value) for value in groups.values])


def filled_categories(name: str, values: Any) -> Groups:
    """Read an optional argument as `categories`, and refuse it if all its values are missing."""
    groups = categories(name, values)
    if not groups.values:
        raise ValueError(f"{name} has no value for any document. Give some, or leave {name} out.")
    return groups


def read_clusters(clusters: Any) -> Groups | None:
    """Read the optional argument that says which documents come from one source."""
    return None if clusters is None else categories("clusters", clusters)


def read_groups(by: Any, period: str | int | None, most_periods: int | None = None) -> Groups:
    """Read ``by``: put dates in periods, and take anything else as categories.

    Without a `period`, the finest is taken that makes no more than `most_periods`, or than the
    documents can fill.
    """
    groups = categories("by", by)
    if not groups.values:
        raise ValueError("by has no value for any document.")
    groups, days = with_days(groups, needs_dates=period is not None)
    if days is None:
        return groups
    if period is None:
        fillable = np.count_nonzero(groups.ids >= 0) / _DOCUMENTS_PER_PERIOD
        most = np.clip(most_periods or fillable, 2, _MOST_PERIODS)
        usual_days = days[~periods.are_stray(days, groups.ids)]
        period = periods.finest_period(usual_days, most, coarsest="century")
    return in_periods(groups, days, period)


def with_days(groups: Groups, needs_dates: bool) -> tuple[Groups, Days | None]:
    """Return the groups and the day of each, or ``None`` for the days if they are not dates.

    Among dates, a word such as "n/a" is a missing value, so its group is left out.
    """
    dated = groups.without([str(value).strip().lower() in MISSING_WORDS for value in groups.values])
    days = periods.as_days(dated.values, groups.name, needs_dates) if dated.values else None
    if days is None:
        return groups, None
    return dated, days


def in_periods(groups: Groups, days: Days, period: str | int) -> Groups:
    """Join the groups whose `days` are in one period. Its value is its first day."""
    numbers, period_ids = np.unique(periods.period_numbers(days, period), return_inverse=True)
    return groups.regrouped(periods.first_days(numbers, period), period_ids)


def _as_column(name: str, values: Any) -> pd.Series:
    """Return the values as a column, and refuse what is clearly not one value per document."""
    import pandas as pd

    is_list = isinstance(values, Iterable) and not isinstance(values, (str, bytes, Mapping, Set))
    is_array = hasattr(values, "shape")
    if not is_list or (is_array and len(values.shape) != 1):
        raise TypeError(f"{name} must be a list or a column, with one value per document.")
    column = pd.Series(values if is_array else list(values))
    containers = (list, dict, set, np.ndarray)
    if column.dtype == object and any(isinstance(value, containers) for value in column):
        raise TypeError(
            f"{name} holds lists, as a corpus does. Give it one date or category per document, "
            "and pass the corpus first."
        )
    return column
