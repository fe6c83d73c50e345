"""Applies the tags and the rules once to each distinct token."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from gensim_ot.text.reading import Reader
from gensim_ot.text.sequences import Sequences
from gensim_ot.text.tagging import tag_alone
from gensim_ot.text.tokens import Memo, Token
from gensim_ot.text.words import GAP, GLUE, WordRules


class Lexicon:
    """Turns a reader's tokens into words.

    Attributes
    ----------
    tags : mapping
        The tagged form of each token of the fit, if the reader leaves them untagged.
    """

    def __init__(self, reader: Reader, rules: WordRules, tags: Mapping[Token, Token]) -> None:
        self.reader, self.rules, self.tags = reader, rules, tags
        self._words = Memo[Token, str](lambda token: rules.judge(token)[0])
        self._tagged_alone = Memo[Token, Token](lambda t: tag_alone([t], reader)[0])

    def words(self, tokens: Sequences) -> Sequences:
        """Return the texts' words, with a break wherever a token was dropped."""
        return tokens.renamed(map(self._words.__getitem__, self.tagged(tokens.strings)))

    def tagged(self, tokens: Sequence[Token]) -> Sequence[Token]:
        """Return tokens with their tags. One that is new is tagged by itself, so always alike."""
        if self.reader.in_context:
            return tokens
        new = {t for t in tokens if t not in self.tags and self._words[t] not in (GAP, GLUE)}
        unseen = sorted(t for t in new if t not in self._tagged_alone)
        self._tagged_alone.remember(unseen, tag_alone(unseen, self.reader))
        return [self._tagged_alone[t] if t in new else self.tags.get(t, t) for t in tokens]

    def tags_for(self, words: Container[str]) -> dict[Token, Token]:
        """Return the tags that decide whether a token is read as one of some words."""

        def counts(*forms: Token) -> bool:
            return any(self._words[form] in words for form in forms)

        kept = {token: form for token, form in self.tags.items() if counts(token, form)}
        # A rare word is left out even if it would pass for another, since it may be a name.
        others = [t for t, form in self.tags.items() if t not in kept and self._words[form] == GAP]
        alone = tag_alone(others, self.reader)
        return kept | {
            t: self.tags[t] for t, form in zip(others, alone, strict=True) if counts(form)
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.reader, self.rules, self.tags)
