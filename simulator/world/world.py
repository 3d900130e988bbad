"""All that is outside segue, in virtual time: Superset or tmux, the agents, git and the plan's commands."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from msgspec.structs import replace

from ...actors.plan.model import THIS_MACHINE, Plan
from ...actors.protocol.effects import Exec, Operate
from ...actors.protocol.forge import TICKET_PREFIX
from ...actors.protocol.repository import Result
from ...actors.protocol.sessions import Output
from .context import WorldContext
from .facts import Fact
from .faults import FAULTS, Injection, Injector, rates_of
from .fleet import ORIGIN, Fleet
from .forge.forge import Forge
from .forge.gh import Gh
from .git.operations import Operations
from .git.repository import ModelRepository
from .local.programs import start_agent
from .local.tmux import Tmux
from .options import Backend, Generation, Options
from .outside import Schedule
from .superset.cli import Cli


class World:
    """Implements `Outside`. It outlives segue's crashes, so make one for a whole run.

    `faults` holds names, which strike at their typical rates, or maps names to rates. With `replay`,
    exactly those injections strike instead.
    """

    FAULTS = FAULTS
    origin = ORIGIN

    def __init__(
        self,
        plan: Plan,
        schedule: Schedule,
        seed: int = 0,
        generation: Generation = "full",
        faults: Mapping[str, float] | Iterable[str] = (),
        options: Options | None = None,
        *,
        replay: Iterable[Injection] | None = None,
    ) -> None:
        injector = Injector(seed, rates_of(faults), replay)
        self._context = context = WorldContext(
            plan, schedule, seed, generation, injector, options or Options()
        )
        self.fleet = Fleet(context)
        self.backend: Backend = context.options.backend
        self._cli = Cli(self.fleet)
        self.has_slow_calls = self._cli.is_slow
        self.tmux = Tmux(
            context, self.fleet.local.git.worktrees.__contains__, partial(start_agent, self.fleet)
        )
        self.forge = Forge(self.fleet)
        self._gh = Gh(context, self.forge)
        self._operations = Operations(self.fleet, self.forge.branch_moved)
        self.facts: list[Fact] = context.facts
        """Oldest first. It only grows, so a checker can keep its place."""
        self.injections: list[Injection] = injector.injections
        self.fault_counts: Counter[str] = injector.counts
        self.calls: Counter[str] = self._cli.calls
        """`superset` calls by command, such as "terminals read"."""
        self.store: dict[str, str] = self.fleet.store
        """The run's kept files, by digest."""
        self.secrets = context.secrets
        self.base = self.fleet.base
        self.repository = context.options.root
        self.current_workspace = self.fleet.local.main.id
        for limit in context.options.limits:
            context.at(limit.at_ms, partial(context.limit, limit.program, limit.length_ms))
        self._plan_requests()

    # Outside.

    def execute(self, call: Exec, reply: Callable[[Output], None]) -> None:
        if call.meter is not None and self._context.has_budget:
            reply = partial(self._reply_with_usage, call, reply)
        if call.ticket.startswith(TICKET_PREFIX):
            self._gh.execute(call, reply)
        elif self.backend == "local":
            self.tmux.execute(call, reply)
        else:
            self._cli.execute(call.argv[1:], reply)

    def _reply_with_usage(self, call: Exec, reply: Callable[[Output], None], output: Output) -> None:
        words = " ".join(call.argv).replace("/", " ").replace("=", " ").split(" ")
        records = self._context.usage_records
        readings = next((records[word]() for word in words if word in records), ())
        reply(replace(output, readings=readings))

    def operate(self, call: Operate, reply: Callable[[Result], None]) -> None:
        self._operations.operate(call, reply)

    # Faults.

    def may_strike(self, name: str) -> bool:
        return self._context.injector.may_strike(name)

    def strikes(self, name: str, subject: str = "") -> bool:
        """Whether the fault takes this opportunity. A yes is recorded in `injections`."""
        return self._context.injector.strikes(name, subject)

    def extent(self, low: int, high: int) -> int:
        """A number for the injection just made, such as a sleep's length. A replay gives the same."""
        return self._context.injector.details().randint(low, high)

    def heal(self) -> None:
        """No fault strikes again, and those under way end. Open dialogs stay, as does `Options.outages`."""
        self._context.heal()

    # What a person can do outside segue.

    def log_in(self) -> None:
        self._context.accounts.logged_out.clear()
        self._context.accounts.turned_away.clear()

    def settle(self, terminal: str, approve: bool = True) -> None:
        """Answers the terminal's dialog at its keyboard, or else clears its draft."""
        for host in self.fleet.hosts:
            found = host.terminals.get(terminal)
            if found and found.agent and found.agent.running:
                found.agent.settle(approve)

    def undo_readers_edits(self) -> None:
        for (host, path, _, read_only), originals in self.fleet.contents.touched.items():
            if read_only and (worktree := self.git(host).worktree(path)) is not None:
                worktree.apply(originals)

    # Ground truth, besides `facts`.

    def git(self, host: str = THIS_MACHINE) -> ModelRepository:
        """A host's clone, by name or id. Its `tree` and `is_ancestor` know every host's commits."""
        found = self.fleet.find(host)
        assert found is not None, host
        return found.git

    def passes(self, commit: str, plan_wide: bool = False) -> bool:
        """Whether a task's checks, or the plan's, would pass at `commit`, flakes aside."""
        return not self.fleet.contents.flaws(self.git().tree(commit), plan_wide)

    def _plan_requests(self) -> None:
        context, options = self._context, self._context.options
        asking = {preset.name for preset in self.fleet.presets if preset.program != "plain"}
        tasks = [task.id for task in context.plan.tasks if task.agent in asking]
        kinds = options.permission_kinds
        for number in range(options.permission_prompts if tasks else 0):
            context.planned_requests.setdefault(tasks[number % len(tasks)], []).append(
                kinds[number % len(kinds)]
            )
