"""Reads the labelled corpora that the benchmarks take by path. None is in the repository.

20ng.tsv.gz        20 Newsgroups, collected by Ken Lang, in the "bydate" split
20ng-raw.jsonl.gz  the same posts before tokenising, as objects with a split, a label and a text
snippets.tsv.gz    web search snippets of Phan, Nguyen and Horiguchi (2008), as prepared in STTM
tweets.tsv.gz      TREC 2011-2012 tweets, prepared by Yin and Wang (2014), from STTM
vectors.npz        `words` and `vectors`, from spaCy's en_core_web_lg
raw/NAME.jsonl.gz  objects with a text and, where they apply, a split, label, group, date and lang
raw/NAME.npy       a sentence embedding for each of those rows
wild/NAME.jsonl.gz objects with a text, a label and, where they apply, a lang and a document
several/NAME.jsonl.gz  objects with a text and a list of labels; embeddings as in raw/

A line of a TSV holds a split ("train" or "test"), a label, and space-separated tokens.
"""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from gensim.corpora import Dictionary
from gensim.matutils import corpus2csc
from gensim.models import KeyedVectors
from sklearn.feature_extraction.text import CountVectorizer

RAW = "banking77", "clinc150", "stackoverflow", "agnews", "ohsumed", "20ng"

Row = tuple[str, str, list[str]]


class Split:
    """Documents in each of the forms that some model wants."""

    embeddings: np.ndarray  # of a raw corpus
    records: list[dict]

    def __init__(self, rows: Sequence[Row], dictionary: Dictionary) -> None:
        self.labels = [label for _, label, _ in rows]
        self.texts = [[word for word in text if word in dictionary.token2id] for *_, text in rows]
        self.bags = [dictionary.doc2bow(text) for text in self.texts]
        self.counts = corpus2csc(self.bags, len(dictionary), dtype=np.float32).T.tocsr()


class Corpus:
    """Two splits, over the commonest `words` of the training split, or all."""

    def __init__(self, name: str, rows: Sequence[Row], words: int | None = None) -> None:
        train, test = ([row for row in rows if row[0] == split] for split in ("train", "test"))
        self.name, self.rows, self.dictionary = name, rows, Dictionary(text for *_, text in train)
        if words:
            self.dictionary.filter_extremes(1, 1.0, words)
        self.words = [self.dictionary[i] for i in range(len(self.dictionary))]
        self.train, self.test = Split(train, self.dictionary), Split(test, self.dictionary)


def load(path: Path) -> Corpus:
    with gzip.open(path, "rt", encoding="utf8") as lines:
        fields = [line.rstrip("\n").split("\t") for line in lines]
    rows = [(split, label, tokens.split()) for split, label, tokens in fields]
    return Corpus(path.name.split(".")[0], rows)


def read_lines(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf8") as lines:
        return list(map(json.loads, lines))


def read_records(folder: Path, name: str) -> list[dict]:
    return read_lines(folder / "raw" / f"{name}.jsonl.gz")


def load_raw(folder: Path, name: str) -> Corpus:
    """Keep the words of three training texts or more, without scikit-learn's stop words."""
    records = read_records(folder, name)
    counter = CountVectorizer(stop_words="english", token_pattern=r"\b[^\W\d_]\w+", min_df=3)
    counter.fit(record["text"] for record in records if record["split"] == "train")
    split_text, known = counter.build_analyzer(), counter.vocabulary_
    rows = [
        (r["split"], r["label"], [w for w in split_text(r["text"]) if w in known]) for r in records
    ]
    data, embeddings = (
        Corpus(name, rows),
        np.load(folder / "raw" / f"{name}.npy").astype(np.float32),
    )
    data.stray = Split([row for row in rows if row[0] == "stray"], data.dictionary)
    for split in "train", "test", "stray":
        own = [d for d, row in enumerate(rows) if row[0] == split]
        getattr(data, split).records = [records[d] for d in own]
        getattr(data, split).embeddings = (embeddings.T / np.linalg.norm(embeddings, axis=1)).T[own]
    return data


def load_vectors(folder: Path) -> KeyedVectors:
    stored = np.load(folder / "vectors.npz")
    vectors = KeyedVectors(stored["vectors"].shape[1])
    vectors.add_vectors(stored["words"].tolist(), stored["vectors"].astype(np.float32))
    return vectors
