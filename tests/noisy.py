"""A corpus with faint themes, on which the initialisation's choices show in the result."""

from itertools import chain

import numpy as np
from gensim.corpora import Dictionary


class Noisy:
    """Short documents, most of whose words say nothing about their theme.

    Words follow Zipf's law, and come from a background, from a style that cuts across the themes,
    or from the document's theme. The themes have different sizes.
    """

    def __init__(self, themes=8, documents=800, length=14, on_theme=0.3, seed=0):
        rng = np.random.default_rng(seed)
        sizes = 1 / np.sqrt(np.arange(1, themes + 1))
        self.themes = themes
        self.labels = rng.choice(themes, documents, p=sizes / sizes.sum())

        def words(prefix, vocabulary, count):
            odds = 1 / np.arange(2, vocabulary + 2)
            return [f"{prefix}w{i}" for i in rng.choice(vocabulary, count, p=odds / odds.sum())]

        self.texts = []
        for theme in self.labels:
            on, styled, common = rng.multinomial(length, [on_theme, 0.15, 0.85 - on_theme])
            style = words(f"s{rng.integers(40)}", 10, styled)
            self.texts.append(words(f"t{theme}", 60, on) + style + words("common", 600, common))
        self.dictionary = Dictionary(self.texts)
        self.corpus = [self.dictionary.doc2bow(text) for text in self.texts]

    def joined(self, count):
        """Return documents that each join so many consecutive ones, and so mix their themes."""
        starts = range(0, len(self.texts), count)
        texts = (chain.from_iterable(self.texts[start : start + count]) for start in starts)
        return [self.dictionary.doc2bow(list(text)) for text in texts]
