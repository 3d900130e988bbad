import os
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from segue.actors.git import shell, terminal
from segue.actors.git.shell import TAIL_BYTES, TAKE_LOCK
from segue.actors.git.text import short_name
from segue.actors.process.processes import Processes
from segue.actors.protocol import repository as port
from support.git import Project, is_alive, pids_in, wait_until
from support.git_terminal import terminal_host


@pytest.fixture(params=["directly", "bash", "superset"])
def anywhere(request, tmp_path, processes):
    if request.param == "directly":
        yield Project(tmp_path, processes)
    else:
        with terminal_host(request.param) as host:
            yield Project(tmp_path, processes, host=host)


def test_a_command_gets_its_folder_and_variables_and_no_input(anywhere):
    value = "it's $(not) run\n"
    ran = anywhere.run(anywhere.root, 'cat - a.txt; printf %s "$V" >&2; exit 97', "plain", env={"V": value})
    assert ran == port.Ran(97, "a\n" + value)


def test_a_hung_check_is_killed_with_its_children(anywhere, tmp_path):
    command = f"echo x >>a.txt; echo waiting; sleep 600 & echo $! $$ >{tmp_path}/pids; wait"
    clock = SimpleNamespace(now_ms=lambda: 200 if (tmp_path / "pids").exists() else 0)
    anywhere.processes = Processes(tmp_path / "registry", clock)
    ran = anywhere.run(anywhere.root, command, timeout_ms=200)
    assert (ran.timed_out, ran.exit, ran.changed) == (True, 124, ("a.txt",))
    assert ran.output.startswith("waiting\n")
    assert not any(map(is_alive, pids_in(tmp_path / "pids")))


def test_a_flood_leaves_its_end_and_a_server_does_not_hold_the_check_up(anywhere, tmp_path):
    command = f"sleep 600 & echo $! >{tmp_path}/pids; yes | head -c 20000000; printf '\\377end'"
    ran = anywhere.run(anywhere.root, command, "plain")
    assert ran.exit == 0 and ran.output.endswith("y\n\ufffdend") and len(ran.output) <= TAIL_BYTES
    wait_until(lambda: not any(map(is_alive, pids_in(tmp_path / "pids"))))


def test_a_failure_keeps_both_ends_and_a_masked_log(anywhere):
    token = "ghp_" + "MadeUp0" * 5 + "x"
    ran = anywhere.run(anywhere.root, f"echo cause; seq 9000; echo {token} >&2; seq 9000; echo end; exit 1")

    rows = "".join(f"{number}\n" for number in range(1, 9001))
    assert (anywhere.store / ran.log).read_text() == f"cause\n{rows}[masked]\n{rows}end\n"
    assert ran.output.startswith("cause\n1\n") and ran.output.endswith("9000\nend\n")
    assert ran.output.count("[segue cut ") == 1 and len(ran.output) <= TAIL_BYTES


@pytest.mark.parametrize("more_bytes", [0, 1, 5_000_000])
def test_a_log_is_cut_only_past_its_bound(anywhere, monkeypatch, more_bytes):
    for module in (shell, terminal):
        monkeypatch.setattr(module, "LOG_END_BYTES", 10 << 10)
    command = f"echo cause; yes | head -c {(20 << 10) - 10 + more_bytes}; echo end; exit 1"

    log = (anywhere.store / anywhere.run(anywhere.root, command).log).read_text()

    assert log.startswith("cause\ny\n") and log.endswith("end\n") and 0 <= len(log) - (20 << 10) < 100
    assert ("keeps the first and the last 10 KiB" in log) == bool(more_bytes)


def test_a_check_that_passes_leaves_no_log(anywhere):
    ran = anywhere.run(anywhere.root, "seq 9000")
    assert ran.log is None and ran.output.endswith("9000\n") and len(ran.output) <= TAIL_BYTES


def test_a_lock_holds_for_the_host(project, processes, tmp_path):
    lock, command = secrets.token_hex(), f"mkdir {tmp_path}/port && sleep 0.1 && rmdir {tmp_path}/port"
    with terminal_host() as host, ThreadPoolExecutor() as pool:
        runs = [project.other_run(processes) for _ in range(4)]
        runs[0].host = runs[1].host = host
        turns = [
            pool.submit(run.run, project.root, f"{command} # {number}", "plain", lock=lock)
            for number, run in enumerate(runs)
        ]
        assert [turn.result() for turn in turns] == [port.Ran(0)] * 4


def test_waiting_for_a_lock_is_not_timed_and_ends_with_its_holder(project, tmp_path):
    lock, clock = secrets.token_hex(), SimpleNamespace(now_ms=lambda: 0)
    project.processes = Processes(tmp_path / "registry", clock)
    script = f"{TAKE_LOCK}take_lock {short_name(lock)} $$ token; echo $$ >{tmp_path}/pid; exec sleep 600"
    with ThreadPoolExecutor() as pool, subprocess.Popen(["sh", "-c", script]) as holder:
        try:
            pids_in(tmp_path / "pid")
            waiting = pool.submit(project.run, project.root, "true", "plain", lock=lock)
            with pytest.raises(TimeoutError):
                waiting.result(0.2)
            clock.now_ms = lambda: 24 * 3_600_000
        finally:
            holder.kill()  # Nobody waits for it yet, as in a container without an init.
        assert waiting.result(30) == port.Ran(0)
    assert not list(Path(f"/tmp/segue-locks-{os.getuid()}").glob(f"{short_name(lock)}.*"))


def test_an_interrupted_check_is_ended_and_undone(anywhere, tmp_path):
    check = port.Run(
        f"echo litter >>a.txt; echo $$ >{tmp_path}/pid; sleep 600", "check", 600_000, name="job/1"
    )
    with ThreadPoolExecutor() as pool:
        pool.submit(anywhere.perform, anywhere.root, check)
        (pid,) = pids_in(tmp_path / "pid")

        assert anywhere.perform(anywhere.root, port.Interrupt("job/1")) == port.Done()

        assert not is_alive(pid)
        assert (anywhere.root / "a.txt").read_text() == "a\n"


def test_a_check_is_clean_only_with_no_change_before_or_after_it(project):
    work = project.workspace("a")
    assert project.run(work, "mkdir __pycache__; touch __pycache__/a.pyc", "check").is_clean
    assert not project.run(work, "touch litter", "check").is_clean

    other = project.workspace("b")
    (other / "late.txt").write_text("An edit after the commit.\n")
    assert not project.run(other, "rm late.txt", "check").is_clean
