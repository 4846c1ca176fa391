"""The Now page in a browser: a run, a running check, the plan, and the whole question."""

import re

import pytest

from tests.depth import if_thorough
from tests.project import ASK, CARD, GREET, REPORT, card_with
from tests.runner.sides import arguments, background, kill_everything, play
from tests.web.browsing import expect, outcome, press

LINGERS = (
    """echo '{"type": "assistant", "message": {"content": [{"text": "Reading <b>it</b>"}]}}'; sleep 600"""
)


@pytest.mark.posix
def test_a_run_is_shown_and_stopped_and_every_end_needs_you(issued, serve, visit):
    page = visit(serve(issued))
    playing, needs = page.locator("[data-playing]"), page.locator("#needs")
    with background(issued, *arguments(LINGERS)) as run:
        expect(playing).to_contain_text("Playing unattended: the executor")
        expect(playing.locator(".log")).to_have_text("Reading <b>it</b>")
        expect(playing).to_contain_text(re.compile(r"turn 1, for \d+:\d\d.*no cost reported", re.S))
        expect(playing).not_to_contain_text("for 0:00")
        expect(page.locator(".say")).to_have_count(0)  # the phrase would start a second agent
        press(page, "Stop the run")
        run.wait(120)
    expect(needs).to_contain_text("Stopped runs")
    expect(page).to_have_title(re.compile(r"^\(1\)"))

    with background(issued, *arguments(LINGERS)) as run:
        expect(playing.locator(".log")).to_be_visible()
        issued.commit(
            report := f"reports/{issued.state['card']}.1.md", REPORT
        )  # its agent is yet to hand off
        page.reload()
        expect(needs).to_contain_text("Nothing needs you")
        issued.remove(report)
        kill_everything(run)
    expect(needs).to_contain_text("killed")
    expect(playing).to_have_count(0)

    issued.commit("greet.sh", GREET)
    stopped = play(issued, "--max-turns", "1", code=1)
    expect(needs).to_contain_text(stopped["message"].replace("`", ""))
    issued.judge()
    expect(needs).not_to_contain_text("Stopped runs")
    expect(needs).to_contain_text("project has nothing to do")


@pytest.mark.posix
@pytest.mark.parametrize("records", ["aside", *if_thorough("tracked")])
def test_a_handoff_whose_checks_run_is_no_anomaly(empty, serve, visit, records, tmp_path):
    empty.init_aside() if records == "aside" else empty.init()
    gate = tmp_path / "gate"
    gate.touch()
    empty.issue(card_with(f"$ until test -e {gate}; do sleep 0.1; done; sh greet.sh Ada\nHello, Ada"))
    gate.unlink()
    empty.commit("greet.sh", GREET)
    empty.commit(f"reports/{empty.state['card']}.1.md", REPORT)
    server = serve(empty)
    page = visit(server)
    expect(page.locator("#needs")).to_contain_text("anomaly")
    with background(empty, "handoff") as handoff:
        expect(page.locator("#checking-project")).to_contain_text("until test -e")
        expect(page.locator("#needs")).to_contain_text("Nothing needs you")
        expect(page.locator("[role=alert], .say")).to_have_count(0)
        gate.touch()
        assert handoff.wait(120) == 0
    expect(page.locator(".say b")).to_have_text("go review")
    page.goto("/relay")
    expect(page.locator(".timeline")).to_contain_text("greet.sh is in place")
    expect(page.locator(".diff .added")).to_contain_text("Hello, $1")
    assert (".handoff/reports/" in page.inner_text(".timeline")) == empty.aside


def test_the_plan_the_queue_and_the_memories_and_a_change_of_goal(project, serve, visit):
    goal = "Greet people in every language that they speak, " * 4 + "and say goodbye"
    project.commit("PLAN.md", "- [ ] Greet\n- [ ] Wave\n")
    project.relay("tell", "--goal", goal)
    project.relay("plan", "PLAN.md")
    project.relay("remember", "Keep to POSIX sh")
    project.draft("card", f"{CARD}\nCovers: 1\n")
    project.issue(f"{CARD}\nCovers: 2\n".replace("Add a greeting", "Wave back"))
    page = visit(serve(project), viewport={"width": 360, "height": 700})
    expect(page.locator("#plan-project")).to_contain_text(re.compile("0 / 2.*Greet.*Wave", re.S))
    expect(page.locator("#queue-project")).to_contain_text("Wave back")
    expect(page.locator("#memories-project")).to_contain_text("Keep to POSIX sh")
    whole = "p => p.scrollWidth <= p.clientWidth && p.scrollHeight <= p.clientHeight"
    expect(page.locator(".goal p")).to_have_text(goal)
    assert page.locator(".goal p").evaluate(whole)

    press(page, "Change…")
    page.get_by_role("textbox", name="Goal").fill("Only greet")
    press(page, "Set the goal")
    outcome(page, "applied", "The goal is set")
    expect(page.locator("#queue-project")).to_contain_text("held")
    assert project.json("status")["goal"] == "Only greet"


def test_a_question_with_no_card_is_whole_and_its_answer_is_on_the_timeline(project, serve, visit):
    project.relay("tell", "Greet people")
    page = visit(serve(project), tolerated=["status of 409"])
    page.get_by_placeholder("Leave a remark").fill("Half a thought")
    project.judge(f"{ASK}\n{'There is much to weigh. ' * 40}\n\n1. English only\n2. **Both**\n")
    question = page.locator("#question-project")
    expect(question.locator("h3")).to_have_text("Which language?")
    expect(question.locator("ol li")).to_have_text(["English only", "Both"])

    # What was typed as a remark stays, and is not taken for the answer.
    expect(page.get_by_placeholder("Leave a remark")).to_have_value("Half a thought")
    press(page, "Send")
    outcome(page, "refused", "question")
    page.get_by_placeholder("Your answer").fill("Both, please")
    with page.expect_navigation():
        press(page, "中文")
    expect(page.locator("#tell-project textarea")).to_have_value("Half a thought")
    expect(question.locator("textarea")).to_have_value("Both, please")
    expect(page.locator(".budgets")).to_contain_text("状态")
    question.get_by_role("button").click()
    expect(page.locator("#lately-project")).to_contain_text("Both, please")

    page.goto("/relay")
    expect(page.locator(".timeline ol li")).to_have_text(["English only", "Both"])
    expect(page.locator(".tone-step-answer")).to_contain_text("Both, please")
