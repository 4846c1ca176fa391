"""What relay itself saw of the work under review."""

from collections.abc import Iterator

from relay.base.text import clip, gist, listing, t
from relay.play import exempt
from relay.play.baton import Baton
from relay.play.sections import checks, room
from relay.play.work import Work
from relay.protocol.baselines import describe_tolerated
from relay.protocol.events import HandedOff


def evidence(baton: Baton) -> Iterator[str]:
    now = baton.now
    yield from _of_report(now.report) if now.report else [t("brief.no-checks")]
    if now.reporter and now.reporter == baton.event(now.position.issued or "").session:
        yield t("brief.self-issued")
    if now.config.checks != tuple(now.terms.project_checks):
        yield t("brief.checks-differ")
    yield from _changes(
        baton.work, now.terms.base, now.report.commit if now.report else None, bool(now.terms.scope)
    )
    yield from (t("team.exempt-later", detail=doubt.detail) for doubt in exempt.new_doubts(baton))
    if now.report and (below := now.report.footing) and below.unreviewed:
        yield t("team.unreviewed-below", paths=listing(below.unreviewed, 5), fork=below.fork[:10])


def _of_report(report: HandedOff) -> Iterator[str]:
    for run in report.checks:
        yield describe_tolerated(run) if run.tolerated else checks.outcome(run, 200)
        if run.summary:
            yield f"  | {run.summary}"
    if not report.checks:
        yield t("brief.no-checks")
    yield from report.proof_notes
    for command, times in report.earlier_failures.items():
        yield t("brief.failed-before", command=gist(command, 200), times=times)
    if report.uncommitted:
        yield t("brief.uncommitted", paths=listing(report.uncommitted))
    if report.included_changes:
        yield t("brief.included-changes", paths=listing(report.included_changes))


def _changes(work: Work, base: str | None, tip: str | None, scoped: bool) -> Iterator[str]:
    span = f"{(work.own_base(base, tip) or '?')[:10]}..{(tip or '?')[:10]}"
    commits = work.commits(base, tip)
    if commits is None:
        yield t("brief.range", range=span, count=t("brief.unavailable"))
        return
    yield t("brief.range", range=span, count=len(commits))
    yield from (room.Spare(f" {gist(commit, 80)}") for commit in commits[:5])
    yield from room.diffstat(work.diffstat(base, tip) or [])
    if scoped and (undone := work.undone(base, tip, commits)):
        yield t("team.undone", paths=listing(undone, 5))
    others = work.set_aside(base, tip)
    if others and (paths := work.among(sorted(work.history.touched(one.id for one in others)))):
        subjects = [gist(f"{commit.id[:7]} {commit.subject}", 60) for commit in reversed(others)]
        yield t("team.brought", count=len(others), commits=listing(subjects, 3), paths=listing(paths, 5))
    if later := work.later_commits(tip):
        yield t("brief.later-commits", commits=listing([clip(commit, 80) for commit in later], 3))
