"""A task as a fold over its events. Nothing here touches the disk, the clock or git.

A move's data names the fields that it sets, so the fold needs no rule about what is legal, and old events
never change their meaning. Its first parent is the move that it follows. Two branches that both moved a
task leave two *lines*: one stands, and the moves of the other are kept as lost.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from relay.ledger.events import Event, fingerprint

NEW, MOVE, NOTE = "task.new", "task.move", "task.note"
PERSON, AGENT, AUTOMATIC = "person", "agent", "automatic"

TODO, DOING, VERIFY, BLOCKED, DONE = STATES = ("todo", "doing", "verify", "blocked", "done")
DROPPED = "dropped"
UNPROVEN = "unproven"
"""No state, but counted as one: done, with nothing to show but a reply."""
OPEN = (VERIFY, BLOCKED, DOING, TODO)
STARTED = (DOING, VERIFY, BLOCKED)
TALLIES = (*OPEN, DONE, UNPROVEN, DROPPED)

LEVELS = ("declared", "device_reported", "independently_verified", "user_accepted")
DECLARED, DEVICE_REPORTED, INDEPENDENTLY_VERIFIED, USER_ACCEPTED = LEVELS

ID = re.compile(r"TASK-[0-9]{8}-[0-9]{6}-[0-9a-z]{4}")

Evidence = dict[str, Any]
"""`kind`, `ref` and `level`, then whatever relay saw: `sha256`, `exit`, `artifact`."""

_OF_STATE: dict[str, Any] = {
    "reason": "",
    "unfinished": "",
    "resume_when": "",
    "evidence": [],
    "delivered": "",
    "reply": "",
}
"""What describes one state, and goes with it."""
_LASTING = ("title", "goal", "state", "device", "next", "owner", "after", "rework_of", "continues")
_SETTABLE = {*_OF_STATE, *_LASTING}
_TEXTS = _SETTABLE - {"evidence", "after"} | {"action", "text", "happened"}
_WEIGHTS = {PERSON: 2, AGENT: 1}


class Task(NamedTuple):
    id: str
    title: str
    state: str
    project: str
    origin: str
    device: str
    """Where it was made, and from its start on, where it is active."""
    session: str | None
    actor: str
    created: str
    updated: str
    """When it last moved."""
    tips: list[str]
    """The moves that no move follows. The first is the one that stands."""
    goal: str = ""
    next: str = ""
    owner: str = ""
    after: list[str] = []  # noqa: RUF012 (never changed in place)
    rework_of: str = ""
    continues: str = ""
    reason: str = ""
    unfinished: str = ""
    resume_when: str = ""
    evidence: list[Evidence] = []  # noqa: RUF012
    card: bool = False
    lost: list[str] = []  # noqa: RUF012
    """The moves of the lines that lost a merge."""
    decided: str = ""
    """When a person last moved it."""
    duplicate: bool = False
    """Two branches gave this id to different tasks, and nobody has moved it since."""
    delivered: str = ""
    """One sentence of the reply that finished it."""
    reply: str = ""
    """The id of the captured reply that last moved it."""

    @property
    def fingerprint(self) -> str:
        """Changes with every move, and with nothing else."""
        return fingerprint(self.tips[0])

    @property
    def unproven(self) -> bool:
        return self.tally == UNPROVEN

    @property
    def tally(self) -> str:
        return tally(self.state, self.evidence)

    @property
    def level(self) -> str | None:
        """That of its best evidence."""
        return max((item["level"] for item in self.evidence), key=LEVELS.index, default=None)

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name not in ("tips", "decided")}
        return fields | {"level": self.level, "unproven": self.unproven, "fingerprint": self.fingerprint}


class Step(NamedTuple):
    """One row of a task's timeline."""

    event: str
    time: str
    action: str
    state: str | None
    """None where it left the state alone."""
    text: str
    evidence: list[Evidence]
    actor: str
    origin: str
    device: str
    session: str | None
    lost: bool


def tally(state: str, evidence: list[Evidence]) -> str:
    """What a task in this state is counted as."""
    return UNPROVEN if state == DONE and all(item["kind"] == "reply" for item in evidence) else state


def happened(event: Event) -> str:
    """When it took place, which for automatic bookkeeping is before it was written."""
    time = event.data.get("happened")
    return time if isinstance(time, str) else event.time


def renames(move: Event) -> bool:
    """A new title is no decision about the work, and no work."""
    return move.data.get("action") == "rename"


def is_well_formed(data: dict[str, Any]) -> bool:
    for name, value in data.items():
        if name in _TEXTS:
            if type(value) is not str:
                return False
        elif name in _LISTS and not (type(value) is list and all(map(_LISTS[name], value))):
            return False
    return data.get("state", TODO) in (*STATES, DROPPED)


def _is_evidence(item: object) -> bool:
    return (
        type(item) is dict
        and item.get("level") in LEVELS
        and type(item.get("kind")) is type(item.get("ref")) is str
    )


_LISTS: dict[str, Callable[[object], bool]] = {
    "evidence": _is_evidence,
    "after": lambda name: type(name) is str,
}


def fold(subject: str, events: list[Event]) -> Task | None:
    """The task after `events`, which `queries.own_events` has chosen. None if they make no task."""
    moves = [event for event in events if event.kind != NOTE]
    if not moves:
        return None
    makings, tips = _lines(moves)
    line = makings[0] if len(makings) == 1 else max(makings, key=_rank)
    first, standing = line[0], {move.id for move in line}
    fields: dict[str, Any] = {"title": subject, "state": TODO, "device": first.device}
    for move in line:
        if "state" in move.data:
            fields |= _OF_STATE
        fields |= {name: move.data[name] for name in _SETTABLE.intersection(move.data)}
        if move.actor == PERSON and move.kind == MOVE and not renames(move):
            fields["decided"] = happened(move)
    return Task(
        id=subject,
        project=first.project,
        origin=first.origin,
        session=first.session,
        actor=first.actor,
        created=happened(first),
        updated=happened(next(move for move in reversed(line) if not renames(move) or move is first)),
        tips=[line[-1].id, *(tip for tip in tips if tip != line[-1].id)],
        card=not ID.fullmatch(subject),
        lost=[move.id for move in moves if move.id not in standing],
        duplicate=len(makings) > 1,
        **fields,
    )


def _lines(moves: list[Event]) -> tuple[list[list[Event]], list[str]]:
    """The line that wins every fork on its way, for each making of the task; and the tips of all lines."""
    if all(move.parents == [moves[n].id] for n, move in enumerate(moves[1:])):
        return [moves], [moves[-1].id]
    before: dict[str, str | None] = {}
    followed: set[str | None] = set()
    for move in moves:
        parent = move.parents[0] if move.parents else None
        if parent and parent not in before:  # its file is gone, so the move follows whichever came before it
            parent = next(reversed(before), None)
        followed |= {parent, *(before.keys() & move.parents)}
        before[move.id] = parent
    tips = [move.id for move in moves if move.id not in followed]
    onward: dict[str | None, list[list[Event]]] = {tip: [[]] for tip in tips}
    for move in reversed(moves):
        if choices := onward.pop(move.id, None):
            onward.setdefault(before[move.id], []).append([move, *max(choices, key=_rank)])
    return onward[None], tips


def _rank(line: list[Event]) -> tuple[object, ...]:
    """A person beats an agent, who beats automatic bookkeeping. Then done, any new state, the later move."""
    states = [move.data["state"] for move in line if "state" in move.data]
    weight = max((_WEIGHTS.get(move.actor, 0) for move in line if not renames(move)), default=0)
    return weight, states[-1:] == [DONE], bool(states), [move.order for move in line[-1:]]


def timeline(task: Task, events: list[Event]) -> list[Step]:
    return [
        Step(
            event.id,
            happened(event),
            event.data.get("action") or event.kind.removeprefix("task."),
            event.data.get("state"),
            _said(event),
            event.data.get("evidence", []),
            event.actor,
            event.origin,
            event.device,
            event.session,
            event.id in task.lost,
        )
        for event in events
    ]


def _said(event: Event) -> str:
    names = (
        ["title"]
        if event.kind == NEW or renames(event)
        else ["text", "delivered", "reason", "unfinished", "resume_when", "next", "owner"]
    )
    names += ["device"] if event.data.get("action") == "handover" else []
    return " / ".join(filter(None, map(event.data.get, names)))
