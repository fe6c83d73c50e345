"""What cutting texts into passages gains where they mix themes, and costs where they have one."""

import gzip
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from labelled import SMALLEST_THEME
from report import Report, parser
from sklearn.metrics import adjusted_mutual_info_score

from gensim_ot import TextModel

SEEDS, UNITS = 3, ("text", "auto", "sentence")


def agreement(rows: list[dict[str, Any]], unit: str, seed: int) -> float:
    """Fit the documents, and compare the labels of their parts with the parts' main topics."""
    parts, known = defaultdict(list), [row for row in rows if row["label"] is not None]
    for place, row in enumerate(rows):
        parts[row.get("document", place)].append(row["text"])
    labels = np.unique([row["label"] for row in known], return_inverse=True)[1]
    language = {"zh": "xx", "ja": "xx"}.get(code := rows[0].get("lang", "en"), code)
    count = int((np.bincount(labels) >= SMALLEST_THEME).sum())
    topics = TextModel(count, language, random_state=seed, unit=unit)
    encoded = topics.fit_encode(map(" ".join, parts.values()))
    shares = topics.transform([row["text"] for row in known] if "document" in rows[0] else encoded)
    return adjusted_mutual_info_score(labels, shares.argmax(axis=1))


def scores(path: Path) -> dict[str, Any]:
    with gzip.open(path, "rt", encoding="utf8") as lines:
        rows = list(map(json.loads, lines))
    units = UNITS if "document" in rows[0] else UNITS[:2]
    found = {u: np.mean([agreement(rows, u, seed) for seed in range(SEEDS)]) for u in units}
    return {"": path.name.split(".")[0]} | found


def main() -> None:
    args = parser(__doc__).parse_args()
    found = list(map(scores, sorted((args.corpora / "wild").glob("*.jsonl.gz"))))
    single = [row for row in found if "sentence" not in row]
    means = {unit: np.mean([row[unit] for row in single]) for unit in UNITS[:2]}
    report = Report(args.out, "passages")
    report.table("parts", [row for row in found if "sentence" in row])
    report.table("one theme", [*single, {"": "mean"} | means])


if __name__ == "__main__":
    main()
