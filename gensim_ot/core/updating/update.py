"""An update: the stages of a first fit, with the earlier topics in place of an initialisation."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Mask
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.training.fitting import (
    FitSettings,
    described,
    look_for_themes,
    train,
    training_set,
)
from gensim_ot.core.updating.evidence import Theme, UpdateEvidence
from gensim_ot.core.updating.fading import faded
from gensim_ot.core.updating.new_themes import find_themes, themes_of_new_labels
from gensim_ot.core.updating.new_topics import (
    Placement,
    place_at_end,
    place_by_merging,
    with_new_topics,
)
from gensim_ot.core.updating.recent import Candidates, Recent
from gensim_ot.core.updating.surges import surged_words


class ChangeKind(Enum):
    """What an update can do or find, beyond refining the topics."""

    ADDED = auto()  # a new theme got a further number
    REPLACED = auto()  # a new theme got the number of a topic that was merged into another
    NEW_THEME = auto()  # a new theme got no topic
    SURGING_WORDS = auto()  # words in an old topic are new, or far commoner than before


class Change(NamedTuple):
    """One thing that an update did or found."""

    kind: ChangeKind
    topic: int | None  # None for a theme that got no topic
    documents: int  # the number of new ones that it rests on
    merged_into: int | None = None  # the topic that has taken in a replaced one
    words: tuple[int, ...] = ()  # columns, the best first; none where the topic's top words serve


class Update(NamedTuple):
    """The outcome of an update."""

    fit: Fit
    recent: Recent  # for the next update
    changes: tuple[Change, ...]
    transfer: Floats | None  # new topics by old, if a new theme has got a topic


def updated(
    earlier: Fit,
    recent: Recent | None,
    documents: Documents,
    settings: FitSettings,
    policy: str,
    protected: list[int],
) -> Update:
    """Learn from further documents, and find what is new in them.

    `recent` is what the fit's earlier updates have gathered, if it has had any. `policy` says what
    a new theme gets:

    - ``"add"``: a topic with a further number.
    - ``"replace"``: the number of an old topic, if two can be merged. A topic that is `protected`,
      or that has seed words, keeps its number.
    - ``"report"``: no topic. It is listed among the changes, once.
    - ``"never"``: no topic, and no place among the changes.

    Themes are sought under every policy, even the last. One without a topic stays in `recent`,
    where a later update or a refit needs it.
    """
    # 1. Prepare the documents, and a solver that has the earlier topics as its prior.
    data = training_set(documents.corpus, settings, earlier)
    data = embedding_stages.with_later_projected(data, documents.embeddings, earlier)
    if settings.half_life is not None:
        earlier = faded(earlier, data.sample, half_lives=len(data.corpus) / settings.half_life)
    fit = _resumed(earlier, data, settings)

    # 2. Find the new themes.
    recent = _recent_including(data, recent, earlier)
    evidence = UpdateEvidence.of(recent, fit.solver.frequencies, earlier)
    themes, candidates = _find_all_themes(fit, evidence, data, policy)

    # 3. Give them topics, as far as the policy allows.
    placements = _place(themes, fit, evidence, settings, policy, protected)
    transfer = None
    if placements:
        fit, transfer = with_new_topics(fit, placements, evidence.earlier_frequencies)
    placed = {placement.theme for placement in placements}
    unplaced = [theme for theme in themes if theme not in placed]

    # 4. Train.
    fit = _trained(fit, data, documents, placements, settings)

    # 5. Say what has changed. A surge that a listed theme accounts for is not listed again.
    changes = [_change_of_placement(placement) for placement in placements]
    listed_themes = []
    if policy != "never":
        listed_themes = themes
        changes += [_change_of_theme(theme) for theme in unplaced if not theme.documents.is_theme]
    topic_counts = fit.word_counts()
    has_surged = surged_words(recent.latest, evidence.frequencies, topic_counts)
    changes += _changes_of_surges(has_surged, recent, listed_themes, topic_counts)

    recent = _for_next_update(recent, placements, unplaced, candidates, has_surged)
    return Update(fit=fit, recent=recent, changes=tuple(changes), transfer=transfer)


def _resumed(earlier: Fit, data: TrainingSet, settings: FitSettings) -> Fit:
    """Make a fit ready for further training.

    It is widened to the new words, and loses what was derived from its finished topics.
    """
    num_words = len(settings.vocabulary)
    counts = earlier.counts
    if counts is not None:
        counts = counts.widened(num_words)
    head = earlier.embedding_head
    if head is not None:
        head = replace(head, regression=head.regression.widened(num_words))

    return replace(
        earlier,
        solver=settings.method.resumed_solver(data, earlier.solver),
        vocabulary=settings.vocabulary,
        num_terms=settings.num_terms,
        num_documents=earlier.num_documents + len(data.corpus),
        boilerplate=data.cleaning.boilerplate or earlier.boilerplate,
        counts=counts,
        mixture=None,
        embedding_head=head,
        before_edits=None,
        has_themes=earlier.has_themes or look_for_themes(data) is True,
        history=(),
        converged=False,
    )


def _recent_including(data: TrainingSet, recent: Recent | None, earlier: Fit) -> Recent:
    """Add an update's word counts to those of any earlier updates."""
    if recent is None:
        head = earlier.embedding_head
        recent = Recent.none(dimensions=0 if head is None else head.projection.axes.shape[1])
    return recent.including(data.frequencies, num_earlier=earlier.solver.frequencies.documents)


def _find_all_themes(
    fit: Fit, evidence: UpdateEvidence, data: TrainingSet, policy: str
) -> tuple[list[Theme], Candidates]:
    """Return the themes that new labels and risen words show, and the other candidates."""
    projected = data.projected
    if projected is None:  # a row of zeros stands for no embedding
        projected = np.zeros((len(data.sample), evidence.recent.candidates.dimensions), np.float32)
    sample = data.sample.with_metadata(projected=projected)

    by_labels = []
    if policy in ("add", "replace"):
        by_labels = themes_of_new_labels(evidence, sample, fit.solver.learned_labels, data.scale)
    is_free = np.ones(len(sample), bool)
    for theme in by_labels:
        is_free[theme.members] = False

    by_words, candidates = find_themes(evidence, sample, is_free, data.scale, data.rng("themes"))
    return by_labels + by_words, candidates


def _place(
    themes: list[Theme],
    fit: Fit,
    evidence: UpdateEvidence,
    settings: FitSettings,
    policy: str,
    protected: list[int],
) -> list[Placement]:
    """Choose the number of each theme that is to get a topic."""
    if policy == "add":
        return place_at_end(fit, themes)
    if policy == "replace" and themes:
        seeded = [] if settings.seed_words is None else settings.seed_words.topics.tolist()
        return place_by_merging(fit, themes, evidence, protected + seeded)
    return []


def _trained(
    fit: Fit,
    data: TrainingSet,
    documents: Documents,
    placements: list[Placement],
    settings: FitSettings,
) -> Fit:
    """Update any embedding head, and then train the topics as a first fit does."""
    theme_topics = np.full(len(data.sample), -1)
    for placement in placements:
        theme_topics[placement.theme.members] = placement.topic
    head = embedding_stages.updated_head(fit, data, documents, theme_topics)
    fit = replace(fit, embedding_head=head)
    data = embedding_stages.with_posteriors(data, documents.embeddings, head)

    def describe(fit: Fit) -> Fit:
        return described(fit, data, settings.seed_words)

    fit = train(fit, data, settings, describe)
    fit = describe(fit)
    return replace(fit, solver=fit.solver.finished(data))


def _change_of_placement(placement: Placement) -> Change:
    return Change(
        kind=ChangeKind.ADDED if placement.merged_into is None else ChangeKind.REPLACED,
        topic=placement.topic,
        documents=placement.theme.size,
        merged_into=placement.merged_into,
    )


def _change_of_theme(theme: Theme) -> Change:
    words = tuple(theme.leading_words.tolist())
    return Change(kind=ChangeKind.NEW_THEME, topic=None, documents=theme.size, words=words)


def _changes_of_surges(
    has_surged: Mask, recent: Recent, themes: list[Theme], topic_counts: sparse.csr_matrix
) -> list[Change]:
    """List the words that have just surged, each under the topic that has most of it.

    A word is left out if it had surged before, or if the `themes` have half of its documents.
    """
    by_word = recent.latest.by_word
    in_themes = sum(theme.documents.by_word for theme in themes)
    words = np.flatnonzero(has_surged & ~recent.has_surged & (in_themes < by_word / 2))
    words = words[np.argsort(-by_word[words], kind="stable")]
    main_topics = topic_counts[:, words].toarray().argmax(axis=0)

    changes = []
    for topic in np.unique(main_topics).tolist():
        topic_words = words[main_topics == topic].tolist()
        change = Change(
            kind=ChangeKind.SURGING_WORDS,
            topic=topic,
            documents=round(by_word[topic_words[0]]),
            words=tuple(topic_words),
        )
        changes.append(change)
    return changes


def _for_next_update(
    recent: Recent,
    placements: list[Placement],
    unplaced: list[Theme],
    candidates: Candidates,
    has_surged: Mask,
) -> Recent:
    """Forget the themes that have got a topic, and keep the others among the candidates."""
    for placement in placements:
        recent = recent.without(placement.theme.documents)
    for theme in unplaced:
        candidates = theme.documents.marked_as_theme().row.followed_by(candidates)
    return replace(recent, candidates=candidates, has_surged=recent.has_surged | has_surged)
