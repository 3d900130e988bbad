"""What has happened to each repair. Its job has the rest: who is involved, the agent and the attempts."""

import msgspec

from ...protocol.coordinator_events import TaskReviewed
from ..tasks.state import VerifiedWork


class RepairRow(msgspec.Struct):
    verified: VerifiedWork | None = None
    """The latest, which may yet be refused in review."""
    in_review: bool = False
    reviews: tuple[TaskReviewed, ...] = ()
    refusals_since_retry: int = 0
    commit: str | None = None
    """Set once it is accepted."""
    failure: str | None = None
    awaited_by: dict[str, bool] = {}
    """The jobs that have met the same conflict, and whether each still waits."""

    @property
    def may_come_back(self) -> bool:
        """A reviewer may yet send its agent back to work."""
        return self.in_review and self.commit is None and self.failure is None
