"""The model's opinions, the gate and the endpoint, against a scripted server."""

import json
from pathlib import Path

import pytest

from relay.base.config import Config
from relay.base.errors import Unavailable
from relay.bookkeeping.classifier import deciding, settings
from relay.bookkeeping.classifier.answers import Candidate, Message, Said
from relay.project import Workspace
from tests.bookkeeping.classifier.scripted import NOOP, TRICKLE, Http, Server, create, link, status

pytestmark = pytest.mark.usefixtures("no_pauses")

OPEN, FINISHED = Candidate("T1", "Add the export"), Candidate("T0", "Add the logo")


def classifier(calls=None):
    workspace = Workspace(Path.home(), Config.default("en", "shop"))
    return deciding.configured(workspace, ([] if calls is None else calls).append)


def judged(text="Why is it slow?", calls=None, **fields):
    return deciding.decide(classifier(calls), Message(text, **fields))


def test_plain_work_takes_one_call(model):
    model.says(request=create("Find why it is slow"))
    calls = []
    assert judged(calls=calls)[:3] == ("CREATE_TASK", "request", "Find why it is slow")
    assert [(call.purpose, call.tokens_in, call.tokens_out, call.error) for call in calls] == [
        ("request", 100, 10, "")
    ]
    schema = model.requests[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["action"]["enum"] == ["NOOP", "CREATE_TASK"]


@pytest.mark.parametrize(
    ("first", "second", "action", "task"),
    [
        (NOOP, NOOP, "NOOP", None),
        (NOOP, create(), "CREATE_TASK", None),
        (NOOP, link(), "LINK_TO_TASK", "T1"),
        (NOOP, "prose", "CREATE_TASK", None),
        (create(), link(), "LINK_TO_TASK", "T1"),
        (create(), NOOP, "CREATE_TASK", None),
        (create(), Http(503), "CREATE_TASK", None),
    ],
)
def test_rechecks_that_disagree_lose_no_work(model, first, second, action, task):
    model.says(request=first, recheck_noop=second, recheck_create=second)
    answer = judged(candidates=[OPEN])
    assert (answer.action, answer.task) == (action, task)
    assert model.requests[1].data == model.requests[0].data  # it never sees the first opinion


@pytest.mark.parametrize(("said", "task"), [({"answer": "Yes"}, "T0"), ({"answer": "no"}, None), ("?", None)])
def test_rework_is_asked_about_a_task_just_finished(model, said, task):
    model.says(request=create(), recheck_rework=said)
    assert judged(finished=FINISHED).rework_of == task


@pytest.mark.parametrize(
    ("gate", "probability", "action", "purposes"),
    [
        ("on", 0.14, "NOOP", ["gate"]),
        ("on", 0.81, "CREATE_TASK", ["gate"]),
        ("on", 0.5, "NOOP", ["gate", "recheck-noop"]),
        ("0.05, 0.4", 0.5, "CREATE_TASK", ["gate"]),
        ("on", "Yes", "NOOP", ["gate", "recheck-noop"]),
        ("on", Http(500), "NOOP", ["gate", "recheck-noop"]),
        ("off", 0.99, "NOOP", ["recheck-noop"]),
    ],
)
def test_the_gate_on_noop(model, monkeypatch, gate, probability, action, purposes):
    monkeypatch.setenv("RELAY_MODEL_GATE", gate)
    model.says(request=NOOP, gate=probability, recheck_noop=NOOP)
    assert (judged().action, model.purposes[1:]) == (action, purposes)


def test_the_gate_never_turns_work_into_noop(model, monkeypatch):
    monkeypatch.setenv("RELAY_MODEL_GATE", "on")
    model.says(request=create(), gate=0.01)
    assert (judged().action, model.purposes) == ("CREATE_TASK", ["request"])


@pytest.mark.parametrize("refusals", [0, 1, 2])
def test_a_message_costs_five_calls_at_most(model, monkeypatch, refusals):
    monkeypatch.setenv("RELAY_MODEL_GATE", "on")
    first = [*[Http(429)] * refusals, NOOP]
    model.says(
        request=first, gate=0.5, recheck_noop=create(), recheck_create=create(), recheck_rework=Http(429)
    )
    assert judged(candidates=[OPEN], finished=FINISHED).action == "CREATE_TASK"
    assert len(model.requests) == 5


def test_retry_after_is_obeyed_within_reason(model, no_pauses):
    model.says(request=[Http(429, (("retry-after", "3"),)), Http(429, (("retry-after", "3600"),)), create()])
    assert (judged().by, no_pauses) == ("request", [3, 10])


def test_a_wrong_key_is_not_tried_again(model):
    model.says(request=Http(401))
    assert (judged().reason, len(model.requests)) == ("HTTP 401", 1)


@pytest.mark.parametrize("unknown", ["response_format", "max_tokens"])
def test_a_server_that_knows_fewer_options(model, unknown):
    def answer(request):
        thinking = '<think>{"action": "NOOP"}?</think>Sure:\n```json\n{"action": "create_task"}\n```'
        return Http(400) if unknown in request.body else thinking

    model.says(request=answer)
    asked = classifier()
    assert asked.request(Message("Add a logo"))[:3] == ("CREATE_TASK", "request", "Add a logo")
    model.requests.clear()
    asked.request(Message("Add another"))
    [sent] = model.requests
    assert {"response_format", "max_tokens", "temperature"} - sent.body.keys() == {unknown}


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("temperature", {"message": "Only the default is supported", "param": "temperature"}),
        ("max_tokens", {"message": "Unsupported: 'max_tokens'. Use 'max_completion_tokens'"}),
        ("response_format", {"message": "This response_format type is unavailable now"}),
        ("thinking", {"message": "Unrecognized request argument supplied: thinking"}),
    ],
)
def test_only_the_parameter_that_is_named_goes(model, monkeypatch, name, error):
    monkeypatch.setenv("RELAY_MODEL_REASONING_EFFORT", "None")
    model.says(request=[Http(400, body=json.dumps({"error": error})), create()])
    assert judged().by == "request"
    first, second = (request.body for request in model.requests)
    assert (first["reasoning_effort"], first.keys() - second.keys()) == ("none", {name})


@pytest.mark.parametrize("names_them", [True, False])
@pytest.mark.parametrize("count", [4, 5])
def test_a_server_that_refuses_one_parameter_after_another(model, monkeypatch, names_them, count):
    unknown = ["temperature", "max_tokens", "response_format", "reasoning_effort", "thinking"][:count]

    def answer(request):
        if name := next((name for name in unknown if name in request.body), None):
            return Http(400, body=json.dumps({"error": f"Unknown: {name}" if names_them else "no"}))
        return NOOP if request.data["message"] == "thanks" else create()

    monkeypatch.setenv("RELAY_MODEL_REASONING_EFFORT", "none")
    model.says(request=answer, recheck_noop=answer)
    assert classifier().request(Message("thanks")).action == "NOOP"
    assert classifier().request(Message("Add a logo"))[:2] == ("CREATE_TASK", "request")
    assert len(model.requests) == 10


def test_a_passing_server_error_drops_nothing(model):
    model.says(request=[Http(500, body='{"error": "grammar pool is busy"}'), Http(500), create()])
    assert judged().by == "request"
    assert model.requests[0].body == model.requests[2].body


def completion(finish_reason, **message):
    return Http(200, body=json.dumps({"choices": [{"message": message, "finish_reason": finish_reason}]}))


def cut_off(content=""):
    return completion("length", content=content, reasoning_content="Hm")


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": '{"action": "NOOP"}?'}]}


def test_an_answer_in_parts_is_read_without_its_thoughts(model):
    answer = {"type": "text", "text": '{"action": "CREATE_TASK"}'}
    model.says(request=completion("stop", content=[answer, THOUGHT]))
    assert judged()[:2] == ("CREATE_TASK", "request")


def test_a_thinking_model_gets_room_to_answer(model):
    def answer(request):
        return NOOP if request.body["max_tokens"] > 1024 else cut_off('<think>{"action": "CREATE_TASK"}?')

    model.says(request=answer, recheck_noop=answer)
    calls = []
    assert judged(calls=calls).action == "NOOP"
    assert [call.error for call in calls] == ["out of tokens before the answer", "", ""]


@pytest.mark.parametrize(
    "answer", [cut_off(), cut_off([THOUGHT]), completion("length", role="assistant"), ""]
)
@pytest.mark.parametrize(("text", "action"), [("thanks", "NOOP"), ("Add a logo", "CREATE_TASK")])
def test_no_answer_is_a_failure_and_makes_no_task_of_chatter(model, answer, text, action):
    model.says(request=answer)
    calls = []
    assert classifier(calls).request(Message(text))[:2] == (action, "fallback")
    assert all(call.error for call in calls)


def test_a_thinking_model_that_runs_out_of_time_makes_no_task_of_chatter(model, monkeypatch):
    monkeypatch.setenv("RELAY_MODEL_SECONDS", "2")
    model.says(request=lambda request: TRICKLE if request.body["max_tokens"] > 1024 else cut_off())
    answer = classifier().request(Message("thanks"))
    assert (answer.action, answer.reason) == ("NOOP", "timeout")


def test_a_trickle_does_not_outlast_the_time_limit(model, monkeypatch):
    monkeypatch.setenv("RELAY_MODEL_SECONDS", "0.3")
    model.says(request=TRICKLE)
    assert judged().reason == "timeout"


def test_a_redirect_is_not_followed(model):
    other = Server()
    model.says(request=Http(307, (("location", f"{other.url}/chat/completions"),)))
    assert (judged().reason, other.requests) == ("HTTP 307", [])
    other.stop()


@pytest.mark.parametrize("key", ["", "our-key"])
def test_only_our_own_key_is_sent(model, monkeypatch, key):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: theirs")
    monkeypatch.setenv("RELAY_MODEL_KEY", key)
    model.says(request=create())
    judged()
    headers = model.requests[0].headers
    assert "theirs" not in json.dumps(headers)
    assert headers.get("authorization", "") == (key and f"Bearer {key}")


def test_what_is_off_the_record_never_reaches_the_model(model):
    model.says(request=create())
    assert judged("Off the record: I am leaving in May.").action == "NOOP"
    earlier = [Said("user", "这条不用记，我五月离职"), Said("assistant", "祝顺利"), Said("user", "hello")]
    judged(context=earlier)
    (request,) = model.requests
    assert [said["text"] for said in request.data["context"]] == ["[off the record]", "hello"]


def test_it_sees_eight_messages_and_both_ends_of_a_long_one(model):
    model.says(request=create())
    judged(f"first {'x' * 50_000} last", context=[Said("user", f"n{n}") for n in range(12)])
    data = model.requests[0].data
    assert [said["text"] for said in data["context"]] == [f"n{n}" for n in range(4, 12)]
    assert (
        data["message"].startswith("first")
        and data["message"].endswith("last")
        and len(data["message"]) < 4100
    )


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (status("verify", waits_for="risk", reason="Drops a column"), ("reply", "verify")),
        (status("verify", reason="It might be wrong"), ("reply", "done")),
        (status("verify", waits_for="decision"), ("reply", "done")),
        ({"action": "REQUEST_REVIEW", "reason": "No tests"}, ("reply", "")),
        (status("todo"), ("fallback", "done")),
        (status("verify", task="T9"), ("fallback", "done")),
        (create(), ("fallback", "done")),
    ],
)
def test_rules_come_after_the_models_word_on_a_reply(model, said, expected):
    model.says(reply=said)
    answer = classifier().reply(Message("Added it.", candidates=[OPEN]))
    assert (answer.by, answer.state) == expected
    assert answer.task == ("T1" if answer.state else None)


# Settings. These are only read: nothing is sent.


@pytest.fixture
def saved():
    settings.path().parent.mkdir(parents=True)
    return settings.path()


def test_the_users_file_as_people_save_it(saved):
    saved.write_bytes(b'\xef\xbb\xbfURL = "https://llm.example/v1"\r\nmodel = "m"\r\ngate = [0.2, 0.9]\r\n')
    assert settings.load() == ("https://llm.example/v1", "m", "", 30, (0.2, 0.9), "")


def test_a_saved_key_goes_to_the_saved_address_only(saved, monkeypatch):
    saved.write_text('url = "https://llm.example/v1"\nmodel = "m"\nkey = "saved"\n')
    monkeypatch.setenv("RELAY_MODEL", "other")
    assert settings.load()[1:3] == ("other", "saved")
    monkeypatch.setenv("RELAY_MODEL_URL", "https://elsewhere.example/v1")
    assert settings.load().key == ""


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ('url = "http://llm.example/v1"', "unencrypted"),
        ('url = "http://localhost.example/v1"', "unencrypted"),
        ('url = "https://me:pw@llm.example/v1"', "`url`"),
        ('url = "llm.example"', "`url`"),
        ('url = "https://llm.example:port"', "`url`"),
        ('url = "http://[::1]:1/v1"\ngate = [0.9, 0.1]', "`gate`"),
        ('url = "http://localhost:1/v1"\nseconds = "soon"', "`seconds`"),
        ('url = "http://localhost:1/v1"\nkey = "密钥"', "`key`"),
        ('uri = "x"', "`uri`"),
        ("url ＝ x", "can't read"),
    ],
)
def test_bad_settings_are_named(saved, lines, named):
    saved.write_text(f'model = "m"\n{lines}\n', "utf-8")
    with pytest.raises(Unavailable, match=named):
        settings.load()
