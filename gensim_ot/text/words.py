"""Decides which word, if any, a token stands for."""

import re
from dataclasses import dataclass

from gensim_ot.text.options import Options
from gensim_ot.text.spelling import HYPHENS, as_word, folded
from gensim_ot.text.tokens import Token, fields
from gensim_ot.text.unspaced import is_grammar

MULTI_LANGUAGE = ("xx", "mul")

# What stands in for a token that is no word. A phrase can reach over GLUE, but not over a GAP.
GAP = " "
GLUE = ""

_HYPHENS = frozenset(HYPHENS)
# Taggers take names such as 5G and C++ for numbers, signs or anything else.
_IS_NAME = re.compile(r"[\d+#]").search


@dataclass(frozen=True)
class WordRules:
    """What is kept of a text. A token with no lemma or part of speech is judged without it."""

    stop_words: frozenset[str]
    parts_of_speech: frozenset[str] | None
    lemmas: bool
    language: str
    drops_grammar: bool  # of the scripts that have no spaces

    @classmethod
    def of(cls, options: Options, stop_words: frozenset[str], language: str) -> "WordRules":
        """Apply the user's options to a language."""
        tags, is_mixed = options.parts_of_speech, language in MULTI_LANGUAGE
        drops_grammar = is_mixed and options.stop_words is None
        return cls(stop_words, tags and frozenset(tags), options.lemmas, language, drops_grammar)

    def judge(self, token: Token) -> tuple[str, str]:
        """Return a token's word; or else `GAP` or `GLUE`, and why it has none."""
        spelling, norm, lemma, tag = (token, "", "", "") if token.isalnum() else fields(token)
        word = as_word(spelling, self.language)
        if not word:
            is_space = spelling.isspace() and spelling.count("\n") < 2
            return GLUE if is_space or spelling in _HYPHENS else GAP, "not a word"
        # The norm spells out the parts of contractions, such as the "wo" of "won't".
        if word in self.stop_words or (norm and folded(norm, self.language) in self.stop_words):
            return GAP, "stop word"
        if self.drops_grammar and not word.isascii() and is_grammar(word):
            return GAP, "stop word"
        tags = {tag, "NOUN", "PROPN"} if tag and _IS_NAME(word) else {tag}
        if tag and self.parts_of_speech and self.parts_of_speech.isdisjoint(tags):
            return GAP, f"part of speech {tag}"
        if self.lemmas and lemma:
            word = as_word(lemma, self.language) or word
        return (GAP, "stop word") if word in self.stop_words else (word, "")
