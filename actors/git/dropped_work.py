"""Reads the versions of files by which `policy/dropped_work.py` judges a repair."""

from ..policy import dropped_work
from ..protocol.repository import Dropped, FindDropped
from .workdir import Workdir

_TEXT_BYTES_MAX = 256 << 10
_ALL_BYTES_MAX = 16 << 20


def find(workdir: Workdir, operation: FindDropped) -> Dropped:
    """A binary or very large file counts as one line: its id."""
    versions = [
        (commit, path) for commit, path in dropped_work.versions_needed(operation) if path.isprintable()
    ]
    names = "".join(f"{commit}:{path}\n" for commit, path in versions).encode()
    rows = workdir.run("git cat-file --batch-check", names).decode(errors="replace").split("\n")
    blobs = {
        version: (fields[0], int(fields[2]))
        for version, row in zip(versions, rows, strict=False)
        if len(fields := row.split()) == 3 and fields[1] == "blob" and fields[2].isdigit()
    }
    texts = _texts(workdir, dict(blobs.values()))

    def read(commit: str, path: str) -> str | None:
        blob = blobs.get((commit, path))
        return blob and texts.get(blob[0], blob[0])

    return Dropped(dropped_work.losses(operation, read))


def _texts(workdir: Workdir, sizes: dict[str, int]) -> dict[str, str]:
    wanted: list[str] = []
    room = _ALL_BYTES_MAX
    for id, size in sizes.items():
        if size <= min(_TEXT_BYTES_MAX, room):
            wanted.append(id)
            room -= size
    output = workdir.run("git cat-file --batch", "".join(f"{id}\n" for id in wanted).encode())
    texts: dict[str, str] = {}
    at = 0
    for id in wanted:
        at = output.index(b"\n", at) + 1
        content = output[at : at + sizes[id]]
        at += sizes[id] + 1
        if b"\0" not in content:
            texts[id] = content.decode(errors="replace")
    return texts
