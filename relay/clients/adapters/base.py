"""The one interface to a coding client. Every hook loads it, so it imports next to nothing.

The defaults are the hook protocol that Claude Code, Codex and Gemini CLI share.
"""

from __future__ import annotations

import os

from relay.base import identity
from relay.base.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from relay.project import Workspace

    Piece = tuple[str, str | None, Any]
    """Part of a conversation: its kind, its id if it has one, and its content."""

NAMES = ("claude", "codex", "gemini", "opencode", "hermes")
PLUGIN = "relay@relay"
"""The plugin in this repository, as clients name it: its own name and its marketplace's."""
PROBE = b'{"relay":"probe"}'
"""The payload with which the installer proves that its command reaches relay."""

START, PROMPT, BEFORE_WRITE, AFTER_WRITE, WRITE_FAILED, TURN_END, SESSION_END = TRIGGERS = (
    "session_start",
    "prompt",
    "before_write",
    "after_write",
    "write_failed",
    "turn_end",
    "session_end",
)
WRITES = (BEFORE_WRITE, AFTER_WRITE, WRITE_FAILED)

# The kinds of Piece: the start of a turn, the agent's own words, and what a tool showed it.
TURN, AGENT, TOOL = "turn", "agent", "tool"

# How the prompts begin that a client submits by itself: a background job's end, another agent's message.
_NOTICES = (
    "<task-notification",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<channel source=",
    "Another Claude session sent a message",
    "[SYSTEM NOTIFICATION",
    "<subagent_notification",
    "<hook_prompt",
    "<system_notification",
    "[IMPORTANT: Background process",
    "[ASYNC DELEGATION",
)


def shell_environment(client: str, own_id: str) -> dict[str, str]:
    """A copy of the environment with the session's id, which may be unset here, or an outer client's."""
    return {**os.environ, **dict.fromkeys(identity.SESSION_VARIABLES.get(client, ())[:1], own_id)}


def session(client: str, own_id: str) -> str:
    """What `identity.session` gives in the shell of a client's session, for a process beside that shell."""
    if client not in identity.SESSION_VARIABLES:
        return os.environ.get("RELAY_SESSION") or f"{client}:{own_id}"
    return identity.session(shell_environment(client, own_id)) or ""


class Event:
    """What a payload says, in the same words for every client."""

    def __init__(self, name: str, trigger: str, session: str, cwd: str) -> None:
        self.name, self.trigger, self.session, self.cwd = name, trigger, session, cwd
        self.turn: str | None = None
        self.text = ""
        """The prompt, the turn's last message, or a failed write's error."""
        self.paths: list[str] = []
        self.transcript = ""
        self.pieces: list[Piece] = []
        """The turn, from a client that keeps no transcript."""
        self.opens_session = False
        """A prompt that has to carry the session's first context."""
        self.can_continue = False
        """A turn end at which the agent can be sent back to work."""
        self.subagent = False
        self.tool_call = ""
        """What tells one call of a tool from the next."""

    def targets(self) -> list[str]:
        """The files of a write, with links followed."""
        given = [os.path.join(self.cwd, os.path.expanduser(path)) for path in self.paths if path]
        return list(dict.fromkeys(map(os.path.realpath, given[:500])))

    @property
    def is_notice(self) -> bool:
        """Whether the prompt came from the client, and not from the person."""
        return self.text.lstrip().removeprefix("<system-reminder>").lstrip().startswith(_NOTICES)


class Client:
    name: str
    title: str
    events: tuple[tuple[str, str], ...]
    """The client's name for each event that relay asks for, and its trigger."""
    write_tools: tuple[str, ...]
    rules_at: str | None = BEFORE_WRITE
    """The trigger of a write at which the model can be told something."""
    context_limit = 10_000
    timeout = 10
    majors: tuple[int, ...] = (0,)
    """The major versions that relay has been tested with."""

    project_file: str | None
    user_file: str
    home_variable: str
    home_default: str

    # Payloads and replies

    def read(self, payload: object) -> Event | None:
        """The event in a payload. None for an event or a tool that relay doesn't handle."""
        name = text_at(payload, "hook_event_name")
        trigger = dict(self.events).get(name)
        if not trigger or (trigger in WRITES and text_at(payload, "tool_name") not in self.write_tools):
            return None
        event = Event(name, trigger, text_at(payload, "session_id"), text_at(payload, "cwd"))
        event.transcript = text_at(payload, "transcript_path")
        event.can_continue = not at(payload, "stop_hook_active")
        event.subagent = bool(at(payload, "agent_id"))
        event.tool_call = text_at(payload, "tool_use_id") or text_at(payload, "timestamp")
        self.fill(event, payload)
        return event

    def fill(self, event: Event, payload: object) -> None:
        raise NotImplementedError

    def pieces(self, record: object) -> Iterator[Piece]:
        """What one record of the transcript holds."""
        return iter(())

    def inject(self, event: Event, context: str) -> dict[str, object] | None:
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}

    def block(self, event: Event, reason: str) -> dict[str, object]:
        """Denies a write, or sends the agent back to work."""
        return {"decision": "block", "reason": reason}

    def own_folders(self, root: str) -> list[str]:
        """Where the client has an agent keep plans and notes, which are not the project's work."""
        return []

    def shell(self) -> list[str]:
        """What the agent's commands are run with, if that may set another PATH than a hook's."""
        return []

    def length(self, context: str) -> int:
        """The length as `context_limit` counts it: in UTF-16 units, for a client in JavaScript."""
        return len(context.encode("utf-16-le", "replace")) // 2

    # Set-up

    def home(self) -> str:
        """The folder of the user's own settings."""
        return os.environ.get(self.home_variable) or os.path.expanduser(self.home_default)

    def entries(self, command: str) -> dict[str, dict[str, Any]]:
        """What the settings' `hooks` need, by event."""
        matcher = {"matcher": "|".join(self.write_tools)}
        return {
            name: {**(matcher if trigger in WRITES else {}), **self.handler(name, command)}
            for name, trigger in self.events
        }

    def handler(self, event: str, command: str) -> dict[str, Any]:
        return {"hooks": [{"type": "command", "command": command, "timeout": self.timeout}]}

    def instructions(self, root: Path) -> Path | None:
        """The instruction file that a session started in `root` loads."""
        raise NotImplementedError

    def trusts(self, root: Path, file: Path, hooks: dict[str, Any]) -> bool:
        """Whether the person has let the client run relay's `hooks`, which are in `file`."""
        return True

    def plugin(self, root: Path) -> tuple[str, bool] | None:
        """If relay's plugin is switched on: the file that says so, and whether its hooks are trusted."""
        return None

    def obstacles(self, workspace: Workspace) -> Iterator[Refused]:
        """What else in the client's settings would get in a turn's way."""
        return iter(())


def at(value: object, *keys: str) -> Any:
    """What lies under these keys, or None. A payload may hold anything anywhere."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    return found if isinstance(found := at(value, *keys), str) else ""


def list_at(value: object, *keys: str) -> list[Any]:
    return found if isinstance(found := at(value, *keys), list) else []


def first_file(folder: Path, *names: str) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def peek(*path: str | Path) -> object:
    """A client's own JSON or TOML file, or None if it can't be read."""
    import json
    import tomllib

    try:
        with open(os.path.join(*path), encoding="utf-8-sig") as file:
            return (tomllib if file.name.endswith(".toml") else json).loads(file.read())
    except (OSError, ValueError, RecursionError):
        return None
