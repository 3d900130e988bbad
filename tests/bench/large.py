"""`simulate`, `why` and `report --html` on 2,000 tasks. Each figure is the whole command's CPU."""

from functools import partial
from statistics import median

from support.project import SEGUE

from .graphs import layers, write_plan
from .measuring import Row, cost_of, in_turn, load


def cpu_s_in_turn(*commands):
    runs = in_turn(3, *(partial(cost_of, (*SEGUE, *words)) for words in commands))
    return [median(cost.cpu_s for cost in costs) for costs in runs]


def measure(folder):
    trace = folder / "trace.jsonl"
    large, small = (write_plan(folder, layers(depth, 20), 20, checks=["true"]) for depth in (100, 10))
    both = cpu_s_in_turn(("simulate", large), ("simulate", small))
    yield Row("simulate, beside 200 tasks", *both, "s", at_most=12, note=load())
    cost_of((*SEGUE, "simulate", large, "--trace", trace))
    status, why, page = cpu_s_in_turn(
        ("status", trace), ("why", "t50x3", "--run", trace), ("report", trace, "--html", folder / "page.html")
    )
    yield Row("why, beside status", why, status, "s", at_most=4)
    yield Row("report --html, beside status", page, status, "s", at_most=6)
