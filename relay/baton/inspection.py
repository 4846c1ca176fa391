"""`verify` and `doctor`: looking at everything, and changing nothing."""

from collections.abc import Iterator
from contextlib import suppress

from relay.baton import anomalies, archive, entry, reading, statefile, work
from relay.baton.core import Baton
from relay.baton.layout import guide_path, history_path
from relay.config import ROLES
from relay.errors import Anomaly, Refused, RelayError
from relay.ledger import integrity, views
from relay.ledger.store import EVENTS
from relay.root import STATE
from relay.text import listing, t


def verify(baton: Baton) -> list[RelayError]:
    """Everything that differs from what was recorded, with every event file read afresh."""
    found = _differences(baton)
    if found:
        with suppress(OSError), baton.writing():  # it may have been a write in progress
            found = _differences(baton)
    return found


def _differences(baton: Baton) -> list[RelayError]:
    baton.ledger.reread()
    baton.refresh()
    found: list[RelayError] = list(integrity.problems(baton.ledger))
    expected = views.expected(baton.ledger)
    if of_state := anomalies.of_state(baton, baton.workspace.repo.status()):
        found += of_state
    else:
        found += anomalies.of_documents(baton)
        expected[history_path(baton.config.dirs)] = statefile.render_history(baton.state)
    for path, content in expected.items():
        if content is None or not baton.workspace.holds(path, content):
            found.append(Anomaly("anomaly.view-differs", path=path))
    return _distinct(found)


def unreviewed(baton: Baton) -> Refused | None:
    """Why the work at HEAD is not what the last accept signed."""
    if not baton.state.accepted:
        return Refused("repair.never-accepted")
    accept, now = baton.event(baton.state.accepted).data, work.at(baton, "HEAD")
    if work.digest(now) == accept["work"]:
        return None
    changes = work.changes_since(baton, accept["commit"], now) or [t("brief.unavailable")]
    return Refused("repair.unreviewed", card=accept["history"]["card"], changes=listing(changes, 40))


def diagnose(baton: Baton) -> list[RelayError]:
    """Every problem, set-up included. What is only worth knowing goes to `baton.warnings`."""
    found: list[RelayError] = []
    for examine in (verify, _play, _git, _entry_files, _budgets):
        try:
            found += examine(baton)
        except RelayError as error:
            found.append(error)
    return _distinct(found)


def _play(baton: Baton) -> list[RelayError]:
    status = baton.workspace.repo.status()
    if status.detached:
        baton.warnings.append(Refused("baton.detached-head"))
    if handoff := anomalies.unfinished_handoff(baton, status):
        return [Anomaly("anomaly.handoff-interrupted", role=handoff.data["history"]["by"])]
    return anomalies.find(baton, status)


def _git(baton: Baton) -> list[RelayError]:
    baton.workspace.repo.require_committable(
        [STATE, f"{EVENTS}/x.json", *(f"{name}/x.md" for name in baton.config.dirs)]
    )
    baton.workspace.repo.wait_for_index()
    return []


def _entry_files(baton: Baton) -> Iterator[RelayError]:
    workspace = baton.workspace
    for role in ROLES:
        if not baton.exists(path := guide_path(baton.config.dirs, role)):
            yield Refused("setup.no-guide", path=path)
    for name, line in entry.IMPORTS.values():
        if baton.exists(name) and entry.lacks_import(workspace, name):
            yield Refused("setup.no-import", path=name, line=line)
    reading.l0(workspace)
    if (size := (workspace.root / entry.ENTRY).stat().st_size) > entry.BUDGET:
        baton.warnings.append(Refused("setup.entry-large", path=entry.ENTRY, size=size, limit=entry.BUDGET))


def _budgets(baton: Baton) -> Iterator[RelayError]:
    fields = statefile.read(baton.workspace)
    archive.in_full(baton.workspace, fields)
    baton.warnings += filter(None, [archive.alarm(fields)])
    for used in reading.usage(baton):
        if used.bytes > used.limit and used.name != STATE:
            yield Refused("document.over-budget", path=used.name, size=used.bytes, limit=used.limit)


def _distinct(problems: list[RelayError]) -> list[RelayError]:
    return list({problem.message: problem for problem in problems}.values())
