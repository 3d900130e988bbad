import pytest

from segue.actors.agents.envelope import DONE, parse_report
from segue.actors.engine.preview import first_prompts
from segue.actors.protocol import worker_events as we
from segue.actors.protocol.effects import Exec
from segue.actors.protocol.values import Job, Source
from segue.actors.worker import prompt
from support.stories import Story
from support.world import plan_of


@pytest.mark.parametrize("role", ["work", "review", "repair"])
def test_the_brief_has_the_reports_form_and_is_no_report(role):
    job = Job("a", role, plan_of("a").tasks[0], Source("", ""))
    brief = prompt.brief(job, prompt.Terms(20000))

    assert f"{DONE}\ntask: a\n" in brief.text
    assert ("\nverdict: <" in brief.text) == (role == "review")
    assert brief.path in prompt.prompt(job, "token", prompt.Terms(20000))
    assert parse_report(brief.text, "a").kind == "none"


@pytest.mark.parametrize(
    ("agent", "offered"),
    [
        ({"like": "claude"}, True),
        ({"like": "codex"}, False),
        ({"like": "codex", "args": ["--full-auto"]}, False),
        ({"command": ["npx", "@openai/codex", "{prompt}"]}, False),
        ({"like": "codex", "args": ["-s", "danger-full-access"]}, True),
        ({"like": "codex", "bypass_permissions": True}, True),
    ],
)
def test_a_sandboxed_agent_is_offered_no_commit_and_no_port(agent, offered):
    text = first_prompts(plan_of({"id": "a", "agent": "mine"}, agents={"mine": agent}), ["a"])["a"]

    assert ("You may commit" in text, "network ports" in text) == (offered, offered)


@pytest.mark.parametrize(("lapses", "has_findings"), [(1, True), (2, False)])
def test_a_reader_that_wrote_no_findings_is_reminded_once(lapses, has_findings):
    inject = [("no-findings", "a", nth) for nth in range(lapses)]
    story = Story({"id": "a", "read_only": True, "attempts": 1}, inject=inject).run()

    assert story.outcome == {"a": ("completed", 1)}
    assert story.events(we.SentBack) == [we.SentBack("findings")]
    assert (story["a"].findings is not None) == has_findings


@pytest.mark.parametrize(("hedges", "status"), [(1, "completed"), (2, "failed")])
def test_an_unclear_verdict_is_asked_again_and_is_no_round(hedges, status):
    inject = [("hedged-verdict", "review a", nth) for nth in range(hedges)]
    story = Story({"id": "a", "review": "claude", "attempts": 1, "review_rounds": 1}, inject=inject).run()

    assert story["a"].status == status
    assert [review.approved for review in story["a"].reviews] == [True] * (status == "completed")


def test_a_review_goes_on_when_its_set_up_fails():
    task = {"id": "a", "review": "claude", "setup": ["install"]}
    story = Story(task, inject=[("failing-setup", "a.review1: install")]).run()

    assert story["a"].status == "completed"
    assert ["not fully set up" in event.note.text for event in story.events(we.Noted)] == [True]


@pytest.mark.parametrize(
    ("host", "named", "uploaded"), [("local", "/plans/a.py", False), ("north", "a.py", True)]
)
def test_an_attachment_is_known_by_its_own_name_on_superset(host, named, uploaded):
    story = Story({"id": "a", "host": host, "attachments": "/plans/a.py"}).run()

    calls = (effect.argv for step in story.steps for effect in step.effects if isinstance(effect, Exec))
    (launch,) = (argv for argv in calls if argv[1:3] == ("agents", "create"))
    assert f"\n- {named}\n" in " ".join(launch)
    assert ("--attachment=/plans/a.py" in launch) == uploaded
