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
from ...background import Background, command_after
from ...envelope import find_report
from ...program import Program
from ...programs import PROGRAMS
from ...reading import Reading
from ...rows import Wrap, flat, without_controls
from ...screen_layout import shell
from ...screen_layout.dialogs import Asked
from ...screen_layout.frames import Frame
from ...screen_layout.layout import ScreenLayout
from ...screen_layout.turns import Turn
from .dialogs import find_dialog
from .notices import classify, limit_at_end, named_trouble
from .plain import awaits_input, read_plain
from .unknown_dialogs import find_unknown_dialog

_TEXT_CHARS_MAX = 1_000_000
_NOTICE_CHARS_MAX = 600
_ACTIVITY_CHARS_MAX = 120
_TRACE_ROWS = 60
_RETRYING = re.compile(r"[Rr]etrying in|taking a bit longer|Reconnecting|Cooling down")
_MOVING = re.compile(r"[⠀-⣿●⏺•◦⊶⊷◐◓◑◒·✢✳✶✻✽]|\d[\d.]{0,9} ?(?:ms|s|m|k? ?tokens)\b|(?<!\S)[|/\\-](?!\S)")
_OPENS_A_BLOCK = re.compile(r"^\W*SUPERSET_WORKER_\w+\W*(?:task: \S+)?$")
"""A marker with its fields below it, of which the last may be yet to come."""
_FAREWELL_ROWS = 12
_FRAME_ROWS_MAX = 60

_LAYOUTS = [program.screen for program in PROGRAMS.values()]
_TRACES = tuple(trace for layout in _LAYOUTS for trace in layout.traces)
_FAREWELLS = tuple(farewell for layout in _LAYOUTS for farewell in layout.farewells)
_INDENTED_EDGES = [layout.indented_edge for layout in _LAYOUTS if layout.indented_edge]
_PROMPT_FOOTERS = {glyph: rows for layout in _LAYOUTS for glyph, rows in layout.prompt_footers.items()}
_ANSWER_MARKS = tuple(mark for layout in _LAYOUTS for mark in layout.answer_marks)
_MARGIN = {"", *" ─⚠", *(mark for layout in _LAYOUTS for mark in layout.margin_marks)}
_DRAWN = ("───", "╭", "│", "┃", *(mark for layout in _LAYOUTS for mark in layout.interactive_marks))
_OPENING_WORDS = {"WORKER_BLOCKED", "needs: <", *(words for layout in _LAYOUTS for words in layout.banner)}
"""Those of the prompt's last lines, and of the banners."""


@lru_cache(maxsize=512)
def read_screen(text: str, task: str, program: str | None = None, cols: int | None = None) -> Reading:
    """`program` and `cols` are hints: what the screen itself shows wins."""
    rows = [row.rstrip() for row in without_controls(text[-_TEXT_CHARS_MAX:]).rstrip().split("\n")]
    if rows == [""]:
        return Reading("working", NO_REPORT, digest=_digest([]))
    for layout in _LAYOUTS:
        rows = layout.without_padding(rows, text)
    if framed := _find_frame(rows):
        return _read_frame(*framed, task)
    if found := find_dialog(rows, cols):
        return _read_dialog(*found)
    traced, expected = _traced(rows), PROGRAMS.get(program or "")
    if asked := find_unknown_dialog(rows, traced or expected):
        return _read_dialog(traced or expected, asked)
    return _read_frameless(rows, task, traced, expected, cols)


def _find_frame(rows: list[str]) -> tuple[Program, Frame] | None:
    """A frame counts only when it is intact.

    A shell that takes over from a dead program writes from the first column, where a live program's
    box and footer have nothing but their own edge.
    """
    for at in range(len(rows) - 1, max(len(rows) - _FRAME_ROWS_MAX, 0) - 1, -1):
        if not (row := rows[at]):
            continue
        found = [(each, frame) for each in PROGRAMS.values() if (frame := each.screen.frame_at(rows, at))]
        if found:
            # One rule can have a box on either side. The lower one is the present.
            program, frame = max(found, key=lambda pair: len(pair[1].body))
            return None if program.screen.has_dialog_below(rows, frame) else (program, frame)
        if row[0] != " " or any(edge in row for edge in _INDENTED_EDGES):
            return None
    return None


def _read_dialog(program: Program | None, asked: Asked) -> Reading:
    return Reading(
        asked.state,
        NO_REPORT,
        program and program.name,
        asked.dialog,
        notice=asked.text[:_NOTICE_CHARS_MAX] if asked.state in ("auth", "limit") else "",
        activity=asked.dialog.title,
        digest=_digest([asked.text]),
    )


def _read_frameless(
    rows: list[str], task: str, traced: Program | None, expected: Program | None, cols: int | None
) -> Reading:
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
    notice = ""
    if state in ("idle", "dialog") and (notice := limit_at_end(rows, has_exited=state == "dialog")):
        state = "limit"
    digest = _digest(rows, moving_rows=1 if state == "working" else 0)
    return Reading(
        state,
        report,
        dialog=dialog,
        notice=notice[:_NOTICE_CHARS_MAX],
        activity=_activity(rows),
        digest=digest,
    )


def _has_gone(rows: list[str], program: Program | None) -> bool:
    if any(row.startswith(_FAREWELLS) for row in rows[-_FAREWELL_ROWS:]):
        return True
    footers = program.screen.prompt_footers if program else _PROMPT_FOOTERS
    return bool(program or _has_rule(rows)) and shell.overdraws(rows, footers)


def _printed_and_left(rows: list[str]) -> bool:
    """As a program in its print mode does: it draws nothing of its own."""
    return shell.ends_in_prompt(rows) and not any(row.lstrip().startswith(_DRAWN) for row in rows)


def _half_drawn(rows: list[str]) -> bool:
    """Whether this is a built-in program's transcript, caught before the input box was drawn below it."""
    if shell.ends_in_prompt(rows) or awaits_input(rows):
        return False
    hangs = False
    for row in reversed(rows):
        if row.startswith(_ANSWER_MARKS):
            if hangs or _OPENS_A_BLOCK.search(row):
                return True
        elif row[:1] not in _MARGIN:
            return False
        hangs = hangs or (row[:1] == " " and _OPENS_A_BLOCK.search(row) is not None)
    return False


def _has_rule(rows: list[str]) -> bool:
    """Whether a prompt is drawn over a rule, as when a program dies in its input box."""
    return any(row.endswith("───") and row[0] not in "─ " for row in rows[-8:])


def _traced(rows: list[str]) -> Program | None:
    """The built-in program that has left its mark on a screen without a frame."""
    for row in reversed(rows[-_TRACE_ROWS:]):
        if (text := row.lstrip()).startswith(_TRACES):
            return next(program for program in PROGRAMS.values() if text.startswith(program.screen.traces))
    return None


def _read_frame(program: Program, frame: Frame, task: str) -> Reading:
    layout = program.screen
    draft = layout.draft(frame)
    if draft and shell.PROMPT.fullmatch(draft) and draft not in "$%#":
        return Reading("exited", NO_REPORT, digest=_digest([draft]))  # It died with the cursor in its box.
    turn = layout.last_turn(frame)
    suggestion = draft if draft and layout.box_is_empty(frame) else ""
    busy = bool(turn.spinner or layout.busy.search(frame.status))
    report, notice, retrying = NO_REPORT, "", False
    state: State = "working"
    background: Background = ""
    if busy:
        signs = flat([turn.spinner, frame.status])
        if retrying := _RETRYING.search(signs) is not None:
            notice = (turn.spinner if _RETRYING.search(turn.spinner) else signs).lstrip("■⬝·✢✳✶✻✽*• ")
            state = named_trouble(notice) or "error"
    elif turn.kind == "notice":
        state = classify(flat(turn.rows))
        notice = "" if state == "idle" else flat(turn.rows)
    else:
        state, report = _at_rest(layout, frame, turn, task)
        if (state, report.kind) == ("idle", "none") and (notice := limit_at_end(turn.rows, has_exited=False)):
            state = "limit"
        if state != "working" and (background := _holding_up(layout.background(frame), turn, report)):
            state, report = "working", NO_REPORT
    content = frame.body[: turn.start] + turn.rows
    digest = _digest([*content, draft], moving_rows=len(turn.rows) + 1 if busy else 0)
    activity = _activity(turn.rows) if turn.kind != "echo" and not _is_unanswered(turn) else ""
    notice = notice[:_NOTICE_CHARS_MAX]
    typed = "" if suggestion else draft
    return Reading(
        state,
        report,
        program.name,
        None,
        typed,
        notice,
        retrying,
        activity,
        digest,
        background,
        suggestion=suggestion,
    )


def _at_rest(layout: ScreenLayout, frame: Frame, turn: Turn, task: str) -> tuple[State, Report]:
    """The state of a program that shows no sign of work."""
    report = NO_REPORT
    if turn.kind == "answer":
        report = find_report(turn.rows, task, Wrap(frame.cols, layout.breaks_after)).report
        if not turn.ended and layout.may_hide_work(frame):
            return "working", report if report.kind == "malformed" else NO_REPORT
    if report.kind == "done" or report.kind == "blocked":
        return report.kind, report
    if _is_unanswered(turn) and report.kind == "none" and not layout.draft(frame):
        return "working", NO_REPORT
    return "idle", report


def _holding_up(background: Background, turn: Turn, report: Report) -> Background:
    if background != "command":
        return background
    return command_after(flat(turn.rows)) if report.kind == "none" and turn.kind == "answer" else ""


def _is_unanswered(turn: Turn) -> bool:
    """Whether the screen holds no more than a banner and the prompt."""
    if turn.headless and not turn.ended:
        text = "\n".join(turn.rows)
        return not any(turn.rows) or any(words in text for words in _OPENING_WORDS)
    return turn.kind == "echo" and not turn.ended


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


NO_CONTENT = _digest([])
"""The digest of a screen that is blank, or has only a banner and an empty input box."""
