import os
import shutil
import subprocess
from itertools import combinations

import pytest

from segue.actors.protocol.commands import Approve
from segue.cli.views.history.tracks import History
from segue.cli.views.page import viewer
from segue.cli.views.page.graph import lay_out
from segue.cli.views.page.render import html_report
from segue.cli.views.page.timeline import Timeline
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options
from support.page import Page
from support.played import MINUTE_MS, eventful, lied, plan_of, saved, unattended, wide_plan

HOUR_MS = 60 * MINUTE_MS
MARKUP = "\"'></script></title><img src=x onerror=alert(1)><!--"


def test_the_page_needs_nothing_but_itself(tmp_path):
    page = Page(html_report(saved(tmp_path, eventful())))

    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name in ("href", "src"))
    assert "url(" not in page.source
    assert "default-src 'none'" in page.source
    assert all(
        words in page.text for words in ("Claimed by the worker", "Verified by segue", "unchecked", "landed")
    )


def test_a_plans_words_stay_text(tmp_path):
    plan = plan_of(
        {"id": MARKUP, "objective": MARKUP, "acceptance": [MARKUP], "checks": [f"echo {MARKUP}"]}, name=MARKUP
    )

    page = Page(html_report(saved(tmp_path, unattended(plan))))

    assert (page.tags["script"], page.tags["img"]) == (2, 0)
    assert not any(name.startswith("on") for name, _ in page.attributes)
    assert page.text.count(MARKUP) >= 5
    assert any(MARKUP in line[2] for step in page.data["steps"] for line in step[-1])


def test_the_timeline_has_the_critical_path_and_each_kind_of_wait(tmp_path):
    history = History.of(saved(tmp_path, eventful()))

    timeline = Timeline(history)

    assert timeline.critical == ["schema", "ui", "e2e"]
    assert history.last.elapsed_ms * 0.9 < sum(timeline.critical_ms.values()) <= history.last.elapsed_ms
    assert MINUTE_MS < timeline.waits_ms["host"] < 4 * MINUTE_MS
    assert MINUTE_MS < timeline.waits_ms["limit"] < 4 * MINUTE_MS
    assert timeline.waits_ms["person"] >= 2 * MINUTE_MS
    assert History.of(saved(tmp_path, lied())).rejected_claims == 2


def test_a_night_with_segue_stopped_counts_as_waiting_and_is_drawn_short(tmp_path):
    options = Options(permission_prompts=1, permission_kinds=("uncovered",))
    simulation = Simulation(plan_of("api", permissions={"allow": ["pytest *"]}), options=options)
    simulation.run()
    simulation.driver.kill()
    simulation.timeline.after(8 * HOUR_MS, lambda: simulation.driver.steer(Approve("api")))
    simulation.timeline.run(lambda: False, simulation.timeline.now_ms + 8 * HOUR_MS)
    assert simulation.run().state == "completed"

    timeline = Timeline(History.of(saved(tmp_path, bytes(simulation.driver.disk))))

    assert timeline.waits_ms["person"] == pytest.approx(8 * HOUR_MS, abs=MINUTE_MS)
    (night,) = timeline.axis.folds
    assert timeline.axis.width(*night) < 15


@pytest.mark.parametrize("size", [1, 30, 200])
def test_no_two_tasks_overlap_and_edges_run_left_to_right(size):
    graph = lay_out(wide_plan(size))
    at = {node.task: node for node in graph.nodes}

    assert len(at) == size
    assert all(at[edge.parent].x + graph.node_width < at[edge.child].x for edge in graph.edges)
    assert all(0 <= node.y <= graph.height - graph.node_height for node in graph.nodes)
    for a, b in combinations(graph.nodes, 2):
        assert abs(a.x - b.x) >= graph.node_width or abs(a.y - b.y) >= graph.node_height


def test_a_long_trace_keeps_its_failures_within_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "STEPS_MAX", 30)

    data = Page(html_report(saved(tmp_path, eventful()))).data

    assert len(data["steps"]) == 30
    assert data["steps"][-1][0] == data["total"]
    assert any("Not accepted" in line[2] for step in data["steps"] for line in step[-1])


def test_a_trace_with_no_step_has_a_page(tmp_path):
    header = lied().partition(b"\n")[0] + b"\n"

    assert "0 of 4 tasks completed" in Page(html_report(saved(tmp_path, header))).text


@pytest.mark.slow
@pytest.mark.skipif(shutil.which("chromium") is None, reason="needs Chromium")
def test_the_viewer_starts_in_a_browser_with_a_silent_console(tmp_path):
    file = tmp_path / "report.html"
    file.write_text(html_report(saved(tmp_path, lied())))
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-sync"
    quiet += " --disable-background-networking --disable-component-update"
    flags = [*quiet.split(), *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={tmp_path}/profile"]

    done = subprocess.run(
        ["chromium", "--headless", *flags, "--enable-logging=stderr", "--dump-dom", file.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert ":CONSOLE" not in done.stderr
    assert "worker:api · result of check (exit 1)" in Page(done.stdout).text
