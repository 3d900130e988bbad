"""Passes on what an agent has used."""

from ...agents.channel import Used
from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.usage import Usage
from ...protocol.values import COORDINATOR
from ..context import Worker


def count(worker: Worker, event: Used) -> None:
    conversation = worker.conversation
    if event.total == conversation.spending.totals.get(event.meter, Usage()):
        return
    worker.emit(e.Metered(event.meter, event.total))
    agent, launch, turn = conversation.spending.name, conversation.launches, worker.notes.turn
    worker.send(COORDINATOR, m.Spent(worker.job.id, event.meter, event.total, agent, launch, turn))
