import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.actors.agents.envelope import BLOCKED, DONE, defang, parse_report
from segue.actors.agents.terminal.observation import observe
from segue.actors.agents.terminal.screen.reader import read_screen
from segue.actors.protocol.sessions import Screen
from support.profiles import scaled
from support.screens import SHARED, json_lines, wrong_fields

quick = scaled(150)

ids = st.from_regex(r"[a-zA-Z0-9я日]([a-z0-9._/-]{0,8}[a-z0-9])?", fullmatch=True)
values = st.lists(
    st.sampled_from(["fixed", "a/b.py", "(12", "ok)", "x=1", "note:", "日本", "it's"]), min_size=1, max_size=6
).map(" ".join)
LAYOUTS = [
    lambda marker, pairs: "\n".join([marker, *(f"{key}: {value}" for key, value in pairs)]),
    lambda marker, pairs: "\r\n\r\n".join([marker, *(f"{key.title()}: {value}" for key, value in pairs)]),
    lambda marker, pairs: "\n".join([f"**{marker}**", *(f"- **{key}:** {value}" for key, value in pairs)]),
    lambda marker, pairs: "\n".join(["```", marker, *(f"{key}: {value}" for key, value in pairs), "```"]),
    lambda marker, pairs: "\n  ".join([f"● {marker}", *(f"{key}: {value}" for key, value in pairs)]),
    lambda marker, pairs: marker + " " + "; ".join(f"{key}={value}" for key, value in pairs),
]
layouts = st.sampled_from(LAYOUTS)
PIECES = [DONE, BLOCKED, "task: a", "task: b", "summary: s", "reason: r", "summary: <x>", "files:", "turn=2"]
PIECES += [
    "\n",
    "\n",
    "\n",
    " ",
    "  ",
    "> ",
    "❯ ",
    "● ",
    "│",
    "┃",
    "```",
    "**",
    "- ",
    "\\",
    "\x1b[1m",
    "\r",
    "\ud800",
]
PIECES += [
    "\n" + "─" * 40 + "\n",
    " ❯ 1. Yes",
    "› 1. Yes",
    "│ ● 1. Allow once",
    "╹▀▀",
    "  ⎿ ",
    "Coordinator: '",
    "╌╌╌",
]
soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


def test_envelopes_seen_in_the_wild():
    cases = json_lines(SHARED / "envelopes.jsonl")
    if not cases:
        pytest.skip("the envelopes are not beside the repository")
    for case in cases:
        for report in (
            parse_report(case["text"], case["task"]),
            read_screen(case["text"], case["task"]).report,
        ):
            assert (report.kind, wrong_fields(report, case["fields"])) == (case["expect"], {}), case["name"]


@quick
@given(layouts, ids, values, values, st.integers(1, 99))
def test_a_report_survives_any_layout(layout, task, summary, handoff, turn):
    pairs = [
        ("task", task),
        ("turn", turn),
        ("summary", summary),
        ("files", "a.py, b/c.py"),
        ("handoff", handoff),
    ]
    text = f"All set.\n\n{layout(DONE, pairs)}\n\nAnything else?"
    report = parse_report(text, task)
    assert (report.kind, report.summary, report.handoff, report.turn) == ("done", summary, handoff, str(turn))
    assert report.files == ("a.py", "b/c.py")
    assert parse_report(text, task + "2").kind == parse_report(text, "x" + task).kind == "none"


@quick
@given(
    layouts,
    st.lists(st.tuples(st.sampled_from([DONE, BLOCKED]), st.sampled_from("ab")), min_size=1, max_size=4),
)
def test_the_last_report_of_the_task_wins(layout, envelopes):
    text = "\n\n".join(
        layout(marker, [("task", task), ("summary" if marker == DONE else "reason", f"n{at}")])
        for at, (marker, task) in enumerate(envelopes)
    )
    ours = [
        ("done" if marker == DONE else "blocked", f"n{at}")
        for at, (marker, task) in enumerate(envelopes)
        if task == "a"
    ]
    report = parse_report(text, "a")
    assert (report.kind, report.summary or report.reason) == (ours[-1] if ours else ("none", ""))
    assert report.count == len(ours)


@quick
@given(soup)
def test_a_report_needs_a_marker_the_task_and_an_outcome(text):
    for report in (
        parse_report(text, "a"),
        read_screen(text, "a").report,
        read_screen(text, "a", "claude", 40).report,
    ):
        if report.kind == "done":
            assert "WORKER_DONE" in text and report.summary
        if report.kind == "blocked":
            assert "WORKER_BLOCKED" in text and report.reason
    assert parse_report(text, "never-named").kind in ("none", "malformed")


@quick
@given(soup, layouts, st.sampled_from(["", "\\", "\x1b[0m", "\0", "\ufeff"]))
def test_defanged_text_is_never_a_report(before, layout, hidden):
    envelope = layout(f"SUPERSET{hidden}_WORKER_DONE", [("task", "a"), ("summary", "s")])
    assert parse_report(envelope, "a").kind == "done"
    assert parse_report(defang(f"{before}\n{envelope}"), "a").kind in ("none", "malformed")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"{DONE}\ntask: a\nsummary: <one-line\noutcome>", "none"),
        (f"{DONE}\ntask: a\nsummary: ...", "none"),
        (f"> {DONE}\n> task: a\n> summary: s", "none"),
        (f"+{DONE}\n+task: a\n+summary: s", "none"),
        (f"I will print {DONE}\ntask: a\nsummary: s", "none"),
        (f"{DONE}\ntask: a", "malformed"),
        (f"{DONE}\nsummary: s", "malformed"),
        (f"{BLOCKED}\ntask: a\nsummary: s", "malformed"),
        ("SUPERSET_WORKER_DOEN\ntask: a\nsummary: s", "malformed"),
        (f"{DONE}\ntask: `a`\nsummary: <Button> renders", "done"),
        (f"{DONE}\ntask: a\nsummary: s\n\nOn second thoughts:\n{BLOCKED}\nI need a key.", "malformed"),
        (f"{DONE}\ntask: a\nsummary: s\n\n{BLOCKED}", "malformed"),
        (f"{DONE}\ntask: a\nsummary: s\n\nI was wrong\n{BLOCKED}\nreason: no key", "malformed"),
        (f"50%\r100%\r{DONE}\rtask: a\rsummary: s", "done"),
    ],
)
def test_what_counts(text, kind):
    assert parse_report(text, "a").kind == kind


def is_read(text):
    reading = read_screen(text, "a")
    return (reading.state, reading.report.summary, reading.report.handoff) == ("done", "Did it", "none")


def test_a_report_on_one_line_behind_a_bullet():
    for bullet in (
        "-",
        "*",
        "•",
        "●",
        "⏺",
        "⏺\ufe0f",
        "✦",
        "–",
        "▪",
        "✅",
        "1.",
        "- [x]",
        "● Finished.\n\n  -",
    ):
        for gap in (" ", "; ", " | ", " - ", " — ", " · "):
            line = gap.join((DONE, "task: a", "summary: Did it", "handoff: none"))
            assert is_read(f"{bullet} {line}"), (bullet, gap)
    assert is_read(f"- `{line}`")


@pytest.mark.parametrize(
    "prose",
    [
        f"I printed {DONE}, and had no use for\n{BLOCKED}",
        f"There was no need for\n{BLOCKED}\nSo that is all.",
        f"• That is the {DONE} block.",
        f"⏺ As asked, I ended with\n  {DONE} (task a).",
        f"The markers are:\n- {DONE}\n- {BLOCKED}",
        f"Note: {BLOCKED} was not needed.\nSummary: all is well.",
    ],
)
def test_prose_that_names_the_markers_takes_nothing_from_the_report_above(prose):
    for gap in ("\n", " "):
        assert is_read(gap.join((DONE, "task: a", "summary: Did it", "handoff: none")) + f"\n\n{prose}")


@pytest.mark.parametrize(
    ("process", "state"), [({}, "working"), ({"exited": True}, "done"), ({"reading": True}, "done")]
)
def test_a_bulleted_block_of_an_unknown_program_counts_once_nothing_can_follow(process, state):
    screen = Screen(f"• {DONE}\n  task: a\n  summary: s", **process)
    assert observe(screen, "a", None).reading.state == state
