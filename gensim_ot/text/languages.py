"""Chooses the spaCy pipeline for a language, and the language for some texts."""

import logging
from collections.abc import Sequence
from typing import Any

import regex

from gensim_ot.text.preprocessing.pipelines import MIXED, find_language

logger = logging.getLogger(__name__)

_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}\p{Thai}]|[[\p{L}\p{M}]--\p{Han}]+")
_SAMPLED, _GLANCE, _TELLING_WORDS = 1000, 500, 8
_LEAST_STOP_WORDS, _MOST_FOREIGN = 0.15, 0.2  # of an English text; of an English corpus


def guess_language(texts: Sequence[str]) -> str:
    """Return English, unless many texts lack its commonest words."""
    from spacy.lang.en.stop_words import STOP_WORDS

    sample = texts[:: len(texts) // _SAMPLED + 1]
    foreign = [
        sum(word in STOP_WORDS for word in words) < _LEAST_STOP_WORDS * len(words)
        for text in sample
        if len(words := _WORD.findall(text[:_GLANCE].lower())) >= _TELLING_WORDS
        or not text.isascii()
    ]
    if sum(foreign) <= _MOST_FOREIGN * len(foreign):
        return "en"
    cure = "language= names one"
    logger.info("Many texts do not look English, so any language is allowed for; %s.", cure)
    return MIXED


def pipeline_for(language: Any) -> Any:
    """Prefer a trained pipeline, if one is installed, since it knows the forms of a word."""
    from spacy.util import get_installed_models

    if not (isinstance(language, str) and (code := find_language(language))):
        return language
    trained = (name for name in get_installed_models() if name.startswith(f"{code}_core_"))
    return min(trained, key=lambda name: (not name.endswith("_sm"), name), default=code)


def language_name(code: str) -> str:
    """Name a language in English."""
    from babel import Locale

    return "mixed" if code == MIXED else Locale("en").languages.get(code, code)
