"""What a check did on a card's base, and what follows from it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relay.base.text import gist, listing, t
from relay.protocol import codec
from relay.protocol.events import Baseline, Doubt, Results, Run, Terms

PASSED, FAILED, TIMEOUT, UNRUNNABLE = "passed", "failed", "timeout", "unrunnable"
NO_PROGRAM = (126, 127)
"""The shell's exit codes for a program that it can't find or start."""
KEPT_FAILURES = 1000


class Proved(NamedTuple):
    """What `[proof]` added to a check or a handoff."""

    doubts: Sequence[Doubt] = ()
    notes: Sequence[str] = ()
    baseline: Sequence[Baseline] = ()
    """Of the card that goes out, or of the draft."""

    @property
    def lines(self) -> list[str]:
        """The doubts are not among them: they are warnings."""
        return [*(line for one in self.baseline for line in describe(one)), *self.notes]

    def as_json(self) -> dict[str, object]:
        doubts, baseline = ([codec.dump(one) for one in part] for part in (self.doubts, self.baseline))
        return {"doubts": doubts, "notes": list(self.notes), "baseline": baseline}


class Checked(list[Run]):
    """What `check` returns: the runs, and what `[proof]` added."""

    def __init__(self, runs: Sequence[Run], proof: Proved) -> None:
        super().__init__(runs)
        self.proof = proof


def of_run(run: Run) -> Baseline:
    results = run.results or Results()
    outcome = PASSED if run.passed else TIMEOUT if run.exit is None else FAILED
    outcome = UNRUNNABLE if run.exit in NO_PROGRAM else outcome
    symptom = "" if run.passed or results.failed else results.symptom
    failing = results.failed[:KEPT_FAILURES]
    said = _why(run) if outcome in (FAILED, UNRUNNABLE) and not failing else ""
    return Baseline(run.command, outcome, run.exit, results.total, failing, results.exact, symptom, said)


def _why(run: Run) -> str:
    """It tells a check that waits for the work from one with a typing error."""
    if not run.exit:
        return t("proof.baseline-missing", missing=gist(listing(run.missing), 160))
    rows = run.tail.splitlines() or [""]
    return gist(next((row for row in reversed(rows) if re.search("(?i)error", row)), rows[-1]), 160)


def agrees(base: Baseline, run: Run) -> bool:
    """Whether a copy of the base showed what the checkout had."""
    seen = of_run(run)
    essence = [(one.outcome, one.exit, list(one.failing), one.symptom) for one in (base, seen)]
    return essence[0] == essence[1] and seen.tests >= base.tests


def tolerable(terms: Terms) -> dict[str, Baseline]:
    """By command: the checks of relay.toml, and not of the card too, whose old failures don't block."""
    own = {check.command for check in terms.own_checks}
    return {
        one.command: one
        for one in (terms.proof.baseline if terms.proof else ())
        if one.outcome == FAILED and one.exact and one.tests > len(one.failing) > 0 and one.command not in own
    }


def tolerate(run: Run, base: Baseline | None) -> Run:
    """`run`, with its failures marked as tolerated if it has no others than `base` had."""
    results = run.results
    if base and results and results.exact and results.passed and run.exit == base.exit and not run.missing:
        new = Counter(results.failed) - Counter(base.failing)  # two tests may have one name
        return run if new else run._replace(tolerated=results.failed)
    return run


def describe(one: Baseline) -> Iterator[str]:
    tests = f" ({_some(one.failing, 3)})" if one.failing else ""
    yield t(f"proof.baseline-{one.outcome}", command=gist(one.command, 120)) + tests
    if one.said:
        yield f"  | {one.said}"
    if one.rewrote:
        yield t("proof.baseline-rewrote", paths=listing(one.rewrote))


def describe_tolerated(run: Run) -> str:
    return t("proof.tolerated", command=gist(run.command, 120), tests=_some(run.tolerated, 3))


def tolerated_failures(terms: Terms) -> Iterator[str]:
    for one in tolerable(terms).values():
        yield t("proof.tolerable", command=gist(one.command, 120), tests=_some(one.failing, 8))


def _some(tests: Sequence[str], most: int) -> str:
    return listing([gist(test, 80) for test in tests], most)
