"""Hosts, calls and their faults, and the newer CLI's commands as its contract has them."""

import pytest

from segue.actors.protocol import repository as git
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure
from segue.simulator.world import facts
from segue.simulator.world.options import Outage
from support.world import MINUTE_MS, NO_ANSWER, Rig, plan_of

both_generations = pytest.mark.parametrize("generation", ["basic", "full"])
REMOTE = plan_of({"id": "a", "host": "far", "checks": ["test"]}, remote="origin")
PROBE = "printf 'SETUP_%s=%s\\n' EXIT $?"


def test_each_generation_tells_what_it_can_do():
    basic = Rig(generation="basic")
    assert basic.ask(s.Describe()).kind == "unsupported"
    helped = {feature for topic in basic.backend.help_topics for feature in basic.ask(s.Help(topic))}
    assert helped == {"workspaces", "terminals"}
    assert set(s.Feature.__args__) - set(Rig().features) == {"named_launch", "cheap_reads"}


def test_the_newer_cli_takes_the_cloud_when_no_host_is_named():
    assert "No cloud workspace" in Rig().cli("workspaces", "list", "--json").stderr


def test_hosts_have_the_projects_that_the_plan_names():
    plan = plan_of(
        {"id": "a", "host": "far"}, remote="origin", project="web", hosts={"far": {"project": "w2"}}
    )
    rig = Rig(plan)
    (here,), (there,) = (rig.ask(s.ListProjects(host)) for host in (rig.host, rig.host_named("far").id))
    assert (here.name, here.path, here.url) == ("web", rig.world.repository, rig.world.origin)
    assert (there.name, there.url) == ("w2", rig.world.origin)


@both_generations
def test_an_agent_works_on_while_its_host_is_away(generation):
    rig = Rig(REMOTE, generation=generation, outages=(Outage("far", 15_000, 60 * MINUTE_MS),))
    far = rig.host_named("far").id
    job = rig.launch(host=far)
    rig.clock.run(30 * MINUTE_MS)
    assert rig.ask(s.WakeHost(far)) is None
    rig.clock.run(MINUTE_MS)
    assert not rig.host_named("far").online
    assert (rig.ask(s.ReadScreen(job.terminal)).kind, job.collect().kind) == ("unreachable", "unreachable")
    assert [end.report for end in rig.facts(facts.TurnEnded)] == ["done"]
    rig.clock.run(30 * MINUTE_MS)
    assert job.look().state == "done"
    assert [type(fact) for fact in rig.facts(facts.HostDown | facts.HostUp)] == [facts.HostDown, facts.HostUp]


@pytest.mark.parametrize("seed", range(4))
def test_a_failed_wake_wakes_nothing_and_the_next_one_works(seed):
    rig = Rig(REMOTE, ("failed-wake", "far"), seed=seed, asleep=("far",))
    for online in (False, True):
        rig.ask(s.WakeHost(rig.host_named("far").id))
        assert not rig.host_named("far").online
        rig.clock.run(MINUTE_MS)
        assert rig.host_named("far").online == online


@pytest.mark.parametrize("fault", ["host-offline", "host-restart"])
@pytest.mark.parametrize("name", ["devbox", "far"])
def test_a_host_that_a_fault_took_comes_back_when_faults_stop(fault, name):
    rig = Rig(REMOTE, (fault, name))
    host = rig.host_named(name).id
    assert rig.ask(s.ListProjects(host)).kind == "unreachable"
    assert isinstance(rig.do(git.Resolve("HEAD"), host=host), Failure) == (name == "far")
    rig.world.heal()
    assert len(rig.ask(s.ListProjects(host))) == 1


def test_after_a_restart_keys_need_a_read_first():
    rig = Rig(outages=(Outage("", MINUTE_MS, 1000),))
    job = rig.launch()
    rig.clock.run(3 * MINUTE_MS)
    assert job.press("Escape").kind == "gone"
    assert job.look().state == "done"
    assert job.press("Escape") is None


def test_a_session_stays_expired_until_a_login():
    rig = Rig(None, ("expired-session", "superset", 1))
    assert [rig.ask(s.WhoAmI()).kind, rig.ask(s.ListHosts()).kind] == ["auth", "auth"]
    rig.world.log_in()
    assert rig.ask(s.WhoAmI()) == "dev@example.com (Acme)"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("fault", "at_once", "in_the_end"),
    [("lost-reply", 1, 1), ("truncated-json", 1, 1), ("hung-call", 0, 0), ("late-launch", 0, 1)],
)
def test_a_launch_with_an_unknown_outcome(fault, at_once, in_the_end, seed):
    rig = Rig(None, (fault, "agents create"), seed=seed)
    job = rig.launch()
    assert job.terminal.id.kind == "unknown"
    assert len(rig.facts(facts.AgentStarted)) == at_once
    rig.clock.run(5 * MINUTE_MS)
    assert len(rig.ask(s.ListTerminals(rig.host, job.workspace.id))) == in_the_end
    assert [start.late for start in rig.facts(facts.AgentStarted)] == [fault == "late-launch"] * in_the_end


@both_generations
def test_a_lost_terminal_is_gone(generation):
    rig = Rig(None, ("lost-terminal", "a"), generation=generation)
    job = rig.launch()
    rig.clock.run(3 * MINUTE_MS)
    assert rig.ask(s.ReadScreen(job.terminal)).kind == "gone"
    assert rig.ask(s.ListTerminals(rig.host, job.workspace.id)) == ()
    assert [ended.cause for ended in rig.facts(facts.AgentEnded)] == ["lost"]


def test_a_wrong_base_is_the_main_checkouts_head():
    rig = Rig(None, ("wrong-base", "b"))
    commit = rig.launch().finish()
    heads = [rig.do(git.Resolve("HEAD"), rig.workspace(name, commit).path).commit for name in "bc"]
    assert heads == [rig.world.base, commit]
    assert [move.new for move in rig.facts(facts.BranchMoved) if move.by == "superset"] == [rig.world.base]


@pytest.mark.parametrize(("inject", "code"), [((), 0), ((("failing-setup", "a"),), 1)])
def test_the_probe_answers_when_the_projects_set_up_ends(inject, code):
    rig = Rig(None, *inject, project_setup_ms=MINUTE_MS)
    made = rig.ask(s.CreateWorkspace(rig.host, rig.ask(s.ListProjects(rig.host))[0].id, "a", "a"))
    terminal = s.Terminal(rig.host, made.id, made.setup_terminal)
    rig.ask(s.SendText(terminal, PROBE))
    assert rig.ask(s.AwaitText(terminal, r"SETUP_EXIT=\d", 5)).kind == "waited"
    assert rig.ask(s.AwaitText(terminal, r"SETUP_EXIT=\d", 100)) is None
    assert f"\nSETUP_EXIT={code}\n" in rig.ask(s.ReadScreen(terminal)).text
    assert [typed.into for typed in rig.facts(facts.TextTyped)] == ["setup"]


def test_waiting_follows_the_hooks():
    rig = Rig()
    job = rig.launch()
    assert rig.ask(s.AwaitAgent(job.terminal, 5)).kind == "waited"
    assert rig.ask(s.Hints(rig.host)) == {job.terminal.id: "working"}
    assert rig.ask(s.AwaitAgent(job.terminal, 600)) == "idle"
    assert rig.clock.now_ms - rig.facts(facts.TurnEnded)[0].at_ms <= 500
    assert rig.ask(s.ReadTranscript(job.terminal)).startswith("I have finished.\n\nSUPERSET_WORKER_DONE\n")
    assert "Stop" in rig.ask(s.Explain(job.terminal))
    assert rig.ask(s.SendText(job.terminal, "More.", confirm=True)) is None
    assert rig.ask(s.ReadTranscript(job.terminal)) == ""


def test_a_wait_ends_when_its_host_goes_away():
    rig = Rig(outages=(Outage("", 15_000, MINUTE_MS),))
    assert rig.ask(s.AwaitAgent(rig.launch().terminal, 600)).kind == "unreachable"
    assert rig.clock.now_ms < 16_000


def test_a_confirmed_send_types_nothing_into_a_bare_shell():
    rig = Rig(plan_of({"id": "a"}), ("trust-dialog", "a"))
    job = rig.launch()
    job.rest()
    job.press("Enter")
    assert rig.ask(s.SendText(job.terminal, "More.", confirm=True)).kind == "gone"
    assert rig.facts(facts.TextTyped) == []


@both_generations
def test_closing_and_deleting_are_on_record(generation):
    rig = Rig(generation=generation, never_commits_share=1)
    job = rig.launch()
    job.rest()
    for _ in range(2):
        assert rig.ask(s.CloseTerminal(job.terminal)) is None
        assert rig.ask(s.DeleteWorkspace(rig.host, job.workspace.id)) is None
    assert [closed.task for closed in rig.facts(facts.TerminalClosed)] == ["a"]
    assert [deleted.uncommitted for deleted in rig.facts(facts.WorkspaceDeleted)] == [True]
    assert (job.collect().kind, rig.world.git().tip(job.workspace.branch)) == ("gone", rig.world.base)
    assert rig.ask(s.DeleteWorkspace(rig.host, rig.world.current_workspace)).kind == "refused"


def test_what_needs_consent_is_on_record():
    rig = Rig()
    assert rig.ask(s.AddHost("dev@spare")) == rig.host_named("spare")
    assert rig.ask(s.PublishPage("report.html", "Run")).startswith("https://")
    assert "up to date" in rig.ask(s.Update())
    assert [used.command for used in rig.facts(facts.ConsentUsed)] == ["hosts add", "pages publish", "update"]


def test_the_desktop_app_shows_notifications_and_panes():
    rig = Rig()
    job = rig.launch()
    assert rig.ask(s.Notify("--help", "-x")) is None
    assert [(shown.title, shown.body) for shown in rig.facts(facts.Notified)] == [("--help ", "-x")]
    first = rig.ask(s.OpenPane(job.terminal))
    second = rig.ask(s.OpenPane(job.terminal, beside=first))
    assert [pane.id for pane in rig.ask(s.ListPanes(rig.host, job.workspace.id))] == [first, second]
    assert Rig(desktop=False).ask(s.Notify("Done", "")).kind == "unsupported"


def test_calls_are_counted_even_when_they_hang():
    rig = Rig(None, ("hung-call", "hosts list"))
    assert rig.cli("hosts", "list") == NO_ANSWER
    rig.ask(s.ListHosts())
    assert rig.world.calls == {"schema": 1, "status": 1, "hosts list": 2}
