"""Writing this turn's document: a blank for `relay new`, or a whole one for an agent with no file tools."""

from relay.base.config import EXECUTOR, REVIEWER
from relay.base.errors import Refused
from relay.base.text import gist
from relay.base.warned import Warned
from relay.play.baton import Baton
from relay.protocol import forms
from relay.protocol.layout import Layout, slug
from relay.protocol.situation import not_your_turn

_WRITER = {"card": REVIEWER, "verdict": REVIEWER, "report": EXECUTOR}


def new(baton: Baton, kind: str, title: str = "") -> Warned[str]:
    """Write a blank document, unless it has been started, and return its path."""
    title = gist(title, 300)
    if kind == "card" and not title:
        raise Refused("baton.no-title")
    with baton.writing():
        if kind in ("report", "verdict") and _WRITER[kind] != baton.position.turn:
            raise not_your_turn(baton.config, baton.position)
        path = forms.due_path(baton.layout, kind, title)
        if (baton.records.root / path).exists():
            return Warned(path, [Refused("baton.draft-kept", path=path)])
        baton.records.write(path, forms.blank(baton.now, kind, title))
        return Warned(path, [])


def write(baton: Baton, role: str, kind: str, content: str, card: str | None = None) -> str:
    """Write the document, or replace its draft, and return its path. `card` names a card to rewrite."""
    with baton.writing():
        if role != baton.position.turn:
            raise not_your_turn(baton.config, baton.position)
        if _WRITER.get(kind, role) != role:
            raise Refused("baton.not-your-document", kind=kind, role=role)
        path = (
            _card_path(baton.layout, content, card) if kind == "card" else forms.due_path(baton.layout, kind)
        )
        forms.require_within_budget(path, content)
        if (baton.records.root / path).is_symlink() or not baton.records.contains(path):
            raise Refused("baton.link", path=path)
        baton.records.write(path, f"{content.rstrip()}\n")
        return path


def _card_path(layout: Layout, content: str, card: str | None) -> str:
    waiting = layout.waiting_cards()
    if card:
        return layout.card(layout.find_card(card, among=[*waiting, *filter(None, [layout.amendable_card])]))
    title = content.strip().partition("\n")[0]
    same = [known for known in waiting if known.partition("-")[2] == slug(title)]
    return layout.card(same[0]) if same else forms.due_path(layout, "card", title)
