"""What a pull request says of a run: the landed work and its evidence, without secrets or local paths."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...engine.facts import TaskFacts
from ...engine.ledger import Ledger
from ...engine.summary import RunSummary
from ...plan.model import HUMAN
from ...policy import commit_messages
from ...policy.masking import Secrets
from ...protocol.values import CheckResult, RunWarning
from .offers import OVERWRITES
from .run_report import secrets_of

_OF_THIS_MACHINE = frozenset(
    (
        *(OVERWRITES, "command", "repository-gone", "branch-moved", "branch-gone", "branch-restored"),
        *("branch-failing", "branch-stuck", "refs", "stash", "config", "hooks", "checkout", "stray"),
        "sharing",
    )
)
"""Kinds of warning that say nothing about the proposed commit. Any other is published."""
_NO_PATH_BEFORE = r"(?<![\w./~-])"
_PRIVATE_PATH = re.compile(
    _NO_PATH_BEFORE + r"/(?:home|Users|root|tmp|private|var/folders)/(?:[^\s/'\"`]+/)*", re.ASCII
)


class Change(msgspec.Struct, frozen=True):
    subject: str
    objective: str
    acceptance: tuple[str, ...]
    account: str
    """The worker's word."""
    by_person: bool
    files: tuple[str, ...]
    checks: tuple[CheckResult, ...]
    reviewer: str | None
    is_follow_up: bool


class Proposal(msgspec.Struct, frozen=True):
    name: str
    commit: str
    changes: list[Change]
    checks: tuple[CheckResult, ...]
    missing: list[tuple[str, str]]
    """The subject of each task that has not landed, and what became of it."""
    warnings: list[tuple[str | None, RunWarning]]
    """Each with its task's subject."""


def proposal_of(ledger: Ledger, summary: RunSummary) -> Proposal:
    run, integration = ledger.overview, ledger.overview.integration
    assert integration is not None and integration.head is not None and integration.evidence is not None
    public = _publisher(secrets_of(ledger), _local_folders(ledger))
    rows = {id: row for id, row in run.tasks.items() if not row.task.read_only}
    subjects = {id: public(_subject(row, public)) for id, row in rows.items()}
    landed, owners = set(integration.landed), {w: task.id for task in summary.tasks for w in task.warnings}
    return Proposal(
        public(run.plan.name),
        integration.head.commit,
        [
            _change(rows[id], subjects[id], run.is_follow_up(id), public)
            for id in integration.landed
            if _files(rows[id])
        ],
        _checks(integration.evidence.checks, public),
        [(subjects[id], _fate(row)) for id, row in rows.items() if id not in landed],
        [
            (
                subjects.get(owners.get(each, "")),
                RunWarning(each.kind, public(each.text), tuple(map(public, each.paths))),
            )
            for each in summary.warnings
            if each.kind not in _OF_THIS_MACHINE and (each not in owners or owners[each] in landed)
        ],
    )


def _files(row: TaskFacts) -> tuple[str, ...]:
    return row.evidence.files if row.evidence else ()


def _subject(row: TaskFacts, public: Callable[[str], str]) -> str:
    task = replace(row.task, objective=public(row.task.objective))
    return commit_messages.subjects(task, row.claim and row.claim.report, _files(row))[0]


def _fate(row: TaskFacts) -> str:
    return (
        "it could not be merged with the rest" if row.commit else "it failed" if row.failure else "not done"
    )


def _change(row: TaskFacts, subject: str, is_follow_up: bool, public: Callable[[str], str]) -> Change:
    assert row.evidence is not None
    reviewer = row.reviews[-1].reviewer if row.reviews and row.reviews[-1].approved else None
    return Change(
        subject,
        public(row.task.objective),
        tuple(map(public, row.task.acceptance)),
        public(row.claim.report.summary) if row.claim else "",
        row.claim is not None and row.claim.by_person,
        row.evidence.files,
        _checks(row.evidence.checks, public),
        reviewer and ("a person" if reviewer == HUMAN else f"an agent ({reviewer})"),
        is_follow_up,
    )


def _checks(checks: tuple[CheckResult, ...], public: Callable[[str], str]) -> tuple[CheckResult, ...]:
    return tuple(CheckResult(public(each.command), each.exit, flaky=each.flaky) for each in checks)


def _local_folders(ledger: Ledger) -> Iterator[tuple[str, str]]:
    """Each with what stands for it. In a checkout, a path is given from its root."""
    environment = ledger.header.environment
    yield from (
        (str(Path.home()), "~"),
        (environment.folder, "…"),
        (environment.repository, "."),
        (environment.checkout, "."),
    )
    for id, worker in ledger.overview.workers.items():
        yield f"{environment.folder}/scratch/{id}", "."
        if worker.workspace.current is not None:
            yield worker.workspace.current.path or "", "."


def _publisher(secrets: Secrets, folders: Iterator[tuple[str, str]]) -> Callable[[str], str]:
    names = {folder: name for folder, name in folders if len(folder) > 1}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    known = re.compile(rf"(?<![\w.~-])({longest_first})(/|(?![\w-]|\.\w))")

    def renamed(found: re.Match[str]) -> str:
        return "" if (names[found[1]], found[2]) == (".", "/") else names[found[1]] + found[2]

    return lambda text: _PRIVATE_PATH.sub("…/", known.sub(renamed, secrets.mask(text)))
