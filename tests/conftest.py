import copy
import os

os.environ["MPLBACKEND"] = "agg"

import numpy as np
import pytest
from kinds import KINDS
from planted import Planted

from gensim_ot.core.initialization.document_clusters import find_clusters
from gensim_ot.core.solver import Initialization


@pytest.fixture(scope="session")
def planted():
    return Planted()


@pytest.fixture(scope="session", params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def fitted(kind, planted):
    """Shared by many tests: take `model` to change it."""
    return kind(planted.corpus, planted.themes, planted.dictionary)


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


@pytest.fixture(autouse=True)
def seeded():
    """Models that get no random_state draw from NumPy's global generator."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """The command remembers what it has written there."""
    folder = tmp_path_factory.getbasetemp() / "cache"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: folder / name)


@pytest.fixture(scope="session", autouse=True)
def no_refits():
    """The command's ten refits would take most of its tests' time. One test asks for them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gensim_ot.app.cli.folder_stability.MOST_REFITTED_ENTRIES", 0)
        yield


@pytest.fixture(scope="session")
def many():
    """Enough documents for several blocks."""
    return Planted(themes=6, words=60, documents=2400)


@pytest.fixture
def small_sample(monkeypatch):
    """Makes any corpus of over 200 documents a large one, which trains in minibatches."""
    monkeypatch.setattr("gensim_ot.core.corpus.training_set.SAMPLE_DOCUMENTS", 200)
    monkeypatch.setattr("gensim_ot.core.corpus.training_set.MOST_LABELLED", 300)


@pytest.fixture
def poor_initialization(monkeypatch):
    """Deals most documents out to the wrong clusters, so that only training can find the themes."""

    def scrambled(data, space, count, seeds):
        found = find_clusters(data, space, count, seeds)
        clusters = found.copy()
        for cluster in range(count):
            members = np.flatnonzero(found == cluster)[len(clusters) // count // 6 :]
            clusters[members] = np.arange(len(members)) % count
        return Initialization(data.sample, clusters, count)

    monkeypatch.setattr("gensim_ot.core.training.fitting.find_first_topics", scrambled)
