"""Reads the labelled corpora that the benchmarks take by path."""

import gzip
from pathlib import Path
from typing import NamedTuple

from gensim.corpora import Dictionary

Bags = list[list[tuple[int, int]]]


class Corpus(NamedTuple):
    """A corpus in two splits; the texts and labels are the training split's."""

    dictionary: Dictionary
    train: Bags
    test: Bags
    texts: list[list[str]]
    labels: list[str]


def load(path: Path) -> Corpus:
    """Read a gzipped TSV of split ("train" or "test"), label, and space-separated tokens."""
    with gzip.open(path, "rt", encoding="utf8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    texts = [tokens.split() for split, _, tokens in rows if split == "train"]
    dictionary = Dictionary(texts)
    return Corpus(
        dictionary,
        [dictionary.doc2bow(text) for text in texts],
        [dictionary.doc2bow(tokens.split()) for split, _, tokens in rows if split == "test"],
        texts,
        [label for split, label, _ in rows if split == "train"],
    )
