"""The failures in a list or a table of results that has no numbers."""

import re
from collections.abc import Iterator

from relay.protocol.reader import results, words
from relay.protocol.reader.labels import Line

_ASKS_IF_MET = (
    r"(?:met|satisfied|pass(?:ed|es)?|done|ok|verified|result|status)\W*$|是否(?:满足|通过|完成|达成)"
)
_BLOCKING = (
    r"(?:block\w+\??|是否阻塞)\|\W*(?:yes|是)"
    r"|(?:severity|priority|级别|严重程度)\|\W*(?:block(?:er|ing)|阻塞)"
)
_EXPECTED = "expected|预期|期望"
_OTHER_RUN = rf"(?:before|without|old|previous)\b|修[复改]前|改动前|之前|{_EXPECTED}"
_PASSED = rf"[{words.TICKS}]|(?:pass(?:ed)?|met|ok|通过|满足|符合)(?:$|\s?[^\w\s])"
_FAILED = (
    rf"[{words.CROSSES}]|(?:{results.UNMET}|fail(?:ed|s)?|partial|失败|[不未]通过|不符合)(?:$|\s?[^\w\s])"
)


def cells(line: Line) -> list[str]:
    return [words.plain(cell) for cell in line.text.split("|")] if line.text.lstrip().startswith("|") else []


def failed_rows(lines: list[Line]) -> Iterator[Line]:
    """In a table. The columns for what was expected, or was so before the work, are no results."""
    header: list[str] = []
    for line in lines:
        if not (line.item and (row := cells(line))):
            header = cells(line)
            continue
        named = list(zip(header, row, strict=False))
        own = [(name, cell) for name, cell in named if not re.match(_OTHER_RUN, name)]
        expected = [cell for name, cell in named if re.match(_EXPECTED, name)]
        failed = own != named and any(re.match(_FAILED, cell) for _, cell in own if cell not in expected)
        of_criteria = re.search(r"criteri|requirement|验收|标准", "".join(header))
        answers = [cell for name, cell in own if of_criteria and re.match(_ASKS_IF_MET, name)]
        if failed or any(words.first_clause(cell) in ("no", "否") for cell in answers):
            yield line


def blocking_rows(lines: list[Line], settled: str) -> Iterator[Line]:
    """In a table of findings, those that it says are blocking, unless they say that they are `settled`."""
    header: list[str] = []
    for line in lines:
        if not line.item:
            header = cells(line)
        elif (row := cells(line)) and "0" not in row and not re.search(settled, "|".join(row)):
            named = (f"{name}|{cell}" for name, cell in zip(header, row, strict=False))
            if any(re.fullmatch(_BLOCKING, pair) for pair in named):
                yield line


def compared(lines: list[Line]) -> set[Line]:
    """The rows of the tables that set one run beside another."""
    found, compares = set(), False
    for line in lines:
        if not line.item:
            compares = any(re.match(_OTHER_RUN, name) for name in cells(line))
        elif compares and cells(line):
            found.add(line)
    return found


def failed_lines(lines: list[Line]) -> Iterator[Line]:
    """`Exits 2: FAIL` next to `Prints JSON: PASS`. Alone, such a line may describe anything."""
    for index, line in enumerate(lines):
        beside = lines[max(index - 1, 0) : index + 2]
        if any(_has_result(other, _PASSED) for other in beside) and _has_result(line, _FAILED):
            about = words.own_words(line.content)
            if not (results.is_excused(about) or re.search(_OTHER_RUN, about)):
                yield line


def _has_result(line: Line, result: str) -> bool:
    return bool(re.search(rf"(?::|[—–]| -|^〃) ?(?:{result})", words.own_words(line.content)))
