"""When several tasks fail alike the plan is the likely cause, so new launches wait for a person."""

from ...protocol import question_keys
from ...protocol.values import Question
from ..context import Coordinator
from .state import Failed

SAME_FAILURES_MAX = 3


def pause_if_repeated(coordinator: Coordinator, signature: str) -> None:
    state = coordinator.state
    if state.tally.signatures[signature] < SAME_FAILURES_MAX or signature in state.tally.accepted_signatures:
        return
    if state.questions.is_open(question_keys.REPEATED_FAILURES) or not any(
        lane.starts_task for lane in state.queue.lanes
    ):
        return
    alike = [
        row
        for row in state.tasks.values()
        if isinstance(row.outcome, Failed) and row.outcome.signature == signature
    ]
    coordinator.ask(
        Question(
            "failures",
            f"{len(alike)} tasks have failed in the same way, so launches are paused.",
            "\n".join(f"{row.task.id}: {row.failure}" for row in alike),
            "Fix the cause and run `segue retry --failed`, or edit the plan and run "
            "`segue resume --plan FILE`. Approve to launch the rest as they are.",
            signature,
            approvable=True,
            key=question_keys.REPEATED_FAILURES,
        )
    )
