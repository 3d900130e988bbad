"""From a trace to a transcript. Times are on the run's clock, which stands still while segue is down."""

from bisect import bisect_right
from collections.abc import Iterable

from msgspec import UNSET
from msgspec.structs import replace

from ...actors.coordinator.questions.answers import question_for
from ...actors.engine.ledger import Ledger
from ...actors.errors import SegueError
from ...actors.protocol import commands
from ...actors.protocol.coordinator_events import FollowingBegun, Steered
from ...actors.protocol.effects import Exec, Operate
from ...actors.protocol.messages import Outcome, Steer
from ...actors.protocol.repository import Tips
from ...actors.protocol.sessions import Output
from ...actors.protocol.step import Step
from ...actors.protocol.values import WORKER_PREFIX, Header
from .repository import TIPS, meaning_of
from .transcript import Aside, Commanded, Line, Origin, Performed

_CLOCK_JUMP_MS = 1000


def export_transcript(header: Header, steps: Iterable[Step]) -> list[Line]:
    """Calls that are still under way are left out, and so are help texts. It ends where following begins."""
    environment = header.environment
    if environment.backend != "superset":
        raise SegueError(
            f"Run {environment.run} used the {environment.backend} backend, "
            "so it made no `superset` call to export.",
            "Its trace holds all that happened: `segue replay` tells it, and `--check` makes it a test.",
        )
    export = _Export(header)
    for step in steps:
        if FollowingBegun() in step.events:
            break
        export.take(step)
    if not export.calls:
        raise SegueError(
            f"Run {environment.run} has made no `superset` call yet.", "Try again once it has begun."
        )
    return export.lines(
        Origin(header.started_ms, replace(environment, program="superset", plan_path=None), header.plan)
    )


class _Export:
    def __init__(self, header: Header) -> None:
        self.calls: list[tuple[int, int, Line]] = []
        self._ledger = Ledger(header)
        self._open: dict[str, tuple[int, int, Exec | str]] = {}
        self._operations: list[Performed] = []
        self._commands: list[Commanded] = []
        self._epochs = [(0, header.started_ms)]
        self._tips: dict[str, str] = {}
        self._queue_free_ms = 0

    def take(self, step: Step) -> None:
        message = step.message
        if abs(step.at - step.t - self._epochs[-1][1]) > _CLOCK_JUMP_MS:
            self._epochs.append((step.t, step.at - step.t))
        if isinstance(message, Outcome) and step.cause in self._open:
            self._answered(*self._open.pop(step.cause), message, step.t)
        elif isinstance(message, Steer) and Steered(message.id) in step.events:
            self._commands.append(self._commanded(message.command, step.t))
        self._ledger.fold(step)
        job = step.actor.removeprefix(WORKER_PREFIX) if step.actor.startswith(WORKER_PREFIX) else ""
        for index, effect in enumerate(step.effects):
            id = f"{step.seq}.e{index}"
            if isinstance(effect, Exec) and "--help" not in effect.argv:
                self._open[id] = (step.t, step.seq, effect)
            elif isinstance(effect, Operate):
                self._open[id] = (
                    step.t,
                    step.seq,
                    meaning_of(effect.operation, self._ledger.workers.get(job)),
                )

    def _answered(self, at_ms: int, seq: int, call: Exec | str, outcome: Outcome, now_ms: int) -> None:
        if isinstance(call, Exec) and call.serial:
            # Serial calls never overlap, so this one began no sooner than the last one ended.
            at_ms, self._queue_free_ms = max(at_ms, self._queue_free_ms), now_ms
        result, took_ms = outcome.result, now_ms - at_ms
        if isinstance(call, Exec):
            assert isinstance(result, Output)
            line = Line(
                at_ms / 1000, call.argv[1:], result.exit, result.stdout, result.stderr, took_ms / 1000
            )
            self.calls.append((at_ms, seq, line))
        elif isinstance(result, Tips):
            if moved := {
                branch: tip for branch, tip in result.commits.items() if self._tips.get(branch) != tip
            }:
                self._tips |= moved
                self._operations.append(Performed(now_ms, 0, TIPS, Tips(moved)))
        elif call != TIPS and not isinstance(result, Output):
            self._operations.append(Performed(at_ms, took_ms, call, result))

    def _commanded(self, command: commands.Command, at_ms: int) -> Commanded:
        """A question's id depends on the order of asking, so it is named by its task and its kind."""
        state = self._ledger.coordinator
        if isinstance(command, commands.Answer | commands.Approve | commands.Deny):
            asked = question_for(state, command.target)
            command = replace(command, target=state.jobs[asked.jobs[0]].task if asked.jobs else "")
            if not isinstance(command, commands.Answer):
                command = replace(command, question=None)
            return Commanded(at_ms, command, question=asked.question.kind)
        row = state.tasks.get(getattr(command, "target", None) or "")
        return Commanded(at_ms, command, row and row.status, ended=state.run.ending is not None)

    def lines(self, origin: Origin) -> list[Line]:
        calls = sorted(self.calls, key=lambda call: call[:2])
        starts = [at_ms for at_ms, _, _ in calls]
        asides = [Aside(origin), *[Aside()] * (len(calls) - 1)]

        def attach(at_ms: int, field: str, value: object) -> None:
            index = max(bisect_right(starts, at_ms) - 1, 0)
            asides[index] = replace(asides[index], **{field: (*getattr(asides[index], field), value)})

        for performed in self._operations:
            attach(performed.at_ms, "operations", performed)
        for commanded in self._commands:
            attach(commanded.at_ms, "commands", commanded)
        for epoch in self._epochs[1:]:
            attach(epoch[0], "epochs", epoch)
        return [
            replace(line, segue=UNSET if aside == Aside() else aside)
            for (_, _, line), aside in zip(calls, asides, strict=True)
        ]
