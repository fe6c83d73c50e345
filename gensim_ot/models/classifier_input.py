"""Reads a corpus as the label classifier needs it, and draws the sample that it learns from."""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from gensim_ot.analysis.given_texts import with_texts
from gensim_ot.core.arrays import Floats, Ints, Mask, stratified_sample
from gensim_ot.core.corpus.block import Block, concatenate, has_content
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.repeated_text import bag_hashes
from gensim_ot.core.labels.known_labels import TEXT_KEY, WORDS_KEY
from gensim_ot.core.labels.label_sample import LabelSample
from gensim_ot.core.messages import warn
from gensim_ot.core.workers import Workers
from gensim_ot.models.snapshot import Snapshot

_MOST_LABELLED = 50_000  # documents in a sample, about
_MOST_UNLABELLED = 20_000  # documents in a sample


def read_documents(snapshot: Snapshot, corpus: Any, texts: Any) -> Iterator[Block]:
    """Yield blocks of whole documents, even where the model reads their passages.

    The metadata has their pairs of ``keys``, their main ``topics`` and any ``projected``
    embeddings. The topic is -1 for a document in which the classifier has nothing to read.
    """
    first = 0
    for batch, batch_texts in with_texts(snapshot.mixtures(corpus), texts):
        block = Block.of_csr(batch.counts, first)
        first += len(block)
        if batch.projected is not None:
            block = block.with_metadata(projected=batch.projected)

        keys = np.zeros((len(block), 2), np.int64)
        keys[:, WORDS_KEY] = bag_hashes(block).view(np.int64)
        if batch_texts:
            keys[:, TEXT_KEY] = [text_key(text) for text in batch_texts]
        # Word vectors can give a document a topic, but the classifier reads none.
        topics = np.where(has_content(block), batch.main_topics(), -1)
        yield block.with_metadata(keys=keys, topics=topics)


def text_key(text: str) -> int:
    """Return a text's digest, whatever its spacing and Unicode form. That of a blank is zero."""
    normalised = unicodedata.normalize("NFC", " ".join(text.split()))
    if not normalised:
        return 0
    digest = hashlib.blake2b(normalised.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def keys_of(snapshot: Snapshot, corpus: Any, texts: Any) -> Ints:
    """Return each document's pair of keys."""
    return _keys_in(read_documents(snapshot, corpus, texts))


def keys_and_documents(
    snapshot: Snapshot, corpus: Any, texts: Any, size: int
) -> tuple[Ints, Iterator[Block]]:
    """Return the keys of a corpus of `size` documents, and an iterator over the documents.

    The keys decide which documents have labels, and so which ones a sample keeps. A corpus that
    a sample can hold whole is read once. A larger one is not held, so the iterator reads it again.
    """
    if size > _MOST_UNLABELLED:
        if isinstance(texts, Iterator):
            texts = list(texts)
        return keys_of(snapshot, corpus, texts), read_documents(snapshot, corpus, texts)
    blocks = list(read_documents(snapshot, corpus, texts))
    return _keys_in(blocks), iter(blocks)


def sample_and_keys(
    snapshot: Snapshot, corpus: Any, texts: Any, labels: Ints, seed: int
) -> tuple[LabelSample, Ints]:
    """Draw a sample of a corpus whose labels are known. Also return all its documents' keys."""
    keys = np.empty((len(labels), 2), np.int64)

    def noting_keys() -> Iterator[Block]:
        for block in read_documents(snapshot, corpus, texts):
            keys[block.positions] = block.metadata["keys"]
            yield block

    return draw_sample(snapshot, noting_keys(), labels, seed), keys


def draw_sample(
    snapshot: Snapshot,
    documents: Iterable[Block],
    labels: Ints,
    seed: int,
    outside: Block | None = None,
) -> LabelSample:
    """Keep a bounded sample of what `read_documents` yields.

    Any labelled documents from `outside` the corpus are added to it.
    """
    is_drawn = _drawn(labels, seed)
    blocks = []
    for block in documents:
        is_kept = is_drawn[block.positions] & (block.metadata["topics"] >= 0)
        blocks.append(block.with_metadata(labels=labels[block.positions]).select(is_kept))
    if not any(len(block.words) for block in blocks):
        raise ValueError("No document has a word that the model knows. Check the dictionary.")
    if outside is not None:
        blocks.append(_read_again(snapshot, outside, like=blocks[0]))
    return LabelSample(
        documents=concatenate(blocks),
        num_topics=len(snapshot.fit.tokens),
        workers=Workers.of(snapshot.workers),
        seed=seed,
    )


def codebook_cosines(
    snapshot: Snapshot, sample: LabelSample, codebook: Mapping[Hashable, Any], embeddings: Any
) -> Floats:
    """Return a sample's documents by a codebook's sentences: the cosines between them.

    They are compared by the sentences' `embeddings`, or by words if there are none.
    """
    head = snapshot.fit.embedding_head
    if embeddings is None or head is None:
        sentences = concatenate(list(read_documents(snapshot, list(codebook.values()), None)))
        _check_sentences(codebook, is_empty=sentences.sizes == 0)
        return sample.vectors @ sample.vectors_of(sentences).T

    table = Embeddings.of(embeddings)
    table.check_rows(len(codebook))
    head.projection.check_width(table)
    projected = sample.documents.metadata["projected"]
    cosines = head.projection.restored(projected) @ table.rows(slice(None)).T
    return cosines * projected.any(axis=1, keepdims=True)


def _keys_in(blocks: Iterable[Block]) -> Ints:
    return np.vstack([block.metadata["keys"] for block in blocks])


def _drawn(labels: Ints, seed: int) -> Mask:
    """Mark some unlabelled documents at random, and labelled ones evenly from every class."""
    is_drawn = np.zeros(len(labels), bool)
    unlabelled = np.random.default_rng(seed).permutation(np.flatnonzero(labels < 0))
    is_drawn[unlabelled[:_MOST_UNLABELLED]] = True
    labelled = np.flatnonzero(labels >= 0)
    if len(labelled):
        is_drawn[labelled[stratified_sample(labels[labelled], _MOST_LABELLED)]] = True
    return is_drawn


def _read_again(snapshot: Snapshot, examples: Block, like: Block) -> Block:
    """Make documents that were kept from an earlier call fit in with a block of this one.

    They get the present topics, and keep their embeddings only if the block has some.
    """
    metadata = {"keys": examples.metadata["keys"], "labels": examples.metadata["labels"]}
    if "projected" in like.metadata:
        width = like.metadata["projected"].shape[1]
        no_embeddings = np.zeros((len(examples), width), np.float32)
        metadata["projected"] = examples.metadata.get("projected", no_embeddings)
    examples = replace(examples, num_words=like.num_words, metadata=metadata)
    topics = snapshot.fit.inferencer.proportions(examples).argmax(axis=1)
    return examples.with_metadata(topics=topics)


def _check_sentences(codebook: Mapping[Hashable, Any], is_empty: Mask) -> None:
    """Warn of a sentence without a known word, and refuse a codebook without two that have one."""
    undescribed = list(compress(codebook, is_empty))
    if not undescribed:
        return
    problem = f"The topics know no word of what the codebook says of {undescribed[0]!r}."
    advice = "Describe it in the texts' own words, or use an encoder."
    if len(codebook) - len(undescribed) < 2:
        raise ValueError(f"{problem} {advice}")
    warn(f"{problem} It is learned only from labels. {advice}")
