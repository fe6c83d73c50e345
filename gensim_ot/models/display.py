"""The calls that make a model readable: tables, representative documents and pictures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsing import parse_document
from gensim_ot.explore import model_plots
from gensim_ot.explore.canvas import caption
from gensim_ot.explore.table import Table
from gensim_ot.models import vocabulary
from gensim_ot.models.documents import DocumentCalls
from gensim_ot.models.topics import TopicCalls
from gensim_ot.support.arrays import Floats, Ints
from gensim_ot.support.checks import whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS, _MOST_PANELS = 60, 20
_TRUSTED_WORDS = 10


class DisplayCalls(TopicCalls, DocumentCalls):
    """Ways of looking at any model. Each picture takes, and returns, a matplotlib ``Axes``."""

    def __repr__(self) -> str:
        return repr(self._overview())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return self._overview()._repr_html_()

    def table(self, num_words: int = 10) -> Table:
        """Return all topics, largest first. ``print(model)`` shows the same.

        Parameters
        ----------
        num_words : int
            Words per topic.

        Returns
        -------
        Table
            Its rows have a ``topic``, its ``share`` of the training words, and its ``words``.
        """
        return Table(self._topic_rows(self._largest(), num_words))

    def representative_documents(self, corpus: Any, topn: int = 3, texts: Any = None) -> Table:
        """Return the documents that are most about each topic.

        They are ranked by the topic's share, discounted for a document of under ten distinct
        words: otherwise a single word would always win.
        The corpus is read once, and need not fit in memory.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents to choose from.
        topn : int
            Documents per topic.
        texts : iterable of str, optional
            The same documents as text or tokens, in the same order, to show in the table.

        Returns
        -------
        Table
            By topic, best first: the ``topic``, the ``document``'s position in the corpus, the
            topic's ``share`` of it, and any ``text``.
        """
        topn, fit = whole_number("topn", topn, 1), self._fitted

        def rate(block: Block) -> Floats:
            block = fit.columns.translate(block)
            shares = fit.solver.proportions(block)
            trust = np.minimum(block.sizes / _TRUSTED_WORDS, 1)
            parts = shares * trust[:, None], block.positions[:, None], shares
            return np.stack(np.broadcast_arrays(*parts))

        best, count = np.empty((3, 0, self.num_topics)), 0
        for rated in self._map(corpus, rate):
            best, count = np.hstack((best, rated)), count + rated.shape[1]
            best = np.take_along_axis(best, np.argsort(-best[:1], 1, "stable")[:, :topn], 1)
        rows = Table(
            {"topic": topic, "document": int(position), "share": share}
            for topic, ranked in enumerate(best.T.tolist())
            for rating, position, share in ranked
            if rating > 0
        )
        if texts is not None:
            found = _pick_texts(texts, {row["document"] for row in rows}, count)
            for row in rows:
                row["text"] = found[row["document"]]
        return rows

    def plot_topics(
        self, topics: Iterable[int] | None = None, num_words: int = 8, ax: Axes | None = None
    ) -> Axes:
        """Draw topics' top words, with bars in proportion to their probability.

        Parameters
        ----------
        topics : list of int, optional
            Which ones. By default the 20 largest.
        num_words : int
            Words per topic.
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            Save it with ``ax.figure.savefig(path)``.
        """
        num_words, shares = whole_number("num_words", num_words, 1), self._shares
        chosen = (
            self._largest()[:_MOST_PANELS].tolist()
            if topics is None
            else list(map(self._topic_number, topics))
        )
        if not chosen:
            raise ValueError("topics is empty. List some topics' numbers, or leave it out.")
        words = [self._weighted_words(topic, num_words) for topic in chosen]
        titles = [f"Topic {topic} ({shares[topic]:.1%})" for topic in chosen]
        return model_plots.plot_topics(list(zip(titles, words, strict=True)), ax)

    def plot_shares(self, ax: Axes | None = None) -> Axes:
        """Draw each topic's share of the training words, for the 60 largest.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        topics = self._largest()[:_MOST_ROWS]
        return model_plots.plot_shares(self._captions(topics), self._shares[topics].tolist(), ax)

    def plot_convergence(self, ax: Axes | None = None) -> Axes:
        """Draw `history`, the objective at each pass of the latest fit or update.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        return model_plots.plot_convergence(self._fitted.history, self.converged, ax)

    def _overview(self) -> Table:
        title = f"{type(self).__name__}<num_terms={self.num_terms}, num_topics={self.num_topics}>"
        if self._fit is None:
            return Table(title=title)
        if self.num_topics > _MOST_ROWS:
            title += f": the {_MOST_ROWS} largest; table() has all"
        return Table(self._topic_rows(self._largest()[:_MOST_ROWS], 8), title)

    def _topic_rows(self, topics: Ints, num_words: int) -> list[dict[str, Any]]:
        num_words, shares = whole_number("num_words", num_words, 1), self._shares.tolist()
        return [
            {"topic": topic, "share": shares[topic], "words": self._top_words(topic, num_words)}
            for topic in topics.tolist()
        ]

    def _captions(self, topics: Ints) -> list[str]:
        return [caption(topic, self._top_words(topic, 3)) for topic in topics.tolist()]

    def _top_words(self, topic: int, count: int) -> list[str]:
        return [word for word, _ in self._weighted_words(topic, count)]

    def _weighted_words(self, topic: int, count: int) -> list[tuple[str, float]]:
        terms = self.get_topic_terms(topic, count)
        return [(vocabulary.spell(self.id2word, i), float(p)) for i, p in terms]

    def _spell(self, columns: Ints) -> list[str]:
        ids, words = self._fitted.columns.ids.tolist(), self._fitted.columns.words
        return [
            vocabulary.spell(self.id2word, ids[c]) if ids[c] >= 0 else words[c] for c in columns
        ]

    def _known_words(self, bow: Any) -> Block:
        """Return one document in columns, and refuse it if nothing is left to show."""
        block = self._fitted.columns.translate(self._checked(parse_document(bow)))
        if not len(block.words):
            raise ValueError("The document has no word that the model knows. Choose another.")
        return block


def _pick_texts(texts: Any, positions: set[int], count: int) -> dict[int, str]:
    if isinstance(texts, (str, bytes, Mapping)) or hasattr(texts, "columns"):
        raise TypeError("texts must be a list or a column, with one text per document.")
    found, position = {}, -1
    for position, text in enumerate(texts):
        if position in positions:
            is_tokens = isinstance(text, (list, tuple))
            found[position] = " ".join(map(str, text)) if is_tokens else str(text)
    if position + 1 != count:
        raise ValueError(
            f"There are {position + 1} texts for {count} documents. Give one text per document, "
            "in the corpus's order."
        )
    return found
