"""`relay records aside` and `relay records tracked`."""

import json

import pytest

from tests.depth import if_thorough
from tests.project import ACCEPT, CARD, GREET, REPORT


def records(project):
    kept = (
        "relay.toml",
        "STATE.json",
        "ledger/events/*/*",
        "instructions/**/*.md",
        "reports/0*",
        ".relay/notes",
    )
    found = (file for pattern in kept for file in project.records.glob(pattern))
    return {file.relative_to(project.records): file.read_bytes() for file in found}


def test_there_and_back_loses_nothing(lived_in):
    lived_in.write("STATE.json", json.dumps({**lived_in.state, "notes": ["mine"]}, indent=2) + "\n")
    lived_in.write(".relay/notes", "private")
    lived_in.draft("report", REPORT)
    before = records(lived_in)

    assert lived_in.json("records", "aside") == {"records": "aside", "moved": True}
    assert lived_in.aside and before.items() <= records(lived_in).items()
    assert lived_in.git("diff", "--stat", "before", "HEAD") == lived_in.git("status", "--short") == ""
    assert "relay hook claude" in lived_in.read(".claude/settings.local.json")
    assert lived_in.json("records", "aside")["moved"] is False
    lived_in.relay("doctor")

    assert lived_in.json("records", "tracked") == {"records": "tracked", "moved": True}
    assert not lived_in.aside and before.items() <= records(lived_in).items()
    assert lived_in.git("status", "--short") == "?? reports/0001-add-a-greeting.1.md"
    assert "relay hook claude" in lived_in.git("show", "HEAD:.claude/settings.json")
    lived_in.relay("doctor")
    lived_in.deliver()

    lived_in.relay("records", "aside")
    lived_in.git("clean", "-qfdx")
    lived_in.relay("init", "--aside")
    assert lived_in.state["turn"] == "reviewer"
    lived_in.relay("verify")


@pytest.mark.parametrize("way", ["tracked", *if_thorough("aside")])
def test_the_move_is_no_part_of_an_open_card(empty, way):
    empty.relay("init") if way == "aside" else empty.init_aside()
    empty.issue(CARD.replace("## Acceptance", "Scope: greet.sh\n\n## Acceptance"))
    empty.relay("records", way)
    empty.deliver()
    empty.relay("records", "tracked" if way == "aside" else "aside")
    assert "1 file changed" in empty.relay("take", "reviewer").stdout
    empty.judge(f"{ACCEPT}\nWaive: exempt — relay's own move\n")


def test_uncommitted_text_of_the_users_is_not_committed(lived_in):
    lived_in.write("CLAUDE.md", "Private thought\n" + lived_in.read("CLAUDE.md"))
    lived_in.write("staged.txt", "x")
    lived_in.git("add", "staged.txt")
    assert "CLAUDE.md had uncommitted text" in lived_in.relay("records", "aside").stderr
    assert lived_in.git("status", "--short").split() == ["M", "CLAUDE.md", "A", "staged.txt"]


def test_a_file_of_the_code_is_never_overwritten(aside):
    (aside.root / "STATE.json").write_text("{}")
    before = aside.snapshot()
    assert "where the records would go: STATE.json" in aside.relay("records", "tracked", code=1).stderr
    assert aside.snapshot() == before


@pytest.mark.posix
def test_a_refused_commit_leaves_the_records_aside(aside):
    aside.commit("greet.sh", GREET)
    aside.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    before = aside.snapshot()
    aside.relay("records", "tracked", code=5)
    assert aside.snapshot() == before


def test_damaged_records_are_not_moved(lived_in):
    lived_in.write("instructions/0001-add-a-greeting.md", "changed")
    lived_in.relay("records", "aside", code=4)
    assert not lived_in.aside


def test_a_clone_that_pulls_the_move_keeps_its_drafts_and_private_files(lived_in, tmp_path):
    other = lived_in.clone(tmp_path / "other")
    draft = other.draft("report", REPORT)
    other.write(".relay/notes", "private")
    other.relay("rebuild")
    lived_in.relay("records", "aside")
    other.git("pull", "-q")
    assert "back from relay/main" in other.relay("init", "--aside").stdout
    assert (other.read(draft), other.read(".relay/notes")) == (REPORT, "private")
    assert other.git("status", "--short", "--ignored") == "!! .handoff/"


def test_two_clones_that_each_move_lose_no_text(empty, tmp_path):
    empty.relay("init")
    other = empty.clone(tmp_path / "other")
    empty.relay("records", "aside")
    empty.write("relay.toml", settings := f"# the team's\n{empty.read('relay.toml')}")
    empty.issue()
    other.issue(ours := f"{CARD}\nBe brief.\n")
    other.git("fetch", "-q")
    other.relay("records", "aside")
    tip = next(file for file in other.event_files() if "baton.handoff" in file.read_text("utf-8"))
    other.relay("sync", code=4)
    other.relay("resolve", "--keep", json.loads(tip.read_bytes())["id"])
    assert {file.read_text("utf-8") for file in other.records.glob("instructions/0*")} == {CARD, ours}
    assert other.read("relay.toml") == settings


def test_a_card_that_was_deleted_meanwhile_does_not_come_back(aside):
    aside.commit("instructions/0002-later.md", CARD)
    aside.relay("records", "tracked")
    aside.remove("instructions/0002-later.md")
    aside.relay("records", "aside")
    assert not aside.path("instructions/0002-later.md").exists()
    assert "0002-later" not in aside.git("ls-tree", "-r", "relay/main")
