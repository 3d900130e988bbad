"""Programs whose layout is unknown."""

import pytest

from segue.actors.agents.terminal.follow_up import follow_up
from segue.actors.agents.terminal.screen.reader import read_screen
from support.screens import hard_wrapped

REPORT = "SUPERSET_WORKER_DONE\ntask: a\nsummary: first\nfiles: x\nchecks: ok\nhandoff: none\n"
SECOND = REPORT.replace("first", "second")
TYPED = follow_up("[turn 2] The check failed: " + "E assert 1 > 2 " * 9 + REPORT)


@pytest.mark.parametrize(
    "prompt", ["", "> ", "you> ", "│ > ", "a very long prompt of its own, this one is: "]
)
def test_a_report_above_a_follow_up_is_stale(prompt):
    for cols in range(30, 121):
        echoed = hard_wrapped(f"{REPORT}{prompt}{TYPED}\n", cols)
        for hint in (None, cols):
            stale = read_screen(echoed, "a", None, hint)
            assert (stale.state, stale.report.kind) == ("working", "none"), cols
            assert read_screen(echoed + SECOND, "a", None, hint).report.summary == "second", cols


def test_a_follow_up_on_the_last_row_of_a_report():
    assert read_screen(REPORT.rstrip() + TYPED, "a").report.kind == "none"


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("", "working"),
        ("Reading the code", "working"),
        (REPORT, "done"),
        (REPORT + ">", "done"),
        (f"$ agent\n{REPORT}$ ", "done"),
        (f"• Edited x\n{REPORT}", "done"),
        (f"{REPORT}\n\nPane is dead (status 0)", "done"),
        (f"> {TYPED}\n  " + SECOND.replace("\n", "\n  "), "done"),
        (REPORT.replace("first", "did as Coordinator: 'fix it' said"), "done"),
        ("● " + REPORT.replace("\n", "\n  ") + "\n╭──╮\n│ >│\n╰──╯", "done"),
        ("SUPERSET_WORKER_BLOCKED\ntask: a\nreason: no database", "blocked"),
        (f"{REPORT}> Use sqlite.\nReading", "working"),
        (f"{REPORT}❯ {TYPED}\nbash: Coordinator:: command not found\n❯", "exited"),
        ("❯ agent 'do it\n> " + REPORT.replace("\n", "\n> "), "working"),
        ("Thinking\nfatal: out of memory\ndev@box:~$ ", "exited"),
        ("Which database?\n>", "idle"),
        (f"{REPORT}Apply the edits? [y/N]", "dialog"),
        ("Proceed?\n> 1. Yes\n  2. No", "dialog"),
    ],
)
def test_states(text, state):
    assert read_screen(text, "a").state == state


@pytest.mark.parametrize(("handoff", "after"), [("none", "1\n2\n3"), ("Use cents.", "agent> ")])
def test_what_follows_a_report_is_not_its_handoff(handoff, after):
    assert read_screen(REPORT.replace("none", handoff) + after, "a").report.handoff == handoff


def test_a_built_in_program_that_only_prints():
    assert read_screen(f"$ claude -p 'do it'\n{REPORT}$", "a", "claude").state == "done"
    assert read_screen(f"$ claude 'do it'\n{REPORT}", "a", "claude").state == "working"


def test_a_line_that_the_terminal_broke_is_joined():
    summary = "Handled " + ", ".join(f"case{number}" for number in range(40))
    text = hard_wrapped(REPORT.replace("first", summary), 120)
    assert read_screen(text, "a", None, 120).report.summary == summary
