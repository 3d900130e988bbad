"""The name under which `gh` knows a git remote."""

import contextlib
import re
import subprocess

_SSH_TIMEOUT_S = 10
_SSH_URL = re.compile(r"(?:git\+)?ssh://(?:[^/@]*@)?([^/:]+)(?::\d*)?/(.+)")
_SCP_LIKE = re.compile(r"(?:[^/@]*@)?([^/:]+):(?!//)/?(.+)")
_OTHER_NAMES = {"ssh.github.com": "github.com"}


def for_gh(url: str) -> str:
    """The value of `--repo`, which takes an SSH host alias for the forge's name. It holds no password."""
    if found := _SSH_URL.fullmatch(url) or _SCP_LIKE.fullmatch(url):
        host = _real_host(found[1])
        return f"{_OTHER_NAMES.get(host, host)}/{found[2].rstrip('/').removesuffix('.git')}"
    return re.sub(r"(?<=://)[^/@]*@", "", url)


def _real_host(alias: str) -> str:
    """`ssh -G` only reads the configuration."""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run(
            ("ssh", "-G", "--", alias),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SSH_TIMEOUT_S,
        ).stdout
        if found := re.search(r"^hostname (\S+)$", said, re.MULTILINE):
            return found[1]
    return alias
