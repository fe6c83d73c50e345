"""Word vectors for the tickets' themes, with words that no ticket has."""

import zlib

import numpy as np
from gensim.models import KeyedVectors
from tickets import THEMES

UNSEEN = {
    "billing": "surcharge rebate overdraft",
    "delivery": "postman lorry crate",
    "login": "passphrase captcha authenticator",
}


def vector(word, theme):
    noise = np.random.default_rng(zlib.crc32(word.encode())).normal(size=24)
    return (np.eye(24)[list(THEMES).index(theme)] + noise / 8).astype(np.float32)


def table():
    return {w: vector(w, t) for t in THEMES for w in f"{THEMES[t]} {UNSEEN[t]}".split()}


def write(path, vectors=None, **options):
    vectors, keyed = vectors or table(), KeyedVectors(24)
    keyed.add_vectors(list(vectors), list(vectors.values()))
    keyed.save_word2vec_format(str(path), **options)
    return path
