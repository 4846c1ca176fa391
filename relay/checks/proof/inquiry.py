"""The way in: checks in the checkout with per-test results, baselines, and the experiments on a work.

Each step imports what only it needs: a handoff after `relay check` takes none of them.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relay.base.text import gist, t
from relay.checks.proof import untracked
from relay.checks.proof.memory import Memory, Store
from relay.checks.proof.subject import Finding, Subject, doubt, last_words
from relay.git.copies import Original
from relay.protocol import baselines, codec, globs
from relay.protocol.doubts import Examined, Inquiry
from relay.protocol.events import Baseline, Check, Doubt, Run

if TYPE_CHECKING:
    from relay.checks.proof.change import Change

KEPT_SPANS = 500
_CLOCK_TICK = 0.01
"""By how much a file's time may lag behind the clock."""


class Examiner:
    def __init__(
        self, site: Path, folder: Path, work: str, content: str, seconds: float, step: Callable[[str], None]
    ) -> None:
        """`site` is the checkout, which holds the work with the hash `work`. `content` also covers the rest
        of the repository. `folder` is the memory's.
        """
        self._content = content
        self._site, self._work, self._seconds, self._step = site, work, seconds, step
        self._store, self._repo = Store(folder), Original(site, max(seconds, 60))

    def sweep(self) -> None:
        from relay.checks.proof import scratch

        scratch.sweep(self._site)

    def run(self, check: Check, *, pinned: bool = True) -> Run:
        """In the checkout. What a `pinned` check writes is its product, and not hidden work."""
        from relay.checks.proof import results

        began = time.time() - _CLOCK_TICK
        try:
            return results.observe(
                self._site, check, self._seconds, self._store.folder / "junit.xml", self._work
            )
        finally:
            if pinned:
                self._store.put(
                    "spans", [*(self._store.get("spans") or ())[-KEPT_SPANS:], [began, time.time()]]
                )

    def baseline(
        self, checks: Sequence[Check], runs: Sequence[Run], *, reuse: bool, may_run: bool
    ) -> list[Baseline]:
        """`runs` are those of the accept that goes with it. `reuse` takes what a reviewer saw before."""
        found = []
        for check in checks:
            run = next((run for run in runs if run.is_of(check)), None)
            kept: Any = self._store.get(self._baseline_key(check)) if reuse and not run else None
            if run or kept:
                found.append(baselines.of_run(run) if run else codec.load(Baseline, kept))
            elif may_run:
                found.append(self._try(check))
            else:
                continue
            self.keep_baselines([check], found[-1:])
        return found

    def _try(self, check: Check) -> Baseline:
        self._step(t("proof.step-baseline", command=check.command))
        before, run = self._repo.status().changed, self.run(check)
        return baselines.of_run(run)._replace(rewrote=sorted({*self._repo.status().changed} - {*before}))

    def keep_baselines(self, checks: Sequence[Check], seen: Sequence[Baseline]) -> None:
        """Only where tests ran or it passed: other failures may come from the environment, and be mended."""
        for check, one in zip(checks, seen, strict=True):
            if one.outcome == baselines.PASSED or one.tests > len(one.failing):
                self._store.put(self._baseline_key(check), codec.dump(one))

    def _baseline_key(self, check: Check) -> object:
        return "baseline", self._content, check.command, sorted(check.expected)

    def survey(self, inquiry: Inquiry) -> untracked.Untracked:
        visible = {*inquiry.visible, *inquiry.records}
        return untracked.survey(self._repo, inquiry.proof, visible, self._store.get("spans") or ())

    def examine(self, inquiry: Inquiry, runs: Sequence[Run], *, may_run: bool) -> Examined:
        """With the passes of `relay check`, a handoff takes over what its experiments found."""
        found = self.survey(inquiry)
        essence = inquiry._replace(head="", visible=(), at_base={}, uncommitted=())
        key = ("examined", self._content, essence, found.new, found.shared)
        if all(run.reused for run in runs) and (kept := self._store.get(key)) and runs:
            return codec.load(Examined, kept)
        may_run = may_run and not any(run.blocks for run in runs)
        tried: list[str] = []
        findings = [*self._findings(inquiry, runs, found, tried, may_run=may_run)]
        examined = Examined(
            [one for one in findings if isinstance(one, Doubt)],
            list(dict.fromkeys(one for one in findings if isinstance(one, str))),
            tried if may_run and runs else None,
        )
        if may_run:
            self._store.put(key, codec.dump(examined))
        return examined

    def _findings(
        self,
        inquiry: Inquiry,
        runs: Sequence[Run],
        found: untracked.Untracked,
        tried: list[str],
        *,
        may_run: bool,
    ) -> Iterator[Finding]:
        """`tried` gets the name of each experiment that ran."""
        from relay.checks.proof import special_case
        from relay.checks.proof.change import Change

        proof, base, head = inquiry.proof, inquiry.base, inquiry.head
        if not (base and head and inquiry.own_base):
            yield t("proof.no-base")
            return
        seen = {one.command: one for one in proof.baseline}
        own = {check.command for check in inquiry.own}
        subjects = [
            Subject(check, check.command in own, run, seen.get(check.command))
            for check in inquiry.checks
            for run in [run for run in runs if run.is_of(check)][:1]
        ]
        change = Change(self._repo, head, inquiry)
        for glob in (glob for glob in proof.tests if not glob.startswith("!")):
            if not any(map(globs.matcher([glob]), (*inquiry.entries, *change.at_base))):
                yield t("proof.no-such-tests", glob=gist(glob))
        yield from special_case.doubts(change, subjects)
        if not may_run:
            if (subjects or inquiry.earlier) and not any(run.blocks for run in runs):
                yield t("proof.not-run")
            return
        subjects = [one for one in subjects if not one.check.once]
        if subjects or found.new:
            yield from self._experiments(change, subjects, found, proof.setup, base, tried)
        yield from self._earlier_cards(inquiry.earlier)
        if inquiry.earlier:
            tried.append(t("proof.step-earlier"))

    def _experiments(
        self,
        change: "Change",
        subjects: Sequence[Subject],
        found: untracked.Untracked,
        setup: Sequence[str],
        base: str,
        tried: list[str],
    ) -> Iterator[Finding]:
        from relay.checks.proof.change import Mixture
        from relay.checks.proof.experiments import Experiments
        from relay.checks.proof.scratch import Copies, Scratch

        mixtures = {
            "base": lambda: Mixture(base, {}),
            "hidden-base": lambda: Mixture(base, {}, with_hidden=True),
            "committed": change.committed,
            "hidden": lambda: change.committed()._replace(with_hidden=True),
            "old-tests": change.old_tests,
            "old-source": change.old_source,
        }
        scratch = Scratch(self._repo, found, setup, self._seconds)
        copies = Copies(scratch, [one.check for one in subjects], mixtures, self._step)
        memory = Memory(self._store, (found.shared, list(setup)), base)
        yield from Experiments(change, subjects, found, copies, memory).findings()
        tried += [t(f"proof.step-{name}") for name in copies.done]

    def _earlier_cards(self, earlier: Mapping[str, str]) -> Iterator[Doubt]:
        """Only the exit code counts: a later card may well change what is printed."""
        broken = {}
        for command, card in earlier.items():
            self._step(t("proof.step-earlier-card", card=card, command=command))
            if (run := self.run(Check(command, []))).exit != 0:
                said = gist(last_words(run), 120)
                broken[command] = t(
                    "proof.earlier-card-broken", card=card, command=gist(command, 100), said=said
                )
        if broken:
            yield doubt("earlier-card-broken", "\n  ".join([*broken.values()][:5]), list(broken))
