"""The picture of `play/status.py` as one screen of text."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from relay.base.text import gist, listing, one_line, t
from relay.play.run_status import FINISHED, RunStatus
from relay.play.status import Picture
from relay.protocol.queue import Waiting
from relay.protocol.steering import GIST_BYTES

BAR = 20
MOST_ROWS = 4
"""Of each list."""


def render(picture: Picture) -> str:
    return "\n".join([*_goal(picture), *_play(picture), *_record(picture), "", *_needs(picture)])


def _goal(picture: Picture) -> Iterator[str]:
    yield t("status.goal", goal=gist(picture.goal, 400)) if picture.goal else t("status.no-goal")
    if (plan := picture.plan) and plan.total:
        full = BAR * plan.done // plan.total
        yield t("status.plan", bar="#" * full + "-" * (BAR - full), done=plan.done, total=plan.total)
        if plan.next:
            yield t("status.next-item", item=gist(plan.next, 100))


def _play(picture: Picture) -> Iterator[str]:
    if picture.card:
        yield t("status.card", card=picture.card, title=gist(picture.title or "", 100), round=picture.round)
    if picture.conclusion and picture.conclusion != picture.title:
        yield t("status.conclusion", text=gist(picture.conclusion, 200))
    since = datetime.fromisoformat(picture.since).timestamp()
    # The goal has a line of its own.
    awaiting = picture.awaiting.removesuffix(gist(picture.goal or "", GIST_BYTES)).rstrip(":： ")
    yield t("status.holder", who=picture.turn, since=_when(since), awaiting=gist(awaiting, 200))
    yield from (t("status.message", text=gist(text, 200)) for text in picture.messages[-MOST_ROWS:])
    if picture.run:
        yield _run(picture.run)
    if checking := picture.checking:
        yield t("status.checking", step=gist(checking.step, 100), seconds=round(checking.seconds))
    if picture.queue:
        yield t("status.queue", count=len(picture.queue))
        yield from map(_waiting, picture.queue[:MOST_ROWS])
    if len(picture.queue) > MOST_ROWS:
        yield t("status.more-waiting", count=len(picture.queue) - MOST_ROWS)


def _run(run: RunStatus) -> str:
    if run.alive and run.paused_until:
        return t("status.run-paused", until=_when(run.paused_until))
    if run.alive:
        return t("status.run-alive", turn=run.turn, client=run.client or "-", since=_when(run.began))
    if run.reason == FINISHED:
        return t("status.run-finished", when=_when(run.ended or run.began))
    return t("status.run-stopped", when=_when(run.ended or run.began), why=gist(run.message, 300))


def _waiting(card: Waiting) -> str:
    row = f"  {card.id}" if card.title == card.id else f"  {card.id}  {gist(card.title, 60)}"
    if card.held:
        return row + t("status.held")
    return row + (t("status.waits-for", cards=listing(card.waits_for, 3)) if card.waits_for else "")


def _record(picture: Picture) -> Iterator[str]:
    if picture.reworks:
        cards = [f"{card} ×{times}" for card, times in Counter(picture.reworks).most_common()]
        yield t("status.reworks", count=sum(picture.reworks.values()), cards=listing(cards, MOST_ROWS))
    if picture.waivers:
        named = [f"{waiver.card} ({waiver.name})" for waiver in reversed(picture.waivers)]
        yield t("status.waivers", count=len(named), cards=listing(named, MOST_ROWS))


def _needs(picture: Picture) -> Iterator[str]:
    yield t("status.needs" if picture.needs else "status.no-needs")
    for need in picture.needs[:MOST_ROWS]:
        yield f"  {one_line(need.text)}\n    → {one_line(need.say)}"
    if len(picture.needs) > MOST_ROWS:
        yield t("status.more-needs", count=len(picture.needs) - MOST_ROWS)


def _when(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"
