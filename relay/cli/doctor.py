"""`relay doctor`."""

from relay.base.config import ROLES, Config
from relay.base.errors import Anomaly, Refused, RelayError, Several
from relay.base.text import t
from relay.bookkeeping import settings
from relay.bookkeeping.classifier import settings as model
from relay.bookkeeping.inbox.store import Inbox
from relay.cli import output
from relay.cli.options import command, json_option, open_baton
from relay.clients.hooks import settings_table
from relay.clients.install import diagnosis
from relay.project import Workspace
from relay.repair.doctor import diagnose
from relay.runner import plan
from relay.tasks import views


@command()
@json_option
def doctor() -> None:
    """List every problem, set-up included."""
    baton = open_baton()
    problems, warnings = diagnose(baton, views)
    for read in (
        lambda: settings_table.digest(baton.config),
        lambda: settings.load(baton.workspace),
        model.load,
        lambda: _read_run_settings(baton.config),
        lambda: _read_inbox(baton.workspace),
    ):
        try:
            read()
        except RelayError as error:
            problems.append(error)
    reports = diagnosis.in_use(baton.workspace)
    for report in reports:
        problems += report.problems
        warnings += report.warnings
    warnings += diagnosis.unreached(baton.workspace, reports)
    kind = Anomaly if any(isinstance(problem, Anomaly) for problem in problems) else Refused
    data = {
        "ok": not problems,
        "clients": [report.as_json() for report in reports],
        "warnings": [warning.as_json() for warning in warnings],
    }
    rows = [row for report in reports for row in report.rows()] + ([] if problems else [t("repair.healthy")])
    output.warn_all(warnings)
    output.conclude(data, "\n".join(rows), Several(problems, kind.exit_code) if problems else None)


def _read_run_settings(config: Config) -> None:
    stored = plan.settings(config)
    plan.limits(stored, dict.fromkeys(plan.Limits._fields))
    for role in ROLES:
        if getattr(stored, role):
            plan.side(role, plan.Side(full_access=True), stored, max_cost=0)


def _read_inbox(workspace: Workspace) -> None:
    with Inbox(workspace) as inbox:
        inbox.require_sound()
