"""The argv of each question. All go through `gh api`, since `gh pr view` knows nothing of review threads."""

import re
from urllib.parse import quote

from ...protocol.effects import Exec
from ...protocol.forge import TICKET_PREFIX, PullRequestAddress

LOOK, PERMISSION, LOG = (TICKET_PREFIX + name for name in ("look", "permission", "log"))
ESCAPES_FLAG = "--allow-escape-sequences"

_TIMEOUT_MS = 120_000
_URL = re.compile(r"https://([\w.:-]+)/([\w.-]+)/([\w.-]+)/pull/(\d{1,9})", re.ASCII)
_PLAIN_OUTPUT = ("NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=", "GH_DEBUG=", "GH_NO_UPDATE_NOTIFIER=1")

_QUERY = re.sub(
    r"\s+",
    " ",
    """
    query Follow($owner: String!, $repository: String!, $number: Int!) {
      repository(owner: $owner, name: $repository) { pullRequest(number: $number) {
        state isCrossRepository headRefName headRefOid baseRefName mergeable reviewDecision
        reviewRequests { totalCount }
        latestOpinionatedReviews(last: 100, writersOnly: true) { nodes { state } }
        commits(last: 1) { nodes { commit { oid committedDate statusCheckRollup {
          state
          contexts(first: 100) { pageInfo { hasNextPage } nodes {
            __typename
            ... on StatusContext { context state description }
            ... on CheckRun {
              databaseId name status conclusion title summary
              checkSuite { workflowRun { event workflow { name } } }
            }
          } }
        } } } }
        comments(last: 100) { nodes { ...said } }
        reviews(last: 100) { nodes { ...said state commit { oid } } }
        reviewThreads(last: 100) { nodes {
          id isResolved isOutdated path line
          comments(last: 20) { nodes { ...said state } }
        } }
      } }
    }
    fragment said on Comment {
      id body createdAt author { __typename login } ... on Minimizable { isMinimized }
    }
    """,
).strip()


def address_of(url: str) -> PullRequestAddress | None:
    found = _URL.fullmatch(url)
    return found and PullRequestAddress(found[1], found[2], found[3], int(found[4]))


def look(at: PullRequestAddress) -> Exec:
    fields = ("-f", f"owner={at.owner}", "-f", f"repository={at.repository}", "-F", f"number={at.number}")
    return Exec(
        LOOK, _api(at, "graphql", "--include", *fields, "-f", f"query={_QUERY}"), _TIMEOUT_MS, stream=LOOK
    )


def permission(at: PullRequestAddress, login: str) -> Exec:
    """A comment's `authorAssociation` would not do: a MEMBER may have leave only to read."""
    path = f"{_repository(at)}/collaborators/{quote(login, safe='')}/permission"
    return Exec(PERMISSION, _api(at, path, "--include"), _TIMEOUT_MS)


def log(at: PullRequestAddress, job: int, for_old_gh: bool = False) -> Exec:
    """Without the flag, gh prints no log that has colours. An old gh does, and does not know the flag."""
    flags = () if for_old_gh else (ESCAPES_FLAG,)
    return Exec(LOG, _api(at, f"{_repository(at)}/actions/jobs/{job}/logs", *flags), _TIMEOUT_MS)


def _repository(at: PullRequestAddress) -> str:
    return f"repos/{at.owner}/{at.repository}"


def _api(at: PullRequestAddress, *words: str) -> tuple[str, ...]:
    """`--hostname` takes no port, and GH_HOST does."""
    return ("env", f"GH_HOST={at.host}", *_PLAIN_OUTPUT, "gh", "api", *words)
