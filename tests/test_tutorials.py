"""The tutorials: as scripts, as notebooks, as pages, and on a user's file."""

import gzip
import os
import re
import runpy
import shutil
import subprocess
import sys
import types
import warnings
from functools import cache
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.image import imread
from nbclient import NotebookClient
from sklearn.metrics import normalized_mutual_info_score

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
TUTORIALS, PAGES = ROOT / "tutorials", ROOT / "docs" / "tutorials"
PICTURES = {
    "classifying": ["topics"],
    "coding": ["shares"],
    "for_a_paper": ["alignment", "effects", "search"],
    "over_time": ["shares"],
    "quickstart": ["topics"],
    "raw_text": ["shares"],
    "sentence_embeddings": ["topics"],
    "short_texts": ["transport"],
    "sparse_codes": ["words"],
    "taxonomy": ["tree"],
}
NEED_AN_ENCODER = ("sentence_embeddings",)
IN_A_REAL_KERNEL = "taxonomy"  # it imports a module from its own folder
EXPLAINED_WARNINGS = {
    "sentence_embeddings": "texts came out empty",
}
labelled_texts, support_queries, render = (
    types.SimpleNamespace(**runpy.run_path(str(TUTORIALS / f"{name}.py")))
    for name in ("labelled_texts", "support_queries", "render")
)
each_tutorial = pytest.mark.parametrize("name", PICTURES)


def marked(*names):
    return [pytest.param(n, marks=[pytest.mark.encoder] * (n in NEED_AN_ENCODER)) for n in names]


def run_in_jupyter(name, folder):
    """Start a kernel in a copy of the tutorials' folder, and run the committed notebook."""
    for path in TUTORIALS.glob("*.py"):
        shutil.copy(path, folder)
    notebook = nbformat.read(TUTORIALS / f"{name}.ipynb", as_version=4)
    environment = {key: value for key, value in os.environ.items() if key != "MPLBACKEND"}
    NotebookClient(notebook, timeout=600).execute(cwd=str(folder), env=environment)
    for path in folder.glob("*.py"):
        path.unlink()
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = sum("image/png" in output.get("data", ()) for output in outputs)
    assert shown == len(PICTURES[name])
    return "".join(output.get("text", "") for output in outputs)


def numbers(output, start):
    """Return the numbers on the first line that starts so, after that start."""
    line = next(line for line in output.splitlines() if line.startswith(start))
    return [float(number) for number in re.findall(r"\d+\.?\d*", line[len(start) :])]


def picture_names(name):
    return [f"{name}_{picture}.png" for picture in PICTURES[name]]


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    """Runs a tutorial on its own data, once for all tests. Returns its output and its folder."""

    @cache
    def run(name):
        folder = tmp_path_factory.mktemp(name)
        if name == IN_A_REAL_KERNEL:
            return run_in_jupyter(name, folder), folder
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)  # into the output, which a test reads
            return "\n\n".join(r.text for r in render.run(name, folder) if r.text), folder

    return run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a tutorial as a script, with arguments."""

    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(TUTORIALS)
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(TUTORIALS / f"{name}.py"), run_name="__main__")
        pyplot.close("all")
        return capsys.readouterr().out

    return run


def test_every_tutorial_is_tested_and_listed():
    assert list(PICTURES) == render.NAMES == sorted(p.stem for p in TUTORIALS.glob("*.ipynb"))
    index = (ROOT / "docs" / "index.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"(?m)^tutorials/(\w+)$", index)) == render.NAMES


@pytest.mark.parametrize("name", marked(*PICTURES))
def test_it_draws_its_pictures_into_one_folder_and_explains_any_warning(name, script):
    output, folder = script(name)
    assert [path.name for path in folder.iterdir()] == ["tutorial_output"]
    pictures = sorted(folder.glob("*/*.png"))
    assert [path.name for path in pictures] == picture_names(name)
    for path in pictures:
        pixels = imread(path)[..., :3]
        assert (pixels.max(axis=2) - pixels.min(axis=2) > 0.1).mean() > 0.003  # data is coloured
    for warning in re.findall(r"\w*Warning: .*", output):
        assert name in EXPLAINED_WARNINGS, warning
        assert EXPLAINED_WARNINGS[name] in warning


@each_tutorial
def test_its_notebook_is_in_step_and_has_no_output(name):
    """If not, run tutorials/render.py."""
    committed = nbformat.read(TUTORIALS / f"{name}.ipynb", as_version=4)
    nbformat.validate(committed)
    assert committed == nbformat.reads(render.notebook(name), as_version=4)
    assert not any(cell.get("outputs") for cell in committed.cells)
    assert "your own data" in " ".join(committed.cells[0].source.split())
    prose = " ".join(cell.source for cell in committed.cells if cell.cell_type == "markdown")
    for target in re.findall(r"\]\(([^)#]+)", prose):
        assert (TUTORIALS / target).is_file()


@each_tutorial
def test_its_page_is_up_to_date(name):
    """If not, run tutorials/render.py. The output may differ from one machine to the next."""
    committed = (PAGES / f"{name}.md").read_text(encoding="utf-8")
    bare = re.sub(r"(?s)```text\n.*?\n```\n\n|!\[[\w ]*\]\(images/[\w.]+\)\n\n", "", committed)
    assert bare == render.page(name, [render.Result()] * len(render.cells(name)))
    for picture in picture_names(name):
        assert f"(images/{picture})" in committed
        assert (PAGES / "images" / picture).stat().st_size < 60_000


def test_the_quickstart_prints_more_coherent_topics_than_ldamodel(script):
    output, _ = script("quickstart")
    assert numbers(output, "OTLdaModel ")[0] > numbers(output, "LdaModel ")[0] + 0.1
    assert any({"palestinian", "israeli"} <= set(line.split()) for line in output.splitlines())


def test_the_quickstart_goes_on_without_matplotlib(tmp_path):
    source = (TUTORIALS / "quickstart.py").read_text(encoding="utf-8")
    code = "import sys; sys.modules['matplotlib'] = None\n" + source[: source.index("## Beside")]
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"(?s)pip install matplotlib.*Firefighters battled", done.stdout)
    assert not list(tmp_path.iterdir())


def test_the_quickstart_keeps_an_ldamodels_topics_and_a_saved_models_answers(script):
    output, _ = script("quickstart")
    assert re.search(r"(9\d|100)% of the articles keep their main topic in Entropic", output)
    assert "same answer after loading: True" in output


def test_raw_text_finds_the_seeded_topics_in_a_new_text(script):
    output, _ = script("raw_text")
    assert (numbers(output, "cricket ")[0], numbers(output, "Qantas  ")[0]) == (0, 1)
    assert re.search(r"(?m)^ +1 .* \d+ +[\d.]+% .*(Qantas|[Uu]nion)", output)


def test_vectors_sort_the_generated_short_texts(script):
    output, _ = script("short_texts")
    assert "are generated" in output
    with_vectors = numbers(output, "OTLdaModel with vectors")[0]
    assert with_vectors > max(0.8, numbers(output, "OTLdaModel without")[0] + 0.2)


def test_each_penalty_makes_its_own_codes_sparser(script):
    output, _ = script("sparse_codes")
    documents, words = numbers(output, "defaults")
    assert numbers(output, "document_penalty x 8")[0] > documents
    assert numbers(output, "word_penalty x 8")[1] > words
    assert re.search(r"[5-9] of 10 topics are exactly zero", output)


def test_labels_help_to_classify_the_generated_texts(script):
    output, _ = script("classifying")
    assert "are generated" in output
    assert numbers(output, "MedStcModel")[0] > max(0.85, numbers(output, "StcModel, then")[0])
    assert numbers(output, "pipeline accuracy")[0] > 0.85


def test_coding_finds_the_forgotten_theme_and_its_true_share(script):
    output, _ = script("coding")
    assert re.search(
        r"Not covered:\n.*(tennis|football|marathon|volley|striker|sprint|relay)", output, re.DOTALL
    )
    true = (
        100
        * labelled_texts.generate(2000, 10, noise=0.5, breadth=0.15, seed=0)[1].count("sport")
        / 2000
    )
    *_, low, high, _ = numbers(output[output.index("counted") :], "sport")
    assert low < true < high < low + 11


def test_the_papers_covariate_has_an_effect_and_its_placebo_none(script):
    output, _ = script("for_a_paper")
    assert "domestic[T.True]" in output
    assert "placebo" not in output


def test_the_taxonomy_has_the_generated_subjects_and_rejects_strays(script):
    output, folder = script("taxonomy")
    assert "are generated" in output
    _, labels = support_queries.generate(1200, junk=0.08, seed=0)
    table = pd.read_csv(folder / "tutorial_output" / "queries.csv").assign(label=labels)
    junk, placed = table["label"] == "automatic reply", table[table["topic"] >= 0]
    assert (table["topic"][junk] == -1).all()
    assert len(placed) > 0.9 * (~junk).sum()
    assert normalized_mutual_info_score(placed["label"], placed["topic"]) > 0.95
    names = placed.groupby("label")["name"].agg(lambda own: own.mode()[0])
    assert names[["lost card", "pin", "mortgage"]].tolist() == ["Lost cards", "PINs", "Mortgages"]
    assert re.search(r"Lost cards .* My wallet was stolen", output)
    assert re.search(r" -1 .* flat tyre", output)


def test_over_time_finds_what_was_planted(script):
    output, _ = script("over_time")
    assert "are generated" in output
    scams = dict(re.findall(r"(?m)^(2024-\d\d)-01 +\d+ +Scam\D+([\d.]+)", output))
    assert float(scams["2024-04"]) < 0.01 < 0.15 < float(scams["2024-07"])
    assert re.search(r"Password.* group\[T.email\] +-0\.[12]", output)
    assert re.search(r"(?m)^ +8 +added .*scam", output)
    assert re.search(r"Scam.* new theme 2024-0[67]", output)
    assert len(re.findall(r"Exchange.* spike 202[34]-0[56]", output)) == 2


@pytest.mark.encoder
def test_embeddings_keep_an_articles_sentences_together(script):
    output, _ = script("sentence_embeddings")
    assert numbers(output, "in both")[0] > numbers(output, "in neither")[0] + 0.1
    by_words, by_embeddings = re.findall(r"(?m)^ +0 +(-?\d+) (.*)Wicketkeeper", output)
    assert by_words[0] == "-1"
    assert re.search(r"(?i)test|cricket", by_embeddings[1])


@pytest.mark.parametrize("name", ["short_texts", "classifying"])
def test_a_users_file_replaces_the_generated_texts(name, command, tmp_path):
    texts, labels = labelled_texts.generate(200, 8, noise=0.1, seed=5)
    rows = (f"my {label}\t{text}\n" for label, text in zip(labels, texts, strict=True))
    (tmp_path / "mine.tsv").write_text("".join(rows))
    output = command(name, "mine.tsv")
    assert "150 training texts, 50 test texts, 4 labels\nmy " in output
    assert "generated" not in output


@pytest.mark.filterwarnings("ignore:.*texts came out empty")  # the tutorials' own examples
@pytest.mark.parametrize("name", marked("taxonomy", "over_time", *NEED_AN_ENCODER))
def test_a_users_table_on_other_subjects_is_analysed(name, command, tmp_path):
    texts, _ = labelled_texts.generate(200, 8, noise=0.1, seed=5)
    days = pd.date_range("2020-01-01", periods=200, freq="3D")
    table = pd.DataFrame({"Sent": days, "Desk": ["north", "south"] * 100, "Body": texts})
    table.to_csv(tmp_path / "mine.csv", index=False)
    output = command(name, "mine.csv", *["Sent", "Desk"] * (name == "over_time"))
    assert re.search(r"\b200 (texts|queries)", output)
    assert "generated" not in output


@pytest.mark.filterwarnings("ignore:.*Skipped")
@pytest.mark.parametrize(
    ("file_name", "header", "row"),
    [
        ("a.tsv", "", "{label}\t{text}\n"),
        ("a.tsv.gz", "", "{split}\t{label}\t{text}\n\n"),
        ("a.CSV", "\ufeffid,Text,Label\r\n", '7,"{text}",{label}\r\n'),
        ("a.txt", "", "{label}\t{text}\n"),
        ("a.csv", "Split;Body;Label\n", "{split};{text};{label}\n"),
        ("a.jsonl", "", '{{"label": "{label}", "text": "{text}"}}\n'),
        ("a.csv", "A title,\n\nlabel,text\n", '{label},"{text}"\n'),
    ],
)
def test_each_form_of_file_is_read(file_name, header, row, tmp_path):
    pairs = [(f"café {i}, naïve", "ab"[i % 2]) for i in range(12)]
    content = header + "".join(
        row.format(text=text, label=label, split="test" if i < 3 else "train")
        for i, (text, label) in enumerate(pairs)
    )
    pack = gzip.compress if file_name.endswith(".gz") else bytes
    (path := tmp_path / file_name).write_bytes(pack(content.encode()))
    train, test = (list(zip(*part, strict=True)) for part in labelled_texts.read(path))
    assert (sorted(train + test), len(test)) == (sorted(pairs), 3)
    assert "split" not in row or test == pairs[:3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a\tone\n\ttwo\n", "line 2: got the label None"),
        (b"train\ta\tone\ndev\tb\ttwo\n", "line 2: .* the split 'dev'"),
        (b"one\ta\ntwo\tb\nthree\ta\nfour\tb\n", "Does the label come before the text"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, message, tmp_path):
    (path := tmp_path / "bad.tsv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        labelled_texts.read(path)
