"""A card as a task: the baton's events about it, put in a task's words."""

from collections.abc import Iterator
from typing import Any

from relay.ledger.events import Event
from relay.protocol.events import CardChange, Concludes, HandedOff
from relay.protocol.state import CardStep, card_steps
from relay.tasks.model import (
    DEVICE_REPORTED,
    DONE,
    DROPPED,
    INDEPENDENTLY_VERIFIED,
    MOVE,
    NEW,
    NOTE,
    TODO,
    Evidence,
)

_BY_THE_WAY = {TODO: "queue", DROPPED: "drop"}


def as_task(card: str, events: list[Event]) -> Iterator[Event]:
    steps, last = {step.event.id: step for step in card_steps(card, events)}, None
    for event in events:
        if event.kind == NOTE:
            yield event
        elif (step := steps.get(event.id)) and step.change:
            yield (last := _move(step, step.change, last))


def _move(step: CardStep, change: CardChange, last: Event | None) -> Event:
    event, said = step.event, step.payload
    data: dict[str, Any] = {"action": step.action or "issue", "title": change.title, "device": event.device}
    if not (last and last.data.get("state", DONE) == change.state == DONE):  # `resolve` lists a card again
        reason = said.history.conclusion if last and isinstance(said, Concludes) else ""
        if isinstance(said, HandedOff) and said.history.card != change.id:  # the conclusion is another card's
            data["action"], reason = _BY_THE_WAY.get(change.state, "issue"), ""
        data |= {"state": change.state, "reason": reason}
        data |= {"evidence": _evidence(step)} if change.state == DONE else {}
    return event._replace(kind=MOVE if last else NEW, parents=[last.id] if last else [], data=data)


def _evidence(step: CardStep) -> list[Evidence]:
    """What the reviewer signed, and the checks that relay ran on it."""
    accept, level = step.payload, DEVICE_REPORTED
    found: list[tuple[str, str | None, str]] = [("verdict", step.event.id, level)]
    if isinstance(accept, HandedOff):
        if not accept.self_review and any(run.exit == 0 and run.passed for run in accept.checks):
            level = INDEPENDENTLY_VERIFIED
        found = [("verdict", accept.position.verdict, level), ("commit", accept.commit, level)]
        found += [
            ("command", f"{run.command} | exit={run.exit}", level if run.passed else DEVICE_REPORTED)
            for run in accept.checks
        ]
    return [{"kind": kind, "ref": f"{kind}:{what}", "level": rank} for kind, what, rank in found if what]
