"""`relay daily` and `relay search`."""

import click

from relay.base import text
from relay.base.text import t
from relay.cli import output
from relay.cli.listings import day_named, in_shadow, jq_option, most_option, shadow_option, show_listing
from relay.cli.options import command, open_ledger
from relay.ledger.store import Ledger
from relay.tasks import daily as reports
from relay.tasks import queries, views
from relay.tasks.model import TALLIES


@command()
@click.argument("day", metavar="[DATE]", default="today", callback=day_named)
@shadow_option
@jq_option
def daily(day: str, shadow: bool, jq: str | None) -> None:
    """Print a day's report, and write it to ledger/daily/.

    DATE is YYYY-MM-DD, today (the default) or yesterday.
    """
    ledger = open_ledger(shadow=shadow)
    report = reports.report(ledger, day, most=0)
    views.refresh(ledger, day)

    def moved(other: Ledger) -> int:
        return sum(count for name, count in reports.counts(other, day).items() if name in TALLIES)

    elsewhere, quiet = in_shadow(ledger, moved, f"daily {day}"), not (report.tasks or report.entries)
    plain = elsewhere if elsewhere and quiet else reports.markdown(report, text.language())
    show_listing(report.as_json(), plain, jq)
    if elsewhere and not quiet:
        output.note(elsewhere)
    output.warn_all([*ledger.damaged()])


@command()
@click.argument("words", nargs=-1, required=True)
@most_option(20, "hits")
@jq_option
def search(words: tuple[str, ...], most: int, jq: str | None) -> None:
    """Find the tasks, book entries and Markdown files that hold all of WORDS."""
    from relay.tasks.search import Hit, find

    ledger, query = open_ledger(), " ".join(words)
    hits, left_out = find(ledger, query, most)
    show_listing([hit._asdict() for hit in hits], "\n".join(map(Hit.as_text, hits)), jq)
    if left_out:
        output.note(t("task.left-out", count=left_out))
    elif not (hits or output.as_json):
        only = queries.Filter(text=query)
        elsewhere = in_shadow(ledger, lambda other: queries.count(other, only), "task list --all")
        output.note(elsewhere or t("task.none-found"))
