"""Following a pull request, on the modelled forge and under the checker."""

import pytest

from segue.actors.protocol import commands, forge_events
from segue.actors.protocol.coordinator_events import FollowUpAdded
from segue.actors.protocol.effects import Operate
from segue.actors.protocol.repository import Push
from segue.simulator.player.export import export_transcript
from segue.simulator.sweep.steering import FOLLOW
from segue.simulator.world import facts
from segue.simulator.world.forge.pull_request import READER, STRANGER, WRITER
from support.stories import HOUR_MS, MINUTE_MS, Story

TASKS = (
    {"id": "a", "files": ["a/**"], "checks": ["test"]},
    {"id": "b", "files": ["b/**"], "protect": ["b/x"], "changed_tests": "refuse"},
)


def followed(*inject, **top):
    story = Story(*TASKS, inject=inject, integrate={"checks": ["test all"]}, **top).run()
    assert story.steer(FOLLOW) is None
    return story, story.world.forge


def in_review():
    story, forge = followed()
    forge.opened.awaits_review = True
    assert story.run().summary.state == "waiting"
    return story, forge


def outcome(story):
    following = story.run().summary.following
    return story.summary.state, following.state, following.rounds, len(story.facts(facts.Pushed))


def run_until(story, condition):
    assert story.trial.timeline.run(condition, story.trial.timeline.now_ms + HOUR_MS)


def is_pushing(story):
    effects = story.steps[-1].effects
    return any(isinstance(each, Operate) and isinstance(each.operation, Push) for each in effects)


def test_a_green_pull_request_gets_nothing():
    assert outcome(followed()[0]) == ("completed", "green", 0, 0)


@pytest.mark.parametrize("generation", ["basic", "full"])
def test_red_ci_becomes_one_task_with_its_log_and_the_scope_of_the_work(generation):
    story, forge = followed(("red-ci", ""), ("stale-forge", ""), generation=generation)

    assert outcome(story) == ("completed", "green", 1, 1)
    (added,) = story.events(FollowUpAdded)
    assert "> FAILED [failure 1]" in added.input_files[0].text
    assert (set(added.spec.files), added.spec.protect) == ({"a/**", "b/**"}, ("b/x",))
    assert added.spec.changed_tests == "refuse"
    assert forge.head == story.summary.integration.commit
    assert story.world.fault_counts["stale-forge"]


@pytest.mark.parametrize("kind", ["thread", "review", "conversation"])
def test_only_a_writers_comment_on_the_head_is_answered(kind):
    story, forge = in_review()
    forge.opened.add_comment(story.world.base, WRITER, kind).is_resolved = kind == "review"
    for author in (STRANGER, READER):
        forge.opened.add_comment(forge.head, author, kind)
    assert outcome(story.idle(HOUR_MS)) == ("waiting", "following", 0, 0)

    comment = forge.opened.add_comment(forge.head, WRITER, kind)
    assert outcome(story.idle(HOUR_MS)) == ("waiting", "following", 1, 1)
    (added,) = story.events(FollowUpAdded)
    assert added.spec.objective.endswith(f"> {comment.text} {comment.mark}")

    comment.is_resolved, forge.opened.awaits_review = True, False
    assert outcome(story.idle(HOUR_MS)) == ("completed", "green", 1, 1)


def test_a_review_that_comes_during_a_round_is_answered_before_the_push_makes_it_stale():
    story, forge = followed(("red-ci", ""))
    run_until(story, lambda: story.events(FollowUpAdded))
    forge.comment(WRITER, chance=1)

    assert outcome(story.idle(HOUR_MS)) == ("completed", "green", 2, 1)


def test_rounds_are_bounded_and_a_new_consent_goes_on():
    story, _ = followed(*(("red-ci", "", nth) for nth in range(4)))

    assert outcome(story) == ("failed", "gave_up", 3, 3)
    assert "No round of the 3 is left for failing CI" in story.summary.following.detail
    story.steer(FOLLOW)
    assert outcome(story) == ("completed", "green", 1, 4)


def test_a_failure_that_the_agent_cannot_mend_is_not_tried_again():
    story, _ = followed(("red-ci", ""), ("no-work", "integration.2"))

    assert outcome(story) == ("failed", "gave_up", 1, 0)
    assert "CI still fails" in story.summary.following.detail


@pytest.mark.parametrize("conflicts", [0, 1])
def test_what_a_person_pushes_during_a_round_is_kept(conflicts):
    story, forge = followed(("red-ci", ""))
    run_until(story, lambda: is_pushing(story))
    forge.push_by_hand(conflicts)

    assert outcome(story) == ("completed", "green", 2, 1)
    assert story.world.git().is_ancestor(forge.peoples_commits[0], forge.head)
    assert story.world.passes(forge.head, plan_wide=True)


def test_a_base_that_conflicts_is_merged_in():
    story, forge = in_review()
    opened_at = forge.head
    forge.move_base()
    forge.opened.awaits_review = False

    assert outcome(story.idle(HOUR_MS)) == ("completed", "green", 1, 1)
    assert story.world.git().is_ancestor(opened_at, forge.head) and not forge.has_conflict


@pytest.mark.parametrize(
    ("chance", "ending"),
    [(0, ("failed", "gave_up")), (1, ("completed", "merged")), (2, ("completed", "closed"))],
)
def test_nothing_is_pushed_once_a_person_has_taken_over_though_a_push_was_cut_off(chance, ending):
    story, forge = followed(("red-ci", ""))
    run_until(story, lambda: is_pushing(story))
    story.driver.kill()
    forge.take_over(chance)
    story.driver.start()

    assert outcome(story) == (*ending, 1, 0)


def test_cancelling_takes_the_consent_back_even_while_segue_is_down():
    story, _ = followed(("red-ci", ""))
    run_until(story, lambda: is_pushing(story))
    story.driver.kill()
    story.driver.steer(commands.Cancel())
    story.driver.start()

    assert outcome(story) == ("cancelled", "cancelled", 1, 0)
    story.steer(commands.Say("a", "Rename it."))
    assert outcome(story) == ("completed", "cancelled", 1, 0)


def test_the_owners_own_follow_up_is_pushed_too():
    story, forge = in_review()
    story.steer(commands.Say("a", "Rename it."))

    assert outcome(story) == ("waiting", "following", 0, 1)
    assert forge.head == story.summary.integration.commit


def test_a_rate_limit_is_waited_out_across_a_restart():
    story, _ = followed(("rate-limit", "", 1))
    run_until(story, lambda: story.events(forge_events.ForgeFailed))
    story.idle(MINUTE_MS // 2).driver.kill()
    story.driver.start()

    assert outcome(story) == ("completed", "green", 0, 0)
    assert not story.facts(facts.LimitIgnored)


@pytest.mark.slow
def test_a_crash_at_any_step_of_the_forge_repeats_nothing():
    def begun():
        story, forge = followed(("red-ci", ""))
        forge.comment(WRITER)
        return story

    whole = begun().run()
    acting = [
        s.seq
        for s in whole.steps
        if s.actor == "forge" and not isinstance(s.events[-1], forge_events.PullRequestSeen)
    ]
    assert outcome(whole) == ("completed", "green", 1, 1)
    for seq in acting:
        for lost_bytes in (0, 1 << 20):
            story = begun()
            run_until(story, lambda story=story, seq=seq: story.driver.ledger.seq >= seq)
            story.driver.kill(lost_bytes)
            story.trial.checker.crashed()
            story.driver.start()
            assert outcome(story) == outcome(whole), seq
            assert len(story.summary.tasks) == len(whole.summary.tasks)


def test_a_transcript_holds_no_call_of_gh():
    story, _ = followed(("red-ci", ""))

    lines = export_transcript(story.driver.header, story.run().steps)

    assert lines and not any("gh" in line.argv for line in lines)
