"""What `[proof]` asks of one attempt: which baselines and which experiments are due."""

from collections.abc import Iterator, Sequence

from relay.base.config import EXECUTOR
from relay.base.root import LEDGER
from relay.base.text import gist, t
from relay.play.baton import Baton
from relay.play.slow_work import Proving
from relay.play.work import Content, differences
from relay.protocol import baselines, doubts, terms
from relay.protocol.attempt import Attempt
from relay.protocol.documents import Card
from relay.protocol.doubts import Inquiry
from relay.protocol.events import Check
from relay.protocol.moves import Move
from relay.protocol.situation import Situation


def due(baton: Baton, attempt: Attempt, content: Content, *, handing_off: bool) -> Proving | None:
    """`attempt` is as it stands before any check has run, and `content` is its work."""
    now, may_run = attempt.now, attempt.request.run_checks
    is_on = _is_on(now)
    if not (now.terms.proof or is_on):
        return None
    inquiry = _inquiry(baton, attempt, content) if _examines(attempt, handing_off=handing_off) else None
    card = attempt.move.card if handing_off else draft(now, attempt.move)
    again = bool(card and card.id == now.position.card)
    worked_on = again and content != baton.work.at(now.terms.base)
    baseline = _baseline(attempt, card, handing_off=handing_off) if is_on and not worked_on else []
    reissued = _inquiry(baton, attempt, content) if again and baseline else None
    folder = baton.workspace.private("proof")
    return Proving(folder, baselines.tolerable(now.terms), inquiry, baseline, handing_off, may_run, reissued)


def _examines(attempt: Attempt, *, handing_off: bool) -> bool:
    """An accept looks again where it signs for work that no `done` report has answered for."""
    now, action = attempt.now, attempt.move.action
    if now.position.turn == EXECUTOR:
        return action == "done" or not handing_off
    as_reported = now.reported_done and now.report and now.report.work == attempt.checkout.work
    return action == "accept" and not as_reported


def _inquiry(baton: Baton, attempt: Attempt, content: Content) -> Inquiry | None:
    now, head, work = attempt.now, attempt.checkout.head, baton.work
    if not now.terms.proof:
        return None
    base = now.terms.base if now.terms.base and work.has(now.terms.base) else None
    own_base = work.own_base(base, head)
    old = work.at(own_base)
    entries = {path: (old.get(path), content.get(path)) for path in differences(old, content)} if base else {}
    records = [baton.records.prefix.rstrip("/")] if baton.records.prefix else [LEDGER, *now.config.dirs]
    return Inquiry(
        now.terms.proof,
        _distinct(now.terms.checks),
        now.terms.own_checks,
        base,
        own_base,
        head,
        entries,
        [*attempt.checkout.uncommitted, *filter(None, [attempt.move.manual_path])],
        records,
        doubts.earlier_checks_due(now),
        dict(sorted(old.items())),
        differences(work.at(head), content),
    )


def _baseline(attempt: Attempt, card: Card | None, *, handing_off: bool) -> list[Check]:
    """The checks of the card that goes out, or of the draft."""
    now, move = attempt.now, attempt.move
    if handing_off and (move.problems or (move.action == "accept" and attempt.unanswered_doubts)):
        return []
    if (
        not card
        or card.unreadable
        or any("[[" in check.command for check in card.checks if card.problems(now))
    ):
        return []
    return [check for check in _distinct(terms.first(now.config, card, None).checks) if not check.once]


def draft(now: Situation, move: Move) -> Card | None:
    """The card whose checks a reviewer's `relay check` tries."""
    if not _is_on(now):
        return None
    waiting = (Card.at(now.layout, now.layout.card(card)) for card in now.layout.waiting_cards())
    return move.card or next(waiting, None)


def draft_notes(now: Situation, move: Move) -> Iterator[str]:
    """What the baseline alone would not tell: the checks that it leaves out, can't read or can't trust."""
    if card := draft(now, move):
        for one in (*card.problems(now), *card.warnings(now)):
            yield one.as_warning()
        for check in _distinct(card.checks):
            if check.once:
                yield t("proof.baseline-once", command=gist(check.command, 120))


def _is_on(now: Situation) -> bool:
    return now.position.turn != EXECUTOR and doubts.settings(now.config) is not None


def _distinct(checks: Sequence[Check]) -> list[Check]:
    """A command that is fenced `once` anywhere is so everywhere."""
    once = {check.command for check in checks if check.once}
    marked = [check._replace(once=check.command in once) for check in checks]
    return [check for number, check in enumerate(marked) if check not in marked[:number]]
