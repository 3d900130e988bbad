"""What always holds, by name."""

INVARIANTS = {
    "verified": "A task is completed only after a true report, and checks that passed at its commit.",
    "reproducible": "A completed task's checks pass on its commit alone, and on the tests that it "
    "started with, or a warning says what they need. A plan can waive this with `verify`.",
    "dependencies": "A task starts only when its dependencies are completed, from a commit with their work.",
    "items": "Each listed item gets one task or a warning, and stays data in its commands and patterns.",
    "one-agent": "A task has at most one accepted agent, and max_parallel holds.",
    "final": "Completed stays completed, at the same commit. A follow-up leaves its branch there too.",
    "approval": "segue approves only for a person or by a whole rule, and types only to an idle agent.",
    "fair": "Outages, limits, waits, sleep and downtime use up no attempt and no time limit.",
    "undisturbed": "A person is not asked what segue can settle by itself, nor twice about one cause.",
    "counted": "Usage holds every token of every report that was taken, and none twice.",
    "budget": "Over a budget no agent starts, gets a message or gets an approval, and a turn is stopped.",
    "exact": "A person's answer reaches the agent as it was written.",
    "closed": "A reviewer that has given its verdict, and a repairer whose work is accepted, are closed, "
    "unless their host fails to.",
    "consent": "Nothing destructive or public happens without consent.",
    "kept": "A commit that an agent or a person made stays on a branch, or gets a ref and is named.",
    "intact": "When an agent changes what all worktrees share, the run says so.",
    "masked": "No secret that an agent or a command prints reaches the trace.",
    "replay": "Replaying a trace gives the same decisions.",
    "settles": "Once faults stop, every task ends.",
    "integration-checked": "The integration branch only ever points at a commit whose checks passed.",
    "integration-verified": "The integration branch holds only verified, approved commits.",
    "repaired": "A conflict's repair is built on only when the checks of both sides pass and their reviewers "
    "approve. If it drops a side, the run says so.",
    "integration-history": "A linear integration branch holds no worker's own commit and no conflict "
    "markers, and any branch holds what it has caught up with.",
    "following": "A pull request gets work only for signals at its head, once each, within its rounds and "
    "the forge's rate limit, and is called green only when it is.",
    "no-crash": "No actor raises.",
}


class Violation(Exception):
    def __init__(self, invariant: str, detail: str) -> None:
        assert invariant in INVARIANTS, invariant
        super().__init__(f"{invariant}: {detail}")
        self.invariant = invariant
        self.detail = detail


def require(condition: object, invariant: str, detail: str) -> None:
    if not condition:
        raise Violation(invariant, detail)
