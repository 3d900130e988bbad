"""Makes the environment of a checkout's commands and agents.

The user's shell is set up for the user's checkout: an editable install, a linked package or a search path
leads there, and a check would pass on code that no worker has touched. So before each command, the variables
that lead here instead are written to `EXPORTS` in the checkout's git directory. The command reads that file,
and so does a local agent's launch. On a remote host, whose variables are not known here, only Python is led.
"""

import os
from importlib.resources import files
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from ...protocol.layout import EXPORTS
from ..shell import LocalShell
from ..workdir import Workdir
from .counterparts import Counterparts
from .links import relink_packages
from .search_paths import pointed

_SITECUSTOMIZE = (files("segue.actors.git.pointing") / "data/sitecustomize.py").read_text("utf-8")
_FOLDER = os.path.dirname(EXPORTS)

# Set-up may have installed the project from another task's checkout, into a Python that all of them share.
_WRITE = r"""
[ ! -f .git ] || (
  own=$(git rev-parse --absolute-git-dir)/{folder} && mkdir -p "$own/python" || exit
  put() {{ cat >"$own/$1.$$" && mv -f "$own/$1.$$" "$own/$1"; }}
  exports={exports}
  if [ "$(git ls-files -- '*.py' | head -n 1)" ]; then
    printf %s {sitecustomize} | put python/sitecustomize.py || exit
    {{
      pwd -P
      git worktree list --porcelain 2>/dev/null |
        awk '/^worktree / {{ path = substr($0, 10) }}
          NR == 1 || /^branch refs\/heads\/segue\// {{ print path }}'
      {others}
    }} | put python/checkouts || exit
    folder=$(printf %s "$own/python" | sed "s/'/'\\\\''/g")
    exports="${{exports}}export PYTHONPATH='$folder'\${{PYTHONPATH:+:\$PYTHONPATH}}"
  fi
  printf '%s\n' "$exports" | put {name}
) || exit
"""


class Pointer(NamedTuple):
    others: tuple[str, ...]
    """The user's checkouts on this machine, and the run's."""

    def script(self, workdir: Workdir) -> str:
        """Writes the variables. It leaves the main checkout alone."""
        variables, others = dict[str, str](), list[str]()
        if own := _local_git_folder(workdir):
            variables = pointed(os.environ, Counterparts(workdir.path, self.others), own / _FOLDER)
            others = [os.path.realpath(each) for each in self.others]
        return _WRITE.format(
            folder=_FOLDER,
            name=os.path.basename(EXPORTS),
            exports=quote("".join(f"export {name}={quote(value)}\n" for name, value in variables.items())),
            sitecustomize=quote(_SITECUSTOMIZE),
            others="".join(f"printf '%s\\n' {quote(each)}; " for each in others),
        )

    def relink(self, workdir: Workdir) -> None:
        if _local_git_folder(workdir):
            relink_packages(Counterparts(workdir.path, self.others))


def _local_git_folder(workdir: Workdir) -> Path | None:
    file = Path(workdir.path, ".git")
    if not isinstance(workdir.shell, LocalShell) or not file.is_file():
        return None
    return file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").removesuffix("\n")
