"""Labelled texts for the tutorials: read from your file, or generated from a seed."""

import csv
import random
from pathlib import Path

from gensim import utils

Labelled = tuple[list[str], list[str]]  # texts, and their labels

SUBJECTS = {
    "food": [
        "bread flour oven dough yeast bakery crust loaf butter pastry",
        "soup onion garlic broth simmer pepper carrot stew lentils ladle",
        "coffee espresso roast beans cafe barista latte grinder brew mug",
    ],
    "money": [
        "shares stocks investors dividend broker profit earnings trading portfolio bonds",
        "mortgage loan bank interest lender debt credit deposit borrower savings",
        "tax budget treasury deficit spending revenue audit levy refund income",
    ],
    "space": [
        "rocket launch orbit booster capsule astronaut shuttle payload countdown docking",
        "telescope galaxy stars nebula astronomer supernova quasar cosmos observatory pulsar",
        "mars rover crater planet probe lander moon asteroid comet jupiter",
    ],
    "sport": [
        "football goal striker penalty league keeper referee midfield stadium offside",
        "tennis racket volley wimbledon backhand tiebreak baseline umpire ace deuce",
        "marathon runner sprint medal relay hurdles athlete lap javelin podium",
    ],
}


def generate(count: int, length: int, *, noise: float, breadth: float = 0, seed: int) -> Labelled:
    """Return `count` texts of `length` words, and their labels.

    A text is about one of its label's three subjects. A share `breadth` of its words comes from
    all three, and a share `noise` from any label.
    """
    rng, texts, labels = random.Random(seed), [], []
    everything = " ".join(map(" ".join, SUBJECTS.values())).split()
    for _ in range(count):
        label = rng.choice(list(SUBJECTS))
        sources = rng.choice(SUBJECTS[label]).split(), " ".join(SUBJECTS[label]).split(), everything
        chosen = rng.choices(sources, (1 - breadth - noise, breadth, noise), k=length)
        texts.append(" ".join(map(rng.choice, chosen)))
        labels.append(label)
    return texts, labels


def read(path: str | Path) -> tuple[Labelled, Labelled]:
    """Return a file's training part and its test part.

    The file is UTF-8, and may be gzipped. Commas separate its columns if its name has ".csv", and
    tabs otherwise. They are label and text, or split, label and text, unless a header names them.
    A split is "train" or "test". Without one, a random quarter of the rows is the test set.
    """
    rows = _rows(path)
    if not rows:
        raise ValueError(f"{path} is empty.")
    names = ["split", "label", "text"] if len(rows[0][1]) == 3 else ["label", "text"]
    for position, (_, cells) in enumerate(rows[:10]):  # a header may come after a title
        if {"label", "text"} <= set(header := [cell.lower() for cell in cells]):
            names, rows = header, rows[position + 1 :]
            break

    held_out = set(random.Random(0).sample(range(len(rows)), len(rows) // 4))
    parts = {"train": ([], []), "test": ([], [])}
    for position, (line, cells) in enumerate(rows):
        row = dict(zip(names, cells, strict=False))
        split = row.get("split", "test" if position in held_out else "train").lower()
        if len(cells) != len(names) or not row["label"] or split not in parts:
            raise ValueError(
                f"{path}, line {line}: expected {', '.join(names)}; got {str(cells)[:80]}. "
                "Separate columns by commas in a .csv file, and by tabs in any other. A header "
                "must name label and text, and a split must be train or test."
            )
        if not row["text"]:
            print(f"{path}, line {line}: skipped, since it has no text")
            continue
        parts[split][0].append(row["text"])
        parts[split][1].append(row["label"])

    train, test = parts.values()
    if not test[0] or not 2 <= len(set(train[1])) <= len(train[1]) / 2:
        raise ValueError(
            f"{path} has {len(train[0])} training texts, with {len(set(train[1]))} distinct "
            f"labels, and {len(test[0])} test texts. It needs test texts, and two or more labels "
            "that recur. Does the label come before the text?"
        )
    return train, test


def _rows(path: str | Path) -> list[tuple[int, list[str]]]:
    is_csv = ".csv" in Path(str(path).lower()).suffixes
    # Between tabs, a quotation mark is part of the text, and need not be closed.
    dialect = {"strict": True} if is_csv else {"delimiter": "\t", "quoting": csv.QUOTE_NONE}
    csv.field_size_limit(2**31 - 1)
    try:
        with utils.open(str(path), encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, skipinitialspace=True, **dialect)
            rows = [(reader.line_num, [cell.strip().strip('"') for cell in row]) for row in reader]
    except (UnicodeError, csv.Error) as error:
        raise ValueError(f"Cannot read {path} as a UTF-8 table: {error}") from error
    return [(line, cells) for line, cells in rows if any(cells)]
