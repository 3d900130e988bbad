"""A run's terminals, and the processes that would outlive them."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from functools import partial

from ...engine.facts import WorkerFacts
from ...process.family import end_family
from ...protocol.failure import Failure
from ...protocol.sessions import CloseTerminal, Hints, ListTerminals, Terminal, Workspace
from ...protocol.values import RunEnvironment
from .inventory import HERE, UNFINISHED, Inventory, Item, UsedWorkspace
from .stray_processes import described, stray_processes

_TMUX_TIMEOUT_S = 30


def survey_terminals(inventory: Inventory, in_use: list[UsedWorkspace], unfinished: bool) -> None:
    """With `unfinished`, the agents of unfinished tasks go too."""
    # A local terminal bears its launch's token, which ends in the launch's number.
    launchers = {_stem(worker.agent.token): worker for worker in inventory.workers if worker.agent.token}
    if inventory.local:
        _survey_tmux(inventory, launchers, unfinished)
    else:
        for used in in_use:
            _survey_workspace(inventory, used, unfinished)
    _survey_processes(inventory, launchers, unfinished)


def _stem(token: str) -> str:
    return token.rpartition("-")[0]


def _survey_tmux(inventory: Inventory, launchers: dict[str, WorkerFacts], unfinished: bool) -> None:
    sessions = inventory.ports.ask(Hints(""))
    if isinstance(sessions, Failure):
        inventory.items.append(Item("terminal", None, HERE, "all", "refused", sessions.detail))
        return
    for name in sessions:
        if worker := launchers.get(_stem(name)):
            _add(inventory, worker, Terminal("", "", name), unfinished)
        else:
            inventory.items.append(Item("terminal", None, HERE, name, "kept", "segue did not open it"))


def _survey_workspace(inventory: Inventory, used: UsedWorkspace, unfinished: bool) -> None:
    ready_host, workspace, workers, _ = used
    live = inventory.ports.ask(ListTerminals(ready_host.id, workspace.id))
    if isinstance(live, Failure):
        if live.kind != "gone":
            inventory.items.append(
                Item("terminal", used.tasks, ready_host.label, "all", "refused", live.detail)
            )
        return
    owners = {terminal: worker for worker in workers for terminal in _opened(worker, workspace, live)}
    for terminal in filter(owners.__contains__, live):
        _add(inventory, owners[terminal], Terminal(ready_host.id, workspace.id, terminal), unfinished)
    inventory.unknown_terminals[workspace.id] = sum(terminal not in owners for terminal in live)


def _opened(worker: WorkerFacts, workspace: Workspace, live: tuple[str, ...]) -> Iterator[str]:
    if workspace.setup_terminal:
        yield workspace.setup_terminal
    agent, current = worker.agent, worker.workspace.current
    if current is None or current.id != workspace.id:
        return
    if agent.terminal is not None:
        yield agent.terminal.id
    elif worker.workspace.made and worker.job.task.workspace is None and agent.being_launched:
        # segue stopped before it learnt the terminal's id.
        yield from (terminal for terminal in live if terminal not in agent.known_terminals)


def _add(inventory: Inventory, worker: WorkerFacts, terminal: Terminal, unfinished: bool) -> None:
    at_work = inventory.is_unfinished(worker)
    item = Item("terminal", worker.job.task.id, worker.ready_host.label, terminal.id)
    item.note = UNFINISHED if at_work else None
    inventory.add(item, partial(_close, inventory, terminal), keep=at_work and not unfinished)


def _close(inventory: Inventory, terminal: Terminal) -> str | None:
    failure = inventory.ports.ask(CloseTerminal(terminal))
    return failure.detail if failure is not None and failure.kind != "gone" else None


def _survey_processes(inventory: Inventory, launchers: dict[str, WorkerFacts], unfinished: bool) -> None:
    listed = {item.name for item in inventory.items}
    for terminal, processes in stray_processes(inventory.environment).items():
        worker = launchers.get(_stem(terminal))
        keep = not unfinished and (inventory.is_unfinished(worker) if worker else inventory.may_go_on)
        item = Item("process", worker and worker.job.task.id, HERE, described(processes))
        if terminal not in listed:
            inventory.add(item, partial(end_family, processes), keep)
        elif not keep:  # Not listed, since its terminal's item stands for it.
            inventory.actions.append((item, partial(end_family, processes)))


def end_server(environment: RunEnvironment) -> None:
    """It leaves by itself with its last session, but not at once."""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        argv = (environment.program, "-S", environment.socket, "kill-server")
        subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TMUX_TIMEOUT_S)
        os.unlink(environment.socket)
