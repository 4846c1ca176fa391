"""Starting a job, and waiting for one."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from relay.base import process, text
from relay.base.errors import Refused, RelayError, StillRunning, Unavailable
from relay.base.root import private_dir
from relay.checks import job as jobs
from relay.checks.job import Job

if TYPE_CHECKING:
    from relay.checks.bench import Task

FIRST_PROGRESS_SECONDS, PROGRESS_SECONDS = 3, 15


class Progress(NamedTuple):
    step: str
    """The check that is running, or the words for another step."""
    seconds: float
    """Since the checks began."""

    @property
    def line(self) -> str:
        return text.t("job.progress", step=self.step, seconds=round(self.seconds))


class Waiter:
    """How one call waits: for how long, whom it tells, and what calls it off."""

    def __init__(
        self,
        seconds: float | None = None,
        progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        self._seconds, self._progress, self._cancel = seconds, progress, cancel or threading.Event()
        self._began = time.monotonic()
        self._next_progress = self._began + FIRST_PROGRESS_SECONDS
        self._still_running = "job.still-running"
        self.remark = ""
        """Follows the step in the next report of progress."""

    def require_wanted(self) -> None:
        if self._cancel.is_set():
            raise Refused("job.cancelled")

    def join(self, root: Path, session: str | None) -> bool:
        """Wait until no job is alive. Returns whether one was."""
        if not jobs.is_alive(root):
            return False
        job = jobs.last(root)
        theirs = bool(job and job.session and session and job.session != session)
        with self._stopping(lambda: None if theirs else jobs.stop(root)):
            self._wait(root, lambda: jobs.is_alive(root))
        return True

    def run(self, root: Path, job: Job, task: "Task") -> Job | None:
        """Start `job` and wait for its end. None if another job began first."""
        self.require_wanted()
        job = self._succeed(root, job)
        child = _start(root, job, task)

        def stop() -> None:
            if (alive := jobs.running(root)) and alive.id == job.id:
                jobs.stop(root)
            process.end_tree(child.pid)

        try:
            with self._stopping(stop):
                self._wait(root, lambda: child.poll() is None)
        finally:
            threading.Thread(target=child.wait, daemon=True).start()  # or a long-lived caller keeps a zombie
        ended = jobs.last(root)
        if ended and ended.id == job.id:
            return ended
        if child.returncode:
            raise _lost(root)
        return None

    def _succeed(self, root: Path, job: Job) -> Job:
        """Clear up after the job before. If its result never came, the caller should know why."""
        earlier = jobs.last(root)
        if not earlier or jobs.is_marked(root, "collected", earlier) or jobs.is_alive(root):
            return job
        if not earlier.ended:
            process.end_marked(jobs.VARIABLE, earlier.id)
        if (earlier.grant, earlier.role) == (job.grant, job.role):
            if not earlier.ended:
                self._still_running = "job.still-running-after-loss"
            elif earlier.result:
                if earlier.restarted and self._seconds is not None:  # or repeating might never end
                    jobs.mark(root, "collected", earlier)
                    raise Refused("job.keeps-changing")
                self._still_running = "job.still-running-after-change"
                return job._replace(restarted=True)
        return job

    @contextmanager
    def _stopping(self, stop: Callable[[], None]) -> Iterator[None]:
        """Whatever ends the wait ends the checks, unless the caller meant to come back for them."""
        try:
            yield
        except BaseException:
            if self._seconds is None or self._cancel.is_set():
                stop()
            raise

    def _wait(self, root: Path, alive: Callable[[], bool]) -> None:
        while alive():
            self.require_wanted()
            now = time.monotonic()
            late = self._seconds is not None and now >= self._began + self._seconds
            job = jobs.running(root) if late or now >= self._next_progress else None
            if job and job.step and late:
                raise self._not_yet(job)
            if job and job.step and self._progress:
                self._next_progress = now + PROGRESS_SECONDS
                self._progress(Progress(job.step + self.remark, job.seconds))
                self.remark = ""
            time.sleep(min(0.1, 0.005 + (now - self._began) / 100))

    def _not_yet(self, job: Job) -> StillRunning:
        error = StillRunning(self._still_running, step=job.step, seconds=round(job.seconds))
        error.details = {"step": job.step, "seconds": round(job.seconds, 1)}
        return error


def collect(root: Path, job: Job) -> Any:
    """What the job's task returned, as JSON values. What it raised is raised here."""
    jobs.mark(root, "collected", job)
    if job.error:
        raise RelayError.restored(*job.error)
    if job.result is not None:
        return job.result
    if jobs.is_marked(root, "stop", job):
        raise Refused("job.stopped")
    process.end_marked(jobs.VARIABLE, job.id)
    raise _lost(root)


def _lost(root: Path) -> Unavailable:
    return Unavailable("job.lost", log=jobs.path(root, "errors.log"))


def _start(root: Path, job: Job, task: "Task") -> subprocess.Popen[bytes]:
    """In a session of its own and with none of the caller's pipes, so that it can outlive the caller."""
    import pickle

    private_dir(root, "job")
    with open(jobs.path(root, "errors.log"), "wb") as errors:
        child = subprocess.Popen(
            [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-m", "relay.checks.bench"],
            env={**os.environ, jobs.VARIABLE: job.id},
            stdin=subprocess.PIPE,
            stdout=errors,
            stderr=errors,
            start_new_session=True,
            creationflags=process.DETACHED,
        )
    assert child.stdin
    with suppress(BrokenPipeError), child.stdin as pipe:
        pickle.dump((root, job, text.language(), task), pipe)
    return child
