"""Calls that draw. Each takes, and returns, a matplotlib Axes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from gensim_ot.analysis import model_plots
from gensim_ot.analysis.effects import effect_table
from gensim_ot.analysis.prevalence import prevalence_table
from gensim_ot.analysis.stability import Stability
from gensim_ot.models.calls.comparing import with_refits
from gensim_ot.models.snapshot import MOST_ROWS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gensim_ot.models.topic_model import TopicModel

_MOST_PANELS = 20  # of topics, where the user chooses none


def plot_topics(
    self: TopicModel,
    topics: Iterable[int] | None = None,
    num_words: int = 8,
    ax: Axes | None = None,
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
    snapshot = self.snapshot()
    topics = snapshot.fit.largest[:_MOST_PANELS] if topics is None else topics
    return model_plots.plot_topics(snapshot.summary(num_words, topics), ax)


def plot_shares(self: TopicModel, ax: Axes | None = None) -> Axes:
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
    snapshot = self.snapshot()
    largest = snapshot.summary(num_words=3, topics=snapshot.fit.largest[:MOST_ROWS])
    return model_plots.plot_shares(largest, ax)


def plot_convergence(self: TopicModel, ax: Axes | None = None) -> Axes:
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
    fit = self.snapshot().fit
    return model_plots.plot_convergence(fit.history, fit.converged, ax)


def plot_hierarchy(self: TopicModel, ax: Axes | None = None) -> Axes:
    """Draw the `hierarchy`, with the topics' names.

    Parameters
    ----------
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes
        What was drawn on.
    """
    snapshot = self.snapshot()
    return model_plots.plot_hierarchy(snapshot.fit.hierarchy(), snapshot.names(), ax)


def plot_prevalence(
    self: TopicModel,
    corpus: Any,
    by: Any,
    topics: Iterable[int] | None = None,
    *,
    ax: Axes | None = None,
    period: str | None = None,
    clusters: Any = None,
    stability: Stability | None = None,
    level: float = 0.95,
    embeddings: Any = None,
) -> Axes:
    """Draw `prevalence`, with its intervals.

    Parameters
    ----------
    corpus, by, period, clusters, stability, level, embeddings
        As for `prevalence`.
    topics : list of int, optional
        Which ones. By default the six whose shares differ most between the groups.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes
        What was drawn on.
    """
    snapshot = with_refits(self, stability, embeddings)
    chosen = None if topics is None else snapshot.topic_list(topics)
    rows = prevalence_table(snapshot.topic_data(corpus), by, period, clusters, level)
    return model_plots.plot_prevalence(rows, chosen, ax)


def plot_effects(
    self: TopicModel,
    corpus: Any,
    formula: str,
    data: Any,
    term: str | None = None,
    *,
    ax: Axes | None = None,
    clusters: Any = None,
    stability: Stability | None = None,
    level: float = 0.95,
    embeddings: Any = None,
) -> Axes:
    """Draw one term of `effects` for all topics, with its intervals.

    Parameters
    ----------
    corpus, formula, data, clusters, stability, level, embeddings
        As for `effects`.
    term : str, optional
        As `effects` spells it. By default the first after the intercept.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes
        What was drawn on.
    """
    topic_data = with_refits(self, stability, embeddings).topic_data(corpus)
    rows = effect_table(topic_data, formula, covariates=data, clusters=clusters, level=level)
    return model_plots.plot_effects(rows, term, ax)


def plot_alignment(self: TopicModel, other: Any, ax: Axes | None = None) -> Axes:
    """Draw `align`: this model's topics on the left, joined to the other's on the right.

    Parameters
    ----------
    other : model
        As for `align`.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes
        What was drawn on.
    """
    return model_plots.plot_alignment(self.align(other), ax)
