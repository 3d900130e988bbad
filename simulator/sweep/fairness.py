"""Every failed attempt must have a true cause that is the worker's, or the work's."""

from ...actors.protocol.values import Fault
from ...actors.worker.state import WorkerState
from ..world.world import World
from .conduct import Grants
from .truth import Truth
from .violation import require

_SLACK_MS = 90_000
"""An agent's start, and a look's way back, pass for work."""
_BAD_WORK = (
    *("no-work", "out-of-scope", "protected-file", "editing-reader", "uncommitted", "hook-refusal"),
    *("leftovers", "late-launch", "conflict", "stale-marker", "echoed-marker"),
)


def check_fault(
    worker: WorkerState, fault: Fault, world: World, truth: Truth, grants: Grants, now_ms: int
) -> None:
    task = worker.job.task
    agents = truth.of_job.get((task.id, worker.workspace.id if worker.workspace else ""), [])
    match fault.kind:
        case "timeout":
            worked_ms = sum(truth.chargeable_ms(agent, now_ms) for agent in agents)
            caused = worked_ms + _SLACK_MS >= task.timeout_ms
        case "exited":
            caused = any(agent.ended in ("crashed", "lost", "untrusted") for agent in agents)
        case "check" | "setup":
            caused = any(truth.failed_commands.values()) or world.fault_counts["late-launch"] > 0
        case "broken":
            # Readers and editors that share a workspace can leave it unfit for the next of them.
            caused = world.fault_counts["wrong-base"] > 0 or task.workspace is not None
        case "empty" if worker.job.role == "repair" and world.fault_counts["lying"] > 1:
            caused = True  # It wrote the same lie again.
        case _:
            caused = task.id in grants.vouched or any(world.fault_counts[name] for name in _BAD_WORK)
    require(caused, "fair", f"{worker.job.id} lost an attempt for no true cause: {fault.reason}")
