"""The open tasks and the state of the books, as a session is told them when it starts."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import date

from relay.base import text
from relay.base.text import gist, t
from relay.bookkeeping import settings
from relay.bookkeeping.books import rows
from relay.bookkeeping.inbox import items
from relay.bookkeeping.inbox.store import Inbox, Row
from relay.bookkeeping.modes import SHADOW, SHADOW_LEDGER
from relay.bookkeeping.session_file import short_id
from relay.ledger.store import Ledger
from relay.project import Workspace
from relay.tasks import daily, queries
from relay.tasks.model import Task

MOST_TASKS = 60
EACH = 3
"""Lines for each list."""

_SHOWN = ("conflict", "manual", "failure", "quarantined")
_OPEN_ROWS = (
    ("decision", "open", "books.greet-decision"),
    ("fact", "verified", "books.greet-fact"),
    ("fact", "candidate", "books.greet-candidate"),
)


def gather(workspace: Workspace, session: str, project: str | None = None) -> tuple[list[str], list[str]]:
    """The lines about tasks, and those about the books. The first of each matters most."""
    text.speak(workspace.config.language)
    with Ledger(workspace) as ledger:
        return _task_lines(ledger, project), book_lines(ledger, session)


def _task_lines(ledger: Ledger, project: str | None) -> list[str]:
    if not queries.in_use(ledger):  # L1 has said all there is to say about cards
        return []
    only = queries.STILL_OPEN._replace(project=project) if project else queries.STILL_OPEN
    today = daily.summary(daily.counts(ledger, f"{ledger.now():%Y-%m-%d}"))
    heading = [t("hooks.today", summary=today)] if today else []
    if listed := queries.select(ledger, only, most=MOST_TASKS):
        heading.append(t("hooks.open-tasks", count=queries.count(ledger, only)))
    return ["\n".join(heading), *map(_task_line, listed)] if heading else []


def _task_line(task: Task) -> str:
    title, step = (gist(words, 90) for words in (task.title, task.next))
    return f"- {task.id} {t(f'state.{task.state}')} [{task.fingerprint}] {title}{step and f' → {step}'}"


def book_lines(ledger: Ledger, session: str) -> list[str]:
    """Most urgent first. `ledger` is the real one."""
    markers = settings.load(ledger.workspace).markers
    with Inbox(ledger.workspace) as inbox:
        mode = inbox.mode()[0]
        found = [grammar(inbox, session)] if markers else []
        found += _pending(inbox, mode)
    rehearsal = Ledger(ledger.workspace, SHADOW_LEDGER)
    with rehearsal if markers and mode == SHADOW and rehearsal.folder.is_dir() else nullcontext() as shadow:
        found += _rehearsed_tasks(shadow) if shadow else []
        found += _books(ledger, shadow)
        found += _todays_report(shadow or ledger)
    return found


def grammar(inbox: Inbox, session: str) -> str:
    """The marker syntax, with the first unused `op`: a resumed session has forgotten which it used."""
    stem = f"{date.today():%Y%m%d}-{short_id(session)}"
    sql = "SELECT op FROM operations WHERE session = ? AND op GLOB ? ORDER BY n DESC LIMIT 100"
    used = [int(row["op"].rpartition("-")[2]) for row in inbox.rows(sql, session, f"*-{stem}-*")]
    return t("contract.grammar", stem=stem, number=f"{max(used, default=0) + 1:02}")


def _pending(inbox: Inbox, mode: str) -> Iterator[str]:
    counts = items.counts(inbox, items.NEEDS_PERSON, mode)
    if waiting := [f"{t(f'inbox.kind-{kind}')} {count}" for kind, count in counts.items() if count]:
        yield t("inbox.greet", counts=", ".join(waiting))
        for item in items.listing(inbox, _SHOWN, EACH, mode).rows:
            own_words = item["kind"] in ("failure", "quarantined")
            about = item["text"] if own_words else f"{item['op']} {item['row'] or ''}"
            yield f"- #{item['id']} {gist(about, 80)}: {gist(item['reason'], 120)}"


def _rehearsed_tasks(shadow: Ledger) -> Iterator[str]:
    """The shadow ledger's tasks, with the fingerprints that a marker needs to move them."""
    for task in queries.select(shadow, most=EACH):
        title = gist(task.title, 100)
        yield t("books.greet-shadow-task", key=task.id, fingerprint=task.fingerprint, title=title)


def _books(real: Ledger, shadow: Ledger | None) -> Iterator[str]:
    for book, state, key in _OPEN_ROWS:
        shown, total = _rows(real, shadow, book, state)
        yield from (t(key, **row | {"title": gist(row["title"], 100)}) for row in shown)
        if total > len(shown):
            yield t("books.greet-more", count=total - len(shown), book=book)


def _todays_report(ledger: Ledger) -> Iterator[str]:
    for row in rows.listing(ledger, "daily", limit=EACH).rows:
        if row["day"] == date.today().isoformat():
            yield t("books.greet-daily", title=gist(row["title"], 100))


def _rows(real: Ledger, shadow: Ledger | None, book: str, state: str) -> tuple[list[Row], int]:
    """A row that is in both ledgers is shown as it is in the shadow one, which markers change."""
    found, total = rows.listing(real, book, [state], EACH)
    if shadow:
        rehearsed = rows.listing(shadow, book, [state], EACH)
        kept = [row for row in found if not rows.get(shadow, row["key"])]
        found, total = rehearsed.rows + kept, rehearsed.total + total - len(found) + len(kept)
    return found[:EACH], total
