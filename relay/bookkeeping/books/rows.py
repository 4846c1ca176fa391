"""The rows of every book but the tasks', folded from events named `book.state`."""

import hashlib
import json
import sqlite3
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from relay.base import ids
from relay.base.errors import Refused
from relay.base.text import gist, one_line
from relay.base.text import listing as listed
from relay.bookkeeping.inbox.store import Page, Row
from relay.ledger.cache import Projection
from relay.ledger.events import Event, fingerprint
from relay.ledger.store import Ledger


class Book(NamedTuple):
    prefix: str
    states: tuple[str, ...]
    """A row starts in the first."""


BOOKS = {
    "decision": Book("DEC", ("open", "decided", "revoked")),
    "fact": Book("FACT", ("candidate", "verified", "rejected")),
    "knowledge": Book("KNOW", ("candidate", "kept", "rejected")),
    "event": Book("EVENT", ("recorded",)),
    "daily": Book("DAILY", ("recorded",)),
    "corpus": Book("NOTE", ("recorded",)),
}
_KINDS = {f"{name}.{state}" for name, book in BOOKS.items() for state in book.states}


def key_for(book: str, *words: str) -> str:
    """A hash of the row's words, so that two clones that add the same thing add one row."""
    plain = one_line(unicodedata.normalize("NFKC", " ".join(words))).casefold()
    return f"{BOOKS[book].prefix}-{hashlib.sha256(plain.encode()).hexdigest()[:10]}"


def subject(key: str) -> str:
    """The subject of a row's events. A task's id is its own subject."""
    books = (name for name, book in BOOKS.items() if key.startswith(f"{book.prefix}-"))
    return next((f"{name}:{key}" for name in books), key)


def key_of(event: Event) -> str:
    return event.subjects[0].rpartition(":")[2]


def fold(events: Sequence[Event]) -> Row | None:
    row: Row | None = None
    for event in events:
        if event.kind not in _KINDS or (row and not event.parents):  # another clone added it too
            continue
        book, _, state = event.kind.partition(".")
        said = {name: str(event.data.get(name, "")) for name in ("title", "text", "result", "day")}
        row = row or {
            "key": key_of(event),
            "book": book,
            **said,
            "time": event.time,
            "session": event.session,
        }
        row |= {"state": state, "result": said["result"], "event": event.id}
        row["fingerprint"] = fingerprint(event.id)
    return row


def _refold(db: sqlite3.Connection, about: str, events: list[Event]) -> None:
    key = about.rpartition(":")[2]
    db.execute("DELETE FROM book_rows WHERE key = ?", (key,))
    if row := fold(events):
        values = (key, row["book"], row["state"], events[-1].clock, json.dumps(row))
        db.execute("REPLACE INTO book_rows VALUES (?, ?, ?, ?, ?)", values)


_ROWS = Projection(
    "books",
    (
        "CREATE TABLE book_rows (key TEXT PRIMARY KEY COLLATE NOCASE, book, state, clock INT, body)",
        "CREATE INDEX book_rows_by_state ON book_rows (book, state, clock)",
    ),
    _refold,
    " OR ".join(f"subject GLOB '{name}:*'" for name in BOOKS),
)


def listing(ledger: Ledger, book: str, states: Sequence[str] = (), limit: int = 50) -> Page:
    """The rows that changed last come first."""
    states = states or BOOKS[book].states
    where = f"FROM book_rows WHERE book = ? AND state IN ({', '.join('?' * len(states))})"
    sql = f"SELECT body {where} ORDER BY clock DESC, key LIMIT ?"
    found = ledger.query(sql, book, *states, limit or -1, using=_ROWS)
    total = ledger.query(f"SELECT count(*) {where}", book, *states, using=_ROWS)[0][0]
    return Page([json.loads(body) for (body,) in found], total)


def _stored(ledger: Ledger, key: str) -> list[Row]:
    return ledger.query("SELECT body FROM book_rows WHERE key = ?", key, using=_ROWS, decode=json.loads)


def get(ledger: Ledger, key: str) -> Row | None:
    return next(iter(_stored(ledger, key)), None)


def find(ledger: Ledger, book: str, name: str) -> Row:
    """By its key, the start of its key, or a decision's topic."""
    if row := get(ledger, key_for(book, name)):
        return row
    prefix = BOOKS[book].prefix + "-"
    start = prefix + one_line(name).upper().removeprefix(prefix)
    sql = "SELECT key FROM book_rows WHERE key >= ?1 AND key < ?1 || 'g' LIMIT 9"
    keys = [key for (key,) in ledger.query(sql, start, using=_ROWS)] if start != prefix else []
    key = ids.one_of(
        [keys],
        lambda: Refused("books.unknown", name=gist(name), book=book),
        lambda several: Refused("books.ambiguous", name=gist(name), book=book, found=listed(several)),
    )
    return _stored(ledger, key)[0]
