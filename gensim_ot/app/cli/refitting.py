"""``gensim-ot refit``."""

from pathlib import Path
from typing import Any

from gensim_ot.analysis.table import Table
from gensim_ot.app.cli import labelling, outputs
from gensim_ot.app.cli.console import say, show
from gensim_ot.app.cli.folder import FITTED, Folder
from gensim_ot.app.cli.kept_labels import Coding
from gensim_ot.app.cli.rows import Rows
from gensim_ot.core.messages import counted
from gensim_ot.text.rare_words import name_of

_REFITTED = "The topics were then fitted anew to all"
_SHOWN = "change", "old_topic", "old_name", "topic", "name", "documents"


def refit(path: Path, num_topics: int | str | None, word_vectors: str | None) -> None:
    """Fit all of a folder's rows anew, under the old numbers and names, and rewrite the outputs."""
    with Folder.locked(path) as folder:
        folder.check_free(FITTED)
        before = outputs.opened(folder, None, word_vectors)
        rows = outputs.rows_of(folder)
        say(f"Fitting {counted(len(rows.cells), 'row')} anew")
        topics, encoded = before.refit_encode(rows.encoded, num_topics=num_topics)
        rows = rows.with_words(encoded)
        codes = Coding.of(folder.record)
        if codes.labels or codes.codebook:
            labelling.learn(topics, rows, codes)
        record: dict[str, Any] = {"notes": _notes(folder.record["notes"], rows, num_topics)}
        if word_vectors:  # they have moved
            record["word_vectors"] = name_of(word_vectors)
        outputs.edit(folder, topics, rows, "refit", None, FITTED, **record)
    say("What became of the topics follows. gensim-ot undo takes it back.")
    show(Table({key: row[key] for key in _SHOWN} for row in topics.refit_table))


def _notes(notes: list[str], rows: Rows, num_topics: int | str | None) -> list[str]:
    """Drop the report's notes on the old topics, and add one on the new."""
    kept = [note for note in notes if note != outputs.EDITED_NOTE and _REFITTED not in note]
    how = f", with --topics {num_topics}" * (num_topics is not None)
    return [*kept, f"{_REFITTED} {counted(len(rows.cells), 'row')}{how}."]
