"""Makes up a plan from a seed. Each plan uses a few features, so that every mix of them comes up."""

import json
from random import Random
from typing import Any

from ...actors.plan.model import Plan
from ...actors.plan.parse import parse_plan
from ..world.options import Backend

Table = dict[str, Any]

_TASK_COUNTS = (5, 11)
_FEATURES = (
    *("hosts", "integrate", "permissions", "regenerate", "readers", "shared", "review", "fallback"),
    *("setup", "clean", "commit", "protect", "tables", "unscoped", "copy", "close", "strict", "merges"),
    "password",
)
_LIKE_PASSWORDS = ("postgres", "postgres-schema", "shop4db7x")
"""The modelled machine takes its password from such a name."""
_RULES: Table = {"allow": ["pytest *", "git commit *"], "deny": ["git push *"]}
_OVER_ACP: Table = {"protocol": "acp", "command": ["standin-acp"]}
_PACKAGES: Table = {
    "run": "fetch packages",
    "inputs": ["README.md", "deps.lock"],
    "outputs": ["node_modules"],
}
_SETUPS = (_PACKAGES, "install", _PACKAGES, {"run": "compile", "inputs": ["src/**"], "outputs": ["compiled"]})
_HOSTS = ("local", "north", "south")


def plan_for(dice: Random, backend: Backend = "superset") -> Plan:
    features = {feature for feature in _FEATURES if dice.random() < 0.4}
    features -= {"hosts"} if backend == "local" else set()
    agents = dice.choice((("claude",), ("claude", "codex"), ("claude", "codex", "script"), ("script",)))
    tasks: list[Table] = []
    for number in range(dice.randint(*_TASK_COUNTS)):
        id = dice.choice(_LIKE_PASSWORDS) if "password" in features and number == 1 else f"t{number}"
        tasks.append(_task(dice, id, features, agents, tasks))
    plan: Table = {"name": "seed", "max_parallel": dice.randint(1, 5), "tasks": tasks}
    plan["defaults"] = {
        "agent": agents[0],
        "timeout": dice.choice(("5m", "15m")),
        "attempts": dice.randint(1, 4),
    }
    if backend == "local":
        plan["agents"] = {"script": {"command": ["standin", "{prompt}"]}}
        for name, every in (("script", 2), ("codex", 3)):
            plan["agents"] |= {name: _OVER_ACP} if len(tasks) % every == 0 else {}
    extras: dict[str, Table] = {
        "hosts": {"remote": "origin", "hosts": {"north": {"max_parallel": 2}}},
        "integrate": {"integrate": {"checks": ["test all"]}},
        "merges": {"integrate": {"checks": ["test all"], "history": "merges"}} if len(tasks) % 3 == 0 else {},
        "permissions": {"permissions": _RULES | {"everyday": len(tasks) % 3 != 1}},
        "regenerate": {"regenerate": {"deps.lock": "relock"}},
        "copy": {"copy": [".env"], "copy_to_hosts": True},
        "protect": {"protect": ["tests/**"]},
        "close": {"close_terminals": True, "notify": "ring"},
    }
    for feature, keys in extras.items():
        plan |= keys if feature in features else {}
    return parse_plan(json.dumps(plan).encode(), "seed.json")


def _task(dice: Random, id: str, features: set[str], agents: tuple[str, ...], earlier: list[Table]) -> Table:
    def uses(feature: str, share: float) -> bool:
        return feature in features and dice.random() < share

    parents = dice.sample(earlier, min(len(earlier), dice.choice((0, 0, 1, 1, 2, 3))))
    task: Table = {"id": id, "objective": f"Do {id}.", "after": [parent["id"] for parent in parents]}
    task["agent"] = dice.choice(agents)
    if dice.random() < 0.8:
        task["checks"] = [f"test {id}"]
    if uses("tables", 0.5):
        task["checks"] = [{"run": f"test {id}", "lock": "db", "retries": 1, "timeout": "2m"}, "lint"]
    if uses("readers", 0.4):
        task["read_only"] = True
    elif not uses("unscoped", 0.6):
        task["files"] = [f"src/{id}/**", "src/shared.txt"]
    if uses("shared", 0.5):
        task["workspace"] = dice.choice(("one", "two"))
    elif uses("hosts", 0.7):
        task["host"] = dice.sample(_HOSTS, dice.randint(1, 2))
    if uses("review", 0.4) and "read_only" not in task:
        task["review"] = dice.choice(("human", *agents))
    if uses("fallback", 0.5):
        task["fallback"] = "codex" if task["agent"] == "claude" else "claude"
    for feature, keys in (
        ("setup", {"setup": [_SETUPS[len(earlier) % len(_SETUPS)]]}),
        ("clean", {"verify": "workspace" if len(earlier) % 3 == 2 else "clean"}),
        ("strict", {"changed_tests": "refuse"}),
        ("commit", {"commit": "agent"}),
    ):
        task |= keys if uses(feature, 0.5) else {}
    return task
