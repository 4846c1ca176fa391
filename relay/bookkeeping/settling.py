"""A person settles an inbox item: accept does what it proposes, dismiss lets it go."""

from contextlib import nullcontext, suppress
from typing import NamedTuple

from relay.base.errors import Refused, WrongUsage
from relay.base.text import one_line, t
from relay.bookkeeping import settings
from relay.bookkeeping.context import JobContext, Step
from relay.bookkeeping.inbox import items, receipts
from relay.bookkeeping.inbox.items import ACCEPT, DISMISS
from relay.bookkeeping.inbox.model import Proposal
from relay.bookkeeping.inbox.store import Inbox, Row
from relay.bookkeeping.modes import SHADOW, SHADOW_LEDGER
from relay.bookkeeping.pipeline import effects, operations, row_places, sources
from relay.ledger.store import Ledger
from relay.tasks import queries
from relay.tasks.model import BLOCKED, DOING, PERSON

_STATE_AFTER = {"task:sleep": BLOCKED, "task:wake": DOING}


class _Answer(NamedTuple):
    accepted: bool
    title: str | None
    expect: str | None
    note: str


def settle(
    inbox: Inbox,
    ledger: Ledger,
    item_id: int,
    choice: str,
    title: str | None = None,
    expect: str | None = None,
    note: str = "",
) -> Row:
    """`ledger` is the real one and says who is acting. An item from shadow mode is settled in the shadow."""
    author, shadow = ledger.author(), _open_item(inbox, item_id)["mode"] == SHADOW
    with Ledger(inbox.workspace, SHADOW_LEDGER) if shadow else nullcontext(ledger) as book, book.writing():
        item = _open_item(inbox, item_id)  # again, under the lock
        if choice not in item["choices"]:
            raise Refused("inbox.only-dismiss", id=item_id)
        agent_may = item["choices"] == [DISMISS] and item["kind"] != "difference"  # nothing is lost by it
        if author.actor != PERSON and not agent_may:
            raise Refused("inbox.person-only", id=item_id)
        job, acting = inbox.job(item["job"]), book.acting
        turn = JobContext(job, inbox, book, ledger, settings.load(inbox.workspace))
        book.acting = author._replace(origin=job.origin) if choice == ACCEPT else author
        try:
            _settle(turn, item, _Answer(choice == ACCEPT, title, expect, note))
            tell_source(turn, item, choice == ACCEPT)
        finally:
            book.acting = acting
    sql = "SELECT row, place, receipts.fingerprint FROM receipts JOIN operations ON n = operation WHERE n = ?"
    outcome = (inbox.rows(sql, item["operation"]) or [dict.fromkeys(("row", "place", "fingerprint"))])[0]
    return {"id": item_id, "kind": item["kind"], "mode": item["mode"], "choice": choice, **outcome}


def _open_item(inbox: Inbox, item_id: int) -> Row:
    item = items.get(inbox, item_id) if 0 < item_id < 2**63 else None
    if item is None or item["state"] != items.OPEN:
        raise Refused("inbox.settled-already" if item else "inbox.unknown", id=item_id)
    return item


def _settle(turn: JobContext, item: Row, answer: _Answer) -> None:
    inbox = turn.inbox
    operation = next(iter(inbox.operations("WHERE n = ?", item["operation"])), None)
    retry = answer.accepted and item["kind"] in ("failure", "dead_letter")
    step = operation and Step(turn, operation)
    written = bool(step and answer.accepted and not retry and _write(step, answer))
    with inbox.writing(durable=True):
        if item["kind"] == "dead_letter":
            state = "waiting" if retry else "dismissed"
            inbox.change("UPDATE jobs SET state = ?, attempts = 0 WHERE n = ?", state, turn.job.n)
        elif step and retry:
            inbox.change("UPDATE operations SET attempts = 0 WHERE n = ?", step.operation.n)
        elif step and written:
            operations.deliver(step, receipts.MANUAL_DONE)
        elif step:
            _let_go(step)
        items.close(inbox, "accepted" if answer.accepted else "dismissed", "id = ?", item["id"], answer.note)
        inbox.change("UPDATE jobs SET expired = 0 WHERE n = ?", turn.job.n)  # what the item kept goes too
        turn.audit("settled", answer.note, item=item["id"], accepted=answer.accepted)


def dismiss(turn: JobContext, item: Row) -> None:
    """For a caller that holds the ledger's lock. The item's source is not told."""
    _settle(turn, item, _Answer(False, None, None, ""))


def tell_source(turn: JobContext, item: Row, accepted: bool | None) -> None:
    for operation in turn.inbox.operations("WHERE n = ?", item["operation"]):
        if tell := sources.named(operation.source).settled:
            tell(turn, item["kind"], accepted)


def _write(step: Step, answer: _Answer) -> bool:
    """Whether the item's event is now in the ledger. A kill may have left it there already."""
    if step.ledger.get(step.operation.event_id):
        return True
    place = row_places.named(step.ledger, step.proposal)
    seen = answer.expect or step.proposal.fields.get("expect")
    if place and seen and not place.has(seen):
        refusal = Refused("inbox.stale", row=place.row, seen=one_line(seen), now=place.fingerprint)
        refusal.details["fingerprint"] = place.fingerprint
        raise refusal
    proposal = _as_the_person_means_it(step, answer)
    step = Step(step.turn, step.operation._replace(proposal=proposal, target=effects.target(proposal)))
    return not effects.existing(step) and effects.apply(step) is None


def _as_the_person_means_it(step: Step, answer: _Answer) -> Proposal:
    proposal, language = step.proposal, step.turn.workspace.config.language
    action, fields = proposal.action, proposal.fields
    state = fields.get("state") or _STATE_AFTER.get(action)
    with suppress(WrongUsage, KeyError):
        state = queries.state_named(fields["target"])
    if state and "key" in fields:
        why = answer.note or proposal.text or fields.get("target") or t("inbox.accepted-by-person", language)
        if row_places.find_task(step.ledger, fields["key"]).state == state:
            return Proposal("task:note", {"key": fields["key"], "note": why})
        return Proposal("task:set", {"key": fields["key"], "state": state, "reason": why})
    if action in ("review", "unrecorded"):
        from relay.bookkeeping.classifier.source import as_task  # its patterns are slow to compile

        return as_task(step.turn, answer.title or fields.get("title", ""))
    return proposal._replace(fields=fields | {"title": answer.title}) if answer.title else proposal


def _let_go(step: Step) -> None:
    """The receipt records where the row stands now: the person may have dealt with it by hand."""
    operation = step.operation._replace(state=receipts.SUPERSEDED)
    if place := row_places.of(step.ledger, operation.row or ""):
        operation = operation._replace(fingerprint=place.fingerprint)
    receipts.issue(step.turn.inbox, operation, receipts.MANUAL_DONE, place and place.path)
