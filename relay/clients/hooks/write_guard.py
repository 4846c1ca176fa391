"""Before a write: whether this session may make it, and the rules of the folder."""

from __future__ import annotations

import os

from relay.base.root import LEDGER
from relay.base.text import clip, t
from relay.clients.hooks.hook_call import HookCall, workspaces_of
from relay.play import state_line

README = "README.md"
RULES_BYTES = 1800


def objection(call: HookCall) -> str | None:
    """Each file is judged by the workspace that holds it, wherever the agent's shell is."""
    owners = workspaces_of(call.event)
    for judge in (call, *call.in_workspaces(*owners.values())):
        held = (judge.inside(target) for target, owner in owners.items() if owner == judge.root)
        paths = [path for path in held if path]
        if reason := next(filter(None, (rule(judge, paths) for rule in _RULES)), None):
            with call:
                call.remember(denied=reason)
            return reason
    return None


def _only_looking(call: HookCall, _paths: list[str]) -> str | None:
    return t("hooks.deny-look") if call.memory.get("phrase") == "look" and not _clients_own(call) else None


def _clients_own(call: HookCall) -> bool:
    """Whether all that is written is the client's own, such as a plan. No folder around the project is."""
    checkout, targets = os.path.join(call.checkout, ""), call.event.targets()
    folders = (os.path.join(os.path.realpath(folder), "") for folder in call.client.own_folders(checkout))
    own = tuple(folder for folder in folders if not checkout.startswith(folder))
    return bool(targets) and all(target.startswith(own) for target in targets)


def _an_event(call: HookCall, paths: list[str]) -> str | None:
    events = (path for path in call.records(paths) if path.lower().startswith(f"{LEDGER}/events/"))
    return next((t("hooks.deny-event", path=path) for path in events), None)


def _without_the_ball(call: HookCall, paths: list[str]) -> str | None:
    roles = call.settings["roles"]
    own = roles.get(call.memory.get("phrase") or os.environ.get("RELAY_ROLE"))
    if not own or not paths or call.guest:
        return None
    holder = state_line.peek(call.root)["turn"]
    if holder == own or holder not in roles.values() or _clients_own(call):
        return None
    return t("hooks.deny-role", holder=holder)


def _a_signed_document(call: HookCall, paths: list[str]) -> str | None:
    folders = tuple(f"{name.lower()}/" for name in call.settings["dirs"])
    documents = [path for path in call.records(paths) if path.lower().startswith(folders)]
    if not any(os.path.exists(os.path.join(call.root, path)) for path in documents):
        return None
    from relay.play.baton import Baton

    baton = Baton(call.workspace())
    signed = {path.lower() for path in baton.state.signed}
    if card := baton.layout.amendable_card:
        signed.discard(baton.layout.card(card).lower())
    return next((t("hooks.deny-signed", path=path) for path in documents if path.lower() in signed), None)


_RULES = (_only_looking, _an_event, _without_the_ball, _a_signed_document)


def folder_rules(call: HookCall) -> str:
    """The README of each folder that this session writes to for the first time."""
    shown: list[str] = []
    for target in call.event.targets():
        readme = os.path.realpath(os.path.join(os.path.dirname(target), README))
        name = call.inside(readme)
        if name and readme != target and os.path.isfile(readme) and len(shown) < 3 and call.first(name):
            shown.append(t("hooks.folder-rules", file=name, text=_start_of(readme)).strip())
    return "\n\n".join(shown)


def _start_of(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return clip(file.read(RULES_BYTES + 1), RULES_BYTES)
    except UnicodeDecodeError:
        return t("hooks.rules-not-utf8")
