"""Compare ten updates with one fit: python benchmarks/updates.py CORPUS.tsv.gz."""

import sys
from pathlib import Path

import numpy as np
from corpora import Corpus, load
from scores import c_v, top_words
from sklearn.metrics import normalized_mutual_info_score

from gensim_ot import OTLdaModel


def quality(data: Corpus, parts: int, seed: int) -> tuple[float, float]:
    model, bags = OTLdaModel(None, 50, data.dictionary, random_state=seed), data.train.bags
    for part in np.array_split(np.random.default_rng(seed).permutation(len(bags)), parts):
        model.update([bags[d] for d in part])
    nmi = normalized_mutual_info_score(data.test.labels, model.transform(data.test.bags).argmax(1))
    return nmi, c_v(data, top_words(model.get_topics()))


def main(path: Path) -> None:
    data = load(path)
    for parts in 1, 10:
        nmi, coherence = np.mean([quality(data, parts, seed) for seed in range(3)], axis=0)
        print(f"In {parts}: nmi {nmi:.3f}, c_v {coherence:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
