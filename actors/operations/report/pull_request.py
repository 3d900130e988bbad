"""Pushes a run's integration branch and opens one pull request for it, with `gh`."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import msgspec

from ...backends.forge.calls import address_of
from ...engine.ledger import Ledger
from ...errors import SegueError
from ...git.user_checkout import git
from ...policy.git_environment import without_repository
from ...protocol.commands import Follow
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...protocol.repository import Push
from ...runtime.clock import AwakeClock
from ...runtime.known_secrets import run_secrets
from ...runtime.ports import MachinePorts
from ...store.folder import RunFolder, write_durably
from .remote_address import for_gh

BODY_BYTES_MAX = 65_000
"""GitHub takes 65,536 characters."""

_TITLE_CHARS_MAX = 200
_GH_TIMEOUT_S = 120
_URL = re.compile(r"https?://\S+")


class _Record(msgspec.Struct):
    """What has been done already. GitHub is asked too, in case segue stopped before it could write this."""

    commit: str | None = None
    url: str | None = None


class PullRequest:
    """Making one checks what can be known beforehand, and touches nothing."""

    def __init__(self, folder: RunFolder, ledger: Ledger, base: str | None) -> None:
        self._environment, self._plan = ledger.header.environment, ledger.overview.plan
        self._root = Path(self._environment.repository)
        self._folder = folder
        self._file = folder.path / "pull-request.json"
        self._secrets = run_secrets(self._environment, self._plan)
        if shutil.which("gh") is None:
            fix = "Install it (https://cli.github.com) and run `gh auth login`, or leave `--pr` out."
            raise SegueError("`--pr` needs GitHub's `gh`, which is not on PATH.", fix)
        self._remotes = (git(self._root, "remote") or "").split()
        self.remote = self._plan.remote or (self._remotes[0] if len(self._remotes) == 1 else "origin")
        if self.remote not in self._remotes:
            fix = "Add it with `git remote add`, or name another with `remote` in the plan."
            raise SegueError(f"This repository has no git remote {self.remote} to push to.", fix)
        self.base = base or self._branch_started_from()
        try:
            self.done = msgspec.json.decode(self._file.read_bytes(), type=_Record)
        except (OSError, msgspec.DecodeError):
            self.done = _Record()

    def _branch_started_from(self) -> str | None:
        """None leaves it to GitHub's default branch."""
        name = self._environment.base_branch or self._plan.base or self._branch_checked_out() or ""
        name = name.removeprefix(f"{self.remote}/")
        known = (
            git(self._root, "show-ref", "--verify", "-q", f"refs/remotes/{self.remote}/{name}") is not None
        )
        return name if known and name != "HEAD" and not name.startswith("segue/") else None

    def _branch_checked_out(self) -> str | None:
        """A guess, for a trace that names no branch. It must hold the run's base."""
        checkout = Path(self._environment.checkout or self._root)
        holds = git(checkout, "merge-base", "--is-ancestor", self._environment.base, "HEAD") is not None
        return git(checkout, "symbolic-ref", "-q", "--short", "HEAD") if holds else None

    def unpushed_commits(self, onto: str | None = None) -> int:
        """The user's own, which the branch would publish with it. `onto` is what it has caught up with."""
        bases = filter(None, (self._environment.base, onto))
        count = git(self._root, "rev-list", "--count", *bases, "--not", f"--remotes={self.remote}")
        return int(count or 0)

    def push(self, ledger: Ledger, branch: str, commit: str) -> None:
        """From the host that has the commit. Never by force, since a reviewer may have added commits."""
        is_here = git(self._root, "cat-file", "-e", f"{commit}^{{commit}}") is not None
        said = (
            self._push_from_here(branch, commit) if is_here else self._push_from_host(ledger, branch, commit)
        )
        if said is not None:
            problem = f"Pushing {branch} to {self.remote} failed:\n{said}"
            raise SegueError(problem, "The branch is safe. Mend that, and run this command again.")
        self.done.commit = commit
        write_durably(self._file, msgspec.json.encode(self.done))

    def _push_from_here(self, branch: str, commit: str) -> str | None:
        """Gives git's complaint, if any. It may ask for a password."""
        only = (
            "--no-follow-tags",
            "--recurse-submodules=no",
            "--",
            self.remote,
            f"{commit}:refs/heads/{branch}",
        )
        done = self._run(("git", "-c", f"remote.{self.remote}.mirror=false", "push", "-q", *only), None)
        return self._said(done) if done.returncode else None

    def _push_from_host(self, ledger: Ledger, branch: str, commit: str) -> str | None:
        integration = ledger.overview.integration
        assert integration is not None
        place = ledger.overview.repository_on(integration.host)
        with self._folder.locked(), contextlib.closing(AwakeClock()) as clock:
            ports = MachinePorts(self._folder, ledger, clock)
            try:
                result = ports.operate(Operate("", place, Push(self.remote, branch, commit, force=False)))
            finally:
                ports.stop()
        where = f"On host {integration.host}: " if integration.host else ""
        return where + result.detail if isinstance(result, Failure) else None

    def consent_to_follow(self, rounds: int) -> Follow:
        """For one that is open."""
        assert self.done.url is not None and self.done.commit is not None
        if (address := address_of(self.done.url)) is None:
            problem = f"segue cannot follow {self.done.url}, which is not the address of a pull request."
            raise SegueError(problem, f"Delete {self._file}, and run this command again to ask `gh` for it.")
        return Follow(address, self.remote, self.done.commit, rounds)

    def open(self, branch: str, title: str, body: str) -> str:
        """Gives its URL. One that exists already, open or not, is left as it is."""
        self.done.url = self.done.url or self._existing(branch) or self._create(branch, title, body)
        write_durably(self._file, msgspec.json.encode(self.done))
        return self.done.url

    def _existing(self, branch: str) -> str | None:
        done = self._gh("list", "--head", branch, "--state", "all", "--json", "url")
        try:
            return msgspec.json.decode(done.stdout, type=list[_Record])[0].url
        except (msgspec.DecodeError, IndexError):
            return None

    def _create(self, branch: str, title: str, body: str) -> str:
        title = " ".join(self._secrets.mask(title).split())[:_TITLE_CHARS_MAX]
        with tempfile.NamedTemporaryFile(suffix=".md") as file:
            file.write(fitted(self._secrets.mask(body), self._environment.run))
            file.flush()
            base = ("--base", self.base) if self.base else ()
            done = self._gh("create", "--head", branch, *base, "--title", title, "--body-file", file.name)
        if done.returncode == 0:
            return (_URL.findall(done.stdout) or [done.stdout.strip() or "opened"])[-1]
        if "already exists" in done.stderr and (urls := _URL.findall(done.stderr)):
            return urls[-1]
        problem = f"{branch} is pushed, but `gh pr create` failed:\n{self._said(done)}"
        raise SegueError(problem, "Mend that, and run this command again.")

    def _gh(self, *words: str) -> "subprocess.CompletedProcess[str]":
        # Among several remotes gh prefers `upstream`, which is not what was agreed to.
        url = git(self._root, "remote", "get-url", "--", self.remote) if len(self._remotes) > 1 else None
        repository = ("--repo", for_gh(url)) if url else ()
        return self._run(("gh", "pr", *words, *repository), _GH_TIMEOUT_S)

    def _run(self, argv: tuple[str, ...], timeout_s: int | None) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                argv,
                cwd=self._root,
                env=without_repository(os.environ),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout_s,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SegueError(f"{argv[0]} did not answer: {error}", "Run this command again.") from None

    def _said(self, done: "subprocess.CompletedProcess[str]") -> str:
        return self._secrets.mask((done.stderr + done.stdout).strip())


def fitted(body: str, run: str) -> bytes:
    """The notice goes first, since the cut may fall inside a code block."""
    encoded = body.encode(errors="replace")
    if len(encoded) <= BODY_BYTES_MAX:
        return encoded
    notice = (
        f"*This report is cut short to fit. Its author has all of it: `segue report {run}`.*\n\n".encode()
    )
    return (notice + encoded)[:BODY_BYTES_MAX].rpartition(b"\n")[0] + b"\n"
