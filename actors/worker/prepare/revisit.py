"""Takes up a job that has ended, whose workspace may have gone or need a new set-up."""

from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ..context import Phases, Worker
from ..conversation import flow
from ..verify import audit
from .pipeline import begin


def _locate_again(worker: Worker, _: int) -> Call:
    return worker.place, git.Resolve("HEAD")


def _revisited(worker: Worker, _: git.Head) -> None:
    """What the user has done since the job failed is not its doing."""
    if worker.job.has_agent and worker.workspace.prepared:
        worker.move("new_baseline")
    else:
        begin_again(worker)


def begin_again(worker: Worker, _: object = None) -> None:
    if worker.workspace.prepared and worker.state.set_up_for != worker.job.task.setup_key:
        worker.emit(e.Unprepared())
    (flow.take_up if worker.workspace.prepared else begin)(worker)


def _not_there(worker: Worker, failure: Failure) -> None:
    if failure.kind != "gone" or not worker.workspace.made:
        worker.recover(failure)
        return
    worker.channel.detach()
    worker.emit(e.WorkspaceLost())
    begin(worker)


PHASES: Phases = {
    "revisit": Phase(_locate_again, _revisited, _not_there),
    "new_baseline": Phase(audit.note_shared_state, begin_again, refused=begin_again),
}
