"""Chooses the language for some texts, and the spaCy pipeline for a language."""

import logging
from collections.abc import Sequence
from typing import Any

import regex

from gensim_ot.text.preprocessing.language_codes import MIXED, find_language

logger = logging.getLogger(__name__)

# In a script without spaces, each character counts as a word.
_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}\p{Thai}]|[[\p{L}\p{M}]--\p{Han}]+")
_SAMPLED_TEXTS = 1000  # at most
_GLANCE = 500  # characters of each
_FEWEST_WORDS = 8  # by which a text in ASCII can be judged
_LEAST_STOP_WORDS = 0.15  # the share of an English text's words
_MOST_FOREIGN = 0.2  # the share of an English corpus's texts


def guess_language(texts: Sequence[str]) -> str:
    """Return the code for English, or that for mixed texts if many lack English stop words."""
    from spacy.lang.en.stop_words import STOP_WORDS

    num_judged = 0
    num_foreign = 0
    for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1]:
        words = _WORD.findall(text[:_GLANCE].lower())
        if len(words) < _FEWEST_WORDS and text.isascii():
            continue
        num_judged += 1
        if sum(word in STOP_WORDS for word in words) < _LEAST_STOP_WORDS * len(words):
            num_foreign += 1

    if num_foreign <= _MOST_FOREIGN * num_judged:
        return "en"
    advice = "language= names one"  # the command words it otherwise
    logger.info("Many texts do not look English, so any language is allowed for; %s.", advice)
    return MIXED


def pipeline_for(language: Any) -> Any:
    """Return the name of a language's trained pipeline, if one is installed, or else its code.

    A trained pipeline knows the forms of a word, and the small one is the quickest. Anything that
    is not a language, such as a pipeline itself, is returned as it is.
    """
    from spacy.util import get_installed_models

    code = find_language(language) if isinstance(language, str) else None
    if not code:
        return language
    trained = [name for name in get_installed_models() if name.startswith(f"{code}_core_")]
    small = [name for name in trained if name.endswith("_sm")]
    return min(small or trained, default=code)


def language_name(code: str) -> str:
    """Return a language's name in English."""
    from babel import Locale

    if code == MIXED:
        return "mixed"
    return Locale("en").languages.get(code, code)
