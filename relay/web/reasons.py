"""A reason is stored in the workspace's language, and a page may be in the other."""

import re
import tomllib
from functools import cache
from pathlib import Path

from relay.base import text

_AREAS = ("classifier", "capture", "contract", "reconcile", "books", "task")
_FIELD = re.compile(r"\{(\w+)[^{}]*\}")


def translated(reason: str) -> str:
    """In the page's language, if it is one of relay's messages. What was filled into it stays as it is."""
    for key, pattern in _foreign_messages(text.language()):
        if found := pattern.fullmatch(reason):
            return _filled(text.entry(key)["message"], found.groupdict())
    return reason


def _filled(message: str, values: dict[str, str]) -> str:
    return _FIELD.sub(lambda field: values.get(field[1], ""), message).replace("{{", "{").replace("}}", "}")


@cache
def _foreign_messages(language: str) -> list[tuple[str, re.Pattern[str]]]:
    """The wordiest first, since a short one may fit the text of another."""
    found = []
    for other in set(text.LANGUAGES) - {language}:
        for area in _AREAS:
            path = Path(text.templates_dir(), other, "messages", f"{area}.toml")
            for name in tomllib.loads(path.read_text("utf-8")):
                found.append((f"{area}.{name}", text.entry(f"{area}.{name}", other)["message"]))
    found.sort(key=lambda pair: -len(_FIELD.sub("", pair[1])))
    return [(key, _pattern(message)) for key, message in found]


def _pattern(message: str) -> re.Pattern[str]:
    parts = _FIELD.split(message)
    for n, part in enumerate(parts):
        words = re.escape(part.replace("{{", "{").replace("}}", "}"))
        parts[n] = words if n % 2 == 0 else ".*?" if f"(?P<{part}>.*?)" in parts else f"(?P<{part}>.*?)"
    return re.compile("".join(parts))
