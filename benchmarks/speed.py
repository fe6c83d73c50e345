"""Time fits, preprocessing and the command on 20 Newsgroups, each beside its yardstick."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from corpora import Corpus, load, read_lines
from gensim.models import LdaModel
from labelled import joined_rows
from report import Report, parser
from rivals import Task, gibbs
from sklearn.feature_extraction.text import CountVectorizer
from timing import best_in_turns

from gensim_ot import OTLdaModel, Preprocessor, StcModel, search
from gensim_ot.core.workers import Workers, serial_blas

OURS, TOPICS, JOINED = (OTLdaModel, StcModel), 50, 8
COUNTING = """
import sys, pandas
from sklearn.feature_extraction.text import CountVectorizer
CountVectorizer().fit_transform(pandas.read_csv(sys.argv[1]).text.fillna(""))
"""


def compared(job: str, ours: float, yardstick: str, theirs: float) -> dict[str, Any]:
    ratio = f"1/{theirs / ours:.0f}" if 2 * ours < theirs else f"{ours / theirs:.1f}"
    return {"": job, "seconds": ours, "against": yardstick, "its seconds": theirs, "ratio": ratio}


def products(workers: int) -> None:
    """Do work that has no serial part, to show what the machine's second core is worth."""
    square = np.ones((512, 512), np.float32)
    with serial_blas():
        Workers(workers).each(lambda _: square @ square, range(400))


def one_theme(data: Corpus, report: Report) -> list[dict[str, Any]]:
    given, rows, threads = (data.train.bags, TOPICS, data.dictionary), [], []
    jobs = *(partial(cls, *given, random_state=0) for cls in OURS), products
    runs = [partial(job, workers=n) for job in jobs for n in (1, 2)]
    lda = partial(LdaModel, *given, passes=10, eval_every=None, random_state=0)
    *seconds, theirs = best_in_turns(*runs, lda, runs=3)
    *fits, control = np.reshape(seconds, (-1, 2))
    for cls, (one, two) in zip(OURS, fits, strict=True):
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
        one, two = best_in_turns(*(partial(work, workers=n) for n in (1, 2)), runs=1)
        threads.append({"": f"{name}, {two:.0f} s", "2": one / two})
    threads.append({"": "Matrix products", "2": control[0] / control[1]})
    report.table("Times as fast as on one thread", threads)
    return rows


def mixed(data: Corpus) -> dict[str, Any]:
    count = len(data.train.bags)
    documents = np.random.default_rng(0).permutation(count) % (count // JOINED)
    task = Task(joined_rows(data.train.counts, documents).astype(int), data.dictionary, TOPICS, 0)
    fit = partial(OTLdaModel, task.bags, TOPICS, data.dictionary, random_state=0, workers=2)
    theirs, (ours,) = gibbs(task, workers=2).seconds, best_in_turns(fit, runs=5)
    return compared("OTLdaModel, posts in eights", ours, "tomotopy, 1,000 sweeps", theirs)


def raw(texts: list[str]) -> list[dict[str, Any]]:
    ours, counting = best_in_turns(
        lambda: Preprocessor("en").fit_transform(texts),
        lambda: CountVectorizer().fit_transform(texts),
        runs=3,
    )
    rows = [compared("Preprocessor", ours, "CountVectorizer", counting)]
    with tempfile.TemporaryDirectory() as home:
        pd.DataFrame({"text": texts}).to_csv(posts := Path(home, "posts.csv"), index=False)

        def process(*arguments: Any) -> None:
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

        folders = (Path(home, name) for name in "ab")
        ours, counting = best_in_turns(
            lambda: process("-m", "gensim_ot", "fit", posts, "--out", next(folders)),
            lambda: process("-c", COUNTING, posts),
            runs=2,
        )
        size = Path(home, "a", "model.bin").stat().st_size
    job = f"gensim-ot fit; its model has {size / 1e6:.1f} MB"
    return [*rows, compared(job, ours, "the same, as a process", counting)]


def main() -> None:
    args = parser(__doc__).parse_args()
    report, data = Report(args.out, "speed"), load(args.corpora / "20ng.tsv.gz")
    texts = [row["text"] for row in read_lines(args.corpora / "20ng-raw.jsonl.gz")]
    report.table("Speed", [*one_theme(data, report), mixed(data), *raw(texts)])


if __name__ == "__main__":
    main()
