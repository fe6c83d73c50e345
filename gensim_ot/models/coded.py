"""A fit's classifier at work: the sample that it learns from, and the codes that it gives."""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from gensim_ot.analysis.checking import Checked
from gensim_ot.analysis.model_tables import with_texts
from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot, shares, stratified_sample
from gensim_ot.core.corpus.block import Block, concatenate
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.repeated_text import bag_hashes
from gensim_ot.core.labels.classifier import FEWEST_CALIBRATING, KnownLabels, LabelClassifier
from gensim_ot.core.labels.spreading import LabelSample
from gensim_ot.core.messages import warn
from gensim_ot.core.posteriors import has_content
from gensim_ot.core.workers import Workers
from gensim_ot.models.given_labels import given_labels, joined, numbered
from gensim_ot.models.snapshot import Snapshot

_MOST_LABELLED, _MOST_UNLABELLED = 50_000, 20_000  # that a classifier learns from
_SURE = 30.0  # the lead of a labelled document's code, in logits


class NoCodesError(RuntimeError, AttributeError):
    """Also an AttributeError, so that ``hasattr`` and debuggers can look at ``classes``."""


class Coded(NamedTuple):
    """Documents as a classifier reads them."""

    logits: Floats  # zero for a document without content
    probabilities: Floats
    codes: Ints  # -1 in a topic that no code covers
    is_labelled: Mask
    has_content: Mask
    is_blank: Mask  # as far as any texts show


def read(snapshot: Snapshot, corpus: Any, texts: Any) -> Iterator[Block]:
    """Yield whole documents, with their main ``topics``, ``keys`` and any ``projected``.

    Of its two keys, a document's text gives the first and its words the second. Zero is none.
    """
    first = 0
    for batch, own in with_texts(snapshot.mixtures(corpus), texts):
        block = Block.of_csr(batch.counts, first)
        keys = np.zeros((len(block), 2), np.int64)
        keys[:, 0], keys[:, 1] = (
            list(map(_digest, own)) if own else 0,
            bag_hashes(block).view(np.int64),
        )
        points = {} if batch.points is None else {"projected": batch.points}
        block = block.with_metadata(keys=keys, **points)
        # A classifier reads no word vectors, so a document may have a topic and nothing to code it by.
        yield block.with_metadata(topics=np.where(has_content(block), batch.main_topics(), -1))
        first += len(block)


def labels_in(keys: Ints, labelled: KnownLabels) -> Ints:
    """Return the code that each document was given, or -1."""
    by_text, by_words = map(labelled.find, keys.T)
    return np.where(by_text >= 0, by_text, by_words)


def keys_of(snapshot: Snapshot, corpus: Any, texts: Any) -> Ints:
    """Return each document's two keys."""
    return np.vstack([block.metadata["keys"] for block in read(snapshot, corpus, texts)])


def own_keys(keys: Ints) -> Ints:
    """Know documents by their texts or, without those, by their words."""
    return np.where(keys[:, 0] != 0, keys[:, 0], keys[:, 1])


def with_labels(labelled: KnownLabels, keys: Ints, labels: Ints) -> KnownLabels:
    """Remember the documents that have a label."""
    own = own_keys(keys)
    is_kept = (labels >= 0) & (own != 0)
    return labelled.including(own[is_kept], labels[is_kept])


def gather(
    snapshot: Snapshot,
    corpus: Any,
    texts: Any,
    labels: Ints,
    seed: int,
    outside: Block | None = None,
) -> tuple[LabelSample, Ints]:
    """Keep a bounded sample, with any labelled documents from `outside` the corpus.

    Also return the keys of all the corpus's documents.
    """
    known, unknown = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
    wanted = np.zeros(len(labels), bool)
    wanted[np.random.default_rng(seed).permutation(unknown)[:_MOST_UNLABELLED]] = True
    if len(known):
        wanted[known[stratified_sample(labels[known], _MOST_LABELLED)]] = True
    blocks, keys = [], []
    for block in read(snapshot, corpus, texts):
        keys.append(block.metadata["keys"])
        is_kept = wanted[block.positions] & (block.metadata["topics"] >= 0)
        blocks.append(block.with_metadata(labels=labels[block.positions]).select(is_kept))
    if not any(len(block.words) for block in blocks):
        raise ValueError("No document has a word that the model knows. Check the dictionary.")
    if outside is not None:
        blocks.append(_read_again(snapshot, outside, blocks[0]))
    sample = LabelSample(
        concatenate(blocks), len(snapshot.fit.tokens), Workers.of(snapshot.workers), seed
    )
    return sample, np.vstack(keys)


def _read_again(snapshot: Snapshot, examples: Block, like: Block) -> Block:
    """Give kept documents the present topics, and embeddings only if the corpus has them."""
    metadata = {name: examples.metadata[name] for name in ("keys", "labels")}
    if "projected" in like.metadata:
        no_points = np.zeros((len(examples), like.metadata["projected"].shape[1]), np.float32)
        metadata["projected"] = examples.metadata.get("projected", no_points)
    examples = replace(examples, num_words=like.num_words, metadata=metadata)
    return examples.with_metadata(
        topics=snapshot.fit.inferencer.proportions(examples).argmax(axis=1)
    )


def code(snapshot: Snapshot, corpus: Any, texts: Any) -> Coded:
    """Code a corpus. A labelled document keeps its label."""
    classifier = classifier_of(snapshot)

    def coded(block: Block) -> Coded:
        topics, labels = (
            block.metadata["topics"],
            labels_in(block.metadata["keys"], classifier.labelled),
        )
        is_labelled, has_content = labels >= 0, topics >= 0
        logits = classifier.logits(block) * has_content[:, None]
        sure = (np.ptp(logits, axis=1, keepdims=True) + _SURE) * one_hot(
            labels, len(classifier.codes)
        )
        probabilities = softmax(logits := logits + sure, axis=1)
        probabilities[~has_content & ~is_labelled] = shares(classifier.sizes[None])
        is_left = classifier.abstains & ~is_labelled & ~(classifier.covered[topics] & has_content)
        codes = np.where(is_left, -1, probabilities.argmax(axis=1))
        is_blank = (block.metadata["keys"][:, 0] == 0) & (texts is not None)
        return Coded(logits, probabilities, codes, is_labelled, has_content, is_blank)

    return Coded(*map(np.concatenate, zip(*map(coded, read(snapshot, corpus, texts)), strict=True)))


def check(snapshot: Snapshot, corpus: Any, texts: Any, checked: Any) -> Checked:
    """Code a corpus, beside a sample's true codes. The classifier may never give some of those."""
    found, known = code(snapshot, corpus, texts), classifier_of(snapshot).codes
    given = given_labels("checked", checked, size := len(found.codes))
    truth = numbered(given, names := joined(known, given.values()), size)
    probabilities = np.pad(found.probabilities, ((0, 0), (0, len(names) - len(known))))
    predicted = np.where(found.has_content | found.is_labelled, found.codes, -1)
    columns = probabilities, predicted, found.is_labelled, truth, ~found.is_blank
    return Checked(*columns, names, classifier_of(snapshot).is_calibrated)


def probabilities(snapshot: Snapshot, corpus: Any, texts: Any) -> Floats:
    """Return documents by codes, with NaN where no labels back the figure."""
    found = code(snapshot, corpus, texts)
    if not classifier_of(snapshot).is_calibrated:
        warn(
            f"Probabilities need {FEWEST_CALIBRATING} labels to be calibrated on, and are NaN "
            "until then. Label more documents; documents_to_label chooses them."
        )
        found.probabilities[~found.is_labelled] = np.nan
    return found.probabilities


def cosines(
    snapshot: Snapshot, sample: LabelSample, codebook: dict[Hashable, Any], embeddings: Any
) -> Floats:
    """Compare documents with the codes' sentences: by any embeddings, or else by words."""
    if embeddings is None or snapshot.fit.embedding_head is None:
        sentences = concatenate(list(read(snapshot, list(codebook.values()), None)))
        unknown = list(compress(codebook, sentences.sizes == 0))
        if unknown:
            problem = f"The topics know no word of what the codebook says of {unknown[0]!r}."
            cure = "Describe it in the texts' own words, or use an encoder."
            if len(codebook) - len(unknown) < 2:
                raise ValueError(f"{problem} {cure}")
            warn(f"{problem} It is learned only from labels. {cure}")
        return sample.plain @ sample.placed(sentences).T
    (rows := Embeddings.of(embeddings)).check_rows(len(codebook))
    (projection := snapshot.fit.embedding_head.projection).check_width(rows)
    points = sample.documents.metadata["projected"]
    return projection.restored(points) @ rows.rows(slice(None)).T * points.any(axis=1)[:, None]


def knowing_texts(classifier: LabelClassifier, texts: list[str], labels: Any) -> LabelClassifier:
    """Let a classifier know its labelled documents by their texts."""
    given = {row: label for row, label in enumerate(labels) if label in classifier.codes}
    keys = np.array([(_digest(text), 0) for text in texts], np.int64).reshape(-1, 2)
    labelled = with_labels(classifier.labelled, keys, numbered(given, classifier.codes, len(texts)))
    return replace(classifier, labelled=replace(labelled, count=classifier.labelled.count))


def names_of(codes: Ints, classifier: LabelClassifier) -> list[Hashable]:
    """Return the user's own values, and ``None`` for -1."""
    return list(map((*classifier.codes, None).__getitem__, codes.tolist()))


def classifier_of(snapshot: Snapshot) -> LabelClassifier:
    """Return a fit's classifier, or refuse the call."""
    if snapshot.learned.classifier is None:
        raise NoCodesError("This model has no codes. Call label, with labels or a codebook.")
    return snapshot.learned.classifier


def _digest(text: str) -> int:
    line = unicodedata.normalize("NFC", " ".join(text.split())).encode(errors="replace")
    digest = hashlib.blake2b(line, digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True) if line else 0
