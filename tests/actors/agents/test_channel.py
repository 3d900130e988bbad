"""A channel with no screen: its agent is a few lines of Python, whose only calls write files."""

import msgspec
import pytest

from segue.actors.agents import channels
from segue.actors.agents.channel import Channel, Closed, Idle, Started, TurnEnded
from segue.actors.protocol import repository as git
from segue.actors.protocol import worker_events as e
from segue.actors.protocol.appliers import Appliers
from segue.actors.protocol.phase import Phase
from segue.actors.protocol.reports import Report
from segue.simulator.simulation import Simulation
from segue.simulator.world import facts
from support.world import plan_of


class Heard(msgspec.Struct):
    messages: list[str] = []


APPLIERS = Appliers()
APPLIERS.on(e.Typed)(lambda state, event: state.messages.append(event.line))


def work(channel, _):
    """Lazy: it does nothing until it has been told that nothing was done."""
    files = [git.InputFile("src/heard.txt", message) for message in channel.state.messages]
    return git.Place(channel.owner.surroundings.workspace.path), git.Put(tuple(files))


def worked(channel, _):
    if channel.owner.obey_orders(limited=False, asks_permission=False):
        return
    done = Report("done", "Wrote it down")
    event = Idle(done) if channel.owner.situation.has_news else TurnEnded(done)
    if not channel.owner.tell(event):
        channel.sleep(1000)


class StandIn(Channel):
    PHASES = {"work": Phase(work, worked)}
    is_at_rest = True

    def start(self):
        self.owner.emit(e.LaunchIntended(self.owner.new_token()))
        self.owner.tell(Started("stand-in"))
        self.poll()

    def poll(self):
        self.owner.move("work")

    def sleep(self, for_ms):
        self.owner.rest("work", for_ms)

    wait = sleep

    def say(self, words, is_news):
        turn, owner = len(self.state.messages) + 2, self.owner
        owner.emit(e.Typed(words(200), turn, turn, owner.now_ms, owner.wall_ms))
        self.poll()

    def close(self):
        self.owner.tell(Closed())

    def decide(self, verdict, why):
        pytest.fail("It asks for nothing.")

    def interrupt(self, grace_ms):
        pytest.fail("It takes no time.")


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    kind = channels.ChannelKind(lambda agent: "codex" in agent.names, Heard, APPLIERS, lambda: StandIn)
    monkeypatch.setattr(channels, "CHANNELS", [kind, *channels.CHANNELS])


def programs_in_terminals(simulation):
    return [fact.program for fact in simulation.world.facts if isinstance(fact, facts.AgentStarted)]


def test_a_channel_with_no_screen_takes_feedback_and_completes_a_task():
    simulation = Simulation(plan_of({"id": "a", "agent": "codex", "checks": ["test"]}))

    [task] = simulation.run().tasks

    assert (task.status, task.attempts, task.claimed.summary) == ("completed", 2, "Wrote it down")
    assert "Nothing was changed." in simulation.world.git().tree(task.commit)["src/heard.txt"]
    assert programs_in_terminals(simulation) == []


def test_a_task_passes_from_one_channel_to_another():
    task = {"id": "a", "agent": "codex", "fallback": "claude", "attempts": 2, "checks": ["test"]}
    simulation = Simulation(plan_of(task))

    [task] = simulation.run().tasks

    assert (task.status, task.agent) == ("completed", "claude")
    assert programs_in_terminals(simulation) == ["claude"]
