"""Every question must be one that only a person can settle."""

from ...actors.protocol.values import Question
from ..world.agents.requests import EVERYDAY
from .history import History
from .violation import require


def check_question(history: History, job: str, question: Question) -> None:
    require(not _is_everyday(history, question), "undisturbed", f"{job} asked: {question.text}")


def _is_everyday(history: History, question: Question) -> bool:
    """One that was approved is still a person's when the keys do not arrive."""
    if question.request not in EVERYDAY or question.evidence.startswith("Allowed"):
        return False
    return all(plan.permissions and plan.permissions.everyday for plan in history.every_plan)
