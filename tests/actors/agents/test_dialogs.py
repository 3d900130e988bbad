"""Dialogs and interruptions that are easy to misread, from captures of the real programs."""

import pytest

from segue.actors.agents.terminal.screen.reader import read_screen
from support.screens import fixture

RULE = "─" * 120
AUTO_MODE = fixture("claude/auto-mode-120")["text"]
UNDER_A_BOX = fixture("codex/trust-under-box-120")["text"]
INTERRUPTED = fixture("codex/interrupted-command-120")["text"]
REPORT = "SUPERSET_WORKER_DONE\ntask: t1\nsummary: Did it.\nhandoff: press Enter to continue"


def test_geminis_trust_dialog_gets_no_key_since_it_would_approve_the_command_behind():
    reading = read_screen(fixture("gemini/trust-over-permission-120")["text"], "t1")
    assert (reading.state, reading.dialog.accept_keys, reading.dialog.enter_accepts) == ("trust", (), False)


def test_the_auto_mode_dialog_names_the_way_to_settle_it():
    assert "[permissions]" in read_screen(AUTO_MODE, "t1").dialog.remedy


def test_codexs_trust_dialog_is_not_named_after_the_footer_above_it():
    dialog = read_screen(UNDER_A_BOX, "t1").dialog
    assert (dialog.title, dialog.accept_keys) == ("Folder access", ("Enter",))


@pytest.mark.parametrize(
    ("program", "text", "title"),
    [
        ("claude", AUTO_MODE, "Auto mode can't check actions in this session"),
        (None, AUTO_MODE[AUTO_MODE.index("● Bash") :], "Auto mode can't check actions in this session"),
        (
            "claude",
            AUTO_MODE.partition("  enter to stay")[0],
            "Auto mode can't check actions in this session",
        ),
        ("codex", UNDER_A_BOX.partition("  Folder")[0] + "  New terms\n\n  enter continue", "New terms"),
        ("codex", "• Done.\n\n  Try the new model\n\n  Press enter to continue", "Try the new model"),
        ("gemini", "╭───╮\n│ Open the browser │\n│ (Press Esc to cancel) │\n╰───╯", "Open the browser"),
    ],
)
def test_an_unknown_dialog_is_a_question_with_no_keys(program, text, title):
    reading = read_screen(text, "t1", program)
    assert (reading.state, reading.dialog.title) == ("dialog", title)
    assert not (reading.dialog.accept_keys or reading.dialog.refuse_keys or reading.dialog.enter_accepts)


@pytest.mark.parametrize(
    ("program", "text", "state"),
    [
        (None, f"{REPORT}\n╭───╮\n│ > │\n╰───╯\n  enter to send · esc to quit", "done"),
        (None, f"{RULE}\n  " + REPORT.replace("\n", "\n  "), "done"),
        ("gemini", " ⠙ Thinking (esc to cancel, 6s)", "working"),
        ("claude", AUTO_MODE + "\ndev@box:~$ ", "exited"),
    ],
)
def test_the_name_of_a_key_alone_makes_no_dialog(program, text, state):
    assert read_screen(text, "t1", program).state == state


@pytest.mark.parametrize("left", ["◦ Started sleep 40", "◦ Running sleep 40", "    ▸ Ran 1 command"])
def test_codex_is_idle_after_an_interruption_whatever_its_command_left(left):
    assert read_screen(INTERRUPTED.replace("◦ Started sleep 40", left), "t1").state == "idle"


def test_a_command_in_the_background_does_not_hide_codexs_report_or_its_work():
    notice = "■ Conversation interrupted - use /feedback if something went wrong"
    answer = "• " + REPORT.replace("\n", "\n  ") + "\n\n  Worked for 12s"
    assert read_screen(INTERRUPTED.replace(notice, answer), "t1").state == "done"
    assert (
        read_screen(INTERRUPTED.replace(notice, "◦ Working (3s • esc to interrupt)"), "t1").state == "working"
    )
