"""What a card stands on: the trunk, the cards accepted before it on its branch, and anything else.

It is worked out and recorded while the commits are at hand, since a rebase or a squash takes them away.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import NamedTuple

from relay.base.errors import Unavailable
from relay.base.root import SETTINGS
from relay.play import agents_md
from relay.play.baton import Baton
from relay.play.upstream import Span
from relay.play.work import Work, differences, digest
from relay.protocol.events import Footing, HandedOff

MORE = "…"
"""Ends a list of paths that is cut short."""

_MOST_PATHS = 100
_EARLIER_TRIED = 5
_LANDINGS_TRIED = 10
_SET_UP = (
    *(SETTINGS, agents_md.ENTRY, ".gitattributes", ".prettierignore", ".markdownlintignore"),
    *(name for name, _ in agents_md.IMPORTS.values()),
    *(".claude", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json"),
)


class Change(NamedTuple):
    """One card's."""

    base: str
    tip: str
    upstream: Sequence[Span]
    exempt: Sequence[str]


class Below(NamedTuple):
    """An accept, a commit that has its work, and the trunk's commit under that."""

    accept: str
    commit: str
    fork: str


def of_open_card(baton: Baton, work: Work, head: str | None) -> Footing | None:
    """None where there is no trunk to compare with, or git can't."""
    base = baton.now.terms.base
    if not (base and head and (trunk := work.trunk_refs())):
        return None
    change = Change(base, head, work.brought(base, head), work.exempt_commits(head, trunk))
    with suppress(Unavailable):
        return find(work, trunk, change, ((event.id, said) for event, said in baton.accepts(_EARLIER_TRIED)))
    return None


def find(
    work: Work, trunk: Sequence[str], change: Change, earlier: Iterable[tuple[str, HandedOff]]
) -> Footing | None:
    """`earlier` is the accepts before this card, newest first."""
    history, start = work.history, work.with_spans(change.base, change.upstream)
    fork, start_fork = history.merge_base(change.tip, trunk), history.merge_base(start, trunk)
    if not (fork and start_fork):
        return None
    exempt = [commit for commit in change.exempt if history.contains(change.base, commit)]
    bare = reduce(lambda so_far, one: history.merge(so_far, f"{one}^", one).commit, reversed(exempt), start)
    loose = set(differences(work.at(start_fork), work.at(bare)))
    unreviewed, follows = loose, None
    if SETTINGS in loose and SETTINGS not in work.at(start_fork):  # `relay init` was run on this branch
        unreviewed = {path for path in loose if path.partition("/")[0] not in _SET_UP}
    accepts = dict(islice(earlier if loose else (), _EARLIER_TRIED))
    for name, accept in accepts.items():
        known = (compare(work, accept, commit, start_fork, accepts) for commit in {start, bare})
        inherited = accept.footing.unreviewed if accept.footing and not accept.footing.signed else ()
        since = loose.intersection(*(paths for paths in known if paths is not None))
        left = loose if MORE in inherited else since | loose.intersection(inherited)
        if since != loose and (len(left) < len(unreviewed) or (not follows and len(left) == len(unreviewed))):
            unreviewed, follows = left, name
        if not since:
            break
    return Footing(fork, _some(differences(work.at(start), work.at(change.tip))), follows, _some(unreviewed))


def _some(paths: Iterable[str]) -> list[str]:
    found = sorted(paths)
    return found if len(found) <= _MOST_PATHS else [*found[:_MOST_PATHS], MORE]


def compare(
    work: Work, accept: HandedOff, commit: str, fork: str, earlier: Mapping[str, HandedOff]
) -> list[str] | None:
    """Where `commit` is not the accepted work, once that is moved onto `fork`, the trunk's commit under it.

    None if it differs and the accepted commit is gone, so that no path can be named.
    """
    history, now = work.history, work.at(commit)
    shared = history.merge_base(accept.commit, [fork]) if accept.commit else None
    old_fork = shared or (accept.footing.fork if accept.footing else fork)
    if old_fork == fork and digest(now) == accept.work:
        return []
    if accept.commit and shared == fork:
        return differences(work.at(accept.commit), now)
    if not shared and (old_fork == fork or not history.contains(fork, old_fork)):
        return None

    def moved_from(floor: str) -> list[str] | None:
        accepted = accept.commit if shared else None
        if not accepted:  # move the change back to where it was accepted
            back = history.merge(floor, commit, since=fork)
            if work.among(back.conflicts) or digest(work.at(back.commit)) != accept.work:
                return None
            accepted = back.commit
        moved = history.merge(fork, accepted, since=None if floor == old_fork else floor)
        changed = sorted({*differences(work.at(moved.commit), now), *work.among(moved.conflicts)})
        return None if changed and not shared else changed

    changed = moved_from(old_fork)
    if changed != [] and (below := merged_below(work, accept, commit, fork, earlier)):
        return moved_from(history.merge(old_fork, below.commit, since=below.fork).commit)
    return changed


def merged_below(
    work: Work, accept: HandedOff, commit: str, fork: str, earlier: Mapping[str, HandedOff]
) -> Below | None:
    """For a stacked branch: the last accept under this one that the trunk has taken in and not reverted."""
    left, above = set(work.paths_between(fork, commit)), accept.footing
    while above and (name := above.follows or "") in earlier and (below := earlier[name].footing):
        left = set() if MORE in above.paths else left.difference(above.paths)
        guesses = () if left else _guesses(work, earlier[name].commit, below, fork)
        found = next((one for one in guesses if digest(work.at(one)) == earlier[name].work), None)
        if found and not work.paths_between(fork, work.history.merge(fork, found).commit):
            return Below(name, found, below.fork)
        above = below
    return None


def _guesses(work: Work, accepted: str | None, card: Footing, fork: str) -> Iterator[str]:
    """The accepted commit, or where it is gone, each run of the trunk's commits that may be its copy."""
    history, paths = work.history, [f":(literal){path}" for path in card.paths]
    touching = history.log([fork, f"^{card.fork}"], "--first-parent", paths=paths)[:_LANDINGS_TRIED]
    if touching and accepted and history.merge_base(accepted, [fork]):
        yield from [accepted] if work.paths_between(card.fork, accepted) else []
        return
    for count, last in enumerate(touching, 1):
        starts = (p for one in reversed(touching[:count]) if one.email == last.email for p in one.parents[:1])
        for since in dict.fromkeys((*starts, card.fork)):
            yield history.merge(card.fork, last.id, since=since).commit
