"""Bookkeeping's subscription to hooks: this module is their `Listener`, so it imports little.

Importing the ledger takes longer than a hook may, so the worker caches the lines for a session's start.
"""

from __future__ import annotations

import os
import time

from relay.base import VERSION, files, quick_json, stamps
from relay.base.root import LEDGER, PRIVATE, SETTINGS, private_dir
from relay.bookkeeping import journal, session_file, spool
from relay.bookkeeping.classifier import off_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from relay.clients.hooks.hook_call import HookCall
    from relay.project import Workspace

_CACHE = "standing-cache.json"
_ANY_SESSION = "NEW-SESS"


def session_began(call: HookCall) -> None:
    session_file.ensure(call.root, call.session)


def start_lines(call: HookCall) -> tuple[list[str], list[str]]:
    if not call.guest and not call.memory and (cached := cached_lines(call.root, call.session)):
        return cached
    from relay.bookkeeping import session_start

    return session_start.gather(call.workspace(), call.session, call.project if call.guest else None)


def prompted(call: HookCall) -> None:
    text = off_record.kept(call.event.text)
    spool.put_event(call, spool.PROMPT, text=spool.cleaned(text))
    if text == off_record.PLACEHOLDER:
        # If this turn is interrupted, the next one must not read its words from the transcript.
        call.remember(off_record=call.turn, cursor=None)


def wrote(call: HookCall) -> None:
    _journal(call, journal.OK)


def write_failed(call: HookCall) -> None:
    for path in _journal(call, journal.FAILED):
        spool.put_event(call, spool.WRITE_FAILED, path=path)


def turn_ended(call: HookCall) -> None:
    from relay.bookkeeping import replies

    if replies.spool_turn(call):
        _start_worker(call)


def session_ended(call: HookCall) -> None:
    spool.put_event(call, spool.SESSION_END)
    _start_worker(call)


def _start_worker(call: HookCall) -> None:
    from relay.base import detach

    detach.start("drain", "--detached", "-C", call.root)


def _journal(call: HookCall, result: str) -> list[str]:
    paths = [call.inside(path) or spool.cleaned(path.replace(os.sep, "/")) for path in call.event.targets()]
    for path in paths:
        journal.add(call.root, call.session, call.turn, path, result)
    return paths


# The cache of `start_lines`


def cached_lines(root: str, session: str) -> tuple[list[str], list[str]] | None:
    """The lines for a session that has said nothing yet, unless their sources have changed on disk."""
    kept = quick_json.peek(os.path.join(root, PRIVATE, "hooks", _CACHE))
    if kept.get("stamp") != _stamp(root):
        return None
    return kept["work"], [row.replace(_ANY_SESSION, session_file.short_id(session)) for row in kept["books"]]


def cache_lines(workspace: Workspace) -> None:
    from relay.bookkeeping import session_start

    root = str(workspace.records.root)
    if not cached_lines(root, _ANY_SESSION):
        stamp = _stamp(root)
        work, books = session_start.gather(workspace, _ANY_SESSION)
        content = quick_json.dumps({"stamp": stamp, "work": work, "books": books})
        files.write(os.path.join(private_dir(root, "hooks"), _CACHE), content, durable=False)


def _stamp(root: str) -> str:
    private = os.path.join(root, PRIVATE)
    paths = [os.path.join(root, SETTINGS), os.path.join(private, "inbox.sqlite")]
    for events in (os.path.join(root, LEDGER, "events"), os.path.join(private, "shadow", "events")):
        paths += sorted(day.path for day in os.scandir(events)) if os.path.isdir(events) else []
    return stamps.digest(VERSION, time.strftime("%Y-%m-%d"), *paths, *map(files.stamp, paths))
