"""Git, checks and set-up in the modelled world."""

import pytest

from segue.actors.plan.patterns import literal
from segue.actors.protocol import repository as git
from segue.actors.protocol.effects import Operate
from segue.simulator.world import facts
from support.world import MINUTE_MS, Rig, plan_of


def pair(files=None, **top):
    tasks = ({"id": name, "checks": ["test"]} | ({"files": files(name)} if files else {}) for name in "ab")
    return plan_of(*tasks, integrate={"checks": ["test all"]}, **top)


def merged(rig, keep_ours=()):
    jobs = [rig.launch(name) for name in "ab"]
    commits = tuple(job.finish() for job in jobs)
    assert [job.check("test all").exit for job in jobs] == [0, 0]
    return rig.do(git.Merge(rig.world.base, commits, "Merge", keep_ours))


def test_independent_tasks_merge_and_pass_together():
    rig = Rig(pair())
    merge = merged(rig)
    assert merge.conflicts == ()
    assert rig.world.passes(merge.commit, plan_wide=True)


@pytest.mark.parametrize("files", [None, lambda name: [f"{name}/**", "CHANGES.md"]])
@pytest.mark.parametrize("how", [{"faults": {"conflict": 1}}, {"conflicts": (("a", "b"),)}])
def test_a_conflict_is_repaired_within_its_paths(files, how):
    rig = Rig(pair(files), **how)
    merge = merged(rig)
    assert merge.conflicts and not rig.world.passes(merge.commit)
    repair = rig.launch("b", merge.commit, role="Repair", scope=tuple(map(literal, merge.conflicts)))
    repair.rest()
    collected = repair.do(git.Collect(merge.commit, "Repair", markers_in=merge.conflicts))
    assert (collected.files, collected.markers) == (merge.conflicts, ())
    assert repair.check("test all").exit == 0


def test_tasks_with_disjoint_files_cannot_conflict():
    rig = Rig(pair(lambda name: [f"{name}/**"]), faults={"conflict": 1})
    assert (merged(rig).conflicts, rig.world.injections) == ((), [])


@pytest.mark.parametrize("how", [{"faults": {"clash": 1}}, {"clashes": (("a", "b"),)}])
def test_a_pair_passes_alone_and_fails_together(how):
    rig = Rig(pair(lambda name: [f"{name}/**"]), **how)
    merge = merged(rig)
    repair = rig.launch("b", merge.commit, role="Repair", scope=("a/**", "b/**"))
    assert (merge.conflicts, repair.check("test all").exit) == ((), 1)
    repair.rest()
    assert rig.world.passes(repair.do(git.Collect(merge.commit, "Repair")).commit, plan_wide=True)


def test_a_lockfile_conflicts_and_its_command_rebuilds_it():
    rig = Rig(pair(regenerate={"uv.lock": "uv lock"}), faults={"regenerated-file": 1})
    merge = merged(rig, keep_ours=("uv.lock",))
    assert merge.conflicts == ("uv.lock",)
    path = rig.workspace("merge", merge.commit).path
    assert rig.do(git.Run("uv lock", "plain", MINUTE_MS), path).exit == 0
    assert rig.do(git.Collect(merge.commit, "Rebuild"), path).files == ("uv.lock",)


def test_a_flaky_check_passes_the_next_time():
    job = Rig(faults={"flaky-check": 1}).launch()
    job.finish()
    assert [job.check().exit, job.check().exit] == [1, 0]


def test_a_hung_check_is_killed_at_its_time_limit():
    rig = Rig(None, ("hung-check", "a: test"))
    job = rig.launch()
    began_ms = rig.clock.now_ms
    assert job.check().timed_out
    assert 10 * MINUTE_MS <= rig.clock.now_ms - began_ms < 11 * MINUTE_MS
    assert rig.facts(facts.CheckRan)[0].exit != 0


def test_a_check_on_uncommitted_work_is_not_clean():
    rig = Rig(never_commits_share=1)
    job = rig.launch()
    job.rest()
    job.check()
    assert [(ran.commit, ran.clean) for ran in rig.facts(facts.CheckRan)] == [(rig.world.base, False)]


def test_what_set_up_leaves_is_not_the_workers():
    rig = Rig(None, ("failing-setup", "a: install"), ("leftovers", "a: install"))
    workspace = rig.workspace("a")
    assert [rig.do(git.Run("install", "setup", MINUTE_MS), workspace.path).exit for _ in range(2)] == [1, 0]
    job = rig.launch(workspace=workspace)
    job.rest()
    assert "last-run.log" in rig.world.git().worktree(workspace.path)
    assert (job.collect().files, job.collect().uncommitted) == (("src/a.txt",), ())


def test_a_hook_can_refuse_the_commit():
    job = Rig(None, ("hook-refusal", "a"), never_commits_share=1).launch()
    job.rest()
    assert "pre-commit" in job.collect().hook_output
    assert job.collect().files == ("src/a.txt",)


def test_private_files_are_there_to_copy():
    rig = Rig(plan_of({"id": "a", "copy": [".env"]}))
    job = rig.launch()
    job.do(git.Provision("a", job.task.copy))
    assert ".env" in rig.world.git().worktree(job.workspace.path)
    assert ".env" not in rig.world.git().tree(job.finish())


def test_commands_with_one_lock_take_turns():
    rig, results = Rig(command_ms=(5000, 5000)), []
    for lock in ("db", "db", None):
        run = git.Run(f"test {lock}", "check", MINUTE_MS, lock=lock)
        rig.world.operate(Operate("", git.Place(rig.world.repository), run), results.append)
    rig.clock.run(MINUTE_MS)
    first, second = (ran.at_ms for ran in rig.facts(facts.CheckRan) if ran.command == "test db")
    assert (second - first, len(results)) == (5000, 3)


def test_a_wait_for_tips_ends_at_the_agents_commit():
    rig = Rig(never_commits_share=0)
    known = {rig.launch().workspace.branch: rig.world.base}
    assert rig.do(git.AwaitTips(known, 1000)).commits == known
    tips = rig.do(git.AwaitTips(known, 10 * MINUTE_MS))
    move = rig.facts(facts.BranchMoved)[-1]
    assert (tips.commits, move.by, move.at_ms) == ({move.branch: move.new}, "agent", rig.clock.now_ms)


def test_commits_cross_hosts_only_through_the_remote():
    rig = Rig(plan_of({"id": "a", "host": "far"}, remote="origin"))
    far = rig.host_named("far").id
    commit = rig.launch(host=far).finish()
    assert rig.do(git.Resolve(commit)).kind == "refused"
    assert rig.do(git.Push("origin", "segue/run/a", commit), host=far) == git.Done()
    assert rig.do(git.Fetch("origin", {commit: "segue/run/a"})) == git.Done()
    assert rig.do(git.Resolve(commit)).commit == commit
    assert [(push.host, push.commit) for push in rig.facts(facts.Pushed)] == [(far, commit)]


def test_a_remote_operation_can_land_without_its_reply():
    rig = Rig(plan_of({"id": "a", "host": "far"}, remote="origin"), ("lost-reply", "MoveBranch"))
    assert rig.do(git.MoveBranch("x", rig.world.base), host=rig.host_named("far").id).kind == "unknown"
    assert rig.world.git("far").tip("x") == rig.world.base
