"""Labels and a codebook, on raw texts."""

import copy
import io

import numpy as np
import pytest
from tickets import THEMES, findings, letters, theme_of, tickets

import gensim_ot
from gensim_ot import MedStcModel, TextModel

_, TEXTS, DATES, GROUPS = map(list, zip(*tickets(), strict=True))
LABELS = list(map(theme_of, TEXTS))
BOOK = {"billing": "About an invoice or a refund.", "delivery": "The parcel is late."}


@pytest.fixture(scope="module")
def shared():
    return TextModel(3, "en").fit(TEXTS)


@pytest.fixture
def topics(shared):
    return copy.deepcopy(shared)


def test_a_theme_that_the_codebook_forgot_is_listed_and_then_labelled(topics):
    topics.label(TEXTS, codebook=BOOK)
    assert [theme_of(topics.names[k]) for k in topics.uncovered_topics] == ["login"]
    assert topics.predict(TEXTS) == [label if label in BOOK else None for label in LABELS]
    topics.save(file := io.BytesIO())
    loaded = gensim_ot.load(io.BytesIO(file.getvalue()))
    loaded.label(
        TEXTS, {d: LABELS[d] for d in loaded.documents_to_label(TEXTS, 3) if LABELS[d] == "login"}
    )
    assert (loaded.predict(TEXTS), loaded.uncovered_topics) == (LABELS, [])


def test_the_corpus_improves_on_the_plain_cosine():
    class Blurred:
        """A code's sentence points only partly at its theme."""

        def encode(self, texts):
            rng, rows = np.random.default_rng(0), []
            for text in texts:
                axis = np.eye(12)[list(THEMES).index(theme_of(text.partition(":")[2] or text))]
                rows.append(axis + rng.normal(0, 0.3, 12))
            return np.array(rows)

    book = {"billing": "invoice", "delivery": "parcel", "login": "password"}
    topics = TextModel(3, "en", encoder := Blurred())
    encoded = topics.fit_encode(TEXTS)
    sentences = encoder.encode([f"{name}: {own}" for name, own in book.items()])
    cosines = encoded.embeddings @ (sentences / np.linalg.norm(sentences, axis=1)[:, None]).T
    plain = np.mean(np.array(list(book))[cosines.argmax(axis=1)] == LABELS)
    assert (
        np.mean(np.array(topics.label(encoded, codebook=book).predict(encoded)) == LABELS)
        > plain + 0.05
    )


def test_a_code_whose_words_are_unknown_is_refused(topics):
    with pytest.raises(ValueError, match="'weather'"):
        topics.label(TEXTS, codebook={"billing": BOOK["billing"], "weather": "It snows."})
    assert topics.codebook_ == {}


def test_a_catch_all_code_is_learned_from_labels(topics):
    book = BOOK | {"Other": "Anything else."}
    with pytest.warns(UserWarning, match="'Other'. It is learned only from labels"):
        topics.label(TEXTS, codebook=book)
    assert topics.predict(TEXTS) == [label if label in BOOK else None for label in LABELS]
    logins = [row for row, label in enumerate(LABELS) if label == "login"]
    with pytest.warns(UserWarning, match="'Other'"):
        topics.label(TEXTS, dict.fromkeys(logins[:3], "Other"))
    assert topics.predict(TEXTS) == [label if label in BOOK else "Other" for label in LABELS]


@pytest.mark.filterwarnings("ignore:.*came out empty", "ignore:update found a new theme")
@pytest.mark.parametrize("is_medstc", [False, True])
def test_texts_with_the_same_words_keep_their_own_labels_through_an_update(topics, is_medstc):
    texts, labels = (
        [*TEXTS, "A refund!", "A refund?", "???"],
        [*LABELS, "billing", "login", "login"],
    )
    if is_medstc:
        topics = TextModel(3, "en", model_class=MedStcModel).fit(texts, iter(labels))
    else:
        topics.label(texts, labels)
    topics.update(["The clinic has a parcel", "The clinic has a courier"] * 9)
    assert topics.predict([*texts[-3:], "clinic parcel"]) == [*labels[-3:], "delivery"]


def test_long_texts_get_one_code_each():
    texts, themes, shares = zip(*letters(), strict=True)
    topics, main = TextModel(3, "en").fit(texts), [own[1] for own in themes]
    topics.label(texts, {d: main[d] for d in topics.documents_to_label(texts, 12)})
    clear = np.array(shares) < 0.3
    assert (np.array(topics.predict(texts)) == main)[clear].all()


def test_the_report_has_the_tables_figures(topics, tmp_path):
    checked = {d: LABELS[d] for d in range(0, 240, 3)}
    topics.label([*TEXTS, ""], codebook=BOOK)
    given = {"dates": [*DATES, None], "groups": [*GROUPS, None], "checked": checked}
    topics.report([*TEXTS, ""], tmp_path / "a.html", **given)
    found, shares = findings(tmp_path / "a.html")["codes"], topics.code_shares(TEXTS, checked)
    assert [row["code"] for row in shares] == ["billing", "delivery", "login"]
    assert [row["share"] for row in found["rows"]] == pytest.approx(
        [row["share"] for row in shares]
    )
    assert shares[2]["low"] < 0.3 < shares[2]["high"]  # though no text was given that code
    by_group = {
        (row["by"], row["code"]): row["share"] for row in topics.code_shares(TEXTS, checked, GROUPS)
    }
    assert [own["cells"][0]["share"] for own in found["groups"][0]] == pytest.approx(
        [by_group[own["label"], "billing"] for own in found["groups"][0]]
    )
    assert found["uncovered"] == topics.uncovered_topics
    assert all(theme_of(row[-1]) == shares[row[-3]]["code"] for row in found["examples"])


def test_a_codebook_alone_gives_no_probability(topics):
    topics.label(TEXTS, codebook=BOOK)
    assert {row["probability"] for row in topics.code_table(TEXTS)} == {None}
    with pytest.warns(UserWarning, match="need 10 labels"):
        assert np.isnan(topics.predict_proba(TEXTS)).all()


def test_labels_by_text_are_not_mixed_with_labels_by_words(topics):
    topics.label(TEXTS, LABELS)
    with pytest.raises(ValueError, match="Pass texts= here too"):
        topics.model.label(topics.encode(TEXTS).corpus, {0: "login"})


def test_texts_that_were_encoded_before_a_new_fit_are_refused(topics):
    encoded = topics.encode(TEXTS)
    topics.update(["The clinic has a parcel", "The clinic has a courier"], new_topics="never")
    assert topics.assign(encoded, 0).tolist() == topics.assign(TEXTS, 0).tolist()
    topics.fit(TEXTS[100:])
    for call in topics.transform, topics.document_table, topics.update:
        with pytest.raises(ValueError, match="before a new fit"):
            call(encoded)
