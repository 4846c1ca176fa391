"""Gathers what the checklist judges: this turn's documents, the checkout, and what the checks do on it."""

import hashlib
import os
import time
from functools import partial
from pathlib import Path

from relay.base.config import EXECUTOR
from relay.base.errors import Refused
from relay.base.text import listing, t
from relay.checks import job as jobs
from relay.checks import waiting
from relay.checks.job import Job
from relay.checks.log import Log, is_another
from relay.checks.waiting import Waiter
from relay.git.repo import Status
from relay.play import anomalies, commits, exempt, footing, proving, signatures, slow_work, work
from relay.play.baton import Baton
from relay.play.slow_work import Findings, Order
from relay.play.surroundings import Elsewhere, not_work
from relay.play.turn_cache import TurnCache
from relay.project import Records
from relay.protocol import codec, doubts, moves, steering
from relay.protocol.attempt import Attempt, Checkout, Request, due_checks, scope_is_due
from relay.protocol.events import Doubt, Run
from relay.protocol.situation import not_your_turn


class Trial:
    def __init__(self, baton: Baton, role: str, request: Request, status: Status) -> None:
        """`status` is the code's."""
        self.baton, self.role, self.request = baton, role, request
        self.now, self.work = baton.now, baton.work
        self.turn = TurnCache(baton.workspace, baton.state.grant)
        self.move = self.read_move()
        self.findings = Findings()
        self._proving: slow_work.Proving | None = None
        self._checked = ""
        """The hash of the work that the checks were ordered for."""
        self.look(status)

    @property
    def runs(self) -> list[Run]:
        return list(self.findings.runs)

    @property
    def doubts(self) -> list[Doubt]:
        """Those that no report has raised yet."""
        now, found = self.now, list(self.findings.examined.doubts)
        if now.position.turn == EXECUTOR:
            return [*found, *doubts.terms_changed(now)]
        raised = {doubt.name for doubt in now.report.doubts} if now.report else set()
        return [doubt for doubt in found if doubt.name not in raised]

    @property
    def proof_notes(self) -> list[str]:
        inquiry = self._proving and self._proving.inquiry
        notes = doubts.notes(self.now.terms, self.runs, inquiry) if inquiry else ()
        return [*self.findings.examined.notes, *notes]

    def read_move(self) -> moves.Move:
        manual = self.request.manual and _manual_path(self.baton.records, self.request.manual)
        return moves.read(self.now, self.request.card, manual)

    def look(self, status: Status) -> None:
        manual, repo = self.move.manual_path, self.baton.workspace.code.repo
        self._elsewhere = Elsewhere(repo)
        self._untracked = [*status.untracked, *self._elsewhere.untracked]
        self.turn.note_products(self._untracked)
        strays = self.turn.strays.intersection(status.untracked) | not_work(repo, status.untracked)
        strays.difference_update([manual])
        dirty = self.work.among(path for path in status.dirty if path not in strays)
        self._content = self.work.with_changes(status.head, dirty)
        uncommitted = [path for path in dirty if path != manual]
        self.checkout = Checkout(
            status.head, work.digest(self._content), uncommitted, self.work.among(sorted(strays))
        )

    @property
    def log(self) -> Log:
        baton = self.baton
        folder = baton.workspace.private("checks")
        content = self._elsewhere.with_work(self.checkout.work, self.turn.strays)
        return Log(folder, self.now.position.card, content, self.role, baton.session)

    def finish_without_job(self) -> bool:
        """Fills a handoff's `findings`, if there is nothing to run or to wait for."""
        root, order = self.baton.records.root, self._order(handing_off=True)
        last = jobs.last(root)
        unclaimed = last and self._answers(last, self._job(order), joined=False)
        if order.is_slow or unclaimed or jobs.is_alive(root):
            return False
        self.findings = slow_work.perform(order, None)
        return True

    def run_checks(self, waiter: Waiter, *, handing_off: bool) -> None:
        """Fills `findings`: from a job that is alive or was never collected, or else from a new one."""
        root, ended = self.baton.records.root, None
        while not ended:
            joined = self._join(waiter)
            order = self._order(handing_off=handing_off)
            job = self._job(order)
            if (last := jobs.last(root)) and self._answers(last, job, joined=joined):
                ended = last
            elif not order.is_slow:
                self.findings = slow_work.perform(order, None)
                return
            elif not self.request.run_checks:
                left = (check for check, run in zip(order.checks, order.passes, strict=True) if not run)
                raise Refused("baton.checks-off", command=next((check.command for check in left), ""))
            else:
                self._keep_turn()
                if handing_off and self.move.gated and self.checkout.uncommitted:
                    waiter.remark = t("job.progress-dirty", paths=listing(self.checkout.uncommitted))
                ended = waiter.run(root, job, partial(slow_work.perform, order))
        self._require_ball()
        self.findings = codec.load(Findings, waiting.collect(root, ended))

    def _order(self, *, handing_off: bool) -> Order:
        now, log = self.now, self.log
        due = due_checks(now.terms, self.move, pinned=self.move.gated or not handing_off)
        passes = [log.last_pass(check, now.reporter) if handing_off else None for check in due]
        seconds = now.terms.check_seconds or now.config.limits.check_seconds
        so_far = Attempt(now, self.request, self.move, self.checkout)
        self._proving = proving.due(self.baton, so_far, self._content, handing_off=handing_off)
        site, self._checked = self.baton.workspace.code.root, self.checkout.work
        return Order(site, self.checkout.work, due, seconds, log, passes, self._proving)

    def _join(self, waiter: Waiter) -> bool:
        """Wait for the job that is alive, and then look again. One from an earlier turn is of no use."""
        root = self.baton.records.root
        if (alive := jobs.running(root)) and alive.grant != self.turn.grant:
            self._require_ball()
            jobs.stop(root)
        if not waiter.join(root, self.baton.session):
            return False
        self._require_ball()
        self.move = self.read_move()
        self.look(self.baton.workspace.code.repo.status())
        return True

    def _job(self, order: Order) -> Job:
        proof = order.proving and order.proving._replace(handing_off=True)
        essence = repr(order._replace(passes=(), proving=proof, log=order.log._replace(session=None)))
        key = hashlib.sha256(f"{self.turn.grant}{essence}".encode()).hexdigest()
        who = (self.turn.grant, self.role, self.baton.session)
        return Job(os.urandom(8).hex(), key, *who, self._untracked, time.time())

    def _answers(self, last: Job, wanted: Job, *, joined: bool) -> bool:
        """A result is given to those who waited for it, or else to the first who asks."""
        return (
            last.key == wanted.key
            and last.result is not None
            and not is_another(last.session, wanted.session, self.now.reporter)
            and (joined or not jobs.is_marked(self.baton.records.root, "collected", last))
        )

    def _require_ball(self) -> None:
        self.baton.refresh()
        if self.baton.state.grant != self.turn.grant:
            raise not_your_turn(self.baton.config, self.baton.position)

    def _keep_turn(self) -> None:
        """The next job replaces the one whose products were noted."""
        self._require_ball()
        self.turn.save(begun=self.turn.begun or self.role == self.now.position.turn)

    def attempt(self) -> Attempt:
        """All that was seen, as of the last `look`."""
        baton, now, move, head = self.baton, self.now, self.move, self.checkout.head
        edited = any(signatures.of_file(baton.records, one.path) != one.digest for one in move.documents)
        attempt = Attempt(
            now,
            self.request,
            move,
            self.checkout,
            baton.session,
            self.runs,
            changed_documents=list(anomalies.of_documents(baton)),
            changed_meanwhile=edited or (move.gated and self.checkout.work != self._checked),
            doubts=self.doubts,
            proof_notes=self.proof_notes,
            steered_meanwhile=steering.changes_the_move(now.state, baton.state),
        )
        if now.position.turn == EXECUTOR or move.action == "accept":
            attempt = attempt._replace(
                upstream=self.work.brought(now.terms.base, head),
                footing=footing.of_open_card(baton, self.work, head) if move.gated else None,
                doubts=[*attempt.doubts, *exempt.new_doubts(baton)],
            )
        if scope_is_due(now, move):
            changed = self.work.paths_changed(now.terms.scope_base, self._content, head)
            issue = baton.payload(now.position.issued) if now.position.issued else None
            attempt = attempt._replace(changed_paths=changed and commits.without_hook_files(changed, issue))
        if move.action == "accept" and now.report and now.report.work != self.checkout.work:
            changes = self.work.changes_since(now.report.commit, self._content, head)
            if not commits.only_hooks_wrote(baton.workspace, self.work, now.report, self._content):
                attempt = attempt._replace(changed_since_report=changes)
        return attempt


def _manual_path(records: Records, given: str) -> str:
    here = Path(given).absolute()
    file = (
        here
        if here.exists() and records.contains(here)
        else records.root / given.removeprefix(records.prefix)
    )
    path = records.relative(file)
    inside = records.contains(file) and not path.startswith((".git/", ".relay/"))
    if not inside or not path.lower().endswith((".md", ".txt")):
        raise Refused("document.manual-misplaced", path=given)
    return path
