"""Commands that only read."""

from datetime import datetime

import click

from relay.base import sections
from relay.base.text import t
from relay.cli import output
from relay.cli.listings import jq_option, most_option, show_filtered, show_listing
from relay.cli.options import command, json_option, open_baton, open_ledger
from relay.ledger import log as ledger_log
from relay.play import archive, state_file, state_line, tiers


@command()
@click.argument("tier", type=click.Choice(["L0", "L1", "L2", "L3"], case_sensitive=False))
@click.argument("what", required=False)
@click.argument("role", required=False)
@json_option
def read(tier: str, what: str | None, role: str | None) -> None:
    """Print one tier.

    \b
    L0                             the rules that clients load
    L1                             whose turn, which card, what to do
    L2 card|report|verdict|manual  a current document
    L2 guide [ROLE]                an entry guide
    L3 ID                          a card with all its rounds
    """
    if bool(what) != (tier in ("L2", "L3")) or (tier == "L2" and what not in tiers.L2_KINDS):
        raise click.UsageError(
            f"L2 takes one of {', '.join(tiers.L2_KINDS)}; L3 a card's id; L0 and L1 nothing."
        )
    baton = open_baton()
    if tier == "L0":
        block = tiers.l0(baton.workspace)
        output.show({"text": block}, block)
    elif tier == "L1":
        output.show(
            tiers.l1(baton.workspace), state_line.render(state_line.peek(baton.workspace.records.root))
        )
    elif tier == "L2":
        document = tiers.l2(baton.workspace, baton.layout, what or "", role and baton.config.role_named(role))
        output.show(document, document["text"])
    else:
        documents = tiers.l3(baton.records, baton.layout, what or "")
        output.show(documents, sections.render((one["path"], one["text"]) for one in documents))


@command()
@click.argument("program", metavar="FILTER")
@click.option("-r", "--raw-output", "raw", is_flag=True, help="Print strings without quotes.")
@click.option("--full", is_flag=True, help="See archived and live entries together.")
@json_option
def get(program: str, raw: bool, full: bool) -> None:
    """Run a jq filter on STATE.json."""
    workspace = output.workspace()
    fields = state_file.read(workspace)
    show_filtered(program, archive.in_full(workspace, fields) if full else fields, raw=raw)


@command()
@json_option
def budget() -> None:
    """Show each tier against its limit, and each field's share of STATE.json."""
    baton = open_baton()
    usage, shares = (
        tiers.usage(baton.workspace, baton.layout),
        archive.shares(state_file.read(baton.workspace)),
    )
    total = sum(shares.values())
    rows = [
        f"{used.tier:<5} {used.bytes:>7,} / {used.limit:>6,} B  {used.name}"
        + (f"  {t('baton.over')}" if used.bytes > used.limit else "")
        for used in usage
    ]
    rows += [
        f"      {size:>7,} B {size / total:>6.0%}    .{field}" for field, size in list(shares.items())[:20]
    ]
    output.show({"tiers": [used._asdict() for used in usage], "fields": shares}, "\n".join(rows))


@command()
@click.option("--task", metavar="ID", help="Only the events of this task or card.")
@click.option("--since", metavar="TIME", type=datetime.fromisoformat, help="From this ISO date or time on.")
@most_option(50, "events, the last ones")
@jq_option
def log(task: str | None, since: datetime | None, most: int, jq: str | None) -> None:
    """List events, oldest first."""
    ledger = open_ledger()
    events, left_out = ledger_log.select(ledger, subject=task, since=since, most=most)
    show_listing([event._asdict() for event in events], "\n".join(map(ledger_log.line, events)), jq)
    if left_out:
        output.note(t("events.left-out", count=left_out))
    output.warn_all([*ledger.damaged()])
