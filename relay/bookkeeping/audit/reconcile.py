"""Three comparisons: expected against received, operations against receipts, the books against both."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from relay.base.text import t
from relay.bookkeeping import envelopes
from relay.bookkeeping.audit import blind
from relay.bookkeeping.inbox import items, receipts
from relay.bookkeeping.inbox.store import Inbox
from relay.bookkeeping.markers import source as markers
from relay.bookkeeping.modes import APPLY, SHADOW, SHADOW_LEDGER
from relay.bookkeeping.pipeline import operations, row_places
from relay.ledger.store import Ledger

# What the worker is done with, and whose text has not expired.
_SPAN = "state != 'waiting' AND NOT expired"


class Difference(NamedTuple):
    layer: str
    code: str
    op: str
    message: str
    job: int | None = None
    operation: int | None = None


def reconcile(inbox: Inbox) -> dict[str, Any]:
    """Compares without writing. The result covers only the `span` that it reports."""
    differences = _differences(inbox)
    span = inbox.rows(
        f"SELECT min(time) AS first, max(time) AS last, count(*) AS jobs FROM jobs WHERE {_SPAN}"
    )[0]
    checked = f"SELECT count(*) FROM operations WHERE job IN (SELECT n FROM jobs WHERE {_SPAN})"
    waiting = inbox.value("SELECT count(*) FROM jobs WHERE state = 'waiting'")
    return {
        "ok": not differences,
        "span": span | {"operations": inbox.value(checked)},
        "unchecked": {
            "waiting": waiting + envelopes.count(inbox.workspace.records.root),
            "expired": inbox.value("SELECT count(*) FROM jobs WHERE expired"),
        },
        "audits": blind.sealed(inbox),
        "differences": [found._asdict() for found in differences],
    }


def repair(inbox: Inbox) -> None:
    """Queue again whatever lacks an operation, a receipt or a row. The next drain does the rest."""
    differences = _differences(inbox)
    with inbox.writing(durable=True):
        inbox.change("DELETE FROM receipts WHERE operation NOT IN (SELECT n FROM operations)")
        for found in differences:
            if found.operation:
                inbox.change("UPDATE operations SET state = 'pending' WHERE n = ?", found.operation)
            elif found.code == "marker-lost" and found.job:
                job = inbox.job(found.job)
                operations.journal(inbox, job, markers.SOURCE.name, markers.proposals(job))


def _differences(inbox: Inbox) -> list[Difference]:
    with Ledger(inbox.workspace, SHADOW_LEDGER) as shadow, Ledger(inbox.workspace) as real, shadow.writing():
        # The lock is the workspace's: no operation is half done meanwhile.
        return [*_received(inbox), *_receipts(inbox), *_state(inbox, {SHADOW: shadow, APPLY: real})]


def _differ(
    layer: str, code: str, op: str, *, job: int | None = None, operation: int | None = None, **values: object
) -> Difference:
    return Difference(layer, code, op, t(f"reconcile.{code}", op=op, **values), job, operation)


def _received(inbox: Inbox) -> Iterator[Difference]:
    """Read the messages again for markers, and take what a blind audit expected."""
    known = "SELECT 1 FROM operations WHERE op = ? AND mode = ? AND batch = ? AND digest = ?"
    for row in inbox.rows(f"SELECT n FROM jobs WHERE {_SPAN} AND sources LIKE '%markers%' ORDER BY n"):
        job = inbox.job(row["n"])
        for proposal in markers.proposals(job):  # but for tags, which may have been others at the time
            if not inbox.value(known, proposal.op, job.mode, job.batch, operations.digest(proposal)):
                yield _differ("received", "marker-lost", proposal.op, job=job.n)
    for item in items.listing(inbox, ["difference", "dead_letter"], limit=0).rows:
        code = "audit" if item["kind"] == "difference" else "dead-letter"
        yield _differ("received", code, "", job=item["job"], item=item["id"], reason=item["reason"])


def _receipts(inbox: Inbox) -> Iterator[Difference]:
    sql = f"""
    SELECT n, o.op, state, status, reason,
        (o.op, o.target, o.mode, o.batch) = (r.op, r.target, r.mode, r.batch) AS own,
        EXISTS (SELECT 1 FROM items WHERE items.operation = n AND +items.state = 'open') AS queued
    FROM operations o LEFT JOIN receipts r ON r.operation = n WHERE job IN (SELECT n FROM jobs WHERE {_SPAN})
    """
    for row in inbox.rows(sql):
        if not row["own"]:
            code = "receipt-missing"
        elif row["status"] not in receipts.FOR_STATE[row["state"]]:
            code = "receipt-wrong"
        elif row["status"] == receipts.NEEDS_MANUAL and not row["queued"]:
            code = "item-missing"
        elif row["state"] == receipts.RECONCILE_REQUIRED:
            code = "unresolved"
        else:
            continue
        found = {name: row[name] for name in ("state", "status", "reason")}
        yield _differ("receipts", code, row["op"], operation=row["n"], **found)
    for row in inbox.rows("SELECT op FROM receipts WHERE operation NOT IN (SELECT n FROM operations)"):
        yield _differ("receipts", "operation-missing", row["op"])


def _state(inbox: Inbox, ledgers: dict[str, Ledger]) -> Iterator[Difference]:
    clause = f"WHERE state = 'applied' AND job IN (SELECT n FROM jobs WHERE {_SPAN}) ORDER BY n"
    for operation in inbox.operations(clause):
        ledger, row = ledgers[operation.mode], operation.row or ""
        event, place = ledger.get(operation.event_id), row_places.of(ledger, row)
        if not (event and place):
            code = "row-missing"
        elif not row_places.agrees(ledger, row):
            code = "view-differs"
        elif ledger.about(event.subjects[0])[-1] == event and place.fingerprint != operation.fingerprint:
            code = "row-differs"
        else:
            continue
        yield _differ("state", code, operation.op, operation=operation.n, row=row)
