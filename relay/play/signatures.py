"""A signed document is one whose hash is in the ledger. It never changes again."""

import hashlib
import marshal
import os
import time
from collections.abc import Iterable, Mapping
from itertools import islice
from operator import attrgetter

from relay.ledger.store import Ledger
from relay.project import Place
from relay.protocol.forms import signature

_BATCH = 32
_SETTLED_NS = 2_000_000_000
"""A file that is newer than this could change again within one tick of the clock."""
_stamp = attrgetter("st_ctime_ns", "st_mtime_ns", "st_ino")


def of_file(records: Place, path: str) -> str | None:
    return signature(records.content(path))


def intact(records: Place, signed: Mapping[str, str], paths: Iterable[str]) -> list[str]:
    """Those of `paths` that are signed and still say what was signed."""
    return [path for path in paths if path in signed and of_file(records, path) == signed[path]]


def broken(ledger: Ledger, signed: Mapping[str, str]) -> list[str]:
    """The signed documents that changed or vanished.

    They are taken in batches. One that was intact is read again only once a file in it has been touched.
    """
    records, rows, found = ledger.workspace.records, iter(signed.items()), []
    known, still_intact = set(ledger.memo("signatures") or ()), set()
    folder, settled = f"{records.root}/", time.time_ns() - _SETTLED_NS
    while batch := dict(islice(rows, _BATCH)):
        try:
            stamps = [_stamp(os.stat(folder + path)) for path in batch]
        except OSError:
            stamps = []
        mark = hashlib.sha256(marshal.dumps((batch, stamps), 2)).hexdigest()[:24]
        if mark in known:
            still_intact.add(mark)
        elif changed := [path for path, expected in batch.items() if of_file(records, path) != expected]:
            found += changed
        elif stamps and all(max(stamp[:2]) < settled for stamp in stamps):
            still_intact.add(mark)
    if still_intact - known:
        ledger.remember("signatures", list(still_intact))
    return found


def recover(records: Place, path: str, expected: str) -> bytes | None:
    """The signed text, from the disk or from git's history."""
    if signature(content := records.content(path)) == expected:
        return content
    versions = (records.repo.show(commit, path) for commit in records.repo.versions(path))
    return next((content for content in versions if signature(content) == expected), None)
