"""Every key of a plan as it is written. The parser and the JSON Schema both come from these tables."""

import re
from functools import partial
from typing import Any, cast

from ..program_names import PROGRAM_NAMES
from . import values
from .kinds import Key, Kind, Table, arguments, choice, many, named, scalar, setting, table, whole
from .limits import TASKS_MAX, TOKENS_MAX
from .model import EVERYWHERE, HUMAN, THIS_MACHINE, Allowance, Budget, Check, MessKind
from .problems import InvalidError, Problems, Where, quoted

NOBODY = ""
"""A `review` or `fallback` that was switched off."""


def _agent(value: object) -> str:
    name = values.name(value)
    if name.lower() == "superset":
        message = 'the agent "superset" is a chat, and has no terminal that segue could watch'
        raise InvalidError(message, f"Name a terminal agent, such as {', '.join(PROGRAM_NAMES)}.")
    return name


def _agent_or_nobody(value: object) -> str:
    word = setting(value).strip().lower()
    if word in values.TRUE_WORDS:
        raise InvalidError(f"{word} does not say who", 'Name an agent, such as "codex".')
    if word in (*values.FALSE_WORDS, "none", ""):
        return NOBODY
    return HUMAN if word == HUMAN else _agent(value)


def _host(value: object) -> str:
    name = values.name(value)
    if ", " in name:
        raise InvalidError(f"{quoted(name)} looks like several hosts", 'Write a list, as in ["one", "two"].')
    return THIS_MACHINE if name.lower() == "local" else name


def _variable(value: object) -> str:
    name = values.text(value)
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise InvalidError(f"{quoted(name)} is not a variable's name", "Use letters, digits and _.")
    return name


def _command(as_table: Kind, value: object, where: Where, problems: Problems) -> Check | None:
    if not isinstance(value, dict):
        return Check(values.prose(value), _CHECK_TIMEOUT_MS)
    found: Table = as_table.read(cast(object, value), where, problems)
    for given, lacking in (("inputs", "outputs"), ("outputs", "inputs")):
        if found.get(given) and cast(dict[str, object], value).get(lacking) in (None, [], ""):
            fix = 'Give both, as in inputs = ["package-lock.json"], outputs = ["node_modules"].'
            problems.add(found.at(given), f'"{given}" does nothing without "{lacking}"', fix)
    if "run" not in found:
        return None
    limits = (found.get("timeout", _CHECK_TIMEOUT_MS), found.get("lock"), found.get("retries", 0))
    return Check(found["run"], *limits, inputs=found.get("inputs", ()), outputs=found.get("outputs", ()))


def _commands(as_table: Kind) -> Kind:
    return many(Kind(partial(_command, as_table), {"anyOf": [PROSE.schema, as_table.schema]}))


def _places(value: object, where: Where, problems: Problems) -> tuple[str, ...]:
    if isinstance(value, bool | str) and setting(value).lower() in (*values.TRUE_WORDS, *values.FALSE_WORDS):
        return EVERYWHERE if values.flag(value) else ()
    return PATTERNS.read(value, where, problems)


def _allow(value: object, where: Where, problems: Problems) -> tuple[Allowance, ...]:
    if not isinstance(value, dict):
        fix = 'Write it as in allow = { large_files = ["assets/**"] }. Commands belong under [permissions].'
        raise InvalidError(f"expected a table, found {values.describe(value)}", fix)
    found: Table = _ALLOW_TABLE.read(cast(object, value), where, problems)
    return tuple(Allowance(kind, found[kind]) for kind in ALLOW_KEYS if found.get(kind))


def _budget(value: object, where: Where, problems: Problems) -> Budget | None:
    fix = "Write it as in budget = { usd = 20, tokens = 5_000_000 }. One of the two is enough."
    if not isinstance(value, dict):
        raise InvalidError(f"expected a table, found {values.describe(value)}", fix)
    if all(entry is None for entry in cast(dict[str, object], value).values()):
        raise InvalidError("the budget is empty", fix)
    found: Table = _BUDGET_TABLE.read(cast(object, value), where, problems)
    return Budget(**found) if found else None


def _for_each(value: object, where: Where, problems: Problems) -> str | tuple[str, ...] | Table:
    if isinstance(value, dict):
        return _LISTER_TABLE.read(cast(object, value), where, problems)
    if not isinstance(value, list):
        return values.pattern(value)
    if not value:
        raise InvalidError("the list is empty", "Give at least one item, or remove the task.")
    return _ITEMS.read(cast(object, value), where, problems)


def _tasks(value: object, where: Where, problems: Problems) -> tuple[Table, ...]:
    if value in ([], "", {}):
        raise InvalidError("there are no tasks", "Add a task with an id and an objective.")
    if isinstance(value, dict) and "id" not in value and "objective" not in value:
        fix = 'Begin each task with [[tasks]] in TOML or "- " in YAML, and give it an id key.'
        raise InvalidError("expected a list of tasks, found a table", fix)
    if isinstance(value, list) and len(cast(list[object], value)) > TASKS_MAX:
        raise InvalidError(f"there are more tasks than the limit of {TASKS_MAX:,}", "Split the plan.")
    return _TASKS.read(cast(object, value), where, problems)


def _integrate(value: object, where: Where, problems: Problems) -> Table | None:
    if isinstance(value, bool | str):
        return Table(where) if values.flag(value) else None
    return _INTEGRATE_TABLE.read(value, where, problems)


def default(keys: dict[str, Key], name: str) -> Any:
    """A key's default, as it would be read from a file."""
    return keys[name].kind.read(keys[name].default, (), Problems(""))


TEXT = scalar(lambda value: values.text(value).strip(), "string")
PROSE = scalar(values.prose, "string", minLength=1)
LINE = scalar(values.line, "string", minLength=1)
NAME = scalar(values.name, "string", pattern="^[^-]")
ID = scalar(values.task_id, "string", "number")
AGENT = scalar(_agent, "string", examples=list(PROGRAM_NAMES))
SECOND_AGENT = scalar(_agent_or_nobody, "string", "boolean", examples=list(PROGRAM_NAMES))
HOST = scalar(_host, "string")
FLAG = scalar(values.flag, "boolean")
DURATION = scalar(values.duration_ms, "string", "number", examples=["90s", "20m", "1h30m"])
PATTERNS = many(scalar(values.pattern, "string", minLength=1))
_ITEMS = many(scalar(values.line, "string", "number"))
LISTER_KEYS = {"from": Key(ID, "The task that lists the items during the run, in the file $SEGUE_ITEMS.")}
_LISTER_TABLE = table(LISTER_KEYS, {}, ("from",))

CHECK_KEYS = {
    "run": Key(PROSE, "The shell command. It runs at the workspace's root."),
    "lock": Key(LINE, "Commands with the same lock take turns on a host."),
    "retries": Key(whole(0, 100), "How often to run it again after a failure. A later pass is flaky.", 0),
    "timeout": Key(DURATION, "After this long it is killed with its children, and has failed.", "30m"),
}
_CHECK_TIMEOUT_MS: int = default(CHECK_KEYS, "timeout")
SETUP_KEYS = CHECK_KEYS | {
    "inputs": Key(PATTERNS, "The files that decide what it makes. It runs once on a host for each content."),
    "outputs": Key(
        many(scalar(values.output, "string", minLength=1)),
        "The files and folders that it makes. Other workspaces get a copy.",
    ),
}
_COMMAND_HINTS: dict[str, str] = dict.fromkeys(("command", "cmd"), 'Did you mean "run"?')
_ONLY_FOR_SETUP: dict[str, str] = dict.fromkeys(
    ("inputs", "outputs"), "It belongs in `setup`. A check runs every time."
)
CHECKS = _commands(table(CHECK_KEYS, _COMMAND_HINTS | _ONLY_FOR_SETUP, ("run",)))
SETUP = _commands(table(SETUP_KEYS, _COMMAND_HINTS, ("run",)))

_PLACES = Kind(_places, {"anyOf": [FLAG.schema, *PATTERNS.schema["anyOf"]]})
ALLOW_KEYS: dict[MessKind, Key] = {
    "conflict_markers": Key(_PLACES, "Files that may gain conflict markers. true: any."),
    "tokens": Key(_PLACES, "Files that may hold what looks like a token or a private key. true: any."),
    "large_files": Key(_PLACES, "Files that may be over 10 MB. true: any."),
    "outside_links": Key(_PLACES, "Links that may lead out of the repository. true: any."),
    "reverts": Key(_PLACES, "Files in which a dependency's work may be undone. true: any."),
    "whitespace_only": Key(_PLACES, "Files in which a change of white space or mode is work. true: any."),
}
_ALLOW_TABLE = table(
    {str(kind): key for kind, key in ALLOW_KEYS.items()}, {"secrets": 'Did you mean "tokens"?'}
)

BUDGET_KEYS = {
    "usd": Key(scalar(values.dollars, "number", "string"), "US dollars."),
    "tokens": Key(whole(1, TOKENS_MAX), "Input, cached and output tokens together."),
}
_BUDGET_TABLE = table(BUDGET_KEYS, dict.fromkeys(("dollars", "cost", "cost_usd"), 'Did you mean "usd"?'))
_BUDGET = Kind(_budget, _BUDGET_TABLE.schema | {"minProperties": 1})

DEFAULTS_KEYS = {
    "objective": Key(PROSE, "What the worker is to do."),
    "after": Key(
        many(ID),
        "The ids of the tasks that must be completed first. A template's id means all its instances.",
        spellings=("depends_on", "depends-on", "dependsOn", "depends", "dependencies", "needs", "requires"),
    ),
    "files": Key(PATTERNS, "What the task may change, as patterns from the root. Default: anything."),
    "protect": Key(PATTERNS, "Files that the task may not change. Adds to the plan's and the defaults'."),
    "acceptance": Key(many(PROSE), "What must be true of the result. The worker and the reviewer read it."),
    "checks": Key(CHECKS, "Shell commands that segue runs on the result. Each must exit 0."),
    "setup": Key(SETUP, "Shell commands that must succeed in the workspace before the agent starts."),
    "copy": Key(PATTERNS, "Ignored files, such as .env, to put in the workspace. They are never committed."),
    "copy_to_hosts": Key(FLAG, "Whether the `copy` files may be sent to other hosts.", False),
    "read_only": Key(FLAG, "The task changes nothing, and hands its findings to its dependents.", False),
    "allow_empty": Key(FLAG, "Accept a result that changes nothing.", False),
    "agent": Key(AGENT, "A built-in agent, one under `agents`, or one that Superset has.", "claude"),
    "model": Key(NAME, "The model for the agent to use."),
    "effort": Key(NAME, "The agent's reasoning effort, such as low, medium or high."),
    "attachments": Key(many(LINE), "Files to hand to the agent. Relative paths start at the plan's folder."),
    "host": Key(many(HOST), "A Superset host, or a list from which the least loaded is picked.", "local"),
    "workspace": Key(NAME, 'A name that tasks share, a Superset workspace\'s name or id, or "current".'),
    "timeout": Key(DURATION, "How long the agent may work on one attempt. A number is seconds.", "1h"),
    "attempts": Key(whole(1, 1000), "How many tries there are in all before the task fails.", 3),
    "budget": Key(_BUDGET, "The most that the task may use, with its reviews, repairs and failed attempts."),
    "fallback": Key(SECOND_AGENT, "The agent that takes over when the first cannot go on. false: none."),
    "review": Key(SECOND_AGENT, 'The agent that must approve the verified diff, or "human". false: none.'),
    "review_rounds": Key(whole(1, 100), "The most rounds of review.", 2),
    "commit": Key(choice("segue", "agent"), "Who commits the work.", "segue"),
    "verify": Key(
        choice("commit", "workspace", "clean"),
        "What the checks judge. commit: a fresh checkout, or a workspace that equals one. "
        "clean: always a fresh checkout. workspace: the folder as it is.",
        "commit",
    ),
    "tests": Key(PATTERNS, "The files that are tests. Default: those with the usual names."),
    "changed_tests": Key(
        choice("warn", "refuse"),
        "What follows when the checks pass only with the task's changes to tests.",
        "warn",
    ),
    "allow": Key(
        Kind(_allow, _ALLOW_TABLE.schema), "Messes that are meant, and where. Adds to the defaults'."
    ),
}
TASK_KEYS = {
    "id": Key(ID, "The task's name, unique in the plan."),
    **DEFAULTS_KEYS,
    "for_each": Key(
        Kind(_for_each, {"anyOf": [*_ITEMS.schema["anyOf"], _LISTER_TABLE.schema]}),
        'A list, a glob, or { from = "TASK" }. The task is repeated for each item, with {item} and {name} '
        "filled in.",
    ),
}
AGENT_KEYS = {
    "command": Key(arguments(), "The program and its arguments. {prompt} stands for the prompt."),
    "like": Key(choice(*PROGRAM_NAMES), "The built-in agent whose launch and screens this one has."),
    "args": Key(arguments(), "More arguments for the program."),
    "env": Key(
        named(_variable, scalar(setting, "string", "number", "boolean")), "Its environment variables."
    ),
    "bypass_permissions": Key(FLAG, "Start the agent with its permission prompts switched off.", False),
    "protocol": Key(
        choice("terminal", "acp"),
        "How segue talks to it: by its screen, or by the Agent Client Protocol.",
        "terminal",
    ),
    "reports_usage": Key(FLAG, "The program appends what it uses to the file $SEGUE_USAGE.", False),
}
HOST_KEYS = {
    "max_parallel": Key(whole(1, TASKS_MAX), "The most tasks that run at once on this host."),
    "project": Key(NAME, "The Superset project's name or id on this host."),
}
PERMISSION_KEYS = {
    "everyday": Key(
        FLAG,
        "Approve reading and editing in the workspace, harmless git, and the task's checks and set-up.",
        False,
    ),
    "allow": Key(many(PROSE), 'Requests that segue approves, such as "pytest *".'),
    "deny": Key(many(PROSE), "Requests that segue refuses. It wins over `allow`."),
    "otherwise": Key(choice("ask", "deny"), "What happens to any other request.", "ask"),
}
INTEGRATE_KEYS = {
    "checks": Key(CHECKS, "Shell commands that must pass on the merged result. Default: the defaults'."),
    "setup": Key(SETUP, "Shell commands that prepare its workspace. Default: the defaults'."),
    "agent": Key(AGENT, "The agent that repairs conflicts and failures. Default: the defaults'."),
    "attempts": Key(DEFAULTS_KEYS["attempts"].kind, "How many tries a repair has. Default: the defaults'."),
    "timeout": Key(DURATION, "How long one try at a repair may take. Default: the defaults'."),
    "history": Key(
        choice("linear", "merges"), "linear: one commit for each task. merges: their own commits.", "linear"
    ),
}

_MEANT = {
    "objective": ("prompt", "description", "goal", "instructions", "task"),
    "id": ("name", "title"),
    "checks": ("test", "run", "command"),
    "files": ("paths", "scope"),
    "after": ("deps", "blocked_by", "wait_for"),
    "attempts": ("retries", "retry", "max_attempts"),
    "for_each": ("matrix", "items"),
}
_TASK_HINTS = {
    word: f'Did you mean "{key}"?' for key, words in _MEANT.items() for word in words
} | dict.fromkeys(
    ("backend", "base", "max_parallel", "context", "remote", "project", "notify", "close_terminals"),
    "It belongs at the top level: in TOML, above the first [table].",
)
_DEFAULTS_HINTS = _TASK_HINTS | dict.fromkeys(("id", "for_each"), "It belongs in a task.")
_PLAN_HINTS = (
    dict.fromkeys(TASK_KEYS, "It belongs in a task, or under [defaults] for all tasks.")
    | {"id": "It belongs in a task, under [[tasks]].", "description": 'Did you mean "context"?'}
    | dict.fromkeys(("jobs", "steps"), 'Did you mean "tasks"?')
    | dict.fromkeys(("concurrency", "workers"), 'Did you mean "max_parallel"?')
)
_TASKS = many(table(TASK_KEYS, _TASK_HINTS, ("id",)))
_INTEGRATE_TABLE = table(INTEGRATE_KEYS, {})

PLAN_KEYS = {
    "name": Key(LINE, "The plan's name, which begins each run's id. Default: the file's name."),
    "backend": Key(choice("auto", "superset", "local"), "auto: Superset when its CLI is installed.", "auto"),
    "base": Key(NAME, "The branch, tag or commit to start from. Default: the commit checked out now."),
    "max_parallel": Key(whole(1, TASKS_MAX), "The most tasks that run at once.", 4),
    "budget": Key(_BUDGET, "The most that the whole run may use."),
    "context": Key(TEXT, "Text that every worker gets."),
    "setup": Key(SETUP, "Set-up commands for every workspace. They run before a task's own."),
    "copy": Key(PATTERNS, "Ignored files, such as .env, to put in every workspace."),
    "copy_to_hosts": DEFAULTS_KEYS["copy_to_hosts"],
    "protect": Key(PATTERNS, "Files that no worker may change."),
    "remote": Key(
        NAME, "The git remote that carries commits between hosts. segue pushes its branches to it."
    ),
    "project": Key(NAME, "The Superset project's name or id. Default: the one that holds this repository."),
    "notify": Key(PROSE, "A shell command to run when the run needs a person, warns or ends."),
    "close_terminals": Key(FLAG, "Close a worker's terminal when its task is completed.", False),
    "defaults": Key(table(DEFAULTS_KEYS, _DEFAULTS_HINTS), "Values for the tasks that do not set their own."),
    "agents": Key(named(_agent, table(AGENT_KEYS, {})), "Agents for the local backend, by name."),
    "hosts": Key(named(_host, table(HOST_KEYS, {})), 'Settings by host. "local" is this machine.'),
    "permissions": Key(table(PERMISSION_KEYS, {}), "Rules for the agents' permission prompts."),
    "regenerate": Key(
        named(values.pattern, PROSE), "Generated files, each with the command that rebuilds it."
    ),
    "integrate": Key(
        Kind(_integrate, {"anyOf": [_INTEGRATE_TABLE.schema, FLAG.schema]}),
        "Merge the verified commits into one new branch.",
    ),
    "tasks": Key(
        Kind(_tasks, _TASKS.schema["anyOf"][0] | {"minItems": 1}), "Each task has an id and an objective."
    ),
}
PLAN = table(PLAN_KEYS, _PLAN_HINTS, ("tasks",))

NOT_FOR_SEGUE = r"^(\$schema$|x-)"
"""Top-level keys that are passed over: an editor's schema, and a place for YAML anchors."""
