"""How every command prints its result or its error, as text or as one JSON document."""

from __future__ import annotations

import errno
import os
import sys

from relay.base import text
from relay.base.errors import RelayError, from_os_error

TYPE_CHECKING = False  # importing typing would double the time of `relay read L1`
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TextIO

    from relay.base.warned import T, Warned
    from relay.project import Workspace

as_json = False


def choose_json() -> None:
    global as_json
    as_json = True
    text.speak("en")


def workspace() -> Workspace:
    """The workspace around the current folder. From here on, messages are in its language."""
    from relay.project import Workspace

    found = Workspace.find()
    text.speak_unless_chosen(found.config.language)
    return found


def say(line: str) -> None:
    _write(sys.stdout, line)


def _write(stream: TextIO, line: str) -> None:
    """A reader that leaves early, as `head` does, changes neither what a command does nor its exit code."""
    try:
        print(line, file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is how Windows says it
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(data: object, plain: str) -> None:
    if as_json:
        from relay.base import lossless_json

        say(lossless_json.dumps(data))
    elif plain:
        say(plain.removesuffix("\n"))


def conclude(data: dict[str, Any], plain: str, refusal: RelayError | None) -> None:
    """Show a result that may be a refusal. In JSON, the error then carries the result."""
    if not (refusal and as_json):
        show(data, plain)
    if refusal:
        refusal.details |= data
        raise refusal


def from_here(path: os.PathLike[str]) -> str:
    """A path that the reader's shell can use as it is."""
    return os.path.relpath(path, os.path.realpath(".")).replace(os.sep, "/")


def note(message: str) -> None:
    """A remark for the reader that is no part of the result."""
    _write(sys.stderr, message)


def warn(problem: RelayError) -> None:
    note(problem.as_warning())


def warn_all(problems: Iterable[RelayError]) -> None:
    for problem in {problem.message: problem for problem in problems}.values():
        warn(problem)


def heed(result: Warned[T]) -> T:
    """Show a result's warnings, and return its value."""
    warn_all(result.warnings)
    return result.value


def guarded(command: Callable[[list[str]], int], args: list[str]) -> int:
    """Run a command and turn each expected failure into its message and exit code."""
    try:
        return command(args)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        return _fail(from_os_error(error))
    except RelayError as error:
        return _fail(error)


def _fail(error: RelayError) -> int:
    if as_json:
        show({"error": error.as_json()}, "")
    else:
        note(error.as_text())
    return error.exit_code
