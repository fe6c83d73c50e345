"""`gensim_ot.load` opens other people's files, and runs nothing that is in them."""

import copy
import io
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from gensim.corpora import HashDictionary
from gensim.models import LdaModel

import gensim_ot
from gensim_ot import MedStcModel, OTLdaModel, Preprocessor, StcModel
from gensim_ot.storage import container

PLAIN = {
    "nested": [None, True, 2**70, float("inf"), "\ud800", b"\0", (1, {2}), frozenset("a")],
    "$array": {3: {"$tuple": 1}, (4, 5): []},
    "scalars": [np.float32(0.1), np.int8(3), np.str_("x"), np.bool_(1), np.datetime64("2020")],
}


class Trap:
    """Unpickling it creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


class OwnModel(StcModel):
    pass


def saved(model, **options):
    file = io.BytesIO()
    model.save(file, **options)
    file.seek(0)
    return file


@pytest.fixture(scope="module")
def otlda(planted):
    return OTLdaModel(planted.corpus, 4, random_state=0)


@pytest.fixture
def no_unpickling(monkeypatch):
    for name in "load", "loads", "Unpickler":
        monkeypatch.setattr(pickle, name, None)


@pytest.mark.usefixtures("no_unpickling")
def test_plain_attachments_come_back_with_their_types(model):
    model.notes = PLAIN
    model.matrix = np.eye(3)[::2, 1:]
    model.dictionary = model.id2word
    twin = gensim_ot.load(saved(model))
    assert repr(twin.notes) == repr(PLAIN)
    np.testing.assert_array_equal(twin.matrix, model.matrix)
    assert twin.dictionary is twin.id2word
    assert vars(twin.id2word) == vars(model.id2word)


@pytest.mark.usefixtures("no_unpickling")
def test_every_kind_of_vocabulary_and_numpys_labels_need_no_pickle(planted):
    hashes = HashDictionary(planted.texts, id_range=500)
    hashed = [hashes.doc2bow(text) for text in planted.texts]
    for corpus, id2word in (
        (hashed, hashes),
        (planted.corpus, None),
        (hashed, dict.fromkeys(range(500), "w")),
    ):
        model = MedStcModel(corpus, 4, id2word, labels=np.array(list("abcd") * 30))
        twin = gensim_ot.load(saved(model))
        assert (str(twin), repr(twin.predict(corpus))) == (str(model), repr(model.predict(corpus)))
        assert type(twin.id2word) is type(model.id2word)


def test_an_attached_object_is_refused_unrun_with_the_cure(kind, model, tmp_path):
    sprung = tmp_path / "sprung"
    model.extra = {"inner": Trap(sprung)}
    with pytest.raises(ValueError, match=r"extra\.inner \(a Trap\).*ignore="):
        gensim_ot.load(saved(model))
    assert not hasattr(gensim_ot.load(saved(model, ignore=["extra"])), "extra")
    assert not sprung.exists()
    kind.cls.load(saved(model))
    assert sprung.exists()


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_is_refused_unrun_with_the_cure(tmp_path, protocol):
    old = (Path(__file__).parents[1] / "formats/1/stc.model").read_bytes()
    for data in pickle.dumps(Trap(tmp_path / "sprung"), protocol), old:
        with pytest.raises(ValueError, match=r"format 1.*trust.*save it again"):
            gensim_ot.load(io.BytesIO(data))
    assert not (tmp_path / "sprung").exists()


def test_what_needs_a_pickle_still_opens_for_those_who_trust_it(planted, tmp_path):
    subclassed = OwnModel(planted.corpus, 4)
    labelled = MedStcModel(planted.corpus, 4, labels=map(Decimal, planted.labels))
    circular = StcModel(planted.corpus, 4)
    circular.loop = []
    circular.loop.append(circular.loop)
    path = str(tmp_path / "model")
    for model in subclassed, labelled, circular:
        model.save(path)
        with pytest.raises(ValueError, match="only a pickle"):
            gensim_ot.load(path)
        for twin in StcModel.load(path), LdaModel.load(path):
            assert (type(twin), str(twin)) == (type(model), str(model))
    assert twin.loop[0] is twin.loop


def test_a_preprocessor_and_a_model_each_name_the_others_way_in(otlda):
    preprocessor = Preprocessor("xx")
    preprocessor.fit_transform(["red moon"])
    with pytest.raises(TypeError, match=r"Preprocessor\.load"):
        gensim_ot.load(saved(preprocessor))
    with pytest.raises(ValueError, match=r"gensim_ot\.load"):
        Preprocessor.load(saved(otlda))


@pytest.mark.parametrize(
    ("place", "change"),
    [
        ("solver.geometry.cost_kernel.near", lambda near: near + 90),
        ("solver.geometry.topic_kernel.group", lambda group: group + 999),
        ("solver.geometry.cost_kernel.excess", lambda excess: excess[:, :1]),
        ("solver.topics", lambda topics: topics[:, :5]),
        ("solver.topics", lambda topics: topics.astype(complex)),
        ("solver.shortlist", lambda _: 0),
        ("solver.kind", lambda _: "stc"),
        ("columns.ids", lambda ids: np.append(ids, 3)),
        ("num_terms", lambda _: 2),
    ],
)
def test_arrays_that_disagree_never_reach_a_kernel(otlda, place, change):
    state = copy.deepcopy(otlda.__getstate__())
    *parents, key = place.split(".")
    record = state["learned"]["fit"]
    for parent in parents:
        record = record[parent]
    record[key] = change(record[key])
    file = io.BytesIO()
    container.write(file, "OTLdaModel", state)
    with pytest.raises(ValueError, match="damaged"):
        gensim_ot.load(io.BytesIO(file.getvalue()))
