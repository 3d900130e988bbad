"""Reading `gh api`. The failures are as gh 2.102 prints them."""

import json

import pytest

from segue.actors.backends.forge import calls, replies
from segue.actors.policy.masking import Secrets
from segue.actors.protocol.failure import Failure
from segue.actors.protocol.forge import PullRequestAddress, RateLimited
from segue.actors.protocol.sessions import Output
from segue.simulator.world.forge.pull_request import WRITER, PullRequest

AT = PullRequestAddress("localhost:8443", "acme", "shop.js", 7)
OK = "HTTP/1.1 200 OK\nDate: today\r\nX-Ratelimit-Remaining: 0\r\n\r\n"
SECRETS = Secrets(("hunter2-correct-horse",))


def view_of(pull_request, edit=lambda found: None):
    account = pull_request.account("new", "MERGEABLE")
    edit(account["data"]["repository"]["pullRequest"])
    return replies.view(replies.masked(calls.look(AT), Output(0, OK + json.dumps(account)), SECRETS))


def test_only_a_pull_requests_url_is_an_address():
    assert calls.address_of(AT.url) == AT
    assert not any(
        map(
            calls.address_of, ("opened", "https://h/a/b/issues/7", f"{AT.url}/../x", "https://h h/a/b/pull/7")
        )
    )


def test_the_latest_run_of_a_job_counts_and_a_cancelled_one_is_no_failure():
    found = PullRequest("b")
    for name, conclusion in [
        ("again", "FAILURE"),
        ("again", None),
        ("c", "CANCELLED"),
        ("s", "SKIPPED"),
        ("t", "TIMED_OUT"),
    ]:
        found.add_job("new", name, conclusion)
    found.jobs.reverse()

    assert [job.state for job in view_of(found).jobs] == ["pending", "stopped", "passed", "failed"]


def test_checks_past_the_first_page_keep_it_from_being_green():
    found = PullRequest("b")
    found.add_job("new", conclusion="SUCCESS")

    def more(account):
        rollup = account["commits"]["nodes"][0]["commit"]["statusCheckRollup"]
        rollup["state"], rollup["contexts"]["pageInfo"]["hasNextPage"] = "FAILURE", True

    assert [job.state for job in view_of(found, more).jobs] == ["passed", "stopped"]


@pytest.mark.parametrize(
    "change",
    [
        {"state": "PENDING"},
        {"isMinimized": True},
        {"author": None},
        {"author": {"__typename": "Bot", "login": WRITER}},
        {"body": " \n"},
    ],
)
def test_drafts_and_what_is_hidden_or_nobodys_are_no_comments(change):
    found = PullRequest("b")
    for kind in ("thread", "review"):
        found.add_comment("new", WRITER, kind)

    def edit(account):
        account["reviews"]["nodes"][0] |= change
        account["reviewThreads"]["nodes"][0]["comments"]["nodes"][0] |= change

    assert (len(view_of(found).comments), view_of(found, edit).comments) == (2, ())


def test_an_approval_takes_back_its_authors_request():
    found = PullRequest("b")
    for author in (WRITER, "other", WRITER):
        found.add_comment("new", author, "review")

    view = view_of(found, lambda account: account["reviews"]["nodes"][2].update(state="APPROVED"))

    assert [comment.author for comment in view.comments] == ["other"]


def test_secrets_are_masked_and_a_log_is_cut_to_its_failure():
    found = PullRequest("b")
    found.add_comment("new", WRITER).text = "Not hunter2-correct-horse!"
    log = "Noise\n" * 50_000 + "Is hunter2-correct-horse\n" + found.add_job("new").log

    text = replies.log(replies.masked(calls.log(AT, 1), Output(0, log), SECRETS))

    assert "hunter2" not in text + view_of(found).comments[0].text
    assert len(text) <= 20_000 and text.endswith("\nFAILED [failure 1]\n##[error]Exit code 1.")


def failing(status, message, headers=""):
    return Output(1, f"HTTP/2.0 {status} X\n{headers}\r\n{{}}", f"gh: {message}\n")


@pytest.mark.parametrize(
    ("output", "trouble"),
    [
        (failing(403, "Slow down (HTTP 403)", "Retry-After: 30\r\nX-Ratelimit-Reset: 9\r\n"), "refused"),
        (failing(403, "A secondary rate limit (HTTP 403)", "Retry-After: 30\r\n"), RateLimited(30_000)),
        (
            failing(200, "API rate limit exceeded", "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 9\r\n"),
            RateLimited(0, 9_000),
        ),
        (failing(429, "HTTP 429"), RateLimited()),
        (failing(401, "Bad credentials (HTTP 401)"), "auth"),
        (Output(4, "", "To get started with GitHub CLI, please run:  gh auth login"), "auth"),
        (failing(200, "Could not resolve to a PullRequest with the number of 7."), "refused"),
        (failing(502, "HTTP 502"), "unreachable"),
        (Output(1, "", "error connecting to example.com"), "unreachable"),
        (Output(127, "", "env: 'gh': No such file or directory"), "unsupported"),
        (Output(0, OK + '{"data": {"repo'), "unknown"),
        (Output(0, OK + '{"data": null}'), "unsupported"),
    ],
)
def test_troubles(output, trouble):
    found = replies.view(replies.masked(calls.look(AT), output, SECRETS))

    assert (found.kind if isinstance(found, Failure) else found) == trouble


def test_write_access_is_never_assumed():
    answers = [
        Output(0, OK + json.dumps({"permission": each})) for each in ("admin", "write", "read", "none")
    ]

    assert [replies.may_write(each) for each in (*answers, failing(404, "Not Found"))] == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert replies.may_write(failing(403, "Must have push access (HTTP 403)")).kind == "refused"
