"""The command line that the benchmarks share, and their output."""

import argparse
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import corpora
import numpy as np
from matplotlib.figure import Figure

Value = TypeVar("Value")


def parser(description: str) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(
        description=description,
        epilog=corpora.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    arguments.add_argument("corpora", type=Path, help="the folder of corpora")
    arguments.add_argument("out", type=Path, help="the folder for tables and plots")
    return arguments


class Report:
    """A Markdown page of tables, with its plots beside it."""

    def __init__(self, folder: Path, name: str) -> None:
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        self.folder, self.page = folder, folder / f"{name}.md"
        self.page.write_text(f"# {name}\n", encoding="utf8")

    def remembered(self, key: Sequence[object], run: Callable[[], Value]) -> Value:
        """Run once per output folder, so that a benchmark can resume. A new folder starts anew."""
        path = self.folder / "runs" / ("-".join(map(str, key)) + ".pickle")
        if not path.exists():
            path.write_bytes(pickle.dumps(run()))
        return pickle.loads(path.read_bytes())

    def table(self, title: str, rows: Sequence[dict[str, Any]]) -> None:
        """Write rows, and print them."""
        keys = list(dict.fromkeys(key for row in rows for key in row))
        lines = [keys, ["---"] * len(keys), *([cell(row.get(k, "")) for k in keys] for row in rows)]
        text = f"\n## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
        print(text, flush=True)
        with self.page.open("a", encoding="utf8") as page:
            page.write(text)

    def plot(
        self,
        name: str,
        panels: Sequence[dict[str, Any]],
        across: int,
        size: tuple[float, float] = (3.4, 2.7),  # of a panel, in inches
    ) -> None:
        """Draw panels. Each has `lines`, from a label to points, and settings for its axes."""
        down = -(-len(panels) // across)
        figure = Figure(figsize=(size[0] * across + 2, size[1] * down), layout="constrained")
        labels, handles = list(dict.fromkeys(k for p in panels for k in p["lines"])), {}
        for ax, panel in zip(
            figure.subplots(down, across, squeeze=False).flat, panels, strict=True
        ):
            for label, points in panel["lines"].items():
                turn = labels.index(label)
                style = {"color": f"C{turn}", "marker": "os^Dv"[turn % 5], "ms": 4, "lw": 1.2}
                (handles[label],) = ax.plot(*zip(*points, strict=True), **style)
            ax.set(**{key: value for key, value in panel.items() if key != "lines"})
            ax.grid(alpha=0.25)
        figure.legend(handles.values(), handles, loc="outside right upper", frameon=False)
        figure.savefig(self.folder / f"{name}.png", dpi=80)


def cell(value: Any) -> str:
    if not isinstance(value, (float, np.floating)):
        return str(value)
    if np.isnan(value):
        return ""
    return f"{value:.3f}".replace("0.", ".", 1) if abs(value) < 1 else f"{value:.3g}"
