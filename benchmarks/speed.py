"""Time fits, preprocessing and the command on 20 Newsgroups, each beside its yardstick."""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from corpora import Corpus, load, read_lines
from gensim.models import LdaModel
from report import Report, parser
from sklearn.feature_extraction.text import CountVectorizer

from gensim_ot import OTLdaModel, Preprocessor, StcModel, search

TOPICS, JOINED = 50, 8
COUNTING = """
import sys, pandas
from sklearn.feature_extraction.text import CountVectorizer
CountVectorizer().fit_transform(pandas.read_csv(sys.argv[1]).text.fillna(""))
"""


def best(work: Callable[[], object], runs: int = 5) -> float:
    return min(timeit.repeat(work, "gc.enable()", number=1, repeat=runs))


def compared(job: str, ours: float, yardstick: str, theirs: float) -> dict[str, Any]:
    ratio = f"1/{theirs / ours:.0f}" if 2 * ours < theirs else f"{ours / theirs:.1f}"
    return {"": job, "seconds": ours, "against": yardstick, "its seconds": theirs, "ratio": ratio}


def one_theme(data: Corpus, report: Report) -> list[dict[str, Any]]:
    given, rows, threads = (data.train.bags, TOPICS, data.dictionary), [], []
    theirs = best(partial(LdaModel, *given, passes=10, eval_every=None, random_state=0), 1)
    for cls in OTLdaModel, StcModel:
        one, two = (best(partial(cls, *given, random_state=0, workers=n)) for n in (1, 2))
        rows.append(compared(cls.__name__, two, "LdaModel, ten passes", theirs))
        serial = 2 * two / one - 1  # Karp and Flatt's, which counts waiting too
        projected = {f"{n}, projected": 1 / (serial + (1 - serial) / n) for n in (8, 16)}
        threads.append({"": cls.__name__, "2": one / two, "serial share": serial} | projected)
    grid, model = {"num_topics": [10, 20, 30, 50, 80]}, OTLdaModel(*given, random_state=0)

    def stability(workers: int) -> None:
        model.workers = workers
        model.stability(data.train.bags)

    searching = partial(search, OTLdaModel, data.train.bags, data.dictionary, grid, random_state=0)
    for name, work in ("search", searching), ("stability", stability):
        one, two = (best(partial(work, workers=n), 1) for n in (1, 2))
        threads.append({"": f"{name}, {two:.0f} s", "2": one / two})
    report.table("Times as fast as on one thread", threads)
    return rows


def mixed(data: Corpus) -> dict[str, Any]:
    import tomotopy

    order, texts = np.random.default_rng(0).permutation(len(data.train.texts)), data.train.texts
    groups = np.array_split(order, len(texts) // JOINED)
    joined = [[word for post in group for word in texts[post]] for group in groups]
    gibbs, bags = tomotopy.LDAModel(k=TOPICS, seed=1), list(map(data.dictionary.doc2bow, joined))
    for text in joined:
        gibbs.add_doc(text)
    theirs = best(partial(gibbs.train, 1000, workers=2), 1)
    ours = best(partial(OTLdaModel, bags, TOPICS, data.dictionary, random_state=0, workers=2))
    return compared("OTLdaModel, posts in eights", ours, "tomotopy, 1,000 sweeps", theirs)


def raw(texts: list[str]) -> list[dict[str, Any]]:
    counting = best(partial(CountVectorizer().fit_transform, texts), 2)
    ours = min(best(partial(Preprocessor("en").fit_transform, texts), 1) for _ in range(2))
    rows = [compared("Preprocessor", ours, "CountVectorizer", counting)]
    with tempfile.TemporaryDirectory() as home:
        pd.DataFrame({"text": texts}).to_csv(posts := Path(home, "posts.csv"), index=False)

        def process(*arguments: Any) -> float:
            command = [sys.executable, *arguments]
            return best(partial(subprocess.run, command, check=True, capture_output=True), 1)

        ours = min(process("-m", "gensim_ot", "fit", posts, "--out", Path(home, n)) for n in "ab")
        counting = min(process("-c", COUNTING, posts) for _ in range(2))
        job = (
            f"gensim-ot fit; its model has {Path(home, 'a/model.bin').stat().st_size / 1e6:.0f} MB"
        )
    return [*rows, compared(job, ours, "the same, as a process", counting)]


def main() -> None:
    args = parser(__doc__).parse_args()
    report, data = Report(args.out, "speed"), load(args.corpora / "20ng.tsv.gz")
    texts = [row["text"] for row in read_lines(args.corpora / "20ng-raw.jsonl.gz")]
    report.table("Speed", [*one_theme(data, report), mixed(data), *raw(texts)])


if __name__ == "__main__":
    main()
