"""How each event changes the Coordinator's state."""

from msgspec.structs import replace
from sortedcontainers import SortedList

from ..protocol import coordinator_events as e
from ..protocol.appliers import Appliers
from ..protocol.values import Source
from .rows import Batch, JobRow, Landing, OpenQuestion, Rank, Room, TaskRow
from .state import CoordinatorState as State

APPLIERS = Appliers[State]()
APPLIERS.ignore(e.Ignored)
on = APPLIERS.on


@on(e.RunStarted)
def run_started(s: State, event: e.RunStarted) -> None:
    s.started = True


@on(e.RunPaused)
def run_paused(s: State, event: e.RunPaused) -> None:
    s.paused = event.paused


@on(e.RunCancelled)
def run_cancelled(s: State, event: e.RunCancelled) -> None:
    s.cancelled = True


@on(e.RunHalted)
def run_halted(s: State, event: e.RunHalted) -> None:
    s.halted = event


@on(e.RunEnded)
def run_ended(s: State, event: e.RunEnded) -> None:
    s.ending = event.ending


@on(e.RunReopened)
def run_reopened(s: State, event: e.RunReopened) -> None:
    s.ending, s.halted, s.cancelled = None, None, False


@on(e.Steered)
def steered(s: State, event: e.Steered) -> None:
    s.steered[event.id] = event.refusal


@on(e.Warned)
def warned(s: State, event: e.Warned) -> None:
    warning = event.warning
    if (earlier := s.warned.get((warning.kind, warning.text))) is not None:
        del s.warnings[earlier]
    s.warned[warning.kind, warning.text], s.warnings[warning] = warning, event.task
    if (row := s.tasks.get(event.task or "")) is not None:
        row.warnings = (*(each for each in row.warnings if each != earlier), warning)


@on(e.PlanAmended)
def plan_amended(s: State, event: e.PlanAmended) -> None:
    new_agents = event.plan.agents != s.plan.agents
    s.adopt(event.plan)
    s.outdated = {host for host in s.hosts if new_agents or host in s.outdated}


@on(e.RuleAdded)
def rule_added(s: State, event: e.RuleAdded) -> None:
    s.rules += (event.rule,)


@on(e.Publishing)
def publishing(s: State, event: e.Publishing) -> None:
    s.pushing = event.state in ("pushing", "failed")
    s.push_failures = 0 if event.state == "done" else s.push_failures + (event.state == "failed")
    if event.state == "done":
        s.unpublished.popleft()


@on(e.SiteOpened)
def site_opened(s: State, event: e.SiteOpened) -> None:
    s.sites[event.site.name] = event.site
    s.down.pop(event.site.name, None)
    s.outdated.discard(event.site.name)


@on(e.SiteClosed)
def site_closed(s: State, event: e.SiteClosed) -> None:
    s.down[event.down.host] = event.down


@on(e.AgentLimited)
def agent_limited(s: State, event: e.AgentLimited) -> None:
    if event.until_wall_ms is None:
        del s.limits[event.host, event.agent]
    else:
        s.limits[event.host, event.agent] = event.until_wall_ms


@on(e.TaskMoved)
def task_moved(s: State, event: e.TaskMoved) -> None:
    row = s.tasks[event.task]
    s.statuses[row.status] -= 1
    s.statuses[event.status] += 1
    row.status, row.reason = event.status, event.reason


@on(e.TaskHeld)
def task_held(s: State, event: e.TaskHeld) -> None:
    row = s.tasks[event.task]
    s.held += event.held - row.held
    row.held = event.held
    if row.job and (job := s.jobs[row.job]).phase == "queued":
        _dequeue(s, job)
        _enqueue(s, job)


@on(e.TaskRebased)
def task_rebased(s: State, event: e.TaskRebased) -> None:
    s.tasks[event.task].base = event.base


@on(e.TaskVerified)
def task_verified(s: State, event: e.TaskVerified) -> None:
    row = s.tasks[event.task]
    row.evidence, row.claim = event.evidence, event.claim
    if row.author:
        s.jobs[row.author].fault = None


@on(e.TaskReviewed)
def task_reviewed(s: State, event: e.TaskReviewed) -> None:
    row = s.tasks[event.task]
    row.reviews += (event,)
    row.rounds += 1


@on(e.TaskCompleted)
def task_completed(s: State, event: e.TaskCompleted) -> None:
    row = s.tasks[event.task]
    row.commit, row.carry, row.ended_wall_ms = event.commit, event.carry, event.at_wall_ms
    s.completed.append(event.task)
    for child in row.children:
        s.tasks[child].unmet -= 1
    _vacate(s, row)
    room = _authors_room(s, row)
    if room is not None and room.history.head and not row.task.read_only:
        room.history = replace(room.history, head=event.commit)
    if row.author and row.evidence and not row.evidence.published and not row.task.read_only:
        s.unpublished.append((s.jobs[row.author].host, event.carry[0]))
    if s.landing and not row.task.read_only:
        s.landing.waiting.append(event.task)


@on(e.TaskFailed)
def task_failed(s: State, event: e.TaskFailed) -> None:
    row = s.tasks[event.task]
    row.failure, row.signature, row.ended_wall_ms = event.reason, event.signature, event.at_wall_ms
    s.signatures[event.signature] += 1
    if row.task.read_only:  # An editor's unverified work is still in the workspace, so it stays.
        _vacate(s, row)


def _authors_room(s: State, row: TaskRow) -> Room | None:
    return s.room_of(s.jobs[row.author]) if row.author else None


def _vacate(s: State, row: TaskRow) -> None:
    room = _authors_room(s, row)
    if room is not None and row.author in room.occupants:
        room.occupants.remove(row.author)


@on(e.FailuresAccepted)
def failures_accepted(s: State, event: e.FailuresAccepted) -> None:
    s.accepted_signatures.add(event.signature)


@on(e.TaskRevived)
def task_revived(s: State, event: e.TaskRevived) -> None:
    row = s.tasks[event.task]
    s.signatures[row.signature] -= 1
    row.failure, row.signature, row.ended_wall_ms, row.rounds = None, "", None, 0


@on(e.JobMade)
def job_made(s: State, event: e.JobMade) -> None:
    s.jobs[event.job] = JobRow(event.job, event.task, event.role, event.spec, event.landing)
    if event.landing:
        assert s.landing is not None
        s.landing.jobs += 1
    elif event.spec is None:
        s.tasks[event.task].author = event.job
    else:
        s.tasks[event.task].helpers += 1


@on(e.JobQueued)
def job_queued(s: State, event: e.JobQueued) -> None:
    job = s.jobs[event.job]
    _move(s, job, "queued")
    job.again, job.note, job.revived = event.again, event.note, event.revived
    if not job.landing:
        s.tasks[job.task].job = job.id
    _enqueue(s, job)


def _enqueue(s: State, job: JobRow) -> None:
    row, task = s.tasks.get(job.task), s.task_of(job)
    if row is not None and row.held and not job.landing:
        return
    new = job.host is None
    # A reader that has failed has left its room, and must get in again.
    room = s.room_of(job)
    workspace = None if room is not None and job.id in room.occupants else task.workspace
    hosts = task.hosts if job.host is None else (job.host,)
    agent = (job.agent or task.agent) if job.manned else ""
    lane = (hosts, agent, task.fallback if new else None, workspace, new and job.spec is None)
    rank: Rank = (int(lane[4]), -row.height if row else 0, row.order if row else 0, job.id)
    job.queued_as = (lane, rank)
    if lane not in s.lanes:
        s.lanes[lane] = SortedList()
    s.lanes[lane].add(rank)


def _dequeue(s: State, job: JobRow) -> None:
    if job.queued_as is not None:
        lane, rank = job.queued_as
        s.lanes[lane].remove(rank)
        if not s.lanes[lane]:
            del s.lanes[lane]
        job.queued_as = None


def _move(s: State, job: JobRow, phase: e.JobPhase) -> None:
    _dequeue(s, job)
    seated = ("active", "stopping")
    change = (phase in seated) - (job.phase in seated)
    if change and job.manned and job.host is not None:
        s.slots_used += change
        s.load[job.host] += change
    job.phase = phase
    if phase in ("queued", "ended"):
        s.live.pop(job.id, None)
    else:
        s.live[job.id] = job


@on(e.JobSeated)
def job_seated(s: State, event: e.JobSeated) -> None:
    job = s.jobs[event.job]
    s.seatings += job.host is None
    job.host, job.agent, job.port, job.folder = event.host, event.agent, event.port, event.folder
    _move(s, job, "active")
    if not job.landing and (row := s.tasks[job.task]).started_wall_ms is None:
        row.started_wall_ms = event.at_wall_ms
    if (name := s.task_of(job).workspace) is not None:
        room = s.rooms.setdefault((event.host, name), Room())
        if not room.occupants:
            room.folder, room.history = event.folder, replace(room.history, set_up=False)
        if job.id not in room.occupants:
            room.occupants.append(job.id)


@on(e.JobMoved)
def job_moved(s: State, event: e.JobMoved) -> None:
    _move(s, s.jobs[event.job], event.phase)


@on(e.JobOrdered)
def job_ordered(s: State, event: e.JobOrdered) -> None:
    s.jobs[event.job].orders += 1


@on(e.JobTried)
def job_tried(s: State, event: e.JobTried) -> None:
    job = s.jobs[event.job]
    job.attempts, job.allowance, job.agent = event.attempts, event.allowance, event.agent


@on(e.JobLimited)
def job_limited(s: State, event: e.JobLimited) -> None:
    s.jobs[event.job].limited = event.limited


@on(e.JobFaulted)
def job_faulted(s: State, event: e.JobFaulted) -> None:
    s.jobs[event.job].fault = event.fault


@on(e.GateMoved)
def gate_moved(s: State, event: e.GateMoved) -> None:
    room = s.room_of(s.jobs[event.job])
    assert room is not None
    if event.job in room.waiting:
        room.waiting.remove(event.job)
    if room.gate == event.job:
        room.gate = None
    if event.position == "waiting":
        room.waiting.append(event.job)
    elif event.position == "holding":
        room.gate = event.job
    room.history = event.history or room.history


@on(e.QuestionOpened)
def question_opened(s: State, event: e.QuestionOpened) -> None:
    s.questions_asked += 1
    s.questions[event.id] = OpenQuestion(event.id, event.question, event.at_wall_ms)
    if event.question.key is not None:
        s.question_keys[event.question.key] = event.id


@on(e.QuestionJoined)
def question_joined(s: State, event: e.QuestionJoined) -> None:
    s.questions[event.id].jobs.append(event.job)
    s.jobs[event.job].question = event.id


@on(e.QuestionLeft)
def question_left(s: State, event: e.QuestionLeft) -> None:
    s.questions[event.id].jobs.remove(event.job)
    s.jobs[event.job].question = None


@on(e.QuestionClosed)
def question_closed(s: State, event: e.QuestionClosed) -> None:
    closed = s.questions.pop(event.id)
    for job in closed.jobs:
        s.jobs[job].question = None
    if (key := closed.question.key) is not None:
        del s.question_keys[key]
        if event.approved and closed.question.kind == "edited":
            s.excused[key] = closed.question.request


@on(e.IntegrationBegun)
def integration_begun(s: State, event: e.IntegrationBegun) -> None:
    landing = s.landing = s.landing or Landing(event.branch, event.host)
    landed = set(landing.landed)
    landing.left_out = {}
    landing.waiting = [
        task for task in s.completed if task not in landed and not s.tasks[task].task.read_only
    ]


def _landing(s: State) -> Landing:
    assert s.landing is not None
    return s.landing


def _batch(s: State) -> Batch:
    batch = _landing(s).batch
    assert batch is not None
    return batch


@on(e.BatchTried)
def batch_tried(s: State, event: e.BatchTried) -> None:
    landing = _landing(s)
    if landing.batch is None:
        landing.batch = Batch(event.tasks, event.job)
    landing.batch.job = landing.last_job = event.job


@on(e.BatchNarrowed)
def batch_narrowed(s: State, event: e.BatchNarrowed) -> None:
    _landing(s).batch, _landing(s).size_max = None, event.size or None


@on(e.BaseChecked)
def base_checked(s: State, event: e.BaseChecked) -> None:
    landing = _landing(s)
    landing.batch, landing.base_passes = None, event.passes
    if not event.passes:
        landing.size_max = None


@on(e.BatchRepairing)
def batch_repairing(s: State, event: e.BatchRepairing) -> None:
    _batch(s).job = event.job
    spec = s.jobs[event.job].spec
    _batch(s).repairs += spec is not None and not spec.conflicts


@on(e.BatchRepaired)
def batch_repaired(s: State, event: e.BatchRepaired) -> None:
    _batch(s).base = event.source


@on(e.BatchPassed)
def batch_passed(s: State, event: e.BatchPassed) -> None:
    _batch(s).passed = event.evidence


@on(e.BatchLanded)
def batch_landed(s: State, event: e.BatchLanded) -> None:
    landing, batch = _landing(s), _batch(s)
    landing.head, landing.evidence = Source(event.commit, landing.branch), batch.passed
    landing.tip, landing.change = event.commit, None
    landing.landed += event.tasks
    del landing.waiting[: len(event.tasks)]
    landing.batch, landing.size_max, landing.base_passes = None, None, True


@on(e.MoveRefused)
def move_refused(s: State, _: e.MoveRefused) -> None:
    _batch(s).refusals += 1


@on(e.BranchInspection)
def branch_inspection(s: State, event: e.BranchInspection) -> None:
    landing = _landing(s)
    landing.inspection = event.stage
    if event.stage == "in_use" and landing.batch is not None:
        landing.batch.refusals = 0


@on(e.BranchChanged)
def branch_changed(s: State, event: e.BranchChanged) -> None:
    landing = _landing(s)
    if "extended" in (landing.change, event.change):  # What the batch was built on no longer holds.
        landing.batch = landing.size_max = None
        landing.base_passes = True if landing.head and event.change != "extended" else None
    landing.tip, landing.change = event.tip, event.change
    if landing.batch is not None:
        landing.batch.refusals = 0
    elif landing.head is not None and event.change not in ("extended", "returned"):
        landing.batch = Batch((), landing.last_job, passed=landing.evidence)


@on(e.LandingLost)
def landing_lost(s: State, _: e.LandingLost) -> None:
    landing = _landing(s)
    landing.waiting, landing.landed = landing.landed + landing.waiting, []
    landing.head = landing.evidence = landing.batch = landing.size_max = landing.base_passes = None


@on(e.LeftOut)
def left_out(s: State, event: e.LeftOut) -> None:
    landing = _landing(s)
    landing.left_out |= event.reasons
    landing.waiting = [task for task in landing.waiting if task not in event.reasons]
    if event.ends_batch:
        landing.batch = landing.size_max = None
