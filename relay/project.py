"""A workspace and its places: the records that relay writes, and the code that it only reads.

The third place, where a check runs, is a plain folder that is given to `checks.running`.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from relay.base import config, files, identity, root, text
from relay.base.errors import Refused, Unavailable

if TYPE_CHECKING:
    from relay.git.branch import Branch
    from relay.git.repo import Repo, Status


class Place:
    """A folder, and its history in git. Paths are relative to the folder."""

    def __init__(self, folder: Path, git_seconds: float) -> None:
        self.root, self._git_seconds = folder, git_seconds

    @cached_property
    def repo(self) -> Repo:
        from relay.git.repo import Repo  # GitPython takes longer to import than most commands take to run

        return Repo(self.root, self._git_seconds)

    def exists(self, path: str) -> bool:
        return (self.root / path).is_file()

    def content(self, path: str) -> bytes | None:
        return (self.root / path).read_bytes() if self.exists(path) else None

    def contains(self, path: str | Path) -> bool:
        """Whether a path stays in this folder, with links followed."""
        return (self.root / path).resolve().is_relative_to(self.root)

    def relative(self, path: str | Path) -> str:
        """A path as events store it: relative to this folder, else from `~`, else as it is."""
        full = Path(path).expanduser().resolve()
        for base, prefix in ((self.root, ""), (Path.home().resolve(), "~/")):
            if full.is_relative_to(base):
                return prefix + full.relative_to(base).as_posix()
        return full.as_posix()

    def read(self, path: str | Path) -> str:
        """A file that people write: UTF-8, with or without a BOM, with any line ends."""
        try:
            return (self.root / path).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise Refused("base.not-utf8", path=path) from None


class Records(Place):
    """The settings, the state, the documents and the ledger, with this machine's `.relay/`."""

    prefix = ""
    """What goes before a record's path to make it one from the top of the code."""

    def keep(self, paths: Collection[str]) -> None:
        """Called once new events are written. Tracked ones wait for the next commit."""

    def write(self, path: str | Path, content: str, *, durable: bool = True) -> bool:
        """Replace a file atomically unless it has this text already. Returns whether it changed."""
        if self.holds(path, content):
            return False
        self.put(path, content.encode(), durable=durable)
        return True

    def put(self, path: str | Path, content: bytes, *, durable: bool = True) -> None:
        """Replace a file atomically. A kill leaves no temporary file among the records."""
        files.write(self.root / path, content, scratch=root.private_dir(self.root, "tmp"), durable=durable)

    def holds(self, path: str | Path, content: str) -> bool:
        """Whether a file has this text, in whichever line ends git checked it out."""
        try:
            with open(f"{self.root}/{path}", "rb", buffering=0) as file:
                return file.read().replace(b"\r\n", b"\n") == content.encode()
        except FileNotFoundError:
            return False

    def rescue(self, path: str, content: bytes | None = None) -> str:
        """Keep a copy of a file that is about to be replaced, or another text of it. Returns its path."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}-{Path(path).name}"
        kept = (self.root / path).read_bytes() if content is None else content
        files.write(Path(root.private_dir(self.root, "rescued"), name), kept)
        return f"{root.PRIVATE}/rescued/{name}"


class RecordsAside(Records):
    """`.handoff/`, whose history is the branch `relay/NAME`."""

    prefix = f"{root.ASIDE}/"

    def __init__(self, code: Place, git_seconds: float) -> None:
        super().__init__(code.root / root.ASIDE, git_seconds)
        self._code = code

    @cached_property
    def repo(self) -> Branch:
        from relay.git.branch import Branch

        return Branch(self.root, self._code.repo)

    def keep(self, paths: Collection[str]) -> None:
        """Commit at once, since `git clean` takes this folder. If that fails, the next commit has them."""
        with suppress(Unavailable):
            self.repo.keep(paths)


class Statuses(NamedTuple):
    """What git says of each place."""

    records: Status
    code: Status


class Workspace:
    def __init__(self, folder: Path, settings: config.Config | None = None, *, aside: bool = False) -> None:
        """`folder` is that of the records. `aside` is for one that is not made yet."""
        self.config = settings or config.load(folder)
        self.aside, seconds = aside or root.is_aside(folder), self.config.limits.git_seconds
        self.records = Records(folder, seconds)
        self.code: Place = self.records
        """The user's checkout. Tracked records share its folder and its branch."""
        if self.aside:
            self.code = Place(folder.parent, seconds)
            self.records = RecordsAside(self.code, seconds)
        text.locate_records(self.records.prefix, self.config.dirs)

    @classmethod
    def find(cls, start: str | Path = ".") -> Workspace:
        return cls(Path(root.find(str(start))))

    @cached_property
    def device(self) -> str:
        return identity.device(self.records.root / root.PRIVATE)

    def status(self) -> Statuses:
        of_code = self.code.repo.status()
        if isinstance(self.records, RecordsAside):
            return Statuses(self.records.repo.status(quick=True), of_code)
        return Statuses(of_code, of_code)

    def private(self, *parts: str) -> Path:
        """`.relay/`, or a folder in it."""
        return Path(root.private_dir(self.records.root, *parts))

    def where(self, path: str) -> str:
        """A record's place on disk, for a reader who may be on the other machine."""
        return f"{self.device}:{self.records.root / path}"

    def template(self, name: str, /, **values: object) -> str:
        """A template with each `{{name}}` filled in. The repository's own copy wins over relay's."""
        own = f"{self.config.dirs.instructions}/templates/{name}"
        shipped = Path(text.templates_dir(), self.config.language, name)
        source = self.records.read(own if self.records.exists(own) else shipped)
        return re.sub(r"\{\{(\w+)\}\}", lambda found: str(values.get(found[1], found[0])), source)
