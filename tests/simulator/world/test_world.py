"""Choosing faults, and getting the same world again."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from segue.actors.errors import SegueError
from segue.simulator.world.faults import FAULTS, FORGE_FAULTS, TYPICAL_RATES
from segue.simulator.world.world import World
from support.stir import BUSY_PLAN, stir
from support.world import Clock, Rig, plan_of

THE_DRIVERS = {"crash", "torn-trace", "sleep", "clock-jump", "reboot", "branch-meddling", "moving-base"}
OF_A_PULL_REQUEST = {"pull-request", *FORGE_FAULTS}
OF_TMUX = {"lost-socket", "dead-server", "ignored-hang-up", "old-tmux", "lost-session", "slow-resume"}
OF_ACP = {"torn-order", "repeated-order", "dead-holder", "hung-handshake", "flood", "withdrawn-request"}
OF_ACP |= {"ignored-cancel", "late-words"}
OF_OTHER_PLANS = {"committed-secret", "weakened-test", "one-sided-repair", "no-findings"}
OF_OTHER_PLANS |= {"own-path", "edited-output", "emptied-store", "everyday-request", "linked-path"}
OF_OTHER_PLANS |= {"no-list", "empty-list", "untidy-list", "hostile-items", "quoted-answer"}
OF_OTHER_PLANS |= {"runaway", "late-usage-record", "no-usage-record", "unpriced-model"}
OF_OTHER_PLANS |= {"ignored-interrupt", "slow-first-reply"}
"""Stories and planted bugs have these strike."""


def test_a_misspelt_fault_gets_a_suggestion():
    with pytest.raises(SegueError, match="no fault named") as raised:
        World(plan_of(), Clock(), faults=["host_ofline"])
    assert "host-offline" in raised.value.fix


def test_the_driver_draws_on_the_same_decisions():
    def decisions(world):
        return [world.strikes("sleep") and world.extent(1, 10**9) for _ in range(20)]

    first = World(plan_of(), Clock(), 3, faults={"sleep": 0.5})
    drawn = decisions(first)
    assert 0 < drawn.count(False) < 20
    assert decisions(World(plan_of(), Clock(), 3, replay=first.injections)) == drawn
    first.heal()
    assert not any(decisions(first))


def test_every_fault_can_strike():
    rates = {name: 2 * rate for name, rate in TYPICAL_RATES.items()} | {"wrong-base": 1, "hook-refusal": 1}
    counts = sum((stir(seed, rates).fault_counts for seed in range(50)), Counter())
    # With all of those, few reviewers get as far as a verdict.
    for fault in ("review-rejection", "hedged-verdict"):
        counts += stir(0, {fault: 1}).fault_counts
    assert set(counts) == set(FAULTS) - THE_DRIVERS - OF_TMUX - OF_ACP - OF_OTHER_PLANS - OF_A_PULL_REQUEST


@pytest.mark.parametrize("seed", range(4))
def test_a_list_of_injections_replays_the_world(seed):
    first = stir(seed, FAULTS)
    again = stir(seed, replay=first.injections)
    assert len(first.injections) > 5
    assert (again.injections, again.facts) == (first.injections, first.facts)


def test_a_seed_gives_the_same_world_in_any_process():
    script = "from support.stir import *; print([stir(seed, World.FAULTS).facts for seed in (1, 2)])"
    tests = str(Path(__file__).parents[2])
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": value, "PYTHONPATH": tests}
        )
        for value in ("1", "2")
    }
    assert printed == {f"{[stir(seed, FAULTS).facts for seed in (1, 2)]}\n".encode()}


def test_prompts_are_dealt_over_the_agents_that_can_ask():
    dealt = Rig(BUSY_PLAN, permission_prompts=30).world.fleet.context.planned_requests
    assert sum(map(len, dealt.values())) == 30
    assert set(dealt) == {task.id for task in BUSY_PLAN.tasks if task.agent != "mine"}
