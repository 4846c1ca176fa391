"""Text under `=== headings ===`, where users' words can't pass for a heading or drive a terminal."""

import re
import unicodedata
from collections.abc import Iterable

from relay.base.text import one_line

_OBEYED = (
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def render(sections: Iterable[tuple[str, str]]) -> str:
    """Each heading and its text. One with no text is left out."""
    shown = ((one_line(heading), _inert(text)) for heading, text in sections)
    return "\n\n".join(f"=== {heading} ===\n{text}" for heading, text in shown if text)


def _inert(text: str) -> str:
    rows = (row if row.isprintable() else re.sub(_OBEYED, "", row) for row in text.splitlines())
    return "\n".join(f"> {row}" if _looks_like_heading(row) else row for row in rows).strip()


def _looks_like_heading(row: str) -> bool:
    if not row.isascii():
        row = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", row)))
    return bool(re.match(r"[^\w>=═]*[=═]{2}[\W_]*[^\W_]", row))
