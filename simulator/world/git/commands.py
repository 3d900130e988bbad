"""How a plan's shell commands turn out. None is run: a check judges the files, and all else succeeds."""

from ....actors.protocol.repository import Run
from ..context import WorldContext
from .contents import LITTER, Contents
from .repository import Outcome
from .worktree import Worktree

KILLED = Outcome(-9, "collecting tests", timed_out=True)


class Commands:
    def __init__(self, context: WorldContext, contents: Contents) -> None:
        self.next = Outcome(0)
        """What `play` gives. A repository passes on only a command's text, too little to decide by."""
        self.hook_refusals = 0
        self._context = context
        self._contents = contents
        self._plan_wide = {check.run for check in context.plan.integration.checks}
        self._flaked: set[str] = set()

    def play(self, command: str, worktree: Worktree) -> Outcome:
        return self.next

    def outcome(self, run: Run, worktree: Worktree, subject: str) -> Outcome:
        outcome = self._outcome(run, worktree, subject)
        return outcome._replace(output=outcome.output + self._context.leaked_secret(subject, "\n"))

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
