"""Knows the embedding of a blank text: many documents have it, and none of them has a word.

It is known by a fingerprint, which tells nothing of the text and allows for an encoder's rounding.
"""

import numpy as np

from gensim_ot.core.arrays import Floats, Mask

FINGERPRINT_SIZE = 8
_FEWEST_COPIES, _BLANK_TOLERANCE, _MOST_KEPT = 3, 0.2, 64


def fingerprints(rows: Floats) -> Floats:
    """Sum each unit row up in a few numbers, each of about size one."""
    waves = np.cos(
        np.outer(np.arange(1, rows.shape[1] + 1) ** 2, np.sqrt(np.arange(FINGERPRINT_SIZE) + 0.5))
    )
    return rows @ (np.sqrt(2) * waves).astype(np.float32)


def with_recurring(known: Floats, prints: Floats) -> Floats:
    """Add the fingerprints that recur among those of documents without words."""
    prints = prints[prints.any(axis=1) & ~are_known(prints, known)]
    cells = np.rint(prints / _BLANK_TOLERANCE).astype(np.int32)
    _, firsts, counts = np.unique(cells, return_index=True, return_counts=True, axis=0)
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= _FEWEST_COPIES)]
    return np.vstack((known, prints[firsts[commonest]]))[:_MOST_KEPT]


def are_known(prints: Floats, known: Floats) -> Mask:
    """Say which fingerprints are among the known ones."""
    found = np.zeros(len(prints), bool)
    for blank in known:
        found |= np.linalg.norm(prints - blank, axis=1) < _BLANK_TOLERANCE
    return found
