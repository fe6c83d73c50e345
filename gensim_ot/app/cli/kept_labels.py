"""The labels that a folder keeps for its rows, and the spelling of their codes."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gensim_ot.app.cli.rows import Rows
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.texts import merge_spellings
from gensim_ot.core.messages import warn

NO_LABEL = "-"
_ALIKE, _MOST_SLIPS, _MOST_CODES = 0.8, 2, 1000

Codes = dict[int, str]  # by row


@dataclass(frozen=True)
class Coding:
    """The user's codes. Those of a random sample are checks, and are never learned from."""

    labels: Codes = field(default_factory=dict)
    checks: Codes = field(default_factory=dict)
    codebook: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Coding":
        """Take it from a folder's record, whose JSON has made strings of the rows."""
        saved = record["coding"]
        labels = {int(row): code for row, code in saved["labels"].items()}
        checks = {int(row): code for row, code in saved["checks"].items()}
        return cls(labels, checks, saved["codebook"])

    @property
    def codes(self) -> Codes:
        """The labels and the checks."""
        return self.labels | self.checks

    def including(
        self,
        given: Codes,
        codebook: dict[str, str] | None = None,
        drawn: Collection[int] = (),
        new_codes: Collection[str] = (),
    ) -> "Coding":
        """Add codes, each in place of any that its row had.

        Those of `drawn` rows are checks, unless they are a few among others: whoever picked those
        did not pick at random.
        """
        codebook = self.codebook if codebook is None else codebook
        earlier = respelled(self.codes, codebook, set(self.codes.values()))  # as the codebook has
        codes = earlier | respelled(given, [*earlier.values(), *codebook], new_codes)
        codes = {row: code for row, code in codes.items() if code != NO_LABEL}
        waiting = set(drawn) - self.codes.keys()
        newly_coded = given.keys() - self.codes.keys()
        is_sample = newly_coded <= waiting or waiting <= newly_coded
        checked = {*self.checks, *(waiting if is_sample else ())}
        labels = {row: code for row, code in codes.items() if row not in checked}
        checks = {row: code for row, code in codes.items() if row in checked}
        return Coding(labels, checks, codebook)


def labels_in(rows: Rows, column: str) -> Codes:
    """Take the labels that came with the texts."""
    codes = merge_spellings(rows.column(column, "labels"))
    return {row: code for row, code in enumerate(codes) if code}


def respelled(labels: Codes, known: Iterable[str], accepted: Collection[str]) -> Codes:
    """Spell codes as they were spelled before, and leave out those that look like slips."""
    usual = {_key(code): code for code in (*accepted, *known)}
    uses, slips = Counter(code for code in labels.values() if code != NO_LABEL), {}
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
            f"{code!r} looks like a slip for {meant_code!r}, and was left out. Correct it, and "
            f"give the file to gensim-ot label; there, --new-code {code!r} keeps it."
        )
    return {row: usual.get(_key(code), code) for row, code in labels.items() if code not in slips}


def _key(code: str) -> str:
    return normalized(re.sub(r"(?<=\w)[_-](?=\w)", " ", code))


def _marks(key: str) -> list[str]:
    """Return what tells "tier 1" from "tier 2", and "type a" from "type b"."""
    return re.findall(r"\d+|\b\w\b", key)
