"""`relay archive` and `relay commit`: doing now what the next handoff would do."""

from relay.base.root import STATE
from relay.base.warned import Warned
from relay.ledger.store import EVENTS
from relay.play import anomalies, archive, signatures, state_file, steer
from relay.play.baton import Baton


def archive_fields(baton: Baton, field: str | None) -> Warned[list[str]]:
    """Returns the fields that were moved."""
    workspace = baton.workspace
    with steer.steering(baton):
        fields = state_file.read(workspace)
        moved = (
            archive.shrink(workspace, fields)
            if field is None
            else archive.move_named(workspace, fields, field)
        )
        if moved:
            baton.records.write(STATE, state_file.render(fields))
        return Warned(moved, archive.alarm(fields))


def commit(baton: Baton) -> bool:
    """False if there was nothing to commit."""
    with baton.writing():
        status = baton.records.repo.status()
        anomalies.stop_at(anomalies.of_state(baton, status))
        baton.records.repo.require_committable([STATE, EVENTS])
        return baton.commit(
            "ledger", signatures.intact(baton.records, baton.state.signed, status.dirty), status
        )
