"""The ACP channel under the real Worker, in the simulator."""

import json

import pytest

from segue.actors.agents.acp.meaning import state_of
from segue.actors.errors import SegueError
from segue.actors.operations.run.preflight import choose_backend
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.problems import PlanError
from segue.actors.protocol import commands
from segue.actors.protocol import coordinator_events as ce
from segue.actors.protocol.acp import AgentError, Cancel, Prompt, Status
from segue.simulator.world import facts
from support.stories import Story

ACP = {"protocol": "acp", "command": ["standin-acp"]}


def story_of(*inject, task=None, **top):
    task = {"id": "a", "agent": "mine", "checks": ["test"], **(task or {})}
    return Story(task, inject=inject, options={"backend": "local"}, agents={"mine": ACP}, **top).run()


@pytest.mark.parametrize("fault", ["torn-order", "repeated-order", "late-words"])
def test_feedback_arrives_once_and_no_earlier_report_passes_for_its_answer(fault):
    story = story_of(("lying", "a"), ("no-turn-line", "a"), (fault, "a"))

    assert story.world.fault_counts[fault] == 1
    assert story.outcome == {"a": ("completed", 2)}
    assert len(story.facts(facts.TurnStarted)) == 2


@pytest.mark.parametrize(
    ("faults", "attempts", "resumed"),
    [
        ([("dead-holder", "a", 4)], 1, [False, True]),
        ([("dead-holder", "a", 4), ("lost-session", "a")], 1, [False, True, False]),
        ([("full-context", "a")], 1, [False, False]),
        ([("usage-limit", "codex")], 1, [False]),
        ([("flood", "a")], 2, [False, True]),
        ([("hung-handshake", "a")], 2, [False, False]),
        ([("silent", "a")], 2, [False]),
        ([("silent", "a"), ("ignored-cancel", "a")], 2, [False, True]),
    ],
)
def test_what_a_mishap_costs_and_whether_the_session_goes_on(faults, attempts, resumed):
    story = story_of(*faults)

    assert len(story.world.injections) == len(faults)
    assert story.outcome == {"a": ("completed", attempts)}
    assert [started.resumes is not None for started in story.facts(facts.AgentStarted)] == resumed


def test_an_approval_does_not_pass_to_the_request_that_took_its_place():
    story = story_of(("permission", "a"), ("withdrawn-request", "a"))

    story.steer(commands.Approve("a", story.summary.questions[0].id))

    assert [question.kind for question in story.run().summary.questions] == ["permission"]
    assert (len(story.facts(facts.DialogOpened)), story.facts(facts.DialogAnswered)) == (2, [])


def test_a_budget_cancels_a_turn_for_no_attempt():
    story = story_of(("runaway", "a"), budget={"usd": 0.3})

    assert [question.kind for question in story.summary.questions] == ["budget"]
    assert story.summary.usage.tokens == sum(used.tokens for used in story.facts(facts.TokensUsed))
    assert [ended.report for ended in story.facts(facts.TurnEnded)] == ["none"]
    assert story.events(ce.JobFaulted) == story.facts(facts.AgentEnded) == []


def failed(code, message, state="idle"):
    return Status(state, error=AgentError(code, message))


@pytest.mark.parametrize(
    ("status", "state"),
    [
        (failed(429, "Slow down."), "limit"),
        (failed(-32000, "Authentication required"), "auth"),
        (failed(-32000, "Not configured.", "starting"), "auth"),
        (failed(-32000, "The disk is gone."), "error"),
        (Status("working", ending="exited.", has_quit=True, stderr="Start\nQuota exceeded\n"), "limit"),
        (Status("working", ending="exited.", has_quit=True, stderr="429, retrying\nSegfault"), "exited"),
        (Status("working", ending="was stopped.", stderr="429, retrying"), "exited"),
        (Status("idle", said="You've hit your limit · resets 3pm"), "limit"),
        (Status("idle", said="I have added the rate limit."), "idle"),
        (Status("idle", said="SUPERSET_WORKER_DONE task: a summary: The quota resets in 2 hours"), "idle"),
    ],
)
def test_a_limit_or_a_login_is_told_from_the_programs_words_alone(status, state):
    assert state_of(status, is_order_taken=True) == state


@pytest.mark.parametrize(("order", "state"), [(Cancel(1), "limit"), (Prompt(1, "Go on."), "exited")])
def test_an_exit_at_a_limit_is_a_limit_though_an_interrupt_never_arrived(order, state):
    error = AgentError(-32603, "Your team has used up its weekly allowance. It resets at 9:31 AM.")
    status = Status("idle", error=error, ending="exited with code 1.")

    assert state_of(status, is_order_taken=False, order=order) == state


def plan_with(table, **top):
    plan = {"agents": {"gemini": table}, "tasks": [{"id": "a", "objective": "o", "agent": "gemini"}], **top}
    return parse_plan(json.dumps(plan).encode(), "plan.json")


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ({"protocol": "acp"}, "has no command"),
        ({**ACP, "args": ["-p={prompt}"]}, "gets its prompt as a message"),
        ({**ACP, "protocol": "mcp"}, "acp"),
    ],
)
def test_a_table_that_cannot_work_is_refused(table, problem):
    with pytest.raises(PlanError, match=problem):
        plan_with(table)


def test_superset_is_refused_and_not_left_to_start_its_own_agent_of_that_name():
    with pytest.raises(SegueError, match="speaks ACP"):
        choose_backend(plan_with(ACP, backend="superset"))
