"""Finds the spaCy pipeline that a user means, and the components that words depend on."""

from __future__ import annotations

import difflib
import os
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gensim_ot.core.messages import warn
from gensim_ot.text.preprocessing.options import Options
from gensim_ot.text.preprocessing.tokenizer import has_segmenter

if TYPE_CHECKING:
    from spacy.language import Language

MIXED = "xx"
# The names and codes that Unicode's tables lack, or give to a language that spaCy calls otherwise.
_ALIASES = {
    **dict.fromkeys(("mixed", "multilingual", "mul"), MIXED),
    **{"bengali": "bn", "farsi": "fa", "mandarin": "zh", "slovene": "sl", "castilian": "es"},
    **{"sinhalese": "si", "luganda": "lg", "kirghiz": "ky", "setswana": "tn", "azeri": "az"},
    **{"bahasa indonesia": "id", "norsk": "nb", "no": "nb", "fil": "tl", "ku": "kmr"},
}
# Such as es-419, zh-Hant-TW and en_US.UTF-8, but not a misspelled en_core_sm.
_TAG = re.compile(r"([a-z]{2,3})(?:[-_](?!core)[a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?(?:\.utf-?8)?")
_ENGLISH = [f"en_core_web_{size}" for size in ("sm", "md", "lg", "trf")]
_OFFICIAL_NAME = re.compile(r"([a-z]{2,3})_(core|dep|ent|sent)_(web|news|wiki|ud)_(sm|md|lg|trf)")

# spaCy's own components, by factory.
_ENCODERS = {"tok2vec", "transformer", "curated_transformer"}
_MODELS = {"tagger", "morphologizer"}
_TAGGERS = {*_MODELS, "attribute_ruler"}
_LEMMATIZERS = {"lemmatizer", "trainable_lemmatizer"}
_STRUCTURE = {
    *("parser", "beam_parser", "senter", "sentencizer"),
    *("ner", "beam_ner", "entity_ruler", "future_entity_ruler", "entity_linker"),
    *("span_ruler", "span_finder", "spancat", "spancat_singlelabel"),
    *("textcat", "textcat_multilabel"),
}


def find_pipeline(source: Any) -> Language:
    """Return the pipeline for a Language, a package's name, a path, a language or None."""
    import spacy

    if isinstance(source, spacy.language.Language):
        return source
    if source is None:
        source = next(filter(spacy.util.is_package, _ENGLISH), _ENGLISH[0])
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(
            "nlp must be a spaCy pipeline, its name or path, or a language code; got "
            f"{type(source).__name__}. Texts go to Preprocessor().fit_transform(texts)."
        )
    folder = Path(source).expanduser()
    if isinstance(source, str) and _is_installed_pipeline(source):
        return spacy.load(source)
    if os.path.isfile(folder / "config.cfg"):  # unlike Path's, it takes names of any length
        return spacy.load(folder)
    name = source.removeprefix("blank:") if isinstance(source, str) else ""
    official = _OFFICIAL_NAME.fullmatch(name)
    if code := find_language(official[1] if official else name):
        if official:
            warn(
                f"The spaCy pipeline {source} is not installed, so a blank one stands in. "
                "Without lemmas and parts of speech, each form of a word counts apart and more "
                f"filler gets through. Get it with `python -m spacy download {source}`, "
                f"or pass nlp={code!r} to choose the blank pipeline."
            )
        return spacy.blank(code)
    raise ValueError(
        f"{os.fspath(source)!r} is no installed spaCy pipeline, no folder with a config.cfg, "
        f"and no language that spaCy has. {suggest_language(name)}Check its spelling against a "
        "name like 'en_core_web_sm', 'de' or 'German', or pass 'xx' for any language."
    )


def find_language(name: str) -> str | None:
    """Return spaCy's code for a language's code, tag, English name or own name."""
    import spacy

    spelling = _plain(name)
    if name in spacy.util.registry.languages:  # a user's own, too
        return name
    if code := (tag := _TAG.fullmatch(spelling)) and _spacy_code(tag[1]):
        return code
    names = _language_names()
    return names.get(spelling) or names.get(spelling.partition("(")[0].strip())


def suggest_language(name: str) -> str:
    """Return a sentence with the language that a name may be a slip for, or nothing."""
    guesses = difflib.get_close_matches(_plain(name), list(_language_names()), 1, 0.75)
    return f"Did you mean {guesses[0]}? " if guesses else ""


@cache
def language_folders() -> dict[str, Path]:
    """Return the folder of each language that spaCy has, by its code."""
    import spacy.lang

    files = sorted(Path(spacy.lang.__path__[0]).glob("*/__init__.py"))
    return {file.parent.name: file.parent for file in files}


def needed_components(nlp: Language, options: Options) -> tuple[str, ...]:
    """Name the active components that can change which words the options find."""
    wanted = _TAGGERS if options.lemmas or options.parts_of_speech else set()
    wanted = wanted | _LEMMATIZERS if options.lemmas else wanted
    needed: list[str] = []
    feeds_unknown = False  # a component that we do not know may read anything before it
    for name in reversed(nlp.pipe_names):
        factory = nlp.get_pipe_meta(name).factory
        if factory == "gensim_ot":
            continue
        feeds_unknown |= factory not in _ENCODERS | _TAGGERS | _LEMMATIZERS | _STRUCTURE
        if feeds_unknown or factory in wanted or (needed and factory in _ENCODERS):
            needed.append(name)
    return tuple(reversed(needed))


def has_tagger(nlp: Language) -> bool:
    """Tell whether one of spaCy's components for parts of speech is active."""
    return any(nlp.get_pipe_meta(name).factory in _TAGGERS for name in nlp.pipe_names)


def needs_context(nlp: Language, components: Sequence[str]) -> bool:
    """Tell whether a word's tags in a sample would say too little about its other occurrences."""
    factories = {name: nlp.get_pipe_meta(name).factory for name in components}
    if has_segmenter(nlp) or set(factories.values()) - _ENCODERS - _TAGGERS - _LEMMATIZERS:
        return True
    # Beside a tagger, a ruler's few patterns of several tokens only touch up contractions.
    return _MODELS.isdisjoint(factories.values()) and any(
        len(pattern) > 1
        for name, factory in factories.items()
        if factory == "attribute_ruler"
        for rule in nlp.get_pipe(name).patterns  # type: ignore[attr-defined]
        for pattern in rule["patterns"]
    )


def _spacy_code(code: str) -> str | None:
    if code in language_folders():
        return code
    from babel.core import get_global

    usual = get_global("language_aliases").get(code, code).partition("_")[0]  # deu, ger or iw
    usual = _ALIASES.get(usual, usual)
    return usual if usual in language_folders() else None


@cache
def _language_names() -> dict[str, str]:
    from babel import Locale, localedata

    own = {c: Locale(c).language_name for c in language_folders() if localedata.exists(c)}
    return {
        _plain(name): code
        for tag, name in (*Locale("en").languages.items(), *own.items())
        if name and (code := _spacy_code(tag.partition("_")[0]))
    } | {name: code for name, code in _ALIASES.items() if code in language_folders()}


def _plain(name: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.strip().casefold()))


def _is_installed_pipeline(name: str) -> bool:
    import spacy

    # Any installed distribution passes is_package, be it a pipeline or not.
    if name in language_folders() or not (name.isidentifier() and spacy.util.is_package(name)):
        return False
    try:
        return (spacy.util.get_package_path(name) / "meta.json").is_file()
    except ImportError:
        return False
