"""What a hundred labels buy, and whether the shares that follow are honest."""

from typing import Any

import numpy as np
from gensim.matutils import Sparse2Corpus
from labelled import SMALLEST_THEME, KnownLabels, read_all
from report import Report, parser
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from gensim_ot import StcModel

LABELS, SEEDS, CHECKED, DRAWS, COMMON = 100, 3, 200, 20, 0.02


def scores(labels: np.ndarray, rows: Any, classes: Any, chances: np.ndarray) -> dict[str, float]:
    """Judge the texts without a label. Calibration is the mean gap, in tenths by sureness."""
    truth, chances = np.delete(labels, rows), np.delete(chances, rows, axis=0)
    predicted, sureness = np.array(classes)[chances.argmax(axis=1)], chances.max(axis=1)
    themes = np.flatnonzero(np.bincount(labels) >= SMALLEST_THEME)
    gaps = np.array_split((sureness - (predicted == truth))[sureness.argsort()], 10)
    return {
        "accuracy": np.mean(predicted == truth),
        "f1": f1_score(truth, predicted, labels=themes, average="macro"),
        "calibration": np.mean([abs(gap.mean()) for gap in gaps]),
    }


def honesty(model: Any, bags: Any, labels: np.ndarray, embeddings: Any) -> dict[str, float]:
    """Compare the common codes' intervals with their true shares, and with the sample's own."""
    true, rng, covers, widths = np.bincount(labels) / len(labels), np.random.default_rng(9), [], []
    for _ in range(DRAWS):
        checked = {int(d): int(labels[d]) for d in rng.permutation(len(labels))[:CHECKED]}
        for row in model.code_shares(bags, checked, embeddings=embeddings):
            if (share := true[row["code"]]) >= COMMON:
                alone = share * (1 - share) * (1 / CHECKED - 1 / len(labels))
                covers.append(row["low"] <= share <= row["high"])
                widths.append((row["high"] - row["low"]) / (2 * 1.96 * np.sqrt(alone)))
    return {"covers": np.mean(covers), "width": np.mean(widths)}


def trials(data: KnownLabels, embeddings: np.ndarray, seed: int) -> dict[str, dict[str, float]]:
    bags, labels, found = list(map(list, Sparse2Corpus(data.counts, False))), data.labels, {}
    order = np.random.default_rng(seed).permutation(len(labels)).tolist()
    for count in LABELS, 4 * LABELS:
        peer = LogisticRegression(C=10, max_iter=300, class_weight="balanced")
        chances = peer.fit(embeddings[order[:count]], labels[order[:count]]).predict_proba(
            embeddings
        )
        found[f"Logistic regression, {count}"] = scores(
            labels, order[:count], peer.classes_, chances
        )
    for name, own in ("From words", None), ("With embeddings", embeddings):
        model = StcModel(bags, "auto", data.dictionary, random_state=seed, embeddings=own)
        chosen: dict[int, int] = {}
        for _ in range(2):
            more = model.documents_to_label(bags, LABELS // 2, chosen, own)
            chosen |= {d: int(labels[d]) for d in more}
        random = {d: int(labels[d]) for d in order[:LABELS]}
        for how, given in ("random", random), ("chosen", chosen):
            model.label(bags, given, embeddings=own, replace=True)
            chances = model.predict_proba(bags, embeddings=own)
            found[f"{name}, {how}"] = scores(labels, list(given), model.classes, chances)
            found[f"{name}, {how}"] |= honesty(model, bags, labels, own)
    return found


def main() -> None:
    args, found = parser(__doc__).parse_args(), []
    for data in read_all(args.corpora):
        if data.wholes is None:
            found += [trials(data, data.embeddings, seed) for seed in range(SEEDS)]
    means = [
        {"": name} | {key: np.mean([run[name][key] for run in found]) for key in own}
        for name, own in found[0].items()
    ]
    Report(args.out, "few_labels").table("a hundred labels", means[::-1])


if __name__ == "__main__":
    main()
