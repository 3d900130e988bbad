"""Makes Python import a project from this checkout, when an install leads to another checkout of it.

segue puts this file's folder on PYTHONPATH, so it runs in any Python that a command starts, from 3.6 on. The
file `checkouts` beside it names this checkout, and then the others. `FOLDER/*` stands for all in a folder.

A module that this checkout lacks is missing, unless git ignores it: that one was built, not written.
Where nothing can lead to another checkout, nothing is changed.
"""

import os
import sys
from _thread import get_ident
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

_FOLDER = os.path.dirname(__file__)
_USUAL_FINDERS = ("_frozen_importlib", "_frozen_importlib_external", "_distutils_hack", "_virtualenv")
_INSTALLED = {"site-packages", "dist-packages", ".git"}

with open(os.path.join(_FOLDER, "checkouts"), "rb") as _file:
    _HERE, *_OTHERS = map(os.fsdecode, _file.read().splitlines())
_PYTHONS_OWN = {os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)}


def _locate(path: str) -> "tuple[str, str] | None":
    """The other checkout that holds `path`, and the path within that."""
    root = real = os.path.realpath(path)
    while root != _HERE and root != os.path.dirname(root):
        if root in _OTHERS or os.path.dirname(root) + "/*" in _OTHERS:
            within = real[len(root) + 1 :]
            return (root, within) if _INSTALLED.isdisjoint(within.split("/")) else None
        if root in _PYTHONS_OWN:
            break
        root = os.path.dirname(root)
    return None


def _is_ignored(path: str) -> bool:
    import subprocess

    words = ("git", "-C", os.path.dirname(path), "check-ignore", "-q", path)
    try:
        return subprocess.call(words, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


class _Finder:
    """Asks the other finders, and moves their answer into this checkout."""

    def __init__(self) -> None:
        self.origins: "dict[str, str]" = {}
        self._busy: "set[int]" = set()

    def counterpart(self, path: str) -> str:
        found = _locate(path) if os.path.isabs(path) and "__editable__" not in path else None
        if found is None:
            return path
        there, here = (os.path.normpath(os.path.join(root, found[1])) for root in (found[0], _HERE))
        if found[1] and not os.path.exists(here) and _is_ignored(there):
            return path
        self.origins[here] = there
        return here

    def find_spec(self, name: str, path: "Sequence[str] | None" = None, target: "Any" = None) -> "Any":
        if get_ident() in self._busy:
            return None
        self._busy.add(get_ident())
        try:
            folders = None if path is None else [self.counterpart(each) for each in path]
            for finder in list(sys.meta_path):
                spec = finder.find_spec(name, folders, target) if hasattr(finder, "find_spec") else None
                if spec is not None:
                    return self._moved(spec)
            return self._built(name, folders)
        finally:
            self._busy.discard(get_ident())

    def _moved(self, spec: ModuleSpec) -> ModuleSpec:
        if not spec.has_location or not spec.origin:
            return spec
        # setuptools' strict mode makes a tree of links.
        real = os.path.realpath(spec.origin)
        file = self.counterpart(real)
        if file == real and not (real.startswith(_HERE + "/") and "__editable__" in spec.origin):
            return spec
        from importlib.util import spec_from_file_location

        module = file if spec.submodule_search_locations is None else os.path.dirname(file)
        if module != file:
            self.origins[module] = os.path.dirname(real)
        # A module may have become a package.
        moved = spec_from_file_location(spec.name, file) if os.path.isfile(file) else None
        moved = moved or PathFinder.find_spec(spec.name, [os.path.dirname(module)])
        if moved is None:
            raise ModuleNotFoundError("No module named " + repr(spec.name), name=spec.name)
        return moved

    def _built(self, name: str, folders: "list[str] | None") -> "ModuleSpec | None":
        originals = [
            there + folder[len(here) :]
            for folder in (sys.path if folders is None else folders)
            for here, there in list(self.origins.items())
            if (str(folder) + "/").startswith(here + "/")
        ]
        spec = PathFinder.find_spec(name, originals)
        return spec if spec and spec.origin and spec.has_location and _is_ignored(spec.origin) else None

    def find_distributions(self, context: "Any" = None) -> "Any":
        """An egg-link's metadata lies beside the source, and is not committed."""
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        context = context or DistributionFinder.Context()
        folders = [self.origins[each] for each in context.path if each in self.origins]
        return MetadataPathFinder.find_distributions(
            DistributionFinder.Context(name=context.name, path=folders)
        )


def _listed_and_linked() -> "Iterator[tuple[str, bool]]":
    """The folders that .pth files list, since Python skips one that is gone, and the links to packages."""
    for folder in list(sys.path):
        if not os.path.isdir(folder) or not os.access(folder, os.R_OK):
            continue
        is_site = os.path.basename(folder) in _INSTALLED
        for entry in list(os.scandir(folder)):
            if is_site and entry.name.endswith(".pth") and os.access(entry.path, os.R_OK):
                with open(entry.path, "rb") as file:
                    yield from ((os.fsdecode(line.strip()), False) for line in file if line.startswith(b"/"))
            elif entry.is_symlink():
                yield entry.path, True


def _point() -> None:
    finder = _Finder()
    found = [(path, is_link) for path, is_link in _listed_and_linked() if _locate(path)]
    gone = [path for path, is_link in found if not is_link and not os.path.exists(path)]
    sys.path[:] = [finder.counterpart(path) for path in sys.path + gone]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping: "dict[str, str]" = getattr(module, "MAPPING", {})
            mapping.update({package: finder.counterpart(path) for package, path in mapping.items()})
    has_finders = any(getattr(each, "__module__", "") not in _USUAL_FINDERS for each in sys.meta_path)
    runs_their_script = any(_locate(word) for word in getattr(sys, "argv", [])[:1] if os.path.isabs(word))
    if found or finder.origins or has_finders or runs_their_script:
        sys.meta_path.insert(0, finder)


def _run_the_hidden_one() -> None:
    """This file hides any other of its name."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


sys.path[:] = [path for path in sys.path if path != _FOLDER]
_point()
_run_the_hidden_one()
