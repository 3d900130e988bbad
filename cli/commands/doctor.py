"""`segue doctor`."""

import contextlib
import signal
import sys
from collections.abc import Generator
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from ...actors.operations.doctor.command_checks import Result, TriedCommand
from ...actors.operations.doctor.examination import Diagnosis, Doctor
from ...actors.operations.doctor.machine_checks import Finding
from ...actors.operations.planning.plan_file import load_plan
from ..exits import BAD_INPUT
from ..options import Json, Yes
from ..output import consent, notice, show, show_json
from .running import Backend

_MARGIN = " " * 23
_OUTPUT_LINES_MAX = 4
_SUPERSETS_OWN = ("superset", "login", "host service")
_CHECK_WORDS: dict[Result, str] = {
    "passes": "already passes: it catches breakage, but does not show that the work is done",
    "fails": "already fails (exit {exit}): the work must make it pass",
    "cannot_run": "cannot run (exit {exit})",
    "times_out": "runs past its time limit",
    "changes_files": "changes tracked files, and a run counts that as a failure",
    "not_tried": "was not tried, since the set-up failed",
}
_SETUP_WORDS = _CHECK_WORDS | {"passes": "succeeds", "fails": "fails (exit {exit})"}


def doctor(
    plan: Annotated[
        Path | None,
        typer.Argument(
            metavar="PLAN",
            help="Also check its needs, and try its set-up and checks on a scratch checkout of the base.",
            show_default=False,
        ),
    ] = None,
    backend: Annotated[
        Backend | None, typer.Option(help="The backend to check. Default: as a run chooses.")
    ] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Check git, tmux, the agents and Superset. Exits with 0 if a run could start, else with 2.

    It offers `superset update` only when the CLI is too old for any run.
    """
    loaded = None if plan is None else load_plan(plan)
    say = notice if json else show
    examiner = Doctor(
        tell=lambda result: say(_lines(_as_finding(result) if isinstance(result, TriedCommand) else result)),
        may_update=lambda question: (yes or sys.stdin.isatty()) and consent(question, yes),
    )
    wanted = backend.value if backend else loaded.backend if loaded else "auto"
    with _ending_as_on_ctrl_c():
        diagnosis = examiner.examine(Path.cwd(), loaded, wanted)
    say(f"\n{_verdict(diagnosis, has_plan=loaded is not None)}")
    if json:
        show_json(diagnosis)
    if not diagnosis.ok:
        raise typer.Exit(BAD_INPUT)


@contextlib.contextmanager
def _ending_as_on_ctrl_c() -> Generator[None]:
    """So that a caller's time limit, or a closed terminal, leaves no check and no scratch checkout behind."""
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _lines(finding: Finding) -> str:
    body = indent(f"{finding.text}\n{finding.fix}".strip(), _MARGIN).lstrip()
    return f"{finding.status:8} {finding.subject:13} {body}"


def _as_finding(trial: TriedCommand) -> Finding:
    words = (_SETUP_WORDS if trial.purpose == "setup" else _CHECK_WORDS)[trial.result].format(exit=trial.exit)
    if trial.status == "warning" and (trial.result == "cannot_run" or trial.purpose == "setup"):
        words += ", unless a task adds what it needs"
    where = (trial.task or "integration") + ("" if trial.host == "local" else f" on {trial.host}")
    said = [] if trial.result == "passes" else [line for line in trial.output.split("\n") if line.strip()]
    evidence = "\n".join(f"| {line[:200]}" for line in said[-_OUTPUT_LINES_MAX:])
    return Finding(trial.purpose, trial.status, f"`{trial.command}` ({where}) {words}", evidence)


def _verdict(diagnosis: Diagnosis, has_plan: bool) -> str:
    statuses = [each.status for each in (*diagnosis.findings, *diagnosis.commands)]
    problems, warnings = statuses.count("problem"), statuses.count("warning")
    backend = f"on the {diagnosis.backend} backend"
    if problems:
        found = {(each.subject, each.status) for each in diagnosis.findings}
        avoidable = ("tmux", "ok") in found and any((each, "problem") in found for each in _SUPERSETS_OWN)
        other = " A run with `--backend local` needs no Superset." * avoidable
        return f"Not ready {backend}: {problems} problem{'s' * (problems > 1)} to mend.{other}"
    subject = "The plan can start" if has_plan else "This machine is ready for a run"
    return f"{subject} {backend}" + (f", with {warnings} warning{'s' * (warnings > 1)}." if warnings else ".")
