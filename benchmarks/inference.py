"""Time inference beside LdaModel's: python benchmarks/inference.py CORPUS.tsv.gz."""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path

from corpora import load
from gensim.models import LdaModel

from gensim_ot import EntropicLdaModel, MedStcModel, OTLdaModel, StcModel


def best_of_three(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def main(path: Path) -> None:
    data = load(path)
    singles = data.test.bags[::10]
    print(f"{'':18}{'model[bow], ms':>16}{'test split, s':>16}")
    for cls, options in [
        (LdaModel, {"passes": 10, "eval_every": None}),
        (OTLdaModel, {}),
        (StcModel, {}),
        (MedStcModel, {"labels": data.train.labels}),
        (EntropicLdaModel, {}),
    ]:
        model = cls(data.train.bags, 50, data.dictionary, random_state=0, **options)
        batch = getattr(model, "transform", model.inference)
        one = best_of_three(lambda model=model: [model[bow] for bow in singles]) / len(singles)
        every = best_of_three(lambda batch=batch: batch(data.test.bags))
        print(f"{cls.__name__:18}{1000 * one:16.3f}{every:16.3f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
