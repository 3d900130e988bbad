"""The status table, the live table and the plain lines."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
from functools import cache

import pytest
from msgspec.structs import replace
from rich.cells import cell_len

from segue.actors.engine.summary import CheckSummary, Claimed, QuestionSummary, Verified
from segue.cli.progress.board import Heading, draw
from segue.cli.progress.changes import Changes
from segue.cli.views.status.next_steps import next_steps
from segue.cli.views.status.table import status_text
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options, Outage, UsageLimit
from support.project import SEGUE, WRITE_OWN_FILE
from support.stories import MINUTE_MS
from support.world import plan_of

NASTY = "[bold]注文\x1b[2J\x1b]0;title\x07 を\n処理 " * 30


@cache
def finished():
    return Simulation(plan_of("a", {"id": "b", "after": ["a"]})).run()


def tasks(count):
    statuses = ["completed", "pending", "ready", "completed"] * 50
    statuses[count - 3 : count] = ["running", "blocked", "failed"]
    like = finished().tasks[0]
    return [
        replace(like, id=f"移動-packages-component-{n}", status=status, activity=NASTY)
        for n, status in enumerate(statuses[:count])
    ]


def question(number, text="Which database?"):
    return QuestionSummary(f"q{number}", "permission", [f"t{number}"], text, "", "", True, True, 0)


@pytest.mark.parametrize("count", [5, 200])
@pytest.mark.parametrize("asked", [0, 1, 40])
@pytest.mark.parametrize(("cols", "rows"), [(80, 23), (160, 49)])
def test_a_frame_fits_and_shows_questions_first_and_every_task_at_work(count, asked, cols, rows):
    heading = Heading("shop-1", "running", 0, [question(n, NASTY) for n in range(asked)], [])

    lines = [line.plain for line in draw(heading, tasks(count), cols, rows, 0).lines]

    text = "\n".join(lines)
    assert len(lines) <= rows and max(map(cell_len, lines)) <= cols
    assert "\x1b" not in text and "[bold]注文" in text
    assert all(re.search(rf"-{n} +(running|blocked|failed) ", text) for n in range(count - 3, count))
    assert lines[2].startswith("? t0") == bool(asked)
    assert ("… and" in lines[-1]) == (count == 200)


def test_a_tiny_terminal_gets_a_frame_that_is_no_taller():
    heading = Heading("shop-1", "waiting", 0, [question(1)], ["host studio is away"])
    for cols, rows in [(1, 0), (10, 2), (30, 6)]:
        assert len(draw(heading, tasks(5), cols, rows, 0).lines) <= rows


def test_a_request_that_is_cut_short_is_not_offered_for_approval():
    whole, cut = question(1), question(2, "rm " + "x" * 500)

    frame = draw(Heading("shop-1", "waiting", 0, [whole, cut], []), tasks(5), 80, 23, 0)

    text = "\n".join(line.plain for line in frame.lines)
    assert frame.shown == [whole]
    assert "approve t1 --question q1" in text and "approve t2" not in text and "segue inbox" in text


def test_the_status_table_tells_only_what_was_verified():
    claimed = Claimed("Perfect.", ["claimed.py"], "all 99 pass", "")
    flaky = Verified(["a.py"], [CheckSummary("pytest", 0, flaky=True), CheckSummary("ruff", 0)])
    a, b = (replace(task, claimed=claimed) for task in finished().tasks)

    text = status_text(replace(finished(), tasks=[replace(a, verified=flaky), b]), 120)

    assert re.search(r"^a +completed .* 2 checks passed \(1 flaky\), 1 file changed$", text, re.M)
    assert re.search(r"^b +completed .* unchecked", text, re.M)
    assert "Perfect" not in text and "99" not in text


def test_the_status_table_lists_every_task_within_its_width():
    lines = status_text(replace(finished(), tasks=tasks(200)), 80).split("\n")

    assert len(lines) == 203 and max(map(cell_len, lines[2:])) <= 80


def test_the_result_names_the_branch_that_holds_the_work_and_each_next_command():
    a, b = finished().tasks
    failed = replace(b, status="failed", reason="It broke.", commit=None)

    (whole,) = next_steps(finished(), live=False)
    part = "\n".join(next_steps(replace(finished(), state="failed", tasks=[a, failed]), live=False))

    assert whole.endswith(f"git merge {b.branch}")
    assert f"git merge {a.branch}" in part and "b failed: It broke." in part and "segue retry b" in part


def test_plain_lines_tell_of_outages_limits_and_landings():
    plan = plan_of(
        {"id": "far", "host": "studio"}, {"id": "near", "agent": "codex"}, remote="origin", integrate={}
    )
    options = Options(
        outages=(Outage("studio", 15_000, 5 * MINUTE_MS),), limits=(UsageLimit("codex", 0, 60 * MINUTE_MS),)
    )
    simulation, changes, lines = Simulation(plan, options=options), Changes(), []
    driver = simulation.driver
    driver.on_step.append(lambda step: lines.extend(each.text for each in changes.of(step, driver.ledger)))

    assert simulation.run().state == "completed"

    for once in ("host studio is away", "host studio is back", "far: completed", "integration: landed far"):
        assert sum(line.startswith(once) for line in lines) == 1, (once, lines)
    assert any("codex on this machine is at its usage limit" in line for line in lines)


def test_a_terminal_gets_the_live_table_and_no_colour_when_asked(project):
    # The agent goes on only once the table has shown it at work.
    project.script({"a": f'until [ -e "$HOME/go" ]; do sleep 0.1; done; {WRITE_OWN_FILE}'})
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    env = {**project.env, "TERM": "xterm-256color", "NO_COLOR": "1"}
    argv = (*SEGUE, "run", project.plan("a"))
    process = subprocess.Popen(argv, cwd=project.root, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    seen = b""
    try:
        while select.select([ours], [], [], 60)[0] and (more := _read(ours)):
            seen += more
            if re.search(rb"a +running +scripted +local", seen):
                (project.folder / "go").touch()
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)

    assert b"0 of 1 task completed" in seen and b"git merge" in seen
    assert not re.search(rb"\x1b\[(?:\d+;)*[349]\d[;m]", seen)


def _read(descriptor):
    try:
        return os.read(descriptor, 65536)
    except OSError:  # How Linux says that the other end has closed.
        return b""
