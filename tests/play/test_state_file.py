"""The user's own keys, the 8 KB alarm, and reading."""

import json
import os

import pytest

from relay.base import files
from tests.depth import if_thorough
from tests.project import CARD

EXACT = '"mine": [12345678901234567890123, 1.10, 1e400, -0, 0.1000000000000000055, "中文 \\ud800"]'


def add(project, **keys):
    project.write("STATE.json", json.dumps({**project.state, **keys}, ensure_ascii=False))


def test_the_users_values_survive_exactly(project):
    project.write("STATE.json", "\ufeff" + project.read("STATE.json").replace("{", "{" + EXACT + ",", 1))
    assert project.relay("read", "L1").stdout.startswith("turn: reviewer")
    project.issue()
    project.relay("tell", "hello")
    project.path("STATE.json").unlink()
    project.relay("rebuild")
    assert "".join(EXACT.split()) in "".join(project.read("STATE.json").split())
    assert project.relay("get", ".mine[0]").stdout == "12345678901234567890123\n"


def test_repeated_splits_lose_and_double_nothing(project):
    everything = []
    for batch in range(3):
        more = ["the same entry every time"] * 400 + [batch]
        everything += more
        add(project, log=project.state.get("log", []) + more, small=[1, 2, 3, 4, 5])
        project.relay("archive")
        assert (project.state["log"], project.state["small"]) == (everything[-3:], [1, 2, 3, 4, 5])
    assert project.json("archive") == {"moved": []}
    assert project.json("get", "--full", ".log") == everything


def test_a_handoff_splits_by_itself_and_keeps_fewer_huge_entries(project):
    add(project, log=["长" * 1500] * 5)
    project.issue()
    assert project.path("STATE.json").stat().st_size <= 8192 and len(project.state["log"]) == 1
    assert project.git("status", "--porcelain") == ""
    assert project.json("get", "--full", ".log | length") == 5


def test_a_map_or_a_text_moves_only_when_named(project):
    add(project, **{"notes/..": "x" * 9000, "table": {"a": 1}})
    assert "notes/.. 9,0" in project.issue().stderr
    assert next(iter(project.json("budget")["fields"])) == "notes/.."
    project.relay("archive", "notes/..")
    project.relay("archive", "table")
    add(project, table={"b": 2})
    assert project.json("get", "--full", '[.table, (."notes/.." | length)]') == [{"a": 1, "b": 2}, 9000]
    assert "name one of" in project.relay("archive", "turn", code=1).stderr


@pytest.mark.parametrize("rows", [10_000, *if_thorough(100_000)], ids=lambda rows: f"{rows // 2000} MB")
def test_a_huge_state_is_split(project, rows):
    add(project, log=[{"n": n, "text": "x" * 480} for n in range(rows)])
    project.issue()
    assert project.path("STATE.json").stat().st_size <= 8192
    assert project.relay("get", "--full", ".log | length").stdout == f"{rows}\n"


@pytest.mark.parametrize("depth", [500, 10_000])
def test_a_state_nested_too_deep(project, depth):
    deep = project.read("STATE.json").replace("{", '{"deep": ' + "[" * depth + "]" * depth + ",", 1)
    project.write("STATE.json", deep)
    for command in (["take", "reviewer"], ["get", "."], ["archive"]):
        assert "nested more than 200 levels" in project.relay(*command, code=4).stderr
    project.relay("read", "L1", code=None)
    assert project.read("STATE.json") == deep


def test_get(project):
    assert project.relay("get", ".turn, .round").stdout == '"reviewer"\n0\n'
    assert project.relay("get", "-r", ".turn # a comment").stdout == "reviewer\n"
    assert project.relay("get", "$ENV.SECRET, env.SECRET", SECRET="x").stdout == "null\nnull\n"
    assert "syntax error" in project.relay("get", ".turn |", code=2).stderr
    assert "Cannot index" in project.relay("get", ".turn.x", code=1).stderr
    assert "narrow it" in project.relay("get", "repeat(1)", code=1).stderr


def test_l1_is_one_line_within_its_budget_and_the_same_on_both_paths(issued):
    assert issued.json("read", "L1") == {
        "role": "executor",
        **{key: issued.state[key] for key in ("turn", "card", "round", "awaiting")},
    }
    add(issued, awaiting="第一行\n\x1b[31m" + "长" * 2000)
    line = issued.relay("read", "L1").stdout
    assert line == issued.relay("read", "l1", "-C", ".").stdout
    assert line.count("\n") == 1 and len(line.encode()) <= 1024 and "\x1b" not in line


def test_l1_imports_nothing_heavy(project):
    imported = project.run("python", "-X", "importtime", "-m", "relay", "read", "L1").stderr
    names = {row.rpartition("|")[2].strip() for row in imported.splitlines()}
    assert "relay.play.state_line" in names and not names & {"click", "git", "json", "sqlite3", "typing"}


def test_reading_documents(issued):
    assert issued.relay("read", "L2", "card").stdout == CARD
    assert issued.relay("read", "L2", "guide").stdout.startswith("# Executor")
    assert issued.relay("read", "L2", "guide", "reviewer").stdout.startswith("# Reviewer")
    assert "no report" in issued.relay("read", "L2", "report", code=1).stderr
    assert "0001-add-a-greeting" in issued.relay("read", "L3", "0007", code=1).stderr
    assert issued.json("read", "L3", code=2)["error"]["code"] == "usage"
    issued.write("instructions/guides/executor.md", "rule\n" * 5000)
    assert len(issued.relay("read", "L2", "guide").stdout.encode()) <= 10_240
    assert "over its budget" in issued.relay("doctor", code=1).stderr


@pytest.mark.parametrize(
    "environment",
    [
        *if_thorough({"PYTHONIOENCODING": "gbk"}),
        {"PYTHONIOENCODING": "cp1252"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
)
def test_any_console_encoding(empty, environment):
    empty.relay("init", "--lang", "zh", **environment)
    path = empty.relay("new", "card", "问候: 🙂", **environment).stdout.strip()
    empty.write(path, CARD.replace("Add a greeting", "问候: 🙂"))
    empty.relay("handoff", **environment)
    assert path == "指令/0001-问候.md"
    assert "# 问候: 🙂" in empty.relay("去执行", **environment).stdout


@pytest.mark.parametrize(("refusals", "replaced"), [(2, True), (99, False)])
def test_a_replace_that_windows_refuses(tmp_path, monkeypatch, refusals, replaced):
    target, replace, calls = tmp_path / "STATE.json", os.replace, []
    target.write_text("old")

    def reluctant(source, destination):
        calls.append(source)
        if len(calls) <= refusals:
            raise PermissionError(13, "Access is denied")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", reluctant)
    if replaced:
        files.write(target, b"new")
    else:
        with pytest.raises(PermissionError):
            files.write(target, b"new")
    assert target.read_text() == ("new" if replaced else "old")
    assert list(tmp_path.iterdir()) == [target]
