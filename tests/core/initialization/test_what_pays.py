"""Each choice that steers a default fit, against the same fit without it.

Merging, the leaves and the common direction are in ``test_untidy_corpora``, the consensus in
``test_consensus``, and what shapes the mixture model in ``test_corrections``.
"""

from functools import cache

import numpy as np
import pytest
from noisy import Noisy
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

from gensim_ot import OTLdaModel, StcModel
from gensim_ot.core.arrays import unit_rows
from gensim_ot.core.geometry import clustering, word_space
from gensim_ot.core.initialization import first_topics
from gensim_ot.core.workers import Workers

CORPORA = {
    "faint": {"themes": 4, "documents": 500, "length": 20, "on_theme": 0.2},
    "many": {"themes": 8, "documents": 800, "length": 14, "on_theme": 0.3},
    "mixed": {"themes": 12, "documents": 1200, "length": 20, "on_theme": 0.25},
}


@cache
def samples(name):
    return [Noisy(**CORPORA[name], seed=seed) for seed in range(3)]


def agreement(name):
    """The mean agreement of the main topics with the themes."""
    scores = []
    for data in samples(name):
        cls, corpus = (StcModel, data.joined(4)) if name == "mixed" else (OTLdaModel, data.corpus)
        model = cls(corpus, data.themes, data.dictionary, random_state=0, workers=1)
        scores.append(adjusted_mutual_info_score(data.labels, model.assign(data.corpus, 0)))
    return np.mean(scores)


default_agreement = cache(agreement)


def equal_weights(data, runs):
    return np.ones(len(data.vocabulary), np.float32)


@pytest.mark.parametrize(
    ("corpus", "choice", "without"),
    [
        ("faint", "initialization.document_clusters._mean_relevance", equal_weights),
        ("faint", "geometry.word_space.WordSpace.weighted", property(lambda s: s.directions)),
        ("faint", "geometry.clustering._SWEEPS", 0),
        ("faint", "otlda.fast.word_relevance", lambda parts, topics: None),
        ("many", "geometry.word_space._POWER_STEPS", 0),
        ("mixed", "initialization.mixed_documents._FINAL_PASSES", 0),
    ],
    ids=["rough runs", "salience", "moves", "relevance", "power steps", "final passes"],
)
def test_the_themes_are_found_less_well_without(corpus, choice, without, monkeypatch):
    default = default_agreement(corpus)
    monkeypatch.setattr(f"gensim_ot.core.{choice}", without)
    assert agreement(corpus) < default - 0.005


def test_otlda_starts_so_near_its_barycenters_that_one_pass_is_enough():
    for data in samples("faint"):
        model = OTLdaModel(data.corpus, data.themes, data.dictionary, random_state=0)
        assert len(model.history) == 1


@pytest.mark.parametrize("seed", range(3))
def test_k_means_gives_a_centre_to_each_small_group(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(6), [50, 2, 2, 2, 2, 2])
    points = unit_rows(np.eye(6)[groups] + rng.normal(size=(60, 6)) / 1000)
    labels = clustering.k_means(points, 6, Workers(), rng)
    assert adjusted_mutual_info_score(groups, labels) == pytest.approx(1)


def test_a_strong_direction_counts_for_more_than_a_faint_one_but_does_not_drown_it():
    latent = np.array([[100, 1], [100, -1]], np.float32)
    tfidf = sparse.identity(2, np.float32, "csr")
    space = word_space.embed(tfidf, latent, None, Workers(), np.random.default_rng(0))
    faint, strong = np.abs(space.directions[0])
    assert 2 < strong / faint < 5


def test_a_mixture_must_lead_by_more_than_chance():
    noise = np.random.default_rng(0).normal(size=400)
    noise -= noise.mean()
    assert not first_topics._clearly_leads(noise + 0.1, np.zeros(400))
    assert first_topics._clearly_leads(noise + 0.2, np.zeros(400))
