"""Makes every kind of call on a modelled world, whatever the answers are, so that faults get their chance."""

from segue.actors.protocol import repository as git
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure
from segue.simulator.world.options import Options
from segue.simulator.world.world import World

from .world import MINUTE_MS, Job, Rig, plan_of, prompt_for

_EDITOR = {"checks": ["test"], "protect": ["tests/**"]}
BUSY_PLAN = plan_of(
    {"id": "a", **_EDITOR},
    {"id": "b", **_EDITOR, "agent": "codex", "commit": "agent"},
    {"id": "c", **_EDITOR, "agent": "mine", "files": ["c/**"]},
    {"id": "d", **_EDITOR, "files": ["d/**"], "host": "far"},
    {"id": "e", "read_only": True},
    remote="origin",
    integrate={"checks": ["test all"]},
    regenerate={"uv.lock": "uv lock"},
    permissions={"allow": ["pytest *"]},
)


def stir(seed, faults=(), replay=None):
    rig = Rig(BUSY_PLAN, seed=seed)
    rig.world = world = World(BUSY_PLAN, rig.clock, seed, "full", faults, Options(), replay=replay)
    jobs = [_start(rig, task, "Work") for task in BUSY_PLAN.tasks]
    rig.clock.run(3 * MINUTE_MS)
    jobs.append(_start(rig, BUSY_PLAN.tasks[0], "Review"))
    for turn in (2, 3, 4):
        rig.clock.run(3 * MINUTE_MS)
        world.log_in()
        rig.ask(s.WakeHost("far"))
        for job in filter(None, jobs):
            job.do(git.Run("install", "setup", MINUTE_MS))
            job.collect()
            job.check()
            rig.ask(s.ReadScreen(job.terminal))
            world.settle(job.terminal.id)
            job.say(turn)
    return world


def _start(rig, task, role):
    host, name = rig.world.fleet.find(task.hosts[0]), f"{task.id}-{role}"
    rig.do(git.MoveBranch(name, host.git.tip(f"{task.id}-Work") or rig.world.base), host=host.id)
    rig.ask(s.CreateWorkspace(host.id, host.project.id, name, name))
    workspace = host.by_branch.get(name)
    if workspace is None:
        return None
    terminal = rig.ask(
        s.Launch(host.id, workspace.id, workspace.path, task.agent, prompt_for(task, role), "t")
    )
    if isinstance(terminal, Failure):
        return None
    return Job(rig, task, workspace, s.Terminal(host.id, workspace.id, terminal), rig.world.base, host.id)
