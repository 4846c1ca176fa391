"""Running git in one folder."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from relay.base import process
from relay.base.errors import Unavailable
from relay.git.gitpython import Git

_SETTINGS = {
    "core.quotePath": "false",
    "diff.relative": "false",
    "diff.suppressBlankEmpty": "false",
    "i18n.logOutputEncoding": "UTF-8",
    "log.diffMerges": "separate",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
}
"""A user's own values for these would change git's answers."""
_OPTIONS = [word for key, value in _SETTINGS.items() for word in ("-c", f"{key}={value}")]
_PLAIN_PATHSPECS = {f"GIT_{mode}_PATHSPECS": "0" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
UNKNOWN_OPTION = 129
"""Git's exit code for one."""


class Result(NamedTuple):
    code: int
    out: bytes
    err: str


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def fields_of(data: bytes) -> list[str]:
    return decode(data).split("\0")[:-1]


def by_path(data: bytes) -> dict[str, str]:
    """What a listing of a tree or of the index says before each path."""
    return {path: entry for entry, _, path in (row.partition("\t") for row in fields_of(data))}


def joined(items: Iterable[str], end: str = "\0") -> bytes:
    return "".join(item + end for item in items).encode("utf-8", "surrogateescape")


def _without_redirection() -> list[str]:
    """GitPython can add variables but not remove any, so a shell does that where it is needed."""
    inherited = [name for name in process.GIT_REDIRECTION if name in os.environ]
    return [*process.shell(f'unset {" ".join(inherited)}; exec "$@"'), "sh"] if inherited else []


class Command:
    """Only GitPython's command wrapper is used: its object API fails on newer repository formats."""

    def __init__(self, folder: Path, seconds: float) -> None:
        if not (program := process.find("git")):
            raise Unavailable("git.not-installed")
        self.folder, self.seconds, self._program = folder, seconds, program
        self._git: Any = Git(folder)

    def add_variables(self, **variables: str) -> None:
        """For every later command."""
        self._git.update_environment(**variables)

    def attempt(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> Result:
        running = self._git.execute(
            [*_without_redirection(), "git", *_OPTIONS, *args],
            istream=subprocess.PIPE,
            as_process=True,
            env={"GIT_OPTIONAL_LOCKS": "0", **_PLAIN_PATHSPECS, **(env or {})},
        )
        out, err = self._finish(running.proc, args[0], stdin)
        return Result(running.proc.returncode, out, err.decode("utf-8", "replace").strip())

    def with_hooks(self, *args: str, stdin: bytes = b"") -> Result:
        """For a command that runs the user's hooks. All that it prints is in `err`.

        Hooks get the user's own locale and settings. They print to a file: a background job that one
        leaves behind would hold a pipe open, and would die at its next write once that was closed.
        """
        import tempfile

        dropped = (*process.GIT_REDIRECTION, *_PLAIN_PATHSPECS)
        with tempfile.TemporaryFile() as output:
            running = subprocess.Popen(
                [self._program, *args],
                cwd=self.folder,
                env={name: value for name, value in os.environ.items() if name not in dropped},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
            )
            self._finish(running, args[0], stdin)
            output.seek(0)
            return Result(running.returncode, b"", output.read().decode("utf-8", "replace").strip())

    def _finish(self, running: "subprocess.Popen[bytes]", command: str, stdin: bytes) -> tuple[bytes, bytes]:
        try:
            return running.communicate(stdin, timeout=self.seconds)
        except subprocess.TimeoutExpired:
            process.end_tree(running.pid)
            raise Unavailable("git.timeout", command=command, seconds=f"{self.seconds:g}") from None

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        result = self.attempt(*args, stdin=stdin)
        if result.code:
            raise Unavailable("git.failed", command=args[0], output=result.err)
        return result.out
