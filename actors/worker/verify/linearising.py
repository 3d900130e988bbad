"""A merge that has passed its checks is written as a line. Its checkout is set up, so hooks can run there."""

from ...protocol import layout
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ..context import Phases, Worker
from .pipeline import onward, refused

_SAID_CHARS_MAX = 500


def _linearise(worker: Worker, _: int) -> Call | None:
    line = worker.job.line
    if line is None:
        return None
    return worker.place, git.Linearise(
        worker.verification.commit, line, layout.merges_ref(worker.environment.run)
    )


def _linearised(worker: Worker, result: git.Linearised) -> None:
    worker.emit(e.Linearised(result.commit))
    if result.refused:
        subjects, said = "".join(f"\n    {each}" for each in result.refused), result.hook_output.strip()
        text = f"The commit-msg hook refuses every message that segue tried. Reword these commits:{subjects}"
        worker.warn("commit-message", f"{text}\nThe hook says: {said[-_SAID_CHARS_MAX:] or 'nothing.'}")
    onward(worker)


PHASES: Phases = {
    "linearise": Phase(_linearise, _linearised, refused=refused, purpose="write the branch's commits")
}
