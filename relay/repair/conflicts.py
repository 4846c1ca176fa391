"""Git's conflicts in relay's own files. None of them is for a person to mend.

The incoming version is taken, so that the later commits of a rebase apply to it. What each file has to
hold in the end is known from the events.
"""

from collections.abc import Iterator

from relay.base.errors import Refused, RelayError, Unavailable
from relay.base.root import LEDGER, STATE
from relay.base.text import listing
from relay.base.warned import Warned
from relay.git import merging
from relay.git.merging import BASE, OURS, THEIRS
from relay.play import state_file
from relay.play.baton import Baton
from relay.protocol import events
from relay.protocol.events import SUBJECT, SignsDocuments
from relay.protocol.forms import signature
from relay.protocol.layout import history_path


def settle(baton: Baton) -> Warned[list[str]]:
    """Take a rebase or a cherry-pick to its end. Returns the paths that were in conflict or were added."""
    repo, settled, warnings = baton.records.repo, [], []
    while (operation := repo.operation_in_progress()) and operation != "revert":
        paths, noted = _settle_one_stop(baton)
        settled += paths
        warnings += noted
        if operation not in merging.REPLAYS:
            break
        if left := merging.unmerged(repo):
            raise Refused("team.not-relays-conflict", operation=operation, paths=listing(list(left)))
        if merging.is_steered(repo):
            raise Refused("team.steered-rebase")
        result = merging.go_on(repo, operation)
        baton.refresh()
        settled.append(STATE)  # an earlier run may have taken the incoming one
        if result.code and not merging.unmerged(repo):
            said = f"{result.out.decode('utf-8', 'replace')}{result.err}".strip()
            raise Unavailable("git.failed", command=operation, output=said[-2000:])
    return Warned(list(dict.fromkeys(settled)), warnings)


def _settle_one_stop(baton: Baton) -> Warned[list[str]]:
    records, repo, layout = baton.records, baton.records.repo, baton.layout
    paths: list[str] = []
    warnings: list[RelayError] = []
    for path, sides in merging.unmerged(repo).items():
        is_view = path == history_path(baton.config.dirs) or path.startswith(f"{LEDGER}/tasks/TASK-")
        # Two edits of one card that still waits are a question for a person.
        is_document = layout.is_document(path) and (BASE not in sides or path in baton.state.signed)
        if not {OURS, THEIRS} <= sides or not (is_view or is_document or path == STATE):
            continue
        content = merging.version(repo, path, THEIRS) or b""
        if path == STATE:
            merged = state_file.merged(baton.workspace)
            fields, clashes = merged or (state_file.salvage(baton.workspace), [STATE])
            content = state_file.render(fields).encode()
            if clashes:
                warnings.append(Refused("team.keys-clash", keys=listing(clashes), copy=records.rescue(STATE)))
        elif is_document:
            mended = records.content(path)  # what a person has made of the conflict so far
            for text in (merging.version(repo, path, OURS), None if has_markers(mended) else mended):
                if signature(text) != signature(content):
                    copies, noted = spare(baton, path, text)
                    paths += copies
                    warnings += noted
        records.put(path, content)
        paths.append(path)
    repo.stage(paths)
    return Warned(paths, warnings)


def has_markers(text: bytes | None) -> bool:
    return all(f"\n{mark * 7}".encode() in b"\n" + (text or b"") for mark in "<=>")


def spare(baton: Baton, path: str, text: bytes | None) -> Warned[list[str]]:
    """Keep a text that is about to lose its place, unless git has it as signed. Returns new cards' paths."""
    digest = signature(text)
    if text is None or not digest or digest in _ever_signed(baton, path):
        return Warned([], [])
    if path.rpartition("/")[0] == baton.config.dirs.instructions and not has_markers(text):
        copy = f"{path.removesuffix('.md')}-{digest[:6]}.md"
        baton.records.put(copy, text)
        return Warned([copy], [Refused("team.card-moved", path=path, copy=copy)])
    baton.records.put(path, text)
    return Warned([], [Refused("repair.rescued", path=path, copy=baton.records.rescue(path))])


def _ever_signed(baton: Baton, path: str) -> Iterator[str | None]:
    said = map(events.decode, baton.ledger.about(SUBJECT))
    return (one.signs.get(path) for one in said if isinstance(one, SignsDocuments))
