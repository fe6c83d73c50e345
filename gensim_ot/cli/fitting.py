"""``gensim-ot fit``."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import gensim_ot
from gensim_ot.cli.console import counted, say
from gensim_ot.cli.folder import (
    FITTED,
    PREPROCESSOR,
    RECORD,
    ROWS,
    Folder,
    earlier_model,
    refuse_input,
)

_MODELS = {"otlda": "OTLdaModel", "stc": "StcModel", "entropic": "EntropicLdaModel"}
_FEW_TEXTS = 50
_SKIPPED = {"blank_rows": "blank row", "title_rows": "title row", "other_files": "other file"}


class Choices(NamedTuple):
    """The flags that steer a fit."""

    topics: int | str
    language: str | None
    stop_words: list[str]
    seed_words: list[str]
    encoder: str | None
    model: str
    seed: int
    title: str | None


def fit(source: str, reading: dict[str, Any], choices: Choices, out: Path) -> None:
    """Go from a file to a folder of outputs. What can be refused at once is refused first."""
    folder = Folder(out)
    refuse_input(source, [folder.path / name for name in (*FITTED, RECORD)])
    folder.check_free(FITTED)
    if folder.record:
        from gensim_ot.cli.editing import refuse_edited

        refuse_edited(folder)
    table = gensim_ot.read_texts(source, **reading)
    say(f"Read {counted(len(table.texts), 'row')}, with texts in {table.columns['text']!r}")

    from gensim_ot.cli import languages, outputs
    from gensim_ot.cli.encoding import Encoder
    from gensim_ot.cli.rows import Rows

    if choices.language is None:
        language = languages.guess_language(table.texts)
    else:
        language = languages.read_language(choices.language)
    preprocessor = _preprocessor(languages.pipeline_for(language), choices)
    say(f"Counting words (language: {languages.language_name(language)})")
    _, dictionary, corpus = preprocessor.fit_transform(table.texts)
    _check_size(sum(map(bool, table.texts if choices.encoder else corpus)), choices.topics)

    encoder = Encoder(choices.encoder) if choices.encoder else None
    rows = Rows.of(table, corpus, len(dictionary), encoder.encode(table.texts) if encoder else None)
    for role, values in (("date", rows.dates), ("group", rows.groups)):
        if table.columns[role] and values is None:
            warnings.warn(f"The column {table.columns[role]!r} has no {role}s.", stacklevel=1)
    say("Finding topics")
    model = getattr(gensim_ot, _MODELS[choices.model])(
        rows.corpus,
        num_topics=choices.topics,
        id2word=dictionary,
        random_state=choices.seed,
        seed_topics=[_as_counted(words, preprocessor) for words in choices.seed_words] or None,
        embeddings=rows.embeddings,
    )

    name = "standard input" if source == "-" else Path(source).expanduser().resolve().name
    record = {
        "title": choices.title or ("Topics" if source == "-" else _title(name)),
        "notes": _notes(name, table, languages.language_name(preprocessor.nlp.lang), choices),
        "encoder": encoder.record() if encoder else {},
        "text": rows.text_name,
        "edits": [],
    }
    earlier = tuple(map(earlier_model, range(1, len(folder.record.get("edits", ())) + 1)))
    with folder.replacing(FITTED, record, earlier) as drafts:
        rows.save(drafts / ROWS)
        preprocessor.save(drafts / PREPROCESSOR)
        topics = outputs.write_outputs(drafts, outputs.Run(model, rows), record)
    outputs.announce(topics, folder.path)


def _preprocessor(pipeline: str, choices: Choices) -> Any:
    stop_words = [word for words in choices.stop_words for word in _listed(words)]
    try:
        return gensim_ot.Preprocessor(pipeline, extra_stop_words=stop_words)
    except ImportError as error:  # spaCy's Japanese, Korean and Thai need a segmenter
        raise ImportError(f"{error} Or give --language mixed, which needs no package.") from error


def _check_size(texts: int, topics: int | str) -> None:
    if isinstance(topics, int) and topics > texts:
        raise ValueError(
            f"{counted(texts, 'usable text')} cannot have {topics} topics. Lower --topics."
        )
    if texts < _FEW_TEXTS:
        few = f"With {counted(texts, 'usable text')}, the topics are largely down to chance."
        warnings.warn(few, stacklevel=1)


def _listed(words: str) -> list[str]:
    return [word.strip() for word in words.split(",") if word.strip()]


def _as_counted(words: str, preprocessor: Any) -> list[str]:
    """Spell seed words as the dictionary does. The model warns of those that it lacks."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = preprocessor.transform(given := _listed(words)).texts
    return [word for typed, own in zip(given, found, strict=True) for word in own or [typed]]


def _title(name: str) -> str:
    words = Path(name.removesuffix(".gz")).stem.replace("_", " ").strip() or "Topics"
    return words[0].upper() + words[1:]


def _notes(name: str, table: Any, language: str, choices: Choices) -> list[str]:
    columns = ", ".join(f"{role}s from “{title}”" for role, title in table.columns.items() if title)
    notes = [f"Source: {name}" + (f", with {columns}." if table.table.shape[1] > 1 else ".")]
    if skipped := [counted(n, noun) for key, noun in _SKIPPED.items() if (n := table.counts[key])]:
        notes.append(f"Skipped in reading: {', '.join(skipped)}.")
    notes.append(f"Language: {language}. Very common and very rare words were ignored.")
    if choices.stop_words:
        notes.append(f"Also ignored: {', '.join(_listed(','.join(choices.stop_words)))}.")
    if choices.seed_words:
        notes.append(f"Topics were built around these words: {'; '.join(choices.seed_words)}.")
    if choices.encoder:
        notes.append(f"Texts were grouped by meaning, with {Path(choices.encoder).name}.")
    how = "found from the texts" if choices.topics == "auto" else "set by hand"
    release = f"Release {gensim_ot.__version__}, with random seed {choices.seed}."
    return [*notes, f"The number of topics was {how}. {release}"]
