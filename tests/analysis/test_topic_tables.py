"""Tables of topics and of documents, typicality, and representative documents."""

import csv
import html
import io

import numpy as np
import pandas as pd
import pytest
from gensim.corpora import Dictionary, HashDictionary
from planted import Planted, themes_of

from gensim_ot import OTLdaModel, StcModel
from gensim_ot.analysis.table import Table

MARKUP = ["<b>&amp;", r"$\bad{$", "a\x1b[2Jb", "line\nbreak", "_$x^$"]


def bags(dictionary, texts):
    return [dictionary.doc2bow(text) for text in texts]


def test_the_table_lists_each_topic_with_its_share_and_words(fitted):
    table = fitted.table(4)
    shares = [row["share"] for row in table]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    assert sorted(row["topic"] for row in table) == [0, 1, 2, 3]
    assert [row["documents"] for row in table] == [30] * 4
    for row, line in zip(table, str(fitted).splitlines()[2:], strict=True):
        assert row["words"] == [word for word, _ in fitted.show_topic(row["topic"], 4)]
        assert line.split()[:6] == [str(row["topic"]), f"{row['share']:.1%}", *row["words"]]
    assert list(pd.DataFrame(table)) == ["topic", "name", "share", "documents", "words"]
    assert str(table[:1]).splitlines() == str(table).splitlines()[:2]


def test_a_model_without_topics_still_shows_itself(kind, planted):
    model = kind(None, 4, planted.dictionary)
    assert repr(model) == f"{kind.name}<num_terms=90, num_topics=4>"
    assert kind.name in model._repr_html_()


def test_a_long_table_says_what_it_leaves_out(planted):
    model = StcModel(planted.corpus, 70, planted.dictionary)
    shown = str(model)
    assert "table() has all" in shown
    assert (len(shown.splitlines()), len(model.table())) == (62, 70)


def test_hashed_words_are_spelled(planted):
    hashes = HashDictionary(planted.texts, id_range=5000)
    model = StcModel(bags(hashes, planted.texts), 4, hashes)
    assert {row["words"][0][:3] for row in model.table()} == {"t0w", "t1w", "t2w", "t3w"}


def test_markup_stays_text_in_tables(planted):
    words = {i: MARKUP[i % len(MARKUP)] + str(i) for i in planted.dictionary}
    model = StcModel(planted.corpus, 4, words, random_state=0)
    texts = ["<script>alert(1)</script>\x1b[0m\u202e"] * len(planted.corpus)
    for table in model.table(20), model.representative_documents(planted.corpus, 1, texts):
        page = table._repr_html_()
        assert "<b>" not in page
        assert "<script>" not in page
        assert not {"\x1b", "\u202e"} & set(str(table))
        assert len(str(table).splitlines()) == 5
    assert "<script>alert(1)</script>" in html.unescape(page)
    assert "&lt;b&gt;&amp;amp;" in model._repr_html_()


def test_csv_keeps_text_as_text(tmp_path):
    formulas = ["=1+1", " @SUM(A1)", "-2+3", "\tx"]
    texts = [*formulas, 'a,"b"\nc', "café \ud800", "-5"]
    rows = [{"=text": t, "words": ["+a", "b"], "share": np.float32(-0.1), "n": None} for t in texts]
    Table(rows).to_csv(tmp_path / "table.csv")
    written = (tmp_path / "table.csv").read_bytes()
    assert written.startswith(b"\xef\xbb\xbf'=text,")
    _, *lines = csv.reader(io.StringIO(written.decode("utf-8-sig"), newline=""))
    expected = [*(f"'{formula}" for formula in formulas), 'a,"b"\nc', "café ?", "-5"]
    assert [line[0] for line in lines] == expected
    assert lines[0][1:] == ["'+a, b", "-0.1", ""]


def test_strays_have_no_typicality(fitted, planted):
    strays = bags(planted.dictionary, [[], ["common1", "common2"], ["t0w19", "t1w19", "t2w19"]])
    assert fitted.typicality(strays).tolist() == [0, 0, 0]
    assert fitted.assign(strays).tolist() == [-1, -1, -1]
    assert (fitted.assign(strays, 0) >= 0).tolist() == [False, True, True]


def rejected_by_theme(sizes, has_embeddings, seed, num_new):
    """Fit themes of some sizes, and return the share of new documents that `assign` rejects."""
    data = Planted(themes=len(sizes), words=600, documents=4, length=12, seed=seed)
    themes = np.arange(len(sizes)).repeat(sizes).tolist()
    new_themes = np.arange(len(sizes)).repeat(num_new).tolist()
    texts = [data.text(theme, 20) for theme in themes]
    new_texts = [data.text(theme, 20) for theme in new_themes]
    embeddings = data.embeddings(themes, seed, 1) if has_embeddings else None
    new_embeddings = data.embeddings(new_themes, seed + 9, 1) if has_embeddings else None

    dictionary = Dictionary(texts)
    dictionary.filter_extremes(2, 1)
    model = StcModel(bags(dictionary, texts), len(sizes), dictionary, embeddings=embeddings)
    topics = model.assign(bags(dictionary, new_texts), embeddings=new_embeddings)
    return (topics == -1).reshape(len(sizes), -1).mean(axis=1)


@pytest.mark.parametrize("has_embeddings", [False, True])
def test_a_threshold_rejects_roughly_its_share_of_new_documents(has_embeddings):
    assert 0.02 <= rejected_by_theme([60] * 6, has_embeddings, seed=0, num_new=100).mean() <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize("has_embeddings", [False, True])
@pytest.mark.parametrize("sizes", [[25] * 12, [1000, 40, 40, 40, 40]], ids=["small", "unequal"])
def test_a_threshold_rejects_its_share_of_every_themes_new_documents(sizes, has_embeddings):
    by_seed = [rejected_by_theme(sizes, has_embeddings, seed, num_new=150) for seed in range(6)]
    rates = np.mean(by_seed, axis=0)
    assert 0.03 <= rates.mean() <= 0.08
    assert rates[1:].mean() == pytest.approx(rates[0], abs=0.04)


def test_typicality_goes_by_embeddings(planted):
    model = OTLdaModel(planted.corpus, 4, embeddings=planted.embeddings())
    rows = planted.embeddings([0, 1, 9, 10] * 30, seed=1)
    scores = model.typicality(planted.corpus, embeddings=rows).reshape(30, 4)
    assert scores[:, 2:].max() == 0 < np.median(scores[:, :2])


def test_the_document_table_has_each_documents_largest_topic(fitted, planted):
    table = fitted.document_table(iter([*planted.corpus, []]), iter([*planted.texts, pd.NA]))
    shares = fitted.transform(planted.corpus)
    assert [row["topic"] for row in table] == [*shares.argmax(axis=1), -1]
    assert [row["share"] for row in table] == [*shares.max(axis=1), 0]
    assert table[0]["name"] == fitted.names[table[0]["topic"]]
    assert table[-1]["text"] == ""


def test_texts_must_match_the_corpus(fitted, planted):
    with pytest.raises(ValueError, match="119 texts for 120 documents"):
        fitted.representative_documents(planted.corpus, texts=planted.texts[1:])
    with pytest.raises(ValueError, match="121 texts for 120 documents"):
        fitted.document_table(planted.corpus, [*planted.texts, "more"])


def test_representative_documents_are_distinct_and_of_their_topic(fitted, planted):
    corpus = [[], planted.dictionary.doc2bow(["t0w0"]), *planted.corpus * 9]  # several blocks
    texts = pd.Series(map(str, range(len(corpus))), index=range(len(corpus), 0, -1))
    table = fitted.representative_documents(iter(corpus), 4, texts)
    shares = fitted.transform(corpus)
    for topic, theme in enumerate(themes_of(fitted)):
        rows = [row for row in table if row["topic"] == topic]
        assert len({tuple(corpus[row["document"]]) for row in rows}) == 4
        for row in rows:
            assert shares[row["document"], topic] == row["share"]
            assert planted.labels[(row["document"] - 2) % 120] == theme
            assert row["text"] == str(row["document"])


def test_representatives_are_quotable_and_no_copies(planted):
    model = OTLdaModel(planted.corpus, 4, planted.dictionary, random_state=0)
    writer = Planted(documents=0, seed=1)
    texts = [writer.text(0) * 14] * 5 + [writer.text(0)] * 600 + [writer.text(0, 9)]
    table = model.representative_documents(bags(planted.dictionary, texts), 3, texts)
    rows = [row for row in table if row["topic"] == themes_of(model).index(0)]
    assert sorted(row["document"] for row in rows) == [0, 5, 605]
    assert rows[0]["document"] != 0
    assert max(len(row["quote"]) for row in rows) <= 300 < max(len(row["text"]) for row in rows)


def test_a_short_and_odd_text_does_not_represent_long_ones(planted):
    model = OTLdaModel(planted.corpus, 4, planted.dictionary, random_state=0)
    writer = Planted(documents=0, seed=1)
    odd = writer.text(0, 6) + writer.text(1, 3) + writer.text(2, 3)
    corpus = bags(planted.dictionary, [odd, writer.text(0, 40)])
    table = model.representative_documents(corpus, 1, ["short", "long " * 2000])
    assert [row["document"] for row in table if row["topic"] == themes_of(model).index(0)] == [1]


def test_an_empty_document_represents_nothing(fitted, planted):
    table = fitted.representative_documents([[], planted.corpus[0]])
    assert {row["document"] for row in table} == {1}
    assert str(fitted.representative_documents([])) == "(no rows)"
