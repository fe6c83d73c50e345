"""``gensim-ot assign``."""

import contextlib
import io
import sys
from pathlib import Path
from typing import Any

import platformdirs

from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.csv_files import write_documents
from gensim_ot.app.cli.folder import FITTED, MODEL, RECORD, ROWS, Folder, refuse_input
from gensim_ot.app.cli.kept_labels import Coding
from gensim_ot.app.cli.moving import digest_of
from gensim_ot.app.cli.outputs import opened, restore_labels, rows_of
from gensim_ot.app.cli.rows import Rows
from gensim_ot.app.files.reader import read_source
from gensim_ot.core.messages import counted

_NOT_CSV = ".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".tsv"


def assign(
    path: Path,
    source: str,
    reading: dict[str, Any],
    threshold: float,
    encoder: str | None,
    word_vectors: str | None,
    out: Path | None,
) -> None:
    """Write new rows with their topics. The folder is only read."""
    folder = Folder(path)
    folder.file(MODEL)
    if out:
        _check_target(out := out.expanduser(), source, folder)
    table = _read(source, reading, folder)
    say(f"Read {counted(len(table.texts), 'row')}, with texts in {table.columns['text']!r}")

    topics = opened(folder, encoder, word_vectors)
    coding = Coding.of(folder.record)
    if coding.labels and folder.is_ours(ROWS):
        restore_labels(topics, rows_of(folder), coding)
    encoded = topics.encode((rows := Rows.of(table)).texts)
    documents = topics.document_table(encoded, threshold=threshold)
    codes = topics.code_table(encoded) if topics.model.snapshot().learned.classifier else None

    if out is None and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    write_documents(out or sys.stdout, rows, documents, codes)
    if out:
        with contextlib.suppress(OSError):  # then the next run refuses to replace the file
            _receipt(out).parent.mkdir(parents=True, exist_ok=True)
            _receipt(out).touch()
    placed = sum(row["topic"] >= 0 for row in documents)
    say(f"{placed:,} of {counted(len(documents), 'row')} got a topic" + (f": {out}" if out else ""))


def _read(source: str, reading: dict[str, Any], folder: Folder) -> Any:
    """Read the column that fit read, unless another is named or the file lacks it."""
    fitted = folder.record["columns"]["text"]
    if fitted is None and folder.is_ours(ROWS):
        fitted = Rows.load(folder.file(ROWS)).text_name
    return read_source(source, {"text": reading.pop("text")}, fitted, **reading)


def _receipt(out: Path) -> Path:
    """Name the empty file by which an output is known again. The folder may be read-only."""
    return platformdirs.user_cache_path("gensim-ot") / "assigned" / digest_of(out)


def _check_target(out: Path, source: str, folder: Folder) -> None:
    refuse_input(source, [out])
    if out.suffix.lower() in _NOT_CSV:
        raise ValueError(f"The output is CSV, which spreadsheets open. Name it {out.stem}.csv.")
    own = [folder.path / name for name in (*FITTED, RECORD)]
    if out.exists() and any(path.exists() and out.samefile(path) for path in own):
        raise ValueError(f"{out} belongs to the fit, and would be lost. Give another --out.")
    if out.is_symlink() and out.parent.resolve().is_relative_to(folder.path.resolve()):
        raise ValueError(f"{out} is a link that came with the folder. Give another --out.")
    if out.is_file() and out.stat().st_size and not _receipt(out).exists():
        raise ValueError(
            f"{out} is there already, and is not as assign wrote it. It would be lost: give "
            "another --out, or delete it first."
        )
