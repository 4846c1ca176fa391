"""Who gets in, and what stays out."""

import json
import socket

import psutil
import pytest

from tests.project import Project
from tests.web.served import Served

PAGES = ("/now", "/relay", "/tasks", "/overview", "/inbox", "/system")
READS = ("/", *PAGES, "/tasks/0001", *(f"/v1{path}" for path in (*PAGES, "/tasks/0001", "/pulse")))
ACTIONS = ("tell", "recall", "accept", "set", "note", "decide", "settle", "pause", "resume")
PROMPT = {"kind": "prompt", "session": "phone:1", "text": "Fix the broken link in the README"}
LIMIT = 1024 * 1024


@pytest.fixture(scope="module")
def shared(staged, tmp_path_factory):
    """One server for the tests that must change nothing, which is asserted at the end."""
    project = staged(Project.init, tmp_path_factory.mktemp("guards") / "project")
    server, before = Served(project.root, "serve", "--port", 0, fork=False), project.snapshot()
    yield server
    assert server.read("/system")["health"]["ok"] and server.read("/system")["jobs"]["total"] == 0
    assert server.stop() == ""
    assert project.snapshot() == before


def test_every_route_needs_the_admin_token(shared):
    for token in (None, "", "wrong", shared.token[:-1], shared.token + "x", "é", shared.device_token):
        assert {shared.get(path, token=token).status for path in READS} == {401}
        for name in ACTIONS:
            answer = shared.request("POST", f"/v1/actions/{name}", {"text": "x"}, token)
            assert answer.refusal == (401, "admin-token")
    for token in ("", "wrong", "%E4%B8%AD", shared.device_token):
        answer = shared.get(f"/?token={token}", token=None)
        assert (answer.status, answer.headers.get("set-cookie")) == (401, None)
        assert "project" not in answer.text


def test_the_event_door_takes_only_the_device_token(shared):
    for token in (None, "wrong", shared.token):
        answer = shared.request("POST", "/v1/events:batch", {"events": [PROMPT]}, token)
        assert answer.refusal == (401, "device-token")


def test_the_printed_address_leaves_a_cookie_that_can_only_read(shared):
    answer = shared.get(f"/?token={shared.token}", token=None)
    cookie, *flags = answer.headers["set-cookie"].lower().split("; ")
    assert {"httponly", "samesite=strict"} <= set(flags)
    assert shared.token not in answer.text + answer.headers["set-cookie"]
    assert shared.get("/v1/now", token=None, Cookie=cookie).status == 200
    assert shared.request("POST", "/v1/actions/pause", {}, None, Cookie=cookie).status == 401
    assert shared.request("POST", "/v1/actions/pause", {}, cookie.partition("=")[2]).status == 401
    assert shared.request("POST", f"/v1/actions/pause?token={shared.token}", {}, None).status == 401


@pytest.mark.parametrize("host", ["example.com", "127.0.0.1.example.com", "localhost:1@example.com", ""])
def test_a_foreign_host_is_refused(shared, host):
    for path in ("/", "/v1/now", "/static/app.js", "/v1/ping", "/tasks/", "/nothing"):
        assert shared.get(path, Host=host).status == 403


@pytest.mark.parametrize("origin", ["http://example.com", "null", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_a_foreign_origin_is_refused(shared, origin):
    for method, path, token in (
        ("GET", "/v1/now", shared.token),
        ("POST", "/v1/actions/pause", shared.token),
        ("OPTIONS", "/v1/actions/pause", None),
        ("POST", "/v1/events:batch", shared.device_token),
    ):
        answer = shared.request(method, path, None, token, Origin=origin)
        assert answer.refusal == (403, "foreign-origin")
        assert not any(name.startswith("access-control") for name in answer.headers)


def test_its_own_origin_and_a_tunnel_are_let_in(shared):
    assert shared.get("/", Origin=shared.origin).status == 200
    assert shared.get("/", Host="localhost:9000", Origin="http://localhost:9000").status == 200


def test_it_listens_on_loopback_only(shared):
    sockets = psutil.Process(shared.process.pid).net_connections()
    assert [tuple(one.laddr) for one in sockets if one.status == "LISTEN"] == [("127.0.0.1", shared.port)]


@pytest.mark.parametrize(
    "path",
    [
        "/relay.toml",
        "/static/../app.py",
        "/static/..%2fapp.py",
        "/static/%2e%2e%5capp.py",
        "/tasks/..%2f..%2frelay.toml",
        "/relay?card=..%2fAGENTS",
        "/relay?card=../.relay/web/admin-token",
        "/relay?card=%00",
        "/tasks?w=..",
    ],
)
def test_no_address_names_a_file(shared, path):
    answer = shared.get(path)
    assert answer.status == 404
    assert shared.token not in answer.text


@pytest.mark.parametrize(
    "query",
    [
        "tasks?page=-1",
        "tasks?page=" + "9" * 30,
        "tasks?since=x",
        "tasks?state=x",
        "tasks?day=2026-02-30",
        "tasks?day=2026-02-03&state=x",
        "overview?days=x",
        "relay?rounds=²",
        "inbox?tray=x",
        "system?limit=1e3",
    ],
)
def test_a_bad_parameter_is_explained(shared, query):
    query = query.replace("²", "%C2%B2")
    error = shared.get(f"/v1/{query}")
    assert (error.status, bool(error.json["error"]["hint"])) == (400, True)
    assert shared.get(f"/{query}").status == 400


@pytest.mark.parametrize(
    "query",
    [
        "tasks?q=%00%ED%A0%80%25_'",
        "tasks?page=999999",
        "overview?days=999999",
        "relay?rounds=9",
        "now?lang=x",
    ],
)
def test_an_odd_parameter_does_no_harm(shared, query):
    assert shared.get(f"/{query}").status == 200


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"\xff\xfe\xfd",
        b"[" * 100_000,
        b"[]",
        b"null",
        b"{}",
        b'{"text": []}',
        b'{"text": "a", "baton": "b"}',
    ],
    ids=range(8),
)
def test_a_malformed_action_is_refused(shared, body):
    assert shared.request("POST", "/v1/actions/tell", body).status == 400


def test_an_unknown_action_is_refused(shared):
    assert shared.act("handoff").refusal == (404, "no-action")


def test_a_body_past_the_limit_gets_413(shared):
    for path, token in (("/v1/actions/tell", shared.token), ("/v1/events:batch", shared.device_token)):
        announced = shared.request("POST", path, None, token, Content_Length=str(LIMIT + 1))
        chunked = shared.request("POST", path, iter([b" " * LIMIT, b" "]), token)
        assert announced.refusal == chunked.refusal == (413, "too-large")
    at_the_limit = b"[]".ljust(LIMIT)
    assert shared.request("POST", "/v1/events:batch", at_the_limit, shared.device_token).status == 202
    assert shared.send(*[PROMPT] * 501).refusal == (413, "too-large")


def test_one_invalid_event_refuses_its_whole_batch(shared):
    answer = shared.send(PROMPT, {"kind": "shout", "session": "phone:1", "text": "x"})
    assert answer.refusal == (400, "bad-event")
    assert answer.json["error"]["message"].startswith("events[1]")
    assert shared.request("POST", "/v1/events:batch", {}, shared.device_token).refusal == (400, "no-events")
    assert shared.read("/system")["health"]["spooled"] == 0


def test_a_taken_port_is_named_and_a_free_one_used(project, serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        server = serve(project, "serve", "--port", port)
        assert server.port != port and server.get("/").status == 200
        assert server.started["workspaces"] == {"project": str(project.root)}
        assert (
            f"port {port} is taken or not allowed, so this dashboard is on port {server.port}"
            in server.stop()
        )


def test_tokens_are_private_and_outlive_a_restart(project, serve):
    first = serve(project)
    assert first.get(f"/?token={first.token}").status == 200
    assert first.act("tell", key="k", text="A goal").status == 200
    assert first.send(PROMPT).status == 202
    first.stop()
    holders = [
        file.relative_to(project.root).as_posix()
        for file in project.root.rglob("*")
        if file.is_file()
        and any(token.encode() in file.read_bytes() for token in (first.token, first.device_token))
    ]
    assert sorted(holders) == [".relay/web/admin-token", ".relay/web/device-token"]
    assert project.git("status", "--porcelain") == project.git("ls-files", ".relay") == ""

    again = serve(project)
    assert (again.token, again.device_token) == (first.token, first.device_token)
    renewed = serve(project, "serve", "--new-tokens")
    assert not {renewed.token, renewed.device_token} & {first.token, first.device_token}


@pytest.mark.posix
def test_a_token_that_came_with_a_clone_is_replaced(project, serve):
    file = project.write(".relay/web/admin-token", "a" * 32)
    file.chmod(0o644)
    assert serve(project).token != "a" * 32
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.posix
def test_a_document_that_is_a_link_is_not_followed(reported, serve, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Not for the page")
    server, report = serve(reported), reported.root / reported.state["report"]
    assert "greet.sh is in place" in server.read("/relay")["card"]["steps"][1]["document"]["text"]
    for target in (outside, reported.write(".env", "Not for the page")):
        report.unlink()
        report.symlink_to(target)
        assert server.read("/relay")["card"]["steps"][1]["document"]["text"] is None
        assert "Not for the page" not in json.dumps([server.get(path).text for path in READS])


def test_outside_a_workspace_it_says_so(empty):
    assert "no relay.toml" in empty.relay("serve", code=5).stderr
