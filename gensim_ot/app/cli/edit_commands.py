"""The commands that edit a folder's topics: rename, name, merge, split and drop; and undo."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gensim_ot.app.cli import outputs
from gensim_ot.app.cli.console import say, show
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_content import (
    FolderContent,
    given_names,
    open_content,
    open_model_only,
)
from gensim_ot.app.cli.folder_files import MODEL, OUTPUTS, ROWS, WRITTEN_BY_EDIT, backup_name
from gensim_ot.app.cli.folder_record import FolderRecord
from gensim_ot.app.cli.folder_rows import load_rows
from gensim_ot.app.cli.folder_stability import as_saved, stability_after_edit
from gensim_ot.app.cli.row_identity import with_ids
from gensim_ot.core.messages import counted
from gensim_ot.models.for_texts import suggest_names
from gensim_ot.text.describing import describe, newly_named
from gensim_ot.text.language_model import NamingPrompts
from gensim_ot.text.text_model import TextModel


def rename(path: Path, names: dict[int, str | None]) -> None:
    """Give topics the user's names. None takes a topic's name away."""
    with _editing(path) as (folder, content):
        content.topics.rename_topics(names)
        command = _command_line("rename", names)
        outputs.write_undoably(folder, content, command=command, names=WRITTEN_BY_EDIT)


def name(path: Path, llm: str, quotations: int, is_dry_run: bool) -> None:
    """Have a language model name and describe the topics, or print what it would be sent."""
    with Folder.locked(path) as folder:
        content = open_content(folder)
        model = content.topics.model
        questions = NamingPrompts(model, content.encoded, quotations)
        if is_dry_run:
            show("\n\n---\n\n".join(questions.prompt(topic) for topic in questions.topics))
            return
        folder.check_writable(WRITTEN_BY_EDIT)

        answers = questions.ask(llm)
        suggest_names(model, {topic: answer.name for topic, answer in answers.items()})
        descriptions = {
            answer.name: answer.description for answer in answers.values() if answer.description
        }
        outputs.write_undoably(
            folder,
            content,
            command=f"name --llm {llm}",
            names=WRITTEN_BY_EDIT,
            changes=FolderRecord(descriptions=folder.record["descriptions"] | descriptions),
            note=f"A language model, {llm}, wrote names and descriptions.",
        )


def merge(path: Path, topics: list[int]) -> None:
    """Join some topics into one."""
    with _editing(path) as (folder, before):
        after = before.topics.merge_topics([topics])
        unnamed = newly_named(after.model, before.topics.names)
        to_name = [topic for topic in unnamed if len(after.origins[topic]) > 1]
        if to_name:  # from its texts' phrases, as after a fit
            describe(after.model, before.encoded, None, to_name)
        _write_edit(folder, before, after, _command_line("merge", topics))


def split(path: Path, topic: int, into: int) -> None:
    """Divide a topic into several."""
    with _editing(path) as (folder, before):
        after = before.topics.split_topic(topic, before.encoded, into)
        _write_edit(folder, before, after, _command_line("split", [topic]))


def drop(path: Path, topics: list[int]) -> None:
    """Remove some topics."""
    with _editing(path) as (folder, before):
        after = before.topics.drop_topics(topics)
        _write_edit(folder, before, after, _command_line("drop", topics))


def undo(path: Path) -> None:
    """Go back to the files before the latest edit, update or refit."""
    with Folder.locked(path) as folder:
        folder.check_gensim_model()
        steps = folder.record["edits"]
        if not steps:
            raise ValueError(f"{folder.path} has no edit to undo.")
        latest = steps[-1]
        record = folder.record | latest["before"] | {"edits": steps[:-1]}

        present_rows = folder.file(ROWS)
        backups = {name: folder.file(backup_name(len(steps), name)) for name in latest["files"]}
        topics = open_model_only(backups[MODEL])
        rows, encoded = load_rows(backups.get(ROWS, present_rows))
        content = FolderContent(topics, with_ids(rows, record["asked"]["id"]), encoded)
        used_up = [backup.name for backup in backups.values()]
        outputs.write_folder(folder, content, record, OUTPUTS, copies=backups, removed=used_up)
    say(f"Undone: {latest['command']}")


@contextmanager
def _editing(path: Path) -> Iterator[tuple[Folder, FolderContent]]:
    """Lock a folder and open it, if an edit of it could be written."""
    with Folder.locked(path) as folder:
        content = open_content(folder)
        folder.check_writable(WRITTEN_BY_EDIT)
        yield folder, content


def _command_line(verb: str, topics: Iterable[int]) -> str:
    return " ".join([verb, *map(str, topics)])


def _write_edit(folder: Folder, before: FolderContent, after: TextModel, command: str) -> None:
    """Write a folder with other topics, and say what became of their numbers and names."""
    content = before._replace(topics=after)
    stability = stability_after_edit(before, content, folder.record)
    outputs.write_undoably(
        folder,
        content,
        command=command,
        names=WRITTEN_BY_EDIT,
        changes=FolderRecord(stability=as_saved(stability)),
        note=outputs.EDITED_NOTE,
    )
    old_count = len(before.topics.names)
    new_count = len(after.names)
    say(f"{old_count} topics became {new_count}.")
    _announce_merges(before, after)

    renumbered = [min(olds) for topic, olds in enumerate(after.origins) if topic not in olds]
    if renumbered and new_count < old_count:
        say(f"Those that were numbered {renumbered[0]} and up have new numbers.")
    lost_names = sorted(given_names(before.topics) - given_names(after))
    if lost_names:
        listed = ", ".join(map(repr, lost_names))
        say(f"No topic is named {listed} now. gensim-ot undo takes this back.")


def _announce_merges(before: FolderContent, after: TextModel) -> None:
    """Say how many texts a merged topic has won. Its share is a sum, so it beats more others."""
    merges = {topic: parts for topic, parts in enumerate(after.origins) if len(parts) > 1}
    if not merges:
        return
    # The new topics come first, since the corpus still remembers their answers.
    topics_after = after.assign(before.encoded, 0)
    topics_before = before.topics.assign(before.encoded, 0)
    for topic, parts in merges.items():
        was_in_parts = np.isin(topics_before, parts)
        is_in_topic = topics_after == topic
        won = np.count_nonzero(is_in_topic & ~was_in_parts)
        lost = np.count_nonzero(was_in_parts & ~is_in_topic)
        message = (
            f"Topic {topic} has {counted(int(is_in_topic.sum()), 'text')}: the "
            f"{was_in_parts.sum():,} of its parts, and {won:,} that it won from other topics"
        )
        if lost:
            message += f", less {lost:,} that went to others"
        say(f"{message}.")
