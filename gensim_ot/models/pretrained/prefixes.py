"""The prefixes that some encoders were trained with, and that only their model cards state."""

import re
from pathlib import Path

_PREFIXES = {
    r"^e5$|(^|[-_])e5[-_](small|base|large)(?!.*instruct)": "query: ",
    r"nomic-embed-text": "clustering: ",
}
_NAME_IN_CARD = re.compile(r"^model-index:\s*- name: (.+)", re.MULTILINE)


def prefix_of(name: str) -> str:
    """Return what a model on the hub or in a folder expects before a text that is to be grouped."""
    for own in _names(Path(name).expanduser()):
        for family, prefix in _PREFIXES.items():
            if re.search(family, own, re.IGNORECASE):
                return prefix
    return ""


def _names(path: Path) -> list[str]:
    """Return a model's names. A folder can be called anything, so its card is read too."""
    if not path.is_dir():
        return [path.name]
    path = path.resolve()
    names = [path.name]
    if path.parent.name == "snapshots":  # in the hub's cache, where a revision names the folder
        names.append(path.parent.parent.name)
    card = path / "README.md"
    if card.is_file():
        names += _NAME_IN_CARD.findall(card.read_text(encoding="utf-8", errors="replace"))
    return names
