"""The commands of a long goal: its status, its plan and its memory."""

import os
import re
from pathlib import Path

import click

from relay import api
from relay.base.errors import Refused
from relay.base.text import t
from relay.cli import output
from relay.cli.options import command, json_option, open_baton
from relay.play import plan_text, remembering, status_text
from relay.play.status import picture
from relay.protocol import codec
from relay.protocol.plan import named

MOST_CHANGES = 20
"""How many items a change to the plan prints."""


@command()
@json_option
def status() -> None:
    """Show the goal, its progress, and what needs you."""
    found = picture(open_baton())
    output.show(codec.dump(found), status_text.render(found))


@command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--item", metavar="IDS", help="Show only these items, with their details.")
@click.option("--add", metavar="TEXT", help="Add an item at the end.")
@click.option("--drop", metavar="IDS", help="Give up open items: 3, or 2,5-7, or all.")
@click.option("--reason", metavar="TEXT", help="Why. Needed whenever an open item goes.")
@json_option
def plan(file: Path | None, item: str | None, add: str | None, drop: str | None, reason: str | None) -> None:
    """Show the plan, or make the checklist in FILE the plan."""
    from relay.play import planning  # with it comes the Markdown parser

    changes = sum(given is not None for given in (file, add, drop))
    if changes + (item is not None) > 1 or (reason is not None and not changes):
        raise click.UsageError("Give one of FILE, --item, --add and --drop; --reason goes with a change.")
    baton = open_baton()
    role, before = api.acting_role(baton, os.environ.get("RELAY_ROLE")), plan_text.rows(baton.state)
    if file is not None:
        output.heed(planning.read(baton, file, reason, role))
    elif add is not None:
        output.heed(planning.add(baton, add, reason, role))
    elif drop is not None:
        output.heed(planning.drop(baton, _ids(drop), reason, role))
    state = baton.state
    rows = plan_text.rows(state)
    if item is not None:
        if not rows:
            raise Refused("plan.none")
        wanted = {one.id for one in named(state.progress.items, _ids(item))}
        rows = [row for row in rows if row.id in wanted]
    lines = [row.line(details=item is not None) for row in rows if not (changes and row in before)]
    if changes and len(lines) > MOST_CHANGES:
        lines[MOST_CHANGES:] = [t("plan.more", count=len(lines) - MOST_CHANGES)]
    done, total = state.progress.tally(state.cards)
    data = {"goal": state.goal, "done": done, "total": total, "items": [row._asdict() for row in rows]}
    output.show(data, plan_text.render(state, lines))


def _ids(given: str) -> list[str]:
    return re.findall(r"[^\s,，、;；]+", given)


@command()
@click.argument("text", nargs=-1)
@json_option
def remember(text: tuple[str, ...]) -> None:
    """Keep a rule for every brief; with no TEXT, list all that are kept."""
    baton = open_baton()
    if text:
        kept = output.heed(remembering.remember(baton, " ".join(text)))
        fits = kept in baton.state.memories.in_briefs()
        said = t("memory.kept" if fits else "memory.kept-unseen", id=kept.id)
        output.show({**kept._asdict(), "in_briefs": fits}, said)
        return
    every, shown = baton.state.memories.in_order(), baton.state.memories.in_briefs()
    rows = [
        f"{one.id}  {t(f'memory.from-{one.source}')}  {one.text}"
        + ("" if one in shown else t("memory.left-out"))
        for one in every
    ]
    data = [{**one._asdict(), "in_briefs": one in shown} for one in every]
    output.show(data, "\n".join(rows) or t("memory.nothing"))


@command()
@click.argument("name", metavar="ID")
@json_option
def forget(name: str) -> None:
    """Take a rule or a lesson out of the briefs."""
    gone = output.heed(remembering.forget(open_baton(), name))
    output.show(gone._asdict(), t("memory.forgotten", id=gone.id, text=gone.text))
