"""Training on a real Dask cluster of worker processes."""

import os
import pickle
import signal
import time

import dask.bag
import numpy as np
import pytest
from distributed import Client, LocalCluster
from gensim.models.callbacks import Metric
from planted import Joined

from gensim_ot import OTLdaModel, StcModel, search

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")]


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def fit(kind, corpus, data, **options):
    return kind(corpus, 6, data.dictionary, labels=data.labels, passes=3, tolerance=0, **options)


def assert_same(remote, local):
    assert np.abs(remote.get_topics() - local.get_topics()).sum(axis=1).max() < 1e-3
    np.testing.assert_allclose(remote.history, local.history, rtol=1e-3)


def remote_bag(corpus, cuts):
    """A bag whose uneven partitions refuse to be made in the caller's process."""
    caller = os.getpid()

    def partition(documents):
        assert os.getpid() != caller
        return pickle.loads(documents)

    spans = zip([0, *cuts], [*cuts, len(corpus)], strict=True)
    return dask.bag.from_delayed(
        [dask.delayed(partition)(pickle.dumps(corpus[a:b])) for a, b in spans]
    )


def test_a_list_gives_the_local_model(kind, many, client):
    assert_same(fit(kind, many.corpus, many, client=client), fit(kind, many.corpus, many))


@pytest.mark.parametrize("cls", [OTLdaModel, StcModel])
def test_documents_that_mix_themes_give_the_local_model(cls, client):
    corpus = Joined().corpus
    assert_same(cls(corpus, 8, random_state=0, client=client), cls(corpus, 8, random_state=0))


@pytest.mark.usefixtures("small_sample")
def test_embeddings_give_the_local_model(kind, many, client):
    given = {"embeddings": many.embeddings()}
    remote = fit(kind, remote_bag(many.corpus, [900]), many, client=client, **given)
    assert_same(remote, fit(kind, many.corpus, many, **given))


@pytest.mark.usefixtures("small_sample")
def test_a_bag_gives_the_local_model_in_minibatches_and_in_updates(kind, many, client):
    remote = fit(kind, remote_bag(many.corpus, [0, 7, 7, 1500]), many, client=client)
    local = fit(kind, many.corpus, many)
    assert_same(remote, local)
    kind.update(remote, remote_bag(many.corpus[:300], [100]), labels=many.labels[:300])
    kind.update(local, many.corpus[:300], labels=many.labels[:300])
    assert_same(remote, local)
    assert pickle.loads(pickle.dumps(remote)).client is None


class Kill(Metric):
    """Kills, after the first pass, the worker that holds the most."""

    logger = title = None

    def __init__(self, client):
        self.client = client
        self.victims = []

    def get_value(self, **_):
        if not self.victims:
            held = self.client.has_what()
            worker = max(held, key=lambda worker: len(held[worker]))
            self.victims.append(self.client.run(os.getpid, workers=[worker])[worker])
            os.kill(self.victims[0], signal.SIGKILL)
        return 0


@pytest.mark.parametrize(("cls", "as_bag"), [(StcModel, False), (OTLdaModel, True)])
def test_a_killed_worker_changes_nothing(cls, as_bag, many, client):
    client.wait_for_workers(2, timeout=120)
    kill = Kill(client)
    options = {"random_state": 0, "passes": 4, "tolerance": 0}
    corpus = remote_bag(many.corpus, [800, 1600]) if as_bag else many.corpus
    remote = cls(corpus, 6, many.dictionary, client=client, callbacks=[kill], **options)
    assert kill.victims[0] not in client.run(os.getpid).values()
    assert_same(remote, cls(many.corpus, 6, many.dictionary, **options))


def test_bad_documents_are_named_and_the_workers_are_left_empty(many, client):
    for fault, message in ([(0, -1)], "partition 1 .*Document 2 "), ([(999, 1)], "Document 12 "):
        bag = remote_bag([*many.corpus[:12], fault], [10])
        with pytest.raises(ValueError, match=message):
            StcModel(bag, 2, many.dictionary, client=client)
    StcModel(many.corpus, 6, client=client)
    for _ in range(300):
        if not any(client.has_what().values()):
            break
        time.sleep(0.1)
    assert not any(client.has_what().values())


@pytest.mark.filterwarnings("ignore:.*edge of the grid")
def test_a_search_runs_on_the_cluster(many, client):
    bag = remote_bag(many.corpus, [900])
    result = search(StcModel, bag, many.dictionary, {"num_topics": [3, 6]}, client=client)
    assert result.best_settings == {"num_topics": 6}


def test_what_is_no_working_client_is_refused(planted, client):
    with pytest.raises(TypeError, match=r"dask\.distributed\.Client"):
        StcModel(planted.corpus, 4, client="tcp://127.0.0.1:1")
    with pytest.raises(ValueError, match="Leave out client"):
        OTLdaModel(planted.corpus, 4, exact=True, client=client)
    with Client(client.scheduler.address, set_as_default=False) as second:
        model = StcModel(planted.corpus, 4, client=second)
    with pytest.raises(RuntimeError, match=r"model\.client = None"):
        model.update(planted.corpus)
    model.client = None
    model.update(planted.corpus)
    assert model.num_updates == 240
