"""For whoever takes a turn that was begun: who else has it, and the work that is there already."""

from collections.abc import Iterator

from relay.base.config import EXECUTOR
from relay.base.text import clip, gist, listing, t
from relay.checks import job, log
from relay.play import run_status
from relay.play.baton import Baton
from relay.play.sections import checks
from relay.play.turn_cache import TurnCache
from relay.project import Statuses
from relay.protocol import events
from relay.protocol.events import HandedOff

MOST_NOTES = 3


def other_players(baton: Baton, turn: TurnCache, session: str | None) -> Iterator[str]:
    run = run_status.read(baton.records.root)
    playing = run.session if run and run.alive and run.role else None
    if playing and playing != session:
        yield t("brief.run-is-playing")
    elif others := sorted(turn.takers - {session}):
        yield t("brief.taken-by-run" if playing else "brief.taken-before", session=gist(others[-1], 50))
    if running := job.running(baton.records.root):
        yield t("brief.checks-running", step=gist(running.step, 80))


def so_far(baton: Baton, turn: TurnCache, status: Statuses) -> Iterator[str]:
    position, grant = baton.position, baton.event(baton.state.grant)
    if position.turn == EXECUTOR:
        issue = events.decode(grant)
        began = issue.commit if isinstance(issue, HandedOff) else baton.now.terms.base
        if began != status.code.head and (commits := baton.work.commits(began, status.code.head)):
            yield t("brief.so-far-commits", commits=listing([clip(commit, 70) for commit in commits], 5))
        if dirty := baton.work.among(path for path in status.code.dirty if path not in turn.strays):
            yield t("brief.so-far-uncommitted", paths=listing(dirty))
    about = baton.ledger.about(position.card) if position.card else ()
    if notes := [event.data.get("text") for event in about if event.kind == "task.note"]:
        yield from (t("brief.so-far-note", text=gist(str(text), 300)) for text in notes[-MOST_NOTES:])
        if len(notes) > MOST_NOTES:
            yield t("brief.so-far-more-notes", count=len(notes) - MOST_NOTES, card=position.card)
    if position.turn == EXECUTOR and (last := job.last(baton.records.root)) and last.grant == grant.id:
        for run in log.latest(baton.workspace.private("checks"), position.card)[:3]:
            yield t("brief.so-far-check", result=checks.outcome(run, 100))
