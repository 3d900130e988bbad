"""Whether a task's checks see its work: in a scratch checkout, its source is made invalid in any language."""

import re
from collections.abc import Iterable, Sequence
from shlex import quote

from ...plan.model import Task
from ...plan.patterns import matches
from ...policy.dependencies import is_manifest
from ...policy.judges import Brief, may_judge
from ...text import first_few
from .machine_checks import Finding

MARK = "spoiled_by_segue_doctor"
RESTORE = "git checkout -q -- ."

_NAMED_MAX = 3
_CODE = re.compile(
    r"""\.(?: [ch](?:pp|xx)? | cc | [cm]?[jt]sx? | clj | cs | dart | elm | erl | ex | fs | go | groovy
    | hs | java | jl | kt | lua | ml? | nim | php | p[lm] | pyx? | [rR] | r[bs] | scala | sh
    | svelte | swift | vue | zig)$""",
    re.VERBOSE,
)
_FIX = (
    "If they should, they load the code from elsewhere: an installed copy, a link, or a path in a script. "
    "Have `setup` install from the workspace, and the check use what it made."
)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def source_of(task: Task, tracked: Iterable[str]) -> tuple[str, ...]:
    """What the task may change, without tests and their runner: a spoiled test fails whatever it loads."""
    brief = Brief(tuple(check.run for check in task.checks), task.tests, task.objective)
    own = [
        path
        for path in tracked
        if (not task.files or matches(path, task.files)) and not matches(path, task.protect)
        if not may_judge(path, brief) and not is_manifest(path)
    ]
    code = [path for path in own if is_code(path)]
    return () if task.read_only else tuple(code or (own if task.files else ()))


def spoiling(paths: Sequence[str]) -> list[str]:
    """Commands, each short enough to be one argument."""
    batches = (paths[first : first + 200] for first in range(0, len(paths), 200))
    write = f"""[ -L "./$name" ] || [ ! -f "./$name" ] || echo ')]}} {MARK} "' >"./$name" || exit"""
    return [f"for name in {' '.join(map(quote, batch))}; do {write}; done" for batch in batches]


def finding(task: Task, paths: Sequence[str], noticed: list[str], blind: list[str], unsure: bool) -> Finding:
    """`unsure` says that another check fails either way."""
    spoiled = f"With {first_few(paths, _NAMED_MAX)} spoiled ({task.id})"
    if noticed:
        rest = f" {_commands(blind)} still pass{'es' * (len(blind) == 1)}." if blind else ""
        return Finding("source", "ok", f"{spoiled}, {_commands(noticed[:1])} notices.{rest}")
    if unsure:
        text = f"{spoiled}, no check shows it. One fails either way, so it may yet see the work."
        return Finding("source", "note", text)
    # Few checks read prose.
    status = "warning" if is_code(paths[0]) else "note"
    return Finding("source", status, f"{spoiled}, every check still passes: none notices.", _FIX)


def _commands(commands: list[str]) -> str:
    return ", ".join(f"`{each}`" for each in commands)
