"""All that training is told: the kind of model, and the user's choices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.training_set import TrainingSet, sample_share
from gensim_ot.geometry.embedding import WordSpace
from gensim_ot.geometry.pretrained import Pretrained
from gensim_ot.geometry.word_space import sample_space
from gensim_ot.inference.fit import Fit
from gensim_ot.initialization.seeds import Seeds
from gensim_ot.initialization.topic_count import GRAINS, MOST_TOPICS
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.start import Start
from gensim_ot.support import checks
from gensim_ot.support.arrays import Floats
from gensim_ot.support.progress import Progress
from gensim_ot.support.workers import Workers


class Method(NamedTuple):
    """How one kind of model's solver starts, and how it goes on in an update."""

    start: Callable[[TrainingSet, Any, Start], Solver]  # from what `geometry` returns
    resume: Callable[[TrainingSet, Any], Solver] = lambda data, solver: solver.resume(data)
    word_space: Callable[[TrainingSet], WordSpace] = sample_space
    geometry: Callable[[TrainingSet, WordSpace, int], Any] = lambda data, space, num_topics: None
    cleans: bool = True  # a paper's own method takes the corpus as it is
    has_background: bool = True  # without one, users see the solver's own topics
    pretrained: Pretrained | None = None  # the word vectors through which documents are read


@dataclass(frozen=True)
class Settings:
    """Of one fit or update."""

    method: Method
    columns: Columns
    num_terms: int
    num_topics: int | str  # or one of `GRAINS`
    seed: int
    workers: Workers
    seed_words: Seeds | None = None
    passes: int | None = None
    tolerance: float | None = None
    init: str | Floats | None = None  # "random" or topics by columns, in place of our start
    kept_topics: int = 0  # the fewest that a corpus may choose, in a refit
    half_life: float | None = None  # in documents, after which earlier ones count for half
    progress: Progress = field(default_factory=Progress)
    watch: Callable[[Fit], object] | None = None  # is shown the start, and the fit after each pass


def require_memory(
    corpus: ParsedCorpus, num_topics: int | str, known_words: int, num_terms: int, threads: int
) -> None:
    """Refuse a fit that this machine cannot hold, before anything large is allocated."""
    topics = num_topics if isinstance(num_topics, int) else round(MOST_TOPICS * GRAINS[num_topics])
    words = min(num_terms, known_words + len(corpus.id_counts.ids))
    documents, entries = (sample_share(corpus) * count for count in corpus.size[:2])
    tables = topics * (words * (12 + 4 * threads) + 2 * num_terms + 3 * documents)
    geometry = 1500 * (words + documents) + 8 * min(4 * topics, documents) ** 2
    checks.require_memory(
        4 * (tables + geometry + 4 * num_terms + 16 * entries),
        f"Training {topics:,} topics on {len(corpus):,} documents and {num_terms:,} ids",
        "Use fewer topics, or shrink the dictionary with filter_extremes.",
    )
