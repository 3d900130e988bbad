"""Passes an agent on, with its conversation, from a completed task's job to that of its follow-up.

The agent may have gone since. The channel then finds it lost or exited, and a new one is started.
"""

from ...protocol import layout
from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.values import COORDINATOR, Handover, Note, OpenAgent
from .. import prompt
from ..context import Worker


def offer(worker: Worker) -> None:
    conversation, workspace = worker.conversation, worker.workspace.found
    assert workspace is not None
    agent = None
    if conversation.handle is not None and not worker.orders.stop and worker.channel.CAN_BE_TAKEN_OVER:
        before, own = conversation.taken_over, worker.job
        job, tasks = (before.job, (*before.tasks, own.task.id)) if before else (own.id, (own.task.id,))
        handle, turn = conversation.handle, worker.notes.turn
        agent = OpenAgent(conversation.agent, job, handle, conversation.token, turn, tasks)
    worker.send(COORDINATOR, m.HandedOver(worker.job.id, Handover(workspace, agent)))


def take_agent(worker: Worker) -> bool:
    """False when there is none for this job."""
    job, found = worker.job, worker.workspace.found
    left = job.handover
    if left is None or left.agent is None or worker.conversation.launches or found is None:
        return False
    if (left.agent.name, left.workspace.id) != (worker.conversation.agent, found.id):
        return False
    worker.emit(e.AgentTakenOver(left.agent, worker.now_ms, worker.wall_ms))
    findings = f" Write your findings to: {layout.findings_file(job.id)} ." * job.task.read_only
    text = f"Follow-up {job.task.id}: your work so far is accepted.{findings} Now: {job.task.objective}"
    worker.note(Note(text, prompt.assignment(job, worker.terms)), "follow_up")
    worker.release_lock()
    worker.channel.attach()
    worker.channel.poll()
    return True
