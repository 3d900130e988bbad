"""What a person can do now: where the work is, and the next command for each failure and question."""

import shlex

from ...actors.engine.summary import RunSummary, TaskSummary
from .cells import aligned, counted, one_line
from .questions import command_line, question_text

LISTED_MAX = 10


def next_steps(summary: RunSummary, live: bool) -> list[str]:
    """Paragraphs. `live` says that a process goes on driving the run."""
    ended = summary.state in ("completed", "failed", "cancelled")
    parts = [*((_work(summary), _findings(summary)) if ended else ()), _failures(summary), _left_out(summary)]
    asked = summary.questions
    parts += [[question_text(each, asked, summary.run, evidence=False)] for each in asked[:LISTED_MAX]]
    if asked:
        listed = f"all {len(asked)} questions" if len(asked) > LISTED_MAX else "the evidence"
        parts.append([f"For {listed}: {command_line('inbox', summary.run)}"])
    if summary.state == "paused" or summary.problem or not (live or ended):
        parts.append([f"{'Then go' if asked else 'Go'} on with: {resume_line(summary.run)}"])
    return ["\n".join(lines) for lines in parts if lines]


def resume_line(run: str, *flags: str) -> str:
    return shlex.join(("segue", "resume", run, *flags))


def _work(summary: RunSummary) -> list[str]:
    landing = summary.integration
    whole = "The work" if summary.state == "completed" else "The completed work"
    if landing and landing.branch and landing.landed:
        what = whole if len(landing.landed) == landing.expected else "The work that landed"
        return [
            f"{what} is on the branch {landing.branch}:",
            f"    git merge {shlex.quote(landing.branch)}",
        ]
    tips = _tips(summary.tasks)
    if not tips:
        return []
    if len(tips) == 1 and tips[0].host == "local":
        branch = tips[0].branch or ""
        return [f"{whole} is on the branch {branch}:", f"    git merge {shlex.quote(branch)}"]
    rows = [(f"  {task.branch}", "" if task.host == "local" else f"on {task.host}") for task in tips]
    return [
        f"{whole} is on {len(tips)} branch{'es' * (len(tips) > 1)}:",
        *aligned(rows[:LISTED_MAX]),
        *_more(len(tips)),
        "To merge it into one checked branch:",
        f"    {shlex.join(('segue', 'integrate', summary.run))}",
    ]


def _tips(tasks: list[TaskSummary]) -> list[TaskSummary]:
    """The completed tasks that changed something, less those whose work another's branch holds."""
    after = {task.id: task.after for task in tasks}
    editors = [
        task for task in tasks if task.commit and task.branch and task.verified and task.verified.files
    ]
    held: set[str] = set()
    stack = [parent for task in editors for parent in task.after]
    while stack:
        if (id := stack.pop()) not in held:
            held.add(id)
            stack += after[id]
    return list({task.branch: task for task in editors if task.id not in held}.values())


def _findings(summary: RunSummary) -> list[str]:
    """Those that no other task has taken in."""
    used = {parent for task in summary.tasks if task.commit for parent in task.after}
    tasks = [task.id for task in summary.tasks if task.commit and task.findings and task.id not in used]
    if not tasks:
        return []
    whose = one_line(tasks[0]) if len(tasks) == 1 else counted(len(tasks), "task")
    return [
        f"The findings of {whose} are in the report:",
        f"    {shlex.join(('segue', 'report', summary.run))}",
    ]


def _failures(summary: RunSummary) -> list[str]:
    failed = [task for task in summary.tasks if task.status == "failed"]
    broken = [task for task in failed if task.reason != "cancelled"]
    lines: list[str] = []
    for task in broken[:LISTED_MAX]:
        lines.append(f"{one_line(task.id)} failed: {one_line(task.reason or '')}")
        lines += [f"    {command_line(verb, summary.run, task.id)}" for verb in ("why", "retry")]
    lines += _more(len(broken))
    if len(failed) > 1 or len(failed) > len(broken):
        which = "failed" if len(failed) == len(broken) else "failed or cancelled" if broken else "cancelled"
        retry = command_line("retry", summary.run, flags=("--failed",))
        lines += [f"To take up every {which} task again:", f"    {retry}"]
    return lines


def _left_out(summary: RunSummary) -> list[str]:
    left_out = list(summary.integration.left_out.items()) if summary.integration else []
    lines = [one_line(f"{id} is left out of the integration: {why}") for id, why in left_out[:LISTED_MAX]]
    again = shlex.join(("segue", "integrate", summary.run))
    return lines and [*lines, *_more(len(left_out)), "To try again:", f"    {again}"]


def _more(count: int) -> list[str]:
    return [f"  … and {count - LISTED_MAX} more"] if count > LISTED_MAX else []
