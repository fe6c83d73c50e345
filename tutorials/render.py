"""Writes each tutorial's notebook, runs it, and writes its page with the output and pictures.

python tutorials/render.py [NAME ...]
"""

import contextlib
import io
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jupytext
import matplotlib
import nbformat
from matplotlib import pyplot
from nbformat import NotebookNode
from PIL import Image

HERE = Path(__file__).resolve().parent
PAGES = HERE.parent / "docs" / "tutorials"
NAMES = sorted(path.stem for path in HERE.glob("*.py") if path.read_bytes().startswith(b"# %%"))
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class Result(NamedTuple):
    """What one cell printed, with its warnings, and the pictures that it saved."""

    text: str = ""
    pictures: Sequence[Path] = ()


def cells(name: str) -> list[NotebookNode]:
    return jupytext.read(HERE / f"{name}.py").cells


def notebook(name: str) -> str:
    """Return a tutorial as a notebook without output, the same on every call."""
    made = nbformat.v4.new_notebook(metadata={"kernelspec": KERNEL})
    for number, cell in enumerate(cells(name), 1):
        if cell.cell_type == "markdown":
            text = re.sub(r"\]\((\w+)\.py\)", r"](\1.ipynb)", cell.source)
            made.cells.append(nbformat.v4.new_markdown_cell(text, id=f"cell-{number}"))
        else:
            made.cells.append(nbformat.v4.new_code_cell(cell.source, id=f"cell-{number}"))
    return nbformat.writes(made) + "\n"


def run(name: str, folder: Path) -> tuple[list[Result], dict[str, Any]]:
    """Run a tutorial in a folder, cell by cell. Return the cells' results, and its variables."""
    namespace, results, seen = {"__name__": "__main__"}, [], set()
    with _printing_warnings_in(folder):
        for number, cell in enumerate(cells(name), 1):
            if cell.cell_type == "markdown":
                results.append(Result())
                continue
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(cell.source, f"<{name}, cell {number}>", "exec"), namespace)
            pictures = sorted(set(folder.glob("*/*.png")) - seen)
            seen.update(pictures)
            results.append(Result(printed.getvalue().strip("\n"), pictures))
            pyplot.close("all")
    return results, namespace


def page(name: str, results: Sequence[Result]) -> str:
    blocks = []
    for cell, (text, pictures) in zip(cells(name), results, strict=True):
        is_prose = cell.cell_type == "markdown"
        blocks.append(_prose(cell.source) if is_prose else f"```python\n{cell.source}\n```")
        blocks += [f"```text\n{text}\n```"] if text else []
        blocks += [f"![{path.stem.replace('_', ' ')}](images/{path.name})" for path in pictures]
    notice = f"<!-- Written by tutorials/render.py. Edit tutorials/{name}.py instead. -->"
    return "\n\n".join((*blocks, notice)) + "\n"


def main(names: list[str]) -> None:
    matplotlib.use("agg")
    for name in names:
        (HERE / f"{name}.ipynb").write_text(notebook(name), encoding="utf-8")
        with tempfile.TemporaryDirectory() as folder:
            results, _ = run(name, Path(folder))
            for picture in (picture for result in results for picture in result.pictures):
                with Image.open(picture) as image:
                    small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
                small.save(PAGES / "images" / picture.name, optimize=True)
        (PAGES / f"{name}.md").write_text(page(name, results), encoding="utf-8")
        print(PAGES / f"{name}.md")


def _prose(source: str) -> str:
    """Return a markdown cell with its links as they are from docs/tutorials."""
    text = re.sub(r"\]\((\w+)\.py\)", r"](\1.md)", source).replace("](../docs", "](..")
    return re.sub(
        r"\[Read it with its output and pictures\.\]\(\.\./tutorials/(\w+)\.md\)",
        r"This page is one run of [`tutorials/\1.py`](../../tutorials/\1.py), which is also "
        r"[a notebook](../../tutorials/\1.ipynb).",
        text,
    )


@contextlib.contextmanager
def _printing_warnings_in(folder: Path) -> Iterator[None]:
    """Work in a folder, and print warnings, so that a page shows what its reader will see."""
    before = Path.cwd()
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, kind, *_: print(f"{kind.__name__}: {message}")
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)
