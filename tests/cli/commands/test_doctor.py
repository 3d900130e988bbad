import os
import shutil

import psutil
import pytest

from segue.actors.operations.doctor.command_checks import result_of
from segue.actors.operations.doctor.superset_checks import FALLBACKS
from segue.actors.process.family import outlasting
from segue.actors.protocol.repository import Ran
from support.modelled import Modelled, put_on_path, segue
from support.project import eventually
from support.world import plan_of


@pytest.fixture
def here(project, monkeypatch):
    """In the project, with only the basic tools on PATH."""
    tools = project.folder / "tools"
    tools.mkdir()
    for name in ("git", "tmux"):
        (tools / name).symlink_to(shutil.which(name))
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("SEGUE_HOME", str(project.home))
    project.only_tools = lambda: monkeypatch.setenv("PATH", str(tools))
    return project


def having(result, status):
    return {
        each["subject"]: f"{each['text']} {each['fix']}"
        for each in result.value["findings"]
        if each["status"] == status
    }


def test_a_bare_machine_is_ready_until_tmux_git_or_the_state_folder_goes(here, monkeypatch):
    here.only_tools()
    ready = segue("doctor", "--json")
    assert (ready.value["ok"], ready.value["backend"]) == (True, "local")
    assert list(having(ready, "warning")) == ["agents"]
    assert not here.home.exists()

    for name in ("git", "tmux"):
        os.unlink(here.folder / "tools" / name)
    here.home.write_text("A file is in the way.")
    problems = having(segue("doctor", "--json", exit=2), "problem")
    assert list(problems) == ["git", "state", "tmux"]
    assert "install tmux" in problems["tmux"]


def test_a_git_that_is_too_old_is_named_before_anything_starts(here, monkeypatch):
    put_on_path(monkeypatch, here.folder, "git", "echo 'git version 2.24.3 (Apple Git-128)'")
    assert "git 2.30 or later" in having(segue("doctor", "--json", exit=2), "problem")["git"]
    assert "2.24.3 (Apple Git-128) is too old" in segue("run", here.plan("a"), exit=2).stderr
    assert not here.home.exists()


def test_apache_superset_is_not_ours(here, monkeypatch):
    here.only_tools()
    put_on_path(monkeypatch, here.folder, "superset", "echo \"Error: No such command '$1'.\" >&2; exit 2")
    assert "Apache" in having(segue("doctor", "--json"), "note")["superset"]
    assert (
        "Apache" in having(segue("doctor", "--backend", "superset", "--json", exit=2), "problem")["superset"]
    )


def test_an_update_is_run_only_for_a_cli_without_terminals_and_only_with_consent(here, monkeypatch):
    updated = here.folder / "updated"
    script = f"""
case $1 in
  update) echo >>{updated}; echo '{{"current": "1.1.0", "target": "1.24.2", "updated": true}}' ;;
  schema) echo 'Error: Unknown command: schema' >&2; exit 1 ;;
  terminals) [ ! -e {updated} ] || printf '  %s  text\\n' list read send close ;;
  auth) echo 'Error: Not logged in' >&2; exit 1 ;;
  *) echo '  workspaces  text' ;;
esac"""
    put_on_path(monkeypatch, here.folder, "superset", script)

    assert "superset update" in having(segue("doctor", "--json", exit=2), "problem")["superset"]
    assert not updated.exists()
    for _ in range(2):
        assert "superset auth login" in having(segue("doctor", "--yes", "--json", exit=2), "problem")["login"]
    assert updated.read_text() == "\n"


@pytest.mark.parametrize(("generation", "missing"), [("basic", len(FALLBACKS)), ("full", 0)])
def test_each_missing_feature_comes_with_its_fallback(here, monkeypatch, generation, missing):
    Modelled(monkeypatch, here.folder, generation=generation, root=str(here.root))
    findings = segue("doctor", "--json").value["findings"]
    assert sum((each["subject"], each["status"]) == ("features", "note") for each in findings) == missing
    assert {"subject": "project", "status": "ok", "text": "shop", "fix": ""} in findings


def test_a_plan_is_matched_against_each_host_and_none_is_woken(here, monkeypatch):
    model = Modelled(monkeypatch, here.folder, plan_of(), root=str(here.root), asleep=("big",))
    tasks = {"id": "a", "agent": "nobody"}, {"id": "b", "host": "big"}, {"id": "c", "host": "lost"}
    plan = here.plan(*tasks, backend="superset", defaults={"agent": "claude"}, remote="hub")

    result = segue("doctor", plan, "--json", exit=2)

    problems = having(result, "problem")
    assert list(problems) == ["host local", "host lost", "remote"]
    assert "no terminal agent nobody" in problems["host local"]
    assert "offline" in having(result, "warning")["host big"]
    assert model.world.calls["hosts wake"] == 0


def test_each_distinct_check_is_tried_once_on_the_base_and_nothing_is_left(here):
    (here.root / "uncommitted.txt").write_text("Only in the checkout.")
    expected = {
        "test -f built": ("passes", "ok"),
        "test -f uncommitted.txt": ("fails", "note"),
        "no-such-program": ("cannot_run", "problem"),
        "./to-be-written.sh": ("cannot_run", "warning"),
        "echo more >> README.md": ("changes_files", "warning"),
    }
    tasks = {"id": "a", "checks": list(expected)}, {"id": "b", "checks": ["test -f built"]}
    broken = {"id": "c", "setup": ["exit 3"], "checks": ["true"]}
    plan = here.plan(*tasks, broken, setup=["touch built"], integrate={"checks": ["test -d ."]})

    commands = segue("doctor", plan, "--json", exit=2).value["commands"]

    assert [(each["command"], each["result"], each["status"]) for each in commands] == [
        ("touch built", "passes", "ok"),
        *((command, *outcome) for command, outcome in expected.items()),
        ("test -d .", "passes", "ok"),
        ("touch built", "passes", "ok"),
        ("exit 3", "fails", "problem"),
        ("true", "not_tried", "note"),
    ]
    assert here.git("status", "--porcelain") == "?? uncommitted.txt"
    assert len(here.git("worktree", "list").splitlines()) == 1
    assert not here.traces()


@pytest.mark.slow
def test_with_its_source_spoiled_a_task_s_checks_notice_or_are_warned_of(here):
    here.commit({"src/shop.sh": "total=3\n", "check.sh": '. "$1"; [ "$total" = "${2:-3}" ]\n'})
    installed = shutil.copy(here.root / "src/shop.sh", here.folder)
    checks = {
        "built": "sh check.sh ./built.sh",
        "direct": "sh check.sh src/shop.sh",
        "installed": f"sh check.sh {installed}",
        "unfinished": f"sh check.sh {installed} 4",
    }
    tasks = ({"id": name, "checks": [check]} for name, check in checks.items())

    findings = segue("doctor", here.plan(*tasks, setup=["cp src/shop.sh built.sh"]), "--json").value[
        "findings"
    ]

    found = [each for each in findings if each["subject"] == "source"]
    assert [each["status"] for each in found] == ["ok", "ok", "warning", "note"]
    assert "With src/shop.sh spoiled (installed), every check still passes" in found[2]["text"]
    assert here.git("status", "--porcelain") == ""


def test_a_doctor_that_is_ended_takes_its_check_and_its_checkout_with_it(project):
    pid = project.folder / "pid"
    doctor = project.start(
        "doctor", project.plan({"id": "a", "checks": [f"echo $$ > {pid}; exec sleep 300"]})
    )
    check = psutil.Process(int(eventually(lambda: pid.exists() and pid.read_text())))

    doctor.terminate()

    assert doctor.wait(60) == 130
    assert outlasting([check], 10_000) == []
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_a_failing_check_does_not_stop_a_plan_but_a_missing_agent_does(here):
    task = {"id": "a", "checks": ["false"]}
    assert "already fails" in segue("doctor", here.plan(task)).stdout
    plan = here.plan(task, agents={"scripted": {"command": ["no-such-agent", "{prompt}"]}})
    assert "no-such-agent" in having(segue("doctor", plan, "--json", exit=2), "problem")["agents"]


@pytest.mark.parametrize(
    ("ran", "result"),
    [
        (Ran(1, "/usr/bin/python3: No module named pytest\n"), "cannot_run"),
        (Ran(1, "E   ModuleNotFoundError: No module named 'orders'\n"), "fails"),
        (Ran(1, 'npm error Missing script: "test"\n'), "cannot_run"),
        (Ran(2, "make: *** No rule to make target 'test'.  Stop.\n"), "cannot_run"),
        (Ran(2, "/bin/sh: 1: Syntax error: Unterminated quoted string\n"), "cannot_run"),
        (Ran(126, "/bin/sh: 1: ./test.sh: Permission denied\n"), "cannot_run"),
        (Ran(124, timed_out=True), "times_out"),
    ],
)
def test_a_runner_that_finds_nothing_to_run_is_not_a_failing_test(ran, result):
    assert result_of(ran) == result
