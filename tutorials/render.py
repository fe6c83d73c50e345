"""Runs the tutorials, and writes them to docs/tutorials with their output and pictures.

python tutorials/render.py [NAME ...]
"""

import contextlib
import io
import os
import re
import sys
import tempfile
import types
from pathlib import Path

import jupytext
import matplotlib
from matplotlib import pyplot
from nbformat import NotebookNode
from PIL import Image

HERE = Path(__file__).resolve().parent
PAGES = HERE.parent / "docs" / "tutorials"
NAMES = sorted(path.stem for path in HERE.glob("*.py") if path.read_bytes().startswith(b"# %%"))


def cells(name: str) -> list[NotebookNode]:
    return jupytext.read(HERE / f"{name}.py").cells


def prose(cell: NotebookNode) -> str:
    """Return a markdown cell with its links as they are from docs/tutorials."""
    text = re.sub(r"\]\((\w+)\.py\)", r"](\1.md)", cell.source).replace("](../docs/", "](../")
    return re.sub(
        r"\[Read it with its output and pictures\.\]\(\.\./tutorials/(\w+)\.md\)",
        r"This page is one run of [`tutorials/\1.py`](../../tutorials/\1.py), which also opens as "
        "a notebook.",
        text,
    )


def render(name: str, pages: Path) -> None:
    """Run a tutorial cell by cell, with no `__file__`, in the current folder."""
    namespace, blocks, seen = {"__name__": "__main__"}, [], set()
    for number, cell in enumerate(cells(name), 1):
        if cell.cell_type == "markdown":
            blocks.append(prose(cell))
            continue
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(cell.source, f"<{name}, cell {number}>", "exec"), namespace)
        blocks.append(f"```python\n{cell.source}\n```")
        if text := printed.getvalue().strip("\n"):
            blocks.append(f"```text\n{text}\n```")
        for picture in sorted(set(Path().glob("*/*.png")) - seen):
            seen.add(picture)
            with Image.open(picture) as image:
                small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
            small.save(pages / "images" / picture.name, optimize=True)
            blocks.append(f"![{picture.stem.replace('_', ' ')}](images/{picture.name})")
        pyplot.close("all")
    notice = f"<!-- Written by tutorials/render.py. Edit tutorials/{name}.py instead. -->"
    (pages / f"{name}.md").write_text("\n\n".join((*blocks, notice)) + "\n", encoding="utf-8")


def main(names: list[str], pages: Path = PAGES) -> None:
    matplotlib.use("agg")
    (pages / "images").mkdir(parents=True, exist_ok=True)
    # A Jupyter kernel has arguments of its own, which a tutorial must not take for a file.
    sys.modules.setdefault("ipykernel", types.ModuleType("ipykernel"))
    sys.argv = ["ipykernel_launcher.py", "-f", "kernel.json"]
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                render(name, pages)
            finally:
                os.chdir(HERE)
        print(pages / f"{name}.md")


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)
