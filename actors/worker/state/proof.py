"""How far the checks of one collected commit have come. See verify/checking.py for the rounds."""

from typing import Literal

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.repository import Differences, Judges
from ...protocol.values import CheckResult, RunWarning


class Proof(msgspec.Struct):
    differences: Differences | None = None
    judges: Judges | None = None
    round: e.Round | Literal["first"] = "first"
    starting_failure: CheckResult | None = None
    warnings: tuple[RunWarning, ...] = ()
    """They hold for this commit only, so they travel with its evidence."""
    sent_back: bool = False
    linear: str | None = None


APPLIERS = Appliers[Proof]()
on = APPLIERS.on


@on(e.Gathered)
def gathered(state: Proof, event: e.Gathered) -> None:
    _begin_again(state)


@on(e.AttemptBegun)
def attempt_begun(state: Proof, event: e.AttemptBegun) -> None:
    _begin_again(state)


def _begin_again(state: Proof) -> None:
    state.differences = state.judges = state.starting_failure = state.linear = None
    state.round, state.warnings, state.sent_back = "first", (), False


@on(e.Compared)
def compared(state: Proof, event: e.Compared) -> None:
    state.differences = event.differences


@on(e.JudgesFound)
def judges_found(state: Proof, event: e.JudgesFound) -> None:
    state.judges = event.judges


@on(e.RoundBegun)
def round_begun(state: Proof, event: e.RoundBegun) -> None:
    state.round = event.round


@on(e.Checked)
def checked(state: Proof, event: e.Checked) -> None:
    if event.starting and event.result.exit and not event.again:
        state.starting_failure = state.starting_failure or event.result


@on(e.Remarked)
def remarked(state: Proof, event: e.Remarked) -> None:
    state.warnings += (event.warning,)


@on(e.SentBack)
def sent_back(state: Proof, event: e.SentBack) -> None:
    state.sent_back = True


@on(e.Linearised)
def linearised(state: Proof, event: e.Linearised) -> None:
    state.linear = event.commit
