"""Commands that check the bookkeeping: receipts, reconciliation and the blind audit."""

from pathlib import Path
from typing import Any

import click

from relay.base.errors import Refused
from relay.base.text import one_line, t
from relay.bookkeeping.audit import blind
from relay.bookkeeping.audit import reconcile as reconciling
from relay.bookkeeping.inbox import listings
from relay.bookkeeping.inbox import receipts as receipt_book
from relay.bookkeeping.inbox.store import Row
from relay.bookkeeping.modes import MODES
from relay.bookkeeping.pipeline import worker
from relay.cli import output
from relay.cli.listings import joined, jq_option, most_option, show_page
from relay.cli.options import command, group, json_option, open_inbox


@command()
@click.option("--op", metavar="OP", help="Only this operation's.")
@click.option("--status", type=click.Choice(receipt_book.STATUSES), help="Only those that got this far.")
@click.option("--mode", "in_mode", type=click.Choice(MODES), help="Only those of one ledger.")
@most_option(50, "rows")
@jq_option
def receipts(op: str | None, status: str | None, in_mode: str | None, most: int, jq: str | None) -> None:
    """List what became of each automatic write, newest first."""

    def line(row: Row) -> str:
        where = f"{row['mode']}#{row['batch']}" if row["batch"] else row["mode"]
        outcome = (row["row"], row["fingerprint"], row["reason"])
        return joined(t(f"capture.receipt-{row['status']}"), row["op"], where, row["target"], *outcome)

    page = listings.receipts(open_inbox(), most, op=op and one_line(op), status=status, mode=in_mode)
    show_page(page, line, t("capture.no-receipts"), jq)


@command()
@click.option(
    "--repair", is_flag=True, help="First do again whatever lacks an operation, a receipt or a row."
)
@json_option
def reconcile(repair: bool) -> None:
    """Compare messages, operations, receipts and books. Exits 1 on a difference."""
    waiting = open_inbox()
    if repair:
        reconciling.repair(waiting)
        worker.drain(waiting.workspace)
    record = reconciling.reconcile(waiting)
    count = len(record["differences"])
    refusal = Refused("reconcile.differences", count=count) if count else None
    output.conclude(record, record_text(record), refusal)


def record_text(record: Any) -> str:
    span, unchecked, differences = record["span"], record["unchecked"], record["differences"]
    times = {end: f"{span[end] or ''}"[:19] + "Z" for end in ("first", "last")}
    lines = [t("reconcile.span", **span | times) if span["jobs"] else t("reconcile.no-span")]
    if any(unchecked.values()):
        lines.append(t("reconcile.unchecked", **unchecked))
    lines += [t("reconcile.audited", **audit) for audit in record["audits"]] or [t("reconcile.not-audited")]
    lines += [f"- {joined(found['message'], limit=600)}" for found in differences[:50]]
    if len(differences) > 50:
        lines.append(t("base.more", count=len(differences) - 50))
    return "\n".join(lines if differences else [*lines, t("reconcile.agrees")])


@group()
def audit() -> None:
    """Have someone who has not seen the books say what should be in them."""


@audit.command()
@click.option(
    "--sessions", "count", type=click.IntRange(1), default=3, show_default=True, help="How many to pick."
)
@json_option
def export(count: int) -> None:
    """Write sessions to a file, without markers or results, and print its path."""
    found = blind.export(open_inbox(), count)
    path = output.from_here(found["path"])
    output.show(found | {"path": path}, path)
    if not output.as_json:
        output.note(t("reconcile.exported", sessions=len(found["sessions"]), turns=found["turns"]))


@audit.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--audit",
    "sample",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="Which export it answers. Default: the last.",
)
@json_option
def seal(file: Path, sample: int | None) -> None:
    """Seal the reviewer's answer, and put each difference in the inbox."""
    found = blind.seal(open_inbox(), file, sample)
    lines = [joined(f"#{item['id']}", item["reason"], limit=600) for item in found["differences"]]
    output.show(found, "\n".join([t("reconcile.sealed", **found | {"count": len(lines)}), *lines]))
