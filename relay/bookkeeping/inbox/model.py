"""Jobs, the proposals that are made from them, and what becomes of each proposal."""

from typing import Any, NamedTuple

from relay.bookkeeping.modes import SHADOW


class Job(NamedTuple):
    """One captured message."""

    n: int
    id: str
    kind: str
    session: str
    turn: str
    """The same for a prompt and its replies."""
    time: str
    """When it happened, in UTC."""
    origin: str
    device: str
    project: str
    mode: str
    batch: int
    attempts: int
    envelope: dict[str, Any]

    @property
    def text(self) -> str:
        return str(self.envelope.get("text", ""))

    @property
    def messages(self) -> list[str]:
        return self.envelope.get("messages") or [self.text]

    @property
    def shadow(self) -> bool:
        return self.mode == SHADOW


class Proposal(NamedTuple):
    """Something to record. `action` names a row of `effects.EFFECTS`, or else a kind of inbox item."""

    action: str
    fields: dict[str, Any]
    op: str = ""
    """Its identity. Left empty, it is made from the job and the proposal's place in the list."""
    text: str = ""


class Operation(NamedTuple):
    """A proposal in the journal, and what became of it."""

    n: int
    op: str
    digest: str
    target: str
    mode: str
    batch: int
    job: int
    session: str
    turn: str
    source: str
    proposal: Proposal
    state: str
    attempts: int
    row: str | None
    """The task or entry that it made, moved or found."""
    fingerprint: str | None
    """That row's fingerprint after the operation."""
    reason: str

    @property
    def event_id(self) -> str:
        """Known before the write, so that after a crash the ledger shows whether the event was written."""
        return f"op:{self.op}:{self.digest}"


class Ruling(NamedTuple):
    """Why a proposal is not applied."""

    reason: str
    item: str | None = None
    """The kind of inbox item that it becomes. None if nobody needs to act."""
    row: str | None = None
