"""`relay resolve`: joining the lines of a fork, on disk and in the ledger."""

from collections.abc import Iterable, Mapping

from relay.base.errors import Refused, RelayError
from relay.base.text import t
from relay.base.warned import Warned
from relay.git import merging
from relay.ledger.store import EVENTS
from relay.play import signatures, upstream
from relay.play.baton import Baton
from relay.protocol import forks
from relay.protocol.events import SUBJECT, Conclusion, Resolved
from relay.protocol.forks import Join, Line
from relay.protocol.forms import signature
from relay.repair import conflicts, rebuild
from relay.repair.views import Views


def lines(baton: Baton) -> list[Line]:
    """Empty unless there is a fork."""
    return forks.lines(baton.ledger.about(SUBJECT), list(baton.state.tips)) if baton.state.forked else []


def resolve(baton: Baton, views: Views, keep: str | None) -> Warned[Mapping[str, str] | None]:
    """The documents that were renamed. None if there was nothing to join, or the person has to choose."""
    with baton.writing():
        settled, warnings = conflicts.settle(baton)
        if candidates := lines(baton):
            if keep is None:
                kept = forks.obvious(baton.layout, _trunk_first(baton, candidates))
            else:
                kept = forks.chosen(candidates, keep)
            if not kept:
                return Warned(None, warnings)
            resolved = _record(baton, kept, candidates, settled, warnings)
        elif settled:
            resolved = None
            texts = {path: (path, digest) for path in settled if (digest := baton.state.signed.get(path))}
            _write_documents(baton, texts, settled, warnings)
        elif not (resolved := _repeated(baton, keep)):
            return Warned(None, warnings)
        # From here on it can be repeated until it succeeds.
        warnings += rebuild.rebuild(baton, views).warnings
        subject = resolved.history.conclusion if resolved else "resolve"
        warnings += baton.try_commit(subject, [*(resolved.signs if resolved else ()), *settled])
        return Warned(resolved.renamed if resolved else {}, warnings)


def _trunk_first(baton: Baton, candidates: list[Line]) -> list[Line]:
    """So that the cards which the team has already keep their names."""
    if baton.workspace.aside:
        return candidates
    refs = upstream.trunk(baton.work.history.branches()[1], baton.config.trunk)[1]

    def is_on_trunk(line: Line) -> bool:
        return any(baton.records.repo.show(ref, f"{EVENTS}/{baton.event(line.tip).file}") for ref in refs)

    return sorted(candidates, key=is_on_trunk, reverse=True)


def _record(
    baton: Baton, kept: Line, candidates: list[Line], written: list[str], warnings: list[RelayError]
) -> Resolved:
    join = Join(baton.layout, kept, [line for line in candidates if line is not kept])
    # An earlier join on another line may have moved a document that the kept line signs.
    missing = {path for path in join.signs if not baton.records.exists(path)}
    doubtful = (
        path for path in join.signs if path in written or path in missing or _has_markers(baton, path)
    )
    texts = {path: (path, digest) for path in doubtful if (digest := join.signs[path])} | join.sources
    for path in _write_documents(baton, texts, written, warnings):
        join.signs[path] = None
    for path in join.vacated:
        (baton.records.root / path).unlink(missing_ok=True)
    position, by = kept.state.position, baton.ledger.author().actor
    said = t("repair.joined", baton.config.language, kept=position.card or kept.tip)
    conclusion = Conclusion(position.card, position.round, by, "resolve", said)
    cards = [*join.cards.values()]
    resolved = Resolved(position, conclusion, join.signs, cards, kept.tip, join.renamed, kept.state.goal)
    ours = kept.state.progress
    if kept.state.goal and any(line.state.progress.last_goal != ours.last_goal for line in candidates):
        resolved = resolved._replace(plan=ours.items, covers=ours.covers)
    baton.record(resolved, parents=[line.tip for line in candidates])
    return resolved


def _repeated(baton: Baton, keep: str | None) -> Resolved | None:
    """The last move, if it is a join that is not committed yet, or that gave what `keep` asks for."""
    event = baton.event(baton.state.grant)
    if isinstance(last := baton.payload(event.id), Resolved):
        if keep is None:
            return last if f"{EVENTS}/{event.file}" in baton.records.repo.status().dirty else None
        earlier = [move for move in baton.ledger.about(SUBJECT) if move.order < event.order]
        joined = forks.lines(earlier, event.parents)
        if forks.chosen(joined, keep).tip == last.kept or all(line.is_over for line in joined):
            return last
    if keep is None:
        return None
    raise Refused("repair.no-fork")


def _has_markers(baton: Baton, path: str) -> bool:
    return conflicts.has_markers(baton.records.content(path))


def _recover(baton: Baton, path: str, digest: str) -> bytes | None:
    if (content := signatures.recover(baton.records, path, digest)) or baton.workspace.aside:
        return content
    versions = merging.versions_anywhere(baton.records.repo, path)
    return next((content for content in versions if signature(content) == digest), None)


def _write_documents(
    baton: Baton, texts: Mapping[str, tuple[str, str]], written: list[str], warnings: list[RelayError]
) -> Iterable[str]:
    """`texts` is like `Join.sources`. Adds to `written` and `warnings`. Returns what git has lost."""
    records = baton.records
    contents = {path: _recover(baton, *source) for path, source in texts.items()}
    lost = [path for path, content in contents.items() if content is None]
    if marked := next((path for path in lost if _has_markers(baton, texts[path][0])), None):
        raise Refused("team.text-not-in-git", path=texts[marked][0])
    warnings += [Refused("repair.not-in-git", path=texts[path][0]) for path in lost]
    for path, content in contents.items():
        if content is not None and signatures.of_file(records, path) != texts[path][1]:
            copies, noted = conflicts.spare(baton, path, records.content(path))
            written += copies
            warnings += noted
            records.put(path, content)
    return lost
