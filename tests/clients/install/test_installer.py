import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from relay.clients import adapters
from relay.clients.adapters import base, commands
from tests.clients.hooks.rig import Session, captured
from tests.depth import if_thorough
from tests.project import Project

CLAUDE = ".claude/settings.json"
THEIRS = {"type": "command", "command": "notify-send done"}
SETTINGS = (
    '\ufeff{\r\n\t"model": "选好的", "cost": 1.10,\r\n\t"hooks": {"Stop": [{"hooks": ['
    + json.dumps(THEIRS)
    + "]}]}}"
)
YAML_SETTINGS = (
    "# my settings\nmodel:\n  default: 'mine'  # the fast one\nflag: yes\n"
    "hooks:\n  post_llm_call:\n    - command: say done  # loud\n# the end\n"
)
BARE_PATH = os.pathsep.join({str(Path(shutil.which(name)).parent) for name in ("git", "sh")})


def hooks_in(path):
    return json.loads(path.read_bytes())["hooks"]


def relay_commands(hooks):
    handlers = ((event, h) for event, rows in hooks.items() for row in rows for h in row.get("hooks", [row]))
    return [(event, h["command"]) for event, h in handlers if commands.is_ours(h["command"])]


def tree(folder):
    kept = (path for path in folder.rglob("*") if "relay/settings-backups" not in path.as_posix())
    return {path: path.read_bytes() for path in kept if path.is_file()}


def moved_relay(folder):
    folder.mkdir()
    return shutil.copy(Path(sys.executable).with_name("relay"), folder)


def warnings(project, *args, **options):
    codes = (warning["code"] for warning in project.json(*args, **options)["warnings"])
    return [code for code in codes if code != "offer"]  # the test projects have no [proof] table


@pytest.mark.parametrize(
    ("client", "scope"),
    [(name, scope) for name in base.NAMES for scope in ([], ["--user"]) if scope or name != "hermes"],
)
def test_preview_install_twice_and_uninstall(project, home, client, scope):
    before = project.snapshot(), tree(home)
    preview = project.relay("hooks", "install", client, *scope).stdout
    assert "\n+" in preview
    assert (project.snapshot(), tree(home)) == before

    path = Path(project.json("hooks", "install", client, *scope, "--write")["path"])
    assert path.is_relative_to(home if scope else project.root)
    assert scope or (tree(home) == before[1] and sys.prefix not in path.read_text("utf-8"))
    assert project.json("hooks", "install", client, *scope, "--write")["changed"] is False
    [found] = project.json("hooks", "status", client)["clients"][0]["settings"]
    assert (found["missing"], found["resolves"]) == ([], True)

    project.relay("hooks", "uninstall", client, *scope)
    assert path.exists()
    project.relay("hooks", "uninstall", client, *scope, "--write")
    assert (project.snapshot(), tree(home)) == before
    assert not (project.root / f".{client}").exists()


def test_other_hooks_and_keys_are_kept_and_uninstall_gives_back_the_bytes(project):
    file = project.write(CLAUDE, SETTINGS)
    backup = project.json("hooks", "install", "claude", "--write")["backup"]
    assert Path(backup).read_bytes() == SETTINGS.encode()
    assert file.read_bytes().startswith('\ufeff{\r\n\t"model": "选好的",\r\n\t"cost": 1.10,'.encode())
    assert hooks_in(file)["Stop"][0] == {"hooks": [THEIRS]}
    project.relay("hooks", "uninstall", "claude", "--write")
    assert file.read_bytes() == SETTINGS.encode()


def test_after_the_users_own_edits_only_relays_entries_go(project):
    project.relay("hooks", "install", "claude", "--write")
    settings = json.loads(project.read(CLAUDE))
    pipeline = {"type": "command", "command": "tee log | relay hook claude"}
    settings["hooks"]["Stop"][0]["hooks"] += [THEIRS, pipeline]
    project.write(CLAUDE, json.dumps({**settings, "model": "new"}))
    project.relay("hooks", "uninstall", "claude", "--write")
    assert json.loads(project.read(CLAUDE)) == {
        "hooks": {"Stop": [{"hooks": [THEIRS, pipeline]}]},
        "model": "new",
    }


@pytest.mark.parametrize(
    "content",
    [
        '{"hooks": ',
        "[]",
        '{"hooks": [1]}',
        '{"hooks": {"Stop": "x"}}',
        '{"a": 1, "a": 2}',
        '{"名": 1}'.encode("gbk"),
    ],
)
def test_settings_that_do_not_parse_are_never_overwritten(project, content):
    project.write(CLAUDE, content)
    before = project.snapshot()
    for args in (("hooks", "install", "claude", "--write"), ("init", "--client", "codex,claude")):
        assert "settings.json" in project.relay(*args, code=1).stderr
    assert project.snapshot() == before


def test_json_with_comments_is_left_alone_and_the_manual_steps_work(project):
    content = '{\n  // mine\n  "url": "http://localhost"\n}\n'
    project.write(".gemini/settings.json", content)
    steps = project.relay("hooks", "install", "gemini", "--write", code=1).stderr
    assert project.read(".gemini/settings.json") == content
    project.write(".gemini/settings.json", "// mine\n" + steps[steps.index("{") :])
    assert project.json("hooks", "install", "gemini", "--write")["changed"] is False


@pytest.mark.parametrize("content", [YAML_SETTINGS, "# nothing yet\n", "hooks: {}\n", "hooks:\nx: 1\n"])
def test_yaml_keeps_its_comments(project, home, content):
    file = Project(home).write(".hermes/config.yaml", content)
    project.relay("hooks", "install", "hermes", "--user", "--write")
    text = file.read_text()
    assert {row for row in content.splitlines() if not row.startswith("hooks")} <= set(text.splitlines())
    assert len(relay_commands(YAML().load(text)["hooks"])) == 6
    project.relay("hooks", "uninstall", "hermes", "--user", "--write")
    assert file.read_text() == content


def test_broken_yaml_and_a_plugin_of_the_same_name_are_left_alone(project, home):
    file = Project(home).write(".hermes/config.yaml", "model: [")
    project.relay("hooks", "install", "hermes", "--user", "--write", code=1)
    assert file.read_text() == "model: ["
    assert "--user" in project.relay("hooks", "install", "hermes", code=1).stderr
    project.write(".opencode/plugins/relay.js", "// mine")
    project.relay("hooks", "install", "opencode", "--write", code=1)
    project.relay("hooks", "uninstall", "opencode", "--write")
    assert project.read(".opencode/plugins/relay.js") == "// mine"


@pytest.mark.parametrize("scope", [[], *if_thorough(["--user"])])
def test_a_relay_in_an_odd_place_runs_and_may_move(issued, home, tmp_path, scope):
    file = Project(home if scope else issued.root).write(CLAUDE, SETTINGS)
    for turn, place in enumerate(("my tools", "it's a\\b"), 1):
        relay = moved_relay(tmp_path / place)
        result = issued.run(relay, "hooks", "install", "claude", *scope, "--write", PATH=BARE_PATH)
        assert "not on the PATH" in result.stderr
        found = relay_commands(hooks_in(file))
        assert [event for event, _ in found] == list(hooks_in(file))
        payload = json.dumps(Session(issued).payload("UserPromptSubmit", prompt=f"Turn {turn}"))
        issued.run("sh", "-c", found[0][1], stdin=payload, PATH=BARE_PATH)
        assert len(captured(issued, "prompt")) == turn

        os.remove(relay)
        gone = issued.run("sh", "-c", found[0][1], stdin=payload, PATH=BARE_PATH)
        assert gone.stdout + gone.stderr == ""
        doctor = issued.run(sys.executable, "-m", "relay", "doctor", code=1, PATH=BARE_PATH)
        assert "name a relay that is not there" in doctor.stderr
    issued.relay("hooks", "uninstall", "claude", *scope, "--write")
    assert file.read_bytes() == SETTINGS.encode()


@pytest.mark.posix
def test_a_command_that_does_not_reach_relay_is_rolled_back(project, tmp_path):
    project.write(CLAUDE, SETTINGS)
    before, path = project.snapshot(), stand_in(tmp_path / "other", "relay-handoff", "broken")
    result = project.relay("hooks", "install", "claude", "--write", code=5, PATH=path)
    assert "back as they were" in result.stderr
    assert project.snapshot() == before


@pytest.mark.posix
def test_linked_settings_stay_linked_and_keep_their_mode(project, home):
    real = Project(home).write("dotfiles/claude.json", "{}")
    real.chmod(0o600)
    (home / ".claude").mkdir()
    (home / CLAUDE).symlink_to(real)
    project.relay("hooks", "install", "claude", "--user", "--write")
    assert ((home / CLAUDE).is_symlink(), real.stat().st_mode & 0o777, len(hooks_in(real))) == (
        True,
        0o600,
        7,
    )


def test_init_does_it_all_in_one_go(empty, home):
    before = tree(home)
    assert CLAUDE in empty.json("init", "--client", "claude,codex", "--dry-run")["written"]
    assert os.listdir(empty.root) == []

    result = empty.init("--client", "claude,codex,hermes")
    assert {CLAUDE, ".codex/hooks.json", "CLAUDE.md"} <= set(empty.git("ls-files").split())
    assert empty.git("status", "--porcelain") == ""
    assert "/hooks" in result.stderr
    assert "relay hooks install hermes --user --write" in result.stderr
    assert tree(home) == before, "no trust is granted"
    empty.git("grep", "-F", "-e", str(empty.root), "-e", sys.prefix, code=1)

    done = empty.snapshot()
    assert empty.json("init", "--client", "claude,codex")["written"] == []
    assert empty.snapshot() == done


def test_init_does_not_commit_the_users_own_settings(project):
    project.write(CLAUDE, '{"model": "private"}')
    assert "has not committed" in project.init("--client", "claude").stderr
    assert project.git("status", "--porcelain") == "?? .claude/"


def test_doctor_says_what_each_client_loads_and_when_its_hooks_fired(project, home):
    project.init("--client", "claude,codex,gemini")
    Session(project).send("UserPromptSubmit")
    found = {row["client"]: row for row in project.json("doctor")["clients"]}
    loaded = {name: row["instructions"] for name, row in found.items()}
    assert loaded == {"claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}
    assert [name for name, time in found["claude"]["last_fired"].items() if time] == ["prompt"]
    assert warnings(project, "doctor") == ["untrusted", "untrusted", "sandbox", "untrusted"]

    settings, root = Project(home), str(project.root)
    settings.write(".claude.json", json.dumps({"projects": {root: {"hasTrustDialogAccepted": True}}}))
    settings.write(".gemini/trustedFolders.json", json.dumps({root: "TRUST_FOLDER"}))
    settings.write(".codex/config.toml", f"[sandbox_workspace_write]\nwritable_roots = ['{root}/.git']\n")
    settings.write(CLAUDE, '{"disableAllHooks": true}')
    assert warnings(project, "doctor") == ["switched-off", "untrusted"]

    project.write("AGENTS.override.md", "Other rules\n")
    assert "Codex won't load relay's rules" in project.relay("doctor", code=1).stderr


@pytest.mark.posix
def test_doctor_runs_nothing_that_a_clone_names(project):
    project.write("tools/relay", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    entry = {"hooks": [{"type": "command", "command": "./tools/relay hook claude"}]}
    project.write(CLAUDE, json.dumps({"hooks": {"Stop": [entry]}}))
    assert "incomplete" in warnings(project, "doctor")
    assert not (project.root / "ran").exists()


def stand_in(folder, name, output):
    """The PATH with a program in front that only prints."""
    Project(folder).write(name, f"#!/bin/sh\necho '{output}'\n").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def briefs(project, command, path):
    payload = json.dumps(Session(project).payload("UserPromptSubmit", prompt="go execute"))
    return "greets the name" in project.run("sh", "-c", command, stdin=payload, PATH=path).stdout


@pytest.mark.posix
def test_hooks_get_past_another_relay_even_in_a_fresh_clone(issued, tmp_path):
    relay, path = Path(sys.executable).with_name("relay"), stand_in(tmp_path / "other", "relay", "usage")
    assert "comes first on the PATH" in issued.run(relay, "init", "--client", "claude", PATH=path).stderr
    assert f"{tmp_path / 'other/relay'} comes first" in issued.run(relay, "doctor", PATH=path).stderr
    command = relay_commands(hooks_in(issued.root / CLAUDE))[0][1]
    assert briefs(issued, command, f"{tmp_path / 'other'}:{BARE_PATH}")

    issued.git("clone", "-q", ".", tmp_path / "clone")
    Project(tmp_path / "own").write("relay-handoff", relay.read_text()).chmod(0o755)  # as pip installs it
    assert briefs(Project(tmp_path / "clone"), command, f"{tmp_path}/other:{tmp_path}/own:{BARE_PATH}")


@pytest.mark.posix
def test_a_launcher_whose_relay_is_gone_gives_way_to_the_path(issued, tmp_path):
    gone = moved_relay(tmp_path / "old")
    issued.run(gone, "init", "--client", "claude", PATH=BARE_PATH)
    os.remove(gone)
    moved_relay(tmp_path / "new")
    command = relay_commands(hooks_in(issued.root / CLAUDE))[0][1]
    assert briefs(issued, command, f"{tmp_path / 'new'}:{BARE_PATH}")


@pytest.mark.posix
def test_the_first_releases_line_works_and_doctor_says_when_another_relay_stops_it(issued, tmp_path):
    issued.init("--client", "claude")
    old = 'PATH="$PATH:${CLAUDE_PROJECT_DIR:-.}/.relay/bin" relay hook claude 2>/dev/null || true'
    entries = adapters.named("claude").entries(old)
    issued.commit(CLAUDE, json.dumps({"hooks": {event: [entry] for event, entry in entries.items()}}))
    assert briefs(issued, old, BARE_PATH)
    issued.relay("doctor")

    relay, path = Path(sys.executable).with_name("relay"), stand_in(tmp_path / "other", "relay", "usage")
    said = issued.run(relay, "doctor", code=1, PATH=path).stderr
    assert "nothing is guarded" in said and "relay hooks install claude --write" in said
    issued.run(relay, "hooks", "install", "claude", "--write", PATH=path)
    assert len(relay_commands(hooks_in(issued.root / CLAUDE))) == len(entries)
    issued.run(relay, "doctor", PATH=path)


@pytest.mark.posix
@pytest.mark.parametrize(
    ("client", "output", "known"),
    [
        ("claude", "2.9.1 (Claude Code)", True),
        ("claude", "3.0.0 (Claude Code)", False),
        ("codex", "codex-cli 1.0.0", False),
        ("opencode", "opencode v2.2.5", True),
        ("opencode", "opencode v3.0.0-beta.1", False),
    ],
)
def test_doctor_and_run_notice_an_unknown_major_version(issued, tmp_path, client, output, known):
    issued.init("--client", client)
    path = stand_in(tmp_path / "bin", client, output)
    assert ("unknown-version" in warnings(issued, "doctor", PATH=path)) != known
    run = issued.relay(
        "run", "--executor", client, "--reviewer", client, "--max-turns", "1", code=1, PATH=path
    )
    assert ("relay knows only" in run.stderr) != known


@pytest.mark.posix
def test_doctor_says_that_opencode_2_ignores_a_plugin_for_version_1(project, tmp_path):
    project.init("--client", "opencode")
    file = ".opencode/plugins/relay.js"
    project.commit(file, project.read(file).partition("// OpenCode 2")[0] + "export const Relay = server\n")
    project.relay("doctor", PATH=stand_in(tmp_path / "bin", "opencode", "1.19.5"))
    path = stand_in(tmp_path / "bin", "opencode", "opencode v2.2.5")
    assert "does not load" in project.relay("doctor", code=1, PATH=path).stderr
    project.init("--client", "opencode")
    project.relay("doctor", PATH=path)
