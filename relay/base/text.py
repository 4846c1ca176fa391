"""Everything relay says, in both languages.

A key is `area.name`: the entry `name` of `templates/<language>/messages/<area>.toml`. An entry is a
string, or a table with `message` and `hint`. An area is read when first used.
"""

from __future__ import annotations

import os
from contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

LANGUAGES = ("en", "zh")
_RECORD_PATHS = ("path", "card", "report", "verdict", "manual", "copy", "log", "logs")
"""The placeholders that hold a record's path."""

_language: ContextVar[str | None] = ContextVar("language", default=None)
_records: ContextVar[tuple[str, Sequence[str]]] = ContextVar("records", default=("", ()))
_areas: dict[tuple[str, str], dict[str, str | dict[str, str]]] = {}


def locale_language() -> str:
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(name):
            return "zh" if value.lower().startswith("zh") else "en"
    import locale  # Windows sets none of those variables

    return "zh" if (locale.getlocale()[0] or "").lower().startswith(("zh", "chinese")) else "en"


def language() -> str:
    return _language.get() or locale_language()


def speak(lang: str) -> None:
    """Choose the language of every later message in this thread or task."""
    _language.set(lang)


def speak_unless_chosen(lang: str) -> None:
    _language.set(_language.get() or lang)


class speaking:
    """Within the block, messages are in this language unless one was chosen. Importing contextlib is slow."""

    def __init__(self, lang: str) -> None:
        self._lang = lang

    def __enter__(self) -> None:
        self._before = _language.set(_language.get() or self._lang)

    def __exit__(self, *_: object) -> None:
        _language.reset(self._before)


def templates_dir() -> str:
    package = os.path.dirname(os.path.dirname(__file__))
    in_wheel = os.path.join(package, "templates")
    return in_wheel if os.path.isdir(in_wheel) else os.path.join(os.path.dirname(package), "templates")


def entry(key: str, lang: str | None = None) -> dict[str, str]:
    area, _, name = key.partition(".")
    lang = lang or language()
    if (lang, area) not in _areas:
        import tomllib

        with open(os.path.join(templates_dir(), lang, "messages", f"{area}.toml"), "rb") as file:
            _areas[lang, area] = tomllib.load(file)
    found = _areas[lang, area][name]
    return {"message": found} if isinstance(found, str) else found


def t(key: str, lang: str | None = None, /, **values: object) -> str:
    """The message for `key`. Text that is stored passes the workspace's language."""
    message = entry(key, lang)["message"]
    return message.format(**values) if lang and not key.startswith("awaiting.") else fill(message, values)


def locate_records(prefix: str, folders: Sequence[str]) -> None:
    """From here on, a message names a record by a path that starts with `prefix`."""
    _records.set((prefix, folders))


def fill(message: str, values: dict[str, object]) -> str:
    """Fill a message in. Each record that it names gets a path that can be used from the top of the code."""
    prefix, folders = _records.get()
    if not prefix:
        return message.format(**values)
    import re

    starts = ("ledger/", ".relay/", "relay.toml", "STATE.json", *(f"{name}/" for name in folders))
    paths = {name: str(value) for name, value in values.items() if name in _RECORD_PATHS}
    moved = {name: prefix + path for name, path in paths.items() if path.startswith(starts)}
    own = r"(?<![\w/.])(?=ledger/|\.relay/|relay\.toml|STATE\.json)"
    return re.sub(own, prefix, message, flags=re.ASCII).format(**values | moved)


def one_line(text: str) -> str:
    """Users' text on one line, with nothing left that a terminal would obey."""
    words = " ".join(text.split())
    if words.isprintable():
        return words
    return "".join(c for c in words if c >= " " and not ("\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff"))


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8, cut between characters."""
    data = text.encode("utf-8", "replace")
    return text if len(data) <= limit else data[: limit - 3].decode("utf-8", "ignore") + "…"


def gist(text: str, limit: int = 200) -> str:
    """The start of users' text, on one line."""
    return clip(one_line(text), limit)


def storable(text: str) -> str:
    """The text without lone surrogates, which neither UTF-8 nor SQLite can hold."""
    return text.encode("utf-8", "replace").decode()


def clock(seconds: float) -> str:
    """`4:05`, or `1:04:05`."""
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def listing(items: Sequence[str], most: int = 8) -> str:
    more = f", … (+{len(items) - most})" if len(items) > most else ""
    return ", ".join(map(one_line, items[:most])) + more
