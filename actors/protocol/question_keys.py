"""Questions with the same key are one question. Traces store keys, so their spelling is permanent."""

REPEATED_FAILURES = "failures"
BRANCH_IN_USE = "branch"
PUSH = "push"


def host_down(host: str) -> str:
    return f"host:{host}"


def login(host: str, agent: str) -> str:
    return f"login:{host}:{agent}"


def budget(task: str | None) -> str:
    """None is the run."""
    return "budget" if task is None else f"budget:{task}"


def task_of_budget(key: str | None) -> str | None:
    return key.removeprefix("budget:") if key and key.startswith("budget:") else None
