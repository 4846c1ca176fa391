"""The workspaces that are served."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from relay.base import files, text
from relay.base.errors import RelayError, Unavailable, from_os_error
from relay.base.root import SETTINGS
from relay.bookkeeping.inbox.store import Inbox
from relay.ledger.events import Author
from relay.ledger.store import Ledger
from relay.play.baton import Baton
from relay.project import Workspace
from relay.tasks.model import PERSON
from relay.web import now, playing

GLANCE_SECONDS = 60
"""How long a change may go unseen that touches none of the watched files."""


class Glance(NamedTuple):
    taken: float
    checked: float
    """When git was last asked whether an event is missing or was edited."""
    events: int
    activity: object
    stamps: dict[str, str]
    data: dict[str, Any]


class Site:
    def __init__(self, name: str, workspace: Workspace) -> None:
        self.name, self.root = name, workspace.records.root
        self.workspace = workspace
        """With the settings that it had at the start. A request reads them afresh."""
        self._glances: dict[str, Glance] = {}
        self._glancing = threading.Lock()
        self._git_dir: Path | None = None
        self._memos: dict[str, Any] = {}

    @contextmanager
    def opened(self) -> Iterator[Baton]:
        """For one request. It acts as the person, even if the server was started in an agent's shell."""
        if not (self.root / SETTINGS).is_file():  # any write would make the folder again
            raise Unavailable("serve.moved", folder=self.root)
        try:
            workspace = Workspace(self.root)
            with Ledger(workspace) as ledger:
                ledger.acting = Author(PERSON, "web", workspace.device, None)
                ledger.memos = self._memos  # or each request would parse the whole state again
                yield Baton(workspace, ledger)
        except OSError as error:
            raise from_os_error(error) from None

    def glance(self) -> Glance:
        """The Now page's part for this workspace. It is kept until a file changes."""
        with self._glancing:
            kept = self._glances.get(text.language())
            activity = self._inbox_stamp(), playing.stamp(self.root)
            if kept and not 0 <= time.time() - kept.checked < GLANCE_SECONDS:
                kept = None
            touched = kept and any(files.stamp(path) != stamp for path, stamp in kept.stamps.items())
            if not kept or kept.activity != activity or touched:
                kept = self._glances[text.language()] = self._look(activity, kept)
            return kept

    def last_glance(self) -> Glance:
        """Good enough for the badges: an open page asks for a current one every second."""
        return self._glances.get(text.language()) or self.glance()

    def _inbox_stamp(self) -> int | None:
        with suppress(RelayError, OSError), Inbox(self.workspace) as inbox:
            return inbox.stamp() if inbox.path.exists() else None
        return None

    def _look(self, activity: object, last: Glance | None) -> Glance:
        taken = checked = time.time()
        events, settings = 0, str(self.root / SETTINGS)
        stamps = {settings: files.stamp(settings)}
        try:
            with self.opened() as baton:
                self._git_dir = self._git_dir or baton.records.repo.git_dir
                for path in (self._git_dir, *now.watched(baton)):  # first, so that no change slips in between
                    stamps[str(path)] = files.stamp(path)
                events = baton.ledger.query("SELECT count(*) FROM events")[0][0]
                # `git status` grows with the ledger, so it is spared while the ledger only gains events.
                if last and not last.data["anomalies"] and events >= last.events:
                    checked = last.checked
                data = now.of_workspace(baton, thorough=checked == taken)
        except RelayError as error:  # one broken workspace must not hide the others
            data = now.of_broken(error)
        return Glance(taken, checked, events, activity, stamps, {"name": self.name, **data})


def named(workspaces: Sequence[Workspace]) -> dict[str, Site]:
    """Each workspace under its project's name. Two checkouts of one project go by their folders."""
    distinct = {workspace.records.root: workspace for workspace in workspaces}.values()
    projects = [workspace.config.project for workspace in distinct]
    sites: dict[str, Site] = {}
    for workspace, project in zip(distinct, projects, strict=True):
        name = text.one_line(project if projects.count(project) == 1 else workspace.code.root.name)
        while not name or name in sites:
            name = f"{name}-{len(sites) + 1}"
        sites[name] = Site(name, workspace)
    return sites
