"""What each of the baton's events says.

An event holds its outcome, never just the request. So folding needs no rule of play, and a later rule
can't change what an old event means.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from relay.base.config import REVIEWER
from relay.ledger.events import Event
from relay.protocol import codec
from relay.protocol.codec import Private, Sparse

SUBJECT = "baton"
EXEMPT = "exempt"
"""The subject of an exemption's event, and the name of its doubt."""
IDLE, WORKING, REVIEW, RECALLED = "idle", "working", "review", "recalled"
SELF = "self"
"""Stands for an event's own id, which it can't know while it is written."""

Signs = Mapping[str, str | None]
"""Each document's hash by its path. None releases the document."""


class Position(NamedTuple):
    """Where the ball is."""

    turn: str = REVIEWER
    phase: str = IDLE
    awaiting: str = ""
    card: str | None = None
    round: int = 0
    report: str | None = None
    verdict: str | None = None
    manual: str | None = None
    question: str | None = None
    """What the person was asked and has not answered."""
    issued: str | None = None
    """The event that holds the card's pinned terms."""
    reported: str | None = None
    """The event that holds the evidence of the report under review."""


class Check(NamedTuple):
    command: str
    expected: list[str]
    once: Sparse[bool] = False
    """It has side effects, so no baseline or experiment runs it."""


class Results(NamedTuple):
    """The names of the tests of one run."""

    passed: Sequence[str] = ()
    failed: Sequence[str] = ()
    skipped: Sequence[str] = ()
    total: int = 0
    """How many passed or failed. Some runners name only those that fail."""
    exact: bool = False
    """Read from JUnit XML, not from what the runner printed."""
    symptom: str = ""
    """A hash of the errors that it printed, which is the same in any folder."""


class Run(NamedTuple):
    """What one check did."""

    command: str
    exit: int | None
    """None if it ran out of time."""
    matched: list[str]
    missing: list[str]
    output_sha256: str
    work: str
    seconds: float
    tail: Private[str] = ""
    """The end of its output, which may hold secrets."""
    reused: bool = False
    summary: Sparse[str] = ""
    """The test runner's own count, where one was recognised."""
    tolerated: Sparse[Sequence[str]] = ()
    """The tests that made it fail, where all of them had failed at the base too."""
    results: Private[Results | None] = None

    @property
    def passed(self) -> bool:
        return self.exit == 0 and not self.missing

    @property
    def blocks(self) -> bool:
        return not (self.passed or self.tolerated)

    def is_of(self, check: Check) -> bool:
        return self.command == check.command and {*self.matched, *self.missing} == set(check.expected)


class Baseline(NamedTuple):
    """What one check did on the card's base."""

    command: str
    outcome: str
    """`passed`, `failed`, `timeout`, or `unrunnable` where the shell found no such program."""
    exit: int | None
    tests: int = 0
    """How many gave a result."""
    failing: Sequence[str] = ()
    exact: bool = False
    symptom: str = ""
    """As in `Results`."""
    said: Private[str] = ""
    """Why it failed, where no test says so."""
    rewrote: Private[Sequence[str]] = ()
    """The tracked files that it changed."""


class Proof(NamedTuple):
    """What the experiments go by: `[proof]`, and what relay saw when the card was issued."""

    tests: Sequence[str] = ()
    share: Sequence[str] = ()
    setup: Sequence[str] = ()
    changes_tests: Sequence[str] = ()
    since: float = 0
    """When the card was first issued, in seconds since 1970."""
    baseline: Sequence[Baseline] = ()
    files: Mapping[str, str] = {}
    """The hashes of relay.toml, the guides and the waiting cards."""
    earlier: Mapping[str, str] = {}
    """The checks of the goal's accepted cards: the card by the command."""


class Doubt(NamedTuple):
    """Something that an accept must answer."""

    name: str
    detail: str
    subjects: Sequence[str] = ()
    """The tests, files or commands that it is about."""


class Terms(NamedTuple):
    """What a card is judged on. Pinned when it is issued, so that no later edit softens anything."""

    criteria: Sequence[int] = ()
    checks: Sequence[Check] = ()
    project_checks: Sequence[str] = ()
    check_seconds: float = 0
    self_review: bool = False
    scope: Sequence[str] = ()
    base: str | None = None
    """The commit on which the card was first issued."""
    scope_base: str | None = None
    """The last commit whose changes were held against the scope."""
    free_form: bool = False
    """An adopted card, which need not have a card's parts."""
    amendment: str | None = None
    after: Sequence[str] = ()
    rework_of: Sequence[str] = ()
    continues: Sequence[str] = ()
    covers: Sparse[Sequence[str]] = ()
    """The keys of the plan's items that its accept closes."""
    proof: Sparse[Proof | None] = None
    """None where relay.toml had no `[proof]`."""

    @property
    def own_checks(self) -> Sequence[Check]:
        """The card's. Those of relay.toml follow them."""
        return self.checks[: len(self.checks) - len(self.project_checks)]


class Footing(NamedTuple):
    """What a card's work stands on, where the repository has a trunk."""

    fork: str
    """The last commit that it shares with the trunk."""
    paths: Sequence[str]
    """Of the card's own change."""
    follows: Sparse[str | None] = None
    """The accept before it on the same branch."""
    unreviewed: Sparse[Sequence[str]] = ()
    """What the branch changes outside this card and those before it."""
    signed: Sparse[bool] = False
    """The reviewer has signed for that too."""


class Exemption(NamedTuple):
    """A commit that is no part of any card. It moves no ball, so it is not among the baton's events."""

    commit: str
    subject: str
    patch: str
    """Git's patch id, which finds the commit again after a rebase."""
    paths: Sequence[str]
    reason: str
    actor: str


class CardChange(NamedTuple):
    id: str
    title: str
    state: str
    """A task's state, or `dropped`."""


class Conclusion(NamedTuple):
    """One line of the history."""

    card: str | None
    round: int
    by: str
    action: str
    conclusion: str
    self_review: Sparse[bool] = False
    included_changes: Sparse[bool] = False


class Message(NamedTuple):
    """The person's words for the next brief."""

    text: str
    purpose: str
    """goal, answer, remark or recall."""


class Item(NamedTuple):
    """One line of the plan."""

    id: str
    text: str
    key: str
    """What cards cover. A revision may change the id, and never this."""
    details: Sparse[str] = ""
    dropped: Sparse[str] = ""
    """The reason."""


class Withdrawal(NamedTuple):
    """An accept that the person took back."""

    reason: str
    base: str | None
    commit: str | None
    """With `base`, the ends of the work that had been accepted."""


class Started(NamedTuple):
    position: Position
    foreign: Sequence[str]
    """Files that were in relay's folders before it came."""
    message: Sparse[Message | None] = None
    adopted_history: Sparse[Sequence[str] | None] = None
    signs: Sparse[Signs] = {}  # noqa: RUF012 (never changed)
    cards: Sparse[Sequence[CardChange]] = ()
    terms: Sparse[Terms | None] = None


class HandedOff(NamedTuple):
    action: str
    position: Position
    history: Conclusion
    signs: Signs
    cards: Sequence[CardChange]
    commit: str | None
    work: str
    checks: Sequence[Run]
    earlier_failures: Mapping[str, int]
    """How often each check that now passes had failed on the same work."""
    uncommitted: Sequence[str]
    heard: Sequence[str]
    """The messages that the reviewer has dealt with."""
    terms: Sparse[Terms | None] = None
    self_review: Sparse[bool] = False
    included_changes: Sparse[Sequence[str]] = ()
    upstream: Sparse[Sequence[str]] = ()
    """The spans of commits that merges and rebases had brought since the card's base."""
    footing: Sparse[Footing | None] = None
    exempted: Sparse[Sequence[str]] = ()
    """Of an accept: the commits whose exemption it waives."""
    branch: Sparse[str | None] = None
    """With records aside: the code's branch on which a card was issued or reported."""
    hook_files: Sparse[Sequence[str]] = ()
    """Files that a pre-commit hook wrote into the commit of its documents."""
    goal_stands: Sparse[bool] = False
    """No card goes out, yet items of the plan are open or cards wait."""
    earlier: Sparse[Mapping[str, str]] = {}  # noqa: RUF012
    """Where the goal stands: `Proof.earlier`, for its next card."""
    waits: Sparse[Mapping[str, Sequence[str]]] = {}  # noqa: RUF012
    """What each waiting card names under `After`."""
    removed: Sparse[Sequence[str]] = ()
    """Waiting cards whose files are gone."""
    lessons: Sparse[Sequence[str]] = ()
    """The executor proposes them, and the reviewer keeps them."""
    findings: Sparse[Sequence[str]] = ()
    """Of a rework: F1, F2 and so on."""
    answered: Sparse[Sequence[str]] = ()
    """Of a report: the ids of the findings that it answers."""
    later: Sparse[Sequence[str]] = ()
    """Of a verdict: what becomes a task."""
    doubts: Sparse[Sequence[Doubt]] = ()
    """With a report, all of them. With an accept, those that the report did not have."""
    waivers: Sparse[Mapping[str, str]] = {}  # noqa: RUF012 (never changed)
    """The verdict's reason for each doubt that it waives."""
    proof_notes: Sparse[Sequence[str]] = ()
    """One line each. They need no answer."""


class Told(NamedTuple):
    message: Message
    awaiting: Sparse[str | None] = None
    """Replaces the holder's, and closes an open question."""
    holds: Sparse[Sequence[str]] = ()
    """Of a new goal: the waiting cards that were written for an earlier one."""


class Recalled(NamedTuple):
    position: Position
    history: Conclusion
    cards: Sequence[CardChange]
    message: Message
    withdrawn: Sparse[Withdrawal | None] = None
    goal: Sparse[str | None] = None
    """One that had closed, and stands again."""


class CardSet(NamedTuple):
    """Drops a waiting card, or sends an accepted one back to the queue. The ball stays where it is."""

    history: Conclusion
    cards: Sequence[CardChange]
    signs: Sparse[Signs] = {}  # noqa: RUF012
    message: Sparse[Message | None] = None
    withdrawn: Sparse[Withdrawal | None] = None
    goal: Sparse[str | None] = None


class Planned(NamedTuple):
    """The whole plan, as it now stands."""

    items: Sequence[Item]
    reason: Sparse[str] = ""
    draft: Sparse[str | None] = None
    """The hash of the reviewer's plan document, where that is the source."""
    goal: Sparse[str | None] = None
    """Set where none stood."""
    closes: Sparse[bool] = False
    """Nothing is left of the goal."""
    awaiting: Sparse[str | None] = None


class Remembered(NamedTuple):
    text: str


class Forgot(NamedTuple):
    id: str


class Resolved(NamedTuple):
    """Joins the lines of a fork."""

    position: Position
    history: Conclusion
    signs: Signs
    cards: Sequence[CardChange]
    kept: str
    renamed: Mapping[str, str]
    goal: Sparse[str | None] = None
    """That of the kept line."""
    plan: Sparse[Sequence[Item] | None] = None
    """That of the kept line, where another line had another goal."""
    covers: Sparse[Mapping[str, Sequence[str]] | None] = None
    """The keys of the items of `plan` that each card covers."""


class LossAccepted(NamedTuple):
    """These event files and ids are no longer expected."""

    reason: str
    files: Sequence[str]
    ids: Sequence[str]
    signs: Signs
    position: Sparse[Position | None] = None
    """Bridges the gap, where a move of the ball was lost."""


Payload = (
    Started | HandedOff | Told | Recalled | Resolved | LossAccepted | CardSet | Planned | Remembered | Forgot
)
MovesCards = Started | HandedOff | Recalled | Resolved
ChangesCards = MovesCards | CardSet
Concludes = HandedOff | Recalled | Resolved | CardSet
SignsDocuments = Started | HandedOff | Resolved | LossAccepted | CardSet

KINDS: dict[type[Payload], str] = {
    Started: "baton.init",
    HandedOff: "baton.handoff",
    Told: "baton.tell",
    Recalled: "baton.recall",
    Resolved: "baton.resolve",
    LossAccepted: "ledger.removal",
    CardSet: "baton.card",
    Planned: "baton.plan",
    Remembered: "baton.remember",
    Forgot: "baton.forget",
}
_PAYLOADS = {kind: payload for payload, kind in KINDS.items()}


def decode(event: Event) -> Payload | None:
    """None for an event that is not the baton's."""
    return codec.load(_PAYLOADS[event.kind], event.data) if event.kind in _PAYLOADS else None


def position_after(payload: Payload | None) -> Position | None:
    """None unless the event is a *move* of the ball. A move's parents are the moves that it follows."""
    return payload.position if isinstance(payload, MovesCards | LossAccepted) else None


def subjects(payload: Payload) -> list[str]:
    cards = [card.id for card in payload.cards] if isinstance(payload, ChangesCards) else []
    concluded = payload.history.card if isinstance(payload, Concludes) else None
    if concluded and concluded not in cards and (not cards or isinstance(payload, HandedOff)):
        cards.insert(0, concluded)
    if isinstance(payload, HandedOff) and payload.exempted:
        return [SUBJECT, *cards, EXEMPT]
    return [SUBJECT, "ledger"] if isinstance(payload, LossAccepted) else [SUBJECT, *cards]


def exempt_commits(doubts: Iterable[Doubt]) -> list[str]:
    return [commit for doubt in doubts if doubt.name == EXEMPT for commit in doubt.subjects]
