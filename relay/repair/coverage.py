"""How much of a branch's own change its accepted cards account for. The gate and the summary read this."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from relay.base.errors import Refused, Unavailable
from relay.base.text import gist, listing
from relay.ledger.events import Event
from relay.ledger.store import EVENTS
from relay.play import footing
from relay.play.footing import MORE, Change
from relay.play.work import Work, digest
from relay.project import Workspace
from relay.protocol.events import Footing, HandedOff
from relay.protocol.stories import Step, Story, stories

_MOST_TRIED = 30


class Coverage(NamedTuple):
    fork: str
    """The last commit that HEAD shares with the base."""
    paths: list[str]
    """All that the branch changes."""
    cards: list[Story]
    accepted: str | None = None
    """The card whose accept HEAD was compared with."""
    changed: Sequence[str] | None = ()
    """Since that accept. None if something has, and the accepted commit is gone."""
    outside: Sequence[str] = ()
    """Changed on the branch before or between the cards."""
    withdrawn: Sequence[str] = ()
    """The cards whose work is on the branch, and whose accept no longer counts."""
    elsewhere: Sequence[str] = ()
    """Changed outside the workspace's folder, where its cards have no say."""

    def refusals(self) -> Iterator[Refused]:
        if self.paths and not self.accepted:
            yield Refused("team.nothing-accepted", paths=listing(self.paths, 40))
        if self.changed is None:
            yield Refused("team.changed-somewhere", card=self.accepted, paths=listing(self.paths, 40))
        elif self.changed:
            yield Refused("team.changed-since", card=self.accepted, paths=listing(self.changed, 40))
        if self.outside:
            yield Refused("team.outside-cards", paths=listing(self.outside, 40))
        if self.withdrawn:
            yield Refused("team.withdrawn", cards=listing(self.withdrawn))


def find(workspace: Workspace, work: Work, ledgers: Iterable[Sequence[Event]], base: str | None) -> Coverage:
    """`ledgers` is the events of each ball. With no `base`: the trunk, else where the latest goal began."""
    told = [stories(played) for played in ledgers]
    branch = _Branch(workspace, work, _fork(workspace, work, told, base))
    found = [_Ball(branch, cards).coverage() for cards in told] or [Coverage(branch.fork, branch.paths, [])]
    best = min(found, key=lambda one: (any(one.refusals()), not one.accepted, not one.cards))
    # The cards of a second ball are on this branch where its code was merged into it.
    others = [card for one in found if one is not best for card in one.cards if branch.has(card)]
    elsewhere = work.history.changed_elsewhere(branch.fork, branch.head)
    return best._replace(cards=[*others, *best.cards], elsewhere=elsewhere)


def _fork(workspace: Workspace, work: Work, told: list[list[Story]], base: str | None) -> str:
    repo = workspace.code.repo
    if base is None:
        bases = work.trunk_refs() or _start_of_goal(told[0] if told else [])
        if not bases:
            raise Refused("team.no-base")
    elif commit := repo.resolve(base):
        bases = [commit]
    else:
        raise Unavailable("team.unknown-base", base=gist(base))
    if fork := work.history.merge_base("HEAD", bases):
        return fork
    raise Unavailable("team.no-common-history", base=gist(base or bases[0]))


def _start_of_goal(cards: list[Story]) -> list[str]:
    steps = (step for card in cards if card.goal == cards[-1].goal for step in card.steps)
    return next(([step.base] for step in steps if step.base), [])


class _Branch:
    def __init__(self, workspace: Workspace, work: Work, fork: str) -> None:
        repo = workspace.code.repo
        self.work, self.fork, self.head = work, fork, repo.resolve("HEAD") or fork
        self.paths = work.paths_between(fork, self.head)
        self.commits = {commit.id for commit in work.history.log([self.head, f"^{fork}"])}
        changes = repo.tree_changes(fork, self.head) or {}
        self._files = {path for path, (old, _) in changes.items() if not old}
        self._name = work.history.branches()[0] if workspace.aside else None
        self._aside, self._repo = workspace.aside, repo

    def lacks(self, commit: str | None) -> bool:
        """Whether a commit is missing from this clone, as after a squash elsewhere."""
        return not (commit and self._repo.resolve(commit))

    def is_another_folders(self, accept: HandedOff) -> bool:
        """A repository's `relay/*` branches are those of all its workspaces."""
        return (
            self._aside
            and not self.lacks(accept.commit)
            and digest(self.work.at(accept.commit)) != accept.work
        )

    def has_step(self, step: Step) -> bool:
        return step.said.commit in self.commits or f"{EVENTS}/{step.event.file}" in self._files

    def has(self, card: Story) -> bool:
        return any(map(self.has_step, card.steps[1:]))

    def had(self, card: Story) -> bool:
        """Whether it was played on a branch of this name, on commits that a rebase has replaced."""
        played = (step.said.commit for step in card.reports if step.said.branch == self._name)
        return bool(self._name) and any(
            commit
            and self.work.history.merge_base(commit, [self.fork]) not in (None, commit)
            and set(self.work.paths_between(card.steps[0].base, commit)).intersection(self.paths)
            for commit in played
        )

    def still_has(self, found: Footing) -> list[str]:
        """What was unreviewed, less what is as the base has it. A file that the base lost may have moved."""
        before, now = self.work.at(self.fork), self.work.at(self.head)
        moved = {MORE, *self.work.at(found.fork).keys() - before.keys()} if found.unreviewed else set()
        return [path for path in found.unreviewed if path in moved or before.get(path) != now.get(path)]


class _Ball:
    """The cards of one line of play, held against the branch."""

    def __init__(self, branch: _Branch, cards: list[Story]) -> None:
        self._branch, self._work, self._cards = branch, branch.work, cards
        accepts = ((step, card) for card in cards for step in card.accepts)
        self._accepts = {one[0].event.id: one for one in sorted(accepts, key=lambda one: one[0].event.order)}
        self._recorded = {name: step.said for name, (step, _) in self._accepts.items()}
        self._footings: dict[str, Footing | None] = {}

    def coverage(self) -> Coverage:
        branch = self._branch
        cards = [card for card in self._cards if branch.has(card)]
        found = Coverage(branch.fork, branch.paths, cards)
        for step, _ in self._accepts.values():
            if branch.has_step(step):
                self._said(step)  # oldest first, so that no chain of them recurses deeply
        tried = []
        for step, card in self._candidates() if branch.paths else ():
            if branch.is_another_folders(step.said):
                continue
            one = self._held_against(step, card, found)
            if not any(one.refusals()):
                return one
            if one.changed == [] or branch.has_step(step) or branch.had(card):
                tried.append(one)
        return min(tried, key=lambda one: one.changed != [], default=found)

    def _candidates(self) -> list[tuple[Step, Story]]:
        """The last accept of each card that may be this branch's, newest first."""
        last = [(step, card) for step, card in reversed(self._accepts.values()) if step is card.accepts[-1]]
        paths = {*self._branch.paths, MORE}

        def is_likely(step: Step) -> bool:
            return (
                self._branch.has_step(step)
                or not step.said.footing
                or bool(paths & {*step.said.footing.paths})
            )

        return [one for n, one in enumerate(last) if n < 2 or is_likely(one[0])][:_MOST_TRIED]

    def _held_against(self, step: Step, card: Story, found: Coverage) -> Coverage:
        branch, said = self._branch, self._said(step)
        changed = footing.compare(self._work, said, branch.head, branch.fork, self._recorded)
        if not said.footing and (step.said.footing or branch.lacks(said.commit)):
            changed = None  # it stood on commits that the base lacks, and they are gone
        chain = dict(self._chain(step))
        if changed == [] and (
            below := footing.merged_below(self._work, said, branch.head, branch.fork, self._recorded)
        ):  # those cards were another pull request's
            chain = dict(takewhile(lambda one: one[0] != below.accept, chain.items()))
        names = {card.card for card in (*found.cards, *chain.values())}
        return found._replace(
            cards=[card for card in self._cards if card.card in names],
            accepted=card.card,
            changed=changed,
            outside=branch.still_has(said.footing) if said.footing and not said.footing.signed else [],
            withdrawn=[one.card for name, one in chain.items() if not one.accept and self._remains(name)],
        )

    def _chain(self, step: Step) -> Iterator[tuple[str, Story]]:
        """This accept, and those that it stands on as far back as the base."""
        name: str | None = step.event.id
        while name in self._accepts:
            step, card = self._accepts[name]
            if step.said.commit and self._work.history.contains(self._branch.fork, step.said.commit):
                return
            yield step.event.id, card
            name = found.follows if (found := self._said(step).footing) else None

    def _remains(self, accept: str) -> bool:
        found = self._footings[accept]
        return not found or bool({*self._branch.paths, MORE}.intersection(found.paths))

    def _said(self, step: Step) -> HandedOff:
        """The accept, with its footing on this base."""
        if step.event.id not in self._footings:
            self._footings[step.event.id] = self._footing(step)
        return step.said._replace(footing=self._footings[step.event.id])

    def _footing(self, step: Step) -> Footing | None:
        history, fork, said, recorded = self._work.history, self._branch.fork, step.said, step.said.footing
        shared = history.merge_base(said.commit, [fork]) if said.commit else None
        if not (recorded or shared):
            return self._footing_by_digests(step)
        if not (shared and said.commit and step.base) or (recorded and recorded.fork == shared):
            return recorded if recorded and history.contains(fork, recorded.fork) else None
        # The base is not the trunk that it was accepted against.
        older = (one for one, _ in reversed(self._accepts.values()) if one.event.order < step.event.order)
        earlier = ((one.event.id, self._said(one)) for one in older if shared != step.base)
        found = footing.find(
            self._work, [fork], Change(step.base, said.commit, said.upstream, said.exempted), earlier
        )
        if found and recorded and recorded.signed and {*found.unreviewed} <= {*recorded.unreviewed}:
            return found._replace(signed=True)
        return found

    def _footing_by_digests(self, step: Step) -> Footing | None:
        """With no footing on record and its commits gone: the card began on the base, or on an accept."""
        fork, began = self._branch.fork, self._accepts[step.event.id][1].steps[0].said.work
        if step.said.upstream:
            return None
        if began == digest(self._work.at(fork)):
            return Footing(fork, [MORE])
        for name, (older, _) in reversed(self._accepts.items()):
            if older.event.order < step.event.order and older.said.work == began:
                below = self._said(older).footing
                return below and below._replace(paths=[MORE], follows=name)
        return None
