"""Puts a screen, its hook log and the process's state together into one view of the agent."""

from zlib import crc32

import msgspec
from msgspec.structs import replace

from ...protocol.reports import NO_REPORT, Report
from ...protocol.sessions import Screen
from ..background import command_after
from ..envelope import parse_report, stated_turn
from ..reading import Hooked, Reading
from ..rows import without_controls
from ..screen_layout.shell import ends_in_prompt
from .hooks import exact_request, read_hooks
from .screen.notices import limit_at_end, other_notice
from .screen.reader import read_screen
from .state import Turn

_AT_REST = ("idle", "done", "blocked")
_NO_HOOKS = Hooked()
_TAIL_ROWS = 25
_TAIL_CHARS_MAX = 3000


class Observation(msgspec.Struct, frozen=True, gc=False):
    reading: Reading
    text: str
    dead: bool
    """The process is known to have ended."""
    at_shell: bool
    """The text suggests that it has."""
    awaits_input: bool
    hooked: Hooked

    @property
    def framed(self) -> bool:
        return self.reading.program is not None

    @property
    def last_notice(self) -> str:
        """The last words, if they may be a service's and not the agent's."""
        if self.reading.report.kind != "none":
            return ""
        return other_notice([self.reading.activity] if self.framed else _last_rows(self.text))

    @property
    def tail(self) -> str:
        return "\n".join(self.text.rstrip().split("\n")[-_TAIL_ROWS:])[-_TAIL_CHARS_MAX:]


def observe(screen: Screen, task: str, program: str | None, may_suggest: bool = False) -> Observation:
    """Without `may_suggest`, all text in an input box is somebody's."""
    dead = screen.exited is True
    reading = read_screen(screen.text, task, None if dead else program, screen.cols)
    if reading.suggestion and not may_suggest:
        reading = replace(reading, draft=reading.suggestion)
    hooked = read_hooks(program, screen.hooks) if program is not None and screen.hooks else _NO_HOOKS
    if reading.background and (reading.background != "subagent" or dead or hooked.background == ""):
        # It can take a message, and the hooks may hold a report that the screen has lost.
        background = "" if reading.background == "subagent" else reading.background
        reading = replace(reading, state="idle", background=background)
    if hooked is not _NO_HOOKS:
        reading = _with_hooks(reading, hooked, task, dead)
    if program is None and (dead or screen.reading) and reading.report.kind in ("done", "blocked"):
        reading = replace(reading, state=reading.report.kind)  # However it is drawn, no more of it will come.
    ends_turn = reading.state in ("done", "blocked")
    limit = reading.notice if reading.state == "limit" else ""
    if dead and not ends_turn:
        reading = replace(reading, state="exited")
    elif reading.state == "exited" and screen.exited is False:
        reading = replace(reading, state="working")
    if screen.reading and reading.state == "working" and program is None:
        reading = replace(reading, state="idle")
    at_shell = reading.state == "exited"
    if (at_shell or screen.reading) and reading.state in ("exited", "idle") and reading.program is None:
        limit = limit or limit_at_end(_last_rows(screen.text), has_exited=at_shell)
    if limit:
        reading = replace(reading, state="limit", notice=limit)
    if ends_turn and screen.exited is None and reading.program is None:
        at_shell = ends_in_prompt([row.rstrip() for row in screen.text.rstrip().split("\n")[-40:]])
    return Observation(reading, screen.text, dead, at_shell or dead, screen.reading, hooked)


def _last_rows(text: str) -> list[str]:
    return without_controls(text.rstrip()[-_TAIL_CHARS_MAX:]).split("\n")


def _with_hooks(reading: Reading, hooked: Hooked, task: str, dead: bool) -> Reading:
    if reading.state == "permission" and reading.dialog is not None:
        return replace(reading, dialog=exact_request(reading.dialog, hooked))
    if hooked.background == "subagent" and reading.state in _AT_REST and not dead:
        return replace(reading, state="working", report=NO_REPORT, background="subagent")
    if hooked.limit is not None and reading.state in ("idle", "error") and not reading.retrying:
        return replace(reading, state="limit", notice=hooked.limit or reading.notice)
    if hooked.said is not None and (dead or reading.state in _AT_REST):
        report = parse_report(hooked.said, task)
        if report.kind == "done" or report.kind == "blocked":
            return replace(reading, state=report.kind, report=report, background="")
        if report.kind == reading.report.kind == "none" and hooked.background == "command":
            return replace(reading, background=command_after(hooked.said))
    return reading


def mark(report: Report) -> str:
    """The same for the same report, however it is wrapped."""
    words = (report.kind, report.summary, *report.files, report.checks, report.handoff, report.reason)
    return f"{crc32(''.join(''.join(words).split()).encode()):08x}"


def is_fresh(report: Report, turn: Turn) -> bool:
    """Whether the report answers the latest request, and not an earlier one."""
    if report.kind != "done" and report.kind != "blocked":
        return False
    if (number := stated_turn(report)) is not None:
        return turn.oldest_valid <= number <= turn.number
    if turn.oldest_valid == 1 or turn.echoed:
        return True
    return bool(turn.old_mark) and (report.count > turn.old_reports or mark(report) != turn.old_mark)
