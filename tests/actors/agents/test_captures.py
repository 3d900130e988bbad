"""Real screens, as captured and as they might have been at another size or moment."""

import json

import pytest

from segue.actors.agents.rows import clip, width
from segue.actors.agents.terminal.screen.reader import read_screen
from support.screens import CASES, SHARED, fixture, json_lines, wrong_fields

REPORTS = ("done", "blocked")
UNFINISHED = [case for case in CASES if case["expect"] not in REPORTS]


def read(case, text=None, task=None, told=False):
    hints = (case["agent"], case["cols"]) if told else ()
    return read_screen(case["text"] if text is None else text, task or case["task"], *hints)


def rows_of(case):
    return case["text"].rstrip().split("\n")


@pytest.mark.parametrize("told", [False, True])
def test_every_state(told):
    for case in CASES:
        reading = read(case, told=told)
        if case["expect"] in REPORTS and case["on_screen"] == "partial":
            # Without its marker, nothing proves what kind of report it was.
            assert (reading.state, reading.report.kind) == ("idle", "malformed"), case["file"]
        else:
            assert reading.state == case["expect"], case["file"]
            assert reading.retrying == (case["retrying"] and case["expect"] != "working"), case["file"]


def test_fields_are_unwrapped_exactly():
    whole = [case for case in CASES if case["expect"] in REPORTS and case["on_screen"] == "whole"]
    assert whole
    for case in whole:
        assert wrong_fields(read(case).report, case["fields"]) == {}, case["file"]


def test_a_permission_is_read_with_its_keys_and_is_whole_only_if_exact():
    asked = [case for case in CASES if case["expect"] == "permission"]
    for case in asked:
        dialog = read(case).dialog
        assert list(dialog.accept_keys) == case["approve_keys"], case["file"]
        if case["on_screen"] == "partial":
            assert dialog.cut and not dialog.whole, case["file"]
        else:
            assert dialog.subject == case["command"], case["file"]
    assert {read(case).dialog.whole for case in asked} == {True, False}


def test_a_command_that_loses_its_top_is_not_whole():
    for case in (case for case in CASES if case["expect"] == "permission"):
        rows = rows_of(case)
        for top in range(len(rows)):
            dialog = read(case, "\n".join(rows[top:])).dialog
            if dialog and dialog.whole:
                assert dialog.subject.endswith(case["command"]), (case["file"], top)


def test_the_spinner_of_a_command_that_was_cut_off_is_no_change():
    case = fixture("opencode/resumed-with-a-cut-off-command-160")
    assert "⠋" in case["text"]
    assert read(case, case["text"].replace("⠋", "⠹")) == read(case)


def test_enter_does_not_trust_a_folder_in_claude():
    dialog = read(fixture("claude/trust-80")).dialog
    assert (dialog.accept_keys, dialog.enter_accepts) == (("Down", "Enter"), False)


@pytest.mark.parametrize(
    "save",
    [
        lambda rows, _: "\r\n".join(rows),
        lambda rows, _: "\ufeff" + "\n".join(rows),
        lambda rows, cols: "\n".join(row + " " * (cols - width(row)) for row in rows) + "\n" * 30,
        lambda rows, _: "\n".join(f"\x1b[1m{row}\x1b[0m" for row in rows),
    ],
    ids=["crlf", "bom", "padded", "coloured"],
)
def test_how_a_capture_is_saved_changes_nothing(save):
    for case in CASES:
        assert read(case, save(rows_of(case), case["cols"])) == read(case), case["file"]


@pytest.mark.parametrize("task", ["7", "задача", "任务-1", "two words", "done", "v1.", "a_b"])
def test_any_task_id(task):
    for case in CASES:
        assert read(case, case["text"].replace(case["task"], task), task).state == read(case).state, case[
            "file"
        ]


def test_another_task_never_finishes():
    for case in CASES:
        for task in (case["task"][:-1], case["task"] + "1", case["task"].swapcase()):
            assert read(case, task=task).state not in REPORTS, case["file"]


def test_scrolling_makes_no_report():
    for case in UNFINISHED:
        rows = rows_of(case)[-60:]
        for top in range(len(rows)):
            assert read(case, "\n".join(rows[top:])).state not in REPORTS, (case["file"], top)


@pytest.mark.parametrize("told", [False, True])
def test_a_stream_or_a_tools_output_caught_in_mid_draw_is_no_report(told):
    for case in (case for case in CASES if "streamed" in case["file"] or "tool-output" in case["file"]):
        rows = rows_of(case)
        for end in range(1, len(rows)):
            assert read(case, "\n".join(rows[:end]), told=told).state not in REPORTS, (case["file"], end)


def test_a_narrow_screen_that_cuts_the_busy_sign_makes_no_report():
    def narrowed(row, cols):
        return (
            row if width(row) <= cols else clip(row, cols) if row[-1] in "─▀╌" else clip(row, cols - 1) + "…"
        )

    for case in UNFINISHED:
        for cols in range(30, case["cols"], 7):
            text = "\n".join(narrowed(row, cols) for row in rows_of(case)[-60:])
            assert read(case, text).state not in REPORTS, (case["file"], cols)


@pytest.mark.parametrize(("name", "box"), [("claude", "❯\xa0"), ("codex", "› Ask Codex to do anything")])
def test_a_draft_that_displaces_the_busy_sign_makes_no_report(name, box):
    case = fixture(f"{name}/almost-streamed-80")
    text = (
        case["text"]
        .replace(" · esc to interrupt", "")
        .replace(f"\n{box[0]}{box[1:]}\n", f"\n{box[0]} wait\n")
    )
    reading = read(case, text)
    assert (reading.state, reading.draft) == ("working", "wait")


@pytest.mark.parametrize("prompt", ["❯", "$", "bash-5.2$", "dev@mac shop %", "➜  shop git:(main) ✗"])
def test_any_shell_prompt_means_exited(prompt):
    for case in (case for case in CASES if case["expect"] == "exited"):
        assert read(case, case["text"].replace("dev@devbox:~/shop$", prompt)).state == "exited", case["file"]


def test_a_farewell_means_exited_under_an_unknown_prompt():
    assert read_screen("Resume this session with:\nclaude --resume 803d\nλ", "a").state == "exited"


def test_the_digest_ignores_the_spinner_but_not_the_words():
    case = fixture("gemini/half-streamed-80")
    spun = case["text"].replace("⠙", "⠸").replace("6s)", "7s)")
    assert spun != case["text"]
    assert read(case, spun).digest == read(case).digest
    assert read(case, case["text"].replace("src/re\n", "src/retry\n")).digest != read(case).digest


RECORDED = {
    "claude-done": ("banner", {8: "done", 9: "done"}),
    "claude-malformed": ("sitemap", {9: "idle", 10: "idle", 15: "done", 16: "done"}),
    "claude-permission": ("footer", {7: "permission", 9: "permission", 14: "done", 15: "done"}),
    "claude-trust": (
        "index",
        {5: "trust", 8: "trust", 10: "trust", 12: "dialog", 14: "dialog", 20: "done", 21: "done"},
    ),
    "codex-blocked": ("currency", {7: "blocked", 9: "blocked", 15: "done", 16: "done"}),
    "trust-enter": ("feed", {5: "trust", 7: "exited", 12: "trust", 16: "done", 17: "done"}),
    "one-worker-done": ("greeting", {6: "done", 10: "done"}),
    "prompt-echo": ("echo", {5: "done"}),
    "worker-blocked": ("storage", {6: "blocked", 7: "blocked", 11: "done"}),
    "worker-exits": ("crash", dict.fromkeys((4, 5, 8, 11), "exited")),
    "shell-safe-follow-up": (
        "retry",
        dict.fromkeys((8, 12, 16), "done") | dict.fromkeys((17, 20, 22, 25), "exited"),
    ),
}


@pytest.mark.parametrize("story", RECORDED)
def test_screens_read_through_superset(story):
    calls = json_lines(SHARED / f"recordings/superset-1.24/{story}.jsonl")
    if not calls:
        pytest.skip("the recordings are not beside the repository")
    task, expected = RECORDED[story]
    states = {
        line: read_screen(json.loads(call["stdout"])["text"], task, None, 120).state
        for line, call in enumerate(calls, 1)
        if call["argv"][:2] == ["terminals", "read"] and call["exit"] == 0
    }
    assert {line: state for line, state in states.items() if state != "working"} == expected
