"""One call of a hook: its workspace, its session, and what the hooks remember about that session."""

from __future__ import annotations

import os

from relay.base import files, quick_json, root, stamps, text
from relay.clients import hook_status
from relay.clients.adapters import base
from relay.clients.adapters.base import Client, Event
from relay.clients.hooks import home_ledger, settings_cache
from relay.play.sessions import file_stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from relay.project import Workspace

LOCK_SECONDS = 0.1


class HookCall:
    def __init__(self, client: Client, event: Event, scope: str, folder: str, *, guest: bool) -> None:
        self.client, self.event, self.scope, self.root = client, event, scope, folder
        self.checkout = root.checkout_of(folder)
        """The folder of the code. `root` is that of the records."""
        self.prefix = "" if self.checkout == folder else f"{root.ASIDE}/"
        self.guest = guest
        """The session is outside every workspace. `root` is the home ledger, whose baton it doesn't use."""
        self.fallback = ""
        """What to inject if the full answer fails or takes too long."""
        self.session = base.session(client.name, event.session)
        self.settings = settings_cache.load(folder, self.failed)
        self.project: str = (
            os.path.basename(os.path.realpath(event.cwd)) if guest else self.settings["project"]
        ) or "-"
        text.speak(self.settings["language"])
        text.locate_records(self.prefix, self.settings["dirs"])
        # By the client's own id: a client inside another may inherit its RELAY_SESSION.
        self._stem = file_stem(f"{client.name}:{event.session}")
        self.memory: dict[str, Any] = self.peek("hooks", "sessions", f"{self._stem}.json")

    @classmethod
    def of(cls, client: Client, event: Event, scope: str) -> HookCall | None:
        event.cwd = event.cwd or os.getcwd()
        event.session = stamps.safe_name(event.session)
        event.turn = stamps.safe_name(event.turn or "") or None
        inside = root.nearest(event.cwd) or _project_workspace()
        if not inside and event.trigger == base.BEFORE_WRITE:  # a session outside may write into one
            inside = next(filter(None, workspaces_of(event).values()), None) or _around(event.cwd)
        folder = inside or home_ledger.find()
        if folder and not event.session:
            raise ValueError(f"{event.name} names no session")
        return cls(client, event, scope, folder, guest=not inside) if folder else None

    def in_workspaces(self, *folders: str | None) -> list[HookCall]:
        """This call as the other ones among these workspaces see it, and the session's first workspace."""
        others = dict.fromkeys(it for it in (_project_workspace(), *folders) if it and it != self.root)
        return [HookCall(self.client, self.event, self.scope, folder, guest=False) for folder in others]

    # A step that fails must not keep the next from running: `with call: ...`

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, Exception):
            self.failed(error)
        return isinstance(error, Exception)

    def failed(self, error: Exception) -> None:
        hook_status.note_failure(self.root, self.client.name, error)

    # The workspace

    def workspace(self) -> Workspace:
        """The full workspace, which is slow to import. Its locks time out at once."""
        from pathlib import Path

        from relay.base import config
        from relay.project import Workspace

        settings = config.load(Path(self.root))
        limits = settings.limits._replace(lock_seconds=LOCK_SECONDS)
        return Workspace(Path(self.root), settings._replace(limits=limits))

    def inside(self, path: str) -> str | None:
        """A real path, from the top of the code. None if it is elsewhere."""
        prefix = os.path.join(self.checkout, "")
        return path[len(prefix) :].replace(os.sep, "/") if path.lower().startswith(prefix.lower()) else None

    def records(self, paths: list[str]) -> list[str]:
        """Those of the paths from `inside` that are among the records, from the records' own folder."""
        return [path[len(self.prefix) :] for path in paths if path.lower().startswith(self.prefix)]

    def peek(self, *path: str) -> dict[str, Any]:
        return quick_json.peek(os.path.join(self.root, root.PRIVATE, *path))

    # The session

    @property
    def turn(self) -> str | None:
        return self.event.turn or self.memory.get("turn")

    def remember(self, **values: object) -> None:
        self.memory |= values
        files.write(self._file("json"), quick_json.dumps(self.memory), durable=False)

    def first(self, *what: str | None) -> bool:
        """True once in a session for each `what`, even among hooks that run side by side."""
        try:
            with open(self._file(stamps.digest(*what)[:16]), "xb"):
                return True
        except FileExistsError:
            return False

    def is_twin(self, context: str) -> bool:
        """Whether relay is installed twice, as for the user and the project, and the other hook answers."""
        write = (context or self.event.tool_call) if self.event.trigger in base.WRITES else None
        what = (self.event.name, self.turn, write)
        try:
            twin = self.first(*what, self.scope) and not self.first(*what)
            if twin:
                files.write(self._file("twins"), b"", durable=False)
        except OSError:
            return False
        return twin

    def twin_has_write(self) -> bool:
        """Whether the other hook records this write. Without a twin, that costs no file for each write."""
        return bool(self.event.tool_call) and os.path.exists(self._file("twins")) and self.is_twin("")

    def _file(self, suffix: str) -> str:
        return os.path.join(root.private_dir(self.root, "hooks", "sessions"), f"{self._stem}.{suffix}")


def _project_workspace() -> str | None:
    """The workspace in which the session was started. Its shell may have moved on since."""
    started_in = os.environ.get("CLAUDE_PROJECT_DIR")
    return root.nearest(started_in) if started_in else None


def workspaces_of(event: Event) -> dict[str, str | None]:
    """The workspace of each file that is written."""
    return {target: _around(os.path.dirname(target)) for target in event.targets()}


def _around(folder: str) -> str | None:
    """The closest workspace, even beyond a repository that is nested in it."""
    while not (found := root.nearest(folder)):
        while not os.path.lexists(os.path.join(folder, ".git")) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return found
