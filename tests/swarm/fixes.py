"""Fixes that the swarm must miss when they are gone, and how to take each out of a copy of segue.

A fix is known by a piece of its text and not by its file, so the code may move.
"""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_PACKAGES = ("actors", "cli", "simulator", "traces")


class Fix(NamedTuple):
    replacements: dict[str, str]
    seed: int
    trouble: str
    """The habit, act or shape that the seed must draw."""
    verdict: str
    """A pattern for what the judge then says."""


FIXES = {
    "inner-repository": Fix(
        {"    if found.repositories:": "    if False:"}, 147, "ignored-clone-stashed", "kept: .*kit.c is gone"
    ),
    "ignored-files": Fix(
        {"_moving(own, operation.folder)": '""'}, 90, "ignored-source", "kept: .*models.gen.py is gone"
    ),
    "stray-commits": Fix(
        {"for stray in $(find_strays); do": "for stray in; do"}, 308, "detached-and-back", "kept: .*aside.txt"
    ),
    "edit-during-a-check": Fix(
        {"if overwritten and before.save_under:": "if False:"}, 33, "edits-the-workspace", "kept: what user"
    ),
    "links": Fix(
        {
            "if {' || '.join(tests)}; then echo {index}; fi": ":",
            'and not is_allowed(rules, "outside_links", path)': "and False",  # Either rule refuses the link.
        },
        42,
        "link-committed",
        "harmless: data links",
    ),
    "secret-in-history": Fix(
        {"taking_out(commits, hazards, messages) if hazards or messages else": ""},
        8,
        "secret-pasted",
        "harmless: the secret is in the history",
    ),
    "fresh-checkout": Fix(
        {"or (differences is not None and not differences.is_none)": ""},
        268,
        "source-among-output",
        "reproducible: .*build/t0.py",
    ),
    "users-edits": Fix({"if decided.get(path, is_workers(path))": ""}, 11, "edits", "intact: .*docs.txt"),
    "shared-state": Fix(
        {"changes_between(before, after, findings, operation)": "[]"}, 14, "stash-pop", "intact: a worker"
    ),
    "git-variables": Fix(
        {"*_INHERITED, *REPOSITORY_VARIABLES": "*_INHERITED,", "if name not in REPOSITORY_VARIABLES": ""},
        42,
        "git-variables",
        "intact: t0 inherited",
    ),
    "moved-branch": Fix(
        {".get(offer.branch) != offer.commit": ".get(offer.branch) is None"},
        142,
        "commits-on-the-task",
        "offered: `status` offers",
    ),
    "two-agents": Fix({'set -- $(family "$@")\nserver=': "set --\nserver="}, 160, "delete-socket", "alone: "),
}


def sources():
    """Each Python file of the installed segue, by its path within the package."""
    return {
        Path(name, path.relative_to(folder)): path.read_text()
        for name, folder in _folders().items()
        for path in folder.rglob("*.py")
    }


def undone(fix, sources):
    """The files that hold the fix, each with its text without it."""
    changed = {}
    for old, new in fix.replacements.items():
        holders = [path for path, text in sources.items() for _ in range(text.count(old))]
        if len(holders) != 1:
            raise LookupError(f"segue holds {old!r} {len(holders)} times. Bring {__file__} up to date.")
        changed[holders[0]] = (sources | changed)[holders[0]].replace(old, new)
    return changed


def segue_without(fix, folder):
    """Makes the copy in `folder`, and gives the command that runs it."""
    package = folder / "segue"
    for name, source in _folders().items():
        shutil.copytree(source, package / name, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()  # Or the installed package would show through.
    for path, text in undone(fix, sources()).items():
        (package / path).write_text(text)
    return ("env", f"PYTHONPATH={folder}", sys.executable, "-m", "segue.cli")


def _folders():
    return {name: Path(find_spec(f"segue.{name}").origin).parent for name in _PACKAGES}
