"""What 200 labels buy where a text can have several codes, and whether the figures are honest."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from corpora import read_lines
from report import Report, parser
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from gensim_ot import Preprocessor, StcModel

LABELS = 200
SEEDS = 3
CHECKED = 200
DRAWS = 10  # of the checked texts
RAREST_CODE = 0.01  # of the texts; rarer codes are left out
COMMON_CODE = 0.02  # from which a code's interval is judged
LEAST_JUDGED = 0.1  # probability; the many below it would hide any gap


class Survey:
    """Texts, each with the codes that people gave it."""

    def __init__(self, path: Path) -> None:
        rows = read_lines(path)
        uses = Counter(code for row in rows for code in row["labels"])
        kept = {code for code, count in uses.items() if count >= RAREST_CODE * len(rows)}
        self.texts = [row["text"] for row in rows]
        self.labels = [kept.intersection(row["labels"]) for row in rows]
        self.binarizer = MultiLabelBinarizer()
        self.truth = self.binarizer.fit_transform(self.labels)
        embeddings = np.load(path.with_name(path.name.split(".")[0] + ".npy"))
        self.embeddings = normalize(embeddings.astype(np.float32))
        _, self.dictionary, self.bags = Preprocessor("en").fit_transform(self.texts)

    def labels_of(self, rows: Any) -> dict[int, set[str]]:
        """Return some texts' codes, by position."""
        return {int(row): self.labels[row] for row in rows}

    def scores(self, rows: Any, predicted: np.ndarray, chances: np.ndarray) -> dict[str, float]:
        """Judge the texts without a label. The gap is a mean over tenths of probability."""
        truth, predicted, chances = (
            np.delete(table, rows, axis=0) for table in (self.truth, predicted, chances)
        )
        is_judged = chances >= LEAST_JUDGED
        tenths = (10 * chances[is_judged]).astype(int)
        gaps = np.bincount(tenths, (chances - truth)[is_judged])
        return {
            "macro": f1_score(truth, predicted, average="macro"),
            "micro": f1_score(truth, predicted, average="micro"),
            "gap": np.abs(gaps).sum() / is_judged.sum(),
        }


def logistic_regression(survey: Survey, rows: np.ndarray) -> dict[str, float]:
    points = normalize(survey.embeddings - survey.embeddings.mean(axis=0))
    chances = np.zeros(survey.truth.shape)
    for code in np.flatnonzero(survey.truth[rows].any(axis=0)):
        peer = LogisticRegression(C=10, class_weight="balanced")
        chances[:, code] = peer.fit(points[rows], survey.truth[rows, code]).predict_proba(points)[
            :, 1
        ]
    return survey.scores(rows, chances > 0.5, chances)


def ours(survey: Survey, model: StcModel, rows: Any, options: dict[str, Any]) -> dict[str, float]:
    model.label(survey.bags, survey.labels_of(rows), replace=True, **options)
    chances = np.zeros(survey.truth.shape)
    columns = survey.binarizer.classes_.searchsorted(model.classes)
    chances[:, columns] = model.predict_proba(survey.bags, **options)
    predicted = survey.binarizer.transform(model.predict(survey.bags, **options))
    return survey.scores(rows, predicted, chances) | honesty(survey, model, options)


def honesty(survey: Survey, model: StcModel, options: dict[str, Any]) -> dict[str, float]:
    """Compare the common codes' intervals with their true shares, and with the sample's own."""
    true_shares = dict(zip(survey.binarizer.classes_, survey.truth.mean(axis=0), strict=True))
    size = len(survey.texts)
    rng = np.random.default_rng(9)
    covers = []
    widths = []
    for _ in range(DRAWS):
        checked = survey.labels_of(rng.permutation(size)[:CHECKED])
        for row in model.code_shares(survey.bags, checked, **options):
            share = true_shares[row["code"]]
            if share >= COMMON_CODE:
                variance_alone = share * (1 - share) * (1 / CHECKED - 1 / size)
                covers.append(row["low"] <= share <= row["high"])
                widths.append((row["high"] - row["low"]) / (2 * 1.96 * np.sqrt(variance_alone)))
    return {"covers": np.mean(covers), "width": np.mean(widths)}


def trials(survey: Survey, seed: int) -> dict[str, dict[str, float]]:
    at_random = np.random.default_rng(seed).permutation(len(survey.texts))[:LABELS]
    found = {}
    for name, embeddings in ("Words", None), ("Embeddings", survey.embeddings):
        model = StcModel(
            survey.bags, "auto", survey.dictionary, random_state=seed, embeddings=embeddings
        )
        options = {"texts": survey.texts, "embeddings": embeddings}
        chosen: list[int] = []
        for _ in range(2):
            so_far = survey.labels_of(chosen)
            chosen += model.documents_to_label(survey.bags, LABELS // 2, so_far, **options)
        found[f"{name}, at random"] = ours(survey, model, at_random, options)
        found[f"{name}, chosen"] = ours(survey, model, chosen, options)
    found["Logistic regression on the embeddings"] = logistic_regression(survey, at_random)
    return found


def main() -> None:
    args = parser(__doc__).parse_args()
    runs = defaultdict(list)
    for path in sorted((args.corpora / "several").glob("*.jsonl.gz")):
        survey = Survey(path)
        for seed in range(SEEDS):
            for name, scores in trials(survey, seed).items():
                runs[name].append(scores)
    means = [
        {"": name} | {key: np.mean([run[key] for run in own]) for key in own[0]}
        for name, own in runs.items()
    ]
    Report(args.out, "several_codes").table("several codes to a text", means)


if __name__ == "__main__":
    main()
