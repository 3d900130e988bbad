"""Finds the checks that would test the user's checkout, and that `git/pointing` cannot lead elsewhere."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...errors import SegueError
from ...git.pointing.counterparts import Counterparts
from ...git.pointing.links import links_to_source
from ...git.pointing.pythons import has_editable_install
from ...git.user_checkout import Checkout
from ...plan.model import Plan
from ...store.folder import home

_NOWHERE = "/nonexistent"
_TAKING_A_REFERENCE = ("cmp", "comm", "cp", "diff", "git", "ln", "rsync")
"""To these, the user's files are what the work is compared with, or where something comes from."""
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*")
_FINDS_ITS_FOLDER = re.compile(r"\$\{?0|BASH_SOURCE|__file__|__dirname|__dir__|import\.meta|[\x22']\.\.?/")
_VARIABLE = re.compile(r"\$\{?(?!\w*PATH\b|(?:OLD)?PWD\b|SEGUE_)(\w+)\}?")
_WITHOUT_PYTHONPATH = re.compile(
    r"\bpython[\d.]* +(?:-[BbOqsuv]+ +)*-[BbOqsuv]*[IE]|\benv +(?:-i|-u *PYTHONPATH)|\bunset +PYTHONPATH"
)


def problems(plan: Plan, checkout: Checkout) -> Iterator[SegueError]:
    users = Counterparts(_NOWHERE, map(str, checkout))
    # A workspace that the plan names may be the user's checkout itself.
    checks = [check for task in plan.tasks if not task.workspace for check in task.checks]
    commands = dict.fromkeys(each.run for each in (*checks, *plan.integration.checks * plan.integrate))
    for command in commands:
        for written, relative in _source_named(command, users):
            yield SegueError(
                f"The check `{command}` names {written}, so it would test your checkout and not the work.",
                f"A check starts at the root of its own checkout. Write {shlex.quote(relative)} instead.",
            )
            break
        if (found := _WITHOUT_PYTHONPATH.search(command)) and _imports_the_checkout(command, users):
            yield SegueError(
                f"The check `{command}` would test your checkout and not the work: its Python has an "
                f"editable install of it, and `{found[0]}` keeps segue from leading that to the workspace.",
                'Leave that out, or add setup = ["python3 -m venv .venv && .venv/bin/pip install -e ."] '
                "and have the check run .venv/bin/python.",
            )
    # Node looks in every folder above a workspace before it looks at NODE_PATH.
    for folder in (home(), *home().parents) if commands and plan.backend != "superset" else ():
        for link in links_to_source(folder / "node_modules", users):
            if ".bin" not in link.parts and not folder.is_relative_to(checkout.main):
                yield SegueError(
                    f"{link} is a link to your checkout, so checks would load that and not the work.",
                    f"Remove the link, or set SEGUE_HOME to a folder outside {folder}.",
                )


def _simple_commands(command: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(
        command.replace("\\\n", "").replace("\n", "\n;"), posix=True, punctuation_chars=";&|()"
    )
    lexer.whitespace_split = True
    words: list[str] = []
    try:
        for word in lexer:
            if word.strip(";&|()"):
                words.append(word)
            else:
                yield words
                words = []
    except ValueError:  # The shell will say what is wrong with its quotes.
        pass
    yield words


def _source_named(command: str, users: Counterparts) -> Iterator[tuple[str, str]]:
    """Each path as it is written, and from the root."""
    for words in _simple_commands(command):
        if not words or os.path.basename(words[0]) in _TAKING_A_REFERENCE:
            continue
        script = words[1:2] if _INTERPRETER.fullmatch(os.path.basename(words[0])) else words[:1]
        for word in words:
            for written in (word, *re.split("[=:,]", word), *re.split(r"""[=:,\s'"();]|^-[A-Za-z]""", word)):
                path = _expanded(written)
                found = users.of_source(path) if path.is_absolute() else None
                if found is not None and not ([written] == script and _tests_where_it_runs(path)):
                    yield (
                        written,
                        os.path.relpath(found, _NOWHERE) + "".join(re.findall(r"/[^/]*[*?].*", written)),
                    )


def _expanded(written: str) -> Path:
    path = _VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), written.replace("\0", ""))
    return Path(os.path.expanduser(re.sub(r"/[^/]*[*?].*", "", path)))


def _tests_where_it_runs(script: Path) -> bool:
    """The user's own copy of a script, which no worker can edit."""
    try:
        return not _FINDS_ITS_FOLDER.search(script.read_text("utf-8", "replace"))
    except OSError:
        return False


def _imports_the_checkout(command: str, users: Counterparts) -> bool:
    words = (word for words in _simple_commands(command) for word in words)
    named = (word for word in words if re.fullmatch(r"(?:/.*/)?(?:python[\d.]*|pytest)", word))
    programs = filter(None, map(shutil.which, named))
    return any(has_editable_install(Path(program).parent, users) for program in programs)
