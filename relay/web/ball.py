"""One workspace's baton on the Now page: the picture of `relay status`, and what a page adds to it."""

from collections.abc import Iterator
from typing import Any

from relay import api
from relay.base.config import ROLE_NAMES, ROLES
from relay.base.text import entry, language, t
from relay.play import tiers
from relay.play.baton import Baton
from relay.play.run_status import FINISHED
from relay.play.status import Picture
from relay.protocol import codec, events, steering
from relay.protocol.events import SUBJECT, Concludes
from relay.web import documents

HANDOFFS = 5


def read(baton: Baton, picture: Picture, *, sound: bool) -> dict[str, Any]:
    state, now, asked = baton.state, baton.now, documents.question(baton)
    needs = picture.needs if sound else ()
    kinds, purposes = {need.kind for need in needs}, ("goal", "answer", "remark", "recall")
    following = picture.role if "turn" in kinds else None
    in_briefs = state.memories.in_briefs()
    return {
        **vars(api.state_of(baton)),
        "roles": _role_names(baton),
        "phase": baton.position.phase,
        "since": picture.since,
        "title": picture.title,
        "question": asked and asked["text"],
        "question_title": asked and asked["title"],
        "next": following,
        "phrase": following and t(f"status.phrase-{following}"),
        "goal": picture.goal,
        "wants_goal": "goal" in kinds,
        "plan": picture.plan and {**picture.plan._asdict(), "steps": list(_plan(baton))},
        "queued": [card.id for card in picture.queue],
        "queue": [card._asdict() for card in picture.queue],
        "reworks": picture.reworks,
        "waivers": [waiver._asdict() for waiver in picture.waivers],
        "memories": [{**one._asdict(), "in_briefs": one in in_briefs} for one in state.memories.in_order()],
        "messages": [{"purpose": said.purpose, "text": said.text} for said in state.messages.values()],
        "history": list(_history(baton))[:HANDOFFS],
        "budgets": [used._asdict() for used in tiers.usage(baton.workspace, baton.layout)],
        "stopped": _stopped(baton, picture),
        "snags": [need._asdict() for need in needs if need.kind in ("stranded", "memory")],
        "purpose": steering.purpose_of_words(now),
        "expect": {purpose: steering.expectation(now, purpose) for purpose in purposes},
    }


def _role_names(baton: Baton) -> dict[str, str]:
    """In the page's language, unless the user has chosen their own."""
    names = baton.config.roles
    return dict(zip(ROLES, ROLE_NAMES[language()] if names in ROLE_NAMES.values() else names, strict=True))


def _plan(baton: Baton) -> Iterator[dict[str, Any]]:
    progress = baton.state.progress
    done = progress.covered_by(baton.state.cards, "done")
    out = progress.covered_by(baton.state.cards, "doing", "verify")
    states = dict.fromkeys(out, "doing") | dict.fromkeys(done, "done")
    for item in progress.items:
        state = "dropped" if item.dropped else states.get(item.key, "todo")
        yield {"id": item.id, "text": item.text, "state": state, "card": (out | done).get(item.key)}


def _history(baton: Baton) -> Iterator[dict[str, Any]]:
    latest = "JOIN about a USING (n) WHERE subject = ? ORDER BY a.clock DESC, a.id DESC LIMIT ?"
    for move in baton.ledger.select(latest, SUBJECT, 4 * HANDOFFS):
        if isinstance(said := events.decode(move), Concludes):
            answer = documents.answer(baton, move) if said.history.action == "ask" else None
            yield {**codec.dump(said.history), "time": move.time, "answer": answer}


def _stopped(baton: Baton, picture: Picture) -> dict[str, str] | None:
    """Why the last run stopped short, until somebody else moves the ball. A question speaks for itself."""
    run, grant = picture.run, baton.event(baton.state.grant)
    if not run or run.reason in (None, FINISHED) or baton.position.question:
        return None
    # The agent of a run that was killed may have handed off since the run last wrote.
    if run.grant != grant.id and not (run.session and run.session == grant.session):
        return None
    return entry("web.run-answered") if run.reason == "ask" else {"message": run.message, "hint": run.hint}
