"""Listing events."""

from datetime import datetime

from relay.base import ids
from relay.base.errors import Refused
from relay.base.text import gist, listing, one_line
from relay.ledger.events import Event
from relay.ledger.store import Ledger


def select(
    ledger: Ledger, *, subject: str | None = None, since: datetime | None = None, most: int = 0
) -> tuple[list[Event], int]:
    """The last `most` matching events in order, and how many earlier ones were left out."""
    conditions, values = ["1"], []
    if subject:
        conditions.append("n IN (SELECT n FROM about WHERE subject = ?)")
        values.append(find_subject(ledger, subject))
    if since:
        conditions.append("julianday(time) >= julianday(?)")
        values.append(since.astimezone().isoformat() if since.year > 1970 else "1970-01-01")
    where = f"WHERE {' AND '.join(conditions)}"
    found = ledger.select(f"{where} ORDER BY clock DESC, id DESC LIMIT ?", *values, most or -1)
    return found[::-1], ledger.query(f"SELECT count(*) FROM events {where}", *values)[0][0] - len(found)


def find_subject(ledger: Ledger, prefix: str) -> str:
    sql = "SELECT DISTINCT subject FROM about WHERE subject >= ?1 AND subject < ?1 || char(1114111) LIMIT 9"
    found = [subject for (subject,) in ledger.query(sql, one_line(prefix))]
    return ids.one_of(
        ids.ways(one_line(prefix), found),
        lambda: Refused("events.subject-unknown", name=prefix),
        lambda several: Refused("events.subject-ambiguous", name=prefix, found=listing(several)),
    )


def line(event: Event) -> str:
    """What it is about, and the first of its texts that says what happened."""
    keys = ("conclusion", "text", "title", "reason", "name")
    parts = [event.data, *(value for value in event.data.values() if isinstance(value, dict))]
    said = next((part[key] for key in keys for part in parts if part.get(key)), "")
    about = next((subject for subject in event.subjects if subject != "baton"), "")
    words = (event.time[:19], event.id, event.kind, event.data.get("action"), about, f"({event.actor})", said)
    return gist(" ".join(str(word) for word in words if word), 240)
