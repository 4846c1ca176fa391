"""L1: one line from STATE.json, unverified. It runs hundreds of times a day, so it avoids even `json`."""

import os
from _json import make_scanner

from relay import FORMAT, text
from relay.errors import Anomaly, RelayError, Unavailable
from relay.root import STATE

BUDGET = 1024
FIELDS = ("turn", "card", "round", "awaiting")


class _Scanning:
    """The settings that json's C scanner asks for. Numbers stay text: they are only printed."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_int = parse_constant = str


def peek(root: str | os.PathLike[str]) -> dict[str, object]:
    """What STATE.json says."""
    try:
        with open(os.path.join(root, STATE), "rb") as file:
            source = file.read().removeprefix(b"\xef\xbb\xbf").decode().strip()
        state, end = make_scanner(_Scanning())(source, 0)  # type: ignore[arg-type]
    except (FileNotFoundError, ValueError, StopIteration, RecursionError, SystemError):
        raise _unreadable(root) from None  # SystemError: the scanner looks for its error class in `json`
    if end < len(source) or not isinstance(state, dict) or not isinstance(state.get("turn"), str):
        raise _unreadable(root)
    if str(state.get("format")).isdecimal() and float(state["format"]) > FORMAT:
        raise Unavailable("base.newer-format", path=STATE)
    return state


def _unreadable(root: str | os.PathLike[str]) -> RelayError:
    """The slow way, for the exact reason in the workspace's language."""
    from relay.baton import statefile
    from relay.workspace import Workspace

    workspace = Workspace.find(os.fspath(root))
    text.speak_unless_chosen(workspace.config.language)
    try:
        statefile.read(workspace)
    except RelayError as error:
        return error
    return Anomaly("anomaly.state-unreadable", reason="turn?", where=workspace.where(STATE))


def render(state: dict[str, object]) -> str:
    shown = FIELDS if state.get("card") else ("turn", "awaiting")
    line = " | ".join(f"{field}: {state.get(field, '')}" for field in shown)
    return text.clip(text.one_line(line), BUDGET - 1)
