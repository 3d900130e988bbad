"""Exit codes."""

SUCCESS = 0
FAILED = 1
"""A task failed, a replay diverged or an invariant broke."""
BAD_INPUT = 2
NEEDS_PERSON = 3
TIMED_OUT = 124
"""As timeout(1) has it."""
INTERRUPTED = 130


def exit_code(state: str) -> int:
    """For a command that drove a run, or waited for one, and left it in this state."""
    return {"completed": SUCCESS, "failed": FAILED, "cancelled": FAILED}.get(state, NEEDS_PERSON)
