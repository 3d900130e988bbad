"""Every question must be one that only a person can settle."""

from ...actors.protocol.values import Question
from ..world.agents.frames import SUGGESTION
from ..world.agents.requests import EVERYDAY
from ..world.agents.stops import UNKNOWN_NOTICE
from ..world.agents.turn_outcome import AFTERWORD
from .history import History
from .truth import Truth
from .violation import require


def check_question(history: History, truth: Truth, job: str, question: Question) -> None:
    agent = truth.agents.get(history.terminals.get(job, ""))
    is_about_a_limit = (
        agent and agent.limited and (question.kind == "silent" or "shows a dialog" in question.text)
    )
    misread = agent and agent.is_done and question.kind == "silent" and AFTERWORD[:20] in question.evidence
    needless = (
        misread or _is_everyday(history, question) or is_about_a_limit or question.evidence == SUGGESTION
    )
    require(not needless, "undisturbed", f"{job} asked: {question.text}")


def check_asked_once(history: History, question: Question) -> None:
    if question.evidence == UNKNOWN_NOTICE:
        asked = any(
            (each.text, each.evidence) == (question.text, question.evidence)
            for each, _ in history.questions.values()
        )
        require(not asked, "undisturbed", f"two questions say: {question.text}")


def _is_everyday(history: History, question: Question) -> bool:
    """One that was approved is still a person's when the keys do not arrive."""
    if question.request not in EVERYDAY or question.evidence.startswith("Allowed"):
        return False
    return all(plan.permissions and plan.permissions.everyday for plan in history.every_plan)
