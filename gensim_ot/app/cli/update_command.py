"""``gensim-ot update``: adds a later file's rows to a folder, and learns their texts."""

from dataclasses import replace
from pathlib import Path

from gensim_ot.analysis.table import Table
from gensim_ot.app.cli import outputs
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_content import FolderContent, open_for_new_texts, open_rows
from gensim_ot.app.cli.folder_files import ALL_FILES, WRITTEN_BY_FIT
from gensim_ot.app.cli.folder_record import FolderRecord, RowChoices
from gensim_ot.app.cli.input_file import read_input, refuse_input_as_output, source_name
from gensim_ot.app.cli.kept_labels import (
    KeptLabels,
    announce_label_changes,
    labels_in_column,
    learn_labels,
)
from gensim_ot.app.cli.row_choices import compared_columns, meets_conditions
from gensim_ot.app.cli.row_identity import (
    IdOrigin,
    Repeats,
    RowMatches,
    match_rows,
    with_checked_ids,
    with_ids,
)
from gensim_ot.app.cli.typed_codes import CellsByRow
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted, warn
from gensim_ot.text.encoded import Encoded
from gensim_ot.text.rare_words import name_of
from gensim_ot.text.text_model import joined


def update(
    path: Path,
    source: str,
    options: ReadOptions,
    *,
    flags: RowChoices,
    repeats: Repeats,
    encoder: str | None,
    word_vectors: str | None,
    new_topics: str | None,
    half_life: int | None,
) -> None:
    """Replace the rows that the folder has, add and learn the others, and rewrite the outputs.

    `flags` has those choices that this command makes anew. The others are the folder's.
    """
    with Folder.locked(path) as folder:
        refuse_input_as_output(source, [folder.path / name for name in ALL_FILES])
        folder.check_writable(WRITTEN_BY_FIT)
        record = folder.record
        asked = record["asked"] | flags

        # 1. Find which of the file's rows the folder has.
        earlier, earlier_encoded = open_rows(folder)
        later, date_column = _read_later_rows(source, options, earlier, record["columns"])
        id_origin = _id_origin(flags, record)
        earlier, later = _with_same_ids(earlier, later, flags.get("id"), id_origin)
        matches = match_rows(earlier, later, id_origin, repeats)

        # 2. Merge them. Here the folder's rows keep their numbers, and the new ones follow.
        merged, destinations = earlier.updated_with(later, matches.earlier_rows)
        is_wanted = meets_conditions(later, asked["where"], date_column)
        unwanted = {row for row, wanted in zip(destinations, is_wanted, strict=True) if not wanted}
        is_kept = [row not in unwanted for row in range(len(merged))]
        given_labels = _new_labels(earlier, later, merged, record, flags.get("labels"))
        _announce_rows(earlier, merged, matches, is_kept, has_new_labels=bool(given_labels))

        # 3. Leave out the rows that fail the folder's conditions, which renumbers the others.
        kept = [row for row in range(len(merged)) if is_kept[row]]
        rows = with_ids(merged.select(is_kept), asked["id"])
        compared_columns(rows, asked, first_group=record["columns"]["group"])  # for its refusals
        has_new_rows = any(is_kept[len(earlier) :])
        labels, drawn = _carry_labels_over(record, given_labels, kept, has_new_rows)

        # 4. Learn the new texts, and the labels anew.
        topics = open_for_new_texts(folder, encoder, word_vectors)
        before = FolderContent(topics, earlier, earlier_encoded)
        topic_changes, encoded = _learn_texts(before, merged, kept, new_topics, half_life)
        content = FolderContent(topics, rows, encoded)
        if labels.can_teach:
            learn_labels(content, labels)

        changes = FolderRecord(coding=labels.saved(), drawn=drawn, asked=asked)
        if word_vectors:  # they have moved
            changes["word_vectors"] = name_of(word_vectors) or ""
        name = source_name(source)
        outputs.write_undoably(
            folder,
            content,
            command=f"update {name}",
            names=WRITTEN_BY_FIT,
            changes=changes,
            note=f"Updated with {counted(sum(is_wanted), 'row')} of {name}.",
        )
    _announce_topics(topic_changes)


def _read_later_rows(
    source: str, options: ReadOptions, earlier: Rows, fitted_columns: dict[str, str | None]
) -> tuple[Rows, str | None]:
    """Read the columns that `fit` read. Return the rows, and the name of any column of dates."""
    if options.date and not fitted_columns["date"]:
        raise ValueError("These topics were fitted without --date. Leave it out.")
    if options.group and not fitted_columns["group"]:
        raise ValueError("These topics were fitted without --group. Leave it out.")
    options = replace(
        options,
        date=options.date or fitted_columns["date"],
        group=options.group or fitted_columns["group"],
    )
    parsed = read_input(source, options, expected_text=earlier.text_name)
    places = _unused_places(parsed.rows.places, source_name(source), taken=set(earlier.places))
    return replace(parsed.rows, places=places), parsed.columns["date"]


def _unused_places(places: list[str], file_name: str, taken: set[str]) -> list[str]:
    """Put a file's name before each place, and a number if an earlier file had that name too."""
    named = [f"{file_name}, {place}" for place in places]
    number = 1
    while not taken.isdisjoint(named):
        number += 1
        named = [f"{file_name} ({number}), {place}" for place in places]
    return named


def _id_origin(flags: RowChoices, record: FolderRecord) -> IdOrigin:
    if flags.get("id"):
        return "flag"
    return "record" if record["asked"]["id"] else "default"


def _with_same_ids(
    earlier: Rows, later: Rows, id_flag: str | None, id_origin: IdOrigin
) -> tuple[Rows, Rows]:
    """Know the file's rows as the folder's are known. ``--id`` names the column for both."""
    if id_flag:
        earlier = with_checked_ids(earlier, id_flag)
    column = earlier.id_name
    if column is None:
        return earlier, later
    if id_origin == "default" and not later.has_column(column):
        warn(f"This file lacks the column {column!r}, by which the folder's rows are known.")
        return earlier, later
    return earlier, with_checked_ids(later, column)


def _new_labels(
    earlier: Rows, later: Rows, merged: Rows, record: FolderRecord, labels_flag: str | None
) -> CellsByRow:
    """Return the labels that have changed in their column. So a sheet's corrections stay."""
    known_column = record["asked"].get("labels")
    column = labels_flag or known_column
    if not column:
        return {}
    if labels_flag:
        later.position_of(labels_flag, flag="labels")  # which refuses a file that lacks it
    elif not later.has_column(column):
        warn(f"This file lacks the column {column!r}, so its rows have no labels.")
        return {}

    cells_before = {}
    if earlier.has_column(column):
        cells_before = dict(enumerate(earlier.column(column, flag="labels")))
    if column != known_column:  # the folder has not read it yet, so it is news to unlabelled rows
        labelled = KeptLabels.from_record(record).by_row
        cells_before = {row: cell for row, cell in cells_before.items() if row in labelled}
    changed_rows = [
        row
        for row, cell in enumerate(merged.column(column, flag="labels"))
        if normalized(cell) != normalized(cells_before.get(row, ""))
    ]

    labels = labels_in_column(merged, column)
    emptied = sum(row not in labels for row in changed_rows)
    if emptied:
        say(
            f"The column {column!r} is now empty in {counted(emptied, 'row')}. That changes no "
            "label: to take one away, write -."
        )
    return {row: labels[row] for row in changed_rows if row in labels}


def _announce_rows(
    earlier: Rows, merged: Rows, matches: RowMatches, is_kept: list[bool], has_new_labels: bool
) -> None:
    """Say how the rows were matched and what changes, or refuse a file that changes nothing."""
    known_rows = [row for row in matches.earlier_rows if row is not None]
    new_columns = [""] * (len(merged.header) - len(earlier.header))
    changed_rows = [
        row for row in known_rows if merged.cells[row] != earlier.cells[row] + new_columns
    ]
    added = is_kept[len(earlier) :].count(True)
    dropped = is_kept[: len(earlier)].count(False)

    if not (changed_rows or added or has_new_labels):
        if not known_rows:
            raise ValueError("No row of this file meets the folder's --where.")
        raise ValueError("The folder has all of these rows already. Give a file with new ones.")
    if not any(is_kept):
        raise ValueError("No row would be left that meets the folder's --where.")

    say(
        f"Matched by {matches.basis}: {counted(added, 'new row')}, and {len(known_rows):,} that "
        f"the folder has, of which {len(changed_rows):,} changed."
    )
    rewritten = sum(merged.texts[row] != earlier.texts[row] for row in changed_rows)
    if rewritten:
        say(f"The text changed in {counted(rewritten, 'row')}. Any labels stay with them.")
    if dropped:
        warn(f"Took out {counted(dropped, 'row')} that no longer meet --where, with any labels.")


def _carry_labels_over(
    record: FolderRecord, given: CellsByRow, kept: list[int], has_new_rows: bool
) -> tuple[KeptLabels, list[int]]:
    """Return all labels and the random sample, by the numbers that the `kept` rows will have."""
    before = KeptLabels.from_record(record)
    drawn = record["drawn"]
    if has_new_rows and drawn:
        say("The random sample lacks the new rows, so its codes are ordinary labels. Draw another.")
        before = KeptLabels(training=before.by_row, codebook=before.codebook)
        drawn = []
    after = before.including(given, drawn=drawn)
    announce_label_changes(before, after, drawn)

    new_numbers = {row: number for number, row in enumerate(kept)}
    return after.renumbered(new_numbers), [new_numbers[row] for row in drawn if row in new_numbers]


def _learn_texts(
    before: FolderContent,
    merged: Rows,
    kept: list[int],
    new_topics: str | None,
    half_life: int | None,
) -> tuple[Table, Encoded]:
    """Update the topics, in place, with the texts that are new or changed.

    Return what changed in the topics, and the encoded texts of all the `kept` rows.
    """
    topics, earlier, earlier_encoded = before
    fresh_rows = [
        row for row in kept if row >= len(earlier) or merged.texts[row] != earlier.texts[row]
    ]
    topic_changes = Table()
    parts = [earlier_encoded]
    if fresh_rows:
        topic_changes, fresh_encoded = topics.update_encode(
            [merged.texts[row] for row in fresh_rows], new_topics=new_topics, half_life=half_life
        )
        parts.append(fresh_encoded)

    # In the parts, the fresh texts follow all the earlier ones.
    position_of = {row: position for position, row in enumerate(fresh_rows, start=len(earlier))}
    return topic_changes, joined(topics, parts, [position_of.get(row, row) for row in kept])


def _announce_topics(topic_changes: Table) -> None:
    for row in topic_changes:
        topic = "" if row["topic"] is None else f"Topic {row['topic']}: "
        say(f"{topic}{row['change']} ({', '.join(row['words'])})")
