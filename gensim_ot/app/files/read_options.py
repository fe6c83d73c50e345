"""What the user says about a file: which columns to take, and how to read it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from gensim_ot.app.files.errors import ReadError

FORMATS = "csv", "tsv", "xlsx", "jsonl", "parquet", "spss", "stata", "lines", "pdf", "docx"
NO_HEADER = "none"  # the value of `header` for a table whose columns have no names


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The arguments of `read_texts`, which documents them. None leaves the choice to the reader."""

    text: str | None = None
    date: str | None = None
    group: str | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: int | str | None = None
    date_format: str | None = None

    @property
    def column_names(self) -> list[str]:
        """The names of the columns that the user asked for. They help to find the header."""
        return [name for name in (self.text, self.date, self.group) if name]

    def checked(self) -> ReadOptions:
        """Return the options in their standard spelling, and refuse any that cannot be meant."""
        for option in "text", "date", "group", "sheet", "date_format":
            value = getattr(self, option)
            if not isinstance(value, str | None):
                raise TypeError(f"{option} must be a string, not {value!r}.")
        return replace(
            self,
            format=_checked_format(self.format),
            separator=_checked_separator(self.separator),
            header=_checked_header(self.header),
        )


def _checked_format(format: str | None) -> str | None:
    if format:
        format = format.lower()
    if format is not None and format not in FORMATS:
        raise ReadError(f"{format!r} is not a format.", "format", *FORMATS)
    return format


def _checked_separator(separator: str | None) -> str | None:
    if separator is None:
        return None
    if separator == r"\t":  # a tab, as a shell passes it
        return "\t"
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        raise ReadError(f"{separator!r} cannot separate cells.", "separator", ";", "\t")
    return separator


def _checked_header(header: int | str | None) -> int | str | None:
    if isinstance(header, str) and header.isdecimal():
        header = int(header)
    is_line = type(header) is int and header > 0
    if not is_line and header not in (None, NO_HEADER):
        raise ReadError(f"{header!r} is not a line, counted from 1.", "header", 1, NO_HEADER)
    return header
