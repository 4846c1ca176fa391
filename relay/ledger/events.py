"""One event: its fields, its hash and its file."""

import hashlib
import json
from typing import Any, NamedTuple

from relay import FORMAT


class Author(NamedTuple):
    actor: str
    """person, agent or automatic."""
    origin: str
    device: str
    session: str | None


class Event(NamedTuple):
    format: int
    id: str
    kind: str
    subjects: list[str]
    """What it is about: `baton`, a card, a task. Each subject is folded from its own events."""
    parents: list[str]
    clock: int
    time: str
    actor: str
    origin: str
    device: str
    session: str | None
    project: str
    data: dict[str, Any]
    hash: str

    @property
    def order(self) -> tuple[int, str]:
        """Every clone sorts by this. An event's clock is above all that its writer had seen."""
        return self.clock, self.id

    @property
    def file(self) -> str:
        return f"{self.time[:10]}/{file_name(self.id)}"

    def says_the_same(self, kind: str, subjects: list[str], data: dict[str, Any]) -> bool:
        return (self.kind, self.subjects, self.data) == (kind, subjects, data)


class BadEvent(ValueError):
    """`args[0]` is the reason: unreadable, edited or newer."""


_TYPES = (int, str, str, list, list, int, str, str, str, str, str | None, str, dict, str)
_canonical = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


def file_name(event_id: str) -> str:
    return hashlib.sha256(event_id.encode("utf-8", "replace")).hexdigest() + ".json"


def content_hash(fields: dict[str, Any]) -> str:
    """Of the values, not the bytes, so that a formatter or CRLF changes nothing."""
    return hashlib.sha256(_canonical(fields).encode("utf-8", "replace")).hexdigest()


def seal(**fields: Any) -> Event:
    """A new event, with its values as they will read back."""
    plain = json.loads(_canonical({"format": FORMAT, **fields}).encode("utf-8", "replace"))
    return Event(**plain, hash=content_hash(plain))


def encode(event: Event) -> bytes:
    return (json.dumps(event._asdict(), ensure_ascii=False, indent=2) + "\n").encode()


def decode(source: bytes | str) -> Event:
    """An event from text that `parse` has accepted."""
    fields = json.loads(source)
    return Event._make(map(fields.__getitem__, Event._fields))


def parse(source: bytes) -> Event:
    try:
        fields = json.loads(source)
        newer = fields["format"] > FORMAT
        event = None if newer else Event._make(map(fields.__getitem__, Event._fields))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BadEvent("unreadable") from None
    if event is None:
        raise BadEvent("newer")
    if fields.pop("hash") != content_hash(fields):
        raise BadEvent("edited")
    names_are_text = all(map(isinstance, event, _TYPES)) and all(
        type(name) is str for name in event.subjects + event.parents
    )
    if not names_are_text or not 0 <= event.clock < 2**62:
        raise BadEvent("unreadable")
    return event
