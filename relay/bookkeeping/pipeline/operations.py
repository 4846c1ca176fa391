"""Journals and applies proposals. Every step can be repeated, so a crash at any point loses nothing."""

import json
from collections.abc import Sequence

from relay.base import stamps
from relay.base.errors import Refused, RelayError, from_os_error
from relay.base.redact import redact
from relay.base.text import clip, one_line, storable
from relay.bookkeeping import spool
from relay.bookkeeping.books import rows
from relay.bookkeeping.context import Step
from relay.bookkeeping.inbox import items, receipts
from relay.bookkeeping.inbox.model import Job, Operation, Proposal, Ruling
from relay.bookkeeping.inbox.store import Inbox, InboxFailed
from relay.bookkeeping.markers.contract import FORMS
from relay.bookkeeping.pipeline import effects, row_places, rules, sources
from relay.bookkeeping.pipeline.failed_writes import PERSISTS
from relay.ledger import events


def digest(proposal: Proposal) -> str:
    """A digest of the proposal's content, without the marker's text for people."""
    form = FORMS.get(proposal.action)
    body = proposal.text if form and form.keeps_text else ""
    content = {} if proposal.action in items.KINDS else proposal.fields
    return stamps.digest(proposal.action, json.dumps(content, sort_keys=True), body)[:12]


def journal(inbox: Inbox, job: Job, source: str, proposals: Sequence[Proposal]) -> list[Operation]:
    """Write each proposal down with its first receipt. Returns those that were not there before."""
    new, before = [], inbox.value("SELECT count(*) FROM operations WHERE job = ?", job.n)
    for place, proposal in enumerate(proposals, before + 1):
        op = proposal.op or f"{source}-{job.id[:12]}-{place:02}"
        n = inbox.insert(
            "operations",
            op=op,
            digest=digest(proposal),
            target=effects.target(proposal),
            mode=job.mode,
            batch=job.batch,
            job=job.n,
            session=job.session,
            source=source,
            proposal=storable(json.dumps(proposal._asdict(), ensure_ascii=False)),
        )
        if n is None:
            inbox.audit(job, "repeated", op=op)
        else:
            new += inbox.operations("WHERE n = ?", n)
            receipts.issue(inbox, new[-1], receipts.RECEIVED)
    return new


def carry_out(step: Step) -> bool:
    """Take an operation as far as it goes. False if its target failed, and it has to be tried again."""
    inbox, operation = step.turn.inbox, step.operation
    try:
        with step.ledger.writing():
            if inbox.value("SELECT state FROM operations WHERE n = ?", operation.n) == operation.state:
                _write(step)  # else a person has just settled it
    except InboxFailed:
        raise
    except Exception as error:  # one bad target never stops the others
        _note_failure(step, described(error))
        return False
    return True


def _write(step: Step) -> None:
    if not step.ledger.get(step.operation.event_id) and (ruling := _attempt(step)):
        _set_aside(step, ruling)
    else:
        deliver(step, receipts.DELIVERED)


def _attempt(step: Step) -> Ruling | None:
    try:
        _borrow_row(step)
        if objection := rules.objection(step):
            return objection
        receipts.issue(step.turn.inbox, step.operation, receipts.VERIFIED)
        return effects.apply(step)
    except Refused as refusal:
        return Ruling(described(refusal), "manual" if step.operation.source == "markers" else "review")


def _borrow_row(step: Step) -> None:
    """Copy in the real row that a marker names, so that its move can be rehearsed."""
    real, rehearsed = step.turn.real, step.turn.job.shadow and "expect" in step.proposal.fields
    if rehearsed and (place := row_places.named(real, step.proposal)):
        for event in real.about(rows.subject(place.row)):
            if not step.ledger.get(event.id):
                step.ledger.put(event.file, events.encode(event))


def deliver(step: Step, status: str) -> None:
    """Finish an operation whose event is written. It is applied once the views agree with the events."""
    inbox, place = step.turn.inbox, row_places.confirmed(step.ledger, step.operation.event_id)
    applied = step.operation._replace(
        state=receipts.APPLIED, row=place.row, fingerprint=place.fingerprint, reason=""
    )
    with inbox.writing():
        receipts.issue(inbox, applied, status, place.path)
        items.close(inbox, "lapsed", "operation = ? AND kind = 'failure'", applied.n)
        if step.turn.job.kind == spool.PROMPT:
            _reconsider_replies(inbox, step.turn.job)


def _reconsider_replies(inbox: Inbox, prompt: Job) -> None:
    """Requeue a reply that was handled before its prompt had a task, since it may finish that task."""
    inbox.change(
        "UPDATE jobs SET state = 'waiting', stage = ?"
        " WHERE turn = ? AND session = ? AND kind = 'reply' AND +state = 'done' AND NOT expired",
        *(sources.LAST_STAGE, prompt.turn, prompt.session),
    )


def _set_aside(step: Step, ruling: Ruling) -> None:
    inbox = step.turn.inbox
    place = (
        row_places.of(step.ledger, ruling.row) if ruling.row else row_places.named(step.ledger, step.proposal)
    )
    operation = step.operation._replace(
        state=receipts.SUPERSEDED,
        row=place and place.row,
        fingerprint=place and place.fingerprint,
        reason=storable(ruling.reason),
    )
    status = receipts.NEEDS_MANUAL if ruling.item in items.NEEDS_PERSON else receipts.NO_ACTION
    with inbox.writing():
        receipts.issue(inbox, operation, status, place and place.path)
        items.close(inbox, "lapsed", "operation = ?", operation.n)
        if ruling.item:
            items.add(inbox, ruling.item, operation.job, ruling.reason, operation)


def _note_failure(step: Step, reason: str) -> None:
    inbox, attempts = step.turn.inbox, step.operation.attempts + 1
    operation = step.operation._replace(state=receipts.RECONCILE_REQUIRED, attempts=attempts, reason=reason)
    reached = inbox.value("SELECT status FROM receipts WHERE operation = ?", operation.n)
    with inbox.writing():
        receipts.issue(inbox, operation, reached or receipts.RECEIVED)
        if attempts == PERSISTS:
            items.add(inbox, "failure", operation.job, reason, operation)


def described(error: Exception) -> str:
    known = from_os_error(error) if isinstance(error, OSError) else error
    said = known.message if isinstance(known, RelayError) else f"{type(error).__name__}: {error}"
    return clip(redact(one_line(said)), 500)
