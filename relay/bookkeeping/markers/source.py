"""Markers as a source of proposals."""

from collections.abc import Iterator, Sequence

from relay.base import stamps
from relay.base.text import t
from relay.bookkeeping.context import Source, Step
from relay.bookkeeping.inbox.model import Job, Proposal, Ruling
from relay.bookkeeping.markers import parser


def proposals(job: Job, tags: Sequence[str] = ()) -> list[Proposal]:
    return [found for said in job.messages for found in _proposals(parser.parse(said, tags), job.session)]


def _proposals(found: parser.Parsed, session: str) -> Iterator[Proposal]:
    for marker in found.markers:
        yield Proposal(marker.name, marker.fields, marker.op, marker.text)
    for note in found.notes:
        op = f"corpus-{stamps.digest(session, note.tag, note.text)[:12]}"
        yield Proposal("corpus", {"title": note.text, "tag": note.tag}, op)
    for bad in found.quarantined:
        op = f"quarantined-{stamps.digest(session, bad.span)[:12]}"
        yield Proposal("quarantined", {"reason": explained(bad)}, op, bad.span)


def explained(bad: parser.Quarantined) -> str:
    return t(f"contract.quarantined-{bad.reason}", word=bad.detail)


def is_the_agents_own(step: Step) -> Ruling | None:
    """An agent that repeats a marker from a file or a command's output is quoting it."""
    job, shown = step.turn.job, "SELECT 1 FROM quotes WHERE session = ? AND op = ? AND time <= ?"
    if step.turn.inbox.value(shown, job.session, step.operation.op, job.time):
        return Ruling(t("capture.quoted"), "quarantined")
    return None


SOURCE = Source("markers", lambda turn: proposals(turn.job, turn.settings.tags), [is_the_agents_own])
