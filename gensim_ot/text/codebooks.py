"""Turns a codebook, which has a sentence about each label, into what a model can read."""

import warnings
from collections.abc import Hashable, Mapping
from typing import Any

from gensim_ot.text.preprocessing.bags import Bag
from gensim_ot.text.preprocessor import Preprocessor


def check_codebook(codebook: Any) -> None:
    """Refuse anything but a mapping to strings."""
    is_mapping = isinstance(codebook, Mapping)
    if not (is_mapping and all(isinstance(sentence, str) for sentence in codebook.values())):
        raise TypeError('codebook must map names to sentences, as in {"Late": "A delay."}.')


def codebook_texts(codebook: Mapping[Any, str]) -> list[str]:
    """Return a text for each label: its name, and then its sentence."""
    return [f"{name}: {sentence}" if sentence else str(name) for name, sentence in codebook.items()]


def codebook_bags(codebook: Mapping[Any, str], preprocessor: Preprocessor) -> dict[Hashable, Bag]:
    """Return the bag of words of each label's text."""
    # Among conversations, "Late:" would be taken for a speaker.
    texts = [text.replace(":", ".") for text in codebook_texts(codebook)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the model refuses a sentence that it cannot read
        bags = preprocessor.transform(texts).corpus
    return dict(zip(codebook, bags, strict=True))
