"""How a plan's shell commands turn out. None is run: a check judges the files, and all else succeeds."""

from ....actors.plan.model import Check
from ....actors.protocol.repository import Run
from ..context import WorldContext
from .contents import LITTER, Contents
from .repository import Outcome
from .setup_store import content_of, made_files
from .worktree import Worktree

KILLED = Outcome(-9, "collecting tests", timed_out=True)
NOT_FOUND = Outcome(127, "sh: 1: check: not found")


class Commands:
    def __init__(self, context: WorldContext, contents: Contents) -> None:
        self.next = Outcome(0)
        """What `play` gives. A repository passes on only a command's text, too little to decide by."""
        self.hook_refusals = 0
        self._context = context
        self._contents = contents
        self._plan_wide = {check.run for check in context.plan.integration.checks}
        self._flaked: set[str] = set()
        self._missing: set[str] = set()
        setups = (each for owner in (*context.plan.tasks, context.plan.integration) for each in owner.setup)
        self._makers = {command.run: command for command in setups if command.outputs}
        """What such a command reads and makes is a fact of the world, whatever segue says of it."""
        self._holds_path: dict[str, bool] = {}

    def play(self, command: str, worktree: Worktree) -> Outcome:
        return self.next

    def outcome(self, run: Run, path: str, worktree: Worktree, subject: str) -> Outcome:
        outcome = self._outcome(run, worktree, subject)
        if run.purpose == "setup" and outcome.exit == 0 and (maker := self._makers.get(run.command)):
            outcome = outcome._replace(written={**outcome.written, **self._made(maker, path, worktree)})
        return outcome._replace(output=outcome.output + self._context.leaked_secret(subject, "\n"))

    def stale(self, path: str, worktree: Worktree) -> tuple[str, ...]:
        """The set-up commands whose outputs here are not what they would make of this commit."""
        return tuple(
            maker.run
            for maker in self._makers.values()
            if any(name in worktree for name in made_files(maker.outputs))
            for name, text in self._made(maker, path, worktree, committed=True).items()
            if worktree.get(name) != text
        )

    def _made(self, maker: Check, path: str, worktree: Worktree, committed: bool = False) -> dict[str, str]:
        if maker.run not in self._holds_path:
            self._holds_path[maker.run] = self._context.strikes("own-path", maker.run)
        text = f"{content_of(maker.inputs, worktree, committed)}\n{path * self._holds_path[maker.run]}"
        return dict.fromkeys(made_files(maker.outputs), text)

    def _outcome(self, run: Run, worktree: Worktree, subject: str) -> Outcome:
        strikes = self._context.strikes
        rebuilt = {
            path: f"rebuilt at {worktree.head[:12]}\n"
            for path, command in self._contents.lockfiles.items()
            if command == run.command
        }
        if run.purpose == "plain":
            return Outcome(0, written=rebuilt)
        litter = {LITTER: f"{run.command}\n"} if strikes("leftovers", subject) else {}
        if run.purpose == "setup":
            if strikes("failing-setup", subject):
                return Outcome(1, "error: could not install", litter)
            return Outcome(0, "installed", litter)
        if subject in self._missing:
            self._missing.remove(subject)
            return NOT_FOUND
        if strikes("missing-command", subject):
            self._missing.add(subject)
            return NOT_FOUND
        flaws = self._contents.flaws(worktree, run.command in self._plan_wide)
        if flaws:
            return Outcome(1, "\n".join(f"FAILED {path}: {why}" for path, why in flaws.items()), litter)
        if subject in self._flaked:
            self._flaked.remove(subject)
        elif strikes("flaky-check", subject):
            self._flaked.add(subject)
            return Outcome(1, "FAILED: the port is in use", litter)
        return Outcome(0, "all passed", litter)

    def pre_commit(self, worktree: Worktree) -> str | None:
        refuses = self._context.strikes("hook-refusal", (worktree.branch or "").rpartition("/")[2])
        self.hook_refusals += refuses
        return (
            "pre-commit: trailing whitespace" + self._context.leaked_secret("hook", "\n") if refuses else None
        )
