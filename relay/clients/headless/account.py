"""Reads a client's usage, last message and failure from its output. It doesn't judge the work."""

import json
import math
import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from relay.clients.headless import failures

# Gemini names an error, and its HTTP status, only in the dump that it prints before its record.
_DUMPED = re.compile(r"\b(?P<name>(?:Terminal|Retryable)QuotaError): |^status: (?P<status>\d{3}),?$")
COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Usage(NamedTuple):
    """None where nothing was reported, which is not the same as nothing spent."""

    input_tokens: int | None = None
    """The cached ones included."""
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    @property
    def tokens(self) -> int | None:
        return None if self.input_tokens is None else self.input_tokens + (self.output_tokens or 0)

    def plus(self, other: "Usage") -> "Usage":
        pairs = zip(self, other, strict=True)
        return Usage._make(a if b is None else round((a or 0) + b, 6) for a, b in pairs)


class Account:
    """Fed a turn's output line by line."""

    def __init__(self, client: str) -> None:
        self._read = _READERS.get(client)
        self.usage = Usage()
        self.said = ""
        self.error: str | None = None
        self.error_name: str | None = None
        self.status: int | None = None
        """The HTTP status behind the error."""
        self.quota: dict[str, Any] = {}
        """What Claude Code last said of the subscription's limits."""
        self.retry_at: float | None = None
        """When OpenCode's server said to come back."""
        self.refused: list[str] = []
        """Commands that the client would not run for lack of permission."""
        self.seen: dict[str, str] = {}
        """By id, the messages or tool calls that a later record may repeat or refer to."""
        self._plain: deque[str] = deque(maxlen=5)

    def feed(self, line: str) -> None:
        if self._read and line.lstrip().startswith("{"):
            # Clients change their records, and a turn must outlive one that has another shape.
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                self._read(self, json.loads(line))
        elif text := COLOURS.sub("", line[:2000]).strip():
            self._plain.append(text)
            if self._read is _gemini and (found := _DUMPED.search(text)):
                self.error_name = found["name"] or self.error_name
                self.status = int(found["status"]) if found["status"] else self.status

    @property
    def words(self) -> str:
        return self.error or self.said or "\n".join(self._plain)

    def failure(self, exit_code: int) -> str | None:
        """Why the client itself failed, if it did."""
        if self.error is None:
            if not exit_code:
                return None
            if exit_code in (126, 127):  # the shell's codes for a program that it can't start
                return failures.NOT_INSTALLED
            self.said = ""  # the model's words are no sign of what befell the client
            if exit_code < 0:  # a signal ended it, whatever it had logged before
                return failures.CRASHED
        if self.error_name == "rate_limit" and self._quota_is_spent:
            return failures.USAGE_LIMIT
        return failures.kind(self.words, self.error_name, self.status)

    @property
    def _quota_is_spent(self) -> bool:
        """A passing throttle is `rejected` too, but names neither a limit nor its end."""
        named = self.quota.get("resetsAt") or self.quota.get("rateLimitType")
        paid_extra = str(self.quota.get("overageStatus")).startswith("allowed")
        return self.quota.get("status") == "rejected" and bool(named) and not paid_extra

    @property
    def reset_time(self) -> float | None:
        """When a spent quota comes back, in seconds since the epoch, if the client said so."""
        stated = self.quota.get("resetsAt")
        if self._quota_is_spent and isinstance(stated, int | float) and 0 < stated < 1e10:
            return stated
        return self.retry_at or failures.reset_time(self.words, time.time())


def _usage(fresh: int, cached: int, output: int, cost: float | None = None) -> Usage:
    if not all(math.isfinite(number) and number >= 0 for number in (fresh, cached, output, cost or 0)):
        raise ValueError("not an amount")
    return Usage(fresh + cached, cached, output, cost)


def _status(value: object) -> int | None:
    return value if isinstance(value, int) else None


def _claude_total(by_model: dict[str, dict[str, int]] | None, cost: float | None) -> Usage | None:
    """A result's `usage` leaves out subagents, and all before an earlier result."""
    if not by_model:
        return None
    names = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
    fresh, written, cached, output = (sum(one.get(name, 0) for one in by_model.values()) for name in names)
    return _usage(fresh + written, cached, output, cost)


def _claude(account: Account, record: dict[str, Any]) -> None:
    def usage(counts: dict[str, int], cost: float | None = None) -> Usage:
        fresh = counts["input_tokens"] + (counts.get("cache_creation_input_tokens") or 0)
        return _usage(fresh, counts.get("cache_read_input_tokens") or 0, counts["output_tokens"], cost)

    if record["type"] == "rate_limit_event":
        account.quota = dict(record["rate_limit_info"])
    elif record["type"] == "assistant":
        if not record.get("parent_tool_use_id"):  # a subagent's failure is not the turn's
            account.error_name = str(record.get("error") or "") or None
        if (message := record["message"])["id"] not in account.seen:
            account.seen[message["id"]] = ""  # each block of a message repeats its usage
            account.usage = account.usage.plus(usage(message["usage"]))
    elif record["type"] == "result":
        account.said = str(" ".join(record.get("errors") or []) or record.get("result") or "")
        account.error, account.status = None, _status(record.get("api_error_status"))
        if record.get("is_error"):
            status = str(account.status or "")
            account.error = account.said if status in account.said else f"{account.said} ({status})"
        if account.status == 429:
            account.error_name = account.error_name or "rate_limit"
        cost = record.get("total_cost_usd")
        account.usage = _claude_total(record.get("modelUsage"), cost) or usage(record["usage"], cost)
        denials = record.get("permission_denials", [])
        account.refused += [
            str(denial["tool_input"].get("command", denial["tool_name"])) for denial in denials
        ]


def _codex(account: Account, record: dict[str, Any]) -> None:
    if record["type"] == "turn.completed":
        counts = record["usage"]
        cached = counts.get("cached_input_tokens", 0)
        account.usage = _usage(counts["input_tokens"] - cached, cached, counts["output_tokens"])
    elif record["type"] == "turn.failed":
        account.error = str(record["error"]["message"])
        found = re.search(r"(?:unexpected status|last status:) (\d{3})\b", account.error)
        account.status = int(found[1]) if found else None
    elif record["type"] == "item.completed" and record["item"]["type"] == "agent_message":
        account.said = str(record["item"]["text"])


def _gemini(account: Account, record: dict[str, Any]) -> None:
    if record["type"] == "message" and record["role"] == "assistant":
        account.said = (account.said + record["content"])[-2000:]  # it comes in pieces
    elif record["type"] == "tool_use":
        account.said = ""
        account.seen[record["tool_id"]] = str(record["parameters"].get("command", record["tool_name"]))
    elif record["type"] == "tool_result" and record["error"]["type"] == "policy_violation":
        account.refused.append(account.seen[record["tool_id"]])
    elif record["type"] == "result":
        if record["status"] == "error":
            account.error = str(record["error"]["message"])
            account.error_name = account.error_name or str(record["error"].get("type"))
        counts = record["stats"]
        cached = counts.get("cached", 0)
        account.usage = _usage(counts["input_tokens"] - cached, cached, counts["output_tokens"])


def _opencode(account: Account, record: dict[str, Any]) -> None:
    if record["type"] == "step_finish":
        counts, cache = record["part"]["tokens"], record["part"]["tokens"]["cache"]
        output = counts["output"] + counts.get("reasoning", 0)
        cost = record["part"].get("cost") or None  # 0 for a model whose price it doesn't know
        account.usage = account.usage.plus(
            _usage(counts["input"] + cache["write"], cache["read"], output, cost)
        )
    elif record["type"] == "tool_use":
        state = record["part"]["state"]
        if re.search("rule which prevents|^Permission denied: shell", state["error"]):  # versions 1 and 2
            account.refused.append(str(state["input"]["command"]))
    elif record["type"] == "text":
        account.said = str(record["part"]["text"])
    elif record["type"] == "error":
        error = record["error"]
        data = error.get("data", error)  # version 2 has no such level
        account.error_name = str(error.get("name") or error.get("type"))
        account.status = _status(data.get("statusCode") or data.get("status"))
        words = (account.status, data.get("message") or account.error_name)
        account.error = " ".join(str(word) for word in words if word)
        now, wait = time.time(), data.get("retryAfterMs", 0) / 1000
        stated = re.search(r'"resetsAt"\s*:\s*"[^"]+"', data.get("response", {}).get("body", ""))
        account.retry_at = now + wait if 0 < wait < 1e8 else stated and failures.reset_time(stated[0], now)


def _hermes(account: Account, record: dict[str, Any]) -> None:
    """Its usage file. It exits 0 even after a failure, with the error as its answer."""
    if record["failed"]:
        account.error = str(record.get("failure") or account.words)
    fresh = record["input_tokens"] + (record.get("cache_write_tokens") or 0)
    cached, cost = record.get("cache_read_tokens") or 0, record.get("estimated_cost_usd") or None
    account.usage = _usage(fresh, cached, record["output_tokens"], cost)


_READERS: dict[str, Callable[[Account, dict[str, Any]], None]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "hermes": _hermes,
}
