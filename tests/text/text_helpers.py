"""What the tests of this folder share: a language that is quick to load, and saving to bytes."""

import io

import spacy
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.language import BaseDefaults, Language
from tickets import theme_of, tickets

from gensim_ot import Preprocessor

TOY = "toy"

TICKETS = [row[1] for row in tickets()]
DATES = [row[2] for row in tickets()]
PRODUCTS = [row[3] for row in tickets()]
TICKET_THEMES = [theme_of(text) for text in TICKETS]


@spacy.registry.languages(TOY)
class ToyLanguage(Language):
    """English stop words, without the special cases that spaCy takes most of its time to set up.

    Each fit by a language's name builds a pipeline, and so does each save and each load.
    """

    lang = TOY

    class Defaults(BaseDefaults):
        stop_words = set(STOP_WORDS)  # noqa: RUF012
        tokenizer_exceptions = {}  # noqa: RUF012


def saved_bytes(model_or_preprocessor, **options):
    file = io.BytesIO()
    model_or_preprocessor.save(file, **options)
    return file.getvalue()


def loaded_preprocessor(data, **options):
    return Preprocessor.load(io.BytesIO(data), **options)


def reloaded_preprocessor(preprocessor, **options):
    return loaded_preprocessor(saved_bytes(preprocessor), **options)
