"""Monitoring calls to `superset`, and how soon a finished worker is noticed, in virtual time.

The baseline reads each worker every 5 s from its launch. It is worked out from the same run's facts, and
is given replies that take no time.
"""

from collections import Counter
from statistics import median, quantiles

from segue.actors.plan.parse import parse_plan
from segue.actors.protocol.values import WORKER_PREFIX
from segue.actors.protocol.worker_events import Reported
from segue.simulator.simulation import Simulation
from segue.simulator.world.facts import AgentStarted, TurnEnded
from segue.simulator.world.options import Options

from .graphs import layers, plan_text
from .measuring import Row

READ_EVERY_MS = 5_000
MONITORING = ("snapshot", "agents read", "agents wait", "terminals read")
# With the delay before the report, a worker takes ten minutes on average.
OPTIONS = Options(
    work_ms=(554_000, 614_000), report_delay_ms=(2_000, 30_000), never_commits_share=0.2, chatter_ms=10_000
)


def watched(generation, workers, seed):
    """segue's calls, the baseline's, and each one's delays in seconds."""
    plan = parse_plan(plan_text(layers(1, workers), workers).encode(), "plan.json")
    simulation = Simulation(plan, seed, generation, options=OPTIONS)
    noticed_ms = {}

    def notice(step):
        if any(isinstance(event, Reported) for event in step.events):
            noticed_ms[step.actor.removeprefix(WORKER_PREFIX)] = simulation.timeline.now_ms

    simulation.driver.on_step.append(notice)
    assert simulation.run().state == "completed"
    world = simulation.world
    started_ms = {fact.task: fact.at_ms for fact in world.facts if isinstance(fact, AgentStarted)}
    ended_ms = {fact.task: fact.at_ms for fact in world.facts if isinstance(fact, TurnEnded)}
    spans_ms = [ended_ms[task] - started_ms[task] for task in ended_ms]
    return (
        Counter({command: world.calls[command] for command in MONITORING}),
        sum(-(-span_ms // READ_EVERY_MS) for span_ms in spans_ms),
        [(noticed_ms[task] - ended_ms[task]) / 1000 for task in ended_ms],
        [-span_ms % READ_EVERY_MS / 1000 for span_ms in spans_ms],
    )


def compare(name, generation, workers, seeds, share, late=None):
    calls, reads, ours, theirs = zip(
        *(watched(generation, workers, seed) for seed in range(seeds)), strict=True
    )
    calls = sum(calls, Counter())
    ours, theirs = ([delay for run in delays for delay in run] for delays in (ours, theirs))
    note = ", ".join(f"{command} {count / seeds:.0f}" for command, count in calls.items())
    yield Row(f"{name}, calls", calls.total() / seeds, sum(reads) / seeds, "a run", at_most=share, note=note)
    yield Row(f"{name}, median delay", median(ours), median(theirs), "s", at_most=1)
    worst = (quantiles(delays, n=20)[-1] for delays in (ours, theirs))
    yield Row(f"{name}, 95th percentile", *worst, "s", at_most=late)


def measure(_):
    yield from compare("newer CLI, 50 workers", "full", 50, seeds=20, share=1 / 25)
    yield from compare("1.24, 10 workers", "basic", 10, seeds=100, share=1 / 2, late=2)
