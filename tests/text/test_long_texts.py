"""A TextModel learns from passages, and answers for texts."""

import copy

import numpy as np
import pytest
from kinds import reloaded
from scipy import sparse
from text_helpers import TOY, saved_bytes
from tickets import findings, letters, theme_of

from gensim_ot import MedStcModel, TextModel
from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.passages import by_text
from gensim_ot.analysis.spans import Spans
from gensim_ot.models.pretrained.encoder import _PROBE

TEXTS, THEMES, FIRST_SHARES = map(list, zip(*letters(), strict=True))


@pytest.fixture(scope="module")
def topics():
    return TextModel(3, TOY).fit(TEXTS)


def numbers(topics):
    return {theme_of(name.lower()): topic for topic, name in enumerate(topics.names)}


def test_a_texts_shares_are_its_passages_by_length(topics):
    shares = topics.transform([*TEXTS, "", "The parcel."])
    first_shares = [
        row[numbers(topics)[themes[0]]] for row, themes in zip(shares, THEMES, strict=False)
    ]
    np.testing.assert_allclose(first_shares, FIRST_SHARES, atol=0.03)
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert topics.assign([TEXTS[0], "", "The parcel."], 0).tolist() == [
        numbers(topics)[THEMES[0][1]],
        -1,
        numbers(topics)["delivery"],
    ]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
def test_batches_may_end_anywhere_in_a_text(size):
    rng = np.random.default_rng(size)
    spans = Spans.of(
        [(0, n) for n in rng.integers(1, 50, count)] for count in rng.integers(1, 9, 12)
    )
    count = len(spans.texts)
    counts = sparse.csr_matrix(rng.integers(0, 3, (count, 5)))
    whole = Mixtures(
        rng.dirichlet([1] * 3, count), counts, rng.random(count) < 0.7, np.arange(count)
    )
    batches = (whole.select(slice(start, start + size)) for start in range(0, count, size))
    joined = Mixtures.stacked(list(by_text(batches, spans)))
    for text in range(12):
        in_text = spans.texts == text
        weights = (spans.stops * whole.has_content)[in_text]
        expected = np.average(whole.shares[in_text], 0, weights if weights.any() else None)
        np.testing.assert_allclose(joined.shares[text], expected, rtol=1e-5)
        assert joined.has_content[text] == weights.any()
        assert (joined.counts[text] == counts[in_text].sum(axis=0)).all()


def test_passages_and_quotations_cite_their_text(topics, tmp_path):
    passages = topics.passage_table(TEXTS)
    examples = topics.representative_documents(TEXTS)
    assert len(passages) > 3 * len(TEXTS)
    for row in passages + examples:
        assert row["text"] == TEXTS[row["document"]][row["start"] : row["stop"]]
        assert row["topic"] == numbers(topics)[theme_of(row["text"])]
    topics.report(TEXTS, tmp_path / "a.html", sources=[f"{d}.txt" for d in range(40)])
    data = findings(tmp_path / "a.html")
    assert data["counts"]["used"] == len(data["held"]) == 40
    for source, *_, text in data["examples"] + data["held"]:
        assert text.strip("… ") in TEXTS[int(source.removesuffix(".txt"))]
    with pytest.raises(ValueError, match="sources"):
        topics.report(TEXTS, tmp_path / "a.html", sources=["one"])


def test_intervals_count_texts_and_not_passages(topics):
    shares = topics.transform(TEXTS)[:, 0]
    row = topics.prevalence(TEXTS, ["all"] * 40)[0]
    assert (row["documents"], row["share"]) == (40, pytest.approx(shares.mean(), abs=1e-5))
    width = 2 * 2.02 * shares.std(ddof=1) / np.sqrt(40)
    assert row["high"] - row["low"] == pytest.approx(width, rel=0.1)


def test_refits_leave_out_whole_texts(topics, monkeypatch):
    from gensim_ot.models.calls import comparing

    encoded = topics.encode(TEXTS)
    parts = []
    part_of = comparing.part_of

    def recording(*arguments):
        parts.append(arguments[1])
        return part_of(*arguments)

    monkeypatch.setattr(comparing, "part_of", recording)
    assert topics.stability(encoded, 1).scores.min() > 0.9
    texts = encoded.spans.texts
    assert len(set(texts[parts[1]])) == 32
    assert np.isin(texts, texts[parts[1]]).sum() == len(parts[1])


def test_a_word_that_one_text_repeats_is_never_saved():
    def repeating(name):
        return TEXTS[0].replace(". ", f", says {name}. ")

    topics = TextModel(3, TOY).fit([repeating("Wintergreen"), *TEXTS[1:]])
    topics.update([repeating("Quillfeather")])
    saved = saved_bytes(topics).lower()
    assert b"parcel" in saved
    assert b"wintergreen" not in saved
    assert b"quillfeather" not in saved


def test_the_encoder_reads_all_of_a_long_text():
    class Reader(list):
        def encode(self, texts):
            self.extend(texts)
            return [
                [theme_of(text) == theme for theme in ("billing", "login", "delivery")]
                for text in texts
            ]

    reader = Reader()
    TextModel(3, TOY, reader).fit(TEXTS)
    reader.remove(_PROBE)
    assert len(" ".join(reader).split()) == len(" ".join(TEXTS).split())
    assert max(len(text.split()) for text in reader) < 100


def test_the_fitted_unit_is_saved_and_outlasts_the_argument(topics):
    loaded = reloaded(copy.deepcopy(topics).set_params(unit="text"))
    np.testing.assert_array_equal(loaded.transform(TEXTS), topics.transform(TEXTS))


def test_units():
    assert len(TextModel(3, TOY, unit="sentence").fit_encode(TEXTS[:9]).corpus) == 9 * 25
    with pytest.raises(ValueError, match="'passage' or 'sentence'"):
        TextModel(unit="paragraph").fit(TEXTS)
    with pytest.raises(ValueError, match="whole text"):
        TextModel(unit="sentence", model_class=MedStcModel).fit(TEXTS, ["a", "b"] * 20)
