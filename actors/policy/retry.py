"""Whether a failed attempt gets another, and what is different about it."""

from ..plan.model import Task
from ..protocol.values import Fault, Note

_PERSON_LINE_BYTES_MAX = 350


def next_agent(task: Task, agent: str, attempts: int, attempts_max: int, fault: Fault) -> str | None:
    """Who makes the next attempt, or None when there is none. No agent can mend a broken set-up."""
    if attempts >= attempts_max or fault.kind in ("setup", "broken"):
        return None
    last_chance = attempts + 1 == attempts_max and attempts > 1
    if task.fallback is not None and (
        last_chance or attempts_max == 2 or fault.kind in ("exited", "timeout")
    ):
        return task.fallback
    return agent


def feedback(fault: Fault) -> Note:
    if fault.kind in ("exited", "timeout"):
        return Note(
            f"The last attempt failed. {fault.reason} Take the shortest way to finish.", fault.details
        )
    return Note(f"Verification failed. {fault.reason} {fault.fix}".rstrip(), fault.details)


def from_person(text: str, lead: str = "A person says:") -> Note:
    """Text that one typed line cannot carry travels as a file too."""
    fits = len(text.encode(errors="replace")) <= _PERSON_LINE_BYTES_MAX and "\n" not in text.strip()
    return Note(f"{lead} {text}", details="" if fits else text)
