"""STATE.json: relay's fields, which are a view, and the user's own keys, which are kept exactly."""

import re
from contextlib import suppress
from typing import Any

from relay.base import FORMAT, lossless_json
from relay.base.config import Config
from relay.base.errors import Anomaly, Unavailable
from relay.base.root import STATE
from relay.base.text import t
from relay.project import Workspace
from relay.protocol.layout import history_path
from relay.protocol.state import State

Fields = dict[str, Any]
"""The file's top level. The user's keys may hold any JSON."""

ALARM = 8192
MAX_BYTES = 256 * 2**20
HISTORY_BYTES = 3072
OWNED = (
    "format",
    "turn",
    "awaiting",
    "card",
    "round",
    "report",
    "verdict",
    "manual",
    "history",
    "archive",
    "event",
)

_CONFLICT = r"(?ms)^<{7}.*?\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?"


def read(workspace: Workspace) -> Fields:
    path = workspace.records.root / STATE
    try:
        if not path.is_file():
            raise ValueError(t("anomaly.missing"))
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"> {MAX_BYTES // 2**20} MB")
        return parse(path.read_bytes())
    except ValueError as error:
        raise Anomaly("anomaly.state-unreadable", reason=error, where=workspace.where(STATE)) from None


def parse(content: bytes) -> Fields:
    try:
        fields = lossless_json.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(t("anomaly.not-utf8")) from None
    except ValueError:
        if b"\n=======" in content:
            raise ValueError(t("anomaly.conflict-markers")) from None
        raise
    if not isinstance(fields, dict):
        raise ValueError(t("anomaly.not-an-object"))
    if isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
        raise Unavailable("base.newer-format", path=STATE)
    return fields


def salvage(workspace: Workspace) -> Fields:
    """The best that is left of a damaged file: both sides of a conflict, else its last good commit."""
    path = workspace.records.root / STATE
    if both := merged(workspace):
        return both[0]
    with suppress(ValueError, OSError):
        source = path.read_text(encoding="utf-8-sig")
        ours, theirs = (parse(re.sub(_CONFLICT, side, source).encode()) for side in (r"\1", r"\2"))
        return {**theirs, **ours, "archive": pointers(theirs) | pointers(ours)}
    for commit in ("HEAD", *workspace.records.repo.versions(STATE)):
        with suppress(ValueError):
            return parse(workspace.records.repo.show(commit, STATE) or b"")
    return {}


def merged(workspace: Workspace) -> tuple[Fields, list[str]] | None:
    """The file's three versions in a conflict, joined."""
    sides = (workspace.records.repo.show(f":{side}", STATE) for side in (1, 2, 3))
    return None if workspace.aside else joined(*sides)


def joined(base: bytes | None, ours: bytes | None, theirs: bytes | None) -> tuple[Fields, list[str]] | None:
    """relay's incoming fields with both sides' changes to the user's, and what clashes."""
    try:
        sides = [parse(base or b"{}"), parse(ours or b""), parse(theirs or b"")]
    except ValueError:
        return None
    clashes: list[str] = []
    old, one, other = ({**user_data(side), "archive": pointers(side)} for side in sides)
    users = _three_way(old, one, other, "", clashes)
    fields = {key: value for key, value in sides[2].items() if key in OWNED} | users
    if isinstance(archive := sides[2].get("archive"), dict) and "history" in archive:
        fields["archive"] = {"history": archive["history"], **users["archive"]}
    return fields, clashes


def _three_way(base: Any, ours: Any, theirs: Any, path: str, clashes: list[str]) -> Any:
    """Ours stands where both changed one value. `...` is a key that is not there."""
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    if isinstance(ours, dict) and isinstance(theirs, dict):
        sides = (base if isinstance(base, dict) else {}, ours, theirs)
        keys = ((key, *(side.get(key, ...) for side in sides)) for key in ours | theirs)
        values = {key: _three_way(old, one, other, f"{path}.{key}", clashes) for key, old, one, other in keys}
        return {key: value for key, value in values.items() if value is not ...}
    start = base if isinstance(base, list) else []
    if all(isinstance(side, list) and side[: len(start)] == start for side in (ours, theirs)):
        return ours + theirs[len(start) :]
    clashes.append(path)
    return ours


def user_data(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if key not in OWNED}


def pointers(fields: Fields) -> Fields:
    """Where the user's fields were moved to. These travel with the user's data, not with the ledger."""
    found = fields.get("archive")
    return {key: value for key, value in found.items() if key != "history"} if isinstance(found, dict) else {}


def compose(config: Config, state: State, previous: Fields) -> Fields:
    """The whole file: relay's fields from the ledger, and the rest from `previous`."""
    position, recent = state.position, state.history[-3:]
    while sum(len(line.encode()) for line in recent) > HISTORY_BYTES:
        recent = recent[1:]
    return {
        "format": FORMAT,
        "turn": config.role_name(position.turn),
        **{
            name: getattr(position, name)
            for name in ("awaiting", "card", "round", "report", "verdict", "manual")
        },
        "history": [lossless_json.loads(line) for line in recent],
        "archive": {"history": history_path(config.dirs), **pointers(previous)},
        "event": state.event,
        **user_data(previous),
    }


def render(fields: Fields) -> str:
    return lossless_json.dumps(fields, indent=2) + "\n"


def render_history(state: State) -> str:
    return "\n".join([*state.history, ""])
