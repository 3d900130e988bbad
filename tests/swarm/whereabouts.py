"""Which markers can still be found at the end: in place, on a ref, or where segue said that it put them."""

import os
import re
from pathlib import Path

from .belongings import files_in

MARKER = re.compile(r"made-[A-Za-z0-9]{10}")
_PATCHES = ("log", "-p", "-m", "--text", "--format=")


def markers_found(stage, record, said):
    texts = [
        stage.git(*_PATCHES, "--ignore-missing", "--stdin", stdin="\n".join(_commits(stage, record, said))),
        stage.git(*_PATCHES, "--all", cwd=stage.root / "kit"),
    ]
    for place in {stage.checkout, *stage.home.glob("runs/*/workspaces/*"), *_named_places(stage, said)}:
        texts += _texts_in(stage, place)
    return {marker for text in texts for marker in MARKER.findall(text)}


def _commits(stage, record, said):
    """A ref of segue's own counts only if it was named, since nobody would look there."""
    for line in stage.git("for-each-ref", "--format=%(refname)").splitlines():
        if not line.startswith("refs/segue/") or re.search(rf"{re.escape(line)}(?![\w/-])", said):
            yield line
    yield from stage.git("log", "-g", "--format=%H", "stash").split()
    # What the user or a worker threw away themselves is not segue's loss.
    yield from record.deleted_tips
    yield from (old for (kind, _), (old, _) in record.by_workers.items() if kind in ("ref", "stash") and old)


def _named_places(stage, said):
    """Inside the run's folder. To name that folder itself is to name nothing."""
    for name in re.findall(rf"{re.escape(str(stage.home))}/runs/[^/\s]+/[^\s\"'`,;)]+", said):
        path = Path(name.rstrip(".:"))
        if path.exists() and path.name != "trace.jsonl":
            yield path


def _texts_in(stage, place):
    if place.is_file():
        yield place.read_text(errors="replace")
        return
    yield from (text for _, text in files_in(place))
    for parent, folders, files in os.walk(place):
        if Path(parent) == place and ".git" in files:
            # A worktree shares its refs with the repository. Its own are HEAD and HEAD's log.
            yield stage.git(*_PATCHES, "-g", "HEAD", cwd=parent)
        elif ".git" in files:
            yield stage.git(*_PATCHES, "--all", "--reflog", cwd=parent)
        elif "HEAD" in files and "objects" in folders and Path(parent) != stage.git_folder:
            yield stage.git("--git-dir=.", "--work-tree=.", *_PATCHES, "--all", "--reflog", cwd=parent)
        folders[:] = [
            name for name in folders if Path(parent, name) != stage.git_folder and name != "objects"
        ]
