"""The agent configurations that every modelled host offers: enough for any plan."""

from typing import NamedTuple

from ....actors.plan.model import Plan
from ..agents.frames import Program
from ..context import hex_digits

_SKIP_FLAGS: dict[Program, tuple[str, ...]] = {
    "claude": ("--dangerously-skip-permissions",),
    "codex": ("--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"),
    "plain": (),
}
_EFFORTS = ("low", "medium", "high", "xhigh", "max")


class Preset(NamedTuple):
    id: str
    name: str
    program: Program
    asks: bool
    efforts: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.name.capitalize()

    @property
    def argv(self) -> tuple[str, ...]:
        command = "standin" if self.program == "plain" else self.program
        return (command, *(() if self.asks else _SKIP_FLAGS[self.program]))


def presets_for(plan: Plan, asks: bool) -> list[Preset]:
    """Names that are not Claude or Codex, nor `like` them, get a plain program."""
    names = ["claude", "codex", plan.integration.agent, *plan.agents]
    efforts: dict[str, None] = {}
    for task in plan.tasks:
        names += task.agents
        if task.effort:
            efforts[task.effort] = None
    presets: list[Preset] = []
    for name in dict.fromkeys(names):
        if name == "superset":
            continue
        table = plan.agents.get(name)
        like = table.like if table and table.like else name
        program: Program = "claude" if like == "claude" else "codex" if like == "codex" else "plain"
        # The model cannot know what another program takes, so it takes what the plan asks for.
        takes = {"claude": _EFFORTS, "codex": _EFFORTS[:-1], "plain": tuple(efforts)}[program]
        digits = hex_digits(f"preset:{name}")
        presets.append(Preset(f"{digits[:8]}-0000-4000-8000-{digits[20:]}", name, program, asks, takes))
    return presets
