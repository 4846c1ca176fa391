"""What can be told about a shell command without running it."""

import re

_HERE_DOCUMENT = r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_]\w*)\1"""
_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\(\([^()]*\)\)"""
_PIECE = (
    rf"(?s){_HERE_DOCUMENT}(?P<rest>[^\n]*)(?P<body>\n(?:.*?\n)??[ \t]*\2(?=\n|$))?|{_QUOTED}"
    rf"|(?P<comment>(?<!\S)#[^\n]*)"
)
_START = r"(?:^|[;&|(\n]|\b(?:then|do|else)\b|[{!] )\s*"
_BASH = (
    rf"{_START}(\[\[|source|declare|shopt|pushd|popd|mapfile|readarray|let|function|\(\()(?=\s)"
    r"|(<<<|[<>]\(|&>|\|&|\w+=\(|\$\{\w+(?:/|\^|,|\[|:\d)|\$\{?PIPESTATUS|\{\w+\.\.\w+\}"
    r"|(?<!\$)\{[\w./-]*,[\w.,/-]+\}|\becho -e\b)"
    r"|(?:\[|\btest) [^;&|]* (==) "
)
_SETTING = (
    r"(?:cd|pushd|export|unset|set|source|\.|umask|alias|(?:conda|nvm) (?:activate|use))(?: [^;&|\n]*)?"
    r"|\w+=\S*"
)
_PRINTERS = r"(?:echo|printf|cat|ls|find|grep|rg|head|tail|sed|awk|yes|seq|sort|wc|cut|jq|git)\b"
_SEARCHERS = r"(?:!\s*)?(?:[ef]?grep|rg|diff|cmp|jq -e)\b"
_FILTERS = r"(?:tail|head|tee|cat|sort|uniq|wc|sed|awk|cut|tr|less|more|column|nl|ts|fold|tac|jq)\b"
_RUNNERS = r"\b(?:pytest|unittest|tox|jest|vitest|mocha|tests?|suite|make|mypy|ruff|tsc|lint|build)\b"


def _bare(command: str) -> str:
    """The shell's own syntax: `_` for what is quoted, `<<` for a here-document that has not ended."""

    def hide(piece: re.Match[str]) -> str:
        if piece[2]:
            return ("_" if piece["body"] else "<<") + re.sub(_QUOTED, "_", piece["rest"])
        return "" if piece["comment"] else " " if piece[0] == "\\\n" else "_"

    return re.sub(_PIECE, hide, command).strip()


def in_text(command: str) -> bool:
    """Whether it stops inside a quotation or a here-document."""
    return bool(re.search(r"""['"`]|(?<!<)<<(?![<\s\d])|(?<!<)<<(?:$|\s(?!\s*\d))""", _bare(command)))


def is_unfinished(command: str) -> bool:
    """Whether a shell would ask for another line."""
    if command.endswith(" \\") or in_text(command):
        return True
    if (bare := _bare(command)).endswith(("\\", "&&", "|")):
        return True
    opened = re.findall(rf"{_START}(?=(?:if|for|while|until|case|\{{)(?:\s|$))|\)\s*\{{", bare)
    closed = re.findall(r"[;&\n)]\s*(?:fi|done|esac|\})(?![\w-])", bare)
    return len(opened) > len(closed) or bare.count("(") > bare.count(")")


def bash_syntax(command: str) -> str | None:
    """The first piece of it that only bash understands."""
    found = re.search(_BASH, _bare(command))
    return found and next(filter(None, found.groups()))


def has_placeholder(command: str) -> bool:
    """Whether it has a `<name>`, which a shell takes for two redirections."""
    return bool(re.search(r"<[\w-]+>", _bare(command)))


def runs_tests(command: str) -> bool:
    return bool(re.search(_RUNNERS, _bare(command)))


def uses_pipefail(command: str) -> bool:
    return "pipefail" in _bare(command)


def only_sets_up(command: str) -> bool:
    """Whether all that it does is lost with its shell, as with a lone `cd`."""
    last = re.split(r"&&|;|\n", re.sub(r"\$\([^()]*\)", "_", _bare(command)).rstrip("; "))[-1]
    return bool(re.fullmatch(_SETTING, last.strip())) and not re.match(
        r"\s*(?:source|\.) (?!.*(?:activate|env))", last
    )


def reads_last_status(command: str) -> bool:
    """Whether its first part asks for `$?`, which in a new shell is always 0."""
    return bool(re.match(r"(?:echo|test|\[) [^;&|\n'(`]*\$\?", command))


def only_prints(command: str) -> bool:
    """Whether it shows text or files, so that its output may look like anything."""
    return bool(re.search(rf"{_START}{_PRINTERS}|--help|--dry-run|\s-n\b", _bare(command)))


def hides_failure(command: str) -> bool:
    """Whether a pipe drops the exit code of a program that can fail, as `pytest | tail` does."""
    bare = re.sub(r"\$\([^()]*\)", "_", _bare(command))
    if "pipefail" in bare:
        return False
    for pipeline in re.split(r"&&|\|\||[;\n]", bare):
        *feeding, last = (stage.strip(" (&") for stage in pipeline.split("|"))
        programs = [stage for stage in feeding if not re.match(_PRINTERS, stage)]
        tested = re.match(_SEARCHERS, last) and any(re.search(_RUNNERS, stage) for stage in programs)
        if tested or (programs and re.match(_FILTERS, last) and not re.match(_SEARCHERS, last)):
            return True
    return False


def always_succeeds(command: str) -> bool:
    """Whether it ends in `|| true`, `; echo …` or `&`."""
    return bool(re.search(r"(?:(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^;&|]*)|(?<!&)&)$", _bare(command)))


def goes_on_after_tests(command: str) -> bool:
    """Whether another command follows one that gives per-test results, as in `pytest && mypy`."""
    *before, _ = re.split(r"&&|[;\n]", _bare(command.replace('"$RELAY_JUNIT"', "RELAY_JUNIT")).rstrip("; "))
    return any(re.search(r"\bpytest\b|RELAY_JUNIT", part) and " install " not in part for part in before)


def ignores_first_failure(command: str) -> bool:
    """Whether it goes on after a failed test, as `pytest; ruff check` does."""
    first, joined, rest = _bare(command).partition(";")
    compound = re.search(r"\b(?:if|for|while|until|case|set -e\w*)\b|[({]|\$\?", first + rest)
    return bool(joined and rest.strip() and re.search(_RUNNERS, first) and not compound)
