"""What a brief says of checks that have run, or are running."""

from collections.abc import Iterator

from relay.base.root import PRIVATE
from relay.base.text import gist, t
from relay.checks import job, log
from relay.play.baton import Baton
from relay.protocol.events import Run

SLOW_SECONDS = 60
WAIT_SECONDS = 100
"""Within the two minutes that clients give a command."""


def outcome(run: Run, most_bytes: int) -> str:
    key = "brief.check-passed" if run.passed else "brief.check-failed"
    return t(key, command=gist(run.command, most_bytes), exit=run.exit, missing=len(run.missing))


def pace(baton: Baton) -> Iterator[str]:
    root, report = baton.records.root, baton.now.report
    if running := job.running(root):
        yield t("job.brief-running", step=running.step, seconds=round(running.seconds))
    folder = root / PRIVATE / "checks"
    runs = report.checks if report else log.latest(folder, baton.position.card) or log.newest(folder)
    # Only the job's time has the baseline and the experiments in it, and only the report reaches a clone.
    last = job.last(root)
    if (seconds := max(sum(run.seconds for run in runs), last.took if last else 0)) >= SLOW_SECONDS:
        yield t("job.brief-slow", seconds=round(seconds), wait=WAIT_SECONDS)
