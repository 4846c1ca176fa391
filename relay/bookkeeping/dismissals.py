"""Dismissing many inbox items at once, and taking dismissals back. The caller acts for the person."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from relay.base.errors import Refused
from relay.bookkeeping import settings, settling
from relay.bookkeeping.context import JobContext
from relay.bookkeeping.inbox import items, receipts
from relay.bookkeeping.inbox.store import Inbox, Row
from relay.bookkeeping.modes import SHADOW_LEDGER
from relay.ledger.store import Ledger


def mark(inbox: Inbox, kinds: Sequence[str]) -> str:
    """Changes when an item of these kinds comes or goes."""
    sql = "SELECT count(*) || '-' || coalesce(sum(id), 0) FROM items WHERE state = 'open' AND kind IN ({})"
    return str(inbox.value(sql.format(", ".join("?" * len(kinds))), *kinds))


def dismiss_all(inbox: Inbox, ledger: Ledger, kinds: Sequence[str], expect: str | None = None) -> list[int]:
    """All or none. It is no judgement of each message, so the classifier learns nothing from it."""
    with _changing(inbox, ledger) as turn_of:
        if expect not in (None, mark(inbox, kinds)):
            raise Refused("inbox.list-changed")
        found = items.listing(inbox, kinds, limit=0).rows
        for item in found:
            settling.dismiss(turn_of(item), item)
    return [item["id"] for item in found]


def undo(inbox: Inbox, ledger: Ledger, ids: Sequence[int]) -> None:
    """Open these items again, as they were. All or none."""
    with _changing(inbox, ledger) as turn_of:
        for item in [_dismissed(inbox, item_id) for item_id in ids]:
            _reopen(turn_of(item), item)


@contextmanager
def _changing(inbox: Inbox, real: Ledger) -> Iterator[Callable[[Row], JobContext]]:
    """Takes the locks in the worker's order, and gives what finds an item's job."""
    chosen = settings.load(inbox.workspace)

    def turn_of(item: Row) -> JobContext:
        job = inbox.job(item["job"])
        return JobContext(job, inbox, shadow if job.shadow else real, real, chosen)

    with Ledger(inbox.workspace, SHADOW_LEDGER) as shadow, real.writing(), inbox.writing(durable=True):
        yield turn_of


def _dismissed(inbox: Inbox, item_id: int) -> Row:
    item = items.get(inbox, item_id)
    if not item or item["state"] != items.DISMISSED:
        raise Refused("inbox.not-dismissed", id=item_id)
    if not item["reason"]:  # expiry has blanked it, with its proposal
        raise Refused("inbox.text-gone", id=item_id)
    return item


def _reopen(turn: JobContext, item: Row) -> None:
    inbox, kind = turn.inbox, item["kind"]
    if kind == "dead_letter":
        inbox.change("UPDATE jobs SET state = 'dead' WHERE n = ?", turn.job.n)
    for operation in inbox.operations("WHERE n = ?", item["operation"]):
        place = inbox.value("SELECT place FROM receipts WHERE operation = ?", operation.n)
        status = receipts.NEEDS_MANUAL if kind in items.NEEDS_PERSON else receipts.NO_ACTION
        if kind == "failure" and operation.proposal.action != kind:  # a write that is still being tried
            operation, status = operation._replace(state=receipts.RECONCILE_REQUIRED), receipts.RECEIVED
        receipts.issue(inbox, operation, status, place)
    inbox.change("UPDATE items SET state = 'open', settled = NULL, note = '' WHERE id = ?", item["id"])
    turn.audit("reopened", item=item["id"])
    settling.tell_source(turn, item, None)
