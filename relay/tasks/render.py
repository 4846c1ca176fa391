"""Tasks as text: for a terminal in the reader's language, and as Markdown that formatters leave alone."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import count

from relay.base.text import clip, gist, one_line, t
from relay.tasks.model import DONE, DROPPED, TALLIES, VERIFY, Evidence, Step, Task

_MARKUP = re.compile(r"[][\\`*_<>&#|~$]")
_BLOCK_START = re.compile(r"[-+=]|[0-9]+[.)]")
_FACTS = (
    *("project", "origin", "device", "created", "updated", "fingerprint"),
    *("owner", "next", "delivered", "reason", "unfinished", "resume_when"),
)


def literal(text: str) -> str:
    """Users' text on one line of Markdown, where it must stay text."""
    words = one_line(text)
    if not (_MARKUP.search(words) or _BLOCK_START.match(words)):
        return words
    runs = re.findall("`+", words)
    ticks = next(run for length in count(1) if (run := "`" * length) not in runs)
    pad = " " if "`" in words[0] + words[-1] else ""
    return f"{ticks}{pad}{words}{pad}{ticks}"


def paragraph(text: str) -> str:
    """The same for text that may have several lines."""
    if "\n" not in text:
        return literal(text)
    body = "\n".join(_rows(text))
    fence = max(["``", *re.findall("`+", body)]) + "`"
    return f"{fence}text\n{body}\n{fence}"


def _rows(text: str) -> list[str]:
    """Its lines with their indents, and with nothing that a terminal would obey."""
    rows = text.strip().expandtabs(4).splitlines()
    return [(" " * (len(row) - len(row.lstrip())) + one_line(row)).rstrip() for row in rows]


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def bullets(rows: Iterable[str]) -> str:
    return "\n".join([f"- {row}" for row in rows])


def tallies(counts: Mapping[str, int], lang: str | None = None) -> str:
    """`doing 2 · done 5`, without what there is none of."""
    return " · ".join(f"{t(f'state.{name}', lang)} {counts[name]}" for name in TALLIES if counts.get(name))


def standing(task: Task, lang: str | None = None) -> str:
    """Its state, and for a task that is done, how well that is proven."""
    level = f" ({task.level})" if task.level and not task.unproven else ""
    return t(f"state.{task.tally}", lang) + level


def line(task: Task) -> str:
    """One row of a list."""
    return f"{task.id}  {standing(task)}  {gist(task.title, 160)}"


def item(task: Task, remark: str = "") -> str:
    """One bullet of a report: what was delivered, or what the reader needs to go on."""
    if task.state in (DONE, VERIFY, DROPPED):
        more = [task.delivered if task.state == DONE else task.reason]
    else:
        more = [task.unfinished, task.resume_when] if task.resume_when else [task.next or task.reason]
    parts = (clip(task.title, 240), task.origin, task.device, *(clip(text, 300) for text in more), remark)
    level = f" ({task.level})" if task.tally == DONE else ""
    return f"{literal(task.id)} {literal(' · '.join(filter(None, parts)))}{level}"


@cache
def _labels(lang: str) -> dict[str, str]:
    """The translated labels, cached for the thousands of files of a rebuild."""
    fields = (*_FACTS, "id", "state", "after", "goal", "evidence", "lost")
    return {name: t(f"field.{name}", lang) for name in fields} | {
        name: t(f"state.{name}", lang) for name in TALLIES
    }


def _facts(task: Task) -> dict[str, str]:
    facts = {name: text for name in _FACTS if (text := getattr(task, name))}
    return facts | {"after": ", ".join(task.after)} if task.after else facts


def _proof(found: Evidence) -> str:
    digest = f", sha256 {str(found['sha256'])[:12]}" if "sha256" in found else ""
    return one_line(f"{found['ref']} ({found['level']}{digest})")


def _step(step: Step, lang: str | None = None) -> str:
    state = f" → {t(f'state.{step.state}', lang)}" if step.state else ""
    said = " / ".join(filter(None, [step.text, *(found["ref"] for found in step.evidence)]))
    return one_line(
        f"{step.time[:19]} {step.action}{state} ({step.actor}, {step.origin}, {step.device}) {said}"
    )


def task_file(task: Task, lost: list[Step], lang: str) -> str:
    """The task's file. Its fingerprint makes any two moves conflict, so git never merges them."""
    labels = _labels(lang)
    state = labels[task.tally] if labels[task.tally] == task.state else f"{labels[task.tally]} ({task.state})"
    facts = [f"{labels['id']}: {task.id}", f"{labels['state']}: {state}"]
    facts += [f"{labels[name]}: {literal(text)}" for name, text in _facts(task).items()]
    sections = {
        "goal": paragraph(task.goal),
        "evidence": bullets([literal(_proof(found)) for found in task.evidence]),
        "lost": bullets([literal(_step(step, lang)) for step in lost]),
    }
    blocks = [f"## {labels[name]}\n\n{text}" for name, text in sections.items() if text]
    return document([f"# {literal(task.title)}", bullets(facts), *blocks])


def page(task: Task, steps: list[Step], most: int, reply: str | None = None) -> Iterator[str]:
    """The rows of `task show`, with the last `most` steps and every lost one."""
    shown = [step for n, step in enumerate(steps) if step.lost or not most or n >= len(steps) - most]
    left_out = len(steps) - len(shown)
    yield f"{task.id}  {standing(task)}  {one_line(task.title)}"
    yield from (f"{t(f'field.{name}')}: {one_line(text)}" for name, text in _facts(task).items())
    earlier = [t("task.earlier-steps", count=left_out)] if left_out else []
    sections = {
        "goal": _rows(task.goal),
        "evidence": [_proof(found) for found in task.evidence],
        "reply": _rows(reply or ""),
        "timeline": earlier
        + [f"{t('task.lost-mark')} {_step(step)}" if step.lost else _step(step) for step in shown],
    }
    for name, rows in sections.items():
        yield from [f"{t(f'field.{name}')}:", *(f"  {row}" for row in rows)] if rows else ()
