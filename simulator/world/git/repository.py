"""The Repository port in memory, with the ground truth that scripted agents change and invariants read.

Not modelled: merges within a file (two different edits of one file always conflict), renames, file modes,
the index, submodules, committed links, LFS and locks. A contract test holds the rest against real git.
"""

import difflib
import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple, assert_never

from msgspec.structs import replace

from ....actors.git.leftovers import ABSENT, Change, chosen, is_exchange, offenders_first, offends
from ....actors.plan.patterns import matches
from ....actors.policy import dropped_work
from ....actors.protocol import repository as port
from ....actors.protocol.failure import Failure
from ....actors.protocol.repository import Done, Head, Kept, Operation, Result
from . import freshness, linear, messes, resolutions
from .graph import Edits, Graph, Tree, has_markers
from .setup_store import SetupStore
from .worktree import Worktree, change_of


class Outcome(NamedTuple):
    exit: int
    output: str = ""
    written: Edits = {}
    timed_out: bool = False


Runner = Callable[[str, Worktree], Outcome | tuple[int, str, Edits]]
"""Plays a command, given the checkout's files."""


class ModelRemote:
    """What all hosts share: the commits, and one git remote that answers to any name."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.branches: dict[str, str] = {}


class ModelRepository:
    """One host's clone. It knows only the commits that were made here or fetched.

    `store` is the run's files by digest, and `home` the repository that `Provision` copies from (default:
    this one). `ignored` holds patterns, and stands for .gitignore.
    """

    def __init__(
        self,
        root: str,
        remote: ModelRemote,
        store: dict[str, str],
        run: Runner,
        *,
        home: "ModelRepository | None" = None,
        ignored: tuple[str, ...] = (),
    ) -> None:
        self.root = root
        self.graph = remote.graph
        self.branches: dict[str, str] = {}
        self.worktrees: dict[str, Worktree] = {}
        self.config: dict[str, str] = {}
        """Stands for all that worktrees share."""
        self.saved: dict[str, str] = {}
        """segue's own refs."""
        self.setup_store = SetupStore()
        self.pre_commit: Callable[[Worktree], str | None] | None = None
        """A hook: it refuses by giving its output."""
        self._remote = remote
        self._store = store
        self._run = run
        self._home = home or self
        self._ignored = ignored
        self._known = 0
        self.checked_out: dict[str, str] = {}

    # Ground truth.

    def initial_commit(self, files: Mapping[str, str], branch: str = "main") -> str:
        """Checked out at `root`. The same files give the same commit on every host."""
        commit = self._learn(self.graph.commit(None, files, "Initial commit"))
        self.add_worktree(self.root, branch, commit)
        return commit

    def add_worktree(self, path: str, branch: str, start: str | None = None) -> Worktree:
        """A branch that does not exist begins at `start`, or else where `root` is."""
        if branch not in self.branches:
            self.branches[branch] = start or self.worktrees[self.root].head
        self.worktrees[path] = Worktree(self.graph, self.branches[branch], branch, self._ignored)
        self.checked_out[branch] = path
        return self.worktrees[path]

    def remove_worktree(self, path: str) -> None:
        worktree = self.worktrees.pop(path, None)
        if worktree is not None and worktree.branch:
            self.checked_out.pop(worktree.branch, None)

    def write(self, path: str, file: str, content: str) -> None:
        self.worktrees[path].apply({file: content})

    def commit(self, path: str, message: str = "Work", files: Iterable[str] | None = None) -> str:
        """Commits as an agent would: `files`, or else all changes, leftovers too. Gives the new HEAD."""
        worktree = self.worktrees[path]
        changes = worktree.changes()
        edits = {
            file: worktree.get(file) for file in (changes if files is None else files) if file in changes
        }
        if edits:
            self._move(worktree, self._learn(self.graph.commit(worktree.head, edits, message)))
        return worktree.head

    def commit_stray(self, path: str, edits: Edits) -> str:
        """On a detached HEAD, which is then left."""
        worktree = self.worktrees[path]
        worktree.strays.append(self._learn(self.graph.commit(worktree.head, edits, "An experiment")))
        return worktree.strays[-1]

    def commit_and_take_back(self, path: str, file: str) -> None:
        """An ignored file is added by force and then removed, so that only the history holds it."""
        worktree, content = self.worktrees[path], self.worktrees[path][file]
        added = self.graph.commit(worktree.head, {file: content}, f"Add the settings in {path}")
        self._move_under(worktree, self.graph.commit(added, {file: None}, "Remove the settings"), [file])

    def worktree(self, path: str) -> Worktree | None:
        return self.worktrees.get(path)

    def tip(self, branch: str) -> str | None:
        return self.branches.get(branch)

    def tree(self, commit: str) -> Tree:
        return self.graph.commits[commit].tree

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        return self.graph.is_ancestor(ancestor, commit)

    def has(self, commit: str) -> bool:
        return commit in self.graph.commits and bool(self._known >> self.graph.commits[commit].number & 1)

    # The port.

    def perform(self, path: str, operation: Operation) -> Result:
        worktree = self.worktrees.get(path)
        if worktree is None:
            return Failure("gone", f"The folder {path} is not there.")
        try:
            if isinstance(operation, port.Run) and operation.purpose == "setup":
                worktree.set_up_at = worktree.set_up_at or worktree.head
                execute = partial(self._run_command, worktree, operation)
                return self.setup_store.run(operation, path, worktree, execute)
            return self._perform(worktree, operation)
        except _Refused as refusal:
            return Failure("refused", str(refusal))

    def _perform(self, worktree: Worktree, operation: Operation) -> Result:
        match operation:
            case port.Resolve(ref):
                return Head(worktree.head if ref == "HEAD" else self._resolve(ref), worktree.branch)
            case port.Merge():
                return self._merge(operation)
            case port.Linearise(checked, line, keep_as):
                self.saved[keep_as] = checked
                return port.Linearised(self._learn(linear.linearise(self.graph, checked, line)))
            case port.MoveBranch():
                self._move_branch(operation)
            case port.InspectBranch(branch, commit):
                return self._inspect_branch(branch, commit)
            case port.Checkout():
                self._checkout(operation)
            case port.RemoveCheckout(path):
                _require(path != self.root, f"{path} is not a worktree that segue made.")
                self.remove_worktree(path)
            case port.Advance(commit):
                return self._advance(worktree, commit)
            case port.BranchOff(branch, commit):
                self._branch_off(worktree, branch, commit)
            case port.Provision():
                self._provision(worktree, operation)
            case port.Run():
                return self._run_command(worktree, operation)
            case port.EmptySetupStore(_, only_measure):
                size = port.StoreSize(len(self.setup_store.entries))
                if not only_measure:
                    self.setup_store.entries.clear()
                return size
            case port.Collect():
                work = self._collect(worktree, operation)
                comparison = port.comparison_after(operation, work)
                return replace(work, differences=comparison and self._compare(worktree, comparison))
            case port.CompareWithCommit():
                return self._compare(worktree, operation)
            case port.Borrow(source, paths):
                if source in self.worktrees:
                    freshness.borrow(worktree, self.worktrees[source], paths)
            case port.FindJudges(start, commit):
                trees = (self.tree(self._resolve(each)) for each in (start, commit))
                return freshness.find_judges(*trees, operation=operation)
            case port.FindDropped():
                return port.Dropped(dropped_work.losses(operation, self._read))
            case port.Restore(commit, paths):
                _require(worktree.scratch, "It is not a scratch checkout.")
                worktree.apply({path: self.tree(self._resolve(commit)).get(path) for path in paths})
            case port.NoteSharedState(name):
                worktree.noted[name] = dict(self.config)
            case port.Audit():
                return self._audit(worktree, operation)
            case port.Salvage(save_under, folder):
                return port.Salvaged(commits=self._save_strays(worktree, save_under) if folder else ())
            case port.Diff(start, commit, text_bytes_max):
                patch = _patch(self.tree(self._resolve(start)), self.tree(self._resolve(commit)))
                return self._keep(patch, text_bytes_max)
            case port.FindRealPaths(queries):
                return port.RealPaths(worktree.real_paths(query.path for query in queries))
            case port.Put(input_files):
                for input_file in input_files:
                    _require(
                        input_file.digest is None or input_file.digest in self._store,
                        "The store has no such file.",
                    )
                worktree.apply(
                    {p.path: p.text if p.digest is None else self._store[p.digest] for p in input_files}
                )
                if worktree.prepared is None:
                    worktree.prepared = dict(worktree.edits)
            case port.Keep(path, text_bytes_max):
                return self._keep(worktree[path], text_bytes_max) if path in worktree else Kept()
            case port.FetchBranch():
                return self._fetch_branch(operation)
            case port.Push(_, branch, commit, force):
                tip = self._remote.branches.get(branch, commit)
                _require(force or self.is_ancestor(tip, self._resolve(commit)), "It is no fast-forward.")
                self._remote.branches[branch] = self._resolve(commit)
            case port.Fetch():
                self._fetch(operation)
            case port.Interrupt():
                return port.Done()
            case port.AwaitTips(known):
                return port.Tips({branch: self.branches.get(branch, "") for branch in known})
            case port.InOrder():
                raise AssertionError("Its parts are performed.")
            case _:
                assert_never(operation)
        return Done()

    def _learn(self, commit: str) -> str:
        self._known |= self.graph.commits[commit].ancestors
        return commit

    def _read(self, revision: str, path: str) -> str | None:
        commit, _, parent = revision.partition("^")
        commit = self._resolve(commit)
        return self.tree(self.graph.commits[commit].parents[int(parent) - 1] if parent else commit).get(path)

    def _resolve(self, ref: str) -> str:
        commit = self.branches.get(ref.removeprefix("refs/heads/"), ref)
        _require(self.has(commit), f"{ref} names no commit in {self.root}.")
        return commit

    def _move(self, worktree: Worktree, commit: str) -> None:
        worktree.move_to(commit)
        if worktree.branch:
            self.branches[worktree.branch] = commit

    def _merge(self, operation: port.Merge) -> port.Merged:
        ours, *commits = [self._resolve(name) for name in (operation.base, *operation.commits)]
        for held in filter(self.has, operation.holds):
            ours = self._learn(self.graph.tied(ours, held))
        for name, theirs in zip(operation.commits, commits, strict=True):
            merged = self.graph.merge(ours, theirs, operation.message, operation.keep_ours)
            if merged is None:
                raise _Refused(f"{ours} and {theirs} have no history in common.")
            if merged[1] and (reuse := operation.reuse):
                ours = resolutions.with_starts_held(self.graph, ours, theirs, reuse.starts)
                merged = self.graph.merge(ours, theirs, operation.message, operation.keep_ours) or merged
                for resolution in reuse.resolutions:
                    if self.has(resolution.repaired):
                        merged = resolutions.resolved(self.graph, *merged, resolution)
            ours = self._learn(merged[0])
            if merged[1]:
                return port.Merged(ours, merged[1], name)
        return port.Merged(ours)

    def _move_branch(self, operation: port.MoveBranch) -> None:
        branch, now = operation.branch, self.branches.get(operation.branch)
        if now != operation.to:
            _require(now == operation.expect, f"The branch {branch} is at {now}, not at {operation.expect}.")
            _require(branch not in self.checked_out, f"The branch {branch} is checked out.")
            if operation.save_as and now:
                self._move_branch(port.MoveBranch(operation.save_as, now))
            self.branches[branch] = self._resolve(operation.to)

    def _inspect_branch(self, branch: str, commit: str) -> port.BranchState:
        tip = self.branches.get(branch)
        relation: port.Relation = "apart"
        if not self.has(commit):
            relation = "lost"
        elif tip and self.is_ancestor(commit, tip):
            relation = "same" if tip == commit else "ahead"
        elif tip and self.is_ancestor(tip, commit):
            relation = "behind"
        return port.BranchState(tip, relation, branch in self.checked_out)

    def _checkout(self, operation: port.Checkout) -> None:
        path, branch, present = operation.path, operation.branch, self.worktrees.get(operation.path)
        _require(path != self.root, f"{path} is the repository itself.")
        if branch is None:
            _require(present is None or present.scratch, f"{path} is a workspace, not a scratch checkout.")
            self.worktrees[path] = Worktree(self.graph, self._resolve(operation.commit), None, self._ignored)
            self.worktrees[path].scratch = True
        elif present is None:
            _require(branch in self.branches, f"{branch} is not in the repository {self.root}.")
            _require(branch not in self.checked_out, f"{branch} is already checked out.")
            self.add_worktree(path, branch)

    def _advance(self, worktree: Worktree, commit: str) -> Head:
        merged = self._merge(port.Merge(worktree.head, (commit,), f"Merge {commit[:12]}"))
        if merged.commit != worktree.head:
            _require(not worktree.unfinished, f"A {worktree.unfinished} is unfinished.")
            _require(not merged.conflicts, f"Merging would conflict in: {', '.join(merged.conflicts)}")
            old, new = worktree.tree, self.tree(merged.commit)
            for path, content in worktree.edits.items():
                safe = old.get(path) in (content, new.get(path)) or content == new.get(path)
                _require(safe, f"Merging would overwrite uncommitted changes: {path}")
            self._move(worktree, merged.commit)
        return Head(worktree.head, worktree.branch)

    def _branch_off(self, worktree: Worktree, branch: str, commit: str) -> None:
        if worktree.branch != branch:
            _require(not worktree.unfinished, f"A {worktree.unfinished} is unfinished.")
            _require(self.is_ancestor(self._resolve(commit), worktree.head), f"It no longer holds {commit}.")
            self._move_branch(port.MoveBranch(branch, worktree.head))
            path = next(path for path, each in self.worktrees.items() if each is worktree)
            self.checked_out.pop(worktree.branch or "", None)
            worktree.branch, self.checked_out[branch] = branch, path

    def _provision(self, worktree: Worktree, operation: port.Provision) -> None:
        leftovers = worktree.leftovers
        if leftovers.is_new(operation):
            leftovers.provision(operation, worktree.changes(), worktree.untracked_folders())
        source = self._home.worktrees[self._home.root]
        for path, content in list(source.edits.items()):
            untracked = path not in source.tree and path not in worktree.tree and not is_exchange(path)
            if content is not None and untracked and matches(path, operation.copy):
                leftovers.copies = sorted({*leftovers.copies, path})
                worktree.apply({path: worktree.get(path, content)})

    def _run_command(self, worktree: Worktree, operation: port.Run) -> port.Ran:
        before, check = worktree.changes(), operation.purpose == "check"
        played = self._run(operation.command, worktree)
        code, output, written, timed_out = played if isinstance(played, Outcome) else Outcome(*played)
        tracked = [path for path in written if check and path in worktree.tree]
        changed = sorted(path for path in tracked if written[path] != worktree.get(path))
        worktree.apply({path: content for path, content in written.items() if path not in tracked})
        if operation.purpose != "plain" and written:
            worktree.leftovers.adopt(before, worktree.changes(), worktree.untracked_folders())
        log = self._keep(output, 0).digest if code and output and operation.purpose != "plain" else None
        head, is_clean = (
            worktree.head if check else None,
            check and not (before or changed or worktree.changes()),
        )
        return port.Ran(code, output, timed_out, tuple(changed), head, log, is_clean=is_clean)

    def _collect(self, worktree: Worktree, operation: port.Collect) -> port.Collected:
        base, leftovers = self._resolve(operation.start), worktree.leftovers
        start, descends = self.tree(base), self.is_ancestor(base, worktree.head)
        in_place = not worktree.unfinished and operation.branch in (None, worktree.branch)
        verifying = operation.message is not None or operation.tidy
        may_tidy = verifying and in_place and descends and operation.only is None
        if may_tidy:
            self._take_out_swept_up(worktree, operation)
        left = leftovers.to_collect(worktree.changes(), operation)
        hook_output, rules = None, operation.mess_rules
        present = ((path, worktree.get(path)) for path in chosen(left, operation))
        tokens = messes.token_hazards(present, start, rules) if rules else []
        if operation.message is not None and in_place and not tokens and (taken := chosen(left, operation)):
            undone = {path for path in taken if worktree.get(path) == start.get(path)}
            paths = [*chosen(start.changed(worktree.tree), operation), *taken]
            if not any(offends(path, operation) for path in paths if path not in undone):
                hook_output = self.pre_commit(worktree) if self.pre_commit else None
                if hook_output is None:
                    edits = {path: worktree.get(path) for path in taken}
                    self._move(
                        worktree, self._learn(self.graph.commit(worktree.head, edits, operation.message))
                    )
                left = leftovers.to_collect(worktree.changes(), operation)
        copied = self.graph.brought(base, worktree.head, leftovers.copies) if descends else []
        if copied and may_tidy:
            self._take_out_of_history(worktree, base, copied)
        found: tuple[port.Mess, ...] = ()
        if rules and descends:
            tokens += self._committed_tokens(worktree, base, operation, may_tidy)
        if rules and in_place and not chosen(left, operation):
            paths = chosen(start.changed(worktree.tree), operation)
            found = messes.find_messes(start, worktree.tree, paths, rules, self.tree)
        secrets = [] if may_tidy else [port.Hazard("secret", path, path) for path in copied]
        users = (
            []
            if operation.only is None
            else leftovers.users_touched(_diff(start, worktree.tree), worktree.changes())
        )
        return port.Collected(
            worktree.head,
            worktree.branch,
            tuple(start.changed(worktree.tree)),
            offenders_first(left, operation),
            descends=descends,
            hook_output=hook_output,
            markers=tuple(
                path
                for path in operation.markers_in
                if has_markers((worktree if path in left else worktree.tree).get(path, ABSENT))
            ),
            unfinished=worktree.unfinished,
            hazards=tuple(dict.fromkeys((*secrets, *tokens))),
            users=tuple(users),
            messes=found,
            lacks_findings=operation.findings is not None and operation.findings not in worktree,
        )

    def _compare(self, worktree: Worktree, operation: port.CompareWithCommit) -> port.Differences:
        start = self.tree(worktree.set_up_at or self._resolve(operation.start))
        return freshness.compare(worktree, start, operation)

    def _committed_tokens(
        self, worktree: Worktree, base: str, operation: port.Collect, may_rewrite: bool
    ) -> list[port.Hazard]:
        """Those that the worker must mend. The others are taken out of the history."""
        start, rules = self.tree(base), operation.mess_rules or port.MessRules()
        trees = [commit.tree for commit in self.graph.between(base, worktree.head)]
        versions = (
            (path, tree.get(path)) for tree in trees for path in chosen(start.changed(tree), operation)
        )
        found = messes.token_hazards(versions, start, rules)
        if not (found and may_rewrite):
            return found
        latest = {hazard.path: worktree.tree.get(hazard.path) for hazard in found}
        if lasting := messes.token_hazards(latest.items(), start, rules):
            return lasting
        without = self.graph.without(base, worktree.head, list(latest))
        self._move_under(worktree, self.graph.commit(without, latest, f"Tidy {worktree.head}"), list(latest))
        return []

    def _take_out_swept_up(self, worktree: Worktree, operation: port.Collect) -> None:
        start = self._resolve(operation.start)
        old = self.tree(start)
        paths = worktree.leftovers.swept_up(_diff(old, worktree.tree), operation)
        if paths and worktree.leftovers.must_leave_history(paths):
            self._take_out_of_history(worktree, start, paths)
        elif paths:
            edits = {path: old.get(path) for path in paths}
            self._move_under(
                worktree, self.graph.commit(worktree.head, edits, f"Tidy {worktree.head}"), paths
            )

    def _take_out_of_history(self, worktree: Worktree, start: str, paths: list[str]) -> None:
        self._move_under(worktree, self.graph.without(start, worktree.head, paths), paths)

    def _move_under(self, worktree: Worktree, commit: str, paths: list[str]) -> None:
        """The files at these paths stay as they are."""
        files = {path: worktree.get(path) for path in paths}
        self._move(worktree, self._learn(commit))
        worktree.apply(files)

    def _audit(self, worktree: Worktree, operation: port.Audit) -> port.Audited:
        before = worktree.noted.get(operation.name, self.config)
        changed = [(key, value) for key, value in self.config.items() if before.get(key) != value]
        return port.Audited(
            () if operation.users else self._save_strays(worktree, operation.save_under),
            tuple(
                port.SharedChange("config", f"Git's setting {key} was set to {value}.")
                for key, value in changed
            ),
        )

    def _save_strays(self, worktree: Worktree, save_under: str) -> tuple[port.Saved, ...]:
        refs = {f"{save_under}/stray-{commit[:10]}": commit for commit in worktree.strays}
        self.saved |= refs
        return tuple(port.Saved("stray", ref, commit) for ref, commit in refs.items())

    def _fetch(self, operation: port.Fetch) -> None:
        branches = [branch for commit, branch in operation.commits.items() if not self.has(commit)]
        for branch in branches:
            _require(branch in self._remote.branches, f"{operation.remote} has no branch {branch}.")
        for branch in branches:
            self._learn(self._remote.branches[branch])
        for commit, branch in operation.commits.items():
            _require(self.has(commit), f"The branch {branch} on {operation.remote} does not hold {commit}.")

    def _fetch_branch(self, operation: port.FetchBranch) -> port.Fetched:
        tip, commit = self._remote.branches.get(operation.branch, ""), self._resolve(operation.commit)
        _require(bool(tip), f"The remote {operation.remote} has no branch {operation.branch}.")
        self._learn(tip)
        relation: port.Relation = "behind" if self.is_ancestor(tip, commit) else "apart"
        if self.is_ancestor(commit, tip):
            relation = "same" if tip == commit else "ahead"
        return port.Fetched(tip, relation, not self.is_ancestor(operation.since or tip, tip))

    def _keep(self, text: str, text_bytes_max: int) -> Kept:
        content = text.encode()
        digest = hashlib.sha256(content).hexdigest()
        self._store[digest] = text
        return Kept(digest, len(content), content[:text_bytes_max].decode(errors="replace"))


class _Refused(Exception):
    pass


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise _Refused(problem)


def _diff(old: Tree, new: Tree) -> dict[str, Change]:
    return {path: change_of(old.get(path), new.get(path)) for path in old.changed(new)}


def _patch(old: Tree, new: Tree) -> str:
    lines: list[str] = []
    for path in old.changed(new):
        before, after = old.get(path, "").splitlines(), new.get(path, "").splitlines()
        lines.append(f"diff --git a/{path} b/{path}")
        lines.extend(difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm=""))
    return "".join(f"{line}\n" for line in lines)
