import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from segue.actors.process.processes import Finished, Processes
from support.git import is_alive, pids_in, running_processes, wait_until

DETACH = 'import os; os.setsid(); print(os.getpid(), flush=True); os.execlp("sleep", "sleep", "600")'
IN_OWN_SESSION = f"{sys.executable} -Sc '{DETACH}'"


@pytest.fixture
def processes(tmp_path, monkeypatch):
    monkeypatch.setattr("segue.actors.process.family.GRACE_MS", 200)
    monkeypatch.setattr("segue.actors.process.processes.ORPHAN_PATIENCE_MS", 0)
    with running_processes(tmp_path / "registry") as processes:
        yield processes


def shell(processes, script, timeout_ms=60_000, **options):
    return processes.run(["sh", "-c", script], timeout_ms=timeout_ms, **options)


@pytest.mark.parametrize("stdout_to_file", [False, True])
@pytest.mark.parametrize("has_pidfd", [True, False])
def test_input_and_output_arrive_whole_and_nothing_leaks(processes, monkeypatch, stdout_to_file, has_pidfd):
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    data, before = bytes(range(256)) * 4096, (psutil.Process().num_fds(), threading.active_count())
    finished = shell(processes, "cat; echo oops >&2; exit 3", stdin=data, stdout_to_file=stdout_to_file)
    assert finished == Finished(3, data, b"oops\n")
    wait_until(lambda: psutil.Process().num_fds() <= before[0] and threading.active_count() <= before[1])


def test_input_that_is_never_read_blocks_nothing(processes):
    assert shell(processes, "exec <&-; echo done", stdin=bytes(1 << 20)) == Finished(0, b"done\n")


@pytest.mark.parametrize(
    ("argv", "cwd"), [(["no-such-program"], None), (["true"], "/no/such"), (["true", "\0"], None)]
)
def test_what_cannot_start_gives_127(processes, argv, cwd):
    finished = processes.run(argv, cwd=cwd, timeout_ms=60_000)
    assert finished.exit == 127 and finished.stderr.startswith(b"cannot start")


def test_a_gigabyte_costs_bounded_memory(processes):
    tracemalloc.start()
    try:
        script = "dd if=/dev/zero bs=1048576 count=1024 2>/dev/null; printf end"
        finished = shell(processes, script, output_bytes_max=8)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert finished == Finished(0, b"\0\0\0\0\0end", cut=True)
    assert peak_bytes < 4 << 20


def test_a_hung_program_dies_with_all_its_children_on_waking_time(processes, tmp_path):
    clock, pids = SimpleNamespace(now_ms=lambda: 0), tmp_path / "pids"
    script = f"trap '' TERM; exec >>{pids}; (sleep 600 & echo $!); {IN_OWN_SESSION} & echo $$; wait"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shell, Processes(tmp_path / "registry", clock), script, timeout_ms=20)
        try:
            family = pids_in(pids, 3)
            with pytest.raises(TimeoutError):
                running.result(0.1)
        finally:
            clock.now_ms = lambda: 20
        assert running.result() == Finished(-signal.SIGKILL, timed_out=True)
    assert not any(map(is_alive, family))


def test_a_daemon_lives_on_and_other_children_do_not(processes, tmp_path):
    daemon = tmp_path / "daemon"
    script = f"{IN_OWN_SESSION} >{daemon} & until [ -s {daemon} ]; do sleep 0.01; done; sleep 600 & echo $!"
    child, (survivor,) = int(shell(processes, script).stdout), pids_in(daemon)
    wait_until(lambda: not is_alive(child))
    assert processes.reap() == 0 and is_alive(survivor)
    os.kill(survivor, signal.SIGKILL)


def test_stop_ends_what_runs_and_starts_nothing(processes, tmp_path):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shell, processes, f"echo $$ >{tmp_path}/pid; sleep 600")
        (pid,) = pids_in(tmp_path / "pid")
        assert processes.reap() == 0 and is_alive(pid)
        processes.stop()
        assert running.result().exit < 0
    assert shell(processes, f"touch {tmp_path}/ran").exit < 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("leader_lives", [True, False])
def test_orphans_are_reaped_after_segues_death(processes, tmp_path, leader_lives):
    program = """
import pathlib, sys
from segue.actors.runtime.clock import AwakeClock
from segue.actors.process.processes import Processes
Processes(pathlib.Path(sys.argv[1]), AwakeClock()).run(["sh", "-c", sys.argv[2]], timeout_ms=600_000)
"""
    script = f"sleep 600 & echo $$ $! >{tmp_path}/pids; wait"
    with subprocess.Popen([sys.executable, "-c", program, tmp_path / "registry", script]) as segue:
        try:
            leader, child = pids_in(tmp_path / "pids")
        finally:
            segue.kill()
    if not leader_lives:
        os.kill(leader, signal.SIGKILL)
        wait_until(lambda: not is_alive(leader))
    assert processes.reap() == 1 + leader_lives
    assert not is_alive(leader) and not is_alive(child)
    assert not list((tmp_path / "registry").iterdir())


def test_a_process_that_only_reuses_a_pid_is_spared(processes, tmp_path):
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as stranger:
        try:
            (tmp_path / "registry").mkdir()
            (tmp_path / f"registry/{stranger.pid}_0.1_abcdef").touch()
            assert processes.reap() == 0 and stranger.poll() is None
        finally:
            stranger.kill()
