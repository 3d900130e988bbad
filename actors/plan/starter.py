"""The plan that `segue init` writes."""

import json
from collections.abc import Sequence

from ..program_names import PROGRAM_NAMES
from .keys import DEFAULTS_KEYS
from .problems import printable

SetupEntry = str | dict[str, str | list[str]]
"""A command, or its table."""

_STARTER = """\
# A segue plan. Check it with `segue validate FILE`, and start it with `segue run FILE`.
name = {name}
max_parallel = 4
{setup}
# context = "Text that every worker gets."
# protect = ["tests/acceptance/**"]   # files that no worker may change
# copy = [".env"]                     # ignored files that the checks need

[defaults]
{agent:37} # or {other_agents}

# Each task gets its own branch and workspace. segue runs its checks itself.
[[tasks]]
id = "change"
objective = "Describe the change here, as you would to a colleague who has not seen the code."
# files = ["src/**", "tests/**"]      # what it may change; default: anything
# acceptance = ["What must be true of the result"]
{checks}

[[tasks]]
id = "docs"
objective = "Bring the documentation up to date with the change."
after = ["change"]                    # starts from that task's verified commit
files = ["**/*.md", "docs/**"]
allow_empty = true                    # there may be nothing to update

# Approve reading and editing in the workspace, harmless git, and the checks. The rest goes to `segue inbox`.
{permissions}
# allow = ["npm run build"]
# deny = ["git push *"]

# Merge the finished tasks into one new branch, if these checks pass on the result.
[integrate]
{checks}
"""
_EVERYDAY = "[permissions]\neveryday = true"
_EVERYDAY_LATER = (
    "# This needs agents that ask, and Superset's stock ones do not.\n# [permissions]\n# everyday = true"
)


def starter_plan(
    name: str, test_command: str | None, setup: Sequence[SetupEntry] = (), agents_ask: bool = True
) -> str:
    checks = '# checks = ["make test"]            # put the test command here'
    if test_command and test_command.strip():
        checks = f"checks = [{_toml_string(test_command)}]"
    prepare = '# setup = ["make deps"]             # must succeed in each workspace before the agent starts'
    if setup:
        commands = ", ".join(map(_toml_value, setup))
        prepare = f"# These must succeed in each workspace before the agent starts.\nsetup = [{commands}]"
    agent = DEFAULTS_KEYS["agent"].default
    return _STARTER.format(
        name=_toml_string(printable(name).strip() or "plan"),
        agent=f'agent = "{agent}"',
        other_agents=", ".join(other for other in PROGRAM_NAMES if other != agent),
        checks=checks,
        setup=prepare,
        permissions=_EVERYDAY if agents_ask else _EVERYDAY_LATER,
    )


def _toml_value(value: SetupEntry | list[str]) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml_value(each)}' for key, each in value.items())} }}"
    return f"[{', '.join(map(_toml_string, value))}]" if isinstance(value, list) else _toml_string(value)


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
