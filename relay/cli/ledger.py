"""Reports, search and backups."""

from datetime import date, timedelta
from pathlib import Path

import click

from relay import root, text
from relay.cli import output
from relay.cli.options import command, jq_option, json_option, open_baton, open_ledger, show_listing
from relay.ledger import daily as reports
from relay.ledger import views
from relay.ledger.words import searchable
from relay.text import t

_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1}


def _day(_context: click.Context, _argument: click.Parameter, given: str) -> str:
    name = searchable(given).strip().replace("/", "-")
    try:
        return str(
            date.today() - timedelta(_DAYS_AGO[name]) if name in _DAYS_AGO else date.fromisoformat(name)
        )
    except ValueError:
        raise click.BadParameter("write YYYY-MM-DD, today or yesterday.") from None


@command()
@click.argument("day", metavar="[DATE]", default="today", callback=_day)
@click.option("--shadow", is_flag=True, help="Read the rehearsal ledger of automatic bookkeeping.")
@jq_option
def daily(day: str, shadow: bool, jq: str | None) -> None:
    """Print a day's report, and write it to ledger/daily/.

    DATE is YYYY-MM-DD, today (the default) or yesterday.
    """
    ledger = open_ledger(shadow=shadow)
    report = reports.report(ledger, day, most=0)
    views.refresh(ledger, day)
    show_listing(report.as_json(), reports.markdown(report, text.language()), jq)
    output.warn_all([*ledger.damaged()])


@command()
@click.argument("words", nargs=-1, required=True)
@click.option(
    "-n", "most", type=click.IntRange(0), default=20, help="At most this many; 0 for all. Default: 20."
)
@jq_option
def search(words: tuple[str, ...], most: int, jq: str | None) -> None:
    """Find the tasks, book entries and Markdown files that hold all of WORDS."""
    from relay.ledger.search import Hit, find

    hits, left_out = find(open_ledger(), " ".join(words), most)
    show_listing([hit._asdict() for hit in hits], "\n".join(map(Hit.as_text, hits)), jq)
    if left_out:
        output.note(t("task.left-out", count=left_out))
    elif not (hits or output.as_json):
        output.note(t("task.none-found"))


@command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def backup(file: Path) -> None:
    """Save the ledger and all that git does not carry to FILE, a zip.

    It holds captured conversations, so keep it private.
    """
    from relay.baton.entry import ENTRY
    from relay.ledger.backup import count_events, create

    paths = create(open_ledger(), file, also=[ENTRY])
    counts = {"files": len(paths), "events": count_events(paths)}
    output.show({"path": str(file), **counts}, t("backup.saved", path=file, **counts))


@command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def restore(file: Path) -> None:
    """Restore a backup into this folder. No file that is there is replaced."""
    from relay.baton import restoring
    from relay.ledger import backup

    restored = backup.restore(file, output.workspace().root if root.nearest() else Path.cwd())
    baton = open_baton()
    kept = restoring.settle(baton, restored)
    counts = {"files": len(restored.added), "events": backup.count_events(restored.added)}
    output.show({**counts, "kept": kept}, t("backup.restored", **counts))
