"""Time this checkout beside an earlier one: python benchmarks/earlier.py CHECKOUT [JOB ...].

Make the other with ``git worktree add CHECKOUT COMMIT``. The jobs are ``topics``, ``answer`` and
``install``. Each measurement has a process of its own, and the two checkouts take turns. For a
million documents, run `scale.py` with each checkout as PYTHONPATH.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import startup
from timing import timed

HERE = Path(__file__).resolve().parent

MANY_TOPICS = """
import gensim_ot
from scale import bags, planted_topics, sample
from timing import timed
corpus = list(bags(sample(planted_topics({topics}, 9000), 10_000, 0)))
gensim_ot.{name}(corpus[:300], 5)
print(timed(lambda: gensim_ot.{name}(corpus, {topics}, random_state=0))[1])
"""
SAVE = """
import gensim_ot
from gensim.test.utils import datapath
texts = open(datapath("lee_background.cor"), encoding="utf8")
gensim_ot.TextModel(10, "en").fit(texts).save({path!r})
"""
ANSWER = """
import gensim_ot
gensim_ot.load({path!r}).transform(["Fire-fighters aren't yet in control of the blaze."])
"""


def run(checkout: Path, script: str, **environment: str) -> str:
    """Run a script with a checkout's package, and return what it prints."""
    environment = os.environ | environment | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=HERE, env=environment, text=True)


def many_topics(name: str, topics: int, checkout: Path) -> float:
    return float(run(checkout, MANY_TOPICS.format(name=name, topics=topics)))


def one_answer(checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "topics.bin")
        run(checkout, SAVE.format(path=path))
        return min(timed(lambda: run(checkout, ANSWER.format(path=path)))[1] for _ in range(3))


def first_run(checkout: Path) -> float:
    script = startup.SCRIPT.format(package="gensim_ot", name="OTLdaModel", options="")
    with tempfile.TemporaryDirectory() as cache:
        return timed(lambda: run(checkout, script, NUMBA_CACHE_DIR=cache))[1]


def compare(title: str, job: Callable[[Path], float], earlier: Path, runs: int) -> None:
    seconds = [[job(earlier), job(HERE.parent)] for _ in range(runs)]
    before, now = np.min(seconds, axis=0)
    print(f"{title}: {now:.1f} s, and earlier {before:.1f} s: 1/{before / now:.2f}", flush=True)


def main(earlier: Path, jobs: list[str]) -> None:
    if "topics" in jobs:
        for topics, runs in (500, 2), (2000, 1):
            for name in "OTLdaModel", "StcModel":
                job = partial(many_topics, name, topics)
                compare(f"{name}, {topics:,} topics", job, earlier, runs)
    if "answer" in jobs:
        compare("Loading a TextModel, and one answer", one_answer, earlier, runs=2)
    if "install" in jobs:
        compare("The first run after an install", first_run, earlier, runs=3)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["topics", "answer", "install"])
