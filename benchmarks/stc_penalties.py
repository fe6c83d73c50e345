"""The exact STC's penalties, chosen as in the paper: by a grid search on accuracy.

The search starts from random topics. Both starts then get its choice, and so have one objective.
"""

import warnings
from functools import partial
from typing import Any

from corpora import Corpus
from report import Report

from gensim_ot import ConvergenceWarning, StcModel, search

STARTS = {"random start": "random", "our start": None}
NORMS = {"l1": ("l1", "l1"), "l2": ("l1", "l2"), "gauss": ("l2", "l2")}  # on s, and on θ
COUPLINGS = 1e-3, 1e-2, 1e-1, 1.0
WORD_PENALTIES = {"l1": (1e-3, 1e-2, 1e-1), "l2": (1e-6, 1e-4, 1e-2)}
SEARCH_TOPICS, FOLDS = 20, 3

warnings.simplefilter("ignore", ConvergenceWarning)  # the paper stops after 100 rounds
warnings.filterwarnings("ignore", "The best .* is at the edge")  # the tables show every row


def exact_options(norms: str, coupling: float) -> dict[str, Any]:
    """Tie λ to γ as the paper does: γ = 10 λ under l1, and γ = λ under l2."""
    word_norm, document_norm = NORMS[norms]
    return {
        "exact": True,
        "word_norm": word_norm,
        "document_norm": document_norm,
        "coupling": coupling,
        "document_penalty": coupling / 10 if document_norm == "l1" else coupling,
    }


def accuracies(data: Corpus, norms: str) -> list[dict[str, float]]:
    rows, grid = [], {"word_penalty": WORD_PENALTIES[NORMS[norms][0]]}
    fixed = {"num_topics": SEARCH_TOPICS, "init": "random", "random_state": 0, "workers": 1}
    scoring = {"labels": data.train.labels, "folds": FOLDS, "seeds": 1}
    for coupling in COUPLINGS:
        options = fixed | scoring | exact_options(norms, coupling)
        found = search(StcModel, data.train.bags, data.dictionary, grid, **options)
        rows += [{"coupling": coupling} | dict(row) for row in found.table]
    return rows


def searched(report: Report, data: Corpus, norms: str) -> list[dict[str, float]]:
    """Return a row for each γ and ρ, the most accurate first."""
    key = data.name, norms, "search"
    rows = report.remembered(key, partial(accuracies, data, norms))
    return sorted(rows, key=lambda row: -row["accuracy"])


def options_of(row: dict[str, float], norms: str, start: str) -> dict[str, Any]:
    """Return a model's arguments for a row of the search."""
    own = {"word_penalty": row["word_penalty"], "init": STARTS[start]}
    return exact_options(norms, row["coupling"]) | own


def every(data: Corpus, step: int) -> Corpus:
    """Keep one text in `step`, of both splits."""
    return Corpus(f"{data.name}-by-{step}", data.rows[::step])
