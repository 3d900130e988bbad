"""Why a task is as it is: the dependency that holds it, and the steps that led there."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from ....actors.engine.overview import Overview
from ....actors.engine.summary import QuestionSummary, RunState, state_of
from ....actors.operations.terminals.probe import TerminalProbe
from ....actors.policy.command_lines import command_line
from ....actors.protocol import layout
from ....actors.protocol.step import cause_seq
from ....actors.protocol.values import COORDINATOR, HOSTS, RunWarning, Status
from ....actors.store.runs import is_live, own_folder
from ....actors.store.trace_file import TraceReader
from ..phrasing import clock, last_lines, short
from ..status.next_steps import resume_line
from ..status.questions import commands_for
from ..status.warnings import Raised, warning_paragraphs
from ..text import counted, one_line, quoted_lines
from .story import host_name
from .tracks import History, Moment

_CHAIN_STEPS_MAX = 200
_EVIDENCE_ROWS = 25
_HOLDERS_SHOWN_MAX = 8
_BLAME: tuple[Status, ...] = ("failed", "blocked", "running", "ready")


class Link(msgspec.Struct, frozen=True):
    task: str
    status: Status
    reason: str | None


class Cause(msgspec.Struct, frozen=True):
    seq: int
    t: int
    actor: str
    cause: str | None
    message: str
    told: list[str]


class Seen(msgspec.Struct, frozen=True):
    seq: int
    text: str
    exact: bool


class StoredLog(msgspec.Struct, frozen=True):
    command: str
    path: str


class Account(msgspec.Struct, frozen=True):
    run: str
    state: RunState
    task: str
    status: Status
    reason: str | None
    held_by: list[Link]
    """From a dependency of the task down to the one that holds it. All that follows is about the last."""
    causes: list[Cause]
    """Newest first. Each was caused by the next."""
    earlier: list[Cause]
    """Reports that were not accepted, before those causes."""
    output: str | None
    screen: Seen | None
    question: QuestionSummary | None
    explain: str | None
    next: list[str]
    """Commands that would move it on."""
    warnings: list[RunWarning]
    """The task's own."""
    run_warnings: list[RunWarning]
    """Those about the run as a whole."""
    logs: list[StoredLog]
    """The whole of each output that `output` is an excerpt of."""


def account_of(trace: Path, task: str) -> Account:
    live, history = is_live(trace), _history_around(trace, task)
    ledger, run = history.ledger, history.ledger.overview
    links = [Link(id, run.tasks[id].status, _reason(history, id)) for id in _path_to_holder(run, task)]
    holder, state = links[-1].task, state_of(ledger, live)
    chain = list(_chain(history, _decisive_step(history, holder)))
    rejections = (
        moment
        for moment in history.moments[: chain[-1].seq if chain else 0]
        if moment.sent_back or moment.message.startswith("rejected")
        if moment.lines and moment.lines[0].task == holder
    )
    seen_at = history.sightings[holder].since(chain[-1].seq if chain and chain[-1].looked else ledger.seq)
    sighting = history.sightings[holder].at(seen_at)
    job = run.jobs.get(run.tasks[holder].job or "")
    asked = history.questions.values[-1]
    question = next((each for each in asked if job and each.id == job.question), None)
    if question is None and job and job.phase == "queued":
        question = next(
            (each for each in asked if each.kind == "budget" and each.tasks in ([], [holder])), None
        )
    steerable = own_folder(trace, run.environment) is not None
    probe = TerminalProbe.of(ledger, holder) if steerable else None
    failure = next((moment for moment in chain if moment.output), None)
    logs = failure.logs if failure else ()
    account = Account(
        run.environment.run,
        state,
        task,
        links[0].status,
        links[0].reason,
        links[1:],
        [_cause(moment, holder) for moment in chain],
        [_cause(moment, holder) for moment in rejections],
        failure and failure.output,
        sighting and Seen(seen_at, sighting.text, sighting.exact),
        question,
        probe and probe.explain(),
        _next(history, links[-1], question, state) if steerable else [],
        list(run.tasks[task].warnings),
        [warning for warning, owner in run.warnings.items() if owner is None],
        [StoredLog(log.command, layout.stored(str(trace.parent), log.digest)) for log in logs],
    )
    return history.secrets.mask_record(account)


def _history_around(trace: Path, task: str) -> History:
    """The causes nearly always lie with the task, what holds it, and that one's dependencies."""
    run = TraceReader(trace).fold().overview
    run.task_named(task)
    path = _path_to_holder(run, task)
    history = History.of(trace, {*path, *run.tasks[path[-1]].task.after})
    is_whole = _path_to_holder(history.ledger.overview, task) == path  # A live run has moved on meanwhile.
    if is_whole and not any(each.skimmed for each in _chain(history, _decisive_step(history, path[-1]))):
        return history
    return History.of(trace)


def _path_to_holder(run: Overview, task: str) -> list[str]:
    """Of all that a pending task waits for, the nearest in the worst state."""
    reached_from: dict[str, str | None] = {task: None}
    queue = [task]
    for id in queue:
        for parent in run.tasks[id].task.after if run.tasks[id].status == "pending" else ():
            if parent not in reached_from and run.tasks[parent].commit is None:
                reached_from[parent] = id
                queue.append(parent)
    holders = [id for id in queue if run.tasks[id].status in _BLAME]
    path = [min(holders, key=lambda id: _BLAME.index(run.tasks[id].status), default=task)]
    while (child := reached_from[path[-1]]) is not None:
        path.append(child)
    return path[::-1]


def _reason(history: History, task: str) -> str | None:
    run = history.ledger.overview
    row, doing = run.tasks[task], history.doings[task].values[-1]
    if row.commit is not None:
        checks = len(row.evidence.checks) if row.evidence else 0
        how = f"{counted(checks, 'check')} passed" if checks else "it has no checks, so it is unchecked"
        return f"Reported done, and verified at {short(row.commit)}: {how}."
    if row.status == "pending" and row.task.items_from and not row.reason:
        return f"It becomes one task for each item that {', '.join(row.task.items_from)} will list."
    if row.status == "pending":
        unmet = [parent for parent in row.task.after if run.tasks[parent].commit is None]
        return row.reason or (f"Waits for {', '.join(unmet)}." if unmet else "The run has not started it.")
    if row.status != "ready":
        return row.failure or row.reason or history.frames[task].values[-1].summary.activity
    if run.halted is not None:
        return f"The run could not start. {run.halted.problem}"
    if doing == "person":
        return "The run is paused." if run.paused else "Launches wait for an answer: see `segue inbox`."
    if doing == "host":
        return " ".join(
            f"Waits for {host_name(name)}: {down.reason}" for name, down in run.hosts_down.items()
        )
    if doing == "limit":
        return "Waits for its agent's usage limit to reset."
    if run.slots_used >= run.plan.max_parallel:
        return f"Waits for a slot: max_parallel is {run.plan.max_parallel}, and all are taken."
    if row.task.workspace is not None:
        return f"Waits for its turn in the workspace {row.task.workspace}, or for a host to take it."
    return "Waits for a host to take it."


def _decisive_step(history: History, task: str) -> int:
    frames = history.frames[task]
    now = frames.values[-1].summary
    moved = frames.seqs[-1]
    for seq, frame in zip(reversed(frames.seqs), reversed(frames.values), strict=True):
        if (frame.summary.status, frame.summary.reason) != (now.status, now.reason):
            break
        moved = seq
    if now.status != "running":
        return moved
    told = (
        seq
        for seq in reversed(history.notable)
        if any(line.task == task for line in history.moments[seq].lines)
    )
    return max(moved, next(told, 0))


def _chain(history: History, seq: int) -> Iterator[Moment]:
    """It ends at what an agent showed, at the outside world, or where another story begins."""
    for number in range(_CHAIN_STEPS_MAX if seq else 0):
        moment = history.moments[seq]
        yield moment
        elsewhere = moment.actor == HOSTS or (moment.actor == COORDINATOR and number > 0)
        if moment.cause is None or moment.looked or elsewhere or not 0 < cause_seq(moment.cause) < seq:
            return
        seq = cause_seq(moment.cause)


def _cause(moment: Moment, task: str) -> Cause:
    own = [line.text for line in moment.lines if line.task == task]
    told = own or [f"{line.subject}: {line.text}" if line.task else line.text for line in moment.lines[:3]]
    return Cause(moment.seq, moment.t, moment.actor, moment.cause, moment.message, told)


def _next(history: History, holder: Link, question: QuestionSummary | None, state: RunState) -> list[str]:
    run = history.ledger.overview
    if question is not None:
        return list(commands_for(question, list(history.questions.values[-1]), run.environment.run).values())
    if holder.status == "failed":
        return [command_line("retry", run.environment.run, holder.task)]
    if holder.status != "completed" and run.tasks[holder.task].held:
        return [command_line("release", run.environment.run, holder.task)]
    return (
        [resume_line(run.environment.run)]
        if holder.status != "completed" and state in ("stopped", "paused")
        else []
    )


def account_text(account: Account) -> str:
    return "\n\n".join(_paragraphs(account))


def _paragraphs(account: Account) -> Iterator[str]:
    links = [Link(account.task, account.status, account.reason), *account.held_by]
    lines = [_state_of(link) for link in links]
    if len(lines) > _HOLDERS_SHOWN_MAX:
        lines[3:-3] = [f"… {len(lines) - 6} more that are pending …"]
    yield "\n".join(f"{'  ' * depth}{'└ ' * (depth > 0)}{line}" for depth, line in enumerate(lines))
    if account.state == "stopped":
        yield "No process is driving the run, so this is how it was left."
    if causes := account.causes:
        shown = [each for each in causes if each.told or each is causes[0] or each is causes[-1]]
        yield "\n".join(["Because, newest first:", *map(_cause_text, shown)])
    if account.earlier:
        yield "\n".join(["Before that:", *map(_cause_text, reversed(account.earlier))])
    if account.question and account.question.evidence:
        yield _quoted("The question's evidence", account.question.evidence)
    if account.output:
        yield _quoted("The output", account.output)
    if account.logs:
        yield "\n".join(f"The log of `{one_line(log.command)}`: {log.path}" for log in account.logs)
    if (screen := account.screen) and screen.text and not _repeats(screen.text, account.output):
        what = "What the agent said" if screen.exact else "The agent's screen"
        yield _quoted(f"{what}, at step {screen.seq}", screen.text)
    if account.explain:
        yield f"Superset's own account: {one_line(account.explain)}"
    if account.question and account.question.remedy:
        yield one_line(account.question.remedy)
    raised = [Raised(warning, account.task) for warning in account.warnings]
    raised += [Raised(warning, None) for warning in account.run_warnings]
    yield from warning_paragraphs(raised, account.run)
    if account.next:
        yield "\n    ".join(["To move it on:", *account.next])


def _repeats(screen: str, output: str | None) -> bool:
    return output is not None and screen.rstrip().endswith(output.rstrip())


def _state_of(link: Link) -> str:
    verb = "has" if link.status == "failed" else "is"
    return one_line(f"{link.task} {verb} {link.status}{': ' + link.reason if link.reason else '.'}")


def _cause_text(cause: Cause) -> str:
    head = f"  step {cause.seq:<4} {clock(cause.t):>7}  "
    return head + f"\n{' ' * len(head)}".join(cause.told or [f"{cause.actor} took: {cause.message}"])


def _quoted(title: str, text: str) -> str:
    return "\n".join([f"{title}:", *quoted_lines(last_lines(text, _EVIDENCE_ROWS))])
