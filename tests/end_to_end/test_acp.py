"""The real holder, in real tmux, with a scripted ACP agent."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from support.project import AGENT, WRITE_OWN_FILE, eventually, tasks_of

slow = pytest.mark.slow
RULES = {"allow": ["touch *"], "deny": ["touch denied*"]}


def plan(project, *tasks, at_start=(), table=None, **top):
    command = [sys.executable, "-IS", str(AGENT.with_name("acp_agent.py")), str(project.folder), *at_start]
    agents = {"acp": {"protocol": "acp", "command": command, **(table or {})}}
    return project.plan(*tasks or ["a"], agents=agents, defaults={"agent": "acp"}, **top)


def run(project, *tasks, exit=0, **options):
    return tasks_of(project.json("run", plan(project, *tasks, **options), "--no-wait", exit=exit))


def answers(project):
    return [(entry["command"], entry["option"]) for entry in project.agent_log("answer")]


def prompts(project):
    return [entry["text"] for entry in project.agent_log("prompt")]


def agent_of(project):
    return psutil.Process(project.agent_log()[-1]["pid"])


def holder_bytes(project):
    for file in project.home.glob("runs/*/terminals/*/pid"):
        with contextlib.suppress(ValueError, psutil.Error):
            yield psutil.Process(int(file.read_text())).memory_info().rss


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def tmux(project, *words):
    socket = project.traces()[0].read_text().partition('"socket":"')[2].partition('"')[0]
    return subprocess.run(("tmux", "-S", socket, *words), capture_output=True, text=True).stdout


def test_rules_and_feedback_lead_to_a_completed_task_that_replays(project):
    calls = "CALL fs/write_text_file\nCALL terminal/create"
    project.script(
        {"a": [f"PRINT a banner\n{calls}\nASK touch first\nASK touch denied", "COST 0.25\nASK touch second"]}
    )

    task = run(project, {"id": "a", "checks": ["test -e second"]}, permissions=RULES)["a"]

    assert (task["status"], task["attempts"], task["claimed"]["summary"]) == ("completed", 2, "Did a.")
    assert project.files_at(task["commit"]) == {"README.md", "first", "second"}
    assert [option for _, option in answers(project)] == ["allow_once", "reject_once", "allow_once"]
    assert "test -e second" in prompts(project)[1]
    offered = project.agent_log("initialize")[0]["clientCapabilities"]
    assert not any((*offered["fs"].values(), offered["terminal"]))
    assert [reply["error"]["code"] for reply in project.agent_log("reply")] == [-32601] * 2
    assert not (project.folder / "taken").exists()
    assert "summary: Did a." in project.segue("why", "a").stdout
    assert [task["usage"][key] for key in ("input_tokens", "output_tokens", "cost_usd")] == [200, 20, 0.25]
    project.segue("replay", "--check")


@slow
def test_a_request_stays_open_through_kill_9_and_is_answered_once(project):
    project.script({"a": "ASK cp README.md copy"})
    segue = project.start("run", plan(project))
    eventually(lambda: project.traces() and "cp README.md copy" in project.segue("inbox", exit=None).stdout)

    segue.kill()
    segue.wait()

    assert "Asks permission: cp README.md copy" in tmux(project, "capture-pane", "-p")
    project.segue("approve", "a")
    task = tasks_of(project.json("resume", "--no-wait"))["a"]
    assert (task["attempts"], project.files_at(task["commit"])) == (1, {"README.md", "copy"})
    assert (len(prompts(project)), answers(project)) == (1, [("cp README.md copy", "allow_once")])
    project.segue("replay", "--check")


@slow
@pytest.mark.parametrize("cause", ["reboot", "holder killed", "session forgotten"])
def test_a_lost_agent_goes_on_in_its_session_for_no_attempt(project, cause):
    project.script({"a": ["ASK cp README.md copy", WRITE_OWN_FILE]})
    run(project, exit=3)
    agent = agent_of(project)
    if cause == "session forgotten":
        (project.folder / "forgetful").touch()
    if cause == "holder killed":
        os.kill(agent.ppid(), signal.SIGKILL)
    else:
        tmux(project, "kill-server")

    task = tasks_of(project.json("resume", "--no-wait"))["a"]

    assert (task["status"], task["attempts"]) == ("completed", 1)
    assert [entry["sessionId"] for entry in project.agent_log("session/load")] == [f"session-{agent.pid}"]
    assert ("Objective:" in prompts(project)[1]) == (cause == "session forgotten")
    assert is_gone(agent.pid)


@slow
def test_a_message_waits_for_a_release_and_arrives_exactly_and_a_follow_up_keeps_the_agent(project):
    words = """Use "it's" and `$HOME`."""
    project.script({"a": ["ASK cp README.md copy", WRITE_OWN_FILE, "touch more"]})
    run(project, exit=3)

    for command in (("hold", "a"), ("approve", "a"), ("send", "a", words)):
        project.segue(*command)
    project.segue("resume", "--no-wait", exit=3)
    assert (len(prompts(project)), answers(project)) == (1, [])
    project.segue("release", "a")
    project.segue("resume", "--no-wait")
    project.segue("send", "a", "One more thing.")
    project.segue("resume", "--no-wait")

    assert [words in text for text in prompts(project)] == [False, True, False]
    assert "One more thing." in prompts(project)[2]
    assert len(project.agent_log("session/new")) == 1


@slow
def test_cancel_ends_the_agent_and_its_holder(project):
    project.script({"a": "HANG"})
    segue = project.start("run", plan(project))
    eventually(lambda: prompts(project))
    agent = agent_of(project)
    holder = agent.ppid()

    project.segue("cancel", "a")

    segue.wait(60)
    assert is_gone(agent.pid) and is_gone(holder)


@slow
@pytest.mark.parametrize(("act", "sessions"), [("WAIT", 1), ("HANG", 2)])
def test_at_the_time_limit_a_turn_is_cancelled_and_a_deaf_agent_is_replaced(project, act, sessions):
    project.script({"a": [act, WRITE_OWN_FILE]})

    task = run(project, {"id": "a", "timeout": "20s"})["a"]

    assert (task["status"], task["attempts"]) == ("completed", 2)
    assert len(project.agent_log("initialize")) == sessions
    assert "time limit" in prompts(project)[1]


@slow
@pytest.mark.parametrize(
    ("act", "at_start", "reason"),
    [
        ("EXIT out of luck", True, "exited with code 1 before its session began. Its last line: out of luck"),
        ("EXIT out of luck", False, "exited with code 1 in the middle of a turn. Its last line: out of luck"),
        ("GARBAGE", True, "its output is not ACP"),
        ("GARBAGE", False, "its output is not ACP"),
        ("FLOOD", False, "a flood of output: more than 128 MiB"),
        ("ENDLESS", False, "a flood of output: a line of more than 16 MiB"),
        ("HANG", True, "did not answer `initialize`"),
    ],
)
def test_an_agent_that_breaks_the_protocol_fails_with_the_reason(project, act, at_start, reason):
    project.script({"a": act})
    limits = {"id": "a", "attempts": 1, "timeout": "10s" if act == "HANG" else "5m"}

    segue, peak_bytes = project.start("run", plan(project, limits, at_start=[act] * at_start)), 0
    while segue.poll() is None:
        peak_bytes = max((peak_bytes, *holder_bytes(project)))
        time.sleep(0.2)

    task = tasks_of(project.json("status", exit=None))["a"]
    assert peak_bytes < 200 << 20
    assert task["status"] == "failed"
    assert reason in task["reason"]
    assert sum(path.stat().st_size for path in project.home.rglob("*") if path.is_file()) < 10 << 20
    assert all(is_gone(entry["pid"]) for entry in project.agent_log())


@slow
def test_a_usage_limit_goes_to_the_fallback_in_a_terminal(project):
    project.script({"a": ["ERROR You have hit your usage limit.", WRITE_OWN_FILE]})
    (project.folder / "terminal").mkdir()
    (project.folder / "terminal/script.json").write_text(json.dumps({"*": [WRITE_OWN_FILE]}))
    file = plan(project, {"id": "a", "fallback": "scripted"})
    written = json.loads(file.read_text())
    written["agents"]["scripted"]["command"][3] += "/terminal"
    file.write_text(json.dumps(written))

    task = tasks_of(project.json("run", file, "--no-wait"))["a"]

    assert (task["status"], task["attempts"], task["agent"]) == ("completed", 1, "scripted")


@slow
def test_with_bypass_permissions_each_request_is_allowed_once_and_no_secret_is_stored(project):
    secret = "kq83nfh2-not-a-real-one"
    project.script({"a": f"SAY It is {secret}\nASK echo {secret} | wc -c >count"})

    project.env["SHOP_API_KEY"] = secret
    run(project, table={"bypass_permissions": True})

    assert [option for _, option in answers(project)] == ["allow_once"]
    trace = project.traces()[0].read_text()
    assert "It is [masked]" in trace and secret not in trace


@slow
def test_a_budget_cancels_a_turn_and_the_same_agent_goes_on(project):
    project.script({"a": ["COST 2\nWAIT", f"COST 3\n{WRITE_OWN_FILE}"]})

    stopped = run(project, budget={"usd": 1}, exit=3)["a"]
    ended = tasks_of(project.json("resume", "--plan", plan(project, budget={"usd": 5}), "--no-wait"))["a"]

    assert (stopped["status"], stopped["usage"]["cost_usd"]) == ("blocked", 2)
    assert (ended["attempts"], ended["terminal"], ended["usage"]["cost_usd"]) == (1, stopped["terminal"], 3)


@slow
def test_tokens_without_a_price_get_an_estimate(project):
    usage = run(project, {"id": "a", "model": "claude-sonnet-4-5"})["a"]["usage"]

    assert (usage["cost_usd"], usage["estimated"]) == (pytest.approx((100 * 3 + 10 * 15) / 1e6), True)
