"""Linked packages and programs, as `npm link` makes them."""

import contextlib
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from ..user_checkout import git
from .counterparts import Counterparts

_PACKAGE_FOLDERS = {"package.json": "node_modules", "composer.json": "vendor"}


def entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _is_group(entry: Path) -> bool:
    """A folder of packages or of programs, and not itself a package."""
    return entry.name.startswith("@") or entry.name == ".bin" or entry.parent.name == "vendor"


def _members(folder: Path) -> Iterator[Path]:
    for entry in entries(folder):
        yield from (entries(entry) or [entry]) if _is_group(entry) else [entry]


def links_to_source(folder: Path, counterparts: Counterparts) -> dict[Path, Path]:
    """The links in a folder of packages or programs that lead to the user's source, and where they should."""
    found = {entry: counterparts.of_source(entry) for entry in _members(folder) if entry.is_symlink()}
    return {link: target for link, target in found.items() if target is not None}


def programs_linked_to_source(folder: Path, counterparts: Counterparts) -> dict[Path, Path]:
    """For a folder on PATH, which has hundreds of links, and is looked at before every command."""
    try:
        links = _links_in(folder, folder.stat().st_mtime_ns)
    except OSError:
        return {}
    found = {
        folder / name: counterparts.of_source(Path(real))
        for name, real in links
        if counterparts.may_have(real)
    }
    return {link: target for link, target in found.items() if target is not None}


@lru_cache(maxsize=256)
def _links_in(folder: Path, changed_ns: int) -> list[tuple[str, str]]:
    with os.scandir(folder) as found:
        return sorted((entry.name, os.path.realpath(entry.path)) for entry in found if entry.is_symlink())


def link(path: Path, target: Path) -> None:
    if path.is_symlink() and path.readlink() == target:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with contextlib.suppress(FileExistsError):
        path.symlink_to(target)


def relink_packages(counterparts: Counterparts) -> None:
    """Among this checkout's installed packages. Nothing outside the checkout is written."""
    here = counterparts.here
    listed = git(here, "ls-files", "-z", "--", *(f":(glob)**/{name}" for name in _PACKAGE_FOLDERS)) or ""
    manifests = [here / path for path in ("package.json", *listed.split("\0")) if path]
    for folder in {manifest.with_name(_PACKAGE_FOLDERS[manifest.name]) for manifest in manifests}:
        for path, target in links_to_source(folder, counterparts).items():
            parents = [parent for parent in reversed(path.parents) if here in parent.parents]
            names = [str(each.relative_to(here)) for each in (*parents, path) if each.is_symlink()]
            if git(here, "--literal-pathspecs", "ls-files", "--", *names) == "":
                for parent in parents:
                    _unshare(parent)
                link(path, Path(os.path.relpath(target, path.parent)))


def _unshare(folder: Path) -> None:
    """A link to a folder, such as the user's node_modules, becomes a folder of links."""
    if folder.is_symlink():
        shared = folder.resolve()
        folder.unlink()
        folder.mkdir()
        for entry in entries(shared):
            (folder / entry.name).symlink_to(entry)
