"""Labels as people return them, and the ids by which their rows are known again."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from gensim_ot.cli.rows import Rows, column_of
from gensim_ot.files.errors import excerpt
from gensim_ot.files.reader import read_source
from gensim_ot.files.tables import normalized
from gensim_ot.files.texts import merge_spellings
from gensim_ot.support.alerts import counted, warn

NO_LABEL = "-"
_ID = re.compile(r"(?:check-(?P<of>\d+)-)?(?P<row>\d+)(?:[.,]0+)?")
_COMPARED, _ALIKE, _MOST_SLIPS, _MOST_CODES = 200, 0.8, 2, 1000


class Label(NamedTuple):
    """One of the user's rows, with a code."""

    row: int
    code: str
    is_check: bool = False  # it is of a random sample of all the rows that the folder has


def id_of(row: int, rows: Rows, is_check: bool) -> str:
    """Count rows from 1. In a random sample, also say how many it was drawn from."""
    return f"check-{len(rows.cells)}-{row + 1}" if is_check else str(row + 1)


def labels_in(rows: Rows, column: str) -> list[Label]:
    """Take the labels that came with the texts."""
    return [
        Label(row, code)
        for row, code in enumerate(merge_spellings(rows.column(column, "labels")))
        if code
    ]


def read_labels(source: str, column: str, reading: dict[str, Any], rows: Rows) -> list[Label]:
    """Find the labelled rows by their ids or, in a file without those, by their texts."""
    table, texts = read_source(source, {"text": None}, "id", **reading), rows.texts
    cells = column_of(list(table.table.columns), table.table.to_numpy().tolist(), column, "column")
    codes = [code or "" for code in merge_spellings(cells)]
    places = {_gist(text): row for row, text in enumerate(texts)}
    filled = [n for n, code in enumerate(codes) if code]
    if not filled:
        raise ValueError(f"{source} has no label yet. Fill in its column {column!r}.")
    if normalized(table.columns["text"] or "") != "id":
        known = [n for n in filled if _gist(table.texts[n]) in places]
        if len(known) < len(filled):
            warn(f"Left out {counted(len(filled) - len(known), 'label')} whose text is not here.")
        return [Label(places[_gist(table.texts[n])], codes[n]) for n in known]

    labels, strangers, stale = [], [], 0
    shown = [n for n, name in enumerate(table.table.columns) if normalized(name) == "text"]
    for n in filled:
        where, found = f"{source}, {table.sources[n]}", _ID.fullmatch(table.texts[n].lower())
        if not found or not 0 <= (row := int(found["row"]) - 1) < len(texts):
            raise ValueError(f"{where}: {excerpt(table.texts[n])} is no id that sample wrote.")
        if shown and (gist := _gist(table.table.iat[n, shown[0]])) != _gist(texts[row]):
            strangers.append(where)
            # A few may have been corrected, or changed by the spreadsheet.
            if (gist and gist in places) or 2 * len(strangers) > len(filled):
                raise ValueError(
                    f"{where}: The text is not that of its id. Check that the file is this "
                    "folder's, that it was saved as UTF-8, and that whole rows were sorted."
                )
        is_check = found["of"] is not None and int(found["of"]) == len(texts)
        stale += found["of"] is not None and not is_check
        labels.append(Label(row, codes[n], is_check))
    if stale:
        warn("This random sample is from before an update, so it counts as ordinary labels.")
    elif any(label.is_check for label in labels) and len(filled) < len(codes):
        warn(
            f"Of the random sample, {counted(len(codes) - len(filled), 'text')} got no code. If "
            "those are the hard ones, the shares are biased: code them all, if only as other."
        )
    return labels


def respelled(labels: list[Label], known: Iterable[str], accepted: Collection[str]) -> list[Label]:
    """Spell codes as they were spelled before, and leave out those that look like slips."""
    usual = {_key(code): code for code in (*accepted, *known)}
    uses, slips = Counter(label.code for label in labels if label.code != NO_LABEL), {}
    if len(uses) > _MOST_CODES:
        raise ValueError(f"There are {len(uses):,} different codes. Is that the right column?")
    for code, count in uses.most_common():
        if (key := _key(code)) in usual:
            continue
        alike = difflib.get_close_matches(key, usual, cutoff=_ALIKE) if count <= _MOST_SLIPS else []
        if meant := [other for other in alike if _marks(other) == _marks(key)]:
            slips[code] = usual[meant[0]]
        else:
            usual[key] = code
    for code, meant_code in slips.items():
        warn(
            f"{code!r} looks like a slip for {meant_code!r}, and was left out. Correct it and run "
            f"label again, or keep it with --new-code {code!r}."
        )
    kept = (label for label in labels if label.code not in slips)
    return [label._replace(code=usual.get(_key(label.code), label.code)) for label in kept]


def _key(code: str) -> str:
    return normalized(re.sub(r"(?<=\w)[_-](?=\w)", " ", code))


def _marks(key: str) -> list[str]:
    """Return what tells "tier 1" from "tier 2", and "type a" from "type b"."""
    return re.findall(r"\d+|\b\w\b", key)


def _gist(text: str) -> str:
    return "".join(re.findall(r"\w", normalized(text[: 10 * _COMPARED])))[:_COMPARED]
