"""From wherever random play ends up, the remedies that relay prints lead to an accepted card."""

import json
import random
import re
import shlex
import shutil

import pytest

from tests.depth import SEEDS, THOROUGH
from tests.project import ACCEPT, ASK, BLOCKED, CARD, DROP, GREET, REPORT, REWORK, Project

STEPS = 10
MISTYPED = CARD.replace("$ sh greet.sh", "$ sh gret.sh")


def hand_in(kind, text):
    def move(project, rng):
        made = project.relay("new", kind, *["Card"] * (kind == "card"), code=None)
        if not made.returncode:
            project.write(made.stdout.strip(), text)
        project.relay("handoff", code=None)

    return move


def run(*args):
    return lambda project, rng: project.relay(*args, code=None)


def commit_code(project, rng):
    project.commit("greet.sh", f"{GREET}# {rng.random()}\n")


def commit_a_report(project, rng):
    if card := project.json("read", "L1", code=None).get("card"):
        project.commit(f"reports/{card}.{project.state['round']}.md", f"{REPORT}{rng.random()}\n")


def revert(project, rng):
    if (
        project.git("rev-list", "--count", "HEAD") != "1"
        and project.run("git", "revert", "--no-edit", "HEAD", code=None).returncode
    ):
        project.git("revert", "--abort", code=None)


def damage_a_document(project, rng):
    if paths := sorted(project.records.glob("*/0*.md")):
        path = rng.choice(paths)
        path.unlink() if rng.random() < 0.5 else path.write_text(path.read_text() + "\nEdited.\n")


def edit_the_turn(project, rng):
    project.write("STATE.json", project.read("STATE.json").replace('"turn": "', '"turn": "x'))


ANY_TIME = [
    run("recall", "--reason", "second thoughts"),
    run("tell", "a word"),
    run("handoff", "--as", "executor"),
    run("rebuild"),
    run("rebuild", "--restore"),
    run("new", "card", "Unfilled"),
    *(commit_code, commit_a_report, revert, revert, damage_a_document, edit_the_turn),
]
IN_TURN = [
    *(hand_in("card", text) for text in (CARD, CARD, MISTYPED)),
    *(hand_in("report", text) for text in (REPORT, BLOCKED)),
    *(hand_in("verdict", text) for text in (ACCEPT, REWORK, ASK, DROP)),
]


def random_move(project, rng):
    state = project.state
    likely = IN_TURN[3:5] if state["turn"] == "executor" else IN_TURN[5:] if state["card"] else IN_TURN[:3]
    rng.choice(rng.choices([likely, IN_TURN, ANY_TIME], weights=[5, 1, 4])[0])(project, rng)


class Follower:
    """Plays both sides honestly. When it is stopped, it does only what the message says."""

    def __init__(self, project):
        self.project, self.trail, self.blocked = project, [], False

    def reach_an_accepted_card(self):
        self.project.commit("greet.sh", GREET + "# mended\n")
        for _ in range(30):
            answer = self.project.json("look", code=None)
            if "error" not in answer:
                answer = self.take_a_turn(answer["role"])
            if "error" in answer:
                self.follow(answer["error"].get("problems", [answer["error"]])[0])
            elif answer.get("event") and self.project.state["history"][-1]["action"] == "accept":
                return
        pytest.fail("\n".join(self.trail))

    def take_a_turn(self, role):
        project = self.project
        brief = project.json("take", role)
        path = brief["document"]
        self.trail.append(f"{role} writes {path}")
        if "question above is still open" in brief["brief"]:
            project.relay("tell", "yes")
            return {}
        if role == "executor":
            project.write(path, BLOCKED if self.blocked else REPORT)
        elif "verdicts/" in path:
            project.write(path, REWORK if self.blocked else ACCEPT)
        else:
            project.write(path, CARD)
        if role == "reviewer" and self.blocked and brief["card"]:
            project.write(f"instructions/{brief['card']}.md", CARD)
        self.blocked &= role == "executor"
        return project.json("handoff", "--as", role, code=None)

    def follow(self, problem):
        project, hint = self.project, problem["hint"]
        self.trail.append(json.dumps(problem))
        if "`Status: blocked`" in hint:
            self.blocked = True
        elif "--include-changes" in hint:
            self.blocked = True  # "or decide `rework`"
        elif re.search("delete (it|the file)", hint):
            (project.root / problem["message"].split()[0]).unlink()
        elif hint.startswith("commit, remove or ignore them"):
            project.git("add", "--", *problem["message"].partition(": ")[2].split(", "))
            project.git("commit", "-qm", "Keep what was left")
        else:
            # Each time that the same problem comes back, try the next command that it names.
            commands = re.findall(r"`relay ([^`]+)`", hint)
            command = commands[(self.trail.count(self.trail[-1]) - 1) % len(commands)]
            if "CARD|EVENT" in command:
                command = command.replace("CARD|EVENT", project.json("resolve")["lines"][0]["event"])
            answer = project.json(*shlex.split(command), code=None)
            if command.startswith("handoff") and "error" in answer:
                project.write(re.search(r"reports/\S+\.md", problem["message"])[0], BLOCKED)
                project.relay(*shlex.split(command), code=None)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_state_has_a_way_out(project, tmp_path, seed):
    rng = random.Random(seed)
    for step in range(STEPS):
        random_move(project, rng)
        if THOROUGH or step % 3 == 0:
            Follower(Project(shutil.copytree(project.root, tmp_path / str(step)))).reach_an_accepted_card()
