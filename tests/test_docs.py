"""Agents act on the docs literally, so the docs are run."""

import re

import pytest

from tests import generated
from tests.project import SOURCE

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])
STALE = "run `python -m tests.generated`"


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def sessions(text):
    """(command, expected lines) for each `$ ` line of the console blocks, with its here-document."""
    for block in re.finditer(r"^(`{3,})console\n(.*?)^\1$", text, re.MULTILINE | re.DOTALL):
        step = r"^\$ (.*<<'EOF'\n(?s:.*?)^EOF|(?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)"
        for command, expected in re.findall(step, block[2], re.MULTILINE):
            yield command, [line.strip() for line in expected.splitlines() if line.strip()]


@each([page for page in PAGES if "```console" in page.read_text("utf-8")])
def test_the_examples_do_what_they_show(request, page):
    project = request.getfixturevalue("empty" if page.name.endswith(".zh.md") else "project")
    for command, expected in sessions(page.read_text("utf-8")):
        refusal = any(line.startswith(("error:", "错误：")) for line in expected)
        result = project.run("sh", "-c", command, code=None)
        printed = result.stdout + result.stderr
        assert bool(result.returncode) == refusal, f"{command}\n{printed}"
        for line in expected:
            assert re.search(".*".join(map(re.escape, line.split("…"))), printed), f"{command}\n{printed}"


def test_the_reference_is_the_commands_own_help():
    assert (SOURCE / "docs/commands.md").read_text("utf-8") == generated.reference(), STALE


@pytest.fixture(scope="module")
def known():
    """The flags of each command."""
    known = {}
    for context in generated.commands():
        flags = {name for param in context.command.params for name in (*param.opts, *param.secondary_opts)}
        for depth in range(1, len(words := context.command_path.split()[1:]) + 1):
            known.setdefault(tuple(words[:depth]), {"--help"}).update(flags)
    return known


@each([*PAGES, *sorted(path for path in SOURCE.glob("templates/*/**/*") if path.is_file())])
def test_every_command_and_flag_that_is_named_exists(page, known):
    for used in re.findall(
        r"(?:`|^\$ )relay ((?!go |just )[a-z][^`\n|&;]*)", page.read_text("utf-8"), re.MULTILINE
    ):
        words = used.split()
        flags = known.get(tuple(words[:2])) or known.get(tuple(words[:1]))
        assert flags, used
        assert set(re.findall(r"(?<= )--[a-z-]+", re.sub(r"([\"']).*?\1", "", used))) <= flags, used


@each(PAGES)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_both_readmes_give_the_same_commands():
    def commands(name):
        blocks = re.findall(
            r"^```sh\n(.*?)^```", (SOURCE / name).read_text("utf-8"), re.MULTILINE | re.DOTALL
        )
        return [re.sub(r'"[^"]*"| *#.*| --lang zh', "", block) for block in blocks]

    assert commands("README.md") == commands("README.zh.md") != []


def unprinted(readme, printed):
    """The rows of a README's caught shortcut that the demo did not print."""
    shown = re.search(r"```text\n(.*?)```", (SOURCE / readme).read_text("utf-8"), re.DOTALL)[1]
    return [row for row in shown.splitlines() if row not in printed]


def test_the_worked_example_is_what_the_demo_plays(empty):
    printed = empty.relay("demo", ".").stdout
    assert unprinted("README.md", printed) == []
    assert "FAIL 5" in printed and "round: 2" in printed

    def timeless(path):
        return re.sub(r'"(time|event)": "[^"]*"', "", path.read_text("utf-8"))

    played = {**generated.example(empty.root), "STATE.json.example": empty.root / "STATE.json"}
    kept = {**generated.example(SOURCE), "STATE.json.example": SOURCE / "STATE.json.example"}
    assert {name: timeless(path) for name, path in kept.items()} == {
        name: timeless(path) for name, path in played.items()
    }, STALE
    assert "not empty" in empty.relay("demo", ".", code=1).stderr


def test_the_caught_shortcut_is_the_demos_in_chinese_too(empty):
    assert unprinted("README.zh.md", empty.relay("demo", "--lang", "zh", ".").stdout) == []


def test_help_fits_one_screen(empty):
    rows = empty.relay("--help").stdout.splitlines()
    assert len(rows) <= 36 and max(map(len, rows)) <= 80
    assert all(context.command.help for context in generated.commands())
