"""The stability of a folder's topics: when it is measured, and when it is remembered."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np

from gensim_ot.analysis.stability import Stability
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder_content import FolderContent
from gensim_ot.app.cli.folder_record import FolderRecord
from gensim_ot.core.arrays import Floats
from gensim_ot.text.text_model import TextModel

# It is measured, by refits, only if that takes about ten seconds on two cores.
MOST_REFITTED_ENTRIES = 300_000  # of the matrix of word counts
_USUAL_TOPICS = 50  # with more, an entry costs more in proportion


def stability_of(content: FolderContent, record: FolderRecord) -> Stability | None:
    """Return the record's scores if they are of these very topics, or else refit a small corpus."""
    topics = content.topics
    scores = _recorded_scores(topics, record)
    if scores is not None:
        return _with_scores(topics, scores)

    cost_per_entry = max(len(topics.names) / _USUAL_TOPICS, 1)
    if content.encoded.corpus.counts.nnz * cost_per_entry > MOST_REFITTED_ENTRIES:
        return None
    say("Checking which topics come back")
    return topics.stability(content.encoded)


def stability_after_edit(
    before: FolderContent, after: FolderContent, record: FolderRecord
) -> Stability | None:
    """Measure the topics that an edit has made. Those that it left alone keep their scores.

    Refits with another number of topics would give them other verdicts.
    """
    measured = stability_of(after, record)
    earlier_scores = _recorded_scores(before.topics, record)
    if measured is None or earlier_scores is None:
        return measured
    scores = measured.scores.copy()
    num_heirs = Counter(chain.from_iterable(after.topics.origins))
    for topic, origins in enumerate(after.topics.origins):
        if len(origins) == 1 and num_heirs[origins[0]] == 1:
            scores[topic] = earlier_scores[origins[0]]
    return _with_scores(after.topics, scores)


def as_saved(stability: Stability | None) -> list[Any] | None:
    """Return what a folder's record keeps: a digest of the topics, and their scores."""
    return [stability.digest, stability.scores.tolist()] if stability else None


def _recorded_scores(topics: TextModel, record: FolderRecord) -> Floats | None:
    saved = record.get("stability")
    if isinstance(saved, list) and saved and saved[0] == topics.model.snapshot().fit.digest:
        return np.array(saved[1], float)
    return None


def _with_scores(topics: TextModel, scores: Floats) -> Stability:
    fit = topics.model.snapshot().fit
    return Stability(topics.names, scores, fit.digest, fit.has_themes)
