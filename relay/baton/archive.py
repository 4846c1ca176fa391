"""The 8 KB alarm: moving the user's large fields out of STATE.json, and reading them back.

Each move is one immutable file, named by its content, that points to the move before it. Rewriting
STATE.json is the commit point: a kill before it leaves a spare file, and nothing lost or doubled.
"""

import hashlib
from typing import Any

from relay import exact
from relay.baton import statefile
from relay.baton.layout import history_path, slug
from relay.errors import Anomaly, Refused
from relay.text import listing
from relay.workspace import Workspace

KEPT = 3


def size(value: object) -> int:
    return len(exact.dumps(value, indent=2).encode()) + 1


def shares(fields: dict[str, Any]) -> dict[str, int]:
    """The bytes that each field takes in the file, largest first."""
    sizes = {key: size({key: value}) - 3 for key, value in fields.items()}
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


def alarm(fields: dict[str, Any]) -> Refused | None:
    if (total := size(fields)) <= statefile.ALARM:
        return None
    largest = [f"{key} {share:,} B ({share / total:.0%})" for key, share in shares(fields).items()]
    return Refused("baton.state-too-large", size=total, limit=statefile.ALARM, shares=listing(largest, 4))


def shrink(workspace: Workspace, fields: dict[str, Any]) -> list[str]:
    """Move the largest lists until `fields` fits. Returns the names of those that were moved."""
    lists = {key: value for key, value in statefile.user_data(fields).items() if isinstance(value, list)}
    weights = {key: len(exact.dumps(value).encode()) for key, value in lists.items()}
    moved: list[str] = []
    for keep in range(KEPT, -1, -1):
        for key in sorted(lists, key=lambda key: -weights[key]):
            # The weights spare a 50 MB file the slow, exact measure.
            if sum(weights.values()) <= statefile.ALARM and size(fields) <= statefile.ALARM:
                return moved
            if len(fields[key]) > keep and weights[key] > (256 if keep == KEPT else 1024):
                _move(workspace, fields, key, keep)
                weights[key] = len(exact.dumps(fields[key]).encode())
                moved += [key] * (key not in moved)
    return moved


def move_named(workspace: Workspace, fields: dict[str, Any], key: str) -> list[str]:
    movable = [
        name for name, value in statefile.user_data(fields).items() if isinstance(value, list | dict | str)
    ]
    if key not in movable:
        raise Refused("baton.field-not-movable", field=key, fields=listing(movable) or "-")
    value = fields[key]
    keep = 0
    if isinstance(value, list):
        keep = next(n for n in range(KEPT, -1, -1) if not n or size(value[-n:]) <= statefile.ALARM // 2)
    if len(value) <= keep:
        return []
    _move(workspace, fields, key, keep)
    return [key]


def _move(workspace: Workspace, fields: dict[str, Any], key: str, keep: int) -> None:
    value = fields[key]
    if isinstance(value, list):
        moved, fields[key] = value[: len(value) - keep], value[len(value) - keep :]
    else:
        moved, fields[key] = value, type(value)()
    content = exact.dumps({"field": key, "previous": fields["archive"].get(key), "value": moved}) + "\n"
    name = f"relay-{slug(key)}-{hashlib.sha256(content.encode()).hexdigest()[:12]}.json"
    path = fields["archive"][key] = f"{workspace.config.dirs.archive}/{name}"
    workspace.write(path, content)


def in_full(workspace: Workspace, fields: dict[str, Any]) -> dict[str, Any]:
    """`fields` with each archived part before its live part."""
    history = history_path(workspace.config.dirs)
    try:
        lines = workspace.read(history).split("\n")
        full = {**fields, "history": [exact.loads(line) for line in lines if line]}
    except (FileNotFoundError, ValueError):
        raise Anomaly("anomaly.view-differs", path=history) from None
    for key, newest in statefile.pointers(fields).items():
        parts = _parts(workspace, newest) + ([fields[key]] if key in fields else [])
        kinds = {type(part) for part in parts}
        if kinds == {dict}:
            full[key] = {name: value for part in parts for name, value in part.items()}
        elif kinds == {str}:
            full[key] = "".join(parts)
        else:
            full[key] = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    return full


def _parts(workspace: Workspace, path: Any) -> list[Any]:
    parts: dict[str, Any] = {}
    while path is not None:
        try:
            if path in parts or not (workspace.root / path).resolve().is_relative_to(workspace.root):
                raise ValueError(path)
            part = exact.loads(workspace.read(path))
            parts[path], path = part["value"], part["previous"]
        except (OSError, ValueError, LookupError, TypeError):
            raise Anomaly("anomaly.archive-unreadable", path=path) from None
    return list(parts.values())[::-1]
