"""`relay task`."""

from pathlib import Path

import click

from relay.base.errors import Refused
from relay.base.text import listing, t
from relay.cli import output
from relay.cli.listings import day_named, in_shadow, jq_option, most_option, shadow_option, show_listing
from relay.cli.options import group, json_option, open_ledger
from relay.ledger.store import Ledger
from relay.protocol.events import Check
from relay.tasks import actions, evidence, queries, render
from relay.tasks.model import DONE, OPEN, Task

_id = click.argument("name", metavar="ID")


def _moved(found: Task, *more: str) -> None:
    output.show(found.as_json(), "\n".join([render.line(found), *more]))


def _warn(ledger: Ledger) -> None:
    output.warn_all([*ledger.damaged(), *queries.duplicates(ledger)])


@group()
def task() -> None:
    """Keep tasks: what was promised, how far it got, what proves it.

    An ID may be cut short to any unique start or end, such as its last four characters.
    """


@task.command()
@click.argument("title")
@click.option("--goal", default="", metavar="TEXT", help="What will be true when it is done.")
@click.option("--after", multiple=True, metavar="ID", help="A task that must be done first. May be repeated.")
@click.option("--rework-of", metavar="ID", help="The task that this one does again.")
@click.option("--continues", metavar="ID", help="The task that this one carries on.")
@json_option
def new(title: str, goal: str, after: tuple[str, ...], rework_of: str | None, continues: str | None) -> None:
    """Record a task, and print its id."""
    if rework_of is not None and continues is not None:
        raise click.UsageError("Give either --rework-of or --continues.")
    made = actions.new(open_ledger(), title, goal=goal, after=after, rework_of=rework_of, continues=continues)
    output.show(made.as_json(), made.id)


@task.command()
@_id
@json_option
def start(name: str) -> None:
    """Start or resume a task, on this device."""
    ledger = open_ledger()
    _moved(found := actions.start(ledger, name))
    if others := queries.waits_for(ledger, found):
        output.warn(Refused("task.waiting", id=found.id, others=listing(others)))


@task.command()
@_id
@click.option("--reason", required=True, metavar="TEXT", help="What the person must decide.")
@json_option
def submit(name: str, reason: str) -> None:
    """Put a task before the person, to verify."""
    _moved(actions.submit(open_ledger(), name, reason))


@task.command()
@_id
@click.option("--unfinished", required=True, metavar="TEXT", help="What is left to do.")
@click.option("--resume-when", required=True, metavar="TEXT", help="What must happen first.")
@json_option
def block(name: str, unfinished: str, resume_when: str) -> None:
    """Record that a task can't go on, and when it can."""
    _moved(actions.block(open_ledger(), name, unfinished, resume_when))


@task.command()
@_id
@click.argument("more", nargs=-1, metavar="[REF]...")
@click.option(
    "--evidence", "references", multiple=True, metavar="REF", help="A reference. More may follow it."
)
@click.option(
    "--run", "commands", multiple=True, metavar="CMD", help="Run CMD in the workspace; it must exit 0."
)
@json_option
def done(name: str, more: tuple[str, ...], references: tuple[str, ...], commands: tuple[str, ...]) -> None:
    """Finish a task, with evidence.

    \b
    A reference is one of:
      file:PATH   commit:REV   url:URL   acceptance:ID
      "command:CMD | exit=0 | artifact=PATH"   (or test:…)
    """
    ledger, witnessed = open_ledger(), []
    for command in filter(str.strip, commands):
        from relay.checks import running

        actions.allowed(ledger, name, "done", DONE)
        workspace = ledger.workspace
        run = running.run(workspace.code.root, Check(command, []), workspace.config.limits.check_seconds)
        witnessed.append(evidence.of_run(workspace, command, run.exit, run.tail))
    _moved(actions.done(ledger, name, references + more, witnessed=witnessed, folder=Path.cwd()))


@task.command()
@_id
@json_option
def accept(name: str) -> None:
    """Accept a task as done, with a receipt. For the person only."""
    found = actions.accept(open_ledger(), name)
    receipts = (item["ref"] for item in found.evidence if item["kind"] == "acceptance")
    _moved(found, *(t("task.receipt", ref=ref) for ref in receipts))


@task.command("set")
@_id
@click.argument("state")
@click.option("--reason", required=True, metavar="TEXT", help="Why the record was wrong.")
@json_option
def set_state(name: str, state: str, reason: str) -> None:
    """Correct a task to any state. For the person only.

    STATE is todo, doing, verify, blocked, done or dropped, or its Chinese name.
    """
    ledger = open_ledger()
    _moved(actions.set_state(ledger, name, queries.state_named(state), reason))


@task.command()
@_id
@click.argument("title", nargs=-1, required=True)
@shadow_option
@json_option
def rename(name: str, title: tuple[str, ...], shadow: bool) -> None:
    """Give a task a new title, in any state."""
    _moved(actions.rename(open_ledger(shadow=shadow), name, " ".join(title)))


@task.command()
@_id
@click.argument("text")
@json_option
def note(name: str, text: str) -> None:
    """Add a note to a task or a card, in any state."""
    found = actions.note(open_ledger(), name, text)
    output.show(found.as_json(), t("task.noted", id=found.id))


@task.command()
@_id
@click.option("--reason", required=True, metavar="TEXT", help="Why it is no longer wanted.")
@json_option
def drop(name: str, reason: str) -> None:
    """Give a task up. It is never counted as done."""
    _moved(actions.drop(open_ledger(), name, reason))


@task.command()
@_id
@click.option("--device", required=True, metavar="NAME", help="The device that moves it from now on.")
@json_option
def handover(name: str, device: str) -> None:
    """Make a task active on another device."""
    found = actions.handover(open_ledger(), name, device)
    output.show(found.as_json(), t("task.handed-over", id=found.id, device=found.device))


@task.command()
@_id
@most_option(50, "steps of the timeline")
@shadow_option
@jq_option
def show(name: str, most: int, shadow: bool, jq: str | None) -> None:
    """Show a task with its evidence, notes and timeline."""
    from relay.bookkeeping import kept_reply

    ledger = open_ledger(shadow=shadow)
    _warn(ledger)
    found = queries.find(ledger, name)
    steps = queries.timeline(ledger, found)
    reply = kept_reply.of(ledger.workspace, found)
    details = queries.details(ledger, found, steps) | {"reply_text": reply}
    show_listing(details, "\n".join(render.page(found, steps, most, reply)), jq)


@task.command("list")
@click.option(
    "--state", "states", multiple=True, metavar="STATE", help="May be repeated. Also: dropped, unproven."
)
@click.option("--origin", metavar="CLIENT", help="Only tasks made in this client.")
@click.option("--device", metavar="NAME", help="Only tasks on this device.")
@click.option("--project", metavar="NAME", help="Only tasks of this project.")
@click.option(
    "--since", metavar="DATE", callback=day_named, help="Tasks in any state that moved on or after DATE."
)
@click.option("--ready", is_flag=True, help="Only tasks that are not started and wait for no other.")
@click.option("--all", "everything", is_flag=True, help="Closed tasks too, and no limit.")
@most_option(None, "tasks")
@shadow_option
@jq_option
def list_(
    states: tuple[str, ...],
    origin: str | None,
    device: str | None,
    project: str | None,
    since: str | None,
    ready: bool,
    everything: bool,
    most: int | None,
    shadow: bool,
    jq: str | None,
) -> None:
    """List open tasks, the most recently moved first."""
    ledger = open_ledger(shadow=shadow)
    wanted = tuple(queries.state_named(name) for given in states for name in given.split(","))
    only = queries.Filter(
        wanted or (() if everything or since else OPEN), origin, device, project, since=since, ready=ready
    )
    found = queries.select(ledger, only, most=(0 if everything else 50) if most is None else most)
    show_listing([each.as_json() for each in found], "\n".join(map(render.line, found)), jq)
    if left_out := queries.count(ledger, only) - len(found):
        output.note(t("task.left-out", count=left_out))
    if elsewhere := in_shadow(ledger, lambda other: queries.count(other, queries.ALL), "task list --all"):
        output.note(elsewhere)
    elif not (found or output.as_json):
        output.note(t("task.none-open" if only == queries.STILL_OPEN else "task.none-found"))
    _warn(ledger)
