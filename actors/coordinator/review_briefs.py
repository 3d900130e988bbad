"""What a reviewer, an agent or a person, is given beside the task: what segue saw, and the earlier rounds."""

from collections.abc import Sequence
from typing import NamedTuple

from ..protocol import layout
from ..protocol.coordinator_events import TaskReviewed
from ..protocol.repository import InputFile
from ..protocol.values import CheckResult, Evidence, Question, RunWarning

_PATHS_NAMED_MAX = 20


class Submission(NamedTuple):
    """Verified work that awaits approval."""

    evidence: Evidence
    warnings: tuple[RunWarning, ...]
    """Those that its jobs raised on the way. The evidence has those about its commit."""
    reviews: Sequence[TaskReviewed]

    @property
    def every_warning(self) -> list[RunWarning]:
        return list(dict.fromkeys((*self.evidence.warnings, *self.warnings)))

    @property
    def demands(self) -> list[tuple[int, TaskReviewed]]:
        """The rounds that asked for changes, by number, latest first."""
        return [(number, each) for number, each in enumerate(self.reviews, 1) if not each.approved][::-1]


def input_files(work: Submission) -> tuple[InputFile, ...]:
    evidence = work.evidence
    outputs = "\n\n".join(f"$ {check.command}\n{check.output}" for check in evidence.checks)
    return (
        InputFile("diff.patch", digest=evidence.diff and evidence.diff.digest),
        *([InputFile("checks.txt", outputs + "\n")] if outputs else []),
        *(InputFile(_findings(n), digest=each.findings) for n, each in work.demands if each.findings),
    )


def sections(work: Submission, job: str | None = None) -> tuple[str, ...]:
    """With a `job`, they point to its input files."""
    inputs = job and layout.inputs_folder(job)
    checks = [_outcome(check) for check in work.evidence.checks]
    if checks and inputs:
        checks.append(f"The end of their output is in {inputs}/checks.txt.")
    demands = [
        f"Round {number}, at {each.commit[:10]}: {each.summary or 'No reason was given.'}"
        + (f" Its findings: {inputs}/{_findings(number)}" if inputs and each.findings else "")
        for number, each in work.demands
    ]
    titled = (
        ("segue warns of this. Judge whether each is acceptable:", list(map(_warning, work.every_warning))),
        ("Earlier reviews asked for changes. See that each is made:", demands),
        ("Checks that segue ran on this commit:", checks or ["None: nothing has tested this work."]),
    )
    return tuple("\n- ".join((title, *items)) for title, items in titled if items)


def question(work: Submission, what: str, run_folder: str) -> Question:
    diff, commit = work.evidence.diff, work.evidence.commit
    cut = diff is not None and diff.size_bytes > len(diff.text.encode())
    whole = f"The whole diff: {run_folder}/store/{diff.digest}" if diff and cut else ""
    kinds = ", ".join(dict.fromkeys(warning.kind for warning in work.every_warning))
    text = f"Review {what} at {commit[:10]}." + (f" It has warnings ({kinds})." if kinds else "")
    shown = "\n\n".join((*sections(work), diff.text if diff else ""))
    return Question("review", text, shown, whole, commit, approvable=True, deniable=True)


def _findings(number: int) -> str:
    return f"round.{number}.md"  # No task's file has a dot in its stem.


def _outcome(check: CheckResult) -> str:
    return f"`{check.command}` exited {check.exit}" + ", but only on a retry" * check.flaky


def _warning(warning: RunWarning) -> str:
    unnamed = [path for path in warning.paths if path not in warning.text][:_PATHS_NAMED_MAX]
    return "\n  ".join((*warning.text.splitlines(), *([f"Paths: {', '.join(unnamed)}"] if unnamed else [])))
