"""Every number of the report's summary, worked out again from the CSV files beside the page."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from tickets import THEMES, answers, theme_of, tickets

from gensim_ot.app.cli.commands import main

pytestmark = pytest.mark.browser

FIGURE = re.compile(r"\d{1,2} [A-Z][a-z]{2} \d{4}|[A-Z][a-z]{2} \d{4}|\d[\d,]*(?:\.\d+)?%?")
# Users' own words, such as a topic's name, may have digits that are no figures.
WITHOUT_NAMES = """all => all.map(element => {
    const copy = element.cloneNode(true);
    const names = [...copy.querySelectorAll("bdi")].map(name => (name.remove(), name.textContent));
    return [names, copy.textContent];
})"""


class Share(float):
    """A figure that the page shows as a percentage."""


def is_shown_as(figure, shown):
    if isinstance(figure, pd.Timestamp):
        return shown in (f"{figure.day} {figure:%b %Y}", f"{figure:%b %Y}")
    if shown.endswith("%") != isinstance(figure, Share):
        return False
    digits = shown.rstrip("%").replace(",", "")
    half_a_step = 0.5 * 10 ** -len(digits.partition(".")[2])
    return abs(float(digits) - figure * (100 if shown.endswith("%") else 1)) <= half_a_step + 1e-6


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def fit(home, table, *flags):
    table.to_csv(home / "in.csv", index=False)
    quick = "--language", "mixed", "--stop-words", "the,and", "--topics", 3
    run("fit", home / "in.csv", "--text", "body", "--out", home / "out", *quick, *flags)


def rated_tickets(home):
    """A subset with a spike, in which some lack a rating or a date, and some are no answers."""
    table = pd.DataFrame(tickets(1500), columns=["id", "body", "created", "product"])
    themes = table["body"].map(theme_of)
    table["stars"] = (1 + 3 * (themes != "login") + table.index % 2).where(table.index % 3 > 0)
    table["channel"] = np.where(table.index % 7 == 3, "post", "web")
    burst = table[themes == "billing"][:150].assign(created="2024-03-12")
    table = pd.concat([table, burst.assign(id=burst["id"] + "b")], ignore_index=True)
    table.loc[::50, "created"] = None
    table.loc[1::20, "product"] = None
    table.loc[5::90, "body"] = "dont know"
    table.loc[6::300, "body"] = ""
    columns = "--date", "created", "--group", "product", "--score", "stars"
    fit(home, table, *columns, "--where", "channel=web", "--since", "2024-07")


def survey(home, several, is_checked):
    """Coded answers with a steady rise, whose random check is half filled in."""
    texts, codes = answers(700)
    if not several:
        codes = [own[:1] for own in codes]
    has_login = np.array(["login" in own for own in codes])
    order = np.argsort(has_login + np.random.default_rng(0).normal(size=700))
    days = np.datetime64("2024-01-01") + order.argsort() // 2
    cells = pd.Series(["; ".join(own) or "none" for own in codes])
    table = pd.DataFrame(
        {"id": range(700), "body": texts, "day": days, "kind": cells.where(cells.index < 25)}
    )
    fit(home, table, "--date", "day", "--labels", "kind")
    if is_checked:
        run("sample", home / "out", "--random", "--out", home / "check.csv")
        check = pd.read_csv(home / "check.csv")
        check["code"] = cells[check["id"]].to_numpy()
        check[:110].to_csv(home / "check.csv", index=False)
        run("label", home / "out", home / "check.csv")


def codebook_alone(home):
    (home / "codes.json").write_text(json.dumps(THEMES))
    fit(home, pd.DataFrame({"body": answers(300)[0]}), "--codebook", home / "codes.json")


def long_texts(home):
    rng = np.random.default_rng(0)
    rows = [row[1] for row in tickets(600)]
    texts = [" ".join(rng.choice(rows, 30)) for _ in range(20)]
    fit(home, pd.DataFrame({"body": texts}), "--unit", "sentence")


class Folder:
    """What a reader can work out from the CSV files. A line is its names, and its figures."""

    def __init__(self, path):
        self.path = path
        self.all = self.read("documents")
        self.texts = self.all[self.all["topic"] >= 0]
        self.names = self.read("topics").set_index("topic")["name"]
        date_column = {"created", "day"}.intersection(self.texts)
        self.dates = pd.to_datetime(self.texts[date_column.pop()]) if date_column else None

    def read(self, name):
        path = self.path / f"{name}.csv"
        return pd.read_csv(path) if path.exists() else pd.DataFrame()

    def part(self, topic, is_among):
        count = (self.texts["topic"][is_among] == topic).sum()
        return [Share(count / is_among.sum()), count, is_among.sum()]

    def lede(self):
        span = [] if self.dates is None else [self.dates.min(), self.dates.max()]
        declined = (self.all["name"] == "(non-answer)").sum()
        unread = len(self.all) - len(self.texts) - declined
        return [len(self.texts), *span, len(self.names), *filter(None, [declined, unread])]

    def topics(self, are_long):
        if are_long:
            shares = self.read("shares-by-document").iloc[:, 1:].mean().to_numpy()
            return [], [(self.names[t], [Share(shares[t])]) for t in np.argsort(-shares)]
        counts = self.texts["topic"].value_counts()
        return [], [(self.names[t], [Share(n / len(self.texts)), n]) for t, n in counts.items()]

    def dated(self):
        return [self.dates.count(), len(self.texts)] if self.dates.hasnans else []

    def changes(self):
        lines = []
        for row in self.read("changes").itertuples():
            start, end = pd.Timestamp(row.start), pd.Timestamp(row.end)
            is_then = self.dates.between(start, end)
            then = self.part(row.topic, is_then)
            if isinstance(row.after_from, str):
                until, later = pd.Timestamp(row.before_until), pd.Timestamp(row.after_from)
                figures = [*self.part(row.topic, self.dates <= until), start, until]
                figures += [*self.part(row.topic, self.dates >= later), later, end]
            elif row.change in ("spike", "dip"):
                otherwise = self.part(row.topic, self.dates.notna() & ~is_then)
                figures = [*dict.fromkeys([start, end]), *then, *otherwise]
            else:
                figures = [start, *then, *self.part(row.topic, self.dates < start)]
            lines.append((row.name, figures))
        return self.dated(), lines

    def since(self):
        table = self.read("since")
        is_since = self.dates >= table["start"][0]
        is_before = self.dates < table["start"][0]
        lines = [
            (row.name, self.part(row.topic, is_since) + self.part(row.topic, is_before))
            for row in table[table["change"] != "unclear"].itertuples()
        ]
        return [pd.Timestamp("2024-07-01"), *self.dated()], lines

    def scores(self):
        rated = self.texts.dropna(subset="stars")
        table = self.read("scores")
        typical = rated["stars"][rated["topic"].isin(table["topic"][table["is_typical"]])].mean()
        lines = []
        for row in table[table["p"] <= 0.05].itertuples():
            stars = rated["stars"][rated["topic"] == row.topic]
            lines.append((row.name, [len(stars), stars.mean(), abs(stars.mean() - typical)]))
        return [rated["stars"].mean(), len(rated), len(self.texts)], lines

    def groups(self):
        table = self.read("shares-by-group").query("verdict == 'more'")
        largest_first = (table["elsewhere"] - table["share"]).sort_values().index
        lines = []
        for row in table.loc[largest_first].itertuples():
            is_in_group = self.texts["product"] == row.by
            elsewhere = self.part(row.topic, ~is_in_group & self.texts["product"].notna())
            lines.append((row.name, [*self.part(row.topic, is_in_group), elsewhere[0]]))
        return [self.texts["product"].count(), len(self.texts)], lines

    def codes(self, num_skipped):
        table = self.read("code-shares")
        checked = table["checked"][0]
        labelled = self.all["labelled"].sum() - checked
        has_several = (self.path / "codes-by-document.csv").exists()
        basis = [len(self.all), labelled] if labelled else [len(self.all)]
        if checked:
            right, given, due = table[["right_in_check", "given_in_check", "due_in_check"]].sum()
            accuracy = (
                [right, given, right, due] if has_several else [right, Share(right / checked)]
            )
            basis += [checked, *accuracy, Share(0.95), num_skipped]
            rows = table.sort_values("share", ascending=False).itertuples()
            lines = [(row.code, [*map(Share, (row.share, row.low, row.high))]) for row in rows]
        else:
            counts = self.all["code"].str.split("; ").explode().value_counts()[table["code"]]
            lines = [(code, [Share(n / len(self.all)), n]) for code, n in counts.items()]
        return basis + [Share(1)] * has_several, lines


@pytest.fixture(
    scope="module",
    params=[
        (rated_tickets, (), "Most written about|Since|What changed|Average|Who differs"),
        (survey, (True, True), "Most written about|By code|What changed"),
        (survey, (False, True), "Most written about|By code|What changed"),
        (survey, (True, False), "Most written about|By code|What changed"),
        (codebook_alone, (), "Most written about|By code"),
        (long_texts, (), "Most written about"),
    ],
    ids=["tickets", "several codes", "one code", "unchecked", "codebook", "long texts"],
)
def written(request, tmp_path_factory):
    write, arguments, titles = request.param
    home = tmp_path_factory.mktemp("summary")
    write(home, *arguments)
    return Folder(home / "out"), titles.split("|"), write is long_texts


def assert_figures(text, expected):
    shown = FIGURE.findall(text)
    assert len(shown) == len(expected), (text, expected)
    assert all(map(is_shown_as, expected, shown)), (text, expected)


def test_each_number_follows_from_the_csv_files(written, visit):
    folder, titles, are_long = written
    page = visit(folder.path / "report.html")
    work_out = {
        "Most written about": lambda: folder.topics(are_long),
        "By code": lambda: folder.codes(num_skipped=90),
        "Since": folder.since,
        "What changed": folder.changes,
        "Average": folder.scores,
        "Who differs": folder.groups,
    }
    above = page.locator("header > p").evaluate_all(WITHOUT_NAMES)
    assert_figures(" ".join(text for _, text in above), folder.lede())

    cards = page.locator("#summary > *").all()
    assert len(cards) == len(titles)
    for card, title in zip(cards, titles, strict=True):
        basis, lines = work_out[title]()
        assert lines
        shown_lines = card.locator("li").evaluate_all(WITHOUT_NAMES)
        for (names, text), (name, figures) in zip(shown_lines, lines, strict=False):
            assert name in names
            assert_figures(text, figures)
        rest = " ".join(text for _, text in card.locator("> :not(ul)").evaluate_all(WITHOUT_NAMES))
        num_left_out = len(lines) - len(shown_lines)
        assert rest.startswith(title)
        assert_figures(rest, basis + [num_left_out] * (num_left_out > 0))


def test_each_count_leads_to_that_many_texts(written, visit):
    folder, _, are_long = written
    page = visit(folder.path / "report.html")
    links = page.locator("#summary a[href^='#texts']").all()
    assert links
    for link in links:
        counts = [shown for shown in FIGURE.findall(link.inner_text()) if "%" not in shown]
        link.click()
        assert bool(counts) != are_long
        assert are_long or page.inner_text("#found").startswith(f"{counts[0]} of ")


def test_what_the_figures_rest_on_comes_before_them(written, visit):
    folder, titles, _ = written
    page = visit(folder.path / "report.html")
    header = page.inner_text("header")
    if "Average" in titles:
        assert page.inner_text("h1 + p").startswith("Only the texts where channel=web.")
        assert "Only the texts where channel=web" in page.inner_text("#scores")
        assert "have a value for stars" in header
        assert "non-answers" in header
    else:
        assert "Only the texts" not in header
    if "By code" in titles:
        is_checked = folder.read("code-shares")["checked"][0] > 0
        assert ("None were checked" in header) != is_checked
        assert ("drawn for the check stayed unchecked" in header) == is_checked
        assert ("from a codebook alone" in header) != folder.all["labelled"].any()
