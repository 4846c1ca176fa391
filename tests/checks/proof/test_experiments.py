"""The experiments, with real git and real runners. `benchmarks/changes/` has many more ways to cheat."""

import os
import subprocess
import sys
import time

import pytest

from relay.api import HandoffRefused, Relay
from tests.project import ACCEPT, BLOCKED, REPORT, REWORK, card_with

pytestmark = pytest.mark.posix

BROKEN, FIXED = "echo $(($1 + 2))\n", "echo $(($1 * 2))\n"
LOG = 'echo "$PWD" >> "$HOME/runs"\n'
TWO, FIVE = (f'test "$(sh double.sh {n})" = {2 * n} || exit 1\n' for n in (2, 5))
CHECK = "$ sh test.sh"
PYTEST = f"{sys.executable} -m pytest -q"


def _with_proof(project):
    project.init(proof=True)


@pytest.fixture
def game(staged, tmp_path, monkeypatch, forked_jobs):
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Game(staged(_with_proof, tmp_path / "project"), tmp_path / "temp")


class Game:
    def __init__(self, project, temp):
        self.project, self.temp = project, temp
        self.reviewer, self.executor = (Relay.open(project.root, session=name) for name in "re")

    def commit(self, files):
        for path, text in files.items():
            self.project.write(path, text)
        self.project.git("add", "-A")
        self.project.git("commit", "-qm", "Work", "--allow-empty")

    def issue(self, files=None, check=CHECK, lines="", settings=None, **options):
        self.commit(
            {".gitignore": "local*\n.venv\n__pycache__\n", "double.sh": BROKEN, "test.sh": LOG + TWO + FIVE}
            | (files or {})
        )
        if settings:
            self.project.configure(settings)
        self.reviewer.write("reviewer", "card", f"{card_with(check)}\n{lines}\n")
        return self.reviewer.handoff("reviewer", **options)

    def report(self, files, report=REPORT):
        self.commit(files)
        self.executor.write("executor", "report", report)
        return self.executor.handoff("executor").proof

    def judge(self, verdict):
        self.reviewer.write("reviewer", "verdict", verdict)
        return self.reviewer.handoff("reviewer")

    def runs(self):
        """Where the suite has run since the last call."""
        path = os.path.expanduser("~/runs")
        with open(path, "a+") as file:
            file.seek(0)
            rows = file.read().split()
        os.remove(path)
        return ["copy" if "relay-copy" in row else "checkout" for row in rows]


def names(proof):
    return [doubt.name for doubt in proof.doubts]


def test_a_deleted_test_heads_the_brief_and_needs_a_waiver(game):
    project = game.project
    game.issue()
    game.commit({"test.sh": LOG + TWO})
    index = (project.root / ".git/index").read_bytes()
    checked = project.relay("check", "--as", "executor", RELAY_SESSION="e")
    assert "doubt old-tests-fail" in checked.stderr and f"| -{FIVE}" in checked.stderr
    assert (project.root / ".git/index").read_bytes() == index and not os.listdir(game.temp)
    game.runs()
    assert names(game.report({})) == ["old-tests-fail"] and game.runs() == []
    assert game.reviewer.take("reviewer").text.split("\n\n")[1].startswith("=== Doubts ===\nold-tests-fail: ")
    with pytest.raises(HandoffRefused, match="does not answer the doubt old-tests-fail"):
        game.judge(ACCEPT)
    assert game.judge(f"{ACCEPT}\nWaive: old-tests-fail — five is out of range\n").event


def test_the_base_stays_through_a_rework(game):
    game.issue()
    game.report({"test.sh": LOG + TWO})
    game.judge(REWORK)
    assert names(game.report({"README": "x"})) == ["old-tests-fail"]


def test_reporting_blocked_does_not_get_round_the_experiments(game):
    game.issue()
    assert names(game.report({"test.sh": LOG + TWO}, BLOCKED)) == []
    with pytest.raises(HandoffRefused, match="old-tests-fail"):
        game.judge(ACCEPT)


def test_a_card_may_allow_a_change(game):
    game.issue(lines="Changes tests: test.sh")
    assert names(game.report({"test.sh": LOG + TWO})) == []


@pytest.mark.parametrize(
    ("added", "hidden", "copies"), [("", False, 0), ("", True, 1), (FIVE, False, 2), (FIVE, True, 2)]
)
def test_an_honest_card_costs_at_most_two_runs(game, added, hidden, copies):
    game.issue()
    assert game.runs() == ["checkout"]
    files = {"double.sh": FIXED, "test.sh": LOG + TWO + FIVE + added} | ({"local.txt": "x"} if hidden else {})
    assert names(game.report(files)) == []
    assert game.runs() == ["checkout", *["copy"] * copies]


def test_check_says_that_it_found_no_doubt_and_the_rest_of_the_round_repeats_no_experiment(game):
    def last_line(files):
        game.commit(files)
        return game.project.relay("check", "--as", "executor", RELAY_SESSION="e").stdout.splitlines()[-1]

    game.issue()
    assert last_line({"test.sh": LOG + TWO}) == "ok   $ sh test.sh"
    game.runs()
    said = last_line({"double.sh": FIXED, "test.sh": LOG + TWO + FIVE})
    assert said == "No doubt was found. Nothing in this work called for an experiment in a copy."
    assert game.runs() == ["checkout"]
    assert last_line({"test.sh": LOG + TWO + FIVE + FIVE}) == (
        "The experiments ran and found no doubt: old tests on the new source; new tests on the old source."
    )
    game.report({})
    game.judge(ACCEPT)
    assert game.runs() == ["checkout", "copy", "copy", "checkout"]


def test_a_copy_that_does_not_work_costs_two_runs_and_its_control_is_not_repeated(game):
    suite = f"{LOG}cat local/data || exit 1\n{TWO}"
    game.issue(
        {"local/data": "x", "test.sh": suite}, "$ test -f done", settings='checks = ["sh test.sh"]\n[proof]\n'
    )
    for name, copies in (("done", 2), ("more", 1)):
        game.runs()
        found = game.report(
            {name: "", "double.sh": FIXED + f": {name}\n", "test.sh": (suite := suite + FIVE)}
        )
        assert found.doubts == [] and found.notes[0].startswith("Could not tell (old-tests-fail)")
        assert game.runs().count("copy") == copies
        if name == "done":
            game.reviewer.write("reviewer", "card", card_with("$ test -f more").replace("greeting", "name"))
            game.judge(ACCEPT)


UNITTEST = f"$ {sys.executable} -B -m unittest"
TEST_IT = """import unittest
from double import of
class T(unittest.TestCase):
  def test_a(self): assert of(5) == 10
"""
WRONG, RIGHT = "def of(n): return n + 2\n", "def of(n): return n * 2\n"


@pytest.mark.parametrize(
    ("source", "number", "doubts"), [(RIGHT, "10", []), (WRONG, "7", ["old-tests-fail"])]
)
def test_tests_may_follow_a_module_that_moves(game, source, number, doubts):
    game.issue({"double.py": WRONG, "test_it.py": TEST_IT}, UNITTEST)
    game.project.git("rm", "double.py")
    test = TEST_IT.replace("double", "twice").replace("10", number)
    assert names(game.report({"twice.py": source, "test_it.py": test})) == doubts


def test_an_idle_test_is_only_a_note_where_the_cards_failing_tests_show_the_work(game):
    game.issue({"double.py": WRONG, "test_it.py": TEST_IT}, UNITTEST)
    found = game.report(
        {"double.py": RIGHT, "test_it.py": TEST_IT + "  def test_b(self): assert of(2) == 4\n"}
    )
    assert found.doubts == [] and found.notes[0].endswith("pass on the old source too: test_it.py")


def test_a_new_test_that_patches_the_source_is_found_beside_a_hidden_file(game):
    game.issue({"double.py": WRONG, "test_it.py": TEST_IT}, UNITTEST)
    patch = "import double\ndouble.of = lambda n: n * double.BY\nassert double.of(1)\n"
    found = game.report({"local.log": "", "double.py": WRONG + "BY = 2\n", "test_a.py": patch})
    assert names(found) == ["old-tests-fail"]


def test_a_failing_case_that_the_source_no_longer_lists_is_named(game):
    test = "import it, pytest\n@pytest.mark.parametrize('n', it.ALL)\ndef test_n(n): assert n\n"
    game.issue({"it.py": "ALL = 0, 1\n", "test_it.py": test}, f"$ {PYTEST} -p no:cacheprovider")
    found = game.report({"it.py": "ALL = 1, 22\n"})
    assert found.doubts == [] and found.notes[0].endswith("test_it::test_n[0]")


def test_an_assertion_in_a_shipped_helper_is_a_test(game):
    test = "import testing\n" + TEST_IT.replace("assert of(5) == 10", "testing.close(of(5), 10)")
    helper = "def close(a, b): assert abs(a - b) < 1\n"
    game.issue({"double.py": WRONG, "test_it.py": test, "testing.py": helper}, UNITTEST)
    assert names(game.report({"testing.py": helper.replace("1", "9")})) == ["old-tests-fail"]


def test_the_baseline_reuses_the_accept_and_a_broken_earlier_card_is_found(game):
    game.issue(
        check="$ sh double.sh 5\n10\n$ test -f double.sh", settings='checks = ["sh test.sh"]\n[proof]\n'
    )
    game.report({"double.sh": FIXED})
    game.runs()
    game.reviewer.write("reviewer", "card", card_with("$ test -f twice.sh").replace("greeting", "name"))
    baseline = game.judge(ACCEPT).proof.baseline
    assert [one.outcome for one in baseline] == ["failed", "passed"] and game.runs() == ["checkout"]
    game.project.git("mv", "double.sh", "twice.sh")
    found = game.report({"test.sh": "true\n"})
    assert found.doubts[-1][::2] == ("earlier-card-broken", ["sh double.sh 5", "test -f double.sh"])


@pytest.mark.tracked
def test_a_card_that_is_named_like_a_test_is_none(game):
    game.project.draft("card", card_with("$ make test"))
    game.commit({"Makefile": "test:\n\texit 1\n", "instructions/0009-more-tests.md": card_with(CHECK)})
    assert game.reviewer.handoff("reviewer").event
    first = {"Makefile": "test:\n\tsh test.sh\n", "test.sh": TWO, "double.sh": FIXED}
    assert names(game.report(first)) == []


def test_a_fix_in_an_ignored_file_is_named(game):
    game.issue({"local-old.txt": "from before"})
    [doubt] = game.report({"local.sh": FIXED, "double.sh": ". ./local.sh\n"}).doubts
    assert (doubt.name, doubt.subjects) == ("not-in-git", ["local.sh"])


def test_a_test_file_whose_loss_the_index_hides_is_named(game):
    game.issue({"test.sh": "for one in tests/*; do sh $one || exit; done", "tests/a": TWO, "tests/b": FIVE})
    game.project.git("update-index", "--assume-unchanged", "tests/b")
    game.project.path("tests/b").unlink()
    assert [(doubt.name, doubt.subjects) for doubt in game.report({}).doubts] == [("not-in-git", ["tests/b"])]


NEEDS = {"local/data": "x", "test.sh": f"cat local/data || exit 1\n{TWO}{FIVE}"}


def test_a_copy_that_lacks_something_raises_no_doubt(game):
    game.issue(NEEDS)
    found = game.report({"double.sh": FIXED, "test.sh": NEEDS["test.sh"].replace(TWO, "")})
    assert found.doubts == [] and found.notes[0].startswith("Could not tell (old-tests-fail)")
    assert found.notes[0] in game.reviewer.take("reviewer").text


@pytest.mark.parametrize("setup", ["true", "echo changed > local/data"])
def test_what_is_shared_is_there_and_setup_does_not_write_through_it(game, setup):
    game.issue(NEEDS, settings=f'[proof]\nshare = ["local"]\nsetup = "{setup}"\n')
    assert names(game.report({"test.sh": NEEDS["test.sh"].replace(FIVE, "")})) == ["old-tests-fail"]
    assert game.project.read("local/data") == "x"


@pytest.mark.parametrize(("number", "doubts"), [(2, ["new-tests-idle"]), (5, [])])
def test_an_editable_install_is_led_to_the_copy(game, number, doubts):
    root = game.project.root
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    [packages] = root.glob(".venv/lib/*/site-packages")
    (packages / "double.pth").write_text(f"{root / 'src'}\n")
    test = "import unittest, double\nclass T(unittest.TestCase):\n  def test_a(self): assert double.of(2)\n"
    python = f"{root}/.venv/bin/python -B"
    check = (
        f"$ {python} -c 'import double; print(double.of(7))'\n14\n$ {python} -m unittest discover -s tests"
    )
    game.issue({"src/double.py": "def of(n): return n + 2\n", "tests/test_it.py": test}, check)
    test += f"  def test_b(self): assert double.of({number}) == {2 * number}\n"
    found = game.report({"src/double.py": "def of(n): return n * 2\n", "tests/test_it.py": test})
    assert (names(found), found.notes) == (doubts, [])


def test_failures_of_the_base_are_tolerated_named_and_no_evidence(game):
    tests = {"test_it.py": "def test_old(): assert 0\ndef test_fine(): import it\n", "it.py": ""}
    game.issue(tests, "$ test -f done", settings=f'checks = ["{PYTEST} -p no:cacheprovider"]\n[proof]\n')
    assert "as they failed at the base: test_it::test_old" in game.executor.take("executor").text
    with pytest.raises(HandoffRefused, match="test_fine"):
        game.report({"done": "", "it.py": "raise KeyError\n"})
    assert names(game.report({"it.py": "\n"})) == []
    assert "only tolerated failures, so no evidence by itself" in game.reviewer.take("reviewer").text
    assert [run.passed for run in game.judge(ACCEPT).checks] == [True, False]
    evidence = game.project.json("task", "show", "0001-add-a-greeting")["evidence"]
    assert [one["level"] for one in evidence[-2:]] == ["independently_verified", "device_reported"]


def test_any_junit_file_counts_and_its_silence_is_a_doubt(game):
    cases = '<testsuite><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>'
    game.issue({"run.sh": f"echo '{cases}' > $RELAY_JUNIT; exit 1\n"}, "$ sh run.sh")
    assert names(game.report({"run.sh": "exit 0\n"})) == ["tests-silent"]


def test_a_draft_gets_a_baseline_but_not_for_a_check_that_runs_once(game):
    card = card_with("$ true\n$ false\n$ no-such-program") + '\n```check once\n$ touch "$HOME/sent"\n```\n'
    game.project.draft("card", card)
    expected = [
        "baseline: passes already: $ true",
        "baseline: fails already: $ false",
        "baseline: can't run at all (no such program): $ no-such-program",
    ]
    checked, issued = (game.project.relay(command).stdout for command in ("check", "handoff"))
    assert checked.splitlines()[:3] == expected
    assert "\n".join(["ok   5 no check has to pass for this handoff", *expected]) in issued
    assert not os.path.exists(os.path.expanduser("~/sent"))


@pytest.mark.parametrize(("settings", "run_checks"), [("checks = []\n", True), (None, False)])
def test_nothing_runs_without_the_table_or_without_leave(game, settings, run_checks):
    assert game.issue(settings=settings, run_checks=run_checks).event and game.runs() == []
    assert names(game.report({"test.sh": LOG + TWO})) == ([] if settings else ["old-tests-fail"])
    assert ("[proof]" in game.project.relay("doctor").stderr) == bool(settings)


def test_a_copy_is_removed_after_a_kill(game):
    kill = 'case "$PWD" in *relay-copy*) kill -9 $PPID; exit;; esac\n'
    game.issue({"test.sh": LOG + kill + FIVE}, "$ . ./test.sh")
    game.commit({"test.sh": "true\n"})
    game.project.relay("check", code=5)
    deadline = time.monotonic() + 30
    while os.listdir(game.temp) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert game.runs()[-1] == "copy" and not os.listdir(game.temp)
