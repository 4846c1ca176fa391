"""When a run stops, and when it tries again."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from relay.base.config import EXECUTOR
from relay.base.errors import Refused, RelayError, Unavailable
from relay.clients.headless import account, failures
from relay.protocol.events import Position
from relay.runner import journal
from relay.runner.journal import Turn
from relay.runner.plan import Limits


class Standing(NamedTuple):
    position: Position
    limits: Limits
    turns: list[Turn]
    minutes: float


def total(turns: list[Turn]) -> account.Usage:
    return reduce(account.Usage.plus, (turn.usage for turn in turns), account.Usage())


def played(turns: list[Turn]) -> list[Turn]:
    """Those in which the client worked. One that failed is tried again, and is not counted."""
    return [
        turn for turn in turns if turn.outcome in (journal.HANDED_OFF, journal.NO_HANDOFF, journal.RECALLED)
    ]


def _too_many_rounds(now: Standing) -> RelayError | None:
    position, most = now.position, now.limits.max_rounds
    if position.turn == EXECUTOR and position.round > most:
        return Refused("run.max-rounds", card=position.card, most=most, verdict=position.verdict)
    return None


def _too_many_turns(now: Standing) -> RelayError | None:
    most = now.limits.max_turns
    return Refused("run.max-turns", most=most) if len(played(now.turns)) >= most else None


def _too_long(now: Standing) -> RelayError | None:
    most = now.limits.max_minutes
    return Refused("run.max-minutes", most=f"{most:g}") if now.minutes >= most else None


def _too_dear(now: Standing) -> RelayError | None:
    spent, most = total(now.turns).cost_usd or 0, now.limits.max_cost
    return Refused("run.max-cost", spent=f"{spent:.2f}", most=f"{most:g}") if 0 < most <= spent else None


def _cost_unknown(now: Standing) -> RelayError | None:
    silent = [turn for turn in played(now.turns) if turn.usage.cost_usd is None]
    return Refused("run.cost-unknown", client=silent[0].client) if silent and now.limits.max_cost else None


LIMITS: tuple[Callable[[Standing], RelayError | None], ...] = (
    _too_many_rounds,
    _too_long,
    _too_dear,
    _cost_unknown,
    _too_many_turns,
)


def limit_reached(now: Standing) -> RelayError | None:
    return next(filter(None, (rule(now) for rule in LIMITS)), None)


class Setback(NamedTuple):
    """What follows a turn that left the ball where it was."""

    pauses: tuple[int, ...]
    """Before each further try, in multiples of --retry-seconds. When they are used up, the run stops."""
    error: type[RelayError]
    key: str
    falls_back: bool = False
    """Whether the side's next client then plays. It would not mend what may be the work's fault."""


SETBACKS = {
    journal.NO_HANDOFF: Setback((0,), Refused, "run.no-handoff"),
    journal.TIMEOUT: Setback((), Refused, "run.turn-timeout"),
    failures.CRASHED: Setback((1,), Refused, "run.crashed"),
    failures.RATE_LIMITED: Setback((1, 4, 16, 64, 256), Refused, "run.rate-limited", falls_back=True),
    failures.USAGE_LIMIT: Setback((), Refused, "run.usage-limit", falls_back=True),
    failures.LOGGED_OUT: Setback((), Unavailable, "run.logged-out", falls_back=True),
    failures.NOT_INSTALLED: Setback((), Unavailable, "run.not-installed", falls_back=True),
}


def tries(turns: list[Turn]) -> int:
    """How often the last turn's client has ended this way, with the ball where it is."""
    last = turns[-1]
    return sum(
        (turn.grant, turn.client, turn.outcome) == (last.grant, last.client, last.outcome) for turn in turns
    )


def next_pause(turns: list[Turn]) -> int | None:
    """For the setback that the last turn was. None if there is to be no further try."""
    pauses, made = SETBACKS[turns[-1].outcome].pauses, tries(turns)
    return pauses[made - 1] if made <= len(pauses) else None
