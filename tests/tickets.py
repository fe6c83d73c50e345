"""Made-up support tickets, whose themes, trends and groups are known."""

import csv
import json
import re

import numpy as np

THEMES = {
    "billing": "invoice refund charge payment receipt price discount credit",
    "delivery": "parcel courier tracking warehouse delay package driver depot",
    "login": "password account reset username locked token browser session",
}
HEADER = ["id", "body", "created", "product"]


def tickets(count=240):
    """Delivery gives way to login at midyear. Billing stays, and is mostly about the Shop."""
    rng, rows = np.random.default_rng(0), []
    for row in range(count):
        late = row >= count // 2
        theme = ["billing", "login" if late else "delivery", "billing", "delivery", "login"][
            row % 5
        ]
        words = rng.choice(THEMES[theme].split(), 6, replace=False)
        date = np.datetime64("2024-01-01") + row * 360 // count
        product = "Shop" if theme == "billing" and row % 7 else "App"
        rows.append([f"{row:04}", "The " + " and the ".join(words) + ".", str(date), product])
    return rows


def letters(count=40):
    """Long texts, each with two themes, and the share of its characters that the first has."""
    rng, found = np.random.default_rng(1), []
    for row in range(count):
        themes = rng.choice(list(THEMES), 2, replace=False).tolist()
        parts = [
            " ".join(
                "The " + " and the ".join(rng.choice(THEMES[theme].split(), 4, replace=False)) + "."
                for _ in range(sentences)
            )
            for theme, sentences in zip(themes, (5 + 5 * (row % 3), 15), strict=True)
        ]
        found.append(("\n\n".join(parts), themes, len(parts[0]) / len("".join(parts))))
    return found


def theme_of(text):
    return next(
        theme
        for theme, words in THEMES.items()
        if set(re.findall(r"\w+", text.lower())) & set(words.split())
    )


def write_rows(path, rows, header=HEADER, **dialect):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def read_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def findings(path):
    """Return the data in a report."""
    page = path.read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])


class Fitted:
    """The tickets, and a model of them."""

    def __init__(self, count=240):
        from gensim_ot import OTLdaModel, Preprocessor

        _, self.texts, self.dates, self.groups = map(list, zip(*tickets(count), strict=True))
        _, dictionary, self.corpus = Preprocessor("en", phrases=False).fit_transform(self.texts)
        self.model = OTLdaModel(self.corpus, 3, dictionary, random_state=0)
        self.topics = {theme_of(name): topic for topic, name in enumerate(self.model.names)}


def answers(count=300, seed=0):
    """Return survey answers, and the codes of each. It has up to three, and some have none.

    Whoever speaks of delivery is likely to speak of billing too.
    """
    rng = np.random.default_rng(seed)
    texts, codes = [], []
    for _ in range(count):
        has_delivery = rng.random() < 0.3
        chances = {"billing": 0.8 if has_delivery else 0.2, "delivery": has_delivery, "login": 0.3}
        own = [theme for theme, chance in chances.items() if rng.random() < chance]
        words = [word for theme in own for word in rng.choice(THEMES[theme].split(), 3, False)]
        words += list(rng.choice(["today", "shop", "staff", "week", "phone", "town"], 2, False))
        texts.append("The " + " and the ".join(words) + ".")
        codes.append(own)
    return texts, codes
