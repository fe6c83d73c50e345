"""Reads a codebook: a name and a sentence for each code."""

from __future__ import annotations

import json
import re
from pathlib import Path
from statistics import median
from typing import NamedTuple

from gensim_ot.app.files.decoding import decode
from gensim_ot.app.files.errors import ReadError, excerpt
from gensim_ot.app.files.grid import Options, normalized
from gensim_ot.core.messages import warn

# The words that headings are made of. Of several columns of names, the first word here chooses.
_NAME_WORDS = (
    *("subcode", "code", "codes", "código", "kode", "label", "name", "nom", "nombre", "tag"),
    *("category", "catégorie", "categoría", "kategorie", "class", "theme", "thème", "thema"),
    *("tema", "topic", "reason", "intent", "title"),
)
_SENTENCE_WORDS = {
    *("apply", "applies", "bedeutung", "beschreibung", "covers", "criteria", "definición"),
    *("definition", "definitions", "définition", "descripción", "description", "descriptions"),
    *("details", "example", "examples", "explanation", "guidance", "include", "inclusion"),
    *("keywords", "meaning", "means", "sentence", "text", "use"),
}
_HEADING_WORDS = {*_NAME_WORDS, *_SENTENCE_WORDS}
_LINKS = {"a", "and", "brief", "full", "how", "it", "of", "short", "the", "to", "what", "when"}
_EXCLUSIONS = re.compile(r"(?i)\b(not|exclu\w+)\b")  # such a column describes other codes
_NUMBERING = re.compile(r"[^\W\d]{0,2}\W?\d[\d.,%-]*[a-z)]?")  # 7, 2.1, C01
_BULLET = re.compile(r"^\s*(?:[-*•]|\d[\d.]*[.)])\s+")
_SEPARATORS = "\t", "|", ":", "：", " – ", " — ", " - ", "=", ";", ","
_RULES = " \t\xa0`|:=*_-"  # that Markdown draws lines and fences with
_MOST_TITLE_ROWS = 10
_LONGEST_NAME = 100
_CURE = "Save the codebook as CSV, with the columns Code and Definition."


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_codebook(path: Path) -> dict[str, str]:
    """Take a JSON object, a table, or lines such as ``Late: The flight is late``."""
    try:
        is_json = path.suffix.lower() == ".json"
        return _checked(_json_codes(path) if is_json else _codes(_rows(path)))
    except ReadError as error:  # the flags that it would name are those of the texts' file
        raise ValueError(f"{path}: {error.problem} {_CURE}") from error
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}. Check its name and permissions.") from error


def _checked(codes: list[tuple[str, str]]) -> dict[str, str]:
    book = {}
    seen = set()
    for typed_name, sentence in codes:
        name = " ".join(typed_name.split())
        if not name:
            raise ReadError(f"{excerpt(sentence)} has no code beside it.")
        if len(name) > _LONGEST_NAME or (name.endswith(".") and " " in name and not sentence):
            raise ReadError(f"{excerpt(name)} stands where a code's name should.")
        if normalized(name) in seen:
            raise ReadError(f"{name!r} is in it twice. Give each code one row.")
        book[name] = sentence.strip()
        seen.add(normalized(name))
    if len(book) < 2:
        raise ReadError("A codebook needs two codes or more, each with its sentence.")
    return book


def _json_codes(path: Path) -> list[tuple[str, str]]:
    from gensim_ot.app.files.sources import read_bytes

    text, _ = decode(read_bytes(path), None)
    try:
        found = json.loads(text, object_pairs_hook=tuple)  # a dict would hide a repeated code
    except ValueError as error:
        raise ReadError(f"It is not JSON. {error}.") from error
    if not (isinstance(found, tuple) and all(isinstance(value, str) for _, value in found)):
        raise ReadError('In JSON it must be as {"Late": "The flight is late.", ...}.')
    return list(found)


def _rows(path: Path) -> list[_Row]:
    """Return the rows that have anything in them, all of one width."""
    from gensim_ot.app.files.sources import read_table

    is_plain = path.suffix.lower() in (".txt", ".md")
    table = read_table(path, Options([], "lines" if is_plain else None, None, None, None, "none"))
    for note in table.notes:
        warn(f"{path}: {note}")
    rows = [_Row(*row) for row in zip(table.lines, table.rows, strict=True)]
    rows = [row for row in rows if "".join(row.cells).strip(_RULES)]
    if len(table.names) == 1:
        rows = _split_lines(rows)
    width = max((len(cells) for _, cells in rows), default=0)
    return [
        _Row(line, [cell.strip() for cell in cells] + [""] * (width - len(cells)))
        for line, cells in rows
    ]


def _split_lines(rows: list[_Row]) -> list[_Row]:
    """Cut each line at the sign that most lines have first, and leave out Markdown."""
    lines = [(number, _BULLET.sub("", cells[0]).replace("**", "")) for number, cells in rows]
    lines = [(n, line) for n, line in lines if not re.match("#+ ", line)]
    signs = [re.search("|".join(map(re.escape, _SEPARATORS)), line) for _, line in lines]
    usual = [
        sign for sign in _SEPARATORS if 2 * sum(sign in line for _, line in lines) > len(lines)
    ]
    firsts = [sign[0] for sign in signs if sign]
    # A comma can be in a name, and any sign in a sentence.
    separator = max(usual, key=lambda sign: (sign != ",", firsts.count(sign)), default=":")
    cuts = -1 if separator in "\t|" else 1
    return [
        _Row(number, [cell.strip().strip('"') for cell in line.strip("| ").split(separator, cuts)])
        for number, line in lines
    ]


def _codes(rows: list[_Row]) -> list[tuple[str, str]]:
    """Return each row's name, and its other cells as a sentence."""
    header, body = _split_header(rows)
    if not body:
        return []
    columns = [i for i in range(len(header)) if not _EXCLUSIONS.search(header[i])]
    worded = [i for i in columns if not _is_numbering([cells[i] for _, cells in body])]
    if len(worded) > 1:  # or else the numbers are the codes
        columns = worded
    name = min(columns, key=lambda i: _rank_as_name(header[i]), default=0)
    others = [i for i in columns if i != name]
    if any(_words(header[i]) & _SENTENCE_WORDS for i in others):  # so not a classifier, or a status
        others = [i for i in others if _words(header[i]) & _HEADING_WORDS]
    return [(cells[name], " ".join(cells[i] for i in others if cells[i])) for _, cells in body]


def _split_header(rows: list[_Row]) -> tuple[list[str], list[_Row]]:
    """Return the columns' names, which may be empty, and the rows below any title and header."""
    for position, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
        if sum(map(_is_heading, cells)) >= min(len(cells), 2) and not (position and len(cells) < 2):
            return cells, [row for row in rows[position + 1 :] if row.cells != cells]
    rows = _without_title(rows)
    if len(rows) < 2:
        return [""] * len(rows and rows[0].cells), rows

    line, first = rows[0]
    if any(_is_heading(cell) and _words(cell) & _SENTENCE_WORDS for cell in first[1:]):
        return first, rows[1:]
    lengths = [max(len(cell.split()) for cell in cells) for _, cells in rows]
    is_brief = lengths[0] <= 2 and median(lengths[1:]) >= 5 and all(first)
    has_sentence = any(cell.endswith((".", "!", "。")) and " " in cell for cell in first)
    if (is_brief or any(map(_is_heading, first))) and not has_sentence:
        raise ReadError(f"{excerpt(', '.join(first))}, on line {line}, may be a header or a code.")
    return [""] * len(first), rows


def _without_title(rows: list[_Row]) -> list[_Row]:
    """Leave out first lines that have one cell, and an empty line below them."""
    for position, (line, cells) in enumerate(rows):
        if sum(map(bool, cells)) > 1:
            is_set_off = position > 0 and line > rows[position - 1].line + 1
            return rows[position:] if is_set_off else rows
    return rows


def _words(cell: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", normalized(re.sub("(?<=[a-z])(?=[A-Z])", " ", cell))))


def _is_heading(cell: str) -> bool:
    words = _words(cell) - _LINKS
    return bool(words) and words <= _HEADING_WORDS


def _rank_as_name(heading: str) -> int:
    words = _words(heading)
    if words & _SENTENCE_WORDS:
        return len(_NAME_WORDS) + 1
    ranks = [rank for rank, word in enumerate(_NAME_WORDS) if word in words]
    return len(_NAME_WORDS) if "parent" in words else min(ranks, default=len(_NAME_WORDS))


def _is_numbering(cells: list[str]) -> bool:
    return all(_NUMBERING.fullmatch(cell) for cell in cells if cell)
