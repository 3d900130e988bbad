"""What happens on the forge: CI runs on each head, and people comment, push, merge and close."""

from collections.abc import Callable
from functools import partial

from ....actors.protocol.forge import PullRequestAddress
from ..context import MINUTE_MS, SECOND_MS
from ..fleet import Fleet
from .pull_request import READER, STRANGER, WRITER, Comment, Job, Json, PullRequest

ADDRESS = PullRequestAddress("example.com", "acme", "shop", 7)

_LISTED_MS, _CI_MS = (0, 20 * SECOND_MS), (30 * SECOND_MS, 3 * MINUTE_MS)
_DEED_MS_MAX = 4 * MINUTE_MS
_LAG_MS = 2 * MINUTE_MS
_RESOLVE_MS = 20 * MINUTE_MS
_KINDS = ("thread", "review", "conversation")


class Forge:
    def __init__(self, fleet: Fleet) -> None:
        self.pull_request: PullRequest | None = None
        self.peoples_commits: list[str] = []
        """Those on the pull request's branch."""
        self._fleet = fleet
        self._context = fleet.context
        self._branches = fleet.remote.branches
        self._graph = fleet.remote.graph
        self._heads: list[str] = []
        self._lags_until_ms = 0
        self._commits = 0
        self._conflicts: dict[tuple[str, str], bool] = {}

    @property
    def opened(self) -> PullRequest:
        assert self.pull_request is not None
        return self.pull_request

    @property
    def head(self) -> str:
        return self._branches[self.opened.branch]

    @property
    def has_conflict(self) -> bool:
        return self._conflict_at(self.head)

    def open(self, branch: str, commit: str) -> None:
        self.pull_request = PullRequest(branch)
        self._branches[self.opened.base_branch], self._branches[branch] = self._fleet.base, commit
        self.branch_moved(branch)

    def account(self) -> Json:
        """While it lags, it shows the head before."""
        head = self._heads[-2] if self._context.now_ms < self._lags_until_ms else self.head
        return self.opened.account(head, "CONFLICTING" if self._conflict_at(head) else "MERGEABLE")

    def branch_moved(self, branch: str) -> None:
        if self.pull_request is None or branch != self.opened.branch or self._heads[-1:] == [self.head]:
            return
        context = self._context
        self._heads.append(self.head)
        self._lags_until_ms = 0
        if len(self._heads) > 1 and context.strikes("stale-forge", ""):
            self._lags_until_ms = context.now_ms + _LAG_MS
            self.opened.add_job(self._heads[-2], "slow", "FAILURE")
        conclusion = "FAILURE" if context.strikes("red-ci", "") else "SUCCESS"
        context.schedule.after(
            context.latency_ms("ci", _LISTED_MS), partial(self._run_ci, self.head, conclusion)
        )
        deeds: dict[str, Callable[[int], None]] = {
            "review-comment": lambda chance: self.comment(WRITER, chance),
            "stranger-comment": lambda chance: self.comment((STRANGER, READER)[chance % 2], chance),
            "pushed-by-hand": self.push_by_hand,
            "base-conflict": lambda chance: self.move_base(),
            "taken-over": self.take_over,
        }
        for fault, deed in deeds.items():
            if context.strikes(fault, ""):
                chance = context.injector.details().randint(0, _DEED_MS_MAX)
                context.schedule.after(chance, partial(deed, chance))

    def _run_ci(self, head: str, conclusion: str) -> None:
        job = self.opened.add_job(head)
        self._context.schedule.after(self._context.latency_ms("ci", _CI_MS), partial(_end, job, conclusion))

    # What people do.

    def comment(self, author: str, chance: int = 0) -> None:
        comment = self.opened.add_comment(self.head, author, _KINDS[chance % len(_KINDS)])
        comment.text += self._context.leaked_secret("comment", " ")
        self._context.schedule.after(_RESOLVE_MS, partial(_resolve, comment))

    def push_by_hand(self, chance: int = 0) -> None:
        """Some of these commits change a file that a follow-up may change too."""
        path = self._changed_file() if chance % 2 else None
        self.peoples_commits.append(self._commit_on(self.opened.branch, self.head, path))

    def move_base(self) -> None:
        base = self.opened.base_branch
        self._commit_on(base, self._branches[base], self._changed_file())

    def take_over(self, chance: int) -> None:
        if chance % 3:
            self.opened.state = "MERGED" if chance % 3 == 1 else "CLOSED"
        else:
            self.peoples_commits = [self._commit_on(self.opened.branch, self._fleet.base, None)]

    def _changed_file(self) -> str | None:
        commits = self._graph.commits
        changed = commits[self._fleet.base].tree.changed(commits[self.head].tree)
        return changed[-1] if changed else None

    def _commit_on(self, branch: str, parent: str, path: str | None) -> str:
        self._commits += 1
        path = path or f"on-the-forge/{self._commits}.txt"
        self._fleet.contents.suspect(path)
        commit = self._graph.commit(parent, {path: f"By a colleague, {self._commits}.\n"}, "By a colleague")
        self._branches[branch] = commit
        self.branch_moved(branch)
        return commit

    def _conflict_at(self, head: str) -> bool:
        pair = (head, self._branches[self.opened.base_branch])
        if pair not in self._conflicts:
            merged = self._graph.merge(*pair, "A trial merge", ())
            self._conflicts[pair] = bool(merged and merged[1])
        return self._conflicts[pair]


def _end(job: Job, conclusion: str) -> None:
    job.conclusion = conclusion


def _resolve(comment: Comment) -> None:
    comment.is_resolved = True
