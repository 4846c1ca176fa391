"""One try at passing the ball: all that was seen, and the event that it makes if the checklist holds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relay.base.errors import RelayError
from relay.base.text import one_line
from relay.protocol import carried, moves
from relay.protocol.documents import Verdict
from relay.protocol.events import (
    Check,
    Conclusion,
    Doubt,
    Footing,
    HandedOff,
    Position,
    Run,
    Terms,
    exempt_commits,
)
from relay.protocol.moves import Move
from relay.protocol.situation import Situation


class Request(NamedTuple):
    """The options of `relay handoff`."""

    role: str | None = None
    conclusion: str | None = None
    awaiting: str | None = None
    manual: str | None = None
    card: str | None = None
    include_changes: bool = False
    dry_run: bool = False
    run_checks: bool = True
    """False where relay runs outside the sandbox that the checks belong in."""


class Checkout(NamedTuple):
    """The code, as the attempt found it."""

    head: str | None
    work: str
    """The hash of its content, uncommitted changes included."""
    uncommitted: Sequence[str] = ()
    strays: Sequence[str] = ()
    """Untracked files that were there before the turn, or that its checks made."""


class Attempt(NamedTuple):
    now: Situation
    request: Request
    move: Move
    checkout: Checkout
    session: str | None = None
    runs: Sequence[Run] = ()
    changed_documents: Sequence[RelayError] = ()
    """An anomaly for each signed document that is not as it was signed."""
    changed_paths: Sequence[str] | None = ()
    """Since the scope's base, where `scope_is_due`. None if this clone lacks that commit."""
    changed_since_report: Sequence[str] = ()
    """The commits and files that an accept would sign beyond the reported work."""
    changed_meanwhile: bool = False
    """The work or a document changed while the checks ran."""
    steered_meanwhile: bool = False
    """The goal, the plan or the queue did."""
    upstream: Sequence[str] = ()
    doubts: Sequence[Doubt] = ()
    """Those that this attempt raised."""
    proof_notes: Sequence[str] = ()
    footing: Footing | None = None

    @property
    def standing_doubts(self) -> list[Doubt]:
        """Those of the report under review, and this attempt's."""
        return [*(self.now.report.doubts if self.now.report else ()), *self.doubts]

    @property
    def waivers(self) -> dict[str, str]:
        verdict, names = self.move.document, {doubt.name for doubt in self.standing_doubts}
        given = verdict.waivers if isinstance(verdict, Verdict) else {}
        return {name: reason for name, reason in given.items() if name in names}

    @property
    def also_signed(self) -> Sequence[str]:
        """What an accept signs for on its branch beyond the cards."""
        asked = self.move.action == "accept" and self.request.include_changes
        return self.footing.unreviewed if asked and self.footing else ()

    @property
    def unanswered_doubts(self) -> list[Doubt]:
        return [doubt for doubt in self.standing_doubts if doubt.name not in self.waivers]

    @property
    def self_review(self) -> bool:
        return self.move.action == "accept" and self.session is not None and self.session == self.now.reporter

    @property
    def conclusion(self) -> str:
        if self.request.conclusion is not None:
            return one_line(self.request.conclusion)
        titles = (document.title for document in self.move.documents)
        return next(titles, "") or self.move.action or "-"

    @property
    def position(self) -> Position:
        """Where the ball would go."""
        position, manual = moves.outcome(self.now, self.move), self.move.manual_path
        if self.request.awaiting is not None:
            asked = f" {position.awaiting}" if position.question else ""
            return position._replace(awaiting=one_line(self.request.awaiting) + asked)
        if manual:
            awaiting = self.now.say("awaiting.manual", manual=manual, then=position.awaiting)
            return position._replace(awaiting=awaiting)
        return position

    def handed_off(
        self, terms: Terms | None, included: Sequence[str], failures: Mapping[str, int], heard: Sequence[str]
    ) -> HandedOff:
        now, move, position = self.now, self.move, self.position
        assert move.action
        about = position if move.action == "issue" else now.position
        what = (now.position.turn, move.action, self.conclusion, self.self_review, bool(included))
        handoff = HandedOff(
            action=move.action,
            position=position,
            history=Conclusion(about.card, about.round, *what),
            signs=moves.signs(now, move),
            cards=moves.card_changes(now, move),
            commit=self.checkout.head,
            work=self.checkout.work,
            checks=self.runs,
            earlier_failures={
                run.command: failures[run.command]
                for run in self.runs
                if run.passed and run.command in failures
            },
            uncommitted=self.checkout.uncommitted[:50],
            heard=heard,
            terms=terms,
            self_review=self.self_review,
            included_changes=included,
            upstream=self.upstream,
            doubts=self.doubts,
            waivers=self.waivers,
            exempted=exempt_commits(self.standing_doubts) if move.action == "accept" else (),
            proof_notes=self.proof_notes,
            footing=self.footing and self.footing._replace(signed=bool(self.also_signed)),
        )
        return carried.into(handoff, now, move)


def due_checks(terms: Terms, move: Move, *, pinned: bool) -> list[Check]:
    """The card's, if `pinned`, and those of the documents that are handed in."""
    due = list(terms.checks) if pinned else []
    for document in filter(None, (move.document, move.manual)):
        due += [check for check in document.checks if check not in due]
    return due


def scope_is_due(now: Situation, move: Move) -> bool:
    """An accept need not look again at what a `done` report has answered for."""
    return bool(now.terms.scope) and move.gated and not now.reported_done
