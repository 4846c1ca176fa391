"""One captured message: its fields, reading it from the spool, and accepting one from outside."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from relay.base import FORMAT, stamps
from relay.base.errors import Refused
from relay.base.root import PRIVATE, private_dir
from relay.base.text import gist
from relay.bookkeeping import journal, spool
from relay.bookkeeping.classifier import off_record
from relay.project import Workspace
from relay.protocol import phrases

_CLOCK_SKEW = timedelta(minutes=5)


class Envelope(NamedTuple):
    id: str
    """The same for every delivery of one message."""
    kind: str
    time: str
    device: str
    project: str
    client: str
    session: str
    turn: str | None = None
    """Shared by a prompt, its replies and its lines in the file journal."""
    text: str = ""
    """The prompt, the last message of the reply, or why the write failed."""
    messages: Sequence[str] = ()
    """All that the agent itself said since the turn's previous envelope."""
    seen: Sequence[str] = ()
    """Lines shaped like a marker in what tools showed the agent. To repeat one is to quote it."""
    phrase: str | None = None
    """`executor`, `reviewer` or `look`, if the turn began with one of the three phrases."""
    path: str | None = None
    """The file that could not be written."""


def waiting(root: Path) -> Iterator[Envelope]:
    """The spool, in no order. A file that is no envelope is moved to `.relay/spool/unreadable/`."""
    for file in _files(root):
        with suppress(FileNotFoundError):
            if envelope := _read(file):
                yield envelope
            else:
                file.replace(Path(private_dir(root, spool.FOLDER, "unreadable"), file.name))


def count(root: Path) -> int:
    return len(_files(root))


def times(root: Path) -> list[float]:
    """When each waiting message came."""
    found = []
    for file in _files(root):
        with suppress(FileNotFoundError):  # the worker has just taken it
            found.append(file.stat().st_mtime)
    return found


def _files(root: Path) -> list[Path]:
    return list((root / PRIVATE / spool.FOLDER).glob("[!.]*.json"))


def remove(root: Path, envelope: Envelope) -> None:
    _file(root, envelope.id).unlink(missing_ok=True)


def _file(root: Path, message_id: str) -> Path:
    return root / PRIVATE / spool.FOLDER / f"{message_id}.json"


def _read(file: Path) -> Envelope | None:
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        fields = json.loads(file.read_bytes())
        if fields["format"] == FORMAT and fields["id"] == file.stem:
            envelope = Envelope(**{name: fields[name] for name in Envelope._fields if name in fields})
            return None if _wrong_field(envelope._asdict()) else envelope
    return None


def check(request: object) -> dict[str, Any]:
    """The fields of a message that came by another way than a hook, if they are valid."""
    if not isinstance(request, dict):
        raise Refused("hooks.message-field", field="{…}")
    given = {name: value for name, value in request.items() if value is not None}
    if field := _wrong_field({"kind": None, "session": None, **given}):
        raise Refused("hooks.message-field", field=gist(field, 40))
    if "time" in given and datetime.fromisoformat(_utc(given["time"])) > datetime.now(UTC) + _CLOCK_SKEW:
        raise Refused("hooks.future-time", time=given["time"])
    given["text"] = given.get("text") or "".join(given.get("messages", [])[-1:])
    if given["kind"] != spool.SESSION_END and not given["text"].strip():
        raise Refused("hooks.message-field", field="text")
    return given


def submit(workspace: Workspace, request: object) -> str:
    """Check, redact and spool such a message, and return its id."""
    given = check(request)
    kind, messages, written = given["kind"], given.get("messages", []), given.pop("files", [])
    text = off_record.kept(given["text"]) if kind == spool.PROMPT else given["text"]
    fields = {
        "client": "api",
        "project": workspace.config.project,
        "phrase": phrases.meaning(text) if kind == spool.PROMPT else None,
        **given,
        "text": spool.cleaned(text),
        "messages": [spool.cleaned(said) for said in messages or [text] if kind == spool.REPLY],
        "seen": [spool.cleaned(line) for line in given.get("seen", [])],
        "path": spool.cleaned(given["path"]) if "path" in given else None,
        "time": _utc(given["time"]) if "time" in given else stamps.now(),
    }
    # With nothing to tell two equal messages apart, they are two.
    mark = given.get("turn") or given.get("time") or os.urandom(8).hex()
    identity = [fields.pop("id")] if "id" in fields else [mark, given["text"]]
    message_id = stamps.digest(given["session"], kind, *identity)
    root = workspace.records.root
    if _file(root, message_id).exists():  # a second delivery adds no files either
        return message_id
    for path in written:
        kept = workspace.code.relative(workspace.code.root / os.path.expanduser(path))
        journal.add(root, given["session"], given.get("turn"), kept, journal.OK, fields["time"])
    spool.put(root, message_id, **fields)
    return message_id


def _utc(time: str) -> str:
    return datetime.fromisoformat(time).astimezone(UTC).isoformat(timespec="microseconds")


def _is_time(value: Any) -> bool:
    try:
        return bool(_utc(value))
    except (ValueError, TypeError, OverflowError, OSError):
        return False


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= 400 and value.isprintable()


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) <= 1000 and all(type(v) is str for v in value)


_VALID: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("id", "device", "project", "client", "session"), _is_name),
    "kind": lambda value: value in spool.KINDS,
    "time": _is_time,
    "turn": lambda value: value is None or _is_name(value),
    "text": lambda value: isinstance(value, str),
    "messages": _is_texts,
    "seen": _is_texts,
    "files": lambda value: _is_texts(value) and all(path and path.isprintable() for path in value),
    "phrase": lambda value: value in (None, "executor", "reviewer", "look"),
    "path": lambda value: value is None or isinstance(value, str),
}


def _wrong_field(fields: dict[str, Any]) -> str | None:
    wrong = (name for name, value in fields.items() if name not in _VALID or not _VALID[name](value))
    return next((name or '""' for name in wrong), None)
