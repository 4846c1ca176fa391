"""The four tiers, and each one's size against its budget."""

import re
from typing import Any, NamedTuple

from relay.baton import entry, forms, line, statefile
from relay.baton.core import Baton
from relay.baton.layout import card_number, guide_path
from relay.config import ROLES
from relay.errors import Anomaly, Refused
from relay.root import STATE
from relay.text import clip, t
from relay.workspace import Workspace

L2_KINDS = ("card", "report", "verdict", "guide", "manual")


class Usage(NamedTuple):
    tier: str
    name: str
    bytes: int
    limit: int


def l0(workspace: Workspace) -> str:
    if found := entry.block(workspace):
        return found
    raise Refused("setup.no-block", path=entry.ENTRY)


def l1(workspace: Workspace) -> dict[str, Any]:
    fields = statefile.read(workspace)
    return {
        "role": workspace.config.role_of(str(fields.get("turn"))),
        **{key: fields.get(key) for key in line.FIELDS},
    }


def l2_path(baton: Baton, kind: str, role: str | None = None) -> str | None:
    position = baton.position
    if kind == "guide":
        return guide_path(baton.config.dirs, role or position.turn)
    if kind == "card":
        return position.card and baton.layout.card(position.card)
    return {"report": position.report, "verdict": position.verdict, "manual": position.manual}[kind]


def l2(baton: Baton, kind: str, role: str | None = None) -> dict[str, str]:
    path = l2_path(baton, kind, role)
    if not path:
        raise Refused("baton.nothing-to-read", kind=t(f"brief.{kind}").lower())
    if not baton.exists(path):
        raise Anomaly("anomaly.file-missing", path=path, where=baton.workspace.where(path))
    return {"path": path, "text": within_budget(baton.workspace, path)}


def l3(baton: Baton, name: str) -> list[dict[str, str]]:
    """A card and every document of its rounds, in the order of play."""
    layout, dirs = baton.layout, baton.config.dirs
    card = layout.find_card(name)
    adopted = baton.state.adopted and card_number(card)
    found = []
    for rank, folder in enumerate((dirs.reports, dirs.verdicts, f"{dirs.instructions}/manuals")):
        for file in layout.names(folder):
            if in_round := re.fullmatch(rf"{re.escape(card)}\.(\d+)(.*)\.md", file):
                found.append((int(in_round[1]), rank, in_round[2], f"{folder}/{file}"))
            elif adopted and card_number(file) == adopted:
                found.append((0, rank, file, f"{folder}/{file}"))
    paths = filter(baton.exists, [layout.card(card), *(path for *_, path in sorted(found))])
    return [{"path": path, "text": baton.workspace.read(path)} for path in paths]


def within_budget(workspace: Workspace, path: str) -> str:
    """A document's text, cut with a notice if it is over the budget. Only guides and adopted ones can be."""
    if not (workspace.root / path).resolve().is_relative_to(workspace.root):
        raise Refused("baton.outside-workspace", path=path)
    text = workspace.read(path)
    if len(text.encode()) <= forms.BUDGET:
        return text
    notice = t("brief.cut", path=path, limit=forms.BUDGET)
    return f"{clip(text, forms.BUDGET - len(notice.encode()) - 2)}\n{notice}\n"


def usage(baton: Baton) -> list[Usage]:
    workspace = baton.workspace
    paths = [l2_path(baton, kind) for kind in L2_KINDS if kind != "guide"]
    paths += [guide_path(baton.config.dirs, role) for role in ROLES]

    def size(path: str) -> int:
        return len((workspace.root / path).read_bytes().replace(b"\r\n", b"\n").removeprefix(b"\xef\xbb\xbf"))

    return [
        Usage("L0", entry.ENTRY, len((entry.block(workspace) or "").encode()), entry.BUDGET),
        Usage("L1", "relay read L1", len(line.render(line.peek(workspace.root)).encode()) + 1, line.BUDGET),
        *(Usage("L2", path, size(path), forms.BUDGET) for path in paths if path and baton.exists(path)),
        Usage("state", STATE, size(STATE), statefile.ALARM),
    ]
