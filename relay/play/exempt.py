"""`relay exempt`: a commit on the card's branch that is the person's, and no part of the card."""

from relay.base.errors import Refused
from relay.base.root import SETTINGS
from relay.base.text import gist, listing
from relay.base.warned import Warned
from relay.play import steer
from relay.play.baton import Baton
from relay.protocol import codec, steering
from relay.protocol.events import EXEMPT, Doubt, Exemption, exempt_commits


def record(baton: Baton, revision: str, reason: str) -> Warned[Exemption]:
    if not reason.strip():
        raise Refused("team.no-reason")
    reason, history = steering.message(reason, "remark").text, baton.work.history
    with steer.steering(baton):
        name = baton.workspace.code.repo.resolve(revision)
        if not name or not history.contains("HEAD", name):
            raise Refused("team.not-on-branch", revision=gist(revision))
        [commit] = history.log([name], "--no-walk")
        if len(commit.parents) != 1:
            raise Refused("team.not-one-change", commit=name[:10])
        if not (paths := baton.work.paths_between(commit.parents[0], name)):
            raise Refused("team.changes-no-work", commit=name[:10], subject=gist(commit.subject))
        patch = history.patch_ids([name], "--no-walk").get(name, "")
        paths.sort(key=lambda path: path != SETTINGS)
        exemption = Exemption(name, commit.subject, patch, paths[:20], reason, baton.ledger.author().actor)
        if exemption not in baton.exemptions():
            baton.ledger.append("commit.exempt", [EXEMPT], codec.dump(exemption))
        return Warned(exemption, steer.try_commit(baton, f"exempt {name[:10]}: {reason}"))


def new_doubts(baton: Baton) -> list[Doubt]:
    """One doubt for all the exemptions that the report under review does not name."""
    report = baton.now.report
    named = exempt_commits(report.doubts if report else ())
    new = [one for one in baton.exemptions() if one.commit not in named]
    details = [
        baton.now.say(
            "team.exempt-by-person" if one.actor == "person" else "team.exempt-by-agent",
            commit=f"{one.commit[:10]} {gist(one.subject, 80)}",
            paths=listing(one.paths, 5),
            reason=gist(one.reason),
        )
        for one in new
    ]
    return [Doubt(EXEMPT, " ".join(details), [one.commit for one in new])] if new else []
