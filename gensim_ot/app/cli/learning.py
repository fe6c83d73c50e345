"""``gensim-ot fit``."""

from pathlib import Path
from typing import Any

import gensim_ot
from gensim_ot.app.cli import identity, labelling, outputs
from gensim_ot.app.cli.choices import Asked, check_conditions, report_arguments, wanted_rows
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder import FITTED, MODEL, RECORD, ROWS, Folder, refuse_input
from gensim_ot.app.cli.kept_labels import Coding, labels_in
from gensim_ot.app.cli.rows import Rows
from gensim_ot.app.files.codebook import read_codebook
from gensim_ot.core.messages import counted
from gensim_ot.models.for_texts import known_seed_words
from gensim_ot.text.text_model import sources_of


def fit(
    source: str,
    reading: dict[str, Any],
    given: dict[str, Any],
    title: str | None,
    out: Path,
    asked: Asked,
    codebook: Path | None,
) -> None:
    """Go from a file to a folder of outputs. What can be refused at once is refused first."""
    folder = Folder(out)
    refuse_input(source, [folder.path / name for name in (*FITTED, RECORD)])
    folder.check_free(FITTED)
    _refuse_edited(folder)
    table = announced(gensim_ot.read_texts(source, **reading))
    rows = _chosen_rows(table, asked)
    report_arguments(rows, asked, table.columns["group"])
    labels = labels_in(rows, asked["labels"]) if asked["labels"] else {}
    codes = Coding().including(labels, read_codebook(codebook.expanduser()) if codebook else None)
    model_class = getattr(gensim_ot, given["model_class"])
    encoder = given["encoder"] and _encoder(given["encoder"], folder)
    topics = gensim_ot.TextModel(**given | {"model_class": model_class, "encoder": encoder})
    rows = rows.with_words(topics.fit_encode(rows.texts))
    if asked["labels"] or codebook:
        labelling.learn(topics, rows, codes)
    name = source_name(source)
    record = {
        "title": title or ("Topics" if source == "-" else _title(name)),
        "notes": [
            *_source_notes(name, table),
            *_kept_notes(asked, rows, table),
            *_method_notes(topics),
        ],
        "encoder": sources_of(topics)["encoder"] or {},
        "word_vectors": sources_of(topics)["word_vectors"] or "",
        "columns": table.columns | {"text": rows.text_name},
        "edits": [],
        "unit": topics.unit_,
        "descriptions": {},
        "coding": vars(codes),
        "drawn": [],
        "asked": asked,
    }
    outputs.rewrite(folder, topics, rows, record, FITTED, removed=folder.earlier_files())


def _chosen_rows(table: Any, asked: Asked) -> Rows:
    """Keep the rows that meet every condition, and know them by any ids."""
    rows = Rows.of(table)
    check_conditions(rows, asked)
    is_wanted = wanted_rows(rows, asked, table.columns["date"])
    if not any(is_wanted):
        conditions = " and ".join(asked["where"])
        raise ValueError(f"None of the {counted(len(is_wanted), 'row')} has {conditions}.")
    rows = rows.select(is_wanted)
    return identity.with_checked_ids(rows, asked["id"])


def _encoder(name: str, folder: Folder) -> Any:
    """Open an encoder, which need not encode what an earlier fit in the folder did."""
    from gensim_ot.models.pretrained.encoder import Encoder

    encoder = Encoder(name)
    if folder.record.get("encoder") and folder.is_ours(ROWS):
        earlier = Rows.load(folder.file(ROWS)).encoded
        encoder.remember(folder.record["encoder"], earlier.passages, earlier.embeddings)
    return encoder


def announced(table: Any) -> Any:
    """Say what was read, and return it."""
    say(f"Read {counted(len(table.texts), 'row')}, with texts in {table.columns['text']!r}")
    return table


def _refuse_edited(folder: Folder) -> None:
    """Refuse to fit again where that would lose the user's names, edits or updates."""
    if not folder.record or not folder.is_ours(MODEL):
        return
    is_edited = folder.record["edits"] or outputs.EDITED_NOTE in folder.record["notes"]
    if is_edited or outputs.given_names(gensim_ot.load(folder.file(MODEL))):
        raise ValueError(
            f"The topics in {folder.path} were named or edited by hand, labelled or updated, "
            "and a new fit would lose that. Run gensim-ot refit, which keeps names and labels. Or "
            "give another --out, or move or delete the folder first."
        )


def source_name(source: str) -> str:
    """Return a file's name, without its folder."""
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
    others = ", ".join(f"“{name}”" for name in filter(None, asked["groups"]))
    notes = [f"Also compared by {others}."] * bool(others)
    notes += [f"Scores are from “{asked['score']}”."] * bool(asked["score"])
    return notes + [f"Only where {' and '.join(asked['where'])}: {kept}."] * bool(asked["where"])


def _method_notes(topics: Any) -> list[str]:
    from gensim_ot.text.languages import language_name

    language, known = language_name(topics.preprocessor.nlp.lang), topics.model.id2word.token2id
    ignored = "Stop words" if topics.word_vectors else "Stop words and very rare words"
    notes = [f"Language: {language}. {ignored} were ignored."]
    if topics.stop_words:
        notes.append(f"Also ignored: {', '.join(topics.stop_words)}.")
    seeds = (
        ", ".join(str(word) for word in words if word in known)
        for words in known_seed_words(topics.model)
    )
    if used := "; ".join(filter(None, seeds)):
        notes.append(f"Topics were built around these words: {used}.")
    if topics.encoder:
        notes.append(f"Texts were grouped by meaning, with {Path(topics.encoder.given).name}.")
    if topics.word_vectors:
        notes.append(f"Words were compared by meaning, with {Path(topics.word_vectors).name}.")
    how = "found from the texts" if isinstance(topics.num_topics, str) else "set by hand"
    release = f"Release {gensim_ot.__version__}, with random seed {topics.random_state}."
    return [*notes, f"The number of topics was {how}. {release}"]
