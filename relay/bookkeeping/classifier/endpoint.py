"""Talking to an OpenAI-compatible server: time limits, retries, and servers that know fewer options."""

import asyncio
import json
import re
import ssl
from collections.abc import Callable, Iterable
from contextlib import suppress
from time import monotonic, sleep
from typing import Any, NamedTuple

from relay.base.redact import redact
from relay.base.text import clip, storable
from relay.bookkeeping.classifier.settings import ModelSettings
from relay.bookkeeping.classifier.usage import Call

CALLS_PER_MESSAGE = 5
"""Every request counts, retries too."""

OUT_OF_TOKENS, EMPTY = "out of tokens before the answer", "empty answer"

_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 10.0
_THINKING_TOKENS = 8192
_REFUSALS = (400, 415, 422, 501)
# The parameters that a server may refuse, the likeliest first, each with the words by which it names one.
_OPTIONAL = {
    "thinking": r"\bthinking\b",
    "reasoning_effort": r"reasoning.effort|think(ing)? value|support thinking",
    "response_format": r"response.format|json.schema|grammar|structured output",
    "max_tokens": r"\bmax.tokens",
    "temperature": r"temperature",
}
_OUR_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


class Failed(Exception):
    """No usable answer. `reason` holds none of the server's words, which may repeat a key."""

    def __init__(self, reason: str, status: int = 0, retry_after: float = 0, blamed: str = "") -> None:
        super().__init__(reason)
        self.reason, self.status, self.retry_after = reason, status, retry_after
        self.blamed = blamed
        """The parameter that the server named."""


class Completion(NamedTuple):
    text: str
    first_token: dict[str, float]
    """The log-probability of each likely first token, where they were asked for and given."""


class _Omissions:
    """What one question leaves out. Where a refusal names no parameter, each is tried alone, and then all."""

    def __init__(self, refused: Iterable[str]) -> None:
        self._named = set(refused)
        self._guess: set[str] = set()
        self._tried: set[str] = set()

    @property
    def names(self) -> set[str]:
        return self._named | self._guess

    def extend(self, blamed: str, body: dict[str, Any], *, last: bool) -> bool:
        """False if nothing is left to try."""
        if blamed:
            self._named.add(blamed)
            if not last:
                return True
        before, left = self._guess, [name for name in _OPTIONAL if name in body and name not in self._named]
        untried = [name for name in left if name not in self._tried]
        self._guess = set(left if last or not untried else untried[:1])
        self._tried |= self._guess
        return bool(blamed) or self._guess != before


class Endpoint:
    def __init__(self, settings: ModelSettings, record: Callable[[Call], None]) -> None:
        self.settings, self.record = settings, record
        self._calls_left, self._thinks = 0, False
        self.is_awkward = False
        """It refused a parameter or ended without an answer, as it will on every message."""
        self._refused: set[str] = set()

    def begin_message(self) -> None:
        self._calls_left = CALLS_PER_MESSAGE

    def complete(
        self, purpose: str, system: str, user: str, *, insist: bool = True, **options: Any
    ) -> Completion:
        """One answer, or `Failed`. It retries only with `insist`."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self.settings.model, "messages": messages, "temperature": 0} | self._effort | options
        pauses, omissions = list(_PAUSES), _Omissions(self._refused)
        while self._calls_left:
            if self._thinks and insist:
                body["max_tokens"] = _THINKING_TOKENS
            sent = {name: value for name, value in body.items() if name not in omissions.names}
            try:
                completion = self._call(purpose, sent)
            except Failed as failure:
                lasting = failure.reason in (OUT_OF_TOKENS, EMPTY) or failure.status in _REFUSALS
                self.is_awkward |= insist and lasting
                if not (insist and self._calls_left):
                    raise
                if failure.reason == OUT_OF_TOKENS and not self._thinks:
                    self._thinks = True
                elif failure.status in _REFUSALS:
                    if not omissions.extend(failure.blamed, body, last=self._calls_left == 1):
                        raise
                elif pauses and (failure.status in (0, 408, 409, 429) or failure.status >= 500):
                    sleep(min(max(pauses.pop(0), failure.retry_after), _LONGEST_PAUSE))
                elif failure.status == 500 and failure.blamed:  # it did not pass: some servers refuse so
                    omissions.extend(failure.blamed, body, last=False)
                else:
                    raise
            else:
                self._refused = omissions.names
                return completion
        raise Failed("no calls left")

    @property
    def _effort(self) -> dict[str, Any]:
        """DeepSeek and GLM have a switch of their own for no thinking at all."""
        effort = self.settings.effort
        switch = {"thinking": {"type": "disabled"}} if effort == "none" else {}
        return {"reasoning_effort": effort, **switch} if effort else {}

    def _call(self, purpose: str, body: dict[str, Any]) -> Completion:
        self._calls_left -= 1
        began, response, completion, error = monotonic(), None, Completion("", {}), ""
        try:
            response = asyncio.run(self._post(body))
            completion = _completion(response)
            _require_whole(completion, response, body)
            return completion
        except Failed as failure:
            error = failure.reason
            raise
        finally:
            tokens = (_count(response, "prompt_tokens"), _count(response, "completion_tokens"))
            seconds, answer = round(monotonic() - began, 3), clip(redact(completion.text), 2000)
            self.record(Call(self.settings.model, purpose, *tokens, seconds, error, answer))

    async def _post(self, body: dict[str, Any]) -> Any:
        import openai  # takes longer than all the rest of a drain

        # Loading the authorities takes longer than a local request. A context without them trusts nobody.
        plain = self.settings.on_this_machine and self.settings.url.startswith("http://")
        http = openai.DefaultAsyncHttpxClient(
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True,
            follow_redirects=False,  # the text goes where the user said, and no further
            trust_env=not self.settings.on_this_machine,
            event_hooks={"request": [self._own_headers_only]},
        )
        client = openai.AsyncOpenAI(
            base_url=self.settings.url, api_key="unused", max_retries=0, timeout=None, http_client=http
        )
        try:
            # The library's own limit is per read, which a server that trickles never reaches.
            async with client, asyncio.timeout(self.settings.seconds):
                return json.loads(await client.post("/chat/completions", cast_to=str, body=body))
        except TimeoutError:
            raise Failed("timeout") from None
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after", "")
            status = error.status_code
            blamed = _blamed(f"{error.param} {error.response.text[:2000]}", body)
            raise Failed(f"HTTP {status}", status, float(wait) if wait.isdecimal() else 0, blamed) from None
        except openai.APIError:
            raise Failed("no connection") from None
        except (ValueError, RecursionError):
            raise Failed("not a chat completion", 200) from None

    async def _own_headers_only(self, request: Any) -> None:
        """The library adds whatever the OPENAI_* variables hold, which was meant for another server."""
        for name in set(request.headers) - _OUR_HEADERS:
            del request.headers[name]
        if self.settings.key:
            request.headers["authorization"] = f"Bearer {self.settings.key}"


def _completion(response: Any) -> Completion:
    try:
        choice = response["choices"][0]
        content = choice["message"].get("content") or ""  # some leave it out when thinking took all
        if isinstance(content, list):  # thoughts and the answer as parts
            content = "".join(part["text"] for part in content if part["type"] == "text")
        text = storable(content)
    except (LookupError, TypeError, AttributeError):
        raise Failed("not a chat completion", 200) from None
    with suppress(LookupError, TypeError, ValueError):
        likely = choice["logprobs"]["content"][0]["top_logprobs"]
        return Completion(text, {str(token["token"]): float(token["logprob"]) for token in likely})
    return Completion(text, {})


def _require_whole(completion: Completion, response: Any, body: dict[str, Any]) -> None:
    """What comes before a cut may be a thought, not the answer. The gate asks for one token only."""
    if response["choices"][0].get("finish_reason") == "length" and "logprobs" not in body:
        raise Failed(OUT_OF_TOKENS, 200)
    if not completion.text.strip():
        raise Failed(EMPTY, 200)


def _blamed(words: str, sent: dict[str, Any]) -> str:
    """The parameter that an error names first."""
    found = {
        name: re.search(_OPTIONAL[name], words, re.IGNORECASE) for name in _OPTIONAL.keys() & sent.keys()
    }
    return min(((match.start(), name) for name, match in found.items() if match), default=(0, ""))[1]


def _count(response: Any, name: str) -> int:
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        return int(response["usage"][name])
    return 0
