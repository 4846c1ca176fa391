"""Everything that can be done to a task, and the rules that may refuse it."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from relay.base.errors import Anomaly, Refused, Unavailable, WrongUsage
from relay.base.text import gist, one_line, storable, t
from relay.ledger.events import Author, Event
from relay.ledger.store import Ledger
from relay.tasks import evidence, queries, views
from relay.tasks.model import (
    AUTOMATIC,
    BLOCKED,
    DOING,
    DONE,
    DROPPED,
    MOVE,
    NEW,
    NOTE,
    PERSON,
    STARTED,
    STATES,
    TODO,
    USER_ACCEPTED,
    VERIFY,
    Evidence,
    Task,
)

MAY_BECOME = {
    TODO: (DOING, DONE, BLOCKED, DROPPED),
    DOING: (VERIFY, DONE, BLOCKED, DROPPED),
    VERIFY: (DOING, DONE, BLOCKED, DROPPED),
    BLOCKED: (DOING, DROPPED),
    DONE: (),
    DROPPED: (),
}
PERSONS_ACTIONS = ("accept", "set")

MAX_CHARACTERS = {"title": 4000, "owner": 200, "device": 200}
MAX_TEXT = 64_000
MOST_REFERENCES = 100


class Via(NamedTuple):
    """How a write comes about, for callers that act for someone else or may repeat themselves."""

    author: Author | None = None
    project: str | None = None
    event_id: str | None = None
    """Given again with the same request, nothing is written."""
    happened: datetime | None = None
    expect: str | None = None
    """The fingerprint that the writer saw."""
    reply: str | None = None
    """The id of the captured reply that causes the move."""


DIRECT = Via()


class GoesToReview(Refused):
    """An automatic move that a person's later decision beats."""


class Move(NamedTuple):
    task: Task
    action: str
    state: str | None
    author: Author
    via: Via
    time: datetime


# Rules


def is_no_card(move: Move) -> Refused | None:
    return Refused("task.is-card", id=move.task.id) if move.task.card else None


def is_the_persons(move: Move) -> Refused | None:
    allowed = move.action not in PERSONS_ACTIONS or move.author.actor == PERSON
    return None if allowed else Refused("task.person-only", action=move.action, id=move.task.id)


def is_not_overruled(move: Move) -> Refused | None:
    if move.author.actor != AUTOMATIC or not move.task.decided:
        return None
    late = move.time <= datetime.fromisoformat(move.task.decided)
    return GoesToReview("task.goes-to-review", id=move.task.id, time=move.task.decided) if late else None


def is_as_expected(move: Move) -> Refused | None:
    fresh = move.via.expect in (None, move.task.fingerprint)
    return None if fresh else Refused("task.stale", id=move.task.id, fingerprint=move.task.fingerprint)


def is_legal(move: Move) -> Refused | None:
    task, allowed = move.task, MAY_BECOME[move.task.state]
    if move.action in ("set", "rename") or (move.action == "accept" and task.state == DONE):
        return None
    if not allowed:
        return Refused("task.is-done" if task.state == DONE else "task.is-dropped", id=task.id)
    if move.state and move.state not in allowed:
        key = "task.already" if move.state == task.state else "task.illegal"
        return Refused(key, id=task.id, state=t(f"state.{task.state}"), to=t(f"state.{move.state}"))
    return None


def is_on_this_device(move: Move) -> Refused | None:
    task, here = move.task, move.author.device
    from_anywhere = move.action in ("handover", "rename", *PERSONS_ACTIONS)
    if from_anywhere or task.state not in STARTED or task.device == here:
        return None
    return Refused("task.other-device", id=task.id, device=one_line(task.device), here=here)


RULES = (is_no_card, is_the_persons, is_not_overruled, is_as_expected, is_legal, is_on_this_device)


def allowed(ledger: Ledger, name: str, action: str, state: str | None, via: Via = DIRECT) -> Move:
    """The move, if the rules let it happen now. Nothing is written."""
    time = (via.happened or ledger.now()).astimezone()
    move = Move(queries.find(ledger, name), action, state, via.author or ledger.author(), via, time)
    if refusal := next(filter(None, (rule(move) for rule in RULES)), None):
        raise refusal
    return move


# Actions. Each returns the task as it then stands.


def new(
    ledger: Ledger,
    title: str,
    *,
    goal: str = "",
    after: Sequence[str] = (),
    rework_of: str | None = None,
    continues: str | None = None,
    next_step: str = "",
    owner: str = "",
    started: bool = False,
    via: Via = DIRECT,
) -> Task:
    data: dict[str, Any] = {**_texts(title=title), "state": DOING if started else TODO}
    data |= _texts(required=False, goal=goal, next=next_step, owner=owner)
    with ledger.writing():
        for field, other in (("rework_of", rework_of), ("continues", continues)):
            if other is not None:
                data[field] = queries.find(ledger, other).id
                link = t(f"task.goal-{field}", ledger.workspace.config.language, id=data[field])
                data["goal"] = "\n".join(filter(None, (link, data.get("goal"))))
        if after:
            data["after"] = list(dict.fromkeys(queries.find(ledger, name).id for name in after))
        if known := _replayed(ledger, NEW, None, data, via):
            return views.write(ledger, known.subjects[0])
        via = via._replace(event_id=via.event_id or ledger.new_id())
        return _write(ledger, NEW, _free_id(ledger, via), data, [], via)


def start(ledger: Ledger, name: str, reason: str = "", *, via: Via = DIRECT) -> Task:
    """Start a task, or resume one from `verify` or `blocked`."""
    said = _texts(required=False, reason=reason)
    return _move(ledger, name, {"action": "start", "state": DOING, **said}, via)


def submit(ledger: Ledger, name: str, reason: str, *, via: Via = DIRECT) -> Task:
    return _move(ledger, name, {"action": "submit", "state": VERIFY, **_texts(reason=reason)}, via)


def block(ledger: Ledger, name: str, unfinished: str, resume_when: str, *, via: Via = DIRECT) -> Task:
    said = _texts(unfinished=unfinished, resume_when=resume_when)
    return _move(ledger, name, {"action": "block", "state": BLOCKED, **said}, via)


def done(
    ledger: Ledger,
    name: str,
    references: Sequence[str],
    *,
    reason: str = "",
    delivered: str = "",
    witnessed: Sequence[Evidence] = (),
    folder: Path | None = None,
    via: Via = DIRECT,
) -> Task:
    """Every reference must be valid. `witnessed` is from `evidence.of_run`; paths are tried from `folder`."""

    def proof(move: Move) -> list[Evidence]:
        if not 0 < len(references) + len(witnessed) <= MOST_REFERENCES:
            raise Refused("task.no-evidence", id=move.task.id, limit=MOST_REFERENCES)
        claim = evidence.Claim(ledger, move.author.actor, folder or ledger.workspace.code.root)
        found = [*(evidence.examine(claim, reference) for reference in references), *witnessed]
        return list({item["ref"]: item for item in found}.values())

    data = {"action": "done", "state": DONE, **_texts(required=False, reason=reason, delivered=delivered)}
    return _move(ledger, name, data, via, proof)


def accept(ledger: Ledger, name: str, *, via: Via = DIRECT) -> Task:
    """Accept a task. The acceptance is added to its evidence, even if it is done already."""
    with ledger.writing():
        task = allowed(ledger, name, "accept", DONE, via._replace(expect=None)).task
        if task.level == USER_ACCEPTED:
            return task
        return _move(ledger, name, {"action": "accept", "state": DONE}, via, _with_receipt)


def set_state(ledger: Ledger, name: str, state: str, reason: str, *, via: Via = DIRECT) -> Task:
    """To call a task done is to accept it."""
    if state not in (*STATES, DROPPED):
        raise WrongUsage("task.no-such-state", name=gist(state, 80))
    data = {"action": "set", "state": state, **_texts(reason=reason)}
    return _move(ledger, name, data, via, _with_receipt if state == DONE else None)


def drop(ledger: Ledger, name: str, reason: str, *, via: Via = DIRECT) -> Task:
    """Of the cards, only one that is waiting can be dropped, and not by automatic bookkeeping."""
    data = {"action": "drop", "state": DROPPED, **_texts(reason=reason)}
    with ledger.writing():
        task = queries.find(ledger, name)
        by_hand = (via.author or ledger.author()).actor != AUTOMATIC
        if task.card and task.state == TODO and by_hand and _drop_waiting(ledger, task.id, reason):
            return queries.find(ledger, task.id)
        return _move(ledger, name, data, via)


def _drop_waiting(ledger: Ledger, card: str, reason: str) -> bool:
    from relay.play import steer
    from relay.play.baton import Baton

    baton = Baton(ledger.workspace, ledger)
    if card == baton.position.card:  # recalled, and so for a verdict to drop
        return False
    views.refresh(ledger, steer.drop_waiting(baton, card, reason).value.time[:10])
    return True


def handover(ledger: Ledger, name: str, device: str, *, via: Via = DIRECT) -> Task:
    return _move(ledger, name, {"action": "handover", **_texts(device=one_line(device))}, via)


def rename(ledger: Ledger, name: str, title: str, *, via: Via = DIRECT) -> Task:
    """Allowed in any state, and from any device."""
    return _move(ledger, name, {"action": "rename", **_texts(title=title)}, via)


def explain(ledger: Ledger, name: str, reason: str, *, via: Via = DIRECT) -> Task:
    """Say why a task stands where it does, and leave it there."""
    return _move(ledger, name, {"action": "explain", **_texts(reason=reason)}, via)


def plan(ledger: Ledger, name: str, next_step: str, *, owner: str = "", via: Via = DIRECT) -> Task:
    """Set the next step, and whose it is."""
    said = _texts(next=next_step) | _texts(required=False, owner=owner)
    return _move(ledger, name, {"action": "next", **said}, via)


def note(ledger: Ledger, name: str, text: str, *, via: Via = DIRECT) -> Task:
    """Add a note. This is allowed in any state, from any device, and on a card."""
    data = _texts(text=text)
    with ledger.writing():
        task = queries.find(ledger, name)
        if not _replayed(ledger, NOTE, task.id, data, via):
            views.finish(ledger)
            _append(ledger, NOTE, task.id, data, [], via)
        return task


def _with_receipt(move: Move) -> list[Evidence]:
    return [*move.task.evidence, evidence.receipt(str(move.via.event_id))]


def _texts(*, required: bool = True, **given: str) -> dict[str, Any]:
    for name, text in given.items():
        if len(text) > (limit := MAX_CHARACTERS.get(name, MAX_TEXT)):
            raise Refused("task.too-long", what=t(f"field.{name}"), limit=limit)
        if required and not one_line(text):
            raise Refused("task.empty", what=t(f"field.{name}"))
    return {name: storable(text.strip()) for name, text in given.items() if text.strip()}


def _free_id(ledger: Ledger, via: Via) -> str:
    """A new task id. The same `event_id` and `happened` give the same one, unless it is taken."""
    time = (via.happened or ledger.now()).strftime("%Y%m%d-%H%M%S")
    seeds = (f"{via.event_id} {n}".encode() for n in itertools.count())
    names = (f"TASK-{time}-{hashlib.sha256(seed).hexdigest()[:4]}" for seed in seeds)
    return next(name for name in names if not queries.get(ledger, name))


def _move(
    ledger: Ledger,
    name: str,
    data: dict[str, Any],
    via: Via,
    proof: Callable[[Move], list[Evidence]] | None = None,
) -> Task:
    with ledger.writing():
        task_id = queries.find(ledger, name).id
        if _replayed(ledger, MOVE, task_id, data, via):
            return views.write(ledger, task_id)
        via = via._replace(event_id=via.event_id or ledger.new_id())
        move = allowed(ledger, task_id, data["action"], data.get("state"), via)
        if proof:
            data["evidence"] = proof(move)
        if via.reply:
            data["reply"] = via.reply
        if move.state == DONE == move.task.state:  # an acceptance keeps what was delivered
            data |= _texts(required=False, delivered=move.task.delivered, reply=move.task.reply)
        if move.state in STARTED and move.task.state not in STARTED and move.action != "set":
            data["device"] = move.author.device
        return _write(ledger, MOVE, task_id, data, move.task.tips, via)


def _replayed(ledger: Ledger, kind: str, task_id: str | None, data: dict[str, Any], via: Via) -> Event | None:
    """The event that this request wrote before. The rules are not checked again."""
    known = ledger.get(via.event_id) if via.event_id else None
    if known and (
        known.kind != kind or task_id not in (None, *known.subjects) or known.data | data != known.data
    ):
        raise Anomaly("events.id-conflict", id=known.id)
    return known


def _write(
    ledger: Ledger, kind: str, task_id: str, data: dict[str, Any], parents: list[str], via: Via
) -> Task:
    views.finish(ledger, then=task_id)
    _append(ledger, kind, task_id, data, parents, via)
    try:
        return views.write(ledger, task_id)
    except OSError as error:
        path = views.task_path(ledger, task_id)
        raise Unavailable("task.file-unwritten", id=task_id, path=path, reason=error.strerror) from error


def _append(
    ledger: Ledger, kind: str, task_id: str, data: dict[str, Any], parents: list[str], via: Via
) -> None:
    if via.happened:
        time = via.happened if via.happened.tzinfo else via.happened.astimezone()
        data = data | {"happened": time.isoformat(timespec="milliseconds")}
    ledger.append(
        kind, [task_id], data, parents=parents, event_id=via.event_id, author=via.author, project=via.project
    )
