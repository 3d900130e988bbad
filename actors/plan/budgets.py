"""A budget that could not be measured is refused before anything starts."""

from collections.abc import Callable

from ..program_names import PROGRAM_NAMES
from .model import THIS_MACHINE, Agent, Plan, Task
from .problems import Problems, Where, listed, quoted


def check_budgets(plan: Plan, problems: Problems, at: Callable[[Task, str], Where]) -> None:
    found: dict[str, tuple[Task | None, str]] = {}
    agents: dict[str, Task | None] = {plan.integration.agent: None} if plan.budget and plan.integrate else {}
    for task in (task for task in plan.tasks if plan.budget or task.budget):
        owner = None if plan.budget else task
        agents |= dict.fromkeys(task.agents, owner)
        if hosts := [host for host in task.hosts if host != THIS_MACHINE]:
            message = f"segue reads usage on this machine only, so it cannot hold a budget on {listed(hosts)}"
            found.setdefault(message, (owner, "Remove `host`, or give budgets only to the other tasks."))
    for name, owner in agents.items():
        if plan.backend != "superset" and name in plan.agents and _is_surely_silent(plan.agents[name]):
            fix = f"Have it append its usage to $SEGUE_USAGE, with reports_usage = true in [agents.{name}]"
            message = f"the agent {quoted(name)} reports no usage, so segue cannot hold a budget on it"
            found[message] = (owner, f"{fix}, or remove the budget.")
    for message, (owner, fix) in found.items():
        problems.add(at(owner, "budget") if owner else ("budget",), message, fix)


def _is_surely_silent(agent: Agent) -> bool:
    """Whether a command that names a built-in program really runs it is found out when the run starts."""
    names_a_program = any(name in word for word in agent.command for name in PROGRAM_NAMES)
    return not (agent.like or agent.reports_usage or agent.protocol == "acp" or names_a_program)
