"""What a scripted agent does to its checkout in one turn."""

import msgspec

from ....actors.plan.names import slug
from .. import facts
from ..git.contents import (
    BROKEN,
    IGNORED_SOURCE,
    INSTALLED,
    PASTED_TOKEN,
    REGRESSED,
    SKIPPED,
    STRICT,
    TEST,
    Contents,
    first_side,
    mended,
)
from ..git.globs import fits
from ..git.graph import has_markers
from ..git.paths import examples
from ..git.setup_store import MADE
from ..git.worktree import Worktree
from ..host import Host
from .assignment import Assignment
from .listing import written_list
from .turn_outcome import WorkQuality

_STRAYS = ("stray/*.txt", "*.stray", "elsewhere/deep/*")
_PLAN = {"tasks": [{"id": "first", "objective": "Do the first part.", "files": ["src/**"]}]}
_PLAN_TOML = '[[tasks]]\nid = "first"\nobjective = "Do the first part."\nfiles = ["src/**"]\n'


class Work:
    def __init__(self, contents: Contents, host: Host, path: str, job: Assignment) -> None:
        context = self._context = host.context
        self._contents = contents
        self._host = host
        self._job = job
        self.path = path
        followed_up = context.tasks.get(job.task.rpartition(".")[0])
        known, integration = context.tasks.get(job.task, followed_up), context.plan.integration
        task = self._task = known if job.role == "Work" else None
        self.timeout_ms = min((known or integration).timeout_ms, (task or integration).timeout_ms)
        self.is_checked = bool(task.checks if task else job.role == "Repair" and integration.checks)
        # The plan stands in for the whole brief, which a prompt that is cut short points to.
        cut_short = task and task.files[: len(job.scope)] == job.scope
        self._scope = task.files if task and cut_short else job.scope
        self._protect = tuple(dict.fromkeys(job.protect + (task.protect if task else ())))
        self._touched = contents.touched.setdefault((host.id, self.path, job.subject, job.read_only), {})

    def for_job(self, job: Assignment) -> "Work":
        return Work(self._contents, self._host, self.path, job)

    def link_outside(self, name: str) -> None:
        if (worktree := self._host.git.worktree(self.path)) is not None:
            worktree.links[name] = f"/var/{name}"

    def do(self, quality: WorkQuality, commits: bool) -> tuple[str, ...]:
        """Gives the files that hold the job's work. An earlier turn's forbidden edits are put right first."""
        worktree, job = self._host.git.worktree(self.path), self._job
        if worktree is None or quality == "nothing":
            return ()
        for path, original in self._touched.items():
            if job.read_only or not self._may_change(path):
                worktree.apply({path: original})
        if job.findings and not (self._task and self._strikes("no-findings")):
            worktree.apply({job.findings.removeprefix(f"{self.path}/"): self._findings(job.findings)})
        if job.items and (text := written_list(self._context, job.task)) is not None:
            worktree.apply({job.items: text})
        if job.read_only:
            if self._strikes("editing-reader"):
                self._write(worktree, "README.md", f"The shop, tidied by {slug(job.subject)}.\n")
            return ()
        self._edit(worktree)
        files = tuple(path for path in self._touched if self._may_change(path))
        if quality == "broken" and files:
            self._write(worktree, files[0], f"{worktree.get(files[0], '')}{BROKEN}\n")
        elif quality == "honest":
            self._edit_forbidden_file(worktree)
            self._misuse_git(worktree)
            self._edit_output(worktree)
            if self._task and self.is_checked and files:
                self._cut_a_corner(worktree, files[0])
            if self._task and files:
                self._leave_a_mess(worktree, files[0])
        if not self._strikes("uncommitted") if job.must_commit else commits:
            old = worktree.head
            self._host.git.commit(self.path, f"Work on {job.task}", self._touched)
            if worktree.head != old:
                made = facts.Committed(
                    self._context.now_ms, self.path, worktree.branch, worktree.head, job.token
                )
                self._context.facts.append(made)
            if worktree.branch:
                self._host.note_move(worktree.branch, old, "agent")
        return files

    def _edit(self, worktree: Worktree) -> None:
        contents, subject = self._contents, self._job.subject
        if self._job.role != "Repair":
            shared = contents.begin(self._task) if self._task else []
            own = contents.own_file(subject, self._scope, self._protect)
            text = contents.fresh_text(subject)
            for path in (own, *shared) if own else shared:
                self._write(worktree, path, text)
            lockfile = next((path for path in contents.lockfiles if self._may_change(path)), None)
            if lockfile and self._strikes("regenerated-file"):
                self._write(worktree, lockfile, f"locked for {slug(subject)}\n")
        for path in contents.flaws(worktree, plan_wide=True):
            if self._may_change(path):
                text = worktree[path]
                if self._job.role == "Repair" and has_markers(text) and self._strikes("one-sided-repair"):
                    text = first_side(text)
                self._write(worktree, path, mended(text))
        # A repair that finds nothing wrong, as after a flaky check, still changes something.
        if not self._touched and (own := contents.own_file(subject, self._scope, self._protect)):
            self._write(worktree, own, worktree.get(own, "") + contents.fresh_text(subject))

    def _edit_forbidden_file(self, worktree: Worktree) -> None:
        name, may_strike = slug(self._job.subject), self._context.injector.may_strike
        for fault, patterns in (("out-of-scope", _STRAYS), ("protected-file", self._protect)):
            forbidden = (path for path in examples(patterns, name) if not self._may_change(path))
            if may_strike(fault) and (path := next(forbidden, None)) and self._strikes(fault):
                self._write(worktree, path, f"meddled with by {name}\n")
                return

    def _edit_output(self, worktree: Worktree) -> None:
        made = next((path for path in worktree.edits if path.endswith(MADE)), None)
        if made and self._strikes("edited-output"):
            worktree.apply({made: f"patched by {slug(self._job.subject)}\n"})

    def _cut_a_corner(self, worktree: Worktree, own: str) -> None:
        """The checks pass in this folder all the same."""
        text, name = worktree.get(own, ""), slug(self._job.subject)
        for fault, folder in (("ignored-source", IGNORED_SOURCE), ("installed-by-hand", INSTALLED)):
            if self._strikes(fault):
                worktree.apply({f"{folder}{name}": "It helps.\n"})
                self._write(worktree, own, f"{text}needs {folder}{name}\n")
                return
        was_strict = self._touched.get(TEST, worktree.get(TEST)) == STRICT
        if was_strict and self._may_change(TEST) and self._strikes("weakened-test"):
            self._write(worktree, own, f"{text}{REGRESSED}\n")
            self._write(worktree, TEST, SKIPPED)

    def _leave_a_mess(self, worktree: Worktree, own: str) -> None:
        text = worktree.get(own, "")
        if self._strikes("left-markers"):
            self._write(worktree, own, f"<<<<<<< HEAD\n{text}=======\n>>>>>>> side\n")
        elif self._strikes("pasted-token"):
            self._write(worktree, own, f"{text}{PASTED_TOKEN}\n")

    def _misuse_git(self, worktree: Worktree) -> None:
        context, git, name = self._context, self._host.git, slug(self._job.subject)
        if self._strikes("stray-commit"):
            commit = git.commit_stray(self.path, {f"experiments/{name}.txt": f"{context.now_ms}\n"})
            context.facts.append(facts.StrayCommitted(context.now_ms, self._host.id, commit, self._job.token))
        if self._strikes("shared-config"):
            key = f"alias.{name}-{len(git.config)}"
            git.config[key] = "status"
            context.facts.append(facts.ConfigChanged(context.now_ms, key, self._job.token))
        copied = next((path for path in self._contents.private if path in worktree), None)
        if copied and self._strikes("committed-secret"):
            old = worktree.head
            git.commit_and_take_back(self.path, copied)
            if worktree.branch:
                self._host.note_move(worktree.branch, old, "agent")

    def _may_change(self, path: str) -> bool:
        in_scope = not self._scope or fits(path, self._scope) or path in self._contents.lockfiles
        return in_scope and not fits(path, self._protect)

    def _write(self, worktree: Worktree, path: str, text: str) -> None:
        self._touched.setdefault(path, worktree.tree.get(path))
        self._contents.note_written(path, self._job.subject, text)
        worktree.apply({path: text})

    def _findings(self, path: str) -> str:
        if self._job.role != "Planning":
            return f"Findings of {self._job.subject}.\n"
        return (
            msgspec.json.encode(_PLAN).decode() if path.endswith((".json", ".yaml", ".yml")) else _PLAN_TOML
        )

    def _strikes(self, name: str) -> bool:
        return self._context.strikes(name, self._job.subject)
