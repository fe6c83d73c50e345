"""``gensim-ot refit``: fits all of a folder's rows anew."""

from pathlib import Path

from gensim_ot.analysis.table import Table
from gensim_ot.app.cli import outputs
from gensim_ot.app.cli.console import say, show
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_content import FolderContent, open_for_new_texts, open_rows
from gensim_ot.app.cli.folder_files import WRITTEN_BY_FIT
from gensim_ot.app.cli.folder_record import FolderRecord
from gensim_ot.app.cli.kept_labels import KeptLabels, learn_labels
from gensim_ot.core.messages import counted
from gensim_ot.text.rare_words import name_of

_NOTE_START = "The topics were then fitted anew to all"
_SHOWN_COLUMNS = "change", "old_topic", "old_name", "topic", "name", "documents"


def refit(path: Path, num_topics: int | str | None, word_vectors: str | None) -> None:
    """Find new topics under the old numbers and names, and rewrite the outputs."""
    with Folder.locked(path) as folder:
        folder.check_writable(WRITTEN_BY_FIT)
        old_topics = open_for_new_texts(folder, word_vectors=word_vectors)
        rows, old_encoded = open_rows(folder)

        say(f"Fitting {counted(len(rows), 'row')} anew")
        topics, encoded = old_topics.refit_encode(old_encoded, num_topics=num_topics)
        content = FolderContent(topics, rows, encoded)
        labels = KeptLabels.from_record(folder.record)
        if labels.can_teach:
            learn_labels(content, labels)

        changes = FolderRecord(notes=_new_notes(folder.record["notes"], len(rows), num_topics))
        if word_vectors:  # they have moved
            changes["word_vectors"] = name_of(word_vectors) or ""
        outputs.write_undoably(
            folder, content, command="refit", names=WRITTEN_BY_FIT, changes=changes
        )
    say("What became of the topics follows. gensim-ot undo takes it back.")
    show(Table({column: row[column] for column in _SHOWN_COLUMNS} for row in topics.refit_table))


def _new_notes(notes: list[str], row_count: int, num_topics: int | str | None) -> list[str]:
    """Drop the report's notes on the old topics, and add one on the new."""
    still_true = [note for note in notes if note != outputs.EDITED_NOTE and _NOTE_START not in note]
    refit_note = f"{_NOTE_START} {counted(row_count, 'row')}"
    if num_topics is not None:
        refit_note += f", with --topics {num_topics}"
    return [*still_true, f"{refit_note}."]
