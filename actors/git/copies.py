"""Reads what `copy` names in the user's checkout.

A link stays a link, but none leads back into that checkout: it points at the same place in the workspace.
Only where a link to a file would not serve does the file's content take its place.
"""

import os
from collections.abc import Collection
from pathlib import Path
from shlex import quote

from ..plan.patterns import matches, stems
from .files import File, Link
from .leftovers import is_exchange, parents
from .shell import REPLY_BYTES_MAX, GitError
from .text import decode, encode
from .workdir import Workdir, records


def list_copies(home: Workdir, patterns: tuple[str, ...]) -> list[str]:
    if not patterns:
        return []
    # Only below each pattern's plain beginning, so that git need not list every ignored file.
    roots = " ".join(quote(f":(literal){'/'.join(stem) or '.'}") for text in patterns for stem in stems(text))
    listed = records(home.parts(f"git ls-files -z --others -- {roots}")[0])
    return [path for path in listed if not is_exchange(path) and matches(path, patterns)]


def read_copies(
    folder: str, paths: list[str], patterns: tuple[str, ...], tracked: Collection[str], is_remote: bool
) -> list[File | Link]:
    """`tracked` are the workspace's own files. Such a file is the commit's, and is not copied."""
    root, present = Path(folder).resolve(), {*paths, *tracked}
    copies: list[File | Link] = []
    size_bytes = 0
    for path in paths:
        source = root / os.fsdecode(encode(path))
        if path in tracked:
            continue
        if source.is_symlink():
            # As with `cp -RH`, a link to a file elsewhere is followed when a pattern names it.
            in_folder = any(matches(parent[:-1], patterns) for parent in parents(path))
            target = _target(root, source, present, may_lead_out=in_folder and not is_remote)
            if target is not None:
                copies.append(Link(path, decode(os.fsencode(target))))
                continue
        if source.is_file():
            status = source.stat()
            size_bytes += status.st_size
            if size_bytes > REPLY_BYTES_MAX:
                raise GitError(
                    f"`copy` matches more than {REPLY_BYTES_MAX >> 20} MiB. Make those files in `setup`."
                )
            copies.append(File(path, source.read_bytes(), status.st_mode & 0o777))
    return copies


def _target(root: Path, link: Path, present: Collection[str], may_lead_out: bool) -> str | None:
    """Where the link points in the workspace, or None to copy the file that it leads to."""
    written = os.readlink(link)
    named = link.parent / written
    # The last name is not followed, since it may be a link that is copied too.
    place = Path(os.path.normpath(Path(os.path.realpath(named.parent), named.name)))
    if not place.is_relative_to(root):
        if os.path.isfile(link) and not may_lead_out:
            return None
        return written if os.path.isabs(written) else str(place)
    if os.path.isfile(link) and decode(os.fsencode(place.relative_to(root))) not in present:
        return None
    from_root = os.path.normpath(link.parent.relative_to(root) / written)
    stays_inside = from_root.partition("/")[0] not in ("", "..")
    return written if stays_inside else os.path.relpath(place, link.parent)
