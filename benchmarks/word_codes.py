"""Measure whether STC's word codes tell which theme a word has in a text.

Models learn from documents that each join three random training texts, and read documents that
join three test texts. Each word of a text should get a topic that goes with that text's label.
Test texts are cut to 40 tokens, or the longest of the three would hold most of the words.

ami         between the words' topics and their texts' labels
rare sense  among the uses of a word outside the label that uses it most: the share whose topic has
            their text's label as its commonest
cosine      between a word's code and its document's, on average
"""

from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from corpora import Corpus, Split, load
from report import Report, parser
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize
from stc_penalties import every, options_of, searched

from gensim_ot import StcModel

TOPICS, JOINED, READ_DOCUMENTS, READ_TOKENS = 20, 3, 300, 40
STEPS = {"20ng": 4, "snippets": 3}  # one text in so many is kept


class Joined(NamedTuple):
    """Joined documents, and a row for each distinct word of each of their texts."""

    bags: list[list[tuple[int, int]]]
    entries: np.ndarray  # the word's place among all the bags' entries
    words: np.ndarray
    labels: np.ndarray


def join(data: Corpus, split: Split, most: int | None = None, tokens: int | None = None) -> Joined:
    own = [data.dictionary.doc2bow(text[:tokens]) for text in split.texts]
    order = np.random.default_rng(0).permutation(len(split.bags))
    groups = order[: len(order) - len(order) % JOINED].reshape(-1, JOINED)[:most]
    labels = np.unique(split.labels, return_inverse=True)[1]
    bags, uses, seen = [], [], 0
    for texts in groups:
        bag = sorted(sum((Counter(dict(own[text])) for text in texts), Counter()).items())
        places = {word: seen + place for place, (word, _) in enumerate(bag)}
        uses += [(places[w], w, labels[text]) for text in texts for w, _ in own[text]]
        bags.append(bag)
        seen += len(bag)
    return Joined(bags, *np.array(uses).T)


def commonest(keys: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """Return each key's commonest label."""
    table = sparse.coo_matrix((np.ones(len(keys)), (keys, labels)), (size, labels.max() + 1))
    return table.toarray().argmax(axis=1)


def scores(weights: np.ndarray, train: Joined, test: Joined) -> tuple[float, float]:
    """Score the largest topic of each row of entries by topics."""
    topics = weights.argmax(axis=1)[test.entries]
    usual = commonest(train.words, train.labels, max(train.words.max(), test.words.max()) + 1)
    is_right = commonest(topics, test.labels, TOPICS)[topics] == test.labels
    is_rare = usual[test.words] != test.labels
    return adjusted_mutual_info_score(test.labels, topics), is_right[is_rare].mean()


def dense(lists: list[tuple[int, list[tuple[int, float]]]]) -> np.ndarray:
    rows = np.zeros((len(lists), TOPICS))
    for row, (_, pairs) in zip(rows, lists, strict=True):
        row[[topic for topic, _ in pairs]] = [value for _, value in pairs]
    return rows


def measure(data: Corpus, options: dict[str, Any]) -> dict[str, float]:
    train, test = join(data, data.train), join(data, data.test, READ_DOCUMENTS, READ_TOKENS)
    model = StcModel(train.bags, TOPICS, data.dictionary, random_state=0, workers=1, **options)
    codes = dense([entry for bag in test.bags for entry in model.word_codes(bag)])
    answers = model.get_document_topics(test.bags, 0, 0, per_word_topics=True)
    words = [word for bag in test.bags for word, _ in bag]
    shares = model.transform(train.bags).mean(axis=0)
    theta = model.document_codes(test.bags).repeat([len(bag) for bag in test.bags], axis=0)
    readings = {
        "largest θ": theta,
        "largest s": codes,
        "largest s β": codes * model.bases.T[words],
        "per_word_topics": dense([entry for *_, phis in answers for entry in phis]),
        "no context": shares * model.get_topics().T[words],
    }
    found = {}
    for name, weights in readings.items():
        found[f"{name}: ami"], found[f"{name}: rare sense"] = scores(weights, train, test)
    return found | {"cosine": (normalize(codes) * normalize(theta)).sum(axis=1).mean()}


def compare(report: Report, data: Corpus) -> None:
    """Measure the whole grid, since the search's choice need not be the best for word codes."""

    def measured(*key: object, **options: Any) -> dict[str, float]:
        return report.remembered((data.name, *key, "word codes"), partial(measure, data, options))

    report.table(f"{data.name}: the default model", [measured("default")])
    grid = searched(report, data, "l1")
    for start, tried in ("random start", grid[:1]), ("our start", grid):
        rows = []
        for row in tried:
            gamma, rho = (f"{row[name]:g}" for name in ("coupling", "word_penalty"))
            found = measured(start, gamma, rho, **options_of(row, "l1", start))
            rows.append({"γ": gamma, "ρ": rho, "accuracy in the search": row["accuracy"]} | found)
        report.table(f"{data.name}: exact, {start}, with the search's choice first", rows)


def main() -> None:
    args = parser(__doc__).parse_args()
    report = Report(args.out, "word_codes")
    for name, step in STEPS.items():
        data = load(args.corpora / f"{name}.tsv.gz")
        compare(report, every(data, step))
        found = report.remembered((name, "default", "word codes"), partial(measure, data, {}))
        report.table(f"{name}, all texts: the default model", [found])


if __name__ == "__main__":
    main()
