"""The Repository port: a closed set of typed operations on git and on a checkout's files.

Every operation is idempotent, also after it was killed half-way, so the way to settle an unknown
outcome is to run it again. Each gives the reply that its docstring names, or a `Failure`.
"""

from typing import Literal

from msgspec import field
from msgspec.structs import replace

from ..plan.model import Allowance, MessKind
from ..record import Record
from .failure import Failure

EXCHANGE = ".segue"
"""The folder in a checkout through which long text travels. It ignores itself, so git never sees it."""
SAVED = "refs/segue/saved"
"""Where a check's changes are saved when it names no other place."""
LARGE_FILE_BYTES = 10_000_000


class Place(Record, frozen=True):
    """A checkout, or the repository itself."""

    path: str
    host: str | None = None
    """A remote host's id. None is this machine."""
    workspace: str | None = None
    """On a remote host, the Superset workspace whose terminal runs the commands."""


class Resolve(Record, frozen=True, tag="resolve"):
    """Gives `Head`: the commit that `ref` names, and the branch checked out here."""

    ref: str


class Resolution(Record, frozen=True):
    """An accepted repair of these conflicts, from the merge that held their markers."""

    marked: str
    repaired: str
    conflicts: tuple[str, ...]


class MergedStart(Record, frozen=True):
    """A task's start, which is nothing but a merge of these commits, perhaps repaired."""

    commit: str
    made_of: tuple[str, ...]


class Reuse(Record, frozen=True):
    resolutions: tuple[Resolution, ...]
    starts: tuple[MergedStart, ...] = ()


class Merge(Record, frozen=True, tag="merge"):
    """Gives `Merged`: `commits` merged in order into `base`, touching no checkout and no branch.

    Ancestors are skipped and descendants fast-forward. It stops at the first conflict, and commits
    that merge with its markers in. Conflicted paths that match `keep_ours` keep our side instead of
    markers, and are still listed.
    """

    base: str
    commits: tuple[str, ...]
    message: str
    keep_ours: tuple[str, ...] = ()
    holds: tuple[str, ...] = ()
    """Commits whose work `base` has. They become its ancestors first, with no change to its files."""
    reuse: Reuse | None = None
    """A conflict that one of these has resolved is resolved the same way."""


class Landing(Record, frozen=True):
    """A task's work, and the messages to try for it."""

    start: str
    commit: str
    subjects: tuple[str, ...]
    body: str


class Line(Record, frozen=True):
    """The commits to add to `parent`: one for each landing, or what brings it `onto` another commit."""

    parent: str
    holds: tuple[str, ...] = ()
    landings: tuple[Landing, ...] = ()
    onto: str | None = None
    rewrite: bool = False
    """The commits that `onto` lacks are made again on top of it. Otherwise the two are joined by a merge."""


class Linearise(Record, frozen=True, tag="linearise"):
    """Gives `Linearised`: a commit with the tree of `checked`, which gets the ref `keep_as`."""

    checked: str
    line: Line
    keep_as: str


class MoveBranch(Record, frozen=True, tag="move_branch"):
    """Gives `Done`. Compare-and-swap from `expect` (None: absent); being at `to` already is success."""

    branch: str
    to: str
    expect: str | None = None
    save_as: str | None = None
    """A branch that is first made at `expect`, for a move that would leave commits behind."""


class InspectBranch(Record, frozen=True, tag="inspect_branch"):
    """Gives `BranchState`: where `branch` is, compared with `commit`."""

    branch: str
    commit: str


class Checkout(Record, frozen=True, tag="checkout"):
    """Gives `Done`: a worktree at `path`.

    With `branch`, that existing branch is checked out, and a whole worktree that is already there is
    left as it is. Without, it is a scratch worktree detached at `commit`, made afresh and never sparse.
    """

    path: str
    commit: str
    branch: str | None = None


class RemoveCheckout(Record, frozen=True, tag="remove_checkout"):
    """Gives `Done`: the worktree at `path` is gone, whatever it held. Its branch stays."""

    path: str


class Advance(Record, frozen=True, tag="advance"):
    """Gives `Head`: merges `commit` into this checkout's branch and files, for a shared workspace.

    Refuses, and changes nothing, when that would conflict or overwrite uncommitted work.
    """

    commit: str


class BranchOff(Record, frozen=True, tag="branch_off"):
    """Gives `Done`: this checkout is on the new `branch`, made at its HEAD. No file or other branch changes.

    Refuses unless HEAD holds `commit`, and no merge or the like is unfinished.
    """

    branch: str
    commit: str


class Provision(Record, frozen=True, tag="furnish"):
    """Gives `Done`: makes `EXCHANGE` and `folder` in it, initialises submodules and LFS, and copies files.

    `copy` holds patterns in the checkout that the run was started in; the files' content is never in a reply.
    Copies, and whatever is uncommitted here the first time for `folder`, become leftovers.
    """

    folder: str
    copy: tuple[str, ...] = ()
    save_under: str | None = None
    """In a workspace of the user's: the refs under which what is uncommitted at first is saved."""


class Sharing(Record, frozen=True):
    """A set-up command makes these `outputs` from these `inputs`, so a copy from `store` can stand for it."""

    store: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


class Run(Record, frozen=True, tag="run"):
    """Gives `Ran`: a shell command, killed with its children after `timeout_ms` of waking time.

    What a "setup" or a "check" leaves behind becomes leftovers, which `Collect` passes over for as long
    as their content stays the same. A check also reports the tracked files that it changed, which are
    saved as a commit and then put back. A "plain" command is only run.
    Commands with the same `lock` take turns on a host; waiting for it is not timed.
    """

    command: str
    purpose: Literal["setup", "check", "plain"]
    timeout_ms: int
    env: dict[str, str] = {}
    lock: str | None = None
    name: str = ""
    """By which `Interrupt` knows it."""
    save_under: str = SAVED
    """The refs under which a check's changes are saved. Empty in a scratch checkout, where nobody works."""
    note_reads: bool = False
    """For set-up in a workspace that segue made: note which files it reads, for `CompareWithCommit`."""
    sharing: Sharing | None = None
    """It counts only where no agent has been yet, and the outputs are not there."""


class EmptySetupStore(Record, frozen=True, tag="empty_setup_store"):
    """Gives `StoreSize`, as it was before. It is safe while runs use the store."""

    store: str
    only_measure: bool = False


class Interrupt(Record, frozen=True, tag="interrupt"):
    """Gives `Done` once the `Run` of this name has been ended, and what it left has been accounted for."""

    name: str


class Work(Record, frozen=True):
    """What a completed task did."""

    task: str
    start: str
    commit: str


class MessRules(Record, frozen=True):
    """What tells a mess from something that is meant."""

    allow: tuple[Allowance, ...] = ()
    objective: str = ""
    built_on: tuple[Work, ...] = ()


class CompareWithCommit(Record, frozen=True, tag="compare_with_commit"):
    """Gives `Differences`: how this workspace may differ from a fresh checkout of `commit`, after `setup`."""

    start: str
    commit: str
    setup: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    """Patterns of the files that the plan says `setup` reads."""


class Collect(Record, frozen=True, tag="collect"):
    """Gives `Collected`: what a worker did since `start`.

    With a `message`, what it left uncommitted is committed first, through the repository's hooks.
    Nothing is committed when a path is outside `scope` (empty: anything) or matches `protect`, or when
    `branch` is given and is not the one checked out. Leftovers that the worker itself committed are taken
    out again. A `copy` file, over 100 other leftovers, a new link that is a `Hazard`, and any hazard that the
    worker has since removed are taken out of every commit. With any other hazard, nothing is committed.
    """

    start: str
    message: str | None = None
    branch: str | None = None
    scope: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    markers_in: tuple[str, ...] = ()
    tidy: bool = False
    """Take out committed leftovers even without a `message`."""
    only: tuple[str, ...] | None = None
    """Given in a workspace of the user's: just these paths are committed, and no commit is rewritten."""
    other_messages: tuple[str, ...] = ()
    """The first that the `commit-msg` hook takes stands in for a `message` that it refuses."""
    mess_rules: MessRules | None = None
    """With them, messes are looked for. A token and a large file are hazards."""
    findings: str | None = None
    """A file to look for, so that `Keep` can be spared."""
    compare: CompareWithCommit | None = None
    """Made in the same call, with the collected commit, if `comparison_after` says that it is next."""


class Borrow(Record, frozen=True, tag="borrow"):
    """Gives `Done`: copies those of the paths that this checkout lacks from `source`, on the same host."""

    source: str
    paths: tuple[str, ...]


class FindJudges(Record, frozen=True, tag="find_judges"):
    """Gives `Judges`: the tests, and the files that run them, that differ between the two commits."""

    start: str
    commit: str
    checks: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    objective: str = ""


class Involved(Record, frozen=True):
    """A completed task whose work a repair has in its hands."""

    task: str
    start: str
    commit: str
    files: tuple[str, ...]
    checked: bool = False
    """It has checks, and they judge the repair."""
    side: Literal["ours", "theirs", "both"] | None = None
    """Of a conflict."""


class FindDropped(Record, frozen=True, tag="find_dropped"):
    """Gives `Dropped`: what the repair from `start` to `commit` has lost of these tasks' work in `paths`."""

    start: str
    commit: str
    paths: tuple[str, ...]
    involved: tuple[Involved, ...]
    conflicts: tuple[str, ...] = ()
    """With any, `start` is the merge that has them."""


class Restore(Record, frozen=True, tag="restore"):
    """Gives `Done`: in this scratch checkout, the paths are as `commit` has them, or gone. HEAD stays."""

    commit: str
    paths: tuple[str, ...]


class NoteSharedState(Record, frozen=True, tag="note_shared_state"):
    """Gives `Done`: notes, for `Audit`, what all worktrees share and how the user's `checkouts` stand."""

    name: str
    checkouts: tuple[str, ...] = ()


class Audit(Record, frozen=True, tag="audit"):
    """Gives `Audited`: what has happened beside the work since `NoteSharedState`. It undoes nothing.

    `scope` holds patterns of the files that the work is about.
    """

    name: str
    save_under: str
    scope: tuple[str, ...] = ()
    users: bool = False
    """This is a workspace of the user's. In any other, a commit that no branch holds gets a ref."""


class Salvage(Record, frozen=True, tag="salvage"):
    """Gives `Salvaged`: what, beside uncommitted work, would be lost with this worktree.

    With a `folder`, and unless there are `repositories`, the files are moved there and the commits get refs.
    """

    save_under: str
    folder: str | None = None


class Diff(Record, frozen=True, tag="diff"):
    """Gives `Kept`: the patch from `start` to `commit`, stored like a file from `Keep`."""

    start: str
    commit: str
    text_bytes_max: int


class InputFile(Record, frozen=True):
    """A file for `EXCHANGE`: `text`, or the content that `Keep` stored under `digest`."""

    path: str
    """From the checkout's root."""
    text: str = ""
    digest: str | None = None


class Put(Record, frozen=True, tag="put"):
    """Gives `Done`: writes the files."""

    input_files: tuple[InputFile, ...] = field(name="parcels")


class Keep(Record, frozen=True, tag="keep"):
    """Gives `Kept`: copies a file, byte for byte, into the run's store, where it outlives the checkout."""

    path: str
    text_bytes_max: int


class PathQuery(Record, frozen=True):
    path: str
    """From the checkout's root."""
    is_glob: bool = False
    follows_links: bool = False
    """The links below it count too."""


class FindRealPaths(Record, frozen=True, tag="find_real_paths"):
    """Gives `RealPaths`: what the globs among these match, and where the links among all of them lead."""

    queries: tuple[PathQuery, ...]


class Push(Record, frozen=True, tag="push"):
    """Gives `Done`: `branch` on `remote` is at `commit`. Only for segue's own branches."""

    remote: str
    branch: str
    commit: str
    force: bool = True
    """False for a branch that people share: it only moves forward, and the pre-push hook has its say."""


class FetchBranch(Record, frozen=True, tag="fetch_branch"):
    """Gives `Fetched`: where `branch` is on `remote` now, compared with `commit`. No local branch moves."""

    remote: str
    branch: str
    commit: str
    since: str | None = None
    """A commit that the branch is known to have held."""


class Fetch(Record, frozen=True, tag="fetch"):
    """Gives `Done`: every commit is here. Asks `remote` only for missing ones, and moves no local branch."""

    remote: str
    commits: dict[str, str]
    """Each commit, with the remote's branch that holds it."""


class AwaitTips(Record, frozen=True, tag="await_tips"):
    """Gives `Tips`, as soon as a branch differs from `known` ("" for absent), or after `wait_ms`."""

    known: dict[str, str]
    wait_ms: int


class InOrder(Record, frozen=True, tag="in_order"):
    """Gives `Done`, or the first failure. For operations with no decision between them: they share a sync."""

    operations: tuple[MoveBranch | Checkout | NoteSharedState | Provision | Put, ...]


Operation = (
    Resolve
    | InOrder
    | Merge
    | Linearise
    | MoveBranch
    | InspectBranch
    | Checkout
    | RemoveCheckout
    | Advance
    | BranchOff
    | Provision
    | Run
    | EmptySetupStore
    | Interrupt
    | Collect
    | CompareWithCommit
    | Borrow
    | FindJudges
    | FindDropped
    | Restore
    | NoteSharedState
    | Audit
    | Salvage
    | Diff
    | Put
    | Keep
    | FindRealPaths
    | Push
    | Fetch
    | FetchBranch
    | AwaitTips
)


def parts_of(operation: Operation) -> tuple[Operation, ...]:
    return operation.operations if isinstance(operation, InOrder) else (operation,)


class Done(Record, frozen=True, tag="done"):
    pass


class Head(Record, frozen=True, tag="head"):
    commit: str
    branch: str | None = None


Relation = Literal["same", "ahead", "behind", "apart", "lost"]


class BranchState(Record, frozen=True, tag="branch_state"):
    tip: str | None
    """None when there is no such branch."""
    relation: Relation
    """Of the tip to the commit. "lost" says that the repository no longer has that commit."""
    in_use: bool = False
    """It is checked out, or being rebased."""


class Fetched(Record, frozen=True, tag="fetched"):
    tip: str
    relation: Relation
    """Of the tip to the commit."""
    was_rewritten: bool = False
    """It no longer holds `since`."""


class Merged(Record, frozen=True, tag="merged"):
    commit: str
    conflicts: tuple[str, ...] = ()
    culprit: str | None = None
    """The one of `commits` that conflicted."""


class Linearised(Record, frozen=True, tag="linearised"):
    commit: str
    refused: tuple[str, ...] = ()
    """The subjects of those commits for which the `commit-msg` hook took no message."""
    hook_output: str = ""


class Ran(Record, frozen=True, tag="ran"):
    exit: int
    output: str = ""
    """A few kilobytes of stdout and stderr together: the end, and with a `log` the beginning too."""
    timed_out: bool = False
    changed: tuple[str, ...] = ()
    head: str | None = None
    """After a check, the commit checked out."""
    log: str | None = None
    """After a set-up or a check that failed: the digest of its masked output in the run's store."""
    remark: str = ""
    """What kept a command from being shared in full, as the rest of a sentence about it."""
    is_clean: bool = False
    """Before a check and after it, git showed no changed file and no untracked one."""


class StoreSize(Record, frozen=True, tag="store_size"):
    size_bytes: int = 0


class Hazard(Record, frozen=True):
    """Something that would do harm, or be lost, once the commit is merged or pushed."""

    kind: Literal["link", "secret", "repository", "tokens", "large_files"]
    path: str
    source: str = ""
    """The link's target, the `copy` file that the secret is from, the commit that no remote has, what
    sort of token it is, or the file's size in bytes."""


class Mess(Record, frozen=True):
    kind: MessKind
    paths: tuple[str, ...]
    source: str = ""
    """The link's target, or the task whose work is undone."""
    doubtful: bool = False
    """It may well be meant, so it is only warned of."""


class Differences(Record, frozen=True, tag="differences"):
    """Each list is bounded. A folder's path ends in a slash."""

    sparse: bool = False
    extra: tuple[str, ...] = ()
    """What has been written since set-up, and is not in the commit. Source files come first."""
    gone: tuple[str, ...] = ()
    """What set-up made, and is no longer there."""
    setup_inputs: tuple[str, ...] = ()
    """What the work has changed, and set-up reads."""
    installed: tuple[str, ...] = ()
    """Dependencies and build outputs, whoever made them."""
    set_up: tuple[str, ...] = ()
    """What was there before the agent came, is in no commit, and is unchanged."""
    manifests: tuple[str, ...] = ()

    @property
    def is_none(self) -> bool:
        return not (self.sparse or self.extra or self.gone or self.setup_inputs)


class Collected(Record, frozen=True, tag="collected"):
    commit: str
    branch: str | None = None
    files: tuple[str, ...] = ()
    """Changed between `start` and `commit`. A rename counts as both paths."""
    uncommitted: tuple[str, ...] = ()
    """The worker's changes that `commit` does not hold: at most 500, those out of bounds first."""
    descends: bool = True
    """Whether `start` is an ancestor of `commit`."""
    hook_output: str | None = None
    """Set when a commit hook refused the work, or rewrote it and left the changes uncommitted."""
    markers: tuple[str, ...] = ()
    """Those of `markers_in` that still hold conflict markers."""
    unfinished: str | None = None
    """The "merge", "rebase", "cherry-pick" or "revert" that is half done. Nothing is committed."""
    hazards: tuple[Hazard, ...] = ()
    """In `commit`, in its history or among the `uncommitted`."""
    left_out: tuple[Hazard, ...] = ()
    """Links that are in the checkout, and in no commit."""
    users: tuple[str, ...] = ()
    """With `only`: what the user had left uncommitted, and has been changed or committed since."""
    messes: tuple[Mess, ...] = ()
    """In `commit`. Looked for only when it holds all the work."""
    lacks_findings: bool = False
    differences: Differences | None = None


def comparison_after(operation: Collect, work: Collected) -> CompareWithCommit | None:
    is_next = work.lacks_findings and work.descends and not (work.uncommitted or work.unfinished)
    return replace(operation.compare, commit=work.commit) if operation.compare and is_next else None


class Judges(Record, frozen=True, tag="judges"):
    paths: tuple[str, ...] = ()
    """Tests that were there and are edited or gone, and any change to what runs them."""
    added: tuple[str, ...] = ()
    """New tests, other than those that a check names."""


class Loss(Record, frozen=True):
    task: str
    path: str
    whole: bool
    """Nothing is left of what the task did to this file."""
    sample: str = ""
    """A line that is gone. Empty when the task took something out, and that is back."""


class Dropped(Record, frozen=True, tag="dropped"):
    losses: tuple[Loss, ...] = ()


class Saved(Record, frozen=True):
    """A commit that segue has given a ref, since nothing else held it."""

    kind: Literal["stray", "reverted"]
    ref: str
    commit: str
    paths: tuple[str, ...] = ()


SharedKind = Literal["refs", "stash", "config", "hooks", "checkout"]


class SharedChange(Record, frozen=True):
    kind: SharedKind
    text: str
    """What changed, and the command that restores it."""
    paths: tuple[str, ...] = ()


class Audited(Record, frozen=True, tag="audited"):
    saved: tuple[Saved, ...] = ()
    changes: tuple[SharedChange, ...] = ()


class Salvaged(Record, frozen=True, tag="salvaged"):
    repositories: tuple[str, ...] = ()
    """Those inside the worktree, submodules too, with commits that no remote has."""
    files: tuple[str, ...] = ()
    """Files that are in no commit, other than caches and what set-up made."""
    commits: tuple[Saved, ...] = ()


class Kept(Record, frozen=True, tag="kept"):
    digest: str | None = None
    """The content's SHA-256. None when there was no such file."""
    size_bytes: int = 0
    text: str = ""
    """The beginning, up to `text_bytes_max`."""


ANYWHERE = "/..."
"""Stands for a real path that cannot be told, as with a loop of links or too many matches."""


class RealPaths(Record, frozen=True, tag="real_paths"):
    paths: dict[str, tuple[str, ...]] = {}
    """From the checkout's root, or absolute if outside it. A path that is only itself is left out."""


class Tips(Record, frozen=True, tag="tips"):
    commits: dict[str, str]


Result = (
    Done
    | Head
    | BranchState
    | Fetched
    | Merged
    | Linearised
    | Ran
    | StoreSize
    | Collected
    | Differences
    | Judges
    | Dropped
    | Audited
    | Salvaged
    | Kept
    | RealPaths
    | Tips
    | Failure
)
