"""Codex."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...protocol.acp import SubagentSigns
from ..background import Background
from ..hook_events import Json, as_table, as_text, parse_event
from ..launch import SESSION_FILE, LaunchLine, LaunchOptions
from ..program import AcpTraits, Program
from ..reading import NOT_COMMANDS, Hooked
from ..records import Records, Reply, Search, Session, counts
from ..rows import Wrap, flat, width
from ..screen_layout.blocks import Block, BlockLayout
from ..screen_layout.dialogs import (
    NAMES_KEYS,
    KnownDialog,
    Request,
    shown_command,
    shown_edit,
    trimmed,
)
from ..screen_layout.frames import Frame, ruled_frame
from ..screen_layout.menus import KEY_HINT, Menu
from ..screen_layout.turns import Kind, Turn

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_SPINNER = re.compile(r"• .*\((?:\d+[hms] ?)+•|• (?:Reconnecting|Starting MCP|Booting MCP)")
_END = re.compile(r"(?:  |─ )Worked for [<\d]")
_LATE = re.compile(r"• (?:Ran |\w+ `/)|[✔✗⚠] ")
"""What background work draws below a finished turn."""
_SUBAGENT = re.compile(r"• (\w+) `(/[^`]*)`$")
_COMMAND = re.compile(r"(• Ran|◦ Started|◦ Running|• Running(?!.*\w[.:]$)) (.{1,60})")
"""One that needed approval stays "Running", with its blinking dot caught either way. A sentence is none."""
_COMMAND_RUNS = re.compile(r"  \d+ background terminals? running")
_TITLE = re.compile(r"  (?:Would you like to (?:run|make|grant)|Do you want to (?:approve|allow))")
_EDIT = re.compile(r"• (?:Added|Edited|Deleted) (\S.*) \(\+\d+ -\d+\)$")

# Codex takes no id for a new session, and names it only when a turn ends. Its record is the oldest of those
# with the prompt: a subagent's may begin with a copy. Each subagent's own record tells whether it works.
_PROBE = f"""\
[ -s record ] || find "$(cat records)/" -name 'rollout-*.jsonl' -newer prompt \\
  -exec grep -lF "\\"text\\":\\"[segue $name]" {{}} + | sort >record
read -r record <record || exit
[ -s {SESSION_FILE} ] || printf %s "${{record%.jsonl}}" | tail -c 36 >{SESSION_FILE}
for id in $(grep -o '"agent_thread_id":"[0-9a-f-]*"' "$record" | cut -d'"' -f4 | sort -u); do
  set -- "$(cat records)"/*/*/*/rollout-*-"$id".jsonl
  [ "$1" -nt prompt ] || continue
  last=$(grep -oE '"type":"(task_started|task_complete|turn_aborted)"' "$1" | tail -n 1)
  echo "{{\\"subagent\\":{{$last}}}}"
done
"""


class CodexScreen(BlockLayout):
    busy = re.compile(r"esc to i")
    placeholder = re.compile(
        r"Ask Codex to do anything|Ask a follow-up question|Explain this codebase|Summarize recent commits"
        r"|.*(?:\{feature\}|@filename).*|Run /review on my current changes|Use /skills to list.*"
    )
    breaks_after = "/-|"
    banner = ("OpenAI Codex", "⣿", "⠿")
    glyphs = {
        "›": "echo",
        "•": "answer",
        "◦": "spinner",
        "■": "notice",
        "▸": "end",
        **dict.fromkeys("✔✗", "tool"),
    }

    traces = ("To continue this session, run", "› Ask Codex", "✔ You approved codex", "← for agents")
    farewells = ("To continue this session",)
    answer_marks = ("•",)
    margin_marks = tuple(glyphs)
    interactive_marks = ("›",)

    menu_cursor = re.compile(r"› (?=\d+\. )|> (?=\d+\. Sign in with)")
    known_dialogs = (
        # Hooks are a matter of trust too, but never one that segue answers.
        KnownDialog(
            "Hooks need review",
            "Run `codex` yourself once in this repository on that host, and review the hooks.",
            "trust",
        ),
    )

    def frame_at(self, rows: list[str], at: int) -> Frame | None:
        return ruled_frame(rows, at, ("›",)) or _shaded_frame(rows, at)

    def may_hide_work(self, frame: Frame) -> bool:
        """While text streams, only a hint in the footer says so, and a draft displaces it."""
        if "? for shortcuts" in frame.status:
            return False
        return "context left" not in frame.status or bool(self.draft(frame))

    def last_turn(self, frame: Frame) -> Turn:
        return super().last_turn(replace(frame, body=frame.body[: _late_rows_start(frame.body)]))

    def background(self, frame: Frame) -> Background:
        ended: set[str] = set()
        command_runs = interrupted = False
        for row in reversed(frame.body):
            if row.startswith("› [segue "):  # What a resumed session began before has ended.
                break
            if (command := _COMMAND.match(row)) and command[1] == "• Ran":
                ended.add(command[2])
            elif command:
                command_runs |= not interrupted and command[2] not in ended
            elif row.startswith("■ Conversation interrupted"):
                interrupted = True
            elif news := _SUBAGENT.match(row):
                if news[1] == "Started" and news[2] not in ended:
                    return "subagent"
                ended.add(news[2])
        if any(row.startswith("•") for row in frame.body[_late_rows_start(frame.body) :]):
            return ""  # That may be what it waited for, and what still runs a server.
        return "command" if command_runs or any(map(_COMMAND_RUNS.match, frame.body[-4:])) else ""

    def opens(self, body: list[str], at: int) -> Kind | None:
        row = body[at]
        if "Worked for" in row and _END.match(row):
            return "end"
        if row[0] == " ":
            return None
        kind = self.glyphs.get(row[0])
        if kind is None:  # The rest of a wrapped error is not indented.
            return None if row[0].isascii() and at > 0 and body[at - 1] else "noise"
        if kind == "echo" and at == 0:
            return None  # The prompt's first line stays pinned above whatever has scrolled.
        if row.startswith("◦ Started ") and "esc to i" not in row:
            return "tool"  # A command in the background, which outlasts the turn.
        return "spinner" if _SPINNER.match(row) else kind

    def with_block_above(self, turn: Turn, above: Block) -> Turn:
        if turn.ended or turn.kind == "notice":
            return turn  # The spinner of a stopped command is left on the screen.
        if turn.kind == "answer" and above.rows[0].startswith("▸"):
            return turn._replace(ended=True)  # A finished turn's tools are folded into that line.
        return super().with_block_above(turn, above)

    def words(self, rows: list[str], headless: bool) -> list[str]:
        pinned = headless and rows[0].startswith("›")
        return super().words(["", *rows[1:]] if pinned else rows, headless)

    def has_dialog_below(self, rows: list[str], frame: Frame) -> bool:
        """At start-up, an input box and its footer are left above a dialog."""
        if not NAMES_KEYS.search(rows[-1].strip()) or "for shortcuts" in rows[-1]:
            return False
        return "" in rows[len(frame.body) : -1] and not self.draft(frame)

    def without_footer(self, below_rule: list[str]) -> list[str]:
        return below_rule[below_rule.index("") :] if "" in below_rule else below_rule

    def menu_at(self, rows: list[str], cursor: int, label_col: int) -> Menu | None:
        """The cursor is also the glyph of an echo, so a menu must name its keys."""
        names_keys = KEY_HINT.search(flat(rows[cursor:][-3:]))
        return super().menu_at(rows, cursor, label_col) if names_keys else None

    def dialog_rows(self, menu: Menu) -> list[str]:
        above = menu.above
        for at in range(len(above) - 1, -1, -1):
            if above[at][:1] not in ("", " "):
                boxed = above[at].startswith("───") and at > 0 and above[at - 1].startswith("›")
                return self.without_footer(above[at + 1 :]) if boxed else above[at + 1 :]
        return above

    def read_request(self, menu: Menu, own: list[str], cols: int) -> Request | None:
        top = next((at for at, row in enumerate(own) if _TITLE.match(row)), None)
        if top is None:
            return None
        rows = trimmed(own[top:])
        title = flat(rows[: rows.index("") if "" in rows else 1])
        if "edits" in title:
            marks = [at for at, row in enumerate(rows) if row.startswith("  Destination:")]
            if len(marks) != 1:
                return Request(title)
            pieces = trimmed([rows[marks[0]].removeprefix("  Destination:"), *rows[marks[0] + 1 :]])
            # The destination is absolute. The diff just above names it from the workspace.
            diff = _EDIT.match(menu.above[-len(own) - 1]) if len(own) < len(menu.above) else None
            if diff and "".join(piece.strip() for piece in pieces).endswith("/" + diff[1]):
                pieces = [diff[1]]
            return shown_edit(title, pieces)
        start = next((at for at, row in enumerate(rows) if row.startswith("  $ ")), None)
        if start is None:
            return Request(title)
        rows = rows[start:]
        cut = rows[-1].startswith("  [… ")
        rows = rows[:-1] if cut else rows
        wrap = Wrap(max(cols - 2, *map(width, rows)))
        request = shown_command(title, rows, wrap, 2, cut)
        text = (request.text or "").removeprefix("$ ")
        return Request(title, text, request.whole and not text.startswith(NOT_COMMANDS), cut)


def _late_rows_start(body: list[str]) -> int:
    for at in range(len(body) - 1, -1, -1):
        if _END.match(body[at]):
            return at + 1
        if body[at][:1] not in ("", " ") and not _LATE.match(body[at]):
            break
    return len(body)


def _shaded_frame(rows: list[str], at: int) -> Frame | None:
    """Where the box is shaded instead of ruled."""
    if not rows[at].startswith("›") or "" not in rows[at:]:
        return None
    gap = rows.index("", at)
    status = flat(rows[gap:])
    if not any(hint in status for hint in ("for shortcuts", "context left", "for agents")):
        return None
    typed = flat([rows[at][1:], *rows[at + 1 : gap]])
    return Frame(rows[:at], typed, status, max(map(len, rows)))


class CodexRecords(Records):
    def needs_listing(self, model: str) -> bool:
        return True

    def patterns(self, search: Search) -> Iterable[str]:
        return (f"{search.folder('CODEX_HOME', '.codex')}/sessions/{day}/*.jsonl" for day in search.days)

    def read(self, session: Session, entry: Json) -> None:
        kind, payload, notes = entry.get("type"), as_table(entry.get("payload")), session.notes
        if kind == "session_meta" and "thread" not in notes:  # A fork goes on with a copy of its parent's.
            notes["thread"], session.place = payload.get("id"), as_text(payload.get("cwd"))
            session.id = as_text(payload.get("session_id") or payload.get("id")) or session.id
        elif kind == "turn_context":
            notes["model"] = payload.get("model")
        elif kind == "response_item" and payload.get("role") == "user":
            session.heard(payload.get("content"))
        elif kind == "token_usage_record":
            notes["itemised"] = True
            _count(session, payload.get("response_id"), payload.get("model"), payload.get("usage"))
        elif payload.get("type") == "token_count" and "itemised" not in notes:
            # Older versions have only this. It comes after the reply's tools have run, and can come again.
            info = as_table(payload.get("info"))
            _count(session, info.get("total_token_usage"), notes.get("model"), info.get("last_token_usage"))
        elif payload.get("type") in ("task_complete", "turn_aborted"):
            session.is_mid_turn = False


def _count(session: Session, id: object, model: object, usage: object) -> None:
    whole, cached, written, output = counts(
        usage, "input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"
    )
    if whole or output:
        session.replies[str(id)] = Reply(as_text(model), max(whole - cached, 0), output, cached, written)


class Codex(Program):
    title = "Codex"
    executable = "codex"
    package = "@openai/codex"
    login = "run `codex login`"
    screen = CodexScreen()
    acp = AcpTraits(
        adapter="@agentclientprotocol/codex-acp",
        ask_mode="read-only",
        bypass_mode="agent-full-access",
        subagent_signs=SubagentSigns(
            "agentThreadId", "activityKind", "started", ("completed", "interrupted")
        ),
    )
    records = CodexRecords()

    bypass_args = ("--dangerously-bypass-approvals-and-sandbox",)
    ask_args = ("--ask-for-approval", "on-request", "--sandbox", "read-only")
    short_options = {"-a": "--ask-for-approval", "-s": "--sandbox"}
    skips_prompts = re.compile(
        r"(?<!\S)(--dangerously-bypass-approvals-and-sandbox|--yolo|--full-auto|--approve-for-me"
        r"|(-a|--ask-for-approval)[= ]?never|(-s|--sandbox)[= ]?danger-full-access"
        r"|(--config=)?approval_policy ?= ?['\"]?never['\"]?)(?!\S)"
    )
    leaves_sandbox = re.compile(
        r"(?<!\S)(--dangerously-bypass-approvals-and-sandbox|--yolo)(?!\S)|danger-full-access"
    )
    paste_delay_ms = 200
    has_transcript = True
    skills_folder = ".agents/skills"

    def launch(self, options: LaunchOptions) -> LaunchLine:
        argv = [*self.argv_start(options), *self.not_overridden(("--no-alt-screen",), options.extra_args)]
        images = (path for path in options.attachments if path.lower().endswith(_IMAGES) and "," not in path)
        argv += (f"--image={path}" for path in images)
        # Unlike hooks, `notify` opens no review dialog. The payload comes as one more argument.
        notify = ["sh", "-c", 'printf \'%s\\n\' "$2" >> "$1"', "sh", options.hook_log]
        argv += ["-c", f"notify={json.dumps(notify, ensure_ascii=False)}"]
        if options.effort:
            argv += ["-c", f"model_reasoning_effort={json.dumps(options.effort)}"]
        if options.resume:
            argv.insert(1, "resume")
        words = (options.resume, options.full_prompt) if options.resume else (options.full_prompt,)
        records = shlex.quote(f"{options.scratch}/records")
        prelude = f'printf %s "${{CODEX_HOME:-$HOME/.codex}}/sessions" >{records}'
        return LaunchLine((*argv, *options.extra_args, "--", *words), prelude=prelude, probe=_PROBE)

    def read_hooks(self, events: Iterable[Json]) -> Iterator[Hooked]:
        """Only the ends of turns are logged, so the words stay in the log while the next turn runs."""
        background: Background | None = None
        for event in events:
            if "subagent" in event:
                has_ended = as_table(event["subagent"]).get("type") in ("task_complete", "turn_aborted")
                background = (background or "") if has_ended else "subagent"
                yield Hooked(background=background)
            elif event.get("type") == "agent-turn-complete":
                said = as_text(event.get("last-assistant-message"))
                names_the_session = "title" in parse_event((said or "").strip())
                is_a_subagents = event.get("input-messages") == []
                if not names_the_session and not is_a_subagents:
                    yield Hooked(said=said, background=background)


PROGRAM = Codex
