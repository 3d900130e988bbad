"""How a set of checks turned out, in a few words."""

from ....actors.engine.summary import CheckSummary
from ..text import counted


def checks_outcome(checks: list[CheckSummary]) -> str:
    if not checks:
        return "unchecked"
    if failed := sum(check.exit != 0 for check in checks):
        return f"{counted(failed, 'check')} failed"
    flaky = sum(check.flaky for check in checks)
    return f"{counted(len(checks), 'check')} passed" + (f" ({flaky} flaky)" if flaky else "")
