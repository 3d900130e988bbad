"""The conversation's table is whole, says what really happens, and is what the docs draw."""

from itertools import product
from pathlib import Path
from typing import get_args

from segue.actors.agents.channel import AgentEvent
from segue.actors.agents.channels import CHANNELS
from segue.actors.protocol.worker_events import WorkerEvent
from segue.actors.worker.conversation import table
from segue.actors.worker.conversation.table import TABLE, Stage
from segue.actors.worker.state import appliers, root
from segue.simulator.sweep.scenario import Scenario
from segue.simulator.sweep.trial import Trial
from segue.simulator.world.options import Options
from support.world import plan_of

ARCHITECTURE = Path(__file__).parents[3] / "docs/architecture.md"
FAULTS = [
    "lying",
    "blocked",
    "missing-marker",
    "usage-limit",
    "failed-login",
    "silent",
    "agent-crash",
    "lost-terminal",
    "dead-server",
    "full-context",
]
BUDGET_FAULTS = ["ignored-interrupt", "runaway", "permission", "trust-dialog"]


def diagram():
    events = {}
    for row in TABLE:
        for stage in row.leads_to:
            events.setdefault((row.stage.name, stage.name), []).append(row.event.__name__)
    arrows = (f"    {old} --> {new}: {', '.join(names)}\n" for (old, new), names in events.items())
    return f"```mermaid\nstateDiagram-v2\n{''.join(arrows)}```"


def test_the_docs_draw_the_table():
    assert diagram() in ARCHITECTURE.read_text(), f"Put this in {ARCHITECTURE.name}:\n{diagram()}"


def test_every_event_has_a_row_that_needs_no_more_than_an_agent_or_none():
    last_rows = {row.event: row.stage for row in TABLE}

    assert set(last_rows) == set(get_args(AgentEvent))
    assert set(last_rows.values()) == {Stage.RUNNING, Stage.NO_AGENT, Stage.CLOSING}


def test_every_arrow_is_taken_in_simulated_runs(monkeypatch):
    untaken, row_for = {(row, stage) for row in TABLE for stage in row.leads_to}, table.row_for

    def watched(worker, event):
        row = row_for(worker, event)

        def action(worker, event):
            row.action(worker, event)
            reached = {stage for stage in row.leads_to if stage.holds(worker)}
            if row.stage.holds(worker):
                reached.discard(Stage.RUNNING)
            untaken.difference_update((row, stage) for stage in reached)

        return row._replace(action=action)

    monkeypatch.setattr(table, "row_for", watched)
    runs = product(FAULTS, ("basic", "full", "local"), ({}, {"fallback": "codex"}))
    for seed, (fault, outside, keys) in enumerate(runs):
        plan = plan_of({"id": "a", "checks": ["test"], "timeout": "5m", **keys})
        options = Options("local" if outside == "local" else "superset")
        generation = "basic" if outside == "basic" else "full"
        Trial(
            Scenario(
                plan,
                seed,
                generation,
                {fault: 1 if fault == "missing-marker" else 0.8, "lost-session": 0.5},
                options=options,
                heal_ms=900_000,
            )
        ).run()

    for seed, fault in product(range(3), BUDGET_FAULTS):
        plan = plan_of("a", "b", "c", budget={"tokens": 1})
        rates = {fault: 0.6 if fault in ("trust-dialog", "permission") else 1}
        Trial(Scenario(plan, seed, rates=rates, options=Options("local"), heal_ms=900_000)).run()

    assert not [(row.stage.name, row.event.__name__, stage.name) for row, stage in untaken]


def test_every_event_changes_some_part():
    parts = (*appliers.PARTS.values(), root.APPLIERS, *(kind.appliers for kind in CHANNELS))

    assert {kind for part in parts for kind in part.table} == set(get_args(WorkerEvent))
