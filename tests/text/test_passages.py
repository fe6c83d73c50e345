"""Cutting texts into sentences and passages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_ot.text.cutting import UNITS, cut


def pieces(text, unit="sentence", abbreviations=()):
    return [text[start:stop] for start, stop in cut(text, unit, abbreviations)]


@pytest.mark.parametrize(
    "marked",
    [
        "It was late. |Why?! |“Nobody knew.” |So it goes",
        "Dr. J. Smith paid 3.50 at example.com today. |Then he left.",
        "Am 3. Mai kam er z.B. spät. |Dann ging er.",
        "包裹还没到。|我很生气！|请退款",
        "पार्सल नहीं आया। |पैसे लौटाइए।",
        "أين الطرد؟ |لم يصل بعد.",
        "พัสดุยังมาไม่ถึง |ขอคืนเงิน",
        "A heading\n\n|A line that was\nwrapped.\n|- one point\n|- another",
    ],
)
def test_sentences_end_where_a_reader_ends_them(marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert pieces(marked.replace("|", ""), abbreviations={"dr."}) == expected


def test_no_cut_falls_inside_a_tag():
    text = '<p>One thing</p><p title="Stop. Here">Another thing</p>'
    assert pieces(text) == ["One thing", "Another thing"]


def test_passages_keep_to_paragraphs_and_a_heading_joins_its_own():
    first = ("Word " * 9 + "end. ") * 5
    second = ("Other " * 9 + "end. ") * 6
    passages = pieces(f"{first}\n\nHeading\n\n{second}", "passage")
    assert passages == [first.strip(), f"Heading\n\n{second.strip()}"]


@pytest.mark.parametrize(
    ("sentence", "count"), [("One two three four five. ", 40), ("一二三四五六七八九十。", 33)]
)
def test_auto_cuts_only_what_is_long(sentence, count):
    assert len(cut(sentence * count, "auto")) == 1
    assert len(cut(sentence * (count + 1), "auto")) == 4
    assert len(cut(sentence * 999, "text")) == 1


def test_a_transcript_without_punctuation_is_cut_between_words():
    passages = [piece.split() for piece in pieces("and so on " * 400, "auto")]
    assert sum(map(len, passages)) == 1200
    assert max(map(len, passages)) <= 150


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["word", "É", "中", " ", "\n", ".", "。", "!", ")", "é " * 90])),
    st.sampled_from(UNITS),
)
def test_pieces_are_in_order_and_lose_nothing(parts, unit):
    text = "".join(parts)
    spans = cut(text, unit)
    bounds = [bound for span in spans for bound in span]
    assert spans
    assert bounds == sorted(bounds)
    assert "".join("".join(pieces(text, unit)).split()) == "".join(text.split())
