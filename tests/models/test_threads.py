"""One model, used from several threads at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gensim_ot.models import store


@pytest.fixture
def hasty_switching():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def test_a_slow_query_does_not_undo_an_update(kind, model, planted, monkeypatch):
    asked = threading.Event()
    updated = threading.Event()
    followed = store.followed

    def slowly(fit, id2word):
        if not asked.is_set():
            asked.set()
            assert updated.wait(60)
        return followed(fit, id2word)

    monkeypatch.setattr(store, "followed", slowly)
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(model.__getitem__, planted.corpus[0])
        assert asked.wait(60)
        kind.update(model, planted.corpus)
        after = model.get_topics()
        updated.set()
        assert answer.result()
    assert model.num_updates == 240
    np.testing.assert_array_equal(model.get_topics(), after)


@pytest.mark.usefixtures("hasty_switching")
def test_every_update_counts_among_queries_and_new_words(kind, model, planted):
    done = threading.Event()
    adding = threading.Lock()

    def ask():
        while not done.wait(0.001):
            np.testing.assert_allclose(model.transform(planted.corpus[:8]).sum(axis=1), 1, 1e-4)
            assert model.table(2)
            model.clear()

    def learn(turn):
        texts = [[*text, f"new{turn}"] for text in planted.texts[:20]]
        with adding:  # a Dictionary itself takes one writer at a time
            model.id2word.add_documents(texts)
        kind.update(model, [model.id2word.doc2bow(text) for text in texts])

    with ThreadPoolExecutor(5) as pool:
        readers = [pool.submit(ask) for _ in range(2)]
        try:
            list(pool.map(learn, range(6)))
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [None, None]
    assert model.num_updates == 120 + 6 * 20
    assert {f"new{turn}" for turn in range(6)} <= dict(model.show_topic(0, None)).keys()
