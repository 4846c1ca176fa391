"""L0: relay's block in AGENTS.md, and the lines that make each client load it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from relay.base.errors import Refused, RelayError
from relay.project import Place, Workspace

ENTRY = "AGENTS.md"
BUDGET = 2048
CODEX_READS_BYTES = 32 * 1024
"""Of all the AGENTS.md files from the top of the repository down, together."""
BEGIN, END = "<!-- relay:begin -->", "<!-- relay:end -->"
IMPORTS = {"claude": ("CLAUDE.md", "@AGENTS.md"), "gemini": ("GEMINI.md", "@./AGENTS.md")}

_BOM_AND_FRONT_MATTER = rb"(?s)(?:\xef\xbb\xbf)?(?:---\r?\n.{0,2000}?\n---\r?\n)?"


def block(workspace: Workspace) -> str | None:
    """The block with its markers, or None if there is none."""
    path = followed(workspace.records, ENTRY)
    text = workspace.records.read(path) if workspace.records.exists(path) else ""
    markers = list(re.finditer(rf"^ *({BEGIN}|{END}) *$", text, re.MULTILINE))
    if not markers:
        return None
    if [marker[1] for marker in markers] != [BEGIN, END]:
        raise Refused("setup.broken-markers", path=ENTRY, begin=BEGIN, end=END)
    return text[markers[0].start() : markers[1].end()] + "\n"


def followed(place: Place, name: str) -> str:
    """`name`, or its target where it is a link that git checked out as a line of text."""
    file = place.root / name
    text = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
    if text and b"\n" not in text and place.repo.is_link(name):
        return os.fsdecode(text)
    return name


def links_as_text(place: Place) -> Iterator[RelayError]:
    for name in (ENTRY, *(name for name, _ in IMPORTS.values())):
        if (target := followed(place, name)) != name:
            yield Refused("setup.link-as-text", path=name, target=target)


def lacks_import(workspace: Workspace, name: str) -> bool:
    place = workspace.records
    file = place.root / followed(place, name)
    if file.resolve() == (place.root / followed(place, ENTRY)).resolve():
        return False
    return not file.is_file() or not re.search(r"(?:^|\s)@(?:\./)?AGENTS\.md\b", place.read(file))


def contents(workspace: Workspace, clients: Sequence[str], *, linted: bool = False) -> dict[str, bytes]:
    """The new content of each instruction file that needs an addition. `linted` is by markdownlint."""
    place, wanted, found = workspace.records, {}, {}
    if block(workspace) is None:
        roles = workspace.config.roles._asdict()
        wanted[ENTRY] = f"{BEGIN}\n\n{workspace.template('L0.md', **roles).strip()}\n\n{END}\n"
    for client, (name, line) in () if workspace.aside else IMPORTS.items():
        if (client in clients or (place.root / name).exists()) and lacks_import(workspace, name):
            wanted[name] = f"{line}\n"
    for name, addition in wanted.items():
        path = followed(place, name)
        if path != name and not place.contains(path):
            continue
        if linted:
            addition = f"<!-- markdownlint-disable -->\n\n{addition}\n<!-- markdownlint-restore -->\n"
        existing = place.content(path) or b""
        found[path] = appended(existing, addition)
        if name == ENTRY and existing and _bytes_above(place.root) + len(found[path]) > CODEX_READS_BYTES:
            found[path] = _prepended(existing, addition)
    return found


def _bytes_above(folder: Path) -> int:
    """The size of the AGENTS.md files that Codex reads before this folder's."""
    size = 0
    for above in (folder, *folder.parents):
        if above != folder and (above / ENTRY).is_file():
            size += (above / ENTRY).stat().st_size
        if (above / ".git").exists():
            return size
    return 0


def appended(existing: bytes, addition: str) -> bytes:
    """`existing`, byte for byte, then a blank line and the addition in the same line ends."""
    newline = _newline(existing)
    gap = newline * (1 if existing.endswith(b"\n") else 2) if existing else b""
    return existing + gap + addition.encode().replace(b"\n", newline)


def _prepended(existing: bytes, addition: str) -> bytes:
    added = f"{addition}\n".encode().replace(b"\n", _newline(existing))
    return re.sub(_BOM_AND_FRONT_MATTER, lambda start: start[0] + added, existing, count=1)


def _newline(text: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in text else b"\n"
