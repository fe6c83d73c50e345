"""Labels and a codebook, on raw texts."""

import copy

import numpy as np
import pytest
from kinds import reloaded
from text_helpers import DATES, PRODUCTS, TICKET_THEMES, TICKETS, TOY
from tickets import THEMES, findings, letters, theme_of

from gensim_ot import MedStcModel, TextModel

BOOK = {"billing": "About an invoice or a refund.", "delivery": "The parcel is late."}


@pytest.fixture(scope="module")
def shared():
    return TextModel(3, TOY).fit(TICKETS)


@pytest.fixture
def topics(shared):
    return copy.deepcopy(shared)


def test_a_theme_that_the_codebook_forgot_is_listed_and_then_labelled(topics):
    topics.label(TICKETS, codebook=BOOK)
    assert [theme_of(topics.names[k]) for k in topics.uncovered_topics] == ["login"]
    assert topics.predict(TICKETS) == [label if label in BOOK else None for label in TICKET_THEMES]
    loaded = reloaded(topics)
    suggested = loaded.documents_to_label(TICKETS, 3)
    loaded.label(TICKETS, {row: "login" for row in suggested if TICKET_THEMES[row] == "login"})
    assert loaded.predict(TICKETS) == TICKET_THEMES
    assert loaded.uncovered_topics == []


def test_the_corpus_improves_on_the_plain_cosine():
    class Blurred:
        """A code's sentence points only partly at its theme."""

        def encode(self, texts):
            rng = np.random.default_rng(0)
            rows = []
            for text in texts:
                axis = np.eye(12)[list(THEMES).index(theme_of(text.partition(":")[2] or text))]
                rows.append(axis + rng.normal(0, 0.3, 12))
            return np.array(rows)

    book = {"billing": "invoice", "delivery": "parcel", "login": "password"}
    encoder = Blurred()
    topics = TextModel(3, TOY, encoder)
    encoded = topics.fit_encode(TICKETS)
    sentences = encoder.encode([f"{name}: {sentence}" for name, sentence in book.items()])
    cosines = encoded.embeddings @ (sentences / np.linalg.norm(sentences, axis=1)[:, None]).T
    by_cosine = np.array(list(book))[cosines.argmax(axis=1)]
    predicted = np.array(topics.label(encoded, codebook=book).predict(encoded))
    assert np.mean(predicted == TICKET_THEMES) > np.mean(by_cosine == TICKET_THEMES) + 0.05


def test_a_code_whose_words_are_unknown_is_refused(topics):
    with pytest.raises(ValueError, match="'weather'"):
        topics.label(TICKETS, codebook={"billing": BOOK["billing"], "weather": "It snows."})
    assert topics.codebook_ == {}


def test_a_catch_all_code_is_learned_from_labels(topics):
    book = BOOK | {"Other": "Anything else."}
    with pytest.warns(UserWarning, match="'Other'. It is learned only from labels"):
        topics.label(TICKETS, codebook=book)
    assert topics.predict(TICKETS) == [label if label in BOOK else None for label in TICKET_THEMES]
    logins = [row for row, label in enumerate(TICKET_THEMES) if label == "login"]
    with pytest.warns(UserWarning, match="'Other'"):
        topics.label(TICKETS, dict.fromkeys(logins[:3], "Other"))
    assert topics.predict(TICKETS) == [
        label if label in BOOK else "Other" for label in TICKET_THEMES
    ]


@pytest.mark.filterwarnings("ignore:.*came out empty", "ignore:update found a new theme")
@pytest.mark.parametrize("is_medstc", [False, True])
def test_texts_with_the_same_words_keep_their_own_labels_through_an_update(topics, is_medstc):
    texts = [*TICKETS, "A refund!", "A refund?", "???"]
    labels = [*TICKET_THEMES, "billing", "login", "login"]
    if is_medstc:
        topics = TextModel(3, TOY, model_class=MedStcModel).fit(texts, iter(labels))
    else:
        topics.label(texts, labels)
    topics.update(["The clinic has a parcel", "The clinic has a courier"] * 9)
    assert topics.predict([*texts[-3:], "clinic parcel"]) == [*labels[-3:], "delivery"]


def test_long_texts_get_one_code_each():
    texts, themes, shares = zip(*letters(), strict=True)
    topics = TextModel(3, TOY).fit(texts)
    main = [second for _, second in themes]
    topics.label(texts, {d: main[d] for d in topics.documents_to_label(texts, 12)})
    clear = np.array(shares) < 0.3
    assert (np.array(topics.predict(texts)) == main)[clear].all()


def test_the_report_has_the_tables_figures(topics, tmp_path):
    checked = {d: TICKET_THEMES[d] for d in range(0, 240, 3)}
    topics.label([*TICKETS, ""], codebook=BOOK)
    given = {"dates": [*DATES, None], "groups": [*PRODUCTS, None], "checked": checked}
    topics.report([*TICKETS, ""], tmp_path / "a.html", **given)
    report = findings(tmp_path / "a.html")["codes"]
    shares = topics.code_shares(TICKETS, checked)
    assert [row["code"] for row in shares] == ["billing", "delivery", "login"]
    assert [row["share"] for row in report["rows"]] == pytest.approx(
        [row["share"] for row in shares]
    )
    assert shares[2]["low"] < 0.3 < shares[2]["high"]  # though no text was given that code
    by_group = {
        (row["by"], row["code"]): row["share"]
        for row in topics.code_shares(TICKETS, checked, PRODUCTS)
    }
    assert [group["cells"][0]["share"] for group in report["groups"][0]] == pytest.approx(
        [by_group[group["label"], "billing"] for group in report["groups"][0]]
    )
    assert report["uncovered"] == topics.uncovered_topics
    for row, examples in zip(shares, report["examples"], strict=True):
        assert {theme_of(example[-1]) for example in examples} == {row["code"]}


def test_a_codebook_alone_gives_no_probability(topics):
    topics.label(TICKETS, codebook=BOOK)
    assert {row["probability"] for row in topics.code_table(TICKETS)} == {None}
    with pytest.warns(UserWarning, match="need 10 labels"):
        assert np.isnan(topics.predict_proba(TICKETS)).all()


def test_labels_by_text_are_not_mixed_with_labels_by_words(topics):
    topics.label(TICKETS, TICKET_THEMES)
    with pytest.raises(ValueError, match="Pass texts= here too"):
        topics.model.label(topics.encode(TICKETS).corpus, {0: "login"})


def test_texts_that_were_encoded_before_a_new_fit_are_refused(topics):
    encoded = topics.encode(TICKETS)
    topics.update(["The clinic has a parcel", "The clinic has a courier"], new_topics="never")
    assert topics.assign(encoded, 0).tolist() == topics.assign(TICKETS, 0).tolist()
    topics.fit(TICKETS[100:])
    for call in topics.transform, topics.document_table, topics.update:
        with pytest.raises(ValueError, match="before a new fit"):
            call(encoded)
