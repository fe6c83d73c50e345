"""Time OTLDA's own algorithm: on tweets beside POT's solvers, and on all of 20 Newsgroups."""

import resource
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import ot
from corpora import Corpus, load
from gensim.models import LdaModel
from report import Report, parser
from scipy.special import softmax, xlogy
from scores import c_v, top_words
from sklearn.metrics import normalized_mutual_info_score
from timing import timed

from gensim_ot import OTLdaModel

TOLERANCE, NEGLIGIBLE_SHARE = 1e-5, 1e-8  # as in our solver


def pot_pass(counts: np.ndarray, topics: np.ndarray, costs: np.ndarray, gammas: dict) -> np.ndarray:
    """Take the paper's three steps. Each document is solved for all topics in one call."""
    lengths, gamma = counts.sum(axis=1, keepdims=True), gammas["cost"]
    documents, found = counts / lengths, []
    for document in documents:
        (words,) = np.nonzero(document)
        given = document[words], topics.T, costs[:, words].T, gamma
        _, log = ot.sinkhorn(*given, stopThr=TOLERANCE, numItermax=5000, log=True)
        found.append(
            gamma * (document[words] @ np.log(log["u"]) + xlogy(topics.T, log["v"]).sum(0))
        )
    shares = softmax(np.array(found) / -gammas["proportion"], axis=1)
    barycenters = []
    for own in shares.T:
        (members,) = np.nonzero(own >= NEGLIGIBLE_SHARE)
        weights = own[members] * lengths[members, 0]
        given = documents[members].T, costs.T, gammas["topic"], weights / weights.sum()
        # POT's default method is wrong for unequal weights.
        barycenters.append(ot.barycenter(*given, "sinkhorn_stabilized", stopThr=TOLERANCE))
    return np.array(barycenters)


def tweets(folder: Path, pot_passes: int) -> list[dict[str, Any]]:
    rows = [row for row in load(folder / "tweets.tsv.gz").rows if row[0] == "train" and row[2]]
    drawn = np.random.default_rng(0).choice(len(rows), 600, replace=False)
    data = Corpus("tweets", [rows[d] for d in drawn])
    fit = partial(OTLdaModel, data.train.bags, 20, data.dictionary, exact=True, random_state=0)
    model = fit()  # which compiles
    passes = min(pot_passes, len(model.history))
    ours, seconds = min((timed(partial(fit, passes=passes)) for _ in range(3)), key=lambda t: t[1])

    start = fit(passes=0, dtype=np.float64)
    topics, pot_seconds = start.barycenters, 0.0
    counts, costs = data.train.counts.toarray().astype(float), start.word_costs(data.dictionary)
    for _ in range(passes):
        topics, more = timed(partial(pot_pass, counts, topics, costs, start.regularizers))
        pot_seconds += more
    distance = np.abs(topics - ours.barycenters).sum(axis=1).max() / 2
    found = {"passes": f"{passes} of {len(model.history)}", "ours": seconds, "POT": pot_seconds}
    return [found | {"largest total variation": f"{distance:.0e}"}]


def newsgroups(folder: Path) -> list[dict[str, Any]]:
    data = load(folder / "20ng.tsv.gz")
    given, options = (data.train.bags, 50, data.dictionary), {"random_state": 0}
    _, lda_seconds = timed(lambda: LdaModel(*given, passes=10, eval_every=None, **options))
    model, seconds = timed(lambda: OTLdaModel(*given, exact=True, **options))
    main = model.transform(data.test.bags).argmax(axis=1)
    return [
        {
            "seconds": seconds,
            "LdaModel": lda_seconds,
            "passes": len(model.history),
            "converged": model.converged,
            "largest rise": f"{np.diff(model.history).max():.0e}",
            "GB of the process": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
            "c_v": c_v(data, top_words(model.get_topics())),
            "nmi": normalized_mutual_info_score(data.test.labels, main),
        }
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--pot-passes", type=int, default=100, help="the most to wait for")
    arguments.add_argument("--only", choices=["tweets", "20ng"])
    args = arguments.parse_args()
    report = Report(args.out, "exact_otlda")
    if args.only != "20ng":
        report.table("600 tweets, 20 topics", tweets(args.corpora, args.pot_passes))
    if args.only != "tweets":
        report.table("20 Newsgroups, 50 topics", newsgroups(args.corpora))


if __name__ == "__main__":
    main()
