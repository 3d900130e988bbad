"""The Repository port in virtual time. Like a call, an operation takes effect at the end of its delay."""

from collections.abc import Callable
from itertools import count

from ....actors.protocol import repository as port
from ....actors.protocol.effects import Operate
from ....actors.protocol.failure import Failure
from .. import facts
from ..fleet import Fleet
from ..host import Host
from .commands import KILLED
from .contents import uncommitted

_LOCAL_MS = (10, 120)
_REMOTE_MS = (1000, 3000)
_COPY_SPEED = 5
"""Beside the set-up command that a copy stands for."""

Reply = Callable[[port.Result], None]


class Operations:
    def __init__(self, fleet: Fleet, on_push: Callable[[str], None]) -> None:
        self._on_push = on_push
        self._fleet = fleet
        self._context = fleet.context
        self._locked_until_ms: dict[tuple[str, str], int] = {}
        self._waits = count()
        self._interrupted: set[str] = set()

    def operate(self, call: Operate, reply: Reply) -> None:
        context, host = self._context, self._fleet.host_by_id(call.place.host)
        delay_ms = context.latency_ms("git", _LOCAL_MS if host is self._fleet.local else _REMOTE_MS)
        context.schedule.after(delay_ms, lambda: self._arrive(host, call, reply))

    def _arrive(self, host: Host | None, call: Operate, reply: Reply) -> None:
        if host is None:
            reply(Failure("unreachable", "Host is not online"))
        elif refusal := self._refusal(host, call.place):
            reply(refusal)
        elif host.local:
            self._begin(host, call, reply)
        else:
            self._begin(host, call, lambda result: reply(self._carried_back(host, call, result)))

    def _refusal(self, host: Host, place: port.Place) -> Failure | None:
        """Git on this machine needs no Superset. On another it goes through a terminal."""
        if host.local:
            return None
        if "superset" in self._context.accounts.logged_out:
            return Failure("auth", "Session expired. Run: superset auth login")
        host.meet_faults()
        if not host.online:
            return Failure("unreachable", "Host is not online")
        if place.workspace is not None and place.workspace not in host.workspaces:
            return Failure("gone", f"Workspace not found on host {host.id}: {place.workspace}")
        return None

    def _carried_back(self, host: Host, call: Operate, result: port.Result) -> port.Result:
        if not host.online or self._context.strikes("lost-reply", _subject(call.operation)):
            return Failure("unknown", "Request timed out")
        return result

    def _begin(self, host: Host, call: Operate, reply: Reply) -> None:
        path, operation = call.place.path, call.operation
        if isinstance(operation, port.Interrupt):
            self._interrupted.add(operation.name)
        if isinstance(operation, port.Run):
            self._run(host, path, operation, reply)
        elif isinstance(operation, port.AwaitTips):
            self._await_tips(host, path, operation, reply)
        else:
            results = (self._perform(host, path, part) for part in port.parts_of(operation))
            reply(next((each for each in results if not isinstance(each, port.Done)), port.Done()))

    def _perform(self, host: Host, path: str, operation: port.Operation) -> port.Result:
        worktree = host.git.worktree(path)
        here = None if worktree is None else worktree.branch
        branch = operation.branch if isinstance(operation, port.MoveBranch) else here
        old = host.git.tip(branch) if branch else None
        head = None if worktree is None else worktree.head
        refusals = self._fleet.commands.hook_refusals
        result = host.git.perform(path, operation)
        now_ms, record = self._context.now_ms, self._context.facts.append
        if isinstance(result, Failure):
            record(facts.OperationRefused(now_ms, path))
        elif isinstance(operation, port.Collect) and worktree is not None:
            # Taking a secret out of the history makes several.
            for made in host.git.graph.between(head, worktree.head) if head and worktree.head != head else ():
                record(facts.Committed(now_ms, path, here, made.id, None))
            refused = self._fleet.commands.hook_refusals > refusals
            left = tuple(uncommitted(worktree))
            token = any(map(self._fleet.contents.holds_token, (worktree, worktree.tree)))
            record(facts.Inspected(now_ms, path, worktree.head, left, refused, token))
        if isinstance(operation, port.Linearise) and isinstance(result, port.Linearised):
            record(facts.Linearised(now_ms, result.commit, operation.checked))
        if branch:
            host.note_move(branch, old, "segue")
        if isinstance(operation, port.Push) and not isinstance(result, Failure):
            commit = self._fleet.remote.branches[operation.branch]
            pushed = facts.Pushed(self._context.now_ms, host.id, operation.remote, operation.branch, commit)
            self._context.facts.append(pushed)
            self._on_push(operation.branch)
        return result

    def _run(self, host: Host, path: str, run: port.Run, reply: Reply) -> None:
        context, subject = self._context, f"{path.rpartition('/')[2]}: {run.command}"
        hangs = run.purpose == "check" and context.strikes("hung-check", subject)
        usual_ms = min(context.latency_ms("command", context.options.command_ms), run.timeout_ms // 2)
        usual_ms //= _COPY_SPEED if _is_stored(host, path, run) else 1
        end_ms = context.now_ms + (run.timeout_ms if hangs else usual_ms)
        if run.lock is not None:
            end_ms += max(0, self._locked_until_ms.get((host.id, run.lock), 0) - context.now_ms)
            self._locked_until_ms[host.id, run.lock] = end_ms
        context.at(end_ms, lambda: reply(self._finish(host, path, run, subject, hangs)))

    def _finish(self, host: Host, path: str, run: port.Run, subject: str, hung: bool) -> port.Result:
        if run.name in self._interrupted:
            return port.Ran(124, timed_out=True)
        context, commands, worktree = self._context, self._fleet.commands, host.git.worktree(path)
        if run.sharing and context.strikes("emptied-store", subject):
            host.git.setup_store.entries.clear()
        if worktree is not None and not _is_stored(host, path, run):
            commands.next = KILLED if hung else commands.outcome(run, path, worktree, subject)
            where, code = (context.now_ms, host.id, path, run.command), commands.next.exit
            task = run.env.get("SEGUE_TASK", "")
            if run.purpose == "check":
                clean, stale = not uncommitted(worktree), commands.stale(path, worktree)
                context.facts.append(facts.CheckRan(*where, worktree.head, clean, code, task, stale))
            else:
                context.facts.append(facts.CommandRan(*where, run.purpose, code, task))
        return host.git.perform(path, run)

    def _await_tips(self, host: Host, path: str, wait: port.AwaitTips, reply: Reply) -> None:
        number, schedule = next(self._waits), self._context.schedule

        def answer() -> None:
            reply(host.git.perform(path, wait))

        def end() -> None:
            if host.tip_watchers.pop(number, None):
                # Not at once: whoever moved the branch has not finished its own step.
                schedule.after(0, answer)

        if any((host.git.tip(branch) or "") != commit for branch, commit in wait.known.items()):
            answer()
        else:
            host.tip_watchers[number] = lambda branch: end() if branch in wait.known else None
            schedule.after(wait.wait_ms, end)


def _is_stored(host: Host, path: str, run: port.Run) -> bool:
    worktree = host.git.worktree(path)
    return worktree is not None and host.git.setup_store.find(run, worktree) is not None


def _subject(operation: port.Operation) -> str:
    """Its name in injections, such as "MoveBranch". Saved scenarios hold it, so it follows the stored tag."""
    return str(operation.__struct_config__.tag).title().replace("_", "")
