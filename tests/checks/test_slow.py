"""Checks that outlast a command: progress, `--wait`, joining, and all that ends them."""

import re
import signal
import threading

import pytest

from relay import Relay, RelayError, StillRunning
from relay.checks import job, waiting
from tests.project import REPORT, card_with
from tests.runner.sides import background, gone, kill_everything, process_in, until

pytestmark = [pytest.mark.posix, pytest.mark.spawns]


class Slow:
    """A reported card whose check makes a file, and then runs until it is given an exit code."""

    def __init__(self, project, folder):
        self.project, self.root, self.pids, self.code = (
            project,
            project.root,
            folder / "pids",
            folder / "code",
        )
        wait = f"until [ -s {self.code} ]; do sleep 0.05; done; exit $(cat {self.code})"
        project.issue(card_with(f"$ date > product; echo $$ >> {self.pids}; {wait}"))
        project.draft("report", REPORT)

    @property
    def starts(self):
        return len(self.pids.read_text().split()) if self.pids.exists() else 0

    def finish(self, code=0):
        self.code.write_text(str(code))
        until(lambda: not job.is_alive(self.root))


@pytest.fixture
def slow(project, tmp_path):
    yield Slow(project, tmp_path)
    job.stop(project.root)


def test_wait_returns_and_later_commands_join_the_same_run(slow):
    project = slow.project
    first = project.json("check", "--wait", "0", code=6)["error"]
    process_in(slow.pids)
    assert "still running" in project.relay("handoff", "--wait", "0.1", code=6).stderr
    assert (first["code"], job.running(slow.root).role) == ("still-running", "executor")
    assert "joins them" in project.relay("take", "executor").stdout
    slow.finish()

    result = project.relay("handoff", "--wait", "0")

    assert slow.starts == 1 and project.state["turn"] == "reviewer"
    assert "made by its checks or its client: product" in result.stderr


def test_a_failure_that_nobody_waited_for_is_told_once(slow):
    slow.project.relay("handoff", "--wait", "0", code=6)
    slow.finish(3)

    assert "exited with 3" in slow.project.relay("handoff", "--wait", "0", code=1).stderr
    assert slow.starts == 1
    slow.finish(0)
    slow.project.relay("handoff")
    assert slow.starts == 2


def test_a_result_counts_only_for_the_work_that_it_began_on(slow):
    slow.project.relay("handoff", "--wait", "0", code=6)
    slow.project.commit("late.txt", "changed meanwhile")
    slow.finish()
    slow.project.write("forgotten.txt", "made after the checks")

    assert "not committed: forgotten.txt" in slow.project.relay("handoff", code=1).stderr
    assert slow.starts == 2


def test_uncommitted_work_is_named_before_the_checks_end(slow):
    slow.project.write("forgotten.txt", "left by a formatter")
    with background(slow.project, "handoff") as handoff:
        first = handoff.stderr.readline()
        slow.finish()
        assert handoff.wait() == 1
    assert first.endswith("will be refused unless you commit, remove or ignore: forgotten.txt)\n")


def test_a_retry_joins_the_checks_of_a_killed_handoff(slow):
    with background(slow.project, "handoff") as killed:
        process_in(slow.pids)
        killed.kill()
    with background(slow.project, "handoff") as retry:
        assert retry.stderr.readline().startswith("running for ")
        slow.finish()
        assert retry.wait() == 0
    assert slow.starts == 1


def test_a_signal_ends_joined_checks_too(slow):
    slow.project.relay("check", "--wait", "0", code=6)
    check = process_in(slow.pids)
    with background(slow.project, "handoff") as joiner:
        joiner.stderr.readline()
        joiner.send_signal(signal.SIGTERM)
        joiner.wait()
    assert gone(check)
    assert job.running(slow.root) is None


def test_a_recall_ends_the_checks(slow):
    with background(slow.project, "handoff") as handoff:
        check = process_in(slow.pids)
        slow.project.relay("recall", "--reason", "No")
        assert gone(check) and handoff.wait() == 3


def test_checks_that_died_with_their_sandbox_are_not_running(slow):
    with background(slow.project, "handoff", "--wait", "100") as handoff:
        process_in(slow.pids)
        kill_everything(handoff)
    until(lambda: job.running(slow.root) is None)

    assert "again without --wait" in slow.project.relay("handoff", "--wait", "0", code=6).stderr


def test_a_check_ends_with_its_job(slow):
    slow.project.relay("check", "--wait", "0", code=6)
    check = process_in(slow.pids)
    check.parent().kill()

    until(lambda: gone(check) and not job.is_alive(slow.root))
    assert "The last run was killed" in slow.project.relay("check", "--wait", "0", code=6).stderr


def test_a_committed_report_is_no_anomaly_while_its_checks_run(slow):
    slow.project.git("add", "reports")
    slow.project.git("commit", "-qm", "Report")
    slow.project.relay("handoff", "--wait", "0", code=6)
    slow.project.relay("look")
    slow.finish()

    assert slow.project.json("look", code=4)["error"]["code"] == "turn-not-flipped"


def test_a_program_gets_progress_and_can_cancel(slow, monkeypatch, capfd):
    monkeypatch.setattr(waiting, "FIRST_PROGRESS_SECONDS", 0)
    relay, cancel, seen = Relay.open(slow.root), threading.Event(), []
    with pytest.raises(StillRunning):
        relay.check(wait=0)
    check = process_in(slow.pids)

    with pytest.raises(RelayError) as stopped:
        relay.handoff(progress=lambda progress: (seen.append(progress), cancel.set()), cancel=cancel)

    assert stopped.value.code == "cancelled" and seen[0].step.startswith("date > product")
    assert gone(check) and relay.state().role == "executor"
    assert capfd.readouterr() == ("", "")


def test_the_brief_advises_wait_after_a_slow_run(issued):
    issued.relay("check", code=1)
    assert "--wait" not in issued.relay("take", "executor").stdout
    [log] = (issued.root / ".relay/checks").iterdir()
    log.write_text(re.sub(r'"seconds": [\d.]+', '"seconds": 130', log.read_text()))

    assert "last took 130 s" in issued.relay("take", "executor").stdout


def test_the_brief_advises_wait_after_a_slow_baseline(project):
    project.configure("[proof]\n")
    project.issue(card_with("$ false"))
    last = job.last(project.root)
    assert last.took > 0
    last._replace(took=130).save(project.root)

    assert "last took 130 s" in project.relay("take", "executor").stdout


def test_the_progress_of_a_slow_run_advises_wait(slow):
    slow.project.relay("check", "--wait", "0", code=6)
    process_in(slow.pids)
    running = job.running(slow.root)
    running._replace(began=running.began - 100).save(slow.root)

    with background(slow.project, "handoff") as handoff:
        assert "run it again with `--wait 100`" in handoff.stderr.readline()
        slow.finish()


def test_repeating_wait_ends_where_a_check_rewrites_a_tracked_file(project, tmp_path):
    project.commit("product", "")
    go = tmp_path / "go"
    project.issue(card_with(f"$ echo $$ >> product; until rm {go}; do sleep 0.05; done"))
    for _ in range(2):
        project.relay("check", "--wait", "0", code=6)
        go.touch()
        until(lambda: not job.is_alive(project.root))

    assert "a check rewrites a file" in project.relay("check", "--wait", "0", code=1).stderr


def test_progress_names_the_earlier_card_whose_check_runs(empty, tmp_path):
    project = empty
    project.init(proof=True)
    hold, pids = tmp_path / "hold", tmp_path / "pids"
    project.relay("tell", "Greet and part")
    project.relay("plan", "--add", "Part")
    project.issue(card_with(f"$ while [ -f {hold} ]; do echo $$ > {pids}; sleep 0.05; done"))
    project.deliver()
    project.judge()
    project.issue(card_with("$ true").replace("a greeting", "a farewell"))
    project.commit("part.sh", "echo Bye\n")
    hold.touch()
    with background(project, "check") as check:
        until(pids.exists)
        step = job.running(project.root).step
        hold.unlink()
        check.wait()
    assert step.startswith("a check of the earlier card 0001-add-a-greeting: while ")
