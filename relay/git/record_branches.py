"""A repository's `relay/*` branches: which there are, which one a checkout uses, and what they hold."""

import os
import re
from pathlib import Path

from relay.base import files
from relay.base.errors import Unavailable
from relay.base.root import ASIDE_MARK, SETTINGS
from relay.git.command import by_path, decode
from relay.git.repo import Repo

PREFIX = "relay/"
MAIN = "main"


def tips(repo: Repo) -> dict[str, str]:
    """The commit of each local or remote-tracking branch of records, by its full name."""
    patterns = (f"refs/heads/{PREFIX}", f"refs/remotes/**/{PREFIX}**")
    rows = decode(repo.run("for-each-ref", "--format=%(refname) %(objectname)", *patterns)).splitlines()
    found = dict(row.split(" ") for row in rows)
    marks = repo.objects(f"{commit}:{ASIDE_MARK}" for commit in found.values())
    return {ref: commit for ref, commit in found.items() if f"{commit}:{ASIDE_MARK}" in marks}


def name_of(ref: str) -> str:
    return ref.rpartition(f"/{PREFIX}")[2]


def is_shared(path: str) -> bool:
    """Whether a record is the whole team's: the settings, a guide or a template."""
    return path == SETTINGS or bool(re.fullmatch(r".+/(guides|templates)/.+", path))


def blobs(repo: Repo, commit: str, *folders: str) -> dict[str, str]:
    """The id of each plain file in a commit, by its path from the top."""
    listed = by_path(repo.run("ls-tree", "-r", "-z", "--full-tree", commit, *folders))
    return {path: entry.rpartition(" ")[2] for path, entry in listed.items() if entry.startswith("100")}


# The name. It is kept in git's own folder, where it outlives `git clean`.


def _place(repo: Repo) -> str:
    """Tells apart several workspaces of one checkout. Empty for the one at its top."""
    return "".join(f"-{word}" for word in re.findall(r"\w+", repo.prefix))


def _note(repo: Repo) -> Path:
    return repo.git_dir / f"relay-name{_place(repo)}"


def remembered(repo: Repo) -> str | None:
    return note.read_text("utf-8").strip() if (note := _note(repo)).is_file() else None


def name_in_use(repo: Repo) -> str:
    linked = repo.git_dir.resolve() != repo.common_dir.resolve()
    return remembered(repo) or f"{repo.git_dir.name if linked else MAIN}{_place(repo)}"


def main_name(repo: Repo) -> str:
    """What this workspace is called in a clone."""
    return f"{MAIN}{_place(repo)}"


def remember(repo: Repo, name: str) -> None:
    files.write(_note(repo), f"{name}\n".encode())


def forget(repo: Repo) -> None:
    _note(repo).unlink(missing_ok=True)


def used_elsewhere(repo: Repo, name: str) -> bool:
    """Whether another worktree or workspace of this repository writes to that branch."""
    notes = [*repo.common_dir.glob("relay-name*"), *repo.common_dir.glob("worktrees/*/relay-name*")]
    others = (note for note in notes if note.resolve() != _note(repo).resolve())
    return any(note.read_text("utf-8").strip().casefold() == name.casefold() for note in others)


# Writing


def require_writable(repo: Repo) -> None:
    if not os.access(repo.common_dir, os.W_OK):
        raise Unavailable("git.read-only", path=repo.common_dir.resolve())
    # A checkout whose branch has moved under it would take the new records out with its next commit.
    branch = PREFIX + name_in_use(repo)
    heads = (repo.common_dir / "HEAD", *repo.common_dir.glob("worktrees/*/HEAD"))
    if any(decode(head.read_bytes()).strip() == f"ref: refs/heads/{branch}" for head in heads):
        raise Unavailable("aside.checked-out", branch=branch)
