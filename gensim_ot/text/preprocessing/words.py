"""Decides which word, if any, a token stands for: by stop words, tags, lemmas and negation."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import regex

from gensim_ot.text.preprocessing.cleaning import clean
from gensim_ot.text.preprocessing.language_codes import MIXED
from gensim_ot.text.preprocessing.options import PreprocessorOptions
from gensim_ot.text.preprocessing.pipelines import needed_components
from gensim_ot.text.preprocessing.sequences import GAP, GAP_ENTRY, GLUE, GLUE_ENTRY, Sequences
from gensim_ot.text.preprocessing.stop_words import (
    detect_languages,
    is_particle,
    kept_in_short_texts,
    modifiers_of,
    negators_of,
    with_users_marks,
)
from gensim_ot.text.preprocessing.tokenizer import HYPHENS, as_word
from gensim_ot.text.preprocessing.tokens import Token, fields, normalize, spelling_of
from gensim_ot.text.preprocessing.word_forms import find_forms

if TYPE_CHECKING:
    from spacy.language import Language

# Taggers take names such as 5G, C++ and Node.js for numbers, signs or plurals.
_DIGIT_OR_SYMBOL = regex.compile(r"[\d+#]")
_DOTTED_NAME = regex.compile(r"\.[a-z]{2}")


@dataclass(frozen=True)
class WordRules:
    """The rules for what is kept of a text.

    Attributes
    ----------
    negators : set of str
        The words that join the next word, as in ``not_good``.
    modifiers : set of str
        The stop words that a negator reaches over, as in "not so good".
    forms : dict or None
        The commonest form of each word that has several, where there are no lemmas.
    """

    options: PreprocessorOptions
    language: str
    stop_words: frozenset[str]
    negators: frozenset[str]
    modifiers: frozenset[str]
    forms: dict[str, str] | None = None

    @classmethod
    def choose(cls, nlp: Language, options: PreprocessorOptions, tokens: Sequences) -> WordRules:
        """Choose the stop words, the negators and the forms that suit a corpus."""
        language = nlp.lang or ""
        languages = {language}
        extra_stop_words = {normalize(word, language) for word in options.extra_stop_words}

        if options.stop_words is None:
            listed = set(nlp.Defaults.stop_words)
            if language == MIXED:
                languages, their_stop_words = detect_languages(tokens)
                listed |= their_stop_words
            listed = with_users_marks(nlp, listed)
            negators = (negators_of(languages) & listed) - extra_stop_words
            if tokens.are_short():
                listed -= negators | kept_in_short_texts(language)
        else:
            listed = set(options.stop_words)
            negators = set()

        stop_words = {normalize(word, language) for word in listed} | extra_stop_words
        stop_words |= {clean(word, ["optional_marks"]) for word in stop_words}
        rules = cls(
            options=options,
            language=language,
            stop_words=frozenset(stop_words),
            negators=frozenset(negators),
            modifiers=frozenset(modifiers_of(languages) & stop_words),
        )
        if not options.lemmas or needed_components(nlp, options):
            return rules
        return replace(rules, forms=find_forms(tokens, rules._content_word, language))

    def judge(self, token: Token) -> tuple[str, str]:
        """Return a token's word and ""; or else `GAP` or `GLUE`, and why it has no word.

        A token that has no lemma or no part of speech is judged without it.
        """
        if token.isalnum():  # the commonest kind, which has nothing but a spelling
            spelling = token
            norm = lemma = tag = ""
        else:
            spelling, norm, lemma, tag = fields(token)

        word = as_word(spelling, self.language)
        if not word:
            return GLUE if _is_glue(spelling) else GAP, "not a word"

        # The norm spells out the parts of contractions, such as the "wo" and "n't" of "won't".
        spelled_out = normalize(norm, self.language) if norm else ""
        spelled_out = spelled_out or word
        if spelled_out in self.negators:
            return spelled_out, ""
        if word in self.stop_words or spelled_out in self.stop_words:
            return GAP, "stop word"
        if self.language == MIXED and self.options.stop_words is None and is_particle(word):
            return GAP, "stop word"
        if tag and not self._is_wanted_part_of_speech(word, tag):
            return GAP, f"part of speech {tag}"

        if lemma and self.options.lemmas and not _DOTTED_NAME.search(word):
            word = as_word(lemma, self.language) or word
        if word in self.stop_words:
            return GAP, "stop word"
        return self.usual_form(word), ""

    def usual_form(self, word: str) -> str:
        """Return the form that stands for a word."""
        return self.forms.get(word, word) if self.forms else word

    def attach_negators(self, words: Sequences, tokens: Sequences) -> None:
        """Glue each negator to the word that it negates, and drop one that has none, in place.

        `words` has an entry for each of the `tokens`.
        """
        entries = words.entries
        # The last is that of `GLUE_ENTRY`.
        is_negator = np.array([word in self.negators for word in words.strings] + [False])
        negators = np.flatnonzero(is_negator[entries])
        if not len(negators):
            return

        # A negator's target is the next token that is neither glue nor a modifier.
        targets = negators + 1
        undecided = np.arange(len(negators))
        while len(undecided):
            places = targets[undecided]
            spellings = (spelling_of(tokens.strings[entry]) for entry in tokens.entries[places])
            is_modifier = np.array([spelling.lower() in self.modifiers for spelling in spellings])
            undecided = undecided[is_modifier | (entries[places] == GLUE_ENTRY)]
            targets[undecided] += 1
        negates = (entries[targets] != GAP_ENTRY) & ~is_negator[entries[targets]]

        entries[negators[~negates]] = GAP_ENTRY
        pairs = zip(negators[negates].tolist(), targets[negates].tolist(), strict=True)
        for negator, target in pairs:
            entries[negator + 1 : target] = GLUE_ENTRY

    def _content_word(self, token: Token) -> str | None:
        word, why_not = self.judge(token)
        return None if why_not or word in self.negators else word

    def _is_wanted_part_of_speech(self, word: str, tag: str) -> bool:
        wanted = self.options.parts_of_speech
        if not wanted or tag in wanted:
            return True
        may_be_name = bool(_DIGIT_OR_SYMBOL.search(word) or _DOTTED_NAME.search(word))
        return may_be_name and ("NOUN" in wanted or "PROPN" in wanted)


def _is_glue(spelling: str) -> bool:
    """Tell whether a token is a hyphen, or white space that ends no paragraph."""
    if spelling.isspace():
        return spelling.count("\n") < 2
    return len(spelling) == 1 and spelling in HYPHENS
