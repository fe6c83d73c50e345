"""Finds the column that the user means: by its name, or as the one that holds the texts."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from gensim_ot.app.files.errors import ReadError, excerpt, listing
from gensim_ot.app.files.grid import TEXT_NAMES, Grid, normalized

# A run of letters between spaces. In scripts that have no spaces, every two characters.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W\d_]\S*")
_SAMPLED_ROWS = 500  # spread over the file, in which words are counted
_SAMPLED_CHARACTERS = 2000  # of each cell
_OBVIOUS_RATIO = 3  # a column with so many times the words of another is clearly the wordier


def find_column(header: list[str], name: str, option: str) -> int:
    """Return the position of a named column. `option` is the argument that gave the name."""
    positions = _columns_named(header, name)
    if len(positions) == 1:
        return positions[0]
    if positions:
        problem = f"{len(positions)} columns are named {excerpt(name)}."
        raise ReadError(problem, option, *map(_name_by_place, positions[:3]))
    problem = f"No column is named {excerpt(name)}, for the {option}. It has {listing(header)}."
    raise ReadError(problem, option, *_similar_names(header, name)[:2])


def _columns_named(header: list[str], name: str) -> list[int]:
    """Return the columns with that very name, or else with it in any case, or else by place."""
    exact = [position for position, other in enumerate(header) if other == name]
    if exact:
        return exact
    key = normalized(name)
    alike = [position for position, other in enumerate(header) if normalized(other) == key]
    if alike:
        return alike
    return [position for position in range(len(header)) if _name_by_place(position) == key]


def _similar_names(header: list[str], name: str) -> list[str]:
    """Return the nested columns that have `name` as a part, or else the nearest in spelling."""
    key = normalized(name)
    keys = [normalized(other) for other in header]
    similar = [other for other in keys if key in other.split(".")]
    if not similar:
        similar = difflib.get_close_matches(key, keys, n=1)
    return [
        unique_name(header, position) for position, other in enumerate(keys) if other in similar
    ]


def unique_name(header: list[str], position: int) -> str:
    """Return a name that `find_column` takes for this column and no other."""
    name = header[position]
    return name if header.count(name) == 1 else _name_by_place(position)


def _name_by_place(position: int) -> str:
    return f"column {position + 1}"


def find_text_column(grid: Grid, taken: Collection[int]) -> int:
    """Return the position of the one obvious column of texts, among those that are not `taken`.

    A column is a candidate if it has many words, or a name that is usual for texts.
    """
    header = grid.header
    sample = grid.cells[:: len(grid.cells) // _SAMPLED_ROWS + 1]
    free = [column for column in range(len(header)) if column not in taken]
    words = {
        column: sum(len(_WORD.findall(row[column][:_SAMPLED_CHARACTERS])) for row in sample)
        for column in free
    }
    most_words = max(words.values(), default=0)
    wordy = [column for column in free if words[column] * _OBVIOUS_RATIO > most_words]
    wordy.sort(key=lambda column: -words[column])
    well_named = [column for column in free if _is_named_for_texts(header[column])]

    candidates = list(dict.fromkeys(wordy + well_named))
    if not candidates:
        raise ReadError(f"No column holds words. It has {listing(header)}.", "text")
    named_text = [column for column in well_named if normalized(header[column]) == "text"]
    wordy_and_well_named = [column for column in well_named if column in wordy]
    for shortlist in named_text, wordy_and_well_named, candidates:
        if len(shortlist) == 1:
            column = shortlist[0]
            if all(row[column].startswith('[{"') for row in sample):
                problem = f"{excerpt(header[column])} holds lists of records. Save one per line."
                raise ReadError(problem, "text")
            return column

    problem = f"The texts could be in any of {listing(header[column] for column in candidates)}."
    raise ReadError(problem, "text", *(unique_name(header, column) for column in candidates[:2]))


def _is_named_for_texts(name: str) -> bool:
    innermost = normalized(name).rpartition(".")[2]  # of a nested field, as in tweet.full_text
    return innermost in TEXT_NAMES


def tidied(cell: str) -> str:
    """Return a cell in Unicode's composed form, and without spaces around it."""
    return unicodedata.normalize("NFC", cell).strip()


def merge_spellings(cells: list[str]) -> list[str | None]:
    """Give values that differ only in case, width or spacing their commonest spelling.

    An empty cell becomes None.
    """
    commonest: dict[str, str] = {}
    merged = {}
    for cell, _ in Counter(cells).most_common():
        spelling = commonest.setdefault(normalized(cell), tidied(cell))
        merged[cell] = spelling or None
    return [merged[cell] for cell in cells]
