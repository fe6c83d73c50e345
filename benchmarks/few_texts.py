"""How many topics "auto" gives a few hundred texts, how right they are, and how steady."""

import warnings

import numpy as np
import pandas as pd
from labelled import matched
from report import Report, parser
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from small_corpora import DESIGN, SET_ASIDE, SmallCorpus, draw

from gensim_ot import OTLdaModel, Preprocessor

SOURCES = {"design": DESIGN, "set aside": SET_ASIDE}


def measure(corpus: SmallCorpus) -> list[dict]:
    """Fit with two seeds, from words and with embeddings."""
    _, dictionary, bags = Preprocessor(corpus.language).fit_transform(corpus.texts)
    rows = []
    for name, given in ("words", {}), ("embeddings", {"embeddings": corpus.embeddings}):
        models = [OTLdaModel(bags, "auto", dictionary, random_state=s, **given) for s in (0, 1)]
        runs = [model.transform(bags, **given).argmax(axis=1) for model in models]
        rows.append(
            {
                "from": name,
                "shape": "{} texts, {} themes".format(*corpus.shape),
                "topics": np.mean([model.num_topics for model in models]),
                "ami": np.mean([adjusted_mutual_info_score(corpus.labels, run) for run in runs]),
                "repeat": matched(contingency_matrix(*runs)) / len(bags),
            }
        )
    return rows


def main() -> None:
    args = parser(__doc__).parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of texts that have no word left
    report = Report(args.out, "few_texts")
    for title, sources in SOURCES.items():
        corpora = (corpus for source in sources for corpus in draw(args.corpora, source))
        rows = pd.DataFrame([row for corpus in corpora for row in measure(corpus)])
        for keys in ["from"], ["from", "shape"]:
            means = rows.groupby(keys, as_index=False).mean(numeric_only=True)
            report.table(f"{title}, by {keys[-1]}", means.to_dict("records"))


if __name__ == "__main__":
    main()
