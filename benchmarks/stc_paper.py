"""The STC appendix, figures 2 to 6, on 20 Newsgroups, by the exact method from both starts.

Times are one thread's CPU seconds.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import timing
from contenders import fit_rival, train_ours
from corpora import Corpus, load, read_lines
from gensim.parsing.preprocessing import STOPWORDS
from gensim.utils import simple_preprocess
from report import Report, parser
from rivals import nmf
from scores import accuracy, svm_accuracy
from stc_penalties import NORMS, STARTS, every, options_of, searched
from threadpoolctl import threadpool_limits

from gensim_ot import EntropicLdaModel, MedStcModel, StcModel
from gensim_ot.core.kernels import sparse_coding

TOPIC_COUNTS, SUPERVISED_TOPIC_COUNTS, CURVE_TOPICS = (10, 50, 110), (10, 50), 50
ENTROPY_PENALTIES = 0, 0.001, 0.01, 0.1, 0.5, 0.9
ZERO = 1e-6  # a smaller share counts as zero in LDA and NMF, which have no exact zeros
FULL_VOCABULARY = 60_000
CLASSES = {"STC": StcModel, "MedSTC": MedStcModel, "LDA": EntropicLdaModel}
Rows = list[dict[str, Any]]


def word_sparsity(model: Any, bags: list) -> float:
    if hasattr(model, "sparsity"):
        return model.sparsity(bags)["words"]
    kept = entries = 0
    for bag, (_, _, phis) in zip(bags, model.get_document_topics(bags, 0, ZERO, True), strict=True):
        counts = dict(bag)
        kept += sum(part >= ZERO * counts[word] for word, phi in phis for _, part in phi)
        entries += len(bag) * model.num_topics
    return 1 - kept / entries


@contextmanager
def poisson_losses() -> Iterator[list[float]]:
    """Collect each block's loss in each pass, under the codes that training gives it."""
    losses, topic_sums = [], sparse_coding.topic_sums

    def watched(documents: Any, *arguments: Any) -> Any:
        counts, residuals = documents[2], arguments[-1]
        means = counts / (1 + residuals)
        losses.append(float((means - counts * np.log(means)).sum()))
        return topic_sums(documents, *arguments)

    with patch.object(sparse_coding, "topic_sums", watched):
        yield losses


def measure_nmf(data: Corpus, topics: int) -> dict[str, Any]:
    result = fit_rival(nmf, data, topics, 0, 100, tfidf=False)
    right = svm_accuracy(data, result.train, result.test)
    return {"accuracy": right, "seconds": result.seconds, "sparsity": np.mean(result.test < ZERO)}


def measure(data: Corpus, cls: type, topics: int, options: dict[str, Any]) -> dict[str, Any]:
    labels = {"labels": data.train.labels} if cls is MedStcModel else {}
    fit = partial(cls, data.train.bags, topics, data.dictionary, random_state=0, workers=1)
    with poisson_losses() as losses:
        model, seconds = timing.timed(lambda: fit(**options | labels))
    test, tokens, passes = data.test.bags, data.train.counts.sum(), len(model.history)
    found = {"seconds": seconds, "sparsity": word_sparsity(model, test[::10]), "passes": passes}
    found["accuracy"] = svm_accuracy(data, *map(model.transform, (data.train.bags, test)))
    if labels:
        found["accuracy of η"] = accuracy(data, model.predict(test))
    found["objective"] = np.array(model.history) / tokens
    return found | {"loss": np.reshape(losses, (passes, -1)).sum(axis=1) / tokens}


class Runs:
    """Fits each model once, for all the figures that show it."""

    def __init__(self, report: Report, data: Corpus, searched_data: Corpus | None = None) -> None:
        self.report, self.data = report, data
        self.chosen = {n: searched(report, searched_data or data, n)[0] for n in NORMS}

    def run(self, name: str, topics: int, key: tuple, options: dict[str, Any]) -> dict[str, Any]:
        """Return a model's row. `key` tells its options from those of other runs."""
        task = partial(measure, self.data, CLASSES[name], topics, options)
        found = self.report.remembered((self.data.name, name, topics, *key), task)
        return {"model": name, "topics": topics} | found

    def exact(self, name: str, norms: str, start: str, topics: int) -> dict[str, Any]:
        """Return the row of an exact model, with the penalties that the search chose."""
        options = options_of(self.chosen[norms], norms, start)
        if name == "MedSTC":
            options |= self.hinge(options, topics)
        return {"norms": norms, "start": start} | self.run(name, topics, (norms, start), options)

    def hinge(self, options: dict[str, Any], topics: int) -> dict[str, float]:
        """Return the default C and ℓ of our start, since the defaults follow the first topics."""
        options = options | {"init": None, "passes": 0}
        penalties = train_ours(MedStcModel, self.data, topics, 0, **options)[0].penalties
        return {name: penalties[name] for name in ("label_weight", "margin")}

    def nmf(self, topics: int) -> dict[str, Any]:
        """Return NMF's row."""
        task = partial(measure_nmf, self.data, topics)
        found = self.report.remembered((self.data.name, "NMF", topics), task)
        return {"model": "NMF", "topics": topics} | found

    def table(self, title: str, rows: Rows) -> None:
        """Write rows without their curves."""
        self.report.table(title, [{k: v for k, v in r.items() if not np.ndim(v)} for r in rows])


def panel(rows: Rows, label: str, x: str, y: str, **axes: str) -> dict:
    lines = {label.format(**row): [] for row in rows}
    for row in rows:
        lines[label.format(**row)].append((row[x], row[y]))
    return {"lines": lines, "xlabel": x, "title": y} | axes


def figure_2(runs: Runs) -> None:
    rows = []
    for start, topics, penalty in product(STARTS, (40, 70), ENTROPY_PENALTIES):
        options = {"entropy_penalty": penalty, "init": STARTS[start]}
        found = runs.run("LDA", topics, (penalty, start), options)
        rows.append({"start": start, "entropy_penalty": penalty} | found)
    runs.table("Figure 2: the entropy penalty", rows)
    shown = [row for row in rows if row["entropy_penalty"]]
    draw = partial(panel, shown, "{topics} topics, {start}", "entropy_penalty", xscale="log")
    runs.report.plot("stc-2", [draw("accuracy"), draw("sparsity")], 2)


def beside_nmf(runs: Runs, all_norms: tuple[str, ...], counts: tuple[int, ...]) -> Rows:
    rows = []
    for norms, start, topics in product(all_norms, STARTS, counts):
        name = "gaussSTC" if norms == "gauss" else "STC"
        rows.append(runs.exact("STC", norms, start, topics) | {"model": f"{name}, {start}"})
    rows += [runs.run("STC", topics, (), {}) | {"model": "STC, our defaults"} for topics in counts]
    return rows + [runs.nmf(topics) for topics in counts]


def figure_3(runs: Runs) -> None:
    rows = beside_nmf(runs, ("l1", "gauss"), TOPIC_COUNTS)
    runs.table("Figure 3: the number of topics", rows)
    draw = partial(panel, rows, "{model}", "topics")
    panels = [draw("accuracy"), draw("seconds", yscale="log"), draw("sparsity")]
    runs.report.plot("stc-3", panels, 3)


def figure_3_on_all_words(runs: Runs, raw: Path, step: int) -> None:
    rows = []
    for post in read_lines(raw)[::step]:
        text = [word for word in simple_preprocess(post["text"]) if word not in STOPWORDS]
        rows.append((post["split"], post["label"], text))
    full = Corpus(f"20ng-full-by-{step}", rows, FULL_VOCABULARY)
    found = beside_nmf(Runs(runs.report, full, runs.data), ("l1",), (50,))
    runs.table(f"Figure 3 on {len(full.words):,} words", found)


def figure_4(runs: Runs) -> None:
    rows = [
        runs.exact(name, norms, start, topics)
        for name, counts in (("STC", TOPIC_COUNTS), ("MedSTC", SUPERVISED_TOPIC_COUNTS))
        for norms, start, topics in product(("l1", "l2"), STARTS, counts)
    ]
    runs.table("Figure 4: the norm on document codes", rows)
    draw = partial(panel, label="{model}, {norms}", x="topics", y="sparsity")
    panels = [draw([r for r in rows if r["start"] == start], title=start) for start in STARTS]
    runs.report.plot("stc-4", [own | {"ylabel": "sparsity"} for own in panels], 2)


def figures_5_and_6(runs: Runs) -> None:
    """Give both models the same penalties, so that the labels tell their losses apart."""
    points, summary = [], []
    for name, norms, start in product(("STC", "MedSTC"), ("l1", "l2"), STARTS):
        found = runs.exact(name, norms, start, CURVE_TOPICS)
        objective, loss = found["objective"], found["loss"]
        own = {"model": name, "norms": norms, "start": start}
        for number, pair in enumerate(zip(objective, loss, strict=True), 1):
            points.append(own | {"pass": number, "objective": pair[0], "loss": pair[1]})
        figures = {
            "passes": len(objective),
            "rises of the objective": int((np.diff(objective) > 0).sum()),
            "last relative change": f"{abs(objective[-2] / objective[-1] - 1):.0e}",
            "last objective": f"{objective[-1]:.3f}",
            "rises of the loss": int((np.diff(loss) > 0).sum()),
            "first loss": f"{loss[0]:.3f}",
            "last loss": f"{loss[-1]:.3f}",
        }
        summary.append(own | figures)
    runs.table(f"Figures 5 and 6: {CURVE_TOPICS} topics, per token", summary)
    panels = []
    for name, y in product(("STC", "MedSTC"), ("objective", "loss")):
        rows = [point for point in points if point["model"] == name]
        panels.append(
            panel(rows, "{norms}, {start}", "pass", y, title=f"{name}: {y}", xscale="log")
        )
    runs.report.plot("stc-5-6", panels, 2)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--step", type=int, default=4, help="keep one post in so many")
    args = arguments.parse_args()
    report, data = Report(args.out, "stc"), every(load(args.corpora / "20ng.tsv.gz"), args.step)
    timing.clock = time.process_time
    with threadpool_limits(1):
        for cls in StcModel, EntropicLdaModel:  # so that compiling is not timed
            train_ours(cls, data, 10, 0, workers=1)
        runs = Runs(report, data)
        for norms in NORMS:
            rows = searched(report, data, norms)
            shown = [r | {n: f"{r[n]:g}" for n in ("coupling", "word_penalty")} for r in rows]
            report.table(f"The search: {norms}", shown)
        figure_4(runs)
        figures_5_and_6(runs)
        figure_3(runs)
        figure_2(runs)
        figure_3_on_all_words(runs, args.corpora / "20ng-raw.jsonl.gz", args.step)


if __name__ == "__main__":
    main()
