"""Measure how far OTLdaModel's default path is from the paper's literal method.

    python benchmarks/approximation.py CORPUS.tsv.gz DOCUMENTS TOPICS [--whole-fits]

It draws a sample of the documents.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from corpora import load
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from scipy.special import entr
from sklearn.metrics import normalized_mutual_info_score

from gensim_ot import OTLdaModel
from gensim_ot.core.corpus.block import concatenate
from gensim_ot.core.corpus.parsing import parse_corpus
from gensim_ot.core.otlda.dense_kernel import DenseGeometry
from gensim_ot.core.otlda.exact_transport import Sinkhorn
from gensim_ot.core.otlda.pairs import TransportPairs
from gensim_ot.core.workers import Workers


def compare_steps(model: OTLdaModel, corpus: list) -> None:
    """Hold the geometry, the documents' masses and weights, and the regularisers fixed."""
    solver, documents = model._solver, concatenate(list(parse_corpus(corpus)))
    masses, gamma = solver.as_distributions(documents), model.regularizers
    topics = solver.topics / solver.topics.sum(axis=1, keepdims=True, dtype=np.float64)
    words = solver.geometry.embedding, solver.geometry.cost_offset
    geometry = DenseGeometry(None, *words, gamma["cost"], gamma["topic"], is_double=True)
    smoothed = geometry.cost_kernel.smoothed(topics)

    ours, theirs = model.transport_costs(corpus), []
    for k, topic in enumerate(topics):
        pairs = TransportPairs.of(masses, np.full(len(masses), k), smoothed)
        costs = Sinkhorn(geometry.cost_kernel, Workers()).costs(pairs, topics).values
        # The default path reports the KL form, which has both sides' entropies added.
        theirs.append(costs + gamma["cost"] * (pairs.sums(entr(pairs.masses)) + entr(topic).sum()))
    theirs, cheapest = np.transpose(theirs), ours.argmin(axis=1)
    print(f"costs: mean relative error {np.mean(np.abs(ours / theirs - 1)):.1%}")
    print(f"costs: same cheapest topic {np.mean(cheapest == theirs.argmin(1)):.1%}")

    pairs, lengths = (
        TransportPairs.of(masses, cheapest, smoothed).take(cheapest.argsort()),
        documents.lengths,
    )
    weights = (lengths / np.bincount(cheapest, lengths)[cheapest])[pairs.documents]
    sinkhorn, distances, shared = Sinkhorn(geometry.topic_kernel, Workers()), [], []
    barycenters = sinkhorn.barycenters(pairs, weights, np.zeros_like(topics)).values
    for k in np.unique(cheapest):
        literal = barycenters[k] / barycenters[k].sum()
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
