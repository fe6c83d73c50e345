"""Our models beside their peers on the three tokenised corpora, with 50 topics."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from contenders import etm_epochs, fit_etm, fit_ours, fit_rival
from corpora import Corpus, load, load_vectors
from gensim.models import KeyedVectors, LdaMulticore
from report import Report, cell, parser
from rivals import gensim, gibbs, nmf
from scores import score

from gensim_ot import EntropicLdaModel, MedStcModel, OTLdaModel, StcModel

TOPICS = 50


def field(data: Corpus, vectors: KeyedVectors) -> dict[str, tuple[Callable[..., Any], Any]]:
    """Return each model and its effort; None is until converged."""
    return {
        "OTLdaModel": (partial(fit_ours, OTLdaModel), None),
        "OTLdaModel, vectors": (partial(fit_ours, OTLdaModel, word_vectors=vectors), None),
        "StcModel": (partial(fit_ours, StcModel), None),
        "MedStcModel": (partial(fit_ours, MedStcModel), None),
        "EntropicLdaModel": (partial(fit_ours, EntropicLdaModel), None),
        "LdaModel": (partial(fit_rival, gensim), 10),
        "LdaMulticore": (partial(fit_rival, gensim, cls=LdaMulticore), 10),
        "tomotopy": (partial(fit_rival, gibbs), 1000),
        "NMF, tf-idf": (partial(fit_rival, nmf), 100),
        "NMF, counts": (partial(fit_rival, nmf, tfidf=False), 100),
        "ETM, vectors": (partial(fit_etm, vectors=vectors), etm_epochs(data)),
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
    arguments.add_argument("--peer-seeds", type=int, default=1, help="they take minutes")
    args = arguments.parse_args()
    report, vectors = Report(args.out, "peers"), load_vectors(args.corpora)
    for data in map(load, sorted(args.corpora.glob("*.tsv.gz"))):
        rows = []
        for name, (fit, effort) in field(data, vectors).items():
            seeds = range(args.seeds if fit_ours is getattr(fit, "func", None) else args.peer_seeds)
            if not seeds:
                continue
            runs = [run(report, data, name, fit, seed, effort) for seed in seeds]
            rows.append({"model": name} | summary(runs))
        report.table(data.name, rows)


if __name__ == "__main__":
    main()
