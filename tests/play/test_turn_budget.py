"""What relay adds to a turn: L0 and the brief, less the documents that the agents wrote."""

import re

import pytest

from relay.play.baton import Baton
from relay.project import Workspace
from relay.protocol.events import Remembered
from tests.depth import if_thorough
from tests.project import CARD, GREET, REPORT, REWORK

WORDS = {
    "en": "Read the settings from the file, and refuse an unknown key, with its line and the nearest one",
    "zh": "从文件里读取设置，遇到不认识的键就拒绝，并给出行号和最接近的键名，方便用户改正",
}


def added(project, role):
    brief = project.relay("take", role).stdout
    documents = re.findall(r"(?m)^=== .*: (\S+\d\S*\.md) ===$", brief)
    theirs = sum(len(project.read(path).strip().encode()) for path in documents)
    return len((project.relay("read", "L0").stdout + brief).encode()) - theirs


def sizes(project, card):
    """Of each kind of turn, up to the third review."""
    found = {"planning": added(project, "reviewer")}
    project.issue(card.replace("Add a greeting", "Add a greeting by name"))
    for round_ in (1, 2, 3):
        found[f"work {round_}"] = added(project, "executor")
        for n in range(12):
            project.write(f"src/package/settings_{n}.txt", f"{round_}\n")
        project.git("add", "src")
        project.git("commit", "-qm", WORDS["en"])
        project.commit("greet.sh", GREET + "#\n" * round_)
        project.report(REPORT + "\nF1: Mended.\n")
        found[f"review {round_}"] = added(project, "reviewer")
        if round_ < 3:
            project.judge(REWORK + "2. It has no test.\n")
    return found


@pytest.mark.parametrize("language", ["en", *if_thorough("zh")])
def test_with_no_plan_and_no_memory_it_is_under_2600_bytes(empty, language):
    empty.init("--lang", language, "--goal", "Greet people by name")
    found = sizes(empty, CARD)
    assert max(found.values()) < 2600, found


@pytest.mark.parametrize("language", ["zh", *if_thorough("en")])
def test_with_200_items_and_100_memories_it_is_under_4096_bytes(empty, tmp_path, language):
    empty.init("--lang", language, "--goal", "Greet people by name")
    checklist = tmp_path / "tasks.md"
    checklist.write_text("".join(f"- [ ] T{n:03} {WORDS[language] * 2}\n" for n in range(1, 201)), "utf-8")
    empty.relay("plan", checklist)
    baton = Baton(Workspace(empty.records))
    with baton.ledger:
        for n in range(100):
            baton.record(Remembered(f"{n} {WORDS[language][:12]}"), parents=[baton.state.grant])
    empty.relay("commit")
    found = sizes(empty, CARD + "\nCovers: T001, T002\n")
    assert 3500 < max(found.values()) < 4096, found
