"""What each action writes: one event, under the operation's own id."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from relay.base.text import t
from relay.bookkeeping.books import rows, writing
from relay.bookkeeping.context import Step
from relay.bookkeeping.inbox.model import Proposal, Ruling
from relay.bookkeeping.pipeline import row_places
from relay.tasks import actions
from relay.tasks.actions import Via
from relay.tasks.model import AUTOMATIC, BLOCKED, DOING, DONE

Fields = dict[str, Any]
Effect = Callable[[Step, Fields], None]


def target(proposal: Proposal) -> str:
    """The book that it writes to."""
    return proposal.action.partition(":")[0] if proposal.action in EFFECTS else "inbox"


def apply(step: Step) -> Ruling | None:
    """Write the event, or say why there is nothing to write."""
    EFFECTS[step.proposal.action](step, step.proposal.fields)
    return None if step.ledger.get(step.operation.event_id) else Ruling(t("capture.already-so"))


def existing(step: Step) -> str | None:
    """The row that a proposal would add a second time."""
    action = step.proposal.action
    if action == "task:assign":
        task = row_places.open_task_titled(step.ledger, step.proposal.fields["title"])
        return task and task.id
    if action in _ADDS and (row := rows.get(step.ledger, _key(step))) and row["state"] != "revoked":
        return str(row["key"])
    return None


def _via(step: Step) -> Via:
    """A write has the time of its message, unless it is a person's decision about a row."""
    job, author = step.turn.job, step.ledger.author()
    via = Via(project=job.project, event_id=step.operation.event_id)
    if step.proposal.action == "task:create":  # however late a person records it
        via = via._replace(author=author._replace(session=job.session, device=job.device))
    return via._replace(happened=_said_at(step)) if via.author or author.actor == AUTOMATIC else via


def _said_at(step: Step) -> datetime:
    return datetime.fromisoformat(step.turn.job.time).astimezone()


# Tasks


def _task(step: Step) -> str:
    return row_places.find_task(step.ledger, step.proposal.fields["key"]).id


def _assign(step: Step, fields: Fields) -> None:
    """Create the task, or give the plan to the one that the classifier has made for this turn."""
    done = step.turn.operations()
    planned = {operation.row for operation in done if operation.proposal.action == "task:assign"}
    for operation in done:
        if operation.proposal.action == "task:create" and operation.row and operation.row not in planned:
            plan = f"{fields['title']}: {fields['next']}"
            actions.plan(step.ledger, operation.row, plan, owner=fields["owner"], via=_via(step))
            return
    details = {"goal": step.proposal.text, "next_step": fields["next"], "owner": fields["owner"]}
    actions.new(step.ledger, fields["title"], **details, via=_via(step))


def _create(step: Step, fields: Fields) -> None:
    details = {name: fields[name] for name in ("goal", "continues", "rework_of") if fields.get(name)}
    actions.new(step.ledger, fields["title"], **details, started=bool(fields.get("start")), via=_via(step))


def _move(step: Step, fields: Fields) -> None:
    """What a reply said of its task: done, blocked, or waiting for the person."""
    ledger, task, via = step.ledger, _task(step), _via(step)._replace(reply=fields.get("reply"))
    if fields["state"] == DONE:
        said = {name: fields.get(name, "") for name in ("reason", "delivered")}
        actions.done(ledger, task, fields["evidence"], **said, via=via)
    elif fields["state"] == BLOCKED:
        actions.block(ledger, task, fields["unfinished"], fields["resume_when"], via=via)
    else:
        actions.submit(ledger, task, fields["reason"], via=via)


def _explain(step: Step, fields: Fields) -> None:
    via = _via(step)._replace(reply=fields.get("reply"))
    actions.explain(step.ledger, _task(step), fields["reason"], via=via)


def _resume(step: Step, fields: Fields) -> None:
    doing = row_places.find_task(step.ledger, fields["key"]).state == DOING
    (actions.explain if doing else actions.start)(step.ledger, _task(step), fields["reason"], via=_via(step))


def _next(step: Step, fields: Fields) -> None:
    actions.plan(step.ledger, _task(step), fields["next"], owner=fields.get("owner", ""), via=_via(step))


def _calls(action: Callable[..., object], *names: str) -> Effect:
    """An action on the task that `key` names, with these fields as its arguments."""

    def effect(step: Step, fields: Fields) -> None:
        action(step.ledger, _task(step), *(fields[name] for name in names), via=_via(step))

    return effect


# The other books

_ADDS = ("decision:new", "fact", "knowledge", "corpus", "event", "daily")


def title(proposal: Proposal) -> str:
    return str(next(filter(None, map(proposal.fields.get, ("title", "topic", "name", "key"))), ""))


def _key(step: Step) -> str:
    proposal, book = step.proposal, step.operation.target
    if book in ("event", "daily"):  # the same words on another occasion are another entry
        return rows.key_for(book, step.operation.event_id)
    body = "" if book == "decision" else proposal.text + proposal.fields.get("tag", "")
    return rows.key_for(book, title(proposal), body)


def _add(step: Step, fields: Fields) -> None:
    book, key = step.operation.target, _key(step)
    if rows.get(step.ledger, key):  # a revoked decision comes up again
        writing.move(step.ledger, book, key, rows.BOOKS[book].states[0], via=_via(step))
        return
    data = {"title": title(step.proposal), "text": step.proposal.text, "day": f"{_said_at(step):%Y-%m-%d}"}
    data |= {name: fields[name] for name in ("result", "tag") if name in fields}
    writing.add(step.ledger, book, key, data, _via(step))


def _decide(step: Step, fields: Fields) -> None:
    """Mark a decision as decided if there is a result, else reopen it."""
    state = "decided" if "result" in fields else "open"
    said = fields.get("result") or fields.get("reason", "")
    writing.move(step.ledger, "decision", fields["key"], state, said, _via(step))


def _revoke(step: Step, fields: Fields) -> None:
    writing.move(step.ledger, "decision", fields["key"], "revoked", fields.get("reason", ""), _via(step))


EFFECTS: dict[str, Effect] = {
    **dict.fromkeys(_ADDS, _add),
    "decision:decided": _decide,
    "decision:revise": _decide,
    "decision:revoke": _revoke,
    "task:assign": _assign,
    "task:done": _calls(actions.done, "evidence"),
    "task:block": _calls(actions.block, "reason", "resume_when"),
    "task:unblock": _calls(actions.start),
    "task:drop": _calls(actions.drop, "reason"),
    "task:next": _next,
    # Only the classifier proposes these.
    "task:create": _create,
    "task:move": _move,
    "task:resume": _resume,
    "task:unread": _explain,
    "task:explain": _explain,
    # These happen only when a person accepts them.
    "task:handover": _calls(actions.handover, "target"),
    "task:note": _calls(actions.note, "note"),
    **dict.fromkeys(("task:sleep", "task:wake", "task:set"), _calls(actions.set_state, "state", "reason")),
}
