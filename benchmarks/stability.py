"""Whether `stability` can tell which topics come back in fits that it did not see."""

from functools import partial

import numpy as np
from agreement import SEEDS, ours
from labelled import KnownLabels, f1_table, read_all
from report import Report, parser
from rivals import Task
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from gensim_ot import OTLdaModel

RECURS = 0.75  # the F1 from which a topic counts as found again


def foresight(data: KnownLabels) -> np.ndarray:
    """Return each topic's stability, and its mean best F1 in other fits."""
    bags = Task(data.counts, data.dictionary, data.topics, SEEDS).bags
    model = OTLdaModel(bags, data.topics, data.dictionary, random_state=SEEDS)
    main, recurrence = model.transform(bags).argmax(axis=1), np.zeros(data.topics)
    for seed in range(SEEDS):
        run = data.main_topics(partial(ours, OTLdaModel), seed)
        own = main[run >= 0]
        recurrence[np.unique(own)] += f1_table(own, run[run >= 0]).max(axis=1) / SEEDS
    return np.array([model.stability(bags).scores, recurrence])


def main() -> None:
    args = parser(__doc__).parse_args()
    found = [foresight(data) for data in read_all(args.corpora) if data.wholes is None]
    stability, recurrence = np.hstack(found)
    row = {"topics": len(stability), "spearman": spearmanr(stability, recurrence)[0]}
    row["auc"] = roc_auc_score(recurrence >= RECURS, stability)
    Report(args.out, "stability").table("stability", [row])


if __name__ == "__main__":
    main()
