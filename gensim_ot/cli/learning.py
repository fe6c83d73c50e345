"""``gensim-ot fit`` and ``update``."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import gensim_ot
from gensim_ot.cli import coding, outputs
from gensim_ot.cli.console import say
from gensim_ot.cli.folder import FITTED, MODEL, NO_CODING, RECORD, ROWS, Folder, refuse_input
from gensim_ot.cli.labels import labels_in
from gensim_ot.cli.questions import Asked, report_arguments, wanted_rows
from gensim_ot.cli.rows import Rows
from gensim_ot.files.reader import read_source
from gensim_ot.support.alerts import counted, warn


def fit(
    source: str,
    reading: dict[str, Any],
    given: dict[str, Any],
    title: str | None,
    out: Path,
    asked: Asked,
    labels: str | None,
    codebook: Path | None,
) -> None:
    """Go from a file to a folder of outputs. What can be refused at once is refused first."""
    folder = Folder(out)
    refuse_input(source, [folder.path / name for name in (*FITTED, RECORD)])
    folder.check_free(FITTED)
    _refuse_edited(folder)
    table = _announced(gensim_ot.read_texts(source, **reading))
    report_arguments(rows := wanted_rows(table, asked), asked, table.columns["group"])
    codes = coding.with_labels(NO_CODING, labels_in(rows, labels) if labels else [], codebook, [])
    model_class = getattr(gensim_ot, given["model_class"])
    encoder = given["encoder"] and _encoder(given["encoder"], folder)
    topics = gensim_ot.TextModel(**given | {"model_class": model_class, "encoder": encoder})
    rows = rows.with_words(topics.fit_encode(rows.texts))
    if labels or codebook:
        coding.learn(topics, rows, codes)
    name = _name(source)
    record = {
        "title": title or ("Topics" if source == "-" else _title(name)),
        "notes": [
            *_source_notes(name, table),
            *_kept_notes(asked, rows, table),
            *_method_notes(topics),
        ],
        "encoder": topics._encoder_record or {},
        "columns": table.columns | {"text": rows.text_name},
        "edits": [],
        "unit": topics.unit_,
        "descriptions": {},
        "coding": codes,
        "asked": asked,
    }
    outputs.rewrite(folder, topics, rows, record, FITTED, removed=folder.earlier_files())


def update(
    path: Path,
    source: str,
    reading: dict[str, Any],
    encoder: str | None,
    policy: str | None,
    since: str | None,
) -> None:
    """Learn from more rows, add them to the folder's, and rewrite the outputs."""
    with Folder.locked(path) as folder:
        refuse_input(source, [folder.path / name for name in (*FITTED, RECORD)])
        folder.check_free(FITTED)
        earlier, fitted = Rows.load(folder.file(ROWS)), folder.record["columns"]
        names = {role: reading.pop(role) for role in ("text", "date", "group")}
        if added := [role for role in ("date", "group") if names[role] and not fitted[role]]:
            raise ValueError(f"These topics were fitted without --{added[0]}. Leave it out.")
        names |= {role: names[role] or fitted[role] for role in ("date", "group")}
        table = _announced(read_source(source, names, earlier.text_name, **reading))
        topics = outputs.opened(folder, encoder)
        asked = folder.record["asked"] | ({"since": since} if since else {})
        new = _without_known(wanted_rows(table, asked), earlier)
        report_arguments(earlier.followed_by(new), asked, fitted["group"])
        new = replace(new, sources=[f"{_name(source)}, {place}" for place in new.sources])
        changes, encoded = topics.update_encode(new.texts, new_topics=policy)
        rows = earlier.followed_by(new).with_words(
            earlier.encoded.followed_by(encoded, topics.preprocessor)
        )
        note = f"Updated with {counted(len(new.cells), 'row')} of {_name(source)}."
        if (codes := folder.record["coding"])["checks"]:
            say(
                "The random sample lacks the new rows, so it becomes ordinary labels. Draw another."
            )
            codes = codes | {"labels": codes["labels"] | codes["checks"], "checks": {}}
        if topics.model._fitted.coder:
            coding.learn(topics, rows, codes)
        outputs.edit(
            folder, topics, rows, f"update {_name(source)}", note, FITTED, coding=codes, asked=asked
        )
    for row in changes:
        where = "" if row["topic"] is None else f"Topic {row['topic']}: "
        say(f"{where}{row['change']} ({', '.join(row['words'])})")


def _encoder(name: str, folder: Folder) -> Any:
    """Open an encoder, which need not encode what an earlier fit in the folder did."""
    from gensim_ot.pipeline.encoder import Encoder

    encoder = Encoder(name)
    if folder.record.get("encoder") and folder.is_ours(ROWS):
        earlier = Rows.load(folder.file(ROWS)).encoded
        encoder.remember(folder.record["encoder"], earlier.passages, earlier.embeddings)
    return encoder


def _announced(table: Any) -> Any:
    say(f"Read {counted(len(table.texts), 'row')}, with texts in {table.columns['text']!r}")
    return table


def _without_known(new: Rows, earlier: Rows) -> Rows:
    """Skip the rows that an export repeats. A few alike are chance, and stay."""
    aligned, known = earlier.followed_by(new).cells, Counter[tuple[str, ...]]()
    known.update(map(tuple, aligned[: len(earlier.cells)]))
    is_new = []
    for row in map(tuple, aligned[len(earlier.cells) :]):
        known[row] -= 1
        is_new.append(known[row] < 0)
    if not any(is_new):
        raise ValueError("The folder has all of these rows already. Give a file with new ones.")
    if 2 * (repeated := is_new.count(False)) <= min(len(is_new), len(earlier.cells)):
        return new
    warn(f"Skipped {counted(repeated, 'row')} that the folder has already.")
    return new.select(is_new)


def _refuse_edited(folder: Folder) -> None:
    """Refuse to fit again where that would lose the user's names, edits or updates."""
    if not folder.record or not folder.is_ours(MODEL):
        return
    is_edited = folder.record["edits"] or outputs.EDITED_NOTE in folder.record["notes"]
    if is_edited or outputs.given_names(gensim_ot.load(folder.file(MODEL))):
        raise ValueError(
            f"The topics in {folder.path} were named or edited by hand, labelled or updated, "
            "and a new fit would lose that. Give another --out, or move or delete the folder first."
        )


def _name(source: str) -> str:
    return "standard input" if source == "-" else Path(source).expanduser().resolve().name


def _title(name: str) -> str:
    words = Path(name.removesuffix(".gz")).stem.replace("_", " ").strip() or "Topics"
    return words[0].upper() + words[1:]


def _source_notes(name: str, table: Any) -> list[str]:
    columns = ", ".join(f"{role}s from “{title}”" for role, title in table.columns.items() if title)
    notes = [f"Source: {name}" + (f", with {columns}." if table.table.shape[1] > 1 else ".")]
    left_out = ((key, n) for key, n in table.counts.items() if n and not key.startswith("no_"))
    if skipped := [counted(n, key.replace("_", " ").removesuffix("s")) for key, n in left_out]:
        notes.append(f"Skipped in reading: {', '.join(skipped)}.")
    return notes


def _kept_notes(asked: Asked, rows: Rows, table: Any) -> list[str]:
    kept = f"{len(rows.cells):,} of {counted(len(table.texts), 'row')}"
    others = ", ".join(f"“{name}”" for name in filter(None, [*asked["groups"], asked["score"]]))
    notes = [f"Also compared by {others}."] * bool(others)
    return notes + [f"Only where {' and '.join(asked['where'])}: {kept}."] * bool(asked["where"])


def _method_notes(topics: Any) -> list[str]:
    from gensim_ot.pipeline.languages import language_name

    language, known = language_name(topics.preprocessor.nlp.lang), topics.model.id2word.token2id
    notes = [f"Language: {language}. Stop words and very rare words were ignored."]
    if topics.stop_words:
        notes.append(f"Also ignored: {', '.join(topics.stop_words)}.")
    seeds = (", ".join(word for word in words if word in known) for words in topics.model._seeds)
    if used := "; ".join(filter(None, seeds)):
        notes.append(f"Topics were built around these words: {used}.")
    if topics.encoder:
        notes.append(f"Texts were grouped by meaning, with {Path(topics.encoder.given).name}.")
    how = "found from the texts" if isinstance(topics.num_topics, str) else "set by hand"
    release = f"Release {gensim_ot.__version__}, with random seed {topics.random_state}."
    return [*notes, f"The number of topics was {how}. {release}"]
