"""From output to replies and failures, in the contract's words."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.policy.masking import NO_SECRETS
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure

TERMINAL = s.Terminal("h", "w", "t")
READ = s.ReadScreen(TERMINAL)
SEND = s.SendText(TERMINAL, "x")
LAUNCH = s.Launch("h", "w", "/path", "claude", "Do it.", "token")
CREATE = s.CreateWorkspace("h", "p", "n", "run/t1")
parse = SupersetBackend().parse


def printed(value, before=""):
    return s.Output(0, before + json.dumps(value, indent=2) + "\n")


def error(text):
    return s.Output(1, stderr=f"Error: {text}\n")


ERRORS = {
    "auth": ["Not logged in", "Session expired", "No active organization", "No organization found"],
    "unsupported": [
        *("Unknown option: --x", "Unknown command: wait", 'No procedure found on path "a.b"'),
        *("This host is too old", "No transcript for that terminal", "No desktop app is attached"),
    ],
    "unreachable": [
        *("Host service for this machine isn't running", "Host service manifest is stale"),
    ],
    "gone": [
        *("Workspace not found on host h: w", "Workspace worktree no longer exists: /x"),
        *('Terminal session "t" is not active; create it', "Terminal session not found"),
        *("Terminal session has exited", "Terminal session does not belong to this workspace"),
        *("Terminal t belongs to workspace v", "Workspace w is not on this host", "No cloud workspace w"),
        *("Terminal t has ended", "Terminal exited without a match", "No agent is running in terminal t"),
    ],
    "waited": [
        *("Timed out after 5s; agent is working", "Timed out after 5s without a match"),
        *("The agent showed no activity within 10s", "Stopped waiting"),
    ],
    "unknown": ["Request timed out", "The input target is no longer current", "It did not confirm in time"],
    "refused": [
        *("Option --x requires a value", "Missing required option: --x", "Missing required argument: <x>"),
        *("Unexpected argument: x", "--x: invalid value", "0 is below minimum 1", "Target host required"),
        *("Pass --host or --local, not both", "Forbidden: no", "Project is not set up on this host"),
        *("No host agent config matching 'x'", "Unsupported reasoning effort", "Unknown key: x"),
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in ERRORS for text in ERRORS[kind]])
def test_each_known_error_has_its_kind(kind, text):
    assert parse(READ, error(text)) == Failure(kind, text)
    assert parse(SEND, error(text)).kind == kind


@pytest.mark.parametrize(
    ("text", "of_a_read", "of_a_send"),
    [
        ("Something nobody has seen", "unknown", "unknown"),
        ("Host is not online", "unreachable", "unknown"),
        ("Host could not reach the relay", "unreachable", "unknown"),
        ("Could not connect to API", "unreachable", "unknown"),
        ("Forbidden: access check failed", "unknown", "unknown"),
        ("DaemonClient: connect failed: connect ENOENT /tmp/ptyd.sock", "unknown", "unknown"),
        ("Preparing worktree\nerror: could not lock config file .git/config", "unknown", "unknown"),
        ("The socket connection was closed unexpectedly", "unreachable", "unknown"),
        ("The agent is no longer running", "gone", "waited"),
    ],
)
def test_an_unclear_error_does_not_prove_that_nothing_was_typed(text, of_a_read, of_a_send):
    assert (parse(READ, error(text)).kind, parse(SEND, error(text)).kind) == (of_a_read, of_a_send)


def test_a_hint_or_a_quoted_name_does_not_decide_the_kind():
    assert parse(READ, error("Odd\nHint: Session expired?")) == Failure("unknown", "Odd. Session expired?")
    assert parse(LAUNCH, error("No host agent config matching 'Not logged in'")).kind == "refused"


def test_a_wake_commands_own_errors_are_not_the_clis():
    output = s.Output(1, stderr="Error: Session expired\nError: Wake command exited with code 4\n")
    failure = parse(s.WakeHost("h"), output)
    assert failure.kind == "refused" and "It said: Error: Session expired" in failure.detail
    assert parse(s.WakeHost("h"), printed({"cancelled": True})).kind == "refused"


@pytest.mark.parametrize("output", [s.Output(-9), s.Output(139, stderr="Segmentation fault"), s.Output(1)])
def test_a_killed_or_crashed_call_may_have_taken_effect(output):
    assert parse(LAUNCH, output).kind == "unknown"


def test_a_missing_program_says_how_to_go_on():
    failure = parse(s.Describe(), s.Output(127, stderr="No such file or directory"))
    assert failure.kind == "refused" and "--backend local" in failure.detail


@pytest.mark.parametrize(
    "output",
    [
        s.Output(2, stderr="Usage: superset [OPTIONS] COMMAND [ARGS]...\nError: No such command 'schema'.\n"),
        s.Output(1, "A Default SECRET_KEY was detected", "Refusing to start due to insecure SECRET_KEY"),
        s.Output(2, stderr="Error: Could not locate a Flask application.\n"),
    ],
)
def test_apache_superset_is_not_ours(output):
    failure = parse(s.Describe(), output)
    assert failure.kind == "refused" and "Apache Superset" in failure.detail


@pytest.mark.parametrize(
    ("request_", "value"),
    [
        (READ, {"terminalId": "t", "cols": 120, "rows": 32, "text": '[1]\n{\n  "text": "inner"\n}'}),
        (LAUNCH, {"kind": "terminal", "sessionId": "t", "label": "Claude"}),
        (
            s.ListHosts(),
            [{"id": "a", "name": "a", "online": "yes"}, {"id": "b", "name": "b", "online": "no"}],
        ),
        (s.ListAgents("h"), [{"id": "a", "args": [], "env": {"id": "x"}}, {"id": "b", "args": []}]),
        (s.Hints("h"), {"workspaces": [{"terminals": [{"id": "t", "agent": None}]}]}),
        (s.Describe(), {"name": "superset", "commands": [{"path": ["workspaces"], "commands": []}]}),
    ],
)
def test_a_reply_cut_at_any_byte_is_unknown(request_, value):
    whole = printed(value).stdout.rstrip()
    assert not isinstance(parse(request_, s.Output(0, whole)), Failure)
    for cut in range(len(whole)):
        assert parse(request_, s.Output(0, whole[:cut])).kind == "unknown", cut


def test_help_printed_in_place_of_a_reply_is_not_success():
    assert parse(SEND, s.Output(0, "Usage: superset terminals send [options]\n")).kind == "unknown"


def test_text_may_come_before_the_json():
    added = printed({"hostId": "x", "name": "box"}, before='[1/3] Installing\n{"step": 2}\n\x1b[?25h')
    assert parse(s.AddHost("box"), added) == s.HostInfo("x", "box", online=True)


def test_half_an_emoji_does_not_lose_the_screen():
    assert parse(READ, s.Output(0, '{\n  "text": "a\\ud83d \\\\ud83d"\n}')).text == "a\ufffd \\ud83d"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from([READ, LAUNCH, CREATE, s.Describe(), s.Hints("h"), s.DeleteWorkspace("h", "w")]),
    st.sampled_from([0, 1, 2, -9]),
    st.text('{}[]":,\n nulError\\', max_size=30),
)
def test_nonsense_is_a_failure_not_an_exception(request_, code, text):
    assert isinstance(parse(request_, s.Output(code, text, text)), Failure)


def test_features_come_from_the_schema_not_the_version():
    def command(path, *options, commands=()):
        return {"path": path.split(), "options": [{"name": name} for name in options], "commands": commands}

    terminals = [command(f"terminals {name}") for name in ("list", "read", "close")]
    for sending, features in (([], ()), ([command("terminals send", "keys", "wait")], ("terminals", "keys"))):
        schema = {"version": "9.0.0", "commands": [command("terminals", commands=terminals + sending)]}
        assert parse(s.Describe(), printed(schema)) == features


def test_online_is_a_word_and_a_stale_status_still_names_the_host():
    hosts = printed([{"id": word, "name": word, "online": word} for word in ("yes", "no", "local")])
    assert [host.online for host in parse(s.ListHosts(), hosts)] == [True, False, True]
    assert parse(s.ThisHost(), printed({"running": False, "stale": True, "hostId": "h"})) == "h"


def test_a_chat_session_is_refused():
    assert parse(LAUNCH, printed({"kind": "chat", "sessionId": "c"})).kind == "refused"


def test_the_agent_list_keeps_no_secret_and_no_chat_agent():
    configs = [
        {"id": "1", "presetId": "claude", "command": "claude", "args": [], "env": {"KEY": "hunter2"}},
        {"id": "2", "presetId": "superset", "command": ""},
    ]
    assert parse(s.ListAgents("h"), printed(configs)) == (s.AgentInfo("1", ("claude",), "claude"),)


def test_a_workspace_on_another_branch_is_refused():
    created = printed({"workspace": {"id": "w", "branch": "dev/run/t1-2"}, "terminals": []})
    assert "dev/run/t1-2" in parse(CREATE, created).detail


@pytest.mark.parametrize(("kind", "main"), [("main", True), ("local", True), ("worktree", False)])
def test_the_users_own_checkout_is_known(kind, main):
    assert parse(s.GetWorkspace("h", "w"), printed({"id": "w", "type": kind})).main == main


def test_archiving_is_judged_by_its_json_even_with_exit_1():
    def archived(**lists):
        stdout = json.dumps({"deleted": [], "notFound": [], "failed": [], **lists})
        return parse(s.DeleteWorkspace("h", "w"), s.Output(1, stdout, "Error: Some failed\n"))

    assert archived(notFound=["w"]) is None
    assert archived(failed=[{"id": "w", "reason": "It is busy"}]) == Failure("refused", "It is busy")


def test_closing_twice_succeeds_but_another_workspaces_terminal_does_not():
    close = s.CloseTerminal(TERMINAL)
    assert parse(close, error("Terminal session not found")) is None
    assert parse(close, error("Terminal session does not belong to this workspace")).kind == "gone"


def test_terminals_are_listed_oldest_first():
    sessions = [{"terminalId": "new", "createdAt": 2}, {"terminalId": "old", "createdAt": 1}]
    assert parse(s.ListTerminals("h", "w"), printed({"sessions": sessions})) == ("old", "new")


def test_a_snapshot_without_an_agent_promises_nothing():
    terminals = [{"id": "a", "agent": {"id": "claude", "state": "blocked"}}, {"id": "b", "agent": None}]
    snapshot = printed({"workspaces": [{"terminals": terminals, "layout": None}]})
    assert parse(s.Hints("h"), snapshot) == {"a": "blocked", "b": "none"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("User: SUPERSET_WORKER_DONE\ntask: a", ""),
        ("User: a\n\nAssistant: old\n\nUser: b", ""),
        (
            "User: a\n\nAssistant: old\n\nUser: b\n\nAssistant: one\n\nAssistant: two\nlines",
            "one\n\ntwo\nlines",
        ),
        ("t off by the size limit\nSUPERSET_WORKER_DONE", ""),
    ],
)
def test_a_transcript_gives_only_what_was_said_since_the_last_message(text, said):
    assert parse(s.ReadTranscript(TERMINAL), printed({"harness": "claude", "text": text})) == said


def test_a_project_reads_the_same_in_both_shapes():
    old = {"id": "p", "name": "shop", "repo": "git@example.com:shop", "path": "/srv/shop"}
    primary = {"id": "r", "name": "shop", "isPrimary": True, "path": "/srv/shop", "url": old["repo"]}
    new = {"id": "p", "name": "shop", "repos": "shop*", "repositories": [primary]}
    several = new | {"repositories": [{"isPrimary": False, "path": "/srv/docs", "url": None}, primary]}

    first, second, third = parse(s.ListProjects("h"), printed([old, new, several]))

    assert first == second == s.Project("p", "shop", "/srv/shop", old["repo"])
    assert third == s.Project("p", "shop", "/srv/shop", old["repo"], repositories=2)


def test_a_snapshot_is_narrowed_to_the_terminals_that_are_watched():
    def workspace(id, state):
        return {"name": f"own-{id}", "terminals": [{"id": id, "title": "Payroll", "agent": {"state": state}}]}

    backend, request = SupersetBackend(), s.Hints("h", ("a", "gone"))
    whole = s.Output(0, json.dumps({"workspaces": [workspace("a", "blocked"), workspace("b", "idle")]}))
    narrowed = backend.masked(backend.call("poll", request, ()), whole, NO_SECRETS)
    assert backend.parse(request, narrowed) == {"a": "blocked"}
    assert "Payroll" not in narrowed.stdout
