"""One agent process: what it is given, its log, and its end."""

import os
import subprocess
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from relay.base import identity, process
from relay.base.config import EXECUTOR
from relay.base.redact import redact
from relay.base.text import one_line
from relay.checks import job
from relay.clients.adapters import commands
from relay.clients.headless.account import Account
from relay.clients.headless.environment import shell_limits
from relay.clients.headless.failures import NOT_INSTALLED
from relay.clients.headless.launch import CLIENTS, Launch, Needs
from relay.play import agents_md
from relay.play.baton import Baton
from relay.runner import strays
from relay.runner.plan import COMMAND, Plan, Side, plain_command

LOG_BYTES = 20 * 2**20
LINE_BYTES = 4 * 2**20

_RELAY = ("take", "look", "new", "check", "handoff", "read", "get", "log", "commit")
_GIT_READS = ("status", "diff", "log", "show")
_GIT_WRITES = ("add", "commit", "mv", "rm", "restore")


def allowed_commands(baton: Baton, plan: Plan) -> list[str]:
    """The card's checks are among them: `relay check` would run those anyway."""
    git = _GIT_READS + (_GIT_WRITES if baton.position.turn == EXECUTOR else ())
    checks = [check.command for check in baton.now.terms.checks]
    own = [*(f"relay {verb}" for verb in _RELAY), *(f"git {verb}" for verb in git)]
    return list(dict.fromkeys([*own, *filter(plain_command, checks), *plan.allowed]))


def prompt(baton: Baton, client: str) -> str:
    """The fixed phrase, after the fixed opener where the client would not load L0 by itself."""
    phrase = baton.now.say("run.go-execute" if baton.position.turn == EXECUTOR else "run.go-review")
    known = CLIENTS.get(client)
    if known and baton.workspace.aside:
        return baton.now.say("aside.opener", phrase=phrase)
    own_file = known and known.own_file
    if not (known and own_file) or (known.loads_agents_md and not baton.workspace.code.exists(own_file)):
        return phrase
    unloaded = agents_md.lacks_import(baton.workspace, own_file)
    return baton.now.say("run.opener", phrase=phrase) if unloaded else phrase


class Agent:
    def __init__(
        self, baton: Baton, plan: Plan, side: Side, session: str, log: Path, dollars: float | None
    ) -> None:
        role, repo = baton.position.turn, baton.workspace.code.repo
        self.side = side
        client = side.client or COMMAND
        self.account, self.ended = Account(client), threading.Event()
        self._root, self._session, self._log = baton.workspace.code.root, session, log
        self._records = baton.records.root
        self._usage_file = log.with_suffix(".usage.json")
        self.exit_code: int | None = None
        phrase = prompt(baton, client)
        if side.command:
            launch = Launch(process.shell(side.command))
        else:
            git_dirs = sorted({repo.git_dir.resolve(), repo.common_dir.resolve()})
            allowed = allowed_commands(baton, plan)
            needs = Needs(phrase, allowed, git_dirs, side.full_access, dollars, self._usage_file)
            launch = CLIENTS[client].launch(needs)
            model = [f"--model={side.model}"] if side.model else []
            program = process.find(client) or client  # Windows would not find a .cmd launcher
            launch = launch._replace(arguments=[program, *launch.arguments, *model, *side.arguments])
        self._argv = launch.arguments
        self._environment = {
            **_inherited(log.parent / "bin"),
            **shell_limits(client, _checks_seconds(baton), os.environ),
            **launch.environment,
            "PWD": str(self._root),
            "RELAY_ROLE": role,
            "RELAY_SESSION": session,
            "RELAY_PROMPT": phrase,
        }

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Nothing that the agent starts outlives the block. `ended` is set if it ends by itself."""
        older, environment = set(psutil.pids()), identity.with_copies(self._environment)
        with ExitStack() as stack:
            try:
                child = stack.enter_context(process.started(self._argv, self._root, environment))
            except OSError as error:
                self.account.feed(one_line(str(error)))
                self.ended.set()
                yield
                return
            reader = threading.Thread(target=self._copy_output, args=(child,), daemon=True)
            reader.start()
            threading.Thread(target=self._await_exit, args=(child,), daemon=True).start()
            try:
                yield
            finally:
                strays.end(self._session, older)
                stack.close()
                job.stop(self._records)  # a client may have kept the session from its shell
                reader.join(2)  # something that hid from all that may hold the pipe for ever
                with suppress(OSError):
                    self.account.feed(one_line(self._usage_file.read_text("utf-8", "replace")))

    def failure(self) -> str | None:
        """For an agent that ended by itself."""
        return NOT_INSTALLED if self.exit_code is None else self.account.failure(self.exit_code)

    def _await_exit(self, child: subprocess.Popen[bytes]) -> None:
        self.exit_code = child.wait()
        self.ended.set()

    def _copy_output(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdout
        room, torn = LOG_BYTES, False
        with child.stdout as pipe:
            while data := pipe.readline(LINE_BYTES):
                line = data.decode("utf-8", "replace")
                if not torn:  # the rest of an overlong record would pass for the client's own words
                    self.account.feed(line)
                torn = not data.endswith(b"\n")
                if room > 0:
                    room -= len(data)
                    # On a full disk the pipe must still be read, or the agent would block.
                    with suppress(OSError), self._log.open("ab") as log:
                        log.write(redact(line).encode())


def _checks_seconds(baton: Baton) -> float:
    """How long a handoff may take: each check to its limit, and a minute for the rest."""
    terms = baton.now.terms
    return max(terms.check_seconds, baton.config.limits.check_seconds) * max(1, len(terms.checks)) + 60


def _inherited(launchers: Path) -> dict[str, str]:
    """The environment of this process, in which `relay` is this relay."""
    environment = identity.without_identity(os.environ)
    environment.pop("CLAUDECODE", None)  # with it, Claude Code takes itself to be nested
    if not process.find("relay"):  # started by its full path. Last, so that it hides none of the user's tools
        environment["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    elif commands.namesake():
        commands.write_launchers(launchers)
        environment["PATH"] = os.pathsep.join([str(launchers), *os.get_exec_path()])
    return environment
