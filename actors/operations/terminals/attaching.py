"""How a person reaches the terminal of a task's agent."""

from ...backends.choice import backend_for
from ...backends.local.backend import LocalBackend
from ...backends.superset.backend import Attachment, SupersetBackend
from ...engine.ledger import Ledger
from ...errors import SegueError
from ...protocol.failure import Failure
from ...protocol.sessions import ReadScreen, Terminal
from ...runtime.sync_sessions import SyncSessions


def attachment_for(ledger: Ledger, task: str, inside_tmux: bool) -> Attachment:
    backend, terminal = backend_for(ledger.header.environment), _terminal_of(ledger, task)
    if isinstance(backend, SupersetBackend):
        return backend.attach(terminal, ledger.overview.features)
    assert isinstance(backend, LocalBackend)
    screen = SyncSessions(backend).ask(ReadScreen(terminal))
    if isinstance(screen, Failure) and screen.kind == "gone":
        raise SegueError(
            f"The terminal of task {task} is closed.", f"`segue why {task}` tells what happened."
        )
    advice = "Press Ctrl+b, then d, to detach."
    if inside_tmux:
        advice = "Press Ctrl+b (twice, if that is your own prefix too), then d, to detach."
    return Attachment(backend.attach_argv(terminal.id), advice)


def _terminal_of(ledger: Ledger, task: str) -> Terminal:
    """That of the job which is at work for the task: its author, a reviewer or a repairer."""
    run = ledger.overview
    row = run.task_named(task)
    at_work = sorted(
        (job for job in run.live_jobs.values() if job.task == task), key=lambda job: not job.question
    )
    for id in (*(job.id for job in at_work), row.author, row.job):
        worker = run.workers.get(id or "")
        if worker and worker.agent.terminal:
            return worker.agent.terminal
    author = run.workers.get(row.author or "")
    path = author and author.workspace.current and author.workspace.current.path
    fix = f"Its workspace is {path}." if path else "`segue status` shows what it waits for."
    raise SegueError(f"Task {task} has no open terminal: it is {row.status}.", fix)
