"""Tells which script a letter or a language is written in."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

_USUAL_SCRIPT = 0.1  # the share of a language's stop words above which a script is its own
_SCRIPT_NAMES = {"Cjk": "Chinese", "Hiragana": "Kana", "Katakana": "Kana"}  # by Unicode's
_OTHER_SCRIPTS = {"ja": {"Chinese", "Kana"}, "ko": {"Chinese"}}  # than those of the stop words


@cache
def script_of(character: str) -> str:
    """Return a letter's script, which is the first word of its name; or "" for no letter."""
    if not character.isalpha():
        return ""
    plain = unicodedata.normalize("NFKC", character)[0]
    script = unicodedata.name(plain, "").partition(" ")[0].title()
    return _SCRIPT_NAMES.get(script, script)


def scripts_of(stop_words: Iterable[str], language: str) -> frozenset[str]:
    """Return the scripts of a language, by its stop words. Without a list, none is known."""
    initials = (word[0] for word in stop_words if word)
    words_by_script = Counter(filter(None, map(script_of, initials)))
    fewest = _USUAL_SCRIPT * words_by_script.total()
    scripts = {script for script, words in words_by_script.items() if words > fewest}
    return frozenset(scripts | _OTHER_SCRIPTS.get(language, set()))
