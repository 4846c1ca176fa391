"""Which model classifies, if any. Only the user chooses that: nothing here is read from a repository."""

import ipaddress
import os
import tomllib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from relay.base.errors import Unavailable
from relay.base.root import user_dir

VARIABLES = {
    "url": "RELAY_MODEL_URL",
    "model": "RELAY_MODEL",
    "key": "RELAY_MODEL_KEY",
    "seconds": "RELAY_MODEL_SECONDS",
    "gate": "RELAY_MODEL_GATE",
    "reasoning_effort": "RELAY_MODEL_REASONING_EFFORT",
}
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class Gate(NamedTuple):
    """Bounds on the probability that a message judged NOOP is work after all."""

    accept: float = 0.15
    record: float = 0.80


class ModelSettings(NamedTuple):
    url: str
    model: str
    key: str
    seconds: float
    gate: Gate | None
    effort: str
    """Empty for the server's own."""

    @property
    def on_this_machine(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


def path() -> Path:
    return Path(user_dir(), "model.toml")


def load() -> ModelSettings | None:
    """The environment over the user's file. None if neither names an endpoint."""
    given = {
        name: value for name, source in VARIABLES.items() if (value := os.environ.get(source, "").strip())
    }
    saved = _saved()
    if "url" in given and given["url"].rstrip("/") != str(saved.get("url")).rstrip("/"):
        saved = {}  # a saved key goes to the saved address only
    values = saved | given
    if not values.get("url"):
        return None
    url, model, key = (str(values.get(name, "")).strip() for name in ("url", "model", "key"))
    seconds, gate = _seconds(values.get("seconds", 30)), _gate(values.get("gate", False))
    settings = ModelSettings(url, model, key, seconds, gate, _effort(values.get("reasoning_effort", "")))
    _check(settings)
    return settings


def _saved() -> dict[str, Any]:
    try:
        saved = {name.lower(): value for name, value in tomllib.loads(path().read_text("utf-8-sig")).items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except UnicodeDecodeError:
        raise Unavailable("base.not-utf8", path=path()) from None
    except (OSError, ValueError, RecursionError) as error:
        raise Unavailable("model.unreadable", path=path(), reason=error) from None
    if unknown := sorted(saved.keys() - VARIABLES.keys()):
        raise Unavailable("model.unknown-setting", path=path(), name=unknown[0], known=", ".join(VARIABLES))
    return saved


def _invalid(name: str, example: str) -> Unavailable:
    return Unavailable("model.bad-setting", name=name, variable=VARIABLES[name], path=path(), example=example)


def _seconds(value: object) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(str(value))) <= 600:
            return seconds
    raise _invalid("seconds", "30 (≤ 600)")


def _effort(value: object) -> str:
    written = str(value).strip().lower()
    if written in ("false", "off"):
        return "none"
    if written in ("", *_EFFORTS):
        return written
    raise _invalid("reasoning_effort", " | ".join(_EFFORTS))


def _gate(value: object) -> Gate | None:
    written = str(value).lower().replace("，", ",").strip("[] ")
    if written in ("false", "off", "0"):
        return None
    if written in ("true", "on", "1"):
        return Gate()
    with suppress(ValueError):
        accept, record = map(float, written.split(","))
        if 0 <= accept <= record <= 1:
            return Gate(accept, record)
    raise _invalid("gate", "true | false | [0.15, 0.80]")


def _check(settings: ModelSettings) -> None:
    try:
        parts = urlsplit(settings.url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.netloc or " " in settings.url or not settings.url.isprintable():
        raise _invalid("url", "https://api.example.com/v1")
    if parts.scheme == "http" and not settings.on_this_machine:
        raise Unavailable("model.plain-http", host=parts.hostname)
    if not settings.model:
        raise _invalid("model", "qwen3:8b")
    if not (settings.key.isascii() and settings.key.isprintable()):
        raise _invalid("key", "sk-…")
    if not find_spec("openai"):
        raise Unavailable("base.missing-extra", extra="model", module="openai")
