"""The System page."""

from collections.abc import Mapping
from typing import Any

from relay.bookkeeping import control
from relay.bookkeeping.classifier import usage
from relay.bookkeeping.inbox import listings
from relay.bookkeeping.inbox.store import Inbox
from relay.play.baton import Baton
from relay.runner import journal
from relay.tasks import queries
from relay.web import paging

ROWS = 8


def page(baton: Baton, query: Mapping[str, str]) -> dict[str, Any]:
    ledger, limit = baton.ledger, paging.limit(query, ROWS)
    latest = "JOIN about a USING (n) WHERE subject = ? ORDER BY a.clock DESC LIMIT ?"
    with Inbox(baton.workspace) as inbox:
        lists = (listings.sessions, listings.jobs, listings.operations, listings.audit)
        return {
            "health": control.health(inbox),
            "expect": pause_mark(inbox),
            "device": baton.workspace.device,
            "devices": queries.counts(ledger, "device"),
            "model": usage.summary(inbox),
            "turns": [
                {"time": event.time, **event.data} for event in ledger.select(latest, journal.SUBJECT, limit)
            ],
            **{read.__name__: read(inbox, limit)._asdict() for read in lists},
        }


def pause_mark(inbox: Inbox) -> str:
    """Tells one pause from the next."""
    latest = inbox.value("SELECT max(n) FROM audit WHERE kind = 'paused'")
    return f"paused:{latest}" if inbox.paused() else "running"
