"""Our models beside their peers: a table for each corpus, and quality against time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from contenders import etm_epochs, fit_etm, fit_gensim, fit_nmf, fit_ours, fit_tomotopy
from corpora import Corpus, load, load_vectors
from gensim.models import KeyedVectors, LdaModel, LdaMulticore
from report import Report, cell, parser
from scores import score

from gensim_ot import EntropicLdaModel, MedStcModel, OTLdaModel, StcModel

TOPICS = 50
PLOTTED = "c_v", "nmi", "accuracy"


def field(data: Corpus, vectors: KeyedVectors) -> dict[str, tuple[Callable[..., Any], list]]:
    """Return each model and its efforts. The last is the table's; None is until converged."""
    epochs = etm_epochs(data)
    return {
        "OTLdaModel": (partial(fit_ours, OTLdaModel), [0, None]),
        "OTLdaModel, vectors": (partial(fit_ours, OTLdaModel, word_vectors=vectors), [0, None]),
        "StcModel": (partial(fit_ours, StcModel), [0, None]),
        "MedStcModel": (partial(fit_ours, MedStcModel), [None]),
        "EntropicLdaModel": (partial(fit_ours, EntropicLdaModel), [None]),
        "LdaModel": (partial(fit_gensim, LdaModel), [1, 3, 10]),
        "LdaMulticore": (partial(fit_gensim, LdaMulticore), [1, 10]),
        "tomotopy": (fit_tomotopy, [20, 200, 1000]),
        "NMF, tf-idf": (partial(fit_nmf, tfidf=True), [5, 20, 100]),
        "NMF, counts": (partial(fit_nmf, tfidf=False), [10, 100]),
        "ETM, vectors": (partial(fit_etm, vectors=vectors), [epochs // 10, epochs]),
    }


def run(report: Report, data: Corpus, name: str, fit: Callable, seed: int, effort: Any) -> dict:
    key = data.name, name, seed, effort
    result = report.remembered(key, lambda: fit(data, TOPICS, seed, effort))
    return report.remembered((*key, "scores"), lambda: score(data, result))


def summary(runs: list[dict[str, float]]) -> dict[str, str]:
    """Give each mean with the standard deviation over the seeds."""
    row = {}
    for column in runs[0]:
        values = [scores[column] for scores in runs]
        spread = np.std(values, ddof=1) if len(values) > 1 else np.nan
        show = (
            ("{:.1f}" if np.mean(values) > 1 else "{:.2f}").format if column == "seconds" else cell
        )
        row[column] = show(np.mean(values)) + ("" if np.isnan(spread) else f" ±{show(spread)}")
    return row


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--etm-seeds", type=int, default=1, help="ETM takes minutes")
    args = arguments.parse_args()
    report, vectors, panels = Report(args.out, "peers"), load_vectors(args.corpora), []
    for data in map(load, sorted(args.corpora.glob("*.tsv.gz"))):
        rows, curves = [], {}
        for name, (fit, efforts) in field(data, vectors).items():
            seeds = range(args.etm_seeds if name.startswith("ETM") else args.seeds)
            runs = [run(report, data, name, fit, seed, efforts[-1]) for seed in seeds]
            rows.append({"model": name} | summary(runs))
            if len(efforts) > 1:
                curves[name] = [run(report, data, name, fit, 0, effort) for effort in efforts]
        report.table(data.name, rows)
        for measure in PLOTTED:
            lines = {
                name: [(s["seconds"], s[measure]) for s in own] for name, own in curves.items()
            }
            axes = {"xscale": "log", "xlabel": "seconds", "title": f"{data.name}: {measure}"}
            panels.append({"lines": lines} | axes)
    report.plot("peers", panels, len(PLOTTED))


if __name__ == "__main__":
    main()
