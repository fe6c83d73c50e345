"""``gensim-ot update``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gensim_ot.app.cli import identity, labelling, outputs
from gensim_ot.app.cli.choices import Asked, report_arguments, wanted_rows
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder import FITTED, RECORD, Folder, refuse_input
from gensim_ot.app.cli.kept_labels import Codes, Coding, labels_in
from gensim_ot.app.cli.learning import announced, source_name
from gensim_ot.app.cli.rows import Rows
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.reader import read_source
from gensim_ot.core.messages import counted, warn
from gensim_ot.text.rare_words import name_of
from gensim_ot.text.text_model import joined


def update(
    path: Path,
    source: str,
    reading: dict[str, Any],
    flags: Asked,
    repeats: str | None,
    encoder: str | None,
    word_vectors: str | None,
    options: dict[str, Any],
) -> None:
    """Replace the rows that the folder has, add and learn the others, and rewrite the outputs."""
    with Folder.locked(path) as folder:
        refuse_input(source, [folder.path / name for name in (*FITTED, RECORD)])
        folder.check_free(FITTED)
        asked = folder.record["asked"] | {flag: value for flag, value in flags.items() if value}
        earlier = outputs.rows_of(folder)
        later, date_column = _read(source, reading, earlier, folder.record["columns"])
        id_origin = "flag" if flags["id"] else "record" if asked["id"] else "default"
        earlier, later = _with_ids(earlier, later, flags["id"], id_origin)
        matches = identity.match_rows(earlier, later, id_origin, repeats)

        # Until the end, the folder's rows keep their numbers and the new ones follow.
        rows, targets = earlier.including(later, matches.rows)
        is_kept = [True] * len(rows.cells)
        for row, is_wanted in zip(targets, wanted_rows(later, asked, date_column), strict=True):
            is_kept[row] = is_wanted
        kept = [row for row, keep in enumerate(is_kept) if keep]
        given = _new_labels(earlier, rows, later, folder.record, flags["labels"])
        _announce(earlier, rows, matches, is_kept, bool(given))
        kept_rows = identity.with_ids(rows.select(is_kept), asked["id"])
        report_arguments(kept_rows, asked, folder.record["columns"]["group"])
        has_grown = kept[-1] >= len(earlier.cells)
        codes, drawn = _carried_over(folder.record, given, kept, has_grown)

        topics = outputs.opened(folder, encoder, word_vectors)
        changes, encoded = _learn(topics, earlier, rows, kept, options)
        rows = kept_rows.with_words(encoded)
        if codes.labels or codes.codebook:
            labelling.learn(topics, rows, codes)
        name = source_name(source)
        note = f"Updated with {counted(sum(is_kept[row] for row in targets), 'row')} of {name}."
        record: dict[str, Any] = {"coding": vars(codes), "drawn": drawn, "asked": asked}
        if word_vectors:  # they have moved
            record["word_vectors"] = name_of(word_vectors)
        outputs.edit(folder, topics, rows, f"update {name}", note, FITTED, **record)
    for row in changes:
        where = "" if row["topic"] is None else f"Topic {row['topic']}: "
        say(f"{where}{row['change']} ({', '.join(row['words'])})")


def _read(
    source: str, reading: dict[str, Any], earlier: Rows, fitted: dict[str, str | None]
) -> tuple[Rows, str | None]:
    """Read the columns that fit read, and return the name of any with dates too."""
    names = {role: reading.pop(role) for role in ("text", "date", "group")}
    if added := [role for role in ("date", "group") if names[role] and not fitted[role]]:
        raise ValueError(f"These topics were fitted without --{added[0]}. Leave it out.")
    names |= {role: names[role] or fitted[role] for role in ("date", "group")}
    table = announced(read_source(source, names, earlier.text_name, **reading))
    later = Rows.of(table)

    # A later export may have the name of an earlier one.
    name, taken, number = source_name(source), set(earlier.places), 1
    places = [f"{name}, {place}" for place in later.places]
    while not taken.isdisjoint(places):
        number += 1
        places = [f"{name} ({number}), {place}" for place in later.places]
    return replace(later, places=places), table.columns["date"]


def _with_ids(earlier: Rows, later: Rows, flag: str | None, id_origin: str) -> tuple[Rows, Rows]:
    """Know the file's rows as the folder's are known. ``--id`` names the column for both."""
    if flag:
        earlier = identity.with_checked_ids(earlier, flag)
    if earlier.id_column is None:
        return earlier, later
    column = earlier.header[earlier.id_column]
    if id_origin == "default" and not later.has_column(column):
        warn(f"This file lacks the column {column!r}, by which the folder's rows are known.")
        return earlier, later
    return earlier, identity.with_checked_ids(later, column)


def _new_labels(
    earlier: Rows, rows: Rows, later: Rows, record: dict[str, Any], flag: str | None
) -> Codes:
    """Return the labels that are new in their column, so that a sheet's corrections stay."""
    known_column = record["asked"].get("labels")
    column = flag or known_column
    if not column:
        return {}
    if flag:
        later.find(flag, "labels")
    elif not later.has_column(column):
        warn(f"This file lacks the column {column!r}, so its rows have no labels.")
        return {}
    before = dict(enumerate(earlier.column(column, "labels"))) if earlier.has_column(column) else {}
    if column != known_column:  # the folder has not read it yet
        coded = Coding.of(record).codes
        before = {row: cell for row, cell in before.items() if row in coded}
    cells = rows.column(column, "labels")
    changed = {
        row for row, cell in enumerate(cells) if normalized(cell) != normalized(before.get(row, ""))
    }
    labels = labels_in(rows, column)
    if emptied := len(changed - labels.keys()):
        say(
            f"The column {column!r} is now empty in {counted(emptied, 'row')}. That changes no "
            "label: to take one away, write -."
        )
    return {row: labels[row] for row in sorted(changed & labels.keys())}


def _announce(
    earlier: Rows, rows: Rows, matches: identity.Matches, is_kept: list[bool], has_labels: bool
) -> None:
    """Say how the rows were matched and what changes, or refuse a file that changes nothing."""
    size, width = len(earlier.cells), len(rows.header)
    known = [row for row in matches.rows if row is not None]
    padding = [""] * (width - len(earlier.header))
    changed = [row for row in known if rows.cells[row] != earlier.cells[row] + padding]
    added, dropped = sum(is_kept[size:]), size - sum(is_kept[:size])
    if not (changed or added or has_labels):
        if not known:
            raise ValueError("No row of this file meets the folder's --where.")
        raise ValueError("The folder has all of these rows already. Give a file with new ones.")
    if not any(is_kept):
        raise ValueError("No row would be left that meets the folder's --where.")
    say(
        f"Matched by {matches.basis}: {counted(added, 'new row')}, and {len(known):,} that the "
        f"folder has, of which {len(changed):,} changed."
    )
    old_texts, texts = earlier.texts, rows.texts
    if edited := sum(texts[row] != old_texts[row] for row in changed):
        say(f"The text changed in {counted(edited, 'row')}. Any labels stay with them.")
    if dropped:
        warn(f"Took out {counted(dropped, 'row')} that no longer meet --where, with any labels.")


def _carried_over(
    record: dict[str, Any], given: Codes, kept: list[int], has_grown: bool
) -> tuple[Coding, list[int]]:
    """Return the codes and the random sample, by the rows' new numbers."""
    before, drawn = Coding.of(record), record["drawn"]
    if has_grown and drawn:
        say("The random sample lacks the new rows, so its codes are ordinary labels. Draw another.")
        before, drawn = Coding(before.codes, {}, before.codebook), []
    after = before.including(given, drawn=drawn)
    labelling.announce_changes(before, after, drawn)
    numbers = {row: number for number, row in enumerate(kept)}

    def renumbered(codes: Codes) -> Codes:
        return {numbers[row]: code for row, code in codes.items() if row in numbers}

    codes = Coding(renumbered(after.labels), renumbered(after.checks), after.codebook)
    return codes, [numbers[row] for row in drawn if row in numbers]


def _learn(
    topics: Any, earlier: Rows, rows: Rows, kept: list[int], options: dict[str, Any]
) -> tuple[Any, Any]:
    """Learn the texts that are new or changed. Return the changes, and the kept rows encoded."""
    old_texts, texts = earlier.texts, rows.texts
    new = [row for row in kept if row >= len(old_texts) or texts[row] != old_texts[row]]
    changes, parts = [], [earlier.encoded]
    if new:
        changes, encoded = topics.update_encode([texts[row] for row in new], **options)
        parts.append(encoded)
    places = {row: len(old_texts) + place for place, row in enumerate(new)}
    order = [places.get(row, row) for row in kept]
    return changes, joined(topics, parts, order)
