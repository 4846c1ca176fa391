"""`relay doctor`."""

from relay.baton import inspection
from relay.cli import output
from relay.cli.options import command, json_option, open_baton
from relay.errors import Anomaly, Refused, Several
from relay.text import t


@command()
@json_option
def doctor() -> None:
    """List every problem, set-up included."""
    baton = open_baton()
    problems = inspection.diagnose(baton)
    code = (
        Anomaly.exit_code if any(isinstance(problem, Anomaly) for problem in problems) else Refused.exit_code
    )
    data = {"ok": not problems, "warnings": [warning.as_json() for warning in baton.warnings]}
    output.conclude(
        data, "" if problems else t("repair.healthy"), Several(problems, code) if problems else None
    )
