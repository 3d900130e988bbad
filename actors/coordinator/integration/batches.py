"""Integration: lands completed tasks on the run's own branch, which only ever moves to a checked commit.

All that waits is merged and checked at once. When that fails, the first half is tried, and so on, until
one task stands alone. That one gets a repair job or, failing that, is left out with its dependents.
"""

from ...plan import layout
from ...plan.model import THIS_MACHINE
from ...protocol import coordinator_events as e
from ...protocol.repository import Merged
from ...protocol.values import Evidence, Fault, Job, Source
from .. import job_specs
from ..context import Coordinator
from ..rows import Batch, JobRow, Landing
from ..state import CoordinatorState
from ..tasks import lifecycle
from . import branch

REPAIRS_MAX = 2


def host_for(s: CoordinatorState) -> str | None:
    """None when the commits lie on several hosts, and nothing carries them across."""
    editors = {host for row in s.tasks.values() if not row.task.read_only for host in row.task.hosts}
    if s.plan.remote is not None or not editors:
        return THIS_MACHINE
    return editors.pop() if len(editors) == 1 else None


def begin(c: Coordinator) -> None:
    branch = layout.integration_branch(c.s.setting.run, c.s.jobs)
    c.emit(e.IntegrationBegun(branch, host_for(c.s) or THIS_MACHINE))
    landing = _landing(c)
    if (landing.head or landing.tip) and landing.inspection is None:
        c.emit(e.BranchInspection("due"))


def is_idle(s: CoordinatorState) -> bool:
    landing = s.landing
    return landing is None or not (
        landing.batch or landing.waiting or landing.inspection or _has_unchecked_extension(landing)
    )


def _has_unchecked_extension(landing: Landing) -> bool:
    return landing.extension is not None and landing.base_passes is None


def advance(c: Coordinator) -> None:
    s, landing = c.s, c.s.landing
    if landing is None or s.cancelled:
        return
    branch.inspect_if_due(c)
    if landing.batch is not None or landing.inspection is not None:
        return
    if _has_unchecked_extension(landing):
        _try(c, ())
        return
    if landing.left_out:
        _leave_out_dependents(c, landing)
    # Checks that fail on the base may need the work of every task.
    if landing.waiting and (landing.base_passes is not False or s.tasks_are_settled):
        _try(c, tuple(landing.waiting[: landing.size_max]))


def _leave_out_dependents(c: Coordinator, landing: Landing) -> None:
    s = c.s
    rows = [(s.tasks[id], id) for id in landing.left_out]
    causes: dict[str, str] = {}
    for row, cause in rows:
        for child in row.children:
            if child not in causes and child not in landing.left_out:
                causes[child] = cause
                rows.append((s.tasks[child], cause))
    reasons = {id: f"It builds on {causes[id]}, which is left out." for id in landing.waiting if id in causes}
    if reasons:
        c.emit(e.LeftOut(reasons, ends_batch=False))


def _try(c: Coordinator, batch: tuple[str, ...]) -> None:
    s, landing = c.s, _landing(c)
    base = (
        (landing.batch and landing.batch.base) or landing.extension or landing.head or job_specs.run_base(s)
    )
    spec = job_specs.merge(s, f"_merge{landing.jobs + 1}", base, batch, landing.host)
    c.start(spec, spec.task.id, landing=True)
    c.emit(e.BatchTried(spec.id, batch))


def _landing(c: Coordinator) -> Landing:
    assert c.s.landing is not None
    return c.s.landing


def _batch(c: Coordinator) -> Batch:
    batch = _landing(c).batch
    assert batch is not None
    return batch


def verified(c: Coordinator, job: JobRow, evidence: Evidence) -> None:
    batch = _batch(c)
    if job.role == "repair":
        c.emit(e.BatchRepaired(job_specs.published(c.s, job.id, evidence.commit)))
        _try(c, batch.tasks)
    elif job.spec is not None and job.spec.task.checks != c.s.plan.integration.checks:
        _try(c, batch.tasks)  # The plan has been edited meanwhile.
    elif not batch.tasks and _landing(c).extension is None:
        c.emit(e.BaseChecked(passes=True))
    else:
        c.emit(e.BatchPassed(evidence))
        branch.move(c)


def conflicted(c: Coordinator, merged: Merged) -> None:
    s, batch = c.s, _batch(c)
    if all(job_specs.is_generated(s.plan, path) for path in merged.conflicts):
        _repair_conflict(c, merged, manned=False)
    elif len(batch.tasks) > 1 and _landing(c).base_passes is not False:
        commits = [s.tasks[id].commit for id in batch.tasks]
        c.emit(e.BatchNarrowed(max(commits.index(merged.culprit), 1)))
    else:
        _repair_conflict(c, merged, manned=True)


def _repair_conflict(c: Coordinator, merged: Merged, manned: bool) -> None:
    s, landing, batch = c.s, _landing(c), _batch(c)
    culprit = next((id for id in batch.tasks if s.tasks[id].commit == merged.culprit), batch.tasks[0])
    like = job_specs.landing_task(s, culprit, "", landing.host)
    _repair(c, job_specs.conflict_repair(s, f"_repair{landing.jobs + 1}", like, merged, landing.host, manned))


def _repair(c: Coordinator, spec: Job) -> None:
    c.start(spec, spec.task.id, landing=True)
    c.emit(e.BatchRepairing(spec.id))


def rejected(c: Coordinator, job: JobRow, fault: Fault) -> None:
    s, landing, batch = c.s, _landing(c), _batch(c)
    assert job.spec is not None
    if job.role == "repair" and not job.manned:
        _repair_conflict(c, Merged(job.spec.base.commit, job.spec.conflicts), manned=True)
    elif job.role == "repair":
        _give_up(c, job.spec.task.id if job.spec.conflicts else None, f"The repair failed. {fault.reason}")
    elif not batch.tasks:
        c.emit(e.BaseChecked(passes=False))
        if (added := landing.extension) is not None:
            _warn_of_failing_extension(c, added, fault)
    elif fault.kind != "broken" and landing.extension is not None and not landing.base_passes:
        branch.inspect(c)  # No agent may undo a person's commits. They may have mended them.
    elif fault.kind != "broken" and landing.base_passes is None:
        c.emit(e.BatchNarrowed(len(batch.tasks) // 2))
        _try(c, ())
    elif fault.kind != "broken" and len(batch.tasks) > 1 and landing.base_passes:
        c.emit(e.BatchNarrowed(len(batch.tasks) // 2))
    elif fault.kind == "check" and fault.commit is not None and batch.repairs < REPAIRS_MAX:
        _repair(c, job_specs.clash_repair(s, f"_repair{landing.jobs + 1}", batch.tasks, fault, landing.host))
    else:
        _give_up(c, None, fault.reason)


def _warn_of_failing_extension(c: Coordinator, added: Source, fault: Fault) -> None:
    text = (
        f"failed at {added.commit[:10]}, with commits that segue did not put there. {fault.reason}\n"
        "segue left them in place. Once they are mended or taken off, this checks the branch again:\n"
        f"    segue integrate {c.s.setting.run}"
    )
    branch.warn(c, "branch-failing", text)


def _give_up(c: Coordinator, culprit: str | None, reason: str) -> None:
    if culprit is None:
        _leave_out(c, reason)
    else:
        c.emit(e.LeftOut({culprit: reason}))


def _leave_out(c: Coordinator, reason: str) -> None:
    c.emit(e.LeftOut(dict.fromkeys(_batch(c).tasks, reason)))


def cancel(c: Coordinator) -> None:
    """A branch that is already moving is left to finish, so that the record says where it is."""
    landing = c.s.landing
    if landing is not None and landing.inspection is not None:
        if landing.inspection != "running":
            branch.abandon(c)
    elif landing is not None and landing.batch is not None and landing.batch.passed is None:
        lifecycle.stop(c, c.s.jobs[landing.batch.job])
        c.emit(e.BatchNarrowed(0))
