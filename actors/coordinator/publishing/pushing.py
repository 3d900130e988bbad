"""Pushes what other hosts need and no Worker pushes: the base, and work from before the plan had hosts."""

from ...protocol import coordinator_events as e
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...protocol.repository import Place, Push
from ...protocol.values import Question
from .. import job_specs
from ..context import Coordinator

TICKET = "push"
_TRIES_MAX = 4
_RETRY_MS = 5_000


def advance(c: Coordinator) -> None:
    if c.s.unpublished and not c.s.pushing and job_specs.crosses_hosts(c.s):
        push(c)


def push(c: Coordinator) -> None:
    s = c.s
    if s.plan.remote is None or not job_specs.crosses_hosts(s):
        c.emit(e.Publishing("dropped"))
        c.close_question(TICKET)
        return
    host, source = s.unpublished[0]
    place = Place(s.setting.repository) if host is None else s.sites[host].repository
    c.emit(e.Publishing("pushing"))
    c.d.effects.append(Operate(TICKET, place, Push(s.plan.remote, source.branch, source.commit)))


def pushed(c: Coordinator, result: object) -> None:
    s = c.s
    if not isinstance(result, Failure):
        c.emit(e.Publishing("done"))
        c.close_question(TICKET)
        return
    c.emit(e.Publishing("failed"))
    if result.kind == "refused" or s.push_failures >= _TRIES_MAX:
        problem = f"segue cannot push to the remote {s.plan.remote}: {result.detail}"
        fix = "Make `git push` work without a prompt, or name another `remote` in the plan."
        if not s.seatings:
            c.emit(e.RunHalted(problem, fix))
        elif s.ending is None:
            c.ask(Question("host", problem, remedy=fix, key=TICKET))
    c.d.alarm(TICKET, _RETRY_MS * min(s.push_failures, 60))
