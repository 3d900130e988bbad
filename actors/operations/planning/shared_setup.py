"""Gives a guessed set-up its `inputs` and `outputs`, where a copy is sure to be as good as a run.

That is `npm ci` with none of the project's own code in it. pnpm and virtual environments write their own
path into what they install, and what Yarn makes depends on its version.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from ...git.user_checkout import git
from ...plan.starter import SetupEntry

_NPM_INPUTS = ("package-lock.json", "package.json", ".npmrc")
_RUN_BY_INSTALL = {
    *("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"),
    "dependencies",
}


class _Manifest(msgspec.Struct):
    scripts: dict[str, object] = {}
    workspaces: object = None


class _Package(msgspec.Struct):
    resolved: str = ""
    link: bool = False


class _Lockfile(msgspec.Struct):
    packages: dict[str, _Package] = {}


def with_sharing(root: Path, setup: Sequence[str]) -> list[SetupEntry]:
    """As a plan's `setup` holds them."""
    return [_npm_ci(root) if command == "npm ci" else command for command in setup]


def _npm_ci(root: Path) -> SetupEntry:
    files = (git(root, "ls-files", "-z", "--", *_NPM_INPUTS, "binding.gyp", "node_modules") or "").split("\0")
    try:
        manifest = msgspec.json.decode((root / "package.json").read_text("utf-8-sig"), type=_Manifest)
        lockfile = msgspec.json.decode((root / "package-lock.json").read_text("utf-8-sig"), type=_Lockfile)
    except (OSError, ValueError, RecursionError):
        return "npm ci"
    installed = [package for path, package in lockfile.packages.items() if path]
    uses_own_code = (
        manifest.workspaces
        or not _RUN_BY_INSTALL.isdisjoint(manifest.scripts)
        or any(package.link or package.resolved.startswith("file:") for package in installed)
        or any(path not in (*_NPM_INPUTS, "") for path in files)
    )
    if uses_own_code or not installed:
        return "npm ci"
    inputs = [name for name in _NPM_INPUTS if name in files]
    return {"run": "npm ci", "inputs": inputs, "outputs": ["node_modules"]}
