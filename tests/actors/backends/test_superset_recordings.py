"""The backend's parsing, on what the real CLI 1.24.2 printed."""

import json

import pytest

from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure
from support.recordings import STORIES, recorded, story

TERMINAL = s.Terminal("h", "w", "t")
REQUESTS = {
    "auth whoami": s.WhoAmI(),
    "status --json": s.ThisHost(),
    "hosts list": s.ListHosts(),
    "hosts wake": s.WakeHost("h"),
    "projects list": s.ListProjects("h"),
    "agents list": s.ListAgents("h"),
    "agents create": s.Launch("h", "w", "/", "a", "p", "t"),
    "workspaces list": s.ListWorkspaces("h"),
    "workspaces get": s.GetWorkspace("h", "w"),
    "terminals list": s.ListTerminals("h", "w"),
    "terminals create": s.CreateTerminal("h", "w"),
    "terminals read": s.ReadScreen(TERMINAL),
    "terminals send": s.SendText(TERMINAL, "x"),
    "terminals close": s.CloseTerminal(TERMINAL),
}
FAILURES = {
    "auth": {"errors-auth": [2, 3, 4, 5, 6, 8, 9]},
    "unreachable": {
        "errors-cloud-down": [3, 4, 5],
        "remote-host": [2, 3, 4, 5],
        "host-restart": [11, 12, 13, 22],
    },
    "gone": {
        "check-in-terminal": [32],
        "daemon-lost": [8, 9],
        "errors-not-found": [4, 5, 6, 7, 8, 9, 10, 12, 13, 14],
        "host-restart": [18],
        "one-worker-done": [12, 14],
        "workspace-delete": [7, 8, 13, 14],
    },
    "unsupported": {"errors-usage": [10, 11, 12]},
    "unknown": {"large-read": [3], "wake-unconfirmed": [2]},
    "refused": {
        "errors-not-found": [16, 17, 18, 19, 22, 23],
        "errors-usage": list(range(13, 23)),
        "prompts": [2, 4, 26],
        "remote-host": [6, 7, 9],
        "send-keys": [17, 35],
        "stacked-workspace": [45, 47],
    },
}
backend = SupersetBackend()


def request_for(argv):
    command = " ".join(argv[:2])
    if "--help" in argv or "--json" not in argv:
        return None
    if command == "workspaces create":
        return s.CreateWorkspace(
            "h", "p", "n", argv[argv.index("--branch") + 1] if "--branch" in argv else ""
        )
    return s.DeleteWorkspace("h", argv[2]) if command == "workspaces delete" else REQUESTS.get(command)


@pytest.mark.parametrize("name", STORIES)
def test_every_recorded_answer_is_a_reply_or_the_right_failure(name):
    calls = [(call, request) for call in story(name) if (request := request_for(call.argv))]
    replies = {call.line: backend.parse(request, call.output) for call, request in calls}
    failed = {line: reply.kind for line, reply in replies.items() if isinstance(reply, Failure)}
    assert replies
    assert failed == {line: kind for kind, stories in FAILURES.items() for line in stories.get(name, ())}


def test_without_a_schema_the_help_texts_tell_the_features():
    assert backend.parse(s.Describe(), recorded("preflight", 4)).kind == "unsupported"
    texts = {tuple(call.argv[:-1]): call.output for call in story("preflight") if call.argv[-1] == "--help"}
    found = [backend.parse(s.Help(topic), texts[topic]) for topic in backend.help_topics]
    assert found == [("workspaces",), ("terminals",), (), ()]
    assert backend.parse(s.Help(("agents", "wait")), recorded("errors-usage", 9)) == ()


def test_the_stock_presets_that_would_not_ask_are_known():
    agents = {agent.names[0]: agent for agent in backend.parse(s.ListAgents("h"), recorded("preflight", 20))}
    seen = [
        (agents[name].program, agents[name].skips_permissions)
        for name in ("claude", "codex", "gemini", "opencode", "copilot", "kimi")
    ]
    assert seen == [
        ("claude", True),
        ("codex", True),
        ("gemini", True),
        ("opencode", True),
        (None, True),
        (None, False),
    ]


def test_a_project_without_a_url():
    notes, _ = backend.parse(s.ListProjects("h"), recorded("preflight", 21))
    assert (notes.name, notes.path, notes.url) == ("notes", "/home/dev/code/notes", None)


def test_only_the_create_result_names_the_set_up_terminal():
    create, get, *_ = story("setup-script")
    made = backend.parse(request_for(create.argv), create.output)
    assert (made.path, made.setup_terminal) == (None, story("setup-script")[3].argv[5])
    assert backend.parse(s.GetWorkspace("h", made.id), get.output).path.endswith(made.branch)


def test_the_main_branch_gives_the_users_own_checkout():
    assert backend.parse(s.CreateWorkspace("h", "p", "n", "main"), recorded("stacked-workspace", 44)).main


def test_a_screen_comes_whole_with_its_width():
    output = recorded("claude-done", 8)
    assert backend.parse(s.ReadScreen(TERMINAL), output) == s.Screen(json.loads(output.stdout)["text"], 120)
