"""Writing to the spool, `.relay/spool/<id>.json`. Hooks call it, so it imports little.

The fields are described, and read back, in `envelopes`.
"""

from __future__ import annotations

import os

from relay.base import FORMAT, files, identity, quick_json, stamps
from relay.base.files import StrPath
from relay.base.redact import redact
from relay.base.root import PRIVATE, private_dir
from relay.base.text import storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from relay.clients.hooks.hook_call import HookCall

FOLDER = "spool"
PROMPT, REPLY, SESSION_END, WRITE_FAILED = KINDS = ("prompt", "reply", "session_end", "write_failed")
MAX_TEXT = 64_000
"""Characters of one message. A longer one keeps its two ends."""


def cleaned(text: str, limit: int = MAX_TEXT) -> str:
    """Text as it may be stored: redacted, bounded, and valid Unicode."""
    if len(text) > limit:
        # Each end is redacted with a margin that is then dropped, so that no secret is cut in two.
        half, margin = limit // 2 - 2, 8000
        text = f"{redact(text[: half + margin])[:half]}\n…\n{redact(text[-half - margin :])[-half:]}"
    else:
        text = redact(text)
    return storable(text)


def put(root: StrPath, message_id: str, **fields: object) -> None:
    """Durably keep one envelope, whose texts are `cleaned` already. A second delivery changes nothing."""
    path = os.path.join(private_dir(root, FOLDER), f"{message_id}.json")
    if not os.path.exists(path):
        device = identity.device(os.path.join(root, PRIVATE))
        envelope = {"format": FORMAT, "id": message_id, "time": stamps.now(), "device": device, **fields}
        files.write(path, quick_json.dumps(envelope))


def put_event(call: HookCall, kind: str, **fields: str | list[str]) -> None:
    """Keep a hook's event as an envelope."""
    fields["text"] = fields.get("text") or cleaned(call.event.text)
    if kind != PROMPT and call.turn and call.turn == call.memory.get("off_record"):
        fields |= {"text": "", "messages": []}
    put(
        call.root,
        stamps.digest(call.session, kind, call.turn, call.event.text, fields.get("path")),
        kind=kind,
        project=stamps.safe_name(call.project),
        client=call.client.name,
        session=call.session,
        turn=call.turn,
        phrase=call.memory.get("phrase"),
        **fields,
    )
