"""Closes what a run left open, and deletes the workspaces that it made.

A `Cleanup` first surveys, so that a person can be asked, and then carries the survey out. The trace says
what is the run's own, and the backend says what of that is still there, so nothing needs recording and it is
safe to repeat.
"""

import contextlib
import os
import subprocess
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal, NamedTuple

import msgspec
import psutil

from ..engine.ledger import Ledger
from ..plan import layout
from ..protocol import repository as git
from ..protocol import sessions as port
from ..protocol.effects import Operate
from ..protocol.failure import Failure
from ..protocol.values import Site
from ..worker.commands import named
from ..worker.state import WorkerState
from .clock import AwakeClock
from .folder import RunFolder
from .ports import MachinePorts
from .process_family import end_family
from .strays import NO_TERMINAL, described, strays
from .trace_file import TraceReader

Kind = Literal["terminal", "process", "workspace"]
Outcome = Literal["planned", "done", "kept", "refused"]
Action = Callable[[], str | None]
"""Gives why it could not be done."""

_THREADS = 8
_TMUX_TIMEOUT_S = 30
_UNFINISHED = "its task is unfinished"


class Item(msgspec.Struct):
    kind: Kind
    task: str | None
    host: str
    name: str
    """A terminal's id, a workspace's path, or processes with their ids."""
    outcome: Outcome = "planned"
    note: str | None = None


class _Holding(NamedTuple):
    """A workspace, with the jobs that have used it."""

    site: Site
    workspace: port.Workspace
    workers: list[WorkerState]


@contextlib.contextmanager
def cleaning(folder: RunFolder) -> Generator["Cleanup"]:
    """Holds the run's lock, so it refuses a live run, and none starts meanwhile."""
    with folder.locked(), contextlib.closing(AwakeClock()) as clock:
        ledger = TraceReader(folder.trace).fold()
        ports = MachinePorts(folder, ledger, clock)
        ports.processes.reap()
        try:
            yield Cleanup(ledger, ports)
        finally:
            ports.stop()


def clean_up(folder: RunFolder, *, workspaces: bool = False, unfinished: bool = False) -> list[Item]:
    """Without asking: for a run that segue made for its own ends."""
    with cleaning(folder) as cleanup:
        cleanup.survey(workspaces, unfinished)
        cleanup.carry_out()
        return cleanup.items


class Cleanup:
    def __init__(self, ledger: Ledger, ports: MachinePorts) -> None:
        self.items: list[Item] = []
        self._ledger = ledger
        self._setting = ledger.header.setting
        self._ports = ports
        self._local = self._setting.backend == "local"
        self._actions: list[tuple[Item, Action]] = []
        self._strangers: dict[str, int] = {}
        """For each workspace, how many of its terminals are not the run's."""

    def survey(self, workspaces: bool, unfinished: bool) -> None:
        """With `unfinished`, the agents of unfinished tasks are closed too. Their workspaces always stay."""
        holdings = self._holdings()
        if self._local:
            self._survey_tmux(unfinished)
        else:
            holdings = self._still_listed(holdings)
            for holding in holdings:
                self._survey_terminals(holding, unfinished)
        self._survey_processes(unfinished)
        if workspaces:
            with ThreadPoolExecutor(_THREADS) as pool:
                made = [holding for holding in holdings if self._is_ours(holding)]
                for holding, obstacle in zip(made, pool.map(self._obstacle, made), strict=True):
                    self._survey_workspace(holding, obstacle)
            for worker in self._ledger.workers.values():
                self._survey_scratch(worker)

    def carry_out(self) -> None:
        """Agents go first, so that none writes to a workspace after its last inspection."""
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(_attempt, (each for each in self._actions if each[0].kind != "workspace")))
        if self._local and all(item.outcome == "done" for item in self.items if item.kind == "terminal"):
            self._end_server()
        for each in self._actions:
            if each[0].kind == "workspace":
                _attempt(each)

    def _add(self, item: Item, action: Action, keep: bool = False) -> None:
        self.items.append(item)
        if keep:
            item.outcome, item.note = "kept", _UNFINISHED
        elif item.outcome == "planned":
            self._actions.append((item, action))

    def _do(self, place: git.Place, operation: git.Operation) -> git.Result:
        return self._ports.operate(Operate("", place, operation))

    def _is_unfinished(self, worker: WorkerState) -> bool:
        """An author whose work is under review may yet get it back."""
        s = self._ledger.coordinator
        job = s.jobs[worker.job.id]
        row = None if job.landing else s.tasks.get(job.task)
        awaited = row is not None and row.author == job.id and row.status not in ("completed", "failed")
        return awaited or job.phase not in ("ended", "stopping")

    # Terminals and processes.

    def _worker_of(self, terminal: str) -> WorkerState | None:
        """On the local backend a terminal bears its launch's token, which ends in the launch's number."""
        stem = terminal.rpartition("-")[0]
        workers = self._ledger.workers.values()
        return next((each for each in workers if each.token and each.token.rpartition("-")[0] == stem), None)

    def _survey_tmux(self, unfinished: bool) -> None:
        sessions = self._ports.ask(port.Hints(""))
        if isinstance(sessions, Failure):
            self.items.append(Item("terminal", None, "this machine", "all", "refused", sessions.detail))
            return
        for name in sessions:
            if worker := self._worker_of(name):
                self._add_terminal(worker, port.Terminal("", "", name), unfinished)
            else:
                self.items.append(
                    Item("terminal", None, "this machine", name, "kept", "segue did not open it")
                )

    def _survey_terminals(self, holding: _Holding, unfinished: bool) -> None:
        site, workspace, workers = holding
        live = self._ports.ask(port.ListTerminals(site.id, workspace.id))
        if isinstance(live, Failure):
            if live.kind != "gone":
                name = f"those in {workspace.name}"
                self.items.append(
                    Item("terminal", _task_of(holding), site.label, name, "refused", live.detail)
                )
            return
        owners = {terminal: worker for worker in workers for terminal in _opened(worker, workspace, live)}
        for terminal in live:
            if terminal in owners:
                self._add_terminal(
                    owners[terminal], port.Terminal(site.id, workspace.id, terminal), unfinished
                )
        self._strangers[workspace.id] = sum(terminal not in owners for terminal in live)

    def _add_terminal(self, worker: WorkerState, terminal: port.Terminal, unfinished: bool) -> None:
        at_work = self._is_unfinished(worker)
        item = Item("terminal", worker.job.task.id, worker.site.label, terminal.id)
        item.note = _UNFINISHED if at_work else None
        self._add(item, partial(self._close, terminal), keep=at_work and not unfinished)

    def _close(self, terminal: port.Terminal) -> str | None:
        failure = self._ports.ask(port.CloseTerminal(terminal))
        return failure.detail if failure is not None and failure.kind != "gone" else None

    def _survey_processes(self, unfinished: bool) -> None:
        """A process that has left its terminal's session does not end with it."""
        terminals = {item.name: item for item in self.items if item.kind == "terminal"}
        at_work = self._ledger.coordinator.ending is None
        for owner, processes in strays(self._setting).items():
            worker = None if owner == NO_TERMINAL else self._worker_of(owner)
            keep = not unfinished and (self._is_unfinished(worker) if worker else at_work)
            item = Item("process", worker and worker.job.task.id, "this machine", described(processes))
            if owner not in terminals:
                self._add(item, partial(_end, processes), keep)
            elif not keep:
                self._actions.append((item, partial(_end, processes)))

    def _end_server(self) -> None:
        """It leaves by itself with its last session, but not at once."""
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            argv = (self._setting.program, "-S", self._setting.socket, "kill-server")
            subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TMUX_TIMEOUT_S)
            os.unlink(self._setting.socket)

    # Workspaces.

    def _holdings(self) -> list[_Holding]:
        found: dict[tuple[str, str], _Holding] = {}
        for worker in self._ledger.workers.values():
            for workspace in (*worker.dropped, worker.workspace) if worker.job.manned else ():
                if workspace is not None:
                    key = (worker.site.id, workspace.id)
                    found.setdefault(key, _Holding(worker.site, workspace, [])).workers.append(worker)
        return list(found.values())

    def _still_listed(self, holdings: list[_Holding]) -> list[_Holding]:
        """One call for each host, also for one that is away."""
        remaining: list[_Holding] = []
        for site in {holding.site.id: holding.site for holding in holdings}.values():
            listed = self._ports.ask(port.ListWorkspaces(site.id))
            if isinstance(listed, Failure):
                self.items.append(Item("terminal", None, site.label, "all", "refused", listed.detail))
                continue
            paths = {workspace.id: workspace.path for workspace in listed}
            remaining += (
                each._replace(
                    workspace=msgspec.structs.replace(each.workspace, path=paths[each.workspace.id])
                )
                for each in holdings
                if each.site.id == site.id and each.workspace.id in paths
            )
        return remaining

    def _is_ours(self, holding: _Holding) -> bool:
        _, workspace, workers = holding
        made = any(worker.made or workspace.id in (each.id for each in worker.dropped) for worker in workers)
        return made and not workspace.main and (not self._local or os.path.isdir(workspace.path or ""))

    def _survey_workspace(self, holding: _Holding, obstacle: str | None) -> None:
        site, workspace, workers = holding
        names = {worker.job.task.workspace for worker in workers} - {None}
        rows = self._ledger.coordinator.tasks.values()
        awaited = self._ledger.coordinator.ending is None and any(
            row.task.workspace in names and row.status not in ("completed", "failed") for row in rows
        )
        item = Item("workspace", _task_of(holding), site.label, workspace.path or workspace.name)
        if obstacle is not None:
            item.outcome, item.note = "refused", obstacle
        elif strangers := self._strangers.get(workspace.id):
            item.note = f"with {strangers} terminal{'s' * (strangers > 1)} that segue did not open"
        self._add(
            item, partial(self._delete, holding, item), awaited or any(map(self._is_unfinished, workers))
        )

    def _obstacle(self, holding: _Holding) -> str | None:
        """What deleting it would lose."""
        site, workspace, workers = holding
        if any(map(self._is_unfinished, workers)):
            return _UNFINISHED
        work = self._do(_place(site, workspace.path or ""), git.Collect("HEAD"))
        if isinstance(work, Failure):
            found = None if self._local else self._ports.ask(port.GetWorkspace(site.id, workspace.id))
            emptied = work.kind == "gone" and isinstance(found, Failure) and found.kind == "gone"
            return None if emptied else f"segue cannot tell whether its work is committed: {work.detail}"
        assert isinstance(work, git.Collected)
        if work.uncommitted:
            return f"it holds uncommitted work: {named(work.uncommitted)}"
        if work.unfinished:
            return f"a git {work.unfinished} is half done in it"
        if work.branch is None and work.commit not in (worker.start for worker in workers):
            return f"it has left its branch, and its commit {work.commit[:10]} may be on no other"
        return None

    def _delete(self, holding: _Holding, item: Item) -> str | None:
        site, workspace, workers = holding
        if obstacle := self._obstacle(holding):
            return obstacle
        # Only verified findings are in the store so far.
        for worker in (each for each in workers if each.findings is None and each.launches):
            keeping = git.Keep(layout.findings_file(worker.job.id), 0)
            kept = self._do(_place(site, workspace.path or ""), keeping)
            if isinstance(kept, Failure) and kept.kind != "gone":
                return f"its findings could not be saved: {kept.detail}"
            if isinstance(kept, git.Kept) and kept.digest:
                item.note = f"its unverified findings are in {self._setting.folder}/store/{kept.digest}"
        if self._local:
            return self._remove(site, workspace.path or "")
        failure = self._ports.ask(port.DeleteWorkspace(site.id, workspace.id))
        return failure and failure.detail

    def _survey_scratch(self, worker: WorkerState) -> None:
        """A job removes its own scratch checkout, unless it is cut short."""
        site, job = worker.site, worker.job
        if job.manned and job.task.verify != "clean" and not worker.soiled:
            return
        here = site.repository.host is None
        folder = (
            f"{self._setting.folder}/scratch" if here else f"{site.repository.path}.segue/{self._setting.run}"
        )
        path = f"{folder}/{job.id}"
        if (
            os.path.isdir(path)
            if here
            else isinstance(self._do(_place(site, path), git.Resolve("HEAD")), git.Head)
        ):
            item = Item("workspace", job.task.id, site.label, path, note="a scratch checkout")
            self._add(item, partial(self._remove, site, path), self._is_unfinished(worker))

    def _remove(self, site: Site, path: str) -> str | None:
        result = self._do(site.repository, git.RemoveCheckout(path))
        return result.detail if isinstance(result, Failure) else None


def _attempt(planned: tuple[Item, Action]) -> None:
    item, action = planned
    problem = action()
    item.outcome, item.note = "refused" if problem else "done", problem or item.note


def _end(processes: list[psutil.Process]) -> None:
    end_family(processes)


def _opened(worker: WorkerState, workspace: port.Workspace, live: tuple[str, ...]) -> Iterator[str]:
    if workspace.setup_terminal:
        yield workspace.setup_terminal
    if worker.session is not None:
        yield worker.session.terminal
    elif (
        worker.made and worker.job.task.workspace is None and worker.phase in ("launch", "search", "identify")
    ):
        # segue stopped before it learnt the terminal's id.
        yield from (terminal for terminal in live if terminal not in worker.known_terminals)


def _place(site: Site, path: str) -> git.Place:
    return git.Place(path, site.repository.host, site.repository.workspace)


def _task_of(holding: _Holding) -> str:
    return ", ".join(dict.fromkeys(worker.job.task.id for worker in holding.workers))
