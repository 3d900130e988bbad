"""Moves files into and out of a checkout, and keeps the run's store."""

import hashlib
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from ..process.syncing import sync_file, sync_folder
from ..protocol.repository import EXCHANGE, Diff, Done, Keep, Kept, Put
from .freshness import END_PREPARING
from .leftovers import parents
from .shell import GitError
from .workdir import Workdir, revision

_BLOCK_BYTES = 1 << 20

_INSIDE = """
inside() {
  case $(cd -P -- "$1" && pwd -P)/ in "$PWD"/*) ;; *) refuse "$1 leads out of the checkout $PWD." ;; esac
}
folder() { if [ -L "$1" ]; then inside "$1"; elif [ ! -d "$1" ]; then mkdir "$1" || [ -d "$1" ]; fi; }
"""

MAKE_EXCHANGE = f"""{_INSIDE}
folder ./{EXCHANGE}
if [ -L {EXCHANGE}/.gitignore ]; then rm -f {EXCHANGE}/.gitignore; fi
[ -s {EXCHANGE}/.gitignore ] || echo '*' >{EXCHANGE}/.gitignore
"""


class File(NamedTuple):
    path: str
    content: bytes
    mode: int | None = None


class Link(NamedTuple):
    path: str
    target: str


class Store:
    """Content by its SHA-256."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, content: bytes, text_bytes_max: int) -> Kept:
        digest = hashlib.sha256(content).hexdigest()
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=self._folder, prefix=".")
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                sync_file(descriptor)
            os.replace(name, self._folder / digest)
        finally:
            Path(name).unlink(missing_ok=True)
        sync_folder(self._folder)  # The trace is about to cite it.
        sync_folder(self._folder.parent)
        return Kept(digest, len(content), content[:text_bytes_max].decode(errors="replace"))

    def read(self, digest: str) -> bytes:
        if not re.fullmatch("[0-9a-f]{64}", digest) or not (self._folder / digest).is_file():
            raise GitError(f"The run's store, {self._folder}, has no file {digest}.")
        return (self._folder / digest).read_bytes()


def put(workdir: Workdir, operation: Put, store: Store) -> Done:
    files = [
        File(
            input_file.path,
            input_file.text.encode() if input_file.digest is None else store.read(input_file.digest),
        )
        for input_file in operation.input_files
    ]
    script, content = writing(files, replace=True)
    # An agent's files are the last thing that is written before it starts.
    workdir.run(f"{script}find_own\n{END_PREPARING}", content)
    return Done()


def keep(workdir: Workdir, operation: Keep, store: Store) -> Kept:
    found = workdir.run(f"""{_INSIDE}
file={_within(operation.path)}
[ -f "$file" ] || exit 0
while [ -L "$file" ]; do
  target=$(readlink "$file")
  case $target in /*) file=$target ;; *) file=${{file%/*}}/$target ;; esac
done
inside "${{file%/*}}/"
printf +
exec cat "$file"
""")
    return store.add(found[1:], operation.text_bytes_max) if found else Kept()


def diff(workdir: Workdir, operation: Diff, store: Store) -> Kept:
    # With no files and no index, git finds no attributes by which the work could pass for binary.
    patch = workdir.run(f"""make_scratch
GIT_DIR=$(git rev-parse --absolute-git-dir)
cd "$scratch"
export GIT_DIR GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$PWD/index" GIT_ATTR_NOSYSTEM=1
git -c core.attributesFile=/dev/null diff-tree -p -M --ignore-submodules=none \\
  {revision(operation.start)} {revision(operation.commit)} --""")
    return store.add(patch, operation.text_bytes_max)


def making_folders(paths: Sequence[str]) -> str:
    """Lines, to follow `MAKE_EXCHANGE`, that make the folders above these paths."""
    folders = dict.fromkeys(parent[:-1] for path in paths for parent in parents(path))
    return "".join(f"folder {_within(folder)}\n" for folder in folders)


def writing(files: Sequence[File | Link], *, replace: bool) -> tuple[str, bytes]:
    """A script and its input. Each file appears whole, by a rename, which follows no link.

    A `Link` never replaces anything.
    """
    script = MAKE_EXCHANGE + making_folders([file.path for file in files])
    # `dd` reads exact lengths only from a file.
    script += f"""
batch={EXCHANGE}/.batch.$$ new={EXCHANGE}/.new.$$
trap 'rm -f "$batch" "$new"' EXIT
(umask 077; cat >"$batch")
exec <"$batch"
take() {{ said=$(dd bs="$1" count="$2" 2>&1 >>"$new") || refuse "$said"; }}
"""
    for file in files:
        name = _within(file.path)
        if isinstance(file, Link):
            script += f"[ -e {name} ] || [ -L {name} ] || ln -s -- {quote(file.target)} {name}\n"
            continue
        blocks, rest = divmod(len(file.content), _BLOCK_BYTES)
        script += ': >"$new"\n' + (f'chmod {file.mode | 0o200:o} "$new"\n' if file.mode is not None else "")
        script += (f"take {_BLOCK_BYTES} {blocks}\n" if blocks else "") + (f"take {rest} 1\n" if rest else "")
        if replace:
            script += f"if [ -L {name} ]; then rm -f {name}; fi\n"
            script += f'[ ! -d {name} ] || refuse {name} is a folder.\nmv -f "$new" {name}\n'
        else:
            script += f'[ -e {name} ] || [ -L {name} ] || {{ sync_file "$new"; mv "$new" {name}; }}\n'
    return script, b"".join(file.content for file in files if isinstance(file, File))


def _within(path: str) -> str:
    if any(name in ("", "..") or name.lower() == ".git" for name in path.split("/")):
        raise GitError(f"{path!r} is not a path inside the checkout.")
    return quote(f"./{path}")
