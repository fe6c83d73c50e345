"""What the command's tests share."""

from tickets import write_rows

from gensim_ot.app.cli.commands import main

# Most of a small command's time goes into building spaCy's English tokenizer. This one has few
# rules, and the made-up texts have only two stop words.
QUICK = "--language mixed --stop-words the,and"


def fit_in(home, rows, flags="--topics 3"):
    """Write home/tickets.csv, and return the folder home/out of its fit."""
    source = write_rows(home / "tickets.csv", rows)
    assert main(["fit", str(source), "--out", str(home / "out"), *f"{flags} {QUICK}".split()]) == 0
    return home / "out"


def contents(folder):
    """Return a folder's files, by name."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}
