"""The blank documents, and what all documents have in common."""

import hashlib
import re
from collections.abc import Iterator

from relay.base.errors import Refused
from relay.base.text import gist
from relay.protocol.layout import Layout, slug
from relay.protocol.situation import Situation

KINDS = ("card", "report", "verdict", "manual")
BUDGET = 10_240
"""Of each document, in bytes."""
FINDINGS_BYTES = 300
"""Of the findings' own words, in a report's form."""

BLANK = re.compile(r"\[\[(?:fill|填写)[:：][^\n]*?\]\]")


def signature(content: bytes | None) -> str | None:
    """A document's hash. Line ends and a BOM belong to the checkout, not to the text."""
    if content is None:
        return None
    return hashlib.sha256(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()


def require_within_budget(path: str, text: str) -> None:
    if (size := len(text.encode("utf-8", "replace"))) > BUDGET:
        raise Refused("document.over-budget", path=path, size=size, limit=BUDGET)


def blank(now: Situation, kind: str, title: str = "") -> str:
    title = title or now.say("brief.card-title-blank" if kind == "card" else "brief.title-blank")
    criteria = (now.terms.criteria or [1]) if kind == "report" else []
    answers = "\n".join(f"{n}. {now.say('brief.answer-blank')}" for n in criteria)
    if kind == "report" and now.rework:
        answers += "\n" + "".join(f"\n{row}" for row in _findings(now, now.rework.by_id))
    covers = f"{now.say('brief.covers-blank')}\n\n" if now.open_items else ""
    return now.layout.files.template(f"{kind}.md", title=title, answers=answers, covers=covers)


def _findings(now: Situation, asked: dict[str, str]) -> Iterator[str]:
    """The start of each finding is in its blank, so that its id can't be mistaken."""
    for name, text in asked.items():
        words = gist(re.sub(r"[][`*]", "", text), max(20, min(80, FINDINGS_BYTES // len(asked))))
        yield f"{name}: {now.say('brief.finding-blank', finding=words)}"


def due_path(layout: Layout, kind: str, title: str = "") -> str:
    if kind == "card":
        return layout.card(f"{layout.next_card_number():04}-{slug(title)}")
    return {"report": layout.due_report, "verdict": layout.due_verdict, "manual": layout.due_manual}[kind]()
