"""``gensim-ot rename``, ``merge``, ``split``, ``drop`` and ``undo``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gensim_ot
from gensim_ot.cli import outputs
from gensim_ot.cli.console import say
from gensim_ot.cli.folder import EDITED, MODEL, ROWS, Folder, before_edit
from gensim_ot.cli.rows import Rows


def edit(path: Path, command: str, change: Callable[[Any, Any], Any]) -> None:
    """Change the topics, given the texts, and say what became of the numbers and names."""
    with Folder.locked(path) as folder:
        before, rows = _without_preprocessor(folder.file(MODEL)), Rows.load(folder.file(ROWS))
        folder.check_free(EDITED)
        after = change(before, rows.encoded)  # a renaming is in place
        outputs.edit(folder, after or before, rows, command, after and outputs.EDITED_NOTE, EDITED)
    if after is None:
        return
    say(f"{len(before.names)} topics became {len(after.names)}.")
    moved = [min(olds) for new, olds in enumerate(after.origins) if new not in olds]
    if moved and len(after.names) < len(before.names):
        say(f"Those that were numbered {moved[0]} and up have new numbers.")
    if gone := sorted(outputs.given_names(before.model) - outputs.given_names(after.model)):
        say(f"No topic is named {', '.join(map(repr, gone))} now. gensim-ot undo takes this back.")


def undo(path: Path) -> None:
    """Go back to the files before the latest edit or update."""
    with Folder.locked(path) as folder:
        folder.file(MODEL)
        if not (edits := folder.record["edits"]):
            raise ValueError(f"{folder.path} has no edit to undo.")
        kept = {name: before_edit(len(edits), name) for name in edits[-1]["files"]}
        files = {ROWS: folder.file(ROWS)} | {name: folder.file(old) for name, old in kept.items()}
        record = folder.record | {"edits": edits[:-1], "notes": edits[-1]["notes"]}
        topics, rows = _without_preprocessor(files[MODEL]), Rows.load(files[ROWS])
        copies = {name: files[name] for name in kept}
        outputs.rewrite(folder, topics, rows, record, EDITED[1:], copies, tuple(kept.values()))
    say(f"Undone: {edits[-1]['command']}")


def _without_preprocessor(model: Path) -> Any:
    """Open no pipeline: the folder has its rows' words, and it may not be one to trust."""
    return gensim_ot.TextModel.of(gensim_ot.load(model), None)
