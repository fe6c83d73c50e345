"""Reads a codebook: the user's labels, each with a sentence that defines it.

People keep one as a table with or without a header, as a list in text or Markdown, or as JSON.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from statistics import median
from typing import NamedTuple

from gensim_ot.app.files.decoding import decode
from gensim_ot.app.files.errors import ReadError, excerpt
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.read_options import NO_HEADER, ReadOptions
from gensim_ot.app.files.sources import read_bytes, read_grid
from gensim_ot.core.messages import warn

# The words in the heading of the labels' column. Of several such columns, the earliest word wins.
_LABEL_WORDS = (
    "subcode", "code", "codes", "código", "kode", "label", "name", "nom", "nombre", "tag",
    "category", "catégorie", "categoría", "kategorie", "class", "theme", "thème", "thema",
    "tema", "topic", "reason", "intent", "title",
)  # fmt: skip
# The words in the heading of a column that defines the labels.
_DEFINITION_WORDS = {
    "apply", "applies", "bedeutung", "beschreibung", "covers", "criteria", "definición",
    "definition", "definitions", "définition", "descripción", "description", "descriptions",
    "details", "example", "examples", "explanation", "guidance", "include", "inclusion",
    "keywords", "meaning", "means", "sentence", "text", "use",
}  # fmt: skip
_HEADING_WORDS = {*_LABEL_WORDS, *_DEFINITION_WORDS}
# The words that a heading may have beside those, as in "When to use".
_FILLERS = {"a", "and", "brief", "full", "how", "it", "of", "short", "the", "to", "what", "when"}
_EXCLUSIONS = re.compile(r"(?i)\b(not|exclu\w+)\b")  # such a column describes other labels

_NUMBERING = re.compile(r"[^\W\d]{0,2}\W?\d[\d.,%-]*[a-z)]?")  # 7, 2.1, C01
_BULLET = re.compile(r"^\s*(?:[-*•]|\d[\d.]*[.)])\s+")
_SIGNS = "\t", "|", ":", "：", " – ", " — ", " - ", "=", ";", ","  # between label and definition
_ANY_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_RULE_CHARACTERS = " \t\xa0`|:=*_-"  # that Markdown draws lines and fences with

_MOST_TITLE_ROWS = 10  # above a header
_LONGEST_LABEL = 100  # characters
_MOST_HEADING_WORDS = 2  # a first row that is so brief may be a header...
_FEWEST_DEFINITION_WORDS = 5  # ...if the usual row below it is at least so long
_CURE = "Save the codebook as CSV, with the columns Code and Definition."


class _CodebookRow(NamedTuple):
    line: int
    cells: list[str]


def read_codebook(path: Path) -> dict[str, str]:
    """Return each label's definition, from JSON, a table, or lines such as ``Late: A delay``."""
    try:
        if path.suffix.lower() == ".json":
            entries = _json_entries(path)
        else:
            entries = _table_entries(_read_codebook_rows(path))
        return _checked(entries)
    except ReadError as error:  # the flags that it would name are those of the texts' file
        raise ValueError(f"{path}: {error.problem} {_CURE}") from error
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}. Check its name and permissions.") from error


def _checked(entries: list[tuple[str, str]]) -> dict[str, str]:
    """Make a codebook of labels and their definitions, and refuse what cannot be one."""
    codebook = {}
    seen = set()
    for typed_label, definition in entries:
        label = " ".join(typed_label.split())
        if not label:
            raise ReadError(f"{excerpt(definition)} has no code beside it.")
        is_lone_sentence = label.endswith(".") and " " in label and not definition
        if is_lone_sentence or len(label) > _LONGEST_LABEL:
            raise ReadError(f"{excerpt(label)} stands where a code's name should.")
        if normalized(label) in seen:
            raise ReadError(f"{label!r} is in it twice. Give each code one row.")
        seen.add(normalized(label))
        codebook[label] = definition.strip()
    if len(codebook) < 2:
        raise ReadError("A codebook needs two codes or more, each with its sentence.")
    return codebook


def _json_entries(path: Path) -> list[tuple[str, str]]:
    text, _ = decode(read_bytes(path), encoding=None)
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)  # a dict would hide a repeated label
    except ValueError as error:
        raise ReadError(f"It is not JSON. {error}.") from error
    is_object = isinstance(pairs, tuple)
    if not (is_object and all(isinstance(definition, str) for _, definition in pairs)):
        raise ReadError('In JSON it must be as {"Late": "The flight is late.", ...}.')
    return list(pairs)


def _read_codebook_rows(path: Path) -> list[_CodebookRow]:
    """Return the rows that have anything in them, cut into cells and all of one width."""
    format = "lines" if path.suffix.lower() in (".txt", ".md") else None
    grid = read_grid(path, ReadOptions(format=format, header=NO_HEADER))
    for note in grid.notes:
        warn(f"{path}: {note}")
    rows = [
        _CodebookRow(line, cells)
        for line, cells in zip(grid.lines, grid.cells, strict=True)
        if "".join(cells).strip(_RULE_CHARACTERS)
    ]
    if len(grid.header) == 1:
        rows = _split_lines(rows)

    width = max((len(row.cells) for row in rows), default=0)
    padded = []
    for row in rows:
        padding = [""] * (width - len(row.cells))
        padded.append(_CodebookRow(row.line, [cell.strip() for cell in row.cells] + padding))
    return padded


def _split_lines(rows: list[_CodebookRow]) -> list[_CodebookRow]:
    """Cut rows of one cell into label and definition, without Markdown's bullets and headings."""
    texts = {}
    for row in rows:
        text = _BULLET.sub("", row.cells[0]).replace("**", "")
        if not re.match("#+ ", text):
            texts[row.line] = text

    sign = _find_sign(list(texts.values()))
    most_cuts = -1 if sign in ("\t", "|") else 1  # only those two make a table
    split_rows = []
    for line, text in texts.items():
        cells = text.strip("| ").split(sign, most_cuts)
        split_rows.append(_CodebookRow(line, [cell.strip().strip('"') for cell in cells]))
    return split_rows


def _find_sign(texts: list[str]) -> str:
    """Return what stands between label and definition: of the usual signs, the earliest."""
    usual = [sign for sign in _SIGNS if sum(sign in text for text in texts) > len(texts) / 2]
    first_signs = [match[0] for match in map(_ANY_SIGN.search, texts) if match]
    # A definition can have any sign in it, and a label can have a comma.
    return max(usual, key=lambda sign: (sign != ",", first_signs.count(sign)), default=":")


def _table_entries(rows: list[_CodebookRow]) -> list[tuple[str, str]]:
    """Return each row's label, and the cells that define it as one sentence."""
    header, body = _split_off_header(rows)
    if not body:
        return []
    label_column, definition_columns = _choose_columns(header, body)
    entries = []
    for row in body:
        parts = [row.cells[column] for column in definition_columns if row.cells[column]]
        entries.append((row.cells[label_column], " ".join(parts)))
    return entries


def _choose_columns(header: list[str], body: list[_CodebookRow]) -> tuple[int, list[int]]:
    """Return the column of the labels, and the columns that define them."""
    columns = [column for column, name in enumerate(header) if not _EXCLUSIONS.search(name)]
    with_words = [column for column in columns if not _is_numbering(body, column)]
    if len(with_words) > 1:  # or else the numbers are the labels
        columns = with_words

    label_column = min(columns, key=lambda column: _rank_as_label(header[column]), default=0)
    others = [column for column in columns if column != label_column]
    if any(_words(header[column]) & _DEFINITION_WORDS for column in others):
        # The headings are understood, so leave out such columns as a status or an author.
        others = [column for column in others if _words(header[column]) & _HEADING_WORDS]
    return label_column, others


def _split_off_header(rows: list[_CodebookRow]) -> tuple[list[str], list[_CodebookRow]]:
    """Return the columns' names, which may be empty, and the rows below any title and header."""
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        headings = sum(_is_heading(cell) for cell in row.cells)
        heads_only_column = position == 0 and headings == len(row.cells) == 1
        if headings >= 2 or heads_only_column:
            return row.cells, [later for later in rows[position + 1 :] if later.cells != row.cells]

    rows = _without_title(rows)
    if not rows:
        return [], []
    first = rows[0]
    if len(rows) > 1:
        if any(_is_heading(cell) and _words(cell) & _DEFINITION_WORDS for cell in first.cells[1:]):
            return first.cells, rows[1:]
        if _may_be_header(first.cells, below=rows[1:]):
            shown = excerpt(", ".join(first.cells))
            raise ReadError(f"{shown}, on line {first.line}, may be a header or a code.")
    return [""] * len(first.cells), rows


def _may_be_header(cells: list[str], below: list[_CodebookRow]) -> bool:
    """Say whether a first row could be a header in words that are not known here."""
    has_sentence = any(cell.endswith((".", "!", "。")) and " " in cell for cell in cells)
    if has_sentence:
        return False
    if any(_is_heading(cell) for cell in cells):
        return True
    is_brief = all(cells) and _most_words(cells) <= _MOST_HEADING_WORDS
    return is_brief and median(_most_words(row.cells) for row in below) >= _FEWEST_DEFINITION_WORDS


def _most_words(cells: list[str]) -> int:
    return max(len(cell.split()) for cell in cells)


def _without_title(rows: list[_CodebookRow]) -> list[_CodebookRow]:
    """Leave out first rows of one cell each, if an empty line sets them off from the rest."""
    for position, row in enumerate(rows):
        filled_cells = sum(1 for cell in row.cells if cell)
        if filled_cells > 1:
            is_set_off = position > 0 and row.line > rows[position - 1].line + 1
            return rows[position:] if is_set_off else rows
    return rows


def _words(heading: str) -> set[str]:
    """Return a heading's words, also where it is spelled as code_name or codeName."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)
    return set(re.findall(r"[^\W_]+", normalized(spaced)))


def _is_heading(cell: str) -> bool:
    words = _words(cell) - _FILLERS
    return bool(words) and words <= _HEADING_WORDS


def _rank_as_label(heading: str) -> int:
    """Rank a column by how likely it holds the labels. The lowest is the likeliest."""
    words = _words(heading)
    unknown = len(_LABEL_WORDS)
    if words & _DEFINITION_WORDS:
        return unknown + 1
    if "parent" in words:
        return unknown
    return next((rank for rank, word in enumerate(_LABEL_WORDS) if word in words), unknown)


def _is_numbering(rows: list[_CodebookRow], column: int) -> bool:
    return all(_NUMBERING.fullmatch(row.cells[column]) for row in rows if row.cells[column])
