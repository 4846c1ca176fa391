"""`.relay/inbox.sqlite`: jobs, operations, receipts, and what waits for a person. It is no cache."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from relay.base import FORMAT, stamps
from relay.base.errors import Unavailable
from relay.base.root import PRIVATE
from relay.base.text import storable
from relay.bookkeeping.inbox.model import Job, Operation, Proposal
from relay.bookkeeping.modes import SHADOW
from relay.project import Workspace

FILE = f"{PRIVATE}/inbox.sqlite"

_SCHEMA = f"""
CREATE TABLE state (name TEXT PRIMARY KEY, value);
INSERT INTO state VALUES ('mode', '{SHADOW}'), ('batch', 1), ('stamp', 0);
CREATE TABLE jobs (n INTEGER PRIMARY KEY, id TEXT UNIQUE, kind, session, turn, time, origin, device, project,
    mode, batch, received, stage, state DEFAULT 'waiting', sources DEFAULT '', attempts DEFAULT 0,
    error DEFAULT '', expired DEFAULT 0, envelope);
CREATE INDEX jobs_by_state ON jobs (state, stage, time);
CREATE INDEX jobs_by_session ON jobs (session, time);
CREATE INDEX jobs_by_turn ON jobs (turn, session);
CREATE INDEX jobs_by_age ON jobs (expired, received);
CREATE TABLE quotes (session, op, time, PRIMARY KEY (session, op)) WITHOUT ROWID;
CREATE TABLE operations (n INTEGER PRIMARY KEY, op TEXT, digest, target, mode, batch, job INT, session,
    source, proposal, state DEFAULT 'pending', attempts DEFAULT 0, row, fingerprint, reason DEFAULT '',
    UNIQUE (op, mode, batch, digest));
CREATE INDEX operations_by_state ON operations (state);
CREATE INDEX operations_by_job ON operations (job);
CREATE INDEX operations_by_session ON operations (session);
CREATE TABLE receipts (operation INTEGER PRIMARY KEY, op TEXT, target, mode, batch, status, time, place,
    fingerprint);
CREATE TABLE items (id INTEGER PRIMARY KEY, kind, job INT, operation INT, row, reason, time,
    state DEFAULT 'open', settled, note DEFAULT '');
CREATE INDEX items_by_state ON items (state, kind, row);
CREATE INDEX items_by_job ON items (job);
CREATE INDEX items_by_operation ON items (operation);
CREATE TABLE audit (n INTEGER PRIMARY KEY, time, job INT, session, kind, data, text);
CREATE INDEX audit_by_job ON audit (job);
CREATE INDEX audit_by_kind ON audit (kind);
CREATE TABLE samples (id INTEGER PRIMARY KEY, time, turns, expected, seal, sealed);
PRAGMA user_version = {FORMAT}
"""

Row = dict[str, Any]


class Page(NamedTuple):
    rows: list[Row]
    total: int


class InboxFailed(Unavailable):
    """The inbox itself failed, not one job. The worker stops and changes nothing more."""


class Inbox:
    """One instance serves one thread. Reading never makes the file."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.path = workspace, workspace.records.root / FILE
        self._db: sqlite3.Connection | None = None
        self._on_disk = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._on_disk = None, False

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[None]:
        """One transaction. Only a `durable` one survives a power cut; the others can be done again."""
        with self._connection(create=True) as db:
            if db.in_transaction:
                yield
                return
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            with db:
                db.execute("UPDATE state SET value = value + 1 WHERE name = 'stamp'")
                yield

    def change(self, sql: str, *values: object) -> int:
        """Run one statement and return how many rows it changed."""
        with self.writing(), self._connection() as db:
            return db.execute(sql, values).rowcount

    def insert(self, table: str, **values: object) -> int | None:
        """The new row's number, or None if it is there already."""
        sql = f"INSERT OR IGNORE INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self.writing(), self._connection() as db:
            cursor = db.execute(sql, tuple(values.values()))
            return cursor.lastrowid if cursor.rowcount else None

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self._connection() as db:
            return [dict(row) for row in db.execute(sql, values)]

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        with self._connection() as db:
            row = db.execute(sql, values).fetchone()
        return row[0] if row else None

    def require_sound(self) -> None:
        """Reads every page of the file. Other questions notice damage only in those that they touch."""
        if (found := self.value("PRAGMA quick_check(1)")) != "ok":
            raise InboxFailed("capture.inbox-failed", path=FILE, reason=found)
        self.get("mode")

    def page(self, sql: str, order: str, limit: int, *values: object) -> Page:
        """At most `limit` rows of a query, or all for 0."""
        rows = self.rows(f"{sql} ORDER BY {order} LIMIT ?", *values, limit or -1)
        return Page(rows, self.value(f"SELECT count(*) FROM ({sql})", *values))

    def jobs(self, clause: str, *values: object) -> list[Job]:
        rows = self.rows(f"SELECT {', '.join(Job._fields)} FROM jobs {clause}", *values)
        return [Job(**row | {"envelope": json.loads(row["envelope"])}) for row in rows]

    def job(self, n: int) -> Job:
        return self.jobs("WHERE n = ?", n)[0]

    def operations(self, clause: str, *values: object) -> list[Operation]:
        turn = "(SELECT turn FROM jobs WHERE jobs.n = job) AS turn"
        rows = self.rows(f"SELECT *, {turn} FROM operations {clause}", *values)
        return [Operation(**row)._replace(proposal=Proposal(**json.loads(row["proposal"]))) for row in rows]

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM state WHERE name = ?", name)

    def set(self, name: str, value: object) -> None:
        self.change("REPLACE INTO state VALUES (?, ?)", name, value)

    def mode(self) -> tuple[str, int]:
        """The mode and the shadow batch, which is 0 for the real ledger."""
        mode = self.get("mode")
        return mode, self.get("batch") if mode == SHADOW else 0

    def paused(self) -> bool:
        return self.get("paused") is not None

    def stamp(self) -> int:
        """A counter that goes up with every write."""
        return int(self.get("stamp"))

    def audit(self, job: Job | None, kind: str, text: str = "", /, **data: object) -> None:
        """Add an audit row. `text` expires with the job's text. `data` stays, so it must quote nobody."""
        about = {"job": job.n, "session": job.session} if job else {}
        self.insert(
            "audit", time=stamps.now(), kind=kind, data=json.dumps(data), text=storable(text), **about
        )

    @contextmanager
    def _connection(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            on_disk = self._on_disk or create or self.path.exists()
            if self._db is None or on_disk != self._on_disk:
                self.close()
                self._db, self._on_disk = self._connect(on_disk), on_disk
            yield self._db
        except sqlite3.Error as error:
            raise InboxFailed("capture.inbox-failed", path=FILE, reason=error) from error

    def _connect(self, on_disk: bool) -> sqlite3.Connection:
        if on_disk:
            self.workspace.private()
            _leave_wal(self.path)
        seconds = self.workspace.config.limits.lock_seconds
        db = sqlite3.connect(self.path if on_disk else ":memory:", timeout=seconds, isolation_level=None)
        try:
            _prepare(db)
        except BaseException:
            db.close()
            raise
        return db


def _prepare(db: sqlite3.Connection) -> None:
    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    db.row_factory = sqlite3.Row
    db.execute("PRAGMA secure_delete = ON")  # or expired text would stay in free pages
    if version() == 0:
        db.execute("BEGIN IMMEDIATE")
        with db:
            for statement in _SCHEMA.split(";") if version() == 0 else ():
                db.execute(statement)
    if version() > FORMAT:
        raise InboxFailed("base.newer-format", path=FILE)


def _leave_wal(path: Path) -> None:
    """Earlier releases chose WAL mode, which needs the shared memory that a network folder lacks.

    Under an exclusive lock it needs none. If the file is in use, the next to open it tries again.
    """
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, timeout=0)) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        db.execute("PRAGMA journal_mode = DELETE")
