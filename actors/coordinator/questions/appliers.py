"""How events change the open questions."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..state import CoordinatorState
from .state import OpenQuestion

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.QuestionOpened)
def question_opened(state: CoordinatorState, event: events.QuestionOpened) -> None:
    state.questions.asked += 1
    state.questions.open[event.id] = OpenQuestion(event.id, event.question, event.at_wall_ms)
    if event.question.key is not None:
        state.questions.id_by_key[event.question.key] = event.id


@on(events.QuestionJoined)
def question_joined(state: CoordinatorState, event: events.QuestionJoined) -> None:
    state.questions.open[event.id].jobs.append(event.job)
    state.jobs[event.job].question = event.id


@on(events.QuestionLeft)
def question_left(state: CoordinatorState, event: events.QuestionLeft) -> None:
    state.questions.open[event.id].jobs.remove(event.job)
    state.jobs[event.job].question = None


@on(events.QuestionClosed)
def question_closed(state: CoordinatorState, event: events.QuestionClosed) -> None:
    closed = state.questions.open.pop(event.id)
    for job in closed.jobs:
        state.jobs[job].question = None
    if (key := closed.question.key) is not None:
        del state.questions.id_by_key[key]
        if event.approved and closed.question.kind == "edited":
            state.questions.approved_edits[key] = closed.question.request
