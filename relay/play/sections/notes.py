"""What is unusual about this turn."""

from collections.abc import Iterator

from relay.base.config import REVIEWER
from relay.base.text import gist, t
from relay.play import anomalies
from relay.play.baton import Baton
from relay.play.sections import checks
from relay.project import Statuses
from relay.protocol import events
from relay.protocol.events import HandedOff, LossAccepted


def notes(baton: Baton, status: Statuses, document: str) -> Iterator[str]:
    grant = baton.event(baton.state.grant)
    if baton.records.exists(document) and not document.startswith(f"{baton.config.dirs.instructions}/"):
        yield t("brief.interrupted", path=document)
    if isinstance(last := events.decode(grant), HandedOff) and last.self_review:
        yield t("brief.self-reviewed")
    if (card_branch := _card_branch(baton)) and card_branch != status.code.branch:
        yield t(
            "aside.other-branch", card_branch=card_branch, here=status.code.branch or t("aside.no-branch")
        )
    if baton.position.turn == REVIEWER:
        from relay.protocol import doubts

        yield from doubts.unreported_changes(baton.now)
    yield from checks.pace(baton)
    if anomalies.unfinished_handoff(baton, status.records):
        yield t("brief.uncommitted-handoff")
    for event in baton.ledger.about("ledger", after=grant.order):
        if isinstance(loss := events.decode(event), LossAccepted):
            yield t("brief.loss-accepted", actor=event.actor, reason=gist(loss.reason))
    warnings = [*baton.ledger.damaged()[:3], *anomalies.detached_head(status.records)]
    yield from (f"{warning.message}: {warning.hint}" for warning in warnings)


def _card_branch(baton: Baton) -> str | None:
    """Where the open card was last reported, or else issued. Tracked records are on that branch anyway."""
    card = baton.position.card
    moves = map(events.decode, reversed(baton.ledger.about(card))) if card and baton.workspace.aside else ()
    return next((move.branch for move in moves if isinstance(move, HandedOff) and move.branch), None)
