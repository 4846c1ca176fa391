"""The branch `relay/NAME`, as the history of a folder that is no checkout.

It answers what `Repo` answers, with the branch's tip for HEAD. Files go in byte for byte, and neither the
user's index nor their commit hooks have a part in it.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from relay.base import root
from relay.base.errors import Unavailable
from relay.git import listing, record_branches
from relay.git.command import decode
from relay.git.record_branches import PREFIX
from relay.git.repo import Repo, Status

_VIEWS = re.compile(r"ledger/(daily(/.*)?|STATUS\.md|tasks/TASK-[^/]*\.md)|.*/relay-history\.jsonl")
_HIDDEN = re.compile(r"(^|/)\.|[\\:\x00-\x1f\ud800-\udfff]")


def belongs(path: str) -> bool:
    """Whether the branch carries a file. Views are rebuilt, and a hidden file is this machine's."""
    unwanted = _HIDDEN.search(path.removesuffix("/.gitkeep")) or _VIEWS.fullmatch(path)
    return path == root.ASIDE_MARK or not unwanted


class Branch(Repo):
    def __init__(self, top: Path, checkout: Repo) -> None:
        super().__init__(checkout.folder, checkout.seconds)
        self.top, self.checkout = top, checkout
        self._last_committed: Collection[str] = ()

    @cached_property
    def name(self) -> str:
        return record_branches.name_in_use(self.checkout)

    @property
    def full_name(self) -> str:
        return PREFIX + self.name

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.full_name}"

    @property
    def git_dir(self) -> Path:
        return self.checkout.git_dir

    @property
    def common_dir(self) -> Path:
        return self.checkout.common_dir

    def has_pre_commit_hook(self) -> bool:
        return False

    def operation_in_progress(self) -> str | None:
        return None

    def ignored(self, paths: Iterable[str]) -> dict[str, str]:
        return {}

    def tip(self) -> str | None:
        with suppress(OSError):  # a branch that has just moved is a plain file, which saves a process
            if re.fullmatch(r"[0-9a-f]{40,64}", found := (self.common_dir / self.ref).read_text().strip()):
                return found
        return self.checkout.resolve(self.ref)

    # The folder

    def status(self, also: Iterable[str] = (), *, quick: bool = False) -> Status:
        """An edit in place is seen in settings, guides, the latest files and `also`.

        New and missing files are all seen, unless `quick`: then a large folder of documents is not listed.
        """
        named = list(also)

        def compare(known: listing.Listing) -> Status:
            if known.tip != (tip := self.tip()):
                known.replace(tip, self.blobs(tip))

            def skipped(folder: str) -> bool:
                return quick and not folder.startswith(root.LEDGER) and known.is_large(folder)

            watched = known.watched(named)
            missing, new = known.compare_names(self.top, belongs, skipped)
            unknown = (path for path in named if path not in watched and belongs(path))
            new += (
                path for path in unknown if (self.top / path).is_file() and not (self.top / path).is_symlink()
            )
            return Status(tip, False, sorted({*missing, *self._edited(watched)}), sorted(set(new)))

        return listing.consult(self._listing_file(), self.seconds, compare)

    def _listing_file(self) -> Path:
        with suppress(OSError):
            root.private_dir(self.top)
        return self.top / root.PRIVATE / "branch.sqlite"

    def _edited(self, blobs: Mapping[str, str]) -> list[str]:
        return [path for path, blob in blobs.items() if _blob_id(self.on_disk(path), like=blob) != blob]

    def on_disk(self, path: str) -> bytes | None:
        try:
            with open(f"{self.top}/{path}", "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    # History

    def blobs(self, commit: str | None) -> dict[str, str]:
        """The id of each file in a commit. What a folder of records can't hold is left out."""
        found = record_branches.blobs(self.checkout, commit) if commit else {}
        return {path: blob for path, blob in found.items() if belongs(path)}

    def resolve(self, revision: str) -> str | None:
        return self.tip() if revision == "HEAD" else super().resolve(revision)

    def tree(self, revision: str = "HEAD") -> dict[str, str]:
        return {path: f"100644 blob {blob}" for path, blob in self.blobs(self.resolve(revision)).items()}

    def show(self, revision: str, path: str) -> bytes | None:
        result = self.attempt("cat-file", "blob", f"{self.ref if revision == 'HEAD' else revision}:{path}")
        return None if result.code else result.out

    def versions(self, path: str) -> list[str]:
        return self._log("--format=%H", "--diff-filter=AM", path=path).split()

    def rewritten(self, folder: str) -> list[str]:
        """Includes what was edited on disk, however long ago it was committed."""
        log = self._log("--format=", "--name-only", "-z", "--diff-filter=DMT", "-m", path=folder)
        inside = {path: blob for path, blob in self.blobs(self.tip()).items() if path.startswith(folder)}
        return sorted({*(path.strip("\n") for path in log.split("\0")), *self._edited(inside)} - {""})

    def _log(self, *options: str, path: str) -> str:
        whole = ("--full-history", "--no-renames")
        return decode(self.attempt("log", *options, *whole, self.ref, "--", f":(top,literal){path}").out)

    # Committing

    @cached_property
    def _committer(self) -> bytes:
        result = self.attempt("var", "GIT_COMMITTER_IDENT")
        if result.code:
            raise Unavailable("git.no-identity")
        return result.out.rpartition(b">")[0] + b">"

    def require_committable(self, paths: Iterable[str]) -> None:
        record_branches.require_writable(self.checkout)
        assert self._committer

    def require_addable(self, paths: Sequence[str]) -> None:
        pass

    @property
    def _lock(self) -> Path:
        return self.common_dir / f"{self.ref}.lock"

    def stage(self, paths: Iterable[str]) -> None:
        pass

    def commit(self, paths: Sequence[str], message: str, status: Status) -> list[str]:
        self._commit(paths, message)
        return []

    def keep(self, paths: Collection[str]) -> None:
        """Commit those of these files that the last commit did not take."""
        if left := [path for path in paths if path not in self._last_committed]:
            # Where the branch was deleted, these alone would bring nothing back after a clean.
            self._commit(left if self.tip() else self.status().dirty, "relay: ledger")

    def _commit(self, paths: Sequence[str], message: str) -> None:
        contents = {path: self.on_disk(path) for path in paths}
        parent = self.tip()
        tip = self.write(message, contents, [parent] if parent else [])

        def note(known: listing.Listing) -> None:
            if known.tip == parent:
                known.advance(tip, {path: _blob_id(content, like=tip) for path, content in contents.items()})

        listing.consult(self._listing_file(), self.seconds, note)
        self._last_committed = set(paths)

    def write(self, message: str, contents: Mapping[str, bytes | None], parents: Sequence[str]) -> str:
        """Commit these changes to the first parent, in one process. The branch only ever moves forward."""
        self.require_committable([])
        self.wait_for_index()
        stream = [f"commit {self.ref}\nmark :1\n".encode(), b"committer %s now\n" % self._committer]
        stream.append(_data(f"{message}\n".encode("utf-8", "replace")))
        stream += [f"{'merge' if n else 'from'} {parent}\n".encode() for n, parent in enumerate(parents)]
        for path, content in contents.items():
            quoted = b'"%s"\n' % path.replace('"', r"\"").encode()
            stream.append(
                b"D " + quoted if content is None else b"M 100644 inline " + quoted + _data(content)
            )
        # With --done, a stream that a kill cut short commits nothing.
        options = ("--quiet", "--depth=0", "--done", "--date-format=now")
        result = self.attempt("fast-import", *options, stdin=b"".join([*stream, b"\nget-mark :1\ndone\n"]))
        if result.code:
            raise Unavailable("git.commit-failed", output=result.err[-4000:])
        return result.out.decode().strip()


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _blob_id(content: bytes | None, like: str) -> str | None:
    """As git would name it, in a repository whose ids look `like` this one."""
    if content is None:
        return None
    return hashlib.new(
        "sha1" if len(like) == 40 else "sha256", b"blob %d\0%s" % (len(content), content)
    ).hexdigest()
