"""Reads what the rules of `policy.messes` need of the change from a task's start to its commit.

One script looks for signs of every kind, and content is fetched only where there is one.
"""

import codecs
import posixpath
from collections.abc import Iterator, Mapping
from itertools import islice
from shlex import quote

from msgspec.structs import replace

from ..policy.messes import markers, reverts, whitespace
from ..policy.messes.intent import is_allowed
from ..protocol.repository import Mess, MessRules
from .hazards import LINK
from .leftovers import Change
from .survey import id_of
from .text import decode, encode, printable
from .workdir import Workdir, records, revision

_FILES_AT_ONCE = 20
_PATCH_BYTES_MAX = 8 << 20
_NAMED_MAX = 100
_PATCH = "git diff-tree -p -U0 --no-renames --full-index --ignore-submodules=all"

Changes = Mapping[str, Change]


def find_messes(workdir: Workdir, start: str, head: str, changes: Changes, rules: MessRules) -> list[Mess]:
    """`changes` are the worker's, among those from `start` to `head`."""
    marked, same_but_for_spaces, *earlier = workdir.parts(
        f"git diff-tree -r -z -M --text -G{quote(markers.MARKER_PATTERN)} {start} {head} --; part\n"
        + _comparing_without_spaces(changes, rules)
        + "".join(
            f"part; git diff-tree -r -z --name-only {revision(each.start)} {revision(each.commit)} -- || :\n"
            for each in rules.built_on
        )
    )
    found = [
        Mess("conflict_markers", tuple(_with_markers(workdir, marked, changes, rules))),
        *_links_out(workdir, start, changes, rules),
        *_reverts(workdir, f"{start} {head}", changes, [records(each) for each in earlier], rules),
    ]
    if same_but_for_spaces and _mean_the_same(workdir, changes):
        found.append(Mess("whitespace_only", tuple(changes)))
    return [
        replace(mess, paths=tuple(map(printable, mess.paths[:_NAMED_MAX])))
        for mess in found[:_NAMED_MAX]
        if mess.paths
    ]


def _with_markers(workdir: Workdir, raw: str, changes: Changes, rules: MessRules) -> Iterator[str]:
    fields = iter(records(raw))
    suspects: list[tuple[str, str, str]] = []
    for line in fields:
        _, mode, old, new, status = line.split()
        *_, path = islice(fields, 2 if status.startswith("R") else 1)
        if mode.startswith("10") and path in changes and not is_allowed(rules, "conflict_markers", path):
            suspects.append((path, "" if status == "A" else old, new))
    if not suspects:
        return
    telling = f"LC_ALL=C grep -IE {quote(markers.TELLING_ROWS)}"
    script = f'rows() {{ [ -z "$1" ] || git cat-file blob $1 | {telling} || :; part; }}\n'
    texts = workdir.parts(script + "".join(f"rows {old}\nrows {new}\n" for _, old, new in suspects))
    for (path, old, _), before, after in zip(suspects, texts[::2], texts[1::2], strict=False):
        if markers.adds_markers(path, before if old else None, after):
            yield path


def _links_out(workdir: Workdir, start: str, changes: Changes, rules: MessRules) -> Iterator[Mess]:
    links = {
        path: id_of(change.present)
        for path, change in changes.items()
        if change.present.startswith(LINK) and not is_allowed(rules, "outside_links", path)
    }
    if not links:
        return
    *targets, at_start = workdir.parts(
        "".join(f"git cat-file blob {id}; part\n" for id in links.values())
        + f"git ls-tree -r {start} | grep '^{LINK}' || :"
    )
    known = [line.split(None, 3)[2:] for line in at_start.split("\n") if line]
    for (path, id), target in zip(links.items(), targets, strict=True):
        was_there = any(old == id and _leads_out(place, target) for old, place in known)
        if _leads_out(path, target) and not was_there:
            yield Mess("outside_links", (path,), printable(target))


def _leads_out(path: str, target: str) -> bool:
    place = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return place.partition("/")[0] in ("", "..") and place != "/dev/null"  # That one is on every machine.


def _comparing_without_spaces(changes: Changes, rules: MessRules) -> str:
    """Lines that print something if all might be an idle change of white space or modes."""
    for path, (old, new) in changes.items():
        is_edit = old.startswith("10") and new.startswith("10")
        if not is_edit or is_allowed(rules, "whitespace_only", path):
            return ""
        if old[:6] != new[:6] and whitespace.asks_for_modes(rules.objective):
            return ""
        if id_of(old) != id_of(new) and whitespace.asks_for_formatting(rules.objective):
            return ""
    pairs = " ".join(
        f"{id_of(old)}:{id_of(new)}" for old, new in changes.values() if id_of(old) != id_of(new)
    )
    return rf"""bare() {{ git cat-file blob $1 | LC_ALL=C tr -d ' \t\r\n' | git hash-object --stdin; }}
same=yes
for pair in {pairs}; do [ "$(bare ${{pair%:*}})" = "$(bare ${{pair#*:}})" ] || {{ same=; break; }}; done
printf %s "$same"
"""


def _mean_the_same(workdir: Workdir, changes: Changes) -> bool:
    edited = iter([path for path, (old, new) in changes.items() if id_of(old) != id_of(new)])
    while paths := list(islice(edited, _FILES_AT_ONCE)):
        texts = workdir.parts(
            "".join(f"git cat-file blob {id_of(each)}; part\n" for path in paths for each in changes[path])
        )
        if not all(map(whitespace.means_the_same, paths, texts[::2], texts[1::2])):
            return False
    return True


def _reverts(
    workdir: Workdir, span: str, changes: Changes, files: list[list[str]], rules: MessRules
) -> Iterator[Mess]:
    """`files` are those of each task that this one builds on."""
    touched = [each for each, paths in zip(rules.built_on, files, strict=True) if changes.keys() & paths]
    if not touched:
        return
    spans = (span, *(f"{revision(each.start)} {revision(each.commit)}" for each in touched))
    script = "".join(
        f"{_PATCH} {each} -- | tr -d '\\000' | head -c {_PATCH_BYTES_MAX}; part\n" for each in spans
    )
    ours, *patches = workdir.parts(script)
    if len(encode(ours)) == _PATCH_BYTES_MAX:  # What seems to be gone may have moved to the rest.
        return
    edits = {path: edit for path, edit in _read_patch(ours).items() if path in changes}
    for each, patch in zip(touched, patches, strict=False):
        if mess := reverts.undone(each.task, _read_patch(patch), edits, rules):
            yield mess


def _read_patch(patch: str) -> dict[str, reverts.Edit]:
    edits: dict[str, reverts.Edit] = {}
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        header, *hunks = (part.split("\n") for part in section.split("\n@@ "))
        name = header[0][: len(header[0]) // 2]  # It is there twice.
        path = decode(codecs.escape_decode(encode(name[3:-1]))[0]) if name.startswith('"') else name[2:]
        if ids := next((row.split()[1] for row in header if row.startswith("index ")), None):
            old, _, new = ids.partition("..")
            edits[path] = reverts.Edit(
                old if old.strip("0") else "",
                new if new.strip("0") else "",
                [
                    reverts.Hunk(*([row[1:] for row in rows[1:] if row[:1] == sign] for sign in "-+"))
                    for rows in hunks
                ],
            )
    return edits
