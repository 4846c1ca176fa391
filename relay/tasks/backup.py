"""One zip file with the ledger, the documents that it signs, and all that git does not carry."""

import json
import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from relay.base import FORMAT, files, root
from relay.base.config import Limits
from relay.base.errors import Refused, Unavailable
from relay.base.lock import locked
from relay.base.root import LEDGER, PRIVATE, SETTINGS, STATE
from relay.ledger.store import EVENTS, Ledger

MANIFEST = "relay-backup.json"

_OF_LEDGER = (EVENTS, *(f"{LEDGER}/{name}" for name in ("tasks", ".gitignore")))
_LEFT_OUT = ("*cache*", "*lock", "device", "job", "tmp", ".*")
"""At the top of `.relay/`: what can be made again, and what belongs to this machine alone."""
_PASSING = ("*.lock", ".*.tmp", "*.sqlite-wal", "*.sqlite-shm", "*.sqlite-journal")
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError)


class Restored(NamedTuple):
    added: list[str]
    kept: list[str]
    """Files that were there already with other content, and were left as they are."""
    same: list[str]
    """Files that were there already as the backup has them."""


def count_events(paths: Iterable[str]) -> int:
    return sum(path.startswith(f"{EVENTS}/") for path in paths)


def create(
    ledger: Ledger, target: Path, also: Iterable[str] = (), without: tuple[str, ...] = ()
) -> list[str]:
    """Write the backup, whole or not at all. Returns the paths in it.

    `also` names more paths to take, and `without` names entries of `.relay/` to leave out.
    """
    if os.path.lexists(target) and not _holds(target, MANIFEST):
        raise Refused("backup.in-the-way", path=target)
    if not target.parent.is_dir():
        raise Refused("backup.no-folder", path=target.parent)
    descriptor, partial = tempfile.mkstemp(".tmp", ".", target.parent)
    try:
        with open(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                _fill(archive, ledger, also, (*_LEFT_OUT, *without), target.resolve())
                paths = archive.namelist()
                archive.writestr(MANIFEST, json.dumps({"format": FORMAT}))
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, target)
    except UnicodeEncodeError as error:  # a file's name
        raise Refused("base.not-utf8", path=ascii(error.object)) from None
    finally:
        Path(partial).unlink(missing_ok=True)
    return paths


def is_of_records_aside(path: Path) -> bool:
    return _holds(path, root.ASIDE_MARK)


def _holds(path: Path, name: str) -> bool:
    with suppress(OSError, *_BROKEN):
        if path.is_file():
            with zipfile.ZipFile(path) as archive:
                return name in archive.namelist()
    return False


def _fill(
    archive: zipfile.ZipFile, ledger: Ledger, also: Iterable[str], left_out: tuple[str, ...], target: Path
) -> None:
    """Copies the spool, then the databases, then the events. Work flows in that order, so none is lost."""
    workspace, top = ledger.workspace, ledger.workspace.records.root
    with ledger.writing():
        private = (name for name in os.listdir(workspace.private()) if not _matches(name, left_out))
        names = [SETTINGS, STATE, *_OF_LEDGER, *workspace.config.dirs, *also]
        names += [f"{PRIVATE}/{name}" for name in private]
        found = {path for name in names for path in _walk(top, name)}
        paths = sorted(found - {workspace.records.relative(target)})
        events = {path for path in paths if path.startswith(f"{EVENTS}/")}
        databases = {path for path in paths if path.startswith(f"{PRIVATE}/") and path.endswith(".sqlite")}
        for path in paths:
            if path not in events and path not in databases:
                with suppress(FileNotFoundError):  # the worker has just moved it into a database
                    archive.write(top / path, path)
        for path in sorted(databases):
            _add_database(archive, top / path, path, workspace.private("tmp"))
    for path in sorted(events):  # these never change, so writers need not wait for them
        archive.write(top / path, path)


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _walk(top: Path, name: str) -> Iterator[str]:
    if (top / name).is_file() and not _matches(Path(name).name, _PASSING):
        yield name
    for folder, folders, names in os.walk(top / name):
        folders[:] = [inner for inner in folders if inner != ".git"]
        prefix = Path(folder).relative_to(top).as_posix()
        plain = (file for file in names if file != ".git" and os.path.isfile(f"{folder}/{file}"))
        yield from (f"{prefix}/{file}" for file in plain if not _matches(file, _PASSING))


def _add_database(archive: zipfile.ZipFile, source: Path, name: str, scratch: Path) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = Path(folder, "copy")
        try:
            with (
                closing(sqlite3.connect(source, timeout=60)) as live,
                closing(sqlite3.connect(copy)) as still,
            ):
                live.backup(still)
        except sqlite3.Error as error:
            raise Unavailable("backup.database", path=name, reason=error) from None
        archive.write(copy, name)


def restore(source: Path, folder: Path) -> Restored:
    """Add to `folder` what it lacks. No file is replaced, so it is safe to repeat."""
    if not _holds(source, MANIFEST):
        raise Refused("backup.not-a-backup", path=source)
    with zipfile.ZipFile(source) as archive:
        names = _checked(archive, source, folder)
        done = Restored([], [], [])
        scratch = root.private_dir(folder, "tmp")
        with locked(folder / PRIVATE / "lock", Limits().lock_seconds):
            for name in sorted(names, key=SETTINGS.__eq__):  # only a whole workspace gets its relay.toml
                content, path = archive.read(name), folder / name
                if not os.path.lexists(path):
                    files.write(path, content, scratch=scratch, durable=False)
                    done.added.append(name)
                elif not path.is_file() or _lines(path.read_bytes()) != _lines(content):
                    done.kept.append(name)
                else:
                    done.same.append(name)
    return done


def _lines(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _checked(archive: zipfile.ZipFile, source: Path, folder: Path) -> list[str]:
    """The files to restore, once it is sure that every one of them can be."""
    members = [member for member in archive.infolist() if not member.is_dir()]
    if (size := sum(member.file_size for member in members)) > shutil.disk_usage(folder).free:
        raise Unavailable("backup.no-room", path=source, size=size)
    try:
        if json.loads(archive.read(MANIFEST))["format"] > FORMAT:
            raise Unavailable("base.newer-format", path=source)
        damaged = archive.testzip() or (SETTINGS not in archive.namelist() and SETTINGS)
    except _BROKEN as error:
        damaged = str(error)
    if damaged:
        raise Refused("backup.damaged", path=source, part=damaged)
    names = [member.filename for member in members if member.filename not in (MANIFEST, root.ASIDE_MARK)]
    for name in names:
        parts = {part.rstrip(". ").casefold() for part in re.split(r"[/\\]", name)}
        if parts & {"", ".git", "git~1"} or os.path.splitdrive(name)[0]:
            raise Refused("backup.unsafe", path=source, name=repr(name))
    return names
