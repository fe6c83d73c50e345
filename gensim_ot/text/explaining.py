"""Follows each token of a text from its characters to its word."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gensim_ot.explore.table import Table
from gensim_ot.text.cleaning import removed
from gensim_ot.text.reading import Span, locate
from gensim_ot.text.recipe import Recipe, digest
from gensim_ot.text.sequences import Sequences
from gensim_ot.text.words import GAP, GLUE


class Step(NamedTuple):
    """A token's word or phrase, or else why it has none. Only a phrase's first token `counts`."""

    span: Span
    word: str
    reason: str
    counts: bool = True


def trace(recipe: Recipe, texts: Sequence[str]) -> Iterator[list[Step]]:
    """Yield the steps of each text."""
    lexicon, phrases = recipe.lexicon, recipe.phrases
    for text, tokens in zip(texts, recipe.reader.read_batch(texts).tolist(), strict=True):
        verdicts = map(lexicon.rules.judge, lexicon.tagged(tokens))
        steps = [Step(span, *v) for span, v in zip(locate(text, tokens), verdicts, strict=True)]
        places = [i for i, step in enumerate(steps) if step.word != GLUE]
        matches = phrases.matches(Sequences.of([[steps[i].word for i in places]]))
        for start, stop, phrase in zip(*matches, strict=True):
            for i in places[start:stop]:
                steps[i] = Step(steps[i].span, phrases.names[phrase], "", i == places[start])
        yield steps


def explain(recipe: Recipe, text: str) -> Table:
    """Return a row for each token of a text, and for each stretch that was cleaned away."""
    (steps,) = trace(recipe, [text])
    steps += (Step(span, GAP, "markup, URL or line") for span in removed(text))
    return Table(
        {
            "start": step.span[0],
            "token": token,
            "word": step.word.strip(),
            "outcome": step.reason or _fate(recipe, step.word),
        }
        for step in sorted(steps)
        if (token := text[slice(*step.span)]).strip()
    )


def _fate(recipe: Recipe, word: str) -> str:
    if word in recipe.dictionary.token2id:
        return "kept"
    if word in recipe.lexicon.rules.stop_words:
        return "stop word"
    if digest(word) in recipe.common:
        return "too common"
    return "too rare" if word in recipe.rare else "not in the dictionary"
