"""Draws corpora of a few hundred texts on a few themes from the labelled ones."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpora import read_lines
from sklearn.preprocessing import normalize

# The design was chosen on the first sources, and then checked once on the others.
DESIGN = (
    "wild/airline_complaints",
    "several/anes_problems",
    "raw/banking77",
    "raw/stackoverflow",
    "raw/agnews",
    "wild/dbpedia",
    "wild/ru_avito",
    "wild/de_gnad",
)
SET_ASIDE = (
    "several/restaurant_sentences",
    "raw/clinc150",
    "wild/counsel_chat",
    "wild/zh_shopping",
    "wild/tr_ttc3600",
)
SHAPES = (150, 3), (300, 5), (600, 4), (300, 10), (600, 8), (400, 20)  # texts, and themes
SMALLEST_THEME = 20  # texts, in the source


class SmallCorpus(NamedTuple):
    """Texts with a known theme each."""

    source: str
    shape: tuple[int, int]
    language: str
    texts: list[str]
    labels: list[str]
    embeddings: np.ndarray


def only_label(record: dict) -> str | None:
    labels = record["labels"] if "labels" in record else [record.get("label")]
    return labels[0] if len(labels) == 1 and record.get("split") != "stray" else None


def draw(folder: Path, source: str) -> Iterator[SmallCorpus]:
    """Yield a corpus of each shape that the source has enough themes for."""
    records = read_lines(folder / f"{source}.jsonl.gz")
    embeddings = normalize(np.load(folder / f"{source}.npy").astype(np.float32))
    language = records[0].get("lang", "en").replace("zh", "xx")
    labels = list(map(only_label, records))
    sizes = Counter(filter(None, labels))
    themes = sorted(theme for theme, size in sizes.items() if size >= SMALLEST_THEME)
    for shape in SHAPES:
        num_texts, num_themes = shape
        if num_themes > len(themes):
            continue
        rng = np.random.default_rng(shape)
        chosen = set(rng.choice(themes, num_themes, replace=False))
        # The themes keep their unequal sizes.
        rows = [row for row, label in enumerate(labels) if label in chosen]
        rows = rng.permutation(rows)[:num_texts]
        yield SmallCorpus(
            source=source.split("/")[1],
            shape=shape,
            language=language,
            texts=[records[row]["text"] for row in rows],
            labels=[labels[row] for row in rows],
            embeddings=embeddings[rows],
        )
