"""A forked relay behaves as the installed program does."""

import subprocess

import pytest

from tests import fork_server


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        (["read", "L2", "card"], ""),
        (["take", "reviewer"], ""),
        (["没有"], ""),
        (["marker", "parse", "--json"], "很长的一行\n" * 10_000 + "[fact] with no payload\n"),
    ],
    ids=["output", "refusal", "usage", "input"],
)
def test_the_same_streams_and_exit_code(issued, args, stdin):
    forked = issued.relay(*args, stdin=stdin, cwd="instructions", code=None)
    plain = subprocess.run(
        ["relay", *args],
        cwd=issued.root / "instructions",
        input=stdin,
        capture_output=True,
        **fork_server.TEXT,
    )
    assert (forked.returncode, forked.stdout, forked.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    assert forked.stdout or forked.stderr
    in_shell = issued.run("sh", "-c", 'relay "$@"', "sh", *args, stdin=stdin, cwd="instructions", code=None)
    assert (in_shell.returncode, in_shell.stdout, in_shell.stderr) == (
        plain.returncode,
        plain.stdout,
        plain.stderr,
    )
