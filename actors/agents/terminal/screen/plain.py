"""Reads the output of a program whose layout is unknown."""

import re

from ....protocol.reports import NO_REPORT, Report, State
from ...envelope import find_report, unquoted
from ...reading import Dialog
from ...rows import width
from ...screen_layout import shell
from ..follow_up import PREFIX

_INPUT_PROMPT = re.compile(r" ?(?:[\w()-]{0,20} ?(?:>{1,3}|[›»])|(?:You|User|Input|Prompt):)")
_YES_NO = re.compile(r"[\[(]y(?:es)?/no?(?:/[^\])]{1,20})?[\])]|\(Y\)es/\(N\)o", re.IGNORECASE)
_ANSWER_AWAITED = re.compile(r"(?:/\(\w\)\w[\w' ]*)*[ ?:>]*(?:\[\w+\][ :]*)?")
_OPTION = re.compile(r"[ │]*([>❯›●*] *)?[(\[]?\d{1,2}[.)\]] +\S")
_MENU_HINT = re.compile(r"^\(|^#\?|\b(?:enter|esc|select|selection|choose|choice)\b", re.IGNORECASE)
_FIELD = re.compile(
    r"(?:task|turn|summary|files|checks|handoff|reason|needs):|SUPERSET_|[>❯]$", re.IGNORECASE
)
_BUSY = re.compile(r"esc (?:to )?(?:interrupt|cancel, )")
_USUAL_COLS = (80, 100, 120, 132, 160, 200)


def read_plain(rows: list[str], task: str, cols: int | None) -> tuple[State, Report, Dialog | None]:
    at_shell = shell.ends_in_prompt(rows)
    if not at_shell and (question := _question(rows)):
        remedy = "Start the program with its option for running unattended, in [agents.NAME]."
        return "dialog", NO_REPORT, Dialog(question, remedy=remedy)
    lines = _unwrapped(rows, cols)
    lines = lines[_turn_start(lines) :]
    found = find_report(unquoted(lines[:-1] if at_shell or awaits_input(rows) else lines), task)
    report = found.report
    if not at_shell and _BUSY.search(rows[-1]):
        return "working", NO_REPORT, None
    if report.kind == "done" or report.kind == "blocked":
        return report.kind, report, None
    if at_shell:
        return "exited", report, None
    ends_malformed = report.kind == "malformed" and found.end == len(lines)
    return "idle" if ends_malformed or awaits_input(rows) else "working", report, None


def awaits_input(rows: list[str]) -> bool:
    if not _INPUT_PROMPT.fullmatch(rows[-1]):
        return False
    # A shell shows the same prompt inside a launch line that spans several rows.
    opening = next((row for row in reversed(rows) if not row.startswith(">")), "")
    return not (shell.PROMPT.match(opening) and opening.count("'") % 2)


def _turn_start(lines: list[str]) -> int:
    """What lies above the echo of the latest typed message is an earlier turn's."""
    prompted = 0  # A row of a wrapped follow-up can look like a prompt, so the search goes on.
    for at in range(len(lines) - 1, -1, -1):
        line = lines[at]
        if "'" in line and _opens_follow_up(lines[at - 1] if at else "", line):
            return max(prompted, _below_follow_up(lines, at))
        if not prompted and line.startswith(("> ", "❯ ", "› ")):
            prompted = at
    return prompted


def _opens_follow_up(above: str, line: str) -> bool:
    """A wrap may fall anywhere in the prefix, and a report's field may quote one."""
    before, _, after = line.partition("'")
    if not _squeezed(above[-len(PREFIX) - 4 :] + before + "'").endswith(_squeezed(PREFIX)):
        return PREFIX in line and not _FIELD.match(line.lstrip())
    return after.startswith("[turn") or not _FIELD.match(line.lstrip())


def _squeezed(text: str) -> str:
    return text.replace(" ", "").replace("│", "")


def _below_follow_up(lines: list[str], start: int) -> int:
    """A follow-up holds no quote before its last character, and no marker."""
    for at in range(start, len(lines)):
        if "SUPERSET_WORKER_" in lines[at] and at > start:
            return start + 1
        if lines[at].count("'") > (at == start):
            return at + 1
    return start + 1


def _unwrapped(rows: list[str], cols: int | None) -> list[str]:
    """A terminal breaks a long line at its last column, wherever in a word that falls."""
    longest = max(map(len, rows))
    if longest * 2 < (cols or _USUAL_COLS[0]):
        return rows
    widths = [width(row) for row in rows]
    if cols is None:
        cols = max(widths)
        if cols not in _USUAL_COLS and (cols < _USUAL_COLS[0] or widths.count(cols) < 2):
            return rows
    lines: list[list[str]] = []
    above = 0
    for row, row_cols in zip(rows, widths, strict=True):
        if (
            row
            and above <= cols < above + width(row[0])
            and not _FIELD.match(row.lstrip())
            and PREFIX not in row
        ):
            lines[-1].append(row)
        else:
            lines.append([row])
        above = row_cols
    return ["".join(parts) for parts in lines]


def _question(rows: list[str]) -> str:
    last = rows[-1][-300:]
    if "/" in last and (asked := _YES_NO.search(last)) and _ANSWER_AWAITED.fullmatch(last, asked.end()):
        return "" if PREFIX in last or _FIELD.match(last) else last.strip()
    tail = [row for row in rows[-24:] if row]
    hinted = not _OPTION.match(last) and bool(_MENU_HINT.search(last))
    end = len(tail) - hinted
    start, pointed = end, False
    while start > 0 and (option := _OPTION.match(tail[start - 1])):
        start, pointed = start - 1, pointed or bool(option[1])
    title = tail[start - 1].strip() if start else ""
    asks = title.endswith("?") or _MENU_HINT.search(title) or (hinted and last.endswith((":", "?", ">")))
    return (title or "A menu") if end - start >= 2 and (pointed or asks) else ""
