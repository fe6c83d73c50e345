"""`Rows`: the user's table, from the reading of a file to the saving of the command's folder."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from gensim_ot.app.files.columns import find_column, unique_name
from gensim_ot.app.files.dates import Dates
from gensim_ot.app.files.errors import ReadError
from gensim_ot.app.files.grid import DOCUMENT_COLUMNS, Cells, normalized


@dataclass(frozen=True, kw_only=True)
class Rows:
    """The user's rows as they were typed, and the text, date, group and id of each.

    Attributes
    ----------
    header, cells
        The columns' names, and the rows.
    text_column
        The position of the column of texts.
    dates, groups
        One for each row, with NaT or None where it has none. None if there is no such column.
    places
        Where each row first was in the user's files, such as "row 17".
    id_column
        The position of the column that the rows are known by, if there is one.
    """

    header: list[str]
    cells: Cells
    text_column: int
    dates: Dates | None
    groups: list[str | None] | None
    places: list[str]
    id_column: int | None = None

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def texts(self) -> list[str]:
        """The texts, as they were typed."""
        return [row[self.text_column] for row in self.cells]

    @property
    def text_name(self) -> str:
        """The name of the texts' column, or its place if another has that name too."""
        return unique_name(self.header, self.text_column)

    @property
    def id_name(self) -> str | None:
        """The name of the column of ids, if there is one."""
        return None if self.id_column is None else self.header[self.id_column]

    @cached_property
    def user_ids(self) -> list[str]:
        """Each row's cell in the column of ids. It is empty where there is none."""
        if self.id_column is None:
            return [""] * len(self)
        return [row[self.id_column].strip() for row in self.cells]

    @cached_property
    def ids(self) -> list[str]:
        """What each row is known by: the user's id, or else its place."""
        return [user_id or place for user_id, place in zip(self.user_ids, self.places, strict=True)]

    @cached_property
    def citations(self) -> list[str]:
        """The ids as a sentence has them, such as "ticket 17". A file's name needs no more."""
        if self.id_column is None or self.header == DOCUMENT_COLUMNS:
            return self.ids
        return [
            f"{self.id_name} {user_id}" if user_id else place
            for user_id, place in zip(self.user_ids, self.places, strict=True)
        ]

    def has_column(self, name: str) -> bool:
        """Say whether a column has that name, in any case."""
        return normalized(name) in map(normalized, self.header)

    def position_of(self, name: str, flag: str) -> int:
        """Return the position of the column that one of the command's flags names."""
        try:
            return find_column(self.header, name, flag)
        except ReadError as error:
            raise ValueError(f"{error.problem} Name the right one with --{flag}.") from error

    def column(self, name: str, flag: str) -> list[str]:
        """Return the cells of the column that one of the command's flags names."""
        position = self.position_of(name, flag)
        return [row[position] for row in self.cells]

    def select(self, is_kept: list[bool]) -> Rows:
        """Return some of the rows."""
        return replace(
            self,
            cells=list(compress(self.cells, is_kept)),
            dates=None if self.dates is None else self.dates[is_kept],
            groups=None if self.groups is None else list(compress(self.groups, is_kept)),
            places=list(compress(self.places, is_kept)),
        )

    def followed_by(self, later: Rows) -> Rows:
        """Return a copy with more rows at its end. Columns are matched by name; none is lost."""
        header, positions = self._joint_header(later)
        cells = [row + [""] * (len(header) - len(row)) for row in self.cells]
        for row in later.cells:
            cell_at = dict(zip(positions, row, strict=True))
            cells.append([cell_at.get(position, "") for position in range(len(header))])
        return Rows(
            header=header,
            cells=cells,
            text_column=self.text_column,
            dates=self._joint_dates(later),
            groups=self._joint_groups(later),
            places=self.places + later.places,
        )

    def updated_with(self, later: Rows, matches: list[int | None]) -> tuple[Rows, list[int]]:
        """Put each later row in the place of its match, or at the end if its match is None.

        Return all the rows, and where each later one went. A replaced row keeps its place in the
        user's files, and its cells in the columns that the later rows lack.
        """
        both = self.followed_by(later)
        _, later_columns = self._joint_header(later)
        # For each row of the result, two positions in `both`: its first version, and its latest.
        first_versions = list(range(len(self)))
        latest_versions = list(range(len(self)))
        destinations = []
        for row, match in enumerate(matches, start=len(self)):
            if match is None:
                destinations.append(len(first_versions))
                first_versions.append(row)
                latest_versions.append(row)
            else:
                destinations.append(match)
                latest_versions[match] = row
                for column in later_columns:
                    both.cells[match][column] = both.cells[row][column]
        updated = replace(
            both,
            cells=[both.cells[row] for row in first_versions],
            dates=None if both.dates is None else both.dates[latest_versions],
            groups=None if both.groups is None else [both.groups[row] for row in latest_versions],
            places=[both.places[row] for row in first_versions],
        )
        return updated, destinations

    def _joint_header(self, later: Rows) -> tuple[list[str], list[int]]:
        """Return a header for both, and the position in it of each of the later rows' columns."""
        header = list(self.header)
        unmatched = [column for column in range(len(header)) if column != self.text_column]
        positions = []
        for later_column, name in enumerate(later.header):
            alike = [
                column for column in unmatched if normalized(header[column]) == normalized(name)
            ]
            if later_column == later.text_column:
                positions.append(self.text_column)
            elif alike:
                positions.append(alike[0])
                unmatched.remove(alike[0])
            else:
                positions.append(len(header))
                header.append(name)
        return header, positions

    def _joint_dates(self, later: Rows) -> Dates | None:
        if self.dates is None:
            return None
        if later.dates is None:
            return np.append(self.dates, np.full(len(later), "NaT", self.dates.dtype))
        return np.append(self.dates, later.dates)

    def _joint_groups(self, later: Rows) -> list[str | None] | None:
        """Return the groups of both. One that came before keeps its upper and lower case."""
        if self.groups is None:
            return None
        if later.groups is None:
            return self.groups + [None] * len(later)
        known = {group.casefold(): group for group in self.groups if group}
        respelled = [
            known.get(group.casefold(), group) if group else None for group in later.groups
        ]
        return self.groups + respelled
