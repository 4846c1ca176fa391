"""Locates a task or a book's row: its file, its fingerprint, and whether its views agree."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay.base.errors import Anomaly, Refused
from relay.bookkeeping import session_file
from relay.bookkeeping.books import rows
from relay.bookkeeping.inbox.model import Proposal
from relay.bookkeeping.inbox.store import Row
from relay.ledger.store import Ledger
from relay.tasks import queries, views
from relay.tasks.model import Task, fold, happened


class Place(NamedTuple):
    row: str
    title: str
    path: str
    """The task's file, or the last event of a row that has no file."""
    fingerprint: str

    def has(self, fingerprint: str) -> bool:
        return fingerprint.strip().lower() == self.fingerprint


def of(ledger: Ledger, row: str) -> Place | None:
    if (entry := rows.get(ledger, row)) and (last := ledger.get(entry["event"])):
        path = f"{ledger.location.folder}/events/{last.file}"
        return Place(row, entry["title"], path, entry["fingerprint"])
    task = queries.get(ledger, row)
    return task and Place(row, task.title, views.task_path(ledger, row), task.fingerprint)


def open_task_titled(ledger: Ledger, title: str) -> Task | None:
    found = queries.select(ledger, queries.STILL_OPEN._replace(title=title), most=1) if title else []
    return found[0] if found else None


def find_task(ledger: Ledger, key: str) -> Task:
    """By its id or, while it is open, by its title."""
    return queries.get(ledger, key) or open_task_titled(ledger, key) or queries.find(ledger, key)


def named(ledger: Ledger, proposal: Proposal) -> Place | None:
    """The row that a proposal's `key` names, if there is one."""
    if key := proposal.fields.get("key"):
        with suppress(Refused):
            if proposal.action.startswith("decision:"):
                return of(ledger, rows.find(ledger, "decision", key)["key"])
            return of(ledger, find_task(ledger, key).id)
    return None


def agrees(ledger: Ledger, row: str) -> bool:
    """Whether the events, the cache and, for a task, its file all say the same."""
    events = ledger.about(rows.subject(row))
    if task := queries.get(ledger, row):
        return task == fold(row, queries.own_events(row, events)) and views.agrees(ledger, task)
    entry = rows.get(ledger, row)
    return entry is not None and entry == rows.fold(events)


def confirmed(ledger: Ledger, event_id: str) -> Place:
    """Write the views of an event's row, which a crash may have left out, and return its place."""
    event = ledger.get(event_id)
    row = rows.key_of(event) if event else event_id
    agreed = agrees(ledger, row)
    if not agreed and queries.get(ledger, row):
        views.write(ledger, row)
        agreed = agrees(ledger, row)
    if not (event and agreed and (place := of(ledger, row))):
        raise Anomaly("capture.views-disagree", row=row)
    views.refresh(ledger, event.data.get("day") or happened(event)[:10])
    if event.kind == "knowledge.candidate" and event.session:
        _list_in_session_file(ledger, event.session, row, event.data)
    return place


def _list_in_session_file(ledger: Ledger, session: str, key: str, entry: Row) -> None:
    with Path(session_file.ensure(ledger.workspace.records.root, session)).open("r+b") as file:
        if key.encode() not in file.read():
            file.write(f"\n## {key} {entry['title']}\n\n{entry['text']}\n".encode())
