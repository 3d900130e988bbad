"""Integration: lands completed tasks on the run's own branch, which only ever moves to a checked commit.

All that waits is merged and checked at once. When that fails, the first half is tried, and so on, until
one task stands alone. That one gets a repair job or, failing that, is left out with its dependents.
"""

from msgspec.structs import replace

from ...plan.model import THIS_MACHINE
from ...protocol import coordinator_events as events
from ...protocol import layout
from ...protocol.repository import Merged
from ...protocol.values import Evidence, Fault, Job, Role, Source
from .. import job_specs, tickets
from ..context import Coordinator
from ..jobs.state import JobRow
from ..repairs import involvement, resolutions, sharing, specs
from ..state import CoordinatorState
from ..tasks import lifecycle
from . import branch, catching_up, line, second_chances
from .state import CatchUp, Integration

REPAIRS_MAX = 2
_GATHER_MS = 2_000


def choose_host(state: CoordinatorState) -> str | None:
    """None when the commits lie on several hosts, and nothing carries them across."""
    editors = {host for row in state.tasks.values() if not row.task.read_only for host in row.task.hosts}
    if state.plan.remote is not None or not editors:
        return THIS_MACHINE
    return editors.pop() if len(editors) == 1 else None


def begin(coordinator: Coordinator) -> None:
    state = coordinator.state
    host = choose_host(state) or THIS_MACHINE
    coordinator.emit(
        events.IntegrationBegun(layout.integration_branch(state.environment.run, state.jobs), host)
    )
    integration = state.begun_integration
    if (integration.head or integration.tip) and integration.inspection is None:
        coordinator.emit(events.BranchInspection("due"))


def is_idle(state: CoordinatorState) -> bool:
    integration = state.integration
    return integration is None or not (
        integration.batch
        or integration.waiting
        or integration.inspection
        or integration.catching_up.wanted
        or _has_unchecked_extension(integration)
    )


def _has_unchecked_extension(integration: Integration) -> bool:
    return integration.extension is not None and integration.base_passes is None


def advance(coordinator: Coordinator) -> None:
    state = coordinator.state
    integration = state.integration
    if integration is None or state.run.cancelled:
        return
    branch.inspect_if_due(coordinator)
    if integration.batch is not None or integration.inspection is not None:
        return
    if _has_unchecked_extension(integration):
        _start_merge(coordinator, ())
        return
    if integration.left_out:
        second_chances.retry_followed_up(coordinator)
        _leave_out_dependents(coordinator, integration)
    # Checks that fail on the base may need the work of every task.
    if integration.waiting and (integration.base_passes is not False or state.tally.is_settled):
        if _has_gathered(coordinator, integration):
            _start_merge(coordinator, tuple(integration.waiting[: integration.next_batch.size_max]))
    elif not integration.waiting and integration.catching_up.wanted is not None:
        _start_merge(coordinator, (), integration.catching_up.wanted)


def _has_gathered(coordinator: Coordinator, integration: Integration) -> bool:
    """Tasks that began together end together, and their dependents' start matters more than a landing."""
    batch = integration.next_batch
    if batch.gathering == "over" or batch.size_max is not None or not coordinator.state.live_jobs:
        return True
    if batch.gathering is None:
        coordinator.emit(events.BatchGathering("begun"))
        coordinator.decision.alarm(tickets.GATHER, _GATHER_MS)
    return False


def end_gathering(coordinator: Coordinator) -> None:
    if coordinator.state.begun_integration.next_batch.gathering == "begun":
        coordinator.emit(events.BatchGathering("over"))


def _leave_out_dependents(coordinator: Coordinator, integration: Integration) -> None:
    state = coordinator.state
    rows = [(state.tasks[id], id) for id in integration.left_out]
    causes: dict[str, str] = {}
    for row, cause in rows:
        for child in row.node.children:
            if child not in causes and child not in integration.left_out:
                causes[child] = cause
                rows.append((state.tasks[child], cause))
    reasons = {
        id: f"It builds on {causes[id]}, which is left out." for id in integration.waiting if id in causes
    }
    if reasons:
        coordinator.emit(events.LeftOut(reasons, ends_batch=False))


def _next_job_id(integration: Integration, role: Role) -> str:
    return f"_{role}{integration.jobs_made + 1}"


def _start_merge(coordinator: Coordinator, batch: tuple[str, ...], catch_up: CatchUp | None = None) -> None:
    state = coordinator.state
    integration = state.begun_integration
    catch_up = integration.batch.catch_up if integration.batch else catch_up
    repaired = integration.batch and integration.batch.base
    base = repaired or integration.extension or integration.head or state.base
    spec = job_specs.merge(state, _next_job_id(integration, "merge"), base, batch, integration.host)
    if catch_up is not None:
        task = replace(spec.task, objective=f"Merge {catch_up.source.branch or catch_up.source.commit}")
        spec = replace(spec, task=task, sources=(catch_up.source,), catches_up=True)
    if batch or catch_up or integration.extension:
        spec = replace(
            spec,
            holds=line.holds(state),
            reuse=resolutions.reuse(state),
            line=line.for_batch(state, batch, catch_up),
        )
    coordinator.start_job(spec, spec.task.id, for_integration=True)
    coordinator.emit(events.BatchTried(spec.id, batch, catches_up=catch_up is not None))


def verified(coordinator: Coordinator, job: JobRow, evidence: Evidence) -> None:
    state = coordinator.state
    batch = state.begun_integration.current_batch
    if job.spec is not None and job.spec.task.checks != state.plan.integration.checks:
        _start_merge(coordinator, batch.tasks)  # The plan has been edited meanwhile.
    elif not batch.tasks and batch.catch_up is None and state.begun_integration.extension is None:
        coordinator.emit(events.BaseChecked(passes=True))
    else:
        coordinator.emit(events.BatchPassed(evidence))
        branch.move(coordinator)


def repaired(coordinator: Coordinator, result: Source) -> None:
    coordinator.emit(events.BatchRepaired(result))
    merge_again(coordinator)


def merge_again(coordinator: Coordinator) -> None:
    _start_merge(coordinator, coordinator.state.begun_integration.current_batch.tasks)


def conflicted(coordinator: Coordinator, merged: Merged) -> None:
    state = coordinator.state
    batch = state.begun_integration.current_batch
    if all(job_specs.is_generated(state.plan, path) for path in merged.conflicts):
        _repair_conflict(coordinator, merged, has_agent=False)
    elif len(batch.tasks) > 1 and state.begun_integration.base_passes is not False:
        commits = [state.tasks[id].commit for id in batch.tasks]
        coordinator.emit(events.BatchNarrowed(max(commits.index(merged.culprit), 1)))
    else:
        _repair_conflict(coordinator, merged, has_agent=True)


def _repair_conflict(
    coordinator: Coordinator, merged: Merged, has_agent: bool, tried: Job | None = None
) -> None:
    """`tried` is a repair of the same conflict that had no agent."""
    state = coordinator.state
    integration, batch = state.begun_integration, state.begun_integration.current_batch
    culprit = next((id for id in batch.tasks if state.tasks[id].commit == merged.culprit), _first_task(state))
    like = job_specs.integration_task(state, tried.task.id if tried else culprit, "", integration.host)
    order = (*integration.landed, *batch.tasks)
    involved = tried.involved if tried else involvement.in_conflict(state, merged, order)
    if tried is None and sharing.waits(coordinator, state.jobs[batch.job], merged, involved):
        return
    id = _next_job_id(integration, "repair")
    spec = specs.for_conflict(state, id, like, merged, involved, integration.host, has_agent, like.checks)
    _repair(coordinator, spec)


def _first_task(state: CoordinatorState) -> str:
    """The task under whose name a batch's repair runs."""
    integration = state.begun_integration
    return (*integration.current_batch.tasks, *reversed(integration.landed), "base")[0]


def _repair(coordinator: Coordinator, spec: Job) -> None:
    coordinator.start_job(spec, spec.task.id, for_integration=True)
    coordinator.emit(events.BatchRepairing(spec.id))


def rejected(coordinator: Coordinator, job: JobRow, fault: Fault) -> None:
    state = coordinator.state
    integration, batch = state.begun_integration, state.begun_integration.current_batch
    assert job.spec is not None
    if job.role == "repair" and not job.has_agent:
        _repair_conflict(coordinator, Merged(job.spec.base.commit, job.spec.conflicts), True, job.spec)
    elif batch.catch_up is not None:
        _catch_up_rejected(coordinator, job, fault)
    elif job.role == "repair":
        culprits = (job.spec.task.id,) if job.spec.conflicts else batch.tasks
        _leave_out(coordinator, culprits, f"The repair failed. {fault.reason}")
    elif not batch.tasks:
        coordinator.emit(events.BaseChecked(passes=False))
        if (added := integration.extension) is not None:
            _warn_of_failing_extension(coordinator, added, fault)
    elif fault.kind != "broken" and integration.extension is not None and not integration.base_passes:
        branch.inspect(coordinator)  # No agent may undo a person's commits: see if they have mended them.
    elif fault.kind != "broken" and integration.base_passes is None:
        coordinator.emit(events.BatchNarrowed(len(batch.tasks) // 2))
        _start_merge(coordinator, ())
    elif fault.kind != "broken" and len(batch.tasks) > 1 and integration.base_passes:
        coordinator.emit(events.BatchNarrowed(len(batch.tasks) // 2))
    elif _cannot_run(state, fault):
        _leave_out(coordinator, batch.tasks, f"{fault.reason} It does so on the base too: correct the check.")
    elif fault.kind == "check" and fault.commit is not None and batch.repairs < REPAIRS_MAX:
        id = _next_job_id(integration, "repair")
        _repair(coordinator, specs.for_clash(state, id, batch.tasks, fault, integration.host))
    else:
        _leave_out(coordinator, batch.tasks, fault.reason)


def _cannot_run(state: CoordinatorState, fault: Fault) -> bool:
    """The check finds no command, exactly as on the base, so no repair can help."""
    on_base = (
        job.fault for job in state.jobs.values() if job.role == "merge" and job.spec and not job.spec.sources
    )
    return fault.signature.endswith(":127") and any(
        each and each.details == fault.details for each in on_base
    )


def _catch_up_rejected(coordinator: Coordinator, job: JobRow, fault: Fault) -> None:
    state = coordinator.state
    integration, batch = state.begun_integration, state.begun_integration.current_batch
    assert batch.catch_up is not None
    if job.role == "repair":
        catching_up.give_up(coordinator, f"The repair failed. {fault.reason}")
    elif fault.kind == "check" and fault.commit and integration.landed and batch.repairs < REPAIRS_MAX:
        spec = specs.for_clash(
            state, _next_job_id(integration, "repair"), (_first_task(state),), fault, integration.host
        )
        # What has come in is in no task's scope, and may be what has to follow the tasks' changes.
        theirs = batch.catch_up.source.branch or "newer commits"
        lead = f"The tasks' work has been merged with {theirs}, whose changes must stay."
        _repair(
            coordinator,
            replace(spec, task=replace(spec.task, objective=f"{lead} {spec.task.objective}", files=())),
        )
    else:
        catching_up.give_up(coordinator, fault.reason)


def _warn_of_failing_extension(coordinator: Coordinator, added: Source, fault: Fault) -> None:
    text = (
        f"failed at {added.commit[:10]}, with commits that segue did not put there. {fault.reason}\n"
        "segue left them in place. Once they are mended or taken off, this checks the branch again:\n"
        f"    segue integrate {coordinator.state.environment.run}"
    )
    branch.warn(coordinator, "branch-failing", text)


def _leave_out(coordinator: Coordinator, tasks: tuple[str, ...], reason: str) -> None:
    coordinator.emit(events.LeftOut(dict.fromkeys(tasks, reason)))


def cancel(coordinator: Coordinator) -> None:
    """A branch that is already moving is left to finish, so that the record says where it is."""
    state = coordinator.state
    integration = state.integration
    if integration is not None and integration.inspection is not None:
        if integration.inspection != "running":
            branch.abandon(coordinator)
    elif integration is not None and integration.batch is not None and integration.batch.passed is None:
        lifecycle.stop(coordinator, state.jobs[integration.batch.job])
        coordinator.emit(events.BatchNarrowed(0))
