"""The checker can fail on a followed pull request too."""

import pytest
from msgspec.structs import replace

from segue.actors.coordinator.following import rounds
from segue.actors.forge import appliers, behaviour, deciding, signals, troubles
from segue.actors.forge.context import Forge
from segue.actors.protocol import forge_events
from segue.actors.protocol.repository import Fetched, Push
from segue.simulator.sweep.scenario import Scenario
from segue.simulator.sweep.trial import Trial
from support.stories import HOUR_MS
from support.world import plan_of

SEEDS = range(60)
PLAN = plan_of("a", "b", integrate={"checks": ["test all"]})


def after(patch, owner, name, change):
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments: change(real(*arguments), *arguments))


def change_pushes(patch, change):
    operate = Forge.operate

    def changed(forge, call, subject, operation):
        operate(forge, call, subject, change(forge, operation) if isinstance(operation, Push) else operation)

    patch.setattr(Forge, "operate", changed)


def obey_anyone(patch):
    patch.setattr(behaviour.replies, "may_write", lambda output: True)


def push_to_a_closed_pull_request(patch):
    after(patch, behaviour.replies, "view_of", lambda view, _: replace(view, state="open"))


def force_over_what_people_pushed(patch):
    after(
        patch,
        deciding,
        "_own_branch",
        lambda own, *_: own and Fetched(own.tip, own.relation.replace("apart", "behind")),
    )
    change_pushes(patch, lambda forge, push: replace(push, force=True))


def push_the_follow_ups_own_commit(patch):
    commits = []
    after(
        patch,
        rounds,
        "advance",
        lambda begun, c: commits.extend(r.commit for r in c.state.tasks.values() if r.commit) or begun,
    )
    change_pushes(patch, lambda forge, push: replace(push, commit=commits[-1], force=True))


def believe_a_lagging_forge(patch):
    def as_shown(own, forge, sight):
        return own and (replace(own, tip=forge.watch.seen.view.head) if own.relation == "same" else own)

    after(patch, deciding, "_own_branch", as_shown)


def forget_what_was_answered(patch):
    def forgetting(state, event):
        appliers.round_begun(state, event)
        state.answered.clear()

    patch.setitem(appliers.APPLIERS.table, forge_events.RoundBegun, forgetting)


def allow_any_number_of_rounds(patch):
    def unbounded(state, event):
        appliers.watch_begun(state, replace(event, consent=replace(event.consent, rounds=99)))

    patch.setitem(appliers.APPLIERS.table, forge_events.WatchBegun, unbounded)


def take_no_jobs_for_green(patch):
    patch.setattr(signals, "ci_is_under_way", lambda seen, now_ms: bool(signals.jobs_that(seen, "pending")))


def overlook_comments(patch):
    patch.setattr(signals, "new_comments", lambda state, seen: [])


def ignore_the_rate_limit(patch):
    patch.setattr(troubles, "wait_out_limit", lambda forge: forge.wait("nothing"))


def never_answer_the_coordinator(patch):
    patch.setattr(Forge, "end", lambda forge, *why: forge.emit(forge_events.WatchEnded(*why)))


BUGS = [
    (obey_anyone, "consent", "a comment by", ("stranger-comment",)),
    (push_to_a_closed_pull_request, "consent", "closed", ("red-ci", "taken-over")),
    (force_over_what_people_pushed, "kept", "off the pull request", ("red-ci", "pushed-by-hand")),
    (push_the_follow_ups_own_commit, "integration-checked", "was pushed", ("red-ci",)),
    (believe_a_lagging_forge, "following", "older head", ("red-ci", "stale-forge")),
    (forget_what_was_answered, "following", "second task", ("review-comment",)),
    (allow_any_number_of_rounds, "following", "not agreed", ("red-ci",)),
    (take_no_jobs_for_green, "following", "as green", ()),
    (overlook_comments, "following", "unanswered", ("review-comment",)),
    (ignore_the_rate_limit, "following", "rate limit", ("rate-limit",)),
    (never_answer_the_coordinator, "settles", "", ()),
]


@pytest.mark.parametrize(
    ("plant", "invariant", "words", "faults"), BUGS, ids=[bug[0].__name__ for bug in BUGS]
)
def test_the_sweep_catches(plant, invariant, words, faults):
    rates = {"pull-request": 1, **dict.fromkeys(faults, 0.7)}
    scenarios = (Scenario(PLAN, seed, rates=rates, heal_ms=HOUR_MS) for seed in SEEDS)
    with pytest.MonkeyPatch.context() as patch:
        plant(patch)
        verdicts = ((scenario, Trial(scenario).run()) for scenario in scenarios)
        caught = next(
            (s for s, verdict in verdicts if verdict.invariant == invariant and words in verdict.detail), None
        )

    assert caught is not None and Trial(caught).run().invariant is None
