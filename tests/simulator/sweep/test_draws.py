"""Whatever a person can say or edit is drawn. These fail when a new command or plan key is not."""

from random import Random
from typing import get_args

import pytest

from segue.actors.plan.model import Integrate, Plan, Task
from segue.actors.protocol.commands import Amend, Command
from segue.simulator.sweep.edits import EDITS, Edit, edited
from segue.simulator.sweep.plans import plan_for
from segue.simulator.sweep.steering import STORIES
from segue.simulator.sweep.swarm import scenario_for
from segue.simulator.world.faults import LIST_FAULTS

NOT_EDITED = {
    "task.template": "it comes of `for_each`",
    **dict.fromkeys(("task.items_from", "task.lists_items", "task.item"), "they come of `for_each`"),
    "task.planning": "only `segue plan` sets it",
    "plan.backend": "`resume --plan` keeps the run's",
    "plan.tasks": "by the edits of tasks",
    "plan.integration": "by the edits of its keys",
}


def test_every_command_has_its_stories():
    assert set(STORIES) == set(get_args(Command))


def test_every_key_of_a_plan_has_an_edit():
    records = {"plan": Plan, "task": Task, "integration": Integrate}
    keys = {f"{name}.{key}" for name, record in records.items() for key in record.__struct_fields__}

    assert keys - set(EDITS) == set(NOT_EDITED)


@pytest.mark.slow
def test_seeds_draw_every_command_and_every_edit():
    actions = [each.command for seed in range(600) for each in scenario_for(seed).scheduled_commands]

    assert {Amend if isinstance(each, Edit) else type(each) for each in actions} == set(get_args(Command))
    assert {each.name for each in actions if isinstance(each, Edit)} == set(EDITS)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_gives_another_plan_that_would_load(name):
    plans = (plan_for(Random(seed)) for seed in range(40))

    assert any(edited(plan, Edit(name, "t2"), plan) not in (None, plan) for plan in plans)


@pytest.mark.slow
def test_most_plans_with_a_template_may_meet_each_fault_of_lists():
    drawn = [each for each in map(scenario_for, range(600)) if any(t.items_from for t in each.plan.tasks)]

    for fault in LIST_FAULTS:
        assert sum(fault in each.rates for each in drawn) > len(drawn) / 2, fault
