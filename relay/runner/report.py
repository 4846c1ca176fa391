"""Telling the person about a run: while it plays, when it is over, and through their own command."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from typing import Any, TextIO

from relay.base import process
from relay.base.errors import Refused, RelayError
from relay.base.root import PRIVATE
from relay.base.text import clip, clock, gist, listing, one_line, t
from relay.clients.headless import environment
from relay.clients.headless.account import Usage
from relay.protocol.events import HandedOff
from relay.runner import stops
from relay.runner.journal import Turn
from relay.runner.loop import Run

NOTIFY_SECONDS = 30


def _spent(seconds: float, usage: Usage) -> str:
    parts = [clock(seconds)]
    if usage.tokens is not None:
        parts.append(t("run.tokens", count=usage.tokens))
    if usage.cost_usd is not None:
        parts.append(f"${usage.cost_usd:.{2 if usage.cost_usd >= 0.01 else 4}f}")
    return ", ".join(parts)


class View:
    """A line for each turn. On a terminal the current one is redrawn in place; elsewhere it is announced."""

    def __init__(self, run: Run, stream: TextIO) -> None:
        self._run, self._stream = run, stream
        self._live = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._drawn = 0

    def began(self, turn: Turn) -> None:
        if turn.turn == 1:
            limits = self._run.plan.limits
            cost = f", ${limits.max_cost:g}" if limits.max_cost else ""
            self._write(t("run.limits", **limits._asdict(), cost=cost) + "\n")
            self._name_keys()
        if self._live:
            self.playing(turn)
        else:
            self._write(f"{self._who(turn)}: {self._card(turn)}\n")

    def playing(self, turn: Turn) -> None:
        if self._live:
            total = _spent(self._run.seconds, stops.total([*self._run.turns, turn]))
            parts = (
                self._who(turn),
                self._card(turn, 24),
                _spent(turn.seconds, turn.usage),
                t("run.so-far", total=total),
            )
            # No character is wider than its bytes are many, so this can't wrap.
            self._write(clip(" | ".join(parts), shutil.get_terminal_size().columns - 1))

    def ended(self, turn: Turn) -> None:
        if turn.handoff and isinstance(handoff := self._run.baton.payload(turn.handoff), HandedOff):
            entry = handoff.history
            about = f" {entry.card} #{entry.round}" if entry.card else ""
            result = one_line(f"{entry.action}{about}: {clip(entry.conclusion, 120)}")
        else:
            result = t(f"run.outcome-{turn.outcome}")
        self._write(f"{self._who(turn)}: {result} ({_spent(turn.seconds, turn.usage)})\n")

    def pausing(self, seconds: float, words: str) -> None:
        self._write(t("run.pausing", seconds=seconds, words=words) + "\n")

    def awaiting_quota(self, client: str, seconds: float) -> None:
        until = time.strftime("%Y-%m-%d %H:%M", time.localtime(time.time() + seconds))
        self._write(t("run.awaiting-quota", client=client, time=until) + "\n")

    def falling_back(self, turn: Turn, client: str, words: str) -> None:
        self._write(t("run.falling-back", client=client, first=turn.client, words=words) + "\n")

    def _name_keys(self) -> None:
        sides = self._run.plan.sides.values()
        for client in sorted({player.client or "" for side in sides for player in side.players}):
            if names := environment.api_keys(client, os.environ):
                key = "run.key-billed" if client in environment.KEYS_BEFORE_LOGIN else "run.key-may-be-billed"
                self._write(t(key, client=client, names=listing(names)) + "\n")

    def _who(self, turn: Turn) -> str:
        return f"[{turn.turn}] {self._run.baton.config.role_name(turn.role)} ({turn.client})"

    def _card(self, turn: Turn, most: int = 200) -> str:
        return t("run.card", card=gist(turn.card, most), round=turn.round) if turn.card else t("run.no-card")

    def _write(self, text: str) -> None:
        # Spaces rather than an escape code, which an old Windows console would print.
        erase = f"\r{' ' * self._drawn}\r" if self._drawn else ""
        self._drawn = 0 if text.endswith("\n") else len(text.encode())
        with suppress(OSError):  # the run outlives its audience
            self._stream.write(erase + text)
            self._stream.flush()


def summary(run: Run, stop: RelayError | None) -> tuple[dict[str, Any], str]:
    """The run as JSON and as text. Why it stopped is for the error to say."""
    usage, seconds = stops.total(run.turns), run.seconds
    accepted = [turn.card for turn in run.turns if turn.action == "accept" and turn.card]
    logs = f"{PRIVATE}/runs/{run.id}" if run.turns else None
    data = {
        "run": run.id,
        "reason": stop.code if stop else "finished",
        "accepted": accepted,
        "seconds": round(seconds, 3),
        **usage._asdict(),
        "logs": logs,
        "turns": [turn.as_json() for turn in run.turns],
    }
    rows = []
    if run.turns:
        rows.append(t("run.summary", turns=len(run.turns), spent=_spent(seconds, usage), logs=logs))
        silent = sorted({turn.client for turn in stops.played(run.turns) if turn.usage.cost_usd is None})
        if silent and usage.cost_usd is not None:
            rows.append(t("run.cost-partial", clients=listing(silent)))
        rows += [t("run.accepted", count=len(accepted), cards=listing(accepted))] if accepted else []
    if not stop:
        rows += [t("run.finished" if run.turns else "run.nothing-to-do")]
    return data, "\n".join(rows)


def notify(run: Run, command: str, stop: RelayError | None) -> RelayError | None:
    """Run the person's command. Agents' words reach it only as variables. Returns its failure."""
    variables = {
        **os.environ,
        "RELAY_REASON": stop.code if stop else "finished",
        "RELAY_MESSAGE": gist(stop.message if stop else t("run.finished"), 2000),
        "RELAY_EXIT": str(stop.exit_code if stop else 0),
    }
    with process.started(process.shell(command), run.baton.workspace.code.root, variables) as shell:
        try:
            said = one_line(shell.communicate(timeout=NOTIFY_SECONDS)[0].decode("utf-8", "replace"))
        except subprocess.TimeoutExpired:
            said = f"> {NOTIFY_SECONDS} s"
        code = shell.poll()
    return None if code == 0 else Refused("run.notify-failed", words=clip(said, 300) or code)
