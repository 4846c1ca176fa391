"""What lies in and around the checkout without being the work."""

import hashlib
import os
import stat
from collections.abc import Collection, Container
from contextlib import suppress
from pathlib import Path

from relay.base import files
from relay.git.repo import Repo


def not_work(repo: Repo, untracked: Collection[str]) -> set[str]:
    """What clients put into a checkout: a subagent's worktree, and a sandbox's placeholders."""
    found = {path for path in untracked if _is_placeholder(repo.folder, path)}
    if folders := [path for path in untracked if path.endswith("/")]:
        registered = repo.worktrees()
        found.update(path for path in folders if (repo.folder / path).resolve() in registered)
    return found


def _is_placeholder(root: Path, path: str) -> bool:
    """A sandbox guards a settings file that doesn't exist with an empty read-only one, or with /dev/null."""
    with suppress(OSError):
        if "/" not in path or path.startswith("."):
            it = os.lstat(root / path)
            return stat.S_ISCHR(it.st_mode) or (
                stat.S_ISREG(it.st_mode) and not it.st_size and not it.st_mode & 0o222
            )
    return False


class Elsewhere:
    """The rest of the repository, for a workspace in a subfolder. Its paths begin with `../`."""

    def __init__(self, repo: Repo) -> None:
        self._folder, self._committed = repo.folder, ""
        self._changed: list[str] = []
        self.untracked: list[str] = []
        if not (prefix := repo.prefix):
            return
        up, status = "../" * prefix.count("/"), repo.whole.status()
        self._changed = [up + path for path in status.changed if not path.startswith(prefix)]
        self.untracked = [up + path for path in status.untracked if not path.startswith(prefix)]
        self._committed = repr([row for row in repo.whole.tree().items() if not row[0].startswith(prefix)])

    def with_work(self, work: str, products: Container[str]) -> str:
        """A hash of all that a check may read. It differs after any change but a check's own."""
        dirty = [*self._changed, *(path for path in self.untracked if path not in products)]
        if not (self._committed or dirty):
            return work
        stamps = [(path, files.stamp(self._folder / path)) for path in dirty]
        return hashlib.sha256(f"{work}{self._committed}{stamps}".encode()).hexdigest()
