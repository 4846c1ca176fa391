"""The day's report. A day is the date on the writer's clock, so a report reads the same in any time zone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from relay.base.text import t
from relay.ledger.store import Ledger
from relay.tasks import entries, queries, render
from relay.tasks.entries import Entry
from relay.tasks.model import DONE, DROPPED, OPEN, TALLIES, UNPROVEN, Task
from relay.tasks.queries import TASKS

MOST = 100
"""The most rows under one heading. Every write updates the day's file, and this keeps that cheap."""

_ORDER = (DONE, UNPROVEN, *OPEN, DROPPED)


class DailyReport(NamedTuple):
    day: str
    counts: dict[str, int]
    """`new`, then the tasks that moved, by the state in which they ended the day."""
    tasks: dict[str, list[Task]]
    entries: list[Entry]
    cut: bool
    """Whether earlier entries are left out."""

    def as_json(self) -> dict[str, Any]:
        moved = [task.as_json() for found in self.tasks.values() for task in found]
        written = [entry._asdict() for entry in self.entries]
        return {"date": self.day, "counts": self.counts, "tasks": moved, "entries": written}


def table(ledger: Ledger, since: str = "", until: str = "9") -> dict[str, dict[str, int]]:
    """A report's counts for each day on which a task moved, both ends included."""
    sql = "SELECT day, state, count(*), sum(made) FROM task_days WHERE day BETWEEN ? AND ? GROUP BY 1, 2"
    found: dict[str, dict[str, int]] = {}
    for day, state, count, made in ledger.query(sql, since, until, using=TASKS):
        row = found.setdefault(day, zeros())
        row[state] = count
        row["new"] += made
    return found


def zeros() -> dict[str, int]:
    return dict.fromkeys(("new", *TALLIES), 0)


def counts(ledger: Ledger, day: str) -> dict[str, int]:
    return table(ledger, day, day).get(day) or zeros()


def summary(counted: dict[str, int], lang: str | None = None) -> str:
    """`new 3 · doing 1 · done 2`. Empty for a day without a move."""
    made = f"{t('state.new', lang)} {counted['new']}" if counted["new"] else ""
    return " · ".join(filter(None, (made, render.tallies(counted, lang))))


def days(ledger: Ledger) -> set[str]:
    return {*table(ledger), *entries.days(ledger)}


def report(ledger: Ledger, day: str, most: int = MOST) -> DailyReport:
    """With the last `most` tasks of each state and entries, or all for 0."""
    counted = counts(ledger, day)
    moved = {state: _ended(ledger, day, state, most) for state in _ORDER if counted[state]}
    written = entries.select(ledger, "day = ?", day, most=most and most + 1)
    return DailyReport(day, counted, moved, written[-most:], 0 < most < len(written))


def _ended(ledger: Ledger, day: str, state: str, most: int) -> list[Task]:
    """The tasks as they were at the end of the day, so that no later move changes its report."""
    sql = (
        "SELECT coalesce(earlier, body) FROM task_days d JOIN tasks USING (id)"
        " WHERE d.day = ? AND d.state = ? ORDER BY d.clock DESC, d.id DESC LIMIT ?"
    )
    return ledger.query(sql, day, state, most or -1, using=TASKS, decode=queries.decode)[::-1]


def sections(found: dict[str, list[Task]], counted: dict[str, int], lang: str) -> Iterator[str]:
    """A heading and a list for each state."""
    every = (task for shown in found.values() for task in shown)
    redone = {task.rework_of: t("task.came-back", lang, id=task.id) for task in every if task.rework_of}
    for state, shown in found.items():
        rows = [render.item(task, redone.get(task.id, "")) for task in shown]
        more = counted[state] - len(shown)
        yield f"## {t(f'state.{state}', lang)} ({counted[state]})"
        if more > 0:
            rows.append(t("task.more", lang, count=more))
        yield render.bullets(rows)


def markdown(found: DailyReport, lang: str) -> str:
    blocks = [f"# {t('task.daily-title', lang, day=found.day)}", summary(found.counts, lang)]
    blocks += sections(found.tasks, found.counts, lang)
    if found.cut:
        blocks.append(t("task.earlier-entries", lang, day=found.day))
    for entry in found.entries:
        blocks += [f"## {render.literal(f'{entry.title} ({entry.kind})')}", render.paragraph(entry.text)]
    return render.document(blocks if found.tasks or found.entries else [*blocks, t("task.quiet-day", lang)])
