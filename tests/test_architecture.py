"""The rules of ``docs/architecture.md`` that import-linter cannot hold."""

import ast
import inspect
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from gensim.models import LdaModel

import gensim_ot
from gensim_ot import OTLdaModel, TextModel

PACKAGE = Path(gensim_ot.__file__).parent
FILES = sorted(path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
TREES = {path: ast.parse(path.read_text("utf-8")) for path in FILES}
PAGE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")


def part_of(path):
    return path.relative_to(PACKAGE).parts[0]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_each_file_and_class_has_a_name_of_its_own():
    classes = (
        node.name.lstrip("_")
        for tree in TREES.values()
        for node in tree.body
        if isinstance(node, ast.ClassDef)
    )
    assert repeated(classes) == []
    assert repeated(path.name for path in FILES) == []


def test_no_part_reaches_into_the_private_attributes_of_another():
    defined, used = set(), set()
    for path, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                defined.add((part_of(path), node.name))
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined.add((part_of(path), node.id))
            elif isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr):
                is_set = isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
                (defined if is_set else used).add((part_of(path), node.attr))
    ours = {name for _, name in defined}
    assert sorted((part, name) for part, name in used - defined if name in ours) == []


def test_one_class_stands_between_gensim_and_the_models():
    _, between, base, *_ = OTLdaModel.__mro__
    assert (between.__name__, base) == ("TopicModel", LdaModel)


def test_the_page_names_every_file_that_a_default_fit_enters(planted):
    entered = set()

    def note(frame, event, argument):
        path = Path(frame.f_code.co_filename)
        if event == "call" and path.is_relative_to(PACKAGE):
            entered.add(path.name)

    OTLdaModel(planted.corpus, 4, planted.dictionary)  # which compiles the kernels
    sys.setprofile(note)
    try:
        OTLdaModel(planted.corpus, 4, planted.dictionary, workers=1)
    finally:
        sys.setprofile(None)
    walk = PAGE.partition("## One fit")[2].partition("\n## ")[0]
    assert set(re.findall(r"\w+\.py", walk)) == entered
    assert len(entered) <= 35


def test_every_file_that_the_page_names_is_there():
    named = re.findall(r"`([\w/]+\.py)`", PAGE)
    paths = [path.as_posix() for path in (*FILES, *Path(__file__).parent.glob("*.py"))]
    assert [name for name in named if not any(path.endswith(f"/{name}") for path in paths)] == []


@pytest.mark.parametrize("cls", [OTLdaModel, TextModel])
def test_each_call_shows_its_parameters_and_describes_them(cls):
    ours = [
        call
        for name, call in inspect.getmembers(cls, inspect.isfunction)
        if not name.startswith("_") and "Parameters" in (call.__doc__ or "")
        if call.__module__.startswith("gensim_ot")
    ]
    assert len(ours) > 30
    for call in ours:
        described = inspect.getdoc(call).partition("Parameters")[2]
        for name in list(inspect.signature(call).parameters)[1:]:
            assert re.search(rf"\b{name}\b", described), (call.__name__, name)
