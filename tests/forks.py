"""A fork server's own process: it gets ready once, and forks for each request. See `fork_server.py`."""

import atexit
import gc
import importlib
import importlib.util
import marshal
import os
import pkgutil
import re
import select
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

# Python and relay's imports read these only once, so a call that changes one needs a real start.
READ_AT_START = ("PYTHON", "LANG", "LC_", "GIT_PYTHON")
# The optional libraries would make every fork slower, so each has a server of its own.
OPTIONAL = {"web": "relay.web.", "mcp": "relay.mcp."}
# What is otherwise imported on first use. One that is missing only costs time.
LIBRARIES = {
    "plain": "ruamel.yaml",
    "web": "uvicorn.loops.auto uvicorn.protocols.http.auto uvicorn.lifespan.off anyio._backends._asyncio",
    "mcp": "anyio._backends._asyncio rich.logging",
    "model": "anyio._backends._asyncio openai httpcore2 truststore",
}


def _preload(name):
    import relay
    from relay.base import text

    unwanted = ("relay.__main__", *(prefix for server, prefix in OPTIONAL.items() if server != name))
    own = [module.name for module in pkgutil.walk_packages(relay.__path__, "relay.")]
    for module in [*own, *LIBRARIES[name].split(), "encodings.ascii", "encodings.utf_8_sig", "wcmatch.glob"]:
        if not module.startswith(unwanted):
            with suppress(Exception):  # the command that needs the module fails on it again
                importlib.import_module(module)
    for file in Path(text.templates_dir()).glob("*/messages/*.toml"):
        with suppress(Exception):  # no entry has this name, but the file is read
            text.entry(file.stem, file.parent.parent.name)
    with suppress(Exception):
        pages = sys.modules["relay.web.render"]._environment()
        for page in pages.list_templates():
            pages.get_template(page)


def _at_start(env):
    return {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


def _code(argv, env):
    """What the command runs, and its `sys.argv`. None if it needs a real start."""
    if _at_start(env) != _at_start(os.environ):
        return None
    if argv[0] != sys.executable:
        return "from relay.cli import main; main()", argv
    if env.pop("RELAY_TEST_FORK", None):
        return argv[2], ["-c", *argv[3:]]
    match argv[1:]:
        case ["-P", "-m", module, *args] | ["-P", "-X", "utf8=0" | "utf8=1", "-m", module, *args]:
            if module.partition(".")[0] == "relay":
                spec = importlib.util.find_spec("relay.__main__" if module == "relay" else module)
                return spec, [spec.origin, *args]
    return None


class Server:
    def __init__(self, folder, listener):
        self.folder, self.listener, self.forks = folder, listener, {}
        self.lessons, self.teacher = socket.socketpair(type=socket.SOCK_DGRAM)
        self.ended, self.alarm = socket.socketpair()
        self.alarm.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self.alarm.fileno())

    def serve(self):
        """Returns only in a fork, with what it is to run."""
        while True:
            callers = [channel for channel in self.forks.values() if channel]
            ready = select.select([0, self.ended, self.listener, self.lessons, *callers], [], [])[0]
            for pid, channel in self.forks.items():
                if 0 in ready or channel in ready:
                    self._abandon(pid)
            if 0 in ready:
                os._exit(0)
            if self.ended in ready:
                self._report_ends()
            if self.listener in ready and (job := self._accept()):
                return job
            if self.lessons in ready:
                re.compile(*marshal.loads(self.lessons.recv(1 << 18)))

    def _abandon(self, pid):
        """Its caller was killed, so it is too."""
        for target in (pid, -pid):
            with suppress(ProcessLookupError):
                os.kill(target, signal.SIGKILL)
        if channel := self.forks[pid]:
            channel.close()
        self.forks[pid] = None

    def _report_ends(self):
        self.ended.recv(4096)
        while self.forks and (end := os.waitpid(-1, os.WNOHANG))[0]:
            if channel := self.forks.pop(end[0], None):
                with channel, suppress(OSError):
                    channel.send(b"%d" % os.waitstatus_to_exitcode(end[1]))

    def _accept(self):
        channel = self.listener.accept()[0]
        request, streams, _, _ = socket.recv_fds(channel, 1 << 18, 3)
        argv, cwd, env = marshal.loads(request) if request else ([], "", {})
        if argv and os.path.isdir(cwd) and (job := _code(argv, env)):
            gc.freeze()
            pid = os.fork()
            self.forks[pid] = channel
            if not pid:
                self._become(argv, cwd, env, streams)
                return job
            with suppress(OSError):
                channel.send(b"%d" % pid)
        else:
            channel.close()
        for descriptor in streams:
            os.close(descriptor)
        return None

    def _become(self, argv, cwd, env, streams):
        os.setsid()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for channel in filter(
            None, (self.listener, self.lessons, self.ended, self.alarm, *self.forks.values())
        ):
            channel.close()
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
            os.close(descriptor)
        os.chdir(cwd)
        for name in os.environ.keys() - env.keys():
            del os.environ[name]
        os.environ.update(env)
        time.tzset()
        sys.orig_argv = argv if argv[0] == sys.executable else [sys.executable, *argv]
        if self.folder in os.get_exec_path():
            sys.executable = f"{self.folder}/python-or-fork"

    def teach(self, known):
        """Compiling patterns is half of a handoff, so the server compiles each new one for later forks."""
        with suppress(OSError, ValueError):
            for _, pattern, flags in list(re._cache)[known:]:
                self.teacher.send(marshal.dumps((pattern, int(flags))), socket.MSG_DONTWAIT)


def _run(server, code, argv):
    """Ends as Python does, but without taking every module apart, which would double the time."""
    sys.argv, status, known = argv, 0, len(re._cache)
    try:
        exec(code if isinstance(code, str) else code.loader.get_code(code.name), {"__name__": "__main__"})
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        status = end.code
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    server.teach(known)
    os._exit(status)


def _main(folder, name, descriptor):
    listener = socket.socket(fileno=int(descriptor))
    if listener in select.select([0, listener], [], [])[0]:  # a server that nobody asks costs nothing
        re._MAXCACHE = 1 << 16
        gc.disable()
        _preload(name)
        gc.enable()
        server = Server(folder, listener)
        _run(server, *server.serve())


if __name__ == "__main__":
    _main(*sys.argv[1:])
