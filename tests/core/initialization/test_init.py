"""Starts from random topics, and from the user's own."""

import io

import numpy as np
import pytest
from gensim.models.callbacks import Metric
from kinds import assert_sound
from planted import themes_of

import gensim_ot
from gensim_ot import OTLdaModel, StcModel

pytestmark = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")


def own_topics(planted, themes=(2, 0, 3, 1)):
    words = [planted.dictionary[i] for i in range(len(planted.dictionary))]
    return np.array([[1 + 9 * word.startswith(f"t{theme}") for word in words] for theme in themes])


def test_training_starts_from_the_users_topics_and_keeps_their_numbers(kind, planted):
    given, arguments = own_topics(planted), (planted.corpus, 4, planted.dictionary)
    started = kind(*arguments, init=given, passes=0).snapshot().solver_topics()
    np.testing.assert_allclose(started, given / given.sum(axis=1, keepdims=True), rtol=1e-5)
    model = kind(*arguments, init=given.tolist())
    assert themes_of(model) == [2, 0, 3, 1]
    assert model.init is None


def test_a_random_start_follows_the_seed_and_not_the_documents(kind, planted):
    def started(seed, corpus=planted.corpus):
        model = kind(corpus, 4, planted.dictionary, init="random", passes=0, random_state=seed)
        return model._solver.topics

    np.testing.assert_array_equal(started(0), started(0, planted.corpus[::-1]))
    assert np.abs(started(0) - started(1)).sum(axis=1).min() > 0.5


def test_callbacks_see_every_pass_of_a_random_start(kind, planted):
    class Topics(Metric):
        logger, title = None, "topics"

        def get_value(self, **given):
            return given["model"]._solver.topics

    options = {"init": "random", "passes": 5, "tolerance": 0, "callbacks": [Topics()]}
    model = kind(planted.corpus, 4, planted.dictionary, **options)
    seen = model.metrics["topics"]
    assert len(seen) == len(model.history) == 5
    assert not np.allclose(seen[0], seen[1])
    np.testing.assert_array_equal(seen[-1], model._solver.topics)
    assert_sound(model, planted.corpus)


def test_a_topic_that_no_document_takes_is_harmless(kind, planted):
    given = np.vstack((own_topics(planted), np.eye(len(planted.dictionary))[:1]))
    assert_sound(kind(planted.corpus, 5, planted.dictionary, init=given), planted.corpus)


def test_an_untrained_model_keeps_its_init_when_saved(planted):
    StcModel(None, 4, planted.dictionary, init=own_topics(planted)).save(file := io.BytesIO())
    model = gensim_ot.load(io.BytesIO(file.getvalue()))
    model.update(planted.corpus)
    assert themes_of(model) == [2, 0, 3, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": "kmeans"}, 'None, "random", or an array'),
        ({"init": [["t0w0"], ["t1w0"]]}, "use seed_topics"),
        ({"init": np.ones((90, 4))}, r"shape \(4, 90\)"),
        ({"init": -np.ones((4, 90))}, "negative"),
        ({"init": np.eye(4, 90) * [[1], [1], [0], [1]]}, "Topic 2 of init has no weight"),
        ({"init": np.ones((4, 90))}, "equal topics"),
        ({"init": "random", "num_topics": "auto"}, "needs a number"),
        ({"init": "random", "embeddings": np.eye(120)}, "Leave one of them out"),
    ],
)
def test_a_bad_init_is_refused(planted, options, message):
    with pytest.raises(ValueError, match=message):
        OTLdaModel(planted.corpus, **{"num_topics": 4, "id2word": planted.dictionary} | options)
