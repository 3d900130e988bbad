"""A folder on some host, and the words that every script run there may use.

Scripts run under `set -e`. They print their answers in parts, divided by `part`, and explain a refusal on
stderr. Lists of paths are written into the script itself, quoted, and piped to git with NULs between.
"""

from collections.abc import Callable, Iterable
from shlex import quote

from ..policy.git_environment import REPOSITORY_VARIABLES
from ..process import open_files
from ..process.processes import Finished
from ..protocol.failure import DISK_FULL
from . import disk
from .shell import REPLY_BYTES_MAX, GitError, Shell, ShellJob
from .text import decode

GIT_TIMEOUT_MS = 30 * 60_000
"""Generous, since hooks, clones and large checkouts are slow."""
_GONE = 97
_DETAIL_CHARS_MAX = 2_000

CLEAN_ENVIRONMENT = f"""
unset CDPATH {" ".join(REPOSITORY_VARIABLES)}
export GIT_TERMINAL_PROMPT=0 GIT_ASKPASS= SSH_ASKPASS_REQUIRE=never GCM_INTERACTIVE=never
"""

_WORDS = r"""
set -e
export GIT_OPTIONAL_LOCKS=0 GIT_NO_REPLACE_OBJECTS=1 LANGUAGE=en
hooked_git() {
  command git -c gc.auto=0 -c maintenance.auto=false -c commit.gpgSign=false -c core.fsmonitor=false \
    -c core.safecrlf=false -c core.splitIndex=false -c core.ignoreStat=false -c core.quotePath=false \
    -c core.filesRefLockTimeout=1500 -c submodule.recurse=false -c color.ui=false \
    -c core.fsync=committed,reference -c core.fsyncMethod=batch -c reftable.lockTimeout=10000 "$@"
}
git() { hooked_git -c core.hooksPath=/dev/null "$@"; }
part() { printf '\000/\000'; }
refuse() { printf '%s\n' "$*" >&2; exit 1; }
pause() { sleep "$1" 2>/dev/null || sleep 1; }
sync_file() { dd if=/dev/null of="$1" conv=notrunc,fsync 2>/dev/null || sync; }
# The whole file systems of these folders. Only Linux can name them.
sync_folders() { sync -f "$@" 2>/dev/null || sync; }
# Git stumbles over a worktree that another process is just adding.
patiently() { "$@" 2>/dev/null || { pause 0.1; "$@" 2>/dev/null; } || { pause 0.5; "$@"; }; }
identify() {
  git -c user.useConfigOnly=true var GIT_COMMITTER_IDENT >/dev/null 2>&1 ||
    export GIT_AUTHOR_NAME=segue GIT_AUTHOR_EMAIL=segue@localhost \
      GIT_COMMITTER_NAME=segue GIT_COMMITTER_EMAIL=segue@localhost
}
find_common() { common=$(git rev-parse --git-common-dir); common=$(cd "$common" && pwd -P); }
# Sets $own, this checkout's git directory. Without the test, git would act on a repository further up.
find_own() {
  if [ -f .git ]; then IFS= read -r own <.git || :; own=${own#gitdir: }; else own=.git; fi
  case $own in /*) ;; *) own=$PWD/$own ;; esac
  [ -f "$own/HEAD" ] || { echo "$PWD is not a git checkout." >&2; exit 97; }
}
make_scratch() {
  scratch=$(mktemp -d "${TMPDIR:-/tmp}/segue.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 143' TERM
}
# One lock covers all of a reftable's refs, so it may be another's. It is stale if it stays for five seconds.
clear_table_lock() (
  lock=$1/reftable/tables.list.lock tries=0
  [ -e "$lock" ] || exit 0
  make_scratch
  while [ "$(find "$lock" ! -newer "$scratch" 2>/dev/null)" ]; do
    if [ $((tries += 1)) -le 25 ]; then pause 0.2; else rm -f "$lock" || exit 0; fi
  done
)
# Brackets a change to the index. A lock is stale if segue died inside the bracket, or if it is old.
begin_writing() {
  tries=0
  while [ -e "$own/index.lock" ] || [ -e "$own/HEAD.lock" ] || [ -e "$own/segue-writing" ]; do
    if [ -e "$own/segue-writing" ] ||
      { [ -f .git ] && [ -n "$(find "$own/index.lock" "$own/HEAD.lock" -mmin +2 2>/dev/null)" ]; }; then
      find_common
      if ref=$(git symbolic-ref -q HEAD); then rm -f "$common/$ref.lock"; fi
      clear_table_lock "$common"
      clear_table_lock "$own"
      rm -f "$own/index.lock" "$own/HEAD.lock" "$own/segue-writing"
    fi
    [ $((tries += 1)) -le 25 ] || break
    pause 0.2
  done
  [ -e "$own/index.lock" ] || : >"$own/segue-writing"
  trap 'rm -rf "$own/segue-writing" ${scratch:+"$scratch"}' EXIT
}
scratch=
"""

REMOVE_TREE = r"""
remove_tree() { rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1"; rm -rf "$1"; }; }
# For installed packages. On a disk that is told of each freed block, one `rm` mostly waits.
remove_large_tree() {
  [ ! -d "$1" ] || find "$1" -mindepth 2 -type f -print0 2>/dev/null |
    xargs -0 -P 16 -n 128 rm -f -- 2>/dev/null || :
  remove_tree "$1"
}
"""


class Workdir:
    def __init__(self, shell: Shell, path: str, key: str) -> None:
        self.shell = shell
        self.path = path
        self.key = key

    @property
    def entry(self) -> str:
        """The lines that lead into the folder."""
        gone = quote(f"The folder {self.path} is not there.")
        otherwise = f"{{ printf '%s\\n' {gone} >&2; exit {_GONE}; }}"
        return f"{CLEAN_ENVIRONMENT}cd -P -- {quote(self.path)} 2>/dev/null || {otherwise}\n"

    def run(
        self,
        script: str,
        stdin: bytes = b"",
        timeout_ms: int = GIT_TIMEOUT_MS,
        unwanted: Callable[[], bool] | None = None,
    ) -> bytes:
        """The script's output. Raises `GitError` unless it exits 0."""
        if "\0" in script:
            raise GitError("A name or a message holds a NUL character.")
        finished = self.shell.run(
            ShellJob(self.entry + _WORDS + script, self.key, timeout_ms, stdin, unwanted=unwanted)
        )
        if finished.exit != 0 or finished.cut:
            raise self._error(finished)
        return finished.stdout

    def parts(self, script: str, stdin: bytes = b"") -> list[str]:
        # No path is "/", so this never occurs in a list of them. A file's content can hold it.
        return decode(self.run(script, stdin)).split("\0/\0")

    def _error(self, finished: Finished) -> GitError:
        words = decode(finished.stderr).strip()[-_DETAIL_CHARS_MAX:]
        if finished.timed_out:
            return GitError(f"git did not finish in time in {self.path}. {words}".strip(), "unknown")
        if finished.cut:
            return GitError(f"The content is larger than {REPLY_BYTES_MAX >> 20} MiB.")
        if DISK_FULL.search(words):
            return disk.full(words)
        if open_files.WORDS.search(words):
            return GitError(open_files.shortage(words), "unknown")
        if finished.exit < 0:
            return GitError(f"git was killed in {self.path}.", "unknown")
        words = words or f"git exited with {finished.exit} in {self.path}."
        return GitError(words, "gone" if finished.exit == _GONE else "refused")


def in_own_shell(script: str) -> str:
    """A command that runs the script with these words, and keeps them from what comes after it."""
    return f"/bin/sh -c {quote(_WORDS + script)}"


def revision(name: str) -> str:
    """A ref, a commit or a remote as one shell word that git cannot take for a flag."""
    if not name or name.startswith("-") or "\n" in name:
        raise GitError(f"{name!r} is not a name that git accepts.")
    return quote(name)


def listing(items: Iterable[str]) -> str:
    """A command that prints the items, each ended by a NUL."""
    words = " ".join(map(quote, items))
    return rf"printf '%s\000' {words}" if words else ":"


def records(text: str) -> list[str]:
    return text.split("\0")[:-1]
