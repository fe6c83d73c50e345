"""The report's section on the user's own codes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.checking import Checked, accuracy_table, share_table
from gensim_ot.analysis.differences import LEVEL
from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.report.axes import Column
from gensim_ot.analysis.report.excerpts import label
from gensim_ot.analysis.report.survey import Document
from gensim_ot.analysis.representatives import QUOTABLE_CHARACTERS, quote
from gensim_ot.analysis.table import Table

_EXAMPLES = 2


def code_findings(found: Checked, columns: Sequence[Column], days: Groups | None) -> dict[str, Any]:
    """Return the codes' shares and accuracy, and their shares in any groups and periods."""
    shares = share_table(found, None, None, LEVEL)
    rows = zip(shares, accuracy_table(found), strict=True)

    def by(axis: Groups | None, values: list[Any]) -> list[dict[str, Any]] | None:
        if not axis:
            return None
        column = list(map([*values, None].__getitem__, axis.codes.tolist()))
        return _by_group(share_table(found, column, None, LEVEL), len(found.names))

    sizes = Counter(found.codes[found.is_counted].tolist())
    return {
        "rows": [accuracy | own | {"code": label(own["code"])} for own, accuracy in rows],
        "labelled": int(found.is_labelled.sum()),
        "uncoded": sizes[-1],
        # A group's name goes in a tuple, so that one that looks like a date is not taken for one.
        "groups": [by(own, [(name,) for name in own.values]) for *_, own, _ in columns],
        "periods": by(days, days.values if days else []),
    }


def code_examples(found: Checked, texts: Sequence[str]) -> list[Document]:
    """Return each code's likeliest short texts."""
    excess = np.maximum(np.array(list(map(len, texts))) / QUOTABLE_CHARACTERS, 1)
    ratings, examples = found.probabilities.max(axis=1) * found.is_counted / excess, []
    for code in range(len(found.names)):
        own = np.flatnonzero(found.codes == code)
        best = own[np.argsort(-ratings[own], kind="stable")[: 5 * _EXAMPLES]].tolist()
        distinct = list({quote(texts[d]): d for d in best}.items())[:_EXAMPLES]
        examples += [Document(0, d, -1, text) for text, d in distinct]
    return examples


def _by_group(table: Table, count: int) -> list[dict[str, Any]]:
    found = []
    for start in range(0, len(table), count):
        rows, name = table[start : start + count], table[start]["by"]
        title = name[0] if isinstance(name, tuple) else f"From {name.day} {name:%b %Y}"
        cells = [{key: row[key] for key in ("counted", "share", "low", "high")} for row in rows]
        found.append({"label": title, "checked": rows[0]["checked"], "cells": cells})
    return found
