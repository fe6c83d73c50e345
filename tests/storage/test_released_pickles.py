"""What release 0.3 pickled still opens, though the classes that it names have moved.

`tests/formats/write_pickles.py` wrote the fixtures.
"""

import gzip
import json
import pickle
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from kinds import reloaded

import gensim_ot
from gensim_ot import OTLdaModel, TextModel
from gensim_ot._moved import MOVED

FOLDER = Path(__file__).parents[1] / "formats" / "3"
EXPECTED = json.loads((FOLDER / "pickled.json").read_text())


@pytest.fixture(scope="module")
def pickled():
    data = gzip.decompress((FOLDER / "pickled.gz").read_bytes())
    assert b"gensim_ot.pipeline.text_model" in data
    return pickle.loads(data)


def test_a_pickled_text_model_answers_and_is_saved_anew(pickled):
    topics = pickled["topics"]
    for each in topics, reloaded(topics):
        assert type(each) is TextModel
        assert each.names == EXPECTED["names"]
        assert each.assign(EXPECTED["texts"], 0).tolist() == EXPECTED["topics"]


def test_what_its_calls_returned_is_still_of_use(pickled):
    topics = pickled["topics"]
    assert topics.assign(pickled["encoded"], 0).tolist() == EXPECTED["topics"]
    main_topics = [max(answer, key=lambda pair: pair[1])[0] for answer in pickled["answers"]]
    assert main_topics == EXPECTED["topics"]
    state = pickled["state"]
    np.testing.assert_allclose(state.get_lambda(), topics.model.state.get_lambda(), rtol=1e-4)


def test_a_file_with_a_table_and_a_search_result_attached_opens_when_it_is_trusted():
    model = OTLdaModel.load(FOLDER / "attached.gz")
    assert type(model.overview) is type(model.table())
    assert str(model.overview) == EXPECTED["overview"]
    assert str(model.search) == EXPECTED["search"]
    assert model.search.best_model.get_topics().shape == model.get_topics().shape
    with pytest.raises(ValueError, match=r"overview \(a Table\)"):
        gensim_ot.load(FOLDER / "attached.gz")


def test_preprocessors_that_only_pickle_can_keep_still_read_and_learn(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER.parent)  # where the tokenizer's class is
    pickled = pickle.loads(gzip.decompress((FOLDER / "pickled-preprocessors.gz").read_bytes()))
    assert len(pickled["unfitted"].fit_transform(EXPECTED["texts"]).dictionary) == 8
    custom = pickled["custom"]
    assert custom.transform(["Pear saw quince"]).texts == [["pear", "saw"]]
    assert custom.update(["quince pear", "quince saw"]).texts[0] == ["quince", "pear"]


@pytest.mark.parametrize("old", MOVED)
def test_each_old_name_leads_to_a_class(old):
    module, _, name = f"gensim_ot.{old}".rpartition(".")
    assert getattr(import_module(module), name).__name__ == MOVED[old].rpartition(".")[2]


def test_a_module_that_no_pickle_names_is_not_offered():
    with pytest.raises(ModuleNotFoundError):
        import_module("gensim_ot.pipeline.naming")
