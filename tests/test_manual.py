"""The manual: its examples run, and its links lead somewhere."""

import re
import runpy
import types
from pathlib import Path

import pytest

import gensim_ot
import gensim_ot.sklearn

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
examples = types.SimpleNamespace(**runpy.run_path(str(DOCS / "examples.py")))
ALL_PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])


def outputs(page):
    return [example["output"] or "" for example in examples.EXAMPLE.finditer(page)]


def guide_pages():
    for name in examples.PAGES:
        code = "".join(e["code"] for e in examples.EXAMPLE.finditer(examples.read_page(name)))
        yield pytest.param(name, marks=[pytest.mark.encoder] if "MiniLM" in code else [])


def prose_of(path):
    return re.sub(r"(?ms)^```.*?^```$", "", path.read_text(encoding="utf-8"))


def anchors_of(path):
    headings = re.findall(r"(?m)^#{1,3} (.*)", prose_of(path))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.slow
@pytest.mark.parametrize("name", list(guide_pages()))
def test_a_guide_pages_examples_run_and_warn_as_it_shows(name):
    """The topics themselves may differ from one machine to the next."""
    page = examples.read_page(name)
    shown = outputs(page)
    assert any(shown)
    for old, new in zip(shown, outputs(examples.with_fresh_output(page)), strict=True):
        assert bool(old) == bool(new), new
        assert old.lower().count("warning:") == new.lower().count("warning:"), new


def test_examples_share_variables_and_a_folder_and_their_output_is_replaced():
    page = (
        "```python\nname = 'a.txt'\n```\n\n```text\nstale\n```\n\nThen:\n\n"
        "```python\nimport warnings\nopen(name, 'w').close()\nwarnings.warn('Look.')\n```\n\n"
        "```sh\nls\n```\n"
    )
    assert outputs(examples.with_fresh_output(page)) == ["", "UserWarning: Look.", "a.txt"]
    with pytest.raises(RuntimeError, match="ended with 1"):
        examples.with_fresh_output("```sh\nfalse\necho on\n```\n")


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"


def test_the_api_reference_lists_the_public_names():
    text = (DOCS / "reference" / "api.rst").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\.\. (?:auto\w+|py:class):: gensim_ot\.([\w.]+)$", text)
    public = [*gensim_ot.__all__, *(f"sklearn.{name}" for name in gensim_ot.sklearn.__all__)]
    assert sorted(listed) == sorted(public)
