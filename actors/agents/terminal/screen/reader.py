"""Says what state an agent is in, from one capture of its terminal.

The bottom of a screen is the present. It holds one of four things: a program's intact input box,
its dialog, a shell's prompt, or plain output. Under an input box, the status rows say whether a
turn is running, and the transcript's last block says how it ended. Where the screen leaves doubt,
the answer is "working": a late "done" costs one more read, and a false one costs the task.
"""

import re
from functools import lru_cache
from zlib import crc32

from ....protocol.reports import NO_REPORT, Report, State
from ...envelope import find_report
from ...programs import PROGRAMS
from ...reading import Reading
from ...rows import Wrap, flat, without_controls
from ...screen_layout import shell
from ...screen_layout.frames import Frame, find_frame
from ...screen_layout.turns import Turn, last_turn
from .dialogs import find_dialog
from .notices import classify, named_trouble
from .plain import awaits_input, read_plain
from .unknown_dialogs import find_unknown_dialog, lies_under

_TEXT_CHARS_MAX = 1_000_000
_NOTICE_CHARS_MAX = 600
_ACTIVITY_CHARS_MAX = 120
_TRACE_ROWS = 60
_HINTS_FIT_COLS_MIN = 70
_RETRYING = re.compile(r"[Rr]etrying in|taking a bit longer|Reconnecting|Cooling down")
_MOVING = re.compile(r"[⠀-⣿●⏺•◦⊶⊷◐◓◑◒·✢✳✶✻✽]|\d[\d.]{0,9} ?(?:ms|s|m|k? ?tokens)\b|(?<!\S)[|/\\-](?!\S)")
_TRACES = tuple(trace for program in PROGRAMS.values() for trace in program.traces)
_FAREWELLS = tuple(program.farewell for program in PROGRAMS.values())
_FAREWELL_ROWS = 12
_ANSWER_GLYPHS = ("●", "⏺", "•", "✦")
_MARGIN = {"", *" ─⚠", *PROGRAMS["claude"].glyphs, *PROGRAMS["codex"].glyphs}
"""What a built-in program draws in the first column, between an answer and its input box."""
_DRAWN = ("───", "╭", "│", "┃", "●", "⏺", "✦", "›")


@lru_cache(maxsize=512)
def read_screen(text: str, task: str, program: str | None = None, cols: int | None = None) -> Reading:
    """`program` and `cols` are hints: what the screen itself shows wins."""
    rows = [row.rstrip() for row in without_controls(text[-_TEXT_CHARS_MAX:]).rstrip().split("\n")]
    if rows == [""]:
        return Reading("working", NO_REPORT, digest=_digest([]))
    if "▄▄▄" in text:  # In a terminal with true colour, Gemini CLI pads its boxes with half blocks.
        rows = [row if row.strip(" ▄▀") else "" for row in rows]
    frame = find_frame(rows)
    if frame and not lies_under(rows, frame):
        return _read_frame(frame, task)
    expected = program if program in PROGRAMS else None
    if asked := find_dialog(rows, cols) or find_unknown_dialog(rows, _traced(rows) or expected):
        notice = asked.text[:_NOTICE_CHARS_MAX] if asked.state in ("auth", "limit") else ""
        activity, digest = asked.dialog.title, _digest([asked.text], moving_rows=0)
        return Reading(
            asked.state, NO_REPORT, asked.program, asked.dialog, "", notice, False, activity, digest
        )
    return _read_frameless(rows, task, expected, cols)


def _read_frameless(rows: list[str], task: str, expected: str | None, cols: int | None) -> Reading:
    traced = _traced(rows)
    dialog, report = None, NO_REPORT
    state: State
    if _has_gone(rows, traced or expected):
        state = "exited"
    elif traced or (expected and not awaits_input(rows) and not _printed_and_left(rows)):
        state = "exited" if shell.ends_in_prompt(rows) else "working"
        if state == "working" and not traced:
            _, _, dialog = read_plain(rows, task, cols)
            state = "dialog" if dialog else state
    else:
        state, report, dialog = read_plain(rows, task, cols)
        if state in ("done", "blocked") and _half_drawn(rows):
            state = "working"
    digest = _digest(rows, moving_rows=1 if state == "working" else 0)
    return Reading(state, report, dialog=dialog, activity=_activity(rows), digest=digest)


def _has_gone(rows: list[str], program: str | None) -> bool:
    if any(row.startswith(_FAREWELLS) for row in rows[-_FAREWELL_ROWS:]):
        return True
    return bool(program or _has_rule(rows)) and shell.overdraws(rows, program in (None, "claude"))


def _printed_and_left(rows: list[str]) -> bool:
    """As `claude -p` does: it draws nothing of its own."""
    return shell.ends_in_prompt(rows) and not any(row.lstrip().startswith(_DRAWN) for row in rows)


def _half_drawn(rows: list[str]) -> bool:
    """Whether this is a built-in program's transcript, caught before the input box was drawn below it."""
    if shell.ends_in_prompt(rows) or awaits_input(rows):
        return False
    hangs = False
    for row in reversed(rows):
        if row.startswith(("  ┃", *_ANSWER_GLYPHS)):
            if hangs or "SUPERSET_WORKER_" in row:
                return True
        elif row[:1] not in _MARGIN:
            return False
        hangs = hangs or (row[:1] == " " and "SUPERSET_WORKER_" in row)
    return False


def _has_rule(rows: list[str]) -> bool:
    """Whether a prompt is drawn over a rule, as when a program dies in its input box."""
    return any(row.endswith("───") and row[0] not in "─ " for row in rows[-8:])


def _traced(rows: list[str]) -> str | None:
    """The built-in program that has left its mark on a screen without a frame."""
    for row in reversed(rows[-_TRACE_ROWS:]):
        if (text := row.lstrip()).startswith(_TRACES):
            return next(name for name, program in PROGRAMS.items() if text.startswith(program.traces))
    return None


def _read_frame(frame: Frame, task: str) -> Reading:
    draft = frame.draft
    if draft and shell.PROMPT.fullmatch(draft) and draft not in "$%#":
        return Reading("exited", NO_REPORT, digest=_digest([draft]))  # It died with the cursor in its box.
    turn = last_turn(frame)
    busy = bool(turn.spinner or frame.program.busy.search(frame.status))
    report, notice, retrying = NO_REPORT, "", False
    state: State = "working"
    if busy:
        signs = flat([turn.spinner, frame.status])
        if retrying := _RETRYING.search(signs) is not None:
            notice = (turn.spinner if _RETRYING.search(turn.spinner) else signs).lstrip("■⬝·✢✳✶✻✽*• ")
            state = named_trouble(notice) or "error"
    elif turn.kind == "notice":
        state = classify(flat(turn.rows))
        notice = "" if state == "idle" else flat(turn.rows)
    else:
        state, report = _at_rest(frame, turn, task)
    content = frame.body[: turn.start] + turn.rows
    digest = _digest([*content, draft], moving_rows=len(turn.rows) + 1 if busy else 0)
    activity = _activity(turn.rows) if turn.kind != "echo" and not turn.unanswered else ""
    notice = notice[:_NOTICE_CHARS_MAX]
    return Reading(state, report, frame.program.name, None, draft, notice, retrying, activity, digest)


def _at_rest(frame: Frame, turn: Turn, task: str) -> tuple[State, Report]:
    """The state of a program that shows no sign of work."""
    report = NO_REPORT
    if turn.kind == "answer":
        report = find_report(turn.rows, task, Wrap(frame.cols, frame.program.breaks_after)).report
        if not turn.ended and _may_hide_work(frame):
            return "working", report if report.kind == "malformed" else NO_REPORT
    if report.kind == "done" or report.kind == "blocked":
        return report.kind, report
    if turn.unanswered and report.kind == "none" and not frame.draft:
        return "working", NO_REPORT
    return "idle", report


def _may_hide_work(frame: Frame) -> bool:
    """While text streams, only a hint in the footer says so. A draft or a narrow screen displaces it."""
    if frame.program.name == "gemini" or "? for shortcuts" in frame.status:
        return False
    if frame.program.name == "opencode":
        return True
    if frame.program.name == "codex":
        return "context left" not in frame.status or bool(frame.draft)
    has_hints = any(hint in frame.status for hint in ("⏸", "⏵", "for agents"))
    cramped = frame.cols < _HINTS_FIT_COLS_MIN or frame.status.endswith("…")
    return not frame.status or bool(frame.draft) or (has_hints and cramped)


def _activity(rows: list[str]) -> str:
    for row in reversed(rows):
        if (text := row.strip(" │┃╭╮╰╯─⎿└▸●⏺•✦*>❯")) and any(char.isalnum() for char in text):
            return " ".join(text[:_ACTIVITY_CHARS_MAX].split())
    return ""


def _digest(rows: list[str], moving_rows: int = 0) -> str:
    """Spinners and timers live in the last `moving_rows` rows."""
    still = max(len(rows) - moving_rows, 0)
    moving = "".join(_MOVING.sub("", "\n".join(rows[still:])).split())
    return f"{crc32((''.join(rows[:still]) + moving).encode()):08x}"
