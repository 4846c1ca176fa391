"""Commands that run and steer the worker."""

import json
from collections import Counter

import click

from relay.base.errors import Refused
from relay.base.text import t
from relay.bookkeeping import control
from relay.bookkeeping.inbox.store import Inbox
from relay.bookkeeping.modes import MODES, SHADOW
from relay.bookkeeping.pipeline import worker
from relay.cli import output
from relay.cli.options import command, json_option, open_inbox
from relay.cli.receipts import record_text


@command()
@click.argument(
    "new", metavar="[shadow|apply]", required=False, type=click.Choice(MODES, case_sensitive=False)
)
@click.option("--force", is_flag=True, help="Switch to apply although a difference is open.")
@json_option
def mode(new: str | None, force: bool) -> None:
    """Show or choose the ledger that automatic bookkeeping writes to.

    In shadow mode, the default, it writes to a ledger in .relay/ and changes no tracked file. Messages
    captured before a switch keep the mode that they were captured in.
    """
    inbox = open_inbox()
    try:
        found = control.switch(inbox, new, force=force) if new else control.standing(inbox)
    except Refused as refusal:
        output.conclude({}, record_text(refusal.details["record"]), refusal)
        raise
    record = [record_text(found["record"])] if found.get("record") else []
    said = t("capture.mode-shadow" if found["mode"] == SHADOW else "capture.mode-apply")
    output.show(found, "\n".join([*record, said]))


@command()
@click.option(
    "--detached", is_flag=True, help="Leave the work to a worker that is already running, as hooks do."
)
@json_option
def drain(detached: bool) -> None:
    """Handle every captured message that waits, then exit."""
    inbox = open_inbox()
    _show_drained(inbox, worker.drain(inbox.workspace, wait=not detached))


def _show_drained(inbox: Inbox, done: Counter[str]) -> None:
    counts = {name: done[name] for name in ("jobs", "operations", "failed")}
    paused = inbox.paused()
    rows = [t("capture.drained", **counts)]
    if done["failed"]:
        rows.append(t("capture.drain-failed", **counts))
    if paused:
        rows.append(t("capture.paused"))
    output.show({**counts, "paused": paused}, "\n".join(rows))


@command()
@json_option
def health() -> int:
    """Print the worker's state as JSON, and write nothing.

    Exits 0 only with no unresolved operation, no dead letter, no pause and no job older than ten minutes.
    """
    found = control.health(open_inbox())
    output.show(found, json.dumps(found, ensure_ascii=False, indent=2))
    return 0 if found["ok"] else Refused.exit_code


@command()
@click.option("--reason", default="", metavar="TEXT", help="Shown by `relay health`.")
@json_option
def pause(reason: str) -> None:
    """Keep capturing, but record nothing until `relay resume`."""
    control.pause(open_inbox(), reason)
    output.show({"paused": True}, t("capture.paused"))


@command()
@json_option
def resume() -> None:
    """End a pause, and handle what has waited."""
    inbox = open_inbox()
    control.resume(inbox)
    _show_drained(inbox, worker.drain(inbox.workspace))
