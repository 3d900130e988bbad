"""From requests to arguments: the traps in how the CLI reads its command line."""

import pytest

from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.protocol import acp
from segue.actors.protocol import sessions as s
from segue.simulator.world.superset.grammar import parse

FULL = tuple(name for name in s.Feature.__args__ if name not in ("named_launch", "cheap_reads"))
BASIC = ("workspaces", "terminals")
TERMINAL = s.Terminal("h", "w", "t")
WHERE = ("--json", "--host=h", "--workspace=w", "--terminal=t")
LAUNCH = s.Launch("h", "w", "/path", "claude", "Do it.", "token")

IN_BOTH = (
    *(s.ListProjects("h"), s.ListAgents("h"), s.ListWorkspaces("h"), s.CreateWorkspace("h", "p", "-n", "b")),
    *(s.GetWorkspace("h", "w"), s.DeleteWorkspace("h", "w"), s.ListTerminals("h", "w"), LAUNCH),
    *(s.CreateTerminal("h", "w", "-x"), s.ReadScreen(TERMINAL), s.SendText(TERMINAL, "-x", confirm=True)),
    *(s.SendKeys(TERMINAL, ("Enter",)), s.CloseTerminal(TERMINAL)),
    s.OpenWorkspace("h", "p", "-n", "projectless"),
)
IN_FULL = (
    *(s.Hints("h"), s.ReadTranscript(TERMINAL), s.AwaitAgent(TERMINAL, 5), s.AwaitText(TERMINAL, "-x", 5)),
    *(s.Explain(TERMINAL), s.ListPanes("h", "w"), s.OpenPane(TERMINAL), s.OpenPane(TERMINAL, "p")),
    *(s.OpenWorkspace("h", "p", "-n", "checkout"), s.OpenWorkspace("h", "p", "-n", "session")),
)
HOSTLESS = (s.WhoAmI(), s.ThisHost(), s.ListHosts(), s.WakeHost("h"), s.Update())
HOSTLESS_IN_FULL = (s.Describe(), s.Notify("-t", "-b"), s.AddHost("-x"), s.PublishPage("-p.html", "-t"))
EVERY = (*IN_BOTH, *IN_FULL, *HOSTLESS, *HOSTLESS_IN_FULL)


def call(request, features=FULL):
    return SupersetBackend().call("ticket", request, features)


def understood(request, features=FULL):
    return parse(call(request, features).argv[1:], features is FULL)


def test_every_request_is_tried_here():
    only_local = {s.FindSession, acp.LaunchHolder, acp.SendOrder, acp.ReadStatus}
    assert {type(request) for request in EVERY} | {s.Help} == set(s.Request.__subclasses__()) - only_local


@pytest.mark.parametrize(
    ("request_", "features"),
    [*((each, FULL) for each in EVERY), *((each, BASIC) for each in (*IN_BOTH, *HOSTLESS))],
    ids=lambda each: type(each).__name__,
)
def test_a_call_is_one_the_cli_takes_and_never_defaults_to_the_cloud(request_, features):
    invocation = understood(request_, features)
    assert invocation.text is None
    assert "--json" in call(request_, features).argv
    assert "local" not in invocation.flags
    assert invocation.flags.get("host") == ("h" if request_ in (*IN_BOTH, *IN_FULL) else None)


@pytest.mark.parametrize("text", ["- a list item", "--help", "-h", "a=b=c", "true", "two\nlines", "é ✓"])
def test_any_text_arrives_as_text(text):
    assert understood(s.SendText(TERMINAL, text), BASIC).flags["text"] == text
    assert understood(s.Notify(text, text)).positionals[0].strip() == text
    prompt = understood(s.Launch("h", "w", "/path", "claude", text, "token"), BASIC).flags["prompt"]
    assert prompt.strip() == text and not prompt.startswith("-")


def test_control_characters_cannot_end_the_paste():
    sent = understood(s.SendText(TERMINAL, "a\x1b[201~\x15\r\x00\x9bb"), BASIC)
    assert sent.flags["text"] == "a[201~b"
    assert "\0" not in "".join(call(s.CreateTerminal("h", "w", "a\0b")).argv)


def test_only_harmless_calls_are_repeated_after_a_crash():
    once = {type(request) for request in EVERY if not call(request).repeatable}
    assert once == {
        *(s.Launch, s.OpenWorkspace, s.CreateTerminal, s.SendText, s.SendKeys, s.OpenPane),
        *(s.WakeHost, s.Update, s.Notify, s.PublishPage),
    }


def test_calls_take_turns_on_the_older_cli():
    assert all(call(request, BASIC).serial for request in (*IN_BOTH, *HOSTLESS))
    assert not any(call(request).serial for request in EVERY)


def test_a_workspace_is_made_in_the_way_that_is_safe_to_repeat():
    flags = understood(s.CreateWorkspace("h", "p", "n", "b")).flags
    assert set(flags) == {"host", "project", "name", "branch", "skip-branch-prefix"}


def test_a_launch_passes_a_model_only_where_there_is_a_flag_for_it():
    launch = s.Launch(
        "h", "w", "/", "claude", "Do it.", "t", model="m", effort="high", attachments=("/a", "/b")
    )
    assert call(launch).argv[-4:] == ("--model=m", "--effort=high", "--attachment=/a", "--attachment=/b")
    assert "model" not in understood(launch, BASIC).flags


def test_a_read_asks_for_more_rows_than_a_screen_has():
    assert int(understood(s.ReadScreen(TERMINAL)).flags["max-lines"]) > 32
    assert "max-lines" not in understood(s.ReadScreen(TERMINAL, whole=True)).flags


def test_keys_go_by_the_clis_names_and_never_as_pasted_text():
    keys = s.SendKeys(TERMINAL, ("Down", "Escape", ",", "1", "Enter"))
    assert call(keys).argv[3:] == (*WHERE, "--keys=down,esc,comma,1,enter")
    assert call(keys, BASIC).argv == call(keys).argv
    assert call(s.SendKeys(TERMINAL, ("Enter",)), BASIC).argv[3:] == (*WHERE, "--text=")


def test_a_confirmed_send_waits_long_enough_for_the_clis_own_check():
    flags = understood(s.SendText(TERMINAL, "x", confirm=True)).flags
    assert (flags["until"], int(flags["timeout"]) > 10) == ("working", True)


@pytest.mark.parametrize(("seconds", "asked"), [(0, 1), (600, 600)])
def test_a_wait_ends_by_itself_before_it_is_killed(seconds, asked):
    wait = s.AwaitAgent(TERMINAL, seconds)
    assert understood(wait).flags["timeout"] == str(asked)
    assert call(wait).timeout_ms > (asked + 30) * 1000


def test_the_relay_times_out_before_segue_does():
    assert min(call(request).timeout_ms for request in EVERY) > 30_000


def test_nothing_waits_on_a_prompt_or_feeds_comments_to_a_terminal():
    assert "yes" in understood(s.WakeHost("h")).flags
    assert "yes" in understood(s.AddHost("box")).flags
    assert "no-watch" in understood(s.PublishPage("r.html", "Run")).flags


def test_a_notification_keeps_to_the_clis_limits():
    shown = understood(s.Notify("😀" * 300, "x" * 3000))
    assert len(shown.positionals[0].encode("utf-16-le")) <= 400
    assert len(shown.flags["body"]) == 2000
    assert understood(s.Notify(" ", "")).positionals == ("segue",)


def test_the_other_name_of_the_program_is_used_throughout():
    backend = SupersetBackend("paradev")
    assert backend.call("", s.WhoAmI(), FULL).argv[0] == "paradev"
    assert backend.attach(TERMINAL, FULL).argv == ("paradev", "terminals", "attach", *WHERE[1:])
    without = backend.attach(TERMINAL, BASIC)
    assert without.argv == () and "paradev terminals read --host=h" in without.advice
