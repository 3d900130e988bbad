"""How far integration has come. A task has landed once its work is on the integration branch."""

from typing import Literal

import msgspec

from ...protocol.coordinator_events import BranchChange, Inspection
from ...protocol.values import Evidence, Source


class CatchUp(msgspec.Struct, frozen=True):
    source: Source
    rewrite: bool


class CatchingUp(msgspec.Struct):
    wanted: CatchUp | None = None
    reached: Source | None = None
    """The latest commit that the branch was brought onto."""
    failure: str | None = None
    """Why the latest request was given up."""


class Batch(msgspec.Struct):
    """The tasks that are being landed together."""

    tasks: tuple[str, ...]
    job: str
    base: Source | None = None
    """A repair's result, from which the merge is tried again."""
    repairs: int = 0
    passed: Evidence | None = None
    """Once set, only the move of the branch is left."""
    refusals: int = 0
    """How often git has refused to move the branch, with no cause found."""
    catch_up: CatchUp | None = None


class NextBatch(msgspec.Struct):
    size_max: int | None = None
    """Set while a failed batch is being halved."""
    gathering: Literal["begun", "over"] | None = None


class Integration(msgspec.Struct):
    branch: str
    host: str
    head: Source | None = None
    """The last commit that passed the checks and landed."""
    evidence: Evidence | None = None
    waiting: list[str] = []
    """Completed and not yet landed, in the order of completion, which respects dependencies."""
    landed: list[str] = []
    left_out: dict[str, str] = {}
    """By task: why."""
    batch: Batch | None = None
    next_batch: NextBatch = msgspec.field(default_factory=NextBatch)
    base_passes: bool | None = None
    """Whether the checks pass without the batch. None until that has been tried."""
    jobs_made: int = 0
    tip: str | None = None
    """Where the branch was last seen."""
    change: BranchChange | None = None
    """What someone else has done to it since the last landing."""
    inspection: Inspection | None = None
    catching_up: CatchingUp = msgspec.field(default_factory=CatchingUp)

    @property
    def extension(self) -> Source | None:
        """Someone else's commits on top of `head`, which have not passed the checks."""
        return Source(self.tip, self.branch) if self.tip and self.change == "extended" else None

    @property
    def current_batch(self) -> Batch:
        assert self.batch is not None
        return self.batch
