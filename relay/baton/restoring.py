"""Making a working workspace of the files that a backup gave back."""

from relay.baton import repair
from relay.baton.core import Baton
from relay.baton.entry import ENTRY
from relay.errors import Refused, RelayError
from relay.ledger.backup import Restored
from relay.ledger.store import EVENTS
from relay.root import SETTINGS
from relay.text import listing


def settle(baton: Baton, restored: Restored) -> list[str]:
    """Rebuild the views and commit relay's files. Returns the files that differ from the backup's."""
    if kept := [
        path for path in restored.kept if path.startswith(EVENTS) or not baton.layout.is_record(path)
    ]:
        baton.warnings.append(Refused("backup.kept", paths=listing(kept)))
    if not baton.workspace.repo.exists():
        baton.workspace.repo.create()
    with baton.writing():
        try:
            repair.rebuild(baton)
        except RelayError as problem:  # such as a fork, where this folder had a baton of its own
            baton.warnings.append(problem)
            return kept
        setup = [path for path in restored.added if path in (SETTINGS, ENTRY) or baton.layout.is_guide(path)]
        if restored.added:
            baton.commit_or_warn("restore a backup", [*setup, *baton.intact(restored.added)])
    return kept
