"""``gensim-ot rename``, ``merge``, ``split``, ``drop`` and ``undo``."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gensim_ot
from gensim_ot.cli.console import say
from gensim_ot.cli.folder import EDITED, MODEL, ROWS, Folder, earlier_model
from gensim_ot.cli.outputs import Run, announce, write_outputs
from gensim_ot.cli.rows import Rows

_NOTE = "Afterwards, topics were merged, split or dropped by hand."


def rename(path: Path, names: dict[int, str | None]) -> None:
    """Name some topics."""
    with _opened(path) as (folder, run):
        run.model.rename_topics(names)
        _rewrite(folder, run, f"rename {' '.join(map(str, names))}", folder.record["notes"])


def renumber(path: Path, command: str, edit: Callable[[Run], Any]) -> None:
    """Make an edit that returns a new model, and say what became of the numbers and names."""
    with _opened(path) as (folder, run):
        model = edit(run)
        notes = [*(note for note in folder.record["notes"] if note != _NOTE), _NOTE]
        _rewrite(folder, run._replace(model=model), command, notes)
    say(f"{run.model.num_topics} topics became {model.num_topics}.")
    if model.num_topics < run.model.num_topics:
        moved = (min(olds) for new, olds in enumerate(model.origins) if new not in olds)
        if (first := next(moved, None)) is not None:
            say(f"Those that were numbered {first} and up have new numbers.")
    if gone := sorted(_given_names(run.model) - _given_names(model)):
        say(f"No topic is named {', '.join(map(repr, gone))} now. gensim-ot undo takes this back.")


def undo(path: Path) -> None:
    """Go back to the model before the latest edit."""
    with Folder.locked(path) as folder:
        folder.file(MODEL)
        if not (edits := folder.record["edits"]):
            raise ValueError(f"{folder.path} has no edit to undo.")
        earlier = earlier_model(len(edits))
        run = Run(gensim_ot.load(folder.file(earlier)), Rows.load(folder.file(ROWS)))
        record = folder.record | {"edits": edits[:-1], "notes": edits[-1]["notes"]}
        with folder.replacing(EDITED, record, removed=(earlier,)) as drafts:
            topics = write_outputs(drafts, run, record)
    announce(topics, folder.path)
    say(f"Undone: {edits[-1]['command']}")


def refuse_edited(folder: Folder) -> None:
    """Refuse to fit again where that would lose the user's names, merges, splits or drops."""
    if not folder.record or not folder.is_ours(MODEL):
        return
    is_edited = folder.record["edits"] or _NOTE in folder.record["notes"]
    if is_edited or _given_names(gensim_ot.load(folder.file(MODEL))):
        raise ValueError(
            f"The topics in {folder.path} were named or edited by hand, and a new fit would lose "
            "that. Give another --out, or move or delete the folder first."
        )


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[tuple[Folder, Run]]:
    with Folder.locked(path) as folder:
        run = Run(gensim_ot.load(folder.file(MODEL)), Rows.load(folder.file(ROWS)))
        folder.check_free(EDITED)
        yield folder, run


def _rewrite(folder: Folder, run: Run, command: str, notes: list[str]) -> None:
    edits = [*folder.record["edits"], {"command": command, "notes": folder.record["notes"]}]
    record, earlier = folder.record | {"notes": notes, "edits": edits}, earlier_model(len(edits))
    with folder.replacing((earlier, *EDITED), record) as drafts:
        shutil.copy(folder.file(MODEL), drafts / earlier)
        topics = write_outputs(drafts, run, record)
    announce(topics, folder.path)


def _given_names(model: Any) -> set[str]:
    return set(filter(None, model._fitted.lineage.names))
