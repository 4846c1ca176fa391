"""Starting commands, and ending them with everything that they started."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from relay.errors import Unavailable


def shell(command: str) -> list[str]:
    """The argument list that runs `command` in `sh`. On Windows that is Git's."""
    git = shutil.which("git")
    beside_git = str(Path(git).parent.parent / "bin") if git else None
    if sh := shutil.which("sh") or shutil.which("sh", path=beside_git) or shutil.which("/bin/sh"):
        return [sh, "-c", command]
    raise Unavailable("base.no-shell")


@contextmanager
def started(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """A process with no input and both streams on one pipe. Nothing that it starts outlives the block."""
    process = subprocess.Popen(
        argv,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            end_tree(process.pid)
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # background children that lost their parent
        process.wait()


def end_tree(pid: int, grace: float = 1.0) -> None:
    """Ask a process and its descendants to end, which lets git remove its locks, then make them."""
    import psutil

    try:
        parent = psutil.Process(pid)
        tree = [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return
    for process in tree:
        with suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(tree, timeout=grace)[1]:
        with suppress(psutil.Error):
            process.kill()
