"""Tries settings on one parsed corpus, and keeps the best model."""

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
from gensim_ot.core.arrays import Ints
from gensim_ot.core.checks import one_of, whole_number
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.core.messages import progress_line, warn
from gensim_ot.core.workers import Workers
from gensim_ot.models import search_scores
from gensim_ot.models.given_labels import labels_of_corpus
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Settings = dict[str, Any]
Result = TypeVar("Result")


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
    best_settings: Settings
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
        varied = [name for name in names if len({repr(row[name]) for row in self.table}) > 1]
        measures = [
            m for m in ("score", "coherence", "diversity", "accuracy") if m in self.table[0]
        ]
        best = _simplest(self.table, measures[0])
        return model_plots.plot_search(self.table, varied or names[:1], measures, best, ax)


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
    >>> found = search(StcModel, common_corpus, common_dictionary, {"num_topics": [2, 3]})
    >>> [row["num_topics"] for row in found.table]
    [2, 3]
    """
    if not (isinstance(model_class, type) and issubclass(model_class, TopicModel)):
        raise TypeError("search takes one of gensim-ot's model classes first, such as OTLdaModel.")
    if id2word is None:
        raise ValueError("search needs id2word: the Dictionary that made the corpus.")
    combinations = _combinations(grid, options)
    default = (
        "accuracy" if labels is not None else "modularity" if "num_topics" in grid else "coherence"
    )
    scoring = one_of("scoring", scoring or default, ("modularity", "coherence", "accuracy"))
    by_accuracy = scoring == "accuracy"
    if by_accuracy and labels is None:
        raise ValueError('scoring="accuracy" needs labels=, with one label per document.')
    if texts is not None:
        _check_texts(texts, id2word)
    folds, given = (
        whole_number("folds", folds, 2),
        None if embeddings is None else Embeddings.of(embeddings),
    )
    options["random_state"] = seed = _fixed_seed(options.get("random_state"))
    seeds = 1 if "random_state" in grid else whole_number("seeds", seeds, 1)
    labels = list(labels) if isinstance(labels, Iterator) else labels
    # Unfitted models refuse a bad setting now, and not after an hour.
    for settings in combinations:
        unfitted = model_class(None, id2word=id2word, **options | settings)

    with unfitted._read(corpus) as parsed:
        if given is not None:
            given.check_rows(len(parsed))
            options["embeddings"] = given.table
        parsed.is_shared = True
        fits = _Fits(model_class, parsed, id2word, options, labels, Workers(unfitted.workers))
        results = []
        for run in reversed(range(seeds)):  # the best model then reuses the last one's geometry
            parsed.memo.clear()
            fits.options = options | {"random_state": (seed + run) % 2**32}
            fits.stage = f"seed {seeds - run} of {seeds}"
            results.append(
                fits.accuracies(combinations, folds)
                if by_accuracy
                else fits.qualities(combinations, texts, scoring)
            )
        measure = "accuracy" if by_accuracy else "score"
        rows = [
            settings | _averaged(own, measure)
            for settings, *own in zip(combinations, *results, strict=True)
        ]
        best = combinations[_simplest(rows, measure)]
        _warn_at_edges(best, combinations)
        title = "Best: " + ", ".join(f"{name}={printable(v, 20)}" for name, v in best.items())
        return SearchResult(Table(rows, title), best, fits.fit(best, labels)[0])


def _averaged(runs: list[dict[str, float]], measure: str) -> dict[str, float]:
    means = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    spread = float(np.std([run[measure] for run in runs], ddof=len(runs) > 1))
    seconds = means.pop("seconds")
    return means | {"spread": spread, "seconds": seconds}


def _simplest(rows: list[dict[str, Any]], measure: str) -> int:
    """Return the row with the fewest topics that is within the spread of the highest score."""
    top = max(rows, key=lambda row: row[measure])

    def complexity(place: int) -> tuple[float, float]:
        count = rows[place].get("num_topics")
        return count if isinstance(count, int) else np.inf, -rows[place][measure]

    within = (i for i, row in enumerate(rows) if row[measure] >= top[measure] - top["spread"])
    return min(within, key=complexity)


@dataclass
class _Fits:
    """Fits and scores models, and keeps none of them."""

    model_class: type[TopicModel]
    corpus: ParsedCorpus
    id2word: Any
    options: Settings
    labels: Any
    workers: Workers
    modularity: search_scores.Modularity | None = None  # one graph, for all fits
    stage: str = ""

    def each(
        self, task: Callable[[Settings], Result], combinations: list[Settings]
    ) -> list[Result]:
        """Try the first setting alone, since it builds what all share; the rest side by side."""
        first, *rest = combinations
        # A cluster is kept busy by one fit, and callbacks may not expect threads.
        is_shared = self.options.get("client") or self.options.get("callbacks")
        workers = Workers() if is_shared else self.workers
        with progress_line("search") as progress:
            progress.announce(self.stage)
            found = [task(first)]
            for result in workers.side_by_side(task, rest):
                found.append(result)
                progress.announce(f"{self.stage}, {len(found)} of {len(combinations)} settings")
        return found

    def fit(self, settings: Settings, labels: Any) -> tuple[Any, float]:
        extra = {"labels": labels} if issubclass(self.model_class, MedStcModel) else {}
        started = time.perf_counter()
        model = self.model_class(
            self.corpus, id2word=self.id2word, **self.options | settings | extra
        )
        return model, time.perf_counter() - started

    def qualities(
        self, combinations: list[Settings], texts: Any, scoring: str
    ) -> list[dict[str, float]]:
        def measure(settings: Settings) -> tuple[Ints, dict[str, float]]:
            model, seconds = self.fit(settings, self.labels)
            terms = [model.get_topic_terms(k, TOP_WORDS) for k in range(model.num_topics)]
            row = {"seconds": seconds}
            if scoring == "modularity":
                given = model.snapshot(self.options.get("embeddings")).embeddings
                documents, fit = Documents(self.corpus, given), model.snapshot().fit
                self.modularity = self.modularity or search_scores.Modularity(
                    documents, fit, model._seed, self.workers
                )
                row = {"score": self.modularity(fit)} | row
            return np.array([[word for word, _ in topic] for topic in terms]), row

        top_words, rows = zip(*self.each(measure, combinations), strict=True)
        if texts is None:
            coherences = search_scores.coherence_in_corpus(top_words, self.corpus, self.workers)
        else:
            coherences = search_scores.coherence_in_texts(top_words, texts, self.id2word)
        return [
            {"coherence": c, "diversity": d, "score": c * d} | row
            for c, d, row in zip(
                coherences, map(search_scores.diversity, top_words), rows, strict=True
            )
        ]

    def accuracies(self, combinations: list[Settings], count: int) -> list[dict[str, float]]:
        labels = labels_of_corpus(self.labels, self.corpus, self.workers, ()).by_document
        if np.count_nonzero(np.bincount(labels[labels >= 0]) >= count) < 2:
            raise ValueError(
                f"Cross-validation in {count} folds needs two classes with {count} labelled "
                "documents each. Label more documents, or lower folds."
            )
        folds = search_scores.stratified_folds(labels, count, self.options["random_state"])

        def measure(settings: Settings) -> dict[str, float]:
            if issubclass(self.model_class, MedStcModel):
                results = [self._held_out(settings, labels, folds == fold) for fold in range(count)]
                accuracies, seconds = [score for score, _ in results], results[0][1]
            else:
                model, seconds = self.fit(settings, None)
                accuracies = search_scores.svm_accuracies(
                    model.transform(self.corpus, embeddings=self.options.get("embeddings")),
                    labels,
                    folds,
                )
            return {"accuracy": float(np.mean(accuracies)), "seconds": seconds}

        return self.each(measure, combinations)

    def _held_out(self, settings: Settings, labels: Ints, hidden: Any) -> tuple[float, float]:
        shown = np.where(hidden, -1, labels).tolist()
        model, seconds = self.fit(settings, (None if label < 0 else label for label in shown))
        predicted = model._predict_by_topics(self.corpus, self.options.get("embeddings"))
        return float(np.mean((np.array(predicted) == labels)[hidden])), seconds


def _warn_at_edges(best: Settings, combinations: list[Settings]) -> None:
    for name, value in best.items():
        tried = {v for s in combinations if type(v := s[name]) in (int, float)}
        if name == "random_state" or len(tried) < 2 or type(value) not in (int, float):
            continue
        is_least = value == min(tried) and value > (2 if name == "num_topics" else 0)
        if is_least or value == max(tried):
            side = "smaller" if is_least else "larger"
            warn(f"The best {name}, {value}, is at the edge of the grid. Try {side} values too.")


def _combinations(grid: Any, options: Settings) -> list[Settings]:
    example = 'such as {"num_topics": [10, 20, 40]}'
    if not isinstance(grid, Mapping) or not grid:
        raise TypeError(f"grid must be a dictionary of the values to try, {example}.")
    lists = []
    for name, values in grid.items():
        if name in options:
            raise ValueError(f"{name} is both in the grid and a fixed argument. Give it once.")
        listed = isinstance(values, Iterable) and not isinstance(values, (str, Mapping))
        lists.append(
            [v.item() if isinstance(v, np.generic) else v for v in values] if listed else []
        )
        if not lists[-1]:
            raise ValueError(f"grid[{name!r}] must list at least one value, {example}.")
    return [dict(zip(grid, values, strict=True)) for values in product(*lists)]


def _fixed_seed(random_state: Any) -> int:
    """Give every setting the same seeds, so that fits differ by their settings alone."""
    if isinstance(random_state, (int, np.integer)):
        return int(random_state)
    return int(utils.get_random_state(random_state).randint(2**31 - 1))


def _check_texts(texts: Any, id2word: Any) -> None:
    if not isinstance(id2word, Dictionary):
        raise TypeError("With texts, id2word must be a gensim Dictionary. Or leave texts out.")
    if isinstance(texts, Iterator) or isinstance(next(iter(texts), ""), str):
        raise TypeError(
            "texts must be a list with a list of tokens per document, such as the texts that "
            "Preprocessor returns. Or leave texts out."
        )
