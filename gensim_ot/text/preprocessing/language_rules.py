"""What reading a text takes from a spaCy pipeline, apart from its components.

For a blank pipeline this is all plain data. So a saved fit reads texts without importing spaCy,
which takes a second, or several if torch is installed.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from gensim_ot.text.preprocessing.scripts import scripts_of

if TYPE_CHECKING:
    from spacy.language import Language

# A rule-based tokenizer's patterns, by spaCy's names for them, and how it applies each.
_PATTERNS: dict[str, Callable[..., Any]] = {
    "prefix_search": re.search,
    "suffix_search": re.search,
    "infix_finditer": re.finditer,
    "token_match": re.match,
}


@dataclass(frozen=True, eq=False)
class LanguageRules:
    """A pipeline's language, and its tokenizer's rules.

    Attributes
    ----------
    code : str
        Such as ``"en"``.
    scripts : set of str
        Those that the language is written in, if they are known.
    abbreviations : set of str
        In lower case, with their full stops.
    norms : mapping
        The usual spellings of some words.
    segmenter : function or None
        A tokenizer that must see whole texts, as the Japanese one or a user's must.
    splits_characters : bool
        Whether this is blank Chinese, whose own tokenizer would take Latin words apart too.
    special_cases : mapping
        By word, such as "don't". It is the tokenizer's own, so a case that is added later counts.
    pieces_of : function
        Returns the spelling and the norm of each piece of such a case.
    spaced_cases : list of str
        The user's special cases that have a space, such as "San Jose".
    patterns : mapping
        The functions that find prefixes, suffixes and infixes, and words that stay whole.
    has_custom_patterns : bool
        Whether those are the user's, which may split between letters.
    """

    code: str
    scripts: frozenset[str]
    abbreviations: frozenset[str]
    norms: Mapping[str, str] = field(default_factory=dict)
    segmenter: Any = None
    splits_characters: bool = False
    special_cases: Mapping[str, Any] = field(default_factory=dict)
    pieces_of: Callable[[Any], Sequence[Sequence[str]]] = list
    spaced_cases: Sequence[str] = ()
    patterns: Mapping[str, Callable[[str], Any]] = field(default_factory=dict)
    has_custom_patterns: bool = False

    @classmethod
    def of(cls, nlp: Language) -> LanguageRules:
        """Take a pipeline's rules."""
        tokenizer: Any = nlp.tokenizer
        usual_cases = nlp.Defaults.tokenizer_exceptions or {}
        rules = partial(
            cls,
            code=nlp.lang or "",
            scripts=scripts_of(nlp.Defaults.stop_words, nlp.lang or ""),
            abbreviations=frozenset(word.lower() for word in usual_cases if word.endswith(".")),
            norms=nlp.vocab.lookups.get_table("lexeme_norm", {}),
        )
        if has_segmenter(nlp):
            return rules(segmenter=tokenizer)
        if not _is_rule_based(nlp):
            return rules(splits_characters=True)

        cases = tokenizer.rules or {}
        patterns = {name: getattr(tokenizer, name) for name in _PATTERNS}
        return rules(
            special_cases=cases,
            pieces_of=_spellings_and_norms,
            spaced_cases=[case for case in cases.keys() - usual_cases if len(case.split()) > 1],
            patterns={name: function for name, function in patterns.items() if function},
            has_custom_patterns=not _has_default_patterns(nlp),
        )

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> LanguageRules:
        """Return the rules that `saved_rules` described. A pattern is compiled when it is used."""
        patterns = saved["patterns"]
        return cls(
            code=saved["code"],
            scripts=frozenset(saved["scripts"]),
            abbreviations=frozenset(saved["abbreviations"]),
            special_cases=saved["special_cases"],
            spaced_cases=saved["spaced_cases"],
            patterns={name: partial(_PATTERNS[name], patterns[name]) for name in patterns},
            has_custom_patterns=saved["has_custom_patterns"],
        )


def saved_rules(nlp: Language) -> dict[str, Any] | None:
    """Return the rules of a pipeline that spaCy has restored, unless they are more than data."""
    rules = LanguageRules.of(nlp)
    if not _is_rule_based(nlp) or rules.norms:
        return None
    cases = rules.special_cases
    methods: Mapping[str, Any] = rules.patterns
    return {
        "code": rules.code,
        "scripts": sorted(rules.scripts),
        "abbreviations": sorted(rules.abbreviations),
        "special_cases": {word: rules.pieces_of(case) for word, case in cases.items()},
        "spaced_cases": sorted(rules.spaced_cases),
        "patterns": {name: method.__self__.pattern for name, method in methods.items()},
        "has_custom_patterns": rules.has_custom_patterns,
    }


def has_segmenter(nlp: Language) -> bool:
    """Tell whether the tokenizer must see whole texts, as the Japanese one or a user's must."""
    return not _is_rule_based(nlp) and getattr(nlp.tokenizer, "segmenter", None) != "char"


def _is_rule_based(nlp: Language) -> bool:
    from spacy import tokenizer

    return type(nlp.tokenizer) is tokenizer.Tokenizer


def _spellings_and_norms(case: list[dict[Any, str]]) -> list[list[str]]:
    from spacy.attrs import NORM, ORTH, intify_attrs  # type: ignore[import-not-found]

    return [[piece[ORTH], piece.get(NORM, "")] for piece in map(intify_attrs, case)]


def _has_default_patterns(nlp: Language) -> bool:
    from spacy import util

    tokenizer: Any = nlp.tokenizer
    for method, compile_rules, default_rules in (
        (tokenizer.prefix_search, util.compile_prefix_regex, nlp.Defaults.prefixes),
        (tokenizer.suffix_search, util.compile_suffix_regex, nlp.Defaults.suffixes),
        (tokenizer.infix_finditer, util.compile_infix_regex, nlp.Defaults.infixes),
    ):
        pattern = getattr(method, "__self__", method)
        default_pattern = compile_rules(default_rules) if default_rules else None
        if pattern != default_pattern:
            return False
    return True
