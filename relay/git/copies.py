"""Reading a repository for the experiments, and checking it out elsewhere. Nothing is written to it."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from relay.git.command import Command, by_path, decode, fields_of, joined
from relay.git.repo import Repo

TEXT_BYTES = 2**20


class Original(Repo):
    def texts(self, entries: Iterable[str]) -> dict[str, str]:
        """By `mode type id`, the text of each file that is neither binary nor very large."""
        ids = {entry: entry.split()[2] for entry in entries if entry.startswith("100")}
        if not ids:
            return {}
        sizes = self.run("cat-file", "--batch-check=%(objectsize)", stdin=joined(ids.values(), "\n"))
        rows = zip(ids.values(), sizes.splitlines(), strict=True)
        small = self.objects(name for name, size in rows if size.isdigit() and int(size) <= TEXT_BYTES)
        return {entry: _text(small[name]) for entry, name in ids.items() if name in small}

    def text_on_disk(self, path: str) -> str:
        file = self.folder / path
        return _text(file.read_bytes()) if file.is_file() and file.stat().st_size <= TEXT_BYTES else ""

    def outside_git(self) -> list[str]:
        """All that is untracked or ignored in the whole repository. A folder with no tracked file is one."""
        found = fields_of(self.run("ls-files", "-z", "--others", "--directory", "--", ":/"))
        return [path.rstrip("/") for path in found]

    def hidden_by_index(self) -> list[str]:
        """Tracked files that differ from the index, where git was told not to look."""
        listed = decode(self.run("ls-files", "-z", "-v", "--stage"))
        flagged = {path: blob for blob, path in re.findall(r"\0[a-zS] \d+ (\w+) \d\t([^\0]*)", f"\0{listed}")}
        present = [path for path in flagged if (self.folder / path).is_file()]
        blobs = self.blob_ids(present) if present else {}
        sparse = flagged and self.attempt("config", "--bool", "core.sparseCheckout").out.strip() == b"true"
        return [path for path in (present if sparse else flagged) if blobs.get(path) != flagged[path]]

    def check_out(self, top: Path, commit: str, entries: Mapping[str, str | None]) -> list[str]:
        """Make `top` a repository that borrows this one's objects, and holds `commit` with these entries.

        Returns its submodules, from `top`, which are left empty.
        """
        top.mkdir(parents=True)
        copy, common = Command(top, self.seconds), self.common_dir.resolve()
        copy.run("init", "--quiet", "--template=", *(["--object-format=sha256"] if len(commit) == 64 else []))
        (top / ".git/objects/info").mkdir(exist_ok=True)
        (top / ".git/objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
        (top / ".git/HEAD").write_bytes(f"{commit}\n".encode())
        tags = self.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (top / ".git/packed-refs").write_bytes(tags)  # versions are often made from them
        if (common / "shallow").exists():
            shutil.copy(common / "shallow", top / ".git")
        copy.run("read-tree", commit)
        gone = f"0 {'0' * len(commit)}"
        rows = (f"{entry or gone}\t{self.prefix}{path}" for path, entry in entries.items())
        copy.run("update-index", "-z", "--index-info", stdin=joined(rows))
        copy.run("-c", f"lfs.storage={common / 'lfs'}", "checkout-index", "--all")
        if not (top / ".gitmodules").exists():
            return []
        staged = by_path(copy.run("ls-files", "-z", "--stage"))
        return [path for path, entry in staged.items() if entry.startswith("160000")]


def _text(data: bytes) -> str:
    return "" if b"\0" in data else decode(data).removeprefix("\ufeff").replace("\r\n", "\n")
