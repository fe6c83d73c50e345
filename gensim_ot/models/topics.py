"""``LdaModel``'s calls that look at topics."""

import logging
import operator
from typing import Any

import numpy as np
from gensim.models import LdaModel

from gensim_ot.models import vocabulary
from gensim_ot.models.answers import Pairs, as_pairs
from gensim_ot.models.core import ModelCore
from gensim_ot.support.arrays import Floats, Ints
from gensim_ot.support.checks import whole_number

logger = logging.getLogger(__name__)


class TopicCalls(ModelCore):
    """Topics as tables, lists and strings. gensim's ``print_*`` and ``show_topic`` build on it."""

    def get_topics(self) -> Floats:
        """Return the topics.

        Returns
        -------
        ndarray of shape (num_topics, num_terms)
            Each row sums to one.
        """
        return self._fitted.topics.astype(self.dtype)

    def get_topic_terms(self, topicid: int, topn: int | None = 10) -> Pairs:
        """Return a topic's most probable words, among those that training has seen.

        Parameters
        ----------
        topicid : int
            The topic.
        topn : int or None
            How many words; ``None`` gives all.

        Returns
        -------
        list of (int, float)
            Word ids and probabilities, largest first.
        """
        fit = self._fitted
        topic = fit.visible[self._topic_number(topicid)]
        known = int(np.count_nonzero(fit.columns.present))
        count = known if topn is None else min(whole_number("topn", topn, 0), known)
        best = np.argpartition(-topic, count - 1)[:count]
        best = best[np.lexsort((best, -topic[best]))]
        return list(
            zip(fit.columns.ids[best].tolist(), topic[best].astype(self.dtype), strict=True)
        )

    def show_topics(
        self, num_topics: int = 10, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> Pairs:
        """Return some topics with their top words.

        Parameters
        ----------
        num_topics : int
            How many; the largest are chosen. A negative number gives all.
        num_words : int
            Words per topic.
        log : bool
            Also write them to the log.
        formatted : bool
            Give each topic as a string, and not as (word, probability) pairs.

        Returns
        -------
        list of (int, str or list)
            The topics, in the order of their numbers.
        """
        largest = self._largest()[: num_topics if num_topics >= 0 else None]
        show = self.print_topic if formatted else self.show_topic
        shown = [(topic, show(topic, num_words)) for topic in sorted(largest.tolist())]
        if log:
            for topic, words in shown:
                logger.info("topic #%i (%.3f): %s", topic, self._shares[topic], words)
        return shown

    def get_term_topics(
        self, word_id: int | str, minimum_probability: float | None = None
    ) -> Pairs:
        """Return the topics in which a word is probable.

        Parameters
        ----------
        word_id : int or str
            The word, or its id.
        minimum_probability : float, optional
            Leave out smaller values. Defaults to the model's.

        Returns
        -------
        list of (int, float)
            Topics, and the word's probability in each.
        """
        if isinstance(word_id, str):
            word_id = vocabulary.find_id(self.id2word, word_id)
        if not 0 <= operator.index(word_id) < self.num_terms:
            raise IndexError(f"The model has no word id {word_id}: use 0 to {self.num_terms - 1}.")
        minimum = self.minimum_probability if minimum_probability is None else minimum_probability
        return as_pairs(self._fitted.topics[:, word_id].astype(self.dtype), minimum)

    def top_topics(
        self,
        corpus: Any = None,
        texts: Any = None,
        dictionary: Any = None,
        window_size: int | None = None,
        coherence: str = "u_mass",
        topn: int = 20,
        processes: int = -1,
    ) -> list[tuple[Any, float]]:
        """Return the topics by falling coherence. The arguments are ``CoherenceModel``'s."""
        known = int(np.count_nonzero(self._fitted.columns.present))
        topn = min(topn, known)  # an unseen word would make coherence NaN
        return super().top_topics(
            corpus, texts, dictionary, window_size, coherence, topn, processes
        )

    def diff(self, other: LdaModel, *args: Any, **kwargs: Any) -> tuple[Floats, Any]:
        """Compare the topics with those of any ``LdaModel``, with that class's arguments."""
        if not isinstance(other, LdaModel):
            raise ValueError(f"other must be a topic model; got {type(other).__name__}.")
        # gensim's method wants `other` to be of the caller's own class, so a plain one asks.
        stand_in: Any = LdaModel.__new__(LdaModel)
        stand_in.get_topics, stand_in.show_topic = self.get_topics, self.show_topic
        return stand_in.diff(other, *args, **kwargs)

    def _topic_number(self, topicid: int) -> int:
        if not -self.num_topics <= operator.index(topicid) < self.num_topics:
            raise IndexError(f"There is no topic {topicid}: use 0 to {self.num_topics - 1}.")
        return int(topicid) % self.num_topics

    @property
    def _shares(self) -> Floats:
        return self._fitted.mass / self._fitted.mass.sum()

    def _largest(self) -> Ints:
        return np.argsort(-self._shares, kind="stable")
