"""``gensim-ot rename``, ``merge``, ``split``, ``drop``, ``name`` and ``undo``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ot.app.cli import identity, outputs
from gensim_ot.app.cli.console import say, show
from gensim_ot.app.cli.folder import EDITED, MODEL, ROWS, Folder, before_edit
from gensim_ot.app.cli.rows import Rows
from gensim_ot.core.messages import counted
from gensim_ot.models.for_texts import suggest_names
from gensim_ot.text.describing import describe, newly_named
from gensim_ot.text.language_model import Questions


def edit(path: Path, command: str, change: Callable[[Any, Any], Any]) -> None:
    """Change the topics, given the texts, and say what became of the numbers and names."""
    with Folder.locked(path) as folder:
        before = outputs.without_preprocessor(folder.file(MODEL))
        rows = outputs.rows_of(folder)
        folder.check_free(EDITED)
        after = change(before, rows.encoded)  # a renaming is in place
        if after and (
            merged := [k for k in newly_named(after.model, before.names) if after.origins[k][1:]]
        ):
            describe(after.model, rows.encoded, None, merged)
        outputs.edit(folder, after or before, rows, command, after and outputs.EDITED_NOTE, EDITED)
    if after is None:
        return
    say(f"{len(before.names)} topics became {len(after.names)}.")
    _announce_merges(before, after, rows)
    moved = [min(olds) for new, olds in enumerate(after.origins) if new not in olds]
    if moved and len(after.names) < len(before.names):
        say(f"Those that were numbered {moved[0]} and up have new numbers.")
    if gone := sorted(outputs.given_names(before.model) - outputs.given_names(after.model)):
        say(f"No topic is named {', '.join(map(repr, gone))} now. gensim-ot undo takes this back.")


def _announce_merges(before: Any, after: Any, rows: Rows) -> None:
    """Say how many texts a merged topic has won: its share, now a sum, beats more others."""
    merges = {topic: parts for topic, parts in enumerate(after.origins) if len(parts) > 1}
    if not merges:
        return
    topics_after = after.assign(rows.encoded, 0)  # first, since the rows still hold its answers
    topics_before = before.assign(rows.encoded, 0)
    for topic, parts in merges.items():
        was_in_parts = np.isin(topics_before, parts)
        is_in_topic = topics_after == topic
        size = counted(int(is_in_topic.sum()), "text")
        won = np.count_nonzero(is_in_topic & ~was_in_parts)
        lost = np.count_nonzero(was_in_parts & ~is_in_topic)
        say(
            f"Topic {topic} has {size}: the {was_in_parts.sum():,} of its parts, and {won:,} that "
            "it won from other topics" + (f", less {lost:,} that went to others." if lost else ".")
        )


def name(path: Path, llm: str, quotations: int, is_dry_run: bool) -> None:
    """Have a language model name and describe the topics, or print what it would be sent."""
    with Folder.locked(path) as folder:
        topics = outputs.without_preprocessor(folder.file(MODEL))
        rows = outputs.rows_of(folder)
        questions = Questions(topics.model, rows.encoded, quotations)
        if is_dry_run:
            show("\n\n---\n\n".join(map(questions.prompt, questions.topics)))
            return
        folder.check_free(EDITED)
        found = questions.ask(llm)
        suggest_names(topics.model, {topic: wording.name for topic, wording in found.items()})
        note = f"A language model, {llm}, wrote names and descriptions."
        written = {name: description for name, description in found.values() if description}
        written = folder.record["descriptions"] | written
        outputs.edit(folder, topics, rows, f"name --llm {llm}", note, EDITED, descriptions=written)


def undo(path: Path) -> None:
    """Go back to the files before the latest edit, update or refit."""
    with Folder.locked(path) as folder:
        folder.file(MODEL)
        if not (edits := folder.record["edits"]):
            raise ValueError(f"{folder.path} has no edit to undo.")
        kept = {name: before_edit(len(edits), name) for name in edits[-1]["files"]}
        files = {ROWS: folder.file(ROWS)} | {name: folder.file(old) for name, old in kept.items()}
        record = folder.record | edits[-1]["before"] | {"edits": edits[:-1]}
        topics = outputs.without_preprocessor(files[MODEL])
        rows = identity.with_ids(Rows.load(files[ROWS]), record["asked"]["id"])
        copies = {name: files[name] for name in kept}
        outputs.rewrite(folder, topics, rows, record, EDITED[1:], copies, tuple(kept.values()))
    say(f"Undone: {edits[-1]['command']}")
