"""Going on after play was cut off. Only what is mechanical is mended; the rest stays an anomaly."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from relay.baton import anomalies, handoff, statefile
from relay.baton.attempt import Request
from relay.baton.core import Baton
from relay.baton.state import TELL
from relay.config import EXECUTOR
from relay.errors import Refused
from relay.runner.journal import Mark

# From the mark's last touch to the end of everything that the run started.
_LINGER_SECONDS = 10


def remove_git_locks(baton: Baton, mark: Mark) -> None:
    """The locks of a git that was killed with the run: made while it lived, and held by nobody now."""
    if mark.since is None:
        return
    repo = baton.workspace.repo
    locks = [
        repo.git_dir / "index.lock",
        repo.git_dir / "HEAD.lock",
        *repo.common_dir.glob("refs/heads/**/*.lock"),
    ]
    for lock in locks:
        with suppress(OSError):
            made = lock.stat().st_mtime
            if mark.since - 1 <= made <= mark.until + _LINGER_SECONDS:
                time.sleep(1)  # an editor's built-in git has no process to find, but is quick
                if not _git_is_running(baton) and lock.stat().st_mtime == made:
                    lock.unlink()
                    baton.warnings.append(Refused("run.lock-removed", path=lock.resolve()))


def _git_is_running(baton: Baton) -> bool:
    """Git works from the top of its checkout, or from its own folder."""
    root, repo = baton.workspace.root, baton.workspace.repo
    for found in psutil.process_iter(["name", "status"]):
        if (found.info["name"] or "").startswith("git") and found.info["status"] != psutil.STATUS_ZOMBIE:
            with suppress(psutil.Error):
                folder = Path(found.cwd())
                inside = (folder.is_relative_to(place) for place in (root, repo.common_dir.resolve().parent))
                if root.is_relative_to(folder) or any(inside):
                    return True
    return False


def finish_handoff(baton: Baton) -> None:
    """Commit a handoff that is recorded. The ball has moved already, so nothing is decided here."""
    with baton.writing():
        unfinished = anomalies.unfinished_handoff(baton, baton.workspace.repo.status())
        if unfinished and len(baton.state.tips) == 1:
            handoff.hand_off(baton, Request(role=unfinished.data["history"]["by"]))


def finish_tell(baton: Baton) -> None:
    """Write the views of a goal that was recorded just before the kill."""
    with baton.writing():
        last = baton.event(baton.state.event)
        if last.kind == TELL and statefile.read(baton.workspace).get("event") != last.id:
            baton.write_views()


def finish_report(baton: Baton) -> None:
    """Hand in a report that the executor committed before it was cut off. The whole checklist applies."""
    found = anomalies.find(baton, baton.workspace.repo.status())
    if [anomaly.code for anomaly in found] == ["turn-not-flipped"]:
        baton.warnings += handoff.hand_off(baton, Request(role=EXECUTOR)).problems
