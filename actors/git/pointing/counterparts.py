"""For a path in another checkout of the repository, the same path in this one. Only on this machine."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..user_checkout import git


class Counterpart(NamedTuple):
    path: Path
    is_source: bool
    """git tracks it, or something in it. Otherwise it was built or installed."""


class Counterparts:
    def __init__(self, here: str, others: Iterable[str]) -> None:
        """Among `others`, FOLDER/* stands for every checkout in a folder."""
        self.here = Path(os.path.realpath(here))
        self._others = {Path(os.path.realpath(each)) for each in others}
        self._prefixes = tuple(str(each).removesuffix("*") for each in self._others)
        self._tracked: dict[Path, str] = {}

    def of(self, path: Path) -> Counterpart | None:
        """Links are followed. None when `path` does not end in another checkout."""
        real = Path(os.path.realpath(path))
        for root in (real, *real.parents):
            if root == self.here or root.name == ".git":
                break
            if root in self._others or root.parent / "*" in self._others:
                within = real.relative_to(root)
                return Counterpart(self.here / within, root == real or self._is_tracked(root, within))
        return None

    def may_have(self, real: str) -> bool:
        """A quick test of a path whose links have been followed."""
        return real.startswith(self._prefixes)

    def of_source(self, path: Path) -> Path | None:
        counterpart = self.of(path)
        return counterpart.path if counterpart and counterpart.is_source else None

    def _is_tracked(self, root: Path, within: Path) -> bool:
        if "node_modules" in within.parts:
            return False
        if root not in self._tracked:
            self._tracked[root] = "\0" + (git(root, "ls-files", "-z") or "")
        return any(f"\0{within}{end}" in self._tracked[root] for end in "\0/")
