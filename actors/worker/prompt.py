"""What a worker is told. The prompt is bounded; the whole brief lies in the workspace as a file.

Everything that someone else wrote is defanged, and the templates hold only placeholders, so no part
of a prompt can be read as a report.
"""

from collections.abc import Sequence
from textwrap import shorten
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ..agents.envelope import BLOCKED, DONE, defang
from ..plan.limits import ITEM_CHARACTERS_MAX, ITEMS_MAX
from ..plan.names import slug
from ..plan.placeholders import has_placeholder
from ..policy.summaries import says_nothing
from ..protocol import layout
from ..protocol.repository import InputFile
from ..protocol.values import Input, Job, Listing, Note

SECTION_CHARS_MAX = 2500
_NOTES_MAX = 4
_TEMPLATES_MAX = 3
_NOTE_CHARS_MAX = 600

_REVIEW = (
    "Another agent has done this task. Review its work; do not do the task yourself. Its diff is in "
    "{inputs}/diff.patch, and this workspace holds the result. Hold it to the objective and to every "
    "acceptance criterion. Look also for bugs, for tests that were weakened, skipped or removed, and for "
    "code that only satisfies the checks. The verdict is APPROVED if it can be merged as it is, and "
    "otherwise CHANGES. Say what must change in your findings."
)
_UNATTENDED = (
    "Nobody is watching this terminal, so ask no questions and wait for no go-ahead. Make reasonable "
    "choices, and name them in your report."
)
RESUMED = (
    "Your program was stopped, and this session has been resumed. Commands that were running have ended, "
    "and your last edits may be missing: see git status. Go on from there, and repeat no finished step."
)
_NO_WEAKENING = (
    "Never weaken, skip or delete a test, or change what runs it, to make a check pass. If the objective "
    "needs a test to change, say why in your summary."
)


class Terms(NamedTuple):
    """What a job's agent can be offered."""

    port: int
    sandboxed: bool = False
    attachments: Literal["passed", "in place", "uploaded"] = "passed"
    """Superset renames what it uploads, and refuses many kinds of file. So only another host gets them so."""


def prompt(job: Job, token: str, terms: Terms, notes: Sequence[str] = ()) -> str:
    whole = brief_file(job)
    sections = [
        f"[segue {token}] {job.role.capitalize()} for task {defang(job.task.id)}",
        *(_bounded(section, whole) for section in _sections(job)),
        "\n".join(_bounded(rule, whole) for rule in _rules(job, terms)),
        f"All this, with the report's form, is also in {whole}. Read it again if you lose track.",
        *_attachments(job, terms),
        *latest(notes),
        _templates(job, "1"),
    ]
    return "\n\n".join(sections)


def resumption(job: Job, token: str, turn: int, notes: Sequence[str]) -> str:
    """For an agent that is started again in its own session, and so remembers the prompt."""
    sections = [
        f"[segue {token}] Task {defang(job.task.id)} goes on",
        f"Coordinator: '[turn {turn}] {RESUMED} The whole task is in {brief_file(job)} '",
        *latest(notes),
        _templates(job, str(turn)),
    ]
    return "\n\n".join(sections)


def _attachments(job: Job, terms: Terms) -> list[str]:
    paths = [defang(path) for path in job.task.attachments]
    if not paths or terms.attachments == "passed":
        return []
    if terms.attachments == "in place":
        return ["Attached files:\n" + _bullets(paths)]
    lead = "The attached files may arrive under other names. In the order of their list, their own are:\n"
    return [lead + _bullets([path.rpartition("/")[2] for path in paths])]


def latest(notes: Sequence[str]) -> list[str]:
    return ["Since this task began:\n" + _bullets(notes[-_NOTES_MAX:])] if notes else []


def brief_file(job: Job) -> str:
    return f"{layout.exchange_folder(job.id)}/task.md"


def assignment(job: Job, terms: Terms) -> str:
    return "\n\n".join((*_sections(job), "\n".join(_rules(job, terms))))


def brief(job: Job, terms: Terms) -> InputFile:
    """It has the report's form, since an agent's program may drop the prompt to make room."""
    form = _templates(job, "<the number in the latest message from the coordinator, or 1>")
    return InputFile(brief_file(job), f"{assignment(job, terms)}\n\n{form}\n")


def input_files(job: Job, terms: Terms) -> tuple[InputFile, ...]:
    """The files that a job starts with."""
    inputs = layout.inputs_folder(job.id)
    return (
        brief(job, terms),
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
    duty = _REVIEW.format(inputs=layout.inputs_folder(job.id)) if job.role == "review" else ""
    checks = [check.run for check in task.checks]
    titled = (
        ("", duty),
        ("Objective:\n", task.objective.strip()),
        ("Context:\n", job.context.strip()),
        ("Acceptance criteria:\n", _bullets(task.acceptance)),
        *(("", section) for section in job.briefing),
        ("Set-up has already run here:\n", _bullets([command.run for command in task.setup])),
        (
            "Run these checks before you report. segue then runs them itself, and each must exit 0:\n",
            _bullets(checks),
        ),
        (
            "What its worker says, which segue has not verified:\n"
            if job.role == "review"
            else "Results of the tasks that this one builds on, in their workers' words:\n",
            _bullets([_result(job, given) for given in job.inputs]),
        ),
    )
    return [title + defang(text) for title, text in titled if text]


def _result(job: Job, given: Input) -> str:
    parts = [f"{given.task}: {given.summary}"]
    if not says_nothing(given.handoff):
        parts.append(f"Handoff: {given.handoff}")
    if given.files:
        parts.append(f"Changed: {', '.join(given.files)}")
    if given.findings:
        parts.append(f"Its findings: {_findings_of(job, given)}")
    return " | ".join(parts)


def _findings_of(job: Job, given: Input) -> str:
    return f"{layout.inputs_folder(job.id)}/{slug(given.task)}.md"


def _rules(job: Job, terms: Terms) -> list[str]:
    task = job.task
    rules = [_UNATTENDED]
    if task.read_only:
        rules += ["Change no file.", f"Write your findings to: {layout.findings_file(job.id)}"]
    else:
        if task.files:
            rules.append(f"You may change only: {', '.join((*task.files, *job.regenerate))}")
        if task.protect:
            rules.append(f"Never change: {', '.join(task.protect)}")
        if task.files or task.protect:
            rules.append(
                "If the task needs a change beyond that, report BLOCKED and name the file. Do not leave "
                "the change out, undo it or work round it."
            )
        rules += [_NO_WEAKENING, _committing(job, terms)]
        rules.append(f"Long notes for later tasks go in {layout.findings_file(job.id)}, which git ignores.")
    if job.listing:
        rules += _listing(job.listing)
    rules += [
        "Do not widen the scope. Stay on this branch, and leave shared git state alone: no stash, no config.",
        "If your sandbox refuses a command, say so in your report. segue runs the checks outside it."
        if terms.sandboxed
        else f"If you need network ports, use {terms.port} to {terms.port + layout.PORTS_PER_JOB - 1}.",
    ]
    return [defang(rule) for rule in rules]


def _listing(listing: Listing) -> list[str]:
    """The path is spelled out, since not every backend can set a variable."""
    rules = [
        f"Write your list of items to: {listing.path}",
        "That is the file that SEGUE_ITEMS names, and git ignores it. Put one item on each line and nothing "
        f"else: at most {ITEMS_MAX}, of at most {ITEM_CHARACTERS_MAX} characters. With no items, leave it "
        "empty. Each item becomes a task for another agent, who also gets your findings.",
    ]
    for template in listing.templates[:_TEMPLATES_MAX]:
        rules.append(f"With the item for {{item}}, that task is: {_one_line(template.objective)}")
        if files := [pattern for pattern in template.files if has_placeholder(pattern)]:
            rules.append(f"It may change {', '.join(files)}, so give plain names or paths from the root.")
        if checks := [check.run for check in template.checks if has_placeholder(check.run)]:
            rules.append(f"It is checked with: {_one_line('; '.join(checks))}")
    if any("{name}" in rule for rule in rules):
        rules.append("{name} is the item's last part, after any slash.")
    return rules


def _one_line(text: str) -> str:
    return shorten(text, _NOTE_CHARS_MAX, placeholder="…")


def _committing(job: Job, terms: Terms) -> str:
    if job.task.commit == "agent":
        return "Commit your work." + " Ask for leave to run git outside your sandbox." * terms.sandboxed
    if terms.sandboxed:
        return "Leave your work uncommitted: segue commits it."
    return "You may commit; segue commits whatever you leave uncommitted."


def template_head(job: Job, turn: str = "1") -> str:
    """Near the prompt's end, so it is still on a screen that has scrolled the token away."""
    return f"{BLOCKED}\ntask: {defang(job.task.id)}\nturn: {turn}\nreason: <what stops you>"


def _templates(job: Job, turn: str) -> str:
    later = (
        "A later message from the coordinator names its turn. Answer it with a new report "
        "that has that number."
    )
    if job.role == "review":
        fields = "verdict: <APPROVED or CHANGES, and no other word>\nsummary: <your reasons, in one line>"
    else:
        fields = """\
summary: <what you did in the whole task, in one line>
files: <the files that you changed, or none>
checks: <what you ran, and the result>
handoff: <what later tasks need to know, or none>"""
        later += "\nIts summary and handoff describe the whole task again, not only that turn."
        if job.role == "work" and not job.task.read_only:
            later += "\nAfter the summary you may add `subject:`, with a commit subject for the whole task."
    return f"""\
When you have finished, end your reply with this report, filled in:

{DONE}
task: {defang(job.task.id)}
turn: {turn}
{fields}

If you cannot go on without a person, end it with this one instead:

{template_head(job, turn)}
needs: <what you need>

{later}"""


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _bounded(section: str, whole: str) -> str:
    if len(section) <= SECTION_CHARS_MAX:
        return section
    return f"{section[:SECTION_CHARS_MAX]}…\n(This is cut short. Read all of it in {whole}.)"
