import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from segue.actors.git.shell import GitError, ShellJob
from segue.actors.git.terminal import TerminalShell
from segue.actors.git.text import short_name
from segue.actors.process.processes import Finished
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure
from segue.actors.protocol.repository import Place
from support.git import is_alive, pids_in, wait_until
from support.git_terminal import SHELLS, terminal_host

PLACE = Place("/", "far", "workspace")


@pytest.fixture
def host():
    with terminal_host() as host:
        yield host


@pytest.fixture
def job(tmp_path):
    return lambda script, **fields: ShellJob(script, short_name(str(tmp_path)), 60_000, **fields)


@pytest.mark.parametrize("shell", SHELLS)
def test_any_login_shell_carries_any_bytes(shell, job):
    with terminal_host(shell) as host:
        finished = TerminalShell(host, PLACE).run(job("cat; echo '!$' >&2; exit 3", stdin=bytes(range(256))))
        assert finished == Finished(3, bytes(range(256)), b"!$\n")
        assert not host.open


def test_a_repeat_first_ends_what_a_lost_call_left_running(host, job, tmp_path):
    def losing_the_reply(request):
        host(request)
        return Failure("unknown", "Request timed out")

    with pytest.raises(GitError):
        TerminalShell(losing_the_reply, PLACE).run(job(f"echo $$ >{tmp_path}/pid; sleep 600", tail=True))
    (pid,) = pids_in(tmp_path / "pid")
    state = TerminalShell(host, PLACE).run(job(f"ps -o stat= -p {pid}")).stdout
    assert state[:1] in (b"", b"Z")


def test_a_call_that_arrives_after_its_repeat_does_not_run(host, job, tmp_path):
    delayed = []
    with pytest.raises(GitError):
        TerminalShell(lambda request: delayed.append(request) or Failure("unknown", ""), PLACE).run(
            job(f"touch {tmp_path}/ran")
        )
    TerminalShell(host, PLACE).run(job("true"))
    late = s.Terminal("far", "workspace", host(delayed[0]))
    wait_until(lambda: "END_" in host(s.ReadScreen(late)).text)
    assert not (tmp_path / "ran").exists()


def test_a_closed_terminal_ends_its_command_with_no_verdict(host, job, tmp_path):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(TerminalShell(host, PLACE).run, job(f"echo $$ >{tmp_path}/pid; sleep 600"))
        (pid,) = pids_in(tmp_path / "pid")
        host(s.CloseTerminal(s.Terminal("far", "workspace", "t0")))
        assert running.exception().failure.kind == "unknown"
    wait_until(lambda: not is_alive(pid))


def test_a_row_lost_from_the_screen_is_never_taken_for_an_answer(host, job):
    def dropping_a_row(request):
        reply = host(request)
        if isinstance(reply, s.Screen) and "END_" in reply.text:
            rows = reply.text.rstrip().split("\n")
            return msgspec.structs.replace(reply, text="\n".join(rows[:-4] + rows[-3:]))
        return reply

    with pytest.raises(GitError, match="not known"):
        TerminalShell(dropping_a_row, PLACE).run(job("seq 1000"))


def test_a_few_failed_reads_are_outlasted(host, job):
    failures = [Failure("unreachable", "The host service is restarting")] * 2

    def flaky(request):
        return failures.pop() if failures and isinstance(request, s.ReadScreen) else host(request)

    assert (
        TerminalShell(flaky, PLACE, sleep=lambda seconds: time.sleep(0.02)).run(job("echo hi")).stdout
        == b"hi\n"
    )


@pytest.mark.parametrize("wait", [Failure("waited", ""), Failure("unsupported", "")])
def test_a_silent_terminal_is_given_up_and_closed(job, wait):
    asked = []

    def silent(request):
        asked.append(type(request))
        return {s.CreateTerminal: "t", s.ReadScreen: s.Screen("$"), s.AwaitText: wait}.get(type(request))

    with pytest.raises(GitError, match="stopped answering"):
        TerminalShell(silent, PLACE, sleep=lambda seconds: None).run(job("true"))
    assert asked[-1] is s.CloseTerminal and len(asked) < 50
