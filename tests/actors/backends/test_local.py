"""The local backend on real tmux."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid

import psutil
import pytest

from segue.actors.agents.terminal.hooks import read_hooks
from segue.actors.backends.local.backend import FEATURES, LocalBackend
from segue.actors.plan.model import Agent
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure
from support.project import eventually

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


class Tmux:
    def __init__(self, folder, socket):
        self.folder = folder
        self.backend = LocalBackend(shutil.which("tmux"), socket, str(folder / "it's a #{folder} é"))

    def ask(self, request):
        call = self.backend.call("", request, FEATURES)
        done = subprocess.run(call.argv, input=call.stdin, capture_output=True, text=True, timeout=60)
        return self.backend.parse(request, s.Output(done.returncode, done.stdout, done.stderr))

    def launch(self, script, *words, name="t", prompt="Go.", like=None, **options):
        config = Agent(command=("sh", "-c", script, "agent", *words), like=like)
        launch = s.Launch("", "", str(self.folder), "mine", prompt, name, config=config, **options)
        assert self.ask(launch) == name
        return s.Terminal("", "", name)

    def screen_when(self, terminal, condition):
        def look():
            screen = self.ask(s.ReadScreen(terminal))
            return condition(screen) and screen

        return eventually(look)

    def last_screen(self, terminal):
        return self.screen_when(terminal, lambda screen: screen.exited).text


@pytest.fixture
def tmux(tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        yield Tmux(tmp_path, f"{short}/tmux")
        subprocess.run(("tmux", "-S", f"{short}/tmux", "kill-server"), capture_output=True)


def test_the_last_words_of_agents_that_exit_at_once_are_kept(tmux):
    terminals = [tmux.launch(f"echo {number}", name=f"t{number}") for number in range(30)]
    assert [tmux.last_screen(terminal) for terminal in terminals] == [str(number) for number in range(30)]


def test_the_window_has_its_size_and_still_follows_a_person_who_attaches(tmux):
    terminal = tmux.launch("read _; stty size")
    tmux.ask(s.SendText(terminal, "Go."))
    assert tmux.last_screen(terminal).endswith("50 160")
    argv = ("tmux", "-S", tmux.backend.socket, "show-options", "-w", "-t", "=t:", "window-size")
    assert subprocess.check_output(argv) == b""


def test_a_prompt_arrives_exactly_wherever_it_stands_and_a_second_launch_starts_nothing(tmux):
    prompt = '-it\'s "$(touch ran)" `touch ran` \\n #{pane_id} ; 任务\n' * 500 + "end;"
    script = 'printf "%s|%s|%s" "$1" "$2" "$3" >>got'
    tmux.last_screen(tmux.launch(script, "{prompt}", "--say={prompt}!", "last", prompt=prompt))
    tmux.last_screen(tmux.launch(script))
    assert (tmux.folder / "got").read_text() == f"{prompt}|--say={prompt}!|last"
    assert not list(tmux.folder.rglob("ran"))


def launch_as(tmux, program, script, name="t", args=(), **options):
    """A script stands in for the built-in program."""
    file = tmux.folder / program
    file.write_text(f"#!/bin/sh\n{script}")
    file.chmod(0o755)
    env = {"PATH": f"{tmux.folder}:{os.environ['PATH']}", "CODEX_HOME": str(tmux.folder / "its home")}
    config = Agent(like=program, args=args, env=env)
    tmux.ask(s.Launch("", "", str(tmux.folder), program, "Go.", name, config=config, **options))
    return tmux.screen_when(s.Terminal("", "", name), lambda screen: screen.exited)


def test_a_new_session_gets_an_id_that_outlasts_its_terminal(tmux):
    first = launch_as(tmux, "claude", 'echo "$1 $2"')
    tmux.ask(s.CloseTerminal(terminal := s.Terminal("", "", "t")))
    second = launch_as(tmux, "claude", 'echo "$1 $2"', "u", resume=tmux.ask(s.FindSession(terminal)))
    chosen = launch_as(tmux, "claude", 'echo "$1"', "v", args=("--continue",))

    assert first.text == f"--session-id {uuid.UUID(first.session, version=4)}"
    assert (second.text, second.session) == (f"--resume {first.session}", first.session)
    assert (chosen.text, chosen.session) == ("--settings", "")


def test_codexs_session_and_its_subagents_are_found_in_its_records(tmux):
    other, own, helper = (str(uuid.UUID(int=number)) for number in range(3))
    prompt = '{"text":"[segue t] Work"}'
    records = {
        other: '{"text":"[segue t-2] Work"}\n{"text":"What is [segue t]?"}',
        own: f'{prompt}\n{{"agent_thread_id":"{helper}"}}',
        helper: f'{prompt}\n{{"type":"task_complete"}}\n{{"type":"task_started"}}',
    }
    script = 'sleep 0.05; mkdir -p "$CODEX_HOME/sessions/2026/1/2" && cd "$CODEX_HOME"/*/*/*/* || exit\n'
    script += "".join(f"echo '{text}' >rollout-noon-{id}.jsonl\n" for id, text in records.items())
    launch_as(tmux, "codex", script)

    screen = tmux.ask(s.ReadScreen(s.Terminal("", "", "t")))

    assert (screen.session, read_hooks("codex", screen.hooks).background) == (own, "subagent")


def test_text_reaches_a_waiting_agent_and_none_is_typed_once_it_has_gone(tmux):
    terminal = tmux.launch('echo ready; read -r line; echo "got $line"')
    tmux.screen_when(terminal, lambda screen: screen.text == "ready")
    assert tmux.ask(s.SendText(terminal, "-l Enter; é")) is None
    assert tmux.last_screen(terminal).endswith("got -l Enter; é")
    assert tmux.ask(s.SendText(terminal, "more")).kind == "gone"


def test_a_report_stays_in_view_however_much_follows_but_a_template_does_not(tmux):
    script = "printf 'SUPERSET_WORKER_DONE\\ntask: a\\nsummary: %s\\n' \"$1\"; seq 500"
    assert tmux.last_screen(tmux.launch(script, "Did it.")).startswith("SUPERSET_WORKER_DONE")
    assert "SUPERSET" not in tmux.last_screen(tmux.launch(script, "<what you did>", name="u"))


def test_a_wait_for_input_is_seen_behind_a_wrapper_and_in_readline_but_a_pipe_is_none(tmux):
    plain = tmux.launch("echo $$; read -r _")
    pid = tmux.screen_when(plain, lambda screen: screen.text).text
    if subprocess.run(("cat", f"/proc/{pid}/syscall"), capture_output=True).returncode:
        pytest.skip("this system does not tell what a process waits for")
    wrapped = tmux.launch('"$1" -c "import readline; input()"; :', sys.executable, name="wrapped")
    piped = tmux.launch("sleep 60 | { echo ready; read -r _; }", name="piped")
    for terminal in (plain, wrapped):
        tmux.screen_when(terminal, lambda screen: screen.reading)
    assert not tmux.screen_when(piped, lambda screen: screen.text).reading


def test_ctrl_c_is_the_agents_to_handle(tmux):
    terminal = tmux.launch("trap 'echo caught' INT; echo ready; while :; do read -r line && echo got; done")
    tmux.screen_when(terminal, lambda screen: screen.text == "ready")
    tmux.ask(s.SendKeys(terminal, ("C-c",)))
    tmux.screen_when(terminal, lambda screen: "caught" in screen.text)
    tmux.ask(s.SendText(terminal, "still there?"))
    assert not tmux.screen_when(terminal, lambda screen: "got" in screen.text).exited


def test_closing_ends_an_agent_that_ignores_the_hang_up(tmux):
    os.mkfifo(tmux.folder / "alive")
    with open(os.open(tmux.folder / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as alive:
        terminal = tmux.launch("trap '' HUP; exec 3>alive; echo ready; sleep 120")
        tmux.screen_when(terminal, lambda screen: screen.text == "ready")
        assert alive.read() is None
        assert tmux.ask(s.CloseTerminal(terminal)) is None
        eventually(lambda: alive.read() == b"")
    reply = tmux.ask(s.ReadScreen(terminal))
    assert isinstance(reply, Failure) and reply.kind == "gone"
    assert tmux.ask(s.Hints("")) == {}


STUBBORN = "trap '' HUP; exec 3>alive; echo ready; sleep 120"
IN_ITS_OWN_SESSION = f"{sys.executable} -IS -c 'import os, sys; os.setsid(); os.system(sys.argv[1])'"


@pytest.mark.parametrize(
    ("wrapper", "loss"),
    [
        ('sh -c "$1"; :', "server"),
        ('exec sh -c "$1"', "pane"),
        ('exec sh -c "$1"', "record"),
        (f'{IN_ITS_OWN_SESSION} "$1"; :', "socket"),
        (f'{IN_ITS_OWN_SESSION} "$1"; :', None),
    ],
)
def test_closing_ends_all_of_an_agent_whatever_was_lost_before(tmux, wrapper, loss):
    os.mkfifo(tmux.folder / "alive")
    with open(os.open(tmux.folder / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as alive:
        terminal = tmux.launch(wrapper, STUBBORN)
        tmux.screen_when(terminal, lambda screen: screen.text == "ready")
        (record,) = tmux.folder.rglob("process")
        pane, agent = map(int, record.read_text().split()[:2])
        if loss in ("server", "record"):
            subprocess.run(("tmux", "-S", tmux.backend.socket, "kill-server"), check=True)
        if loss == "server":
            eventually(lambda: not lives(agent))
        elif loss == "record":  # As in a run that an older segue began.
            record.unlink()
        elif loss == "pane":
            os.kill(pane, signal.SIGKILL)
            tmux.screen_when(terminal, lambda screen: screen.exited)
        elif loss == "socket":
            server = psutil.Process(pane).ppid()
            os.unlink(tmux.backend.socket)
        assert alive.read() is None

        tmux.ask(s.CloseTerminal(terminal))

        assert alive.read() == b""
        if loss == "socket":
            eventually(lambda: not lives(server))


def lives(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def test_an_agent_gets_none_of_the_git_variables_that_the_server_holds(tmux, monkeypatch):
    names = subprocess.run(("git", "rev-parse", "--local-env-vars"), capture_output=True, text=True).stdout
    users = {"GIT_CONFIG_COUNT", "GIT_AUTHOR_NAME", "GIT_SSH_COMMAND"}
    with monkeypatch.context() as patch:
        for name in {*names.split(), *users}:
            patch.setenv(name, "0")
        tmux.launch("cat", name="first")

    shown = tmux.last_screen(tmux.launch("env | grep '^GIT_.*=0$'"))

    assert set(shown.split()) == {f"{name}=0" for name in users}


def test_closing_spares_a_stranger_that_has_got_the_agents_process_id(tmux):
    terminal = tmux.launch("echo bye")
    tmux.last_screen(terminal)
    tmux.ask(s.CloseTerminal(terminal))
    (record,) = tmux.folder.rglob("process")
    with subprocess.Popen(("cat",), stdin=subprocess.PIPE, start_new_session=True) as stranger:
        record.write_text(f"{stranger.pid} {stranger.pid} 1{record.read_text().split(' ', 2)[2]}")
        assert tmux.ask(s.CloseTerminal(terminal)).kind == "gone"
    assert stranger.returncode == 0


@pytest.mark.parametrize(("trusted", "shown"), [(True, "true"), (False, "unset")])
def test_gemini_trusts_only_a_workspace_that_segue_made(tmux, trusted, shown):
    terminal = tmux.launch('echo "${GEMINI_CLI_TRUST_WORKSPACE-unset}"', like="gemini", trusted=trusted)
    assert tmux.last_screen(terminal) == shown
