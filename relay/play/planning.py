"""Recording changes to the plan."""

from collections.abc import Callable, Sequence
from pathlib import Path

from relay.base.config import EXECUTOR
from relay.base.errors import Refused
from relay.base.text import gist
from relay.base.warned import Warned
from relay.play import steer
from relay.play.baton import Baton
from relay.protocol import forms, plan, plan_file
from relay.protocol.events import Planned
from relay.protocol.plan_file import Checklist


def read(baton: Baton, file: Path, reason: str | None, role: str | None) -> Warned[Planned]:
    """Make a checklist the plan. The reviewer's own is a document, with a document's budget."""
    records, own = baton.records, baton.layout.plan
    file = file.absolute() if file.exists() else records.root / str(file).removeprefix(records.prefix)
    path = records.relative(file)
    shown = records.prefix + path if records.contains(file) else path
    if not file.is_file():
        raise Refused("plan.no-file", path=shown)
    if (size := file.stat().st_size) > plan_file.BYTES:
        raise Refused("plan.too-large", path=shown, size=size, limit=plan_file.BYTES)
    source = records.read(file)
    is_document = path == own and _may_become_relays(baton)
    if is_document:
        forms.require_within_budget(shown, source)
    checklist = plan_file.read(source, shown)
    draft = forms.signature(file.read_bytes()) if is_document else None
    return _revise(baton, checklist._replace(title=checklist.title or gist(shown)), reason, role, draft)


def write(baton: Baton, role: str, content: str) -> Warned[Planned]:
    """For an agent with no file tools. The checklist's title is the reason for a revision."""
    forms.require_within_budget("plan", content)
    checklist = plan_file.read(content, "plan")
    return _revise(baton, checklist, checklist.title or None, role, None)


def _revise(
    baton: Baton, checklist: Checklist, reason: str | None, role: str | None, draft: str | None
) -> Warned[Planned]:
    def revised() -> Warned[Planned]:
        goal = baton.now.say("plan.goal", title=checklist.title or gist(checklist.entries[0].text))
        planned, warnings = plan.revise(baton.now, checklist.entries, goal, reason)
        return Warned(planned._replace(draft=draft), [*checklist.warnings, *warnings])

    return _record(baton, revised, role)


def add(baton: Baton, text: str, reason: str | None, role: str | None) -> Warned[Planned]:
    return _record(baton, lambda: Warned(plan.add(baton.now, text, reason), []), role)


def drop(baton: Baton, names: Sequence[str], reason: str | None, role: str | None) -> Warned[Planned]:
    return _record(baton, lambda: Warned(plan.drop(baton.now, names, reason), []), role)


def _may_become_relays(baton: Baton) -> bool:
    """A file of that name that the user has committed is part of their work, and stays so."""
    state, path = baton.state, baton.layout.plan
    if state.progress.draft or baton.workspace.aside:
        return True
    return path not in state.foreign and baton.records.repo.show("HEAD", path) is None


def _record(baton: Baton, change: Callable[[], Warned[Planned]], role: str | None) -> Warned[Planned]:
    with steer.steering(baton):
        if role == EXECUTOR and baton.now.open_items:
            raise Refused("plan.not-the-executors")
        planned, warnings = change()
        subject = f"plan: {planned.reason or len(planned.items)}"
        documents = [baton.layout.plan] if planned.draft else []
        return Warned(planned, warnings + steer.record(baton, planned, subject, documents).warnings)
