"""``gensim-ot fit``: finds the topics of a file, and writes a new folder."""

from pathlib import Path

import gensim_ot
from gensim_ot.app.cli import outputs
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_content import FolderContent, given_names, open_model_only
from gensim_ot.app.cli.folder_files import ALL_FILES, MODEL, ROWS, WRITTEN_BY_FIT
from gensim_ot.app.cli.folder_record import FolderRecord, RowChoices
from gensim_ot.app.cli.folder_rows import load_rows
from gensim_ot.app.cli.input_file import read_input, refuse_input_as_output, source_name
from gensim_ot.app.cli.kept_labels import KeptLabels, labels_in_column, learn_labels
from gensim_ot.app.cli.row_choices import check_conditions, compared_columns, meets_conditions
from gensim_ot.app.cli.row_identity import with_checked_ids
from gensim_ot.app.files.codebook import read_codebook
from gensim_ot.app.files.picking import ParsedFile, count_omissions, describe_skipped
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.app.files.reader import STANDARD_INPUT
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted
from gensim_ot.models.for_texts import known_seed_words
from gensim_ot.models.pretrained.encoder import Encoder
from gensim_ot.text.languages import language_name
from gensim_ot.text.text_model import TextModel, saved_non_answers, sources_of

_PLAIN_TITLE = "Topics"  # of a report whose file has no name to use


def fit(
    topics: TextModel,
    source: str,
    options: ReadOptions,
    *,
    out: Path,
    asked: RowChoices,
    codebook_path: Path | None,
    title: str | None,
) -> None:
    """Fit `topics` to a file's texts, and write the folder `out`.

    Whatever can be refused is refused before the fit, which may take long.
    """
    folder = Folder(out)
    refuse_input_as_output(source, [folder.path / name for name in ALL_FILES])
    folder.check_writable(WRITTEN_BY_FIT)
    _refuse_edited_folder(folder)

    parsed = read_input(source, options)
    rows = _chosen_rows(parsed, asked)
    compared_columns(rows, asked, first_group=parsed.columns["group"])  # for its refusals
    given_labels = labels_in_column(rows, asked["labels"]) if asked["labels"] else {}
    codebook = read_codebook(codebook_path.expanduser()) if codebook_path else None
    labels = KeptLabels().including(given_labels, codebook)

    if topics.encoder:
        topics.set_params(encoder=_open_encoder(topics.encoder, folder))
    encoded = topics.fit_encode(rows.texts)
    content = FolderContent(topics, rows, encoded)
    if asked["labels"] or codebook:
        learn_labels(content, labels)

    pretrained = sources_of(topics)
    record = FolderRecord(
        title=title or _title_for(source),
        notes=[
            *_notes_on_source(source, parsed),
            *_notes_on_choices(asked, kept=len(rows), total=len(parsed.rows)),
            *_notes_on_method(topics),
        ],
        encoder=pretrained["encoder"] or {},
        word_vectors=pretrained["word_vectors"] or "",
        columns=parsed.columns | {"text": rows.text_name},
        edits=[],
        unit=topics.unit_,
        non_answers=saved_non_answers(topics),
        descriptions={},
        coding=labels.saved(),
        drawn=[],
        asked=asked,
    )
    outputs.write_folder(folder, content, record, WRITTEN_BY_FIT, removed=folder.backups())


def _refuse_edited_folder(folder: Folder) -> None:
    """Refuse to fit again where that would lose the user's names, edits or updates."""
    if not folder.record or not folder.is_ours(MODEL):
        return
    # A folder of release 0.2 lists no edits, so only its notes and names tell of them.
    is_edited = folder.record["edits"] or outputs.EDITED_NOTE in folder.record["notes"]
    if is_edited or given_names(open_model_only(folder.file(MODEL))):
        raise ValueError(
            f"The topics in {folder.path} were named or edited by hand, labelled or updated, "
            "and a new fit would lose that. Run gensim-ot refit, which keeps names and labels. Or "
            "give another --out, or move or delete the folder first."
        )


def _chosen_rows(parsed: ParsedFile, asked: RowChoices) -> Rows:
    """Return the rows that meet every condition, known by any ids."""
    conditions = asked["where"]
    check_conditions(parsed.rows, conditions)
    is_kept = meets_conditions(parsed.rows, conditions, date_column=parsed.columns["date"])
    if not any(is_kept):
        raise ValueError(
            f"None of the {counted(len(is_kept), 'row')} has {' and '.join(conditions)}."
        )
    return with_checked_ids(parsed.rows.select(is_kept), asked["id"])


def _open_encoder(name: str, folder: Folder) -> Encoder:
    """Open an encoder, and spare it the texts that an earlier fit in the folder has encoded."""
    encoder = Encoder(name)
    if folder.record.get("encoder") and folder.is_ours(ROWS):
        _, earlier = load_rows(folder.file(ROWS))
        if earlier.embeddings is not None:
            encoder.remember(folder.record["encoder"], earlier.passages, earlier.embeddings)
    return encoder


def _title_for(source: str) -> str:
    """Return "Spring tickets" for spring_tickets.csv."""
    if source == STANDARD_INPUT:
        return _PLAIN_TITLE
    stem = Path(source_name(source).removesuffix(".gz")).stem
    title = stem.replace("_", " ").strip() or _PLAIN_TITLE
    return title[0].upper() + title[1:]


def _notes_on_source(source: str, parsed: ParsedFile) -> list[str]:
    origin = f"Source: {source_name(source)}"
    if len(parsed.rows.header) > 1:
        columns = [f"{role}s from “{name}”" for role, name in parsed.columns.items() if name]
        origin += f", with {', '.join(columns)}"
    notes = [f"{origin}."]
    if parsed.skipped:
        notes.append(f"Skipped in reading: {describe_skipped(count_omissions(parsed))}.")
    return notes


def _notes_on_choices(asked: RowChoices, kept: int, total: int) -> list[str]:
    notes = []
    further_groups = [f"“{name}”" for name in asked["groups"] if name]
    if further_groups:
        notes.append(f"Also compared by {', '.join(further_groups)}.")
    if asked["score"]:
        notes.append(f"Scores are from “{asked['score']}”.")
    if asked["where"]:
        conditions = " and ".join(asked["where"])
        notes.append(f"Only where {conditions}: {kept:,} of {counted(total, 'row')}.")
    return notes


def _notes_on_method(topics: TextModel) -> list[str]:
    language = language_name(topics.preprocessor.nlp.lang or "")
    ignored = "Stop words" if topics.word_vectors else "Stop words and very rare words"
    notes = [f"Language: {language}. {ignored} were ignored."]
    if topics.stop_words:
        notes.append(f"Also ignored: {', '.join(topics.stop_words)}.")
    if topics.non_answers:
        replies = ", ".join(f"“{reply}”" for reply in topics.non_answers)
        notes.append(f"Also taken as non-answers: {replies}.")
    seed_words = _used_seed_words(topics)
    if seed_words:
        notes.append(f"Topics were built around these words: {'; '.join(seed_words)}.")
    if topics.encoder:
        notes.append(f"Texts were grouped by meaning, with {Path(topics.encoder.given).name}.")
    if topics.word_vectors:
        notes.append(f"Words were compared by meaning, with {Path(topics.word_vectors).name}.")
    how = "found from the texts" if isinstance(topics.num_topics, str) else "set by hand"
    notes.append(
        f"The number of topics was {how}. "
        f"Release {gensim_ot.__version__}, with random seed {topics.random_state}."
    )
    return notes


def _used_seed_words(topics: TextModel) -> list[str]:
    """List each seeded topic's words, as far as the dictionary has them."""
    dictionary = topics.model.id2word.token2id
    listed = [
        ", ".join(str(word) for word in words if word in dictionary)
        for words in known_seed_words(topics.model)
    ]
    return [words for words in listed if words]
