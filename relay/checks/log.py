"""What this machine remembers of the checks that ran for one card on one work, in `.relay/checks/`."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay.protocol import codec
from relay.protocol.events import Check, Run

KEPT_LOGS = 50


class Entry(NamedTuple):
    role: str
    run: Run
    session: str | None = None


class Log(NamedTuple):
    """As one session that acts for one role reads and writes it."""

    folder: Path
    card: str | None
    content: str
    """The hash of all that the checks ran on."""
    role: str
    session: str | None = None

    @property
    def _path(self) -> Path:
        return self.folder / f"{self.content}.jsonl"

    def failures(self) -> Counter[str]:
        """By command."""
        return Counter(entry.run.command for entry in _entries(self._path, self.card) if entry.run.blocks)

    def last_pass(self, check: Check, reporter: str | None = None) -> Run | None:
        """This role's latest run of this very check, if it passed and no other session made it."""
        for role, earlier, session in reversed([*_entries(self._path, self.card)]):
            if role == self.role and earlier.is_of(check):
                trusted = not earlier.blocks and not is_another(session, self.session, reporter)
                return earlier._replace(reused=True) if trusted else None
        return None

    def add(self, result: Run) -> None:
        if not self._path.exists():
            with suppress(OSError):
                for old in _oldest_first(self.folder)[:-KEPT_LOGS]:
                    old.unlink()
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([self.card, self.role, codec.whole(result), self.session]) + "\n")


def is_another(earlier: str | None, own: str | None, reporter: str | None) -> bool:
    """Whether `earlier` is known not to be `own`. One that has no id is taken not to be the reporter."""
    return earlier is not None and earlier != own and (own is not None or earlier == reporter)


def latest(folder: Path, card: str | None) -> list[Run]:
    """The last result of each check, on the work on which this card's checks last ran."""
    with suppress(OSError):
        for path in reversed(_oldest_first(folder)):
            if runs := {entry.run.command: entry.run for entry in _entries(path, card)}:
                return list(runs.values())
    return []


def newest(folder: Path) -> list[Run]:
    """`latest`, for whichever card had the last check."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return latest(folder, json.loads(_oldest_first(folder)[-1].read_bytes().splitlines()[-1])[0])
    return []


def _oldest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.jsonl"), key=os.path.getmtime)


def _entries(path: Path, card: str | None) -> Iterator[Entry]:
    for row in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, TypeError):  # a line that a kill cut short
            about, role, fields, *session = json.loads(row)
            if about == card:
                yield Entry(role, codec.load(Run, fields), *session)
