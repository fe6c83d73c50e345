"""The labels that a folder keeps for its rows: how they are spelled, changed and learned.

A row's label is one or more codes. As long as no row has several, "none" is a code like any other.
Once one has, it stands for no code.
"""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from gensim_ot.analysis.table import CODE_SEPARATOR
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder_content import FolderContent
from gensim_ot.app.cli.folder_record import FolderRecord, SavedLabels
from gensim_ot.app.files.columns import merge_spellings
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted, warn
from gensim_ot.models.for_texts import remember_labels
from gensim_ot.text.text_model import TextModel

Label = tuple[str, ...]  # a row's codes
LabelsByRow = dict[int, Label]
CellsByRow = dict[int, str]  # labels as the user typed them, such as "Delay; Refund"

NO_CODE = "none"  # what the user writes where no code applies
_NO_LABEL = "-"  # what the user writes to take a row's label away
_SLIP_SIMILARITY = 0.8  # difflib's ratio, from which a new code may be a slip for a known one
_MOST_SLIP_USES = 2  # a code that is used more often is meant
_MOST_CODES = 1000  # different ones; a column with more holds something else


@dataclass(frozen=True)
class KeptLabels:
    """The user's labels and codebook.

    Attributes
    ----------
    training
        The labels that are learned from.
    checks
        The labels of a random sample. They correct the labels' shares, and are never learned from.
    codebook
        A sentence about each code.
    """

    training: LabelsByRow = field(default_factory=dict)
    checks: LabelsByRow = field(default_factory=dict)
    codebook: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_record(cls, record: FolderRecord) -> KeptLabels:
        """Return the labels in a folder's record."""
        saved = record["coding"]

        def restored(labels: dict[str, str | list[str]]) -> LabelsByRow:
            return {
                int(row): (label,) if isinstance(label, str) else tuple(label)
                for row, label in labels.items()
            }

        return cls(restored(saved["labels"]), restored(saved["checks"]), saved["codebook"])

    def saved(self) -> SavedLabels:
        """Return the labels as a folder's record has them."""

        def as_json(labels: LabelsByRow) -> dict[str, str | list[str]]:
            return {
                str(row): label[0] if len(label) == 1 else list(label)
                for row, label in labels.items()
            }

        return SavedLabels(
            labels=as_json(self.training), checks=as_json(self.checks), codebook=self.codebook
        )

    @property
    def by_row(self) -> LabelsByRow:
        """All the labels, for training and for checks."""
        return self.training | self.checks

    @property
    def can_teach(self) -> bool:
        """Whether there is anything to learn from."""
        return bool(self.training or self.codebook)

    @property
    def codes(self) -> list[str]:
        """The codebook's codes, and then any others that a row has."""
        return list(dict.fromkeys([*self.codebook, *sorted(_codes_of(self.by_row))]))

    @property
    def has_several(self) -> bool:
        """Whether any row has several codes."""
        return any(len(label) > 1 for label in self.by_row.values())

    def for_topics(self, labels: LabelsByRow) -> dict[int, str | list[str]]:
        """Return some of these labels as a `TextModel` takes them."""
        if self.has_several:
            return {row: without_none(label) for row, label in labels.items()}
        return {row: code for row, (code,) in labels.items()}

    def including(
        self,
        given: CellsByRow,
        codebook: dict[str, str] | None = None,
        drawn: Collection[int] = (),
        new_codes: Collection[str] = (),
    ) -> KeptLabels:
        """Return these labels with more, each in place of any that its row had.

        Parameters
        ----------
        given
            The further labels.
        codebook
            One that replaces the present one.
        drawn
            The rows of the random sample. Their labels become checks, unless they are a few among
            others: whoever picked those did not pick at random.
        new_codes
            Codes that are meant, even if they look like slips or have a semicolon.
        """
        if codebook is None:
            codebook = self.codebook
        before = self.by_row
        earlier = respelled(before, known=codebook, accepted=_codes_of(before))
        known = [*sorted(_codes_of(earlier)), *codebook]
        later = respelled(_split(given, whole=[*known, *new_codes]), known, accepted=new_codes)
        labels = {row: label for row, label in (earlier | later).items() if label != (_NO_LABEL,)}

        checked_rows = set(self.checks)
        awaiting_check = set(drawn) - before.keys()
        newly_labelled = given.keys() - before.keys()
        if newly_labelled <= awaiting_check or awaiting_check <= newly_labelled:
            checked_rows |= awaiting_check
        return KeptLabels(
            training={row: label for row, label in labels.items() if row not in checked_rows},
            checks={row: label for row, label in labels.items() if row in checked_rows},
            codebook=codebook,
        )

    def renumbered(self, new_numbers: dict[int, int]) -> KeptLabels:
        """Return the labels under their rows' new numbers. A row without one loses its label."""

        def moved(labels: LabelsByRow) -> LabelsByRow:
            return {new_numbers[row]: label for row, label in labels.items() if row in new_numbers}

        return KeptLabels(moved(self.training), moved(self.checks), self.codebook)


def labels_in_column(rows: Rows, column: str) -> CellsByRow:
    """Return the labels that came with the texts."""
    labels = merge_spellings(rows.column(column, flag="labels"))
    return {row: label for row, label in enumerate(labels) if label}


def without_none(codes: Iterable[str]) -> list[str]:
    """Return some codes, less the word for none."""
    return [code for code in codes if normalized(code) != NO_CODE]


def codes_in(cell: str) -> Label:
    """Return the codes between a cell's semicolons."""
    codes = (code.strip() for code in re.split("[;；]", cell))
    return tuple(code for code in codes if code)


def _split(cells: CellsByRow, whole: Iterable[str]) -> LabelsByRow:
    """Split each cell into its codes, unless it is one of the codes that stay `whole`."""
    whole_keys = set(map(_spelling_key, whole))
    labels = {}
    for row, cell in cells.items():
        codes = (cell,) if _spelling_key(cell) in whole_keys else codes_in(cell)
        if len(codes) > 1 and (_NO_LABEL in codes or len(without_none(codes)) < len(codes)):
            raise ValueError(
                f"The label {cell!r} gives a code, and also says that there is none. Keep one."
            )
        if codes:
            labels[row] = codes
    return labels


def _codes_of(labels: LabelsByRow) -> set[str]:
    return {code for label in labels.values() for code in label}


def respelled(labels: LabelsByRow, known: Iterable[str], accepted: Collection[str]) -> LabelsByRow:
    """Spell codes as the `known` ones are spelled, and leave out the labels that have a slip.

    An `accepted` code is never taken for a slip. A label goes as a whole, since the rest of it
    would say that the code which was meant does not apply.
    """
    uses = Counter(code for label in labels.values() for code in label if code != _NO_LABEL)
    if len(uses) > _MOST_CODES:
        raise ValueError(f"There are {len(uses):,} different codes. Is that the right column?")

    spellings = {_spelling_key(code): code for code in [*accepted, *known]}
    all_keys = spellings.keys() | map(_spelling_key, uses)
    slips = set()
    for code, count in uses.most_common():
        key = _spelling_key(code)
        if key in spellings:
            continue
        meant = _meant_by_commas(code, all_keys)
        if meant is None and count <= _MOST_SLIP_USES:
            meant = _near_miss(key, spellings)
        if meant is None:
            spellings[key] = code
            continue
        slips.add(code)
        warn(
            f"{code!r} looks like a slip for {meant!r}, and was left out. Correct it, and give "
            f"the file to gensim-ot label; there, --new-code {code!r} keeps it."
        )
    return {
        row: tuple(sorted({spellings.get(_spelling_key(code), code) for code in label}))
        for row, label in labels.items()
        if slips.isdisjoint(label)
    }


def _spelling_key(label: str) -> str:
    """Return what "Late flight", "late_flight" and "LATE-FLIGHT" have in common."""
    return normalized(re.sub(r"(?<=\w)[_-](?=\w)", " ", label))


def _meant_by_commas(code: str, all_keys: Collection[str]) -> str | None:
    """Return a code with semicolons for its commas, if there are other codes between those."""
    parts = [part.strip() for part in code.split(",")]
    if len(parts) > 1 and all(_spelling_key(part) in all_keys for part in parts):
        return CODE_SEPARATOR.join(parts)
    return None


def _near_miss(key: str, spellings: dict[str, str]) -> str | None:
    """Return the known code that `key` is probably a slip for, if there is one."""
    for similar in difflib.get_close_matches(key, spellings, cutoff=_SLIP_SIMILARITY):
        if _numbers_and_letters(similar) == _numbers_and_letters(key):
            return spellings[similar]
    return None


def _numbers_and_letters(key: str) -> list[str]:
    """Return what tells "tier 1" from "tier 2", and "type a" from "type b"."""
    return re.findall(r"\d+|\b\w\b", key)


def announce_label_changes(before: KeptLabels, after: KeptLabels, drawn: list[int]) -> None:
    """Say what became of the earlier labels, and which of the new ones are checks."""
    old = before.by_row
    new = after.by_row
    replaced = [row for row in old if row in new and new[row] != old[row]]
    if replaced:
        say(f"Replaced {counted(len(replaced), 'earlier label')}.")
    removed = old.keys() - new.keys()
    if removed:
        say(f"Took away {counted(len(removed), 'earlier label')}.")
    new_checks = after.checks.keys() - before.checks.keys()
    if new_checks:
        say(f"Checks, from the random sample: {len(new_checks):,}. They are not learned from.")
    picked_from_sample = set(drawn) & (after.training.keys() - old.keys())
    if picked_from_sample:
        warn(
            f"These labels cover {counted(len(picked_from_sample), 'row')} of the random sample, "
            "among others, so all are learned from. If those are checks, undo this and give their "
            "sheet by itself."
        )


def learn_labels(content: FolderContent, labels: KeptLabels) -> None:
    """Have the topics learn the folder's labels and codebook, in place of any earlier ones."""
    basis = counted(len(labels.training), "label")
    if labels.codebook:
        basis += " and the codebook"
    codebook = labels.codebook
    if labels.has_several:
        basis += ". Each text gets as many codes as apply"
        codebook = {code: codebook[code] for code in without_none(codebook)}
    say(f"Coding from {basis}")
    texts = content.rows.texts
    with_text = {row: label for row, label in labels.training.items() if texts[row].strip()}
    content.topics.label(content.encoded, labels.for_topics(with_text), codebook, replace=True)


def restore_labels(topics: TextModel, rows: Rows, labels: KeptLabels) -> None:
    """Tell a loaded model which texts were labelled, since its file does not say."""
    texts = [rows.texts[row] for row in labels.training]
    remember_labels(topics.model, texts, list(labels.for_topics(labels.training).values()))
