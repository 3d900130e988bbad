"""From a plan file's bytes to a resolved `Plan`.

The steps are `document` (any format to plain values), `keys` (each value read by its key), `tasks`
(defaults and templates) and `rules` (what must hold between the parts). A bad value is noted and left
out, and reading goes on, so one error lists every problem.
"""

import re
from typing import cast

from msgspec.structs import replace

from ..program_names import PROGRAM_NAMES
from . import keys, values
from .document import read_document
from .kinds import Table
from .model import THIS_MACHINE, Agent, Check, Host, Integrate, Permissions, Plan, Task
from .placeholders import has_placeholder
from .problems import Problems, Where, printable, quoted
from .rules import check_rules
from .tasks import Attach, Expand, Resolver, Written, unique


def parse_plan(
    data: bytes,
    filename: str,
    *,
    expand: Expand | None = None,
    folder: str = "",
    attach: Attach | None = None,
) -> Plan:
    """The plan, or a `PlanError` with all its problems.

    `expand` gives a `for_each` glob's paths. `folder` anchors relative attachments. `attach` gives an
    attachment's full path, or raises `InvalidError`.
    """
    problems = Problems(printable(filename))
    top = _read_keys(read_document(data, filename, problems), problems)
    defaults: Table = top.get("defaults", Table(("defaults",)))
    integrate = Written(top.get("integrate", Table(("integrate",))), defaults, top)
    resolver = Resolver(problems, expand, folder, attach)
    for table in top.get("tasks", ()):
        resolver.add(Written(table, defaults, top))
    resolver.link()
    tasks = tuple(resolver.tasks.values())
    plan = Plan(
        name=top.get("name") or _name_of(filename),
        max_parallel=top.get("max_parallel", keys.default(keys.PLAN_KEYS, "max_parallel")),
        tasks=tasks,
        integration=_integration(integrate, tasks),
        integrate="integrate" in top,
        backend=top.get("backend", "auto"),
        base=top.get("base"),
        context=top.get("context", ""),
        project=top.get("project"),
        remote=top.get("remote"),
        agents={name: _agent(name, table, problems) for name, table in top.get("agents", {}).items()},
        hosts={name: Host(**table) for name, table in top.get("hosts", {}).items()},
        permissions=Permissions(**top["permissions"]) if "permissions" in top else None,
        regenerate=top.get("regenerate", {}),
        notify=top.get("notify"),
        close_terminals=top.get("close_terminals", False),
        budget=top.get("budget"),
    )

    def at(task: Task | None, key: str) -> Where:
        return (resolver.written[task.id] if task else integrate).at(key)

    check_rules(plan, problems, at)
    for host in plan.hosts:
        if plan.backend == "local" and host != THIS_MACHINE:
            fix = 'Use backend = "superset", or remove this table.'
            problems.add(("hosts", host), "the local backend runs on this machine only", fix)
    problems.raise_any()
    return plan


def _read_keys(document: object, problems: Problems) -> Table:
    if not isinstance(document, dict):
        message = f"a plan is a table with a `tasks` key, and this file holds {values.describe(document)}"
        raise problems.fatal((), message, "Put the list of tasks under `tasks`, or run `segue init`.")
    entries = cast(dict[str, object], document)
    ours = {key: value for key, value in entries.items() if not re.match(keys.NOT_FOR_SEGUE, key)}
    return keys.PLAN.read(ours, (), problems)


def _name_of(filename: str) -> str:
    base = filename.rpartition("/")[2]
    return printable(re.sub(r"(?i)(\.(toml|ya?ml|jsonc?|txt))+$", "", base)).strip() or "plan"


def _agent(name: str, table: Table, problems: Problems) -> Agent:
    agent = Agent(**table)
    if agent.command and not agent.command[0]:
        problems.add(table.at("command"), "the program's name is empty", "Begin the list with the program.")
    if agent.protocol == "acp":
        _check_acp(name, agent, table, problems)
        return agent
    if agent.command or "like" in table.spelled:
        return agent
    if name in PROGRAM_NAMES:
        return replace(agent, like=name)
    if "command" in table or "command" not in table.spelled:
        problems.add(
            table.where,
            f"the agent {quoted(name)} is not built in, and has no command",
            'Add command = ["program", "{prompt}"], or like = "claude" to vary a built-in agent.',
        )
    return agent


def _check_acp(name: str, agent: Agent, table: Table, problems: Problems) -> None:
    if not agent.command and ("command" in table or "command" not in table.spelled):
        fix = 'Add the one that starts it as an ACP agent, such as command = ["gemini", "--acp"].'
        problems.add(table.where, f"the ACP agent {quoted(name)} has no command", fix)
    for key, words in (("command", agent.command), ("args", agent.args)):
        if any("{prompt}" in word for word in words):
            problems.add(table.at(key), "an ACP agent gets its prompt as a message", "Remove {prompt}.")


def _integration(written: Written, tasks: tuple[Task, ...]) -> Integrate:
    """What the defaults say about one item of a template has no meaning for the merged result."""
    settings = written.settings()
    agent: str = settings["agent"]
    return Integrate(
        agent=tasks[0].agent if tasks and has_placeholder(agent) else agent,
        attempts=settings["attempts"],
        timeout_ms=settings["timeout"],
        checks=tuple(
            check for check in settings.get("checks", ()) if _whole(check.run, written.own, "checks")
        ),
        setup=tuple(_for_all(each) for each in settings["setup"] if _whole(each.run, written.own, "setup")),
        copy=unique(
            *(pattern for pattern in settings["copy"] if not has_placeholder(pattern)),
            *(pattern for task in tasks if not task.read_only for pattern in task.copy),
        ),
        protect=tuple(pattern for pattern in settings["protect"] if not has_placeholder(pattern)),
        history=settings.get("history", keys.default(keys.INTEGRATE_KEYS, "history")),
    )


def _for_all(command: Check) -> Check:
    is_of_an_item = any(map(has_placeholder, (*command.inputs, *command.outputs)))
    return replace(command, inputs=(), outputs=()) if is_of_an_item else command


def _whole(command: str, integrate: Table, key: str) -> bool:
    return not has_placeholder(command) or any(check.run == command for check in integrate.get(key, ()))
