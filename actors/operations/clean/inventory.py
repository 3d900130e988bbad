"""What a run has left behind, and what `clean` means to do about each thing."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import msgspec

from ...engine.facts import WorkerFacts
from ...engine.ledger import Ledger
from ...protocol import repository as git
from ...protocol.effects import Operate
from ...protocol.sessions import Workspace
from ...protocol.values import ReadyHost
from ...runtime.ports import MachinePorts
from ...runtime.retries import operate_patiently

HERE = "this machine"
UNFINISHED = "its task is unfinished"
THREADS = 8

Action = Callable[[], str | None]
"""Gives why it could not be done."""


class Item(msgspec.Struct):
    kind: Literal["terminal", "process", "workspace", "branch", "store", "host"]
    task: str | None
    host: str
    name: str
    """A terminal's id, a folder's path, a branch, processes with their ids, or a host that is away."""
    outcome: Literal["planned", "done", "kept", "refused"] = "planned"
    note: str | None = None


class UsedWorkspace(NamedTuple):
    """A workspace that still exists, with the jobs that have used it."""

    ready_host: ReadyHost
    workspace: Workspace
    workers: list[WorkerFacts]
    made: bool

    @property
    def tasks(self) -> str:
        return ", ".join(dict.fromkeys(worker.job.task.id for worker in self.workers))


class Inventory:
    def __init__(self, ledger: Ledger, ports: MachinePorts) -> None:
        self.ledger = ledger
        self.environment = ledger.header.environment
        self.local = self.environment.backend == "local"
        self.workers = list(ledger.overview.workers.values())
        self.ports = ports
        self.items: list[Item] = []
        self.actions: list[tuple[Item, Action]] = []
        self.to_save: list[Item] = []
        """The workspaces that hold something which exists nowhere else."""
        self.unknown_terminals: dict[str, int] = {}
        """For each workspace, how many of its terminals are not the run's."""

    def add(self, item: Item, action: Action, keep: bool) -> None:
        self.items.append(item)
        if keep:
            item.outcome, item.note = "kept", UNFINISHED
        elif item.outcome == "planned":
            self.actions.append((item, action))

    def do(self, ready_host: ReadyHost, path: str, operation: git.Operation) -> git.Result:
        place = git.Place(path, ready_host.repository.host, ready_host.repository.workspace)
        return operate_patiently(self.ports.operate, Operate("", place, operation))

    @property
    def may_go_on(self) -> bool:
        return self.ledger.overview.ending is None and not self.ledger.overview.cancelled

    def is_unfinished(self, worker: WorkerFacts) -> bool:
        """An author whose work is under review may yet get it back."""
        run = self.ledger.overview
        job = run.jobs[worker.job.id]
        row = None if job.for_integration else run.tasks.get(job.task)
        awaited = row is not None and row.author == job.id and row.status not in ("completed", "failed")
        awaited |= job.role == "repair" and run.repairs[job.id].status == "in_review"
        return awaited or job.phase not in ("ended", "stopping")
