"""Labelled messages as JSON Lines: the input of `relay eval`, and the person's own corrections."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from relay.base import files
from relay.base.errors import Refused
from relay.base.lock import locked
from relay.base.root import PRIVATE
from relay.base.text import storable
from relay.bookkeeping.classifier import titles
from relay.bookkeeping.classifier.answers import (
    LINK_TO_TASK,
    NOOP,
    PROPOSE_STATUS,
    REQUEST_REVIEW,
    WORK,
    Candidate,
    Message,
    Said,
)
from relay.project import Workspace
from relay.tasks.model import DONE, STARTED

CORRECTIONS = f"{PRIVATE}/corrections.jsonl"
MAX_BYTES = 64 * 2**20


class Case(NamedTuple):
    line: int
    message: Message
    action: str
    task: str | None
    """For LINK_TO_TASK. None stands for any candidate."""
    title: Sequence[str] = ()
    """Words that the task's title must hold."""


class ReplyCase(NamedTuple):
    line: int
    message: Message
    state: str
    """Where the reply leaves its task."""


class _Wrong(Exception):
    """`args[0]` is the key whose value is wrong."""


def read(path: Path) -> list[Case | ReplyCase]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refused("eval.too-large", path=path, megabytes=MAX_BYTES >> 20)
    try:
        lines = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except UnicodeDecodeError:
        raise Refused("base.not-utf8", path=path) from None
    if cases := [_parse(path, number, line) for number, line in enumerate(lines, 1) if line.strip()]:
        return cases
    raise Refused("eval.empty", path=path)


def _parse(path: Path, number: int, line: str) -> Case | ReplyCase:
    try:
        row = _lowered(json.loads(line.strip()))
        context = [Said(role.lower(), text) for role, text in _pairs(row, "context", "role", "text")]
        candidates = [Candidate(*pair) for pair in _pairs(row, "candidates", "id", "title")]
        if row.get("reply") is not None:
            return _reply_case(number, row, context)
        message = Message(_text(row, "text"), context, candidates)
        return Case(number, message, *_expected(row, candidates), _title(row))
    except _Wrong as wrong:
        raise Refused("eval.bad-value", path=path, line=number, key=wrong.args[0]) from None
    except (ValueError, RecursionError):
        raise Refused("eval.not-json", path=path, line=number) from None


def _reply_case(number: int, row: dict[str, Any], context: list[Said]) -> ReplyCase:
    asked, state = _text(row, "text"), _text(row, "expect").strip().lower()
    if state not in (*STARTED, DONE):
        raise _Wrong("expect")
    task = Candidate("A", titles.as_title(asked))
    return ReplyCase(number, Message(_text(row, "reply"), [*context, Said("user", asked)], [task]), state)


def _title(row: dict[str, Any]) -> list[str]:
    words = [row["title"]] if isinstance(row.get("title"), str) else row.get("title") or []
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise _Wrong("title")
    return words


def _lowered(row: object) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise ValueError
    return {key.strip().lower(): value for key, value in row.items()}


def _text(row: dict[str, Any], key: str) -> str:
    if not isinstance(value := row.get(key), str):
        raise _Wrong(key)
    return storable(value)


def _pairs(row: dict[str, Any], key: str, first: str, second: str) -> list[tuple[str, str]]:
    try:
        return [(_text(item, first), _text(item, second)) for item in map(_lowered, row.get(key) or ())]
    except (_Wrong, ValueError, TypeError):
        raise _Wrong(key) from None


def _expected(row: dict[str, Any], candidates: list[Candidate]) -> tuple[str, str | None]:
    """An action in any letter case. LINK_TO_TASK may go on with a candidate's id, after a space or colon."""
    action, _, task = _text(row, "expect").replace(":", " ", 1).strip().partition(" ")
    action, task = action.upper(), task.strip()
    allowed = {"", *(candidate.id for candidate in candidates if action == LINK_TO_TASK)}
    if action not in (NOOP, *WORK, PROPOSE_STATUS, REQUEST_REVIEW) or task not in allowed:
        raise _Wrong("expect")
    return action, task or None


def correct(workspace: Workspace, job_id: str, message: Message | None = None, expect: str = "") -> None:
    """Store the person's label for a message in place of any earlier one. With no message, remove it."""
    path, own = workspace.records.root / CORRECTIONS, f'{{"job": "{job_id}"'.encode()
    with locked(workspace.private() / "corrections.lock", workspace.config.limits.lock_seconds):
        lines = path.read_bytes().splitlines() if path.exists() else []
        lines = [line for line in lines if not line.startswith(own)]
        if message:
            context = [said._asdict() for said in message.context]
            row = {
                "job": job_id,
                "text": message.text,
                "context": context,
                "candidates": [],
                "expect": expect,
            }
            lines.append(json.dumps(row, ensure_ascii=False).encode())
        files.write(path, b"\n".join([*lines, b""]))
