"""`search`: tries combinations of settings on one parsed corpus, and keeps the best model."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from gensim import utils
from gensim.corpora import Dictionary

from gensim_ot.analysis import model_plots
from gensim_ot.analysis.quality import TOP_WORDS
from gensim_ot.analysis.table import Table, printable
from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.core.checks import one_of, whole_number
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.core.messages import progress_line, warn
from gensim_ot.core.workers import Workers
from gensim_ot.models import search_scores
from gensim_ot.models.label_arguments import labels_of_corpus
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Arguments = dict[str, Any]
"""Keyword arguments for a model: a combination from the grid, or the options that all share."""

Scores = dict[str, float]
"""What one fit scored, and the seconds that it took, by the names of the table's columns."""

Result = TypeVar("Result")

_SCORINGS = ("modularity", "coherence", "accuracy")
_PLOTTED = ("score", "coherence", "diversity", "accuracy")  # of a table's, the first decides
_GRID_EXAMPLE = 'such as {"num_topics": [10, 20, 40]}'


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult:
    """What `search` found. It prints as its table.

    Attributes
    ----------
    table : Table
        A row per combination: its settings, its mean scores, the ``spread`` of the one that
        decides, and the seconds that a fit took.
    best_settings : dict
        Of those within the spread of the highest score, the one with the fewest topics.
    best_model : model
        Fitted with them, on the whole corpus, with ``random_state`` and not the luckiest seed.
    """

    table: Table
    best_settings: Arguments
    best_model: Any

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self.table._repr_html_()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw quality against the number of topics, or against the first setting that varies.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        names = sorted(self.best_settings, key=lambda name: name != "num_topics")
        varied = [name for name in names if self._varies(name)]
        measures = [measure for measure in _PLOTTED if measure in self.table[0]]
        best = _best_row(self.table, measures[0])
        return model_plots.plot_search(self.table, varied or names[:1], measures, best, ax)

    def _varies(self, setting: str) -> bool:
        return len({repr(row[setting]) for row in self.table}) > 1


def search(
    model_class: type[TopicModel],
    corpus: Any,
    id2word: Any,
    grid: Mapping[str, Iterable[Any]],
    *,
    texts: Any = None,
    labels: Any = None,
    embeddings: Any = None,
    scoring: str | None = None,
    folds: int = 5,
    seeds: int = 3,
    **options: Any,
) -> SearchResult:
    """Fit each combination of settings with several seeds, and score them.

    The corpus is read once, and the word geometry is built once for each seed.

    Parameters
    ----------
    model_class : type
        One of this package's models, such as `OTLdaModel`.
    corpus : iterable of bags of words
        The documents.
    id2word : Dictionary or mapping
        Word ids to words.
    grid : dict
        The values to try, by argument: ``{"num_topics": [10, 20, 40]}``.
    texts : iterable of token lists, optional
        With them, coherence is ``CoherenceModel``'s c_v. Without, it is c_v with each whole
        document as one window, which is much quicker.
    labels : iterable, optional
        One per document, with ``None`` where there is none.
    embeddings : array, optional
        A sentence embedding per document, for every fit.
    scoring : {"modularity", "coherence", "accuracy"}, optional
        How well the topics keep similar documents together, which is the default when the grid
        has ``num_topics``; coherence times diversity, of each topic's top ten words; or
        cross-validated accuracy, which is the default when there are labels.
    folds : int
        For accuracy. Topics always see every document's words, and never a held-out label.
    seeds : int
        The fits of each combination. The spread is the standard deviation between them.
    **options
        Arguments for every model, such as ``random_state``.

    Returns
    -------
    SearchResult
        The table, a plot, and the best model.

    Examples
    --------
    >>> from gensim.test.utils import common_corpus, common_dictionary
    >>> from gensim_ot import StcModel
    >>> result = search(StcModel, common_corpus, common_dictionary, {"num_topics": [2, 3, 4]})
    >>> [row["num_topics"] for row in result.table]
    [2, 3, 4]
    """
    if not (isinstance(model_class, type) and issubclass(model_class, TopicModel)):
        raise TypeError("search takes one of gensim-ot's model classes first, such as OTLdaModel.")
    if id2word is None:
        raise ValueError("search needs id2word: the Dictionary that made the corpus.")
    combinations = _combinations(grid, options)
    scoring = _read_scoring(scoring, grid, has_labels=labels is not None)
    if texts is not None:
        _check_texts(texts, id2word)
    num_folds = whole_number("folds", folds, 2)
    checked_embeddings = None if embeddings is None else Embeddings.of(embeddings)
    first_seed = _fixed_seed(options.get("random_state"))
    options["random_state"] = first_seed
    num_seeds = 1 if "random_state" in grid else whole_number("seeds", seeds, 1)
    if isinstance(labels, Iterator):
        labels = list(labels)
    # Models without a corpus refuse a bad setting at once, and not after an hour.
    for combination in combinations:
        unfitted = model_class(None, id2word=id2word, **options | combination)

    with unfitted._read(corpus) as parsed:
        if checked_embeddings is not None:
            checked_embeddings.check_rows(len(parsed))
            options["embeddings"] = checked_embeddings.table
        parsed.is_shared = True
        trials = _Trials(
            model_class=model_class,
            documents=Documents(parsed, checked_embeddings),
            id2word=id2word,
            combinations=combinations,
            options=options,
            labels=labels,
            workers=Workers(unfitted.workers),
        )
        scores_by_seed = []
        # The first seed comes last, so that the best model can use its word geometry again.
        for number, offset in enumerate(reversed(range(num_seeds)), start=1):
            trials.use_seed((first_seed + offset) % 2**32, stage=f"seed {number} of {num_seeds}")
            if scoring == "accuracy":
                scores_by_seed.append(trials.accuracies(num_folds))
            else:
                scores_by_seed.append(trials.qualities(texts, scoring))

        measure = "accuracy" if scoring == "accuracy" else "score"
        rows = [
            combination | _averaged([scores[place] for scores in scores_by_seed], measure)
            for place, combination in enumerate(combinations)
        ]
        best = combinations[_best_row(rows, measure)]
        _warn_at_edges(best, combinations)
        best_model, _ = trials.fit(best, labels)

    title = "Best: " + ", ".join(f"{name}={printable(value, 20)}" for name, value in best.items())
    return SearchResult(table=Table(rows, title), best_settings=best, best_model=best_model)


# Checking the request


def _combinations(grid: Any, options: Arguments) -> list[Arguments]:
    """Return every combination of the grid's values."""
    if not isinstance(grid, Mapping) or not grid:
        raise TypeError(f"grid must be a dictionary of the values to try, {_GRID_EXAMPLE}.")
    value_lists = []
    for name, values in grid.items():
        if name in options:
            raise ValueError(f"{name} is both in the grid and a fixed argument. Give it once.")
        value_lists.append(_listed_values(name, values))
    return [dict(zip(grid, values, strict=True)) for values in product(*value_lists)]


def _listed_values(name: str, values: Any) -> list[Any]:
    """Return one setting's values, with Python's numbers in place of NumPy's."""
    listed = []
    if isinstance(values, Iterable) and not isinstance(values, (str, Mapping)):
        listed = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not listed:
        raise ValueError(f"grid[{name!r}] must list at least one value, {_GRID_EXAMPLE}.")
    return listed


def _read_scoring(scoring: str | None, grid: Mapping[str, Any], has_labels: bool) -> str:
    """Check the argument ``scoring``, or return the default for this request."""
    if not scoring:
        if has_labels:
            return "accuracy"
        return "modularity" if "num_topics" in grid else "coherence"
    scoring = one_of("scoring", scoring, _SCORINGS)
    if scoring == "accuracy" and not has_labels:
        raise ValueError('scoring="accuracy" needs labels=, with one label per document.')
    return scoring


def _check_texts(texts: Any, id2word: Any) -> None:
    if not isinstance(id2word, Dictionary):
        raise TypeError("With texts, id2word must be a gensim Dictionary. Or leave texts out.")
    if isinstance(texts, Iterator) or isinstance(next(iter(texts), ""), str):
        raise TypeError(
            "texts must be a list with a list of tokens per document, such as the texts that "
            "Preprocessor returns. Or leave texts out."
        )


def _fixed_seed(random_state: Any) -> int:
    """Return one seed for all combinations, so that their fits differ by their settings alone."""
    if isinstance(random_state, (int, np.integer)):
        return int(random_state)
    return int(utils.get_random_state(random_state).randint(2**31 - 1))


# Fitting and scoring


@dataclass
class _Trials:
    """Fits and scores every combination, one seed at a time. It keeps none of the models."""

    model_class: type[TopicModel]
    documents: Documents
    id2word: Any
    combinations: list[Arguments]
    options: Arguments  # for every model, with the present seed
    labels: Any
    workers: Workers
    stage: str = ""  # what the progress line says
    modularity: search_scores.Modularity | None = None  # its graph serves all fits

    def use_seed(self, seed: int, stage: str) -> None:
        """Go on to another seed, and free the word geometry that the fits with the last shared."""
        self.documents.corpus.memo.clear()
        self.options = self.options | {"random_state": seed}
        self.stage = stage

    def fit(self, combination: Arguments, labels: Any) -> tuple[Any, float]:
        """Return a fitted model, and the seconds that it took."""
        arguments = self.options | combination
        if self._is_supervised:
            arguments["labels"] = labels
        started = time.perf_counter()
        model = self.model_class(self.documents.corpus, id2word=self.id2word, **arguments)
        return model, time.perf_counter() - started

    def qualities(self, texts: Any, scoring: str) -> list[Scores]:
        """Return each combination's coherence and diversity, and its score by `scoring`."""

        def trial(combination: Arguments) -> tuple[Ints, float | None, float]:
            model, seconds = self.fit(combination, self.labels)
            modularity = self._modularity_of(model) if scoring == "modularity" else None
            return _top_word_ids(model), modularity, seconds

        top_words, modularities, durations = zip(*self._try_each(trial), strict=True)
        # All models' coherence takes one reading of the corpus or the texts.
        if texts is None:
            corpus = self.documents.corpus
            coherences = search_scores.coherence_in_corpus(top_words, corpus, self.workers)
        else:
            coherences = search_scores.coherence_in_texts(top_words, texts, self.id2word)
        diversities = search_scores.diversities(top_words)
        return [
            {
                "coherence": coherence,
                "diversity": diversity,
                "score": coherence * diversity if modularity is None else modularity,
                "seconds": seconds,
            }
            for coherence, diversity, modularity, seconds in zip(
                coherences, diversities, modularities, durations, strict=True
            )
        ]

    def accuracies(self, num_folds: int) -> list[Scores]:
        """Return each combination's cross-validated accuracy."""
        corpus = self.documents.corpus
        labels = labels_of_corpus(self.labels, corpus, self.workers, ()).by_document
        folds = search_scores.stratified_folds(labels, num_folds, self.options["random_state"])

        def supervised_trial(combination: Arguments) -> Scores:
            """Fit once for each fold, since labels shape the topics."""
            by_fold = [
                self._held_out(combination, labels, folds == fold) for fold in range(num_folds)
            ]
            accuracies, durations = zip(*by_fold, strict=True)
            return {"accuracy": float(np.mean(accuracies)), "seconds": durations[0]}

        def unsupervised_trial(combination: Arguments) -> Scores:
            """Fit once, and classify the documents by their mixtures."""
            model, seconds = self.fit(combination, labels=None)
            mixtures = model.transform(corpus, embeddings=self.options.get("embeddings"))
            accuracy = search_scores.svm_accuracy(mixtures, labels, folds)
            return {"accuracy": accuracy, "seconds": seconds}

        return self._try_each(supervised_trial if self._is_supervised else unsupervised_trial)

    @property
    def _is_supervised(self) -> bool:
        return issubclass(self.model_class, MedStcModel)

    def _try_each(self, trial: Callable[[Arguments], Result]) -> list[Result]:
        """Run the first trial alone, since it builds what all share, and the rest side by side."""
        first, *rest = self.combinations
        # A cluster is kept busy by one fit, and callbacks may not expect threads.
        is_one_at_a_time = self.options.get("client") or self.options.get("callbacks")
        workers = Workers() if is_one_at_a_time else self.workers
        with progress_line("search") as progress:
            progress.announce(self.stage)
            results = [trial(first)]
            for result in workers.side_by_side(trial, rest):
                results.append(result)
                done = f"{len(results)} of {len(self.combinations)} settings"
                progress.announce(f"{self.stage}, {done}")
        return results

    def _modularity_of(self, model: TopicModel) -> float:
        fit = model.snapshot().fit
        if self.modularity is None:
            self.modularity = search_scores.Modularity(
                self.documents, fit, model._seed, self.workers
            )
        return self.modularity(fit)

    def _held_out(
        self, combination: Arguments, labels: Ints, is_held_out: Mask
    ) -> tuple[float, float]:
        """Fit without some labels. Return the accuracy on those, and the fit's seconds."""
        shown = np.where(is_held_out, -1, labels).tolist()
        model, seconds = self.fit(combination, (None if label < 0 else label for label in shown))
        predicted = model._predict_by_topics(self.documents.corpus, self.options.get("embeddings"))
        is_right = np.array(predicted) == labels
        return float(is_right[is_held_out].mean()), seconds


def _top_word_ids(model: TopicModel) -> Ints:
    """Return the ids of each topic's top words, with a row per topic."""
    topics = (model.get_topic_terms(topic, TOP_WORDS) for topic in range(model.num_topics))
    return np.array([[word_id for word_id, _ in terms] for terms in topics])


# Choosing


def _averaged(runs: list[Scores], measure: str) -> Scores:
    """Return the mean scores of several seeds, and the spread of the `measure` that decides."""
    means = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    spread = float(np.std([run[measure] for run in runs], ddof=1)) if len(runs) > 1 else 0.0
    seconds = means.pop("seconds")  # the last column
    return means | {"spread": spread, "seconds": seconds}


def _best_row(rows: list[dict[str, Any]], measure: str) -> int:
    """Return the place of the row with the fewest topics, within the spread of the best score."""
    highest = max(rows, key=lambda row: row[measure])
    threshold = highest[measure] - highest["spread"]
    contenders = [place for place, row in enumerate(rows) if row[measure] >= threshold]

    def fewest_topics_then_highest(place: int) -> tuple[float, float]:
        num_topics = rows[place].get("num_topics")
        return num_topics if isinstance(num_topics, int) else np.inf, -rows[place][measure]

    return min(contenders, key=fewest_topics_then_highest)


def _warn_at_edges(best: Arguments, combinations: list[Arguments]) -> None:
    """Warn of each best number that is the largest or the smallest of those tried."""
    for name, value in best.items():
        if name == "random_state" or not _is_number(value):
            continue
        tried = set(filter(_is_number, (combination[name] for combination in combinations)))
        if len(tried) < 2:
            continue
        least_useful = 2 if name == "num_topics" else 0
        if value == min(tried) and value > least_useful:
            side = "smaller"
        elif value == max(tried):
            side = "larger"
        else:
            continue
        warn(f"The best {name}, {value}, is at the edge of the grid. Try {side} values too.")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)  # which leaves out bool
