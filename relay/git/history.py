"""Questions about where commits came from, and merges that touch no branch, index or file."""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from relay.base.errors import Unavailable
from relay.git.command import UNKNOWN_OPTION, by_path, decode, fields_of, joined
from relay.git.repo import Repo

# Fixed, so that the same merge gives the same commit, and no identity has to be set.
_NOBODY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "relay"), ("EMAIL", "relay@localhost"), ("DATE", "@1000000000 +0000"))
}
_REFLOG_ENTRIES = 2000


class Commit(NamedTuple):
    id: str
    parents: list[str]
    email: str
    subject: str


class Merged(NamedTuple):
    commit: str
    conflicts: list[str]
    """Those in the workspace. The commit has our version of these."""


def _in_new_words(reflog: list[str]) -> Iterator[tuple[str, str]]:
    """An older git does not name the steps of a rebase that applies patches, as 2.25's does by default."""
    during = False
    for commit, _, why in (row.partition(" ") for row in reflog):
        action, _, rest = why.partition(": ")
        if action == "rebase finished":
            step = "finish"
        elif during and action.startswith(("rebase", "pull")):
            step = "start" if re.fullmatch(r"checkout \S+", rest) else "pick"
        else:
            step = ""
        during = step in ("finish", "pick") or (during and action.startswith("commit"))
        yield commit, f"rebase ({step}): {rest}" if step else why


class History:
    def __init__(self, git: Repo) -> None:
        self._git = git

    @cached_property
    def _top(self) -> Repo:
        """A merge is of the whole repository, and needs a place for its objects."""
        objects = decode(self._git.run("rev-parse", "--git-path", "objects")).removesuffix("\n")
        objects = os.path.join(self._git.folder, objects)
        if not os.access(objects, os.W_OK):  # as in a reviewer's sandbox
            spare = tempfile.mkdtemp(prefix="relay-objects-")
            weakref.finalize(self._git, shutil.rmtree, spare, ignore_errors=True)
            for repo in (self._git, self._git.whole):
                repo.add_variables(GIT_OBJECT_DIRECTORY=spare, GIT_ALTERNATE_OBJECT_DIRECTORIES=objects)
        return self._git.whole

    def _rows(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Empty where git fails, as it does on a commit that this clone lacks."""
        result = self._git.attempt(*args, stdin=stdin)
        return [] if result.code else decode(result.out).split("\n")[:-1]

    def log(self, revisions: Iterable[str], *options: str, paths: Sequence[str] = ()) -> list[Commit]:
        """Parents come first."""
        form = ("--format=%H%x00%P%x00%ae%x00%s", "--topo-order", "--reverse")
        rows = self._rows("log", *form, *options, "--stdin", "--", *paths, stdin=joined(revisions, "\n"))
        fields = (row.split("\0", 3) for row in rows)
        return [Commit(name, parents.split(), email, subject) for name, parents, email, subject in fields]

    def reflog(self, ref: str = "HEAD") -> list[tuple[str, str]]:
        """Where a ref has been in this clone, and what moved it there. Newest first."""
        rows = self._rows("log", "--walk-reflogs", f"-{_REFLOG_ENTRIES}", "--format=%H %gs", ref, "--")
        return list(_in_new_words(rows))

    def branches(self) -> tuple[str | None, dict[str, str]]:
        """The checked-out branch, and every local and remote one with the ref that it stands for, if any."""
        listed = self._rows(
            "for-each-ref", "--format=%(HEAD)%(refname) %(symref)", "refs/heads", "refs/remotes"
        )
        current = next(
            (row[1:].split()[0].removeprefix("refs/heads/") for row in listed if row[0] == "*"), None
        )
        return current, {ref: target for ref, _, target in (row[1:].partition(" ") for row in listed)}

    def email(self) -> str:
        found = re.search(r"<(.*)>", "".join(self._rows("var", "GIT_AUTHOR_IDENT")))
        return found[1] if found else ""

    def merge_base(self, commit: str, others: Sequence[str]) -> str | None:
        """The last commit that `commit` shares with any of `others`."""
        return next(iter(self._rows("merge-base", "--end-of-options", commit, *others)), None)

    def contains(self, tip: str, commit: str) -> bool:
        return not self._git.attempt("merge-base", "--is-ancestor", "--end-of-options", commit, tip).code

    def touched(self, commits: Iterable[str]) -> set[str]:
        """The files that these commits change. A merge changes none."""
        options = ("--no-walk", "--format=", "--name-only", "-z", "--relative", "--no-renames", "--stdin")
        log = self._git.attempt("log", *options, stdin=joined(commits, "\n"))
        return {path.strip("\n") for path in fields_of(log.out)} - {""}

    def changed_elsewhere(self, old: str, new: str) -> list[str]:
        """The files that differ outside the workspace's folder, from the top of the repository."""
        prefix = self._git.prefix
        listed = self._git.whole.run("diff-tree", "-r", "-z", "--name-only", old, new) if prefix else b""
        return [path for path in fields_of(listed) if not path.startswith(prefix)]

    def patch_ids(self, revisions: Iterable[str], *options: str) -> dict[str, str]:
        """By commit, a hash of its change that a rebase keeps. A merge has none."""
        form = ("--format=commit %H", "--patch", "--binary", "--no-color", "--no-ext-diff", "--no-textconv")
        log = self._git.attempt("log", *form, *options, "--stdin", stdin=joined(revisions, "\n"))
        return {row.split()[1]: row.split()[0] for row in self._rows("patch-id", "--stable", stdin=log.out)}

    def merge(self, ours: str, theirs: str, since: str | None = None) -> Merged:
        """`ours` with what `theirs` changed since their common ancestor, or since the commit `since`."""
        sides = [ours, theirs]
        if since:  # `merge-tree` has an option for this only from git 2.40 on
            root = self._commit(since)
            sides = [self._commit(side, root) for side in sides]
        options = ("--write-tree", "-z", "--no-messages", "--name-only", "--end-of-options")
        result = self._top.attempt("merge-tree", *options, *sides)
        if result.code == UNKNOWN_OPTION:
            tree, *conflicts = self._merge_in_folder(*sides)
        elif result.code > 1 or not result.out:
            raise Unavailable("team.cannot-merge", output=result.err.partition("\n")[0])
        else:
            tree, *conflicts = filter(None, fields_of(result.out))
        tree = self._with_ours(tree, ours, conflicts) if conflicts else tree
        prefix = self._git.prefix
        inside = [path.removeprefix(prefix) for path in conflicts if path.startswith(prefix)]
        return Merged(self._commit(tree, ours, *([] if since else [theirs])), inside)

    def _merge_in_folder(self, ours: str, theirs: str) -> list[str]:
        """The tree and its conflicts. Before 2.38, git merges only with an index and a folder to write in."""
        bases = self._write("merge-base", "--all", ours, theirs).split()
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as files:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index"), "GIT_WORK_TREE": files}
            self._write("read-tree", ours, env=env)
            whole = ("-c", "core.sparseCheckout=false")
            result = self._top.attempt(*whole, "merge-recursive", *bases, "--", ours, theirs, env=env)
            conflicts = sorted(by_path(self._top.attempt("ls-files", "-z", "--unmerged", env=env).out))
            if result.code and not conflicts:
                raise Unavailable("team.cannot-merge", output=result.err.partition("\n")[0])
            self._write("update-index", "--force-remove", "-z", "--stdin", stdin=joined(conflicts), env=env)
            return [self._write("write-tree", env=env), *conflicts]

    def _commit(self, content: str, *parents: str) -> str:
        options = (word for parent in parents for word in ("-p", parent))
        return self._write("commit-tree", "--no-gpg-sign", "-m", "merge", *options, f"{content}^{{tree}}")

    def _with_ours(self, tree: str, ours: str, paths: list[str]) -> str:
        kept = by_path(self._git.run("ls-tree", "-r", "-z", "--full-tree", ours))
        gone = f"0 {'0' * len(tree)}"
        entries = joined(f"{kept.get(path, gone)}\t{path}" for path in paths)
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self._write("read-tree", tree, env=env)
            self._write("update-index", "-z", "--index-info", stdin=entries, env=env)
            return self._write("write-tree", env=env)

    def _write(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        result = self._top.attempt(*args, stdin=stdin, env={**_NOBODY, **env})
        if result.code:
            raise Unavailable("team.cannot-merge", output=result.err.partition("\n")[0])
        return result.out.decode().strip()
