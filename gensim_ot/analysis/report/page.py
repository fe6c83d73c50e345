"""The report's one HTML file, which holds its style, its scripts and its findings."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any

_STYLES = ("report", "texts", "media")
# In the order in which they run.
_SCRIPTS = (
    "text",
    "tables",
    "quotations",
    "charts",
    "topics",
    "changes",
    "scores",
    "groups",
    "codes_by",
    "codes",
    "results",
    "search",
    "method",
    "start",
)


def page_around_findings(title: str) -> tuple[bytes, bytes]:
    """Return the HTML that comes before the findings, and what comes after."""
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    parts = {
        "title": html.escape(title),
        "style": "\n".join(_asset(f"{name}.css") for name in _STYLES),
        "script": script,
        "hashes": _policy_hash(script),
    }

    def filled(template: str) -> bytes:
        return Template(template).substitute(parts).encode(errors="replace")

    before, after = _asset("page.html").split("$findings")
    return filled(before), filled(after)


def as_json(value: Any) -> bytes:
    """Return JSON that cannot end its script element, or open a comment in it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode(errors="replace")


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _policy_hash(script: str) -> str:
    """Name a script for the Content-Security-Policy, which lets no other run."""
    digest = hashlib.sha256(script.replace("\r\n", "\n").encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
