"""Gemini CLI."""

from __future__ import annotations

import os

from relay.base.errors import Refused
from relay.clients.adapters import base
from relay.clients.adapters.base import at, list_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from relay.project import Workspace


class Gemini(base.Client):
    name, title = "gemini", "Gemini CLI"
    project_file, user_file = ".gemini/settings.json", ".gemini/settings.json"
    home_variable, home_default = "GEMINI_CLI_HOME", "~"
    write_tools = ("write_file", "replace")
    rules_at = base.AFTER_WRITE
    context_limit = 60_000
    timeout = 10_000  # milliseconds
    events = (
        ("SessionStart", base.START),
        ("BeforeAgent", base.PROMPT),
        ("BeforeTool", base.BEFORE_WRITE),
        ("AfterTool", base.AFTER_WRITE),
        ("AfterAgent", base.TURN_END),
        ("SessionEnd", base.SESSION_END),
    )

    def fill(self, event: base.Event, payload: object) -> None:
        event.paths = [text_at(payload, "tool_input", "file_path")]
        if event.trigger == base.PROMPT:
            # Session-start context is put before the person's words. The time is all that names the turn.
            event.text, event.turn = text_at(payload, "prompt"), text_at(payload, "timestamp")
            if event.text.startswith("<hook_context>"):
                event.text = event.text.partition("</hook_context>")[2].lstrip()
        elif event.trigger == base.AFTER_WRITE and at(payload, "tool_response", "error"):
            event.trigger = base.WRITE_FAILED
            event.text = text_at(payload, "tool_response", "error", "message")
        else:
            event.text = text_at(payload, "prompt_response")

    def pieces(self, record: object) -> Iterator[base.Piece]:
        kind, record_id = at(record, "type"), text_at(record, "id")
        if kind == "user" and any(text_at(part, "text") for part in list_at(record, "content")):
            yield base.TURN, record_id, None
        elif kind == "gemini":
            yield base.AGENT, record_id, text_at(record, "content")
            yield base.TOOL, None, [at(call, "result") for call in list_at(record, "toolCalls")]

    def own_folders(self, root: str) -> list[str]:
        chosen = (text_at(found, "general", "plan", "directory") for _, found in self._layers(root))
        return [os.path.join(self.home(), ".gemini", "tmp"), *(os.path.join(root, it) for it in chosen if it)]

    def instructions(self, root: Path) -> Path | None:
        chosen = (at(found, "context", "fileName") for _, found in self._layers(root))
        named = next(filter(None, chosen), None)
        names = list(map(str, named)) if isinstance(named, list) else [str(named or "GEMINI.md")]
        return base.first_file(root, *sorted(names, key=lambda name: name != "AGENTS.md"))

    def trusts(self, root: Path, file: Path, hooks: dict[str, Any]) -> bool:
        if any(at(found, "security", "folderTrust", "enabled") is False for _, found in self._layers(root)):
            return True
        rules = base.peek(self.home(), ".gemini", "trustedFolders.json")
        return any(
            root.is_relative_to(os.path.dirname(folder) if rule == "TRUST_PARENT" else folder)
            for folder, rule in (rules.items() if isinstance(rules, dict) else ())
            if rule in ("TRUST_FOLDER", "TRUST_PARENT")
        )

    def obstacles(self, workspace: Workspace) -> Iterator[Refused]:
        for file, found in self._layers(workspace.code.root):
            if at(found, "hooksConfig", "enabled") is False:
                yield Refused("clients.switched-off", client=self.title, path=file, key="hooksConfig.enabled")

    def _layers(self, root: str | Path) -> list[tuple[str, object]]:
        files = (os.path.join(folder, self.user_file) for folder in (str(root), self.home()))
        return [(file, base.peek(file)) for file in files]


CLIENT = Gemini()
