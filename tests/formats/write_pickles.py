"""Write the fixtures in which release 0.3 names its classes by modules that have moved since.

Run it with that release first on ``PYTHONPATH``. A fixture that exists is never written again.
"""

import gzip
import json
import pickle
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

import gensim_ot
from gensim_ot import Preprocessor, StcModel, TextModel, search

FOLDER = Path(__file__).parent / "3"
PROTOCOL = 2  # which every Python reads, and which uses no buffers of NumPy's
TEXTS = [
    "apple pear plum",
    "pear plum cherry",
    "plum cherry apple",
    "cherry apple pear",
    "hammer chisel saw",
    "chisel saw drill",
    "saw drill hammer",
    "drill hammer chisel",
]


def pickle_arrays_as_numpy_1_does():
    """NumPy 2 reads the module that NumPy 1 names, and NumPy 1 may not know that of NumPy 2."""
    for value in np.zeros(1), np.float32(0):
        constructor = value.__reduce__()[0]
        constructor.__module__ = "numpy.core.multiarray"


class SplitAtSpaces:
    """A tokenizer of the user's own, with which a `Preprocessor` can only be pickled."""

    def __init__(self, vocab):
        self.vocab = vocab

    def __call__(self, text):
        return Doc(self.vocab, words=text.split())


def write_preprocessors():
    nlp = Language()
    nlp.tokenizer = import_module("write_pickles").SplitAtSpaces(nlp.vocab)
    custom = Preprocessor(nlp, no_above=1.0)
    custom.fit_transform(TEXTS)
    pickled = {"unfitted": Preprocessor(Language(), no_above=1.0), "custom": custom}
    data = gzip.compress(pickle.dumps(pickled, PROTOCOL), mtime=0)
    (FOLDER / "pickled-preprocessors.gz").write_bytes(data)


def write():
    texts = [f"{text} {extra}" for text in TEXTS for extra in text.split()] * 5
    topics = TextModel(2, "xx", preprocessor_options={"phrases": False, "no_above": 1.0}).fit(texts)
    topics.rename_topics({int(topics.assign(TEXTS[:1], 0)[0]): "Fruit"})
    model = topics.model
    model.lifecycle_events.clear()
    encoded = topics.encode(TEXTS)
    pickled = {
        "topics": topics,
        "encoded": encoded,
        "state": model.state,
        "answers": model[list(encoded.corpus)],
    }
    (FOLDER / "pickled.gz").write_bytes(gzip.compress(pickle.dumps(pickled, PROTOCOL), mtime=0))

    corpus = list(topics.encode(texts).corpus)
    model.overview = model.table(3)
    model.search = search(StcModel, corpus, model.id2word, {"num_topics": [2]}, random_state=0)
    model.search.best_model.lifecycle_events.clear()
    model.save(FOLDER / "attached.gz", pickle_protocol=PROTOCOL)

    expected = {
        "texts": TEXTS,
        "names": topics.names,
        "topics": topics.assign(TEXTS, 0).tolist(),
        "overview": str(model.overview),
        "search": str(model.search),
    }
    (FOLDER / "pickled.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    if not gensim_ot.__version__.startswith("0.3"):
        sys.exit(f"This needs release 0.3, and found {gensim_ot.__version__}.")
    pickle_arrays_as_numpy_1_does()
    if not (FOLDER / "pickled.json").exists():
        write()
    if not (FOLDER / "pickled-preprocessors.gz").exists():
        write_preprocessors()
