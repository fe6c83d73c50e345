"""The labels that a folder keeps for its rows: how they are changed and learned.

A row's label is one or more codes. As long as no row has several, "none" is a code like any other.
Once one has, it stands for no code.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder_content import FolderContent
from gensim_ot.app.cli.folder_record import FolderRecord, SavedLabels
from gensim_ot.app.cli.typed_codes import (
    NO_CODE,
    NO_LABEL,
    CellsByRow,
    LabelsByRow,
    codes_of,
    respelled,
    split_cells,
    without_none,
)
from gensim_ot.app.files.columns import merge_spellings
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted, warn
from gensim_ot.models.for_texts import remember_labels
from gensim_ot.text.text_model import TextModel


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
        return list(dict.fromkeys([*self.codebook, *sorted(codes_of(self.by_row))]))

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
        earlier = respelled(before, known=codebook, accepted=codes_of(before))
        known = [*sorted(codes_of(earlier)), *codebook]
        later = respelled(split_cells(given, whole=[*known, *new_codes]), known, accepted=new_codes)
        _warn_of_idle_dashes(later, earlier)
        labels = {row: label for row, label in (earlier | later).items() if label != (NO_LABEL,)}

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


def _warn_of_idle_dashes(later: LabelsByRow, earlier: LabelsByRow) -> None:
    num_idle = sum(label == (NO_LABEL,) and row not in earlier for row, label in later.items())
    if num_idle:
        warn(
            f"A dash takes a label away, and {counted(num_idle, 'row')} with one had no label. If "
            f"no code applies, write {NO_CODE}."
        )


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
        say(f"New checks, from the random sample: {len(new_checks):,}. They are not learned from.")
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
    _warn_of_mismatches(content, labels)
    texts = content.rows.texts
    with_text = {row: label for row, label in labels.training.items() if texts[row].strip()}
    content.topics.label(content.encoded, labels.for_topics(with_text), codebook, replace=True)


def _warn_of_mismatches(content: FolderContent, labels: KeptLabels) -> None:
    """Say which labels will not count as the user expects."""
    used = without_none(sorted(codes_of(labels.by_row)))
    if labels.codebook and len(used) > 1 and labels.codebook.keys().isdisjoint(used):
        warn(
            f"No label has a code of the codebook, so {used[0]!r} and the others count as further "
            "codes. If they stand for the codebook's, undo this, and write its names."
        )
    declined = content.encoded.non_answers
    num_coded = sum(bool(without_none(labels.training.get(row, ()))) for row in declined)
    if num_coded:
        warn(
            f"Codes of {counted(num_coded, 'non-answer')} count in no share. To code such texts, "
            "fit with --keep-non-answers."
        )


def restore_labels(topics: TextModel, rows: Rows, labels: KeptLabels) -> None:
    """Tell a loaded model which texts were labelled, since its file does not say."""
    texts = [rows.texts[row] for row in labels.training]
    remember_labels(topics.model, texts, list(labels.for_topics(labels.training).values()))
