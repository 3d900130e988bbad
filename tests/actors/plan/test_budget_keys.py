import pytest

from segue.actors.errors import SegueError
from segue.actors.operations.run.preflight import check_prices
from segue.actors.plan.model import Budget
from segue.actors.plan.parse import parse_plan

TASK = '\n[[tasks]]\nid = "a"\nobjective = "Do it."\n'
OWN = '[agents.mine]\ncommand = ["mine"]\n'


def parsed(text, name="plan.toml"):
    return parse_plan(text.encode(), name)


def test_the_runs_budget_is_not_each_tasks():
    plan = parsed(
        "budget = { usd = 20, tokens = 5_000_000 }\n[defaults]\nbudget = { usd = 0.5 }"
        + TASK
        + '[[tasks]]\nid = "b-{name}"\nobjective = "Do it."\nfor_each = ["x"]\nbudget = { tokens = 1e6 }'
    )

    assert plan.budget == Budget(20, 5_000_000)
    assert [task.budget for task in plan.tasks] == [Budget(0.5), Budget(tokens=1_000_000)]


def test_yaml_takes_what_people_type():
    text = "budget: {usd: $2.50, tokens: 5_000}\ntasks: [{id: a, objective: Do it.}]"

    assert parsed(text, "plan.yaml").budget == Budget(2.5, 5000)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("budget = 20" + TASK, "usd = 20"),
        ("budget = {}" + TASK, "empty"),
        ("budget = { dollars = 3 }" + TASK, '"usd"'),
        *((f"budget = {{ usd = {bad} }}" + TASK, "above zero") for bad in ("0", "-1", "nan", "inf", "true")),
        ("budget = { tokens = 1.5 }" + TASK, "whole number"),
        ("budget = { usd = 1 }" + TASK + 'host = "north"', "this machine only"),
        (TASK + 'host = "north"\nbudget = { usd = 1 }', "this machine only"),
        ("budget = { usd = 1 }\n" + OWN + TASK + 'review = "mine"', "reports_usage"),
    ],
)
def test_a_budget_that_is_wrong_or_cannot_be_measured_is_refused(text, complaint):
    with pytest.raises(SegueError, match=complaint):
        parsed(text)


def test_only_the_tasks_under_a_budget_must_be_measurable():
    other = '[[tasks]]\nid = "b"\nobjective = "Do it."\nagent = "mine"\n'

    assert parsed(OWN + TASK + "budget = { usd = 1 }\n" + other).tasks[0].budget == Budget(1)


def test_dollars_alone_need_a_price_for_a_model_that_the_plan_names():
    def plan(budget, agent, model):
        return parsed(f'budget = {{ {budget} }}{TASK}agent = "{agent}"\nmodel = "{model}"')

    with pytest.raises(SegueError, match="no price for home-made"):
        check_prices(plan("usd = 1", "codex", "home-made"))
    check_prices(plan("usd = 1, tokens = 9", "codex", "home-made"))
    check_prices(plan("usd = 1", "codex", "gpt-5"))
    check_prices(plan("usd = 1", "claude", "opus"))
    check_prices(plan("usd = 1", "gemini", "flash"))
