"""Topics of transcripts and chats are about what was said."""

import numpy as np
import pytest
from kinds import reloaded
from text_helpers import TICKETS, TOY
from tickets import theme_of

from gensim_ot import TextModel
from gensim_ot.models.pretrained.encoder import _PROBE

SPEAKERS = {"billing": "Ada Quill", "delivery": "Ben Oduya", "login": "Cleo Marsh"}


@pytest.mark.parametrize("stamp", ["", "13/01/2024, 9:00 pm - "])
def test_speakers_name_no_topic_even_if_their_names_are_said(stamp):
    texts = [f"{stamp}{SPEAKERS[theme_of(text)]}: {text}" for text in TICKETS]
    texts[:2] = [f"{text} Thanks, Ada Quill." for text in texts[:2]]
    topics = TextModel(3, TOY).fit(texts)
    assert "Quill" not in " ".join(topics.names)
    assert not {"pm", "ben", "ben_oduya"} & set(topics.preprocessor.dictionary.token2id)
    loaded = reloaded(topics)
    assert loaded.preprocessor.transform(["Ada Quill: parcel"]).texts == [["parcel"]]


def test_an_encoder_gets_only_what_was_said():
    seen = set()

    class Recorder:
        def encode(self, texts):
            seen.update(texts)
            return np.array([np.eye(3)[list(SPEAKERS).index(theme_of(text))] for text in texts])

    names = list(SPEAKERS.values())
    texts = [f"{names[row % 3]}: {text}" for row, text in enumerate(TICKETS)]
    TextModel(3, TOY, Recorder()).fit(texts).transform(texts[:5])
    assert seen - {_PROBE} == {" ".join(text.split()) for text in TICKETS}
