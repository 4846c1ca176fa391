"""The blind audit: a reviewer who has not seen the books lists what they should hold."""

import json
import random
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from relay.base import files, stamps
from relay.base.errors import Refused
from relay.base.text import clip, one_line, t
from relay.bookkeeping import journal, spool
from relay.bookkeeping.inbox import items
from relay.bookkeeping.inbox.model import Job
from relay.bookkeeping.inbox.store import Inbox, Row
from relay.bookkeeping.markers import parser
from relay.bookkeeping.markers.contract import CLASSES
from relay.bookkeeping.pipeline import effects

MAX_BYTES = 1024 * 1024
BOOKS = ("task", "decision", "fact", "event", "daily", "knowledge")

_CLASS = {word: name for name in BOOKS for word in (name, CLASSES[name])}


class Expected(NamedTuple):
    turn: int
    book: str
    title: str


def export(inbox: Inbox, count: int = 3) -> Row:
    """Write sessions, picked at random and those never audited first, to one file for the reviewer."""
    samples = inbox.rows("SELECT turns FROM samples WHERE seal NOT NULL")
    audited = {turn["session"] for sample in samples for turn in json.loads(sample["turns"])}
    usable = "state = 'done' AND NOT expired AND kind IN ('prompt', 'reply')"
    sessions = [row["session"] for row in inbox.rows(f"SELECT DISTINCT session FROM jobs WHERE {usable}")]
    if not sessions:
        raise Refused("reconcile.nothing-to-audit")
    random.shuffle(sessions)
    picked = sorted(sessions, key=lambda session: session in audited)[:count]
    turns: dict[tuple[str, str], list[Job]] = {}
    for session in picked:
        for job in inbox.jobs(f"WHERE session = ? AND {usable} ORDER BY time, n", session):
            turns.setdefault((session, job.turn), []).append(job)
    workspace = inbox.workspace
    shown = [{"session": jobs[0].session, "jobs": [job.n for job in jobs]} for jobs in turns.values()]
    with inbox.writing(durable=True):
        sample = inbox.insert("samples", time=stamps.now(), turns=json.dumps(shown))
        text = workspace.template("audit.md", sample=sample) + "".join(_conversation(inbox, turns))
        path = workspace.private("audit") / f"audit-{sample}.md"
        files.write(path, text.encode("utf-8", "replace"))
    return {"audit": sample, "path": path, "sessions": picked, "turns": len(turns)}


def _conversation(inbox: Inbox, turns: dict[tuple[str, str], list[Job]]) -> Iterator[str]:
    language, writes = inbox.workspace.config.language, journal.entries(inbox.workspace.records.root)
    sessions = list(dict.fromkeys(session for session, _ in turns))
    for number, ((session, turn), jobs) in enumerate(turns.items(), 1):
        yield f"\n## {t('reconcile.turn', language, turn=number, session=sessions.index(session) + 1)}\n"
        for job in jobs:
            who = t("reconcile.user" if job.kind == spool.PROMPT else "reconcile.agent", language)
            said = parser.without_markers("\n\n".join(job.messages)).strip()
            yield f"\n{who}\n\n" + "".join(f"> {line}\n" for line in said.splitlines())
        own = (line for line in writes if (line.get("session"), line.get("turn")) == (session, turn))
        if results := dict.fromkeys(f"- {one_line(line['path'])}: {line['result']}\n" for line in own):
            yield f"\n{t('reconcile.writes', language)}\n\n{''.join(results)}"


def seal(inbox: Inbox, path: Path, sample: int | None = None) -> Row:
    """Fix the reviewer's answer as the expected set, and only then compare it with what was recorded."""
    found = inbox.rows("SELECT * FROM samples WHERE id = coalesce(?, id) ORDER BY id DESC LIMIT 1", sample)
    if not found:
        raise Refused("reconcile.no-export")
    audit, turns = found[0]["id"], json.loads(found[0]["turns"])
    expected = _read(inbox, path, len(turns))
    digest = stamps.digest(json.dumps(sorted(expected)))
    with inbox.writing(durable=True):
        sql = "UPDATE samples SET expected = ?, seal = ?, sealed = ? WHERE id = ? AND seal IS NULL"
        if inbox.change(sql, json.dumps(expected), digest, stamps.now(), audit):
            for number, turn in enumerate(turns, 1):
                wanted = [entry for entry in expected if entry.turn == number]
                _compare(inbox, [inbox.job(n) for n in turn["jobs"]], wanted, audit=audit, turn=number)
        elif inbox.value("SELECT seal FROM samples WHERE id = ?", audit) != digest:
            raise Refused("reconcile.sealed-already", audit=audit)
    differences = items.listing(inbox, ["difference"], limit=0).rows[::-1]
    return {"audit": audit, "seal": digest, "expected": len(expected), "differences": differences}


def sealed(inbox: Inbox) -> list[Row]:
    sizes = "json_array_length(turns) AS turns, json_array_length(expected) AS expected"
    return inbox.rows(
        f"SELECT id AS audit, sealed, seal, {sizes} FROM samples WHERE seal NOT NULL ORDER BY id"
    )


def _read(inbox: Inbox, path: Path, turns: int) -> list[Expected]:
    if path.stat().st_size > MAX_BYTES:
        raise Refused("reconcile.answer-too-long", limit=MAX_BYTES)
    lines = enumerate(map(str.strip, inbox.workspace.records.read(path.resolve()).split("\n")), 1)
    # A model that is asked for JSON Lines often puts them in a fence, or in a list with a line for each.
    said = [(number, line.rstrip(",")) for number, line in lines if line and not line.startswith("```")]
    if not said:  # more likely a failed copy than an answer, and a seal is for good
        raise Refused("reconcile.answer-empty")
    return [_entry(line, number, turns) for number, line in said if line not in ("[", "]", "[]")]


def _entry(line: str, number: int, turns: int) -> Expected:
    try:
        given: dict[str, Any] = {key.lower(): value for key, value in json.loads(line).items()}
        entry = Expected(
            int(str(given["turn"])), _CLASS[given["class"].strip().lower()], one_line(given["title"])
        )
    except (ValueError, LookupError, AttributeError, RecursionError):
        entry = Expected(0, "", "")
    if not (0 < entry.turn <= turns and entry.title):
        raise Refused("reconcile.bad-answer", line=number, turns=turns, classes=", ".join(BOOKS))
    return entry._replace(title=clip(entry.title, 300))


def _compare(inbox: Inbox, jobs: list[Job], expected: list[Expected], **where: int) -> None:
    """Compares the number of rows that a turn touched in each book. Titles only name the leftovers."""
    recorded: dict[str, dict[str, str]] = {book: {} for book in BOOKS}
    for job in jobs:
        for operation in inbox.operations("WHERE job = ? AND row NOT NULL ORDER BY n", job.n):
            action = operation.proposal.action
            book = "task" if action in ("review", "unrecorded") else operation.target
            of_earlier_turn = job.kind == spool.PROMPT and action in ("task:move", "task:explain")
            if book in recorded and not of_earlier_turn:
                title = effects.title(operation.proposal) or job.text[:80]
                recorded[book].setdefault(str(operation.row), title)
    language = inbox.workspace.config.language
    for book, found in recorded.items():
        missed, extra = _unmatched(
            [entry.title for entry in expected if entry.book == book], list(found.values())
        )
        for key, titles in (("reconcile.audit-missed", missed), ("reconcile.audit-extra", extra)):
            for title in titles:
                items.add(inbox, "difference", jobs[0].n, t(key, language, **where, book=book, title=title))


def _unmatched(wanted: list[str], found: list[str]) -> tuple[list[str], list[str]]:
    while wanted and found:
        pairs = ((SequenceMatcher(None, a, b).quick_ratio(), a, b) for a in wanted for b in found)
        _, first, second = max(pairs)
        wanted.remove(first)
        found.remove(second)
    return wanted, found
