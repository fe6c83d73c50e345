"""What reads a large corpus quickly gives what the plain way does."""

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from gensim_ot import Preprocessor
from gensim_ot.text import memo
from gensim_ot.text.preprocessing import sequences
from gensim_ot.text.preprocessing.phrase_matching import Phrases
from gensim_ot.text.preprocessing.sequences import Sequences
from gensim_ot.text.preprocessing.tokens import BREAK

WORDS = st.sampled_from("abc")


@given(
    st.sets(st.lists(WORDS, min_size=2, max_size=4).map(tuple), max_size=8),
    st.lists(WORDS, max_size=30),
)
def test_the_leftmost_phrase_wins_and_then_the_longest(phrases, words):
    expected = []
    at = 0
    while at < len(words):
        size = max((len(p) for p in phrases if tuple(words[at : at + len(p)]) == p), default=1)
        expected.append("_".join(words[at : at + size]))
        at += size
    (terms,) = Phrases(phrases).join(Sequences.of([words])).tolist()
    assert [word for word in terms if word != BREAK] == expected


@pytest.mark.filterwarnings("ignore:.*are in a script")
@pytest.mark.parametrize("language", ["en", "xx"])
@pytest.mark.filterwarnings("ignore:.*came out empty")
def test_tiles_and_a_full_memo_change_nothing(language, monkeypatch):
    lines = (
        "New York isn't <b>far</b>.\n\nYork\xa0café, e-mail",
        "",
        "東京の天気 not good",
        "a@b.org",
    )
    texts = [f"{lines[n % 4]} word{n % 7}x" * (n % 3) for n in range(60)]
    nlp = spacy.blank(language)
    expected = Preprocessor(nlp).fit_transform(texts)
    monkeypatch.setattr(sequences, "_TILE_ENTRIES", 9)
    monkeypatch.setattr(memo, "MOST_RESULTS", 3)
    actual = Preprocessor(nlp).fit_transform(iter(texts))
    assert (actual.texts, actual.corpus) == (expected.texts, expected.corpus)
    assert actual.dictionary.dfs == expected.dictionary.dfs
