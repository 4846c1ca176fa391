"""Questions to a checkout, and committing in it. Paths going in and out are relative to its folder."""

import os
import re
import time
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from relay.base.errors import Unavailable
from relay.base.files import is_litter
from relay.base.text import listing
from relay.git.command import UNKNOWN_OPTION, Command, Result, by_path, decode, fields_of, joined

_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
}
_PICKS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
"""Files too, except where the refs are kept in a reftable."""
_INDEX_LOCK_SECONDS = 3


class Status(NamedTuple):
    head: str | None
    detached: bool
    changed: list[str]
    """Tracked files that differ from HEAD, staged or not."""
    untracked: list[str]
    litter: Sequence[str] = ()
    """Untracked files that a desktop left. They are nobody's work, and are never committed."""
    branch: str | None = None

    @property
    def dirty(self) -> list[str]:
        return self.changed + self.untracked


def _condensed(paths: Collection[str], status: Status) -> Collection[str]:
    """Git tries every name on every file. So many files are named by their folders, where that adds none."""
    if len(paths) < 100:
        return paths
    others = {*status.dirty, *status.litter}.difference(paths)
    shared = {str(folder) for other in others for folder in PurePosixPath(other).parents}
    folders = ((path, path.rpartition("/")[0]) for path in paths)
    return {folder if folder and folder not in shared else path for path, folder in folders}


def _entry(mode: str, name: str) -> str | None:
    return f"{mode} {'commit' if mode == '160000' else 'blob'} {name}" if int(mode) else None


class Repo(Command):
    def _on_paths(self, paths: Iterable[str], *args: str) -> Result:
        """Paths go in on standard input and literally: there may be thousands, with any character."""
        self.wait_for_index()
        specs = joined(f":(literal){path}" for path in paths)
        result = self.with_hooks(*args, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=specs)
        if result.code == UNKNOWN_OPTION:
            raise Unavailable("git.too-old", version=decode(self.run("--version")).strip())
        return result

    # The repository

    def exists(self) -> bool:
        result = self.attempt("rev-parse", "--show-toplevel")
        if result.code and "not a git repository" not in result.err:
            raise Unavailable("git.failed", command="rev-parse", output=result.err)
        return not result.code

    def create(self) -> None:
        self.run("init", "--quiet")

    def configure(self, key: str, value: str) -> None:
        """For repositories that relay made itself. A user's git settings are never touched."""
        self.run("config", "--local", key, value)

    @cached_property
    def _layout(self) -> list[str]:
        asked = ("--show-prefix", "--git-dir", "--git-common-dir", "--git-path", "hooks")
        return decode(self.run("rev-parse", *asked)).split("\n")

    @property
    def prefix(self) -> str:
        """The folder's path from the top of the repository, with its last slash. Empty at the top."""
        return self._layout[0]

    @cached_property
    def whole(self) -> "Repo":
        """The whole repository, in which the workspace may be a folder."""
        return Repo((self.folder / ("../" * self.prefix.count("/"))).resolve(), self.seconds)

    def worktrees(self) -> set[Path]:
        rows = decode(self.run("worktree", "list", "--porcelain")).split("\n")
        return {Path(row.removeprefix("worktree ")).resolve() for row in rows if row.startswith("worktree ")}

    @property
    def git_dir(self) -> Path:
        return self.folder / self._layout[1]

    @property
    def common_dir(self) -> Path:
        """The same as `git_dir`, except in a linked worktree."""
        return self.folder / self._layout[2]

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        rows = (row.partition("\n") for row in fields_of(self.attempt("config", "--list", "-z").out))
        return [(key, value) for key, _, value in rows]

    def has_hook(self, event: str) -> bool:
        """As a file, or in git's settings."""
        events = (value for key, value in self._settings if re.fullmatch(r"hook\..+\.event", key))
        return (self.folder / self._layout[3] / event).is_file() or event in events

    def has_pre_commit_hook(self) -> bool:
        return self.has_hook("pre-commit")

    def takes_message(self, message: str) -> bool:
        """Whether the commit-msg hook, if there is one, lets this message pass."""
        if not self.has_hook("commit-msg"):
            return True
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "COMMIT_EDITMSG")
            file.write_bytes(f"{message}\n".encode())
            if not self.with_hooks("hook", "run", "commit-msg", "--", file.as_posix()).code:
                return True
            # Before 2.36 there is no `git hook`. An alias too is run by sh, at the top of the checkout.
            alias = 'alias.try=!"$(git rev-parse --git-path hooks/commit-msg)"'
            return self._lacks_hook_command and not self.with_hooks("-c", alias, "try", file.as_posix()).code

    @cached_property
    def _lacks_hook_command(self) -> bool:
        return b"hook" not in self.run("--list-cmds=builtins").split()

    def operation_in_progress(self) -> str | None:
        for file, name in (_OPERATIONS | _PICKS).items():
            if (self.git_dir / file).exists():
                return name
        if (todo := self.git_dir / "sequencer/todo").exists():  # between two commits of a series
            return "revert" if todo.read_bytes().startswith(b"revert") else "cherry-pick"
        if (self.git_dir / "SQUASH_MSG").exists() and self.attempt("diff", "--cached", "--quiet").code:
            return "squash"
        if not (self.common_dir / "reftable").is_dir():
            return None
        found = self.run("cat-file", "--batch-check", stdin=joined(_PICKS, "\n")).splitlines()
        return next(
            (name for name, row in zip(_PICKS.values(), found, strict=True) if b" commit " in row), None
        )

    # The work tree

    def status(self) -> Status:
        options = ("--porcelain=v2", "-z", "-uall", "--branch", "--no-ahead-behind", "--no-renames")
        records = fields_of(self.run("status", *options, "--", "."))
        headers = dict(record[2:].split(" ", 1) for record in records if record[0] == "#")
        changed: list[str] = []
        untracked: list[str] = []
        for record in records:
            if fields_before_path := {"1": 8, "u": 10, "?": 1}.get(record[0]):
                path = record.split(" ", fields_before_path)[-1].removeprefix(self.prefix)
                if record.startswith("1 .M S..U"):  # a submodule that differs only by untracked files
                    inner = Repo(self.folder / path, self.seconds).status()
                    untracked += (f"{path}/{name}" for name in inner.untracked)
                else:
                    (untracked if record[0] == "?" else changed).append(path)
        head = None if headers["branch.oid"] == "(initial)" else headers["branch.oid"]
        litter = list(filter(is_litter, untracked))
        untracked = sorted(set(untracked).difference(changed, litter))
        branch = None if headers["branch.head"] == "(detached)" else headers["branch.head"]
        return Status(head, not branch, changed, untracked, litter, branch)

    def files(self, pathspecs: Sequence[str]) -> list[str]:
        """The files that are tracked, or would be if they were added."""
        options = ("-z", "--cached", "--others", "--exclude-standard")
        return sorted(set(fields_of(self.run("ls-files", *options, "--", *pathspecs))))

    def is_link(self, path: str) -> bool:
        """Whether git tracks it as a link, whatever it is on this disk."""
        return self.attempt("ls-files", "--stage", "--", f":(literal){path}").out.startswith(b"120000")

    def ignored(self, paths: Iterable[str]) -> dict[str, str]:
        """The rule that ignores each of `paths`, for those that are ignored."""
        fields = fields_of(self.attempt("check-ignore", "-z", "-v", "--stdin", stdin=joined(paths)).out)
        rows = (fields[start : start + 4] for start in range(0, len(fields), 4))
        return {path: f"{file}:{line}: {rule}" for file, line, rule, path in rows if not rule.startswith("!")}

    def blob_ids(self, paths: Sequence[str]) -> dict[str, str]:
        """The ids that these files would have if they were committed."""
        # Unlike every other command here, this one reads its paths from the top of the repository.
        quoted = (f"{self.prefix}{path}".translate({92: r"\\", 34: r"\"", 10: r"\n"}) for path in paths)
        ids = self.run("hash-object", "--stdin-paths", stdin=joined((f'"{path}"' for path in quoted), "\n"))
        return dict(zip(paths, ids.decode().split(), strict=True))

    # History

    def resolve(self, revision: str) -> str | None:
        """The full id of a commit, or None if this repository doesn't have it."""
        if "\0" in revision:
            return None
        result = self.attempt(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        return None if result.code else result.out.decode().strip()

    def tree(self, revision: str = "HEAD") -> dict[str, str]:
        """`mode type id` by path, for every file of the workspace. Empty where there is no such commit."""
        return by_path(self.attempt("ls-tree", "-r", "-z", revision).out)

    def tree_changes(self, old: str, new: str) -> dict[str, list[str | None]] | None:
        """Both entries, as `tree` gives them, of each path where they differ. None if a commit is gone."""
        options = ("-r", "-z", "--relative", "--no-renames", "--ignore-submodules=none", "--end-of-options")
        result = self.attempt("diff-tree", *options, old, new, "--", ".")
        fields = fields_of(result.out)
        rows = zip((row[1:].split() for row in fields[::2]), fields[1::2], strict=True)
        changes = {path: [_entry(row[0], row[2]), _entry(row[1], row[3])] for row, path in rows}
        return None if result.code else changes

    def objects(self, names: Iterable[str]) -> dict[str, bytes]:
        """Those of these names that the repository has, read by one process."""
        wanted = list(dict.fromkeys(names))
        out = self.run("cat-file", "--batch=%(objectsize)", stdin=joined(wanted, "\n")) if wanted else b""
        found, start = {}, 0
        for name in wanted:
            end = out.index(b"\n", start)
            header, start = out[start:end], end + 1
            if header.isdigit():
                found[name] = out[start : start + int(header)]
                start += int(header) + 1
        return found

    def show(self, revision: str, path: str) -> bytes | None:
        """A file as a checkout would write it, through any smudge filter."""
        result = self.attempt("cat-file", "--filters", f"{revision}:./{path}")
        return None if result.code else result.out

    def versions(self, path: str) -> list[str]:
        """The commits that added or changed a file, newest first."""
        options = ("--format=%H", "--full-history", "--no-renames", "--diff-filter=AM")
        tips = ("--ignore-missing", "HEAD", "MERGE_HEAD", "REBASE_HEAD")
        return self.attempt("log", *options, *tips, "--", f":(literal){path}").out.decode().split()

    def rewritten(self, folder: str) -> list[str]:
        """The files under `folder` that any commit, merges included, changed or removed."""
        options = ("--format=", "--name-only", "-z", "--relative", "--no-renames", "--diff-filter=DMT")
        log = self.attempt("log", *options, "-m", "--full-history", "HEAD", "--", f":(literal){folder}")
        return sorted({path.strip("\n") for path in fields_of(log.out)} - {""})

    def commits(self, base: str, tip: str, pathspecs: Sequence[str]) -> list[str] | None:
        """`id subject` of each commit in the range, or None if either end is gone."""
        return self._lines("log", "--format=%h %s", "--end-of-options", f"{base}..{tip}", "--", *pathspecs)

    def subjects(self, count: int) -> list[str]:
        """Of the latest commits, merges aside."""
        return self._lines("log", f"-{count}", "--no-merges", "--format=%s") or []

    def made_between(self, since: str, until: str, paths: Sequence[str] = ()) -> list[str]:
        """The ids of the last ten commits in this span of time. With `paths`, those that touch one."""
        span, specs = (f"--since={since}", f"--until={until}"), (f":(literal){path}" for path in paths)
        return self._lines("log", "-10", "--format=%H", *span, "--", *specs) or []

    def diffstat(self, base: str, tip: str, pathspecs: Sequence[str]) -> list[str] | None:
        return self._diff("--stat=100,70,20", base, tip, pathspecs)

    def patch(self, base: str, tip: str, pathspecs: Sequence[str]) -> list[str] | None:
        return self._diff("--patch", base, tip, pathspecs)

    def _diff(self, form: str, base: str, tip: str, pathspecs: Sequence[str]) -> list[str] | None:
        options = ("--relative", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short")
        prefixes = ("--find-renames", "--src-prefix=a/", "--dst-prefix=b/")
        return self._lines("diff", form, *options, *prefixes, "--end-of-options", base, tip, "--", *pathspecs)

    def _lines(self, *args: str) -> list[str] | None:
        result = self.attempt(*args)
        return None if result.code else result.out.decode("utf-8", "replace").split("\n")[:-1]

    # Committing

    def require_committable(self, paths: Iterable[str]) -> None:
        """Raise what would stop a commit of `paths`, as far as that can be known without making one."""
        if operation := self.operation_in_progress():
            key = "team.squash-open" if operation == "squash" else "git.in-progress"
            raise Unavailable(key, operation=operation)
        for folder in (self.git_dir, self.common_dir):
            if not os.access(folder, os.W_OK):
                raise Unavailable("git.read-only", path=folder.resolve())
        named = all(dict(self._settings).get(key) for key in ("user.name", "user.email"))
        if not named and any(self.attempt("var", f"GIT_{who}_IDENT").code for who in ("AUTHOR", "COMMITTER")):
            raise Unavailable("git.no-identity")
        self.require_unignored(paths)

    def require_unignored(self, paths: Iterable[str]) -> None:
        if ignored := self.ignored(paths):
            raise Unavailable("git.ignored", paths=listing(list(ignored)), rule=next(iter(ignored.values())))

    def require_addable(self, paths: Sequence[str]) -> None:
        """Catches what only `git add` knows, such as a path outside a sparse checkout."""
        result = self._on_paths(paths, "add", "--dry-run")
        if result.code:
            raise Unavailable("git.failed", command="add", output=result.err)

    @property
    def _lock(self) -> Path:
        return self.git_dir / "index.lock"

    def wait_for_index(self) -> None:
        lock, deadline = self._lock, time.monotonic() + _INDEX_LOCK_SECONDS
        while lock.exists():
            if time.monotonic() > deadline:
                raise Unavailable("git.index-locked", path=lock.resolve())
            time.sleep(0.05)

    def stage(self, paths: Iterable[str]) -> None:
        """For the middle of a merge, where only the user's own commit can take them."""
        status = self.status()
        if wanted := set(paths).intersection(status.dirty):
            self._on_paths(_condensed(wanted, status), "add")

    def commit(self, paths: Sequence[str], message: str, status: Status) -> list[str]:
        """Commit `paths`, which `status` found dirty. Returns the other files that a hook wrote into it."""
        new = set(paths).intersection(status.untracked)
        try:
            result = self._on_paths(_condensed(new, status), "add") if new else Result(0, b"", "")
            if not result.code:
                result = self._on_paths(
                    _condensed(paths, status), "commit", "--quiet", "--only", "-m", message
                )
            if result.code:
                raise Unavailable("git.commit-failed", output=result.err[-4000:])
        except Unavailable:
            # Git may have failed, or been ended, after it made the commit.
            tree = self.tree()
            if not (new and new <= tree.keys()) and not self._holds(tree, paths):
                self.attempt(
                    "update-index", "-z", "--force-remove", "--stdin", stdin=joined(new - tree.keys())
                )
                raise
            self.stage(paths)
        return self._follow_hook(paths, status) if self.has_pre_commit_hook() else []

    def _holds(self, tree: dict[str, str], paths: Sequence[str]) -> bool:
        """Whether `tree` has these files as they are on disk."""
        present = [path for path in paths if (self.folder / path).is_file()]
        return {path: tree[path].split()[-1] for path in paths if path in tree} == self.blob_ids(present)

    def _follow_hook(self, paths: Sequence[str], before: Status) -> list[str]:
        """A hook adds to a temporary index. Bring the real one along, or the next commit undoes that."""
        self.stage(paths)
        ours = {self.prefix + path for path in paths}
        options = ("-r", "-z", "--root", "--no-commit-id", "--no-renames")
        fields = fields_of(self.run("diff-tree", *options, *filter(None, [before.head]), "HEAD", "--"))
        added = {
            path: row.split() for row, path in zip(fields[::2], fields[1::2], strict=True) if path not in ours
        }
        if not added:
            return []
        index = by_path(self.run("ls-files", "-sz", "--full-name", ":/"))
        # Where the index differs from the commit before, it holds the user's staged work.
        entries = (
            f"{mode} {blob}\t{path}"
            for path, (_, mode, old, blob, _) in added.items()
            if (index[path].split()[1] if path in index else "0" * len(old)) == old
        )
        self.with_hooks("update-index", "-z", "--index-info", stdin=joined(entries))
        inside = (path.removeprefix(self.prefix) for path in added if path.startswith(self.prefix))
        return [path for path in inside if path not in before.dirty]
