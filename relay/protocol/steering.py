"""What the person's `tell` and `recall`, and dropping a waiting card, do to the state."""

from collections.abc import Sequence

from relay.base.config import REVIEWER
from relay.base.errors import Refused
from relay.base.text import gist, t
from relay.ledger.events import fingerprint
from relay.protocol.events import (
    IDLE,
    RECALLED,
    CardChange,
    CardSet,
    Conclusion,
    HandedOff,
    Message,
    Position,
    Recalled,
    Told,
    Withdrawal,
)
from relay.protocol.situation import Situation
from relay.protocol.state import State

MESSAGE_BYTES = 4096
GIST_BYTES = 400
"""Of a message, in L1 and in the history."""


def message(text: str, purpose: str) -> Message:
    if not text.strip():
        raise Refused("baton.empty-reason" if purpose == "recall" else "baton.empty-message")
    if len(text.encode("utf-8", "replace")) > MESSAGE_BYTES:
        raise Refused("baton.message-too-long", limit=MESSAGE_BYTES)
    return Message(text.strip(), purpose)


def purpose_of_words(now: Situation) -> str:
    """An answer if a question is open, a goal if there is neither a goal nor a card, and else a remark."""
    wants_goal = now.position.phase == IDLE and not now.state.goal
    return "answer" if now.position.question else "goal" if wants_goal else "remark"


def expectation(now: Situation, purpose: str) -> str:
    """Names what such words would be about: this goal, this card, or the move that brought the ball here."""
    state = now.state
    about = {"goal": (state.goal, now.position.question), "remark": now.position.card}.get(
        purpose, state.grant
    )
    return f"{purpose}:{fingerprint(repr(about))}"


def require_expected(now: Situation, purpose: str, expect: str | None) -> None:
    if expect not in (None, expectation(now, purpose)):
        raise Refused("baton.question-first" if purpose == "answer" else "baton.stale")


def tell(now: Situation, text: str, *, as_goal: bool = False, expect: str | None = None) -> Told:
    position, purpose = now.position, "goal" if as_goal else purpose_of_words(now)
    require_expected(now, purpose, expect)
    told = Told(message(text, purpose))
    if purpose == "goal" and told.message.text != now.state.goal:
        waiting = now.layout.waiting_cards()
        told = told._replace(holds=[card for card in waiting if now.state.goal or card in now.state.cards])
    if position.question or (purpose == "goal" and position.phase == IDLE):
        return told._replace(awaiting=now.say(f"awaiting.{purpose}", text=gist(text, GIST_BYTES)))
    return told


def recall(now: Situation, reason: str, by: str) -> Recalled:
    """Brings the ball back and reopens the card, even one that has changed or gone."""
    said, position = message(reason, "recall"), now.position
    if not position.card or position.phase == RECALLED:
        raise Refused("baton.nothing-to-recall")
    conclusion = Conclusion(position.card, position.round, by, "recall", gist(reason, GIST_BYTES))
    card = CardChange(position.card, now.state.titles[position.card], "todo")
    return Recalled(reopened(now, position, reason), conclusion, [card], said)


def reopened(now: Situation, position: Position, reason: str) -> Position:
    card = now.layout.card(position.card or "")
    awaiting = now.say("awaiting.recall", card=card, text=gist(reason, GIST_BYTES))
    return position._replace(turn=REVIEWER, phase=RECALLED, awaiting=awaiting, question=None, reported=None)


def withdraw(
    now: Situation, card: str, handoffs: Sequence[HandedOff], reason: str, by: str
) -> Recalled | CardSet:
    """Takes back an accept. `handoffs` are the card's. While another card is out, it joins the queue."""
    said, state, position = message(reason, "recall"), now.state, now.position
    accept = next(
        (one for one in reversed(handoffs) if (one.history.card, one.action) == (card, "accept")), None
    )
    if state.cards.get(card) != "done" or not accept:
        raise Refused("plan.not-accepted", card=card, state=t(f"state.{now.layout.card_state(card)}"))
    base = next((one.terms.base for one in handoffs if one.terms and one.position.card == card), None)
    withdrawn = Withdrawal(said.text, base, accept.commit)
    conclusion = Conclusion(card, accept.history.round, by, "recall", gist(reason, GIST_BYTES))
    cards = [CardChange(card, state.titles[card], "todo")]
    goal = state.progress.last_goal if card in state.progress.reworks and not state.goal else None
    if position.card or position.question:
        said = said._replace(text=f"{card}: {said.text}")
        return CardSet(conclusion, cards, {now.layout.card(card): None}, said, withdrawn, goal)
    accepted = Position(card=card, round=accept.history.round, verdict=accept.position.verdict)
    return Recalled(reopened(now, accepted, reason), conclusion, cards, said, withdrawn, goal)


def drop_waiting(now: Situation, card: str, reason: str, by: str) -> CardSet:
    why = gist(message(reason, "recall").text, GIST_BYTES)
    return CardSet(Conclusion(card, 0, by, "drop", why), [now.state.card(card)._replace(state="dropped")])


def changes_the_move(before: State, after: State) -> bool:
    """Whether the goal, the plan or the queue is other than it was when the reviewer's move was read."""

    def bearing(state: State) -> object:
        change = state.progress.change
        return change and change.event, list(state.progress.items), state.cards

    return before.position.turn == REVIEWER and bearing(before) != bearing(after)
