"""The variables in which programs look for code."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..text import short_name
from .counterparts import Counterparts
from .links import entries, link, links_to_source, programs_linked_to_source
from .pythons import has_editable_install, wrap_programs

_LISTS = (
    *("PATH", "NODE_PATH", "MYPYPATH", "RUBYLIB", "PERL5LIB", "PERLLIB", "CLASSPATH", "JULIA_LOAD_PATH"),
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "COMPOSE_FILE"),
)
"""PYTHONPATH is left to data/sitecustomize.py, which knows what to do with built modules."""
_SINGLES = (
    "BUNDLE_GEMFILE",
    "GOWORK",
    "JULIA_PROJECT",
    "PIPENV_PIPFILE",
    "UV_PROJECT",
    "PIXI_PROJECT_MANIFEST",
)
_NODES_OWN = (".node_modules", ".node_libraries")


def pointed(environment: Mapping[str, str], counterparts: Counterparts, own: Path) -> dict[str, str]:
    """The variables that have to change. Folders that stand in for others are made in `own`."""
    changed: dict[str, str] = {}
    for name in _SINGLES:
        value = environment.get(name, "")
        if os.path.isabs(value) and (path := counterparts.of_source(Path(value))):
            changed[name] = str(path)
    for name in _LISTS:
        before = environment[name].split(":") if name in environment else []
        if name == "NODE_PATH":
            folders = (os.path.join(environment.get("HOME", "/"), each) for each in _NODES_OWN)
            before += filter(os.path.isdir, folders)
        after = [each for entry in before for each in _in_place_of(entry, name, counterparts, own)]
        if after != before:
            changed[name] = ":".join(after)
    return changed


def _in_place_of(entry: str, variable: str, counterparts: Counterparts, own: Path) -> list[str]:
    folder, stand_in = Path(entry), own / "links" / short_name(entry)
    if not folder.is_absolute():
        return [entry]
    if wrapped := variable == "PATH" and has_editable_install(folder, counterparts):
        wrap_programs(folder, stand_in, own / "python")
    # A virtual environment stays the user's, with all that is installed in it.
    if os.path.exists(folder.parent / "pyvenv.cfg"):
        return [str(stand_in), entry] if wrapped else [entry]
    counterpart = counterparts.of(folder)
    if counterpart is not None and counterpart.is_source:
        # What was built or installed beside the source stays in reach.
        found = entries(folder) if variable in ("PATH", "NODE_PATH") else []
        rest = [each for each in found if counterparts.of_source(each) is None]
        for each in rest:
            link(stand_in / each.name, each)
        return [str(counterpart.path), *([str(stand_in)] if rest else [])]
    find_links = {"PATH": programs_linked_to_source, "NODE_PATH": links_to_source}.get(variable)
    linked = find_links(folder, counterparts) if find_links else {}
    for path, target in linked.items():
        link(stand_in / path.relative_to(folder), target)
    built_here = [str(counterpart.path)] if counterpart else []
    return [*built_here, *([str(stand_in)] if linked or wrapped else []), entry]
