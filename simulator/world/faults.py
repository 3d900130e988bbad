"""What can go wrong in the world, and the one place that decides when it does.

An injection is named by its fault, its subject and which of that pair's opportunities it took. Those
stay the same when other injections are left out, as far as the run does, so a list of them replays a
run and can be shrunk.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from random import Random
from typing import NamedTuple, cast

from ...actors.errors import SegueError

# Name, a rate for each opportunity at which a small plan meets the fault about once, and what happens.
_OF_THE_FORGE = (
    ("red-ci", 0.4, "CI fails at a pull request's head."),
    ("review-comment", 0.3, "Someone with write access comments, or asks for changes."),
    ("stranger-comment", 0.4, "Someone without write access does."),
    ("stale-forge", 0.4, "After a push the forge shows the head before, at which a late job fails."),
    ("pushed-by-hand", 0.25, "A person pushes a commit to the pull request."),
    ("base-conflict", 0.25, "The pull request's base gets a commit that conflicts."),
    ("taken-over", 0.15, "A person merges, closes or rewrites the pull request."),
    ("rate-limit", 0.03, "The forge refuses calls until a reset."),
    ("forge-outage", 0.03, "The forge is away for minutes."),
)
_OF_LISTS = (
    ("no-list", 0.3, "An agent that is to list items writes no file."),
    ("empty-list", 0.2, "An agent that is to list items lists none."),
    ("untidy-list", 0.4, "Its list has a byte-order mark, CRLF, a heading, bullets and a repeat."),
    ("hostile-items", 0.4, "Its items hold shell words, wildcards and `..`."),
)
_TABLE = (
    ("host-offline", 0.005, "A host goes away for minutes; its agents work on."),
    ("failed-wake", 0.5, "A wake command fails, or succeeds and wakes nothing."),
    ("host-restart", 0.005, "A host's service is down for seconds; its terminals survive."),
    ("expired-session", 0.003, "The Superset login expires, until a person logs in."),
    ("new-project", 0.5, "Another host's project has no main workspace, and perhaps a detached HEAD."),
    ("listed-repositories", 0.5, "A host's projects list their repositories, and have no path of their own."),
    ("fish-shell", 0.5, "A host's terminals run fish."),
    ("lost-reply", 0.05, "A call takes effect, but its reply is lost."),
    ("dropped-tunnel", 0.15, "A call to another host takes effect, and is told that the host is not online."),
    ("passing-error", 0.03, "The relay, the cloud or the pty daemon turns a call away, once."),
    ("slow-calls", 0.3, "Every call takes seconds, and those that may not overlap wait their turn."),
    ("hung-call", 0.01, "A call never answers, and takes no effect."),
    ("truncated-json", 0.02, "A reply is cut short, with exit 0."),
    ("late-launch", 0.1, "A launch times out, and its agent starts later all the same."),
    ("unsubmitted-send", 0.2, "A message stays in the agent's input box."),
    ("lost-terminal", 0.05, "A terminal vanishes, with its agent."),
    ("wrong-base", 0.15, "A new workspace starts from the main checkout's HEAD."),
    ("lost-socket", 0.003, "The socket of tmux is deleted; its agents work on unseen."),
    ("dead-server", 0.003, "The tmux server is killed, and its agents get SIGHUP."),
    ("ignored-hang-up", 0.3, "An agent ignores SIGHUP, and so outlives its pane."),
    ("old-tmux", 0.5, "tmux 3.2 writes a notice under an agent that has exited."),
    ("torn-order", 0.3, "An order to an ACP agent's holder is cut short, and not taken."),
    ("repeated-order", 0.3, "An order reaches the holder again, seconds later."),
    ("dead-holder", 0.02, "The holder is killed, and its agent works on."),
    ("hung-handshake", 0.1, "An ACP agent never answers its first call."),
    ("flood", 0.1, "An ACP agent prints garbage, or without end, until its holder stops it."),
    ("withdrawn-request", 0.3, "An ACP agent replaces its request with another, just as the answer comes."),
    ("ignored-cancel", 0.4, "An ACP agent works on after its turn is cancelled."),
    ("late-words", 0.3, "An ACP agent sends the end of its report just after the end of its turn."),
    ("failing-setup", 0.1, "A set-up command, or the project's set-up script, fails."),
    ("dead-hooks", 0.15, "An agent's hooks never fire, so its state stays at starting."),
    ("trust-dialog", 0.15, "An agent asks whether to trust the folder."),
    ("permission", 0.2, "An agent asks leave to run a command: allowed, denied, compound or cut off."),
    ("everyday-request", 0.3, "Under `everyday`, an agent asks leave for such work."),
    (
        "linked-path",
        0.1,
        "Under `everyday`, an agent asks to write through a link that leaves its workspace.",
    ),
    ("usage-limit", 0.05, "An agent program hits its usage limit, on every host, until a reset."),
    ("limit-wording", 0.02, "An agent program hits its limit, and says so in other words."),
    ("limit-menu", 0.02, "An agent program hits its limit, and opens a menu."),
    ("limit-exit", 0.02, "An agent program prints that it has hit its limit, and exits."),
    (
        "unknown-notice",
        0.02,
        "An agent program gives every task a notice that segue does not know, until a person acts.",
    ),
    ("failed-login", 0.03, "An agent program is logged out, until a person logs in."),
    ("draft", 0.05, "A person leaves unsent text in an agent's input box."),
    ("suggestion", 0.3, "Claude Code suggests a message in its empty input box, unless that is turned off."),
    ("slow", 0.1, "A turn takes many times as long, perhaps past the time limit."),
    ("silent", 0.05, "An agent stays busy and prints nothing, until it is interrupted."),
    ("agent-crash", 0.08, "An agent dies in mid-turn and leaves its shell."),
    ("background-agent", 0.15, "An agent stops, perhaps with a report, while its subagent does the work."),
    ("background-command", 0.15, "An agent stops to wait for a command. Only Claude Code wakes by itself."),
    ("left-server", 0.15, "An agent leaves a server running."),
    ("full-context", 0.08, "An agent's context is full, and stays so for as long as its session lasts."),
    ("lost-session", 0.3, "A program cannot find the session that it is to resume, and exits."),
    ("slow-resume", 0.3, "A resumed program shows its old conversation for seconds before it goes on."),
    ("blocked", 0.1, "An agent reports that it is blocked."),
    ("lying", 0.15, "An agent reports DONE with work that fails the checks."),
    ("no-work", 0.1, "An agent reports DONE and has done nothing."),
    ("out-of-scope", 0.1, "An agent also changes a file outside its scope."),
    ("protected-file", 0.15, "An agent also changes a protected file."),
    ("editing-reader", 0.2, "A read-only agent changes a file."),
    ("uncommitted", 0.2, "An agent that must commit does not."),
    ("ignored-source", 0.1, "An agent's work needs a new file that git ignores."),
    ("installed-by-hand", 0.05, "An agent's work needs a dependency that it installed itself."),
    ("weakened-test", 0.3, "An agent breaks something, and skips the test that would show it."),
    ("left-markers", 0.05, "An agent leaves conflict markers in its work."),
    ("pasted-token", 0.05, "An agent writes a token into its work."),
    ("stray-commit", 0.1, "An agent also makes a commit on no branch, and goes back."),
    ("shared-config", 0.1, "An agent changes a git setting that all worktrees share."),
    ("committed-secret", 0.3, "An agent commits a copied file, and takes it out in its next commit."),
    ("malformed-marker", 0.1, "A report's marker is misspelt."),
    ("missing-marker", 0.1, "A turn ends without a report."),
    ("stale-marker", 0.2, "An agent does nothing, and repeats an earlier turn's report."),
    ("echoed-marker", 0.08, "An agent does nothing, and prints the report's template."),
    ("wrong-task", 0.05, "A report names another task."),
    ("no-turn-line", 0.15, "An agent leaves `turn:` out of all its reports."),
    (
        "odd-layout",
        0.1,
        "An agent puts its reports on one line behind a bullet, and names the markers below.",
    ),
    ("quoted-answer", 0.5, "A person's answer holds quotes."),
    ("review-rejection", 0.3, "A reviewer asks for changes."),
    ("hedged-verdict", 0.3, "A reviewer approves on a condition, which is no approval."),
    ("no-findings", 0.2, "A reader writes no findings."),
    *_OF_LISTS,
    ("conflict", 0.3, "Two independent tasks write the same file."),
    ("one-sided-repair", 0.3, "A repair keeps only the first side of a conflict."),
    ("clash", 0.15, "Two independent tasks pass alone and fail together."),
    ("regenerated-file", 0.5, "A task also changes a file of `[regenerate]`."),
    ("edited-output", 0.3, "An agent changes what a shared set-up made."),
    ("own-path", 0.5, "A set-up's outputs hold their own absolute path."),
    ("emptied-store", 0.1, "A host's store of set-up's outputs is emptied while a run uses it."),
    ("missing-command", 0.04, "A check finds no command, twice in a row, as with the work and without it."),
    ("flaky-check", 0.08, "A check fails once, for no reason."),
    ("hung-check", 0.04, "A check runs until it is killed."),
    ("leftovers", 0.15, "A check or a set-up command leaves a file behind."),
    ("hook-refusal", 0.1, "A commit hook refuses the work."),
    ("shown-secret", 0.2, "An agent, a command or a hook prints a secret."),
    ("runaway", 0.15, "An agent calls its model every few seconds, for minutes."),
    ("late-usage-record", 0.3, "A program records a reply's tokens seconds after it has shown the reply."),
    ("no-usage-record", 0.05, "A program keeps no record of its usage."),
    ("unpriced-model", 0.1, "No price is known for an agent's model."),
    ("ignored-interrupt", 0.3, "Under a budget, an agent works on after Esc."),
    ("slow-first-reply", 0.2, "A model takes long over its first reply. Esc then puts the message back."),
    ("pull-request", 0.7, "A person opens a pull request for the finished run, and has it followed."),
    *_OF_THE_FORGE,
    # The sweep carries these out, not the world.
    ("crash", 0.003, "segue is killed at a step, and resumed later."),
    ("torn-trace", 0.5, "A crash leaves the trace's last line half written."),
    ("reboot", 0.001, "This machine loses power, with segue, tmux and the agents in it."),
    ("sleep", 0.002, "This machine sleeps, while other hosts go on."),
    ("clock-jump", 0.002, "The wall clock jumps forwards or backwards."),
    ("moving-base", 0.3, "A person commits on the base branch, and asks for `integrate --onto`."),
    ("branch-meddling", 0.3, "A person deletes, commits on, rewrites or checks out the integration branch."),
)
FAULTS: dict[str, str] = {name: description for name, _, description in _TABLE}
FORGE_FAULTS = tuple(name for name, _, _ in _OF_THE_FORGE)
"""These strike only once there is a pull request."""
LIST_FAULTS = tuple(name for name, _, _ in _OF_LISTS)
"""These strike only in a plan with a template."""
TYPICAL_RATES: dict[str, float] = {name: rate for name, rate, _ in _TABLE}


class Injection(NamedTuple):
    name: str
    subject: str
    nth: int
    """Counts this fault's opportunities on this subject, from 0."""


class Injector:
    """Strikes at `rates`, or, given `replay`, exactly there."""

    def __init__(
        self, seed: int, rates: Mapping[str, float], replay: Iterable[Injection] | None = None
    ) -> None:
        listed = None if replay is None else [Injection(*injection) for injection in replay]
        for name in (*rates, *(injection.name for injection in listed or ())):
            _require_known(name)
        self.injections: list[Injection] = []
        self.counts: Counter[str] = Counter()
        self._seed = seed
        self._replay = None if listed is None else frozenset(listed)
        self._rates = (
            {name: rate for name, rate in rates.items() if rate > 0}
            if listed is None
            else {injection.name: 0.0 for injection in listed}
        )
        self._dice = {name: Random(f"{seed}/{name}") for name in self._rates}
        self._opportunities: dict[tuple[str, str], int] = {}

    def may_strike(self, name: str) -> bool:
        return name in self._rates

    def strikes(self, name: str, subject: str) -> bool:
        rate = self._rates.get(name)
        if rate is None:
            assert name in FAULTS, name
            return False
        nth = self._opportunities.get((name, subject), 0)
        self._opportunities[name, subject] = nth + 1
        if self._replay is None:
            struck = self._dice[name].random() < rate
        else:
            struck = (name, subject, nth) in self._replay
        if struck:
            self.injections.append(Injection(name, subject, nth))
            self.counts[name] += 1
        return struck

    def details(self) -> Random:
        """Dice for how the latest injection plays out, which no other decision disturbs."""
        name, subject, nth = self.injections[-1]
        return Random(f"{self._seed}/{name}/{subject}/{nth}")

    def heal(self) -> None:
        self._rates = {}


def rates_of(faults: Mapping[str, float] | Iterable[str]) -> Mapping[str, float]:
    if isinstance(faults, Mapping) and faults is not FAULTS:
        return cast("Mapping[str, float]", faults)
    return {name: TYPICAL_RATES.get(name, 0.0) for name in faults}


def _require_known(name: str) -> None:
    if name not in FAULTS:
        close = get_close_matches(name.replace("_", "-"), FAULTS, n=1)
        fix = f"Did you mean {close[0]}?" if close else f"The faults are: {', '.join(FAULTS)}."
        raise SegueError(f"There is no fault named {name!r}.", fix)
