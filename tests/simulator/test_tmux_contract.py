"""The same stories on real tmux and on its model, through the production backend's argv and parsing."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from segue.actors.backends.local.backend import FEATURES, LocalBackend
from segue.actors.plan.model import Agent
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure
from segue.simulator.timeline import Timeline
from segue.simulator.world.context import WorldContext
from segue.simulator.world.faults import Injector
from segue.simulator.world.local.tmux import SOCKET, Tmux
from segue.simulator.world.options import Options
from support.project import eventually
from support.world import plan_of

REPORT = "SUPERSET_WORKER_DONE\ntask: a\nsummary: Did it."
NUMBERS = "\n".join(map(str, range(1, 301)))
LOSSES = [("lose_socket", "plain"), ("lose_socket", "stubborn"), ("kill_server", "stubborn")]
AGENT = f"""\
[ "$1" = stubborn ] && trap '' HUP
echo $$ >>agents; echo ready
while read -r line; do
  case $line in
    quit) exit ;;
    count) seq 300 ;;
    report) echo '{REPORT}'; seq 300 ;;
    *) echo "got $line" ;;
  esac
done
exec sleep 120
"""


class ModelledAgent:
    """`AGENT`, in the model."""

    task = "a"

    def __init__(self, pane):
        self.pane, self.line, self.running = pane, "", True
        pane.agent, pane.ignores_hang_up = self, pane.script.argv[-1] == "stubborn"
        pane.print("ready")

    def frame(self):
        return None

    def paste(self, text, submit):
        self.line += text

    def press(self, key):
        if key != "enter":
            self.line += key
            return
        line, self.line = self.line, ""
        self.pane.print(line)
        if line == "quit":
            self.running = False
            self.pane.finish_program(0)
        else:
            self.pane.print({"count": NUMBERS, "report": f"{REPORT}\n{NUMBERS}"}.get(line, f"got {line}"))

    def end(self, cause):
        self.running = False


class Rig:
    def ask(self, request):
        return self.backend.parse(request, self.execute(self.backend.call("", request, FEATURES)))

    def launch(self, name="t", kind="plain", path=None):
        config = Agent(command=("sh", "-c", AGENT, "agent", kind))
        return self.ask(
            s.Launch("", "", path or self.workspace, "mine", "It's a prompt.", name, config=config)
        )

    def start(self, name="t", kind="plain"):
        assert self.launch(name, kind) == name
        terminal = s.Terminal("", "", name)
        self.until(lambda: self.ask(s.ReadScreen(terminal)).text == "ready")
        return terminal

    def say(self, terminal, text, ending):
        assert self.ask(s.SendText(terminal, text)) is None
        self.until(lambda: self.ask(s.ReadScreen(terminal)).text.endswith(ending))
        return self.ask(s.ReadScreen(terminal)).text


class Real(Rig):
    until = staticmethod(eventually)

    def __init__(self, folder, socket):
        self.workspace, self.socket, self.servers = str(folder), socket, set()
        self.backend = LocalBackend(shutil.which("tmux"), socket, str(folder / "terminals"))

    def execute(self, call):
        done = subprocess.run(call.argv, input=call.stdin, capture_output=True, text=True, timeout=60)
        if call.argv == ("/bin/sh", "-s") and done.returncode == 0:
            self.servers.add(self.server())
        return s.Output(done.returncode, done.stdout, done.stderr)

    def server(self):
        return int(subprocess.check_output(("tmux", "-S", self.socket, "display-message", "-p", "#{pid}")))

    def living(self):
        started = Path(self.workspace, "agents")
        return [
            pid for pid in map(int, started.read_text().split() if started.exists() else ()) if is_alive(pid)
        ]

    def lose_socket(self):
        os.unlink(self.socket)

    def kill_server(self):
        os.kill(pid := self.server(), signal.SIGKILL)
        eventually(lambda: not is_alive(pid))

    def reboot(self):
        self.stop()
        eventually(lambda: not self.living() and not any(map(is_alive, self.servers)))
        self.lose_socket()

    def stop(self):
        for pid in (*filter(is_alive, self.servers), *self.living()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def is_alive(pid):
    state = subprocess.run(("ps", "-o", "stat=", "-p", str(pid)), capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Model(Rig):
    workspace = "/work"

    def __init__(self):
        self.timeline, self.agents = Timeline(), []
        context = WorldContext(plan_of(), self.timeline, 0, "full", Injector(0, {}), Options("local"))
        self.tmux = Tmux(context, self.workspace.__eq__, lambda pane: self.agents.append(ModelledAgent(pane)))
        self.backend = LocalBackend("tmux", SOCKET, "/run/terminals")
        self.lose_socket, self.kill_server = self.tmux.lose_socket, self.tmux.kill_server
        self.reboot = self.tmux.reboot

    def execute(self, call):
        outputs = []
        self.tmux.execute(call, outputs.append)
        assert self.timeline.run(lambda: bool(outputs), self.timeline.now_ms + call.timeout_ms)
        return outputs[0]

    def until(self, condition):
        assert any(condition() for _ in range(1000))

    def living(self):
        return [agent for agent in self.agents if agent.running]


@pytest.fixture(params=["real", "model"])
def rig(request, tmp_path):
    if request.param == "model":
        yield Model()
        return
    if not shutil.which("tmux") or not shutil.which("ps"):
        pytest.skip("needs tmux and ps")
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        real = Real(tmp_path, f"{short}/tmux")
        yield real
        real.stop()


def is_gone(reply):
    return isinstance(reply, Failure) and reply.kind == "gone"


def is_out_of_reach(rig, terminal):
    requests = (s.ReadScreen(terminal), s.SendText(terminal, "x"), s.SendKeys(terminal, ("Enter",)))
    return all(is_gone(rig.ask(request)) for request in requests)


def test_before_any_launch(rig):
    assert rig.ask(s.Describe()) == FEATURES
    assert rig.ask(s.Hints("")) == {}
    assert is_out_of_reach(rig, s.Terminal("", "", "t"))
    assert rig.launch(path="/no/such/folder") == Failure("refused", "The workspace folder is missing.")


def test_a_conversation(rig):
    terminal = rig.start()

    assert rig.say(terminal, "hello", "got hello") == "ready\nhello\ngot hello"
    assert rig.ask(s.SendKeys(terminal, ("y", "Enter"))) is None
    rig.until(lambda: rig.ask(s.ReadScreen(terminal)).text.endswith("\ny\ngot y"))
    screen = rig.ask(s.ReadScreen(terminal))
    assert (screen.cols, screen.exited, screen.hooks) == (160, False, "")


def test_a_long_line_comes_back_whole(rig):
    assert rig.say(rig.start(), "x" * 400, "got " + "x" * 400).count("\n") == 2


def test_a_read_takes_the_last_rows_unless_a_report_lies_above_them(rig):
    terminal = rig.start()

    assert rig.say(terminal, "count", "\n300") == NUMBERS[NUMBERS.index("192") :]
    assert rig.ask(s.ReadScreen(terminal, whole=True)).text == f"ready\ncount\n{NUMBERS}"
    assert rig.ask(s.SendText(terminal, "report")) is None
    whole = f"ready\ncount\n{NUMBERS}\nreport\n{REPORT}\n{NUMBERS}"
    rig.until(lambda: rig.ask(s.ReadScreen(terminal)).text == whole)


def test_a_hint_goes_quiet_and_changes_with_any_output(rig):
    terminal = rig.start()
    rig.until(lambda: rig.ask(s.Hints(""))["t"].startswith("quiet"))
    quiet = rig.ask(s.Hints(""))

    rig.say(terminal, "hello", "got hello")

    assert rig.ask(s.Hints("")) != quiet


def test_an_agent_that_exits_leaves_a_dead_pane_which_a_launch_does_not_replace(rig):
    terminal = rig.start()

    rig.say(terminal, "quit", "quit")

    rig.until(lambda: rig.ask(s.ReadScreen(terminal)).exited)
    assert rig.launch() == "t"
    assert (rig.ask(s.Hints("")), rig.living()) == ({"t": "dead"}, [])
    assert is_gone(rig.ask(s.SendText(terminal, "more")))
    assert rig.ask(s.ReadScreen(terminal)).text == "ready\nquit"


@pytest.mark.parametrize("kind", ["plain", "stubborn"])
def test_closing_ends_one_agent_and_no_other(rig, kind):
    terminal, other = rig.start(kind=kind), rig.start("u")

    assert rig.ask(s.CloseTerminal(terminal)) is None

    rig.until(lambda: len(rig.living()) == 1)
    assert is_out_of_reach(rig, terminal)
    assert list(rig.ask(s.Hints(""))) == [other.id]


def test_agents_outlive_a_lost_socket_and_a_launch_starts_a_second_server(rig):
    terminal = rig.start()

    rig.lose_socket()

    assert is_out_of_reach(rig, terminal)
    assert rig.ask(s.Hints("")) == {}
    rig.start("u")
    assert (list(rig.ask(s.Hints(""))), len(rig.living())) == (["u"], 2)
    assert is_out_of_reach(rig, terminal)


def test_only_an_agent_that_ignores_the_hang_up_outlives_a_dead_server(rig):
    terminals = rig.start(), rig.start("u", "stubborn")

    rig.kill_server()

    rig.until(lambda: len(rig.living()) == 1)
    assert all(is_out_of_reach(rig, terminal) for terminal in terminals)
    assert rig.ask(s.Hints("")) == {}


@pytest.mark.parametrize(("fault", "kind"), LOSSES)
def test_closing_ends_an_agent_that_tmux_has_lost_and_no_other(rig, fault, kind):
    terminal, _ = rig.start(kind=kind), rig.start("u", kind)
    getattr(rig, fault)()
    spared = rig.living()[1:]

    assert is_gone(rig.ask(s.CloseTerminal(terminal)))

    rig.until(lambda: rig.living() == spared)
    assert len(spared) == 1


@pytest.mark.parametrize(("fault", "kind"), LOSSES)
def test_a_launch_that_is_made_again_ends_the_agent_that_tmux_has_lost(rig, fault, kind):
    rig.start(kind=kind)
    getattr(rig, fault)()
    (old,) = rig.living()

    rig.start()

    assert old not in rig.living()
    assert len(rig.living()) == 1


def test_after_a_reboot_the_same_launch_starts_afresh(rig):
    terminal = rig.start(kind="stubborn")

    rig.reboot()

    assert is_out_of_reach(rig, terminal)
    rig.start()
    assert len(rig.living()) == 1
