"""A folder with a relay.toml: its settings, its paths and its templates."""

from __future__ import annotations

import os
import re
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from relay import config, files, identity, root, text
from relay.errors import Refused

if TYPE_CHECKING:
    from relay.git import Repo


class Workspace:
    def __init__(self, folder: Path, settings: config.Config | None = None) -> None:
        self.root = folder
        self.config = settings or config.load(folder)

    @classmethod
    def find(cls, start: str | Path = ".") -> Workspace:
        return cls(Path(root.find(str(start))))

    @cached_property
    def repo(self) -> Repo:
        from relay.git import Repo  # GitPython takes longer to import than most commands take to run

        return Repo(self.root, self.config.limits.git_seconds)

    @cached_property
    def device(self) -> str:
        return identity.device(self.root / root.PRIVATE)

    def private(self, *parts: str) -> Path:
        """`.relay/`, or a folder in it."""
        return Path(root.private_dir(self.root, *parts))

    def relative(self, path: str | Path) -> str:
        """A path as events store it: relative to the workspace, else from `~`, else as it is."""
        full = Path(path).expanduser().resolve()
        for base, prefix in ((self.root, ""), (Path.home().resolve(), "~/")):
            if full.is_relative_to(base):
                return prefix + full.relative_to(base).as_posix()
        return full.as_posix()

    def where(self, path: str) -> str:
        """A place on disk, for a reader who may be on the other machine."""
        return f"{self.device}:{self.root / path}"

    def rescue(self, path: str) -> str:
        """Keep a copy of a file that is about to be replaced. Returns the copy's path."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}-{Path(path).name}"
        files.write(self.private("rescued") / name, (self.root / path).read_bytes())
        return f"{root.PRIVATE}/rescued/{name}"

    def read(self, path: str | Path) -> str:
        """A file that people write: UTF-8, with or without a BOM, with any line ends."""
        try:
            return (self.root / path).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise Refused("base.not-utf8", path=path) from None

    def write(self, path: str | Path, content: str, *, durable: bool = True) -> bool:
        """Replace a file atomically unless it has this text already. Returns whether it changed."""
        if self.holds(path, content):
            return False
        files.write(self.root / path, content.encode(), scratch=self.private("tmp"), durable=durable)
        return True

    def holds(self, path: str | Path, content: str) -> bool:
        """Whether a file has this text, in whichever line ends git checked it out."""
        try:
            with open(f"{self.root}/{path}", "rb", buffering=0) as file:
                return file.read().replace(b"\r\n", b"\n") == content.encode()
        except FileNotFoundError:
            return False

    def template(self, name: str, /, **values: object) -> str:
        """A template with each `{{name}}` filled in. The repository's own copy wins over relay's."""
        own = Path(self.config.dirs.instructions, "templates", name)
        shipped = Path(text.templates_dir(), self.config.language, name)
        source = self.read(own if (self.root / own).is_file() else shipped)
        return re.sub(r"\{\{(\w+)\}\}", lambda found: str(values.get(found[1], found[0])), source)
