"""Runs `relay` in a fork of a process that has imported it already. Importing is most of a command's time.

Each call is still `relay.cli:main` in a process of its own, with its own arguments, folder, environment,
pipes and exit code. Where such a call, a shell or git starts relay in turn, it finds `stand_in.py`, which
asks for a fork too. What a test starts with `subprocess` is the installed program, all the way down.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests import stand_in

TEXT = {"encoding": "utf-8", "errors": "replace"}
INSTALLED = os.path.dirname(sys.executable)
PYTHON = sys.executable

stand_ins = True
"""Without them, only the process that a test asks for is a fork."""
_folder = None


def run(argv, cwd, env, stdin, fork=False):
    """As `subprocess.run`. With `fork`, a `python -c` may be one too."""
    if argv[0] in ("relay", "sh", "git") or fork:
        env = with_stand_ins(env)
    if _folder and (fork or (argv[0] == "relay" and _first_relay(env) in (_folder, INSTALLED))):
        program = PYTHON if fork else f"{INSTALLED}/relay"
        leave = {"RELAY_TEST_FORK": "1"} if fork else {}
        if done := _forked([program, *argv[1:]], cwd, env | leave, stdin):
            return subprocess.CompletedProcess(argv, *done)
    return subprocess.run(argv, cwd=cwd, env=env, input=stdin, capture_output=True, **TEXT)


def with_stand_ins(env):
    """The environment with the stand-ins on its PATH, just before the installed programs."""
    if not (_folder and stand_ins and INSTALLED in (folders := env["PATH"].split(os.pathsep))):
        return env
    folders.insert(folders.index(INSTALLED), _folder)
    return {**env, "PATH": os.pathsep.join(folders)}


def python():
    """A Python that runs relay's modules in a fork."""
    return f"{_folder}/{stand_in.PYTHON}" if _folder and stand_ins else PYTHON


def _first_relay(env):
    return os.path.dirname(shutil.which("relay", path=env["PATH"]) or "")


def _forked(argv, cwd, env, stdin):
    (its_in, our_in), (our_out, its_out), (our_err, its_err) = os.pipe(), os.pipe(), os.pipe()
    channel, pid = stand_in.ask(_folder, argv, str(cwd), env, (its_in, its_out, its_err))
    for descriptor in (its_in, its_out, its_err):
        os.close(descriptor)
    threads = ThreadPoolExecutor()
    if stdin:
        threads.submit(_write, our_in, stdin)
    else:
        os.close(our_in)
    errors = threads.submit(_read, our_err)
    threads.shutdown(wait=False)
    try:
        output = _read(our_out)
        return pid and (int(channel.recv(16)), output, errors.result())
    finally:
        channel.close()  # after an interruption, this ends the fork


def _write(descriptor, text):
    with suppress(BrokenPipeError), open(descriptor, "w", **TEXT) as pipe:
        pipe.write(text)


def _read(descriptor):
    with open(descriptor, **TEXT) as pipe:
        return pipe.read()


@contextmanager
def serving():
    global _folder
    if sys.platform != "linux" or os.environ.get("RELAY_TEST_SPAWN") or os.environ["LANG"] != "C.UTF-8":
        yield
        return
    with tempfile.TemporaryDirectory(prefix="forks-") as folder, ExitStack() as servers:
        for name in ("relay", "relay-handoff", stand_in.PYTHON):
            Path(folder, name).write_text(f"#!{PYTHON} -IS\n{Path(stand_in.__file__).read_text()}")
            Path(folder, name).chmod(0o755)
        with suppress(OSError):  # a space in Python's path, or a folder that allows no program or socket
            subprocess.run([f"{folder}/{stand_in.PYTHON}", "-V"], capture_output=True, check=True)
            for name in ("plain", "web", "mcp", "model"):
                servers.enter_context(_start(folder, name))
            _folder = folder
        yield
        _folder = None


def _start(folder, name):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"{folder}/{name}")
        listener.listen()
        command = [PYTHON, "-P", Path(__file__).with_name("forks.py"), folder, name, str(listener.fileno())]
        # Pipes, since each fork keeps the stream objects that Python makes of them.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, pass_fds=[listener.fileno()], **pipes)
