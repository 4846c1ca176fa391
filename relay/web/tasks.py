"""The Tasks and Overview pages. Every figure of the one is a filter of the other."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from relay.base.errors import WrongUsage
from relay.bookkeeping import kept_reply
from relay.bookkeeping.modes import SHADOW_LEDGER
from relay.ledger.store import Ledger
from relay.play.baton import Baton
from relay.tasks import daily, queries
from relay.tasks.model import DONE, OPEN, TALLIES, Task
from relay.tasks.queries import Filter
from relay.web import paging

GROUPS = ("device", "origin", "project")
SEVERAL: dict[str, tuple[str, ...]] = {"open": OPEN, "all": TALLIES}
DAYS_SHOWN = 92
"""The daily table's longest span. The counts above it have no limit."""


def _ledger(baton: Baton, query: Mapping[str, str]) -> Ledger:
    return Ledger(baton.workspace, SHADOW_LEDGER) if query.get("shadow") else baton.ledger


def listing(baton: Baton, query: Mapping[str, str]) -> dict[str, Any]:
    skip, state, day = paging.offset(query), query.get("state") or "open", _day(query, "day")
    if state not in SEVERAL and not (day and state == "new"):
        state = queries.state_named(state)
    with _ledger(baton, query) as ledger:
        counts, rows = (
            _of_day(ledger, day, state, skip) if day else _matching(ledger, _filter(query), state, skip)
        )
        counts = {
            "open": sum(counts[name] for name in OPEN),
            **counts,
            "all": sum(counts[name] for name in TALLIES),
        }
        return {
            "tasks": [task.as_json() for task in rows],
            **paging.place(query, counts[state]),
            "counts": counts,
            "choices": {group: queries.values(ledger, group) for group in GROUPS},
        }


def _matching(ledger: Ledger, only: Filter, state: str, skip: int) -> tuple[dict[str, int], list[Task]]:
    chosen = only._replace(
        states=() if state == "all" else SEVERAL.get(state, (state,)), proven=state == DONE
    )
    return queries.counts(ledger, "state", only), queries.select(ledger, chosen, most=paging.SIZE, skip=skip)


def _of_day(ledger: Ledger, day: str, state: str, skip: int) -> tuple[dict[str, int], list[Task]]:
    """One row of the daily table, and the tasks behind one of its cells."""
    report = daily.report(ledger, day, most=0)
    ended = TALLIES if state == "new" else SEVERAL.get(state, (state,))
    moved = (task for name in ended for task in report.tasks.get(name, []))
    rows = [task for task in moved if state != "new" or task.created[:10] == day]
    return report.counts, rows[skip : skip + paging.SIZE]


def _filter(query: Mapping[str, str]) -> Filter:
    return Filter(
        device=query.get("device"),
        origin=query.get("origin"),
        project=query.get("project"),
        session=query.get("session"),
        since=_day(query, "since"),
        until=_day(query, "until"),
        worked=_day(query, "worked"),
        text=query.get("q", "").strip()[:200] or None,
        cards=query.get("cards") != "no",
    )


def _day(query: Mapping[str, str], name: str) -> str | None:
    try:
        return date.fromisoformat(query[name]).isoformat() if query.get(name) else None
    except ValueError:
        raise WrongUsage("serve.bad-parameter", name=name, example="2026-10-23") from None


def one(baton: Baton, query: Mapping[str, str]) -> dict[str, Any]:
    with _ledger(baton, query) as ledger:
        task = queries.find(ledger, query["id"])
        return queries.details(ledger, task) | {"reply_text": kept_reply.of(baton.workspace, task)}


def overview(baton: Baton, query: Mapping[str, str]) -> dict[str, Any]:
    """The counts are of the tasks in the period's daily reports, so for one day they are that day's row."""
    days, today = min(paging.number(query, "days", 7), 36500), baton.ledger.now().date()
    since = (today - timedelta(days=days - 1)).isoformat() if days else None
    span = [(today - timedelta(days=back)).isoformat() for back in range(min(days or DAYS_SHOWN, DAYS_SHOWN))]
    with _ledger(baton, query) as ledger:
        groups = {group: queries.breakdown(ledger, group, Filter(worked=since)) for group in GROUPS}
        table, quiet = daily.table(ledger, span[-1]), daily.zeros()
    return {
        "days": days,
        "since": since,
        "counts": {name: sum(row[name] for row in groups["device"].values()) for name in TALLIES},
        "by": groups,
        # A machine in another time zone may be in tomorrow already.
        "daily": {day: table.get(day, quiet) for day in sorted({*span, *table})[-DAYS_SHOWN:]},
    }
