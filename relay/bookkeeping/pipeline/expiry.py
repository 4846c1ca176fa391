"""Deletes captured text after `keep_days`. The jobs and their outcomes stay."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime

from relay.base.root import PRIVATE
from relay.bookkeeping.inbox import items
from relay.bookkeeping.inbox.store import Inbox

FOLDERS = ("journal", "spool/unreadable", "hooks/sessions", "audit")

# Jobs that are old enough, and whose operations have all come to an end.
_DUE = """
SELECT n FROM jobs WHERE expired = 0 AND received < ? AND +state NOT IN ('waiting', 'dead')
AND NOT EXISTS (SELECT 1 FROM operations WHERE job = jobs.n AND +state IN ('pending', 'reconcile_required'))
"""
# An open item keeps its own proposal, which is all that settling it takes.
_BLANK_PROPOSALS = f"""
UPDATE operations SET reason = '', proposal = json_set(proposal, '$.fields', json('{{}}'), '$.text', '')
WHERE job IN ({_DUE}) AND NOT EXISTS (SELECT 1 FROM items WHERE operation = operations.n AND +state = 'open')
"""


def expire(inbox: Inbox, days: float) -> None:
    oldest = max(time.time() - days * 86400, 0)
    for folder in FOLDERS:
        path = inbox.workspace.records.root / PRIVATE / folder
        with suppress(FileNotFoundError), os.scandir(path) as found:
            for file in found:
                if file.is_file() and file.stat().st_mtime < oldest:
                    os.unlink(file)
    cutoff = datetime.fromtimestamp(oldest, UTC).isoformat(timespec="microseconds")
    if not inbox.value(_DUE, cutoff):
        return
    with inbox.writing():
        items.lapse(inbox, f"kind IN ('review', 'unrecorded', 'anomaly') AND job IN ({_DUE})", cutoff)
        inbox.change(f"UPDATE items SET reason = '' WHERE +state != 'open' AND job IN ({_DUE})", cutoff)
        inbox.change(f"UPDATE audit SET text = '' WHERE job IN ({_DUE})", cutoff)
        inbox.change(_BLANK_PROPOSALS, cutoff)
        inbox.change(f"UPDATE jobs SET expired = 1, envelope = '{{}}' WHERE n IN ({_DUE})", cutoff)
