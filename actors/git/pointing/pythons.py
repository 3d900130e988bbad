"""Keeps an editable install pointed when a command sets PYTHONPATH anew, as many a Makefile does."""

import contextlib
import os
import re
import secrets
from pathlib import Path
from shlex import quote

from .counterparts import Counterparts
from .links import entries

_INSTALL_FILES = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")
_PATH = re.compile(r"""^/.*|(?<=')/[^'\n]*|(?<=")/[^"\n]*""", re.MULTILINE)
_PYTHON = re.compile(r"python[\d.]*")
_HEAD_BYTES = 1024


def has_editable_install(programs: Path, counterparts: Counterparts) -> bool:
    """Whether the Python in the folder `programs` imports another checkout's source."""
    if not os.path.exists(programs / "python3"):
        return False
    files = (
        file for pattern in _INSTALL_FILES for file in programs.parent.glob(f"lib/*/site-packages/{pattern}")
    )
    named = [path for file in files for path in _PATH.findall(_text(file))]
    # setuptools' strict mode makes a tree of links in build/.
    if any("/__editable__" in path and counterparts.of(Path(path)) for path in named):
        return True
    return any(counterparts.of_source(Path(path + end)) for path in named for end in ("", ".py"))


def wrap_programs(programs: Path, wrappers: Path, first: Path) -> None:
    """Each of the Python programs gets a script of its name, which puts `first` back on PYTHONPATH."""
    wrappers.mkdir(parents=True, exist_ok=True)
    for program in entries(programs):
        if not os.path.exists(wrappers / program.name) and _is_python(program):
            draft = wrappers / f".{secrets.token_hex(4)}"
            script = f"""#!/bin/sh
first={quote(str(first))}
case $PYTHONPATH: in "$first":*) ;; *) export PYTHONPATH="$first${{PYTHONPATH:+:$PYTHONPATH}}" ;; esac
exec {quote(str(program))} "$@"
"""
            draft.write_bytes(os.fsencode(script))
            draft.chmod(0o755)
            draft.replace(wrappers / program.name)


def _is_python(program: Path) -> bool:
    if not os.access(program, os.X_OK):
        return False
    head = _text(program, _HEAD_BYTES)
    return bool(_PYTHON.fullmatch(program.name)) or (head.startswith("#!") and "/python" in head)


def _text(path: Path, bytes_max: int = -1) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return os.fsdecode(file.read(bytes_max)).replace("\0", "")
    return ""
