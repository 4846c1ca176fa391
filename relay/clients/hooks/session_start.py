"""What a session is told when it starts: the next step first, and no more than its budget."""

from __future__ import annotations

from relay.base.errors import RelayError
from relay.base.text import clip, t
from relay.clients.hooks.hook_call import HookCall
from relay.play import state_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from relay.clients.hooks.listener import Listener

DEFAULT_BYTES = 2000


def context(call: HookCall, listener: Listener) -> str:
    with call:
        listener.session_began(call)
    rows = [] if call.guest else [_state(call)]
    call.fallback = _within_budget(call, rows)
    with call:
        first, second = listener.start_lines(call)
        # Both lists are cut from their ends, so that neither can crowd the other out.
        while not _fits(call, [*rows, *first, *second]) and max(len(first), len(second)) > 1:
            max(first, second, key=lambda lines: len("".join(lines[1:]))).pop()
        rows += [*first, *second]
    return _within_budget(call, rows)


def _state(call: HookCall) -> str:
    try:
        return f"relay: {state_line.render(state_line.peek(call.root))}\n{t('hooks.bystander')}"
    except RelayError as error:
        return f"relay: {clip(error.as_text(), state_line.BUDGET)}"


def _fits(call: HookCall, rows: list[str]) -> bool:
    text, chars = "\n".join(rows), call.settings["context_chars"]
    small = len(text) <= chars if chars else len(text.encode("utf-8", "replace")) <= DEFAULT_BYTES
    return small and call.client.length(text) <= call.client.context_limit


def _within_budget(call: HookCall, rows: list[str]) -> str:
    text = "\n".join(rows)
    while not _fits(call, [text]):
        text = text[: len(text) * 9 // 10]
    return text
