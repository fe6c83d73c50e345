"""Recognises the embedding that an encoder gives a blank text, so that it can count as none.

Many documents have that same embedding, and none of them has a word. A model remembers it by a
fingerprint, which tells nothing of the text and allows for an encoder's rounding.
"""

import numpy as np

from gensim_ot.core.arrays import Floats, Mask

FINGERPRINT_SIZE = 8  # numbers
_TOLERANCE = 0.2  # the distance within which two fingerprints are of the same embedding
_FEWEST_COPIES = 3  # documents without words that must share an embedding for it to be blank
_MOST_KEPT = 64  # fingerprints that a model remembers


def fingerprints(rows: Floats) -> Floats:
    """Sum up each unit row in a few numbers, each of about size one.

    They are its products with fixed waves, which serve as random directions that need no seed.
    """
    dimensions = np.arange(1, rows.shape[1] + 1)
    frequencies = np.sqrt(np.arange(FINGERPRINT_SIZE) + 0.5)
    waves = np.sqrt(2) * np.cos(np.outer(dimensions**2, frequencies))
    return rows @ waves.astype(np.float32)


def with_recurring(known: Floats, prints: Floats) -> Floats:
    """Add to the `known` fingerprints any that recur in `prints`, of documents without words."""
    is_new = prints.any(axis=1) & ~are_known(prints, known)
    prints = prints[is_new]
    rounded = np.rint(prints / _TOLERANCE).astype(np.int32)
    _, first_rows, copies = np.unique(rounded, return_index=True, return_counts=True, axis=0)

    num_recurring = np.count_nonzero(copies >= _FEWEST_COPIES)
    commonest = np.argsort(-copies, kind="stable")[:num_recurring]
    return np.vstack((known, prints[first_rows[commonest]]))[:_MOST_KEPT]


def are_known(prints: Floats, known: Floats) -> Mask:
    """Say which fingerprints are among the `known` ones."""
    is_known = np.zeros(len(prints), bool)
    for blank in known:
        is_known |= np.linalg.norm(prints - blank, axis=1) < _TOLERANCE
    return is_known
