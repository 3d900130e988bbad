"""Gemini CLI."""

import re
from collections.abc import Iterable

from ..background import Background
from ..hook_events import Json, as_text
from ..launch import LaunchLine, LaunchOptions
from ..program import AcpTraits, Program
from ..records import Records, Reply, Search, Session, counts
from ..rows import Wrap, flat, indent, width
from ..screen_layout.blocks import BlockLayout
from ..screen_layout.dialogs import (
    Request,
    shown_command,
    shown_edit,
)
from ..screen_layout.frames import Frame
from ..screen_layout.menus import Menu
from ..screen_layout.turns import Kind

_INPUT = re.compile(r" [>*!](?: |$)")
_TOOL = re.compile(r"  [✓✗x?o⊶⊷-]  [A-Z]")
_NUMBER = re.compile(r" {3,4}\d+(?: |$)")
_EDIT = re.compile(r"\? (?:Edit +(.+?): |WriteFile +(?:Writing to )?(.+)$)")
_ENDS_TURN = re.compile(r"cancelled|might exceed the")
_HIDDEN = re.compile(r"\.\.\. .*hidden.*")


class GeminiScreen(BlockLayout):
    # "Shell awaiting" takes the spinner's place whenever a command has been quiet for a while.
    busy = re.compile(r"\(esc to c|^ [⠀-⣿] |^\? for shortcuts\S|Retrying in|! Shell awaiting", re.MULTILINE)
    placeholder = re.compile(r"Type your message.*")
    banner = ("Gemini CLI v", "Tips for getting", "█")
    glyphs = {"✦": "answer", "✕": "notice", "ℹ": "notice", **dict.fromkeys("╭│╰", "tool")}

    traces = (
        "│  Interaction Summary",
        "│  To resume this session: gemini",
        "workspace (/directory)",
        *(f"│ {mark}  " for mark in "✓⊶⊷"),
    )
    farewells = ("│  To resume this session",)
    answer_marks = ("✦",)
    interactive_marks = ("✦",)

    menu_cursor = re.compile(r" ?│ ● +(?=\d+\. )")
    # It works on behind the dialog, and the same key approves a command that is waiting there.
    trust_takes_keys = False

    def without_padding(self, rows: list[str], text: str) -> list[str]:
        """In a terminal with true colour, boxes are padded with half blocks."""
        return [row if row.strip(" ▄▀") else "" for row in rows] if "▄▄▄" in text else rows

    def frame_at(self, rows: list[str], at: int) -> Frame | None:
        return _frame_below(rows, at) if rows[at].startswith("───") else None

    def may_hide_work(self, frame: Frame) -> bool:
        return False

    def background(self, frame: Frame) -> Background:
        return "command" if " Background process" in frame.status else ""

    def opens(self, body: list[str], at: int) -> Kind | None:
        row = body[at]
        if row[0] != " ":
            return "noise" if row[0] == "ℹ" and not _ENDS_TURN.search(row) else super().opens(body, at)
        if row.startswith(" > "):
            return "echo"
        if _TOOL.match(row):
            return "tool"
        # An answer that opens with a code fence has no glyph.
        if row.startswith(("   1 ", "    1 ")) and (at == 0 or not body[at - 1]):
            return "answer"
        return "noise" if row[1] != " " else None

    def words(self, rows: list[str], headless: bool) -> list[str]:
        return [_unnumbered(row) for row in rows]

    def read_request(self, menu: Menu, own: list[str], cols: int) -> Request | None:
        if menu.find(self.approve_once) is None or not any(
            "ession" in label or "suggest" in label for label in menu.labels
        ):
            return None
        heading = own[1].strip(" │") if len(own) > 1 and own[0].startswith("╭") else ""
        title = next(
            (row.strip(" │") for row in reversed(own) if row.rstrip(" │").endswith("?")), "Permission"
        )
        if edit := _EDIT.match(heading):
            return shown_edit(title, [edit[1] or edit[2]])
        boxed = [row for row in own if row.startswith("│ │")]
        if not boxed or not (heading.startswith("? Shell") or "Allow execution" in title):
            return Request(title)
        rows = [row[4:].removesuffix("│ │").rstrip() for row in boxed]
        shown = [row for row in rows if not _HIDDEN.fullmatch(row)]
        cut = len(shown) < len(rows) or not any(row.startswith("│ ╭") for row in own)
        return shown_command(title, shown, Wrap(width(boxed[0]) - 10), 0, cut)


def _frame_below(rows: list[str], rule: int) -> Frame | None:
    below = rows[rule + 1 :]
    box = next((at for at, row in enumerate(below[:5]) if _INPUT.match(row)), None)
    if box is None or not any("Type your m" in row or "sandbox" in row or "(/dir" in row for row in below):
        return None
    end = box + 1
    while end < len(below) and (not below[end] or indent(below[end]) >= 3):
        end += 1
    # The status rows hang from the rule, and start further left than any transcript text.
    top = rule
    for at in range(rule - 1, max(rule - 5, -1), -1):
        if not rows[at] or rows[at][0] not in " ?" or rows[at].startswith(" > "):
            break
        if indent(rows[at]) < 2 or (at == rule - 1 and rows[at].endswith("for shortcuts")):
            top = at
    typed = flat([below[box][2:], *below[box + 1 : end]])
    return Frame(rows[:top], typed, "\n".join(rows[top:rule] + below[:box]), len(rows[rule]))


def _unnumbered(row: str) -> str:
    number = _NUMBER.match(row)
    return (" " * number.end() + row[number.end() :]).rstrip() if number else row


class GeminiRecords(Records):
    def needs_listing(self, model: str) -> bool:
        return model.startswith("gemini-")  # Others, such as "auto" and "flash", stand for one of those.

    def patterns(self, search: Search) -> Iterable[str]:
        return (f"{search.folder('GEMINI_CLI_HOME', '')}/.gemini/tmp/*/chats/**/*.jsonl",)

    def place(self, workspace: str) -> str:
        from hashlib import sha256  # `status` must be quick.

        return sha256(workspace.encode(errors="replace")).hexdigest()

    def read(self, session: Session, entry: Json) -> None:
        if "projectHash" in entry:
            session.id = as_text(entry.get("sessionId")) or session.id
            session.place = as_text(entry["projectHash"])
        elif entry.get("type") == "user":
            session.heard(entry.get("content"))
        elif entry.get("type") == "gemini":
            session.is_mid_turn = "toolCalls" in entry or not entry.get("tokens")
            whole, cached, of_tools, output, thoughts = counts(
                entry.get("tokens"), "input", "cached", "tool", "output", "thoughts"
            )
            if whole or output:
                model, fresh = as_text(entry.get("model")), max(whole - cached, 0) + of_tools
                session.replies[str(entry.get("id"))] = Reply(model, fresh, output + thoughts, cached)


class Gemini(Program):
    title = "Gemini CLI"
    executable = "gemini"
    package = "@google/gemini-cli"
    login = "run `gemini` and enter /auth"
    screen = GeminiScreen()
    acp = AcpTraits(
        ask_mode="default",
        title_is_command=True,
        names_folder=re.compile(r"\[in (.*?)\](?: |$)"),
        thoughts_apart=True,
    )
    records = GeminiRecords()

    bypass_args = ("--approval-mode=yolo",)
    ask_args = ("--approval-mode=default",)
    skips_prompts = re.compile(r"(?<!\S)(-y|--yolo|--approval-mode[= ](yolo|auto_edit))(?!\S)")
    trust_env = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    session_options = ("--session-id", "--session-file", "--resume", "-r")
    resumes_with_prompt = False  # It would send the prompt before it has loaded the session.
    paste_delay_ms = 800

    def launch(self, options: LaunchOptions) -> LaunchLine:
        """It has no setting for effort, and takes hooks only from the user's or the workspace's settings."""
        prompt = () if options.resume else (f"--prompt-interactive={options.full_prompt}",)
        return LaunchLine(
            (*self.argv_start(options), *self.session_args(options), *options.extra_args, *prompt)
        )


PROGRAM = Gemini
