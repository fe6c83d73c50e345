"""What several runs agree on, and how many topics a corpus gets."""

from itertools import combinations

import numpy as np
import pytest
from planted import Joined, Planted, themes_of
from sklearn.metrics import adjusted_rand_score

from gensim_ot import StcModel
from gensim_ot.core.geometry.clustering import consensus
from gensim_ot.core.initialization import document_clusters
from gensim_ot.core.workers import Workers


@pytest.mark.parametrize("seed", range(3))
def test_runs_that_each_err_elsewhere_agree_on_the_truth(seed):
    rng, truth = np.random.default_rng(seed), np.arange(300) % 6
    runs = [np.where(rng.random(300) < 0.15, rng.integers(6, size=300), truth) for _ in range(7)]
    runs = [rng.permutation(6)[run] for run in runs] + [truth // 2, np.arange(300) % 7]
    assert adjusted_rand_score(truth, consensus(runs, Workers())) == 1


@pytest.mark.filterwarnings("ignore:These texts have no themes")
def test_the_consensus_repeats_itself_better_than_one_run(monkeypatch):
    data = Planted(themes=1, words=300, documents=1000, length=8)  # no theme to fall back on

    def agreement():
        models = (StcModel(data.corpus, 20, data.dictionary, random_state=s) for s in range(6))
        found = [model.assign(data.corpus, 0) for model in models]
        return np.mean([adjusted_rand_score(*pair) for pair in combinations(found, 2)])

    agreed = agreement()
    monkeypatch.setattr(
        "gensim_ot.core.geometry.clustering.consensus", lambda runs, workers: runs[0]
    )
    assert agreed > agreement() + 0.1


def test_runs_on_part_of_the_points_place_them_all(many, monkeypatch):
    monkeypatch.setattr(document_clusters, "_RUN_DOCUMENTS", 100)
    model = StcModel(many.corpus, 6, many.dictionary, random_state=0)
    assert adjusted_rand_score(many.labels, model.assign(many.corpus, 0)) == 1


@pytest.mark.parametrize("data", [Planted(8, documents=320), Joined()], ids=["single", "mixed"])
def test_broad_and_fine_lie_either_side_of_auto(data):
    broad, auto, fine = (
        StcModel(data.corpus, grain, data.dictionary, random_state=0)
        for grain in ("broad", "auto", "fine")
    )
    assert set(themes_of(auto)) >= set(range(8))
    assert broad.num_topics == round(auto.num_topics / 2)
    assert fine.num_topics == 2 * auto.num_topics


def test_a_theme_of_a_fiftieth_of_the_documents_gets_its_topic():
    data = Planted(themes=6, documents=1200)
    corpus = data.of_themes(0, 1, 2, 3, 4) + data.of_themes(5)[:20]
    assert 5 in themes_of(StcModel(corpus, "auto", data.dictionary, random_state=0))
