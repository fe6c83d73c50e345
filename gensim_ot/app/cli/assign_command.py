"""``gensim-ot assign``: gives new texts a folder's topics, and changes nothing in the folder."""

import contextlib
import io
import sys
from pathlib import Path

import platformdirs

from gensim_ot.app.cli.caveats import announce_non_answers
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.csv_files import document_table, write_documents
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_content import has_classifier, open_for_new_texts, open_rows
from gensim_ot.app.cli.folder_files import ALL_FILES, ROWS
from gensim_ot.app.cli.folder_transaction import digest_of
from gensim_ot.app.cli.input_file import read_input, refuse_input_as_output
from gensim_ot.app.cli.kept_labels import KeptLabels, restore_labels
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.core.messages import counted

_OTHER_FORMATS = ".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".tsv"  # that --out may suggest


def assign(
    path: Path,
    source: str,
    options: ReadOptions,
    *,
    out: Path | None,
    threshold: float,
    encoder: str | None,
    word_vectors: str | None,
) -> None:
    """Write a file's rows with their topics, as CSV, to `out` or else to standard output."""
    folder = Folder(path)
    folder.check_gensim_model()
    if out:
        out = out.expanduser()
        _check_target(out, source, folder)
    rows = read_input(source, options, expected_text=_fitted_text_column(folder)).rows

    topics = open_for_new_texts(folder, encoder, word_vectors)
    labels = KeptLabels.from_record(folder.record)
    if labels.training and folder.is_ours(ROWS):
        fitted_rows, _ = open_rows(folder)
        restore_labels(topics, fitted_rows, labels)
    encoded = topics.encode(rows.texts)
    documents = document_table(topics, encoded, threshold)
    predictions = topics.code_table(encoded) if has_classifier(topics) else None

    announce_non_answers(encoded)
    with_topic = sum(document["topic"] >= 0 for document in documents)
    summary = f"{with_topic:,} of {counted(len(documents), 'row')} got a topic"
    if out:
        write_documents(out, rows, documents, predictions)
        _write_receipt(out)
        say(f"{summary}: {out}")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
        write_documents(sys.stdout, rows, documents, predictions)
        say(summary)


def _fitted_text_column(folder: Folder) -> str | None:
    """Return the name of the column that `fit` read its texts from."""
    name = folder.record["columns"]["text"]
    if name is None and folder.is_ours(ROWS):  # the record of release 0.2 does not say
        rows, _ = open_rows(folder)
        return rows.text_name
    return name


def _check_target(out: Path, source: str, folder: Folder) -> None:
    """Refuse an output that is not CSV, or would replace anything but an earlier output."""
    refuse_input_as_output(source, [out])
    if out.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"The output is CSV, which spreadsheets open. Name it {out.stem}.csv.")
    fit_files = [folder.path / name for name in ALL_FILES]
    if out.exists() and any(file.exists() and out.samefile(file) for file in fit_files):
        raise ValueError(f"{out} belongs to the fit, and would be lost. Give another --out.")
    if out.is_symlink() and out.parent.resolve().is_relative_to(folder.path.resolve()):
        raise ValueError(f"{out} is a link that came with the folder. Give another --out.")
    if out.is_file() and out.stat().st_size and not _receipt_path(out).exists():
        raise ValueError(
            f"{out} is there already, and is not as assign wrote it. It would be lost: give "
            "another --out, or delete it first."
        )


def _write_receipt(out: Path) -> None:
    with contextlib.suppress(OSError):  # without one, the next run only refuses to replace the file
        receipt = _receipt_path(out)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _receipt_path(out: Path) -> Path:
    """Return the empty file, named for an output's digest, by which the output is known again.

    It is in the user's cache, since the fit's folder may be read-only.
    """
    return platformdirs.user_cache_path("gensim-ot") / "assigned" / digest_of(out)
