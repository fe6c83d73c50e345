"""The benchmarks' own measures, against gensim's."""

from pathlib import Path

import numpy as np
import pytest
from gensim.models import CoherenceModel
from planted import Planted


@pytest.mark.parametrize("measure", ["c_v", "c_uci"])
def test_the_quick_coherence_is_gensims(measure, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    import corpora
    import scores

    texts = Planted(documents=12, length=150).texts + Planted(documents=12, length=6).texts
    data = corpora.Corpus("planted", [(s, "", text) for s in ("train", "test") for text in texts])
    top = np.random.default_rng(0).permutation(len(data.words))[:30].reshape(3, 10)
    topics = [[data.words[i] for i in words] for words in top]
    options = {"dictionary": data.dictionary, "coherence": measure, "processes": 1}
    ours = scores.c_v(data, top) if measure == "c_v" else scores.uci_by_topic(data, top).mean()
    assert ours == pytest.approx(
        CoherenceModel(topics=topics, texts=texts, **options).get_coherence()
    )
