"""The STC appendix, figures 2 to 6, on 20 Newsgroups. Times are one thread's CPU seconds."""

import gzip
import json
import time
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import timing
from contenders import fit_rival, train_ours
from corpora import Corpus, load
from gensim.models.callbacks import Metric
from gensim.parsing.preprocessing import STOPWORDS
from gensim.utils import simple_preprocess
from report import Report, parser
from rivals import nmf
from scores import accuracy, svm_accuracy
from threadpoolctl import threadpool_limits

from gensim_ot import EntropicLdaModel, MedStcModel, StcModel

TOPIC_COUNTS = 10, 30, 50, 70, 90, 110
PENALTIES = 0.001, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9
ZERO = 1e-6  # a smaller share counts as zero in LDA and NMF, which have no exact zeros
FULL_VOCABULARY, CURVE_PASSES = 60_000, 25
LITERAL = {"tfidf": False, "smoothing": 0}  # the paper's objective
MODELS = {
    "STC": (StcModel, {}),
    "STC, literal": (StcModel, LITERAL),
    "gaussSTC": (StcModel, {"word_norm": "l2", "document_norm": "l2"}),
    "MedSTC": (MedStcModel, {}),
    "MedSTC, literal": (MedStcModel, LITERAL),
    "LDA": (EntropicLdaModel, {}),
}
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


def measure(data: Corpus, name: str, topics: int, **changes: Any) -> dict[str, float]:
    if name == "NMF":
        result = fit_rival(nmf, data, topics, 0, 100, tfidf=False)
        seconds, zeros = result.seconds, np.mean(result.test < ZERO)
        right = svm_accuracy(data, result.train, result.test)
    else:
        cls, options = MODELS[name]
        model, seconds = train_ours(cls, data, topics, 0, workers=1, **options | changes)
        zeros, splits = (
            word_sparsity(model, data.test.bags[::25]),
            (data.train.bags, data.test.bags),
        )
        if cls is MedStcModel:
            right = accuracy(data, model.predict(data.test.bags))
        else:
            right = svm_accuracy(data, *map(model.transform, splits))
    return {"accuracy": right, "seconds": seconds, "sparsity": float(zeros)}


def measured(report: Report, data: Corpus, name: str, topics: int, **changes: Any) -> dict:
    key = data.name, name, topics, *changes.values(), "appendix"
    scores = report.remembered(key, partial(measure, data, name, topics, **changes))
    return {"model": name, "topics": topics} | changes | scores


def panel(rows: Rows, label: str, x: str, y: str, **axes: str) -> dict:
    lines = {label.format(**row): [] for row in rows}
    for row in rows:
        lines[label.format(**row)].append((row[x], row[y]))
    return {"lines": lines, "xlabel": x, "title": y} | axes


def figure_2(report: Report, data: Corpus) -> None:
    settings = product((40, 70), (0, *PENALTIES))
    rows = [measured(report, data, "LDA", k, entropy_penalty=p) for k, p in settings]
    report.table("Figure 2: the entropy penalty", rows)
    shown = [row for row in rows if row["entropy_penalty"]]
    draw = partial(panel, shown, "{topics} topics", "entropy_penalty", xscale="log")
    report.plot("stc-2", [draw("accuracy"), draw("sparsity")], 2)


def figure_3(report: Report, data: Corpus, raw: Path) -> None:
    names = *MODELS, "NMF"
    rows = [measured(report, data, name, k) for name, k in product(names, TOPIC_COUNTS)]
    report.table("Figure 3: the number of topics", rows)
    draw = partial(panel, rows, "{model}", "topics")
    report.plot("stc-3", [draw("accuracy"), draw("seconds", yscale="log"), draw("sparsity")], 3)

    with gzip.open(raw, "rt", encoding="utf8") as lines:
        posts = [json.loads(line) for line in lines]
    texts = [[w for w in simple_preprocess(post["text"]) if w not in STOPWORDS] for post in posts]
    labelled = [(p["split"], p["label"], text) for p, text in zip(posts, texts, strict=True)]
    full = Corpus("20ng-full", labelled, FULL_VOCABULARY)
    rows = [measured(report, full, name, 50) for name in names]
    report.table(f"Figure 3 on {len(full.words):,} words", rows)


def figure_4(report: Report, data: Corpus) -> None:
    settings = product(("STC, literal", "MedSTC, literal"), ("l1", "l2"), (10, 50, 110))
    rows = []
    for name, norm, k in settings:
        changes = {} if norm == "l1" else {"document_norm": norm}  # l1 was run for figure 3
        rows.append({"norm": norm} | measured(report, data, name, k, **changes))
        rows[-1].pop("document_norm", None)
    report.table("Figure 4: the norm on document codes", rows)
    report.plot("stc-4", [panel(rows, "{model}, {norm}", "topics", "sparsity")], 1)


class PoissonLoss(Metric):
    """The loss per token of some training documents, coded without their labels."""

    logger, title = None, "loss"

    def __init__(self, bags: list) -> None:
        self.bags = bags

    def get_value(self, **given: Any) -> float:
        """Code each document afresh under this pass's topics."""
        model, loss = given["model"], 0.0
        topics = model.bases
        for bag in self.bags:
            for (word, count), (_, code) in zip(bag, model.word_codes(bag), strict=True):
                mean = sum(value * topics[k, word] for k, value in code) + 1e-12
                loss += mean - count * np.log(mean)
        return float(loss / sum(count for bag in self.bags for _, count in bag))


def curve(data: Corpus, name: str, norm: str, shared: dict[str, float]) -> Rows:
    options = {"passes": CURVE_PASSES, "tolerance": 0, "document_norm": norm, "workers": 1}
    callbacks = [PoissonLoss(data.train.bags[::150])]
    model, _ = train_ours(
        MODELS[name][0], data, 50, 0, callbacks=callbacks, **options | LITERAL | shared
    )
    tokens, points = data.train.counts.sum(), zip(model.history, model.metrics["loss"], strict=True)
    return [
        {"model": name, "norm": norm, "pass": n, "objective": objective / tokens, "loss": loss}
        for n, (objective, loss) in enumerate(points, 1)
    ]


def figures_5_and_6(report: Report, data: Corpus) -> None:
    """Give both models the same penalties, so that only the labels tell their losses apart."""
    rows, summary = [], []
    for norm, name in product(("l1", "l2"), ("STC", "MedSTC")):
        start, _ = train_ours(StcModel, data, 50, 0, passes=0, document_norm=norm, **LITERAL)
        own = report.remembered(
            (name, norm, "curve"), partial(curve, data, name, norm, start.penalties)
        )
        objectives, losses = (np.array([row[key] for row in own]) for key in ("objective", "loss"))
        rows += own
        summary.append(
            {
                "model": name,
                "norm": norm,
                "passes where the objective rose": int((np.diff(objectives) > 0).sum()),
                "its last relative change": f"{abs(objectives[-1] / objectives[-2] - 1):.0e}",
                "passes where the loss rose": int((np.diff(losses) > 0).sum()),
                "first loss": f"{losses[0]:.3f}",
                "last loss": f"{losses[-1]:.3f}",
            }
        )
    report.table(f"Figures 5 and 6: {CURVE_PASSES} passes, per token", summary)
    panels = [
        panel([r for r in rows if r["norm"] == norm], "{model}", "pass", y, title=f"{y}, {norm}")
        for norm, y in product(("l1", "l2"), ("objective", "loss"))
    ]
    report.plot("stc-5-6", panels, 2)


def main() -> None:
    args = parser(__doc__).parse_args()
    report, data = Report(args.out, "stc"), load(args.corpora / "20ng.tsv.gz")
    timing.clock = time.process_time
    with threadpool_limits(1):
        figure_2(report, data)
        figure_3(report, data, args.corpora / "20ng-raw.jsonl.gz")
        figure_4(report, data)
        figures_5_and_6(report, data)


if __name__ == "__main__":
    main()
