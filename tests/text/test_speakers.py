"""Speakers' labels and time stamps are markup in conversations, and nowhere else."""

import random
import re

import pytest

from gensim_ot.text.cutting import cut
from gensim_ot.text.name_phrases import SpelledText
from gensim_ot.text.preprocessing.cleaning import STEPS, choose_steps, clean

SPEAKERS = "Ada Quill", "Ben Oduya", "Chloé van Dyk"
SAID = "my card was declined", "the parcel never came", "we reset the password twice"
FORMS = {
    "transcript": "{name}: {said}.",
    "unpunctuated": "{name}: {said}",
    "capitals": "MS. {upper}: {said}.",
    "numbered": "Speaker {number}: {said}.",
    "diarized": "[00:00:0{number}.5] SPEAKER_0{number}: {said}.",
    "handle": "user_{number}: {said}",
    "role": "{name} (she/her): {said}.",
    "French": "{name} : {said}.",
    "Markdown": "**{name}:** {said}.",
    "HTML": "<p><b>{name}</b>: {said}.</p>",
    "Android": "13/01/2024, 9:0{number} pm - {name}: {said}",
    "iPhone": "\u200e[1/13/24, 9:0{number}:07\u202fPM] ~\u202f{name}: {said}",
    "German": "13.01.24, 21:0{number} - {name}: {said}",
    "Spanish": "13/1/24 9:0{number} p. m. - {name}: {said}",
    "contact": "13/01/2024, 21:0{number} - mum ❤ work {number}: {said}",
    "phone": "13/01/2024, 21:0{number} - +44 7700 90012{number}: {said}",
    "ISO": "2024-01-13T21:0{number}:00Z {name}: {said}",
    "Zoom chat": "21:0{number}:07 From {name} to Everyone:\n\t{said}",
    "Zoom tabs": "00:0{number}:07\t{name}:\t{said}",
    "Zoom captions": "[{name}] 21:0{number}:07\n{said}",
    "Teams chat": "[1/13 9:0{number} PM] {name}\n{said}",
    "Teams": "{name}   0:0{number}\n{said}.",
    "Rev": "{name} (00:0{number}):\n{said}.",
    "Zendesk": "(09:0{number}:07 PM) {name}: {said}",
    "Telegram": "{name}, [13.01.2024 21:0{number}]\n{said}",
    "Discord": "{name} — Today at 9:0{number} PM\n{said}",
    "IRC": "[21:0{number}] <nick{number}> {said}",
}


def turns(form, count=90):
    rng = random.Random(0)
    lines = []
    for _ in range(count):
        number = rng.randrange(3)
        name = SPEAKERS[number]
        said = rng.choice(SAID)
        lines.append(form.format(name=name, upper=name.upper(), number=number, said=said))
    return lines


def in_groups(lines, size, separator):
    return [separator.join(lines[i : i + size]) for i in range(0, len(lines), size)]


def passages(text):
    return [text[start:stop] for start, stop in cut(text, "auto", {"ms."})]


def words(texts):
    steps = choose_steps(texts)
    return {word for text in texts for word in re.findall(r"\w+", clean(text, steps))}


ARRIVALS = {
    "lines": lambda lines: "\n".join(lines).split("\n"),
    "cells": lambda lines: in_groups(lines, 5, "\n"),
    "Windows": lambda lines: in_groups("\n".join(lines).split("\n"), 6, "\r\n"),
    "whole": lambda lines: ["\n\n".join(lines)],
    "passages": lambda lines: passages("\n".join(lines)),
}


@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize("form", FORMS)
def test_only_what_was_said_is_left(form, arrival):
    assert words(ARRIVALS[arrival](turns(FORMS[form]))) == set(" ".join(SAID).split())


@pytest.mark.parametrize(
    ("form", "separator"),
    [
        ("transcript", " "),
        ("unpunctuated", " | "),
        ("HTML", ""),
        ("Android", " "),
        ("Zendesk", " "),
    ],
)
def test_a_conversation_on_one_line(form, separator):
    assert words(in_groups(turns(FORMS[form]), 5, separator)) == set(" ".join(SAID).split())


def test_an_interview_with_long_answers():
    answer = "The parcel never came to us at all. " * 40
    kept = words(passages(f"Interviewer: And then?\nAda Quill: {answer}\n" * 20))
    assert "parcel" in kept
    assert not kept & {"Interviewer", "Ada", "Quill"}


def test_labels_without_spaces():
    assert words(["客服：您好。\n用户：包裹没到。\n客服：抱歉。"] * 5) == {
        "您好",
        "包裹没到",
        "抱歉",
    }


@pytest.mark.parametrize(
    ("turn", "said"),
    [
        ("Ada: Problem: my card was declined", "Problem: my card was declined"),
        ("Ada: I use Excel: it is slow", "I use Excel: it is slow"),
        ("Ada: Ben, we meet at 9:30 in Leeds", "Ben, we meet at 9:30 in Leeds"),
        ("The reason is this: it broke", "The reason is this: it broke"),
        ("13/01/2024, 9:00 pm - Ada: one thing: refunds", "one thing: refunds"),
        ("2024-01-13 21:00:03 connection refused: port", "connection refused: port"),
        ("13/01/2024, 9:00 pm - Ada: <Media omitted>", ""),
    ],
)
def test_what_a_speaker_says_stays(turn, said):
    assert clean(turn, STEPS).strip() == said


@pytest.mark.parametrize(
    "texts",
    [
        ["Problem: my card was declined"],
        ["Re: my card was declined"] * 50,
        ["Excel: how to sum", "Haskell: monads", "Excel: dates", *SAID * 9] * 5,
        [f"Model {number}: it broke" for number in range(50)],
        ["Genesis 3:16 is a verse", "We met at 9:30", "10:30 is too late"] * 20,
    ],
)
def test_other_texts_keep_the_words_before_a_colon(texts):
    assert [clean(text, choose_steps(texts)) for text in texts] == texts


def test_names_are_taken_from_what_was_said():
    assert "ada" not in SpelledText("Ada Quill: my card", "en", tuple(STEPS)).words
    assert "excel" in SpelledText("Excel: how to sum", "en").words
