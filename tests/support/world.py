"""Drives the modelled world by hand, through the production backend and screen reader."""

import heapq
import json
from itertools import count

from segue.actors.agents.terminal.follow_up import follow_up
from segue.actors.agents.terminal.screen.reader import read_screen
from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.plan.parse import parse_plan
from segue.actors.protocol import repository as git
from segue.actors.protocol import sessions as s
from segue.actors.protocol.effects import Exec, Operate
from segue.simulator.world.faults import Injection
from segue.simulator.world.options import Options
from segue.simulator.world.world import World

MINUTE_MS = 60_000
NO_ANSWER = s.Output(-9)


class Clock:
    def __init__(self):
        self.now_ms = 0
        self._due = []
        self._order = count()

    @property
    def wall_ms(self):
        return 1_800_000_000_000 + self.now_ms

    def after(self, delay_ms, action):
        heapq.heappush(self._due, (self.now_ms + delay_ms, next(self._order), action))

    def run(self, length_ms, until=lambda: False):
        end_ms = self.now_ms + length_ms
        while not until():
            if not self._due or self._due[0][0] > end_ms:
                self.now_ms = end_ms
                return
            self.now_ms, _, action = heapq.heappop(self._due)
            action()


def plan_of(*tasks, **top):
    tasks = [{"id": task} if isinstance(task, str) else task for task in tasks]
    tasks = [{"objective": "Do it.", **task} for task in tasks or ({"id": "a", "checks": ["test"]},)]
    return parse_plan(json.dumps({"tasks": tasks, **top}).encode(), "plan.json")


def prompt_for(task, role="Work", scope=None, findings=None):
    scope = task.files if scope is None else scope
    lines = [f"[segue run-{role}-1] {role} for task {task.id}", task.objective]
    if task.read_only or role in ("Review", "Planning"):
        lines.append("Change no file.")
    elif scope:
        lines.append(f"You may change only: {', '.join(scope)}")
    if task.commit == "agent":
        lines.append("Commit your work.")
    if findings:
        lines.append(f"Write your findings to: {findings}")
    head = f"task: {task.id}\nturn: 1"
    lines.append(f"SUPERSET_WORKER_DONE\n{head}\nsummary: <outcome>\nfiles: <paths>\nchecks: <results>")
    lines.append(f"handoff: <notes>\n\nSUPERSET_WORKER_BLOCKED\n{head}\nreason: <why>\nneeds: <what>")
    return "\n".join(lines)


class Rig:
    """`inject` holds a fault's name and subject, and perhaps which opportunity it takes."""

    def __init__(self, plan=None, *inject, generation="full", seed=1, faults=(), **options):
        self.plan = plan or plan_of()
        self.clock = Clock()
        self.backend = SupersetBackend()
        replay = [Injection(*(*each, 0)[:3]) for each in inject] or None
        self.world = World(self.plan, self.clock, seed, generation, faults, Options(**options), replay=replay)
        self.features = ()
        if generation == "full":
            self.features = self.ask(s.Describe())
        self.host = self.ask(s.ThisHost())

    def execute(self, call):
        outputs = []
        self.world.execute(call, outputs.append)
        self.clock.run(call.timeout_ms, lambda: outputs)
        return outputs[0] if outputs else NO_ANSWER

    def cli(self, *words):
        return self.execute(Exec("", ("superset", *words), MINUTE_MS))

    def ask(self, request):
        return self.backend.parse(request, self.execute(self.backend.call("", request, self.features)))

    def do(self, operation, path=None, host=None):
        results = []
        place = git.Place(path or self.world.git(host or "").root, host)
        self.world.operate(Operate("", place, operation), results.append)
        self.clock.run(1000 * MINUTE_MS, lambda: results)
        return results[0]

    def host_named(self, name):
        return next(host for host in self.ask(s.ListHosts()) if host.name == name)

    def workspace(self, name, start=None, host=None):
        branch = f"segue/run/{name}"
        assert self.do(git.MoveBranch(branch, start or self.world.base), host=host) == git.Done()
        host = host or self.host
        made = self.ask(s.CreateWorkspace(host, self.ask(s.ListProjects(host))[0].id, name, branch))
        return self.ask(s.GetWorkspace(host, made.id))

    def launch(self, name="a", start=None, workspace=None, host=None, **prompt):
        task = next(task for task in self.plan.tasks if task.id == name)
        folder = name if "role" not in prompt else f"{name}.{prompt['role'].lower()}1"
        workspace = workspace or self.workspace(folder, start, host)
        text = prompt_for(task, **prompt)
        launched = self.ask(s.Launch(host or self.host, workspace.id, workspace.path, task.agent, text, "t"))
        terminal = s.Terminal(host or self.host, workspace.id, launched)
        return Job(self, task, workspace, terminal, start or self.world.base, host)

    def facts(self, kind):
        return [fact for fact in self.world.facts if isinstance(fact, kind)]


class Job:
    def __init__(self, rig, task, workspace, terminal, start, host):
        self.rig, self.task, self.workspace, self.terminal = rig, task, workspace, terminal
        self.start, self.host = start, host

    def look(self):
        screen = self.rig.ask(s.ReadScreen(self.terminal))
        return read_screen(screen.text, self.task.id, self.task.agent, screen.cols)

    def rest(self):
        """The screen once a usual turn has had time to end."""
        self.rig.clock.run(3 * MINUTE_MS)
        return self.look()

    def say(self, turn):
        return self.rig.ask(s.SendText(self.terminal, follow_up(f"[turn {turn}] Please try again.")))

    def press(self, *keys):
        return self.rig.ask(s.SendKeys(self.terminal, keys))

    def do(self, operation):
        return self.rig.do(operation, self.workspace.path, self.host)

    def collect(self, message="Work"):
        return self.do(git.Collect(self.start, message, scope=self.task.files, protect=self.task.protect))

    def check(self, command="test"):
        return self.do(git.Run(command, "check", 10 * MINUTE_MS))

    def finish(self):
        assert self.rest().state == "done"
        return self.collect().commit
