"""`take` and `look`: all that a fresh agent needs, in one call, and nothing older."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from relay.base.sections import render
from relay.base.text import t
from relay.play import anomalies, sessions, state_line, tiers
from relay.play.baton import Baton
from relay.play.sections import goal, room, so_far
from relay.play.sections.notes import notes
from relay.play.sections.steps import steps
from relay.play.turn_cache import TurnCache
from relay.project import Records, Statuses
from relay.protocol.baselines import tolerated_failures
from relay.protocol.events import REVIEW
from relay.protocol.layout import guide_path
from relay.protocol.situation import Situation, not_your_turn

Section = tuple[str, str]
"""A heading and its text. One with no text is left out."""


class Brief(NamedTuple):
    text: str
    document: str | None = None
    """The path of the document to write."""
    command: str | None = None


def take(baton: Baton, role: str, session: str | None = None) -> Brief:
    status, root = _sound_status(baton), baton.records.root
    session, now = session or baton.session, baton.now
    # A session that was turned away must not go on to hand off as the holder.
    if role == now.position.turn or not sessions.role(root, session):
        with suppress(OSError):
            sessions.remember(root, session, role)
    if role != now.position.turn:
        raise not_your_turn(now.config, now.position)
    turn = TurnCache(baton.workspace, now.state.grant)
    others = list(so_far.other_players(baton, turn, session))
    turn.open(role, baton.work.among(status.code.untracked))
    turn.shown = list(now.state.messages)
    turn.takers.update(filter(None, [session]))
    turn.save()
    command = f"relay handoff --as {role}"
    document, to_do = steps(now)
    guide = _document(baton.records, "guide", guide_path(now.config.dirs, role))
    messages = "\n".join(goal.messages(now))
    your_turn = "\n".join([*to_do, t("brief.hand-off", command=command)])
    head = [
        *_doubts(now),
        guide,
        (t("brief.red-lines"), "\n".join(f"- {rule}" for rule in now.config.red_lines)),
        (t("brief.memories"), "\n".join(goal.memories(now))),
        (t("brief.messages"), messages),
        (t("brief.plan"), "\n".join(goal.plan(now))),
        *_the_card(baton),
    ]
    tail = [
        (t("brief.so-far"), "\n".join(so_far.so_far(baton, turn, status))),
        (
            t("brief.notes"),
            "\n".join([*others, *tolerated_failures(now.terms), *notes(baton, status, document)]),
        ),
        (t("brief.your-turn"), your_turn),
    ]
    if _is_review(now):
        from relay.play.sections.evidence import evidence
        from relay.play.sections.findings import findings

        seen = {t("brief.evidence"): [*evidence(baton)], t("brief.findings"): [*findings(baton)]}
        headings = (heading for heading, text in head + tail if text)
        head += room.fitted(seen, room.left(headings, guide[1], messages, _line(now), your_turn))
    return Brief(_render(now, head + tail), baton.records.prefix + document, command)


def look(baton: Baton) -> Brief:
    from relay.play import status, status_text

    _sound_status(baton)
    picture = status_text.render(status.picture(baton))
    sections = [(t("brief.status"), picture), (t("brief.your-turn"), t("brief.look"))]
    return Brief(_render(baton.now, sections))


def _sound_status(baton: Baton) -> Statuses:
    status, found = anomalies.confirmed(baton)
    anomalies.stop_at(found)
    return status


def _is_review(now: Situation) -> bool:
    return now.position.phase == REVIEW and bool(now.position.reported)


def _line(now: Situation) -> str:
    return state_line.render({**now.position._asdict(), "turn": now.config.role_name(now.position.turn)})


def _render(now: Situation, sections: list[Section]) -> str:
    return f"{_line(now)}\n\n{render(sections)}"


def _document(records: Records, kind: str, path: str | None) -> Section:
    text = tiers.within_budget(records, path) if path and records.exists(path) else ""
    return f"{t(f'brief.{kind}')}: {records.prefix}{path}", text


def _doubts(now: Situation) -> Iterator[Section]:
    if now.report and (doubts := now.report.doubts):
        rows = [f"{doubt.name}: {doubt.detail}" for doubt in doubts]
        yield t("proof.heading"), "\n".join([*rows, t("proof.answer-each", name=doubts[0].name)])


def _the_card(baton: Baton) -> Iterator[Section]:
    now, position, records = baton.now, baton.position, baton.records
    yield _document(records, "manual", position.manual)
    if now.rework and now.rework.verdict != position.verdict:
        yield _document(records, "rework", now.rework.verdict)
    yield _document(records, "verdict", position.verdict)
    yield _document(records, "card", position.card and now.layout.card(position.card))
    yield t("brief.amendment"), now.terms.amendment or ""
    if _is_review(now):
        yield _document(records, "report", position.report)
    else:
        yield t("brief.project-checks"), "\n".join(f"$ {check}" for check in now.terms.project_checks)
