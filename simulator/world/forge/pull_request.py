"""One pull request, and GitHub's account of it. The stand-in server for the real `gh` serves it too."""

from dataclasses import dataclass, field
from typing import Literal

Json = dict[str, object]

WRITER, READER, STRANGER = "maya", "member-who-reads", "passer-by"
PERMISSIONS = {WRITER: "write", READER: "read"}
"""Anyone else is no collaborator."""

_COMMITTED, _BEFORE, _SINCE = (f"2026-01-0{day}T00:00:00Z" for day in (2, 1, 3))


@dataclass
class Job:
    id: int
    head: str
    name: str = "test"
    conclusion: str | None = None
    """None while it runs."""

    @property
    def mark(self) -> str:
        return f"[failure {self.id}]"

    @property
    def log(self) -> str:
        lines = (
            "##[group]Run make test",
            f"\x1b[31mFAILED\x1b[0m {self.mark}",
            "##[error]Exit code 1.",
            "Cleaning up",
        )
        return "".join(f"2026-01-02T03:04:05.0000000Z {line}\n" for line in lines)


@dataclass
class Comment:
    id: int
    head: str
    author: str
    kind: Literal["thread", "review", "conversation"] = "thread"
    text: str = "Please give this a better name."
    is_resolved: bool = False
    """A thread, or a request for changes."""

    @property
    def mark(self) -> str:
        return f"[comment {self.id}]"


@dataclass
class PullRequest:
    branch: str
    base_branch: str = "main"
    state: Literal["OPEN", "MERGED", "CLOSED"] = "OPEN"
    awaits_review: bool = False
    jobs: list[Job] = field(default_factory=list[Job])
    comments: list[Comment] = field(default_factory=list[Comment])

    def add_job(self, head: str, name: str = "test", conclusion: str | None = None) -> Job:
        self.jobs.append(Job(len(self.jobs) + 1, head, name, conclusion))
        return self.jobs[-1]

    def add_comment(
        self, head: str, author: str, kind: Literal["thread", "review", "conversation"] = "thread"
    ) -> Comment:
        self.comments.append(Comment(len(self.comments) + 1, head, author, kind))
        return self.comments[-1]

    def account(self, head: str, mergeable: str) -> Json:
        """The reply to segue's query. Every push is taken to outdate every thread."""
        jobs = [_check_run(job) for job in self.jobs if job.head == head]
        rollup = {"state": "PENDING", "contexts": {"pageInfo": {"hasNextPage": False}, "nodes": jobs}}
        commit = {"oid": head, "committedDate": _COMMITTED, "statusCheckRollup": rollup if jobs else None}
        reviews, threads, said = (
            [c for c in self.comments if c.kind == kind] for kind in ("review", "thread", "conversation")
        )
        opinions = [
            {"state": "CHANGES_REQUESTED"} for c in reviews if c.author == WRITER and not c.is_resolved
        ]
        found: Json = {
            "state": self.state,
            "isCrossRepository": False,
            "headRefName": self.branch,
            "headRefOid": head,
            "baseRefName": self.base_branch,
            "mergeable": mergeable,
            "reviewDecision": None,
            "reviewRequests": {"totalCount": int(self.awaits_review)},
            "latestOpinionatedReviews": {"nodes": opinions},
            "commits": {"nodes": [{"commit": commit}]},
            "comments": {"nodes": [_said(each, head) for each in said]},
            "reviews": {"nodes": [_review(each, head) for each in reviews]},
            "reviewThreads": {"nodes": [_thread(each, head) for each in threads]},
        }
        return {"data": {"repository": {"pullRequest": found}}}


def _check_run(job: Job) -> Json:
    return {
        "__typename": "CheckRun",
        "databaseId": job.id,
        "name": job.name,
        "status": "COMPLETED" if job.conclusion else "IN_PROGRESS",
        "conclusion": job.conclusion,
        "title": None,
        "summary": None,
        "checkSuite": {"workflowRun": {"event": "pull_request", "workflow": {"name": "CI"}}},
    }


def _said(comment: Comment, head: str) -> Json:
    return {
        "id": f"C_{comment.id}",
        "body": f"{comment.text} {comment.mark}",
        "createdAt": _SINCE if comment.head == head else _BEFORE,
        "author": {"__typename": "User", "login": comment.author},
        "isMinimized": False,
    }


def _review(comment: Comment, head: str) -> Json:
    state = "DISMISSED" if comment.is_resolved else "CHANGES_REQUESTED"
    return {**_said(comment, head), "state": state, "commit": {"oid": comment.head}}


def _thread(comment: Comment, head: str) -> Json:
    return {
        "id": f"T_{comment.id}",
        "isResolved": comment.is_resolved,
        "isOutdated": comment.head != head,
        "path": "README.md",
        "line": 1 if comment.head == head else None,
        "comments": {"nodes": [{**_said(comment, head), "state": "SUBMITTED"}]},
    }
