"""One plain line for each change in a run that a person would want to hear of."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from ...actors.engine.facts import JobFacts
from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import open_questions, summarize_repairs, summarize_task
from ...actors.plan.model import THIS_MACHINE
from ...actors.protocol import coordinator_events as e
from ...actors.protocol import worker_events as w
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR, FORGE, WORKER_PREFIX, Fault
from ...actors.text import first_few
from ..views.status.following import following_line, news_of
from ..views.status.questions import asker, commands_for
from ..views.status.repairs import repair_line
from ..views.status.table import outcome
from ..views.status.warnings import Raised, warning_text
from ..views.text import counted, one_line

_TASKS_NAMED_MAX = 8
_PRESSES = {"allow": "allowed", "deny": "denied"}


class Change(NamedTuple):
    text: str
    notable: bool = True
    """False when a table of the tasks shows it anyway."""


class Changes:
    """To be given every step, with the ledger as that step left it."""

    def __init__(self) -> None:
        self._begun = False
        self._away: set[str] = set()

    def of(self, step: Step, ledger: Ledger) -> list[Change]:
        found: list[Change] = []
        if not self._begun:
            self._begun, self._away = True, set(ledger.overview.hosts_down)
            opened = {event.id for event in step.events if isinstance(event, e.QuestionOpened)}
            found += [_question(ledger, id) for id in ledger.overview.questions if id not in opened]
        if step.actor == COORDINATOR:
            found += [*self._of_hosts(step), *_of_tasks(step, ledger), *_of_the_run(step, ledger)]
        elif step.actor.startswith(WORKER_PREFIX):
            found += _of_a_worker(step, ledger)
        elif step.actor == FORGE:
            found += (Change(f"pull request: {news}") for news in news_of(step))
        warned = (Raised(each.warning, each.task) for each in step.events if isinstance(each, e.Warned))
        return [
            *(Change(one_line(text), notable) for text, notable in found),
            *(Change(warning_text(each)) for each in warned),
        ]

    def _of_hosts(self, step: Step) -> Iterator[Change]:
        for event in step.events:
            match event:
                case e.HostWentDown(down) if down.host not in self._away and not down.unfit:
                    self._away.add(down.host)
                    yield Change(f"{_host(down.host)} is away: {down.reason}")
                case e.HostCameUp(ready_host) if ready_host.name in self._away:
                    self._away.remove(ready_host.name)
                    yield Change(f"{_host(ready_host.name)} is back")
                case e.AgentLimited(host, agent, None):
                    yield Change(f"the usage limit of {agent} on {_host(host)} has reset")
                case e.AgentLimited(host, agent, int(until_ms)):
                    yield Change(_limit_text(host, agent, until_ms))
                case _:
                    pass


def notes_on(ledger: Ledger) -> list[str]:
    """What holds the run back, or keeps it busy, that no task's row shows."""
    run = ledger.overview
    notes = [
        f"{_host(name)} is away: {down.reason}" for name, down in run.hosts_down.items() if not down.unfit
    ]
    notes += [_limit_text(host, agent, until_ms) for (host, agent), until_ms in run.usage_limits.items()]
    if (integration := run.integration) is not None and (integration.landed or integration.job):
        worker = run.workers.get(integration.job or "")
        doing = f"; {worker.job.role}: {worker.activity or 'done'}" if worker else ""
        notes.append(f"integration: {len(integration.landed)} of {run.editors} landed{doing}")
    if run.following is not None:
        notes.append(following_line(run.following))
    return notes


def _limit_text(host: str, agent: str, until_ms: int) -> str:
    until = time.strftime("%a %H:%M", time.localtime(until_ms / 1000))
    return f"{agent} on {_host(host)} is at its usage limit until {until}"


def _host(name: str) -> str:
    return "this machine" if name == THIS_MACHINE else f"host {name}"


def _of_tasks(step: Step, ledger: Ledger) -> Iterator[Change]:
    for event in step.events:
        match event:
            case e.TaskMoved():
                yield _moved(event, ledger)
            case e.JobFaulted(id, fault) if ledger.overview.jobs[id].role == "merge":
                yield _not_landed(ledger.overview.jobs[id], fault)
            case e.JobFaulted(id, fault):
                job = ledger.overview.jobs[id]
                again = any(isinstance(each, e.JobTried) and each.job == id for each in step.events)
                what = f"attempt {job.attempts - again}" if job.role == "work" else f"the {job.role}"
                who = "integration" if job.for_integration else job.task
                yield Change(f"{who}: {what} failed: {fault.reason}")
            case e.TaskReviewed(task, reviewer, _, approved, summary):
                verdict = "approves" if approved else f"asks for changes: {summary}"
                yield Change(f"{task}: the reviewer ({reviewer}) {verdict}", not approved)
            case e.RepairReviewed(job, review):
                verdict = "approves" if review.approved else f"asks for changes: {review.summary}"
                yield Change(f"repair {job}: the reviewer ({review.reviewer}) {verdict}", not review.approved)
            case e.TaskRebased(base=result) | e.BatchRepaired(result):
                repairs = summarize_repairs(ledger, "")
                yield from (
                    Change(repair_line(each))
                    for each in repairs
                    if each.id == result.branch.rpartition("/")[2]
                )
            case e.QuestionOpened(id) if id in ledger.overview.questions:
                yield _question(ledger, id)
            case e.QuestionClosed(id, by_person):
                yield Change(f"question {id} is {'answered' if by_person else 'withdrawn'}", False)
            case _:
                pass


def _not_landed(merge: JobFacts, fault: Fault) -> Change:
    """No failure yet: the checks may need the other tasks too, and what cannot land is named later."""
    if merge.spec is not None and not merge.spec.sources:
        return Change("integration: the checks do not pass before these tasks either", False)
    return Change(f"integration: not ready to land yet: {fault.reason}", False)


def _moved(event: e.TaskMoved, ledger: Ledger) -> Change:
    run = ledger.overview
    row, detail = run.tasks[event.task], event.reason
    job = run.jobs[row.job] if row.job else None
    if event.status == "completed":
        detail = outcome(summarize_task(ledger, row, ""))
    elif event.status == "blocked" and job and job.question and not row.held:
        detail = f"waits for an answer to {job.question}"
    elif event.status == "running" and job and detail is None:
        detail = job.agent + (f" on {job.host}" if job.host else "")
        detail += f", attempt {job.attempts}" * (job.attempts > 1)
    return Change(f"{event.task}: {event.status}" + (f": {detail}" if detail else ""), False)


def _question(ledger: Ledger, id: str) -> Change:
    among = open_questions(ledger)
    question = next(each for each in among if each.id == id)
    commands = " or with: ".join(commands_for(question, among, ledger.header.environment.run).values())
    way = f"Settle it with: {commands}" if commands else question.remedy
    return Change(f"question {id} from {asker(question)}: {question.text} {way}", False)


def _of_the_run(step: Step, ledger: Ledger) -> Iterator[Change]:
    for event in step.events:
        match event:
            case e.BatchLanded(commit, tasks) if tasks:
                named = first_few(tasks, _TASKS_NAMED_MAX)
                yield Change(f"integration: landed {named} at {commit[:10]}", False)
            case e.BatchTried(catches_up=True):
                yield Change("integration: catching up", False)
            case e.BatchRepairing(job) if (spec := ledger.overview.jobs[job].spec) and spec.has_agent:
                what = "a conflict" if spec.conflicts else "the failing checks"
                yield Change(f"integration: {spec.task.agent} repairs {what}", False)
            case e.LeftOut(reasons):
                yield from (Change(f"integration: {id} is left out: {why}") for id, why in reasons.items())
            case e.RunPaused(paused):
                yield Change("paused: no new task starts" if paused else "the pause is lifted", False)
            case e.PlanAmended(plan):
                yield Change(f"the plan is amended, and has {counted(len(plan.tasks), 'task')}")
            case e.FollowUpAdded(task):
                yield Change(f"{task}: added as a follow-up")
            case e.ItemsAdded(template, tasks):
                yield Change(f"{template}: {counted(len(tasks), 'task')} found", False)
            case e.RuleAdded(rule):
                yield Change(f"allowed for the rest of the run: {rule}")
            case _:
                pass


def _of_a_worker(step: Step, ledger: Ledger) -> Iterator[Change]:
    for event in step.events:
        if event == w.SentBack("tests"):
            text = "sent back: its checks pass only because it changed the tests"
        elif event == w.SentBack("items"):
            text = "sent back: its list of items is missing or needs mending"
        elif isinstance(event, w.Pressed) and event.verdict in _PRESSES:
            text = f"{_PRESSES[event.verdict]} by rule: {event.subject}"
        elif isinstance(event, w.Suspected):
            text = "its agent has been silent for a long time"
        else:
            continue
        task = ledger.overview.jobs[step.actor.removeprefix(WORKER_PREFIX)].task
        yield Change(f"{task}: {text}", notable=isinstance(event, w.SentBack))
