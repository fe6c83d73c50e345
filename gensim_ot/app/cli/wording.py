"""Rewords the library's messages, so that their cures name the command's verbs and flags.

A message is reworded only if the whole of it fits one of the templates here. The changes are made
to the template, which is then filled in again, so the user's own words and names are never touched.
"""

import re
from typing import NamedTuple

_FIELD = re.compile(r"\{(\w+)\}")
_NUMBER_FIELD = "count"  # it takes only digits, so a file's name cannot pass for one
_MESSAGE_FIELD = "cause"  # it holds another of the library's messages


class Rewording(NamedTuple):
    """One of the library's messages, and what the command says differently."""

    template: str  # with a {field} for each part that varies
    changes: dict[str, str]  # from Python's phrase to the command's


_LACKS_VECTORS = (
    "Only the dictionary's words count, since this model lacks the source of its word vectors."
)
_FOR_RARE_WORDS = "For rarer words to count as they did in the fit,"
_WRONG_SCRIPT = "{count} of {total} texts are in a script {details} Give their language"

REWORDINGS = (
    # Languages and words
    Rewording(
        "Many texts do not look English, so any language is allowed for; language= names one.",
        {"language=": "--language"},
    ),
    Rewording(
        _WRONG_SCRIPT + ", as in nlp='{language}', or nlp='xx' for a mixture.",
        {"nlp='{language}'": "--language {language}", "nlp='xx'": "--language xx"},
    ),
    Rewording(
        _WRONG_SCRIPT + ", or nlp='xx' for a mixture.",
        {"nlp='xx'": "--language xx"},
    ),
    Rewording(
        "The spaCy pipeline {details} or pass nlp='{language}' to choose the blank pipeline.",
        {"nlp='{language}'": "--language {language}"},
    ),
    Rewording(
        "{problem} Or give language='mixed', which needs no package.",
        {"language='mixed'": "--language mixed"},
    ),
    Rewording(
        "{count} of {total} texts came out empty; the first is text {details} with update.",
        {"; the first is text {details} with update.": ": none of their words is counted."},
    ),
    Rewording(
        "None of the {total} texts has a word left. Numbers, symbols and stop words are dropped: "
        "check the texts, their language, and parts_of_speech.",
        {"the texts, their language, and parts_of_speech": "--text and --language"},
    ),
    # Non-answers
    Rewording(
        "Every text is empty or {details} Check the texts, or pass keep_non_answers=True.",
        {"the texts": "--text", "keep_non_answers=True": "--keep-non-answers"},
    ),
    Rewording(
        "non_answers lists replies to set aside, but keep_non_answers keeps {details}",
        {"keep_non_answers": "--keep-non-answers", "non_answers": "--non-answer"},
    ),
    # The number of topics
    Rewording(
        "{count} usable {texts} cannot have {topics} topics. Lower num_topics.",
        {"num_topics": "--topics"},
    ),
    Rewording(
        "seed_topics has {lists} lists for {topics} topics. Raise num_topics, best {details}",
        {"seed_topics": "--seed-words", "num_topics": "--topics"},
    ),
    Rewording(
        "Topics up to number {last} are built around seed words. Raise num_topics to {fewest}.",
        {"num_topics": "--topics"},
    ),
    # Encoders
    Rewording(
        "These topics need the encoder {which}. If you trust it, call set_params(encoder=...).",
        {"call set_params(encoder=...)": "name it yourself with --encoder"},
    ),
    Rewording(
        "{given} does not encode texts as the encoder of these topics did. Give encoder= {right}, "
        "or fit again.",
        {"encoder=": "--encoder"},
    ),
    # Word vectors
    Rewording(
        "{model} cannot use word_vectors. Leave them out, or use the default model.",
        {"word_vectors": "--word-vectors"},
    ),
    Rewording(
        "There is no file {name}. Check word_vectors.",
        {"word_vectors": "--word-vectors"},
    ),
    Rewording(
        "word_vectors covers only {count} of the dictionary's {details}",
        {"word_vectors": "--word-vectors"},
    ),
    Rewording(
        "These topics were not found with word_vectors and a dictionary, so {details}",
        {"word_vectors": "--word-vectors"},
    ),
    Rewording(
        "These are not the word vectors that the topics were found with. Give word_vectors the "
        "same ones as then, or fit again.",
        {"word_vectors": "--word-vectors"},
    ),
    Rewording(
        f"{_LACKS_VECTORS} {_FOR_RARE_WORDS} call set_params(word_vectors=...).",
        {"call set_params(word_vectors=...)": "give --word-vectors"},
    ),
    Rewording(
        f"{_LACKS_VECTORS} {{cause}} {_FOR_RARE_WORDS} call set_params(word_vectors=...).",
        {"call set_params(word_vectors=...)": "give --word-vectors"},
    ),
    # Updates and edits
    Rewording(
        'update found a new theme: {details}, pass new_topics="add" to the next update.',
        {'new_topics="add"': "--new-topics add"},
    ),
    Rewording(
        "{reason} Call refit with all the documents, for better topics under the same numbers and "
        "names.",
        {"Call refit with all the documents": "Run gensim-ot refit"},
    ),
    Rewording(
        "No topic carries on the {names}. refit_table says where the texts went.",
        {"refit_table": "The table at the end"},
    ),
    Rewording(
        "Topics {topics} would all be named {name}. Give each a name of its own, or join them with "
        "merge_topics({groups}).",
        {"merge_topics({groups})": "gensim-ot merge"},
    ),
    Rewording(
        "Topic {topic} has {count} of these documents, {details} Pass more documents, or lower "
        "into.",
        {"Pass more documents, or lower into": "Choose a larger topic, or lower --into"},
    ),
)


def for_command(message: str) -> str:
    """Return one of the library's messages as the command says it. Any other stays as it is."""
    for rewording in REWORDINGS:
        fields = fields_of(message, rewording.template)
        if fields is None:
            continue
        if _MESSAGE_FIELD in fields:
            fields[_MESSAGE_FIELD] = for_command(fields[_MESSAGE_FIELD])
        template = rewording.template
        for python_phrase, command_phrase in rewording.changes.items():
            template = template.replace(python_phrase, command_phrase)
        return template.format_map(fields)
    return message


def fields_of(message: str, template: str) -> dict[str, str] | None:
    """Return what a message has in each field of a template, or None if it does not fit."""
    pattern = ""
    for position, part in enumerate(_FIELD.split(template)):
        is_field = position % 2 == 1  # the split gives text and fields in turn
        if not is_field:
            pattern += re.escape(part)
        elif part == _NUMBER_FIELD:
            pattern += rf"(?P<{part}>[\d,]+)"
        else:
            pattern += f"(?P<{part}>.+)"
    match = re.fullmatch(pattern, message, re.DOTALL)
    return match.groupdict() if match else None
