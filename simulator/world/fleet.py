"""The modelled organization: this machine, and a host for every other name in the plan."""

from functools import partial

from ...actors.plan.model import THIS_MACHINE
from ...actors.plan.names import slug
from ...actors.plan.patterns import literal
from .agents.agent import Agent
from .context import WorldContext
from .git.commands import Commands
from .git.contents import IGNORED_SOURCE, INSTALLED, Contents
from .git.repository import ModelRemote, ModelRepository
from .git.setup_store import MADE
from .host import Host, Project
from .options import Outage
from .superset.presets import presets_for

ORGANIZATION = "0a1b2c3d-0000-4000-8000-000000000001"
ORIGIN = "git@example.com:acme/shop.git"
LOCAL_NAME = "devbox"


class Fleet:
    def __init__(self, context: WorldContext) -> None:
        plan, options = context.plan, context.options
        self.context = context
        self.contents = Contents(context)
        self.commands = Commands(context, self.contents)
        self.remote = ModelRemote()
        self.store: dict[str, str] = {}
        self.sessions: dict[str, Agent] = {}
        """The agent that last had each."""
        self.hosts: list[Host] = []
        asks = plan.permissions is not None or options.permission_prompts > 0
        self.presets = presets_for(plan, asks or context.injector.may_strike("permission"))
        self._by_id: dict[str, Host] = {}
        self.local = self.add_host(LOCAL_NAME)
        self.base = self.local.git.worktrees[options.root].head
        for path in self.contents.private:
            self.local.git.write(options.root, path, "SETTING=private\n")
        named = (name for task in plan.tasks for name in task.hosts)
        for name in (*named, *plan.hosts, *options.asleep, *(outage.host for outage in options.outages)):
            if self.find(name) is None:
                self.add_host(name)
        for host in self.hosts:
            if host.name in options.asleep:
                host.go_away("asleep")
        for outage in options.outages:
            context.at(outage.at_ms, partial(self._begin, outage))

    def host_by_id(self, wanted: str | None) -> Host | None:
        """None is this machine."""
        return self.local if wanted is None else self._by_id.get(wanted)

    def find(self, wanted: str) -> Host | None:
        if wanted == THIS_MACHINE:
            return self.local
        return next((host for host in self.hosts if wanted in (host.name, host.id)), None)

    def add_host(self, name: str) -> Host:
        context, plan, local = self.context, self.context.plan, not self.hosts
        path = context.options.root if local else f"/srv/{slug(name)}/shop"
        git = ModelRepository(
            path,
            self.remote,
            self.store,
            self.commands.play,
            home=None if local else self.local.git,
            ignored=(
                *map(literal, self.contents.private),
                f"{IGNORED_SOURCE}**",
                f"{INSTALLED}**",
                f"**/{MADE}",
            ),
        )
        git.initial_commit(self.contents.initial_files)
        git.pre_commit = self.commands.pre_commit
        table = plan.hosts.get(name) or (plan.hosts.get(THIS_MACHINE) if local else None)
        title = (table.project if table else None) or plan.project or "shop"
        host = Host(
            context, name, local, Project(context.new_id(f"project:{name}"), title, path, ORIGIN), git
        )
        self.hosts.append(host)
        self._by_id[host.id] = host
        return host

    def _begin(self, outage: Outage) -> None:
        host = self.find(outage.host)
        assert host is not None
        absence = host.go_away("stopped")
        self.context.schedule.after(outage.length_ms, lambda: host.end_absences([absence]))
