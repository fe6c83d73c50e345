"""The stages that all models share: the start, and renumbering topics."""

import numpy as np
import pytest
from planted import as_block, themes_of

from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.solver import Initialization


def test_any_start_can_be_swapped_in(kind, planted, monkeypatch):
    clusters = (np.array(planted.labels) + 1) % 4
    monkeypatch.setattr(
        "gensim_ot.core.training.fitting.find_first_topics",
        lambda data, *_: Initialization(data.sample, clusters, 4),
    )
    assert themes_of(kind(planted.corpus, 4, planted.dictionary)) == [3, 0, 1, 2]


def test_renumbering_permutes_merges_drops_and_adds(fitted, planted):
    old, block = fitted._solver, as_block(planted.corpus)
    order = np.array([2, 0, 3, 1])
    permuted = Renumbering(order).apply(old)
    np.testing.assert_allclose(permuted.topics[order], old.topics)
    assert (permuted.proportions(block).argmax(1) == order[old.proportions(block).argmax(1)]).all()

    new = Renumbering(np.array([2, 0, -1, 2]), fresh=old.topics[2:3]).apply(old)
    merged = np.average(old.topics[[0, 3]], axis=0, weights=old.mass[[0, 3]])
    np.testing.assert_allclose(new.topics, [old.topics[1], old.topics[2], merged], rtol=1e-5)
    np.testing.assert_allclose(new.mass, [old.mass[1], 0, old.mass[0] + old.mass[3]])
    expected = np.array([2, 0, 1, 2])[old.proportions(block).argmax(axis=1)]
    np.testing.assert_array_equal(new.proportions(block).argmax(axis=1), expected)
    with pytest.raises(ValueError, match="below 2"):
        Renumbering(np.array([0, 0, 0, 3])).apply(old)
