"""Finding the records that a branch is held against: a workspace's, or only a clone's `relay/*` branches."""

from pathlib import Path

from relay.base.config import Config
from relay.base.errors import Unavailable
from relay.base.root import ASIDE
from relay.base.text import language
from relay.git import record_branches
from relay.ledger import branches
from relay.ledger.events import Event
from relay.play import work
from relay.play.baton import Baton
from relay.play.record_files import RecordFiles
from relay.project import Place, Workspace
from relay.protocol.events import SUBJECT
from relay.protocol.layout import Layout
from relay.protocol.state import State
from relay.repair import coverage
from relay.repair.coverage import Coverage


def of_branch(baton: Baton, base: str | None) -> Coverage:
    workspace = baton.workspace
    others = branches.read_all(workspace.code.repo).values() if workspace.aside else ()
    own = baton.ledger.about(SUBJECT)
    known = {event.id for event in own}
    # This ball's own branch adds nothing, unless a remote has moves that are not joined yet.
    newer = (played for played in others if any(SUBJECT in e.subjects and e.id not in known for e in played))
    return coverage.find(workspace, baton.work, _latest([own, *newer]), base)


def _latest(ledgers: list[list[Event]]) -> list[list[Event]]:
    """Less those that another one continues, in which an accept may have been withdrawn."""
    moves = [{event.id for event in played if SUBJECT in event.subjects} for played in ledgers]
    return [
        played for played, own in zip(ledgers, moves, strict=True) if not any(own < other for other in moves)
    ]


def of_clone(folder: Path, base: str | None) -> Coverage:
    """Where the records are aside and only their branches are here, as in CI."""
    settings = Config.default(language(), folder.name)
    repo = Place(folder, settings.limits.git_seconds).repo
    if not (repo.exists() and (ledgers := branches.read_all(repo))):
        raise Unavailable("team.no-records")

    def of(folder: Path) -> Coverage:
        workspace = Workspace(folder / ASIDE, settings, aside=True)
        layout = Layout(settings.dirs, State.empty(), RecordFiles(workspace), aside=True)
        return coverage.find(workspace, work.Work(workspace.code, layout), _latest([*ledgers.values()]), base)

    # A workspace within a repository has its folder in its branch's name, unless it was given a name.
    found, place = of(folder), record_branches.main_name(repo).removeprefix(record_branches.MAIN)
    if found.accepted or any(name.endswith(place) for name in ledgers):
        return found
    return of(repo.whole.folder)
