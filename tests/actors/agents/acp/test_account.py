"""What the holder makes of an agent's messages. The shapes are those that the real programs send."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.actors.agents.acp.account.conversation import Conversation
from segue.actors.agents.acp.permissions import permission_asked
from segue.actors.agents.programs import acp_traits, recognise
from segue.actors.protocol.acp import HolderSetup, Status
from segue.actors.protocol.usage import Usage


def begun(**setup):
    conversation = Conversation(HolderSetup("/ws", **setup))
    conversation.prompted("Do it.")
    return conversation


def chunk(text, **more):
    return {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}, **more}


def asked(call, program=None, earlier=None):
    conversation = begun()
    if earlier:
        conversation.updated({"sessionUpdate": "tool_call", "toolCallId": "1", **earlier})
    conversation.asked({"toolCallId": "1", **call}, can_allow_once=True)
    return permission_asked(conversation.status().request, acp_traits(program))


def run(command, kind="execute", **raw):
    return {"kind": kind, "title": "pytest", "rawInput": {"command": command, **raw}}


def at(kind, *paths):
    return {"kind": kind, "locations": [{"path": path} for path in paths]}


GEMINI_MCP = {"gemini-cli": {"mcp": {"server_name": "docs", "tool_name": "search"}}}


@pytest.mark.parametrize(
    ("call", "program", "words", "whole"),
    [
        (run("rm -rf src"), None, "rm -rf src", True),
        (run(["/bin/bash", "-lc", "ls | wc"]), None, "ls | wc", True),
        (run(["./sh", "-c", "ls"]), None, "./sh -c ls", True),
        (run("git", args=["commit", "-m", "a b"]), None, "git commit -m 'a b'", True),
        (run("cat a; rm b", "read") | at("read", "/ws/a"), None, "cat a; rm b", True),
        (run("rm -r a", "delete") | at("delete", "/ws/a"), None, "rm -r a", True),
        (run("ls /etc", "other"), None, "ls /etc", False),
        (run("edit src/a.py"), None, None, False),
        (run("ls " + "x " * 20_000), None, ..., False),
        ({"kind": "execute", "title": "pytest -q"}, "gemini", "pytest -q", True),
        ({"kind": "execute", "title": "pytest -q"}, None, "pytest -q", False),
        ({"kind": "fetch", "title": "pytest -q"}, "gemini", None, False),
        (run("str_replace", "edit", path="/ws/a.py"), None, "edit a.py", True),
        (at("move", "/ws/a", "/ws2/b"), None, "edit a\nedit /ws2/b", True),
        (at("edit", "/ws/a\nedit b"), None, ..., False),
        (at("edit", *(f"/ws/{n}" for n in range(101))), None, ..., False),
        (at("read", "/etc/hosts"), None, "read /etc/hosts", True),
        ({"kind": "other", "_meta": GEMINI_MCP}, "gemini", "mcp docs search", True),
    ],
)
def test_a_request_is_what_would_be_done_and_not_its_label(call, program, words, whole):
    event = asked(call, program)

    assert event.whole == whole
    assert words in (..., event.request)


def test_a_request_is_completed_from_its_tool_call():
    assert asked({}, earlier=run("make")).request == "make"
    changed = asked(run("make clean"), earlier=run("make", cwd="/ws/sub"))
    assert (changed.request, changed.folder) == ("make clean", "sub")
    said = {"kind": "execute", "title": "ls", "content": [{"content": {"text": "[in src] (Look)"}}]}
    assert asked(said, "gemini").folder == "src"


def test_an_approval_is_bound_to_all_of_a_request_that_is_not_whole():
    one, other = ({"title": "Fetch", "rawInput": {"url": url}} for url in "ab")

    assert asked(one).subject != asked(other).subject


def test_words_are_joined_within_a_message_and_parted_by_a_tool_call():
    conversation = begun()
    thought = {"sessionUpdate": "agent_thought_chunk", "content": {"text": "Hm."}}
    call = {"sessionUpdate": "tool_call", "toolCallId": "1"}
    for update in (chunk("Lo"), thought, chunk("ok."), call, chunk("Done."), chunk("New.", messageId="2")):
        conversation.updated(update)
    conversation.turn_ended({})

    assert conversation.status().said == "Look.\nDone.\nNew."


def test_a_turn_lasts_until_its_subagents_have_ended():
    conversation = begun(subagent_signs=acp_traits("codex").subagent_signs)

    def state_after(id, news):
        raw = {"agentThreadId": id, "activityKind": news}
        conversation.updated({"sessionUpdate": "tool_call", "toolCallId": id + news, "rawInput": raw})
        return conversation.status().state

    state_after("a", "started")
    state_after("b", "started")
    conversation.turn_ended({"stopReason": "end_turn"})

    assert [state_after("a", "completed"), state_after("b", "interrupted")] == ["working", "idle"]


@pytest.mark.parametrize(
    ("counts", "thoughts_apart", "usage"),
    [
        ((3918, 99, 909, None, 60, 4017), True, Usage(3009, 159, 909)),  # Gemini CLI
        ((803, 53, 303, 200, None, 1359), False, Usage(1003, 53, 303)),  # OpenCode
        ((800, 30, 300, None, 20, 1150), False, Usage(800, 50, 300)),
        ((800, 50, 300, None, 20, 1150), False, Usage(800, 50, 300)),
        ((0, 0, 0, 0, 0, 0), False, None),
        ((-1, "many", True, None, None, 1e99), False, None),
    ],
)
def test_tokens_are_counted_once_however_an_agent_divides_them(counts, thoughts_apart, usage):
    names = ("input", "output", "cachedRead", "cachedWrite", "thought", "total")
    conversation = begun(thoughts_apart=thoughts_apart)

    conversation.turn_ended({"usage": {f"{name}Tokens": n for name, n in zip(names, counts, strict=True)}})

    assert conversation.status().usage == usage


@pytest.mark.parametrize(("amounts", "cost"), [((2.5, 3), 1), ((0.5, 3), 3)])
def test_a_loaded_session_costs_only_what_is_new(amounts, cost):
    conversation = begun(cost_before_usd=2)
    for amount, currency in (*((each, "USD") for each in amounts), (900, "JPY")):
        conversation.updated(
            {"sessionUpdate": "usage_update", "cost": {"amount": amount, "currency": currency}}
        )

    assert conversation.status().usage.cost_usd == cost


def test_a_long_turn_leaves_a_small_account_that_ends_with_its_last_words():
    conversation = begun()
    for number in range(300):
        conversation.updated(chunk("word " * 2000 + "\n"))
        conversation.updated({"sessionUpdate": "tool_call", "toolCallId": str(number)})
        conversation.complained("warning\n" * 1000)
    conversation.updated(chunk("The end."))
    conversation.ended("exited.")

    assert conversation.status().said.endswith("\nThe end.")
    assert len(msgspec.json.encode(conversation.status())) + len(conversation.transcript.take()) < 150_000


KEYS = st.sampled_from(
    (
        *(
            "content",
            "text",
            "messageId",
            "toolCallId",
            "title",
            "kind",
            "rawInput",
            "command",
            "args",
            "cwd",
        ),
        *("locations", "path", "changes", "status", "cost", "amount", "usage", "inputTokens", "_meta", "mcp"),
    )
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(("", "a", "\ud800\x1b[", "failed")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=40)
@given(st.dictionaries(KEYS, VALUES, max_size=6))
def test_a_message_of_any_shape_gives_a_status_that_can_be_stored(fields):
    conversation = begun()
    for kind in ("agent_message_chunk", "tool_call", "tool_call_update", "usage_update"):
        conversation.updated({**fields, "sessionUpdate": kind})
    conversation.asked(fields, can_allow_once=True)
    conversation.turn_ended(fields)

    status = conversation.status()
    assert msgspec.json.decode(msgspec.json.encode(status), type=Status) == status


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("npx -y @agentclientprotocol/claude-agent-acp@0.49.0", "claude"),
        ("/usr/local/bin/codex-acp", "codex"),
        ("gemini --acp", "gemini"),
        ("my-acp", None),
    ],
)
def test_a_program_is_known_behind_its_adapter(command, program):
    assert recognise(command, ()) == (program, False)
