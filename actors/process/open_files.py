"""Keeps segue within the limit on open files, which is 256 in a macOS terminal.

The limit is raised as far as is useful. What it then allows is shared out, so that programs wait their turn
and segue can still write its trace. A shortage that comes all the same is nobody's fault, and passes.
"""

import errno
import re
import resource

ERRORS = (errno.EMFILE, errno.ENFILE)
WORDS = re.compile("Too many open files", re.IGNORECASE)
PROBLEM = "This machine is short of file descriptors."
WAY_OUT = "Close some programs, or raise the limit with `ulimit -n`."

_WANTED = 8192
"""macOS refuses much more, and some programs that inherit a limit loop over all of it."""
_OWN = 16
_FOR_EACH_PROGRAM = 8
"""While it starts: both ends of four pipes."""
_PROGRAMS_MIN = 2


def raise_limit() -> int:
    """Gives the limit that now holds, or at most what segue has a use for."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        except (OSError, ValueError):
            return soft
    return wanted


def programs_at_once(limit: int) -> int:
    return max((limit - _OWN) // _FOR_EACH_PROGRAM, _PROGRAMS_MIN)


def shortage(words: str) -> str:
    return f"{PROBLEM} {WAY_OUT} ({words})"
