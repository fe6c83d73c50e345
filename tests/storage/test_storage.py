"""Saving and loading, for every model."""

import copy
import io
import os
import pickle
import pickletools
import signal
import subprocess
import sys

import numpy as np
import pytest
from file_contents import saved
from gensim.models import LdaModel
from kinds import KINDS

import gensim_ot
from gensim_ot.storage import container

# For what does not depend on the kind of model.
one_kind = pytest.mark.parametrize("kind", KINDS[:1], indirect=True, ids=lambda kind: kind.name)


def through_file(name, load=None, **options):
    def round_trip(model, folder):
        model.save(folder / name)
        assert os.listdir(folder) == [name]
        return (load or type(model).load)(str(folder / name), **options)

    return round_trip


def through_buffer(model, _):
    return type(model).load(io.BytesIO(saved(model)))


ROUND_TRIPS = {
    "plain": through_file("модель 1"),
    "mmap": through_file("model", mmap="r"),
    "gzip": through_file("model.gz"),
    "bzip2": through_file("model.bz2"),
    "LdaModel.load": through_file("model", LdaModel.load),
    "gensim_ot.load": through_file("model", gensim_ot.load),
    "gensim_ot.load, mmap": through_file("model", gensim_ot.load, mmap="r"),
    "buffer": through_buffer,
    "pickle": lambda model, _: pickle.loads(pickle.dumps(model)),
    "deepcopy": lambda model, _: copy.deepcopy(model),
}


@one_kind
@pytest.mark.parametrize("round_trip", ROUND_TRIPS.values(), ids=ROUND_TRIPS)
def test_every_kind_of_copy_answers_identically(model, planted, tmp_path, round_trip):
    model.note = {"by": "me"}
    model.minimum_probability = 0.2
    twin = round_trip(model, tmp_path)
    assert (twin.note, twin.history, twin.converged) == (model.note, model.history, True)
    assert list(twin[planted.corpus]) == list(model[planted.corpus])
    assert twin.print_topics() == model.print_topics()


@pytest.mark.parametrize("way", ["gensim_ot.load, mmap", "LdaModel.load", "pickle"])
def test_a_copy_of_every_model_answers_and_updates_identically(kind, model, planted, tmp_path, way):
    twin = ROUND_TRIPS[way](model, tmp_path)
    for _ in range(2):
        assert list(twin[planted.corpus]) == list(model[planted.corpus])
        assert twin.print_topics() == model.print_topics()
        for each in model, twin:
            kind.update(each, planted.corpus[:20])
        np.testing.assert_array_equal(twin.get_topics(), model.get_topics())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def test_mmap_maps_the_arrays_and_survives_a_save_over_its_file(kind, fitted, planted, path):
    fitted.save(path)
    mapped = kind.cls.load(path, mmap="r")
    assert isinstance(mapped.snapshot().solver.topics, np.memmap)
    mapped.save(path)
    assert mapped[planted.corpus[0]] == kind.cls.load(path)[planted.corpus[0]]

    compressed = path.with_suffix(".gz")
    fitted.save(compressed)
    assert compressed.read_bytes()[:2] == b"\x1f\x8b"
    with pytest.raises(ValueError, match="Leave mmap out") as caught:
        kind.cls.load(compressed, mmap="r")
    assert isinstance(caught.value, OSError)  # as gensim's error is


@pytest.mark.parametrize(
    "value",
    [
        np.arange(9000).reshape(30, -1).T,
        np.arange(9000, dtype=">u2")[::2],
        np.tile(np.float32([np.nan, -0.0, np.inf, 1e-40]), 2000),
        list(range(-4000, 4000)),
        (2**63 - 1, 1 - 2**63) * 4000,
    ],
    ids=["table", "strided", "floats", "list", "tuple"],
)
def test_numbers_are_deflated_and_come_back_whole(value):
    file = io.BytesIO()
    container.write(file, "Test", {"value": value, "large": [2**64] * 200})
    assert file.tell() < 4500 + np.asarray(value).nbytes * 0.8
    file.seek(0)
    _, state = container.SavedFile(file, "test").read(trusted=False)
    assert state["large"] == [2**64] * 200
    assert type(state["value"]) is type(value)
    assert np.shape(state["value"]) == np.shape(value)
    assert np.asarray(state["value"]).tobytes() == np.asarray(value).tobytes()


def test_an_untrained_model_is_saved_too(kind, fitted, planted, tmp_path):
    kind(None, 4, planted.dictionary).save(tmp_path / "model")
    model = kind.cls.load(tmp_path / "model")
    kind.update(model, planted.corpus)
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


def test_no_internal_class_or_callback_is_saved(kind, model):
    model.callbacks = [lambda: "cannot be pickled"]
    strings = {arg for _, arg, _ in pickletools.genops(pickle.dumps(model)) if isinstance(arg, str)}
    assert {s for s in strings if s.startswith("gensim_ot")} == {kind.cls.__module__}


def test_a_file_does_not_depend_on_numpys_own_pickles(fitted):
    strings = {arg for _, arg, _ in pickletools.genops(saved(fitted)) if isinstance(arg, str)}
    assert [s for s in strings if s.startswith("numpy")] == []


def test_ignore_leaves_out_the_dictionary(kind, fitted, planted, tmp_path):
    fitted.save(tmp_path / "model", ignore=("state", "dispatcher", "id2word"))
    assert b"t0w1" not in (tmp_path / "model").read_bytes()
    assert kind.cls.load(tmp_path / "model")[planted.corpus[0]] == fitted[planted.corpus[0]]


@one_kind
def test_a_failed_save_leaves_the_previous_file(model, path, tmp_path, monkeypatch):
    model.save(path)
    before = path.read_bytes()
    model.note = "changed"

    def disk_full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert path.read_bytes() == before
    assert os.listdir(tmp_path) == ["model"]
    with pytest.raises(FileNotFoundError, match="create the folder"):
        model.save(tmp_path / "missing" / "model")


@pytest.mark.skipif(os.name != "posix", reason="needs a file size limit")
@pytest.mark.slow
@one_kind
def test_a_save_killed_half_way_leaves_the_previous_file(kind, fitted, path):
    fitted.save(path)
    before = path.read_bytes()
    script = f"""
import resource, signal, sys, gensim_ot
model = gensim_ot.{kind.name}.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) // 2},) * 2)
model.save(sys.argv[1])"""
    child = subprocess.run([sys.executable, "-c", script, path], check=False)
    assert child.returncode == -signal.SIGXFSZ
    assert path.read_bytes() == before


@one_kind
def test_saving_keeps_permissions_and_follows_links(kind, fitted, path):
    path.touch(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    fitted.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert kind.cls.load(path).num_topics == 4


@pytest.mark.parametrize(("name", "mmap"), [("model", None), ("model", "r"), ("model.gz", None)])
@pytest.mark.parametrize("kept", [0, 100, -700, -9])
@one_kind
def test_a_truncated_file_fails_in_load(kind, fitted, tmp_path, name, mmap, kept):
    path = tmp_path / name
    fitted.save(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match="truncated"):
        kind.cls.load(path, mmap=mmap)


@pytest.mark.parametrize("mmap", [None, "r"])
@one_kind
def test_any_flipped_bit_fails_in_load(kind, fitted, path, mmap):
    whole = saved(fitted)
    rng = np.random.default_rng(0)
    in_prefix = range(130)
    in_header = rng.integers(4000, size=40)
    anywhere = rng.integers(len(whole), size=40)
    for place in [*in_prefix, *in_header, *anywhere, -1]:
        data = bytearray(whole)
        data[place] ^= 1 << rng.integers(8)
        path.write_bytes(data)
        for load in kind.cls.load, gensim_ot.load:
            with pytest.raises(ValueError, match="damaged"):
                load(path, mmap=mmap)


@pytest.mark.parametrize("mmap", [None, "r"])
@one_kind
def test_models_can_share_one_open_file_with_other_data(kind, fitted, planted, tmp_path, mmap):
    with open(tmp_path / "all", "wb") as file:
        fitted.save(file)
        file.write(b"odd")
        fitted.save(file)
        pickle.dump("more", file)
    with open(tmp_path / "all", "rb") as file:
        first = kind.cls.load(file, mmap)
        assert file.read(3) == b"odd"
        second = gensim_ot.load(file, mmap)
        assert pickle.load(file) == "more"
    assert first[planted.corpus[0]] == second[planted.corpus[0]] == fitted[planted.corpus[0]]


@one_kind
def test_what_an_ldamodel_left_at_the_same_path_is_ignored(fitted, planted, tmp_path):
    backwards = dict(enumerate(reversed(list(planted.dictionary.values()))))
    path = str(tmp_path / "model")
    LdaModel(planted.corpus, 4, backwards).save(path)
    fitted.save(path)
    model = LdaModel.load(path)
    assert list(model[planted.corpus]) == list(fitted[planted.corpus])
    assert model.print_topics() == fitted.print_topics()
    np.testing.assert_array_equal(model.state.sstats, fitted.state.sstats)


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
@one_kind
def test_a_private_file_is_private_while_it_is_replaced(fitted, path, monkeypatch):
    path.touch(0o600)
    modes = []
    monkeypatch.setattr(os, "fsync", lambda file: modes.append(os.fstat(file).st_mode & 0o777))
    fitted.save(path)
    assert modes == [0o600]


@one_kind
def test_a_newer_format_asks_for_an_upgrade(kind, fitted, tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(container, "FORMAT", 99)
        fitted.save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
        kind.cls.load(tmp_path / "model")


@one_kind
def test_a_real_ldamodels_file_is_refused_with_the_cure(kind, planted, tmp_path):
    LdaModel(planted.corpus, 2).save(str(tmp_path / "lda"))
    with pytest.raises(TypeError, match=r"LdaModel\.load"):
        kind.cls.load(tmp_path / "lda")
