"""Opens what a folder keeps: its topics as a `TextModel`, and its rows."""

from pathlib import Path
from typing import NamedTuple

import gensim_ot
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_files import MODEL, PREPROCESSOR, ROWS
from gensim_ot.app.cli.folder_rows import load_rows
from gensim_ot.app.cli.row_identity import with_ids
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.text.encoded import Encoded
from gensim_ot.text.preprocessor import Preprocessor
from gensim_ot.text.text_model import TextModel, with_saved_non_answers, with_saved_vectors


class FolderContent(NamedTuple):
    """What all of a folder's tables and its report are made from."""

    topics: TextModel
    rows: Rows
    encoded: Encoded  # the rows' texts, as the topics read them


def open_content(folder: Folder) -> FolderContent:
    """Return a folder's topics and rows, for a command that reads no new text."""
    topics = open_model_only(folder.file(MODEL))
    rows, encoded = open_rows(folder)
    return FolderContent(topics, rows, encoded)


def open_rows(folder: Folder) -> tuple[Rows, Encoded]:
    """Return a folder's rows, known by the column that its record names, and their texts."""
    rows, encoded = load_rows(folder.file(ROWS))
    return with_ids(rows, folder.record["asked"]["id"]), encoded


def open_model_only(path: Path) -> TextModel:
    """Return topics that can read only texts that are encoded already.

    This opens no spaCy pipeline, which takes time and may not be one to trust.
    """
    return TextModel.of(gensim_ot.load(path), None)


def open_for_new_texts(
    folder: Folder, encoder: str | None = None, word_vectors: str | None = None
) -> TextModel:
    """Return a folder's topics, with all that reading a text takes.

    `encoder` and `word_vectors` are the user's flags, which say where those of the fit are.
    """
    model_path = folder.file(MODEL)
    preprocessor_path = folder.file(PREPROCESSOR)
    record = folder.record
    if encoder and not record["encoder"]:
        raise ValueError("These topics were found without an encoder. Leave --encoder out.")
    if word_vectors and not record["word_vectors"]:
        raise ValueError("These topics were found without word vectors. Leave --word-vectors out.")

    model = gensim_ot.load(model_path)
    preprocessor = Preprocessor.load(preprocessor_path, trusted=False)
    topics = TextModel.of(model, preprocessor, record["encoder"], record["unit"])
    topics.set_params(encoder=encoder)
    with_saved_vectors(topics, record["word_vectors"] or None)
    with_saved_non_answers(topics, record.get("non_answers"))
    if word_vectors:
        topics.model.word_vectors = word_vectors  # which refuses other vectors than the fit's
        topics.set_params(word_vectors=word_vectors)
    return topics


def given_names(topics: TextModel) -> set[str]:
    """Return the names that the user has given to topics."""
    return set(topics.model.snapshot().learned.names.given.values())


def has_classifier(topics: TextModel) -> bool:
    """Say whether the topics have learned the user's labels or codebook."""
    return bool(topics.model.snapshot().learned.classifier)
