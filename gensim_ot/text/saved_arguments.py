"""Chooses what is saved of a `TextModel`'s arguments, some of which hold the user's own words."""

from __future__ import annotations

import json
from typing import Any

from gensim_ot.models.for_texts import known_seed_words
from gensim_ot.models.topic_model import TopicModel
from gensim_ot.text.rare_words import name_of


def without_unknown_words(arguments: dict[str, Any], model: TopicModel) -> dict[str, Any]:
    """Return the arguments, less the words that the model's dictionary lacks.

    A seed word may be a name, and a table of word vectors lists rare words. So only the known seed
    words stay, and only the name of the vectors.
    """
    seed_topics = [list(words) for words in known_seed_words(model)]
    arguments = arguments | {"word_vectors": name_of(arguments["word_vectors"])}
    if arguments["seed_topics"] is not None:
        arguments["seed_topics"] = seed_topics

    if arguments["model_options"]:  # which may have both, too
        model_options = dict(arguments["model_options"])
        model_options.pop("word_vectors", None)
        if "seed_topics" in model_options:
            model_options["seed_topics"] = seed_topics
        arguments["model_options"] = model_options
    return arguments


def only_json(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return those arguments that JSON can hold, and so a file that needs no pickle."""
    return {name: value for name, value in arguments.items() if _is_json(value)}


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True
