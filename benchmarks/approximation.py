"""Measure how far OTLdaModel's default path is from the paper's literal method.

    python benchmarks/approximation.py CORPUS.tsv.gz DOCUMENTS TOPICS [--whole-fits]

It draws a sample of the documents, since the literal method is slow.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from corpora import load
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from scipy import sparse
from scipy.special import entr, softmax
from sklearn.metrics import normalized_mutual_info_score

from gensim_ot import OTLdaModel
from gensim_ot.corpus.block import concatenate
from gensim_ot.corpus.parsing import parse_corpus
from gensim_ot.geometry.cost import word_costs
from gensim_ot.geometry.dense import DenseKernel


def literal_costs(kernel: DenseKernel, masses: sparse.csr_matrix, topics: np.ndarray) -> np.ndarray:
    """Return converged dense costs, in the KL form that the default path reports."""
    costs = np.array([kernel.solve(row.indices, row.data, topics)[0] for row in masses])
    entropies = np.array([entr(row.data).sum() for row in masses])[:, None] + entr(topics).sum(1)
    return costs + kernel.regularizer * entropies


def literal_barycenter(
    kernel: DenseKernel, masses: sparse.csr_matrix, weights: np.ndarray
) -> np.ndarray:
    rows = [(row.indices, row.data) for row in masses]
    scalings = [np.ones((1, len(words))) for words, _ in rows]
    topic, change = np.ones((1, masses.shape[1])), np.inf
    while change > 1e-5:
        sweeps = [kernel.sweep(*row, topic, v) for row, v in zip(rows, scalings, strict=True)]
        scalings, products = zip(*sweeps, strict=True)
        moved = softmax(np.average(np.log(products), axis=0, weights=weights))
        topic, change = moved, np.abs(moved - topic).sum()
    return topic[0]


def compare_steps(model: OTLdaModel, corpus: list) -> None:
    """Hold the geometry, the documents' masses and weights, and the regularisers fixed."""
    solver, documents = model._solver, concatenate(list(parse_corpus(corpus)))
    masses = solver.as_distributions(documents).to_csr().astype(np.float64)
    masses = sparse.diags(1 / np.ravel(masses.sum(axis=1))) @ masses
    topics = solver.topics / solver.topics.sum(axis=1, keepdims=True, dtype=np.float64)
    matrix, gamma = (
        word_costs(solver.geometry.embedding.astype(np.float64), solver.geometry.cost_offset),
        model.regularizers,
    )

    ours = model.transport_costs(corpus)
    theirs = literal_costs(DenseKernel(matrix, gamma["cost"]), masses, topics)
    print(f"costs: mean relative error {np.mean(np.abs(ours / theirs - 1)):.1%}")
    print(f"costs: same cheapest topic {np.mean(ours.argmin(1) == theirs.argmin(1)):.1%}")

    kernel, distances, shared = DenseKernel(matrix, gamma["topic"]), [], []
    for k in np.unique(ours.argmin(1)):
        own = ours.argmin(1) == k
        literal = literal_barycenter(kernel, masses[own], documents.lengths[own])
        distances.append(np.abs(literal - topics[k]).sum() / 2)
        shared.append(len(np.intersect1d(np.argsort(-literal)[:10], np.argsort(-topics[k])[:10])))
    print(f"topics: total variation {np.mean(distances):.2f}, top ten shared {np.mean(shared):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("documents", type=int)
    parser.add_argument("topics", type=int)
    parser.add_argument("--whole-fits", action="store_true", help="also train with exact=True")
    args = parser.parse_args()

    data = load(args.path).train
    usable = [d for d, text in enumerate(data.texts) if text]
    sample = np.random.default_rng(0).choice(usable, args.documents, replace=False)
    texts, labels = [data.texts[d] for d in sample], [data.labels[d] for d in sample]
    dictionary = Dictionary(texts)
    corpus = [dictionary.doc2bow(text) for text in texts]
    print(f"{len(corpus)} documents, {len(dictionary)} words, {args.topics} topics")
    compare_steps(OTLdaModel(corpus, args.topics, dictionary, random_state=0), corpus)

    for exact in (False, True) if args.whole_fits else ():
        start = time.perf_counter()
        model = OTLdaModel(corpus, args.topics, dictionary, random_state=0, exact=exact)
        seconds = time.perf_counter() - start
        coherence = CoherenceModel(model, texts=texts, topn=10, processes=1).get_coherence()
        nmi = normalized_mutual_info_score(labels, model.transform(corpus).argmax(axis=1))
        print(f"{exact=}: {seconds:.1f} s, c_v {coherence:.3f}, nmi {nmi:.3f}")


if __name__ == "__main__":
    main()
