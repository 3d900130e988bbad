"""GitHub's replies, as far as segue reads them. A list may hold nulls, for what the viewer cannot see."""

from typing import Generic, TypeVar

import msgspec

Node = TypeVar("Node")

FRAMING = frozenset(
    (
        *("__typename", "id", "oid", "login", "state", "status", "conclusion", "permission", "path"),
        *("headRefName", "headRefOid", "baseRefName", "mergeable", "reviewDecision"),
        *("createdAt", "committedDate"),
    )
)
"""The keys whose values name something, and are never masked."""


class Shape(msgspec.Struct, rename="camel"):
    pass


class PageInfo(Shape):
    has_next_page: bool = False


class Page(Shape, Generic[Node]):
    nodes: list[Node | None] = []
    page_info: PageInfo | None = None

    @property
    def items(self) -> list[Node]:
        return [node for node in self.nodes if node is not None]


class Count(Shape):
    total_count: int


class Author(Shape):
    kind: str = msgspec.field(name="__typename")
    login: str


class Oid(Shape):
    oid: str


class Said(Shape):
    """A comment, a review, or a comment in a review."""

    id: str
    body: str
    created_at: str
    author: Author | None
    is_minimized: bool = False
    state: str = ""
    commit: Oid | None = None


class Opinion(Shape):
    state: str


class Thread(Shape):
    id: str
    is_resolved: bool
    is_outdated: bool
    path: str
    line: int | None
    comments: Page[Said]


class Workflow(Shape):
    name: str


class WorkflowRun(Shape):
    event: str
    workflow: Workflow


class CheckSuite(Shape):
    workflow_run: WorkflowRun | None


class CheckRun(Shape, tag_field="__typename", tag="CheckRun"):
    database_id: int | None
    name: str
    status: str
    conclusion: str | None
    title: str | None
    summary: str | None
    check_suite: CheckSuite


class StatusContext(Shape, tag_field="__typename", tag="StatusContext"):
    context: str
    state: str
    description: str | None


class Rollup(Shape):
    state: str
    contexts: Page[CheckRun | StatusContext]


class Commit(Shape):
    oid: str
    committed_date: str
    status_check_rollup: Rollup | None


class CommitNode(Shape):
    commit: Commit


class PullRequest(Shape):
    state: str
    is_cross_repository: bool
    head_ref_name: str
    head_ref_oid: str
    base_ref_name: str
    mergeable: str
    review_decision: str | None
    review_requests: Count | None
    latest_opinionated_reviews: Page[Opinion] | None
    commits: Page[CommitNode]
    comments: Page[Said]
    reviews: Page[Said] | None
    review_threads: Page[Thread]


class Repository(Shape):
    pull_request: PullRequest


class Data(Shape):
    repository: Repository


class Look(Shape):
    data: Data


class Permission(Shape):
    permission: str
    """Maintain is given as "write", and triage as "read"."""
