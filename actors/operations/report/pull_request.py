"""Pushes a run's integration branch and opens one pull request for it, with `gh`."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import msgspec

from ...engine.ledger import Ledger
from ...errors import SegueError
from ...git.user_checkout import git
from ...policy.git_environment import without_repository
from ...runtime.known_secrets import run_secrets
from ...store.folder import RunFolder, write_durably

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
        checkout = Path(self._environment.checkout or self._root)
        name = self._plan.base or git(checkout, "symbolic-ref", "-q", "--short", "HEAD") or ""
        name = name.removeprefix(f"{self.remote}/")
        known = (
            git(self._root, "show-ref", "--verify", "-q", f"refs/remotes/{self.remote}/{name}") is not None
        )
        holds = (
            self._plan.base
            or git(checkout, "merge-base", "--is-ancestor", self._environment.base, "HEAD") == ""
        )
        return name if known and holds and name != "HEAD" and not name.startswith("segue/") else None

    def unpushed_commits(self) -> int:
        """The user's own, which the branch would publish with it."""
        count = git(
            self._root, "rev-list", "--count", self._environment.base, "--not", f"--remotes={self.remote}"
        )
        return int(count or 0)

    def push(self, branch: str, commit: str) -> None:
        """Never by force, since a reviewer may have added commits. It may ask for a password."""
        refspec = f"{commit}:refs/heads/{branch}"
        if git(self._root, "cat-file", "-e", f"{commit}^{{commit}}") is None:
            fix = 'Add remote = "origin" to the plan of such a run. For now, push it from that host: '
            raise SegueError(
                f"{branch} is on another host.", fix + shlex.join(("git", "push", self.remote, branch))
            )
        only = ("--no-follow-tags", "--recurse-submodules=no", "--", self.remote, refspec)
        mirror = f"remote.{self.remote}.mirror=false"
        done = self._run(("git", "-c", mirror, "push", "-q", *only), None)
        if done.returncode != 0:
            problem = f"Pushing {branch} to {self.remote} failed:\n{self._said(done)}"
            raise SegueError(problem, "The branch is safe here. Mend that, and run this command again.")
        self.done.commit = commit
        write_durably(self._file, msgspec.json.encode(self.done))

    def open(self, branch: str, title: str, report: str) -> str:
        """Gives its URL. One that exists already, open or not, is left as it is."""
        self.done.url = self.done.url or self._existing(branch) or self._create(branch, title, report)
        write_durably(self._file, msgspec.json.encode(self.done))
        return self.done.url

    def _existing(self, branch: str) -> str | None:
        done = self._gh("list", "--head", branch, "--state", "all", "--json", "url")
        try:
            return msgspec.json.decode(done.stdout, type=list[_Record])[0].url
        except (msgspec.DecodeError, IndexError):
            return None

    def _create(self, branch: str, title: str, report: str) -> str:
        title = " ".join(self._secrets.mask(title).split())[:_TITLE_CHARS_MAX]
        with tempfile.NamedTemporaryFile(suffix=".md") as body:
            body.write(fitted(self._secrets.mask(report), self._environment.run))
            body.flush()
            base = ("--base", self.base) if self.base else ()
            done = self._gh("create", "--head", branch, *base, "--title", title, "--body-file", body.name)
        if done.returncode == 0:
            return (_URL.findall(done.stdout) or [done.stdout.strip() or "opened"])[-1]
        if "already exists" in done.stderr and (urls := _URL.findall(done.stderr)):
            return urls[-1]
        problem = f"{branch} is pushed, but `gh pr create` failed:\n{self._said(done)}"
        raise SegueError(problem, "Mend that, and run this command again.")

    def _gh(self, *words: str) -> "subprocess.CompletedProcess[str]":
        # Among several remotes gh prefers `upstream`, which is not what was agreed to.
        url = git(self._root, "remote", "get-url", "--", self.remote) if len(self._remotes) > 1 else None
        repository = ("--repo", re.sub(r"(?<=://)[^/@]*@", "", url)) if url else ()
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


def fitted(report: str, run: str) -> bytes:
    """The notice goes first, since the cut may fall inside a code block."""
    body = report.encode(errors="replace")
    if len(body) <= BODY_BYTES_MAX:
        return body
    notice = f"*This report is cut short to fit. `segue report {run}` prints all of it.*\n\n".encode()
    return (notice + body)[:BODY_BYTES_MAX].rpartition(b"\n")[0] + b"\n"
