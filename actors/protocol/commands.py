"""What a person can tell a run. `target` is a task's id or a question's."""

from ..plan.model import Plan
from ..record import Record
from .forge import PullRequestAddress


class Answer(Record, frozen=True, tag="answer"):
    target: str
    text: str


class Approve(Record, frozen=True, tag="approve"):
    target: str
    question: str | None = None
    """The question that the person saw. Any other is not approved."""


class Deny(Record, frozen=True, tag="deny"):
    target: str
    question: str | None = None
    text: str = ""


class Allow(Record, frozen=True, tag="allow"):
    """Adds an `allow` rule for the rest of the run."""

    rule: str


class Say(Record, frozen=True, tag="say"):
    target: str
    text: str


class Retry(Record, frozen=True, tag="retry"):
    target: str | None = None
    """None is every failed task."""
    text: str = ""


class Pause(Record, frozen=True, tag="pause"):
    paused: bool = True


class Cancel(Record, frozen=True, tag="cancel"):
    target: str | None = None
    """None is the whole run."""


class Hold(Record, frozen=True, tag="hold"):
    target: str
    held: bool = True


class Verify(Record, frozen=True, tag="verify"):
    """Takes the person's word as the task's report."""

    target: str
    summary: str = ""


class Amend(Record, frozen=True, tag="amend"):
    plan: Plan


class Integrate(Record, frozen=True, tag="integrate"):
    onto: str | None = None
    """A commit to bring the work onto."""
    onto_name: str = ""
    rewrite: bool = True
    """False once the branch has been pushed: it then only moves forward."""


class Follow(Record, frozen=True, tag="follow"):
    """The consent to push the integration's checked commits to this pull request, until following ends."""

    pull_request: PullRequestAddress
    remote: str
    pushed: str
    """The commit that was pushed to open it."""
    rounds: int


Command = (
    Follow
    | Answer
    | Approve
    | Deny
    | Allow
    | Say
    | Retry
    | Pause
    | Cancel
    | Hold
    | Verify
    | Amend
    | Integrate
)
