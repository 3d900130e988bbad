"""Tries a plan's set-up and checks on its base, in scratch checkouts, before any agent is paid for."""

import contextlib
import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from ...engine.ledger import Ledger
from ...errors import SegueError
from ...git.user_checkout import git as user_git
from ...git.workdir import GIT_TIMEOUT_MS
from ...plan.items import without_items
from ...plan.model import THIS_MACHINE, Check, Plan, Task
from ...protocol import layout
from ...protocol import repository as git
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...protocol.sessions import Feature
from ...runtime.clock import AwakeClock
from ...runtime.ports import MachinePorts
from ...store.folder import RunFolder, disk_error
from . import spoiling
from .machine_checks import Finding, Status

Result = Literal["passes", "fails", "cannot_run", "times_out", "changes_files", "not_tried"]

_JOB = "doctor"
_OUTPUT_CHARS_MAX = 2000
# A runner that starts, and finds nothing to run. A task may be the one to add it.
_NOTHING_TO_RUN = re.compile(
    r"^\S*python[\d.]*: (No module named|can't open file)|^\S*sh: (\d+: )?(cannot|Can't) open"
    r"|^\S*sh: .*: No such file|No rule to make target|Missing script:|ERR_PNPM_NO_SCRIPT"
    r"|^error:? (Command .* not found|Script not found|no such command)",
    re.MULTILINE,
)
_UNPARSED = re.compile(r"\A\S*sh: .*syntax error", re.IGNORECASE)
_RELATIVE_PATH_MISSING = re.compile(
    r"^\S*sh: (?:(?:line )?\d+: )?[^/\s:]+/\S*: (not found|No such)", re.MULTILINE
)


class TriedCommand(msgspec.Struct, frozen=True):
    purpose: Literal["setup", "check"]
    command: str
    task: str | None
    """The first that has the command. None is the integration."""
    host: str
    result: Result
    status: Status
    exit: int | None = None
    output: str = ""


class _Needs(NamedTuple):
    """Tasks that agree in these can share a scratch checkout."""

    host: str
    setup: tuple[Check, ...]
    copy: tuple[str, ...]


@contextlib.contextmanager
def scratch_ports(ledger: Ledger, features: tuple[Feature, ...]) -> Generator[tuple[Path, MachinePorts]]:
    try:
        folder = Path(tempfile.mkdtemp(prefix="segue-doctor-")).resolve()
    except OSError as error:
        raise disk_error(error, Path(tempfile.gettempdir())) from None
    with contextlib.closing(AwakeClock()) as clock:
        ports = MachinePorts(RunFolder(folder), ledger, clock, features)
        try:
            yield folder, ports
        finally:
            ports.stop()
            shutil.rmtree(folder, ignore_errors=True)


class CommandChecks:
    """`places` holds the repository of each host that has the base. Other hosts' tasks are tried here."""

    def __init__(self, folder: Path, ports: MachinePorts, base: str, places: Mapping[str, git.Place]) -> None:
        self._folder = folder
        self._ports = ports
        self._base = base
        self._places = places
        self._port = 20_000 + secrets.randbelow(1000) * layout.PORTS_PER_JOB

    def run(self, plan: Plan, report: Callable[[TriedCommand | Finding], None]) -> None:
        for needs, tasks in self._by_needs(plan).items():
            with self._checkout(needs) as place:
                checks: dict[str, TriedCommand] = {}
                for trial in self._try_all(needs, place, tasks):
                    report(trial)
                    if trial.purpose == "check":
                        checks[trial.command] = trial
                for finding in self._try_spoiled(needs, place, tasks, checks):
                    report(finding)

    def _by_needs(self, plan: Plan) -> dict[_Needs, list[Task]]:
        how, tasks = plan.integration, [without_items(task) for task in plan.tasks]
        if plan.integrate:
            after = tuple(task.id for task in tasks)
            editor = next((task for task in tasks if not task.read_only and plan.remote is None), None)
            hosts = editor.hosts if editor else (THIS_MACHINE,)
            merged = Task(
                "", "", "", 1, 0, after, checks=how.checks, setup=how.setup, copy=how.copy, hosts=hosts
            )
            tasks.append(merged)
        grouped: dict[_Needs, list[Task]] = {}
        for task in sorted(tasks, key=lambda task: bool(task.after)):
            host = next((host for host in task.hosts if host in self._places), THIS_MACHINE)
            copy = task.copy if self._places[host].host is None or task.copy_to_hosts else ()
            if task.setup or task.checks:
                grouped.setdefault(_Needs(host, task.setup, copy), []).append(task)
        return grouped

    @contextlib.contextmanager
    def _checkout(self, needs: _Needs) -> Generator[git.Place]:
        repository = self._places[needs.host]
        path = f"{self._folder}/base" if repository.host is None else f"{repository.path}.{self._folder.name}"
        place = git.Place(path, repository.host, repository.workspace)
        try:
            self._do(repository, git.Checkout(path, self._base))
            self._do(place, git.Provision(_JOB, needs.copy))
            yield place
        finally:
            self._do(repository, git.RemoveCheckout(path))

    def _do(self, place: git.Place, operation: git.Operation) -> git.Result:
        result = self._ports.operate(Operate("", place, operation))
        if isinstance(result, Failure):
            raise SegueError(f"A scratch checkout of the base failed: {result.detail}")
        return result

    def _try_all(self, needs: _Needs, place: git.Place, tasks: list[Task]) -> Iterator[TriedCommand]:
        set_up = True
        for command in needs.setup:
            trial = self._try(needs, place, "setup", command, tasks[0])
            yield trial
            if not (set_up := trial.result == "passes"):
                break
        tried: set[str] = set()
        for task in tasks:
            for check in task.checks:
                if check.run in tried:
                    continue
                tried.add(check.run)
                if set_up:
                    yield self._try(needs, place, "check", check, task)
                else:
                    yield TriedCommand(
                        "check", check.run, task.id or None, needs.host or "local", "not_tried", "note"
                    )

    def _try_spoiled(
        self, needs: _Needs, place: git.Place, tasks: list[Task], before: Mapping[str, TriedCommand]
    ) -> Iterator[Finding]:
        listed = user_git(Path(self._places[THIS_MACHINE].path), "ls-tree", "-rz", "--name-only", self._base)
        tracked, tried = (listed or "").split("\0")[:-1], set[object]()
        rebuilt = False
        for task in tasks:
            checks = [check for check in task.checks if before[check.run].result in ("passes", "fails")]
            paths = spoiling.source_of(task, tracked) if task.id and checks else ()
            if not paths or (paths, task.checks) in tried:
                continue
            tried.add((paths, task.checks))
            if rebuilt and self._set_up_again(needs, place, task):
                return
            self._run_plainly(place, *spoiling.spoiling(paths))
            noticed = self._noticing(needs, place, task, checks, before)
            passing = [check.run for check in checks if before[check.run].result == "passes"]
            # A run sets up again when the work changes what set-up read, as with a build.
            if rebuilt := bool(not noticed and passing and needs.setup and spoiling.is_code(paths[0])):
                failed = self._set_up_again(needs, place, task)
                noticed = [failed] if failed else self._noticing(needs, place, task, checks, before)
            blind = [] if rebuilt else [command for command in passing if command not in noticed]
            yield spoiling.finding(task, paths, noticed, blind, unsure=len(passing) < len(task.checks))
            self._run_plainly(place, spoiling.RESTORE)

    def _noticing(
        self,
        needs: _Needs,
        place: git.Place,
        task: Task,
        checks: list[Check],
        before: Mapping[str, TriedCommand],
    ) -> list[str]:
        def notices(old: TriedCommand, new: TriedCommand) -> bool:
            return new.exit != 0 and (new.exit != old.exit or spoiling.MARK in new.output)

        trials = (self._try(needs, place, "check", check, task) for check in checks)
        return [trial.command for trial in trials if notices(before[trial.command], trial)]

    def _set_up_again(self, needs: _Needs, place: git.Place, task: Task) -> str | None:
        """The command that fails, if any."""
        self._run_plainly(place, "git clean -ffdxq")
        self._do(place, git.Provision(_JOB, needs.copy))
        trials = (self._try(needs, place, "setup", command, task) for command in needs.setup)
        return next((trial.command for trial in trials if trial.result != "passes"), None)

    def _run_plainly(self, place: git.Place, *commands: str) -> None:
        for command in commands:
            ran = self._do(place, git.Run(command, "plain", GIT_TIMEOUT_MS))
            if isinstance(ran, git.Ran) and ran.exit != 0:
                raise SegueError(f"A scratch checkout of the base failed: {ran.output.strip()}")

    def _try(
        self, needs: _Needs, place: git.Place, purpose: Literal["setup", "check"], command: Check, task: Task
    ) -> TriedCommand:
        variables = {
            "SEGUE_TASK": task.id or "base",
            "SEGUE_ROLE": "work" if task.id else "merge",
            "SEGUE_PORT": str(self._port),
            "SEGUE_FINDINGS": layout.findings_file(_JOB),
            "SEGUE_INPUTS": layout.inputs_folder(_JOB),
            "SEGUE_ITEMS": layout.items_file(_JOB),
        }
        operation = git.Run(command.run, purpose, command.timeout_ms, variables, command.lock)
        tries_left = command.retries
        while isinstance(ran := self._do(place, operation), git.Ran) and ran.exit != 0 and tries_left:
            tries_left -= 1
        assert isinstance(ran, git.Ran)
        result = result_of(ran)
        output = "\n".join(ran.changed) if result == "changes_files" else ran.output[-_OUTPUT_CHARS_MAX:]
        status = _status_of(purpose, result, ran, builds_on_others=bool(task.after))
        return TriedCommand(
            purpose, command.run, task.id or None, needs.host or "local", result, status, ran.exit, output
        )


def result_of(ran: git.Ran) -> Result:
    if ran.timed_out:
        return "times_out"
    if ran.exit == 0:
        return "changes_files" if ran.changed else "passes"
    unstarted = ran.exit in (126, 127) or _UNPARSED.search(ran.output) or _NOTHING_TO_RUN.search(ran.output)
    return "cannot_run" if unstarted else "fails"


def _status_of(purpose: str, result: Result, ran: git.Ran, builds_on_others: bool) -> Status:
    """It is a problem only when no task's work could change it."""
    if result == "passes":
        return "ok"
    if purpose == "setup":
        return "warning" if builds_on_others else "problem"
    if result == "fails":
        return "note"
    may_be_added = _NOTHING_TO_RUN.search(ran.output) or _RELATIVE_PATH_MISSING.search(ran.output)
    return "problem" if result == "cannot_run" and not may_be_added else "warning"
