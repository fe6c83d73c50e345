"""Finds the spaCy pipeline that a user means, and those of its components that words depend on."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gensim_ot.core.messages import warn
from gensim_ot.text.preprocessing.language_codes import (
    find_language,
    language_folders,
    suggest_language,
)
from gensim_ot.text.preprocessing.language_rules import has_segmenter
from gensim_ot.text.preprocessing.options import PreprocessorOptions

if TYPE_CHECKING:
    from spacy.language import Language

_ENGLISH_PIPELINES = [f"en_core_web_{size}" for size in ("sm", "md", "lg", "trf")]
_OFFICIAL_NAME = re.compile(
    r"(?P<language>[a-z]{2,3})_(core|dep|ent|sent)_(web|news|wiki|ud)_(sm|md|lg|trf)"
)

# spaCy's own components, by the name of their factory.
_ENCODERS = {"tok2vec", "transformer", "curated_transformer"}
_TRAINED_TAGGERS = {"tagger", "morphologizer"}
_TAGGERS = _TRAINED_TAGGERS | {"attribute_ruler"}
_LEMMATIZERS = {"lemmatizer", "trainable_lemmatizer"}
_PARSERS = {"parser", "beam_parser", "senter", "sentencizer"}
_ENTITY_FINDERS = {"ner", "beam_ner", "entity_ruler", "future_entity_ruler", "entity_linker"}
_SPAN_FINDERS = {"span_ruler", "span_finder", "spancat", "spancat_singlelabel"}
_CLASSIFIERS = {"textcat", "textcat_multilabel"}
_WORD_COMPONENTS = _ENCODERS | _TAGGERS | _LEMMATIZERS
_KNOWN_COMPONENTS = _WORD_COMPONENTS | _PARSERS | _ENTITY_FINDERS | _SPAN_FINDERS | _CLASSIFIERS


def find_pipeline(source: Any) -> Language:
    """Return the pipeline for a Language, a package's name, a path, a language or None."""
    import spacy

    if isinstance(source, spacy.language.Language):
        return source
    if source is None:
        installed = filter(spacy.util.is_package, _ENGLISH_PIPELINES)
        source = next(installed, _ENGLISH_PIPELINES[0])
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(
            "nlp must be a spaCy pipeline, its name or path, or a language code; got "
            f"{type(source).__name__}. Texts go to Preprocessor().fit_transform(texts)."
        )

    folder = Path(source).expanduser()
    if isinstance(source, str) and _is_installed_pipeline(source):
        return spacy.load(source)
    if os.path.isfile(folder / "config.cfg"):  # unlike Path.is_file, it takes names of any length
        return spacy.load(folder)
    return spacy.blank(_language_of(source))


def needed_components(nlp: Language, options: PreprocessorOptions) -> tuple[str, ...]:
    """Name the active components that can change which words the options find."""
    wanted = set()
    if options.lemmas or options.parts_of_speech:
        wanted |= _TAGGERS
    if options.lemmas:
        wanted |= _LEMMATIZERS

    # From the last to the first, since a component is also needed if a later one reads it.
    needed: list[str] = []
    feeds_unknown = False  # a component that we do not know may read anything before it
    for name in reversed(nlp.pipe_names):
        factory = nlp.get_pipe_meta(name).factory
        if factory == "gensim_ot":
            continue
        if factory not in _KNOWN_COMPONENTS:
            feeds_unknown = True
        feeds_needed = bool(needed) and factory in _ENCODERS
        if factory in wanted or feeds_unknown or feeds_needed:
            needed.append(name)
    return tuple(reversed(needed))


def has_tagger(nlp: Language) -> bool:
    """Tell whether one of spaCy's components for parts of speech is active."""
    return any(nlp.get_pipe_meta(name).factory in _TAGGERS for name in nlp.pipe_names)


def needs_context(nlp: Language, components: Sequence[str]) -> bool:
    """Tell whether a word's tags in a sample would say too little about its other occurrences."""
    factories = {name: nlp.get_pipe_meta(name).factory for name in components}
    if has_segmenter(nlp) or not _WORD_COMPONENTS.issuperset(factories.values()):
        return True
    if _TRAINED_TAGGERS.intersection(factories.values()):
        return False  # beside one, a ruler's patterns of several tokens only touch up contractions
    rulers = [name for name, factory in factories.items() if factory == "attribute_ruler"]
    return any(_matches_several_tokens(nlp.get_pipe(name)) for name in rulers)


def _matches_several_tokens(ruler: Any) -> bool:
    return any(len(pattern) > 1 for rule in ruler.patterns for pattern in rule["patterns"])


def _language_of(source: str | os.PathLike[str]) -> str:
    """Return the code of a language, or of one of spaCy's pipelines that is not installed."""
    name = source.removeprefix("blank:") if isinstance(source, str) else ""
    official = _OFFICIAL_NAME.fullmatch(name)
    code = find_language(official["language"] if official else name)
    if not code:
        raise ValueError(
            f"{os.fspath(source)!r} is no installed spaCy pipeline, no folder with a config.cfg, "
            f"and no language that spaCy has. {suggest_language(name)}Check its spelling against a "
            "name like 'en_core_web_sm', 'de' or 'German', or pass 'xx' for any language."
        )
    if official:
        warn(
            f"The spaCy pipeline {source} is not installed, so a blank one stands in. "
            "Without lemmas and parts of speech, a word's forms may count apart and more "
            f"filler gets through. Get it with `python -m spacy download {source}`, "
            f"or pass nlp={code!r} to choose the blank pipeline."
        )
    return code


def _is_installed_pipeline(name: str) -> bool:
    import spacy

    if name in language_folders() or not name.isidentifier() or not spacy.util.is_package(name):
        return False
    # Any installed distribution passes is_package, be it a pipeline or not.
    try:
        return (spacy.util.get_package_path(name) / "meta.json").is_file()
    except ImportError:
        return False
