"""Gives spaCy's documents and their tokens the topics of the terms that they were read as."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gensim_ot.text.preprocessing.tracing import TracedToken, trace
from gensim_ot.text.preprocessor import Preprocessor, vocabulary_of

if TYPE_CHECKING:
    from spacy.tokens import Doc


def set_topics(docs: list[Doc], model: Any, preprocessor: Preprocessor, extension: str) -> None:
    """Set an extension on each document and on each of its tokens, with one call of the model."""
    word_ids = preprocessor.dictionary.token2id
    num_terms = model.num_terms  # the preprocessor may have been updated ahead of the model
    known_by_doc = []
    bags = []
    for traced in trace(vocabulary_of(preprocessor), [doc.text for doc in docs]):
        known = [token for token in traced if word_ids.get(token.term, num_terms) < num_terms]
        known_by_doc.append(known)
        bags.append(Counter(word_ids[token.term] for token in known if token.is_counted))

    corpus = [sorted(bag.items()) for bag in bags]
    answers = model.get_document_topics(corpus, per_word_topics=True)
    for doc, known, bag, answer in zip(docs, known_by_doc, bags, answers, strict=True):
        document_topics, _, counts_by_word = answer
        doc._.set(extension, [(int(topic), float(share)) for topic, share in document_topics])
        topic_counts = dict(counts_by_word)
        for token, words in zip(doc, _words_by_token(doc, known, word_ids), strict=True):
            token._.set(extension, _mean_shares(words, topic_counts, bag))


def _words_by_token(
    doc: Doc, traced: list[TracedToken], word_ids: Mapping[str, int]
) -> list[list[int]]:
    """Return the ids of the terms whose characters each of a document's own tokens overlaps.

    A token can have several, as a merged entity does.
    """
    starts = [token.idx for token in doc]
    stops = [token.idx + len(token) for token in doc]
    words: list[list[int]] = [[] for _ in starts]
    for token in traced:
        for position in range(bisect_right(stops, token.start), bisect_left(starts, token.stop)):
            words[position].append(word_ids[token.term])
    return words


def _mean_shares(
    words: list[int], topic_counts: Mapping[int, Sequence[tuple[int, float]]], bag: Counter[int]
) -> list[tuple[int, float]]:
    """Average the topic shares of some words, given how each one's count divides among topics."""
    shares: defaultdict[int, float] = defaultdict(float)
    for word in words:
        for topic, count in topic_counts.get(word, ()):
            shares[int(topic)] += float(count) / (bag[word] * len(words))
    return sorted(shares.items())
