"""One machine: its clone, its workspaces and terminals, and whether calls can reach it.

Only calls notice an absence. The machine's agents work on, and its terminals survive.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from . import facts
from .context import MINUTE_MS, SECOND_MS, WorldContext, draw, hex_digits
from .git.repository import ModelRepository
from .superset.grammar import CliError
from .terminal import Terminal

_OFFLINE_MS = (MINUTE_MS, 60 * MINUTE_MS)
_RESTART_MS = (2 * SECOND_MS, 30 * SECOND_MS)
_WORKTREES = "/home/dev/.superset/worktrees"
_SESSIONS = "/home/dev/.superset/sessions"

AbsenceKind = Literal["asleep", "stopped", "killed"]
"""A wake command ends only the first."""


class Project(NamedTuple):
    id: str
    name: str
    path: str
    url: str


@dataclass(eq=False)
class Absence:
    kind: AbsenceKind


@dataclass(eq=False)
class Workspace:
    id: str
    name: str
    branch: str
    path: str
    terminals: list[Terminal] = field(default_factory=list[Terminal])
    tabs: list[list[str]] = field(default_factory=list[list[str]])
    type: Literal["worktree", "local", "session"] = "worktree"


class Host:
    def __init__(
        self, context: WorldContext, name: str, local: bool, project: Project, git: ModelRepository
    ) -> None:
        self.context = context
        self.id = hex_digits(f"host:{name}")
        self.name = name
        self.local = local
        self.project = project
        self.git = git
        self.wake_command: str | None = None if local else f"wake-machine {self.id[:8]}"
        self.absences: list[Absence] = []
        self.workspaces: dict[str, Workspace] = {}
        self.by_branch: dict[str, Workspace] = {}
        self.terminals: dict[str, Terminal] = {}
        self.tip_watchers: dict[int, Callable[[str], None]] = {}
        self._worked_on: set[str] = set()
        self.main = self._register("main", "main", project.path)
        on_superset = context.options.backend == "superset"
        self.is_detached = False
        if not local and context.strikes("new-project", name):
            del self.workspaces[self.main.id], self.by_branch["main"]
            self.is_detached = context.injector.details().random() < 0.5
        self.lists_repositories = (
            on_superset and context.full and context.strikes("listed-repositories", name)
        )
        self._runs_fish = on_superset and context.strikes("fish-shell", name)

    @property
    def online(self) -> bool:
        return not self.absences

    def meet_faults(self) -> None:
        context = self.context
        if not self.online:
            return
        if context.strikes("host-offline", self.name):
            absence = self.go_away("stopped" if self.local else "asleep")
            length_ms = draw(context.injector.details(), _OFFLINE_MS)
        elif context.strikes("host-restart", self.name):
            absence = self.go_away("killed")
            length_ms = draw(context.injector.details(), _RESTART_MS)
        else:
            return
        context.after_or_on_heal(length_ms, lambda: self.end_absences([absence]))

    def require_reachable(self) -> None:
        if self.online:
            return
        if not self.local:
            raise CliError("Host is not online")
        if self.absences[0].kind == "killed":
            raise CliError("Host service manifest is stale (recorded PID is dead)", "Run: superset start")
        raise CliError("Host service for this machine isn't running", "Run: superset start")

    def go_away(self, kind: AbsenceKind) -> Absence:
        if self.online:
            self.context.facts.append(facts.HostDown(self.context.now_ms, self.id))
        absence = Absence(kind)
        self.absences.append(absence)
        for terminal in self.terminals.values():
            terminal.outlive_service()
        return absence

    def end_absences(self, ended: list[Absence]) -> None:
        was_online = self.online
        self.absences = [absence for absence in self.absences if absence not in ended]
        if self.online and not was_online:
            self.context.facts.append(facts.HostUp(self.context.now_ms, self.id))

    def wake(self) -> None:
        self.end_absences([absence for absence in self.absences if absence.kind == "asleep"])

    def note_move(self, branch: str, old: str | None, by: facts.Mover) -> None:
        """Call it after anything that may have moved `branch` from `old`."""
        new = self.git.tip(branch)
        if new is not None and new != old:
            self.context.facts.append(facts.BranchMoved(self.context.now_ms, self.id, branch, old, new, by))
            for watcher in list(self.tip_watchers.values()):
                watcher(branch)

    def create_workspace(self, name: str, branch: str, base: str | None) -> Workspace:
        git, old = self.git, self.git.tip(branch)
        adopted = old and git.checked_out.get(branch)
        if adopted:
            return self._register(name, branch, adopted)
        main_head = git.worktrees[git.root].head
        # A base that is no branch, such as a commit's id, silently becomes the main checkout's HEAD.
        start = old or git.tip(base or "main") or main_head
        may_stray = start != main_head and branch not in self._worked_on
        if may_stray and self.context.strikes("wrong-base", branch.rpartition("/")[2]):
            start = main_head
        git.branches[branch] = start
        path = f"{_WORKTREES}/{self.project.id}/{branch}"
        git.add_worktree(path, branch)
        self.note_move(branch, old, "superset")
        return self._register(name, branch, path)

    def open_workspace(self, name: str, type: Literal["local", "session"]) -> Workspace:
        """Each call makes another."""
        if type == "local" and self.is_detached:
            raise CliError("Repository is in detached-HEAD state. Check out a branch first.")
        id = self.context.new_id(f"workspace:{self.name}:{type}")
        path = self.project.path if type == "local" else f"{_SESSIONS}/{id}"
        workspace = self.workspaces[id] = Workspace(id, name, "main", path, type=type)
        return workspace

    def start_setup(self, workspace: Workspace) -> Terminal | None:
        context, length_ms = self.context, self.context.options.project_setup_ms
        if length_ms is None:
            return None
        command = f"bash '{self.project.path}/.superset/setup.sh'"
        terminal = self.open_terminal(workspace, "setup")
        terminal.is_setup = True
        terminal.start_program(command)

        def finish() -> None:
            code = int(context.strikes("failing-setup", workspace.branch.rpartition("/")[2]))
            context.facts.append(
                facts.CommandRan(context.now_ms, self.id, workspace.path, command, "project", code)
            )
            terminal.finish_program(code, "error: could not install" if code else "installed")

        context.schedule.after(length_ms, finish)
        return terminal

    def delete_workspace(self, workspace: Workspace, uncommitted: bool) -> None:
        self.context.facts.append(
            facts.WorkspaceDeleted(self.context.now_ms, self.id, workspace.id, uncommitted)
        )
        for terminal in workspace.terminals:
            terminal.dispose("closed")
        del self.workspaces[workspace.id]
        if workspace.type == "worktree":
            del self.by_branch[workspace.branch]
            self.git.remove_worktree(workspace.path)

    def require_worktree(self, workspace: Workspace) -> None:
        if workspace.path not in self.git.worktrees:
            raise CliError(f"Workspace worktree no longer exists: {workspace.path}")

    def open_terminal(self, workspace: Workspace, purpose: str) -> Terminal:
        terminal = Terminal(self.context, workspace.id, purpose, self._runs_fish)
        self.terminals[terminal.id] = terminal
        workspace.terminals.append(terminal)
        terminal.changed()
        return terminal

    def _register(self, name: str, branch: str, path: str) -> Workspace:
        workspace = Workspace(self.context.new_id(f"workspace:{self.name}:{branch}"), name, branch, path)
        self.workspaces[workspace.id] = self.by_branch[branch] = workspace
        self._worked_on.add(branch)
        return workspace
