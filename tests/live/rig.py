"""Runs commands beside the mock model, with a fresh HOME, in a network that has only loopback.

A rig is a set of Linux namespaces that outlives single commands, as a run's tmux server does. It has
its own process ids too, so closing it ends everything that was started inside, and nothing else.

    SEGUE_LIVE_AGENTS=FOLDER PYTHONPATH=tests python -m live.rig [--trust FOLDER] [--] COMMAND...
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .home import AGENTS_VARIABLE, MOCK_PORT, installed_programs, prepare_home

# The namespace's first process: it reaps orphans, and lasts until the rig's owner closes its stdin or dies.
FIRST_PROCESS = '"$1" link set lo up || exit; { "$2" -m "$3" "$4" || echo failed; } & exec >&2; read -r _'


class Rig:
    """Use it in a `with`. `root` is an empty folder with a short path: sockets are made under it."""

    def __init__(self, root: Path, trusted: tuple[Path, ...] = (), server=("live.mock_model", MOCK_PORT)):
        """`server` is a module and its one argument."""
        self.root = root
        self._server = server
        self.environment = prepare_home(root, trusted)
        self.home = Path(self.environment["HOME"])

    def __enter__(self):
        ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin") or "ip"
        # Claude Code behaves differently for root, and its users are not root.
        identity = [f"--map-user={os.getuid() or 1000}", f"--map-group={os.getgid() or 1000}", "--keep-caps"]
        unshare = ["unshare", *identity, "--net", "--pid", "--mount-proc", "--kill-child"]
        log = self.root / "mock.log"
        with log.open("w") as stderr:
            self._holder = subprocess.Popen(
                [*unshare, "bash", "-c", FIRST_PROCESS, "rig", ip, sys.executable, *map(str, self._server)],
                cwd=Path(__file__).parents[1],
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        if self._holder.stdout.readline() != b"listening\n":
            self.__exit__()
            raise RuntimeError(f"The rig needs Linux user namespaces, unshare and ip:\n{log.read_text()}")
        return self

    def __exit__(self, *_):
        self._holder.communicate(timeout=30)

    def reboot(self):
        """Kills every process in the rig. Its files stay."""
        self.__exit__()
        self.__enter__()

    def inside(self, *command, cwd: Path) -> list[str]:
        """The words that run `command` in the rig. Start them with `env=rig.environment`."""
        holder = str(self._holder.pid)
        namespaces = ["--user", "--net", "--mount", f"--pid=/proc/{holder}/ns/pid_for_children"]
        enter = ["nsenter", "--target", holder, "--preserve-credentials", *namespaces]
        return [*enter, "env", f"--chdir={cwd}", *map(str, command)]

    def run(self, *command, cwd: Path, timeout_s: float = 300) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.inside(*command, cwd=cwd),
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout_s,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trust", type=Path, action="append", default=[], help="skip its trust dialogs")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    if not installed_programs():
        parser.error(f"set {AGENTS_VARIABLE} to the folder in which npm installed the agent programs")
    trusted = tuple(folder.resolve() for folder in arguments.trust)
    with tempfile.TemporaryDirectory(prefix="live-") as root, Rig(Path(root), trusted) as rig:
        return subprocess.call(rig.inside(*arguments.command, cwd=Path.cwd()), env=rig.environment)


if __name__ == "__main__":
    sys.exit(main())
