"""The pages in a real Chromium. `visit` fails a test on any console error or request to another host."""

from tests.project import ASK, CARD, GREET, REPORT
from tests.web.browsing import REFUSED, expect, marker, outcome, press, said, with_markers
from tests.web.test_api import new_task

HOSTILE = (
    '<script>alert(1)</script><img src=x onerror=alert(2)>"><b id=planted> [a](javascript:alert(3))'
    " [b](data:text/html,x) ![c](http://localhost:PORT/c.png) [d](/v1/now) {{ 7*7 }}"
)


def test_a_handoff_in_a_terminal_appears_with_no_reload_and_spares_what_is_typed(issued, serve, visit):
    page = visit(serve(issued), permissions=["clipboard-read", "clipboard-write"])
    assert "token" not in page.url
    expect(page.locator(".say b")).to_have_text("go execute")
    page.evaluate("window.untouched = true")
    page.keyboard.press("/")
    page.keyboard.type("Half a thou")
    issued.deliver()
    expect(page.locator(".say b")).to_have_text("go review")
    expect(page.locator(".court")).to_have_attribute("data-turn", "reviewer")
    assert page.evaluate("window.untouched")

    page.keyboard.type("ght")
    page.keyboard.press("Control+Enter")
    outcome(page, "applied", "next brief")
    assert "Half a thought" in issued.relay("take", "reviewer").stdout
    page.keyboard.press("Escape")
    page.keyboard.press("c")
    outcome(page, "copied", "go review")
    assert page.evaluate("navigator.clipboard.readText()") == "go review"


def test_the_focus_stays_when_something_above_it_goes(issued, serve, visit):
    page = visit(serve(issued))
    page.keyboard.press("/")
    page.evaluate("document.querySelector('.say').insertAdjacentHTML('afterend', ' <p id=going></p>')")
    issued.deliver()
    expect(page.locator("#going")).to_have_count(0)
    expect(page.locator("#tell-project textarea")).to_be_focused(timeout=1000)


def test_set_a_goal_answer_a_question_and_recall_a_card(project, serve, visit):
    page = visit(serve(project))
    page.get_by_placeholder("What should they work on next?").fill("Greet people")
    press(page, "Send")
    expect(page.locator(".say b")).to_have_text("go review")

    project.judge(ASK)
    expect(page.locator("#needs")).to_contain_text("Should it greet in Chinese too?")
    expect(page).to_have_title("(1) Now · project · relay")
    page.get_by_placeholder("Your answer").fill("要，也用中文")
    press(page, "Answer")
    expect(page.locator("#needs")).to_contain_text("Nothing needs you")
    assert "要，也用中文" in project.state["awaiting"]

    project.issue()
    press(page, "Recall")
    page.get_by_label("Reason").fill("Wrong card")
    press(page.locator("dialog[open]"), "Recall")
    outcome(page, "applied", "back with the reviewer")
    assert project.state["turn"] == "reviewer"


def test_accept_note_and_correct_a_task(project, serve, visit):
    task = new_task(project)
    project.relay("task", "start", task)
    project.relay("task", "submit", task, "--reason", "Please read them")
    page = visit(serve(project), tolerated=REFUSED)
    press(page, "Accept")
    outcome(page, "applied", "Accepted: Write the notes")
    assert project.json("task", "show", task)["level"] == "user_accepted"

    page.goto(f"/tasks/{task}")
    page.get_by_placeholder("Add a note").fill("Reads **well**")
    press(page, "Add note")
    expect(page.locator(".timeline strong")).to_have_text("well")

    press(page, "Correct…")
    press(page, "Cancel")
    assert project.json("task", "show", task)["state"] == "done"
    press(page, "Correct…")
    page.get_by_label("New state").select_option("doing")
    page.get_by_label("Reason").fill("A section is missing")
    project.relay("task", "set", task, "todo", "--reason", "Meanwhile, in a terminal")
    expect(page.locator("main > header .pill")).to_have_text("Todo")
    press(page, "Correct the state")
    outcome(page, "refused", "it has changed since")

    expect(page.locator("#to-done")).to_be_attached()
    press(page, "Correct…")
    expect(page.get_by_label("Reason")).to_have_value("A section is missing")
    press(page, "Correct the state")
    outcome(page, "applied", "Now doing")
    assert project.json("task", "show", task)["reason"] == "A section is missing"


def test_an_action_whose_answer_is_lost_is_applied_once(project, serve, visit):
    task = new_task(project)
    page = visit(serve(project), f"/tasks/{task}", tolerated=["ERR_FAILED"])
    page.route("**/v1/actions/note*", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_placeholder("Add a note").fill("Once")
    press(page, "Add note")
    outcome(page, "lost", "safe to send this again")
    press(page, "Add note")
    outcome(page, "applied", "on the timeline")
    assert len(project.json("task", "show", task)["notes"]) == 1


def test_settle_the_inbox_and_decide(project, serve, visit):
    with_markers(project)
    task, server = new_task(project), serve(project)
    seen = project.json("task", "show", task)["fingerprint"]
    page = visit(server, "/inbox?tray=unrecorded", tolerated=REFUSED)
    server.send(
        said("prompt", "Good morning!", "other"),
        marker("decision:new", 1, topic="Ship on Friday?"),
        marker("task:assign", 2),
        marker("task:sleep", 3, key=task, expect=seen, target="blocked"),
    )
    press(page, "This was a task")
    outcome(page, "applied", "Recorded: TASK-")
    assert "doing  Good morning\n" in project.relay("task", "list").stdout

    page.get_by_role("link", name="Quarantined").click()
    press(page, "Dismiss")
    expect(page.locator("main")).to_contain_text("Nothing here")

    page.get_by_role("link", name="Manual").click()
    expect(page.get_by_role("button", name="Record it")).to_be_visible()
    project.relay("task", "start", task)
    press(page, "Record it")
    outcome(page, "refused", "it has changed since")
    expect(page.locator("[data-sending]")).to_have_count(0)
    press(page, "Record it")
    outcome(page, "applied", task)
    assert project.json("task", "show", task)["state"] == "blocked"

    page.goto("/")
    page.get_by_text("Ship on Friday?").click()
    page.get_by_placeholder("What did you decide?").fill("Yes")
    press(page, "Decide")
    outcome(page, "applied", "Decided: Ship on Friday?")
    assert server.read("/now")["workspaces"][0]["needs"]["decisions"]["total"] == 0


def test_pause_and_resume(project, serve, visit):
    server = serve(project)
    page = visit(server, "/system")
    press(page, "Pause")
    expect(page.locator("#health")).to_contain_text("Bookkeeping is paused")
    server.send(said("prompt", "Fix the broken link in the README"))
    expect(page.locator("td .pill", has_text="waiting")).to_be_visible()
    assert project.json("health", code=1)["paused"]
    press(page, "Resume")
    expect(page.locator("td .pill", has_text="applied")).to_be_visible()
    expect(page.locator("#health")).to_contain_text("Bookkeeping is healthy")


def test_what_people_and_agents_wrote_stays_text(project, serve, visit):
    with_markers(project)
    server = serve(project)
    hostile = HOSTILE.replace("PORT", str(server.port))  # to the browser, another host
    project.issue(CARD.replace("Add a greeting", hostile))
    project.commit("greet.sh", f"{GREET}# {hostile}\n")
    project.report(f"{REPORT}\n{hostile}\n\n| a |\n| :-: |\n| b |\n")
    project.judge(f"{ASK}\n{hostile}\n")
    names = {"RELAY_DEVICE": hostile}
    task = project.relay("task", "new", hostile, "--goal", hostile, **names).stdout.strip()
    project.relay("task", "note", task, hostile)
    server.send(said("reply", f"[task:assign] {hostile}", hostile), marker("decision:new", 1, topic=hostile))
    page = visit(server)
    for path in ("/inbox", "/", "/relay", "/tasks", f"/tasks/{task}", "/overview", "/system"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<script>alert(1)</script>")
        assert page.locator("main :is(script, img, #planted, [onerror], [style])").count() == 0
        links = page.locator("main a[href]").evaluate_all("all => all.map(a => a.getAttribute('href'))")
        assert [href for href in links if href.startswith(("javascript:", "data:", "/v1"))] == []


def test_keys_language_theme_and_a_narrow_screen(issued, serve, visit):
    new_task(issued, "写发布说明 " + "x" * 300)
    page = visit(serve(issued), viewport={"width": 360, "height": 700}, color_scheme="light")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    with page.expect_navigation():
        page.keyboard.press("l")
    expect(page.locator(".say")).to_contain_text("对执行方说去执行")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

    for key, name in zip("654213", ("系统", "收件箱", "总览", "接力", "当前", "任务"), strict=True):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("/")
    page.keyboard.type("发布")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("写发布说明")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_phone_shows_whole_titles_and_every_column_of_a_day(project, serve, visit):
    title = "Rewrite the notes for the spring release, and have them read"
    task = new_task(project, title)
    project.relay("task", "set", task, "verify", "--reason", "Written")
    page = visit(serve(project), viewport={"width": 375, "height": 700})
    fits = "element => element.scrollWidth <= element.clientWidth"
    assert page.locator("#needs").get_by_role("link", name=title).evaluate(fits)
    page.goto("/tasks")
    assert page.locator("tbody .wide").bounding_box()["width"] >= 120
    project.relay("task", "accept", task)
    page.goto("/overview")
    assert page.locator(".scrolls:has(.daily)").evaluate(fits)
