"""Finds spaCy's code for a language, however a user spells it."""

import difflib
import re
import unicodedata
from functools import cache
from pathlib import Path

MIXED = "xx"  # spaCy's code for texts in any language

# The names and codes that Unicode's tables lack, or give to a language that spaCy calls otherwise.
_ALIASES = {
    "mixed": MIXED,
    "multilingual": MIXED,
    "mul": MIXED,
    "bengali": "bn",
    "farsi": "fa",
    "mandarin": "zh",
    "slovene": "sl",
    "castilian": "es",
    "sinhalese": "si",
    "luganda": "lg",
    "kirghiz": "ky",
    "setswana": "tn",
    "azeri": "az",
    "bahasa indonesia": "id",
    "norsk": "nb",
    "no": "nb",
    "fil": "tl",
    "ku": "kmr",
}
# Such as es-419, zh-Hant-TW and en_US.UTF-8, but not a misspelled en_core_sm.
_LANGUAGE_TAG = re.compile(
    r"(?P<language>[a-z]{2,3})"
    r"(?:[-_](?!core)[a-z]{4})?"  # the script
    r"(?:[-_](?:[a-z]{2}|\d{3}))?"  # the region
    r"(?:\.utf-?8)?"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_LEAST_LIKENESS = 0.75  # of a slip to the name that is suggested for it, by difflib's ratio


def find_language(name: str) -> str | None:
    """Return spaCy's code for a language's code, tag, English name or native name."""
    import spacy

    if name in spacy.util.registry.languages:  # which has those that a user has added, too
        return name

    spelling = _plain(name)
    tag = _LANGUAGE_TAG.fullmatch(spelling)
    code = _spacy_code(tag["language"]) if tag else None
    if code:
        return code

    codes = _codes_by_name()
    without_region = spelling.partition("(")[0].strip()  # as in "Portuguese (Brazil)"
    return codes.get(spelling) or codes.get(without_region)


def suggest_language(name: str) -> str:
    """Return a sentence with the language that a name may be a slip for, or ""."""
    names = list(_codes_by_name())
    guesses = difflib.get_close_matches(_plain(name), names, n=1, cutoff=_LEAST_LIKENESS)
    return f"Did you mean {guesses[0]}? " if guesses else ""


@cache
def language_folders() -> dict[str, Path]:
    """Return the folder of each language that spaCy has, by its code."""
    import spacy.lang

    files = sorted(Path(spacy.lang.__path__[0]).glob("*/__init__.py"))
    return {file.parent.name: file.parent for file in files}


def _spacy_code(code: str) -> str | None:
    """Return spaCy's code for any other code of a language, such as deu, ger or iw."""
    if code in language_folders():
        return code
    from babel.core import get_global

    standard = get_global("language_aliases").get(code, code).partition("_")[0]
    standard = _ALIASES.get(standard, standard)
    return standard if standard in language_folders() else None


@cache
def _codes_by_name() -> dict[str, str]:
    """Return spaCy's codes by the languages' English names, native names and aliases."""
    from babel import Locale, localedata

    english_names = Locale("en").languages.items()
    native_names = [
        (code, Locale(code).language_name) for code in language_folders() if localedata.exists(code)
    ]
    codes = {}
    for tag, name in [*english_names, *native_names]:
        code = _spacy_code(tag.partition("_")[0])
        if name and code:
            codes[_plain(name)] = code
    aliases = {name: code for name, code in _ALIASES.items() if code in language_folders()}
    return codes | aliases


def _plain(name: str) -> str:
    """Return a name in lower case, without accents."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", name.strip().casefold()))
