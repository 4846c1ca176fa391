"""Codex."""

from __future__ import annotations

import os
import sys

from relay.base.errors import Refused
from relay.clients.adapters import base
from relay.clients.adapters.base import at, list_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from relay.project import Workspace

_HOOKS = "hooks/hooks.json"
_PATH_LINES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def patched_paths(patch: str) -> list[str]:
    """The files named in a patch of Codex's form, which other clients have taken over."""
    return [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_PATH_LINES)]


class Codex(base.Client):
    name, title = "codex", "Codex"
    project_file, user_file = ".codex/hooks.json", "hooks.json"
    home_variable, home_default = "CODEX_HOME", "~/.codex"
    write_tools = ("apply_patch",)
    events = (
        ("SessionStart", base.START),
        ("UserPromptSubmit", base.PROMPT),
        ("PreToolUse", base.BEFORE_WRITE),
        ("PostToolUse", base.AFTER_WRITE),
        ("Stop", base.TURN_END),
        ("SessionEnd", base.SESSION_END),
    )

    def fill(self, event: base.Event, payload: object) -> None:
        event.turn = text_at(payload, "turn_id")
        event.text = text_at(payload, "prompt") or text_at(payload, "last_assistant_message")
        event.paths = patched_paths(text_at(payload, "tool_input", "command"))

    def pieces(self, record: object) -> Iterator[base.Piece]:
        item = at(record, "payload")
        if at(item, "type") == "task_started":
            yield base.TURN, text_at(item, "turn_id"), None
        elif at(record, "type") == "response_item" and at(item, "role") == "assistant":
            yield base.AGENT, None, "".join(text_at(part, "text") for part in list_at(item, "content"))
        elif text_at(item, "type").endswith("_call_output"):
            yield base.TOOL, None, at(item, "output")

    def own_folders(self, root: str) -> list[str]:
        return [os.path.join(self.home(), "memories")]

    def shell(self) -> list[str]:
        if sys.platform == "win32" or "RELAY_PROMPT" in os.environ:  # `relay run` forbids a login shell
            return []
        import pwd

        return [pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh", "-lc"]

    def length(self, context: str) -> int:
        return len(context.encode("utf-8", "replace"))

    def handler(self, event: str, command: str) -> dict[str, Any]:
        timeout = 3 if event == "SessionEnd" else self.timeout  # the most that Codex allows there
        return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    def instructions(self, root: Path) -> Path | None:
        return base.first_file(root, "AGENTS.override.md", "AGENTS.md")

    def trusts(self, root: Path, file: Path, hooks: dict[str, Any]) -> bool:
        settings = base.peek(self.home(), "config.toml")
        levels = (at(settings, "projects", str(folder), "trust_level") for folder in (root, *root.parents))
        if file.is_relative_to(root) and next(filter(None, levels), None) != "trusted":
            return False
        return _approved(settings, approvals(file, hooks))

    def plugin(self, root: Path) -> tuple[str, bool] | None:
        import glob

        file = os.path.join(self.home(), "config.toml")
        copies = glob.glob(os.path.join(glob.escape(self.home()), "plugins/cache/relay/relay/*", _HOOKS))
        if not (copies and at(settings := base.peek(file), "plugins", base.PLUGIN, "enabled")):
            return None
        return file, _approved(settings, plugin_approvals(max(copies, key=os.path.getmtime)))

    def obstacles(self, workspace: Workspace) -> Iterator[Refused]:
        layers = [
            base.peek(folder, "config.toml") for folder in (workspace.code.root / ".codex", self.home())
        ]
        mode = next(filter(None, (at(layer, "sandbox_mode") for layer in layers)), None)
        roots = (list_at(layer, "sandbox_workspace_write", "writable_roots") for layer in layers)
        writable = {os.path.realpath(os.path.expanduser(str(path))) for path in next(filter(None, roots), [])}
        needed = {
            os.path.realpath(path) for path in (workspace.code.repo.git_dir, workspace.code.repo.common_dir)
        }
        if mode != "danger-full-access" and (mode == "read-only" or needed - writable):
            yield Refused("clients.sandbox", flags=" ".join(f'--add-dir "{path}"' for path in sorted(needed)))


def _approved(settings: object, wanted: dict[str, str]) -> bool:
    return all(at(settings, "hooks", "state", key, "trusted_hash") == value for key, value in wanted.items())


def plugin_approvals(file: str) -> dict[str, str]:
    hooks = {event: at(base.peek(file), "hooks", event) for event, _ in Codex.events}
    return approvals(f"{base.PLUGIN}:{_HOOKS}", hooks)


def approvals(file: Path | str, hooks: dict[str, Any]) -> dict[str, str]:
    """What Codex notes when the person approves relay's hooks: each one's place and its hash."""
    import hashlib
    import json
    import re

    from relay.clients.adapters import commands

    canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    found = {}
    for event in hooks:
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        for row, group in enumerate(list_at(hooks, event)):
            matcher = {"matcher": group["matcher"]} if at(group, "matcher") else {}
            for column, handler in enumerate(list_at(group, "hooks")):
                if str(file).startswith(base.PLUGIN) or commands.is_ours(text_at(handler, "command")):
                    described = {"event_name": name, "hooks": [{"async": False, **handler}], **matcher}
                    digest = hashlib.sha256(canonical.encode(described).encode()).hexdigest()
                    found[f"{file}:{name}:{row}:{column}"] = f"sha256:{digest}"
    return found


CLIENT = Codex()
