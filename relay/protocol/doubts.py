"""What `[proof]` pins with a card, and the doubts and notes that need no experiment."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from relay.base.config import ROLES, Config, parse, read_table
from relay.base.errors import Unavailable
from relay.base.root import SETTINGS
from relay.base.text import gist, listing, t
from relay.protocol import baselines, shell
from relay.protocol.events import Baseline, Check, Doubt, Proof, Run, Terms
from relay.protocol.layout import guide_path
from relay.protocol.situation import Situation

if TYPE_CHECKING:  # a job loads this module, and has no use for the Markdown parser
    from relay.protocol.attempt import Attempt
    from relay.protocol.documents import Card

TERMS_CHANGED, EARLIER_CARD_BROKEN = "terms-changed", "earlier-card-broken"


class Settings(NamedTuple):
    """The table `[proof]`."""

    tests: tuple[str, ...] = ()
    share: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()


class Inquiry(NamedTuple):
    """What the experiments need to know about a work."""

    proof: Proof
    checks: Sequence[Check]
    own: Sequence[Check]
    base: str | None
    """None where this clone lacks it."""
    own_base: str | None
    """With what merges have brought since."""
    head: str | None
    entries: Mapping[str, Sequence[str | None]]
    """Git's entry at `own_base` and in the work, for each path where they differ."""
    visible: Sequence[str]
    """Untracked files that are to be committed."""
    records: Sequence[str]
    """relay's own folders in the checkout."""
    earlier: Mapping[str, str]
    at_base: Mapping[str, str] = {}
    """The work at `own_base`."""
    uncommitted: Sequence[str] = ()
    """Where the work differs from `head`."""


class Examined(NamedTuple):
    doubts: Sequence[Doubt] = ()
    notes: Sequence[str] = ()
    tried: Sequence[str] | None = None
    """The experiments that ran, in words. None where those that were due could not start."""

    @property
    def all_clear(self) -> list[str]:
        """A line only where nothing was found, and nothing was left untold."""
        if self.tried is None or self.doubts or self.notes:
            return []
        return [t("proof.no-doubt", tried="; ".join(self.tried)) if self.tried else t("proof.none-due")]


def settings(config: Config) -> Settings | None:
    if "proof" not in config.tables:
        return None
    given = read_table(config.tables["proof"], Settings(), "proof")
    tests, share = (
        tuple(path.replace("\\", "/").removeprefix("./").rstrip("/") for path in paths) for paths in given[:2]
    )
    for path in (*tests, *share):
        if re.match(r"[/~]|\w:|\.?$|\.git(?:/|$)", path) or ".." in path.split("/"):
            raise Unavailable("proof.bad-path", path=gist(path))
    return Settings(tests, share, given.setup)


def pin(attempt: "Attempt", terms: Terms, baseline: Sequence[Baseline], clock: float) -> Terms:
    """`terms` with what the experiments will go by. What the executor changed is not pinned unless waived."""
    now, card = attempt.now, attempt.move.card
    assert card
    before, given = now.terms.proof, settings(now.config)
    again = before if card.id == now.position.card else None
    disputed = _subjects(attempt, TERMS_CHANGED, waived=False) if again else set()
    if again and SETTINGS in disputed:
        old = now.terms
        given = Settings(*map(tuple, again[:3]))
        checks = [*terms.own_checks, *(Check(command, []) for command in old.project_checks)]
        terms = terms._replace(
            checks=checks,
            project_checks=old.project_checks,
            check_seconds=old.check_seconds,
            self_review=old.self_review,
        )
    if given is None:
        return terms
    files = _hashes(now, without=card.id)
    proof = Proof(*given, card.changes_tests, clock, baseline, files, earlier_checks(attempt))
    if again:
        kept = {path: digest for path, digest in again.files.items() if path in disputed}
        files = {path: digest for path, digest in files.items() if path not in disputed} | kept
        unseen = {check.command for check in terms.checks} - {one.command for one in baseline}
        baseline = [*baseline, *(one for one in again.baseline if one.command in unseen)]
        proof = proof._replace(since=again.since, baseline=baseline, files=files, earlier=again.earlier)
    return terms._replace(proof=proof)


def _subjects(attempt: "Attempt", name: str, *, waived: bool) -> set[str]:
    doubts = (
        doubt
        for doubt in attempt.standing_doubts
        if doubt.name == name and (name in attempt.waivers) == waived
    )
    return {subject for doubt in doubts for subject in doubt.subjects}


def earlier_checks(attempt: "Attempt") -> dict[str, str]:
    """Those of the goal's accepted cards, after this move: the card by the command."""
    now = attempt.now
    if not (now.terms.proof and now.position.card):
        return {command: card for command, card in now.earlier.items() if card in now.state.progress.reworks}
    earlier = dict(now.terms.proof.earlier)
    if attempt.move.action == "accept":
        earlier |= {check.command: now.position.card for check in now.terms.own_checks}
    given_up = _subjects(attempt, EARLIER_CARD_BROKEN, waived=True)
    given_up |= {check.command for check in now.terms.own_checks if check.once}
    return {command: card for command, card in earlier.items() if command not in given_up}


def earlier_checks_due(now: Situation) -> dict[str, str]:
    """With a goal's last card, those of its earlier cards that this one does not run anyway."""
    if not (now.terms.proof and now.terms.proof.earlier) or now.layout.waiting_cards():
        return {}
    pinned = {check.command for check in now.terms.checks}
    return {command: card for command, card in now.terms.proof.earlier.items() if command not in pinned}


def _hashes(now: Situation, without: str | None = None) -> dict[str, str]:
    layout = now.layout
    waiting = [layout.card(card) for card in layout.waiting_cards() if card != without]
    found = {}
    for path in (SETTINGS, *(guide_path(layout.dirs, role) for role in ROLES), *waiting):
        if (content := layout.files.content(path)) is not None:
            essence = _essence(path, content, is_card=path in waiting)
            found[path] = hashlib.sha256(
                json.dumps(essence, sort_keys=True, default=str).encode()
            ).hexdigest()[:16]
    return found


def _essence(path: str, content: bytes, *, is_card: bool) -> object:
    """A formatter's changes don't count. But one line break can switch a check off, so what is read does."""
    if path == SETTINGS:
        with suppress(Unavailable):
            return parse(content)
    bare = re.sub(rb"(?m)\A\xef\xbb\xbf|^[ \t]*[-+*] |\s", b"", content)
    if not is_card:
        return bare
    from relay.protocol.documents import Card

    card = Card(path, content)
    return bare, card.checks, card.criteria, card.scope, card.changes_tests


def already_green(card: "Card", baseline: Sequence[Baseline]) -> bool:
    passed = {one.command for one in baseline if one.outcome == baselines.PASSED}
    return bool(card.checks) and all(check.command in passed for check in card.checks)


def terms_changed(now: Situation) -> Iterator[Doubt]:
    if now.terms.proof:
        pinned, present = now.terms.proof.files, _hashes(now)
        if paths := sorted(path for path in {*pinned, *present} if pinned.get(path) != present.get(path)):
            yield Doubt(TERMS_CHANGED, now.say("proof.terms-changed", paths=listing(paths)), paths)


def unreported_changes(now: Situation) -> Iterator[str]:
    """Terms that changed before a recall or after the report, so that no doubt names them."""
    if now.terms.proof:
        raised = now.report.doubts if now.report else ()
        named = {path for doubt in raised if doubt.name == TERMS_CHANGED for path in doubt.subjects}
        changed = {path for doubt in terms_changed(now) for path in doubt.subjects} - named
        if paths := sorted(changed.intersection(now.terms.proof.files)):
            yield t("proof.terms-unreported", paths=listing(paths))


def notes(terms: Terms, runs: Sequence[Run], inquiry: Inquiry) -> Iterator[str]:
    if inquiry.base and not inquiry.entries:
        yield t("proof.no-change")
    if not terms.checks:
        yield t("proof.no-check")
    for check in terms.checks:
        if shell.hides_failure(check.command):
            yield t("proof.pipe", command=gist(check.command, 100))
    seen = {one.command: one for one in inquiry.proof.baseline}
    for run in runs:
        if run.tolerated and ("stopping after" in run.tail or shell.goes_on_after_tests(run.command)):
            yield t("proof.tolerated-hides", command=gist(run.command, 100))
        base = seen.get(run.command)
        if base and run.results and 0 < run.results.total < base.tests:
            yield t(
                "proof.fewer-tests", command=gist(run.command, 100), now=run.results.total, before=base.tests
            )
    own = [seen.get(check.command) for check in terms.own_checks]
    if own and all(one and one.outcome == baselines.PASSED for one in own):
        yield t("proof.green-already")
