"""Finding, listing and counting tasks, from tables in the cache."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from relay.base import ids
from relay.base.errors import Anomaly, Refused, WrongUsage
from relay.base.text import gist, listing, one_line, storable, t
from relay.ledger.cache import Projection
from relay.ledger.events import Event
from relay.ledger.store import Ledger
from relay.tasks import model, words
from relay.tasks.model import DONE, MOVE, NEW, NOTE, OPEN, TALLIES, TODO, UNPROVEN, Step, Task
from relay.tasks.words import searchable

GROUPS = ("state", "device", "origin", "project")
_TOTALLED = ", ".join(GROUPS)
_COLUMNS = "id TEXT UNIQUE, state, clock, day, created, device, origin, project, session, actor, title, after"
_IS_OPEN = f"state IN {OPEN}"
_SEARCHED = ("title", "goal", "text", "reason", "unfinished", "resume_when", "next", "delivered")


class Filter(NamedTuple):
    """Every part that is given must hold."""

    states: tuple[str, ...] = ()
    """`done` takes in `unproven`, which can also be asked for alone."""
    origin: str | None = None
    device: str | None = None
    project: str | None = None
    session: str | None = None
    """The session that made it."""
    title: str | None = None
    since: str | None = None
    """YYYY-MM-DD. With `until`, the days, both included, within which it last moved."""
    until: str | None = None
    text: str | None = None
    """Words that its id, title, goal, reasons or notes must all hold."""
    ready: bool = False
    """Not started, and everything that it comes after is done."""
    proven: bool = False
    """Leave out what is `unproven`."""
    cards: bool = True
    worked: str | None = None
    """It is in the daily report of this day or a later one. Accepting what was done before is in none."""


ALL, STILL_OPEN = Filter(), Filter(OPEN)


def own_events(subject: str, events: list[Event]) -> list[Event]:
    """What the fold reads: well-formed task events, and the baton's about a card, put in the same words."""
    if model.ID.fullmatch(subject):
        return [one for one in events if one.kind in (NEW, MOVE, NOTE) and model.is_well_formed(one.data)]
    from relay.tasks import cards  # the baton's types are slow to import, and a listing needs none

    return [
        one for one in cards.as_task(subject, events) if one.kind != NOTE or model.is_well_formed(one.data)
    ]


def _refold(db: sqlite3.Connection, subject: str, events: list[Event]) -> None:
    if db.execute("DELETE FROM tasks WHERE id = ?", (subject,)).rowcount:
        db.execute("DELETE FROM task_days WHERE id = ?", (subject,))
    moves = own_events(subject, events)
    if not (task := model.fold(subject, moves)):
        return
    row = (*_filtered_by(task, moves), _record_days(db, task, moves), task.duplicate, json.dumps(task))
    db.execute(f"INSERT INTO tasks VALUES (?{', ?' * 14})", row)


def _filtered_by(task: Task, moves: list[Event]) -> tuple[object, ...]:
    """The values of `_COLUMNS`."""
    order = (task.tally, moves[-1].clock, task.updated[:10], task.created[:10])
    source = (task.device, task.origin, task.project, task.session, task.actor, task.title)
    return task.id, *order, *source, json.dumps(task.after) if task.after else None


def _record_days(db: sqlite3.Connection, task: Task, moves: list[Event]) -> str:
    """Returns the last of them."""
    line = [move for move in moves if move.id not in task.lost]
    before = None
    ends, day = {}, ""
    for count, move in enumerate(line, 1):
        day = day if day and model.renames(move) else model.happened(move)[:10]
        ends[day] = count
    for end in sorted(ends.values()):
        then = task if end == len(line) else model.fold(task.id, line[:end])
        if then and not before == then.state == DONE:  # accepted later, it is not done a second time
            day, earlier = then.updated[:10], None if then is task else json.dumps(then)
            row = (day, then.tally, line[end - 1].clock, task.id, day == task.created[:10], earlier)
            db.execute("INSERT INTO task_days VALUES (?, ?, ?, ?, ?, ?)", row)
            before = then.state
    return day


TASKS = Projection(
    "tasks",
    (
        f"CREATE TABLE tasks ({_COLUMNS}, worked, duplicate, body)",
        f"CREATE INDEX tasks_by_worked ON tasks (worked, {_TOTALLED})",
        "CREATE INDEX tasks_by_state ON tasks (state, clock, id, day)",
        "CREATE INDEX tasks_by_day ON tasks (day, state)",
        *(f"CREATE INDEX tasks_by_{name} ON tasks ({name}, state, day)" for name in GROUPS[1:]),
        "CREATE INDEX tasks_by_session ON tasks (session)",
        f"CREATE INDEX open_tasks_by_title ON tasks (title) WHERE {_IS_OPEN}",
        "CREATE INDEX tasks_duplicated ON tasks (id) WHERE duplicate",
        # Counting all tasks reads these few rows.
        f"CREATE TABLE task_totals ({_TOTALLED}, number, PRIMARY KEY ({_TOTALLED})) WITHOUT ROWID",
        *(
            f"CREATE TRIGGER tasks_{change} AFTER {change} ON tasks BEGIN INSERT INTO task_totals"
            f" VALUES ({row}.state, {row}.device, {row}.origin, {row}.project, {by})"
            f" ON CONFLICT ({_TOTALLED}) DO UPDATE SET number = number + {by}; END"
            for change, row, by in (("insert", "new", 1), ("delete", "old", -1))
        ),
        # How a task ended each day on which it moved. `earlier` is the task then, if it has moved since.
        "CREATE TABLE task_days (day, state, clock, id, made, earlier,"
        " PRIMARY KEY (day, state, clock, id)) WITHOUT ROWID",
        "CREATE INDEX task_days_by_id ON task_days (id)",
    ),
    _refold,
    # A book's rows are `book:key`. A card's name may have a colon too, after its number.
    "subject NOT IN ('baton', 'ledger') AND (instr(subject, ':') = 0 OR subject GLOB '*[0-9]*:*')",
    without=NOTE,
)


def _index(db: sqlite3.Connection, subject: str, events: list[Event]) -> None:
    db.execute("DELETE FROM task_words WHERE id = ?", (subject,))
    own = own_events(subject, events)
    moves = [event for event in own if event.kind != NOTE]
    if task := model.fold(subject, moves):
        said = (event.data.get(name) for event in own for name in _SEARCHED)
        text = searchable("\n".join([subject, *filter(None, said)]))
        db.execute(f"INSERT INTO task_words VALUES (?{', ?' * 12})", (*_filtered_by(task, moves), text))


# Apart from TASKS, so that only a search pays for it. With its own columns, a search reads one narrow table.
WORDS = Projection(
    "words",
    (
        f"CREATE TABLE task_words ({_COLUMNS}, words)",
        "CREATE INDEX task_words_by_clock ON task_words (clock, id)",
        "CREATE INDEX task_words_by_state ON task_words (state, words)",
    ),
    _index,
    TASKS.subjects,
    needs=TASKS,
)


def state_named(name: str) -> str:
    """The state behind its name in either language."""
    for state in TALLIES:
        if searchable(name).strip() in (state, searchable(t(f"state.{state}", "zh"))):
            return state
    raise WrongUsage("task.no-such-state", name=gist(name, 80))


def stored(ledger: Ledger, clause: str, *values: object, using: Projection = TASKS) -> list[Task]:
    """Tasks by an SQL clause on the table `tasks`."""
    return ledger.query(f"SELECT body FROM tasks {clause}", *values, using=using, decode=decode)


def decode(body: str) -> Task:
    return Task._make(json.loads(body))


def get(ledger: Ledger, task_id: str) -> Task | None:
    return next(iter(stored(ledger, "WHERE id = ?", one_line(task_id))), None)


def find(ledger: Ledger, name: str) -> Task:
    """The task behind an id, or behind a unique start or end of one, in any letter case."""
    if task := get(ledger, name):
        return task
    wanted = searchable(one_line(name))
    parts = ("id", "substr(id, 1, length(?1))", "substr(id, -length(?1))") if wanted else ()
    sql = "SELECT id FROM tasks WHERE lower({}) = ?1 ORDER BY id DESC LIMIT 9"
    task_id = ids.one_of(
        (ledger.query(sql.format(part), wanted, using=TASKS, decode=str) for part in parts),
        lambda: Refused("task.unknown", name=gist(name, 80)),
        lambda several: Refused("task.ambiguous", name=gist(name, 80), found=listing(several)),
    )
    return find(ledger, task_id)


def timeline(ledger: Ledger, task: Task) -> list[Step]:
    return model.timeline(task, own_events(task.id, ledger.about(task.id)))


def details(ledger: Ledger, task: Task, steps: list[Step] | None = None) -> dict[str, Any]:
    """What `task show --json` prints."""
    rows = [step._asdict() for step in steps or timeline(ledger, task)]
    notes = [row for row in rows if row["action"] == "note"]
    return task.as_json() | {"waits_for": waits_for(ledger, task), "notes": notes, "timeline": rows}


def waits_for(ledger: Ledger, task: Task) -> list[str]:
    """The tasks that this one comes after and that are not done."""
    return [name for name in task.after if not ((other := get(ledger, name)) and other.state == DONE)]


def select(ledger: Ledger, only: Filter = STILL_OPEN, *, most: int = 50, skip: int = 0) -> list[Task]:
    """The most recently moved first. `most=0` is all of them."""
    where, given, using = _where(only)
    order = "ORDER BY clock DESC, id DESC"
    page = f"SELECT id {where} {order} LIMIT ? OFFSET ?"  # sorts the index alone
    return stored(ledger, f"WHERE id IN ({page}) {order}", *given, most or -1, skip, using=using)


def count(ledger: Ledger, only: Filter = STILL_OPEN) -> int:
    where, given, using = _where(only)
    return int(ledger.query(f"SELECT count(*) {where}", *given, using=using)[0][0])


def in_use(ledger: Ledger) -> bool:
    """Whether there is any task besides the baton's cards."""
    where, given, using = _where(Filter(cards=False))
    return bool(ledger.query(f"SELECT 1 {where} LIMIT 1", *given, using=using))


def counts(ledger: Ledger, by: str = "state", only: Filter = ALL) -> dict[str, int]:
    """By one of GROUPS. By state, every one of TALLIES is there, and `done` leaves out `unproven`."""
    return dict.fromkeys(TALLIES if by == "state" else (), 0) | dict(_grouped(ledger, only, by))


def breakdown(ledger: Ledger, by: str, only: Filter = ALL) -> dict[str, dict[str, int]]:
    """For each value of one of GROUPS, its tasks by state."""
    found: dict[str, dict[str, int]] = {}
    for value, state, number in _grouped(ledger, only, by, "state"):
        found.setdefault(value, dict.fromkeys(TALLIES, 0))[state] = number
    return found


def values(ledger: Ledger, by: str) -> list[str]:
    """The devices, origins or projects that there are. It steps through the index, and reads no task."""
    following = f"SELECT min({_column(by)}) FROM tasks WHERE {by} > value"
    steps = f"SELECT '' UNION ALL SELECT ({following}) FROM found WHERE value NOT NULL"
    sql = f"WITH RECURSIVE found (value) AS ({steps}) SELECT value FROM found WHERE value > ''"
    return [value for (value,) in ledger.query(sql, using=TASKS)]


def duplicates(ledger: Ledger) -> list[Anomaly]:
    return [
        Anomaly("task.duplicate-id", id=task.id, state=task.state)
        for task in stored(ledger, "WHERE duplicate")
    ]


def _column(group: str) -> str:
    return GROUPS[GROUPS.index(group)]  # nothing else gets into the SQL


def _grouped(ledger: Ledger, only: Filter, *groups: str) -> list[Any]:
    columns, (where, given, using) = ", ".join(map(_column, groups)), _where(only)
    counted = "sum(number) FROM task_totals WHERE number" if only == ALL else f"count(*) {where}"
    sql = f"SELECT {columns}, {counted} GROUP BY {columns} ORDER BY {columns}"
    return ledger.query(sql, *given, using=using)


def _where(only: Filter) -> tuple[str, list[str], Projection]:
    """The FROM and WHERE of a query, their values, and the projection that has the table."""
    parts = list(_conditions(only))
    where = " AND ".join(condition for condition, _ in parts) or "1"
    table, using = ("task_words AS tasks", WORDS) if only.text else ("tasks", TASKS)
    return f"FROM {table} WHERE {where}", [value for _, given in parts for value in given], using


def _conditions(only: Filter) -> Iterator[tuple[str, list[str]]]:
    if only.states == OPEN:
        yield _IS_OPEN, []  # to the letter, or SQLite won't use the index of titles
    elif only.states:
        states = [*only.states, UNPROVEN] if DONE in only.states else [*only.states]
        yield f"state IN ({', '.join('?' * len(states))})", states
    for name in ("origin", "device", "project", "session", "title"):
        if value := getattr(only, name):
            yield f"{name} = ?", [storable(value)]
    if only.proven:
        yield "state != ?", [UNPROVEN]
    if not only.cards:
        yield "id GLOB 'TASK-*'", []
    if only.since:
        yield "day >= ?", [only.since]
    if only.until:
        yield "day <= ?", [only.until]
    if only.text:
        wanted = words.split(only.text)
        yield words.holding(wanted), wanted
    if only.worked:  # with both ends, SQLite takes the index
        since = "worked BETWEEN ? AND '9'"
        yield f"id IN (SELECT id FROM tasks WHERE {since})" if only.text else since, [only.worked]
    if only.ready:
        done = "SELECT 1 FROM tasks other WHERE other.id = needed.value AND other.state IN (?, ?)"
        waiting = f"SELECT 1 FROM json_each(tasks.after) needed WHERE NOT EXISTS ({done})"
        yield f"state = ? AND NOT EXISTS ({waiting})", [TODO, DONE, UNPROVEN]
