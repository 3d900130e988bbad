"""A repair that loses a task's work gets a free turn to bring it back, and then a warning."""

from ...plan.patterns import matches
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.values import DROPPED, ERASED, Note, RunWarning
from .. import commands
from ..context import Phases, Worker
from .pipeline import onward, refused, send_back

_LOSSES_NAMED_MAX = 6
_SAID_CHARS_MAX = 600


def _find(worker: Worker, _: int) -> Call | None:
    job, seen = worker.job, worker.verification
    if not (job.involved and job.has_agent):
        return None
    generated = tuple(job.regenerate)
    paths = dict.fromkeys(path for path in (*job.conflicts, *seen.files) if not matches(path, generated))
    involved = tuple(work for work in job.involved if not paths.keys().isdisjoint(work.files))
    if not involved:
        return None
    return worker.place, git.FindDropped(
        worker.workspace.start, seen.commit, tuple(paths), involved, job.conflicts
    )


def _found(worker: Worker, found: git.Dropped) -> None:
    losses, claim = found.losses, worker.state.claim
    if not losses:
        onward(worker)
        return
    tasks = commands.named(tuple(dict.fromkeys(loss.task for loss in losses)))
    finding = f"The repair {worker.job.id} drops work of {tasks}."
    if "dropped" not in worker.notes.free_turns:
        ask = "Bring it back, or say in your summary why it cannot be kept."
        send_back(worker, "dropped", Note(f"{finding} {ask}", "\n".join(map(_in_words, losses))))
        return
    rows = "".join(f"    {_in_words(loss)}\n" for loss in losses[:_LOSSES_NAMED_MAX])
    said = claim.report.summary[:_SAID_CHARS_MAX] if claim else "nothing."
    text = f"{finding}\n{rows}The repairer says: {said}"
    kind = ERASED if any(_is_erased(work, losses) for work in worker.job.involved) else DROPPED
    worker.emit(e.Remarked(RunWarning(kind, text, tuple(dict.fromkeys(loss.path for loss in losses)))))
    onward(worker)


def _is_erased(work: git.Involved, losses: tuple[git.Loss, ...]) -> bool:
    """Nothing shows that the task still does its job: no check of its own, or nothing left to check."""
    own = [loss for loss in losses if loss.task == work.task]
    return bool(own) and (not work.checked or {loss.path for loss in own if loss.whole} >= set(work.files))


def _in_words(loss: git.Loss) -> str:
    if loss.sample:
        return f"{loss.path} lacks what {loss.task} wrote, such as: {loss.sample}"
    return f"{loss.path} has again what {loss.task} removed."


PHASES: Phases = {
    "find_dropped": Phase(_find, _found, refused=refused, purpose="compare the repair with the tasks")
}
