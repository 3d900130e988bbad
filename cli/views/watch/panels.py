"""What each panel shows at one step. All of it is `Text`, in which no character is markup."""

from collections import Counter
from typing import NamedTuple

from rich.text import Text

from ....actors.agents.rows import width
from ....actors.engine.summary import QuestionSummary, RepairSummary
from ...output import harmless
from ..history.activity import WAITS, WORDS
from ..history.story import check_outcome
from ..history.tracks import Frame, History
from ..phrasing import clock, last_lines, listed, short
from ..status.repairs import concerns, repair_line
from ..status.usage import usage_in_brief, usage_line
from ..status.warnings import Raised, kinds_in_brief, warning_text
from ..text import counted, fit, fit_middle, one_line, pad
from .lanes import Row

COLOURS = {
    **dict.fromkeys(("completed", "good"), "#4ad295"),
    **dict.fromkeys(("failed", "cancelled", "bad"), "#ff7b81"),
    **dict.fromkeys(("blocked", "waiting", "paused", "stopped", "wait", "person"), "#f6bd52"),
    "running": "#6ea8ff",
    "ready": "#c3c8d4",
    "pending": "#7d8598",
    "plain": "",
}
SOFT, WIRE, ACCENT = "#969eaf", "#566078", "#9b9cff"
_MARKS = {"pending": "○", "ready": "◌", "running": "●", "completed": "✓", "blocked": "?", "failed": "✗"}
_SHORT = {"prepare": "set-up", "agent": "working", "verify": "checking", "slot": "queued", "person": "asking"}


class View(NamedTuple):
    """A run as it stood after one step."""

    history: History
    seq: int

    def frame(self, task: str) -> Frame | None:
        return self.history.frames[task].at(self.seq)

    def status(self, task: str) -> str:
        frame = self.frame(task)
        return frame.summary.status if frame else "pending"

    @property
    def questions(self) -> tuple[QuestionSummary, ...]:
        return self.history.questions.at(self.seq) or ()

    @property
    def repairs(self) -> list[RepairSummary]:
        return list(filter(None, (track.at(self.seq) for track in self.history.repairs.values())))

    @property
    def warnings(self) -> list[Raised]:
        return [raised for seq, raised in self.history.warnings if seq <= self.seq]


def joined(lines: list[Text]) -> Text:
    return Text("\n").join(lines)


def quoted(text: str, style: str = "") -> Text:
    return Text(harmless(text).expandtabs(), style)


def heading(view: View, state: str, cols: int) -> Text:
    tasks = view.history.tasks.at(view.seq) or ()
    statuses = Counter(map(view.status, tasks))
    tally = Text("  ").join(
        Text(f"{_MARKS[status]} {statuses[status]}{f' {status}' * (cols >= 120)}", COLOURS[status])
        for status in ("completed", "running", "blocked", "failed", "ready", "pending")
        if statuses[status]
    )
    if usage := view.history.usage.at(view.seq):
        tally = Text.assemble((usage_in_brief(usage), SOFT), "  ", tally)
    name = fit_middle(
        one_line(view.history.ledger.header.environment.run), max(cols - tally.cell_len - 14, 8)
    )
    title = Text.assemble((name, "bold"), "  ", (state, f"bold {COLOURS[state]}"))
    return Text.assemble(title, " " * max(cols - title.cell_len - tally.cell_len, 1), tally)


def warning_bar(warnings: list[Raised]) -> Text:
    if not warnings:
        return Text()
    latest = one_line(f"{warnings[-1].task or 'run'}: {warnings[-1].warning.text}")
    lead = f"! {counted(len(warnings), 'warning')} (w shows all)"
    return Text.assemble((lead, "bold"), "  ", latest, style=COLOURS["wait"])


def warnings_in_full(warnings: list[Raised]) -> list[Text]:
    return [quoted(warning_text(raised) + "\n") for raised in warnings]


def scrub_bar(view: View, cols: int) -> Text:
    at, last = view.history.moments[view.seq], view.history.last
    done = round((cols - 1) * at.t / last.t) if last.t else cols - 1
    return Text.assemble(("━" * done + "●", ACCENT), ("─" * (cols - done - 1), WIRE))


def position(view: View) -> Text:
    at, last = view.history.moments[view.seq], view.history.last
    return Text(f"{clock(at.t)}  step {at.seq}/{last.seq}", SOFT, justify="right")


def task_row(view: View, row: Row, chosen: str, cols: int, counts: Text) -> Text:
    status, frame = view.status(row.task), view.frame(row.task)
    doing = view.history.doings[row.task].at(view.seq)
    note = _SHORT.get(doing, doing) if doing else "failed" if status == "failed" else ""
    if frame and status == "completed" and frame.proof.checking == "unchecked":
        note = "unchecked"
    warned = frame is not None and bool(frame.summary.warnings)
    note = f"! {note or 'warning'}" if warned else note
    picked = view.frame(chosen)
    kin = (
        "↑"
        if picked and row.task in picked.summary.after
        else "↓"
        if frame and chosen in frame.summary.after
        else " "
    )
    room = max(cols - width(row.before + row.after) - 4 - (len(note) + 1 if note else 0), 4)
    fits = counts and status == "completed" and width(one_line(row.task)) + len(counts) < room
    counts = Text.assemble(" ", counts) if fits else Text()
    room -= len(counts)
    line = Text.assemble(
        ("›" if row.task == chosen else kin, ACCENT),
        (row.before, WIRE),
        (_MARKS[status], COLOURS[status]),
        (row.after, WIRE),
        " ",
        (pad(fit_middle(one_line(row.task), room), room), SOFT if status == "pending" else ""),
        counts,
        (f" {note} " if note else " ", COLOURS["wait"] if warned or doing in WAITS else SOFT),
    )
    if row.task == chosen:
        line.stylize("bold on #2b2f4d")
    return line


def checks(view: View, task: str, output_rows: int, counts: Text) -> list[Text]:
    """What segue saw comes first, and the worker's word last."""
    frame, row = view.frame(task), view.history.ledger.overview.tasks.get(task)
    if frame is None or row is None:
        return [Text("It is not in the plan at this step.", SOFT)]
    summary, proof = frame
    doing = view.history.doings[task].at(view.seq)
    state = summary.reason or summary.activity or (WORDS[doing] if doing else "")
    if summary.items_from and not state:
        state = f"one task for each item that {listed(summary.items_from)} will list"
    if summary.status == "pending" and not state and summary.after:
        state = f"after {listed(summary.after)}"
    lines = [Text.assemble((summary.status, COLOURS[summary.status]), ": " * bool(state), one_line(state))]
    if summary.warnings:
        lines.append(Text(f"! {kinds_in_brief(summary.warnings)}", COLOURS["wait"]))
    lines += [Text(repair_line(repair), COLOURS["wait"]) for repair in view.repairs if concerns(repair, task)]
    for check in proof.checks:
        tone = "failed" if check.exit or check.timed_out else "completed"
        outcome = (check_outcome(check), COLOURS[tone])
        lines.append(Text.assemble((_MARKS[tone], COLOURS[tone]), f" {one_line(check.command)} ", outcome))
        if tone == "failed" and output_rows and check.output.strip():
            lines += [
                quoted(f"  │ {each}", SOFT) for each in last_lines(check.output, output_rows).split("\n")
            ]
    if output_rows and summary.verified:
        lines += [Text(f"log: {one_line(each.log)}", SOFT) for each in summary.verified.checks if each.log]
    if summary.status != "completed":
        lines += [Text(f"○ {one_line(each.run)}", SOFT) for each in row.task.checks[len(proof.checks) :]]
    if proof.checking == "unchecked":
        lines.append(Text("unchecked: the task has no checks", SOFT))
    if summary.verified and proof.commit:
        files = summary.verified.files
        seen = f"{counted(len(files), 'file')} at {short(proof.commit)} {listed(files)}"
        lines.append(Text.assemble(("verified ", SOFT), counts, " " * bool(counts), one_line(seen)))
    if used := usage_line(summary.usage, summary.budget):
        lines.append(Text(used, SOFT))
    if summary.claimed:
        lines.append(Text.assemble(("claimed  ", SOFT), one_line(summary.claimed.summary)))
    return lines


def story(view: View, rows: int, cols: int) -> list[Text]:
    """It ends with this step, told or not."""
    lines: list[Text] = []
    for seq in range(view.seq, max(view.seq - 5000, 0), -1):
        moment = view.history.moments[seq]
        told = [(line.subject, line.text, COLOURS[line.tone]) for line in moment.lines]
        if not told and seq == view.seq < view.history.last.seq:
            told = [(one_line(moment.actor), f"{moment.message}, from {moment.cause or 'outside'}", SOFT)]
        for subject, text, style in reversed(told):
            lead = Text.assemble((f"{clock(moment.t):>7} ", SOFT), (f"{fit_middle(subject, 24)} ", "bold"))
            lines.append(lead + Text(fit(text, max(cols - lead.cell_len, 1)), style))
        if len(lines) >= rows:
            break
    return lines[:rows][::-1]


def question_body(question: QuestionSummary) -> list[Text]:
    more = [quoted(text.strip("\n"), SOFT) for text in (question.remedy, question.evidence) if text.strip()]
    return [quoted(question.text, "bold"), *more]
