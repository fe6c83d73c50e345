"""Looks into saved files, as someone who was given one could."""

import io

import numpy as np

from gensim_ot.core.arrays import unit_rows
from gensim_ot.storage import container

SECRETS = ("Quillfeather", "sarcoidosis", "ZX48151623", "あきこさんのひみつ")


def saved(thing, **options):
    file = io.BytesIO()
    thing.save(file, **options)
    return file.getvalue()


def spelled_out(data, words=SECRETS):
    """Those of the words that are in some bytes, in UTF-8 or as JSON escapes them."""
    data = data.lower()
    return [
        word
        for word in words
        if word.encode().lower() in data or word.encode("unicode_escape").lower() in data
    ]


def arrays_in(model):
    def walk(value):
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, dict):
            yield from walk(list(value.values()))
        elif isinstance(value, list):
            for item in value:
                yield from walk(item)

    file = io.BytesIO(saved(model, ignore=["labels"]))
    _, state = container.SavedFile(file, "model").read(trusted=False)
    return list(walk(state))


def closest_to_a_document(model, embeddings):
    """The largest cosine between a stored vector and an embedding, as given or projected."""
    given = unit_rows(embeddings)
    projected = unit_rows(model.snapshot().fit.embedding_head.projection(given))
    closest = 0
    for array in arrays_in(model):
        if array.dtype.kind == "f" and array.ndim and array.shape[-1] >= 32 and array.size:
            stored = unit_rows(np.atleast_2d(array)[:, :32].astype(np.float32))
            closest = max(closest, (stored @ projected.T).max(), (stored @ given.T).max())
    return closest
