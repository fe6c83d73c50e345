"""Whether another seed and other texts give the same topics, and whether `stability` can tell."""

from functools import partial
from itertools import combinations
from typing import Any
from unittest.mock import patch

import numpy as np
from ablation import SMALLEST_THEME, Labelled
from gensim.matutils import Sparse2Corpus
from report import Report, parser
from scipy.optimize import linear_sum_assignment
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score
from sklearn.metrics.cluster import contingency_matrix

from gensim_ot import OTLdaModel, StcModel

RUNS, RECURS = 3, 0.75  # the F1 from which a topic counts as found again


def one_run(*arguments: Any, **options: Any) -> OTLdaModel:
    with patch("gensim_ot.initialization.clusters.consensus", lambda runs, _: runs[0]):
        return OTLdaModel(*arguments, **options)


MODELS = {  # the class, whether it has embeddings, and whether it chooses the number of topics
    "OTLdaModel, from one run": (one_run, False, False),
    "OTLdaModel": (OTLdaModel, False, False),
    "StcModel": (StcModel, False, False),
    "OTLdaModel, embeddings": (OTLdaModel, True, False),
    "OTLdaModel, auto": (OTLdaModel, False, True),
}


def f1_table(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    table = contingency_matrix(first, second)
    return 2 * table / (table.sum(axis=1)[:, None] + table.sum(axis=0))


def matched(table: np.ndarray) -> float:
    return table[linear_sum_assignment(table, maximize=True)].sum()


def fitted(data: Labelled, fit: Any, count: Any, seed: int, embeddings: Any) -> np.ndarray:
    """Return the main topics of a random nine tenths of the texts, and -1 for the rest."""
    found = np.full(size := len(data.labels), -1)
    rows = np.random.default_rng(seed).permutation(size)[: size * 9 // 10]
    bags = list(map(list, Sparse2Corpus(data.counts[rows], False)))
    given = {} if embeddings is None else {"embeddings": embeddings[rows]}
    model = fit(bags, count, data.dictionary, random_state=seed, **given)
    found[rows] = model.transform(bags, **given).argmax(axis=1)
    return found


def scores(labels: np.ndarray, runs: list[np.ndarray]) -> list[float]:
    amis, f1s, repeats, counts = [], [], [], [run.max() + 1 for run in runs]
    for run in runs:
        own, found = labels[run >= 0], run[run >= 0]
        large = np.unique(own, return_counts=True)[1] >= SMALLEST_THEME
        amis.append(adjusted_mutual_info_score(own, found))
        f1s.append(matched(f1_table(own, found)[large]) / large.sum())
    for first, second in combinations(runs, 2):
        both = (first >= 0) & (second >= 0)
        repeats.append(matched(contingency_matrix(first[both], second[both])) / both.sum())
    return [np.mean(amis), np.mean(f1s), np.mean(repeats), max(counts) / min(counts)]


def foresight(data: Labelled, count: int, unseen: list[np.ndarray]) -> np.ndarray:
    """Return each topic's stability, and its mean best F1 in fits that `stability` did not see."""
    bags = list(map(list, Sparse2Corpus(data.counts, False)))
    model = OTLdaModel(bags, count, data.dictionary, random_state=RUNS)
    main, recurrence = model.transform(bags).argmax(axis=1), np.zeros(count)
    for run in unseen:
        own = main[run >= 0]
        recurrence[np.unique(own)] += f1_table(own, run[run >= 0]).max(axis=1) / len(unseen)
    return np.array([model.stability(bags).scores, recurrence])


def main() -> None:
    args, found, topics = parser(__doc__).parse_args(), {name: [] for name in MODELS}, []
    for path in sorted((args.corpora / "wild").glob("*.npy")):
        data, embeddings = Labelled(path.with_suffix(".jsonl.gz")), np.load(path)
        count = int((np.bincount(data.labels) >= SMALLEST_THEME).sum())
        for name, (fit, is_embedded, chooses) in MODELS.items():
            one = partial(fitted, data, fit, "auto" if chooses else count)
            runs = [one(seed, embeddings if is_embedded else None) for seed in range(RUNS)]
            found[name].append(scores(data.labels, runs))
            if name == "OTLdaModel":
                topics.append(foresight(data, count, runs))
    report, columns = Report(args.out, "repeatability"), ("ami", "f1", "repeat", "swing")
    means = {name: dict(zip(columns, np.mean(x, axis=0), strict=True)) for name, x in found.items()}
    report.table("agreement", [{"": name} | own for name, own in means.items()])
    stability, recurrence = np.hstack(topics)
    row = {"topics": len(stability), "spearman": spearmanr(stability, recurrence)[0]}
    report.table("stability", [row | {"auc": roc_auc_score(recurrence >= RECURS, stability)}])


if __name__ == "__main__":
    main()
