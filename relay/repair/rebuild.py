"""The ways out: rebuilding the views, restoring from git, and putting a loss on the record."""

from relay.base.errors import Anomaly, Refused, RelayError
from relay.base.root import STATE
from relay.base.warned import Warned
from relay.ledger import events, integrity
from relay.ledger.store import EVENTS
from relay.play import anomalies, signatures, state_file
from relay.play.baton import Baton
from relay.play.state_file import Fields
from relay.project import Records
from relay.protocol import steering
from relay.protocol.events import SUBJECT, LossAccepted, Position
from relay.protocol.situation import Situation
from relay.repair.views import Views


def rebuild(baton: Baton, views: Views) -> Warned[list[str]]:
    """Rewrite every view from the event files. Returns the paths that changed."""
    repo = baton.records.repo
    with baton.writing():
        baton.ledger.reread()
        changed = views.rebuild(baton.ledger)
        if baton.state.forked:
            anomalies.stop_at(anomalies.of_state(baton, repo.status()))
        fields, warnings = users_fields(baton)
        changed += baton.write_views(baton.fields(fields))
        if repo.operation_in_progress():
            repo.stage(changed)
        return Warned(changed, [*baton.ledger.damaged(), *warnings])


def users_fields(baton: Baton) -> Warned[Fields]:
    """STATE.json from the disk, else what can be salvaged. Damage and hand edits are kept aside."""
    try:
        fields = state_file.read(baton.workspace)
    except Anomaly:
        return Warned(state_file.salvage(baton.workspace), _keep_aside(baton.records, STATE))
    recorded = baton.fields(fields)
    edited = fields.get("event") == recorded["event"] and fields != recorded
    return Warned(fields, _keep_aside(baton.records, STATE) if edited else [])


def restore(baton: Baton, views: Views) -> Warned[list[str]]:
    """Bring back removed or edited events and signed documents."""
    with baton.writing():
        baton.ledger.reread()
        restored, warnings = [], []
        for loss in integrity.all_losses(baton.ledger):
            warnings += _keep_aside(baton.records, loss.path)
            baton.ledger.put(loss.path.removeprefix(f"{EVENTS}/"), loss.original)
            restored.append(loss.path)
        baton.ledger.reread()
        baton.refresh()
        # After a fork, which text is signed is for `resolve` to say.
        steps = [] if baton.state.forked else [_restore_documents(baton)]
        for paths, noted in [*steps, rebuild(baton, views)]:
            restored += paths
            warnings += noted
        # Not only `restored`: a killed run may have brought others back.
        documents = signatures.intact(baton.records, baton.state.signed, baton.records.repo.status().dirty)
        return Warned(restored, warnings + baton.try_commit("restore", documents))


def _restore_documents(baton: Baton) -> Warned[list[str]]:
    records, signed, restored = baton.records, baton.state.signed, []
    warnings: list[RelayError] = []
    for path in signatures.broken(baton.ledger, signed):
        if records.exists(path) and path == baton.layout.reopened_card:
            continue
        content = signatures.recover(records, path, signed[path])
        if content is None:
            warnings.append(Refused("repair.not-in-git", path=path))
        else:
            warnings += _keep_aside(records, path)
            (records.root / path).unlink(missing_ok=True)  # it may have become a link to another file
            records.put(path, content)
            restored.append(path)
    return Warned(restored, warnings)


def _keep_aside(records: Records, path: str) -> list[RelayError]:
    """Copies a file that is about to be replaced, and returns the warning that says where to."""
    return [Refused("repair.rescued", path=path, copy=records.rescue(path))] if records.exists(path) else []


def accept_removal(baton: Baton, views: Views, reason: str) -> Warned[list[str]]:
    """Record what is gone or changed, so that `verify` stops asking for it. Returns those paths."""
    reason, ledger = steering.message(reason, "recall").text, baton.ledger
    with baton.writing():
        ledger.reread()
        lost = [loss.path for loss in integrity.all_losses(ledger) if loss.removed]
        missing = list(integrity.missing_parents(ledger))
        # The open card is the executor's contract. Only `recall` reopens it.
        card = baton.position.card and baton.layout.card(baton.position.card)
        documents = [path for path in signatures.broken(ledger, baton.state.signed) if path != card]
        if not (lost or missing or documents):
            raise Refused("repair.nothing-lost")
        signs = {path: signatures.of_file(baton.records, path) for path in documents}
        loss, parents = LossAccepted(reason, lost, missing, signs), [baton.state.grant]
        if any(parent in missing for event in ledger.about(SUBJECT) for parent in event.parents):
            now = Situation(baton.config, baton.state, baton.layout)  # its terms may be among what is lost
            loss, parents = loss._replace(position=_bridged(now, missing)), list(baton.state.tips)
        baton.record(loss, parents)
        warnings = rebuild(baton, views).warnings
        warnings += baton.try_commit(f"accept removal: {reason}", lost + documents)
        return Warned(lost + documents or [events.file_name(parent) for parent in missing], warnings)


def _bridged(now: Situation, missing: list[str]) -> Position:
    """The latest position. If the card's terms were in a lost event, it goes back to the reviewer."""
    position = now.position
    if position.card and {position.issued, position.reported} & set(missing):
        return steering.reopened(now, position, "")._replace(issued=None)
    return position
