"""A real `relay serve`, and plain HTTP to it."""

import http.client
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests import fork_server


class Answer(NamedTuple):
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def refusal(self):
        return self.status, self.json["error"]["code"]


class Served:
    def __init__(self, cwd, *args, fork=True, **env):
        env = {**os.environ, **env}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            ["relay", *map(str, args), "--json"],
            cwd=cwd,
            env=fork_server.with_stand_ins(env) if fork else env,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        printed = self.process.stdout.readline()
        assert b'"url"' in printed, (printed, self.stop())
        self.started = json.loads(printed)
        self.url, self.port = self.started["url"], self.started["port"]
        self.origin, _, self.token = self.url.partition("/?token=")
        self.device_token = Path(self.started["device_token_file"]).read_text().strip()

    def stop(self):
        """Returns all that it wrote after its address."""
        if not self._log.closed:
            self.process.terminate()
            rest = self.process.communicate(timeout=60)[0]
            with self._log:
                self._log.seek(0)
                self._written = (rest + self._log.read()).decode()
        return self._written

    def request(self, method, path, body=None, token=..., **headers):
        token = self.token if token is ... else token
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if token is not None:
            headers["Authorization"] = f"Bearer {token}"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(
                method, path, json.dumps(body) if type(body) in (dict, list) else body, headers
            )
            response = connection.getresponse()
            found = {name.lower(): value for name, value in response.getheaders()}
            return Answer(response.status, found, response.read().decode())
        finally:
            connection.close()

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def read(self, path):
        answer = self.get(f"/v1{path}")
        assert answer.status == 200, answer.text
        return answer.json

    def act(self, name, key=None, **fields):
        return self.request(
            "POST", f"/v1/actions/{name}", fields, **({"Idempotency_Key": key} if key else {})
        )

    def send(self, *events):
        return self.request("POST", "/v1/events:batch", {"events": list(events)}, self.device_token)
