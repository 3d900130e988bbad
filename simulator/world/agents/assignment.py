"""What a scripted agent makes of its prompt. It sees segue as a real one does: through text."""

import re
from typing import NamedTuple, cast

from ..facts import Role

_HEADER = re.compile(r"\s*\[segue (\S+)\] (Work|Review|Repair|Planning) for task (.*)")
_RESUMED = re.compile(r"\s*\[segue (\S+)\] Task (.*) goes on")
_SCOPE = re.compile(r"^You may change only: (.*)$", re.M)
_PROTECT = re.compile(r"^Never change: (.*)$", re.M)
_BETWEEN_PATTERNS = re.compile(r"(?<!\\), (?![^{}]*\})")
_FINDINGS = re.compile(r"^Write your findings to: (.*)$", re.M)
_ITEMS = re.compile(r"^Write your list of items to: (.*)$", re.M)
_TEMPLATE_TASK = re.compile(r"^\s*task: (.*)$", re.M)
_TEMPLATE_TURN = re.compile(r"^\s*turn: (\d+)", re.M)
_FOLLOW_UP_TURN = re.compile(r"\[turn (\d+)\]")
_FOLLOW_UP = re.compile(r"Follow-up (.+?\.\d+): your work(?:.*?Write your findings to: (\S+))?")


class Assignment(NamedTuple):
    token: str
    role: Role
    task: str
    reports_as: str
    turn: int
    scope: tuple[str, ...]
    """Empty means anything."""
    protect: tuple[str, ...]
    read_only: bool
    must_commit: bool
    findings: str | None
    items: str | None = None

    @property
    def subject(self) -> str:
        """Its name in injections, which is the same in every run of the plan."""
        return self.task if self.role == "Work" else f"{self.role.lower()} {self.task}"


def assignment_in(prompt: str) -> Assignment:
    header = _HEADER.match(prompt)
    token, role, task = header.groups() if header else ("", "Work", "")
    # The rules and the templates come last; a task's own text may hold similar lines.
    findings = _FINDINGS.findall(prompt)
    ids, turns = _TEMPLATE_TASK.findall(prompt), _TEMPLATE_TURN.findall(prompt)
    return Assignment(
        token=token,
        role=cast("Role", role),
        task=task,
        reports_as=ids[-1] if ids else task,
        turn=int(turns[-1]) if turns else 1,
        scope=_patterns(_SCOPE.findall(prompt)),
        protect=_patterns(_PROTECT.findall(prompt)),
        read_only="\nChange no file." in prompt,
        must_commit="\nCommit your work." in prompt,
        findings=findings[-1].strip() if findings else None,
        items=next(reversed(_ITEMS.findall(prompt)), None),
    )


def resumed_in(prompt: str, job: Assignment) -> Assignment:
    """`job` is what the session remembers."""
    header, told = _RESUMED.match(prompt), assignment_in(prompt)
    assert header, prompt
    job = follow_up_in(prompt, job) or job
    return job._replace(token=header[1], task=header[2], reports_as=told.reports_as, turn=told.turn)


def _patterns(lines: list[str]) -> tuple[str, ...]:
    """A long list is cut short, in the middle of a pattern."""
    patterns = _BETWEEN_PATTERNS.split(lines[-1]) if lines else []
    return tuple(pattern for pattern in patterns if not pattern.endswith("…"))


def follow_up_in(message: str, job: Assignment) -> Assignment | None:
    found = _FOLLOW_UP.search(message)
    return found and job._replace(task=found[1], findings=found[2], items=None)


def turn_in(message: str) -> int | None:
    found = _FOLLOW_UP_TURN.findall(message)
    return int(found[-1]) if found else None
