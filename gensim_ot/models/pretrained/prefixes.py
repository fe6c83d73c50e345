"""The prefixes that some encoders were trained with, and that only their model cards state."""

import re
from pathlib import Path

_PREFIXES = {  # by a pattern for the names of a family of models
    r"^e5$|(^|[-_])e5[-_](small|base|large)(?!.*instruct)": "query: ",
    r"nomic-embed-text": "clustering: ",
}
_NAME_IN_CARD = re.compile(r"^model-index:\s*- name: (.+)", re.MULTILINE)


def prefix_of(name: str) -> str:
    """Return what a model on the hub or in a folder expects before a text that is to be grouped."""
    for model_name in _names(Path(name).expanduser()):
        for family, prefix in _PREFIXES.items():
            if re.search(family, model_name, re.IGNORECASE):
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
        text = card.read_text(encoding="utf-8", errors="replace")
        names += _NAME_IN_CARD.findall(text)
    return names
