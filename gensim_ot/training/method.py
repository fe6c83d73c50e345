"""What training needs to know of one kind of model."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry.embedding import WordSpace
from gensim_ot.geometry.word_space import sample_space
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.start import Start


def _resume(data: TrainingSet, earlier: Solver) -> Solver:
    return earlier.resume(data)


class Method(NamedTuple):
    """How its solver starts, and how it goes on in an update."""

    start: Callable[[TrainingSet, WordSpace, Start], Solver]
    resume: Callable[[TrainingSet, Any], Solver] = _resume
    word_space: Callable[[TrainingSet], WordSpace] = sample_space
    is_literal: bool = False  # a paper's own method, which takes the corpus as it is
    shows_own_topics: bool = False  # they are distributions of words already
