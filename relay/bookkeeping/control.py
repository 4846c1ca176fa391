"""Watching and steering the worker: health, pause and mode."""

import time
from datetime import datetime
from typing import Any

from relay.base.errors import Refused
from relay.base.text import one_line
from relay.bookkeeping import envelopes, settings
from relay.bookkeeping.audit import reconcile
from relay.bookkeeping.inbox import items
from relay.bookkeeping.inbox.receipts import FOR_STATE, PENDING, RECONCILE_REQUIRED
from relay.bookkeeping.inbox.store import Inbox
from relay.bookkeeping.modes import APPLY, SHADOW
from relay.bookkeeping.pipeline import intake

STALE_SECONDS = 600


def health(inbox: Inbox) -> dict[str, Any]:
    """The state of the spool, the jobs and the inbox. It writes nothing."""
    chosen = settings.load(inbox.workspace)
    jobs = dict.fromkeys(("waiting", "done", "dead", "dismissed"), 0) | _by_state(inbox, "jobs")
    operations = dict.fromkeys(FOR_STATE, 0) | _by_state(inbox, "operations")
    waiting = items.counts(inbox)
    unresolved = operations[PENDING] + operations[RECONCILE_REQUIRED] + waiting["conflict"]
    spooled = envelopes.times(inbox.workspace.records.root)
    oldest = inbox.value("SELECT min(time) FROM jobs WHERE state = 'waiting'")
    now = time.time()
    age = int(now - min([now, *spooled, datetime.fromisoformat(oldest).timestamp() if oldest else now]))
    reason = inbox.get("paused")
    troubles = {
        "unresolved_operations": unresolved,
        "dead_letters": jobs["dead"],
        "paused": reason is not None,
        "old_jobs": age > STALE_SECONDS,
    }
    return {
        "ok": not any(troubles.values()),
        "problems": [name for name, found in troubles.items() if found],
        "mode": inbox.mode()[0],
        "markers": chosen.markers,
        "classifier": chosen.classifier,
        "paused": reason is not None,
        "pause_reason": reason,
        "spooled": len(spooled),
        "jobs": jobs,
        "operations": operations,
        "unresolved": unresolved,
        "dead_letters": jobs["dead"],
        "oldest_job_seconds": age,
        "inbox": waiting,
    }


def _by_state(inbox: Inbox, table: str) -> dict[str, int]:
    rows = inbox.rows(f"SELECT state, count(*) AS count FROM {table} GROUP BY state")
    return {row["state"]: row["count"] for row in rows}


def pause(inbox: Inbox, reason: str = "") -> None:
    """Messages are still taken in. None is handled until `resume`."""
    with inbox.writing(durable=True):
        inbox.set("paused", one_line(reason))
        inbox.audit(None, "paused", reason)


def resume(inbox: Inbox) -> None:
    if inbox.paused():
        with inbox.writing(durable=True):
            inbox.set("paused", None)
            inbox.audit(None, "resumed")


def switch(inbox: Inbox, mode: str, *, force: bool = False) -> dict[str, Any]:
    """Every message captured so far keeps the old mode, handled or not. The last of them is the watermark."""
    record = reconcile.reconcile(inbox) if mode == APPLY else None
    if inbox.mode()[0] != mode:
        if record and record["differences"] and not force:
            refusal = Refused("capture.differences-open", count=len(record["differences"]))
            refusal.details["record"] = record
            raise refusal
        intake.take_in(inbox)
        with inbox.writing(durable=True):
            inbox.set("batch", inbox.get("batch") + (mode == SHADOW))
            inbox.set("mode", mode)
            inbox.set("watermark", inbox.value("SELECT coalesce(max(n), 0) FROM jobs"))
            inbox.audit(None, "mode", mode=mode, watermark=inbox.get("watermark"), forced=force)
    return standing(inbox) | {"record": record}


def standing(inbox: Inbox) -> dict[str, Any]:
    mode, batch = inbox.mode()
    return {"mode": mode, "batch": batch, "watermark": inbox.get("watermark") or 0}
