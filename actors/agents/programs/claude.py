"""Claude Code."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from typing import cast

import msgspec

from ..background import Background
from ..hook_events import Json, as_table, as_text, command_request, edit_request, read_request
from ..launch import LaunchLine, LaunchOptions
from ..program import AcpTraits, Program
from ..reading import Hooked
from ..records import PRICE_FILE, OwnPrice, Records, Reply, Search, Session, as_amount, counts
from ..rows import Wrap, flat
from ..screen_layout.blocks import Block, BlockLayout
from ..screen_layout.dialogs import (
    KnownDialog,
    Request,
    shown_command,
    shown_edit,
    trimmed,
)
from ..screen_layout.frames import Frame, ruled_frame
from ..screen_layout.menus import Menu
from ..screen_layout.turns import Kind, Turn

_END = re.compile(r". \w+ for \d")
_AWAITS_SUBAGENT = re.compile(r". Waiting for \d+ [\w ]*(?:agent|workflow)")
_COMMAND_RUNS = re.compile(r"· \d+ (?:shell|monitor|background task)s?\b")
_ERROR = re.compile(
    r"API Error|Invalid API key|Credit balance|You.ve (?:hit|reached)|Not logged in|Please run /login"
    r"|OAuth token|Login expired|Prompt is too long|Error during compaction|Request timed out"
    r"|(?:Claude )?[\w-]+ limit reached"
)
_SUGGESTION = re.compile(r"(?!Coordinator|\[Pasted|!).{1,120}")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_MCP_NAME = re.compile(r"mcp__(\S+?)__(\S+)")
_MCP_TITLE = re.compile(r" (\S+) — (.+) Tool: \(MCP\)")
_SIGNS_OF_WORK = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
_HINTS_FIT_COLS_MIN = 70
_FOLDER_CHARS_MAX = 200


class ClaudeScreen(BlockLayout):
    busy = re.compile(r"esc to i|· esc(?: to?)? ?…")
    placeholder = re.compile(
        r'Try ".*|Once fixed, send a message|Send a message to try again|Press up to edit queued.*'
    )
    banner = ("Claude Code v", "█")
    glyphs = {
        "❯": "echo",
        **dict.fromkeys("●⏺•", "answer"),
        "∷": "notice",
        **dict.fromkeys("·✢✳✶✻✽*", "spinner"),
    }
    aside = re.compile(BlockLayout.aside.pattern + "|How is Claude doing")

    traces = ("Resume this session with:", "⏸ manual mode", "⏸ plan mode", "⏵⏵ ", "tab to amend", "▐▛███")
    farewells = ("Resume this session with:",)
    answer_marks = ("●", "⏺", "•")
    margin_marks = tuple(glyphs)
    interactive_marks = ("●", "⏺")
    prompt_footers = {"❯": ("⏸", "⏵⏵", "tab to amend", "enter to confirm", "Resume this session")}

    menu_cursor = re.compile(r" {1,4}❯ (?=\S)")
    dialogs_name_keys = False
    known_dialogs = (
        KnownDialog(
            "Bypass Permissions mode",
            "Run `claude --dangerously-skip-permissions` yourself once on that host and accept the warning, "
            "or use an agent that asks for permission.",
        ),
        KnownDialog(
            "Auto mode can't check",
            "Add [permissions] to the plan, or choose another permission mode in Claude Code's settings.",
        ),
    )

    def frame_at(self, rows: list[str], at: int) -> Frame | None:
        return ruled_frame(rows, at, ("❯", "!"))

    def may_suggest(self, text: str) -> bool:
        return _SUGGESTION.fullmatch(text) is not None

    def box_is_empty(self, frame: Frame) -> bool:
        """The first key that is typed takes this hint away. Not every permission mode has it."""
        return "? for shortcuts" in frame.status and self.may_suggest(frame.typed)

    def may_hide_work(self, frame: Frame) -> bool:
        """While text streams, only a hint in the footer says so. A draft or a narrow screen displaces it."""
        if "? for shortcuts" in frame.status:
            return False
        has_hints = any(hint in frame.status for hint in ("⏸", "⏵", "for agents"))
        cramped = frame.cols < _HINTS_FIT_COLS_MIN or frame.status.endswith("…")
        return not frame.status or bool(self.draft(frame)) or (has_hints and cramped)

    def background(self, frame: Frame) -> Background:
        last = next((row for row in reversed(frame.body) if row[:1] in self.glyphs), "")
        if _AWAITS_SUBAGENT.match(last):
            return "subagent"
        runs = _COMMAND_RUNS.search(frame.status) or (_END.match(last) and _COMMAND_RUNS.search(last))
        return "command" if runs else ""

    def opens(self, body: list[str], at: int) -> Kind | None:
        row = body[at]
        if self.glyphs.get(row[0]) == "spinner" and "…" not in row and _END.match(row):
            return "end"
        return super().opens(body, at)

    def with_block_above(self, turn: Turn, above: Block) -> Turn:
        if turn.kind == "notice" and above.kind == "echo":
            return turn._replace(rows=[*self.last_result(above.rows), *turn.rows])
        return super().with_block_above(turn, above)

    def refine(self, turn: Turn) -> Turn:
        """An error is drawn as a result under the echo, or as an answer."""
        result = self.last_result(turn.rows) if turn.kind != "notice" else []
        if result and (_ERROR.match(result[0]) or _is_message(turn)):
            return turn._replace(kind="notice", rows=result, headless=False)
        turn = super().refine(turn)
        failed = turn.kind == "answer" and turn.rows[0].startswith("  API Error")
        return turn._replace(kind="notice") if failed else turn

    def read_request(self, menu: Menu, own: list[str], cols: int) -> Request | None:
        rules = [at for at, row in enumerate(own) if row.startswith("╌╌╌")]
        question = flat(own[rules[-1] + 1 :] if rules else own[-4:])
        if (
            "Do you want to" not in question
            or menu.find(self.approve_once) is None
            or "Type something." in menu.labels
        ):
            return None
        topped = own[0].startswith("───")
        title = own[1].strip() if topped and len(own) > 1 else "Permission"
        if not rules:
            return Request(title) if menu.numbered else None
        if topped and title.startswith(("Edit file", "Create file", "Overwrite file", "Write file")):
            return shown_edit(title, trimmed(own[2 : rules[0]]))
        if topped and title == "Tool use" and (tool := _MCP_TITLE.fullmatch(own[2])):
            return Request(title, f'mcp {tool[1]} "{tool[2]}"', whole=True)
        if topped and title == "Read file" and len(rules) == 2:
            pieces = [row.strip() for row in own[rules[0] + 1 : rules[1]]]
            read = re.fullmatch(r"Read\((.+?)(?: · .*)?\)", "".join(pieces))
            return Request(title, read and f"read {read[1]}", len(pieces) == 1 and " · " not in pieces[0])
        if not (title.startswith("Bash command") if topped else "proceed" in question):
            return Request(title)
        rows = own[rules[0] + 1 if len(rules) > 1 else 0 : rules[-1]]
        gutter = all(row.startswith(" │") for row in rows)
        rows = [("  " + row[2:]).rstrip() for row in rows] if gutter else rows
        cut = len(rules) < 2 or not topped  # Without its title, it may be any tool's arguments.
        return shown_command(title, rows, Wrap(len(own[rules[-1]]) - 1), 3 if gutter else 1, cut)


def _is_message(turn: Turn) -> bool:
    """Nothing but the program's own notices hangs from one."""
    if turn.kind == "echo":
        return not turn.rows[0].startswith(("❯ /", "❯ !"))
    return turn.headless and "  needs: <what you need>" in turn.rows


class ClaudeRecords(Records):
    """A transcript has each reply's tokens. Only the status line is told the price, of the whole process."""

    def patterns(self, search: Search) -> Iterable[str]:
        name = re.sub(r"[^a-zA-Z0-9]", "-", search.workspace)
        name = name if len(name) <= _FOLDER_CHARS_MAX else f"{name[:_FOLDER_CHARS_MAX]}*"
        projects = f"{search.folder('CLAUDE_CONFIG_DIR', '.claude')}/projects"
        return f"{projects}/{name}/**/*.jsonl", *(f"{projects}/*/{id}.jsonl" for id in search.named)

    def read(self, session: Session, entry: Json) -> None:
        kind, message = entry.get("type"), as_table(entry.get("message"))
        session.id = as_text(entry.get("sessionId")) or session.id
        if kind == "cost-state":  # Written on the way out. A resumed process counts on from it.
            session.notes["cost"] = entry.get("totalCostUSD")
        elif kind == "user":
            session.heard(message.get("content"), as_amount(session.notes.get("cost")) or 0.0)
        elif kind == "assistant":
            session.is_mid_turn = message.get("stop_reason") == "tool_use"
            if reply := _reply(message.get("model"), as_table(message.get("usage"))):
                session.replies[as_text(message.get("id")) or f"#{len(session.replies)}"] = reply

    def own_price(self, session: Session, told: Callable[[str], Json]) -> OwnPrice | None:
        cost_usd, status = 0.0, Json()
        for token, before in session.launches.items():
            status = told(token)
            after = as_amount(as_table(status.get("cost")).get("total_cost_usd"))
            if after is None or status.get("session_id") != session.id:
                return None
            cost_usd += after - before if after >= before else after
        if status and "context_window" not in status:  # From the holder of an ACP agent.
            return OwnPrice(cost_usd, is_behind=False)
        seen = _reply(None, as_table(as_table(status.get("context_window")).get("current_usage")))
        latest = next(reversed(session.replies.values()), None)
        return OwnPrice(cost_usd, (seen and seen.usage) != (latest and latest.usage)) if status else None


def _reply(model: object, usage: Json) -> Reply | None:
    """None for an error, which is stored as a reply that used nothing."""
    fresh, written, cached, output = counts(
        usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"
    )
    (for_an_hour,) = counts(usage.get("cache_creation"), "ephemeral_1h_input_tokens")
    reply = Reply(as_text(model), fresh + written, output, cached, written, for_an_hour)
    return reply if reply.usage.tokens else None


class Claude(Program):
    title = "Claude Code"
    executable = "claude"
    package = "@anthropic-ai/claude-code"
    login = "run `claude` and enter /login"
    screen = ClaudeScreen()
    acp = AcpTraits(
        adapter="@agentclientprotocol/claude-agent-acp",
        # The adapter would end a turn before such work, and deny its requests unasked.
        env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"},
        ask_mode="default",
    )
    records = ClaudeRecords()

    bypass_args = ("--dangerously-skip-permissions",)
    ask_args = ("--permission-mode", "manual")
    skips_prompts = re.compile(
        r"(?<!\S)--(dangerously-skip-permissions|permission-mode[= ]"
        r"(bypassPermissions|auto|dontAsk|acceptEdits))(?!\S)"
    )
    screen_env = {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false"}
    nesting_variables = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT")
    session_options = ("--session-id", "--resume", "-r", "--continue", "-c")
    has_transcript = True
    skills_folder = ".claude/skills"
    state_folder = ".claude"

    def launch(self, options: LaunchOptions) -> LaunchLine:
        path = f"{options.scratch}/claude-settings.json"
        start = (*self.argv_start(options), *(("--effort", options.effort) if options.effort else ()))
        start += self.session_args(options)
        return LaunchLine(
            (*start, "--settings", path, *options.extra_args, "--", options.full_prompt),
            # A title would cost a request that no record shows.
            env={"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1", "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN": "1"},
            files={path: _settings(options)},
        )

    def read_hooks(self, events: Iterable[Json]) -> Iterator[Hooked]:
        for event in events:
            name = event.get("hook_event_name")
            if name == "Stop":
                said, session = as_text(event.get("last_assistant_message")), as_text(event.get("session_id"))
                yield Hooked(said=said, background=_background(event), session=session)
            elif name == "PermissionRequest":
                yield Hooked(request=_tool_request(event), folder=as_text(event.get("cwd")) or "")
            elif name == "StopFailure" and event.get("error") in ("rate_limit", "billing_error"):
                yield Hooked(limit=as_text(event.get("last_assistant_message")) or "")
            elif name in ("StopFailure", *_SIGNS_OF_WORK):
                yield Hooked()


def _settings(options: LaunchOptions) -> str:
    log = shlex.quote(options.hook_log)
    commands: dict[str, str] = dict.fromkeys(
        ("Stop", "StopFailure", "PermissionRequest"), f"printf '%s\\n' \"$(cat)\" >> {log}"
    )
    # These only void what came before, and their payloads can be huge.
    for event in _SIGNS_OF_WORK:
        commands[event] = f'cat > /dev/null; echo \'{{"hook_event_name":"{event}"}}\' >> {log}'
    settings: dict[str, object] = {
        "hooks": {
            event: [{"hooks": [{"type": "command", "command": run}]}] for event, run in commands.items()
        }
    }
    price = shlex.quote(f"{options.scratch}/{PRICE_FILE}")
    keep_price = f"cat > {price}.$$ && mv {price}.$$ {price}"
    settings["statusLine"] = {"type": "command", "command": keep_price, "refreshInterval": 10}
    if options.attachments:
        settings["permissions"] = {"allow": [f"Read(/{path})" for path in options.attachments]}
    return msgspec.json.format(json.dumps(settings), indent=2)  # json's own indenting is slow.


def _background(stop: Json) -> Background | None:
    listed = stop.get("background_tasks")
    tasks = map(as_table, cast("list[object]", listed) if isinstance(listed, list) else ())
    kinds = [task.get("type") for task in tasks if task.get("status") in ("running", "pending")]
    return "subagent" if "subagent" in kinds or "workflow" in kinds else "command" if kinds else None


def _tool_request(event: Json) -> str | None:
    tool, given = event.get("tool_name"), as_table(event.get("tool_input"))
    if tool == "Bash":
        return command_request(given.get("command"))
    if tool in _EDIT_TOOLS:
        return edit_request(given.get("file_path") or given.get("notebook_path"), event.get("cwd"))
    if tool == "Read":
        return read_request(given.get("file_path"))
    named = _MCP_NAME.fullmatch(as_text(tool) or "")
    return named and f"mcp {named[1]} {named[2]}"


PROGRAM = Claude
