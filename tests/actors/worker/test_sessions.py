"""Resumed sessions, a full context and work in the background, on the simulated world."""

from dataclasses import replace

import pytest

from segue.actors.agents.programs import PROGRAMS
from segue.actors.protocol import worker_events as e
from segue.simulator.world import facts
from segue.simulator.world.agents.agent import Agent
from support.stories import Story

BOTH = pytest.mark.parametrize("backend", ["local", "superset"])
FRAMED = pytest.mark.parametrize("agent", ["claude", "codex"])


def story(*faults, backend="local", **keys):
    inject = [(fault, "a") if isinstance(fault, str) else fault for fault in faults]
    return Story({"id": "a", "checks": ["test"], **keys}, inject=inject, options={"backend": backend}).run()


def resumes(told):
    return [started.resumes is not None for started in told.facts(facts.AgentStarted)]


def typed(told):
    return [fact.text for fact in told.facts(facts.TextTyped)]


@FRAMED
@pytest.mark.parametrize(
    ("fault", "attempts"),
    [("agent-crash", 2), (("dead-server", "tmux", 0), 1), (("dead-server", "tmux", 5), 1)],
)
def test_an_agent_that_is_gone_resumes_its_session_even_if_it_was_never_looked_at(agent, fault, attempts):
    told = story(fault, agent=agent)

    assert (told.outcome, resumes(told)) == ({"a": ("completed", attempts)}, [False, True])


def test_another_agent_resumes_nothing():
    assert resumes(story("agent-crash", fallback="codex")) == [False, False]


def test_a_session_that_cannot_be_resumed_costs_one_launch_and_no_attempt():
    told = story(("dead-server", "tmux", 5), "lost-session")

    assert (told.outcome, resumes(told)) == ({"a": ("completed", 1)}, [False, True, False])


def test_the_report_that_a_resumed_session_shows_first_is_not_taken():
    told = story("no-turn-line", "lying", ("agent-crash", "a", 1), "slow-resume")

    assert told.outcome == {"a": ("completed", 3)}
    assert len(typed(told)) == 1


@pytest.fixture
def resumes_without_prompt(monkeypatch):
    claude, launch = PROGRAMS["claude"], PROGRAMS["claude"].launch

    def without_prompt(options):
        line = launch(options)
        return replace(line, argv=line.argv[:-2]) if options.resume else line

    monkeypatch.setattr(claude, "resumes_with_prompt", False)
    monkeypatch.setattr(claude, "launch", without_prompt)


def test_a_resumed_session_that_never_stands_still_is_told_to_go_on(monkeypatch, resumes_without_prompt):
    def resume_restlessly(agent, earlier, prompt, resume=Agent.resume):
        def move():
            agent.show("answer", f"It is {agent.context.now_ms}.")
            agent._then(1000, move)

        resume(agent, earlier, prompt)
        move()

    monkeypatch.setattr(Agent, "resume", resume_restlessly)

    assert story("lying", ("agent-crash", "a", 1)).outcome == {"a": ("completed", 3)}


@pytest.mark.parametrize("loses_a_message", [False, True])
def test_a_program_that_resumes_without_a_prompt_is_told_to_go_on(
    monkeypatch, resumes_without_prompt, loses_a_message
):
    def resume_deafly(agent, earlier, prompt, resume=Agent.resume):
        resume(agent, earlier, prompt)
        agent.show("user", "The message before the crash.")
        agent.paste = lambda text, submit: delattr(agent, "paste")

    if loses_a_message:
        monkeypatch.setattr(Agent, "resume", resume_deafly)

    told = story("lying", ("agent-crash", "a", 1))

    assert told.outcome == {"a": ("completed", 3)}
    assert "this session has been resumed" in typed(told)[-1]
    assert len(told.events(e.Typed)) == 2 + loses_a_message
    assert "Verification failed" in told.events(e.Noted)[-1].note.details


@BOTH
@FRAMED
def test_a_full_context_gives_way_to_a_fresh_session_that_is_told_the_story(backend, agent):
    told = story("lying", ("full-context", "a", 2), backend=backend, agent=agent)

    assert (told.outcome, resumes(told)) == ({"a": ("completed", 2)}, [False, False])
    (details,) = (noted.note.details for noted in told.events(e.Noted) if "filled up" in noted.note.text)
    assert "Verification failed" in details and "Did what was asked" in details


def test_a_context_that_keeps_filling_becomes_a_question():
    told = story(*(("full-context", "a", nth) for nth in range(4)))

    assert (told.outcome, len(resumes(told))) == ({"a": ("blocked", 1)}, 4)
    assert "full again" in told["a"].reason


@BOTH
@FRAMED
@pytest.mark.parametrize("fault", ["background-agent", "background-command"])
def test_an_agent_that_waits_is_not_reminded(backend, agent, fault):
    told = story(fault, backend=backend, agent=agent)

    assert told.outcome == {"a": ("completed", 1)}
    assert not any("no report for" in line for line in typed(told))
    assert not told.events(e.Asked)


@BOTH
def test_an_agent_that_does_not_wake_is_told_when_its_command_ends(backend):
    (line,) = typed(story("background-command", backend=backend, agent="codex", timeout="5m"))

    assert "background has ended" in line


@BOTH
@FRAMED
def test_a_server_holds_up_neither_a_report_nor_a_reminder(backend, agent):
    told = story("left-server", "missing-marker", backend=backend, agent=agent)

    _, second = told.facts(facts.TurnStarted)
    assert told.outcome == {"a": ("completed", 1)}
    assert second.at_ms - told.facts(facts.TurnEnded)[0].at_ms < 120_000
