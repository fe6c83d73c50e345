"""Rewords the library's messages, so that their cures name the command's verbs and flags."""

import re

PHRASES = {
    "Call refit with all the documents": "Run gensim-ot refit",
    "refit_table says where": "The table at the end says where",
    "Pass more documents, or lower into.": "Choose a larger topic, or lower --into.",
    "split_topic gives it": "gensim-ot split gives it",
    'pass new_topics="add"': "pass --new-topics add",
    "call set_params(encoder=...)": "name it yourself with --encoder",
    "call set_params(word_vectors=...)": "give --word-vectors",
    "check the texts, their language, and parts_of_speech.": "check --text and --language.",
    "Give encoder= ": "Give --encoder ",
    "language= names one": "--language names one",
    "unit must be ": "--unit must be ",
}
_PATTERNS = {
    r"merge_topics\(\[\[[\d, ]*\]\]\)": "gensim-ot merge",
    r"(?<=texts came out empty).*": ": none of their words is counted.",
    r"\b(?:nlp|language)='(\w+)'": r"--language \1",
    # These stand alone, and not inside a file's name or the user's quoted words.
    r"(?<![^ ])num_topics(?=[.,]? |\.?$)": "--topics",
    r"(?<![^ ])seed_topics(?=[.,]? |\.?$)": "--seed-words",
    r"(?<![^ ])word_vectors(?=[.,]? |\.?$)": "--word-vectors",
}


def for_command(message: object) -> str:
    """Return one of the library's messages with the command's own flags and verbs."""
    text = str(message)
    for python, command in PHRASES.items():
        text = text.replace(python, command)
    for pattern, command in _PATTERNS.items():
        text = re.sub(pattern, command, text)
    return text
