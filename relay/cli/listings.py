"""What commands that list have in common: `-n`, `--jq`, `--shadow` and the count of what was left out."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import TYPE_CHECKING

import click

from relay.base.text import gist, t
from relay.cli import output
from relay.cli.options import Function, json_option
from relay.tasks.words import searchable

if TYPE_CHECKING:
    from relay.bookkeeping.inbox.store import Page, Row
    from relay.ledger.store import Ledger

shadow_option = click.option("--shadow", is_flag=True, help="Use the shadow ledger of automatic bookkeeping.")


_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1}


def day_named(_context: click.Context, _argument: click.Parameter, given: str | None) -> str | None:
    if given is None:
        return None
    name = searchable(given).strip().replace("/", "-")
    try:
        return str(
            date.today() - timedelta(_DAYS_AGO[name]) if name in _DAYS_AGO else date.fromisoformat(name)
        )
    except ValueError:
        raise click.BadParameter("write YYYY-MM-DD, today or yesterday.") from None


def in_shadow(real: "Ledger", count: Callable[["Ledger"], int], command: str) -> str:
    """Says where automatic bookkeeping has put its tasks, if the real ledger is not that place."""
    from relay.bookkeeping.modes import SHADOW, SHADOW_LEDGER
    from relay.ledger.store import Ledger

    workspace = real.workspace
    if real.location == SHADOW_LEDGER or not (workspace.records.root / SHADOW_LEDGER.folder).is_dir():
        return ""
    from relay.bookkeeping.inbox.store import Inbox

    with Ledger(workspace, SHADOW_LEDGER) as shadow, Inbox(workspace) as inbox:
        found = count(shadow) if inbox.mode()[0] == SHADOW else 0
    return t("capture.in-shadow", count=found, command=f"relay {command} --shadow") if found else ""


def most_option(default: int | None, what: str) -> Callable[[Function], Function]:
    return click.option(
        "-n",
        "most",
        metavar="N",
        type=click.IntRange(0),
        default=default,
        callback=lambda _context, _option, most: most and min(most, 10**9),  # SQLite's numbers end somewhere
        help=f"At most N {what}; 0 for all. Default: {default or 50}.",
    )


def jq_option(function: Function) -> Function:
    """`--json` and `--jq FILTER` for a listing, which passes `jq` on to `show_listing`."""
    return click.option("--jq", metavar="FILTER", help="Run a jq filter on the JSON.")(json_option(function))


def show_listing(data: object, plain: str, jq: str | None) -> None:
    if jq is None:
        output.show(data, plain)
    else:
        show_filtered(jq, data, raw=not output.as_json)


def show_filtered(program: str, data: object, *, raw: bool) -> None:
    from relay.base import jq_filter, lossless_json

    results = jq_filter.run(program, data)
    lines = [result if raw and isinstance(result, str) else lossless_json.dumps(result) for result in results]
    output.show(results[0] if len(results) == 1 else results, "".join(f"{line}\n" for line in lines))


def show_page(page: "Page", line: Callable[["Row"], str], empty: str, jq: str | None) -> None:
    show_listing(page.rows, "\n".join(map(line, page.rows)) or empty, jq)
    if page.total > len(page.rows):
        output.note(t("capture.left-out", count=page.total - len(page.rows)))


def joined(*words: object, limit: int = 300) -> str:
    """Those that there are, on one line."""
    return gist(" ".join(str(word) for word in words if word), limit)
