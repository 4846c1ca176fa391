"""Commands that examine and mend a workspace."""

from pathlib import Path

import click

from relay import api
from relay.base import root
from relay.base.errors import Anomaly, Refused, Several
from relay.base.text import gist, listing, t
from relay.cli import output
from relay.cli.options import command, json_option, open_baton
from relay.ledger import log
from relay.play import upkeep
from relay.play.baton import Baton
from relay.repair import forks, rebuild, verify
from relay.tasks import views


@command("verify")
@click.option(
    "--reviewed", is_flag=True, help="Also require that HEAD's work is what the last accept signed."
)
@click.option("--base", metavar="REV", help="With --reviewed: judge only what this branch adds to REV.")
@json_option
def verify_all(reviewed: bool, base: str | None) -> None:
    """Check every event, signed document and view."""
    if base is not None and not reviewed:
        raise click.UsageError("--base goes with --reviewed.")
    if base is not None and not root.nearest():
        data, said = _passed_gate(None, base)
        output.show({"ok": True, **data}, said)
        return
    baton = open_baton()
    if problems := verify.problems(baton, views):
        raise Several(problems, Anomaly.exit_code)
    if reviewed and base is None and (refusal := verify.unreviewed(baton)):
        raise refusal
    counts = {
        "events": baton.ledger.query("SELECT count(*) FROM events")[0][0],
        "documents": len(baton.state.signed),
    }
    data, said = ({}, "") if base is None else _passed_gate(baton, base)
    output.show({"ok": True, **counts, **data}, f"{t('repair.verified', **counts)}\n{said}")


def _passed_gate(baton: Baton | None, base: str) -> tuple[dict[str, object], str]:
    from relay.repair import gate

    found = gate.of_branch(baton, base) if baton else gate.of_clone(Path.cwd(), base)
    if refusals := [*found.refusals()]:
        raise Several([*refusals], Refused.exit_code)
    cards = [card.card for card in found.cards if card.accept]
    said = (
        t("team.reviewed", count=len(found.paths), cards=listing(cards))
        if found.paths
        else t("team.no-change")
    )
    if found.elsewhere:
        said += "\n" + t("team.summary-elsewhere", paths=listing(found.elsewhere, 40))
    return {"base": found.fork, "cards": cards, "elsewhere": found.elsewhere}, said


@command("rebuild")
@click.option("--restore", is_flag=True, help="First bring back lost events and signed documents from git.")
@click.option("--accept-removal", is_flag=True, help="Put what is lost on the record instead.")
@click.option("--reason", metavar="TEXT", help="Why the loss is accepted.")
@json_option
def rebuild_views(restore: bool, accept_removal: bool, reason: str | None) -> None:
    """Rewrite STATE.json and every other view from the ledger."""
    if accept_removal != (reason is not None) or (restore and accept_removal):
        raise click.UsageError("Give either --restore, or --accept-removal with --reason.")
    baton = open_baton()
    if reason is not None:
        done, key = rebuild.accept_removal(baton, views, reason), "repair.accepted"
    else:
        done, key = (rebuild.restore if restore else rebuild.rebuild)(baton, views), "repair.rewritten"
    paths = output.heed(done)
    output.show({"paths": paths}, t(key, paths=listing(paths)) if paths else t("repair.unchanged"))


@command()
@click.option("--keep", metavar="CARD|EVENT", help="The line of play that holds the ball from now on.")
@json_option
def resolve(keep: str | None) -> None:
    """Finish a merge or a rebase that relay's files have stopped, and join the lines of play.

    Where two lines are still in play, it shows them, and --keep picks one. With --json and no --keep, it
    only shows them.
    """
    baton = open_baton()
    renamed = None if keep is None and output.as_json else output.heed(forks.resolve(baton, views, keep))
    if renamed is not None:
        state = api.state_of(baton)
        rows = [t("repair.renamed", old=old, new=new) for old, new in renamed.items()]
        data = {**vars(state), "event": baton.state.event, "renamed": renamed}
        output.show(data, "\n".join([*rows, state.line]))
        return
    lines, rows = forks.lines(baton), []
    for played in lines:
        holder = baton.config.role_name(played.state.position.turn)
        rows.append(t("repair.line", holder=holder, card=played.state.position.card or "-", tip=played.tip))
        if played.state.goal:
            rows.append("  " + t("repair.line-goal", goal=gist(played.state.goal)))
        rows += [f"  {log.line(move)}" for move in played.moves[-10:]]
    listed = [
        {"event": played.tip, "cards": played.cards, "role": played.state.position.turn} for played in lines
    ]
    output.show({"lines": listed}, "\n".join(rows) or t("repair.one-line"))


@command()
@click.argument("field", required=False)
@json_option
def archive(field: str | None) -> None:
    """Move the largest lists, or FIELD, out of STATE.json."""
    moved = output.heed(upkeep.archive_fields(open_baton(), field))
    output.show(
        {"moved": moved}, t("repair.archived", fields=listing(moved)) if moved else t("repair.nothing-moved")
    )


@command()
@json_option
def commit() -> None:
    """Commit the ledger files written since the last handoff."""
    made = upkeep.commit(open_baton())
    output.show({"committed": made}, t("repair.committed" if made else "repair.nothing-to-commit"))
