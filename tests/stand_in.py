"""Starts as `relay` or as Python, and has a fork server do the work. What none takes, it runs itself.

It imports only what is built into Python, since its own start is all that it costs.
"""

import _signal
import _socket
import marshal
import sys

PYTHON = "python-or-fork"


def ask(folder, argv, cwd, env, streams):
    """The connection that will bring the exit code, and the fork's id. That is 0 if there is no fork."""
    if "serve" in argv or "--serve" in argv:
        server = "web"
    else:
        server = "mcp" if "mcp" in argv else "model" if env.get("RELAY_MODEL_URL") else "plain"
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    descriptors = b"".join(stream.to_bytes(4, sys.byteorder) for stream in streams)
    try:
        channel.connect(f"{folder}/{server}")
        request = marshal.dumps((argv, cwd, env))
        channel.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
        return channel, int(channel.recv(16) or 0)
    except OSError:
        return channel, 0


def _main():
    folder, _, name = sys.argv[0].rpartition("/")
    program = sys.executable if name == PYTHON else f"{sys.executable.rpartition('/')[0]}/{name}"
    argv = [program, *sys.argv[1:]]
    with open("/proc/self/environ", "rb") as file:  # as it was before Python added to it
        variables = file.read().decode("utf-8", "surrogateescape").split("\0")[:-1]
    env = dict(variable.split("=", 1) for variable in variables)
    if all(stream and not stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        channel, pid = ask(folder, argv, f"/proc/{posix.getpid()}/cwd", env, (0, 1, 2))
        if pid:
            _end_as(channel, pid)
    posix.execve(program, argv, env)


def _end_as(channel, pid):
    def forward(number, _):
        try:  # noqa: SIM105
            posix.kill(pid, number)
        except ProcessLookupError:
            pass

    forwarded = (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM)
    for number in forwarded:
        _signal.signal(number, forward)
    code = int(channel.recv(16) or 1)
    if code < 0:
        for number in forwarded:
            _signal.signal(number, _signal.SIG_DFL)
        posix.kill(posix.getpid(), -code)
    posix._exit(code)


if __name__ == "__main__":
    import posix  # only here, since Windows imports this file too

    _main()
