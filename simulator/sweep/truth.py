"""The world's facts, gathered into the shapes that the invariants ask about. It never reads the actors."""

import msgspec

from ..world import facts

Span = list[int]
"""A start and, once it has ended, an end."""
_FOREVER_MS = 1 << 60
NOTICE_MS = 120_000
"""How long a host may be away before segue can be expected to know."""


class AgentLife(msgspec.Struct):
    started: facts.AgentStarted
    ended: str | None = None
    dialog: facts.DialogOpened | None = None
    dones: int = 0
    verdict: str | None = None
    hedged: bool = False
    work: list[Span] = []
    lost: bool = False
    """Its terminal vanished, whatever became of the agent."""
    limited: bool = False
    awaits_command: bool = False
    is_done: bool = False
    """Its last turn ended with a report that says so."""

    def worked_since(self, since_ms: int) -> bool:
        return any(end >= since_ms for _, end in map(_bounds, self.work))


class Truth:
    def __init__(self) -> None:
        self.agents: dict[str, AgentLife] = {}
        """By terminal."""
        self.living: dict[str, AgentLife] = {}
        self.busy: dict[str, AgentLife] = {}
        self.of_task: dict[str, list[AgentLife]] = {}
        self.passed: set[tuple[str, str]] = set()
        """Each command with the commit on which it passed."""
        self.stale: dict[tuple[str, str], set[str]] = {}
        """For each of those, the set-up commands whose outputs were wrong every time."""
        self.at_path: dict[str, list[facts.Fact]] = {}
        """What commands and git did in each checkout."""
        self.failed_project_scripts: list[str] = []
        """Their workspaces' paths."""
        self.outages: dict[str, list[Span]] = {}
        self.frozen: list[Span] = []
        """When segue was down, or its machine asleep."""

    def learn(self, fact: facts.Fact) -> None:
        match fact:
            case facts.AgentStarted():
                self.agents[fact.terminal] = self.living[fact.terminal] = AgentLife(fact)
                self.of_task.setdefault(fact.task, []).append(self.agents[fact.terminal])
            case facts.TurnStarted():
                self._set_busy(fact.terminal, fact.at_ms, True).limited = False
            case facts.CommandAwaited():
                self.agents[fact.terminal].awaits_command = fact.waits
            case facts.LimitHit():
                self.agents[fact.terminal].limited = True
            case facts.TurnEnded():
                agent = self._set_busy(fact.terminal, fact.at_ms, False)
                agent.is_done = fact.report == "done"
                agent.dones += agent.is_done
                agent.verdict = fact.verdict or agent.verdict
                agent.hedged |= fact.hedged
            case facts.AgentEnded():
                agent = self._set_busy(fact.terminal, fact.at_ms, False)
                agent.ended, agent.lost = fact.cause, agent.lost or fact.cause == "lost"
                del self.living[fact.terminal]
            case facts.TerminalLost():
                self.agents[fact.terminal].lost = True
            case facts.DialogOpened():
                _close(self.agents[fact.terminal].work, fact.at_ms)
                self.agents[fact.terminal].dialog = fact
            case facts.DialogAnswered():
                agent = self.agents[fact.terminal]
                agent.dialog = None
                agent.work += [[fact.at_ms]] if fact.terminal in self.busy else []
            case facts.CheckRan(exit=0, clean=True):
                self.passed.add(passed := (fact.command, fact.commit))
                self.stale[passed] = self.stale.get(passed, set(fact.stale)).intersection(fact.stale)
            case facts.CommandRan(purpose="project"):
                self.failed_project_scripts += [fact.path] if fact.exit else []
            case facts.CheckRan() | facts.CommandRan() | facts.Inspected() | facts.OperationRefused():
                self.at_path.setdefault(fact.path, []).append(fact)
            case facts.HostDown():
                self.outages.setdefault(fact.host, []).append([fact.at_ms + NOTICE_MS])
            case facts.HostUp():
                _close(self.outages.get(fact.host, []), fact.at_ms)
            case _:
                pass

    def _set_busy(self, terminal: str, at_ms: int, busy: bool) -> AgentLife:
        agent = self.agents[terminal]
        agent.awaits_command = False
        if busy:
            self.busy[terminal] = agent
        else:
            self.busy.pop(terminal, None)
        _close(agent.work, at_ms)
        agent.work += [[at_ms]] if busy else []
        return agent

    def chargeable_ms(self, agent: AgentLife, since_ms: int, now_ms: int) -> int:
        """How long it has worked while segue was up and could reach it."""
        excused = sorted(map(_bounds, (*self.frozen, *self.outages.get(agent.started.host, ()))))
        total_ms = 0
        for start, end in map(_bounds, agent.work):
            start, end = max(start, since_ms), min(end, now_ms)
            for gap_start, gap_end in excused:
                if gap_start < gap_end and gap_start < end and gap_end > start:
                    total_ms += max(gap_start - start, 0)
                    start = gap_end
            total_ms += max(end - start, 0)
        return total_ms


def _close(spans: list[Span], at_ms: int) -> None:
    if spans and len(spans[-1]) == 1:
        spans[-1].append(at_ms)


def _bounds(span: Span) -> tuple[int, int]:
    return span[0], span[1] if len(span) > 1 else _FOREVER_MS
