"""Recording what is done between handoffs: `tell`, `recall`, and dropping a waiting card."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from relay.base.errors import RelayError
from relay.base.root import STATE
from relay.base.warned import Warned
from relay.checks import job
from relay.ledger.events import Event
from relay.ledger.store import EVENTS
from relay.play import anomalies, signatures
from relay.play.baton import Baton
from relay.protocol import events
from relay.protocol import steering as rules
from relay.protocol.events import CardSet, HandedOff, Payload, SignsDocuments


@contextmanager
def steering(baton: Baton) -> Iterator[None]:
    """Holds the lock, on a state that is not in doubt."""
    with baton.writing():
        anomalies.stop_at(anomalies.of_state(baton, baton.records.repo.status()))
        yield


def record(baton: Baton, payload: Payload, subject: str, documents: Iterable[str] = ()) -> Warned[Event]:
    """Write and commit an event that leaves the ball where it is."""
    event = baton.record(payload, parents=[baton.state.grant])
    baton.write_views()
    return Warned(event, try_commit(baton, subject, documents))


def try_commit(baton: Baton, subject: str, documents: Iterable[str] = ()) -> list[RelayError]:
    """Not after an unfinished handoff: committing its event without its documents would hide that."""
    unfinished = anomalies.unfinished_handoff(baton, baton.records.repo.status())
    return [] if unfinished else baton.try_commit(subject, documents)


def tell(baton: Baton, text: str, *, as_goal: bool = False, expect: str | None = None) -> Warned[Event]:
    with steering(baton):
        return record(baton, rules.tell(baton.now, text, as_goal=as_goal, expect=expect), f"tell: {text}")


def drop_waiting(baton: Baton, card: str, reason: str) -> Warned[Event]:
    with steering(baton):
        dropped = rules.drop_waiting(baton.now, card, reason, by=baton.ledger.author().actor)
        return record(baton, dropped, f"drop {card}: {reason}")


def recall(baton: Baton, reason: str, name: str | None = None, expect: str | None = None) -> Warned[Event]:
    """`name` is of a card whose accept is to be withdrawn, or of the one that is out."""
    with steering(baton):
        rules.require_expected(baton.now, "recall", expect)
        by, card = baton.ledger.author().actor, None if name is None else baton.layout.find_card(name)
        if card and card != baton.position.card:
            handoffs = [
                one for one in map(events.decode, baton.ledger.about(card)) if isinstance(one, HandedOff)
            ]
            recalled = rules.withdraw(baton.now, card, handoffs, reason, by)
        else:
            recalled = rules.recall(baton.now, reason, by)
        baton.records.repo.require_committable([STATE, EVENTS])
        if isinstance(recalled, CardSet):
            return record(baton, recalled, f"recall {card}: {reason}")
        last = baton.payload(baton.state.grant)
        event = baton.record(recalled, parents=[baton.state.grant])
        baton.write_views()
        last_signed = last.signs if isinstance(last, SignsDocuments) else ()
        documents = signatures.intact(baton.records, baton.state.signed, last_signed)
        warnings = baton.try_commit(f"recall {recalled.history.card}: {reason}", documents)
    job.stop(baton.records.root)
    baton.open_turn(baton.workspace.code.repo.status())
    return Warned(event, warnings)
