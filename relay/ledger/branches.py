"""The events on a clone's `relay/*` branches, read from git alone, as in CI."""

from relay.base.errors import Anomaly, Unavailable
from relay.git import record_branches
from relay.git.repo import Repo
from relay.ledger import events
from relay.ledger.events import BadEvent, Event
from relay.ledger.store import EVENTS


def read_all(repo: Repo) -> dict[str, list[Event]]:
    """Each NAME's events in order: those of its local branch and of every remote's together."""
    found: dict[str, dict[str, Event]] = {}
    for ref, commit in record_branches.tips(repo).items():
        blobs = record_branches.blobs(repo, commit, EVENTS)
        contents = repo.objects(blobs.values())
        by_id = found.setdefault(record_branches.name_of(ref), {})
        for path, blob in blobs.items():
            try:
                event = events.parse(contents.get(blob, b""))
            except BadEvent as error:
                if error.args[0] == "newer":
                    raise Unavailable("base.newer-format", path=f"{ref}:{path}") from None
                raise Anomaly(f"events.event-{error.args[0]}", path=f"{ref}:{path}") from None
            by_id[event.id] = event
    return {name: sorted(by_id.values(), key=lambda event: event.order) for name, by_id in found.items()}
