"""Tells a step in words. Most steps are polls and bookkeeping, and are not told."""

from itertools import islice
from typing import Literal, NamedTuple, assert_never

from ....actors.agents.rows import width
from ....actors.engine.activity import INTEGRATION
from ....actors.engine.facts import WorkerFacts
from ....actors.engine.ledger import Ledger
from ....actors.engine.summary import summarize_repair
from ....actors.policy.masking import NO_SECRETS, Secrets
from ....actors.protocol import commands
from ....actors.protocol import coordinator_events as c
from ....actors.protocol import host_events as h
from ....actors.protocol import messages as m
from ....actors.protocol import worker_events as w
from ....actors.protocol.failure import Failure
from ....actors.protocol.step import Event, Step
from ....actors.protocol.values import COORDINATOR, FORGE, WORKER_PREFIX, CheckResult
from ..phrasing import brief, clock, listed, short, time_in_words
from ..status.following import news_of
from ..status.repairs import repair_subject
from ..status.usage import budget_in_words
from ..status.warnings import paths_line
from ..text import counted, one_line, pad, quoted_lines

Tone = Literal["plain", "good", "bad", "wait", "person"]
Words = tuple[str, Tone]

_LINE_CHARS_MAX = 300
_SUBJECT_CELLS_MIN, _SUBJECT_CELLS_MAX = 5, 20


class Line(NamedTuple):
    task: str | None
    """None is the run as a whole."""
    text: str
    tone: Tone

    @property
    def subject(self) -> str:
        return "run" if self.task is None else one_line(self.task) or "merge"


def tell(step: Step, ledger: Ledger, secrets: Secrets = NO_SECRETS) -> list[str]:
    """Call it after the step is folded. Each line has the step's number, the run's clock and a subject."""
    lines = lines_of(step, ledger, secrets)
    if not lines:
        return []
    widest = max(map(width, islice(ledger.overview.tasks, 200)), default=0)
    cols = min(max(widest, _SUBJECT_CELLS_MIN), _SUBJECT_CELLS_MAX)
    return [f"{step.seq:>5} {clock(step.t):>7}  {pad(line.subject, cols)}  {line.text}" for line in lines]


def lines_of(step: Step, ledger: Ledger, secrets: Secrets = NO_SECRETS) -> list[Line]:
    if step.actor.startswith(WORKER_PREFIX):
        job = step.actor.removeprefix(WORKER_PREFIX)
        worker, task = ledger.overview.workers[job], task_of_job(job, ledger)
        lead = {"review": "Review: ", "repair": "Repair: "}.get(worker.job.role, "")
        told = (_of_worker(event, step, worker) for event in step.events if not _is_routine(event))
        lines = [Line(task, lead + text, tone) for text, tone in filter(None, told)]
    elif step.actor == COORDINATOR:
        lines = [_of_message(step, ledger), *(_of_coordinator(each, step, ledger) for each in step.events)]
    elif step.actor == FORGE:
        lines = [Line(None, f"Pull request: {news}", "plain") for news in news_of(step)]
    else:
        lines = [_of_hosts(event) for event in step.events]
    if not lines:
        return []
    # Masked first, since a secret that has been cut short is not recognised.
    cut = [line._replace(text=brief(secrets.mask(line.text), _LINE_CHARS_MAX)) for line in lines if line]
    warned = (line for event in step.events if isinstance(event, c.Warned) for line in _of_warning(event))
    return [*cut, *(line._replace(text=secrets.mask(line.text)) for line in warned)]


def _is_routine(event: Event) -> bool:
    """Nearly every step has one, and matching it against all that is told would be slow."""
    return type(event) is w.Moved and event.tries != 1


def _of_warning(event: c.Warned) -> list[Line]:
    """Whole, since it may hold a command."""
    text = f"Warning ({event.warning.kind}): {event.warning.text}\n{paths_line(event.warning)}"
    return [Line(event.task, row, "wait") for row in quoted_lines(text, "") if row]


def task_of_job(job: str, ledger: Ledger) -> str:
    row = ledger.overview.jobs[job]
    return INTEGRATION if row.for_integration else row.task


def host_name(host: str) -> str:
    return host or "this machine"


def check_outcome(result: CheckResult) -> str:
    if result.timed_out:
        return "timed out"
    if result.exit:
        return f"exited {result.exit}"
    return "passed on a retry (flaky)" if result.flaky else "passed"


def _of_message(step: Step, ledger: Ledger) -> Line | None:
    match step.message:
        case m.Start() if not any(isinstance(event, c.RunStarted) for event in step.events):
            return Line(None, "Resumed by a new process.", "wait")
        case m.Steer(id, command) if not any(isinstance(event, c.Ignored) for event in step.events):
            task = _addressee(command, step, ledger)
            if refusal := ledger.overview.refusal_of(id):
                return Line(task, f"A person's command is refused: {refusal}", "bad")
            return Line(task, f"A person {_deed(command)}", "person")
        case m.Conflicted(job, merged):
            return Line(
                task_of_job(job, ledger), f"The merge conflicts in {listed(merged.conflicts)}.", "bad"
            )
        case m.Rejected(job, fault) if not any(isinstance(event, c.TaskFailed) for event in step.events):
            return Line(task_of_job(job, ledger), f"Not accepted: {fault.reason}", "bad")
        case _:
            return None


def _addressee(command: commands.Command, step: Step, ledger: Ledger) -> str | None:
    """A command may name a question instead of its task."""
    target = getattr(command, "target", None)
    if target in ledger.overview.tasks:
        return target
    told = (send.to for send in step.sends if isinstance(send.message, m.Settle | m.Tell))
    tasks = [task_of_job(actor.removeprefix(WORKER_PREFIX), ledger) for actor in told]
    tasks += (event.task for event in step.events if isinstance(event, c.TaskReviewed))
    return tasks[0] if len(tasks) == 1 else None


def _deed(command: commands.Command) -> str:
    match command:
        case commands.Answer(text=text):
            return f"answers: {text}"
        case commands.Approve():
            return "approves."
        case commands.Deny(text=text):
            return f"denies: {text}" if text else "denies."
        case commands.Allow(rule):
            return f"allows `{rule}` for the rest of the run."
        case commands.Say(text=text):
            return f"says: {text}"
        case commands.Retry(target):
            return "asks for another try." if target else "retries every failed task."
        case commands.Pause(paused):
            return "pauses the run." if paused else "lets the run go on."
        case commands.Cancel(target):
            return "cancels it." if target else "cancels the run."
        case commands.Hold(held=held):
            return "holds it." if held else "releases it."
        case commands.Verify():
            return "asks for its work to be verified."
        case commands.Amend(plan):
            return f"changes the plan, which now has {counted(len(plan.tasks), 'task')}."
        case commands.Integrate():
            return "asks for integration."
        case commands.Follow(pull_request, rounds=rounds):
            return f"has {pull_request.url} followed, for at most {counted(rounds, 'round')}."
        case _:
            assert_never(command)


def _of_coordinator(event: Event, step: Step, ledger: Ledger) -> Line | None:
    run = ledger.overview
    match event:
        case c.RunStarted():
            size = f"{counted(len(run.tasks), 'task')}, at most {run.plan.max_parallel} at once"
            return Line(None, f"Started {size}, from {short(run.environment.base)}.", "plain")
        case c.RunHalted(problem, fix):
            return Line(None, f"Cannot start: {problem} {fix}", "bad")
        case c.RunEnded(ending):
            text = (
                f"Run {ending}: {run.statuses['completed']} of {counted(len(run.tasks), 'task')} completed."
            )
            return Line(None, text, "good" if ending == "completed" else "bad")
        case c.Publishing("failed"):
            return Line(None, "The base could not be pushed to the remote.", "bad")
        case c.AgentLimited(host, agent, None):
            return Line(None, f"The usage limit of {agent} on {host_name(host)} is over.", "plain")
        case c.AgentLimited(host, agent, int(until)):
            left = time_in_words(until - step.at)
            return Line(None, f"No new {agent} starts on {host_name(host)} for {left}.", "wait")
        case c.BudgetReached(task, budget, None):
            return Line(task, f"The budget of {budget_in_words(budget)} is reached.", "wait")
        case c.BudgetLifted(task):
            return Line(task, "The budget allows more.", "plain")
        case c.FollowUpAdded(task, spec):
            return Line(task, f"Added, to follow up {listed(spec.after) or 'the integration'}.", "plain")
        case c.ItemsAdded(template, tasks):
            made = f"becomes {listed([task.id for task in tasks])}" if tasks else "has no items, so no tasks"
            return Line(None, f"{template} {made}.", "plain")
        case c.LandingRetried(follow_up, tasks):
            return Line(INTEGRATION, f"Trying {listed(tasks)} again, with {follow_up}.", "plain")
        case c.TaskMoved(task, "pending", str(reason)):
            return Line(task, reason, "wait")
        case c.TaskReviewed(task, reviewer, _, approved, summary):
            text = f"{'Approved' if approved else 'Sent back'} by {reviewer}. {summary}"
            return Line(task, text, "good" if approved else "bad")
        case c.JobMade(job, role="repair"):
            subject = repair_subject(summarize_repair(ledger, run.repairs[job], ""))
            return Line(task_of_job(job, ledger), f"The repair {job} begins: {subject}.", "wait")
        case c.RepairReviewed(job, review):
            verdict = "approved" if review.approved else "sent back"
            text = f"Repair: {verdict} by {review.reviewer}. {review.summary}"
            return Line(task_of_job(job, ledger), text, "good" if review.approved else "bad")
        case c.TaskRebased(task, result):
            return Line(task, f"The repair is accepted at {short(result.commit)}.", "good")
        case c.TaskCompleted(task, commit):
            evidence = run.tasks[task].evidence
            checks = (
                f"{counted(len(evidence.checks), 'check')} passed" if evidence and evidence.checks else ""
            )
            return Line(task, f"Completed at {short(commit)}, {checks or 'unchecked'}.", "good")
        case c.TaskFailed(task, reason):
            return Line(task, "Cancelled." if reason == "cancelled" else f"Failed: {reason}", "bad")
        case c.JobTried(job, attempts, attempts_max, agent) if attempts > 1:
            return Line(
                task_of_job(job, ledger), f"Attempt {attempts} of {attempts_max}, with {agent}.", "plain"
            )
        case c.QuestionOpened(id, question):
            jobs = (each.job for each in step.events if isinstance(each, c.QuestionJoined) and each.id == id)
            task = next((task_of_job(job, ledger) for job in jobs), None)
            return Line(task, f"Needs a person ({id}): {question.text}", "person")
        case c.QuestionClosed(id, by_person=False):
            return Line(None, f"Question {id} no longer needs an answer.", "plain")
        case _:
            words = _of_landing(event)
            return words and Line(INTEGRATION, *words)


def _of_landing(event: Event) -> Words | None:
    match event:
        case c.CatchUpRequested(source):
            return f"Is to catch up with {source.branch or 'the commit'} at {short(source.commit)}.", "plain"
        case c.CatchUpFailed(reason):
            return f"Could not catch up. {reason}", "bad"
        case c.RepairAwaited(job, repair, waits=True):
            return f"{job} meets the conflict that {repair} repairs, and will use its result.", "wait"
        case c.BatchTried(catches_up=True):
            return "Merging what it lacks.", "plain"
        case c.BatchTried(tasks=tasks):
            return f"Merging {listed(tasks)}." if tasks else "Checking the base alone.", "plain"
        case c.BatchRepaired(result):
            return f"The repair is accepted at {short(result.commit)}.", "good"
        case c.BaseChecked(passes):
            return f"The base alone {'passes' if passes else 'fails'} the checks.", "plain"
        case c.BatchLanded(commit, tasks):
            what = f"Landed {listed(tasks)}" if tasks else "The branch is"
            return f"{what} at {short(commit)}.", "good"
        case c.BranchChanged(change, tip):
            return f"Someone else has {change} the branch" + (f", to {short(tip)}." if tip else "."), "wait"
        case c.LandingLost():
            return "Git no longer has the commit that was checked, so every task lands again.", "wait"
        case c.LeftOut(reasons) if reasons:
            return f"Left out {listed(list(reasons))}: {next(iter(reasons.values()))}", "bad"
        case _:
            return None


def _of_hosts(event: Event) -> Line | None:
    match event:
        case h.HostFound(ready_host):
            return Line(None, f"{_host(ready_host.name)} is ready.", "plain")
        case h.HostLost(down):
            return Line(
                None, f"{_host(down.host)} is {'unfit' if down.unfit else 'away'}: {down.reason}", "wait"
            )
        case h.HostWoken(host, ""):
            return Line(None, f"Waking {host_name(host)}.", "wait")
        case h.HostWoken(host, problem):
            return Line(None, f"Waking {host_name(host)} failed: {problem}", "bad")
        case h.Announced(problem=str(problem)) if problem:
            return Line(None, f"A notification failed: {problem}", "bad")
        case _:
            return None


def _host(name: str) -> str:
    return f"Host {name}" if name else "This machine"


def _of_worker(event: Event, step: Step, worker: WorkerFacts) -> Words | None:
    match event:
        case w.WorkspaceConfirmed(commit, branch) if worker.job.has_agent:
            return f"Workspace on {branch or 'no branch'}, from {short(commit)}.", "plain"
        case w.WorkspaceDropped(why):
            return f"Its workspace is given up: {why}", "bad"
        case w.Moved(tries=1) if isinstance(step.message, m.Outcome) and isinstance(
            step.message.result, Failure
        ):
            return f"A call failed, and will be made again: {step.message.result.detail}", "wait"
        case w.Stalled(stalled):
            return ("Held while its host is away.", "wait") if stalled else ("Its host is back.", "plain")
        case w.Launched(agent=agent, adopted=adopted, turn=turn):
            verb = "Found the launch whose reply was lost:" if adopted else "Launched"
            resumed = ", to resume its session" * (turn > 1)
            return f"{verb} {agent} on {host_name(worker.ready_host.name)}{resumed}.", "plain"
        case w.SessionDropped(why):
            return f"The next agent starts afresh: {why}", "wait"
        case w.AgentTakenOver(agent):
            return f"Took over the conversation that {agent.name} began for {agent.tasks[0]}.", "plain"
        case w.LaunchAbandoned():
            return "The launch has not shown up, and is given up.", "wait"
        case w.AgentLeaving("replaced", None, fault) if fault is not None:
            return "Closing the agent.", "wait"
        case w.AgentLeaving(why, successor):
            return {
                "exited": "The agent has exited.",
                "lost": "The agent's terminal is gone.",
                "replaced": f"Handing over to {successor or 'a new agent'}.",
                "stopped": "Closing the agent.",
            }[why], "wait"
        case w.SetAside() if not worker.stopping:
            return f"Its {'verification' if worker.workspace.prepared else 'set-up'} is set aside.", "wait"
        case w.Noted(cause="edit"):
            return "The agent will be told the edited task.", "plain"
        case w.Suspected():
            return "The agent has been silent for a long time.", "wait"
        case w.Noted(cause="budget"):
            return "Interrupted at a budget.", "wait"
        case w.GaveWay():
            return "Stopped at a budget, with its work kept.", "wait"
        case w.Interrupted():
            return "Interrupted at its time limit.", "bad"
        case w.Limited(int(until)):
            return f"Hit a usage limit that resets in {time_in_words(until - step.at)}.", "wait"
        case w.Noted(note, "reminder"):
            return f"Reminding the agent: {note.text.partition('. ')[0]}.", "wait"
        case w.Noted(note, "error" | "limit" | "background"):
            return f"Nudging the agent: {note.text}", "wait"
        case w.Typed(turn=turn):
            again = " again" if worker.agent.retyped else ""
            return f"Typed the message for turn {turn}{again}.", "plain"
        case w.Pressed():
            return _pressed(event)
        case w.Reported(claim) if claim.report.kind == "blocked":
            return f"Reports that it is blocked: {claim.report.reason}", "wait"
        case w.Reported(claim):
            return (
                f"{'A person claims' if claim.by_person else 'Claims'} done: {claim.report.summary}",
                "plain",
            )
        case w.Gathered(_, _, left) if left:
            return (
                f"Git shows {counted(len(left), 'file')} changed and not committed: {listed(left, 3)}.",
                "plain",
            )
        case w.Gathered(commit, files) if worker.job.has_agent and (files or not worker.job.task.read_only):
            changed = f"{counted(len(files), 'file')} changed at {short(commit)}: {listed(files, 3)}"
            return f"Git shows {changed if files else 'no new commit'}.", "plain"
        case w.Compared(differences) if not differences.is_none:
            paths = (*differences.extra, *differences.gone, *differences.setup_inputs)
            why = f"differs in {listed(paths, 3)}" if paths else "is sparse"
            return f"Checking a fresh checkout, since the workspace {why}.", "plain"
        case w.RoundBegun("borrowed"):
            return "Checking again, with what the workspace has installed.", "plain"
        case w.RoundBegun("base"):
            return "A command is missing. Checking whether it is missing without the work too.", "plain"
        case w.JudgesFound(judges) if judges.paths:
            return f"Checking again, with the starting {listed(judges.paths, 3)}.", "plain"
        case w.Checked(result, starting=True):
            text = f"With the starting tests, `{result.command}` {check_outcome(result)}."
            return text, "wait" if result.exit else "good"
        case w.SentBack():
            return "It goes back to the agent, at the cost of no attempt.", "wait"
        case w.Checked(result, again, setup) if result.exit or result.timed_out or not setup:
            text = f"{'Set-up' if setup else 'Check'} `{result.command}` {check_outcome(result)}"
            failed = result.exit or result.timed_out
            return text + (", and runs again." if again else "."), "bad" if failed else "good"
        case w.Listed(items):
            return f"Listed {counted(len(items), 'item')}.", "plain"
        case w.Stored(findings) if findings is not None:
            return f"Kept {findings.size_bytes:,} bytes of findings.", "plain"
        case _:
            return None


def _pressed(event: w.Pressed) -> Words | None:
    match event.verdict:
        case "trust":
            return "Trusted the folder, which segue made.", "plain"
        case "allow":
            return f"Approved by rule: {event.subject}", "plain"
        case "deny":
            return f"Denied by rule: {event.subject}", "wait"
        case "approved" | "denied":
            return f"{event.verdict.capitalize()} for a person: {event.subject}", "plain"
        case "probe":
            return "Typed a space, to tell a suggestion in the input box from a draft.", "plain"
        case "submit":
            return "Pressed Enter on a message that was left unsent.", "plain"
        case _:
            return None
