"""`relay init --aside`: choosing the branch, and bringing back what it holds."""

import re
from pathlib import Path

from relay.base import config, files, root
from relay.base.config import Limits
from relay.base.errors import Refused, RelayError, WrongUsage
from relay.base.root import ASIDE, ASIDE_MARK, LEDGER, SETTINGS, STATE
from relay.base.text import clip, listing
from relay.base.warned import Warned
from relay.git import record_branches
from relay.git.branch import Branch
from relay.git.record_branches import PREFIX, is_shared
from relay.git.repo import Repo
from relay.protocol.layout import history_path

_MARK = "relay keeps its records in this folder, and commits them to a branch relay/NAME.\n"


def branch_for(folder: Path, name: str | None) -> Branch:
    """The branch that a workspace in `folder` would use. Nothing is written."""
    repo = Repo(folder, Limits().git_seconds)
    branch = Branch(folder / ASIDE, repo)
    if name is not None:
        name = name.strip().removeprefix(PREFIX)
        if not re.fullmatch(r"\w[\w.-]{0,79}", name) or ".." in name or name.endswith((".", ".lock")):
            raise WrongUsage("aside.bad-name", name=listing([clip(name, 100)]))
        if root.is_aside(str(branch.top)) and name != branch.name:
            raise Refused("aside.named-already", name=branch.name)
        branch.name = name
    if not repo.exists():
        return branch
    if record_branches.used_elsewhere(repo, branch.name):
        raise Refused("aside.name-taken", name=branch.name)
    if repo.resolve(f"refs/heads/{PREFIX.rstrip('/')}"):
        raise Refused("aside.branch-in-the-way")
    if branch.tip() and branch.ref not in record_branches.tips(repo):
        raise Refused("aside.not-records", name=branch.name)
    if _is_someone_elses(branch):
        raise Refused("aside.folder-in-the-way", path=branch.top)
    return branch


def _is_someone_elses(branch: Branch) -> bool:
    """A folder that an interrupted `init` left has relay's note of the name behind it."""
    top = branch.top
    if root.is_aside(top):
        return False
    if top.is_symlink() or top.is_file() or branch.checkout.run("ls-files", "--", ASIDE):
        return True
    if (top / SETTINGS).exists() and not (top / STATE).exists():  # settings that were written ahead
        return False
    return top.is_dir() and any(top.iterdir()) and not record_branches.remembered(branch.checkout)


def refuse_if_recorded(folder: Path) -> None:
    """A plain `init` after `git clean`, or in a teammate's clone, must not start a second set of records."""
    repo = Repo(folder, Limits().git_seconds)
    if repo.exists():
        names = {record_branches.name_of(ref) for ref in record_branches.tips(repo)}
        if found := names & {record_branches.name_in_use(repo), record_branches.main_name(repo)}:
            raise Refused("aside.recorded", name=min(found))


def source(branch: Branch, name: str) -> str | None:
    """The tip of the local branch of this name, else of a remote's, with `origin` first."""
    tips = record_branches.tips(branch.checkout)
    refs = [ref for ref in tips if record_branches.name_of(ref) == name]
    refs.sort(key=lambda ref: (not ref.startswith("refs/heads/"), not ref.startswith("refs/remotes/origin/")))
    return tips[refs[0]] if refs else None


def make_folder(branch: Branch) -> None:
    if not branch.checkout.exists():
        branch.checkout.create()
    branch.require_committable([])
    record_branches.remember(branch.checkout, branch.name)
    branch.top.mkdir(exist_ok=True)
    (branch.top / ".gitignore").write_bytes(b"*\n")


def mark(top: Path) -> None:
    files.write(top / ASIDE_MARK, _MARK.encode())


def prepare(branch: Branch) -> Warned[list[str]]:
    """Make `.handoff/`, with all that the branch holds. Returns the paths that were brought back.

    A new NAME starts from the settings and guides of `relay/main`, so that the project's checks hold.
    """
    fresh = not ((branch.top / SETTINGS).exists() and (branch.top / LEDGER).exists())
    make_folder(branch)
    mark(branch.top)
    if not fresh:
        return Warned([], [])
    if recovered := bring_back(branch):
        return Warned(recovered, [])
    main = branch.blobs(source(branch, record_branches.main_name(branch.checkout)))
    unpack(branch, {path: blob for path, blob in main.items() if is_shared(path)})
    others = sorted({record_branches.name_of(ref) for ref in record_branches.tips(branch.checkout)})
    warnings: list[RelayError] = []
    if others and not main:
        warnings.append(Refused("aside.other-names", name=branch.name, names=listing(others)))
    return Warned([], warnings)


def lacks_views(branch: Branch) -> bool:
    """The branch carries none, so an interrupted `init` leaves the records without them."""
    restored = (branch.top / SETTINGS).exists() and (branch.top / STATE).exists()
    return restored and not (branch.top / history_path(config.load(branch.top).dirs)).exists()


def bring_back(branch: Branch) -> list[str]:
    """What the branch has and the folder lacks. In a fresh clone, the branch starts from a remote's."""
    if (tip := source(branch, branch.name)) and not branch.tip():
        branch.run("update-ref", branch.ref, tip, "")
    return unpack(branch, branch.blobs(tip))


def unpack(branch: Branch, blobs: dict[str, str]) -> list[str]:
    """Write the files that are missing. The settings come last: with them, the folder is a workspace."""
    paths = [path for path in blobs if not (branch.top / path).exists()]
    paths.sort(key=lambda path: (path == SETTINGS, path == STATE))
    contents = branch.objects(blobs[path] for path in paths)
    scratch = root.private_dir(branch.top, "tmp")
    for path in paths:
        files.write(branch.top / path, contents[blobs[path]], scratch=scratch, durable=False)
    return paths
