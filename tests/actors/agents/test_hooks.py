import json

import pytest

from segue.actors.agents.reading import Dialog, Hooked
from segue.actors.agents.terminal.hooks import exact_request, read_hooks

STOP = {"hook_event_name": "Stop", "last_assistant_message": "Done."}
TURN = {"type": "agent-turn-complete", "last-assistant-message": "Done."}
IDLE = {"type": "session.idle", "properties": {}}


def asks(tool, **given):
    return {"hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": given, "cwd": "/w"}


def part(**fields):
    return {"type": "message.part.updated", "properties": {"part": fields}}


def opencode_asks(permission, **metadata):
    return {
        "type": "permission.asked",
        "cwd": "/w",
        "properties": {"permission": permission, "metadata": metadata},
    }


WORDS = part(type="text", text="Done.", time={"start": 1, "end": 2})


@pytest.mark.parametrize(
    ("program", "events", "hooked"),
    [
        ("claude", [], Hooked()),
        ("claude", [asks("Bash", command="ls"), STOP], Hooked(said="Done.")),
        ("claude", [STOP, {"hook_event_name": "Notification"}], Hooked(said="Done.")),
        ("claude", [STOP, {"hook_event_name": "UserPromptSubmit"}], Hooked()),
        ("claude", [STOP | {"hook_event_name": "StopFailure"}], Hooked()),
        ("claude", [STOP, asks("Bash", command="a\nb")], Hooked(request="a\nb", folder="/w")),
        (
            "claude",
            [asks("Bash", command="a"), asks("Bash", command="b")],
            Hooked(request="b", contested=True, folder="/w"),
        ),
        ("claude", [asks("Bash", command="edit x")], Hooked(folder="/w")),
        ("claude", [asks("Bash", command="read x; rm y")], Hooked(folder="/w")),
        ("claude", [asks("Read", file_path="/etc/hosts")], Hooked(request="read /etc/hosts", folder="/w")),
        ("claude", [asks("mcp__docs__look_up")], Hooked(request="mcp docs look_up", folder="/w")),
        ("claude", [asks("Write", file_path="/w/src/a")], Hooked(request="edit src/a", folder="/w")),
        ("claude", [asks("Edit", file_path="/w2/a")], Hooked(request="edit /w2/a", folder="/w")),
        ("codex", [TURN, TURN | {"last-assistant-message": '{"title": "Fix"}'}], Hooked(said="Done.")),
        ("opencode", [WORDS], Hooked()),
        ("opencode", [WORDS, IDLE], Hooked(said="Done.")),
        ("opencode", [WORDS, part(type="tool"), IDLE], Hooked()),
        ("opencode", [WORDS, IDLE, part(type="text", text="A new prompt"), IDLE], Hooked()),
        ("opencode", [opencode_asks("bash", command="ls")], Hooked(request="ls")),
        ("opencode", [opencode_asks("edit", filepath="/w/a")], Hooked(request="edit a")),
        ("opencode", [opencode_asks("bash", command="ls"), {"type": "permission.replied"}], Hooked()),
    ],
)
def test_the_last_event_that_matters_wins(program, events, hooked):
    assert read_hooks(program, "".join(json.dumps(event) + "\n" for event in events)) == hooked


@pytest.mark.parametrize(
    "damage", ['ge": "x"}', '{"hook_event_name": "Sto', "[]", '{"a":' * 5000, '{"type": []}']
)
def test_a_damaged_line_is_skipped(damage):
    assert read_hooks("claude", f"{damage}\n{json.dumps(STOP)}\n{damage}").said == "Done."


def test_a_lone_surrogate_cannot_reach_the_trace():
    assert read_hooks("claude", json.dumps(STOP | {"last_assistant_message": "\ud800"})).said == "\ufffd"


@pytest.mark.parametrize(
    ("shown", "cut", "hooked", "whole"),
    [
        ("pytest -k a b", False, Hooked(request="pytest -k a\nb"), True),
        ("pytest", False, Hooked(request="pytest; rm x"), False),
        ("pytest", True, Hooked(request="rm x; pytest"), True),
        ("pytest", True, Hooked(request="rm x; pytest", contested=True), False),
        ("pytest", True, Hooked(request="ls"), False),
        ("echo [masked]", False, Hooked(request="echo [masked]"), False),
        ("pytest", False, Hooked(), False),
    ],
)
def test_a_hook_completes_only_the_request_that_is_shown(shown, cut, hooked, whole):
    dialog = exact_request(Dialog("Bash", request=shown, cut=cut), hooked)
    assert (dialog.whole, dialog.request) == (whole, hooked.request if whole else shown)


def test_a_hook_gives_the_name_of_the_tool_whose_title_is_shown():
    shown = Dialog("Tool use", request='mcp docs "Look Up"', whole=True)
    assert exact_request(shown, Hooked(request="mcp docs find")).request == "mcp docs find"
    assert exact_request(shown, Hooked(request="mcp mail send")) == shown
    assert exact_request(shown, Hooked(request="mcp docs find", contested=True)) == shown


@pytest.mark.parametrize(
    ("tool", "given", "request_"),
    [
        ("read", {"filepath": "/a/b"}, "read /a/b"),
        ("bash", {"command": "ls /a"}, "ls /a"),
        ("write", {"filepath": "/a/b"}, None),
    ],
)
def test_opencodes_question_about_a_folder_is_about_what_it_would_do_there(tool, given, request_):
    hooked = read_hooks("opencode", json.dumps(opencode_asks("external_directory", **given) | {"tool": tool}))
    assert exact_request(Dialog("Access external directory /a"), hooked).request == request_
    assert exact_request(Dialog("Fetch a page"), hooked).request is None
