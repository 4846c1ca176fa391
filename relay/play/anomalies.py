"""Where the records on disk disagree with the ledger. relay stops at these, and never guesses."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from relay.base import lossless_json
from relay.base.errors import Anomaly, Refused, RelayError, Several
from relay.base.root import STATE
from relay.base.text import clip, listing, t
from relay.checks import job
from relay.ledger import integrity
from relay.ledger.store import EVENTS
from relay.play import signatures, state_file
from relay.play.baton import Baton
from relay.project import Statuses
from relay.protocol import events, exclusions
from relay.protocol.events import RECALLED, REVIEW, SUBJECT, WORKING, HandedOff

if TYPE_CHECKING:
    from relay.git.repo import Status


def find(baton: Baton, status: Status) -> list[RelayError]:
    """Every anomaly, unless the state itself is in doubt: then the rest would be guesses."""
    return of_state(baton, status) or [*of_documents(baton), *_turn_not_flipped(baton, status)]


def confirmed(
    baton: Baton, look: Callable[[Baton, Status], list[RelayError]] = find
) -> tuple[Statuses, list[RelayError]]:
    """For a reader. What it sees may be a write in progress; under the lock, it can't be."""
    status = baton.workspace.status()
    if found := look(baton, status.records):
        with suppress(OSError), baton.writing():
            status = baton.workspace.status()
            found = look(baton, status.records)
    return status, found


def stop_at(found: list[RelayError]) -> None:
    if found:
        raise Several(found, Anomaly.exit_code)


def unfinished_handoff(baton: Baton, status: Status) -> HandedOff | None:
    """The last handoff, if it is recorded and not yet committed."""
    event = baton.event(baton.state.grant)
    last = events.decode(event)
    return last if isinstance(last, HandedOff) and f"{EVENTS}/{event.file}" in status.dirty else None


def detached_head(records: Status) -> list[RelayError]:
    """No anomaly, but worth a warning."""
    return [Refused("baton.detached-head")] if records.detached else []


def of_state(baton: Baton, status: Status) -> list[RelayError]:
    try:
        found = [loss.anomaly() for loss in integrity.losses(baton.ledger, status.changed)]
        found = found or list(_fork(baton)) or list(_state_file(baton, status))
    except Anomaly as anomaly:
        found = [anomaly]
    # A damaged event is the likely cause of any of these.
    return [*found, *baton.ledger.damaged()] if found else []


def _fork(baton: Baton) -> Iterator[Anomaly]:
    if not baton.state.forked:
        return
    moves = baton.ledger.about(SUBJECT)
    known = {move.id for move in moves}
    gaps = known.union(*(move.parents for move in moves)) - known
    if lost := gaps.intersection(integrity.missing_parents(baton.ledger)):
        yield Anomaly("anomaly.event-missing", id=min(lost))
    else:
        lines = [f"{tip} ({position.card or '-'})" for tip, position in baton.state.tips.items()]
        yield Anomaly("anomaly.fork", lines=listing(lines))


def _state_file(baton: Baton, status: Status) -> Iterator[Anomaly]:
    claimed = state_file.read(baton.workspace)
    recorded = baton.fields(claimed)
    wrong = [key for key in state_file.OWNED if key not in claimed or claimed[key] != recorded[key]]
    if not wrong:
        return
    last = claimed.get("event")
    if last != recorded["event"] and (handoff := unfinished_handoff(baton, status)):
        yield Anomaly("anomaly.handoff-interrupted", role=handoff.history.by)
    elif isinstance(last, str) and not baton.ledger.get(last):
        yield Anomaly("anomaly.state-ahead", id=clip(last, 80), where=baton.workspace.where(EVENTS))
    else:
        said, found = (clip(lossless_json.dumps(fields.get(wrong[0])), 120) for fields in (claimed, recorded))
        where = baton.workspace.where(STATE)
        yield Anomaly("anomaly.state-differs", field=wrong[0], claimed=said, recorded=found, where=where)


def of_documents(baton: Baton) -> Iterator[Anomaly]:
    workspace, records, position = baton.workspace, baton.records, baton.position
    card = baton.layout.card(position.card) if position.card else None
    signed = baton.state.signed
    if card and card not in signed:  # it has another path there, if the folders were renamed since
        signed = {**signed, card: ""}
    patterns = " ".join(exclusions.patterns(baton.config.dirs))
    for path in sorted(signatures.broken(baton.ledger, signed), key=lambda path: path != card):
        if not records.exists(path):
            in_git = "anomaly.not-in-git" if records.repo.show("HEAD", path) is None else "anomaly.in-git"
            key = "anomaly.card-missing" if path == card else "anomaly.document-vanished"
            if path != card or not (position.phase == RECALLED and _drafted_decision(baton) == "drop"):
                yield Anomaly(
                    key, path=path, where=workspace.where(path), git=t(in_git, baton.config.language)
                )
        elif path != card:
            yield Anomaly(
                "anomaly.document-changed", path=path, where=workspace.where(path), patterns=patterns
            )
        elif position.phase != RECALLED and not (
            position.phase == REVIEW and _drafted_decision(baton) == "rework"
        ):
            yield Anomaly("anomaly.card-changed", path=path, where=workspace.where(path), patterns=patterns)


def _drafted_decision(baton: Baton) -> str | None:
    from relay.protocol.documents import Verdict  # only here, so that an ordinary `take` loads no parser

    return Verdict.at(baton.layout, baton.layout.due_verdict()).decision


def _turn_not_flipped(baton: Baton, status: Status) -> Iterator[Anomaly]:
    report = baton.layout.due_report()
    drafted = (
        baton.position.phase == WORKING and baton.records.exists(report) and report not in status.untracked
    )
    if (
        drafted
        and not job.running(baton.records.root)
        and baton.records.repo.show("HEAD", report) is not None
    ):
        yield Anomaly("anomaly.turn-not-flipped", path=report, commit=(status.head or "")[:12])
