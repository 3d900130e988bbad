"""The commands with which a person steers a run, from any terminal, whether or not a process drives it."""

from typing import Annotated

import typer

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import QuestionSummary, open_questions, state_of, summarize_question
from ...actors.errors import SegueError
from ...actors.operations.run import approvals
from ...actors.operations.run.steering import await_hold, steer
from ...actors.operations.run.unfinished import close_cancelled, has_agents_to_close
from ...actors.policy.command_lines import command_line
from ...actors.protocol import commands
from ...actors.store import command_queue
from ...actors.store.folder import RunFolder
from ...actors.store.runs import find_run
from ...actors.store.trace_file import TraceReader
from ..options import Json, RunOption, task_argument
from ..output import notice, show, show_json
from ..views.status.next_steps import resume_line
from ..views.status.plan_edits import point_out_edits
from ..views.status.questions import asker, question_text
from ..views.text import counted, quoted_lines

_ASKER_HELP = "A task's id, or a question's."

Task = Annotated[str, task_argument()]
Asker = Annotated[str, task_argument(_ASKER_HELP)]
Text = Annotated[list[str], typer.Argument(metavar="TEXT", help="What to tell the agent.")]
Remark = Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="What to tell the agent.")]
Bound = Annotated[
    str | None,
    typer.Option(metavar="ID", help="Only this question. Default: the one last shown for the task."),
]


def answer(task: Asker, text: Text, run: RunOption = None, json: Json = False) -> None:
    """Answer a task's question, or say that what it asked for is done."""
    folder = find_run(run)
    asked = summarize_question(TraceReader(folder.trace).fold().overview.question_for(task))
    ledger = steer(folder, commands.Answer(task, _required(text)))
    _confirm(folder, ledger, "Answered", json, asked)


def approve(
    task: Annotated[str | None, task_argument(_ASKER_HELP)] = None,
    question: Bound = None,
    rule: Annotated[
        str | None,
        typer.Option(metavar="PATTERN", help='Also allow the run\'s prompts that match, such as "pytest *".'),
    ] = None,
    run: RunOption = None,
    json: Json = False,
) -> None:
    """Approve, once, the request or the change that was shown."""
    if rule is not None and not rule.strip():
        raise SegueError("The rule is empty.", 'Give a pattern such as "pytest *".')
    target = task or question
    if target is None and rule is None:
        raise SegueError("Name the task to approve, or give `--rule PATTERN`.", "`segue inbox` lists them.")
    folder = find_run(run)
    ledger, asked = TraceReader(folder.trace).fold(), None
    if rule is not None and question is None and approvals.asks_nothing(ledger, target):
        target = None
    if target is not None:
        target, asked = _seen_question(folder, ledger, target, question)
        ledger = steer(folder, commands.Approve(target, asked.id))
    if rule is not None:
        ledger = steer(folder, commands.Allow(rule))
    allowed = f"Allowed for the rest of the run: {rule}" if rule else ""
    _confirm(folder, ledger, "Approved" if asked else allowed, json, asked, allowed if asked else "")


def deny(
    task: Asker, text: Remark = None, question: Bound = None, run: RunOption = None, json: Json = False
) -> None:
    """Refuse the request that was shown, or send a change back to its author."""
    folder = find_run(run)
    ledger = TraceReader(folder.trace).fold()
    target, asked = _seen_question(folder, ledger, task, question)
    ledger = steer(folder, commands.Deny(target, asked.id, " ".join(text or ())))
    _confirm(folder, ledger, "Denied", json, asked)


def send(task: Task, text: Text, run: RunOption = None, json: Json = False) -> None:
    """Tell a task's agent something, once it is idle. A completed task gets a follow-up task."""
    folder, id = find_run(run), command_queue.new_id()
    ledger = steer(folder, commands.Say(task, _required(text)), id)
    if (added := ledger.overview.follow_up_from(id)) is None:
        done = f"The agent of {task} gets it once it is idle."
    else:
        done = f"Added the follow-up {added}. Task {task} stays completed at its commit."
    _confirm(folder, ledger, done, json, added=added)


def retry(
    task: Annotated[str | None, task_argument("A failed task's id.")] = None,
    text: Remark = None,
    failed: Annotated[bool, typer.Option("--failed", help="Every failed task.")] = False,
    run: RunOption = None,
    json: Json = False,
) -> None:
    """Give a failed or cancelled task its attempts again, in the same workspace."""
    if failed == (task is not None):
        raise SegueError(
            "Name one task, or give `--failed` for all.", "`segue status` shows which have failed."
        )
    folder = find_run(run)
    count = TraceReader(folder.trace).fold().overview.statuses["failed"]
    ledger = steer(folder, commands.Retry(task, " ".join(text or ())))
    _confirm(folder, ledger, f"Retrying {task or counted(count, 'task')}.", json)
    point_out_edits(ledger)


def pause(run: RunOption = None, json: Json = False) -> None:
    """Start no new task until `segue resume`. Those that are running go on."""
    folder = find_run(run)
    ledger = steer(folder, commands.Pause())
    _confirm(folder, ledger, f"Paused: no new task starts until `{resume_line(folder.path.name)}`.", json)


def cancel(
    task: Annotated[str | None, task_argument("Default: the whole run.")] = None,
    run: RunOption = None,
    json: Json = False,
) -> None:
    """Stop a task, or the whole run, and close the agents. Workspaces and branches stay."""
    folder = find_run(run)
    ledger, more = steer(folder, commands.Cancel(task)), ""
    if not folder.is_live:
        ledger = close_cancelled(folder, ledger, notice)
        if has_agents_to_close(ledger.overview):
            more = f"{'Its agent is' if task else 'Some agents are'} still open, until the run goes on."
    _confirm(folder, ledger, f"Cancelled {task or f'run {folder.path.name}'}.", json, more=more)


def hold(task: Task, run: RunOption = None, json: Json = False) -> None:
    """Stop segue's typing and clocks for a task, so that you can step in."""
    folder = find_run(run)
    ledger = steer(folder, commands.Hold(task))
    await_hold(folder, task)
    ways = {"attach": "To step in", "release": "To hand it back", "verify": "To have your work checked"}
    more = "\n".join(f"{why}: {command_line(verb, folder.path.name, task)}" for verb, why in ways.items())
    _confirm(folder, ledger, f"Holding {task}.", json, more=more)


def release(task: Task, run: RunOption = None, json: Json = False) -> None:
    """Hand a held task back to segue."""
    _order(run, commands.Hold(task, held=False), f"Released {task}.", json)


def verify(
    task: Task,
    summary: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="What was done, for the tasks that follow.")
    ] = None,
    run: RunOption = None,
    json: Json = False,
) -> None:
    """Take your own work in a task's workspace as its report. Every check still runs."""
    done = f"Took your word that {task} is done. It completes only if segue's verification passes."
    _order(run, commands.Verify(task, " ".join(summary or ())), done, json)


def _required(words: list[str]) -> str:
    if not (text := " ".join(words)).strip():
        raise SegueError("The text is empty.", "Give what the agent should be told.")
    return text


def _seen_question(folder: RunFolder, ledger: Ledger, target: str, named: str | None) -> approvals.Bound:
    found = approvals.bind(folder, ledger, target, named)
    if isinstance(found, approvals.Bound):
        return found
    seen, asked = found
    raise SegueError(
        f"The request has changed since it was shown: {seen} is not the open question. Nothing was done.",
        question_text(asked, open_questions(ledger), folder.path.name, evidence=True),
    )


def _order(run: str | None, command: commands.Command, done: str, json: bool) -> None:
    folder = find_run(run)
    _confirm(folder, steer(folder, command), done, json)


def _confirm(
    folder: RunFolder,
    ledger: Ledger,
    done: str,
    json: bool,
    asked: QuestionSummary | None = None,
    more: str = "",
    added: str | None = None,
) -> None:
    run, live = folder.path.name, folder.is_live
    if asked is not None:
        done = "\n".join([f"{done} {asked.id} from {asker(asked)}:", *quoted_lines(asked.text)])
    message = f"{done}\n{more}".rstrip()
    if json:
        told = {"run": run, "state": state_of(ledger, live), "message": message, "question": asked}
        show_json(told | {"follow_up": added} if added else told)
    else:
        show(message)
    if not live and ledger.overview.ending is None:
        notice(f"No process is driving the run. This is saved, and `{resume_line(run)}` goes on.")
