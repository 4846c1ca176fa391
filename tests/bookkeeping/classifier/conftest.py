from datetime import UTC, datetime

import pytest

from relay.bookkeeping import control, envelopes, journal, modes
from relay.bookkeeping.inbox import items
from relay.bookkeeping.inbox.store import Inbox
from relay.bookkeeping.pipeline import worker
from relay.ledger.store import Ledger
from relay.project import Workspace
from relay.tasks import queries
from tests.bookkeeping.classifier.scripted import Server

SESSION = "claude:0a1b2c3d"


@pytest.fixture
def model(monkeypatch):
    server = Server()
    monkeypatch.setenv("RELAY_MODEL_URL", server.url)
    monkeypatch.setenv("RELAY_MODEL", "scripted")
    yield server
    server.stop()


@pytest.fixture
def no_pauses(monkeypatch):
    """The pauses between retries are noted and not taken."""
    taken = []
    monkeypatch.setattr("relay.bookkeeping.classifier.endpoint.sleep", taken.append)
    return taken


@pytest.fixture
def talk(project):
    return Conversation(project)


class Conversation:
    """One session, through the real spool, worker and ledger, in this process."""

    def __init__(self, project):
        self.project, self.turn = project, 0
        with Inbox(self.workspace) as inbox:
            control.switch(inbox, "apply")

    @property
    def workspace(self):
        return Workspace(self.project.root.resolve())

    def envelope(self, kind, text="", turn=None):
        """What a hook would spool now, to be sent at any time."""
        self.turn += kind == "prompt"
        fields = {"kind": kind, "session": SESSION, "client": "claude", "turn": f"turn-{turn or self.turn}"}
        return fields | {"text": text, "time": datetime.now(UTC).isoformat()}

    def send(self, *sent):
        for envelope in sent:
            envelopes.submit(self.workspace, envelope)
        assert not worker.drain(self.workspace)["failed"], self.rows("SELECT error FROM jobs")

    def user(self, text):
        self.send(self.envelope("prompt", text))

    def agent(self, text, turn=None):
        self.send(self.envelope("reply", text, turn))

    def writes(self, path):
        self.project.write(path, "content\n")
        journal.add(self.project.root, SESSION, f"turn-{self.turn}", path, journal.OK)

    def tasks(self, shadow=False):
        with Ledger(self.workspace, modes.location(shadow)) as ledger:
            return sorted(queries.select(ledger, queries.ALL), key=lambda task: task.created)

    def states(self):
        return [task.state for task in self.tasks()]

    def items(self, *kinds):
        with Inbox(self.workspace) as inbox:
            return items.listing(inbox, kinds).rows

    def rows(self, sql):
        with Inbox(self.workspace) as inbox:
            return inbox.rows(sql)
