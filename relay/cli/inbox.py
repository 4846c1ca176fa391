"""The inbox, and what the other bookkeeping commands share with it."""

from collections.abc import Callable
from typing import Any

import click

from relay.capture.inbox import items, settling
from relay.capture.inbox.store import Inbox, Page, Row
from relay.capture.pipeline import worker
from relay.capture.pipeline.proposal import SHADOW
from relay.cli import output
from relay.cli.options import group, jq_option, json_option, open_ledger, show_listing
from relay.text import clip, one_line, t

limit_option = click.option(
    "-n",
    "limit",
    type=click.IntRange(0, 10**9),
    default=50,
    show_default=True,
    help="List at most N; 0 for all.",
    metavar="N",
)


def open_inbox() -> Inbox:
    return click.get_current_context().with_resource(Inbox(output.workspace()))


def show_page(page: Page, line: Callable[[Row], str], empty: str, jq: str | None) -> None:
    show_listing(page.rows, "\n".join(map(line, page.rows)) or empty, jq)
    if page.total > len(page.rows):
        output.note(t("capture.left-out", count=page.total - len(page.rows)))


def brief(*words: object, limit: int = 300) -> str:
    return clip(one_line(" ".join(str(word) for word in words if word)), limit)


@group(invoke_without_command=True, no_args_is_help=False)
@click.option("--kind", "kinds", multiple=True, type=click.Choice(items.KINDS), help="Only this kind.")
@click.option(
    "--all", "every", is_flag=True, help="Also unrecorded messages and anomalies, which need nobody."
)
@limit_option
@jq_option
def inbox(kinds: tuple[str, ...], every: bool, limit: int, jq: str | None) -> None:
    """List what waits for a person, and settle it."""
    if click.get_current_context().invoked_subcommand is None:
        page = items.listing(open_inbox(), kinds or (items.KINDS if every else ()), limit)
        show_page(page, _item, t("inbox.empty"), jq)
        if page.rows and not (output.as_json or jq):
            output.note(t("inbox.how"))


def _item(item: Row) -> str:
    shadow = t("inbox.in-shadow") if item["mode"] == SHADOW else ""
    heading = brief(f"#{item['id']}", t(f"inbox.kind-{item['kind']}"), shadow, item["origin"], item["row"])
    return "\n    ".join(filter(None, (heading, brief(item["text"]), brief(item["reason"], limit=600))))


ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True, type=int)
note_option = click.option("--note", default="", metavar="TEXT", help="Why, or what you did by hand.")


@inbox.command()
@ids_argument
@click.option("--title", metavar="TEXT", help="The new task's title, in place of the message's own words.")
@click.option("--expect", metavar="FINGERPRINT", help="The row as you see it now, if it has changed since.")
@note_option
@json_option
def accept(ids: tuple[int, ...], title: str | None, expect: str | None, note: str) -> None:
    """Make an item's task or move, or try it again."""
    _settle(ids, items.ACCEPT, title=title, expect=expect, note=note)


@inbox.command()
@ids_argument
@note_option
@json_option
def dismiss(ids: tuple[int, ...], note: str) -> None:
    """Close an item that needs nothing, or that you dealt with by hand."""
    _settle(ids, items.DISMISS, note=note)


def _settle(ids: tuple[int, ...], choice: str, **answer: Any) -> None:
    waiting, ledger, settled = open_inbox(), open_ledger(), []
    for item in dict.fromkeys(ids):
        settled.append(found := settling.settle(waiting, ledger, item, choice, **answer))
        if not output.as_json:  # at once, since the next one may be refused
            said = t("inbox.accepted" if choice == items.ACCEPT else "inbox.dismissed", id=item)
            click.echo(brief(said, found["place"], found["fingerprint"]))
    worker.drain(waiting.workspace, wait=False)  # retries, and whatever waited behind these
    output.show(settled, "")
