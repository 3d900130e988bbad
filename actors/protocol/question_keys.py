"""Questions with the same key are one question. Traces store keys, so their spelling is permanent."""

REPEATED_FAILURES = "failures"
BRANCH_IN_USE = "branch"
PUSH = "push"
_GIST_WORDS = 20


def host_down(host: str) -> str:
    return f"host:{host}"


def login(host: str, agent: str) -> str:
    return f"login:{host}:{agent}"


def exits(host: str, agent: str) -> str:
    return f"exits:{host}:{agent}"


def of_agent(host: str, agent: str) -> tuple[str, str]:
    """While one of these is open, the agent is not launched there."""
    return login(host, agent), exits(host, agent)


def notice(host: str, agent: str, words: str) -> str:
    return f"notice:{host}:{agent}:{gist(words)}"


def gist(words: str) -> str:
    """Without the times and ids by which one notice differs from itself."""
    return " ".join(word for word in words.split()[:_GIST_WORDS] if not any(map(str.isdigit, word)))


def budget(task: str | None) -> str:
    """None is the run."""
    return "budget" if task is None else f"budget:{task}"


def task_of_budget(key: str | None) -> str | None:
    return key.removeprefix("budget:") if key and key.startswith("budget:") else None
