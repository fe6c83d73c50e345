"""The labels that a folder keeps for its rows: how they are spelled, changed and learned.

Messages call a label a "code", as people who code survey answers do.
"""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder_content import FolderContent
from gensim_ot.app.cli.folder_record import FolderRecord, SavedLabels
from gensim_ot.app.files.columns import merge_spellings
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted, warn
from gensim_ot.models.for_texts import remember_labels
from gensim_ot.text.text_model import TextModel

LabelsByRow = dict[int, str]

_NO_LABEL = "-"  # what the user writes to take a row's label away
_SLIP_SIMILARITY = 0.8  # difflib's ratio, from which a new label may be a slip for a known one
_MOST_SLIP_USES = 2  # a label that is used more often is meant
_MOST_LABELS = 1000  # different ones; a column with more holds something else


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
        A sentence about each label.
    """

    training: LabelsByRow = field(default_factory=dict)
    checks: LabelsByRow = field(default_factory=dict)
    codebook: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_record(cls, record: FolderRecord) -> KeptLabels:
        """Return the labels in a folder's record."""
        saved = record["coding"]
        return cls(
            training={int(row): label for row, label in saved["labels"].items()},
            checks={int(row): label for row, label in saved["checks"].items()},
            codebook=saved["codebook"],
        )

    def saved(self) -> SavedLabels:
        """Return the labels as a folder's record has them."""
        return SavedLabels(
            labels={str(row): label for row, label in self.training.items()},
            checks={str(row): label for row, label in self.checks.items()},
            codebook=self.codebook,
        )

    @property
    def by_row(self) -> LabelsByRow:
        """All the labels, for training and for checks."""
        return self.training | self.checks

    @property
    def can_teach(self) -> bool:
        """Whether there is anything to learn from."""
        return bool(self.training or self.codebook)

    def including(
        self,
        given: LabelsByRow,
        codebook: dict[str, str] | None = None,
        drawn: Collection[int] = (),
        new_labels: Collection[str] = (),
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
        new_labels
            Labels that are meant, even if they look like slips.
        """
        if codebook is None:
            codebook = self.codebook
        before = self.by_row
        earlier = respelled(before, known=codebook, accepted=set(before.values()))
        later = respelled(given, known=[*earlier.values(), *codebook], accepted=new_labels)
        labels = {row: label for row, label in (earlier | later).items() if label != _NO_LABEL}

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


def labels_in_column(rows: Rows, column: str) -> LabelsByRow:
    """Return the labels that came with the texts."""
    labels = merge_spellings(rows.column(column, flag="labels"))
    return {row: label for row, label in enumerate(labels) if label}


def respelled(labels: LabelsByRow, known: Iterable[str], accepted: Collection[str]) -> LabelsByRow:
    """Spell labels as the `known` ones are spelled, and leave out those that look like slips.

    An `accepted` label is never taken for a slip.
    """
    uses = Counter(label for label in labels.values() if label != _NO_LABEL)
    if len(uses) > _MOST_LABELS:
        raise ValueError(f"There are {len(uses):,} different codes. Is that the right column?")

    spellings = {_spelling_key(label): label for label in [*accepted, *known]}
    slips = set()
    for label, count in uses.most_common():
        key = _spelling_key(label)
        if key in spellings:
            continue
        meant = _near_miss(key, spellings) if count <= _MOST_SLIP_USES else None
        if meant is None:
            spellings[key] = label
            continue
        slips.add(label)
        warn(
            f"{label!r} looks like a slip for {spellings[meant]!r}, and was left out. Correct it, "
            f"and give the file to gensim-ot label; there, --new-code {label!r} keeps it."
        )
    return {
        row: spellings.get(_spelling_key(label), label)
        for row, label in labels.items()
        if label not in slips
    }


def _spelling_key(label: str) -> str:
    """Return what "Late flight", "late_flight" and "LATE-FLIGHT" have in common."""
    return normalized(re.sub(r"(?<=\w)[_-](?=\w)", " ", label))


def _near_miss(key: str, known_keys: Iterable[str]) -> str | None:
    """Return the known key that `key` is probably a slip for, if there is one."""
    for similar in difflib.get_close_matches(key, known_keys, cutoff=_SLIP_SIMILARITY):
        if _numbers_and_letters(similar) == _numbers_and_letters(key):
            return similar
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
    say(f"Coding from {basis}")
    texts = content.rows.texts
    with_text = {row: label for row, label in labels.training.items() if texts[row].strip()}
    content.topics.label(content.encoded, with_text, labels.codebook, replace=True)


def restore_labels(topics: TextModel, rows: Rows, labels: KeptLabels) -> None:
    """Tell a loaded model which texts were labelled, since its file does not say."""
    texts = [rows.texts[row] for row in labels.training]
    remember_labels(topics.model, texts, list(labels.training.values()))
