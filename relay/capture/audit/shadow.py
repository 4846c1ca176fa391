"""The rehearsal ledger beside the real one."""

from relay.capture.books import rows
from relay.capture.inbox.store import Inbox, Page
from relay.capture.pipeline import effects, places
from relay.capture.pipeline.turn import Step
from relay.ledger import events
from relay.ledger.store import Ledger


def borrow_row(step: Step) -> None:
    """Copy in the real row that a marker names, so that its move can be rehearsed."""
    real, names_a_row = step.turn.real, "expect" in step.proposal.fields
    if step.ledger.shadow and names_a_row and (place := places.named(real, step.proposal)):
        for event in real.about(rows.subject(place.row)):
            if not step.ledger.get(event.id):
                step.ledger.put(event.file, events.encode(event))


def against_real(inbox: Inbox, limit: int = 50) -> Page:
    """What shadow mode wrote, newest first, and whether the real ledger has such a row."""
    clause = "WHERE mode = 'shadow' AND state = 'applied'"
    found = []
    with Ledger(inbox.workspace, shadow=True) as shadow, Ledger(inbox.workspace) as real:
        for operation in inbox.operations(f"{clause} ORDER BY n DESC LIMIT ?", limit or -1):
            place = places.of(shadow, operation.row or "")
            title = place.title if place else effects.title(operation.proposal)
            in_real = places.of(real, operation.row or "") or places.open_task_titled(real, title)
            about = {"op": operation.op, "action": operation.proposal.action, "row": operation.row}
            found.append(about | {"title": title, "in_real": bool(in_real)})
    return Page(found, inbox.value(f"SELECT count(*) FROM operations {clause}"))
