"""`relay summary`: a pull request's text, in Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from relay.base.redact import redact
from relay.base.text import gist, t
from relay.protocol.stories import Story
from relay.repair.coverage import Coverage

MAX_BYTES = 60_000
_LIST_BYTES = 4000
_MOST = 40
"""Of a card's reworks, of its checks, and of each list of files."""


def as_json(coverage: Coverage) -> dict[str, Any]:
    return {
        "base": coverage.fork,
        "reviewed": not any(coverage.refusals()),
        "cards": [
            {"id": card.card, "title": card.title, "state": card.state, "rounds": len(card.reports)}
            for card in coverage.cards
        ],
        "text": render(coverage),
    }


def render(coverage: Coverage) -> str:
    goals = list(dict.fromkeys(card.goal for card in coverage.cards if card.goal))
    head = [f"## {t('team.summary-goal')}", *(_text(goal, 4096) for goal in goals[-3:])] if goals else []
    tail = [
        f"## {t('team.summary-unreviewed')}",
        "\n".join(_unreviewed(coverage)) or t("team.summary-all-reviewed"),
    ]
    room = MAX_BYTES - 200 - sum(len(block.encode()) + 2 for block in (*head, *tail))
    cards = [f"## {t('team.summary-cards')}", *([] if coverage.cards else [t("team.summary-no-cards")])]
    for shown, card in enumerate(coverage.cards):
        block = "\n".join(_card(card))
        if (room := room - len(block.encode()) - 2) < 0:
            cards.append(t("team.summary-more-cards", count=len(coverage.cards) - shown))
            break
        cards.append(block)
    return "\n\n".join([*head, *cards, *tail]) + "\n"


def _card(card: Story) -> Iterator[str]:
    accept, reports = card.accept, card.reports
    yield f"### {_code(card.card)} {_text(card.title)}\n"
    if accept:
        yield "- " + t(
            "team.summary-accepted", rounds=len(reports), said=_text(accept.said.history.conclusion)
        )
    elif card.state == "dropped":
        yield "- " + t("team.summary-dropped", rounds=len(reports))
    else:
        yield "- " + t("team.summary-open", rounds=len(reports))
    for step in [step for step in card.steps if step.said.action == "rework"][-_MOST:]:
        said = step.said.history
        yield "- " + t("team.summary-rework", round=said.round, said=_text(said.conclusion))
    last = [step.said for step in (*reports[-1:], accept) if step]
    runs = {run.command: run for said in last for run in said.checks}
    for run in list(runs.values())[:_MOST]:
        yield "- " + t(
            "team.summary-passed" if run.passed else "team.summary-failed", command=_code(run.command)
        )
    if not runs:
        yield "- " + t("brief.no-checks")
    if not accept:
        return
    for doubt in (doubt for said in last for doubt in said.doubts if doubt.name in accept.said.waivers):
        reason = _text(accept.said.waivers[doubt.name])
        yield "- " + t(
            "team.summary-waived", name=_code(doubt.name), detail=_text(doubt.detail), reason=reason
        )
    if included := [change for said in last for change in said.included_changes]:
        yield "- " + t("team.summary-included", paths=_paths(included))
    if accept.said.self_review:
        yield "- " + t("team.summary-self-review")


def _unreviewed(coverage: Coverage) -> Iterator[str]:
    card = _code(coverage.accepted or "-")
    if coverage.paths and not coverage.accepted:
        yield "- " + t("team.summary-nothing-accepted", paths=_paths(coverage.paths))
    if coverage.changed is None:
        yield "- " + t("team.summary-changed-somewhere", card=card, paths=_paths(coverage.paths))
    elif coverage.changed:
        yield "- " + t("team.summary-changed-since", card=card, paths=_paths(coverage.changed))
    if coverage.outside:
        yield "- " + t("team.summary-outside-cards", paths=_paths(coverage.outside))
    if coverage.elsewhere:
        yield "- " + t("team.summary-elsewhere", paths=_paths(coverage.elsewhere))
    if coverage.withdrawn:
        yield "- " + t("team.summary-withdrawn", cards=_paths(coverage.withdrawn))


def _text(words: str, limit: int = 500) -> str:
    """Users' words, so that they make no markup, link to no issue and notify nobody."""
    escaped = re.sub(r"[\\`*_\[\]<>&~|$]|^[-+=#]|(?<=^\d)[.)]", r"\\\g<0>", gist(redact(words), limit))
    return re.sub(r"[@#](?=\w)", "\\g<0>\N{WORD JOINER}", escaped)


def _code(words: str) -> str:
    text = gist(redact(words), 200)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _paths(paths: Sequence[str]) -> str:
    shown = [*map(_code, paths[:_MOST])]
    while len("".join(shown).encode()) > _LIST_BYTES:
        shown.pop()
    return ", ".join(shown) + (f", … (+{len(paths) - len(shown)})" if len(paths) > len(shown) else "")
