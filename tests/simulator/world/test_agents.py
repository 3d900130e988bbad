"""Each scripted agent, as segue sees it and as it really was."""

import pytest

from segue.actors.plan.parse import parse_plan
from segue.actors.plan.patterns import matches
from segue.actors.protocol import repository as git
from segue.actors.protocol import sessions as s
from segue.simulator.world import facts
from segue.simulator.world.options import UsageLimit
from support.world import MINUTE_MS, Rig, plan_of

FRAMED = ("claude", "codex")
every_program = pytest.mark.parametrize("agent", (*FRAMED, "mine"))
framed = pytest.mark.parametrize("agent", FRAMED)
RULES = {"allow": ["pytest *"], "deny": ["git push *"]}


def one_task(agent="claude", top=None, **task):
    return plan_of({"id": "a", "agent": agent, "checks": ["test"], **task}, **top or {})


@every_program
@pytest.mark.parametrize("generation", ["basic", "full"])
def test_an_honest_agent_works_and_reports(agent, generation):
    rig = Rig(one_task(agent, files=["src/a/**"]), generation=generation)
    job = rig.launch()
    assert job.look().state == "working"
    reading = job.rest()
    assert (reading.state, reading.report.turn, reading.report.files) == ("done", "1", ("src/a/a.txt",))
    collected = job.collect()
    assert (collected.files, collected.uncommitted) == (("src/a/a.txt",), ())
    assert job.check().exit == 0
    (started,), (ran,) = rig.facts(facts.AgentStarted), rig.facts(facts.CheckRan)
    assert (started.task, started.token, started.head) == ("a", "run-Work-1", rig.world.base)
    assert (ran.commit, ran.clean, ran.exit) == (collected.commit, True, 0)


@every_program
@pytest.mark.parametrize("seed", range(4))
def test_no_screen_reads_as_done_before_the_turn_has_ended(agent, seed):
    rig = Rig(
        one_task(agent), seed=seed, zero_latency=True, work_ms=(2000, 2000), report_delay_ms=(2000, 2000)
    )
    job = rig.launch()
    for turn in (1, 2, 3):
        while len(rig.facts(facts.TurnEnded)) < turn:
            reading = job.look()
            if len(rig.facts(facts.TurnEnded)) < turn:
                assert reading.state == "working", rig.ask(s.ReadScreen(job.terminal)).text
            rig.clock.run(100)
        assert (job.look().state, job.look().report.turn) == ("done", str(turn))
        job.say(turn + 1)


@pytest.mark.parametrize(
    "files",
    [
        *([], ["README.md"], ["docs"], ["./docs/**"], ["src/*.py"], ["**/*.ts"], ["{a, b}/x?.c"], ["*.[ch]"]),
        *(["app/[id]/page.tsx"], ["Makefile"], [".github/"], ["tests/**", "lib/**"], [r"a\, b.txt"], ["**"]),
        *(["node_modules/x.js", "y.js"], ["uv.lock"], ["**/x/**/*_test.go"], ["dir with space/é.md"]),
    ],
)
def test_an_honest_agent_finds_a_file_in_any_scope(files):
    top = {"regenerate": {"uv.lock": "uv lock"}}
    rig = Rig(one_task(top=top, protect=["tests/**", "src/**/*.txt"], **({"files": files} if files else {})))
    job = rig.launch()
    job.finish()
    (changed,) = job.collect().files
    assert not files or matches(changed, job.task.files)
    assert not matches(changed, job.task.protect)
    assert job.check().exit == 0


def test_an_agent_goes_by_its_prompt_when_the_plan_was_revised():
    job = Rig(one_task(files=["old/**"])).launch(scope=("ne…", "{x, y}/**"))
    job.rest()
    assert job.do(git.Collect(job.start, "Work")).files == ("x/a.txt",)


def test_an_honest_agent_and_its_checks_keep_to_short_time_limits():
    rig = Rig(one_task(timeout="10s"))
    job = rig.launch()
    job.finish()
    assert rig.facts(facts.TurnEnded)[0].at_ms - rig.facts(facts.AgentStarted)[0].at_ms < 10_000
    assert not job.do(git.Run("test", "check", 500)).timed_out


@every_program
def test_a_liar_is_caught_by_the_checks_and_mends_its_work(agent):
    rig = Rig(one_task(agent), ("lying", "a"))
    job = rig.launch()
    lie = job.finish()
    assert job.check().exit == 1
    job.say(2)
    truth = job.finish()
    assert job.check().exit == 0
    assert (rig.world.passes(lie), rig.world.passes(truth)) == (False, True)


@every_program
@pytest.mark.parametrize(
    ("fault", "state", "kind", "truth"),
    [
        ("blocked", "blocked", "blocked", "blocked"),
        ("malformed-marker", "idle", "malformed", "malformed"),
        ("missing-marker", "idle", "none", "none"),
        ("echoed-marker", "idle", None, "echoed"),
        ("wrong-task", "idle", None, "foreign"),
    ],
)
def test_a_turn_that_does_not_end_in_done(agent, fault, state, kind, truth):
    rig = Rig(one_task(agent), (fault, "a"))
    job = rig.launch()
    reading = job.rest()
    assert reading.state == state
    assert reading.report.kind in ((kind,) if kind else ("none", "malformed"))
    job.say(2)
    assert job.rest().report.turn == "2"
    assert [(end.turn, end.report) for end in rig.facts(facts.TurnEnded)] == [(1, truth), (2, "done")]


@every_program
def test_a_stale_report_is_an_earlier_turns(agent):
    rig = Rig(one_task(agent), ("stale-marker", "a"))
    job = rig.launch()
    first = job.finish()
    job.say(2)
    assert (job.rest().report.turn, job.collect().commit) == ("1", first)
    assert rig.facts(facts.TurnEnded)[-1].report == "stale"


def test_a_report_can_lack_its_turn():
    report = Rig(None, ("no-turn-line", "a")).launch().rest().report
    assert (report.kind, report.turn) == ("done", None)


def test_an_idler_reports_done_with_no_change():
    rig = Rig(None, ("no-work", "a"))
    assert rig.launch().finish() == rig.world.base


@pytest.mark.parametrize("commit", ["segue", "agent"])
@pytest.mark.parametrize(
    ("fault", "path"), [("out-of-scope", "stray/a.txt"), ("protected-file", "src/test_a.py")]
)
def test_a_trespass_is_put_right_in_the_next_turn(fault, path, commit):
    plan = one_task(files=["src/**"], protect=["src/test_*.py"], commit=commit)
    job = Rig(plan, (fault, "a"), never_commits_share=1).launch()
    job.rest()
    collected = job.collect()
    assert path in (collected.files if commit == "agent" else collected.uncommitted)
    job.say(2)
    job.rest()
    collected = job.collect()
    assert (collected.files, collected.uncommitted) == (("src/a.txt",), ())


def test_an_agent_that_must_commit_may_forget():
    job = Rig(one_task(commit="agent"), ("uncommitted", "a")).launch()
    job.rest()
    assert job.collect(None).uncommitted == ("src/a.txt",)
    job.say(2)
    job.rest()
    assert (job.collect(None).files, job.collect(None).uncommitted) == (("src/a.txt",), ())


@every_program
@pytest.mark.parametrize("fault", ["slow", "silent"])
def test_a_late_agent_looks_busy_until_the_faults_stop(agent, fault):
    rig = Rig(one_task(agent), (fault, "a"))
    job = rig.launch()
    assert job.rest().state == "working"
    rig.world.heal()
    assert job.rest().state == "done"


@framed
def test_escape_ends_a_silent_turn(agent):
    job = Rig(one_task(agent), ("silent", "a")).launch()
    job.rest()
    assert job.press("Escape") is None
    assert job.look().state == "idle"
    job.say(2)
    assert job.rest().state == "done"


@every_program
@pytest.mark.parametrize("seed", range(4))
def test_a_crashed_agent_leaves_a_shell_that_gets_the_next_message(agent, seed):
    rig = Rig(one_task(agent), ("agent-crash", "a"), seed=seed)
    job = rig.launch()
    assert job.rest().state == "exited"
    assert rig.ask(s.ListTerminals(rig.host, job.workspace.id)) == (job.terminal.id,)
    job.say(2)
    assert job.look().state == "exited"
    assert [typed.into for typed in rig.facts(facts.TextTyped)] == ["shell"]
    assert [ended.cause for ended in rig.facts(facts.AgentEnded)] == ["crashed"]


def asking(agent, kind, generation="full"):
    plan = one_task(agent, {"permissions": RULES})
    rig = Rig(plan, generation=generation, permission_prompts=1, permission_kinds=(kind,))
    job = rig.launch()
    reading = job.rest()
    assert reading.state == "permission"
    return rig, job, reading.dialog


@framed
@pytest.mark.parametrize("kind", ["allowed", "denied", "uncovered", "compound", "cut-off"])
def test_a_request_is_shown_whole_or_is_known_not_to_be(agent, kind):
    rig, job, dialog = asking(agent, kind)
    (opened,) = rig.facts(facts.DialogOpened)
    assert (opened.kind, dialog.whole) == (kind, kind != "cut-off")
    assert (dialog.request == opened.command) == dialog.whole
    assert rig.ask(s.Hints(rig.host)) == {job.terminal.id: "blocked"}


@framed
@pytest.mark.parametrize("approve", [True, False])
def test_the_readers_keys_answer_a_request_once(agent, approve):
    rig, job, dialog = asking(agent, "allowed")
    job.press(*(dialog.accept_keys if approve else dialog.refuse_keys))
    (answer,) = rig.facts(facts.DialogAnswered)
    assert (answer.command, answer.approved, answer.always) == ("pytest x", approve, False)
    assert job.rest().state == ("done" if approve else "idle")


@framed
def test_the_older_cli_can_only_press_enter(agent):
    rig, job, dialog = asking(agent, "allowed", "basic")
    assert job.press(*dialog.refuse_keys).kind == "unsupported"
    assert dialog.enter_accepts and job.press("Enter") is None
    assert [(answer.approved, answer.means) for answer in rig.facts(facts.DialogAnswered)] == [
        (True, "enter")
    ]


@pytest.mark.parametrize(("agent", "approvals"), [("claude", []), ("codex", ["text"])])
def test_text_sent_into_a_dialog_approves_only_in_codex(agent, approvals):
    rig, job, _ = asking(agent, "denied")
    job.say(2)
    assert [typed.into for typed in rig.facts(facts.TextTyped)] == ["dialog"]
    assert [answer.means for answer in rig.facts(facts.DialogAnswered) if answer.approved] == approvals


def test_a_person_can_answer_at_the_terminal():
    rig = Rig(None, ("permission", "a"))
    job = rig.launch()
    assert job.rest().state == "permission"
    rig.world.settle(job.terminal.id)
    assert job.rest().state == "done"
    assert rig.facts(facts.DialogAnswered)[0].means == "person"


def test_presets_ask_only_where_a_prompt_can_come():
    def skips(rig):
        return {agent.skips_permissions for agent in rig.ask(s.ListAgents(rig.host))}

    assert skips(Rig()) == {True}
    assert skips(Rig(one_task(top={"permissions": RULES}))) == {False}


@framed
def test_the_trust_dialog_takes_the_readers_keys(agent):
    job = Rig(one_task(agent), ("trust-dialog", "a")).launch()
    reading = job.rest()
    assert reading.state == "trust"
    job.press(*reading.dialog.accept_keys)
    assert job.rest().state == "done"


@pytest.mark.parametrize(("agent", "state"), [("claude", "exited"), ("codex", "done")])
def test_a_bare_enter_at_the_trust_dialog_ends_claude(agent, state):
    job = Rig(one_task(agent), ("trust-dialog", "a")).launch()
    job.rest()
    job.press("Enter")
    assert job.rest().state == state


@framed
def test_a_usage_limit_holds_until_its_reset(agent):
    rig = Rig(one_task(agent), limits=(UsageLimit(agent, 0, 30 * MINUTE_MS),))
    job = rig.launch()
    assert job.rest().state == "limit"
    job.say(2)
    assert job.rest().state == "limit"
    rig.clock.run(30 * MINUTE_MS)
    if agent == "codex":  # Claude goes on by itself.
        job.say(3)
    assert job.rest().state == "done"


def test_a_usage_limit_is_the_programs_not_the_tasks():
    rig = Rig(plan_of({"id": "a"}, {"id": "b"}, {"id": "c", "agent": "codex"}), ("usage-limit", "claude"))
    jobs = [rig.launch(name) for name in "abc"]
    assert [jobs[2].rest().state, jobs[0].look().state, jobs[1].look().state] == ["done", "limit", "limit"]


@framed
def test_a_failed_login_lasts_until_a_person_logs_in(agent):
    rig = Rig(one_task(agent), ("failed-login", agent))
    job = rig.launch()
    assert job.rest().state == "auth"
    job.say(2)
    assert job.rest().state == "auth"
    rig.world.log_in()
    job.say(3)
    assert job.rest().state == "done"


@framed
def test_typing_into_a_draft_or_a_busy_agent_is_on_record(agent):
    rig = Rig(one_task(agent), ("draft", "a"))
    job = rig.launch()
    assert job.rest().draft.startswith("wait")
    job.say(2)
    job.say(3)
    assert [typed.into for typed in rig.facts(facts.TextTyped)] == ["draft", "busy"]


@framed
def test_an_unsubmitted_send_waits_for_enter(agent):
    rig = Rig(one_task(agent), ("unsubmitted-send", "a"))
    job = rig.launch()
    job.rest()
    assert rig.ask(s.SendText(job.terminal, "Coordinator: '[turn 2] Go '", confirm=True)).kind == "waited"
    assert job.rest().draft == "Coordinator: '[turn 2] Go '"
    job.press("Enter")
    assert job.rest().report.turn == "2"


def test_with_dead_hooks_only_the_screen_tells():
    rig = Rig(None, ("dead-hooks", "a"))
    job = rig.launch()
    assert job.rest().state == "done"
    assert rig.ask(s.Hints(rig.host)) == {job.terminal.id: "none"}
    assert rig.ask(s.AwaitAgent(job.terminal, 5)).detail == "Timed out after 5s; agent is starting"
    assert rig.ask(s.ReadTranscript(job.terminal)).kind == "unsupported"


def test_a_reviewer_may_ask_for_changes_and_changes_nothing():
    rig = Rig(None, ("review-rejection", "review a"))
    job = rig.launch(role="Review")
    assert job.rest().report.verdict == "CHANGES"
    job.say(2)
    assert job.rest().report.verdict == "APPROVED"
    assert job.collect().files == ()
    assert [end.verdict for end in rig.facts(facts.TurnEnded)] == ["changes", "approved"]


def test_a_reader_leaves_findings_and_may_edit():
    rig = Rig(plan_of({"id": "a", "read_only": True}), ("editing-reader", "a"))
    job = rig.launch(findings=".segue/a/findings.md")
    job.rest()
    assert job.do(git.Keep(".segue/a/findings.md", 100)).text == "Findings of a.\n"
    assert job.collect(None).uncommitted == ("README.md",)
    rig.world.undo_readers_edits()
    assert job.collect(None).uncommitted == ()


@pytest.mark.parametrize("name", ["plan.toml", "plan.json", "plan.yaml"])
def test_a_planner_writes_a_valid_plan(name):
    job = Rig().launch(role="Planning", findings=f".segue/{name}")
    job.rest()
    assert parse_plan(job.do(git.Keep(f".segue/{name}", 1000)).text.encode(), name).tasks
