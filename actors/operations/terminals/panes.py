"""Lays a run's workers out in Superset's desktop app."""

import msgspec

from ...engine.ledger import Ledger
from ...errors import SegueError
from ...protocol.failure import Failure
from ...protocol.sessions import ListPanes, ListTerminals, OpenPane, Terminal
from ...runtime.sync_sessions import SyncSessions

_ELSEWHERE = "`segue watch` shows every worker, and `segue attach TASK` opens one."


class Shown(msgspec.Struct, frozen=True):
    task: str
    host: str
    terminal: str
    pane: str | None = None
    problem: str | None = None


def require_superset(ledger: Ledger) -> str:
    """Gives the run's CLI."""
    environment = ledger.header.environment
    if environment.backend != "superset":
        raise SegueError(
            f"Panes are Superset's, and run {environment.run} uses the local backend.", _ELSEWHERE
        )
    return environment.program


def lay_out(ledger: Ledger, superset: SyncSessions) -> list[Shown]:
    """The agents at work or, when there are none, all that are open. One that has a pane keeps it."""
    if "panes" not in superset.features:
        raise SegueError("This Superset CLI has no `panes`.", f"Run `superset update`. Or: {_ELSEWHERE}")
    agents = [(each, each.agent.terminal) for each in ledger.overview.workers.values() if each.agent.terminal]
    at_work = [(worker, terminal) for worker, terminal in agents if worker.stage != "ended"]
    by_workspace: dict[tuple[str, str, str], dict[str, str]] = {}
    for worker, terminal in at_work or agents:
        place = (worker.ready_host.label, terminal.host, terminal.workspace)
        by_workspace.setdefault(place, {})[terminal.id] = worker.job.task.id
    return [
        shown for place, tasks in by_workspace.items() for shown in _in_workspace(superset, *place, tasks)
    ]


def _in_workspace(
    superset: SyncSessions, label: str, host: str, workspace: str, tasks: dict[str, str]
) -> list[Shown]:
    """Panes belong to a workspace, so only workers that share one stand side by side."""
    live = superset.ask(ListTerminals(host, workspace))
    if not isinstance(live, Failure):
        tasks = {terminal: task for terminal, task in tasks.items() if terminal in live}
    elif live.kind == "gone":
        return []
    panes = live if isinstance(live, Failure) else superset.ask(ListPanes(host, workspace))
    if isinstance(panes, Failure):
        return [Shown(task, label, terminal, problem=panes.detail) for terminal, task in tasks.items()]
    existing = {pane.terminal: pane.id for pane in panes}
    shown: list[Shown] = []
    beside = None
    for number, (terminal, task) in enumerate(tasks.items()):
        request = OpenPane(Terminal(host, workspace, terminal), beside, "right" if number % 2 else "down")
        pane = existing.get(terminal) or superset.ask(request)
        if isinstance(pane, Failure):
            shown.append(Shown(task, label, terminal, problem=pane.detail))
        else:
            shown.append(Shown(task, label, terminal, pane))
            beside = pane or beside
    return shown
