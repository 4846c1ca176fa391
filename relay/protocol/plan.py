"""The plan's rules: how its items are named, and what a revision keeps."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from relay.base.errors import Refused, RelayError
from relay.base.text import gist, listing, one_line
from relay.base.warned import Warned
from relay.protocol import steering
from relay.protocol.events import IDLE, Item, Planned
from relay.protocol.situation import Situation

MOST_ITEMS = 1000


class Entry(NamedTuple):
    """An item as it was written."""

    id: str
    """Empty unless it has one of its own."""
    text: str
    details: str = ""


def named(items: Sequence[Item], names: Sequence[str]) -> list[Item]:
    """The items behind ids, bare numbers (`14` for `T014`) and ranges (`2-4`)."""
    found: list[Item] = []
    for name in names:
        ends = re.fullmatch(r"(.+?\d|\d)(?:-|–|—|~|\.\.+)(.+)", unicodedata.normalize("NFKC", name))
        first = last = _place(items, name)
        if first is None and ends:
            first, last = _place(items, ends[1]), _place(items, ends[2])
        if first is None or last is None or last < first:
            raise Refused("plan.unknown-item", name=gist(name, 80), ids=listing([item.id for item in items]))
        found += (item for item in items[first : last + 1] if first == last or not item.dropped)
    return list(dict.fromkeys(found))


def _place(items: Sequence[Item], name: str) -> int | None:
    wanted = unicodedata.normalize("NFKC", name).strip("#*_`[]().。 ").casefold()
    for spelling in (str.casefold, _unpadded, lambda own: _unpadded(re.sub(r"^\D+", "", own))):
        places = [n for n, item in enumerate(items) if spelling(item.id) in (wanted, _unpadded(wanted))]
        if places:
            return places[0] if len(places) == 1 else None
    return None


def _unpadded(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", name).casefold()


def revise(now: Situation, entries: Sequence[Entry], goal: str, reason: str | None) -> Warned[Planned]:
    """Makes these the plan. `goal` is for when none stands.

    An item keeps its progress while its words stay the same. An open one may also be reworded under its id.
    """
    progress, old = now.state.progress, now.state.progress.items
    matches = list(_same_words(old, entries))
    if not any(matches) and not now.state.goal:
        old = ()
    is_open = set(progress.open_items(now.state.cards))
    reworded = {item.id: item for item in is_open.difference(matches)} if any(matches) else {}
    fresh = _fresh_ids([*(item.id for item in old), *(entry.id for entry in entries)])
    taken, items = {entry.id for entry in entries}, []
    for entry, match in zip(entries, matches, strict=True):
        match = match or reworded.get(entry.id)
        name = entry.id or (match.id if match and match.id not in taken else next(fresh))
        item = match or _new_item(now, name, entry.text)
        items.append(item._replace(id=name, text=entry.text, details=entry.details or item.details))
    keys = {item.id: item.key for item in items}
    if (
        lost := [item.id for item in old if item in is_open and item.key not in keys.values()]
    ) and not reason:
        raise Refused("plan.reason-needed", ids=listing(lost))
    warnings: list[RelayError] = []
    if moved := [item.id for item in old if keys.get(item.id, item.key) != item.key]:
        warnings.append(Refused("plan.ids-moved", ids=listing(moved)))
    return Warned(_planned(now, items, reason, (old and progress.last_goal) or goal), warnings)


def add(now: Situation, text: str, reason: str | None) -> Planned:
    """One more item at the end. With the words of a dropped item, it brings that back."""
    if not one_line(text):
        raise Refused("plan.empty-item")
    text, progress = one_line(steering.message(text, "remark").text), now.state.progress
    items = list(progress.items)
    if known := next(_same_words(items, [Entry("", text)])):
        items[items.index(known)] = known._replace(dropped="")
    else:
        items.append(_new_item(now, next(_fresh_ids([item.id for item in items])), text))
    return _planned(now, items, reason, (progress.items and progress.last_goal) or text)


def drop(now: Situation, names: Sequence[str], reason: str | None) -> Planned:
    """`all` names every open item."""
    progress = now.state.progress
    if not progress.items:
        raise Refused("plan.none")
    is_open = progress.open_items(now.state.cards)
    chosen = is_open if list(names) == ["all"] else named(progress.items, names)
    if not (going := [item for item in chosen if item in is_open]):
        raise Refused("plan.not-open", ids=listing(names))
    why = gist(steering.message(reason or "", "recall").text, steering.GIST_BYTES)
    items = [item._replace(dropped=why) if item in going else item for item in progress.items]
    return _planned(now, items, reason, None)


def _planned(now: Situation, items: Sequence[Item], reason: str | None, goal: str | None) -> Planned:
    state, position = now.state, now.position
    if len(items) > MOST_ITEMS:
        raise Refused("plan.too-many", count=len(items), limit=MOST_ITEMS)
    planned = Planned(items, steering.message(reason, "recall").text if reason else "")
    left = state.progress._replace(items=items).open_items(state.cards)
    if left and not state.goal:
        planned = planned._replace(goal=goal)
    if position.phase != IDLE or position.question or state.has_unheard_goal:
        return planned
    if left:
        return planned._replace(awaiting=now.say("awaiting.plan", count=len(left)))
    if now.layout.waiting_cards():
        return planned
    return planned._replace(awaiting=now.say("awaiting.idle"), closes=True)


def _same_words(old: Sequence[Item], entries: Sequence[Entry]) -> Iterator[Item | None]:
    """For each entry, the old item that says the same. Several that say the same pair up in order."""
    by_words: dict[str, list[Item]] = {}
    for item in old:
        by_words.setdefault(_words(item.text), []).append(item)
    for entry in entries:
        twins = by_words.get(_words(entry.text), [])
        if match := next((item for item in twins if item.id == entry.id), twins[0] if twins else None):
            twins.remove(match)
        yield match


def _words(text: str) -> str:
    return re.sub(r"[\s*_`]+", "", unicodedata.normalize("NFKC", text)).casefold().rstrip(".。")


def _new_item(now: Situation, name: str, text: str) -> Item:
    seed = f"{now.state.event} {name} {text}".encode("utf-8", "replace")
    return Item(name, text, hashlib.sha256(seed).hexdigest()[:10])


def _fresh_ids(used: Sequence[str]) -> Iterator[str]:
    """Goes on from the highest id, in its style: `T015` after `T014`."""
    parts = [found for name in used if (found := re.match(r"(\D*)(\d+)", name))]
    last = max(parts, key=lambda found: int(found[2]), default=None)
    prefix, digits = last.groups() if last else ("", "0")
    return (f"{prefix}{number:0{len(digits)}}" for number in count(int(digits) + 1))
