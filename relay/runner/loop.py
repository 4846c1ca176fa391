"""A run: look at the files, stop or play one turn, and again."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Protocol

from relay import api
from relay.base.errors import Refused, RelayError, Unavailable, from_os_error
from relay.base.lock import locked
from relay.base.redact import redact
from relay.base.root import STATE
from relay.base.text import clip, gist, listing, one_line, t
from relay.clients.headless import failures
from relay.clients.headless.account import Usage
from relay.ledger.store import EVENTS
from relay.play import anomalies, run_status
from relay.play.baton import Baton
from relay.protocol.events import IDLE
from relay.runner import journal, recovery, stops, strays, waiting
from relay.runner.agent import Agent
from relay.runner.history import Checkpoint
from relay.runner.journal import Mark, Turn
from relay.runner.plan import COMMAND, Plan
from relay.runner.substitutes import Substitutes

TICK_SECONDS = 0.5
PARTING_SECONDS = 60
"""How long an agent may go on after the ball has left it: enough for its last words and its usage."""


class Progress(Protocol):
    def began(self, turn: Turn) -> None: ...
    def playing(self, turn: Turn) -> None: ...
    def ended(self, turn: Turn) -> None: ...
    def pausing(self, seconds: float, words: str) -> None: ...
    def awaiting_quota(self, client: str, seconds: float) -> None: ...
    def falling_back(self, turn: Turn, client: str, words: str) -> None: ...


class Run:
    def __init__(self, baton: Baton, plan: Plan) -> None:
        self.baton, self.plan = baton, plan
        self.id = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        self.turns: list[Turn] = []
        self.warnings: list[RelayError] = []
        self._refused: set[str] = set()
        self._substitutes = Substitutes()
        self._began = time.monotonic()
        self._status = run_status.RunStatus(self.id, time.time())

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def _seconds_left(self) -> float:
        return self.plan.limits.max_minutes * 60 - self.seconds

    def play(self, goal: str | None, progress: Progress) -> RelayError | None:
        """The reason why the run stopped, or None if nothing is left to do."""
        workspace = self.baton.workspace
        prefix = strays.session_prefix(workspace.records.root)
        with _only_run(self.baton), strays.guarded(prefix + self.id):
            self._publish()
            strays.end(prefix)
            self._mark = Mark(workspace)
            stop = _stop_of(lambda: self._play(goal, progress))
            self.warnings += filter(None, [_stop_of(self._tidy)])
            self._publish_stop(stop)
        if self._refused:
            self.warnings.append(Refused("run.commands-refused", commands=listing(sorted(self._refused), 5)))
        return stop

    def _play(self, goal: str | None, progress: Progress) -> None:
        baton = self.baton
        self._resume()
        baton.records.repo.require_committable([STATE, EVENTS])
        self._require_sound()
        # The same command line, started again, brings no new goal.
        if goal is not None and goal.strip() != baton.state.goal:
            self.warnings += api.on(baton).tell(goal, goal=True).warnings
        journal.forget_old_logs(baton.workspace)
        while self._goes_on():
            checkpoint = Checkpoint(baton)
            agent = self._take_turn(progress, checkpoint)
            checkpoint.require_kept(turn_is_over=True)
            self.warnings += recovery.finish_handoff(self.baton)
            if self.turns[-1].outcome in stops.SETBACKS:
                self._after_setback(agent, progress)
                checkpoint.require_kept(turn_is_over=True)

    def _publish(self, playing: Usage | None = None, **changes: Any) -> None:
        """`playing` is the usage of the turn in progress."""
        usage = stops.total(self.turns).plus(playing or Usage())
        status = self._status._replace(tokens=usage.tokens, cost_usd=usage.cost_usd, **changes)
        if playing is None or status != self._status:
            status.save(self.baton.records.root)
        self._status = status

    def _publish_stop(self, stop: RelayError | None) -> None:
        with suppress(RelayError):
            self._status = self._status._replace(grant=self.baton.state.grant)
        self._publish(
            ended=time.time(),
            paused_until=None,
            reason=stop.code if stop else run_status.FINISHED,
            message=stop.message if stop else t("run.finished"),
            hint=stop.hint if stop else "",
        )

    def _require_wanted(self) -> None:
        if run_status.is_asked_to_stop(self.baton.records.root, self.id):
            raise Refused("run.stopped")

    def _pause(self, seconds: float) -> None:
        """By the wall clock, which goes on while a laptop sleeps."""
        until = time.time() + seconds
        self._publish(paused_until=until)
        while (left := until - time.time()) > 0:
            self._require_wanted()
            time.sleep(min(TICK_SECONDS, left))
        self._publish(paused_until=None)

    def _resume(self) -> None:
        baton, mark = self.baton, self._mark
        if mark.found:
            recovery.finish_tell(baton)
        baton.records.repo.wait_for_index()
        self.warnings += recovery.finish_handoff(baton)
        if mark.turn:
            journal.record(baton, mark.turn)
            if mark.turn.grant == baton.state.grant:
                self.warnings += recovery.finish_report(baton)
        mark.set(None)

    def _tidy(self) -> None:
        if self._mark.turn:
            self.warnings += recovery.finish_handoff(self.baton)
        journal.commit(self.baton)
        if not self._mark.turn:
            self._mark.clear()

    def _require_sound(self) -> None:
        self.baton.refresh()
        anomalies.stop_at(anomalies.confirmed(self.baton)[1])

    def _goes_on(self) -> bool:
        baton = self.baton
        self._require_wanted()
        self._require_sound()
        if question := baton.position.question:
            raise Refused("run.ask", question=one_line(question))
        if not baton.now.has_work or self._only_a_remark_was_left():
            return False
        self._require_within_limits()
        baton.records.repo.wait_for_index()
        return True

    def _only_a_remark_was_left(self) -> bool:
        """A reviewer with no card and no goal may read a remark, and rightly find nothing to hand off."""
        baton = self.baton
        declined = self.turns and self.turns[-1].outcome == journal.NO_HANDOFF
        if not declined or baton.position.phase != IDLE:
            return False
        return not (baton.state.goal or baton.layout.waiting_cards())

    def _require_within_limits(self) -> None:
        now = stops.Standing(self.baton.position, self.plan.limits, self.turns, self.seconds / 60)
        if reached := stops.limit_reached(now):
            raise reached

    def _take_turn(self, progress: Progress, checkpoint: Checkpoint) -> Agent:
        baton, workspace, position = self.baton, self.baton.workspace, self.baton.position
        side, _ = self._substitutes.first(self.plan.sides[position.turn])
        most = self.plan.limits.max_cost
        who = (position.turn, side.client or COMMAND, side.model)
        turn = Turn(self.id, len(self.turns) + 1, *who, position.card, position.round, baton.state.grant)
        dollars = most - (stops.total(self.turns).cost_usd or 0) if most else None
        session, log = journal.session(workspace, turn), journal.log(workspace, turn)
        agent = Agent(baton, self.plan, side, session, log, dollars)
        self._mark.set(turn)
        self._publish(
            turn=turn.turn,
            role=turn.role,
            client=turn.client,
            session=session,
            since=time.time(),
            log=baton.records.relative(log),
            grant=turn.grant,
        )
        progress.began(turn)
        began, outcome = time.monotonic(), journal.INTERRUPTED
        try:
            with agent.playing():
                in_time = self._watch(agent, turn, progress, checkpoint)
            outcome = (agent.failure() or journal.NO_HANDOFF) if in_time else journal.TIMEOUT
        finally:
            seconds = round(time.monotonic() - began, 3)
            turn = journal.record(
                baton, turn._replace(outcome=outcome, seconds=seconds, usage=agent.account.usage)
            )
            self.turns.append(turn)
            self._publish(role=None)
            self._refused.update(clip(redact(command), 80) for command in agent.account.refused)
            progress.ended(turn)
        if stops.played([turn]):
            self._mark.set(None)
        return agent

    def _watch(self, agent: Agent, turn: Turn, progress: Progress, checkpoint: Checkpoint) -> bool:
        """Wait for the agent to end. False if its time ran out first."""
        began, watch = time.monotonic(), waiting.Watch(self.baton)
        deadline = began + min(self.plan.limits.turn_minutes * 60, self._seconds_left)
        while not agent.ended.wait(min(TICK_SECONDS, deadline - time.monotonic())):
            now = time.monotonic()
            if now >= deadline:
                return False
            self._require_wanted()
            self._publish(agent.account.usage)
            if watch.changed():
                checkpoint.require_kept(turn_is_over=False)
                if journal.next_move(self.baton, turn.grant):
                    deadline = min(deadline, now + PARTING_SECONDS)
            progress.playing(turn._replace(seconds=now - began, usage=agent.account.usage))
        return True

    def _after_setback(self, agent: Agent, progress: Progress) -> None:
        """Pause before the next try, let another client play, or stop with the client's own words."""
        baton, turn = self.baton, self.turns[-1]
        words = gist(redact(agent.account.words), 600) or "-"
        pause = stops.next_pause(self.turns)
        if turn.outcome == journal.NO_HANDOFF:
            self._require_sound()
            if self._only_a_remark_was_left():
                return
        elif pause is not None:
            self.warnings += recovery.finish_report(baton)
        if pause is None or pause * self.plan.retry_seconds > self._seconds_left:
            if self._seconds_left <= 0:
                self._require_within_limits()
            if not (stops.SETBACKS[turn.outcome].falls_back and self._substitute(agent, words, progress)):
                raise self._stop_after(agent, words)
        elif pause:
            self._require_within_limits()
            progress.pausing(pause * self.plan.retry_seconds, words)
            self._pause(pause * self.plan.retry_seconds)

    def _substitute(self, agent: Agent, words: str, progress: Progress) -> bool:
        """Take the client out of play. Returns when one of its side's can play, or False if none will."""
        turn, back = self.turns[-1], self._reset_time(agent)
        if back is not None:  # a reset that does not come when it was promised must not make the run spin
            margin = max(self.plan.retry_seconds, 0.1) * 4 ** min(stops.tries(self.turns) - 1, 4)
            back = max(back, time.time()) + margin
        self._substitutes.drop(agent.side, back)
        player, seconds = self._substitutes.first(self.plan.sides[turn.role])
        if seconds and not (self.plan.wait_for_quota and seconds < self._seconds_left):
            return False
        self.warnings += recovery.finish_report(self.baton)
        if not seconds:
            progress.falling_back(turn, player.client or COMMAND, words)
        elif turn.grant == self.baton.state.grant:
            self._require_within_limits()
            progress.awaiting_quota(player.client or COMMAND, seconds)
            self._pause(seconds)
        return True

    def _reset_time(self, agent: Agent) -> float | None:
        return agent.account.reset_time if self.turns[-1].outcome == failures.USAGE_LIMIT else None

    def _stop_after(self, agent: Agent, words: str) -> RelayError:
        baton, turn, back = self.baton, self.turns[-1], self._reset_time(agent)
        setback = stops.SETBACKS[turn.outcome]
        return setback.error(
            setback.key if back is None else "run.usage-limit-until",
            who=f"{baton.config.role_name(turn.role)} ({turn.client})",
            words=words,
            exit=agent.exit_code,
            minutes=f"{self.plan.limits.turn_minutes:g}",
            log=baton.records.relative(journal.log(baton.workspace, turn)),
            time=time.strftime("%Y-%m-%d %H:%M", time.localtime(back)),
        )


@contextmanager
def _only_run(baton: Baton) -> Iterator[None]:
    baton.workspace.private()
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(run_status.lock_path(baton.records.root), 0.2))
        except Unavailable:
            raise Unavailable("run.already-running") from None
        yield


def _stop_of(action: Callable[[], None]) -> RelayError | None:
    """Whatever ends a run, it still gets its summary."""
    try:
        action()
    except RelayError as error:
        return error
    except OSError as error:
        return from_os_error(error)
    except (KeyboardInterrupt, SystemExit) as signalled:
        stop = Refused("run.interrupted")
        code = getattr(signalled, "code", None)
        stop.exit_code = code if isinstance(code, int) else 128 + signal.SIGINT
        return stop
    return None
