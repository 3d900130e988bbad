"""Background work and a full context, in the layouts and the words of the real programs."""

import json

import pytest

from segue.actors.agents.terminal.observation import observe
from segue.actors.agents.terminal.screen.notices import classify, is_out_of_context
from segue.actors.agents.terminal.screen.reader import read_screen
from segue.actors.protocol.sessions import Screen

RULE = "─" * 158
SAID = "Finished.\n\nSUPERSET_WORKER_DONE\ntask: a\nturn: 1\nsummary: Did it."
REPORT = SAID.replace("\n", "\n  ")
WAITS = "The tests are still running. I will report when they end."
HELPER, HELPER_ENDS = "• Started `/root/helper`", "• Completed `/root/helper`"
COMMAND, COMMAND_ENDS = "◦ Started make test", "• Ran make test\n  └ (no output)"
TERMINAL = "  1 background terminal running · /ps to view · /stop to close"
END = "  Worked for 2s • 10:21"


def claude(words, end="✻ Worked for 7s · done 4:31 PM", hint="? for shortcuts"):
    return f"❯ Go.\n\n● {words}\n\n{end}\n\n{RULE}\n❯ \n{RULE}\n  ⏸ manual mode on · {hint}"


def codex(*blocks):
    box = f"{RULE}\n› Ask Codex to do anything\n{RULE}\n  GPT · ~/shop\n  ← for agents · ? for shortcuts"
    return "\n\n".join(("› Go.", *blocks, box))


def gemini(words):
    box = " YOLO Ctrl+Y      1 Background process\n *   Type your message or @path/to/file"
    return f" > Go.\n\n✦ {words}\n\n{RULE}\n{box}\n workspace (/directory)     sandbox"


SCREENS = [
    (claude(REPORT, "✻ Waiting for 1 background agent to finish"), "working", "subagent"),
    (claude(WAITS, "✻ Waiting for 3 background agents to finish"), "working", "subagent"),
    (claude(WAITS, hint="1 shell · ↓ to manage"), "working", "awaited command"),
    (claude("Shall I go on?", hint="2 shells · ↓ to manage"), "working", "command"),
    (claude(REPORT, hint="1 shell · ↓ to manage"), "done", ""),
    (claude(REPORT.replace("DONE", "DONNE"), hint="1 shell · ↓ to manage"), "idle", ""),
    (claude(WAITS), "idle", ""),
    (claude(f"Waiting for 1 background agent to finish\n  {REPORT}"), "done", ""),
    (codex(HELPER, f"• {REPORT}", END), "working", "subagent"),
    (codex(HELPER, f"• {REPORT}", END, HELPER_ENDS), "done", ""),
    (
        codex(HELPER, HELPER.replace("helper", "other"), f"• {REPORT}", END, HELPER_ENDS),
        "working",
        "subagent",
    ),
    (codex(HELPER, "› [segue run-a-2] Task a goes on", f"• {REPORT}", END), "done", ""),
    (codex(COMMAND, f"• {WAITS}", END, TERMINAL), "working", "awaited command"),
    (codex("• Running make test", f"• {WAITS}", END), "working", "awaited command"),
    (codex("• Running the tests now.", f"• {WAITS}", END), "idle", ""),
    (codex("◦ Running make test", f"• {WAITS}", END), "working", "awaited command"),
    (codex("◦ Running make test", "■ Conversation interrupted", "› More.", f"• {WAITS}", END), "idle", ""),
    (codex(f"• {WAITS}", END, TERMINAL), "working", "awaited command"),
    (codex(COMMAND, f"• {WAITS}", END, COMMAND_ENDS), "idle", ""),
    (codex(COMMAND, f"• {WAITS}", END, COMMAND_ENDS, TERMINAL), "idle", ""),
    (codex(COMMAND, f"• {REPORT}", END, TERMINAL), "done", ""),
    (codex(COMMAND, f"• {REPORT}", END, COMMAND_ENDS), "done", ""),
    (codex(f"• {REPORT}", END, "› More.", COMMAND_ENDS), "idle", ""),
    (gemini(WAITS), "working", "awaited command"),
    (gemini(REPORT), "done", ""),
]


@pytest.mark.parametrize(("text", "state", "background"), SCREENS, ids=range(len(SCREENS)))
def test_a_screen_shows_what_holds_the_turn_up(text, state, background):
    reading = read_screen(text, "a")

    assert (reading.state, reading.background) == (state, background)


def observed(program, text, *events):
    hooks = "".join(json.dumps(event) + "\n" for event in events)
    reading = observe(Screen(text, 160, False, hooks), "a", program).reading
    return reading.state, reading.background


@pytest.mark.parametrize(
    ("said", "kind", "status", "expected"),
    [
        (SAID, "subagent", "running", ("working", "subagent")),
        (SAID, "subagent", "completed", ("done", "")),
        (SAID, "shell", "running", ("done", "")),
        (WAITS, "shell", "running", ("idle", "awaited command")),
    ],
)
def test_claudes_hook_tells_of_work_that_the_screen_does_not(said, kind, status, expected):
    stop = {"hook_event_name": "Stop", "last_assistant_message": said}
    stop["background_tasks"] = [{"type": kind, "status": status}]

    assert observed("claude", claude(said.replace("\n", "\n  ")), stop) == expected


def test_codexs_records_outweigh_its_screen_and_a_subagents_words_are_not_its_own():
    ended = {"type": "agent-turn-complete", "input-messages": ["Go."], "last-assistant-message": SAID}
    at_work, at_rest = ({"subagent": {"type": kind}} for kind in ("task_started", "task_complete"))

    assert observed("codex", codex(f"• {REPORT}", END), at_work, at_rest, ended) == ("working", "subagent")
    assert observed("codex", codex(HELPER, f"• {REPORT}", END), at_rest, ended) == ("done", "")
    assert observed("codex", codex(f"• {WAITS}", END), ended | {"input-messages": []}) == ("idle", "")


@pytest.mark.parametrize(
    "notice",
    [
        "Context limit reached · /compact or /clear to continue",
        "Prompt is too long",
        "Error during compaction: Conversation too long. Press esc twice to go up a few messages",
        "API Error: 400 input length and `max_tokens` exceed context limit: 199401 + 32000 > 200000",
        "Codex ran out of room in the model's context window. Start a new thread",
        "Your input exceeds the context window of this model.",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "Sending this message (429 tokens) might exceed the context window limit (401 tokens left).",
        "This model's maximum context length is 128000 tokens.",
    ],
)
def test_a_full_context_is_neither_a_usage_limit_nor_a_login(notice):
    assert (is_out_of_context(notice), classify(notice)) == (True, "error")


@pytest.mark.parametrize(
    "notice",
    [
        "429 This request would exceed your rate limit of 30,000 input tokens per minute",
        "API Error: 500 context deadline exceeded",
        "Session limit reached · resets 3pm",
    ],
)
def test_other_troubles_are_no_full_context(notice):
    assert not is_out_of_context(notice)
