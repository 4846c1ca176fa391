"""OpenCode. It has plugins instead of hooks: `opencode.js` passes its calls and events on."""

from __future__ import annotations

import os

from relay.clients.adapters import base
from relay.clients.adapters.base import at, list_at, text_at
from relay.clients.adapters.codex import patched_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


class OpenCode(base.Client):
    name, title = "opencode", "OpenCode"
    project_file, user_file = ".opencode/plugins/relay.js", "opencode/plugins/relay.js"
    home_variable, home_default = "XDG_CONFIG_HOME", "~/.config"
    write_tools = ("write", "edit", "multiedit", "apply_patch", "patch")
    majors = (1, 2)
    rules_at = base.AFTER_WRITE
    context_limit = 60_000
    events = (
        ("session.created", base.START),
        ("session.compacted", base.START),
        ("chat.message", base.PROMPT),
        ("tool.execute.before", base.BEFORE_WRITE),
        ("tool.execute.after", base.AFTER_WRITE),
        ("message.part.updated", base.WRITE_FAILED),
        ("session.idle", base.TURN_END),
    )

    def read(self, payload: object) -> base.Event | None:
        name, about = text_at(payload, "type"), at(payload, "properties") or at(payload, "input")
        trigger, part = dict(self.events).get(name), at(about, "part")
        if not trigger or (trigger in base.WRITES and text_at(part or about, "tool") not in self.write_tools):
            return None
        if trigger == base.WRITE_FAILED and at(part, "state", "status") != "error":
            return None
        cwd = text_at(payload, "cwd") or text_at(about, "info", "directory")
        event = base.Event(name, trigger, text_at(about, "sessionID"), cwd)
        given = at(payload, "output", "args") or at(about, "args") or at(part, "state", "input")
        event.paths = [text_at(given, "filePath"), text_at(given, "path")]
        event.paths += patched_paths(text_at(given, "patchText"))
        if trigger == base.PROMPT:
            typed = (part for part in list_at(payload, "output", "parts") if not at(part, "synthetic"))
            event.text = "\n".join(filter(None, (text_at(part, "text") for part in typed)))
            event.turn = text_at(payload, "output", "message", "id")
        elif trigger == base.TURN_END:
            said = [text for text in list_at(payload, "said") if isinstance(text, str)]
            event.pieces = [(base.AGENT, None, text) for text in said]
            event.pieces.append((base.TOOL, None, at(payload, "shown")))
            event.text, event.can_continue = "".join(said[-1:]), bool(at(payload, "can_continue"))
        else:
            event.text = text_at(part, "state", "error")
        return event

    def inject(self, event: base.Event, context: str) -> dict[str, object]:
        return {"context": context}

    def own_folders(self, root: str) -> list[str]:
        data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        return [f"{root}/.opencode/plans", f"{data}/opencode/plans", os.path.expanduser("~/.opencode/plan")]

    def instructions(self, root: Path) -> Path | None:
        return base.first_file(root, "AGENTS.md", "CLAUDE.md")


CLIENT = OpenCode()
