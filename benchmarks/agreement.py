"""Agreement with people's labels, and between runs, beside our peers and our own stages."""

import warnings
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from ablation import StartAlone, never_cut, one_run
from labelled import Fit, KnownLabels, joined_rows, read_all
from raw import umap_maker
from report import Report, parser
from rivals import Task, gensim, gibbs, nmf
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from gensim_ot import EntropicLdaModel, OTLdaModel, StcModel

SEEDS = 3


def ours(make: Any, task: Task, is_embedded: bool = False) -> tuple[np.ndarray, Any]:
    bags, given = task.bags, {"embeddings": task.embeddings} if is_embedded else {}
    model = make(bags, task.topics or "auto", task.dictionary, random_state=task.seed, **given)
    return model.transform(bags, **given).argmax(axis=1), model.get_topics()


def peer(rival: Any, task: Task) -> tuple[np.ndarray, Any]:
    return (found := rival(task)).trained().argmax(axis=1), found.topics


def lsa(task: Task) -> tuple[np.ndarray, Any]:
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(task.counts)
    points = normalize(TruncatedSVD(100, random_state=task.seed).fit_transform(weights))
    main = KMeans(task.topics, n_init=3, random_state=task.seed).fit_predict(points)
    return main, joined_rows(task.counts, main).toarray()


def bertopic(task: Task) -> tuple[np.ndarray, Any]:
    """Use k-means if the number of topics is given, which does better than reducing HDBSCAN's."""
    from bertopic import BERTopic

    clusters = task.topics and KMeans(task.topics, n_init=3, random_state=task.seed)
    reduction = umap_maker()(random_state=task.seed)
    model = BERTopic("multilingual", umap_model=reduction, hdbscan_model=clusters)
    main, _ = model.fit_transform(list(map(" ".join, task.texts)), task.embeddings)
    return without_outliers(np.array(main), task.embeddings), None


def evoc(task: Task) -> tuple[np.ndarray, Any]:
    from evoc import EVoC

    main = EVoC(random_state=task.seed).fit_predict(task.embeddings)
    return without_outliers(main, task.embeddings), None


def without_outliers(main: np.ndarray, embeddings: Any) -> np.ndarray:
    centres = [embeddings[main == k].sum(axis=0) for k in range(max(main.max(), 0) + 1)]
    return np.where(main < 0, (embeddings @ normalize(centres).T).argmax(axis=1), main)


FROM_WORDS: dict[str, Fit] = {
    **{cls.__name__: partial(ours, cls) for cls in (OTLdaModel, StcModel, EntropicLdaModel)},
    "LdaModel": partial(peer, gensim),
    "tomotopy": partial(peer, partial(gibbs, workers=1)),
    "NMF, tf-idf": partial(peer, nmf),
    "LSA, k-means": lsa,
    "The initialisation alone": partial(ours, StartAlone),
    "Its barycenters": partial(ours, partial(OTLdaModel, passes=0)),
    "No parts": partial(ours, never_cut),
    "No consensus": partial(ours, one_run),
}
MODELS = FROM_WORDS | {
    "OTLdaModel, embeddings": partial(ours, OTLdaModel, is_embedded=True),
    "BERTopic, k-means": bertopic,
    "OTLdaModel, auto": partial(ours, OTLdaModel),
    "OTLdaModel, embeddings, auto": partial(ours, OTLdaModel, is_embedded=True),
    "BERTopic, auto": bertopic,
    "EVoC, auto": evoc,
}


def scores(data: KnownLabels, name: str) -> dict[str, float]:
    fit, found = MODELS[name], {}
    if data.wholes is None:
        runs = [data.main_topics(fit, seed, name.endswith("auto")) for seed in range(SEEDS)]
        found |= data.single_scores(runs)
    if name in FROM_WORDS:
        found |= {how: data.mixed_score(fit, joined, 0) for how, joined in data.joinings()}
    return found


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="*", default=list(MODELS))
    args, found = arguments.parse_args(), defaultdict(lambda: defaultdict(dict))
    report = Report(args.out, "agreement")
    warnings.simplefilter("ignore")  # the peers' own
    for data in read_all(args.corpora):
        for name in args.models:
            own = report.remembered(("agreement", data.name, name), partial(scores, data, name))
            for column, value in own.items():
                found[name][column][data.name] = value
    means = {m: {c: np.mean(list(x.values())) for c, x in own.items()} for m, own in found.items()}
    report.table("Means", [{"": name} | own for name, own in means.items()])
    for column in "ami", "natural":
        report.table(column, [{"": name} | own[column] for name, own in found.items()])


if __name__ == "__main__":
    main()
