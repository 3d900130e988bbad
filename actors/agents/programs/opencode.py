"""OpenCode."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from ..hook_events import Json, as_table, as_text, command_request, edit_request, read_request
from ..launch import LaunchLine, LaunchOptions
from ..program import AcpTraits, Program
from ..reading import NOT_COMMANDS, Dialog, Hooked
from ..records import Records, Reply, Search, Session, as_amount, counts
from ..rows import Wrap, clip, flat, width
from ..screen_layout import shell
from ..screen_layout.dialogs import (
    ANY_REMEDY,
    Asked,
    Request,
    permission_dialog,
    screen_cols,
    shown_edit,
    trimmed,
)
from ..screen_layout.frames import Frame
from ..screen_layout.layout import ScreenLayout
from ..screen_layout.turns import Turn

_MINI_FOOTER = re.compile(r" [A-Z]{3,}\b.*(?:ctrl\+p c|esc interrupt|[■⬝]{4})")
_TOOLS = ("$ ", "→ ", "← ", "✱ ", "⚙ ", "% ", "◈ ", "◇ ", "~ ")
_TOOL_SPINNER = re.compile(r"(?<=^  [┃ ]  )[⠀-⣿](?= )")
"""In a resumed session it spins on for good beside a tool that was cut off, so it is no sign of work."""
_DURATION = re.compile(r"· ?\d[\d. hm]*(?:ms|s|m)$")
_ROWS_SHOWN = 5
"""From this height on, a dialog may drop the end of a command without saying so."""
_BREAKS_AFTER = "/-([{.?"

_PLUGIN = """\
import { appendFileSync, writeFileSync } from "node:fs";
const kinds = ["session.idle", "session.error", "permission.asked", "permission.replied", "question.asked"];
const subagents = new Set(), tools = new Map();
export const Segue = async ({ directory }) => ({
  event: async ({ event }) => {
    const { info, part, sessionID, tool } = event.properties ?? {};
    if (event.type === "session.created" && info?.parentID) subagents.add(info.id);
    else if (event.type === "session.created" && info?.id) writeFileSync(SESSION, info.id);
    if (part?.type === "tool") tools.set(part.callID, part.tool);
    if (event.type === "permission.asked") event = { ...event, tool: tools.get(tool?.callID) };
    if (!event.type.startsWith("permission.") && subagents.has(sessionID ?? part?.sessionID)) return;
    if (part?.type === "tool") event = { type: event.type, properties: { part: { type: "tool" } } };
    else if (part?.type === "text" ? part.time && !part.time.end : !kinds.includes(event.type)) return;
    appendFileSync(LOG, JSON.stringify({ ...event, cwd: directory }) + "\\n");
  },
});
"""


class _MiniFrame(Frame):
    """The layout of `--mini`, which has a footer and no box."""


class OpenCodeScreen(ScreenLayout):
    busy = re.compile(r"esc (?:interrupt|again)|[■⬝]|retrying in")
    placeholder = re.compile(r"Ask anything(?:\.\.\.|…).*")
    indented_edge = "╹▀"
    breaks_after = _BREAKS_AFTER
    banner = ("█",)

    traces = ("Continue  opencode ", "╹▀▀", "▣ ", "┃  △ Permission")
    farewells = ("  Continue  opencode ",)
    answer_marks = ("  ┃",)

    def frame_at(self, rows: list[str], at: int) -> Frame | None:
        row = rows[at]
        if row[0] == " " and "╹▀" in row:
            return _frame_above(rows, at)
        if at >= len(rows) - 2 and _MINI_FOOTER.match(row):
            return _MiniFrame(rows[:at], "", flat(rows[at:]), len(row))
        return None

    def last_turn(self, frame: Frame) -> Turn:
        return _last_mini_turn(frame.body) if isinstance(frame, _MiniFrame) else _last_turn(frame.body)

    def may_hide_work(self, frame: Frame) -> bool:
        return "? for shortcuts" not in frame.status

    def dialog_without_menu(self, rows: list[str]) -> Asked | None:
        tail = range(len(rows) - 1, max(len(rows) - 9, -1), -1)
        at = next((at for at in tail if "Allow once  " in rows[at] or "esc dismiss" in rows[at]), None)
        if at is None or any(shell.PROMPT.match(row) for row in rows[at:]):
            return None
        if "enter confirm" in rows[at]:
            rows = [clip(row, rows[at].index("enter confirm") + 16) for row in rows]  # Without the sidebar.
        top = at
        while top > 0 and rows[top - 1].startswith("  ┃"):
            top -= 1
        own = [("   " + row[3:]).rstrip() for row in rows[top:at]]
        text = flat(own)
        if "Allow once" not in rows[at]:
            title = next((row.strip() for row in own if row), "A question")
            return Asked("dialog", Dialog(title, remedy=ANY_REMEDY), text)
        if top > 0 and shell.PROMPT.match(rows[top - 1]):
            return None
        if not text.startswith("△ Permission required") and "Reject" not in rows[at]:
            return None
        request = _request(own, screen_cols(rows))
        # The selection shows only as a colour. It opens on "Allow once".
        return Asked("permission", permission_dialog(request, ("Enter",), True), text)


def _frame_above(rows: list[str], edge: int) -> Frame | None:
    cols = rows[edge].rfind("▀") + 1
    if cols > 76 and any(len(row) > cols + 2 for row in rows):
        rows = [clip(row, cols) for row in rows]  # The sidebar shares rows with the transcript.
    top = edge
    while top > 0 and rows[top - 1].lstrip().startswith("┃"):
        top -= 1
    box = [row.lstrip()[1:].strip() for row in rows[top:edge]]
    if len(box) < 3 or "" not in box:
        return None
    above_the_model_name = box[: len(box) - box[::-1].index("")]
    body = [_TOOL_SPINNER.sub("$", row) for row in rows[:top]]
    return Frame(body, flat(above_the_model_name), flat(rows[edge + 1 :]), cols)


def _last_turn(body: list[str]) -> Turn:
    """Messages, tool output and errors all sit behind a bar; answers and tool calls do not."""
    end, closing = _closing_line(body)
    start = end
    barred = end > 0 and body[end - 1].startswith("  ┃")
    while start > 0:
        row = body[start - 1]
        if row.startswith("  ┃") != barred or row.startswith("     ▣"):
            break
        if row.startswith(_TOOLS, 5) and not barred and not _inside_answer(body, start - 1):
            if start == end or body[start]:
                return Turn("tool", body[start - 1 : end], start - 1)
            break
        start -= 1
    ended = bool(_DURATION.search(closing))
    if not barred:
        rows = body[start:end]
        return Turn("answer" if ended or not closing else "tool", rows, start, ended, headless=start == 0)
    rows = [row[3:] for row in body[start:end]]
    text = flat(rows)
    if "interrupted" in closing or text.startswith(("# ", *_TOOLS)):
        return Turn("tool", rows, start)
    follows_something = any(body[:start]) and not flat(body[:start][-4:]).startswith("▣")
    failed = closing and follows_something and not text.startswith("Coordinator:") and "WORKER_" not in text
    return Turn("notice" if failed else "echo", rows, start, ended)


def _inside_answer(body: list[str], at: int) -> bool:
    """A tool call starts a paragraph, or follows another."""
    return at > 0 and bool(body[at - 1]) and not body[at - 1].startswith(_TOOLS, 5)


def _closing_line(body: list[str]) -> tuple[int, str]:
    """Where the transcript ends, and the `▣ agent · model · duration` line below it."""
    end = len(body)
    while end and not body[end - 1]:
        end -= 1
    for at in range(end - 1, max(end - 4, -1), -1):
        if not body[at]:
            break
        if body[at].lstrip().startswith("▣"):
            closing, end = "".join(row.strip() for row in body[at:end]), at
            while end and not body[end - 1]:
                end -= 1
            return end, closing
    return end, ""


def _last_mini_turn(body: list[str]) -> Turn:
    """Nothing marks where a tool's output ends, so after a tool only the last paragraph is trusted."""
    end, closing = _closing_line(body)
    start = next((at for at in range(end - 1, -1, -1) if body[at].startswith(("› ", "▣"))), 0)
    rows = body[start:end]
    if not _DURATION.search(closing):
        return Turn("tool" if closing else "echo", rows, start)
    if any(row.startswith(_TOOLS) for row in rows) and "" in rows:
        rows = rows[len(rows) - rows[::-1].index("") :]
    is_tool = bool(rows) and rows[0].startswith(_TOOLS)
    return Turn("tool" if is_tool else "answer", [row.removeprefix("› ") for row in rows], start, ended=True)


def _request(own: list[str], cols: int) -> Request:
    rows = trimmed(own)
    if len(rows) < 2 or "△ Permission required" not in rows[0]:
        return Request("Permission required")
    gap = rows.index("") if "" in rows else len(rows)
    title = flat(rows[1:gap]).lstrip("#→← ")
    if rows[1].lstrip().startswith("→ Edit "):
        return shown_edit("Edit", [rows[1].lstrip().removeprefix("→ Edit "), *rows[2:gap]])
    body = rows[gap + 1 :]
    if not body or not body[0].startswith("     $ ") or not rows[1].lstrip().startswith("# "):
        return Request(title)
    height = len(own) - own.index(body[0]) - 2
    wrap = Wrap(max(cols - 3, *map(width, body)), _BREAKS_AFTER, slack_cols=4)
    text = wrap.unwrap(body, 5)[2:]
    whole = len(body) == 1 and height <= 1 and not text.startswith(NOT_COMMANDS)
    return Request(title, text, whole, cut=height >= _ROWS_SHOWN)


class OpenCodeRecords(Records):
    query = """
        SELECT coalesce(s.parent_id, s.id), json_set(m.data, '$.id', m.id), m.time_updated
        FROM session s JOIN message m ON m.session_id = s.id
        WHERE s.directory = :place AND m.time_updated >= :since
            AND json_extract(m.data, '$.role') = 'assistant'
        UNION ALL
        SELECT s.id, json_object('prompt', json_extract(p.data, '$.text')), p.time_updated
        FROM session s JOIN part p ON p.session_id = s.id
        WHERE s.directory = :place AND p.time_updated >= :since
            AND json_extract(p.data, '$.text') LIKE '[segue %'
        ORDER BY 3
    """

    def patterns(self, search: Search) -> Iterable[str]:
        return (f"{search.folder('XDG_DATA_HOME', '.local/share')}/opencode/opencode*.db",)

    def read(self, session: Session, entry: Json) -> None:
        if "prompt" in entry:
            session.heard(entry["prompt"])
            return
        session.is_mid_turn = entry.get("finish") in (None, "tool-calls")
        tokens = as_table(entry.get("tokens"))
        fresh, output, reasoning = counts(tokens, "input", "output", "reasoning")
        written, cached = counts(tokens.get("cache"), "write", "read")
        cost = as_amount(entry.get("cost")) or None  # It says zero for a model whose price it does not know.
        model = as_text(entry.get("modelID"))
        reply = Reply(model, fresh + written, output + reasoning, cached, written, cost_usd=cost)
        if reply.usage.tokens:
            session.replies[str(entry.get("id"))] = reply


class OpenCode(Program):
    title = "OpenCode"
    executable = "opencode"
    package = "opencode-ai"
    login = "run `opencode auth login`"
    screen = OpenCodeScreen()
    acp = AcpTraits(ask_env={"OPENCODE_PERMISSION": json.dumps({"edit": "ask", "bash": {"*": "ask"}})})
    records = OpenCodeRecords()

    skips_prompts = re.compile(r"(?<!\S)--(auto|yolo|dangerously-skip-permissions)(?!\S)")
    made_to_ask = re.compile(r'OPENCODE_(?:PERMISSION|CONFIG_CONTENT)=.*"ask"', re.DOTALL)
    session_options = ("--session", "-s", "--continue", "-c")
    resumes_with_prompt = False
    interrupt_keys = ("Escape", "Escape")

    def launch(self, options: LaunchOptions) -> LaunchLine:
        """It has no setting for effort."""
        path = f"{options.scratch}/opencode-hooks.js"
        config: dict[str, object] = {"plugin": [f"file://{quote(path)}"]}
        config["agent"] = {"title": {"disable": True}}  # It would cost a request that no record shows.
        if options.permissions == "bypass":
            config["permission"] = {"*": "allow"}
        elif options.permissions == "ask":
            config["permission"] = {"edit": "ask", "bash": {"*": "ask"}}
        start = f"--session={options.resume}" if options.resume else f"--prompt={options.full_prompt}"
        paths = f"const LOG = {json.dumps(options.hook_log)}, SESSION = {json.dumps(options.session_file)};\n"
        return LaunchLine(
            (*self.argv_start(options), *options.extra_args, start),
            env={"OPENCODE_CONFIG_CONTENT": json.dumps(config)},
            files={path: paths + _PLUGIN},
        )

    def read_hooks(self, events: Iterable[Json]) -> Iterator[Hooked]:
        words = None  # The latest finished text, since the end of a turn does not repeat it.
        for event in events:
            kind, properties = event.get("type"), as_table(event.get("properties"))
            part = as_table(properties.get("part")) if kind == "message.part.updated" else {}
            if kind == "session.idle":
                yield Hooked(said=words)
            elif kind == "permission.asked":
                words = None
                yield _asked(event)
            elif kind in ("permission.replied", "question.asked", "session.error"):
                words = None
                yield Hooked()
            elif part.get("type") == "tool":
                words = None
            elif part.get("type") == "text":
                # The echo of a prompt is a text part too, but has no time.
                words = as_text(part.get("text")) if "end" in as_table(part.get("time")) else None
                yield Hooked()


def _asked(event: Json) -> Hooked:
    """Before it uses a path outside the workspace, it asks about the folder."""
    properties = as_table(event.get("properties"))
    metadata, permission = as_table(properties.get("metadata")), properties.get("permission")
    path, command = metadata.get("filepath"), command_request(metadata.get("command"))
    if permission == "edit":
        return Hooked(request=edit_request(path, event.get("cwd")))
    if permission == "external_directory":
        request = read_request(path) if event.get("tool") == "read" else command
        return Hooked(request=request, title="Access external directory")
    return Hooked(request=command if permission == "bash" else None)


PROGRAM = OpenCode
