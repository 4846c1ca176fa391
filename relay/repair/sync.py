"""`relay sync`: fetching the branch of records, joining it with this machine's, and pushing it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from relay.base import files
from relay.base.errors import Refused, RelayError
from relay.base.root import STATE
from relay.base.text import gist, listing
from relay.base.warned import Warned
from relay.git import remote
from relay.git.branch import Branch
from relay.git.record_branches import is_shared
from relay.git.remote import Remote
from relay.ledger import integrity
from relay.ledger.store import EVENTS
from relay.play import anomalies, signatures, state_file
from relay.play.baton import Baton
from relay.project import RecordsAside
from relay.protocol import codec
from relay.protocol.events import KINDS, SUBJECT, Planned
from relay.repair import rebuild
from relay.repair.views import Views

_TRIES = 3
"""Another machine may push between this one's fetch and its push."""


class Synced(NamedTuple):
    remote: str
    branch: str
    received: int
    """Events that this machine did not have."""
    pushed: bool


def sync(baton: Baton, views: Views, remote_name: str | None) -> Warned[Synced]:
    """The lock is not held while the network is waited for."""
    if not isinstance(baton.records, RecordsAside):
        raise Refused("aside.nothing-to-sync")
    branch, received = baton.records.repo, 0
    warnings: list[RelayError] = []
    far = Remote(branch, remote_name)
    theirs, failure = far.fetch(), None
    for _ in range(_TRIES):
        with baton.writing():
            _commit_pending(baton, branch)
            if theirs:
                count, noted = _join(baton, views, branch, theirs)
                received, warnings = received + count, warnings + noted
        # A fork that was pushed would be resolved on every machine, and so fork again.
        behind = branch.tip() != theirs and not baton.state.forked
        if not (failure := far.push() if behind else None):
            return Warned(Synced(far.name, branch.full_name, received, behind), warnings)
        if theirs == (theirs := far.fetch()):
            break
    assert failure
    raise failure


def _commit_pending(baton: Baton, branch: Branch) -> None:
    """Damage must not reach the other machines, and is not to be buried under what they send."""
    status = branch.status()
    anomalies.stop_at([loss.anomaly() for loss in integrity.losses(baton.ledger, status.changed)])
    anomalies.stop_at([*baton.ledger.damaged()])
    state_file.read(baton.workspace)
    baton.commit("ledger")


def _join(baton: Baton, views: Views, branch: Branch, theirs: str) -> Warned[int]:
    """The files are written before the branch moves, so the next sync finishes one that was killed."""
    ours = branch.tip()
    assert ours
    base = remote.common_ancestor(branch, ours, theirs)
    if base == theirs:  # a killed sync may have got this far
        return Warned(0, list(_settle(baton, views, [], {})))
    mine, other, before = (branch.blobs(commit) for commit in (ours, theirs, base))
    moved = [path for path in before | other if other.get(path) not in (before.get(path), mine.get(path))]
    both = {path for path in moved if mine.get(path) != before.get(path)}
    wanted = (side[path] for path in moved for side in (before, mine, other) if path in side)
    blobs = branch.objects(wanted)

    def text(side: Mapping[str, str], path: str) -> bytes | None:
        return blobs[side[path]] if path in side else None

    changes, clashes = {path: text(other, path) for path in moved if path not in both}, {}
    warnings: list[RelayError] = []
    for path in sorted(both):
        texts = (text(side, path) for side in (before, mine, other))
        changes[path], lost = _merged(baton, branch, path, *texts)
        if lost and not base and is_shared(path):  # this machine's `init` began anew, with relay's defaults
            changes[path] = text(other, path)
            copy = baton.records.rescue(path, text(mine, path))
            warnings.append(Refused("aside.theirs-taken", path=path, copy=copy))
        elif lost:
            clashes[path] = text(other, path) or b""
    changes = {path: content for path, content in changes.items() if content != text(mine, path)}
    warnings += _write(baton, branch, changes, {path: text(mine, path) for path in changes})
    if base == ours:
        branch.run("update-ref", branch.ref, theirs, ours)
    else:
        branch.write("relay: sync", changes, [ours, theirs])
    baton.refresh()
    warnings += _settle(baton, views, [*changes, *clashes], clashes)
    warnings += _overwritten_plan(baton, mine, other)
    return Warned(sum(path.startswith(f"{EVENTS}/") and path not in mine for path in changes), warnings)


def _merged(
    baton: Baton, branch: Branch, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None
) -> tuple[bytes | None, bool]:
    """A file that both sides changed, and whether some of their text is not in it.

    Two documents are never blended into a third.
    """
    if ours is None or theirs is None:
        return theirs if ours is None else ours, False
    if path == STATE:
        both = state_file.joined(base, ours, theirs)
        return (state_file.render(both[0]).encode(), bool(both[1])) if both else (ours, True)
    whole = baton.layout.is_document(path) or path in baton.state.signed
    content = remote.merged_text(branch, base, ours, theirs) if base and not whole else None
    return (ours, True) if content is None else (content, False)


def _overwritten_plan(baton: Baton, *sides: Mapping[str, str]) -> Iterator[RelayError]:
    """Each change records the whole plan, so of two at once only the later stands."""
    kind = KINDS[Planned]
    plans = {f"{EVENTS}/{event.file}": event for event in baton.ledger.about(SUBJECT) if event.kind == kind}
    last = [next((path for path in reversed(plans) if path in side), "") for side in sides]
    if any(not path or all(path in side for side in sides) for path in last):
        return
    stands = baton.state.progress.items
    items = (item for path in last for item in codec.load(Planned, plans[path].data).items)
    if lost := [gist(item.text) for item in items if item not in stands]:
        yield Refused("aside.plan-overwritten", items=listing(lost))


def _write(
    baton: Baton, branch: Branch, changes: Mapping[str, bytes | None], committed: Mapping[str, bytes | None]
) -> Iterator[RelayError]:
    """Documents go before the events that sign them. A draft that is in the way is kept."""
    records, scratch = baton.records, baton.workspace.private("tmp")
    for path in sorted(changes, key=lambda path: (path == STATE, path.startswith(EVENTS))):
        content, file = changes[path], records.root / path
        if not records.contains(path):
            raise Refused("baton.link", path=path)
        if branch.on_disk(path) not in (None, content, committed[path]):
            yield Refused("repair.rescued", path=path, copy=records.rescue(path))
        if content is None:
            file.unlink(missing_ok=True)
        else:
            files.write(file, content, scratch=scratch, durable=False)


def _settle(
    baton: Baton, views: Views, touched: list[str], clashes: Mapping[str, bytes]
) -> Iterator[RelayError]:
    """Of a file's two texts the signed one stays, else this machine's. After a fork, `resolve` says."""
    records, state = baton.records, baton.state
    for path, theirs in clashes.items():
        if path not in state.signed:
            yield Refused("aside.both-changed", path=path, copy=records.rescue(path, theirs))
    if state.forked:
        return
    for path in set(touched).intersection(signatures.broken(baton.ledger, state.signed)):
        if (content := signatures.recover(records, path, state.signed[path])) is not None:
            if records.exists(path):
                yield Refused("repair.rescued", path=path, copy=records.rescue(path))
            records.put(path, content)
    yield from rebuild.rebuild(baton, views).warnings
    baton.commit("sync", signatures.intact(records, state.signed, touched))
