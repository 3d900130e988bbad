"""Answers an agent's request by a rule or for a person, once, and asks about any other."""

from typing import TYPE_CHECKING, NamedTuple

from ...agents.channel import DialogShown, PermissionAsked
from ...plan.model import Permissions
from ...policy.retry import unless_typable
from ...protocol import layout
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.repository import ANYWHERE, FindRealPaths, RealPaths
from ...protocol.values import Note, Question
from ..context import Phases, Worker
from . import flow

if TYPE_CHECKING:
    from ...policy import permissions as rules

_TRIES_MAX = 3


class Ruling(NamedTuple):
    verdict: e.Verdict | None
    why: str = ""


def rule_on_permission(worker: Worker, asked: PermissionAsked) -> None:
    by_rule = _by_rule(worker, asked)
    if by_rule.paths:
        worker.emit(e.PathsSought(by_rule.paths))
        worker.move("real_paths")
        return
    by_person = _persons_ruling(worker, asked.subject)
    if by_rule.verdict == "deny":
        ruling = Ruling("deny", by_rule.why)
    else:
        ruling = by_person or Ruling("allow" if by_rule.verdict == "allow" else None, by_rule.why)
    if not _carry_out(worker, asked, ruling):
        worker.ask(_question(asked, ruling))
    elif ruling.verdict in ("deny", "denied"):
        text = f"Your request was denied ({ruling.why}). Do not try it again; go on another way."
        exact = unless_typable(ruling.why) if ruling.verdict == "denied" else ""
        worker.note(Note(text, exact, reminder=True), "denial")


def _by_rule(worker: Worker, asked: PermissionAsked) -> "rules.Ruling":
    """It still names `paths` if those have yet to be looked up."""
    from ...policy import permissions as rules  # Its tables take a while to load, and many runs ask nothing.

    task, search = worker.job.task, worker.progress.path_search
    permissions = worker.state.permissions or Permissions(everyday=task.planning)
    scope = rules.Scope(
        worker.place.path,
        asked.folder,
        tuple(command.run for command in (*task.checks, *task.setup)),
        layout.exchange_folder(worker.job.id),
        task.attachments,
        task.copy,
    )
    ruling = rules.judge(asked.request, asked.whole, permissions, scope)
    if ruling.paths and ruling.paths == search.queries and search.found is not None:
        return rules.judge(asked.request, asked.whole, permissions, scope._replace(real_paths=search.found))
    return ruling


def forget_paths(worker: Worker) -> None:
    """What the agent does next may move them."""
    if worker.progress.path_search.queries:
        worker.emit(e.PathsSought())


def _seek_paths(worker: Worker, _: int) -> Call:
    return worker.place, FindRealPaths(worker.progress.path_search.queries)


def _paths_found(worker: Worker, found: RealPaths) -> None:
    worker.emit(e.PathsFound(found.paths))
    flow.carry_on(worker)


def _paths_unknown(worker: Worker, _: Failure) -> None:
    _paths_found(
        worker, RealPaths({query.path: (ANYWHERE,) for query in worker.progress.path_search.queries})
    )


def rule_on_dialog(worker: Worker, shown: DialogShown) -> None:
    trusted = shown.asks_for_trust and worker.workspace.made
    by_rule = Ruling("trust", "segue made this workspace") if trusted else Ruling(None)
    if not _carry_out(worker, shown, _persons_ruling(worker, shown.title) or by_rule):
        agent = worker.conversation.agent
        key = f"dialog:{worker.ready_host.name}:{agent}:{shown.title}" if shown.alike_for_all else None
        text = f"The agent {agent} shows a dialog: {shown.title}"
        worker.ask(
            Question("dialog", text, shown.last_output, shown.remedy, shown.title, shown.can_allow, key=key)
        )


def _persons_ruling(worker: Worker, subject: str) -> Ruling | None:
    """An answer counts only for the request that the person saw."""
    answer = worker.take_answer()
    if answer is None or answer.approved is None or answer.question.request != subject:
        return None
    return Ruling("approved", "a person") if answer.approved else Ruling("denied", answer.text or "a person")


def _carry_out(worker: Worker, event: PermissionAsked | DialogShown, ruling: Ruling) -> bool:
    verdict = ruling.verdict
    possible = event.can_allow if verdict in ("allow", "approved", "trust") else event.can_deny
    if verdict is None or not possible or event.tries >= _TRIES_MAX + (verdict in ("approved", "denied")):
        return False
    worker.withdraw()
    forget_paths(worker)
    worker.channel.decide(verdict, ruling.why)
    return True


def _question(asked: PermissionAsked, ruling: Ruling) -> Question:
    approvable, why = ruling.verdict != "deny" and asked.can_allow, ruling.why
    request = asked.request or asked.title
    if ruling.verdict == "deny":
        text = f"The agent asks for something that is denied ({why}): {request}"
    else:
        text = f"The agent asks permission: {request}"
    if asked.whole:
        evidence = f"{why[:1].upper()}{why[1:]}."
        if request.startswith("mcp "):  # Its arguments are no part of the request.
            evidence += f"\n{asked.last_output}"
    else:
        evidence = f"This may not be the whole request.\n{asked.last_output}"
    remedy = asked.by_hand if not approvable else "" if asked.can_deny else f"To deny: {asked.by_hand}"
    return Question("permission", text, evidence, remedy, asked.subject, approvable, asked.can_deny)


PHASES: Phases = {"real_paths": Phase(_seek_paths, _paths_found, refused=_paths_unknown)}
