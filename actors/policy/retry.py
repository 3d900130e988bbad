"""Whether a failed attempt gets another, and what is different about it."""

from ..plan.model import Task
from ..protocol.values import Fault, Log, Note

_LINE_BYTES_MAX = 350


def next_agent(task: Task, agent: str, attempts: int, attempts_max: int, fault: Fault) -> str | None:
    """Who makes the next attempt, or None when there is none. No agent can mend a broken set-up."""
    if attempts >= attempts_max or fault.kind in ("setup", "broken"):
        return None
    last_chance = attempts + 1 == attempts_max and attempts > 1
    if task.fallback is not None and (
        last_chance or attempts_max == 2 or fault.kind in ("exited", "timeout")
    ):
        return task.fallback
    return agent_for(task, agent)


def agent_for(task: Task, agent: str) -> str:
    """The one that has the task goes on, unless an edit of the plan has dropped it."""
    return agent if agent in (task.agent, task.fallback) else task.agent


def feedback(fault: Fault, attempts_left: int) -> Note:
    """`attempts_left` counts the one that begins with this note."""
    left = f"You have {attempts_left} attempt{'s' * (attempts_left != 1)} left."
    if fault.kind in ("exited", "timeout"):
        text = f"The last attempt failed. {left} {fault.reason} Take the shortest way to finish."
    else:
        text = f"Verification failed. {left} {fault.reason} {fault.fix}".rstrip()
    return _whole(text, fault.details, fault.logs)


def free_turn(text: str, details: str, logs: tuple[Log, ...]) -> Note:
    return _whole(f"This turn costs no attempt. {text}", details, logs)


def _whole(text: str, details: str, logs: tuple[Log, ...]) -> Note:
    """A typed line is cut short, so long text opens the file too."""
    fits = len(text.encode(errors="replace")) <= _LINE_BYTES_MAX
    return Note(text, details if fits else f"{text}\n\n{details}".rstrip(), logs=logs)


def from_person(text: str, lead: str = "A person says:") -> Note:
    return Note(f"{lead} {text}", details=unless_typable(text))


def unless_typable(text: str) -> str:
    """What one typed line cannot carry exactly travels as a file too. That line is itself in quotes."""
    words = text.strip()
    fits = len(words.encode(errors="replace")) <= _LINE_BYTES_MAX
    return "" if fits and words.isprintable() and "'" not in words and "  " not in words else text
