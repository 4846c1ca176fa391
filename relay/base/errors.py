"""Expected failures. Each has a cause, a remedy and the exit code that scripts branch on."""

from relay.base import text


class RelayError(Exception):
    """An error built from a catalogue key. Checklists also collect these without raising them."""

    exit_code = 1

    def __init__(self, key: str, /, **values: object) -> None:
        entry = text.entry(key)
        self.code = entry.get("code", key.partition(".")[2])
        self.message = text.fill(entry["message"], values)
        self.hint = text.fill(entry["hint"], values)
        self.details: dict[str, object] = {}
        super().__init__(self.message)

    @staticmethod
    def restored(exit_code: int, code: str, message: str, hint: str) -> "RelayError":
        """An error that another process raised."""
        kind = {Refused.exit_code: Refused, Anomaly.exit_code: Anomaly}.get(exit_code, Unavailable)
        error: RelayError = Exception.__new__(kind, message)
        error.exit_code, error.code, error.message, error.hint = exit_code, code, message, hint
        error.details = {}
        return error

    def as_json(self) -> dict[str, object]:
        return {"code": self.code, "message": self.message, "hint": self.hint, **self.details}

    def as_text(self) -> str:
        return text.t("base.error", message=self.message, hint=self.hint)

    def as_warning(self) -> str:
        return text.t("base.warning", message=self.message, hint=self.hint)


class Refused(RelayError):
    """Refused by a checklist item, a rule or a limit."""


class WrongUsage(RelayError):
    exit_code = 2


class NotYourTurn(RelayError):
    exit_code = 3


class Anomaly(RelayError):
    """What is recorded and what is there disagree."""

    exit_code = 4


class Unavailable(RelayError):
    """The environment is in the way: no workspace, git, the lock, the disk, a newer format."""

    exit_code = 5


class StillRunning(RelayError):
    """The time to wait is over, and the checks go on."""

    exit_code = 6


class Several(RelayError):
    """Problems that were found together, so that one attempt shows everything to mend."""

    def __init__(self, problems: list[RelayError], exit_code: int) -> None:
        self.problems, self.exit_code, self.code = problems, exit_code, problems[0].code
        self.message = "\n".join(problem.message for problem in problems)
        self.hint = "\n".join(dict.fromkeys(problem.hint for problem in problems))
        self.details = {"problems": [problem.as_json() for problem in problems]}
        Exception.__init__(self, self.message)

    def as_text(self) -> str:
        shown, hidden = self.problems[:20], len(self.problems) - 20
        more = [text.t("base.more", count=hidden)] if hidden > 0 else []
        return "\n".join([problem.as_text() for problem in shown] + more)


def from_os_error(error: OSError) -> Unavailable:
    path = error.filename2 or error.filename or "."
    return Unavailable("base.disk", path=path, reason=error.strerror or error)
