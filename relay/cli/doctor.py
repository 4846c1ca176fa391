"""`relay doctor`."""

from relay.baton import inspection
from relay.capture import settings
from relay.capture.classifier import settings as model
from relay.capture.hooks import table
from relay.cli import output
from relay.cli.options import command, json_option, open_baton
from relay.clients import diagnosis
from relay.errors import Anomaly, Refused, RelayError, Several
from relay.text import t


@command()
@json_option
def doctor() -> None:
    """List every problem, set-up included."""
    baton = open_baton()
    problems = inspection.diagnose(baton)
    for read_settings in (
        lambda: table.digest(baton.config),
        lambda: settings.load(baton.workspace),
        model.load,
    ):
        try:
            read_settings()
        except RelayError as error:
            problems.append(error)
    reports = diagnosis.in_use(baton.workspace)
    for report in reports:
        problems += report.problems
        baton.warnings += report.warnings
    code = (
        Anomaly.exit_code if any(isinstance(problem, Anomaly) for problem in problems) else Refused.exit_code
    )
    data = {
        "ok": not problems,
        "clients": [report.as_json() for report in reports],
        "warnings": [warning.as_json() for warning in baton.warnings],
    }
    rows = [row for report in reports for row in report.rows()] + ([] if problems else [t("repair.healthy")])
    output.conclude(data, "\n".join(rows), Several(problems, code) if problems else None)
