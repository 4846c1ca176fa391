"""The worker, which handles spooled messages. Only one runs in a workspace at a time."""

import contextvars
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress

from relay.base import text
from relay.base.errors import RelayError, Unavailable
from relay.base.lock import locked
from relay.base.root import SETTINGS
from relay.bookkeeping import envelopes, listener, modes, settings
from relay.bookkeeping.context import JobContext, Step
from relay.bookkeeping.inbox import items
from relay.bookkeeping.inbox.model import Job, Operation
from relay.bookkeeping.inbox.store import Inbox, InboxFailed
from relay.bookkeeping.modes import APPLY, SHADOW
from relay.bookkeeping.pipeline import expiry, failed_writes, intake, operations, sources
from relay.ledger.events import Author
from relay.ledger.store import Ledger
from relay.project import Workspace
from relay.tasks import views
from relay.tasks.model import AUTOMATIC

POLL_SECONDS = 0.2
RETRY_SECONDS = 15.0
ATTEMPTS = 3
"""A job that has failed this many times is a dead letter."""

_START = (0, "", 0)


def drain(workspace: Workspace, *, wait: bool = True) -> Counter[str]:
    """Handle all that waits, trying each thing once. Without `wait`, leave it to a worker that is running."""
    done: Counter[str] = Counter()
    speaking = contextvars.copy_context()  # what is stored is in the workspace's language
    while speaking.run(_work, workspace, wait, done):
        wait = False
    return done


def _work(workspace: Workspace, wait: bool, done: Counter[str]) -> bool:
    """Take the worker's lock and work once. Returns whether more has arrived meanwhile."""
    text.speak(workspace.config.language)
    with Inbox(workspace) as inbox:
        with ExitStack() as held:
            seconds = workspace.config.limits.lock_seconds if wait else 0
            try:
                held.enter_context(locked(workspace.private() / "worker.lock", seconds))
            except Unavailable:
                if wait:
                    raise
                return False
            worker = _Worker(inbox, held, done)
            worker.run()
        # Whoever brought something since the last look found the lock held, and counts on this look.
        if envelopes.count(workspace.records.root) or worker.newest != _newest(inbox):
            return True
    with suppress(RelayError, OSError):  # a session's start then works these lines out itself
        listener.cache_lines(workspace)
    return False


def serve(workspace: Workspace, stop: threading.Event) -> None:
    """Drain whenever there is something to do, until `stop` is set."""
    with Inbox(workspace) as inbox:
        stamp, due, failure = None, 0.0, ""
        while not stop.is_set():
            pause = POLL_SECONDS
            try:
                root = workspace.records.root
                if not workspace.records.exists(SETTINGS):  # it was moved, and any write would make it again
                    inbox.close()
                elif time.monotonic() > due or envelopes.count(root) or inbox.stamp() != stamp:
                    drain(Workspace(root), wait=False)  # with the settings as they are now
                    stamp, due = inbox.stamp(), time.monotonic() + RETRY_SECONDS
            except (RelayError, OSError) as error:
                pause, known, failure = RETRY_SECONDS, failure, operations.described(error)
                with suppress(RelayError, OSError):
                    if failure != known and workspace.records.exists(SETTINGS):
                        inbox.audit(None, "worker_failed", failure)
                inbox.close()
            stop.wait(pause)


def _newest(inbox: Inbox) -> int | None:
    newest: int | None = inbox.value("SELECT max(n) FROM jobs")
    return newest


class _BusyLedger(Ledger):
    """Lists the event files twice a second at most: once for each write would make a backlog quadratic.

    Other writers put their events into the shared cache themselves, so only git can go unseen for that long.
    """

    _looked = float("-inf")

    def refresh(self) -> None:
        if time.monotonic() - self._looked > 0.5:
            super().refresh()
            self._looked = time.monotonic()


class _Worker:
    def __init__(self, inbox: Inbox, held: ExitStack, done: Counter[str]) -> None:
        self.inbox, self.done = inbox, done
        self.settings = settings.load(inbox.workspace)
        self.ledgers = {
            mode: held.enter_context(_BusyLedger(inbox.workspace, modes.location(mode == SHADOW)))
            for mode in (SHADOW, APPLY)
        }
        for ledger in self.ledgers.values():
            held.enter_context(views.batched(ledger))
        self.newest: int | None = None
        # What failed in this run. Whatever comes after it in its session waits, to keep the order.
        self.stuck_jobs: set[tuple[str, int]] = set()
        self.stuck_targets: set[tuple[str, str, str]] = set()

    def run(self) -> None:
        unresolved = "WHERE state IN ('pending', 'reconcile_required') ORDER BY n"
        for operation in [] if self.inbox.paused() else self.inbox.operations(unresolved):
            self.carry_out(self.turn(self.inbox.job(operation.job)), operation)
        self.work_through_jobs()
        failed_writes.close_mended(self.inbox)
        expiry.expire(self.inbox, self.settings.keep_days)

    def work_through_jobs(self) -> None:
        following = (
            "SELECT stage, time, n FROM jobs WHERE state = 'waiting' AND turn NOT NULL"
            " AND (stage, time, n) > (?, ?, ?) ORDER BY stage, time, n LIMIT 1"
        )
        cursor, look_at = _START, 0.0
        while True:
            if time.monotonic() > look_at:  # a new marker need not wait for the end of a backlog
                intake.take_in(self.inbox)
                look_at, newest = time.monotonic() + POLL_SECONDS, _newest(self.inbox)
                cursor, self.newest = cursor if newest == self.newest else _START, newest
            found = [] if self.inbox.paused() else self.inbox.rows(following, *cursor)
            if not found:
                return
            cursor = found[0]["stage"], found[0]["time"], found[0]["n"]
            self.consider(self.inbox.job(cursor[2]), cursor[0])

    def turn(self, job: Job) -> JobContext:
        ledger = self.ledgers[job.mode]
        ledger.acting = Author(AUTOMATIC, job.origin, job.device, job.session)
        return JobContext(job, self.inbox, ledger, self.ledgers[APPLY], self.settings)

    def consider(self, job: Job, stage: int) -> None:
        if (job.session, stage) in self.stuck_jobs:
            return
        turn = self.turn(job)
        try:
            for ledger in self.ledgers.values():
                ledger.refresh()
            source = sources.for_job(job, stage, self.settings)
            proposals = source.propose(turn) if source else []
        except InboxFailed:
            raise
        except Exception as error:  # one bad job never stops the others
            self.postpone(job, stage, operations.described(error))
            return
        state = "done" if stage == sources.LAST_STAGE else "waiting"
        # The job moves on only together with its journal, which is on the disk before any event is.
        with self.inbox.writing(durable=any(proposal.action not in items.KINDS for proposal in proposals)):
            new = operations.journal(self.inbox, job, source.name, proposals) if source else []
            self.inbox.change(
                "UPDATE jobs SET stage = ?, state = ?, sources = sources || ?, attempts = 0, error = ''"
                " WHERE n = ?",
                *(stage + 1, state, f"{source.name} " if source else "", job.n),
            )
        self.done["jobs"] += state == "done"
        for operation in new:
            self.carry_out(turn, operation)

    def postpone(self, job: Job, stage: int, reason: str) -> None:
        dead = job.attempts + 1 >= ATTEMPTS
        with self.inbox.writing():
            self.inbox.change(
                "UPDATE jobs SET state = ?, attempts = attempts + 1, error = ? WHERE n = ?",
                *("dead" if dead else "waiting", reason, job.n),
            )
            if dead:
                items.add(self.inbox, "dead_letter", job.n, reason)
            else:
                self.stuck_jobs.add((job.session, stage))
        self.done["failed"] += 1

    def carry_out(self, turn: JobContext, operation: Operation) -> None:
        target = (operation.session, operation.target, operation.mode)
        if target in self.stuck_targets:
            return
        if operations.carry_out(Step(turn, operation)):
            self.done["operations"] += 1
        else:
            self.stuck_targets.add(target)
            self.done["failed"] += 1
