"""Corpora whose true topics are known."""

import numpy as np
from gensim.corpora import Dictionary

from gensim_ot.core.corpus.block import concatenate
from gensim_ot.core.corpus.parsing import parse_corpus


class Planted:
    """Documents that each draw from one theme's own words, and from some common ones."""

    def __init__(self, themes=4, words=20, documents=120, length=30, seed=0):
        self.themes, self.words = themes, words
        self.rng = np.random.default_rng(seed)
        self.labels = [d % themes for d in range(documents)]
        self.texts = [self.text(theme, length) for theme in self.labels]
        self.dictionary = Dictionary(self.texts)
        self.corpus = [self.dictionary.doc2bow(text) for text in self.texts]

    def text(self, theme, length=30):
        odds = 1 / np.arange(2, self.words + 2)
        own = self.rng.choice(self.words, length, p=odds / odds.sum())
        common = self.rng.choice(10, max(1, length // 5))
        return [f"t{theme}w{i}" for i in own] + [f"common{i}" for i in common]

    def of_themes(self, *themes):
        return [bow for bow, label in zip(self.corpus, self.labels, strict=True) if label in themes]

    def embeddings(self, labels=None, seed=0, noise=0.5):
        """Points around one centre per theme, which all share an offset, as an encoder's do."""
        centres, labels = np.random.default_rng(0).normal(size=(20, 32)), labels or self.labels
        offsets = np.random.default_rng([1, seed]).normal(size=(len(labels), 32))
        return (2 + centres[labels] + noise * offsets).astype(np.float32)

    def vectors(self, seed=0):
        rng = np.random.default_rng(seed)
        centres = {f"t{theme}": rng.normal(size=16) for theme in range(self.themes)}
        return {
            w: centres.get(w[:2], 0) + rng.normal(size=16) / 2 for w in self.dictionary.values()
        }


class Joined(Planted):
    """Each document joins short texts of three themes."""

    def __init__(self, themes=8, documents=400, seed=0):
        super().__init__(themes, 40, 0, seed=seed)
        self.parts = [self.rng.choice(themes, 3, replace=False) for _ in range(documents)]
        self.texts = [self.joined(own) for own in self.parts]
        self.dictionary = Dictionary(self.texts)
        self.corpus = [self.dictionary.doc2bow(text) for text in self.texts]

    def joined(self, themes):
        return [word for theme in themes for word in self.text(theme, 15)]

    def error(self, model, shares):
        """The mean share of a document that is given to the wrong themes."""
        truth = np.array([np.bincount(own, minlength=self.themes) / 3 for own in self.parts])
        return np.abs(truth[:, themes_of(model)] - shares).sum(axis=1).mean() / 2


def themes_of(model, topn=3):
    """Each topic's theme, or None if its top words disagree."""
    found = []
    for topic in range(model.num_topics):
        prefixes = {word.split("w")[0] for word, _ in model.show_topic(topic, topn)}
        (prefix, *others) = prefixes
        found.append(int(prefix[1:]) if prefix[0] == "t" and not others else None)
    return found


def impurity(model):
    """The most that one of the solver's own topics gives to the words of other themes."""
    themes = np.array([word[:2] for word in model.snapshot().fit.vocabulary.words])
    mass = model._solver.topics @ (themes[:, None] == [t for t in set(themes) if t[0] == "t"])
    return 1 - (mass.max(axis=1) / mass.sum(axis=1)).min()


def as_block(corpus):
    return concatenate(list(parse_corpus(corpus)))


def random_block(rng, documents, words, longest=12):
    """Random documents; the first is empty, and the last uses the last word."""
    corpus = [[]]
    for _ in range(documents - 1):
        ids = rng.choice(words, rng.integers(1, min(longest, words) + 1), replace=False)
        corpus.append([(i, rng.integers(1, 6)) for i in ids])
    corpus[-1].append((words - 1, 1))
    return as_block(corpus)


def dense(answer, num_topics):
    row = np.zeros(num_topics)
    for topic, share in answer:
        row[topic] = share
    return row
