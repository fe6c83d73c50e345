"""Runs the user guide's examples, and writes what each one prints below it.

    python docs/examples.py [PAGE ...]

An example is a ``python`` or ``sh`` block, and its output is the ``text`` block right after it. A
page's examples run in their order, in one empty folder, and share their variables.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

GUIDE = Path(__file__).resolve().parent / "guide"
PAGES = sorted(path.stem for path in GUIDE.glob("*.md"))
EXAMPLE = re.compile(
    r"^(?P<block>```(?P<language>python|sh)\n(?P<code>.*?)^```\n)"
    r"(?:\n```text\n(?P<output>.*?)\n```\n)?",
    re.MULTILINE | re.DOTALL,
)


def read_page(name: str) -> str:
    """Return a page of the guide."""
    return (GUIDE / f"{name}.md").read_text(encoding="utf-8")


def with_fresh_output(page: str) -> str:
    """Run a page's examples, and return the page with what they printed."""
    variables: dict[str, Any] = {"__name__": "__main__"}

    def run(example: re.Match[str]) -> str:
        is_python = example["language"] == "python"
        printed = _python(example["code"], variables) if is_python else _shell(example["code"])
        output = "\n".join(line.rstrip() for line in printed.splitlines()).strip("\n")
        return example["block"] + (f"\n```text\n{output}\n```\n" if output else "")

    with _in_an_empty_folder():
        return EXAMPLE.sub(run, page)


def _python(code: str, variables: dict[str, Any]) -> str:
    """Return what some code prints, with the warnings that a user would see."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, kind, *_: print(f"{kind.__name__}: {message}")
        exec(code, variables)
    return printed.getvalue()


def _shell(code: str) -> str:
    """Return what some commands write, with this Python's scripts first on the path."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-ec", code],
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        raise RuntimeError(f"{code}ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


@contextlib.contextmanager
def _in_an_empty_folder() -> Iterator[None]:
    before = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


if __name__ == "__main__":
    for name in sys.argv[1:] or PAGES:
        fresh = with_fresh_output(read_page(name))
        (GUIDE / f"{name}.md").write_text(fresh, encoding="utf-8")
        print(name)
