"""Whether a command is everyday work, and which paths it then uses.

Everything here is a list of what is known to be harmless: programs, subcommands, options and variables.
Whatever is on no list is refused. The paths are judged afterwards, by `Scope.objection`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from . import runners
from .git import git_uses
from .options import NotEverydayError, listed, require
from .places import Scope, Use
from .syntax import Word, plain_commands
from .tools import TOOLS

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_HARMLESS_SETTING = re.compile(
    r"(?:CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|LANG|LC_ALL|DEBUG|NODE_ENV|RAILS_ENV|CGO_ENABLED|RUST_BACKTRACE"
    r"|RUST_LOG|CARGO_TERM_COLOR|PYTHON(?:DONTWRITEBYTECODE|UNBUFFERED|HASHSEED|UTF8|IOENCODING))=[\w.,*-]*"
    r"|TZ=\w[\w/+-]*|(?:GIT_)?PAGER=(?:cat)?"
)
_WRAPPER = re.compile(
    r"(?:time|env|nice(?:\0-n\0\d+)?|g?timeout(?:\0-k\0\d+s?)?\0\d+[smh]?)\0",
)
_LAUNCHER = re.compile(
    r"(?:uv\0run(?:\0(?:--frozen|--locked|--no-sync|--offline|--dev|--all-extras|-q|--(?:extra|group)\0\w+))*"
    r"|(?:poetry|pipenv|pdm|hatch)\0run|(?:bundle|pnpm|yarn)\0exec|npx(?:\0--no-install)?|bunx"
    r"|npm\0exec(?=\0--\0)\0--)\0"
)
_INSTALLED = re.compile(r"(?:\./)?(?:(?:\.venv|venv|vendor)/bin|node_modules/\.bin)/([\w.-]+)")
_ACTIVATE = re.compile(r"(?:\.venv|venv)/bin/activate")
_PYTHON = re.compile(r"python(?:3(?:\.\d+)?)?")
_NAME = r"(?!_|antigravity)[A-Za-z]\w*"
_MODULE = rf"{_NAME}(?:\.{_NAME})*"
_IMPORT = rf"(?:from {_MODULE} )?import {_MODULE}(?:, ?{_MODULE})*"
_ONLY_IMPORTS = re.compile(
    rf"{_IMPORT}(?:; ?{_IMPORT})*(?:; ?print\((?:'[\w !.]*'|\"[\w !.]*\"|{_MODULE}\.__(?:version|file)__)\))?"
)
_TOOLCHAINS = ("python", "pip", "uv", "node", "npm", "pnpm", "yarn", "cargo", "rustc", "ruby", "make", "java")


class Spelling(NamedTuple):
    """A command without what only says how its program is found and run."""

    settings: list[str]
    words: list[Word]
    is_launched: bool
    """The program is one of the project's dependencies, and so no standard tool."""


class Check(NamedTuple):
    folder: str
    spelling: Spelling


class Uses(NamedTuple):
    paths: list[Use]
    through: Sequence[Word] = ()
    """The folders that the program enters first."""
    is_tool: bool = False


def everyday_uses(words: Sequence[Word], folders: frozenset[str], scope: Scope) -> Uses:
    """`folders` are those in which the shell may stand. Raises `NotEverydayError`."""
    checks = _checks(scope.commands)
    if words[0].text == "export":
        require(len(words) > 1 and all(_ASSIGNMENT.fullmatch(word.text) for word in words[1:]))
        return Uses(_settings_uses([word.text for word in words[1:]], checks))
    spelling = _spelling(words, scope)
    uses = _program_uses(spelling, folders, checks, scope)
    return uses._replace(paths=[*uses.paths, *_settings_uses(spelling.settings, checks)])


def _program_uses(spelling: Spelling, folders: frozenset[str], checks: Sequence[Check], scope: Scope) -> Uses:
    require(spelling.words)
    name, rest = spelling.words[0].text, spelling.words[1:]
    texts, refusal = [word.text for word in rest], NotEverydayError("")
    for check in checks:
        is_in_place = folders == frozenset({check.folder})
        if check.spelling.words[0].text == name and (is_in_place or name in runners.RUNNERS):
            try:
                return Uses(runners.variation_uses(spelling.words, check.spelling.words))
            except NotEverydayError as error:
                refusal = error
    if name in TOOLS and not spelling.is_launched:
        return Uses(TOOLS[name](rest), is_tool=True)
    if name == "git" and not spelling.is_launched:
        through, paths = git_uses(rest)
        return Uses(paths, through)
    programs = {check.spelling.words[0].text for check in checks}
    if name in ("source", ".") and len(rest) == 1 and _ACTIVATE.fullmatch(scope.relative(texts[0])):
        return Uses(listed(rest))
    is_installed = name in programs or (name in _TOOLCHAINS and not spelling.is_launched)
    if [name, *texts] == ["go", "version"] or (texts == ["--version"] and is_installed and "/" not in name):
        return Uses([])
    # A check in Python imports the project's code anyway.
    only_imports = len(texts) == 2 and texts[0] == "-c" and _ONLY_IMPORTS.fullmatch(texts[1])
    if name == "python" and only_imports and programs & {"python", *runners.PYTHON_RUNNERS}:
        return Uses([])
    raise refusal


def _settings_uses(settings: Sequence[str], checks: Sequence[Check]) -> list[Use]:
    uses: list[Use] = []
    for setting in settings:
        name, _, value = setting.partition("=")
        if name == "PYTHONPATH":
            uses += (Use(folder or ".", "enter") for folder in value.split(":"))
        elif not any(setting in check.spelling.settings for check in checks):
            require(_HARMLESS_SETTING.fullmatch(setting), f"`{name}` is not an everyday variable")
    return uses


def _spelling(given: Sequence[Word], scope: Scope) -> Spelling:
    words, settings, is_launched = list(given), list[str](), False
    while words:
        head = "".join(f"{word.text}\0" for word in words[:12])
        if _ASSIGNMENT.fullmatch(words[0].text) and not words[0].is_glob and not is_launched:
            settings.append(words.pop(0).text)
        elif found := _WRAPPER.match(head) or _LAUNCHER.match(head):
            is_launched |= found.re is _LAUNCHER
            words = words[found[0].count("\0") :]
        else:
            break
    if not words:
        return Spelling(settings, words, is_launched)
    name = words[0].text
    if "/" in name:
        name = scope.relative(name)
        installed = _INSTALLED.fullmatch(name)
        name, is_launched = installed[1] if installed else name if "/" in name else f"./{name}", True
    name = "python" if _PYTHON.fullmatch(name) else {"py.test": "pytest", "pip3": "pip"}.get(name, name)
    if name == "python" and len(words) > 2 and words[1].text == "-m":
        return Spelling(settings, words[2:], True)
    if name in ("yarn", "pnpm") and len(words) > 1 and words[1].text in runners.RUNNERS:
        return Spelling(settings, words[1:], True)
    return Spelling(settings, [Word(name), *words[1:]], is_launched)


@lru_cache(maxsize=64)
def _checks(lines: tuple[str, ...]) -> list[Check]:
    return [check for line in lines for check in _parts(line)]


def _parts(line: str) -> Iterator[Check]:
    """What is fed by a pipe, as `sh` in `curl … | sh`, is no check by itself."""
    folder = "."
    for command in plain_commands(line) or ():
        if command.texts[0] == "cd":
            folder = Scope().relative("/".join((folder, *command.texts[1:])))
        elif command.joined_by != "|" and not command.has_document:
            with suppress(NotEverydayError):
                spelling = _spelling(command.words, Scope())
                require(spelling.words)
                yield Check(folder, spelling)
