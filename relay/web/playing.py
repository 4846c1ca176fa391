"""What is going on this very second: `relay run`, its agent's log, and a running check."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from relay.base.redact import redact
from relay.base.root import PRIVATE
from relay.base.text import gist
from relay.checks import job
from relay.clients.headless.account import COLOURS
from relay.play import run_status

LOG_LINES = 8
LOG_BYTES = 256 * 1024

_WORDS = ("text", "command", "file_path", "content", "output", "aggregated_output", "result", "message")
"""The keys under which clients' records hold what a person would read."""


def stamp(root: Path) -> object:
    """Changes when a run or a check begins or ends. A kill changes no file."""
    run, checks = run_status.read(root), job.running(root)
    return run and (run.run, run.reason), checks and checks.id


def read(root: Path) -> dict[str, Any]:
    run, checks = run_status.read(root), job.running(root)
    return {
        "run": run and _run(root, run),
        "checking": checks and {"role": checks.role, "step": checks.step, "seconds": round(checks.seconds)},
    }


def _run(root: Path, run: run_status.RunStatus) -> dict[str, Any]:
    until = run.ended or time.time()
    return run._asdict() | {
        "alive": run.alive,
        "stopping": run.alive and run_status.is_asked_to_stop(root, run.run),
        "seconds": round(until - run.began),
        "turn_seconds": round(until - run.since) if run.role and run.since else None,
        "tail": _tail(root, run.log) if run.log else [],
    }


def _tail(root: Path, log: str) -> list[str]:
    file, rows = (root / log).resolve(), []
    with suppress(OSError):
        if file.is_relative_to(root / PRIVATE / "runs"):
            with file.open("rb") as opened:
                torn = opened.seek(max(0, os.fstat(opened.fileno()).st_size - LOG_BYTES)) > 0
                rows = opened.read().decode("utf-8", "replace").split("\n")[torn:]
    found: list[str] = []
    while rows and len(found) < LOG_LINES:
        found[:0] = filter(str.strip, _readable(rows.pop()).splitlines())
    return [gist(redact(COLOURS.sub("", line)), 300) for line in found[-LOG_LINES:]]


def _readable(row: str) -> str:
    with suppress(ValueError, RecursionError):
        if row.startswith("{"):
            return "\n".join(_words(json.loads(row)))
    return row


def _words(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, str) and key in _WORDS:
        yield f"$ {value}" if key == "command" else value
    elif isinstance(value, list):
        for item in value:
            yield from _words(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _words(item, name)
