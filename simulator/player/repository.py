"""Answers the Repository port: from an export's own results, or else by a model in which all goes well."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from hashlib import sha1

from ...actors.plan.patterns import matches
from ...actors.protocol import repository as git
from ...actors.worker.state.root import WorkerState
from ..world.git.paths import examples
from .session import Session, duration_ms
from .transcript import Performed

TIPS = "await_tips"
FAILED_CHECK = re.compile(
    r"Verification failed\. (?:You have \d+ attempts? left\. )?The check `(.*)` exited (\d{1,3})\."
)
_LANDING = "landing:"
_MODELLED_MS = 10


def modelled_commit(*parts: object) -> str:
    return sha1(repr(parts).encode(), usedforsecurity=False).hexdigest()


def meaning_of(operation: git.Operation, worker: WorkerState | None) -> str:
    """What an export files a result under. Which tasks land together depends on timing, so a job that
    lands them is known by its commits."""
    kind = str(operation.__struct_config__.tag)
    if worker is None:
        return kind
    if isinstance(operation, git.Merge) and worker.job.role == "merge":
        return " ".join((kind, operation.base[:10], *(commit[:10] for commit in operation.commits)))
    if isinstance(operation, git.Run):
        kind = f"{operation.purpose}: {operation.command}"
    elif isinstance(operation, git.Collect) and worker.progress.phase in ("attribute", "recollect"):
        kind = worker.progress.phase
    elif isinstance(operation, git.Resolve):
        kind = f"{kind} {worker.workspace.start[:10]}"
    return (
        f"{_LANDING}{worker.workspace.start[:10]} {kind}"
        if worker.job.role == "merge"
        else f"{worker.job.id} {kind}"
    )


class Repository:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._results: dict[str, deque[Performed]] = defaultdict(deque)
        for performed in session.recording.operations:
            self._results[performed.what].append(performed)
        self._tip_changes = self._results.pop(TIPS, deque[Performed]())
        self._tips: dict[str, str] = {}
        origin = session.recording.origin
        parts = (*origin.plan.tasks, origin.plan.integration) if origin else ()
        self._recorded_checks = {check.run for part in parts for check in part.checks}
        landings = [each.result for each in session.recording.operations if each.what.startswith(_LANDING)]
        self._landed_well = bool(landings) and not any(
            isinstance(each, git.Ran) and each.exit for each in landings
        )

    def perform(self, operation: git.Operation, worker: WorkerState | None) -> tuple[git.Result, int] | None:
        """The result and its delay. An export that stops short of a verdict is never given a made-up one."""
        session = self._session
        if results := self._results.get(meaning_of(operation, worker)):
            performed = results.popleft()
            return performed.result, max(performed.at_ms - session.now_ms, 0) + duration_ms(performed.took_ms)
        judges = isinstance(operation, git.Run) and operation.command in self._recorded_checks
        collects = (
            isinstance(operation, git.Collect) and worker is not None and worker.progress.phase == "collect"
        )
        lands = worker is not None and worker.job.role == "merge" and self._landed_well
        if session.recording.exported and (judges or collects) and not lands:
            return None
        if isinstance(operation, git.Run):
            return self._run(operation, worker), _MODELLED_MS
        session.remark(
            "Some git operations are not in the recording. Modelled: they worked."
            if session.recording.exported
            else "Git is not recorded. Modelled: each worker committed the files that it reported."
        )
        return _modelled(operation, worker), _MODELLED_MS

    def _run(self, run: git.Run, worker: WorkerState | None) -> git.Ran:
        """A check passes, unless the next recorded message tells the worker that it failed."""
        tape = self._session.tape_of(worker)
        send = tape and tape.following and tape.following.send
        failed = FAILED_CHECK.search(send.words.flag("text")) if send else None
        code = int(failed[2]) if failed and failed[1] == run.command.replace("'", "’") else 0
        self._session.remark(f"`{run.command}` was not run. Modelled: it exited {code}.")
        return git.Ran(code, "(modelled)", head=worker.verification.commit if worker else None)

    def await_tips(self, wait: git.AwaitTips, reply: Callable[[git.Result], None], until_ms: int) -> None:
        session, changes = self._session, self._tip_changes
        while changes and changes[0].at_ms + changes[0].took_ms <= session.now_ms:
            result = changes.popleft().result
            self._tips |= result.commits if isinstance(result, git.Tips) else {}
        unseen = {} if session.recording.exported else dict.fromkeys(wait.known, modelled_commit("tip"))
        tips = {branch: tip for branch in wait.known if (tip := self._tips.get(branch) or unseen.get(branch))}
        left_ms = until_ms - session.now_ms
        if left_ms <= 0 or any(tip != wait.known[branch] for branch, tip in tips.items()):
            reply(git.Tips(wait.known | tips))
            return
        if changes:
            left_ms = min(left_ms, changes[0].at_ms + changes[0].took_ms - session.now_ms)
        session.timeline.after(left_ms, partial(self.await_tips, wait, reply, until_ms))


def _modelled(operation: git.Operation, worker: WorkerState | None) -> git.Result:
    match operation:
        case git.Merge(base, commits):
            return git.Merged(modelled_commit(base, commits) if commits else base)
        case git.Resolve() | git.Advance():
            assert worker is not None and worker.workspace.found is not None
            return git.Head(worker.workspace.start, worker.workspace.found.branch or None)
        case git.Collect(start, _, branch):
            assert worker is not None
            if worker.progress.phase == "recollect":
                return git.Collected(worker.verification.commit, branch, worker.verification.files)
            files = _files(worker)
            return git.Collected(
                modelled_commit(worker.job.id, worker.claim) if files else start, branch, files
            )
        case git.InspectBranch(_, commit):
            return git.BranchState(commit, "same")
        case git.Audit():
            return git.Audited()
        case git.Linearise(checked):
            return git.Linearised(checked)
        case git.CompareWithCommit():
            return git.Differences()
        case git.FindDropped():
            return git.Dropped()
        case git.FindJudges():
            return git.Judges()
        case git.FindRealPaths():
            return git.RealPaths()
        case git.Keep() | git.Diff():
            return git.Kept()
        case _:
            return git.Done()


def _files(worker: WorkerState) -> tuple[str, ...]:
    """Those that the worker reported and may change or, if the task must change some, one that fits."""
    task = worker.job.task
    if task.read_only:
        return ()
    claimed = worker.claim.report.files if worker.claim else ()
    files = tuple(path for path in claimed if not task.files or matches(path, task.files))
    if files or task.allow_empty:
        return files
    return (next(examples(task.files, "modelled"), "modelled.txt"),)
