"""Puts a model's answers on spaCy's documents and tokens."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

from gensim import utils

from gensim_ot.text.explaining import trace
from gensim_ot.text.preprocessor import Preprocessor
from gensim_ot.text.reading import Span
from gensim_ot.text.recipe import Bag, Recipe

if TYPE_CHECKING:
    from spacy.tokens import Doc


def check_pair(model: Any, preprocessor: Any) -> None:
    """Refuse a model whose ids mean other words than the preprocessor's."""
    if not hasattr(model, "get_document_topics"):
        raise TypeError(f"model must be a trained topic model; got {type(model).__name__}.")
    if not isinstance(preprocessor, Preprocessor):
        raise TypeError(
            "preprocessor must be the fitted Preprocessor that made the model's corpus; "
            f"got {type(preprocessor).__name__}."
        )
    ids, words = preprocessor.dictionary.token2id, model.id2word
    if words is None or isinstance(words, utils.FakeDict):
        agrees = model.num_terms == len(ids)
    else:
        agrees = all(words.get(i) == word for word, i in ids.items() if i < len(words))
    if not agrees:
        raise ValueError(
            "The model was trained on another dictionary than this preprocessor's. Pass the "
            "preprocessor that made its corpus, or train with id2word=preprocessor.dictionary."
        )
    model.get_document_topics([(0, 1)])  # an untrained model says so now


def annotate(docs: list[Doc], model: Any, preprocessor: Preprocessor, extension: str) -> None:
    """Set an extension on each document and on each of its tokens."""
    located = _located([doc.text for doc in docs], preprocessor._fitted, model.num_terms)
    answers = model.get_document_topics([bag for bag, _ in located], per_word_topics=True)
    for doc, (bag, spans), (topics, _, parts) in zip(docs, located, answers, strict=True):
        doc._.set(extension, [(int(topic), float(share)) for topic, share in topics])
        counts, parts = dict(bag), dict(parts)
        for token, words in zip(doc, _words_by_token(doc, spans), strict=True):
            shares = defaultdict[int, float](float)
            for word in words:  # several, for a token such as a merged entity
                for topic, part in parts.get(word, ()):
                    shares[int(topic)] += float(part) / (counts[word] * len(words))
            token._.set(extension, sorted(shares.items()))


def _located(
    texts: list[str], recipe: Recipe, terms: int
) -> list[tuple[Bag, list[tuple[int, Span]]]]:
    """Return each text's bag, and the id behind each stretch of characters that went in."""
    ids, located = recipe.dictionary.token2id, []
    for steps in trace(recipe, texts):
        # The preprocessor may have been updated ahead of the model.
        kept = [step for step in steps if ids.get(step.word, terms) < terms]
        counts = Counter(ids[step.word] for step in kept if step.counts)
        located.append((sorted(counts.items()), [(ids[step.word], step.span) for step in kept]))
    return located


def _words_by_token(doc: Doc, places: list[tuple[int, Span]]) -> list[list[int]]:
    """Return, for each token, the ids of the words whose characters it shares."""
    starts = [token.idx for token in doc]
    stops = [token.idx + len(token) for token in doc]
    words: list[list[int]] = [[] for _ in starts]
    for word, (start, stop) in places:
        for position in range(bisect_right(stops, start), bisect_left(starts, stop)):
            words[position].append(word)
    return words
