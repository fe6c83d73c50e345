"""The default path's local step, against the paper's three steps in plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from planted import Planted, as_block
from scipy.special import entr, softmax

from gensim_ot import OTLdaModel
from gensim_ot.core.otlda import fast


def dense(kernel):
    """A topic's words by a document's words."""
    full = kernel.far[:, kernel.group].astype(np.float64)
    np.add.at(full, (np.arange(len(full))[:, None], kernel.near), kernel.excess)
    return full.T


def sinkhorn(matrix, topic, masses, sweeps):
    """Return the dual value in units of γ, and log K v."""
    u = topic
    for _ in range(sweeps):
        ktu = matrix.T @ u
        kv = matrix @ (masses / ktu)
        u = topic / kv
    return -masses @ np.log(ktu) - topic @ np.log(kv), np.log(kv)


@pytest.mark.parametrize(("length", "softness"), [(4, 1), (40, 1), (4, 60), (40, 60)])
def test_the_local_step_matches_plain_sinkhorn(length, softness):
    data = Planted(documents=40, length=length)
    solver = OTLdaModel(data.corpus, 7, data.dictionary, random_state=0, passes=0)._solver
    solver = replace(solver, temperature=softness * solver.temperature, mixed=False)
    mixed = [a + b for a, b in zip(data.corpus[:10], data.corpus[1:11], strict=True)]
    block = as_block([[], *mixed, *data.corpus])
    step_1, step_3 = solver.geometry.cost_kernel, solver.geometry.topic_kernel
    topics = solver.topics.astype(np.float64)

    log_sums, mass = np.zeros(topics.shape), np.zeros(7)
    cost = entropy = contests = 0
    for counts in block.to_csr().toarray().astype(np.float64)[1:]:
        masses = counts * solver.frequencies.idf * solver.relevance
        masses /= masses.sum()
        bounds = -step_1.regularizer * np.log(topics @ dense(step_1)) @ masses
        rivals = np.argsort(bounds)[: solver.shortlist]
        rivals = rivals[bounds[rivals] <= bounds.min() + fast._MARGIN * solver.temperature]
        values = [
            sinkhorn(dense(step_1), topics[k], masses, fast.ASSIGNING_SWEEPS)[0] for k in rivals
        ]
        shares = softmax(np.array(values) * -step_1.regularizer / solver.temperature)
        contests += np.sort(shares)[:-1].sum() > 0.01
        plan = shares * counts.sum()
        for k, part in zip(rivals, plan, strict=True):
            value, log_kv = sinkhorn(dense(step_3), topics[k], masses, fast.BARYCENTER_SWEEPS)
            log_sums[k] += part * log_kv
            mass[k] += part
            cost += part * step_3.regularizer * (value - entr(masses).sum())
        entropy += entr(plan).sum()

    found = solver.local_step(block, {})
    assert contests > 0 or softness == 1
    sums = found.log_by_word + found.log_by_group[:, step_3.group]
    np.testing.assert_allclose(sums, log_sums, rtol=2e-3, atol=0.05)
    np.testing.assert_allclose(found.mass, mass, rtol=2e-3, atol=1e-9)
    np.testing.assert_allclose([found.cost, found.entropy], [cost, entropy], rtol=2e-3)
