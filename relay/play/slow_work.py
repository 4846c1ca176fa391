"""All of a turn's slow work. It runs in a job: a process of its own, which can be joined and stopped.

To add a step:

1. Put what it needs in `Order`, as values that can be pickled, and fill them in in `Trial._order`. Keep
   them the same while the work is the same: a result is handed to a later call whose order is equal.
2. Call it in `perform`, after `bench.step(words)`, and have `Order.is_slow` say when it is due. Import what
   only it needs there. It may open the workspace at `bench.root`, and raise a `RelayError`. A stop arrives as
   `KeyboardInterrupt`, so `with` and `finally` clear up. Only one job is alive in a workspace, so what an
   earlier one left behind after a kill can be removed.
3. Put what it found in `Findings`, as values that `codec.load` reads. They come back as `Trial.findings`.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from relay.base.config import REVIEWER
from relay.checks.log import Log
from relay.protocol import baselines
from relay.protocol.doubts import Examined, Inquiry
from relay.protocol.events import Baseline, Check, Run

if TYPE_CHECKING:
    from relay.checks.bench import Bench


class Proving(NamedTuple):
    """The part of a job's order that is due only with `[proof]`."""

    folder: Path
    tolerable: Mapping[str, Baseline]
    inquiry: Inquiry | None
    baseline: Sequence[Check]
    handing_off: bool
    may_run: bool
    reissued: Inquiry | None = None
    """Where the baseline is that of the open card, which goes out again."""

    @property
    def is_slow(self) -> bool:
        tries = self.inquiry and (self.inquiry.checks or self.inquiry.earlier)
        return self.may_run and bool(self.baseline or tries)


class Order(NamedTuple):
    site: Path
    work: str
    checks: Sequence[Check]
    seconds: float
    """The limit of each check."""
    log: Log
    passes: Sequence[Run | None] = ()
    """For each check, the earlier pass that stands for it. No part of what makes two orders equal."""
    proving: Proving | None = None

    @property
    def is_slow(self) -> bool:
        """Whether anything is left to run. If not, no job starts."""
        return not all(self.passes) or bool(self.proving and self.proving.is_slow)


class Findings(NamedTuple):
    runs: Sequence[Run] = ()
    examined: Examined = Examined()
    baseline: Sequence[Baseline] = ()


def perform(order: Order, bench: "Bench | None") -> Findings:
    """With no `bench` it is called outside a job, for an order that is not slow."""
    step = bench.step if bench else lambda _: None
    if order.proving:
        return _with_proof(order, order.proving, step)

    def run_one(check: Check) -> Run:
        from relay.checks import running

        return running.run(order.site, check, order.seconds, order.work)

    return Findings(_runs(order, step, run_one))


def _runs(order: Order, step: Callable[[str], None], run_one: Callable[[Check], Run]) -> list[Run]:
    runs = []
    for check, run in zip(order.checks, order.passes, strict=True):
        if not run:
            step(check.command)
            order.log.add(run := run_one(check))
        runs.append(run)
    return runs


def _with_proof(order: Order, proving: Proving, step: Callable[[str], None]) -> Findings:
    from relay.checks.proof.inquiry import Examiner

    examiner = Examiner(order.site, proving.folder, order.work, order.log.content, order.seconds, step)
    if order.is_slow:
        examiner.sweep()

    def run_one(check: Check) -> Run:
        pinned = order.log.role == REVIEWER or bool(proving.inquiry and check in proving.inquiry.checks)
        return baselines.tolerate(examiner.run(check, pinned=pinned), proving.tolerable.get(check.command))

    findings = Findings(runs := _runs(order, step, run_one))
    if proving.inquiry:
        findings = findings._replace(
            examined=examiner.examine(proving.inquiry, runs, may_run=proving.may_run)
        )
    if order.log.role == REVIEWER:
        examiner.keep_baselines(order.checks, [baselines.of_run(run) for run in runs])
    if proving.handing_off and any(run.blocks for run in runs):
        return findings
    if proving.reissued and examiner.survey(proving.reissued).new:  # the checkout is no longer the base
        return findings
    baseline = examiner.baseline(proving.baseline, runs, reuse=proving.handing_off, may_run=proving.may_run)
    return findings._replace(baseline=baseline)
