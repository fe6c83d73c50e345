"""What is taken from a language model's reply."""

import json

import pytest

from gensim_ot.text.replies import wording_in


@pytest.mark.parametrize(
    "reply",
    [
        "Name: Parcels\nDescription: About parcels.",
        "Name: Parcels\r\nDescription: About parcels.\r\n\r\nI hope that this helps!",
        "Description: About parcels.\nName: Parcels.",
        'Sure!\n**Name:** "Parcels"\n**Description:** About parcels.',
        "1. **Topic name**: *Parcels*\n2. **Topic description**: About parcels.",
        "- Name: «Parcels»\n- Description: About parcels.",
        "### Name:\nParcels\n\n### Description:\nAbout parcels.",
        "Name：Parcels。Description：About parcels.",
        "Name: Parcels Description: About parcels.",
        "Sure! Name: Parcels. Description: About parcels.",
        'Name: "Parcels", Description: "About parcels."',
        "**Name:** Parcels | **Description:** About parcels.",
        "Name: Parcels - Description: About parcels.",
        "Description: About parcels. Name: Parcels",
        '{"name": "Parcels", "description": "About parcels."}',
        '{"Description": "About parcels.", "Name": "P\\u0061rcels", "words": ["late"]}',
        '```json\n[{"topic": {"topic_name": "Parcels",\n"description": "About parcels."}}]```',
        "{'name': 'Parcels', 'size': 3, 'description': 'About parcels.'}",
        '{"name": "Parcels", "description": "About parcels.", "words": ["la',
        "<think>Name: no</think>Name: Parcels\nDescription: About parcels.",
        '{"name": "no"}</think>Name: Parcels\nDescription: About parcels.',
    ],
)
def test_a_labelled_reply_is_read_in_any_layout(reply):
    assert wording_in(reply) == ("Parcels", "About parcels.")


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help with that",
        "Das geht leider nicht",
        "抱歉，我无法回答",
        'I cannot discuss "refund fraud".',
        "I cannot give this a name: it is harmful",
        '{"error": "Blocked"}',
        '{"name": null, "description": "I cannot help."}',
        '{"name": ["One", "Two"]}',
        "Name:\nDescription: About parcels.",
        "Name: \u200c\u200b",
        "<think>Perhaps\nName: Parcels",
        "",
    ],
)
def test_any_other_reply_has_no_name(reply):
    assert wording_in(reply).name == ""


@pytest.mark.parametrize(
    "name",
    [
        "بسته\u200cها",
        "Families 👨\u200d👩\u200d👧",
        "ការ\u200bដឹក",
        "משלוח\u200f DHL",
        'Fees for "top up"',
        '"Late" or "lost"',
        "Drivers'",
        "Parcels in the U.S.",
        "Billing: refunds, C#",
        "Change of name",
        "Job description",
    ],
)
def test_a_name_stays_as_written(name):
    assert wording_in(f"Name: {name}\nDescription: {name}") == (name, name)
    assert wording_in(json.dumps({"name": name, "description": name})) == (name, name)


def test_what_would_disturb_a_console_or_a_file_is_dropped():
    assert wording_in('{"name": "a\\u001b\\u202eb\\ud83d\\n c"}').name == "ab c"
