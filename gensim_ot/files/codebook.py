"""Reads a codebook: a name and a sentence for each code."""

import json
from pathlib import Path

from gensim_ot.files.errors import ReadError
from gensim_ot.files.reader import read_texts
from gensim_ot.files.tables import normalized

_HEADINGS = {"category", "code", "label", "name", "definition", "description", "sentence"}


def read_codebook(path: Path) -> dict[str, str]:
    """Take a JSON object, a table of two columns, or lines such as ``Late: The flight is late``."""
    rows = _json_rows(path) if path.suffix.lower() == ".json" else _table_rows(path)
    book, seen = {}, set()
    for name, sentence in rows:
        if not (name := " ".join(name.split())) or normalized(name) in seen:
            problem = (
                f"{name!r} is in it twice." if name else f"{sentence!r} has no code beside it."
            )
            raise ValueError(f"{path}: {problem} Give each code one row, with its name first.")
        book[name] = sentence.strip()
        seen.add(normalized(name))
    if len(book) < 2:
        raise ValueError(f"{path}: A codebook needs two codes or more, each with its sentence.")
    return book


def _json_rows(path: Path) -> list[tuple[str, str]]:
    try:
        found = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: It is not JSON. {error}.") from error
    if not (isinstance(found, dict) and all(isinstance(own, str) for own in found.values())):
        raise ValueError(f'{path}: Write it as {{"Late": "The flight is late.", ...}}.')
    return list(found.items())


def _table_rows(path: Path) -> list[tuple[str, str]]:
    is_plain = path.suffix.lower() in (".txt", ".md")
    try:
        found = read_texts(path, "column 1", format="lines" if is_plain else None, header="none")
    except ReadError as error:  # the flags that it would name are the texts' file's
        raise ValueError(f"{error.problem} Save the codebook as CSV of two columns.") from error
    table = found.table.to_numpy().tolist()
    rows = [(row[0], " ".join(row[1:])) if row[1:] else row[0].partition(":")[::2] for row in table]
    headers = (n for n, row in enumerate(rows, 1) if _HEADINGS & set(map(normalized, row)))
    return rows[next(headers, 0) :]
