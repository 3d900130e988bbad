"""What a worker is told. The prompt is bounded; the whole brief lies in the workspace as a file.

Everything that someone else wrote is defanged, and the templates hold only placeholders, so no part
of a prompt can be read as a report.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ..agents.envelope import BLOCKED, DONE, defang
from ..plan.names import slug
from ..protocol import layout
from ..protocol.repository import InputFile
from ..protocol.values import Input, Job, Note

SECTION_CHARS_MAX = 2500
_NOTES_MAX = 4
_NOTE_CHARS_MAX = 600

_DUTIES = {
    "review": (
        "Another agent has done this task. Review its work; do not do the task yourself. Its diff is in "
        "{inputs}/diff.patch, and this workspace holds the result. Begin your summary with the word "
        "APPROVED if the work meets the objective and every acceptance criterion, or with CHANGES if it "
        "does not. Say what must change in your findings."
    ),
}


def prompt(job: Job, token: str, port: int, notes: Sequence[str] = ()) -> str:
    whole = brief_file(job)
    sections = [
        f"[segue {token}] {job.role.capitalize()} for task {defang(job.task.id)}",
        *(_bounded(section, whole) for section in _sections(job)),
        "\n".join(_bounded(rule, whole) for rule in _rules(job, port)),
        *(["Since this task began:\n" + _bullets(notes[-_NOTES_MAX:])] if notes else []),
        _templates(job),
    ]
    return "\n\n".join(sections)


def brief_file(job: Job) -> str:
    return f"{layout.exchange_folder(job.id)}/task.md"


def brief(job: Job, port: int) -> InputFile:
    return InputFile(brief_file(job), "\n\n".join((*_sections(job), "\n".join(_rules(job, port)))) + "\n")


def input_files(job: Job, port: int) -> tuple[InputFile, ...]:
    """The files that a job starts with."""
    inputs = layout.inputs_folder(job.id)
    return (
        brief(job, port),
        *(
            InputFile(_findings_of(job, given), digest=given.findings)
            for given in job.inputs
            if given.findings
        ),
        *(
            InputFile(f"{inputs}/{input_file.path}", input_file.text, input_file.digest)
            for input_file in job.input_files
        ),
    )


def note_files(job: Job, number: int, note: Note) -> list[InputFile]:
    stem = f"{layout.exchange_folder(job.id)}/note-{number + 1}"
    logs = {f"{stem}-output-{at}.log": log for at, log in enumerate(note.logs, 1)}
    pointers = (f"The whole output of `{log.command}` is in {path}" for path, log in logs.items())
    details = "\n\n".join((note.details, *pointers))
    return [
        *([InputFile(f"{stem}.md", defang(details) + "\n")] if note.details else []),
        *([InputFile(f"{stem}-findings.md", digest=note.findings)] if note.findings else []),
        *(InputFile(path, digest=log.digest) for path, log in logs.items()),
    ]


def note_text(job: Job, number: int, note: Note, chars_max: int = _NOTE_CHARS_MAX) -> str:
    text = " ".join(defang(note.text).split())
    if len(text) > chars_max:
        text = text[: chars_max - 1] + "…"
    paths = [input_file.path for input_file in note_files(job, number, replace(note, logs=()))]
    return f"{text} Read {' and '.join(paths)} first." if paths else text


def _sections(job: Job) -> list[str]:
    task = job.task
    duty = _DUTIES.get(job.role, "").format(inputs=layout.inputs_folder(job.id))
    checks = [check.run for check in task.checks]
    titled = (
        ("", duty),
        ("Objective:\n", task.objective.strip()),
        ("Context:\n", job.context.strip()),
        ("Acceptance criteria:\n", _bullets(task.acceptance)),
        ("segue runs these checks itself after you report, and each must exit 0:\n", _bullets(checks)),
        (
            "Results of the tasks that this one builds on, in their workers' words:\n",
            _bullets([_result(job, given) for given in job.inputs]),
        ),
    )
    return [title + defang(text) for title, text in titled if text]


def _result(job: Job, given: Input) -> str:
    parts = [f"{given.task}: {given.summary}"]
    if given.handoff and given.handoff.lower().strip(". ") != "none":
        parts.append(f"Handoff: {given.handoff}")
    if given.files:
        parts.append(f"Changed: {', '.join(given.files)}")
    if given.findings:
        parts.append(f"Its findings: {_findings_of(job, given)}")
    return " | ".join(parts)


def _findings_of(job: Job, given: Input) -> str:
    return f"{layout.inputs_folder(job.id)}/{slug(given.task)}.md"


def _rules(job: Job, port: int) -> list[str]:
    task = job.task
    rules: list[str] = []
    if task.read_only:
        rules += ["Change no file.", f"Write your findings to: {layout.findings_file(job.id)}"]
    else:
        if task.files:
            rules.append(f"You may change only: {', '.join((*task.files, *job.regenerate))}")
        if task.protect:
            rules.append(f"Never change: {', '.join(task.protect)}")
        rules.append(
            "Commit your work."
            if task.commit == "agent"
            else "You may commit; segue commits whatever you leave uncommitted."
        )
        rules.append(f"Long notes for later tasks go in {layout.findings_file(job.id)}, which git ignores.")
    rules += [
        "Do not widen the scope. Stay on this branch, and leave shared git state alone: no stash, no config.",
        f"If you need network ports, use {port} to {port + layout.PORTS_PER_JOB - 1}.",
    ]
    return [defang(rule) for rule in rules]


def template_head(job: Job) -> str:
    """Near the prompt's end, so it is still on a screen that has scrolled the token away."""
    return f"{BLOCKED}\ntask: {defang(job.task.id)}\nturn: 1\nreason: <what stops you>"


def _templates(job: Job) -> str:
    task = defang(job.task.id)
    return f"""\
When you have finished, end your reply with this report, filled in:

{DONE}
task: {task}
turn: 1
summary: <what you did, in one line>
files: <the files that you changed, or none>
checks: <what you ran, and the result>
handoff: <what later tasks need to know, or none>

If you cannot go on without a person, end it with this one instead:

{template_head(job)}
needs: <what you need>

A later message from the coordinator names its turn. Answer it with a new report that has that number."""


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _bounded(section: str, whole: str) -> str:
    if len(section) <= SECTION_CHARS_MAX:
        return section
    return f"{section[:SECTION_CHARS_MAX]}…\n(This is cut short. Read all of it in {whole}.)"
