"""Simulated traces with plenty in them, for the commands that only read."""

import json
import shlex
from functools import cache
from random import Random

from msgspec.structs import replace
from typer.testing import CliRunner

from segue.actors.plan.parse import parse_plan
from segue.actors.protocol.commands import Answer, Approve, Deny
from segue.actors.trace.codec import decode_header
from segue.actors.trace.format import line_of
from segue.cli.app import build
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options, Outage, UsageLimit

MINUTE_MS = 60_000


def plan_of(*tasks, **top):
    tasks = [{"objective": "Do it.", **({"id": task} if isinstance(task, str) else task)} for task in tasks]
    return parse_plan(json.dumps({"name": "shop", "tasks": tasks, **top}).encode(), "plan.json")


def checkout_plan(**top):
    def task(id, objective, *after, **more):
        checks = [f"pytest tests/{id}"]
        return {
            "id": id,
            "objective": objective,
            "after": after,
            "files": [f"{id}/**"],
            "checks": checks,
            **more,
        }

    return plan_of(
        task("schema", "Add the orders and order_items tables, with a migration."),
        task("api", "Add POST /orders. Reject an empty cart with 422.", "schema", review="codex"),
        task("ui", "Build the checkout page on the new endpoint.", "schema", agent="codex", host="studio"),
        task("docs", "Describe the checkout flow for integrators.", "schema", checks=[]),
        task("e2e", "Cover a whole purchase in the browser tests.", "api", "ui"),
        name="checkout",
        remote="origin",
        integrate={"checks": ["pytest"]},
        permissions={"allow": ["pytest *"], "deny": ["git push *"]},
        **top,
    )


def wide_plan(size):
    dice, tasks = Random(size), []
    for number in range(size):
        earlier = [task["id"] for task in tasks[-40:-8]]
        id = f"move-pkg-{number:03}"
        after = dice.sample(earlier, min(len(earlier), dice.choice((1, 1, 2))))
        tasks.append({"id": id, "after": after, "files": [f"{id}/**"], "checks": [f"npm test -w {id}"]})
    return plan_of(*tasks, name="migration", max_parallel=12)


def attend(simulation, delay_ms=2 * MINUTE_MS):
    """Runs to the end, as a person who takes that long over each question."""
    for _ in range(200):
        summary = simulation.run()
        if not summary.questions:
            return summary
        timeline = simulation.timeline
        timeline.run(lambda: False, timeline.now_ms + delay_ms)
        for asked in list(simulation.driver.ledger.coordinator.questions.open.values()):
            yes, no = asked.question.approvable, asked.question.deniable
            simulation.driver.steer(
                Approve(asked.id) if yes else Deny(asked.id) if no else Answer(asked.id, "Use the first.")
            )
    raise AssertionError("The questions never ended.")


@cache
def eventful():
    """It completes, after a false DONE, prompts, an outage and a usage limit."""
    options = Options(
        outages=(Outage("studio", 3 * MINUTE_MS, 2 * MINUTE_MS),),
        limits=(UsageLimit("claude", 2 * MINUTE_MS, 2 * MINUTE_MS),),
        permission_prompts=3,
    )
    simulation = Simulation(checkout_plan(), 3, faults={"lying": 0.3}, options=options)
    attend(simulation)
    return bytes(simulation.driver.disk)


@cache
def lied():
    """`api` claims done twice with failing checks, so `ui` and `e2e` never start."""
    plan = plan_of(
        {"id": "api", "checks": ["pytest tests/api"], "attempts": 2},
        {"id": "ui", "after": ["api"]},
        {"id": "e2e", "after": ["ui"]},
        "docs",
    )
    return unattended(plan, faults={"lying": 1})


def unattended(plan, **circumstances):
    simulation = Simulation(plan, **circumstances)
    simulation.run()
    return bytes(simulation.driver.disk)


def saved(folder, trace, name="copy.jsonl"):
    (folder / name).write_bytes(trace)
    return folder / name


@cache
def asking():
    """`one` and `two` each wait for leave to run a command, and `last` waits for them."""
    plan = plan_of("one", "two", {"id": "last", "after": ["one", "two"]}, permissions={"allow": ["pytest *"]})
    return unattended(plan, options=Options(permission_prompts=3, permission_kinds=("uncovered",)))


def as_own_run(folder, trace, program="false"):
    """The trace, as if this machine had made it with `program` as its Superset CLI."""
    first, _, rest = trace.partition(b"\n")
    header = decode_header(first + b"\n", "the trace")
    environment = replace(header.environment, simulated=False, folder=str(folder), program=str(program))
    return saved(folder, line_of(replace(header, environment=environment)) + rest, "trace.jsonl")


def script(path, text):
    """A program that notes its arguments in PATH.calls."""
    path.write_text(f'#!/bin/sh\necho "$*" >> {shlex.quote(str(path))}.calls\n{text}\n')
    path.chmod(0o700)
    return path


def invoke(command, *words, exit=0):
    """Raises the `SegueError` that the command line would print."""
    result = CliRunner().invoke(build(command), [command, *map(str, words)], catch_exceptions=False)
    assert result.exit_code == exit, result.output
    return result


def invoke_json(command, *words, exit=0):
    return json.loads(invoke(command, *words, "--json", exit=exit).stdout)
