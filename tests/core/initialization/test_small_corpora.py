"""How many topics a few hundred documents get."""

import numpy as np
import pytest
from planted import Planted

from gensim_ot import OTLdaModel


class Chatty(Planted):
    """Most words of a text say nothing of its theme, and some texts share them by chance."""

    def text(self, theme, length=30):
        chatter = [f"chatter{i}" for i in self.rng.integers(150, size=2 * length)]
        return super().text(theme, length) + chatter


def chosen_count(data, **options):
    return OTLdaModel(data.corpus, "auto", data.dictionary, random_state=0, **options).num_topics


@pytest.mark.parametrize("documents", [60, 150])
def test_embeddings_do_not_cut_a_few_themes_into_pieces(documents):
    data = Planted(themes=3, documents=documents, length=6)
    assert chosen_count(data, embeddings=data.embeddings()) == 3


def test_chance_likenesses_between_short_texts_make_few_topics():
    corpora = [Chatty(themes=3, documents=200, length=2, seed=seed) for seed in range(4)]
    assert np.mean([chosen_count(data) for data in corpora]) <= 5


@pytest.mark.parametrize("is_embedded", [False, True])
def test_many_clear_themes_keep_their_topics(is_embedded):
    data = Planted(themes=18, documents=270)  # each has fewer documents than one has links
    embeddings = data.embeddings() if is_embedded else None
    assert chosen_count(data, embeddings=embeddings) >= 15
