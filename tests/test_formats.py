"""Models saved in every released format still open, answer and learn."""

import json
from pathlib import Path

import numpy as np
import pytest
from kinds import KINDS

import gensim_ot
from gensim_ot.models.snapshot import FORMAT

FOLDER = Path(__file__).parent / "formats"


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.model")), ids=lambda p: p.parent.name + p.stem
)
def test_a_saved_model_gives_its_recorded_answers(path, mmap):
    expected = json.loads(path.with_suffix(".json").read_text())
    model = getattr(gensim_ot, expected["class"]).load(path, mmap=mmap)
    np.testing.assert_array_equal(model.get_topics(), expected["topics"])
    assert model.history == expected["history"]
    assert [model.show_topic(k, 1)[0][0] for k in range(2)] == expected["top_words"]
    for call, answer in expected["answers"].items():
        np.testing.assert_allclose(getattr(model, call)(expected["corpus"]), answer, 1e-3, 1e-5)
    model.update([*expected["corpus"], [(0, 1), (7, 5)]])
    assert model.get_topics()[:, 7].max() > 1e-3


def test_the_present_format_has_a_fixture_of_every_model():
    saved = {json.loads(path.read_text())["class"] for path in FOLDER.glob(f"{FORMAT}/*.json")}
    assert saved == {kind.name for kind in KINDS}


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/preprocessor.gz")), ids=lambda p: p.parent.name
)
def test_a_saved_preprocessor_reads_text_as_it_did(path):
    prepared = gensim_ot.Preprocessor.load(path).transform(["The FOX of New York, and a yak"])
    assert prepared.texts == [["fox", "new_york"]]
