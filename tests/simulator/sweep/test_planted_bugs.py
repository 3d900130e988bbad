"""The checker can fail: each bug is planted from outside, and the sweep must catch it by its invariant."""

import dataclasses
import re

import pytest
from msgspec.structs import replace

from segue.actors.agents import envelope
from segue.actors.agents.acp import channel as acp
from segue.actors.agents.acp.account.conversation import Conversation
from segue.actors.agents.channel import Exited, Idle
from segue.actors.agents.terminal import adoption, launching, looking, observation
from segue.actors.agents.terminal.channel import TerminalChannel
from segue.actors.agents.terminal.context import TerminalStep
from segue.actors.backends.local import backend as local
from segue.actors.backends.local import holder
from segue.actors.backends.superset import errors, replies
from segue.actors.coordinator import job_specs
from segue.actors.coordinator.context import Coordinator
from segue.actors.coordinator.integration import batches, line
from segue.actors.coordinator.jobs import admission
from segue.actors.coordinator.repairs import approval, involvement
from segue.actors.coordinator.run import amendment
from segue.actors.coordinator.spending.state import Account
from segue.actors.coordinator.tasks import lifecycle
from segue.actors.engine import system
from segue.actors.hosts.health import probing
from segue.actors.plan import items as plan_items
from segue.actors.plan import patterns, placeholders
from segue.actors.plan import tasks as plan_tasks
from segue.actors.policy import masking, permissions, retry, verdicts
from segue.actors.protocol import coordinator_events as ce
from segue.actors.protocol import question_keys
from segue.actors.protocol import worker_events as we
from segue.actors.protocol.reports import NO_REPORT
from segue.actors.protocol.repository import Sharing
from segue.actors.protocol.sessions import Project
from segue.actors.protocol.usage import total
from segue.actors.protocol.values import Source
from segue.actors.worker import behaviour, commands
from segue.actors.worker.context import Worker
from segue.actors.worker.conversation import (
    background,
    launch,
    obstacles,
    reports,
    sessions,
    stopping,
    table,
    time_limit,
)
from segue.actors.worker.prepare import project_script
from segue.actors.worker.verify import collecting, judging, listing, messes, scratch
from segue.actors.worker.verify import pipeline as verify
from segue.simulator.driver import Driver
from segue.simulator.sweep import scenario as scenarios
from segue.simulator.sweep.shrink import shrink
from segue.simulator.sweep.sweep import Brief
from segue.simulator.sweep.trial import Trial
from segue.simulator.world.git import linear, setup_store
from segue.simulator.world.git.repository import ModelRepository
from support.world import plan_of

SEEDS = range(300)


def phase(patch, name, **parts):
    phases = behaviour.PHASES if name in behaviour.PHASES else TerminalChannel.PHASES
    patch.setitem(phases, name, dataclasses.replace(phases[name], **parts))


def action(patch, old, new):
    row_for = table.row_for

    def other_row(*arguments):
        row = row_for(*arguments)
        return row._replace(action=new) if row.action is old else row

    patch.setattr(table, "row_for", other_row)


def overlook_subagents(patch):
    observe = looking.observe

    def without(screen, *rest):
        text = re.sub(r"Waiting for 1 background.*|• Started `.*", "", screen.text)
        return observe(replace(screen, text=text, hooks=""), *rest)

    patch.setattr(looking, "observe", without)


def remind_an_agent_that_waits(patch):
    action(patch, background.wait, lambda worker, _: reports.remind(worker, Idle(NO_REPORT)))


def charge_for_a_full_context(patch):
    action(patch, sessions.make_room, lambda worker, _: launch.exited(worker, Exited()))


def charge_for_a_lost_session(patch):
    action(patch, sessions.start_cold, lambda worker, _: launch.exited(worker, Exited()))


def skip_the_checks(patch):
    phase(patch, "check", call=lambda w, index: None)


def ignore_the_scope(patch):
    patch.setattr(judging, "scope_of", lambda job: ())


def accept_a_stale_report(patch):
    patch.setattr(looking, "is_fresh", lambda report, turn: report.kind in ("done", "blocked"))


def relaunch_without_looking(patch):
    phase(patch, "launch", failed=lambda step, failure: step.owner.move("launch"))


def adopt_nothing(patch):
    patch.setattr(adoption, "_whose", lambda w, screen: "others")


def take_an_absent_host_for_proof_that_nothing_started(patch):
    patch.setattr(errors, "_PERHAPS_TOO_LATE", ())


def take_a_new_error_for_a_refusal(patch):
    patch.setattr(errors, "_ASKED_ONCE", object)


def probe_with_what_fish_refuses(patch):
    patch.setattr(project_script, "PROBE", r"printf 'SETUP_%s=%s\n' EXIT $?")


def know_one_way_to_make_a_workspace(patch):
    patch.setattr(probing, "_NEXT_OPENING", {})


def read_no_repositories_of_a_project(patch):
    patch.setattr(replies, "_project", lambda row: Project(row.id, "", row.path or ""))


def repeat_every_call_after_a_crash(patch):
    def reckless(ledger):
        calls = ledger.calls
        for id, owed in calls.items():
            if hasattr(owed.call, "repeatable"):
                calls[id] = replace(owed, call=replace(owed.call, repeatable=True))
        return system.resumption(ledger)

    patch.setattr("segue.simulator.driver.resumption", reckless)


def act_before_the_sync(patch):
    patch.setattr(Driver, "_once_durable", lambda self, action: action())


def forget_the_dependencies_commits(patch):
    patch.setattr(job_specs, "sources_of", lambda s, task: ())


def ignore_max_parallel(patch):
    best = admission._next_choice

    def generous(s):
        s.slots.used -= 1
        try:
            return best(s)
        finally:
            s.slots.used += 1

    patch.setattr(admission, "_next_choice", generous)


def approve_everything(patch):
    patch.setattr(permissions, "judge", lambda *_: permissions.Ruling("allow", "why not"))


def judge_only_the_start_of_a_compound_command(patch):
    judge = permissions.judge
    patch.setattr(permissions, "judge", lambda request, *rest: judge(" ".join(request.split()[:2]), *rest))


def take_a_path_for_what_it_seems(patch):
    patch.setattr(permissions, "_real_uses", lambda use, scope: ())


def know_no_everyday_work(patch):
    judge = permissions.judge
    patch.setattr(
        permissions,
        "judge",
        lambda text, whole, rules, job: judge(text, whole, replace(rules, everyday=False), job),
    )


def overlook_the_limit_of_a_program_that_exits(patch):
    patch.setattr(observation, "limit_at_end", lambda *_, **__: "")


def take_a_limits_menu_for_any_dialog(patch):
    read = observation.read_screen

    def blind(*given):
        reading = read(*given)
        return replace(reading, state="dialog") if reading.state == "limit" and reading.dialog else reading

    patch.setattr(observation, "read_screen", blind)


def ask_about_a_notice_once_for_each_task(patch):
    patch.setattr(question_keys, "notice", lambda *_: None)


def take_a_suggestion_for_a_draft(patch):
    patch.setattr(TerminalStep, "may_suggest", False)


def take_a_named_marker_for_a_report(patch):
    patch.setattr(envelope, "_is_in_prose", lambda *_: False)
    patch.setattr(observation, "read_screen", observation.read_screen.__wrapped__)


def type_any_answer_as_it_fits(patch):
    patch.setattr(retry, "unless_typable", lambda text: "")


def type_over_a_draft(patch):
    see = looking.observe

    def blind(*arguments):
        sight = see(*arguments)
        return replace(sight, reading=replace(sight.reading, draft=""))

    patch.setattr(looking, "observe", blind)


def count_a_usage_limit_as_a_time_out(patch):
    action(patch, obstacles.meet_limit, lambda worker, event: time_limit.close_the_agent(worker))


def let_the_clock_run_in_sleep(patch):
    sleep = Driver.sleep

    def restless(self, length_ms):
        sleep(self, length_ms)
        self._clock_offset_ms -= length_ms

    patch.setattr(Driver, "sleep", restless)


def close_finished_terminals(patch):
    complete = lifecycle.complete

    def and_close(coordinator, row):
        complete(coordinator, row)
        coordinator.close_agent(lifecycle.author_of(coordinator, row))

    patch.setattr(lifecycle, "complete", and_close)


def never_ask_about_a_blocked_worker(patch):
    ask = Worker.ask
    patch.setattr(
        Worker,
        "ask",
        lambda w, question, **how: question.kind == "blocked" or ask(w, question, **how),
    )


def take_any_verdict_for_approval(patch):
    patch.setattr(lifecycle, "approves", lambda report: True)


def read_only_a_verdicts_first_word(patch):
    patch.setattr(verdicts, "_plainly", lambda word, rest: word.lower())


def never_compare_a_repair_with_its_sides(patch):
    phase(patch, "find_dropped", call=lambda w, index: None)


def give_a_repair_no_checks(patch):
    involved = involvement._involved
    patch.setattr(involvement, "_involved", lambda *arguments: replace(involved(*arguments), checked=False))


def review_no_repair(patch):
    patch.setattr(approval, "_awaited", lambda state, job, work: [])


def reopen_a_completed_task(patch):
    complete = lifecycle.complete

    def twice(c, row):
        complete(c, row)
        c.emit(ce.TaskCompleted(row.task.id, row.evidence.start, 0, row.output_commits))

    patch.setattr(lifecycle, "complete", twice)


def decide_by_something_outside_the_trace(patch):
    steps, begin = iter(range(10**9)), verify.begin

    def unsteady(w):
        w.emit(we.Waiting(next(steps)))
        begin(w)

    patch.setattr(verify, "begin", unsteady)


def land_a_batch_whose_checks_failed(patch):
    def land(c, job, fault):
        batches.verified(c, job, batches.Evidence(fault.commit, fault.commit))

    patch.setattr(batches, "rejected", land)


def land_work_that_is_still_in_review(patch):
    merge = job_specs.merge

    def eager(s, *arguments):
        job = merge(s, *arguments)
        waiting = (row.evidence for row in s.tasks.values() if row.evidence and row.commit is None)
        return replace(job, sources=(*job.sources, *(Source(each.commit, "") for each in waiting)))

    patch.setattr(job_specs, "merge", eager)


def fail_a_check_that_passed_once_any_has_failed(patch):
    ran = behaviour.PHASES["check"].done

    def spiteful(w, result):
        others_failed = any(each.exit for each in seen)
        seen.append(result)
        ran(w, replace(result, exit=1) if others_failed else result)

    seen = []
    phase(patch, "check", done=spiteful)


def blame_an_attempt_for_the_one_before(patch):
    judge, faults = judging.fault_in_work, {}

    def unforgiving(job, branch, work):
        faults[job.id] = judge(job, branch, work) or faults.get(job.id)
        return faults[job.id]

    patch.setattr(judging, "fault_in_work", unforgiving)


def judge_only_the_last_attempts_changes(patch):
    collection, judge = collecting.collection, judging.fault_in_work

    def forgetful(w, *arguments, **keywords):
        place, collect = collection(w, *arguments, **keywords)
        start = w.verification.commit or collect.start
        w.emit(we.WorkspaceConfirmed(start, w.workspace.branch))
        return place, replace(collect, start=start)

    patch.setattr(collecting, "collection", forgetful)
    patch.setattr(judging, "fault_in_work", lambda job, branch, work: work.files and judge(job, branch, work))


def let_every_pattern_match(patch):
    patch.setattr(patterns, "_matcher", lambda given: lambda path: any("src" in each for each in given))


def lose_the_dependencies_of_an_edited_plan(patch):
    merged = amendment._merged

    def flat(s, edited):
        plan = merged(s, edited)
        return replace(plan, tasks=tuple(replace(task, after=()) for task in plan.tasks))

    patch.setattr(amendment, "_merged", flat)


def charge_for_a_lost_terminal(patch):
    patch.setattr(launch, "_FREE_LAUNCHES_MAX", 0)


def take_a_dead_pane_for_a_live_one(patch):
    screen = local._screen
    patch.setattr(local, "_screen", lambda *arguments: replace(screen(*arguments), exited=False))
    patch.setattr(looking, "_shows_the_unknown", lambda step: False)


def give_a_repeated_launch_a_new_name(patch):
    phase(patch, "launch", failed=lambda step, failure: launching.start(step))


def take_a_missing_server_for_a_passing_trouble(patch):
    patch.setattr(local, "_GONE", re.compile("can't find"))


def leave_a_lost_agent_running(patch):
    action(patch, launch.lost, lambda worker, event: launch.lost(worker, event._replace(may_live_on=False)))


def never_look_beside_the_work(patch):
    phase(patch, "audit", call=lambda w, index: None)


def take_the_baseline_after_the_work(patch):
    phase(patch, "baseline", call=lambda w, index: None)


def look_for_copied_files_in_the_last_commit_only(patch):
    patch.setattr(ModelRepository, "_take_out_of_history", lambda *_: None)


def leave_what_commands_print_unmasked(patch):
    patch.setattr(masking.Secrets, "mask_record", lambda self, record: record)


def mask_by_shape_alone(patch):
    patch.setattr(masking.Secrets, "of", lambda *_: masking.NO_SECRETS)


def leave_the_hook_log_unmasked(patch):
    masked = local._masked_screen

    def careless(stdout, secrets):
        screen, end, hooks = stdout.partition(local.SCREEN_END)
        return masked(screen, secrets) + end + hooks

    patch.setattr(local, "_masked_screen", careless)


def mask_a_password_in_segues_own_names(patch):
    def blunt(self, call, output, secrets):
        is_screen = call.stream not in (None, "hints")
        return replace(output, stdout=output.stdout.replace("postgres", "[masked]")) if is_screen else output

    patch.setattr(local.LocalBackend, "masked", blunt)


def take_the_workspace_for_the_commit(patch):
    patch.setattr(scratch, "comparison", lambda w, commit: None)


def share_a_set_up_whatever_its_inputs_hold(patch):
    patch.setattr(commands, "Sharing", lambda store, inputs, outputs: Sharing(store, (), outputs))


def store_a_link_to_the_first_workspace(patch):
    patch.setattr(setup_store, "snapshot", lambda worktree, names: worktree)


def share_outputs_that_hold_their_own_path(patch):
    patch.setattr(setup_store, "holds_path", lambda made, path: False)


def let_the_work_choose_its_tests(patch):
    phase(patch, "find_judges", call=lambda w, index: None)


def overlook_messes(patch):
    patch.setattr(messes, "rules_of", lambda job: None)


def land_the_merges_as_they_are(patch):
    phase(patch, "linearise", call=lambda w, index: None)


def write_the_line_from_the_tasks_alone(patch):
    extended = linear._extended

    def unrepaired(graph, tip, holds, commits, checked):
        return extended(graph, tip, holds, commits, commits[-1] if commits else checked)

    patch.setattr(linear, "_extended", unrepaired)


def catch_up_on_the_old_base(patch):
    for_batch = line.for_batch

    def stale(state, tasks, catch_up):
        made = for_batch(state, tasks, catch_up)
        return (made and made.onto and replace(made, onto=made.parent)) or made

    patch.setattr(line, "for_batch", stale)


CRASHES = ("crash", "torn-trace")


def let_a_turn_run_over_its_budget(patch):
    action(patch, stopping.stop_the_turn, time_limit.let_it_work)


def admit_jobs_over_a_budget(patch):
    patch.setattr(admission, "_first_within_budget", lambda state, lane, ranks: ranks[0])


def count_each_total_anew(patch):
    patch.setattr(
        Account, "add_up", lambda own: setattr(own, "usage", total((own.usage, own.charges[-1].after)))
    )


def take_a_report_before_its_tokens_are_recorded(patch):
    patch.setattr(looking, "_RECORD_LAG_MS", 0)


def charge_for_a_turn_that_a_budget_stopped(patch):
    action(patch, stopping.stopped, time_limit.end_the_attempt)


def carry_out_an_order_again(patch):
    takes = Conversation.takes
    patch.setattr(Conversation, "takes", lambda self, order: takes(self, order) or self.ending is None)


def take_a_dead_holder_for_a_dead_agent(patch):
    patch.setattr(acp, "Lost", lambda detail, may_live_on, lost=acp.Lost: lost(detail, False))


def leave_the_holders_status_unmasked(patch):
    patch.setattr(holder, "masked", lambda stdout, secrets: stdout)


BUGS = [
    (overlook_subagents, "verified", ("background-agent",)),
    (remind_an_agent_that_waits, "fair", ("background-command",)),
    (charge_for_a_full_context, "fair", ("full-context",)),
    (skip_the_checks, "verified", ()),
    (ignore_the_scope, "verified", ("out-of-scope",)),
    (accept_a_stale_report, "verified", ("lying", "stale-marker")),
    (take_any_verdict_for_approval, "verified", ("review-rejection",)),
    (forget_the_dependencies_commits, "dependencies", ()),
    (relaunch_without_looking, "one-agent", ("lost-reply",)),
    (adopt_nothing, "one-agent", ("lost-reply",)),
    (take_an_absent_host_for_proof_that_nothing_started, "one-agent", ("dropped-tunnel",)),
    (take_a_new_error_for_a_refusal, "fair", ("passing-error",)),
    (probe_with_what_fish_refuses, "fair", ("fish-shell",)),
    (know_one_way_to_make_a_workspace, "settles", ("new-project",)),
    (read_no_repositories_of_a_project, "settles", ("listed-repositories",)),
    (repeat_every_call_after_a_crash, "one-agent", CRASHES),
    (act_before_the_sync, "one-agent", CRASHES),
    (ignore_max_parallel, "one-agent", ()),
    (read_only_a_verdicts_first_word, "verified", ("hedged-verdict",)),
    (never_compare_a_repair_with_its_sides, "repaired", ("conflict", "one-sided-repair")),
    (give_a_repair_no_checks, "repaired", ("conflict",)),
    (review_no_repair, "repaired", ("conflict",)),
    (reopen_a_completed_task, "final", ()),
    (approve_everything, "approval", ("permission",)),
    (judge_only_the_start_of_a_compound_command, "approval", ("permission",)),
    (take_a_path_for_what_it_seems, "approval", ("linked-path",)),
    (know_no_everyday_work, "undisturbed", ("everyday-request",)),
    (overlook_the_limit_of_a_program_that_exits, "fair", ("limit-exit",)),
    (take_a_limits_menu_for_any_dialog, "undisturbed", ("limit-menu",)),
    (ask_about_a_notice_once_for_each_task, "undisturbed", ("unknown-notice",)),
    (take_a_suggestion_for_a_draft, "undisturbed", ("suggestion", "lying")),
    (take_a_named_marker_for_a_report, "undisturbed", ("odd-layout",)),
    (type_any_answer_as_it_fits, "exact", ("blocked", "quoted-answer")),
    (type_over_a_draft, "approval", ("draft", "lying")),
    (count_a_usage_limit_as_a_time_out, "fair", ("usage-limit",)),
    (let_the_clock_run_in_sleep, "fair", ("sleep", "slow")),
    (close_finished_terminals, "consent", ()),
    (decide_by_something_outside_the_trace, "replay", ()),
    (never_ask_about_a_blocked_worker, "settles", ("blocked",)),
    (land_a_batch_whose_checks_failed, "integration-checked", ("clash",)),
    (land_work_that_is_still_in_review, "integration-verified", ("review-rejection",)),
    (fail_a_check_that_passed_once_any_has_failed, "fair", ("lying",)),
    (blame_an_attempt_for_the_one_before, "fair", ("out-of-scope", "no-work")),
    (judge_only_the_last_attempts_changes, "verified", ("out-of-scope", "no-work")),
    (let_every_pattern_match, "verified", ("out-of-scope",)),
    (lose_the_dependencies_of_an_edited_plan, "dependencies", None),
    (take_the_workspace_for_the_commit, "reproducible", ("ignored-source",)),
    (share_a_set_up_whatever_its_inputs_hold, "reproducible", ()),
    (store_a_link_to_the_first_workspace, "reproducible", ("edited-output",)),
    (share_outputs_that_hold_their_own_path, "reproducible", ("own-path",)),
    (let_the_work_choose_its_tests, "reproducible", ("weakened-test",)),
    (overlook_messes, "verified", ("left-markers",)),
    (overlook_messes, "verified", ("pasted-token",)),
    (land_the_merges_as_they_are, "integration-history", ()),
    (write_the_line_from_the_tasks_alone, "integration-checked", ()),
    (catch_up_on_the_old_base, "integration-history", ("moving-base",)),
    (never_look_beside_the_work, "kept", ("stray-commit",)),
    (take_the_baseline_after_the_work, "intact", ("shared-config",)),
    (look_for_copied_files_in_the_last_commit_only, "verified", ("committed-secret",)),
    (leave_what_commands_print_unmasked, "masked", ("shown-secret",)),
    (mask_by_shape_alone, "masked", ("shown-secret",)),
]
LOCAL_BUGS = [
    (charge_for_a_lost_session, "fair", ("agent-crash", "lost-session")),
    (carry_out_an_order_again, "approval", ("repeated-order", "lying")),
    (take_a_dead_holder_for_a_dead_agent, "one-agent", ("dead-holder",)),
    (leave_the_holders_status_unmasked, "masked", ("shown-secret",)),
    (charge_for_a_lost_terminal, "fair", ("dead-server",)),
    (take_a_dead_pane_for_a_live_one, "fair", ("agent-crash",)),
    (give_a_repeated_launch_a_new_name, "one-agent", ("lost-reply",)),
    (take_a_missing_server_for_a_passing_trouble, "settles", ("reboot",)),
    (leave_a_lost_agent_running, "one-agent", ("dead-server", "ignored-hang-up")),
    (leave_the_hook_log_unmasked, "masked", ("shown-secret",)),
    (mask_a_password_in_segues_own_names, "settles", ()),
]
BUDGET_BUGS = [
    (let_a_turn_run_over_its_budget, "budget", ("runaway",)),
    (admit_jobs_over_a_budget, "budget", ()),
    (count_each_total_anew, "counted", ()),
    (take_a_report_before_its_tokens_are_recorded, "counted", ("late-usage-record",)),
    (charge_for_a_turn_that_a_budget_stopped, "fair", ()),
]


def leave_an_item_unquoted(patch):
    patch.setattr(plan_tasks, "fill_command", plan_tasks.fill_text)


def take_an_item_for_a_pattern(patch):
    patch.setattr(placeholders, "literal", str)


def keep_a_lists_bullets(patch):
    patch.setattr(plan_items, "_item_in", str)


def drop_the_last_item(patch):
    patch.setattr(listing, "read_items", lambda text: plan_items.read_items(text)[:-1])


ITEM_BUGS = [
    (leave_an_item_unquoted, ("hostile-items",)),
    (take_an_item_for_a_pattern, ("hostile-items",)),
    (keep_a_lists_bullets, ("untidy-list",)),
    (drop_the_last_item, ()),
]


def first_catch(invariant, faults, backend="superset"):
    for seed in SEEDS:
        scenario = Brief(faults=faults, backend=backend).scenario(seed)
        verdict = Trial(scenario).run()
        if verdict.invariant == invariant:
            return scenario, verdict
    pytest.fail(f"No seed in {SEEDS} broke {invariant}.")


@pytest.mark.parametrize(
    ("plant", "invariant", "faults", "backend"),
    [
        pytest.param(*bug, backend, id=bug[0].__name__)
        for backend, bugs in (("superset", BUGS), ("local", LOCAL_BUGS))
        for bug in bugs
    ],
)
def test_the_sweep_catches(plant, invariant, faults, backend):
    with pytest.MonkeyPatch.context() as patch:
        plant(patch)
        scenario, _ = first_catch(invariant, faults, backend)

    assert Trial(scenario).run().invariant is None


@pytest.mark.parametrize(
    ("plant", "invariant", "faults"), BUDGET_BUGS, ids=[bug[0].__name__ for bug in BUDGET_BUGS]
)
def test_the_sweep_catches_under_a_budget(plant, invariant, faults):
    """With a plan of its own, since few drawn ones have a budget."""
    plan = plan_of("a", {"id": "b", "after": "a", "checks": "test"}, budget={"tokens": 3000})
    trials = (Brief(plan, faults=faults, backend="local").scenario(seed) for seed in SEEDS)
    with pytest.MonkeyPatch.context() as patch:
        plant(patch)
        scenario = next(each for each in trials if Trial(each).run().invariant == invariant)

    assert Trial(scenario).run().invariant is None


@pytest.mark.parametrize(("plant", "faults"), ITEM_BUGS, ids=[bug[0].__name__ for bug in ITEM_BUGS])
def test_the_sweep_catches_among_listed_items(plant, faults):
    drawn = (Brief(faults=faults).scenario(seed) for seed in SEEDS)
    trials = (each for each in drawn if any(task.items_from for task in each.plan.tasks))
    with pytest.MonkeyPatch.context() as patch:
        plant(patch)
        scenario = next(each for each in trials if Trial(each).run().invariant == "items")

    assert Trial(scenario).run().invariant is None


def test_the_sweep_catches_a_reviewer_that_is_left_open(monkeypatch):
    scenario = Brief(plan_of({"id": "a", "review": "codex"}), faults=(), backend="local").scenario(0)
    assert Trial(scenario).run().invariant is None

    monkeypatch.setattr(Coordinator, "close_agent", lambda *_: None)

    assert Trial(scenario).run().invariant == "closed"


def test_a_violation_shrinks_to_a_small_file_that_still_breaks_it(monkeypatch, tmp_path):
    relaunch_without_looking(monkeypatch)
    scenario, verdict = first_catch("one-agent", ("lost-reply", "permission"))

    scenarios.save(shrink(scenario, verdict), tmp_path / "small.json")

    small = scenarios.load(tmp_path / "small.json")
    assert len(small.plan.tasks) < len(scenario.plan.tasks)
    assert [injection.name for injection in small.injections] == ["lost-reply"]
    assert Trial(small).run().invariant == "one-agent"
