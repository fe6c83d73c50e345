"""Keep a model up to date while new themes arrive, and then refit it. Compare both with one fit."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from corpora import read_records
from labelled import SMALLEST_THEME, KnownLabels, f1_table, read_all
from report import Report, parser
from rivals import Task
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score

from gensim_ot import OTLdaModel, TextModel

BATCHES, SEEDS = 20, range(2)


def arrivals(labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the texts of the first fit, the others in order, and the labels that begin late."""
    rng = np.random.default_rng(seed)
    large = np.flatnonzero(np.bincount(labels) >= 5 * SMALLEST_THEME)
    late = rng.permutation(large)[: max(len(large) // 3, 1)]
    beginnings = np.zeros(labels.max() + 1)
    beginnings[late] = np.linspace(0.4, 0.7, len(late))
    times = rng.uniform(beginnings[labels], 1)
    order = np.argsort(times)
    count = min(len(order) // 4, np.count_nonzero(times < 0.4))
    return order[:count], order[count:], late


def streamed(data: KnownLabels, seed: int) -> list[dict[str, float]]:
    bags = Task(data.counts, data.dictionary, None, seed).bags
    first, later, late = arrivals(data.labels, seed)
    model = OTLdaModel([bags[d] for d in first], "auto", data.dictionary, random_state=seed)
    before = model.transform(bags).argmax(axis=1)[first]

    def scores(model: Any, started: float) -> dict[str, float]:
        seconds = time.perf_counter() - started
        main = model.transform(bags).argmax(axis=1)
        table = f1_table(data.labels, main)
        f1 = np.zeros(len(table))
        labels, topics = linear_sum_assignment(table, maximize=True)
        f1[labels] = table[labels, topics]
        return {
            "ami": adjusted_mutual_info_score(data.labels, main),
            "late": f1[late].mean(),
            "kept": np.mean(main[first] == before),
            "topics": model.num_topics,
            "seconds": seconds,
        }

    started = time.perf_counter()
    for batch in np.array_split(later, BATCHES):
        model.update([bags[d] for d in batch])
    updated = scores(model, started)
    started = time.perf_counter()
    refitted = scores(model.refit(bags), started)
    started = time.perf_counter()
    fresh = scores(OTLdaModel(bags, "auto", data.dictionary, random_state=seed), started)
    return [updated, refitted, fresh]


def false_alarms(data: KnownLabels, seed: int) -> int:
    """Count the rows that updates give when the texts come in a random order."""
    bags = Task(data.counts, data.dictionary, None, seed).bags
    order = np.random.default_rng(seed).permutation(len(bags))
    first, later = np.split(order, [len(order) // 4])
    model = OTLdaModel([bags[d] for d in first], "auto", data.dictionary, random_state=seed)
    batches = np.array_split(later, BATCHES)
    return sum(len(model.update([bags[d] for d in batch])) for batch in batches)


def speeches(folder: Path) -> None:
    records = read_records(folder, "sotu")
    texts = np.array([record["text"] for record in records], object)
    years = np.array([int(record["date"][:4]) for record in records])
    topics = TextModel().fit(texts[years <= 1989])
    print(f"Up to 1989: {len(topics.names)} topics")
    for year in range(1990, years.max() + 1):
        for row in topics.update(texts[years == year]):
            if row["change"] == "added":
                print(f"{year}: topic {row['topic']}, {' '.join(row['words'])}")
    print(f"A new fit: {len(TextModel().fit(texts).names)} topics")
    print(topics.refit(texts).refit_table)


def main() -> None:
    args = parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    corpora = [data for data in read_all(args.corpora) if data.wholes is None]
    runs = [streamed(data, seed) for data in corpora for seed in SEEDS]
    rows = [
        {"": way} | {key: np.mean([run[place][key] for run in runs]) for key in runs[0][0]}
        for place, way in enumerate(("Twenty updates", "Then refit", "One new fit"))
    ]
    Report(args.out, "updates").table("Means", rows)
    alarms = [false_alarms(data, seed) for data in corpora for seed in SEEDS]
    print(f"{sum(alarms)} rows in {len(alarms) * BATCHES} updates of unchanging corpora")
    speeches(args.corpora)


if __name__ == "__main__":
    main()
