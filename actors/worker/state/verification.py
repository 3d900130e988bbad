"""What segue has seen of a job's work."""

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.repository import Kept, Saved
from ...protocol.values import CheckResult, Fault
from .proof import Proof


class Audit(msgspec.Struct):
    """The look at what an agent did beside its work."""

    saved: tuple[Saved, ...] = ()
    is_current: bool = True
    is_owed: bool = False
    """The job ended without one, to be set up again. So its note of shared git state must stand."""


class Verification(msgspec.Struct):
    commit: str = ""
    files: tuple[str, ...] = ()
    collections: int = 0
    """Since the last report."""
    attributed: tuple[str, ...] | None = None
    """In a workspace of the user's: the changed paths that are the worker's."""
    owners: dict[str, bool] = {}
    """What a person has said of a path: True for the worker's, and False for their own."""
    audit: Audit = msgspec.field(default_factory=Audit)
    checks: tuple[CheckResult, ...] = ()
    reruns: int = 0
    findings: Kept | None = None
    listed: e.Listed | None = None
    diff: Kept | None = None
    published: bool = False
    fault: Fault | None = None
    proof: Proof = msgspec.field(default_factory=Proof)


APPLIERS = Appliers[Verification]()
on = APPLIERS.on


@on(e.Launched)
def launched(state: Verification, event: e.Launched) -> None:
    state.audit.is_current = False


@on(e.AgentTakenOver)
def agent_taken_over(state: Verification, event: e.AgentTakenOver) -> None:
    state.audit.is_current = False


@on(e.Reported)
def reported(state: Verification, event: e.Reported) -> None:
    state.collections = 0


@on(e.AttemptBegun)
def attempt_begun(state: Verification, event: e.AttemptBegun) -> None:
    state.reruns = state.collections = 0
    state.fault = None


@on(e.Gathered)
def gathered(state: Verification, event: e.Gathered) -> None:
    state.commit, state.files = event.commit, tuple(dict.fromkeys((*event.files, *event.uncommitted)))
    state.checks, state.reruns, state.findings, state.diff, state.published = (), 0, None, None, False
    state.listed = None
    state.collections += 1


@on(e.Attributed)
def attributed(state: Verification, event: e.Attributed) -> None:
    state.attributed = event.paths


@on(e.OwnerNamed)
def owner_named(state: Verification, event: e.OwnerNamed) -> None:
    state.owners |= dict.fromkeys(event.paths, event.workers)


@on(e.Audited)
def audited(state: Verification, event: e.Audited) -> None:
    state.audit = Audit(event.saved)


@on(e.Ended)
def ended(state: Verification, event: e.Ended) -> None:
    state.audit.is_owed = not state.audit.is_current


@on(e.WorkspaceLost)
def workspace_lost(state: Verification, event: e.WorkspaceLost) -> None:
    state.audit.is_owed = False  # The note has gone with it.


@on(e.Checked)
def checked(state: Verification, event: e.Checked) -> None:
    state.reruns = state.reruns + 1 if event.again else 0
    if not (event.again or event.setup or event.starting):
        state.checks += (event.result,)


@on(e.RoundBegun)
def round_begun(state: Verification, event: e.RoundBegun) -> None:
    if event.round == "borrowed":
        state.checks = ()


@on(e.Stored)
def stored(state: Verification, event: e.Stored) -> None:
    state.findings = event.findings or state.findings
    state.diff = event.diff or state.diff
    state.published |= event.published


@on(e.Listed)
def listed(state: Verification, event: e.Listed) -> None:
    state.listed = event


@on(e.Concluded)
def concluded(state: Verification, event: e.Concluded) -> None:
    state.fault = event.fault
