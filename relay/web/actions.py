"""What the person can do from a page. Each calls the function that its command calls.

`expect` names what the page showed. If that has moved since, the action is refused as `stale`.
"""

import inspect
import re
from collections.abc import Callable
from typing import Any

from relay import api
from relay.base.errors import Anomaly, Refused, RelayError, WrongUsage
from relay.base.text import storable, t
from relay.base.warned import Warned
from relay.bookkeeping import control, dismissals, settling
from relay.bookkeeping.books import rows, writing
from relay.bookkeeping.inbox import receipts
from relay.bookkeeping.inbox.store import Inbox
from relay.ledger.events import Event
from relay.play import run_status, steer
from relay.play.baton import Baton
from relay.tasks import actions, queries, views
from relay.tasks.model import Task
from relay.web import once
from relay.web.guard import Denied
from relay.web.inbox import TRAYS
from relay.web.site import Site
from relay.web.system import pause_mark

Outcome = dict[str, Any]


def tell(baton: Baton, /, *, text: str, expect: str | None = None) -> Outcome:
    return _told(baton, steer.tell(baton, text, expect=expect))


def goal(baton: Baton, /, *, text: str, expect: str | None = None) -> Outcome:
    return _told(baton, steer.tell(baton, text, as_goal=True, expect=expect))


def recall(baton: Baton, /, *, reason: str, expect: str | None = None) -> Outcome:
    recalled = steer.recall(baton, reason, expect=expect)
    api.refresh_reports(baton)
    return _steered(recalled, t("web.did-recall"))


def stop(baton: Baton, /, *, expect: str | None = None) -> Outcome:
    run = run_status.read(baton.records.root)
    _require(expect, run and run.run)
    asked = run_status.ask_to_stop(baton.records.root)
    return {"message": t("run.stopping" if asked else "run.none-playing")}


def accept(baton: Baton, /, *, id: str, expect: str | None = None) -> Outcome:
    task = actions.accept(baton.ledger, id, via=actions.Via(expect=expect))
    return _moved(baton, task, t("web.did-accept", title=task.title))


def set_state(baton: Baton, /, *, id: str, state: str, reason: str, expect: str | None = None) -> Outcome:
    task = actions.set_state(
        baton.ledger, id, queries.state_named(state), reason, via=actions.Via(expect=expect)
    )
    return _moved(baton, task, t("web.did-set", title=task.title, state=t(f"state.{task.state}")))


def rename(baton: Baton, /, *, id: str, title: str, expect: str | None = None) -> Outcome:
    task = actions.rename(baton.ledger, id, title, via=actions.Via(expect=expect))
    return _moved(baton, task, t("web.did-rename", title=task.title))


def note(baton: Baton, /, *, id: str, text: str, expect: str | None = None) -> Outcome:
    with baton.ledger.writing():
        _require(expect, queries.find(baton.ledger, id).fingerprint)
        return {"task": actions.note(baton.ledger, id, text).as_json(), "message": t("web.did-note")}


def decide(baton: Baton, /, *, key: str, result: str, expect: str | None = None) -> Outcome:
    with baton.ledger.writing():
        _require(expect, rows.find(baton.ledger, "decision", key)["fingerprint"])
        row = writing.move(baton.ledger, "decision", key, "decided", result)
    return {"decision": row, "message": t("web.did-decide", title=row["title"])}


def settle(baton: Baton, /, *, id: str, choice: str, title: str = "", expect: str | None = None) -> Outcome:
    with Inbox(baton.workspace) as inbox:
        settled = settling.settle(inbox, baton.ledger, _item(id), choice, title.strip() or None, expect)
    if choice == "dismiss":
        return {"item": settled, "dismissed": [settled["id"]], "message": t("web.did-dismiss")}
    if settled["kind"] in ("failure", "dead_letter"):
        return {"item": settled, "message": t("web.did-retry")}
    key = "web.did-record-shadow" if settled["mode"] == "shadow" else "web.did-record"
    return {"item": settled, "message": t(key, row=settled["row"] or "-")}


def dismiss_all(baton: Baton, /, *, tray: str, expect: str | None = None) -> Outcome:
    if tray not in TRAYS:
        raise WrongUsage("serve.bad-fields", fields=f"tray ({', '.join(TRAYS)}), expect?")
    with Inbox(baton.workspace) as inbox:
        dismissed = dismissals.dismiss_all(inbox, baton.ledger, TRAYS[tray], expect)
    return {"dismissed": dismissed, "message": t("web.did-dismiss-all", count=len(dismissed))}


def undismiss(baton: Baton, /, *, ids: str) -> Outcome:
    wanted = list(dict.fromkeys(map(_item, ids.split(","))))
    with Inbox(baton.workspace) as inbox:
        dismissals.undo(inbox, baton.ledger, wanted)
    return {"items": wanted, "message": t("web.did-undismiss", count=len(wanted))}


def pause(baton: Baton, /, *, reason: str = "", expect: str | None = None) -> Outcome:
    with Inbox(baton.workspace) as inbox, inbox.writing(durable=True):
        _require(expect, pause_mark(inbox))
        control.pause(inbox, reason)
    return {"message": t("web.did-pause")}


def resume(baton: Baton, /, *, expect: str | None = None) -> Outcome:
    with Inbox(baton.workspace) as inbox, inbox.writing(durable=True):
        _require(expect, pause_mark(inbox))
        control.resume(inbox)
    return {"message": t("web.did-resume")}


ACTIONS: dict[str, Callable[..., Outcome]] = {
    "tell": tell,
    "goal": goal,
    "recall": recall,
    "stop": stop,
    "accept": accept,
    "set": set_state,
    "rename": rename,
    "note": note,
    "decide": decide,
    "settle": settle,
    "dismiss-all": dismiss_all,
    "undismiss": undismiss,
    "pause": pause,
    "resume": resume,
}


def _require(expect: str | None, found: str | None) -> None:
    if expect not in (None, found):
        raise Refused("serve.stale")


def _item(name: str) -> int:
    """0 is no item's id."""
    return int(name) if name.strip().isdecimal() and len(name) < 18 else 0


def _told(baton: Baton, told: Warned[Event]) -> Outcome:
    event, _ = told
    purpose = baton.state.messages[event.id].purpose
    return _steered(told, t(f"web.did-{purpose}")) | {"purpose": purpose}


def _steered(steered: Warned[Event], message: str) -> Outcome:
    event, warnings = steered
    return {"message": message, "event": event.id, "warnings": [warning.as_json() for warning in warnings]}


def _moved(baton: Baton, task: Task, message: str) -> Outcome:
    if views.agrees(baton.ledger, task):
        return {"task": task.as_json(), "message": message}
    return {"task": task.as_json(), "message": t("web.view-differs"), "status": receipts.RECONCILE_REQUIRED}


def perform(site: Site, name: str, fields: object, key: str | None) -> Outcome:
    if name not in ACTIONS:
        raise Denied(404, "serve.no-action", known=", ".join(ACTIONS))
    action = ACTIONS[name]
    with site.opened() as baton:
        given = _checked(action, fields)

        def act() -> Outcome:
            return {"status": receipts.APPLIED, "repeated": False, "warnings": [], **action(baton, **given)}

        try:
            return once.apply(baton.workspace, key, [name, given], act)
        except RelayError as error:
            error.hint = _hint_for_a_page(error)
            raise


def _hint_for_a_page(error: RelayError) -> str:
    """A refusal's own hint may be about a command line. What only a terminal can mend keeps its commands."""
    if error.exit_code == Anomaly.exit_code:
        return t("web.anomaly-hint")
    if isinstance(error, Refused) and re.search(r"relay [a-z]|--[a-z]", error.hint):
        hints = {"stale": "web.stale-hint", "empty": "web.empty-hint"}
        return t(hints.get(error.code.partition("-")[0], "web.refused-hint"))
    return error.hint


def _checked(action: Callable[..., Outcome], fields: object) -> dict[str, str]:
    """An action's keyword parameters are its fields, and each is text. An item's id may be a number."""
    wanted = list(inspect.signature(action).parameters.values())[1:]
    required = {field.name for field in wanted if field.default is field.empty}
    if (
        isinstance(fields, dict)
        and required <= fields.keys() <= {field.name for field in wanted}
        and all(type(value) in (str, int) for value in fields.values())
    ):
        return {name: storable(str(value)) for name, value in fields.items()}
    names = (field.name if field.name in required else f"{field.name}?" for field in wanted)
    raise WrongUsage("serve.bad-fields", fields=", ".join(names) or "-")
